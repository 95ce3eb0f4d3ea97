//! The states seen so far, each in the space of a step's effects rather than of a whole state.
//!
//! A state is the set of atoms in which it differs from the initial one. Only expanded states
//! store that set; any other stores the expanded state that first led to it, and the atoms
//! flipped on the way. Hashes are sums over those sets, so a successor's takes no more to find.

use std::hash::BuildHasher;
use std::iter::from_fn;

use hashbrown::HashTable;
use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop};
use shakey_ground::query::AtomId;
use shakey_task::Lists;

define_index_type! {
    /// A state, counted in order of generation.
    pub struct StateId = u32;
}

pub const INITIAL: StateId = StateId::from_raw_unchecked(0);

pub struct States {
    table: HashTable<(u32, StateId)>,
    /// The difference of each expanded state. The last is the current base.
    bases: Lists<AtomId>,
    base_hash: u32,
    base_of: IndexVec<StateId, u32>,
    flips: Lists<AtomId>,
}

impl States {
    /// A store with the [`INITIAL`] state.
    pub fn new() -> Self {
        let mut table = HashTable::new();
        table.insert_unique(spread(0), (0, INITIAL), |&(hash, _)| spread(hash));
        let nothing = || [[]].into_iter().collect();
        Self { table, bases: nothing(), base_hash: 0, base_of: vec![0].into(), flips: nothing() }
    }

    /// The atoms in which `state` differs from the initial one, in ascending order.
    pub fn difference(&self, state: StateId) -> impl Iterator<Item = AtomId> {
        flipped(&self.bases[self.base_of[state] as usize], &self.flips[state])
    }

    /// The atoms that the step to `state` flipped, when it was first generated.
    pub fn flips(&self, state: StateId) -> &[AtomId] {
        &self.flips[state]
    }

    /// Names the state whose successors come next.
    pub fn rebase(&mut self, difference: &[AtomId], budget: &mut Budget) -> Result<(), Stop> {
        if self.table.len() > self.table.capacity() / 16 * 15 {
            budget.reserve(2 * self.table.allocation_size())?;
        }
        self.base_hash = hash(0, difference);
        push(&mut self.bases, difference.iter().copied())
    }

    /// The id of the base with `flips` applied. A new state gets the next id.
    pub fn insert(&mut self, flips: &[AtomId]) -> Result<StateId, Stop> {
        let (hash, base) = (hash(self.base_hash, flips), self.bases.len() - 1);
        let same = |&(other, state): &(u32, StateId)| {
            other == hash && self.difference(state).eq(flipped(&self.bases[base], flips))
        };
        if let Some(&(_, state)) = self.table.find(spread(hash), same) {
            return Ok(state);
        }
        push(&mut self.flips, flips.iter().copied())?;
        let state = self.base_of.push(base as u32);
        self.table.insert_unique(spread(hash), (hash, state), |&(hash, _)| spread(hash));
        Ok(state)
    }
}

/// Appends to `lists`, as long as their offsets can count that far.
pub fn push<T>(lists: &mut Lists<T>, list: impl ExactSizeIterator<Item = T>) -> Result<(), Stop> {
    u32::try_from(lists.items().len() + list.len()).map_err(|_| Stop::Memory)?;
    lists.push(list);
    Ok(())
}

/// Zobrist hashing: flipping an atom twice leaves no trace.
fn hash(start: u32, atoms: &[AtomId]) -> u32 {
    let key = |atom| FxBuildHasher.hash_one(FxBuildHasher.hash_one((atom, 1))) as u32;
    atoms.iter().fold(start, |hash, atom| hash ^ key(atom))
}

/// The table reads both ends of a hash.
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

/// The atoms that are in just one of two ascending lists.
pub fn flipped(mut a: &[AtomId], mut b: &[AtomId]) -> impl Iterator<Item = AtomId> {
    from_fn(move || {
        while !a.is_empty() && a.first() == b.first() {
            (a, b) = (&a[1..], &b[1..]);
        }
        let from_a = b.is_empty() || !a.is_empty() && a[0] < b[0];
        if from_a { a.split_off_first() } else { b.split_off_first() }.copied()
    })
}
