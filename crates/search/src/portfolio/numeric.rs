//! The members for tasks with fluents.

use shakey_budget::{Budget, Entrant, MILLISECOND, Work};
use shakey_heuristics::relaxation::{Measure, Relaxed};
use shakey_heuristics::{Distance, Heuristic};

use super::{Members, restart};
use crate::Answer;
use crate::lazy::{Lazy, Style};

impl Members<'_> {
    pub(super) fn run_numeric(self, budget: &mut Budget) -> Answer {
        let Self { instance, relaxation } = self;
        let (ff, balanced) =
            (&Relaxed(relaxation, Measure::Ff), &Relaxed(relaxation, Measure::Balanced));
        let greedy = |heuristic, lookahead| Lazy {
            heuristic: Some(heuristic),
            lookahead,
            dominance: true,
            ..Lazy::default()
        };
        let (deep, broad) = (Some(Style::Deep), Some(Style::Broad));

        // Most tasks end here, without a thread. The plans are better without lookahead.
        let evaluation = 4 * relaxation.size() as Work;
        for (search, allowance) in [
            (
                greedy(balanced as &dyn Heuristic, None),
                if evaluation < MILLISECOND / 50 { 4 * MILLISECOND } else { 0 },
            ),
            (greedy(balanced, broad), MILLISECOND + 50 * evaluation),
            (greedy(ff, deep), MILLISECOND + 50 * evaluation),
        ] {
            if let Some(answer) =
                budget.attempt(allowance, |budget| search.search(instance, budget))?
            {
                return Ok(answer);
            }
        }

        let landmarks = &self.landmarks(budget)?;
        let distance = &Distance::new(instance.space, instance.goal);
        let novel = |heuristic| Lazy { novelty: true, ..greedy(heuristic, None) };
        let nolan = Lazy { landmarks: Some(landmarks), ..novel(ff) };
        let turns = [
            greedy(balanced, broad),
            greedy(balanced, deep),
            greedy(ff, deep),
            novel(balanced),
            nolan,
        ];
        let allowance = 20 * MILLISECOND + 200 * evaluation;
        let winner = budget.race(vec![
            Entrant::new(|budget| novel(ff).search(instance, budget).map(Some)).handicap(3),
            Entrant::new(|budget| novel(distance).search(instance, budget).map(Some))
                .handicap(4)
                .expendable(),
            Entrant::new(|budget| {
                let search = |turn: u64, budget: &mut Budget| {
                    let seed = (turn - 1) / turns.len() as u64;
                    Lazy { seed, types: seed > 0, ..turns[(turn - 1) as usize % turns.len()] }
                        .search(instance, budget)
                };
                restart(allowance, search, budget).map(Some)
            })
            .expendable(),
        ])?;
        Ok(winner.expect("the first member is complete and never retires"))
    }
}
