//! What all the methods share.

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::relaxation::{Explorer, Measure, Relaxation};
use shakey_heuristics::{Costs, Estimate, Evaluator};
use shakey_search::Instance;
use shakey_task::{Cost, OpId, Space, State};

use crate::{ActId, Regression, Uncertain};

/// A task with the tables that are built once for it.
pub struct Setting<'a> {
    pub(super) task: &'a Uncertain,
    pub(super) space: &'a Space<'a>,
    pub(super) instance: Instance<'a>,
    pub(super) relaxation: Relaxation,
    pub(super) regression: Regression<'a>,
}

/// Estimates the steps to the goal when every outcome is lucky.
pub struct Guide<'a>(pub Explorer<'a>);

impl<'a> Setting<'a> {
    pub fn new(task: &'a Uncertain, space: &'a Space, budget: &mut Budget) -> Result<Self, Stop> {
        Ok(Self {
            task,
            space,
            instance: Instance::new(space, &task.query),
            relaxation: Relaxation::new(space, &task.query.goal, Costs::Unit, budget)?,
            regression: Regression::new(space),
        })
    }

    pub(super) fn guide(&self) -> Guide<'_> {
        Guide(Explorer::new(&self.relaxation, Measure::Ff))
    }

    /// Draws an outcome.
    pub(super) fn sample(&self, action: ActId, random: &mut fastrand::Rng) -> OpId {
        let (mut outcomes, mut rest) = (self.task.outcomes(action), random.f64());
        let last = outcomes.next_back().expect("an action has an outcome");
        let drawn = outcomes.find(|&op| {
            rest -= self.task.probabilities[op];
            rest < 0.0
        });
        drawn.unwrap_or(last)
    }

    /// The work of making one successor and looking it up.
    pub(super) fn step_work(&self) -> Work {
        100 + self.space.load_work() + self.space.apply_work()
    }
}

impl Guide<'_> {
    /// `None` proves a dead end.
    pub fn estimate(&mut self, state: &State, budget: &mut Budget) -> Result<Option<Cost>, Stop> {
        let mut work = 0;
        let estimate = self.0.estimate(state, &mut work);
        budget.counts.evaluated += 1;
        budget.tick(work)?;
        Ok(if let Estimate::Finite(steps) = estimate { Some(steps) } else { None })
    }
}
