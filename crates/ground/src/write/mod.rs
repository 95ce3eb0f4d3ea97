//! Writes a ground task for people and for other planners.

mod names;
mod pddl;
mod sas;
mod text;

use std::io;

use shakey_budget::{Stop, Work};
use shakey_pddl::{Model, Span};
use shakey_task::{Change, FluentId, OpId, Operators, Rational, Update};

use crate::{Grounding, sum_text};

/// Why a task was not written in full.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The format has no words for what stands at this place. Nothing was written.
    #[error("{reason}")]
    Inexpressible { code: &'static str, reason: &'static str, span: Span },
    #[error(transparent)]
    Stopped(#[from] Stop),
    #[error(transparent)]
    Io(#[from] io::Error),
}

type Written = Result<(), WriteError>;

/// About what it takes to write one fact.
const FACT: Work = 100;

impl Grounding {
    /// A numeric effect as PDDL, without its condition.
    pub fn update_text(&self, update: &Update, name: &impl Fn(FluentId) -> String) -> String {
        let amount = self.task.numeric.amount(update);
        let is_loss = amount.terms.first().map_or(amount.constant, |term| term.1) < Rational::ZERO;
        let loss = amount.clone().scaled(-Rational::ONE).filter(|_| is_loss);
        let (verb, amount) = match (update.change, &loss) {
            (Change::Increase, Some(loss)) => ("decrease", loss),
            (Change::Increase, None) => ("increase", amount),
            (Change::Assign, _) => ("assign", amount),
            (Change::Scale, _) => ("scale-up", amount),
        };
        format!("({verb} {} {})", name(update.fluent), sum_text(amount, name))
    }

    /// Refuses to write what `op` costs.
    fn refuse(&self, reason: &'static str, op: OpId, model: &Model) -> Written {
        let span = model.actions[self.origins.call(op).0].span;
        Err(WriteError::Inexpressible { code: "unsupported-costs", reason, span })
    }

    /// The operator that costs most.
    fn dearest(&self) -> Option<OpId> {
        self.task.operators.ids().max_by_key(|&op| self.task.operators.costs[op])
    }
}

/// About what it takes to write `op`.
fn work(operators: &Operators, op: OpId) -> Work {
    let facts = operators.preconditions[op].len() + operators.effects[op].len();
    FACT * (1 + facts + 2 * operators.conditional[op].len()) as Work
}
