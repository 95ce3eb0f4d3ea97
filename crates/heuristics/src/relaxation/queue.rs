//! A monotone priority queue that hands out all nodes of the lowest cost at once.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use shakey_task::Cost;

use super::Node;

/// Costs from here on go to the heap.
const BUCKETS: usize = 1 << 12;

#[derive(Default)]
pub(crate) struct Queue {
    buckets: Vec<Vec<Node>>,
    /// No bucket outside `lowest..end` has nodes.
    lowest: usize,
    end: usize,
    heap: BinaryHeap<Reverse<(Cost, Node)>>,
}

impl Queue {
    pub(crate) fn clear(&mut self) {
        self.buckets[self.lowest.min(self.end)..self.end].iter_mut().for_each(Vec::clear);
        (self.lowest, self.end) = (0, 0);
        self.heap.clear();
    }

    /// `cost` must not be below the cost last taken.
    #[inline]
    pub(crate) fn push(&mut self, cost: Cost, node: Node) {
        if (cost as usize) < self.end {
            self.buckets[cost as usize].push(node);
        } else {
            self.push_beyond(cost, node);
        }
    }

    #[inline(never)]
    fn push_beyond(&mut self, cost: Cost, node: Node) {
        if cost as usize >= BUCKETS {
            return self.heap.push(Reverse((cost, node)));
        }
        self.end = cost as usize + 1;
        if self.buckets.len() < self.end {
            self.buckets.resize_with(self.end, Vec::new);
        }
        self.buckets[cost as usize].push(node);
    }

    /// Replaces `nodes` by the cheapest nodes, and returns their cost.
    #[inline]
    pub(crate) fn take(&mut self, nodes: &mut Vec<Node>) -> Option<Cost> {
        nodes.clear();
        while self.lowest < self.end {
            if !self.buckets[self.lowest].is_empty() {
                std::mem::swap(nodes, &mut self.buckets[self.lowest]);
                return Some(self.lowest as Cost);
            }
            self.lowest += 1;
        }
        let Reverse((cost, _)) = *self.heap.peek()?;
        while let Some(&Reverse((_, node))) = self.heap.peek().filter(|next| next.0.0 == cost) {
            nodes.push(node);
            self.heap.pop();
        }
        Some(cost)
    }
}
