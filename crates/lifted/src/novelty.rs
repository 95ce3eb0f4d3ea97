//! Novelty among the states with one goal count (Lipovetzky and Geffner 2017), in time that does
//! not grow with the state: only what a step adds can be new, alone or with a recent atom.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use shakey_ground::query::AtomId;

/// The bits of the table. A collision only moves a state back in the queue.
const BITS: usize = 1 << 28;

/// The width of a state with nothing new.
pub const DULL: u8 = 3;

/// A zeroed vector takes memory only where it is written.
pub struct Novelty(Vec<u64>);

impl Novelty {
    pub fn new() -> Self {
        Self(vec![0; BITS / 64])
    }

    /// 1 if one of the `added` atoms is new, 2 if a pair is, and otherwise [`DULL`].
    pub fn rate(
        &mut self,
        goals: usize,
        added: impl Iterator<Item = AtomId>,
        recent: impl Iterator<Item = AtomId> + Clone,
    ) -> u8 {
        let mut width = DULL;
        for atom in added {
            // A row of bits for each context keeps the successors of one state close in memory.
            let mut is_new = |other: Option<AtomId>| {
                let row = FxBuildHasher.hash_one((goals, other)) as usize;
                let bit = row.wrapping_add(atom.index()) % BITS;
                let (word, mask) = (&mut self.0[bit / 64], 1 << (bit % 64));
                std::mem::replace(word, *word | mask) & mask == 0
            };
            if is_new(None) {
                width = 1;
            }
            for other in recent.clone() {
                if is_new(Some(other)) {
                    width = width.min(2);
                }
            }
        }
        width
    }
}
