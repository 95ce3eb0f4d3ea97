//! Makes plans cheaper.

mod eliminate;
mod neighbourhood;

use shakey_budget::{Budget, Entrant, Stop};
use shakey_heuristics::Costs;
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::relaxation::{Measure, Relaxation, Relaxed};
use shakey_task::OpId;

pub use eliminate::eliminate;

use crate::Instance;
use crate::lazy::Lazy;

/// The weights of the restarts; the last is kept.
const WEIGHTS: [u32; 5] = [10, 5, 3, 2, 1];

/// Reports ever cheaper plans than `plan`, and returns only when the last is proved optimal.
///
/// Each round races restarting weighted A* (Richter, Thayer and Ruml 2010) against a search of
/// the plan's neighbourhood.
pub fn anytime<E: From<Stop>>(
    instance: &Instance,
    mut plan: Vec<OpId>,
    budget: &mut Budget,
    mut report: impl FnMut(&[OpId]) -> Result<(), E>,
) -> Result<(), E> {
    let (space, costs) = (instance.space, &instance.space.task.operators.costs);
    let costs = if costs.contains(&0) { Costs::PlusOne } else { Costs::Real };
    let relaxation = Relaxation::new(space, instance.goal, costs, budget)?;
    let landmarks = Landmarks::new(space, &relaxation, &instance.start, budget)?;
    let heuristic = Relaxed(&relaxation, Measure::Ff);
    let (mut restarts, mut size) = (0, 0);
    loop {
        let bounded = Instance { bound: Some(instance.cost(&plan)), ..instance.clone() };
        let weight = Some((WEIGHTS[restarts.min(WEIGHTS.len() - 1)], costs));
        let restart = Lazy {
            heuristic: Some(&heuristic),
            landmarks: Some(&landmarks),
            weight,
            ..Lazy::default()
        };
        let mut grown = size;
        let winner = budget.race(vec![
            Entrant {
                delay: 0,
                handicap: 1,
                expendable: false,
                job: Box::new(|budget| Ok(Some((restart.search(&bounded, budget)?, true)))),
            },
            Entrant {
                delay: 0,
                handicap: 1,
                expendable: true,
                job: Box::new(|budget| {
                    Ok(neighbourhood::improve(&bounded, &plan, &mut grown, budget)?
                        .map(|plan| (Some(plan), false)))
                }),
            },
        ])?;
        let Some((Some(better), by_restart)) = winner else { return Ok(()) };
        if by_restart {
            restarts += 1
        } else {
            size = grown
        }
        plan = better;
        let tidied = eliminate(instance, &mut plan, budget);
        report(&plan)?;
        tidied?;
    }
}
