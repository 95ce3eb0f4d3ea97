//! Mends a plan with few changes. A change is a step that only one of the two plans has (Fox,
//! Gerevini, Long and Serina 2006), so reordering is free.
//!
//! Three methods take turns, each on a ration: a search over single edits, which finds the smallest
//! repairs; bridges, which plan a way back to the old plan; and a new ending for what still applies.

mod bridges;
mod edits;
mod needs;

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, MILLISECOND, Work};
use shakey_heuristics::relaxation::Relaxation;
use shakey_task::{OpId, State};

use crate::{Answer, Instance, portfolio};

/// A plan that may no longer solve its instance.
#[derive(Clone, Copy)]
pub struct OldPlan<'a> {
    pub instance: &'a Instance<'a>,
    /// The first operator of each step.
    pub steps: &'a [OpId],
    /// For each operator, a number that it shares with the others of its step. They ascend.
    pub numbers: &'a [u32],
}

impl OldPlan<'_> {
    /// Searches for a repair of a few edits, for at most `ration` work.
    pub fn edit(&self, ration: Work, budget: &mut Budget) -> Answer {
        edits::search(self, u32::MAX, ration, budget)
    }

    /// Tries each method for at most `ration` work, and takes the repair with the fewest changes.
    /// `None` proves nothing. `relaxation` has unit costs and the instance's goal.
    pub fn rebuild(&self, relaxation: &Relaxation, ration: Work, budget: &mut Budget) -> Answer {
        let bridged = budget.attempt(ration, |budget| bridges::search(self, relaxation, budget))?;
        let ended = budget.attempt(ration, |budget| self.new_ending(relaxation, budget))?;
        let mut found: Vec<_> = [bridged, ended].into_iter().flatten().flatten().collect();
        let bound = found.iter().map(|plan| self.changes(plan) as u32).min().unwrap_or(u32::MAX);
        found.extend(edits::search(self, bound, ration / 2 + MILLISECOND, budget)?);
        Ok(found.into_iter().min_by_key(|plan| (self.changes(plan), self.instance.cost(plan))))
    }

    /// Keeps the steps that still apply, and plans from where they lead.
    fn new_ending(&self, relaxation: &Relaxation, budget: &mut Budget) -> Answer {
        let (space, mut rest, mut plan) = (self.instance.space, self.instance.clone(), Vec::new());
        for &step in self.steps {
            budget.tick(10 + space.advance_work())?;
            if let Some(op) = self.applicable(step, &rest.start) {
                space.advance(&mut rest.start, op);
                plan.push(op);
            }
        }
        Ok(portfolio::search_with(&rest, relaxation, budget)?.map(|ending| [plan, ending].concat()))
    }

    fn changes(&self, plan: &[OpId]) -> usize {
        let number = |op: &OpId| self.numbers[op.index()];
        changes(self.steps.iter().map(number), plan.iter().map(number))
    }

    /// The operators of a step: one for each case of its precondition.
    fn cases(&self, step: OpId) -> impl Iterator<Item = OpId> + Clone {
        let same = self.numbers[step.index()..]
            .iter()
            .take_while(move |&&n| n == self.numbers[step.index()]);
        same.zip(step.index()..).map(|(_, op)| OpId::new(op))
    }

    fn applicable(&self, step: OpId, state: &State) -> Option<OpId> {
        self.cases(step).find(|&op| self.instance.space.is_applicable(state, op))
    }
}

/// How many steps are in only one of two plans, counting repeats.
pub fn changes<T: std::hash::Hash + Eq>(
    old: impl IntoIterator<Item = T>,
    new: impl IntoIterator<Item = T>,
) -> usize {
    let mut surplus = FxHashMap::<T, isize>::default();
    old.into_iter().for_each(|step| *surplus.entry(step).or_default() += 1);
    new.into_iter().for_each(|step| *surplus.entry(step).or_default() -= 1);
    surplus.values().map(|surplus| surplus.unsigned_abs()).sum()
}
