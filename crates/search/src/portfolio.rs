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
    let delay = 2 * MILLISECOND;
    let winner = budget.race(vec![
        Entrant::new(|budget| members.thorough(budget).map(Some)),
        Entrant::new(|budget| members.hasty(budget).map(Some))
            .delay(delay)
            .handicap(2)
            .expendable(),
        Entrant::new(|budget| members.landmarks_only(budget).map(Some))
            .delay(2 * delay)
            .handicap(2)
            .expendable(),
        Entrant::new(|budget| members.width(budget).map(Some))
            .delay(2 * delay)
            .handicap(2)
            .expendable(),
    ])?;
    let Some(mut plan) = winner.expect("one member is complete and never retires") else {
        return Ok(None);
    };
    // A limit only cuts the polishing short: the plan is in hand.
    _ = improve::polish(instance, &mut plan, budget.work() - start, budget);
    Ok(Some(plan))
}

struct Members<'a> {
    instance: &'a Instance<'a>,
    relaxation: &'a Relaxation,
}

impl Members<'_> {
    /// NOLAN; and once that stalls, NOLAN on what h² leaves of the task.
    fn thorough(&self, budget: &mut Budget) -> Answer {
        let space = self.instance.space;
        let size = (space.ops.len() * (200 + space.task.variables.fact_count() / 8)) as Work;
        let patience = 20 * MILLISECOND + 4 * size;
        if let Some(answer) = budget.attempt(patience, |budget| self.nolan(0, budget))? {
            return Ok(answer);
        }
        let query = self.instance.query();
        let ops = h2::analyse(space, &query, 20 * patience, budget)?
            .map_or_else(|| space.ops.clone(), |analysis| analysis.ops);
        let space = Space::restricted(space.task, ops, budget)?;
        let relaxation = &Relaxation::new(&space, self.instance.goal, Costs::Unit, budget)?;
        Members { instance: &self.instance.within(&space), relaxation }.nolan(1, budget)
    }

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

    /// h^FF with lookahead, which succeeds soon or wanders off, and so is restarted.
    fn hasty(&self, budget: &mut Budget) -> Answer {
        let ff = Relaxed(self.relaxation, Measure::Ff);
        let (mut seed, mut allowance) =
            (0, 20 * MILLISECOND + 400 * self.relaxation.size() as Work);
        loop {
            let search = Lazy {
                heuristic: Some(&ff),
                lookahead: seed % 2 == 0,
                types: seed > 0,
                seed,
                ..Lazy::default()
            };
            if let Some(answer) =
                budget.attempt(allowance, |budget| search.search(self.instance, budget))?
            {
                return Ok(answer);
            }
            (seed, allowance) = (seed + 1, allowance + allowance / 2);
        }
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
