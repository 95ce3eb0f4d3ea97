//! Stores each state once, with the cheapest known way to it.
//!
//! A record is the packed state, one word for parent and cost, and any words that the engine asks
//! for. The hash table holds four-byte ids whose unused high bits carry part of the hash. It is
//! rebuilt from the records when it grows, so two tables never exist at once.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{OpId, PathCost, Space, State};

use crate::PathEnd;

/// States are numbered in the order of their insertion.
pub type StateId = u32;

/// The first state inserted.
pub const ROOT: StateId = 0;

/// Large enough for huge pages.
const SEGMENT_WORDS: usize = 1 << 21;

/// How many slots are cleared between two looks at the budget.
const CLEARED_AT_ONCE: usize = 1 << 15;

/// A table with fewer slots is kept half empty, which shortens probes and costs a few megabytes.
const ROOMY_BELOW: usize = 1 << 21;

/// Few states lie this many slots from where their hash points.
const GUESSED_AMONG: usize = 4;

const EMPTY: u32 = 0;

pub struct Registry {
    width: usize,
    stride: usize,
    /// Each segment holds `1 << segment_bits` records.
    segment_bits: u32,
    segments: Vec<Vec<u64>>,
    len: u32,
    /// A power of two of slots, each empty or a tag over an id plus one.
    slots: Vec<u32>,
    /// The upper halves of path costs, for the rare task that needs them.
    high_costs: Vec<u32>,
    /// The way from the parent, where that is more than one operator.
    jumps: FxHashMap<StateId, Box<[OpId]>>,
}

#[inline]
pub fn hash(packed: &[u64]) -> u64 {
    FxBuildHasher.hash_one(packed)
}

impl Registry {
    /// Keeps `extra` more words, zero at first, with each state.
    pub fn new(space: &Space, extra: usize) -> Self {
        let width = space.layout.stored_width();
        let stride = width + 1 + extra;
        Self {
            width,
            stride,
            segment_bits: (SEGMENT_WORDS / stride).max(1).ilog2(),
            segments: Vec::new(),
            len: 0,
            slots: vec![EMPTY; 256],
            high_costs: Vec::new(),
            jumps: FxHashMap::default(),
        }
    }

    #[expect(clippy::len_without_is_empty, reason = "every search starts by inserting its root")]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    /// Starts loading the slots of `hashes`. The loads are independent, so their misses overlap.
    #[inline]
    pub fn prefetch(&self, hashes: impl Iterator<Item = u64>) {
        let mask = self.slots.len() - 1;
        std::hint::black_box(hashes.fold(0, |sum, hash| sum ^ self.slots[hash as usize & mask]));
    }

    #[inline]
    pub fn find(&self, packed: &[u64], hash: u64) -> Option<StateId> {
        self.probe(packed, hash).ok()
    }

    /// The id that a state with `hash` nearly always has if it is stored, and otherwise any other.
    /// Unlike [`Self::find`] this takes no branches, so the cache misses of many guesses overlap.
    #[inline]
    pub fn guess(&self, hash: u64) -> StateId {
        let first = (hash as usize & (self.slots.len() - 1)).min(self.slots.len() - GUESSED_AMONG);
        // Equal tags cancel, which leaves the smallest number.
        let ids = self.slots[first..][..GUESSED_AMONG].iter();
        ids.map(|slot| (slot ^ self.tag(hash)).wrapping_sub(1)).fold(self.len - 1, u32::min)
    }

    /// Returns the state's id, and whether it is new. A new state still needs a [`Self::link`].
    #[inline]
    pub fn insert(
        &mut self,
        packed: &[u64],
        hash: u64,
        budget: &mut Budget,
    ) -> Result<(StateId, bool), Stop> {
        let slot = match self.probe(packed, hash) {
            Ok(id) => return Ok((id, false)),
            Err(slot) => slot,
        };
        let id = self.len;
        if (id >> self.segment_bits) as usize == self.segments.len() {
            // The first segment grows gradually, so that a small search stays small.
            let records = if id == ROOT { 64 } else { 1 << self.segment_bits };
            self.segments.push(Vec::with_capacity(self.stride * records));
        }
        let segment = &mut self.segments[(id >> self.segment_bits) as usize];
        segment.extend(packed.iter().copied());
        segment.push(0);
        segment.resize(segment.len() + self.stride - self.width - 1, 0);
        self.slots[slot] = self.tag(hash) | (id + 1);
        self.len += 1;
        let quarters = if self.slots.len() < ROOMY_BELOW { 2 } else { 3 };
        if self.len() > self.slots.len() / 4 * quarters {
            self.grow(budget)?;
        }
        Ok((id, true))
    }

    /// Inserts and links a state that is new, or, with `reopen`, reached more cheaply than before.
    pub fn admit(
        &mut self,
        state: &State,
        parent: StateId,
        g: PathCost,
        reopen: bool,
        budget: &mut Budget,
    ) -> Result<Option<StateId>, Stop> {
        let (id, is_new) = self.insert(state.packed(), hash(state.packed()), budget)?;
        let is_admitted = is_new || reopen && g < self.g(id);
        if is_admitted {
            self.link(id, parent, g);
        }
        Ok(is_admitted.then_some(id))
    }

    /// Records that `id` is reached from `parent` by one operator, at a total cost of `g`.
    #[inline]
    pub fn link(&mut self, id: StateId, parent: StateId, g: PathCost) {
        let width = self.width;
        self.record_mut(id)[width] = g << 32 | u64::from(parent);
        if g >> 32 != 0 || !self.high_costs.is_empty() {
            self.high_costs.resize(self.len(), 0);
            self.high_costs[id as usize] = (g >> 32) as u32;
        }
        if !self.jumps.is_empty() {
            self.jumps.remove(&id);
        }
    }

    /// Records that the link just made takes all of `ops`.
    pub fn link_through(&mut self, id: StateId, ops: &[OpId]) {
        self.jumps.insert(id, ops.into());
    }

    #[inline]
    pub fn packed(&self, id: StateId) -> &[u64] {
        &self.record(id)[..self.width]
    }

    #[inline]
    pub fn g(&self, id: StateId) -> PathCost {
        let high = self.high_costs.get(id as usize).map_or(0, |&high| u64::from(high));
        high << 32 | self.record(id)[self.width] >> 32
    }

    #[inline]
    pub fn parent(&self, id: StateId) -> StateId {
        self.record(id)[self.width] as StateId
    }

    #[inline]
    pub fn extra(&self, id: StateId) -> &[u64] {
        &self.record(id)[self.width + 1..]
    }

    #[inline]
    pub fn extra_mut(&mut self, id: StateId) -> &mut [u64] {
        let width = self.width;
        &mut self.record_mut(id)[width + 1..]
    }

    pub fn path_end(&self, id: StateId) -> PathEnd<'_> {
        let parent = (id != ROOT).then(|| self.packed(self.parent(id)));
        PathEnd { state: self.packed(id), parent, g: self.g(id) }
    }

    /// The operators from the root to `id`. They are found again, to save storing them.
    pub fn path(&self, space: &Space, mut id: StateId) -> Vec<OpId> {
        let (mut path, mut state, mut ops, mut child) =
            (Vec::new(), State::default(), Vec::new(), Vec::new());
        while id != ROOT {
            if let Some(jump) = self.jumps.get(&id) {
                path.extend(jump.iter().rev());
            } else {
                space.load(&mut state, self.packed(self.parent(id)));
                space.applicable(&state, &mut ops);
                let leading_here = ops.iter().copied().filter(|&op| {
                    state.packed().clone_into(&mut child);
                    space.apply(&state, op, &mut child);
                    child == self.packed(id)
                });
                let cheapest = leading_here.min_by_key(|&op| (space.cost(&state, op), op));
                path.push(cheapest.expect("a state is a successor of its parent"));
            }
            id = self.parent(id);
        }
        path.reverse();
        path
    }

    /// The id of the state, or else the empty slot where it belongs.
    #[inline]
    fn probe(&self, packed: &[u64], hash: u64) -> Result<StateId, usize> {
        let (mask, tag) = (self.slots.len() - 1, self.tag(hash));
        let mut slot = hash as usize & mask;
        while self.slots[slot] != EMPTY {
            // Equal tags cancel, which leaves the id alone.
            let entry = self.slots[slot] ^ tag;
            if entry as usize <= mask
                && self.packed(entry - 1).iter().zip(packed).all(|(a, b)| a == b)
            {
                return Ok(entry - 1);
            }
            slot = (slot + 1) & mask;
        }
        Err(slot)
    }

    #[inline]
    fn tag(&self, hash: u64) -> u32 {
        (hash >> 32) as u32 & !((self.slots.len() - 1) as u32)
    }

    #[cold]
    fn grow(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let capacity = self.slots.len() * 2;
        u32::try_from(capacity - 1).map_err(|_| Stop::Memory)?;
        self.slots = Vec::new();
        budget.reserve(capacity * size_of::<u32>())?;
        self.slots.try_reserve_exact(capacity).map_err(|_| Stop::Memory)?;
        while self.slots.len() < capacity {
            self.slots.resize(capacity.min(self.slots.len() + CLEARED_AT_ONCE), EMPTY);
            budget.tick(capacity.min(CLEARED_AT_ONCE) as Work)?;
        }
        let mut hashes = Vec::new();
        for first in (0..self.len).step_by(64) {
            hashes.clear();
            hashes.extend((first..self.len).take(64).map(|id| hash(self.packed(id))));
            self.prefetch(hashes.iter().copied());
            for (&hash, id) in hashes.iter().zip(first..) {
                let mut slot = hash as usize & (capacity - 1);
                while self.slots[slot] != EMPTY {
                    slot = (slot + 1) & (capacity - 1);
                }
                self.slots[slot] = self.tag(hash) | (id + 1);
            }
            budget.tick(64 * (8 + self.width as Work))?;
        }
        Ok(())
    }

    #[inline]
    fn record(&self, id: StateId) -> &[u64] {
        let (segment, start) = self.place(id);
        &self.segments[segment][start..start + self.stride]
    }

    #[inline]
    fn record_mut(&mut self, id: StateId) -> &mut [u64] {
        let (segment, start) = self.place(id);
        &mut self.segments[segment][start..start + self.stride]
    }

    #[inline]
    fn place(&self, id: StateId) -> (usize, usize) {
        let within = id & ((1 << self.segment_bits) - 1);
        ((id >> self.segment_bits) as usize, within as usize * self.stride)
    }
}
