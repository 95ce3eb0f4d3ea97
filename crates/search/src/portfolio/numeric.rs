//! The members for tasks with fluents.

use shakey_budget::{Budget, Entrant, MILLISECOND, Work};
use shakey_heuristics::relaxation::{Measure, Relaxed};
use shakey_heuristics::{Distance, Heuristic};

use super::Members;
use crate::Answer;
use crate::lazy::{Lazy, Style};
use crate::restarts::Restarts;

impl Members<'_> {
    pub(super) fn run_numeric(self, budget: &mut Budget) -> Answer {
        let Self { instance, relaxation, .. } = self;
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
        let step_by_step = (greedy(balanced as &dyn Heuristic, None), 4 * MILLISECOND);
        let leaping = [greedy(balanced, broad), greedy(ff, deep)]
            .map(|search| (search, MILLISECOND + 50 * evaluation));
        for (search, allowance) in
            (evaluation < MILLISECOND / 50).then_some(step_by_step).into_iter().chain(leaping)
        {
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
                let search = |seed: u64, budget: &mut Budget| {
                    let turn = turns[(seed - 1) as usize % turns.len()];
                    Lazy { seed, types: true, ..turn }.search(instance, budget)
                };
                Restarts { turn: 1, allowance }.run(budget, search).map(Some)
            })
            .expendable(),
        ])?;
        Ok(winner.expect("the first member is complete and never retires"))
    }
}
