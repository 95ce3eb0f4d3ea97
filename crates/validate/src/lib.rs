//! Reads plans and executes them on the lifted model.
//!
//! Nothing here is shared with the grounder, so a fault in either shows up as a disagreement. The
//! state is a small database with one relation per predicate, and conditions are queries on it.

mod derived;
mod execution;
mod failure;
mod formula;
mod kernels;
mod names;
mod plan_file;
mod query;
mod relation;
mod spelling;
mod state;
mod walker;

use execution::Execution;
pub use execution::Transition;
pub use failure::{Cause, Failure, History, Unmet, goal_text};
pub use kernels::Kernels;
pub use names::Names;
pub use plan_file::{PlanFile, read_plan};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Model, Number, Step};
pub use state::State;
pub use walker::{Rehearsal, Walker};

/// What [`validate`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The plan works, at this cost: the metric's value, or else the number of steps.
    Valid(Number),
    /// The plan does not work.
    Invalid(Failure),
}

/// Executes `plan` from the initial state and tests the goal.
pub fn validate(model: &Model, plan: &[Step], budget: &mut Budget) -> Result<Verdict, Stop> {
    Execution::new(model, budget)?.run(plan, None, budget)
}

/// As [`validate`], but shows each step that applies to `observe`.
pub fn trace(
    model: &Model,
    plan: &[Step],
    observe: &mut dyn FnMut(Transition),
    budget: &mut Budget,
) -> Result<Verdict, Stop> {
    Execution::new(model, budget)?.run(plan, Some(observe), budget)
}
