//! Searches explicit states.
//!
//! Every engine takes an [`Instance`] and a budget, and gives the same [`Answer`] on any number
//! of threads. [`portfolio`] races several of them.

pub mod bfws;
pub mod eager;
pub mod ehc;
pub mod forward;
pub mod idastar;
pub mod improve;
pub mod lazy;
mod note;
mod open;
pub mod optimal;
pub mod plans;
pub mod portfolio;
pub mod pruning;
pub mod registry;
pub mod repair;
mod restarts;
pub mod soft;
mod workers;

use shakey_budget::{Budget, Stop};
use shakey_task::{Conjunction, FactId, OpId, PathCost, Query, Space, State};

pub use note::{Limit, Note, PathEnd};
pub use portfolio::portfolio;

/// A plan, or `None` if the search ran out of states. For all engines but [`ehc`] that proves
/// that there is no plan within the bound.
pub type Answer = Result<Option<Vec<OpId>>, Stop>;

/// A [`Query`] compiled for a [`Space`].
#[derive(Clone)]
pub struct Instance<'a> {
    pub space: &'a Space<'a>,
    pub start: State,
    pub goal: &'a [FactId],
    pub bound: Option<PathCost>,
    goal_test: Conjunction,
    watcher: Option<&'a (dyn Fn(Note) + Sync)>,
}

impl<'a> Instance<'a> {
    pub fn new(space: &'a Space<'a>, query: &'a Query) -> Self {
        let (start, goal_test) = (space.state(&query.start), space.layout.conjunction(&query.goal));
        Self { space, start, goal: &query.goal, bound: query.bound, goal_test, watcher: None }
    }

    /// The same question about another space of the same task.
    pub fn within<'b>(&self, space: &'b Space<'b>) -> Instance<'b>
    where
        'a: 'b,
    {
        Instance { space, ..self.clone() }
    }

    /// The same question, for a search that `watcher` follows.
    pub fn watched(&self, watcher: &'a (dyn Fn(Note) + Sync)) -> Self {
        Self { watcher: Some(watcher), ..self.clone() }
    }

    /// Tells the watcher, if there is one.
    #[inline]
    pub fn note<'n>(&self, note: impl FnOnce() -> Note<'n>) {
        if let Some(watcher) = self.watcher {
            watcher(note());
        }
    }

    /// The question as plain facts, which leave out the values of the fluents.
    pub fn query(&self) -> Query {
        let start = self.space.basic_facts(&self.start);
        Query { start, goal: self.goal.to_vec(), bound: self.bound }
    }

    #[inline]
    pub fn is_goal(&self, state: &State) -> bool {
        self.goal_test.holds(state)
    }

    /// The cost of applying `plan` from the start.
    pub fn cost(&self, plan: &[OpId]) -> PathCost {
        let mut state = self.start.clone();
        plan.iter().map(|&op| PathCost::from(self.space.advance(&mut state, op))).sum()
    }

    /// Applies `op` up to `times` times, while it can be and the goal does not hold. Appends the
    /// steps to `path`, and returns their cost.
    #[inline]
    fn repeat(
        &self,
        op: OpId,
        times: u32,
        state: &mut State,
        path: &mut Vec<OpId>,
        budget: &mut Budget,
    ) -> Result<PathCost, Stop> {
        let (end, mut cost) = (path.len() + times as usize, 0);
        while path.len() < end && self.space.is_applicable(state, op) && !self.is_goal(state) {
            cost += PathCost::from(self.space.advance(state, op));
            path.push(op);
            budget.tick(10 + self.space.advance_work())?;
        }
        Ok(cost)
    }

    #[inline]
    pub fn is_within_bound(&self, cost: PathCost) -> bool {
        self.bound.is_none_or(|bound| cost < bound)
    }
}
