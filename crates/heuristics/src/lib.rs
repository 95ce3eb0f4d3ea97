//! Estimates of the distance to the goal, and other judgements of states.

pub mod bits;
mod distance;
pub mod h2;
pub mod landmarks;
pub mod novelty;
pub mod relaxation;
pub mod scp;
mod simple;

use shakey_budget::Work;
use shakey_task::{Cost, State};

pub use distance::Distance;
pub use simple::{Blind, GoalCount};

/// What a heuristic says about a state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Estimate {
    /// Saturates at [`Cost::MAX`], which never means a dead end.
    Finite(Cost),
    /// Proved: no goal is reachable from here.
    DeadEnd,
}

/// Tables that are built once for a query and shared between threads.
pub trait Heuristic: Sync {
    /// Whether no estimate is above the cost of a cheapest plan.
    fn is_admissible(&self) -> bool;

    fn evaluator(&self) -> Box<dyn Evaluator + '_>;

    /// An evaluator that breaks its ties, if it has any, in another way for each seed but 0.
    fn seeded_evaluator(&self, _seed: u64) -> Box<dyn Evaluator + '_> {
        self.evaluator()
    }
}

/// One thread's buffers for a [`Heuristic`].
pub trait Evaluator: Send {
    /// Adds what it did to `work`. Both results depend on the state alone.
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate;

    /// The relaxed plan behind the last finite estimate, if there is one. An operator is listed
    /// once for each fact that it supports.
    fn relaxed_plan(&self) -> &[relaxation::RelaxedStep] {
        &[]
    }
}

/// What a heuristic charges for an operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Costs {
    Real,
    /// Estimates steps, which guides greedy search best.
    Unit,
    /// Real costs that still tell free operators from none.
    PlusOne,
}

impl Costs {
    #[inline]
    pub fn of(self, cost: Cost) -> Cost {
        match self {
            Self::Real => cost,
            Self::Unit => 1,
            Self::PlusOne => cost.saturating_add(1),
        }
    }
}
