//! The ground task for people to read: sorted by name, and free of ids.

use std::io::{BufWriter, Write};

use shakey_budget::{Budget, Stop};
use shakey_pddl::Model;
use shakey_task::{FactId, OpId, Task};

use super::Written;
use crate::{Grounding, number_text};

impl Grounding {
    /// Writes the task as text.
    pub fn write_text(&self, model: &Model, out: impl Write, budget: &mut Budget) -> Written {
        let Task { variables, operators, axioms, mutex_groups, .. } = &self.task;
        let name = |fact| self.origins.fact_name(model, FactId::new(fact));
        let names = Names(collect((0..variables.fact_count()).map(name), budget)?);
        let values = |derived: bool| {
            let vars = variables.ids().filter(move |&v| variables.layer(v).is_some() == derived);
            vars.map(|var| names.join(variables.facts(var), " | "))
        };
        let axiom = |(&head, body)| format!("{} if {}", names.get(head), names.all(body));
        let fluent = |(fluent, &value)| {
            format!("{} starts at {}", self.origins.fluent_name(model, fluent), number_text(value))
        };
        let name = |&fact: &FactId| names.get(fact).to_owned();

        let mut out = BufWriter::new(out);
        let mut section = |title: &str, items: &mut dyn Iterator<Item = String>| -> Written {
            let mut items = collect(items, budget)?;
            items.sort_unstable();
            if !items.is_empty() {
                writeln!(out, "{title} ({})", items.len())?;
            }
            for item in items {
                budget.tick(item.len() as u64)?;
                writeln!(out, "  {item}")?;
            }
            Ok(())
        };
        section("variables", &mut values(false))?;
        section("derived variables", &mut values(true))?;
        section("fluents", &mut self.task.numeric.initial.iter_enumerated().map(fluent))?;
        section("mutex groups", &mut mutex_groups.iter().map(|group| names.all(group)))?;
        section("start", &mut self.query.start.iter().map(name))?;
        section("goal", &mut self.query.goal.iter().map(name))?;
        section("axioms", &mut axioms.heads.iter().zip(axioms.bodies.iter()).map(axiom))?;
        section("operators", &mut operators.ids().map(|op| self.operator(model, op, &names)))?;
        Ok(out.flush()?)
    }

    fn operator(&self, model: &Model, op: OpId, names: &Names) -> String {
        let operators = &self.task.operators;
        let name = self.origins.operator_name(model, op);
        let mut lines = vec![format!("{name} costs {}", self.amount(operators.costs[op]))];
        for (label, lists) in [("needs", &operators.preconditions), ("sets", &operators.effects)] {
            if !lists[op].is_empty() {
                lines.push(format!("{label} {}", names.all(&lists[op])));
            }
        }
        let fixed = lines.len();
        for effect in &operators.conditional[op] {
            let condition = names.all(operators.condition(effect));
            lines.push(format!("sets {} if {condition}", names.get(effect.then)));
        }
        for surcharge in &operators.surcharges[op] {
            let condition = names.all(operators.condition(surcharge));
            lines.push(format!("costs {} more if {condition}", self.amount(surcharge.then)));
        }
        lines[fixed..].sort_unstable();
        // These stay in the order in which they apply.
        for update in self.task.numeric.updates(op) {
            let text = self.update_text(update, &|fluent| self.origins.fluent_name(model, fluent));
            let condition =
                update.condition.map(|it| names.all(&operators.conditions[it as usize]));
            lines.push(format!(
                "does {text}{}",
                condition.map_or(String::new(), |it| format!(" if {it}"))
            ));
        }
        lines.join("\n    ")
    }
}

fn collect(texts: impl Iterator<Item = String>, budget: &mut Budget) -> Result<Vec<String>, Stop> {
    texts.map(|text| budget.tick(10 * text.len() as u64).map(|()| text)).collect()
}

/// The name of each fact.
struct Names(Vec<String>);

impl Names {
    fn get(&self, fact: FactId) -> &str {
        &self.0[fact.index()]
    }

    fn all(&self, facts: &[FactId]) -> String {
        if facts.is_empty() { "(and)".into() } else { self.join(facts.iter().copied(), " ") }
    }

    fn join(&self, facts: impl Iterator<Item = FactId>, separator: &str) -> String {
        let mut names: Vec<_> = facts.map(|fact| self.get(fact)).collect();
        names.sort_unstable();
        names.join(separator)
    }
}
