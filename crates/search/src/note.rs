//! What an engine tells whoever watches it. Traces are made from these notes.

use shakey_heuristics::Estimate;
use shakey_task::PathCost;

/// States are taken in the order told. A state's successors are queued after it is taken, though
/// perhaps only after the rest of its batch.
#[derive(Clone, Copy)]
pub enum Note<'a> {
    Taken(PathEnd<'a>),
    /// The lowest rank is taken first.
    Queued {
        end: PathEnd<'a>,
        estimate: Option<Estimate>,
        rank: (u64, u64),
    },
    /// The search forgets all its states.
    Restart(Option<Limit>),
}

/// A packed state, the one before it, and the cost of the path.
#[derive(Clone, Copy)]
pub struct PathEnd<'a> {
    pub state: &'a [u64],
    pub parent: Option<&'a [u64]>,
    pub g: PathCost,
}

/// How far one iteration of a search goes.
#[derive(Clone, Copy)]
pub enum Limit {
    Depth(usize),
    Cost(PathCost),
}

impl<'a> Note<'a> {
    /// A state joins a frontier that needs no estimates.
    pub fn queued(end: PathEnd<'a>) -> Self {
        Self::Queued { end, estimate: None, rank: (0, 0) }
    }
}
