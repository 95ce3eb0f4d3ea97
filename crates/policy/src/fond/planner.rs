//! Plans in the determinisation, on tables that serve every search until more is forbidden.

use std::sync::{Mutex, PoisonError};

use fixedbitset::FixedBitSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::Costs;
use shakey_heuristics::relaxation::{Measure, Relaxation, Relaxed, Towards};
use shakey_search::lazy::{Lazy, Style};
use shakey_search::{Answer, Instance, Note, improve, portfolio};
use shakey_task::{FactId, OpId, Query, Space, State, Task};

use crate::Uncertain;

/// A brief search lasts about as long as this many evaluations take.
const PATIENCE: Work = 200;

pub(super) struct Planner<'a> {
    /// With the bans.
    pub space: &'a Space<'a>,
    pub relaxation: Relaxation,
    task: &'a Uncertain,
    /// The facts that the relaxation knows how to reach.
    is_read: FixedBitSet,
}

impl<'a> Planner<'a> {
    pub(super) fn new(
        space: &'a Space<'a>,
        task: &'a Uncertain,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let (Task { variables, operators, axioms, .. }, goal) = (space.task, &task.query.goal);
        let read = [&operators.preconditions, &operators.conditions, &axioms.bodies];
        let mut is_read = FixedBitSet::with_capacity(variables.fact_count());
        is_read.extend(read.iter().flat_map(|lists| lists.items()).chain(goal).map(|f| f.index()));
        let relaxation = Relaxation::new(space, goal, Costs::Unit, budget)?;
        Ok(Self { space, relaxation, task, is_read })
    }

    /// A plan from `state` to the goal. `None` proves that there is none.
    pub(super) fn finish(&self, state: &State, budget: &mut Budget) -> Answer {
        let query = self.query(state, &self.task.query.goal);
        let instance = Instance::new(self.space, &query);
        let plan = portfolio::search_with(&instance, &self.relaxation, budget)?;
        plan.map(|plan| self.avoid_luck(&instance, plan, budget)).transpose()
    }

    /// A plan from `state` to `target`, if one is found quickly.
    pub(super) fn rejoin(&self, state: &State, target: &[FactId], budget: &mut Budget) -> Answer {
        let query = self.query(state, target);
        let instance = Instance::new(self.space, &query);
        let known: Vec<_> =
            target.iter().copied().filter(|fact| self.is_read[fact.index()]).collect();
        let heuristic = Towards(&self.relaxation, &known);
        let search =
            Lazy { heuristic: Some(&heuristic), lookahead: Some(Style::Deep), ..Lazy::default() };
        let mut plan = self.briefly(search, &instance, budget)?;
        if let Some(plan) = plan.as_mut().filter(|plan| plan.len() > 2) {
            improve::eliminate(&instance, plan, budget)?;
        }
        plan.map(|plan| self.avoid_luck(&instance, plan, budget)).transpose()
    }

    /// Replaces each uncertain step by a certain one that leads to the same state, if there is one.
    /// The other outcomes would each need a plan, and those can multiply along the way.
    fn avoid_luck(
        &self,
        instance: &Instance,
        mut plan: Vec<OpId>,
        budget: &mut Budget,
    ) -> Result<Vec<OpId>, Stop> {
        let is_certain = |op| self.task.outcomes(self.task.action(op)).len() == 1;
        let (space, mut state, mut ops) = (self.space, instance.start.clone(), Vec::new());
        for step in &mut plan {
            let next = space.after(&state, *step);
            if !is_certain(*step) {
                budget.tick(space.applicable(&state, &mut ops))?;
                ops.retain(|&op| is_certain(op));
                budget.tick(ops.len() as Work * (space.apply_work() + space.load_work()))?;
                let twins =
                    ops.iter().filter(|&&op| space.after(&state, op).packed() == next.packed());
                *step = twins.min_by_key(|&&op| space.cost(&state, op)).map_or(*step, |&op| op);
            }
            state = next;
        }
        Ok(plan)
    }

    /// The states that a brief search from `state` visits.
    pub(super) fn surroundings(
        &self,
        state: &State,
        budget: &mut Budget,
    ) -> Result<Vec<State>, Stop> {
        let (query, states) = (self.query(state, &self.task.query.goal), Mutex::new(Vec::new()));
        let watcher = |note: Note| {
            if let Note::Taken(end) = note {
                let state = self.space.loaded(end.state);
                states.lock().unwrap_or_else(PoisonError::into_inner).push(state);
            }
        };
        let heuristic = Relaxed(&self.relaxation, Measure::Ff);
        let search = Lazy { heuristic: Some(&heuristic), ..Lazy::default() };
        self.briefly(search, &Instance::new(self.space, &query).watched(&watcher), budget)?;
        Ok(states.into_inner().unwrap_or_else(PoisonError::into_inner))
    }

    fn briefly(&self, search: Lazy, instance: &Instance, budget: &mut Budget) -> Answer {
        let allowance = PATIENCE * (1000 + self.relaxation.size() as Work);
        Ok(budget.attempt(allowance, |budget| search.search(instance, budget))?.flatten())
    }

    fn query(&self, state: &State, goal: &[FactId]) -> Query {
        Query { start: self.space.basic_facts(state), goal: goal.to_vec(), bound: None }
    }
}
