//! Explicit search for cheapest plans, with a heuristic that grows as the search goes on.

use std::ops::ControlFlow;

use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_heuristics::scp::Scp;

use crate::eager::{Order, Pruning, Search};
use crate::{Answer, Instance};

/// How many waiting states the heuristic is tuned on in each round.
const SAMPLES: usize = 300;

/// Eager search with saturated cost partitioning.
pub fn search(instance: &Instance, order: Order, pruning: Pruning, budget: &mut Budget) -> Answer {
    let mut search = Search::new(instance, order, None, pruning, budget)?;
    let mut rounds = Rounds::new(instance);
    loop {
        if let ControlFlow::Break(answer) = rounds.next(&mut search, budget)? {
            return Ok(answer);
        }
    }
}

/// Alternates between growing the heuristic and searching, each round longer than the last. An
/// easy task is solved before it has paid for abstractions, and a long run gets their full strength.
pub(crate) struct Rounds<'a> {
    scp: Scp<'a>,
    searching: Work,
    growing: Work,
}

impl<'a> Rounds<'a> {
    pub(crate) fn new(instance: &Instance<'a>) -> Self {
        let scp = Scp::new(instance.space, &instance.start, instance.goal);
        Self { scp, searching: MILLISECOND + 100 * instance.space.ops.len() as Work, growing: 0 }
    }

    pub(crate) fn next(
        &mut self,
        search: &mut Search,
        budget: &mut Budget,
    ) -> Result<ControlFlow<Option<Vec<shakey_task::OpId>>>, Stop> {
        if self.growing == 0 {
            self.growing = 2 * self.searching;
        } else if self.scp.grow(&search.samples(SAMPLES), self.growing, budget)? {
            search.reconsider();
            self.growing *= 2;
        }
        let outcome = search.run(Some(self.scp.heuristic()), self.searching, budget);
        self.searching = self.searching.saturating_mul(2);
        outcome
    }
}

/// A cost partitioning for engines that cannot pause, tuned on the ends of random walks.
pub fn scp_from_walks<'a>(instance: &Instance<'a>, budget: &mut Budget) -> Result<Scp<'a>, Stop> {
    const ALLOWANCE: Work = 100 * MILLISECOND;
    const LONGEST_WALK: usize = 40;
    let space = instance.space;
    let (mut random, mut ops) = (fastrand::Rng::with_seed(0), Vec::new());
    let mut samples = vec![instance.start.clone(); SAMPLES];
    for (index, state) in samples.iter_mut().enumerate() {
        for _ in 0..index % LONGEST_WALK {
            space.applicable(state, &mut ops);
            let Some(&op) = random.choice(&ops) else { break };
            space.advance(state, op);
            budget.tick(200 + space.load_work() + 5 * ops.len() as Work)?;
        }
    }
    let mut scp = Scp::new(space, &instance.start, instance.goal);
    scp.grow(&samples, ALLOWANCE.min(1000 * (space.ops.len() as Work).pow(2)), budget)?;
    Ok(scp)
}
