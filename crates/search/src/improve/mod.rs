//! Makes plans cheaper.

mod eliminate;
mod neighbourhood;

use shakey_budget::{Budget, Entrant, MILLISECOND, Stop, Work};
use shakey_heuristics::Costs;
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::relaxation::{Measure, Relaxed};
use shakey_task::OpId;

pub use eliminate::eliminate;

use crate::lazy::{Lazy, Style};
use crate::restarts::Restarts;
use crate::{Answer, Instance};

/// Removes needless steps and takes shortcuts, in a small part of the time that `plan` took to
/// find. The plan stays valid even if this is stopped.
pub fn polish(
    instance: &Instance,
    plan: &mut Vec<OpId>,
    searched: Work,
    budget: &mut Budget,
) -> Result<(), Stop> {
    budget.attempt(40 * MILLISECOND + searched, |budget| eliminate(instance, plan, budget))?;
    let allowance = searched / 8 + searched.min(10 * MILLISECOND);
    budget.attempt(allowance, |budget| {
        let mut size = 0;
        loop {
            let bounded = Instance { bound: Some(instance.cost(plan)), ..instance.clone() };
            let Some(better) = neighbourhood::improve(&bounded, plan, &mut size, budget)? else {
                return Ok(());
            };
            *plan = better;
            eliminate(instance, plan, budget)?;
        }
    })?;
    Ok(())
}

/// The weights that restarts take in turn, each with its lookahead.
const WEIGHTS: [(u32, Option<Style>); 5] =
    [(5, None), (2, Some(Style::Deep)), (1, None), (3, None), (10, Some(Style::Broad))];

/// Who ended a round of [`anytime`].
enum Winner {
    Restart(Option<Vec<OpId>>),
    Neighbourhood(Vec<OpId>),
    Optimal(Option<Vec<OpId>>),
}

/// Reports ever cheaper plans than `plan`, and returns only when the last is proved optimal.
///
/// Each round races restarting weighted A* (Richter, Thayer and Ruml 2010), a search of the plan's
/// neighbourhood and, once those slow down, the `optimal` search.
pub fn anytime<E: From<Stop>>(
    instance: &Instance,
    mut plan: Vec<OpId>,
    optimal: impl Fn(&Instance, &mut Budget) -> Answer + Sync,
    budget: &mut Budget,
    mut report: impl FnMut(&[OpId]) -> Result<(), E>,
) -> Result<(), E> {
    let (space, costs) = (instance.space, &instance.space.task.operators.costs);
    let costs = if costs.contains(&0) { Costs::PlusOne } else { Costs::Real };
    let (landmarks, relaxation) =
        Landmarks::with_relaxation(space, &instance.start, instance.goal, costs, budget)?;
    let heuristic = Relaxed(&relaxation, Measure::Ff);
    let allowance = 50 * MILLISECOND + 1000 * relaxation.size() as Work;
    let (mut restarts, mut size) = (Restarts { turn: 0, allowance }, 0);
    let search =
        Lazy { heuristic: Some(&heuristic), landmarks: Some(&landmarks), ..Lazy::default() };
    loop {
        let bounded = &Instance { bound: Some(instance.cost(&plan)), ..instance.clone() };
        // How far a loser got depends on timing, so only the winner's progress is kept.
        let (mut advanced, mut grown) = (restarts, size);
        let weighted = |seed, budget: &mut Budget| {
            let (weight, lookahead) = WEIGHTS[seed as usize % WEIGHTS.len()];
            Lazy { weight: Some(weight), lookahead, seed, ..search }.search(bounded, budget)
        };
        let winner = budget.race(vec![
            Entrant::new(|budget| Ok(Some(Winner::Restart(advanced.run(budget, weighted)?))))
                .expendable(),
            Entrant::new(|budget| {
                Ok(neighbourhood::improve(bounded, &plan, &mut grown, budget)?
                    .map(Winner::Neighbourhood))
            })
            .expendable(),
            Entrant::new(|budget| Ok(Some(Winner::Optimal(optimal(bounded, budget)?))))
                .delay(20 * MILLISECOND)
                .handicap(2),
        ])?;
        match winner.expect("the optimal search never retires") {
            Winner::Restart(None) | Winner::Optimal(None) => return Ok(()),
            Winner::Optimal(Some(best)) => return report(&best),
            Winner::Restart(Some(better)) => (plan, restarts) = (better, advanced),
            Winner::Neighbourhood(better) => (plan, size) = (better, grown),
        }
        let tidied = eliminate(instance, &mut plan, budget);
        report(&plan)?;
        tidied?;
    }
}
