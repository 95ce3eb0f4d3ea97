//! The successors or predecessors of a set of states, where the search spends its time.
//!
//! One pass conjoins, quantifies and renames, and the images of one set share their results.

use shakey_budget::{Budget, Stop, Work};

use crate::bdd::Bdd;
use crate::table::{FALSE, Node, NodeId, TRUE, Table, hash};
use crate::transitions::{Fork, ForkId, IDENTITY, NEVER, Transitions};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Forward,
    Backward,
}

/// Takes images of one set.
pub struct Images<'a> {
    forks: &'a [Fork],
    direction: Direction,
    table: Table,
    source: NodeId,
    /// Recent results. A new one replaces whatever has the same hash.
    cache: Vec<Entry>,
    /// The results computed since the cache last grew.
    misses: usize,
    /// The work of computing one.
    miss_work: Work,
}

/// Two operands and their result. Two nodes stand for their union.
type Entry = [u32; 3];

/// Marks an operand as a fork.
const FORK: u32 = 1 << 31;

impl<'a> Images<'a> {
    pub fn new(
        states: &Bdd,
        transitions: &'a Transitions,
        direction: Direction,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let (table, source) = Table::import(states, budget)?;
        let forks = &transitions.forks;
        let mut images =
            Self { forks, direction, table, source, cache: Vec::new(), misses: 0, miss_work: 0 };
        images.resize_cache((4 * states.size()).next_power_of_two().max(256), budget)?;
        Ok(images)
    }

    /// The states that one of `relations` leads to, or backwards comes from.
    pub fn under(&mut self, relations: &[ForkId], budget: &mut Budget) -> Result<Bdd, Stop> {
        let images = relations.iter().map(|&relation| self.image(self.source, relation, budget));
        let images = images.collect::<Result<_, _>>()?;
        let union = crate::bdd::merge(images, |&a, &b| self.union(a, b, budget).map(Some))?;
        self.table.export(union[0], budget)
    }

    #[inline]
    fn image(
        &mut self,
        states: NodeId,
        relation: ForkId,
        budget: &mut Budget,
    ) -> Result<NodeId, Stop> {
        match (states, relation) {
            (FALSE, _) | (_, NEVER) => Ok(FALSE),
            (_, IDENTITY) => Ok(states),
            _ => self
                .cached(states, relation | FORK)
                .map_or_else(|| self.compute_image(states, relation, budget), Ok),
        }
    }

    fn compute_image(
        &mut self,
        states: NodeId,
        relation: ForkId,
        budget: &mut Budget,
    ) -> Result<NodeId, Stop> {
        let (node, fork) = (self.table.get(states), self.forks[relation as usize]);
        let level = node.level.min(fork.level);
        let branches = node.branches(states, level);
        let mut children = [FALSE; 2];
        for (bit, child) in children.iter_mut().enumerate() {
            *child = if level < fork.level {
                self.image(branches[bit], relation, budget)?
            } else {
                let old = if self.direction == Direction::Forward { 1 - bit } else { bit };
                match self.image(branches[bit], fork.stay[bit], budget)? {
                    TRUE => TRUE,
                    stayed => {
                        let flipped = self.image(branches[1 - bit], fork.flip[old], budget)?;
                        self.union(stayed, flipped, budget)?
                    }
                }
            };
        }
        let result = if level == node.level && children == node.children {
            states
        } else {
            self.table.node(level, children, budget)?
        };
        self.remember([states, relation | FORK, result], budget)
    }

    #[inline]
    fn union(&mut self, a: NodeId, b: NodeId, budget: &mut Budget) -> Result<NodeId, Stop> {
        match (a.min(b), a.max(b)) {
            (FALSE, b) => Ok(b),
            (a, b) if a == TRUE || a == b => Ok(a),
            (a, b) => self.cached(a, b).map_or_else(|| self.compute_union(a, b, budget), Ok),
        }
    }

    fn compute_union(&mut self, a: NodeId, b: NodeId, budget: &mut Budget) -> Result<NodeId, Stop> {
        let (first, second) = (self.table.get(a), self.table.get(b));
        let level = first.level.min(second.level);
        let (left, right) = (first.branches(a, level), second.branches(b, level));
        let children =
            [self.union(left[0], right[0], budget)?, self.union(left[1], right[1], budget)?];
        let result = match (Node { level, children }) {
            node if node == first => a,
            node if node == second => b,
            _ => self.table.node(level, children, budget)?,
        };
        self.remember([a, b, result], budget)
    }

    #[inline]
    fn slot(&self, first: u32, second: u32) -> usize {
        hash(first, second) & (self.cache.len() - 1)
    }

    #[inline]
    fn cached(&self, first: u32, second: u32) -> Option<NodeId> {
        let entry = self.cache[self.slot(first, second)];
        (entry[..2] == [first, second]).then_some(entry[2])
    }

    #[inline]
    fn remember(&mut self, entry: Entry, budget: &mut Budget) -> Result<NodeId, Stop> {
        let slot = self.slot(entry[0], entry[1]);
        self.cache[slot] = entry;
        self.misses += 1;
        if self.misses > self.cache.len() {
            self.misses = 0;
            if self.cache.len() < 4 * (self.table.len() + self.forks.len()) {
                self.resize_cache(2 * self.cache.len(), budget)?;
            }
        }
        budget.tick(self.miss_work)?;
        Ok(entry[2])
    }

    #[cold]
    fn resize_cache(&mut self, length: usize, budget: &mut Budget) -> Result<(), Stop> {
        budget.reserve(length * size_of::<Entry>())?;
        budget.tick(2 * length as Work)?;
        for entry in std::mem::replace(&mut self.cache, vec![[FALSE; 3]; length]) {
            let slot = self.slot(entry[0], entry[1]);
            self.cache[slot] = entry;
            budget.tick(8)?;
        }
        // Larger tables fall out of more of the processor's caches.
        self.miss_work = 25 + 8 * Work::from(length.ilog2().saturating_sub(16));
        Ok(())
    }
}
