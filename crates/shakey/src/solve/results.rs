//! What solving gives, while it runs and at the end.

use std::time::Duration;

use shakey_pddl::Step;
use shakey_validate::Score;

use crate::record::{PartialOrder, TraceStep};
use crate::validate::refusal;
use crate::{Budget, Counts, Diagnostic, Error, LowerBound, Number, Problem, Stop, Violation};
#[cfg(doc)]
use crate::{Search, SolveOptions};

/// A plan that has passed the validator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The actions with their arguments, such as `(stack a b)`.
    pub steps: Vec<String>,
    /// The value of the metric, or the number of steps if there is none.
    pub cost: Number,
    /// Whether a higher `cost` is the better one.
    pub maximize: bool,
    /// The preferences that it does not satisfy.
    pub violations: Vec<Violation>,
    /// Whether it is proved that no plan is better.
    pub optimal: bool,
    /// Whether every action of the task costs 1.
    pub unit_cost: bool,
}

/// How a search ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// The best plan found. A limit may have ended the search for better ones.
    Solved(Plan),
    /// Proved: there is no plan.
    Unsolvable,
    /// Proved: no plan is better than [`SolveOptions::bound`].
    NoPlanWithinBound,
    /// An incomplete method ended without a plan.
    GaveUp,
    /// A limit was reached before any plan was found.
    Stopped(Stop),
}

/// The result of [`Problem::solve`]. The numbers of states are in [`Budget::totals`].
#[derive(Clone, Debug)]
pub struct Solved {
    /// The best plan, or why there is none.
    pub outcome: Outcome,
    /// Every plan found, in the order found.
    pub plans: Vec<Plan>,
    /// What [`Search::PartialOrder`] found, if the best plan is its linearisation.
    pub partial_order: Option<PartialOrder>,
    /// No plan is cheaper than this, if the search proved anything of the kind.
    pub lower_bound: Option<Number>,
    /// In its place if the metric is maximised: no plan has a higher value than this.
    pub upper_bound: Option<Number>,
    /// The time taken by grounding.
    pub ground_time: Duration,
    /// The time taken by everything after grounding.
    pub search_time: Duration,
    /// Warnings, and the reason why there is no plan where that is cheap to find.
    pub diagnostics: Vec<Diagnostic>,
}

/// What [`Problem::solve`] reports while it runs.
#[derive(Clone, Copy, Debug)]
pub enum Event<'a> {
    /// Grounding begins.
    Grounding,
    /// Search begins.
    Searching,
    /// Follows `Searching`, with a handle that any thread may ask for the lower bound so far.
    Proving(&'a LowerBound),
    /// The search has taken a step: see [`SolveOptions::trace`].
    Step(&'a TraceStep),
    /// The states handled so far: see [`SolveOptions::progress`].
    Progress(Counts),
    /// A plan has been found.
    Plan(&'a Plan),
    /// A policy has been found, and the search goes on for a better one.
    Policy(&'a crate::Policy),
}

impl Plan {
    /// The first of the best among `plans`, which are for one problem.
    pub fn best(plans: &[Self]) -> Option<&Self> {
        plans.iter().reduce(|best, plan| if plan.is_better_than(best) { plan } else { best })
    }

    /// Whether the metric prefers it to another plan for the same problem.
    pub fn is_better_than(&self, other: &Self) -> bool {
        if self.maximize { self.cost > other.cost } else { self.cost < other.cost }
    }
}

impl Problem {
    /// Validates steps that a search has found, and puts them into words.
    pub(crate) fn release(&self, steps: &[Step]) -> Result<Plan, Error> {
        // No limit applies here, so that a plan that was found is never lost.
        let score = shakey_validate::score(self.model(), steps, None, &mut Budget::default())?;
        let score = score.map_err(|fault| match refusal(&fault.cause) {
            Some(found) => self.refuse(found),
            None => Error::Internal(format!("the search found a wrong plan: {fault:?}")),
        })?;
        Ok(self.plan(steps, score))
    }

    /// Puts valid `steps` into words.
    pub(crate) fn plan(&self, steps: &[Step], Score { cost, violations }: Score) -> Plan {
        Plan {
            steps: steps.iter().map(|step| self.model().step_text(step)).collect(),
            cost,
            maximize: self.maximizes(),
            violations,
            optimal: false,
            unit_cost: self.model().metric.is_none(),
        }
    }
}
