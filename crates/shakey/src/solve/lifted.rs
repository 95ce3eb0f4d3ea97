//! Solving without grounding.

use shakey_budget::{Entrant, MILLISECOND, Work};
use shakey_compile::Core;
use shakey_ground::{GroundError, Grounding, Scope};
use shakey_pddl::Step;
use shakey_search::{Instance, improve};
use shakey_task::Space;

use super::Run;
use crate::restricted::restricted;
use crate::{Budget, Error, Model, Number, Outcome, Stop};

/// How long grounding has to itself.
const HEAD_START: Work = 150 * MILLISECOND;

/// Whichever came first.
pub(super) enum Prepared {
    Ground(Box<Grounding>),
    /// What lifted search found.
    Lifted(Option<Vec<Step>>),
}

impl Run<'_> {
    /// Grounds the task; if that drags on or explodes, lifted search runs beside it.
    pub(super) fn ground_or_search(
        &self,
        core: &Core,
        budget: &mut Budget,
    ) -> Result<Prepared, GroundError> {
        let ground = |budget: &mut Budget| match core.ground(Scope::OneShot, budget) {
            Err(
                GroundError::Explodes { .. }
                | GroundError::FormulaExplodes { .. }
                | GroundError::Stopped(Stop::Memory),
            ) => Ok(None),
            Err(GroundError::Stopped(stop)) => Err(stop),
            result => Ok(Some(result.map(|grounding| Prepared::Ground(grounding.into())))),
        };
        let (bound, optimal) = (self.cost_bound(), self.options.optimal);
        let search = |budget: &mut Budget| match search(core, bound, optimal, budget) {
            Err(GroundError::Stopped(stop)) => Err(stop),
            result => Ok(Some(result.map(Prepared::Lifted))),
        };
        // A tiny task is done before a thread would have started.
        if let Some(prepared) = budget.attempt(MILLISECOND / 2, ground)?.flatten() {
            return prepared;
        }
        let entrants = vec![
            Entrant::new(ground).considerate(),
            Entrant::new(search).delay(HEAD_START).handicap(4),
        ];
        budget.race(entrants)?.expect("lifted search never retires")
    }

    /// Searches without grounding, starting from the `first` result if there is one already.
    pub(super) fn lifted(
        &mut self,
        core: &Core,
        mut first: Option<Option<Vec<Step>>>,
        budget: &mut Budget,
    ) -> Result<Outcome, Error> {
        let (problem, optimal) = (self.problem, self.options.optimal);
        self.start_search(budget);
        let mut bound = self.cost_bound();
        loop {
            let found = first.take().map_or_else(|| search(core, bound, optimal, budget), Ok);
            let Some(mut steps) = found.map_err(|error| problem.ground_error(error))? else {
                self.mark_last_optimal(true);
                return Ok(self.proved_none());
            };
            let tidied = budget
                .attempt(500 * MILLISECOND, |budget| eliminate(core.model(), &mut steps, budget));
            self.release(&steps, optimal, false)?;
            tidied?;
            if !self.is_anytime() {
                return Ok(self.proved_none());
            }
            bound = self.plans.last().map(|plan| plan.cost);
        }
    }
}

fn search(
    core: &Core,
    bound: Option<Number>,
    optimal: bool,
    budget: &mut Budget,
) -> Result<Option<Vec<Step>>, GroundError> {
    shakey_lifted::search(core.model(), bound.map(|bound| core.signed(bound)), optimal, budget)
}

/// Removes needless steps.
fn eliminate(model: &Model, steps: &mut Vec<Step>, budget: &mut Budget) -> Result<(), Stop> {
    let grounding = match shakey_ground::ground(&restricted(model, steps), Scope::Literal, budget) {
        Ok(grounding) if grounding.costs_are_exact() => grounding,
        Err(GroundError::Stopped(stop)) => return Err(stop),
        _ => return Ok(()),
    };
    let space = Space::new(&grounding.task, budget)?;
    let instance = Instance::new(&space, &grounding.query);
    let (mut state, mut ops, mut plan) = (instance.start.clone(), Vec::new(), Vec::new());
    for step in steps.iter() {
        space.applicable(&state, &mut ops);
        let op = ops.iter().copied().find(|&op| grounding.origins.step(op) == *step);
        plan.push(op.expect("a literal grounding has every applicable step"));
        space.advance(&mut state, plan[plan.len() - 1]);
        budget.tick(100 + 50 * ops.len() as u64)?;
    }
    improve::eliminate(&instance, &mut plan, budget)?;
    *steps = plan.into_iter().map(|op| grounding.origins.step(op)).collect();
    Ok(())
}
