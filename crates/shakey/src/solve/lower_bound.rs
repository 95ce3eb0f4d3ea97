//! What a running search has proved about costs.

use std::sync::Arc;

use shakey_ground::Grounding;
use shakey_pddl::Arithmetic::{Add, Multiply, Subtract};
use shakey_task::LongNumbers;

use crate::{Budget, Number};

/// A view of the highest lower bound that a search has proved, while it runs and afterwards.
#[derive(Clone, Debug)]
pub struct LowerBound {
    budget: Budget,
    /// The metric before the first step, and what one unit of the search's costs adds to it.
    initial: Number,
    unit: Number,
    long: Arc<LongNumbers>,
}

impl LowerBound {
    pub(super) fn new(grounding: &Grounding, budget: &Budget) -> Option<Self> {
        let initial = grounding.value(0)?;
        Some(Self {
            budget: budget.clone(),
            initial,
            long: grounding.task.numeric.long.clone(),
            unit: grounding.value(1)?.apply(Subtract, initial)?,
        })
    }

    /// No plan is cheaper than this. `None` while nothing has been proved, or if the metric is
    /// maximised.
    pub fn get(&self) -> Option<Number> {
        self.value().filter(|_| self.unit > Number::ZERO)
    }

    /// The same for a metric that is maximised: no plan has a higher value than this.
    pub fn upper(&self) -> Option<Number> {
        self.value().filter(|_| self.unit < Number::ZERO)
    }

    pub(super) fn value(&self) -> Option<Number> {
        let proved = Some(self.budget.lower_bound())
            .filter(|&cost| cost > 0 && !self.long.has_overflowed())?;
        self.unit.apply(Multiply, proved.into())?.apply(Add, self.initial)
    }
}
