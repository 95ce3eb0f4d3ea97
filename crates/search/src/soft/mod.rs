//! Good plans for tasks with soft goals.
//!
//! The task itself settles them in steps of its own, which suits optimal search but not greedy
//! search: giving a goal up is always the shortest way to the end. So this finds a plan for the
//! hard goals alone, and improves it by local search. Its plans leave out the settling steps.

mod annealing;
mod guards;
mod replan;
mod trail;

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Entrant, MILLISECOND, Stop, Work};
use shakey_task::{OpId, PathCost, Query, SoftGoals, Space};

use crate::improve::eliminate;
use crate::plans::sorted_actions;
use crate::{Answer, Instance, portfolio};
use annealing::Annealer;
use guards::Guarded;

/// A task with soft goals, and the search that proves things about it.
pub struct Soft<'a> {
    pub instance: &'a Instance<'a>,
    pub goals: &'a SoftGoals,
    /// Finds a cheapest plan within the bound.
    pub optimal: fn(&Instance, &mut Budget) -> Answer,
}

/// How a round of improvement ended.
enum Round {
    Better,
    /// With a cheapest plan, unless there is none that is better.
    Proved(Option<Vec<OpId>>),
}

impl Soft<'_> {
    /// The best plan that a brief effort finds, or else the first within the bound.
    pub fn search(&self, budget: &mut Budget) -> Answer {
        let space = &Space::restricted(self.instance.space.task, self.goals.ops.clone(), budget)?;
        let query = Query { goal: self.goals.hard.clone(), ..Query::default() };
        let hard = Instance { start: self.instance.start.clone(), ..Instance::new(space, &query) };
        let Some(first) = portfolio::search(&hard, budget)? else { return Ok(None) };
        let mut found = self.instance.bound.is_none().then(|| first.clone());
        let result = self.anneal(&first, budget, |annealer, budget| {
            let mut result =
                budget.attempt(annealer.brief, |budget| annealer.run(budget)).map(drop);
            if result.is_ok() && !self.instance.is_within_bound(annealer.best.value) {
                match self.round(annealer, budget) {
                    Ok(Round::Proved(best)) => return Ok(best),
                    other => result = other.map(drop),
                }
            }
            let best = &annealer.best;
            found = self.instance.is_within_bound(best.value).then(|| best.ops.clone());
            result.map(|()| found.take())
        });
        // A limit only cuts the effort short if there is a plan in hand.
        result.or_else(|stop| found.map(Some).ok_or(stop))
    }

    /// Reports ever better plans than `plan`, and returns only when the last is proved optimal.
    pub fn anytime<E: From<Stop>>(
        &self,
        plan: &[OpId],
        budget: &mut Budget,
        mut report: impl FnMut(&[OpId]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.anneal(plan, budget, |annealer, budget| {
            let mut reported = annealer.best.value;
            loop {
                let round = self.round(annealer, budget);
                if let Ok(Round::Proved(best)) = round {
                    return best.map_or(Ok(()), |best| report(&best));
                } else if annealer.best.value < reported {
                    reported = annealer.best.value;
                    report(&annealer.best.ops)?;
                }
                round?;
            }
        })
    }

    /// Up to `count` other plans that lie near `plan`, the best first. No two of them all have the
    /// same actions, which `action` names as in [`plans`](crate::plans).
    pub fn alternatives(
        &self,
        plan: &[OpId],
        count: usize,
        action: &[OpId],
        budget: &mut Budget,
    ) -> Result<Vec<Vec<OpId>>, Stop> {
        let actions = |plan: &[OpId]| sorted_actions(plan, action);
        self.anneal(plan, budget, |annealer, budget| {
            let (own, mut others) = (actions(&annealer.best.ops), FxHashMap::default());
            let (mut patience, brief) = (budget.work() + annealer.brief, annealer.brief);
            while budget.work() < patience {
                let Some(other) = annealer.neighbour(budget)? else { continue };
                let key = actions(&other.ops);
                if key != own && self.instance.is_within_bound(other.value) {
                    if others.len() < count && !others.contains_key(&key) {
                        patience = budget.work() + brief;
                    }
                    others.entry(key).or_insert_with(|| (other.value, other.ops.clone()));
                }
            }
            let mut others: Vec<_> = others.into_values().collect();
            others.sort_unstable();
            Ok(others.into_iter().take(count).map(|(_, plan)| plan).collect())
        })
    }

    /// Lends `job` a local search that starts from `plan`.
    fn anneal<T, E: From<Stop>>(
        &self,
        plan: &[OpId],
        budget: &mut Budget,
        job: impl FnOnce(&mut Annealer, &mut Budget) -> Result<T, E>,
    ) -> Result<T, E> {
        let (task, ops) = (self.instance.space.task, &self.goals.ops);
        let guarded = Guarded::new(task, self.goals, budget)?;
        let space = Space::restricted(task, ops.clone(), budget)?;
        let guarded_space = Space::restricted(&guarded.task, ops.clone(), budget)?;
        let plan: Vec<_> =
            plan.iter().copied().filter(|op| ops.binary_search(op).is_ok()).collect();
        let replanner = replan::Replanner::new(&guarded_space, &guarded, self.goals, budget)?;
        let player = trail::Player::new(&space, self.goals, budget)?;
        job(&mut Annealer::new(player, replanner, &self.instance.start, &plan), budget)
    }

    /// Races local search against the optimal search, for a plan that beats the bound and the best.
    fn round(&self, annealer: &mut Annealer, budget: &mut Budget) -> Result<Round, Stop> {
        let bound = self.instance.bound.unwrap_or(PathCost::MAX).min(annealer.best.value);
        let bounded = &Instance { bound: Some(bound), ..self.instance.clone() };
        // The optimal search begins anew in each round, so rounds get longer.
        let least: Work = 5 * MILLISECOND + annealer.work() / 8;
        let climb = |budget: &mut Budget| {
            let end = annealer.work() + least;
            while annealer.work() < end || annealer.best.value >= bound {
                annealer.step(budget)?;
            }
            Ok(Some(Round::Better))
        };
        let prove = |budget: &mut Budget| Ok(Some(Round::Proved((self.optimal)(bounded, budget)?)));
        let entrants = vec![Entrant::new(climb), Entrant::new(prove).handicap(2)];
        let mut round = budget.race(entrants)?.expect("neither retires");
        if let Round::Proved(Some(plan)) = &mut round {
            // A limit only leaves needless steps in.
            _ = eliminate(bounded, plan, budget);
        }
        Ok(round)
    }
}
