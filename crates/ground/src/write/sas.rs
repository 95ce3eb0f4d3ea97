//! Version 3 of the format that Fast Downward's translator hands to its search.

use std::io::{self, BufWriter, Write};

use shakey_budget::Budget;
use shakey_pddl::Model;
use shakey_task::{FactId, FluentId, Lists, OpId, Task};

use super::{FACT, WriteError, Written, work};
use crate::{Grounding, Meaning};

/// The format wants a variable and a goal, even if there is nothing to do.
const SOLVED: &str = "1\nbegin_variable\nvar0\n-1\n2\nAtom dummy(val1)\nAtom dummy(val2)\n\
    end_variable\n0\nbegin_state\n0\nend_state\nbegin_goal\n1\n0 0\nend_goal\n0\n0\n";

impl Grounding {
    /// Writes the task for Fast Downward. Whole costs stay as they are; if any is a fraction, all
    /// are multiplied by the smallest number that makes them whole.
    pub fn write_sas(&self, model: &Model, out: impl Write, budget: &mut Budget) -> Written {
        self.check_for_sas(model)?;
        let Task { variables, operators, axioms, mutex_groups, .. } = &self.task;
        let pair = |fact| format!("{} {}", variables.var(fact).raw(), variables.value(fact));
        let pairs = (0..variables.fact_count()).map(|fact| pair(FactId::new(fact)).into_bytes());
        let out = BufWriter::with_capacity(1 << 16, out);
        let mut sas = Writer { grounding: self, model, pairs: pairs.collect(), out };

        let metric = u8::from(model.metric.is_some());
        writeln!(sas.out, "begin_version\n3\nend_version\nbegin_metric\n{metric}\nend_metric")?;
        if self.query.goal.is_empty() {
            sas.text(SOLVED)?;
            return Ok(sas.out.flush()?);
        }
        sas.variables(budget)?;
        sas.number(mutex_groups.len(), "\n")?;
        for group in mutex_groups.iter() {
            budget.tick(FACT * group.len() as u64)?;
            sas.text("begin_mutex_group\n")?;
            sas.facts(group.iter(), "\n")?;
            sas.text("end_mutex_group\n")?;
        }
        sas.query()?;
        let acts = |&op: &OpId| operators.effects[op].len() + operators.conditional[op].len() > 0;
        sas.number(operators.ids().filter(acts).count(), "\n")?;
        let mut before = vec![None; variables.len()];
        for op in operators.ids().filter(acts) {
            budget.tick(work(operators, op))?;
            sas.operator(op, &mut before)?;
        }
        sas.number(axioms.heads.len(), "\n")?;
        for (&head, body) in axioms.heads.iter().zip(axioms.bodies.iter()) {
            budget.tick(FACT * (1 + body.len() as u64))?;
            sas.text("begin_rule\n")?;
            sas.facts(body.iter(), "\n")?;
            sas.number(variables.var(head).raw(), " 0 1\nend_rule\n")?;
        }
        Ok(sas.out.flush()?)
    }

    fn check_for_sas(&self, model: &Model) -> Written {
        let operators = &self.task.operators;
        if !self.task.numeric.is_empty() {
            let span = model.functions[self.origins.fluent(FluentId::new(0)).0].span;
            let reason = "the SAS format cannot express numeric fluents";
            return Err(WriteError::Inexpressible { code: "unsupported-feature", reason, span });
        }
        if let Some(op) = operators.ids().find(|&op| !operators.surcharges[op].is_empty()) {
            return self.refuse("the SAS format cannot express conditional costs", op, model);
        }
        match self.dearest() {
            Some(op) if !self.scale.is_whole() || i32::try_from(operators.costs[op]).is_err() => {
                self.refuse(
                    "the SAS format cannot express costs that need more than 31 bits",
                    op,
                    model,
                )
            }
            _ => Ok(()),
        }
    }
}

struct Writer<'a, W: Write> {
    grounding: &'a Grounding,
    model: &'a Model,
    /// Each fact as `variable value`.
    pairs: Lists<u8>,
    out: BufWriter<W>,
}

impl<W: Write> Writer<'_, W> {
    fn variables(&mut self, budget: &mut Budget) -> Written {
        let variables = &self.grounding.task.variables;
        self.number(variables.len(), "\n")?;
        for var in variables.ids() {
            budget.tick(FACT * variables.facts(var).len() as u64)?;
            self.text("begin_variable\nvar")?;
            self.number(var.raw(), "\n")?;
            self.number(variables.layer(var).map_or(-1, i64::from), "\n")?;
            self.number(variables.facts(var).len(), "\n")?;
            variables.facts(var).try_for_each(|fact| self.value_name(fact))?;
            self.text("end_variable\n")?;
        }
        Ok(())
    }

    fn value_name(&mut self, fact: FactId) -> io::Result<()> {
        let (origins, model) = (&self.grounding.origins, self.model);
        let fact = match origins.meaning(fact) {
            Meaning::NoneOf(1) => self.text("Negated").map(|()| fact + 1)?,
            Meaning::NoneOf(_) => return self.text("<none of those>\n"),
            _ => fact,
        };
        let Some((predicate, arguments)) = origins.atom(fact) else {
            return writeln!(self.out, "Atom new-axiom@{}()", fact.raw());
        };
        ["Atom ", &model.predicates[predicate].name, "("].iter().try_for_each(|s| self.text(s))?;
        for (position, &object) in arguments.iter().enumerate() {
            self.text(if position > 0 { ", " } else { "" })?;
            self.text(&model.objects[object])?;
        }
        self.text(")\n")
    }

    fn query(&mut self) -> io::Result<()> {
        let Grounding { task: Task { variables, .. }, query, .. } = self.grounding;
        self.text("begin_state\n")?;
        for var in variables.ids() {
            let start = query.start.get(var.index());
            self.number(start.map_or(0, |&fact| variables.value(fact)), "\n")?;
        }
        self.text("end_state\nbegin_goal\n")?;
        self.facts(query.goal.iter(), "\n")?;
        self.text("end_goal\n")
    }

    /// `before` is scratch space, left blank: for each variable that `op` changes, the value that it
    /// needs, or -1 for any.
    fn operator(&mut self, op: OpId, before: &mut [Option<i64>]) -> io::Result<()> {
        let Grounding { task: Task { variables, operators, .. }, origins, .. } = self.grounding;
        let (model, (action, arguments)) = (self.model, origins.call(op));
        self.text("begin_operator\n")?;
        self.text(&model.actions[action].name)?;
        for object in arguments {
            self.text(" ")?;
            self.text(&model.objects[object])?;
        }
        self.text("\n")?;

        let precondition = &operators.preconditions[op];
        let conditional =
            operators.conditional[op].iter().map(|e| (operators.condition(e), e.then));
        let effects = operators.effects[op].iter().map(|&fact| (&[][..], fact)).chain(conditional);
        let var = |fact| variables.var(fact).index();
        effects.clone().for_each(|(_, fact)| before[var(fact)] = Some(-1));
        for &fact in precondition {
            if let Some(value) = &mut before[var(fact)] {
                *value = variables.value(fact).into();
            }
        }
        let prevails = |fact: &&FactId| before[var(**fact)].is_none();
        self.facts(precondition.iter().filter(prevails), "\n")?;
        self.number(effects.clone().count(), "\n")?;
        for (condition, fact) in effects.clone() {
            self.facts(condition.iter(), " ")?;
            self.number(var(fact), " ")?;
            self.number(before[var(fact)].unwrap_or(-1), " ")?;
            self.number(variables.value(fact), "\n")?;
        }
        effects.for_each(|(_, fact)| before[var(fact)] = None);
        self.number(operators.costs[op], "\nend_operator\n")
    }

    /// Their number and then the facts, each followed by `end`.
    #[inline]
    fn facts<'f>(
        &mut self,
        mut facts: impl Iterator<Item = &'f FactId> + Clone,
        end: &str,
    ) -> io::Result<()> {
        self.number(facts.clone().count(), end)?;
        facts.try_for_each(|&fact| {
            self.out.write_all(&self.pairs[fact])?;
            self.text(end)
        })
    }

    /// Most numbers have one digit, which is written without a call.
    #[inline]
    fn number(&mut self, number: impl itoa::Integer + TryInto<u8>, end: &str) -> io::Result<()> {
        match number.try_into() {
            Ok(digit @ 0..10) => self.out.write_all(&[b'0' + digit])?,
            _ => self.text(itoa::Buffer::new().format(number))?,
        }
        self.text(end)
    }

    #[inline]
    fn text(&mut self, text: &str) -> io::Result<()> {
        self.out.write_all(text.as_bytes())
    }
}
