//! The successors or predecessors of a set of states, where the search spends its time.
//!
//! One pass conjoins, quantifies and renames, and the images of one set share their results.

use shakey_budget::{Budget, Stop};

use crate::bdd::{self, Bdd};
use crate::cache::Cache;
use crate::table::{FALSE, Node, NodeId, TRUE, Table};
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
    /// Images under a node and a marked fork, and unions under two nodes.
    cache: Cache,
}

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
        let cache = Cache::new(states.size(), budget)?;
        Ok(Self { forks: &transitions.forks, direction, table, source, cache })
    }

    /// The states that one of `relations` leads to, or backwards comes from.
    pub fn under(&mut self, relations: &[ForkId], budget: &mut Budget) -> Result<Bdd, Stop> {
        let images = relations.iter().map(|&relation| self.image(self.source, relation, budget));
        let images = images.collect::<Result<_, _>>()?;
        let union = bdd::merge(images, |&a, &b| self.union(a, b, budget).map(Some))?;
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
                .cache
                .get(states, relation | FORK)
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
            (a, b) => self.cache.get(a, b).map_or_else(|| self.compute_union(a, b, budget), Ok),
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
    fn remember(&mut self, entry: [u32; 3], budget: &mut Budget) -> Result<NodeId, Stop> {
        self.cache.put(entry, self.table.len() + self.forks.len(), budget)
    }
}
