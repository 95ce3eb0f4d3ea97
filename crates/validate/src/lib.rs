//! Reads plans and executes them on the lifted model.
//!
//! Nothing here is shared with the grounder, so a fault in either shows up as a disagreement. The
//! state is a small database with one relation per predicate, and conditions are queries on it.

mod alarms;
mod constraints;
mod course;
mod derived;
mod effects;
mod exact;
mod execution;
mod failure;
mod formula;
mod kernels;
mod names;
mod numbers;
mod plan_file;
pub mod policy;
mod query;
mod relation;
mod remainder;
mod scanner;
mod score;
mod state;
mod text;
mod trace;
mod walker;

pub use constraints::{Breach, Moment};
pub use course::{Course, Series};
pub use effects::Chooser;
pub use exact::Exact;
use execution::Execution;
pub use failure::{Cause, Failure, History, Reading, Unmet};
pub use kernels::Kernels;
pub use names::Names;
pub use numbers::{Gap, evaluate};
pub use plan_file::{PlanFile, read_plan};

pub use score::{Score, Violation};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Model, Number, Step};
pub use state::State;
pub use text::{Text, constraint_text, goal_text};
pub use trace::{NewValue, Transition};
pub use walker::{Rehearsal, Walker};

/// What [`validate`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// The plan works, at this cost: the metric's value, or else the number of steps.
    Valid(Number),
    /// The plan does not work.
    Invalid(Failure),
}

/// Executes `plan` from the initial state, and tests the goal and the constraints.
pub fn validate(model: &Model, plan: &[Step], budget: &mut Budget) -> Result<Verdict, Stop> {
    let result = score(model, plan, None, budget)?;
    Ok(result.map_or_else(Verdict::Invalid, |score| Verdict::Valid(score.cost)))
}

/// As [`validate`], but also lists the violated preferences, and shows each step that applies to
/// `observe`.
pub fn score(
    model: &Model,
    plan: &[Step],
    observe: Option<&mut dyn FnMut(Transition)>,
    budget: &mut Budget,
) -> Result<Result<Score, Failure>, Stop> {
    Execution::new(model, budget)?.run(plan, observe, budget)
}
