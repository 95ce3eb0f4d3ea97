//! Runs the planner on changed models.

use std::cell::Cell;

use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_pddl::Model;

use crate::relaxation::{Relaxation, size};
use crate::subset::minimal;
use crate::{Answer, Planner, step_texts};

pub struct Lab<'a> {
    planner: Planner<'a>,
    /// The work that one experiment may take.
    pub allowance: Work,
    /// Whether some experiment has ended without an answer.
    pub undecided: Cell<bool>,
}

/// Parts of a task to give up, and a plan for the rest.
pub struct Sacrifice<'t, T> {
    pub dropped: Vec<&'t T>,
    pub plan: Vec<String>,
}

impl<'a> Lab<'a> {
    pub fn new(planner: Planner<'a>, allowance: Work) -> Self {
        Self { planner, allowance, undecided: Cell::new(false) }
    }

    pub fn solve(&self, model: &Model, budget: &mut Budget) -> Result<Answer, Stop> {
        budget.tick(MILLISECOND / 5 + 50 * size(model))?;
        let answer = budget.attempt(self.allowance, |budget| (self.planner)(model, budget))?;
        let answer = answer.unwrap_or(Answer::Unknown);
        self.undecided.set(self.undecided.get() || answer == Answer::Unknown);
        Ok(answer)
    }

    /// `None` if the relaxation is too large for one experiment, as when grounding explodes.
    pub fn relax<'m>(
        &self,
        model: &'m Model,
        budget: &mut Budget,
    ) -> Result<Option<Relaxation<'m>>, Stop> {
        budget
            .attempt(self.allowance.max(30 * MILLISECOND), |budget| Relaxation::new(model, budget))
    }

    /// Gives up as few of `parts` as will do, the last by preference. `keeping` makes the task that
    /// has only some of them. The one with none must have a plan.
    pub fn sacrifice<'t, T>(
        &self,
        parts: &[&'t T],
        keeping: impl Fn(&[&'t T]) -> Model,
        budget: &mut Budget,
    ) -> Result<Option<Sacrifice<'t, T>>, Stop> {
        let without = |dropped: &[usize]| {
            let kept = (0..parts.len()).filter(|index| !dropped.contains(index));
            keeping(&kept.map(|index| parts[index]).collect_vec())
        };
        let mut enough = |dropped: &[usize]| {
            Ok(matches!(self.solve(&without(dropped), budget)?, Answer::Plan(_)))
        };
        let dropped = minimal(&(0..parts.len()).rev().collect_vec(), &mut enough)?;
        let model = without(&dropped);
        let Answer::Plan(plan) = self.solve(&model, budget)? else { return Ok(None) };
        let dropped = dropped.iter().rev().map(|&index| parts[index]).collect();
        Ok(Some(Sacrifice { dropped, plan: step_texts(&model, &plan) }))
    }
}
