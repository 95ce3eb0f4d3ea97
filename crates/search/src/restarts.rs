//! Ever longer runs of a search, since one bad early choice can cost any amount.

use shakey_budget::{Budget, Work};

use crate::Answer;

/// The run that is next, and the work that it gets.
#[derive(Clone, Copy)]
pub(crate) struct Restarts {
    pub turn: u64,
    pub allowance: Work,
}

impl Restarts {
    /// Calls `search` with each turn's number until one answers, and stays at that turn.
    pub(crate) fn run(
        &mut self,
        budget: &mut Budget,
        search: impl Fn(u64, &mut Budget) -> Answer,
    ) -> Answer {
        loop {
            let turn = self.turn;
            if let Some(answer) = budget.attempt(self.allowance, |budget| search(turn, budget))? {
                return Ok(answer);
            }
            self.turn += 1;
            self.allowance += self.allowance / 3;
        }
    }
}
