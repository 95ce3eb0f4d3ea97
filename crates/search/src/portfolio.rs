//! The default search: engines that fail on different tasks, racing on one shared task.

use shakey_budget::{Budget, Entrant, MILLISECOND};
use shakey_heuristics::Costs;
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::relaxation::{Measure, Relaxation, Relaxed};
use shakey_task::{Query, Space, Task};

use crate::lazy::Lazy;
use crate::{Answer, Instance, bfws};

/// Finds a plan as fast as it can, or proves that there is none within the bound.
pub fn portfolio(task: &Task, query: &Query, budget: &mut Budget) -> Answer {
    let space = Space::new(task, budget)?;
    search(&Instance::new(&space, query), budget)
}

/// As [`portfolio`], for a task that is already compiled.
pub fn search(instance: &Instance, budget: &mut Budget) -> Answer {
    let space = instance.space;
    let relaxation = &Relaxation::new(space, instance.goal, Costs::Unit, budget)?;
    let ff = Relaxed(relaxation, Measure::Ff);
    let greedy = Lazy { heuristic: Some(&ff), ..Lazy::default() };
    let landmarks =
        |budget: &mut Budget| Landmarks::new(space, relaxation, &instance.start, budget);
    let winner = budget.race(vec![
        Entrant::new(|budget| {
            Lazy { lookahead: true, ..greedy }.search(instance, budget).map(Some)
        })
        .expendable(),
        Entrant::new(|budget| {
            Lazy { landmarks: Some(&landmarks(budget)?), novelty: true, ..greedy }
                .search(instance, budget)
                .map(Some)
        })
        .delay(MILLISECOND),
        Entrant::new(|budget| {
            bfws::search(instance, relaxation, &landmarks(budget)?, budget).map(Some)
        })
        .delay(MILLISECOND)
        .expendable(),
    ])?;
    Ok(winner.expect("one member is complete and never retires"))
}
