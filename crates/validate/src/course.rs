//! What becomes of the numbers and the constraints along a plan.

use std::collections::BTreeMap;

use shakey_budget::{Budget, Stop};
use shakey_pddl::{Model, Step};

use crate::execution::{Execution, Undo};
use crate::{Breach, Cause, Exact};

/// The record of as many steps of a plan as apply.
#[derive(Clone, Debug)]
pub struct Course {
    /// How many steps that is. One that breaks a constraint is the last.
    pub length: usize,
    /// The fluents that change.
    pub series: Vec<Series>,
    /// For each of the model's constraints, its first instance that fails, if one does. Before the
    /// end of a plan, nothing that could still be satisfied counts as failed.
    pub fates: Vec<Option<Breach>>,
}

/// The values of one fluent.
#[derive(Clone, Debug)]
pub struct Series {
    pub fluent: String,
    /// Each value, after the number of steps from which on it holds.
    pub values: Vec<(usize, Exact)>,
}

impl Course {
    pub fn new(model: &Model, plan: &[Step], budget: &mut Budget) -> Result<Self, Stop> {
        let (mut execution, mut values) = (Execution::new(model, budget)?, BTreeMap::new());
        for (step, count) in plan.iter().zip(1..) {
            execution.journal = Some(Vec::new());
            let result = execution.apply(step, None, budget)?;
            for undo in execution.journal.take().into_iter().flatten() {
                let Undo::Value(cell, before) = undo else { continue };
                let start = || Vec::from_iter(before.map(|value| (0, value)));
                let after = execution.database.tables.value(cell).cloned();
                values.entry(cell).or_insert_with(start).extend(after.map(|value| (count, value)));
            }
            if result.is_err() {
                break;
            }
        }
        let length = execution.ledger.steps as usize;
        let is_cut_short =
            matches!(execution.check_constraints(false, budget)?, Err(Cause::Broken(_)));
        let fates = execution.fates(length == plan.len() && !is_cut_short, budget)?;
        let series = |(cell, values)| Series { fluent: execution.cell_text(cell), values };
        Ok(Self { length, series: values.into_iter().map(series).collect(), fates })
    }
}

impl Execution<'_> {
    fn fates(&mut self, is_end: bool, budget: &mut Budget) -> Result<Vec<Option<Breach>>, Stop> {
        let (mut fates, mut watches) = (Vec::new(), 0..);
        for constraint in &self.model.constraints {
            let mut failed = Vec::new();
            for watch in watches.by_ref().take(constraint.parts.len()) {
                let instances = self.failed(watch, is_end, budget)?.into_iter();
                failed.extend(instances.map(|(objects, moment)| (moment, watch, objects)));
            }
            let first = failed.into_iter().min();
            let breach = first.map(|(at, watch, objects)| self.breach(watch, &objects, at, budget));
            fates.push(breach.transpose()?);
        }
        Ok(fates)
    }
}
