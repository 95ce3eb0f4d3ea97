//! Runs the searches that the options ask for on a ground task.

use shakey_compile::Core;
use shakey_ground::Grounding;
use shakey_pddl::Arithmetic;
use shakey_search::soft::Soft;
use shakey_search::{Instance, improve, plans, portfolio};
use shakey_task::{OpId, SoftGoals, Space};
use shakey_textbook::{Names, Trace};

use super::options::Method;
use super::refusals::OVERFLOW;
use super::{Run, methods};
use crate::textbook::narrate;
use crate::{Budget, Diagnostic, Error, Event, LowerBound, Number, Outcome, Search};

/// A ground task that is ready for search.
#[derive(Clone, Copy)]
struct Arena<'a> {
    core: &'a Core<'a>,
    grounding: &'a Grounding,
    instance: &'a Instance<'a>,
    /// Whether the first search finds a cheapest plan.
    is_optimal: bool,
    unit_cost: bool,
    soft_goals: Option<&'a SoftGoals>,
}

impl<'a> Arena<'a> {
    fn soft(self) -> Option<Soft<'a>> {
        let (instance, optimal) = (self.instance, methods::cheapest);
        self.soft_goals.map(|goals| Soft { instance, goals, optimal })
    }

    /// Whether what the search has found out about costs holds for the problem.
    fn can_prove(self) -> bool {
        self.grounding.costs_are_exact() && !self.grounding.task.numeric.has_overflowed()
    }
}

impl Run<'_> {
    /// Collects plans, and returns what it means if there are none.
    pub(super) fn search(
        &mut self,
        core: &Core,
        grounding: &Grounding,
        budget: &mut Budget,
    ) -> Result<Outcome, Error> {
        self.check_grounding(grounding)?;
        let (options, operators) = (self.options, &grounding.task.operators);
        let has_uniform_costs = operators.surcharges.items().is_empty()
            && operators.costs.iter().all(|cost| Some(cost) == operators.costs.first());
        let is_optimal = self.obstacle.is_none()
            && self.method.map_or(options.optimal, |method| method.is_optimal(has_uniform_costs));
        if options.optimal && !is_optimal {
            let message = "this search finds shortest plans, and here actions differ in cost";
            return Err(self.problem.refuse_costs(message.into()));
        }
        self.start_search(budget);
        if let Some(bound) = LowerBound::new(grounding, budget).filter(|_| self.obstacle.is_none())
        {
            (self.observe)(Event::Proving(self.lower_bound.insert(bound)));
        }
        let mut space = None;
        let mut instance = match self.reused {
            Some(reused) => Instance::new(reused.space, reused.query),
            None => {
                Instance::new(space.insert(Space::new(&grounding.task, budget)?), &grounding.query)
            }
        };
        instance.bound = self.cost_bound().map(|bound| grounding.bound(bound));
        let unit_cost = has_uniform_costs && self.obstacle.is_none() && costs_one(grounding);
        let soft_goals = core.soft_goals(grounding);
        let (instance, soft_goals) = (&instance, soft_goals.as_ref());
        let arena = Arena { core, grounding, instance, is_optimal, unit_cost, soft_goals };
        let searched = match options.plans {
            Some(count) => self.several(arena, count, budget),
            None => self.single(arena, budget),
        };
        let has_overflowed = grounding.task.numeric.has_overflowed();
        if has_overflowed {
            self.diagnostics.retain(|found| found.code != "number-overflow");
            self.diagnostics.push(Diagnostic::warning("number-overflow", OVERFLOW));
        }
        searched?;
        let is_complete = options.search.is_none_or(Search::is_complete) && !has_overflowed;
        Ok(if is_complete { self.proved_none() } else { Outcome::GaveUp })
    }

    fn single(&mut self, arena: Arena, budget: &mut Budget) -> Result<(), Error> {
        let Arena { instance, is_optimal, .. } = arena;
        let found = match (self.method, arena.soft(), self.reused) {
            (Some(method), ..) => Ok(self.named(method, arena, budget)?),
            _ if is_optimal => methods::cheapest(instance, budget),
            (_, Some(soft), _) => soft.search(budget),
            (_, _, Some(reused)) => portfolio::search_with(instance, reused.relaxation, budget),
            _ => portfolio::search(instance, budget),
        };
        let Some(mut plan) = found? else { return Ok(()) };
        // The default searches have polished their plans already.
        let needs_tidying = self.method.map_or(is_optimal, |method| !method.search.is_faithful());
        let tidied =
            if needs_tidying { improve::eliminate(instance, &mut plan, budget) } else { Ok(()) };
        self.hand_out(arena, &plan, is_optimal)?;
        tidied?;
        if self.is_anytime() && !is_optimal {
            let report = |plan: &[OpId]| self.hand_out(arena, plan, false);
            match arena.soft() {
                Some(soft) => soft.anytime(&plan, budget, report)?,
                None => improve::anytime(instance, plan, methods::cheapest, budget, report)?,
            }
            self.mark_last_optimal(arena.can_prove());
        }
        Ok(())
    }

    fn several(&mut self, arena: Arena, count: usize, budget: &mut Budget) -> Result<(), Error> {
        let Arena { instance, is_optimal, .. } = arena;
        let actions = first_operators(arena.grounding);
        let mut report = |plan: &[OpId]| self.hand_out(arena, plan, is_optimal);
        match arena.soft() {
            _ if is_optimal => plans::cheapest(instance, count, &actions, budget, report),
            None => plans::diverse(instance, count, &actions, budget, report),
            Some(soft) => {
                let Some(first) = soft.search(budget)? else { return Ok(()) };
                report(&first)?;
                let others = soft.alternatives(&first, count - 1, &actions, budget)?;
                others.iter().try_for_each(|plan| report(plan))
            }
        }
    }

    /// Runs a named search, and shows its steps if they are wanted.
    fn named(
        &mut self,
        method: Method,
        Arena { core, grounding, instance, .. }: Arena,
        budget: &mut Budget,
    ) -> Result<Option<Vec<OpId>>, Error> {
        let Self { problem, options, observe, partial_order, .. } = self;
        let (search, names) = (method.search, Names { model: core.model(), grounding });
        let trace =
            Trace { steps_left: options.trace, show: &mut |step| observe(Event::Step(step)) };
        if search.needs_strips() {
            return problem.reason_backwards(search, names, instance, trace, partial_order, budget);
        }
        Ok(narrate(search, names, instance, trace, |instance| match &options.own_heuristic {
            Some(own) => own.search(method, core.model(), grounding, instance, budget),
            None => method.run(instance, budget),
        })?)
    }

    fn hand_out(&mut self, arena: Arena, ops: &[OpId], is_optimal: bool) -> Result<(), Error> {
        if self.options.optimal {
            self.check_overflow(arena.grounding)?;
        }
        let steps = arena.core.steps(arena.grounding, ops);
        self.release(&steps, is_optimal && arena.can_prove(), arena.unit_cost)
    }
}

/// Whether the first operator adds 1 to the metric.
fn costs_one(grounding: &Grounding) -> bool {
    let cost = grounding.task.operators.costs.first().map_or(1, |&cost| cost.into());
    grounding.value(cost)
        == grounding.value(0).and_then(|it| it.apply(Arithmetic::Add, Number::ONE))
}

/// For each operator, the first one that stands for the same step.
fn first_operators(grounding: &Grounding) -> Vec<OpId> {
    let mut firsts = std::collections::HashMap::new();
    let ops = grounding.task.operators.ids();
    ops.map(|op| *firsts.entry(grounding.origins.step(op)).or_insert(op)).collect()
}
