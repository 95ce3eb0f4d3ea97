//! Finding plans.

mod lifted;
mod lower_bound;
mod methods;
mod options;
mod own;
pub(crate) mod progress;

use std::time::Duration;

use shakey_ground::{Grounding, Scope};
use shakey_heuristics::relaxation::Relaxation;
use shakey_pddl::Step;
use shakey_search::{Instance, improve, plans, portfolio};
use shakey_task::{OpId, Query, Space};
use shakey_textbook::{Names, Trace};

use crate::record::{PartialOrder, TraceStep};
use crate::textbook::narrate;
use crate::{Budget, Counts, Diagnostic, Error, Number, Problem, Severity, Stop};
use lifted::Prepared;
pub use lower_bound::LowerBound;
use options::Method;
pub use options::{Heuristic, Search, SolveOptions};
pub use own::{OwnHeuristic, StateView};

/// A plan that has passed the validator.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Plan {
    /// The actions with their arguments, such as `(stack a b)`.
    pub steps: Vec<String>,
    /// The value of the metric, or the number of steps if there is none.
    pub cost: Number,
    /// Whether it is proved that no plan is cheaper.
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
    /// Proved: no plan is cheaper than [`SolveOptions::bound`].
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
}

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
        let (method, start) = (options.method()?, budget.elapsed());
        budget.forget_proofs();
        let mut run = Run {
            problem: self,
            reused,
            options,
            observe,
            plans: Vec::new(),
            partial_order: None,
            diagnostics: Vec::new(),
            lower_bound: None,
            search_start: None,
        };
        let outcome = match run.solve(method, budget) {
            Err(Error::Stopped(stop)) => Outcome::Stopped(stop),
            outcome => outcome?,
        };
        let best = run.plans.iter().min_by_key(|plan| plan.cost).cloned();
        let end = budget.elapsed();
        let search_start = run.search_start.unwrap_or(end);
        if outcome == Outcome::Unsolvable && best.is_none() {
            run.diagnostics.extend(self.reason());
        }
        Ok(Solved {
            lower_bound: best
                .as_ref()
                .filter(|plan| plan.optimal)
                .map(|plan| plan.cost)
                .or_else(|| run.lower_bound?.get()),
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

struct Run<'a> {
    problem: &'a Problem,
    reused: Option<&'a Reused<'a>>,
    options: &'a SolveOptions,
    observe: &'a mut (dyn FnMut(Event) + Send),
    plans: Vec<Plan>,
    partial_order: Option<PartialOrder>,
    diagnostics: Vec<Diagnostic>,
    lower_bound: Option<LowerBound>,
    search_start: Option<Duration>,
}

impl Run<'_> {
    /// Collects plans, and returns what it means if there are none.
    fn solve(&mut self, method: Option<Method>, budget: &mut Budget) -> Result<Outcome, Error> {
        let options = self.options;
        if options.search == Some(Search::Lifted) {
            return self.lifted(None, budget);
        } else if let Some(reused) = self.reused {
            return self.search(reused.grounding, method, budget);
        }
        let on_strips = options.search.filter(|search| search.needs_strips());
        on_strips.map(|search| self.problem.schemas(search)).transpose()?;
        (self.observe)(Event::Grounding);
        let scope = if options.needs_every_atom() { Scope::Literal } else { Scope::OneShot };
        let model = self.problem.model();
        let prepared = match method.is_none() && options.plans.is_none() {
            true => lifted::ground_or_search(model, options, budget),
            false => shakey_ground::ground(model, scope, budget)
                .map(|grounding| Prepared::Ground(grounding.into())),
        };
        let grounding = match prepared.map_err(|error| self.problem.ground_error(error))? {
            Prepared::Ground(grounding) => grounding,
            Prepared::Lifted(found) => return self.lifted(Some(found), budget),
        };
        if !grounding.goal_is_reachable() {
            let can_prove = options.search != Some(Search::GoalStack);
            return Ok(if can_prove { Outcome::Unsolvable } else { Outcome::GaveUp });
        }
        self.search(&grounding, method, budget)
    }

    fn search(
        &mut self,
        grounding: &Grounding,
        method: Option<Method>,
        budget: &mut Budget,
    ) -> Result<Outcome, Error> {
        let options = self.options;
        if !grounding.costs_are_exact() {
            let message = "the action costs span more than nine digits";
            if options.optimal || options.bound.is_some() {
                return Err(
                    self.refuse(format!("{message}, too many for an exact comparison of plans"))
                );
            }
            self.diagnostics.push(Diagnostic::new(
                Severity::Warning,
                "rounded-costs",
                format!("{message}, so the search rounds them"),
            ));
        }
        self.start_search(budget);
        if let Some(bound) = LowerBound::new(grounding, budget) {
            (self.observe)(Event::Proving(self.lower_bound.insert(bound)));
        }
        self.ground_search(grounding, method, budget)?;
        Ok(if options.search.is_some_and(|search| !search.is_complete()) {
            Outcome::GaveUp
        } else {
            self.proved_none()
        })
    }

    fn ground_search(
        &mut self,
        grounding: &Grounding,
        method: Option<Method>,
        budget: &mut Budget,
    ) -> Result<(), Error> {
        let (options, operators) = (self.options, &grounding.task.operators);
        let has_uniform_costs = operators.surcharges.items().is_empty()
            && operators.costs.iter().all(|cost| Some(cost) == operators.costs.first());
        let is_optimal =
            method.map_or(options.optimal, |method| method.is_optimal(has_uniform_costs));
        if options.optimal && !is_optimal {
            return Err(self.refuse(
                "this search finds shortest plans, and here actions differ in cost".into(),
            ));
        }
        if options.search == Some(Search::Symbolic)
            && let Err(feature) = shakey_symbolic::supports(&grounding.task)
        {
            let diagnostic = Diagnostic::new(
                Severity::Unsupported,
                "unsupported-by-search",
                format!("symbolic search cannot handle {feature}"),
            );
            return Err(Error::Unsupported(self.problem.report(vec![diagnostic])));
        }
        let (mut space, reused) = (None, self.reused);
        let mut instance = match reused {
            Some(reused) => Instance::new(reused.space, reused.query),
            None => {
                Instance::new(space.insert(Space::new(&grounding.task, budget)?), &grounding.query)
            }
        };
        instance.bound = options.bound.map(|bound| grounding.bound(bound));
        let unit_cost = has_uniform_costs
            && grounding.value(operators.costs.first().map_or(1, |&cost| cost.into()))
                == self.initial_cost().apply(shakey_pddl::Arithmetic::Add, Number::ONE);
        let named = method.map(|method| self.run(method, grounding, &instance, budget));
        let mut release = |ops: &[OpId], is_optimal: bool| {
            let steps: Vec<_> = ops.iter().map(|&op| grounding.origins.step(op)).collect();
            self.release(&steps, is_optimal && grounding.costs_are_exact(), unit_cost)
        };

        if let Some(count) = options.plans {
            let (actions, report) =
                (first_operators(grounding), |plan: &[OpId]| release(plan, is_optimal));
            return match is_optimal {
                true => plans::cheapest(&instance, count, &actions, budget, report),
                false => plans::diverse(&instance, count, &actions, budget, report),
            };
        }
        let found = match (named, reused) {
            (Some(found), _) => Ok(found?),
            _ if is_optimal => methods::cheapest(&instance, budget),
            (None, Some(reused)) => portfolio::search_with(&instance, reused.relaxation, budget),
            (None, None) => portfolio::search(&instance, budget),
        };
        let Some(mut plan) = found? else { return Ok(()) };
        let tidied = match options.search.is_some_and(Search::is_faithful) {
            true => Ok(()),
            false => improve::eliminate(&instance, &mut plan, budget),
        };
        release(&plan, is_optimal)?;
        tidied?;
        if options.anytime && !is_optimal {
            improve::anytime(&instance, plan, methods::cheapest, budget, |plan| {
                release(plan, false)
            })?;
            self.mark_last_optimal(grounding.costs_are_exact());
        }
        Ok(())
    }

    /// Runs a named search, and shows its steps if they are wanted.
    fn run(
        &mut self,
        method: Method,
        grounding: &Grounding,
        instance: &Instance,
        budget: &mut Budget,
    ) -> Result<Option<Vec<OpId>>, Error> {
        let Self { problem, options, observe, partial_order, .. } = self;
        let (search, names) = (method.search, Names { model: problem.model(), grounding });
        let trace =
            Trace { steps_left: options.trace, show: &mut |step| observe(Event::Step(step)) };
        if search.needs_strips() {
            return problem.reason_backwards(search, names, instance, trace, partial_order, budget);
        }
        Ok(narrate(search, names, instance, trace, |instance| match &options.own_heuristic {
            Some(own) => own.search(method, problem.model(), grounding, instance, budget),
            None => method.run(instance, budget),
        })?)
    }

    /// Validates a plan, and hands it out.
    fn release(&mut self, steps: &[Step], is_optimal: bool, unit_cost: bool) -> Result<(), Error> {
        let model = self.problem.model();
        // No limit applies here, so that a plan that was found is never lost.
        let cost = match shakey_validate::validate(model, steps, &mut Budget::default())? {
            shakey_validate::Verdict::Valid(cost) => cost,
            invalid => {
                return Err(Error::Internal(format!("the search found a wrong plan: {invalid:?}")));
            }
        };
        // With rounded costs, a plan that the search takes for cheaper may not be.
        if self.options.anytime && self.plans.last().is_some_and(|last| last.cost <= cost) {
            return Ok(());
        }
        let text =
            |step: &Step| model.ground_text(&model.actions[step.action].name, &step.arguments);
        let plan = Plan {
            steps: steps.iter().map(text).collect(),
            cost,
            optimal: is_optimal && self.plans.first().is_none_or(|first| first.cost == cost),
            unit_cost: unit_cost || model.metric.is_none(),
        };
        (self.observe)(Event::Plan(&plan));
        self.plans.push(plan);
        Ok(())
    }

    fn mark_last_optimal(&mut self, is_optimal: bool) {
        if let Some(last) = self.plans.last_mut() {
            last.optimal = is_optimal;
        }
    }

    fn start_search(&mut self, budget: &Budget) {
        self.search_start = Some(budget.elapsed());
        (self.observe)(Event::Searching);
    }

    fn initial_cost(&self) -> Number {
        self.problem.model().metric.as_ref().map_or(Number::ZERO, |metric| metric.initial)
    }

    fn proved_none(&self) -> Outcome {
        if self.options.bound.is_some() { Outcome::NoPlanWithinBound } else { Outcome::Unsolvable }
    }

    /// Refuses the task for something about its costs.
    fn refuse(&self, message: String) -> Error {
        let mut diagnostic = Diagnostic::new(Severity::Unsupported, "unsupported-costs", message);
        diagnostic.labels.extend(
            self.problem.model().metric.iter().map(|metric| (metric.span, "the metric".into())),
        );
        Error::Unsupported(self.problem.report(vec![diagnostic]))
    }
}

/// For each operator, the first one that stands for the same step.
fn first_operators(grounding: &Grounding) -> Vec<OpId> {
    let mut firsts = std::collections::HashMap::new();
    let ops = grounding.task.operators.ids();
    ops.map(|op| *firsts.entry(grounding.origins.step(op)).or_insert(op)).collect()
}
