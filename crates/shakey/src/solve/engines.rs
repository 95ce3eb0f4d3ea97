//! Runs the searches that the options ask for on a ground task.

use shakey_compile::Core;
use shakey_ground::Grounding;
use shakey_pddl::Arithmetic;
use shakey_search::{Instance, improve, plans, portfolio};
use shakey_task::{OpId, Space};
use shakey_textbook::{Names, Trace};

use super::options::Method;
use super::{Run, methods};
use crate::textbook::narrate;
use crate::{Budget, Error, Event, LowerBound, Number, Outcome, Search};

/// A ground task that is ready for search.
#[derive(Clone, Copy)]
struct Arena<'a> {
    core: &'a Core<'a>,
    grounding: &'a Grounding,
    instance: &'a Instance<'a>,
    /// Whether the first search finds a cheapest plan.
    is_optimal: bool,
    unit_cost: bool,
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
        let arena = Arena { core, grounding, instance: &instance, is_optimal, unit_cost };
        match options.plans {
            Some(count) => self.several(arena, count, budget)?,
            None => self.single(arena, budget)?,
        }
        let is_complete = options.search.is_none_or(Search::is_complete);
        Ok(if is_complete { self.proved_none() } else { Outcome::GaveUp })
    }

    fn single(&mut self, arena: Arena, budget: &mut Budget) -> Result<(), Error> {
        let Arena { instance, grounding, is_optimal, .. } = arena;
        let found = match (self.method, self.reused) {
            (Some(method), _) => Ok(self.named(method, arena, budget)?),
            _ if is_optimal => methods::cheapest(instance, budget),
            (None, Some(reused)) => portfolio::search_with(instance, reused.relaxation, budget),
            (None, None) => portfolio::search(instance, budget),
        };
        let Some(mut plan) = found? else { return Ok(()) };
        // The portfolio has polished its plan already.
        let needs_tidying = self.method.map_or(is_optimal, |method| !method.search.is_faithful());
        let tidied =
            if needs_tidying { improve::eliminate(instance, &mut plan, budget) } else { Ok(()) };
        self.hand_out(arena, &plan, is_optimal)?;
        tidied?;
        if self.is_anytime() && !is_optimal {
            improve::anytime(instance, plan, methods::cheapest, budget, |plan| {
                self.hand_out(arena, plan, false)
            })?;
            self.mark_last_optimal(grounding.costs_are_exact());
        }
        Ok(())
    }

    fn several(&mut self, arena: Arena, count: usize, budget: &mut Budget) -> Result<(), Error> {
        let Arena { instance, is_optimal, .. } = arena;
        let actions = first_operators(arena.grounding);
        let report = |plan: &[OpId]| self.hand_out(arena, plan, is_optimal);
        match is_optimal {
            true => plans::cheapest(instance, count, &actions, budget, report),
            false => plans::diverse(instance, count, &actions, budget, report),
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
        let steps = arena.core.steps(arena.grounding, ops);
        self.release(&steps, is_optimal && arena.grounding.costs_are_exact(), arena.unit_cost)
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
