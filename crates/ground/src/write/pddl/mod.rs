//! The ground task as a PDDL domain and problem, with no parameters, types or quantifiers.

mod vocabulary;

use std::collections::BTreeMap;
use std::io::{self, BufWriter, Write};

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashMap;
use shakey_budget::Budget;
use shakey_pddl::{Model, Number, Step};
use shakey_task::{Cost, FactId, OpId, Task};

use super::names::{Namer, standard};
use super::{FACT, Written, work};
use crate::{Grounding, Meaning, number_text};
use vocabulary::Vocabulary;

impl Grounding {
    /// Writes the task as PDDL. A comment above each action gives the step that it stands for.
    pub fn write_pddl(
        &self,
        model: &Model,
        domain: impl Write,
        problem: impl Write,
        budget: &mut Budget,
    ) -> Written {
        if let Some(op) = self.dearest().filter(|_| !self.costs_are_exact()) {
            let reason = "the costs are too finely divided to be written exactly";
            return self.refuse(reason, op, model);
        }
        let mut groups: IndexVec<FactId, _> =
            index_vec![Vec::new(); self.task.variables.fact_count()];
        for (group, facts) in self.task.mutex_groups.iter().enumerate() {
            facts.iter().for_each(|&fact| groups[fact].push(group));
        }
        let mut writer = Writer {
            grounding: self,
            model,
            words: Vocabulary::new(self, model, budget)?,
            action_names: Namer::default(),
            amounts: FxHashMap::default(),
            groups,
            settled_by: vec![None; self.task.mutex_groups.len()],
            budget,
        };
        writer.domain(&mut BufWriter::with_capacity(1 << 16, domain))?;
        Ok(writer.problem(&mut BufWriter::new(problem))?)
    }
}

struct Writer<'a> {
    grounding: &'a Grounding,
    model: &'a Model,
    words: Vocabulary,
    action_names: Namer,
    amounts: FxHashMap<Cost, String>,
    /// The mutex groups of each fact.
    groups: IndexVec<FactId, Vec<usize>>,
    /// For each mutex group, the last operator that has a precondition in it.
    settled_by: Vec<Option<OpId>>,
    budget: &'a mut Budget,
}

impl Writer<'_> {
    fn domain(&mut self, out: &mut impl Write) -> Written {
        let Task { operators, axioms, .. } = &self.grounding.task;
        writeln!(out, "(define (domain {})", standard(&self.model.domain_name))?;
        writeln!(out, "  (:requirements {})", self.requirements().join(" "))?;
        if !self.words.constants.is_empty() {
            writeln!(out, "  (:constants {})", self.words.constants.join(" "))?;
        }
        declare(":predicates", &self.words.predicates, out)?;
        if !self.words.functions.is_empty() {
            declare(":functions", &self.words.functions, out)?;
        }
        let rules = axioms.heads.iter().zip(axioms.bodies.iter());
        for (&head, body) in rules.filter(|_| self.words.has_rules) {
            self.budget.tick(FACT * (1 + body.len() as u64))?;
            writeln!(out, "  (:derived {} {})", self.words.facts[head], self.words.all(body))?;
        }
        operators.ids().try_for_each(|op| self.action(op, out))?;
        writeln!(out, ")")?;
        Ok(out.flush()?)
    }

    fn problem(&self, out: &mut impl Write) -> io::Result<()> {
        let (model, query) = (self.model, &self.grounding.query);
        writeln!(out, "(define (problem {})", standard(&model.problem_name))?;
        write!(out, "  (:domain {})\n  (:init", standard(&model.domain_name))?;
        for &fact in query.start.iter().filter(|&&fact| !self.is_negative(fact)) {
            write!(out, "\n    {}", self.words.facts[fact])?;
        }
        for (fluent, &value) in self.words.fluents.iter().zip(&self.grounding.task.numeric.initial)
        {
            write!(out, "\n    (= {fluent} {})", number_text(value))?;
        }
        if self.has_costs() {
            self.initial_cost(out)?;
        }
        write!(out, ")\n  (:goal {})", self.words.all(&query.goal))?;
        if self.has_costs() {
            write!(out, "\n  (:metric minimize (total-cost))")?;
        }
        writeln!(out, ")")?;
        out.flush()
    }

    /// Classical planners take no other metric than a total cost that is never negative.
    fn initial_cost(&self, out: &mut impl Write) -> io::Result<()> {
        let initial = self.grounding.value(0).expect("the metric starts at a number");
        let (text, is_negated) = (number_text(initial.0), self.grounding.scale.is_negated());
        if !is_negated && Number::parse(&text).is_some_and(|it| it >= Number::ZERO) {
            return write!(out, "\n    (= (total-cost) {text})");
        }
        let sign = if is_negated { '-' } else { '+' };
        write!(
            out,
            "\n    ; The original metric is ({sign} {text} (total-cost)).\n    (= (total-cost) 0)"
        )
    }

    fn requirements(&self) -> Vec<&'static str> {
        let Grounding { task: Task { operators, axioms, numeric, .. }, query, .. } = self.grounding;
        let conditions = [&operators.preconditions, &operators.conditions, &axioms.bodies];
        let mut read =
            conditions.into_iter().flat_map(|lists| lists.iter()).flatten().chain(&query.goal);
        let needs = [
            (":strips", true),
            (":negative-preconditions", read.any(|&fact| self.is_negative(fact))),
            (":disjunctive-preconditions", !axioms.heads.is_empty() && !self.words.has_rules),
            (":conditional-effects", !operators.conditions.is_empty()),
            (":derived-predicates", self.words.has_rules),
            (":numeric-fluents", !numeric.is_empty()),
            (":action-costs", self.has_costs()),
        ];
        needs.into_iter().filter_map(|(name, is_needed)| is_needed.then_some(name)).collect()
    }

    fn action(&mut self, op: OpId, out: &mut impl Write) -> Written {
        let (model, operators) = (self.model, &self.grounding.task.operators);
        self.budget.tick(5 * work(operators, op))?;
        let Step { action, arguments } = self.grounding.origins.step(op);
        let name = &model.actions[action].name;
        writeln!(out, "  ; {}", model.ground_text(name, &arguments))?;
        writeln!(out, "  (:action {}", self.action_names.joined(name, &arguments, model))?;
        let precondition = &operators.preconditions[op];
        writeln!(out, "    :parameters ()\n    :precondition {}", self.words.all(precondition))?;
        for &group in precondition.iter().flat_map(|&fact| &self.groups[fact]) {
            self.settled_by[group] = Some(op);
        }

        write!(out, "    :effect (and")?;
        for &fact in &operators.effects[op] {
            self.effect(op, &[], fact, out)?;
        }
        for effects in operators.conditional[op].chunk_by(|a, b| a.condition == b.condition) {
            let condition = operators.condition(&effects[0]);
            write!(out, "\n      (when {} (and", self.words.all(condition))?;
            effects.iter().try_for_each(|effect| self.effect(op, condition, effect.then, out))?;
            write!(out, "))")?;
        }
        for update in self.grounding.task.numeric.updates(op) {
            let text = self.grounding.update_text(update, &|it| self.words.fluents[it].clone());
            match update.condition.map(|it| self.words.all(&operators.conditions[it as usize])) {
                Some(condition) => write!(out, "\n      (when {condition} {text})")?,
                None => write!(out, " {text}")?,
            }
        }
        if self.has_costs() && operators.costs[op] > 0 {
            write!(out, " {}", self.payment(operators.costs[op]))?;
        }
        for surcharge in &operators.surcharges[op] {
            let condition = self.words.all(operators.condition(surcharge));
            write!(out, "\n      (when {condition} {})", self.payment(surcharge.then))?;
        }
        Ok(writeln!(out, "))")?)
    }

    /// Adds the atom of `fact`, and deletes whichever other one its variable may have had.
    fn effect(
        &mut self,
        op: OpId,
        condition: &[FactId],
        fact: FactId,
        out: &mut impl Write,
    ) -> Written {
        let Task { variables, operators, .. } = &self.grounding.task;
        let var = variables.var(fact);
        let value_in = |facts: &[FactId]| {
            facts.binary_search_by_key(&var, |&it| variables.var(it)).ok().map(|at| facts[at])
        };
        let before = match value_in(&operators.preconditions[op]).or_else(|| value_in(condition)) {
            Some(known) => vec![known],
            None => {
                self.budget.tick(10 * variables.facts(var).len() as u64)?;
                let is_settled = |&group: &usize| self.settled_by[group] == Some(op);
                variables.facts(var).filter(|&it| !self.groups[it].iter().any(is_settled)).collect()
            }
        };
        for old in before.into_iter().filter(|&old| old != fact && !self.is_negative(old)) {
            write!(out, " (not {})", self.words.facts[old])?;
        }
        if !self.is_negative(fact) {
            write!(out, " {}", self.words.facts[fact])?;
        }
        Ok(())
    }

    fn payment(&mut self, cost: Cost) -> &str {
        let amount = || self.grounding.scale.exact_amount(cost).expect("exact costs are numbers");
        let text = || format!("(increase (total-cost) {})", number_text(amount().0));
        self.amounts.entry(cost).or_insert_with(text)
    }

    fn is_negative(&self, fact: FactId) -> bool {
        matches!(self.grounding.origins.meaning(fact), Meaning::NoneOf(_))
    }

    fn has_costs(&self) -> bool {
        self.model.metric.is_some()
    }
}

fn declare(
    section: &str,
    arities: &BTreeMap<String, usize>,
    out: &mut impl Write,
) -> io::Result<()> {
    write!(out, "  ({section}")?;
    for (name, &arity) in arities {
        let parameters: String = (1..=arity).map(|number| format!(" ?x{number}")).collect();
        write!(out, "\n    ({name}{parameters})")?;
    }
    writeln!(out, ")")
}
