//! Judges policies on the lifted model: exactly with [`check`], or by trials with [`simulate`].
//!
//! A state here is its atoms alone. So the model must have no constraints or preferences, and its
//! numeric fluents may only keep count.

mod chain;
mod check;
mod graph;
mod player;
mod reads;
mod runs;
mod statistics;
mod trials;
mod trie;

pub use chain::Chain;
pub use check::{Checked, Guarantee, check};
pub use runs::{Branch, Ending, Move, Run, Situation, branches};
use shakey_pddl::{ObjectId, PredicateId, Step};
pub use statistics::{Mean, Proportion};
pub use trials::{Fallback, Schedule, Trials, simulate};

/// Where all of `when` holds, take `step`. Of a list of rules, the first that matches counts.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rule {
    pub when: Vec<Literal>,
    pub step: Step,
}

/// A ground atom, or its negation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    pub predicate: PredicateId,
    pub arguments: Vec<ObjectId>,
    pub positive: bool,
}
