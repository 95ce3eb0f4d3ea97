//! Recent results of a recursion on pairs of nodes.

use shakey_budget::{Budget, Stop, Work};

use crate::table::{FALSE, NodeId, hash};

/// Two operands, not both `FALSE`, and their result.
type Entry = [u32; 3];

/// A new result replaces whatever has the same hash. Also counts the work of computing them.
pub struct Cache {
    entries: Vec<Entry>,
    /// The results computed since the last chance to grow.
    misses: usize,
    miss_work: Work,
}

impl Cache {
    /// A cache for operands of `nodes` nodes.
    pub fn new(nodes: usize, budget: &mut Budget) -> Result<Self, Stop> {
        let mut cache = Self { entries: Vec::new(), misses: 0, miss_work: 0 };
        cache.resize((2 * nodes).next_power_of_two().max(256), budget)?;
        Ok(cache)
    }

    #[inline]
    pub fn get(&self, first: u32, second: u32) -> Option<NodeId> {
        let entry = self.entries[self.slot(first, second)];
        (entry[..2] == [first, second]).then_some(entry[2])
    }

    /// Stores an entry and gives its result. The cache stays in proportion to the `nodes` in use.
    #[inline]
    pub fn put(&mut self, entry: Entry, nodes: usize, budget: &mut Budget) -> Result<NodeId, Stop> {
        let slot = self.slot(entry[0], entry[1]);
        self.entries[slot] = entry;
        self.misses += 1;
        if self.misses > self.entries.len() {
            self.misses = 0;
            if self.entries.len() < 2 * nodes {
                self.resize(2 * self.entries.len(), budget)?;
            }
        }
        budget.tick(self.miss_work)?;
        Ok(entry[2])
    }

    #[inline]
    fn slot(&self, first: u32, second: u32) -> usize {
        hash(first, second) & (self.entries.len() - 1)
    }

    #[cold]
    fn resize(&mut self, length: usize, budget: &mut Budget) -> Result<(), Stop> {
        const CHUNK: usize = 256;
        let old = std::mem::take(&mut self.entries);
        budget.reserve(length * size_of::<Entry>())?;
        self.entries.reserve_exact(length);
        // An old entry belongs in one of two slots. In the other it does no harm.
        let mut old = old.chunks(CHUNK).cycle();
        while self.entries.len() < length {
            self.entries.extend_from_slice(old.next().unwrap_or(&[[FALSE; 3]; CHUNK]));
            budget.tick(2 * CHUNK as Work)?;
        }
        // Larger tables fall out of more of the processor's caches.
        self.miss_work = 25 + 8 * Work::from(length.ilog2().saturating_sub(16));
        Ok(())
    }
}
