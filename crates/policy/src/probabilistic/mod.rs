//! Policies with the best chance of reaching the goal, and then a low expected cost.
//!
//! Three methods take turns, each for a counted amount of work. A strong-cyclic policy cannot be
//! beaten, and is compact. The heuristic `search` is exact, but needs the states that matter to fit
//! in memory. The `grower` builds on plans: it proves nothing, but works on tasks of any size.

mod bounds;
mod cheapest;
mod envelope;
mod grower;
mod habits;
mod library;
mod mdp;
mod planner;
mod replanner;
mod search;
mod setting;
mod summary;

use shakey_budget::{Budget, MILLISECOND, Stop, Work};

use crate::Rule;
use crate::fond::{self, Demand, Verdict};
use grower::Grower;
pub use replanner::Replanner;
use search::Search;
pub use setting::Setting;

/// The work of a first and of a second turn.
const STRONG_CYCLIC: [Work; 2] = [200 * MILLISECOND, 2500 * MILLISECOND];
const SEARCH: [Work; 2] = [50 * MILLISECOND, 800 * MILLISECOND];
/// For lowering the cost of a policy whose chance is the best.
const ECONOMY: Work = 100 * MILLISECOND;
/// One policy is grown with each. The last is what replanning does.
const CAUTIONS: [f64; 6] = [100.0, 30.0, 300.0, 1000.0, 100.0, 0.0];

/// A policy with some chance.
#[derive(Clone, Debug)]
pub struct Solution {
    pub rules: Vec<Rule>,
    /// Proved: no policy has a better chance than this.
    pub ceiling: f64,
    /// Whether it is proved to be strong-cyclic.
    pub is_sure: bool,
}

/// `None` proves that no run reaches the goal. `report` is shown each policy that is the best so
/// far while the search goes on.
pub fn solve(
    setting: &Setting,
    report: &mut dyn FnMut(&Solution, &mut Budget),
    budget: &mut Budget,
) -> Result<Option<Solution>, Stop> {
    let mut sure = Some(fond::Solver::new(setting.task, setting.space, Demand::StrongCyclic));
    let mut search = Search::new(setting, budget)?;
    let mut grower = Grower::new(setting);
    for turn in 0..2 {
        let attempt =
            |solver: &mut fond::Solver| budget.attempt(STRONG_CYCLIC[turn], |b| solver.run(b));
        match sure.as_mut().map(attempt).transpose()?.flatten() {
            Some(Verdict::Policy { rules, .. }) => {
                let solution = Solution { rules, ceiling: 1.0, is_sure: true };
                report(&solution, budget);
                return economise(solution, &mut search, budget).map(Some);
            }
            Some(Verdict::Impossible { is_goal_reachable: false }) => return Ok(None),
            Some(Verdict::Impossible { .. }) => sure = None,
            None => {}
        }
        search.run(SEARCH[turn], budget)?;
        // A chance of 0 may be a matter of rounding, so it proves nothing.
        let [chance, ceiling] = search.bounds();
        if search.is_finished() && chance > 0.0 {
            let strategy = search.economise(ECONOMY, budget)?;
            let (rules, is_sure) = (search.rules(&strategy, budget)?, search.is_sure());
            return Ok(Some(Solution { rules, ceiling, is_sure }));
        }
        let best =
            |grower: &Grower| Solution { rules: grower.best.clone(), ceiling, is_sure: false };
        if turn == 0 {
            if !grower.begin(budget)? {
                return Ok(None);
            }
            report(&best(&grower), budget);
        }
        for &caution in if turn == 0 { &CAUTIONS[..1] } else { &CAUTIONS[1..] } {
            if grower.grow(caution, budget)? {
                report(&best(&grower), budget);
            }
        }
    }
    grower.add_habits(budget)?;
    // Where the search has stopped short, the grown policy takes over.
    let [chance, ceiling] = search.bounds();
    if chance > 0.0 {
        let strategy = search.strategy(budget)?;
        let rules = [search.rules(&strategy, budget)?, grower.best.clone()].concat();
        grower.offer(rules, chance, budget)?;
    }
    Ok(Some(Solution { rules: grower.best, ceiling, is_sure: false }))
}

/// A strong-cyclic policy, or a cheaper one that lies near it.
fn economise(sure: Solution, search: &mut Search, budget: &mut Budget) -> Result<Solution, Stop> {
    let Some(cost) = search.follow(&sure.rules, ECONOMY, budget)? else { return Ok(sure) };
    let strategy = search.economise(ECONOMY, budget)?;
    match strategy.cost.is_some_and(|lower| lower < cost * (1.0 - 1e-6)) {
        true => Ok(Solution { rules: search.rules(&strategy, budget)?, ..sure }),
        false => Ok(sure),
    }
}
