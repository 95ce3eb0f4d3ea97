//! Goals that a plan may miss, at a price.

use crate::{Cost, FactId, OpId};

/// A task's preferences about the last state, apart from the operators that settle them.
#[derive(Clone, Debug, Default)]
pub struct SoftGoals {
    /// The other operators, in ascending order.
    pub ops: Vec<OpId>,
    /// What those must achieve.
    pub hard: Vec<FactId>,
    pub soft: Vec<SoftGoal>,
}

/// A disjunction that should hold at the end.
#[derive(Clone, Debug, Default)]
pub struct SoftGoal {
    /// Conjunctions, any of which will do.
    pub ways: Vec<Vec<FactId>>,
    pub price: Cost,
}
