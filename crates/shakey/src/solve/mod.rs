//! Finding plans.
//!
//! `run` compiles and grounds the problem, and collects its plans. `engines` searches the ground
//! task, and `lifted` the model.

mod engines;
mod lifted;
mod lower_bound;
mod methods;
mod options;
mod own;
pub(crate) mod progress;
mod refusals;
mod results;
mod run;

use shakey_ground::Grounding;
use shakey_heuristics::relaxation::Relaxation;
use shakey_task::{Query, Space};

use crate::{Budget, Error, Problem};
pub use lower_bound::LowerBound;
pub use options::{Heuristic, Search, SolveOptions};
pub use own::{OwnHeuristic, StateView};
pub use results::{Event, Outcome, Plan, Solved};
use run::Run;

/// A problem as a query on a task that was ground and compiled earlier.
pub(crate) struct Reused<'a> {
    pub grounding: &'a Grounding,
    pub space: &'a Space<'a>,
    pub query: &'a Query,
    /// With unit costs.
    pub relaxation: &'a Relaxation,
}

impl Problem {
    /// Searches for a plan. Unless a limit intervenes, the same problem and options give the same
    /// plan on any number of threads.
    ///
    /// ```
    /// use shakey::{Budget, Outcome, Problem, SolveOptions};
    ///
    /// let domain = "(define (domain lamp) (:predicates (lit)) (:action switch :effect (lit)))";
    /// let problem = "(define (problem dusk) (:domain lamp) (:init) (:goal (lit)))";
    /// let budget = &mut Budget::default();
    /// let problem = Problem::parse(domain, problem, budget)?;
    /// let solved = problem.solve(&SolveOptions::default(), budget, &mut |_| {})?;
    /// assert!(matches!(solved.outcome, Outcome::Solved(plan) if plan.steps == ["(switch)"]));
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn solve(
        &self,
        options: &SolveOptions,
        budget: &mut Budget,
        observe: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Solved, Error> {
        progress::watch(options.progress, budget, observe, |budget, observe| {
            self.solve_with(None, options, budget, observe)
        })
    }

    pub(crate) fn solve_with(
        &self,
        reused: Option<&Reused>,
        options: &SolveOptions,
        budget: &mut Budget,
        observe: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Solved, Error> {
        self.require_certain("the search for a plan")?;
        let start = budget.elapsed();
        budget.forget_proofs();
        let mut run = Run::new(self, reused, options, observe)?;
        let outcome = match run.solve(budget) {
            Err(Error::Stopped(stop)) => Outcome::Stopped(stop),
            outcome => outcome?,
        };
        let best = Plan::best(&run.plans).cloned();
        let end = budget.elapsed();
        let search_start = run.search_start.unwrap_or(end);
        if outcome == Outcome::Unsolvable && best.is_none() {
            run.diagnostics.extend(self.reason());
        }
        let optimum = best.as_ref().filter(|plan| plan.optimal).map(|plan| plan.cost);
        let bound = optimum.or_else(|| run.lower_bound?.value());
        Ok(Solved {
            lower_bound: bound.filter(|_| !self.maximizes()),
            upper_bound: bound.filter(|_| self.maximizes()),
            partial_order: run
                .partial_order
                .filter(|order| best.as_ref().is_some_and(|plan| plan.steps == order.steps)),
            outcome: best.map_or(outcome, Outcome::Solved),
            plans: run.plans,
            ground_time: search_start - start,
            search_time: end - search_start,
            diagnostics: run.diagnostics,
        })
    }
}
