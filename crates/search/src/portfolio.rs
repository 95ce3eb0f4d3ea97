//! The default search: engines that fail on different tasks, racing on one shared task.

use shakey_budget::{Budget, Entrant, MILLISECOND, Stop, Work};
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::relaxation::{Measure, Relaxation, Relaxed};
use shakey_heuristics::{Costs, h2};
use shakey_task::{Query, Space, Task};

use crate::lazy::Lazy;
use crate::{Answer, Instance, bfws, improve};

/// Finds a plan as fast as it can, or proves that there is none within the bound.
pub fn portfolio(task: &Task, query: &Query, budget: &mut Budget) -> Answer {
    let space = Space::new(task, budget)?;
    search(&Instance::new(&space, query), budget)
}

/// As [`portfolio`], for a task that is already compiled.
pub fn search(instance: &Instance, budget: &mut Budget) -> Answer {
    let start = budget.work();
    let relaxation = &Relaxation::new(instance.space, instance.goal, Costs::Unit, budget)?;
    let members = Members { instance, relaxation };
    // The first member finds the best plans, and has easy tasks to itself.
    let mut winner = budget.attempt(MILLISECOND / 2, |budget| members.nolan(0, budget))?;
    if winner.is_none() {
        let delay = 2 * MILLISECOND;
        winner = budget.race(vec![
            Entrant::new(|budget| members.nolan(0, budget).map(Some)).handicap(2),
            Entrant::new(|budget| members.restarts(budget).map(Some))
                .delay(2 * delay)
                .handicap(2)
                .expendable(),
            Entrant::new(|budget| members.landmarks_only(budget).map(Some))
                .delay(4 * delay)
                .handicap(3)
                .expendable(),
            Entrant::new(|budget| members.width(budget).map(Some))
                .delay(4 * delay)
                .handicap(3)
                .expendable(),
        ])?;
    }
    let Some(mut plan) = winner.expect("one member is complete and never retires") else {
        return Ok(None);
    };
    // A limit only cuts the polishing short: the plan is in hand.
    _ = improve::polish(instance, &mut plan, budget.work() - start, budget);
    Ok(Some(plan))
}

#[derive(Clone, Copy)]
struct Members<'a> {
    instance: &'a Instance<'a>,
    relaxation: &'a Relaxation,
}

impl Members<'_> {
    fn nolan(&self, seed: u64, budget: &mut Budget) -> Answer {
        let (ff, landmarks) = (Relaxed(self.relaxation, Measure::Ff), self.landmarks(budget)?);
        Lazy {
            heuristic: Some(&ff),
            landmarks: Some(&landmarks),
            novelty: true,
            seed,
            ..Lazy::default()
        }
        .search(self.instance, budget)
    }

    /// Ever longer runs of searches that succeed soon or not at all. If the first stalls, the
    /// others get the task as h² leaves it.
    fn restarts(&self, budget: &mut Budget) -> Answer {
        let (space, query) = (self.instance.space, self.instance.query());
        let mut allowance = 10 * MILLISECOND + 200 * self.relaxation.size() as Work;
        if let Some(answer) = budget.attempt(allowance, |budget| self.greedy(0, true, budget))? {
            return Ok(answer);
        }
        let analysis = h2::analyse(space, &query, 1000 * MILLISECOND, budget)?;
        let ops = analysis.map_or_else(|| space.ops.clone(), |analysis| analysis.ops);
        let pruned;
        let pruned = if ops.len() < space.ops.len() {
            pruned = Space::restricted(space.task, ops, budget)?;
            Some((
                self.instance.within(&pruned),
                Relaxation::new(&pruned, &query.goal, Costs::Unit, budget)?,
            ))
        } else {
            None
        };
        let members = pruned
            .as_ref()
            .map_or(*self, |(instance, relaxation)| Members { instance, relaxation });
        for seed in 1.. {
            let attempt = budget.attempt(allowance, |budget| match seed % 3 {
                1 => members.nolan(seed, budget),
                kind => members.greedy(seed, kind == 2, budget),
            });
            if let Some(answer) = attempt? {
                return Ok(answer);
            }
            allowance += allowance / 3;
        }
        unreachable!("the seeds outlast any limit")
    }

    fn greedy(&self, seed: u64, lookahead: bool, budget: &mut Budget) -> Answer {
        let ff = Relaxed(self.relaxation, Measure::Ff);
        Lazy { heuristic: Some(&ff), lookahead, types: seed > 0, seed, ..Lazy::default() }
            .search(self.instance, budget)
    }

    /// Without h^FF, states cost a hundredth as much, and the relaxation cannot mislead.
    fn landmarks_only(&self, budget: &mut Budget) -> Answer {
        Lazy {
            landmarks: Some(&self.landmarks(budget)?),
            novelty: true,
            types: true,
            ..Lazy::default()
        }
        .search(self.instance, budget)
    }

    fn width(&self, budget: &mut Budget) -> Answer {
        bfws::search(self.instance, self.relaxation, &self.landmarks(budget)?, budget)
    }

    fn landmarks(&self, budget: &mut Budget) -> Result<Landmarks, Stop> {
        Landmarks::new(self.instance.space, self.relaxation, &self.instance.start, budget)
    }
}
