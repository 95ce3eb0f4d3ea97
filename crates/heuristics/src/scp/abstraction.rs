//! An abstraction as an explicit transition system, and its part in a cost partitioning.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Layout, Lists, OpId, VarId};

use super::hierarchy::Decisions;
use super::projection::MAX_PATTERN;

/// A cost or distance. Saturated costs can be negative.
pub(super) type Amount = i64;

/// The distance of a dead end. Finite distances stay below it.
pub(super) const INFINITE: Amount = 1 << 60;

/// The most that an operator's remaining cost can be, so that no sum overflows.
const MAX_COST: Amount = 1 << 34;

/// Maps states to abstract states.
#[derive(Clone)]
pub(super) enum Mapping {
    /// Each variable of the pattern with its multiplier, padded with zeros.
    Projection([(u32, u32); MAX_PATTERN]),
    Cartesian(Decisions),
}

impl Mapping {
    /// `values` has the value of every variable.
    #[inline]
    pub(super) fn apply(&self, values: &[u32]) -> u32 {
        let sum = |terms: &[(u32, u32)]| {
            terms.iter().map(|&(var, multiplier)| values[var as usize] * multiplier).sum()
        };
        match self {
            // A fixed number of terms needs no loop, and most patterns are short.
            Self::Projection(terms) if terms[MAX_PATTERN / 2].1 == 0 => {
                sum(&terms[..MAX_PATTERN / 2])
            }
            Self::Projection(terms) => sum(terms),
            Self::Cartesian(decisions) => decisions.find(values),
        }
    }
}

/// Replaces `values` by those of the first `count` variables.
#[inline]
pub(super) fn unpack(layout: &Layout, state: &[u64], count: usize, values: &mut Vec<u32>) {
    values.clear();
    values.extend((0..count).map(|var| layout.value(state, VarId::new(var))));
}

#[derive(Clone, Copy)]
pub(super) struct Transition {
    pub(super) source: u32,
    pub(super) label: u32,
}

pub(super) struct Abstraction {
    pub(super) mapping: Mapping,
    /// The transitions into each state from others.
    pub(super) incoming: Lists<Transition>,
    pub(super) goals: Vec<u32>,
    /// Operators with the same transitions share a label. Those that only loop have none.
    pub(super) labels: Lists<OpId>,
    /// Whether each label may also leave a state as it is.
    pub(super) loops: Vec<bool>,
}

impl Abstraction {
    /// What its memory and the work of one use are proportional to.
    pub(super) fn size(&self) -> usize {
        4 * self.incoming.len() + self.incoming.items().len() + self.labels.items().len() / 2
    }

    /// The goal distance of each state when operators have these costs.
    pub(super) fn distances(
        &self,
        costs: &[Amount],
        budget: &mut Budget,
    ) -> Result<Vec<Amount>, Stop> {
        let cheapest =
            |ops: &[OpId]| ops.iter().map(|op| costs[op.index()]).min().unwrap_or(MAX_COST);
        let costs: Vec<_> = self.labels.iter().map(cheapest).collect();
        let mut distances = vec![INFINITE; self.incoming.len()];
        self.goals.iter().for_each(|&goal| distances[goal as usize] = 0);
        // Most labels are free once other abstractions have had their share, and skip the heap.
        let (mut level, mut heap, mut distance) = (self.goals.clone(), BinaryHeap::new(), 0);
        budget.tick(100 + (self.labels.items().len() + 3 * costs.len()) as Work)?;
        loop {
            while let Some(state) = level.pop() {
                let incoming = &self.incoming[state as usize];
                for &Transition { source, label } in incoming {
                    let total = (distance + costs[label as usize]).min(INFINITE - 1);
                    if total < distances[source as usize] {
                        distances[source as usize] = total;
                        if total == distance {
                            level.push(source)
                        } else {
                            heap.push(Reverse((total, source)))
                        }
                    }
                }
                budget.tick(25 + 2 * incoming.len() as Work)?;
            }
            let Some(Reverse((next, state))) = heap.pop() else { return Ok(distances) };
            distance = next;
            level.extend((distances[state as usize] == distance).then_some(state));
        }
    }

    /// The least cost of each label that keeps all finite `distances`.
    pub(super) fn saturated_costs(
        &self,
        distances: &[Amount],
        budget: &mut Budget,
    ) -> Result<Vec<Amount>, Stop> {
        let mut needed: Vec<_> =
            self.loops.iter().map(|&loops| if loops { 0 } else { -MAX_COST }).collect();
        for (incoming, &distance) in
            self.incoming.iter().zip(distances).filter(|(_, distance)| **distance < INFINITE)
        {
            for &Transition { source, label } in incoming {
                needed[label as usize] =
                    needed[label as usize].max(distances[source as usize] - distance);
            }
            budget.tick(5 + incoming.len() as Work)?;
        }
        Ok(needed)
    }

    /// Takes from `costs` what `distances` need.
    pub(super) fn saturate(
        &self,
        distances: &[Amount],
        costs: &mut [Amount],
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        for (ops, needed) in self.labels.iter().zip(self.saturated_costs(distances, budget)?) {
            if needed != 0 {
                ops.iter()
                    .for_each(|op| costs[op.index()] = (costs[op.index()] - needed).min(MAX_COST));
            }
        }
        budget.tick(self.labels.items().len() as Work)
    }
}

/// Whether any distance tells more than that a state is, or is not, a dead end.
pub(super) fn is_informative(distances: &[Amount]) -> bool {
    distances.iter().any(|&distance| 0 < distance && distance < INFINITE)
}
