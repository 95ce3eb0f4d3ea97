//! Sets of facts in a trie, which tells whether one of them is a subset of a given set.

use shakey_budget::Work;
use shakey_task::{FactId, PathCost};

const NONE: usize = 0;

pub(crate) struct Subsets {
    /// The first is the root.
    nodes: Vec<Node>,
    is_member: Vec<bool>,
    stack: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Node {
    fact: FactId,
    child: usize,
    sibling: usize,
    /// The lowest cost of the set that ends here, or the highest number if none does.
    cost: PathCost,
}

impl Subsets {
    pub(crate) fn new(facts: usize) -> Self {
        let root = Node { fact: FactId::new(0), child: NONE, sibling: NONE, cost: PathCost::MAX };
        Self { nodes: vec![root], is_member: vec![false; facts], stack: Vec::new() }
    }

    /// Adds `set`, unless a subset of it is here at no more than `cost`.
    pub(crate) fn admit(&mut self, set: &[FactId], cost: PathCost, work: &mut Work) -> bool {
        set.iter().for_each(|fact| self.is_member[fact.index()] = true);
        let is_new = !self.has_subset(cost, work);
        set.iter().for_each(|fact| self.is_member[fact.index()] = false);
        if is_new {
            let mut sorted = set.to_vec();
            sorted.sort_unstable();
            let end = sorted.into_iter().fold(0, |node, fact| self.child(node, fact));
            self.nodes[end].cost = cost;
        }
        is_new
    }

    fn has_subset(&mut self, cost: PathCost, work: &mut Work) -> bool {
        self.stack.clear();
        self.stack.push(0);
        while let Some(node) = self.stack.pop() {
            if self.nodes[node].cost <= cost {
                return true;
            }
            let mut child = self.nodes[node].child;
            while child != NONE {
                if self.is_member[self.nodes[child].fact.index()] {
                    self.stack.push(child);
                }
                child = self.nodes[child].sibling;
                *work += 5;
            }
        }
        false
    }

    fn child(&mut self, parent: usize, fact: FactId) -> usize {
        let first = self.nodes[parent].child;
        let mut child = first;
        while child != NONE && self.nodes[child].fact != fact {
            child = self.nodes[child].sibling;
        }
        if child == NONE {
            child = self.nodes.len();
            self.nodes.push(Node { fact, child: NONE, sibling: first, cost: PathCost::MAX });
            self.nodes[parent].child = child;
        }
        child
    }
}
