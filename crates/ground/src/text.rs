//! The ground task for people to read: sorted by name, and free of ids.

use std::io::{self, BufWriter, Write};

use shakey_pddl::Model;
use shakey_task::{FactId, OpId, Task};

use crate::Grounding;

impl Grounding {
    /// Writes the task as text.
    pub fn write_text(&self, model: &Model, out: impl Write) -> io::Result<()> {
        let Task { variables, operators, axioms, mutex_groups, .. } = &self.task;
        let name = |fact| self.origins.fact_name(model, FactId::new(fact));
        let names = Names((0..variables.fact_count()).map(name).collect());
        let values = |derived: bool| {
            let vars = variables.ids().filter(move |&v| variables.layer(v).is_some() == derived);
            vars.map(|var| names.join(variables.facts(var), " | "))
        };
        let axiom = |(&head, body)| format!("{} if {}", names.get(head), names.all(body));
        let each = |facts: &[FactId]| facts.iter().map(|&f| names.get(f).to_owned()).collect();

        let mut out = BufWriter::new(out);
        let sections: [(_, Vec<_>); _] = [
            ("variables", values(false).collect()),
            ("derived variables", values(true).collect()),
            ("mutex groups", mutex_groups.iter().map(|group| names.all(group)).collect()),
            ("start", each(&self.query.start)),
            ("goal", each(&self.query.goal)),
            ("axioms", axioms.heads.iter().zip(axioms.bodies.iter()).map(axiom).collect()),
            ("operators", operators.ids().map(|op| self.operator(model, op, &names)).collect()),
        ];
        for (title, mut items) in sections.into_iter().filter(|(_, items)| !items.is_empty()) {
            items.sort_unstable();
            writeln!(out, "{title} ({})", items.len())?;
            items.iter().try_for_each(|item| writeln!(out, "  {item}"))?;
        }
        out.flush()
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
        lines.join("\n    ")
    }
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
