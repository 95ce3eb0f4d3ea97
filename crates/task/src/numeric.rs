//! The numeric part of a task: its fluents, the comparisons that read them, and their updates.
//!
//! A comparison is a derived variable, so conditions stay conjunctions of facts. Whether a fluent
//! is defined is an ordinary fact, and an undefined fluent has the value 0.

use std::sync::Arc;

use index_vec::IndexVec;

use crate::{FluentId, Lists, LongNumbers, OpId, Rational, Sum, Task, VarId};

#[derive(Clone, Debug, Default)]
pub struct Numeric {
    pub initial: IndexVec<FluentId, Rational>,
    /// Their thresholds are the task's first derived variables, in this order.
    pub quantities: Vec<Quantity>,
    /// For each operator, in the order in which they apply. Empty if there are no fluents.
    pub updates: Lists<Update>,
    pub amounts: Vec<Sum>,
    pub long: Arc<LongNumbers>,
}

/// Something that conditions compare with constants.
#[derive(Clone, Debug)]
pub struct Quantity {
    /// Its constant is 0, and its first weight 1.
    pub sum: Sum,
    /// In ascending order, so those that a value passes come first.
    pub thresholds: Vec<Threshold>,
}

/// A value passes it by being greater or, unless it is strict, equal.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Threshold {
    pub value: Rational,
    pub is_strict: bool,
}

/// A numeric effect. Its condition and amount are read in the old state.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Update {
    pub fluent: FluentId,
    pub change: Change,
    /// An index into [`Numeric::amounts`].
    pub amount: u32,
    /// An index into [`Operators::conditions`](crate::Operators::conditions).
    pub condition: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Change {
    Assign,
    Increase,
    Scale,
}

impl Numeric {
    pub fn is_empty(&self) -> bool {
        self.initial.is_empty()
    }

    #[inline]
    pub fn updates(&self, op: OpId) -> &[Update] {
        if op.index() < self.updates.len() { &self.updates[op] } else { &[] }
    }

    pub fn amount(&self, update: &Update) -> &Sum {
        &self.amounts[update.amount as usize]
    }

    /// Whether some search has dropped a state because a number grew too large to represent.
    /// If so, no search of this task has proved anything.
    pub fn has_overflowed(&self) -> bool {
        self.long.has_overflowed()
    }
}

impl Task {
    /// Each quantity with the variable of its first threshold.
    pub fn quantities(&self) -> impl Iterator<Item = (VarId, &Quantity)> + Clone {
        let is_stored = |&var: &VarId| self.variables.layer(var).is_none();
        let first = VarId::new(self.variables.ids().take_while(is_stored).count());
        self.numeric.quantities.iter().scan(first, |next, quantity| {
            Some((std::mem::replace(next, *next + quantity.thresholds.len()), quantity))
        })
    }

    /// The indices of the variables that are comparisons.
    pub fn comparisons(&self) -> std::ops::Range<usize> {
        let first = self.quantities().next().map_or(0, |(first, _)| first.index());
        first..first + self.numeric.quantities.iter().map(|it| it.thresholds.len()).sum::<usize>()
    }
}
