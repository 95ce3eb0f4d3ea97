//! One call of `solve`: from the problem to something to search, and from steps to plans.

use std::time::Duration;

use shakey_compile::{Aim, Core};
use shakey_ground::Scope;
use shakey_pddl::Step;

use super::Reused;
use super::lifted::Prepared;
use super::options::Method;
use crate::record::PartialOrder;
use crate::{
    Budget, Diagnostic, Error, Event, LowerBound, Number, Outcome, Plan, Problem, Search,
    SolveOptions,
};

pub(super) struct Run<'a> {
    pub problem: &'a Problem,
    pub reused: Option<&'a Reused<'a>>,
    pub options: &'a SolveOptions,
    /// `None` for the portfolios.
    pub method: Option<Method>,
    /// Why the costs that search sees do not follow the metric, if they do not.
    pub obstacle: Option<String>,
    pub observe: &'a mut (dyn FnMut(Event) + Send),
    pub plans: Vec<Plan>,
    pub partial_order: Option<PartialOrder>,
    pub diagnostics: Vec<Diagnostic>,
    pub lower_bound: Option<LowerBound>,
    pub search_start: Option<Duration>,
    /// Whether a plan that the search took for better was not, because of rounding.
    was_misled: bool,
}

impl<'a> Run<'a> {
    pub fn new(
        problem: &'a Problem,
        reused: Option<&'a Reused<'a>>,
        options: &'a SolveOptions,
        observe: &'a mut (dyn FnMut(Event) + Send),
    ) -> Result<Self, Error> {
        Ok(Self {
            problem,
            reused,
            options,
            method: options.method()?,
            obstacle: problem.metric_obstacle(),
            observe,
            plans: Vec::new(),
            partial_order: None,
            diagnostics: Vec::new(),
            lower_bound: None,
            search_start: None,
            was_misled: false,
        })
    }

    /// Collects plans, and returns what it means if there are none.
    pub fn solve(&mut self, budget: &mut Budget) -> Result<Outcome, Error> {
        self.check_options()?;
        let options = self.options;
        let aim = if options.needs_every_atom() { Aim::Faithful } else { Aim::Cheap };
        if self.obstacle.is_none() {
            return self.compile_and_search(aim, budget);
        }
        // Only the goal can demand a better value of such a metric, so each bound is a new task.
        let mut bound = options.bound;
        loop {
            let count = self.plans.len();
            let outcome = self.compile_and_search(bound.map_or(aim, Aim::Better), budget)?;
            if !options.anytime {
                return Ok(outcome);
            } else if self.plans.len() == count {
                self.mark_last_optimal(outcome == self.proved_none() && !self.was_misled);
                return Ok(outcome);
            }
            bound = self.plans.last().map(|plan| plan.cost);
        }
    }

    fn compile_and_search(&mut self, aim: Aim, budget: &mut Budget) -> Result<Outcome, Error> {
        let (problem, options) = (self.problem, self.options);
        let core = &Core::new(problem.model(), aim, budget)?;
        self.check_search(core)?;
        self.reused = self.reused.filter(|_| core.is_plain() && self.obstacle.is_none());
        if options.search == Some(Search::Lifted) {
            return self.lifted(core, None, budget);
        } else if let Some(reused) = self.reused {
            return self.search(core, reused.grounding, budget);
        }
        if self.search_start.is_none() {
            (self.observe)(Event::Grounding);
        }
        let scope = if options.needs_every_atom() { Scope::Literal } else { Scope::OneShot };
        let is_default = self.method.is_none() && options.plans.is_none();
        let prepared = match is_default && core.beyond_classical().is_none() {
            true => self.ground_or_search(core, budget),
            false => core.ground(scope, budget).map(|it| Prepared::Ground(it.into())),
        };
        let grounding = match prepared.map_err(|error| problem.ground_error(error))? {
            Prepared::Ground(grounding) => grounding,
            Prepared::Lifted(found) => return self.lifted(core, Some(found), budget),
        };
        if !grounding.goal_is_reachable() {
            return Ok(match (options.search, aim) {
                (Some(Search::GoalStack), _) => Outcome::GaveUp,
                (_, Aim::Better(_)) => self.proved_none(),
                _ => Outcome::Unsolvable,
            });
        }
        self.search(core, &grounding, budget)
    }

    /// The bound on the costs that search sees, in the metric's terms.
    pub fn cost_bound(&self) -> Option<Number> {
        self.options.bound.filter(|_| self.obstacle.is_none())
    }

    /// Whether search is to go on lowering the costs that it sees.
    pub fn is_anytime(&self) -> bool {
        self.options.anytime && self.obstacle.is_none()
    }

    /// Validates a plan, and hands it out.
    pub fn release(
        &mut self,
        steps: &[Step],
        is_optimal: bool,
        unit_cost: bool,
    ) -> Result<(), Error> {
        let mut plan = self.problem.release(steps)?;
        if self.options.anytime && self.plans.last().is_some_and(|last| !plan.is_better_than(last))
        {
            self.was_misled = true;
            return Ok(());
        }
        plan.optimal = is_optimal && self.plans.first().is_none_or(|first| first.cost == plan.cost);
        plan.unit_cost |= unit_cost;
        (self.observe)(Event::Plan(&plan));
        self.plans.push(plan);
        Ok(())
    }

    pub fn mark_last_optimal(&mut self, is_optimal: bool) {
        if let Some(last) = self.plans.last_mut() {
            last.optimal = is_optimal;
        }
    }

    pub fn start_search(&mut self, budget: &Budget) {
        if self.search_start.is_none() {
            self.search_start = Some(budget.elapsed());
            (self.observe)(Event::Searching);
        }
    }

    pub fn proved_none(&self) -> Outcome {
        if self.options.bound.is_some() { Outcome::NoPlanWithinBound } else { Outcome::Unsolvable }
    }
}
