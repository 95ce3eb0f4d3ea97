//! Forward search in its plainest form: the frontier alone decides which algorithm it is.

use std::collections::{BTreeMap, VecDeque};

use shakey_budget::{Budget, Stop};

/// A state space that is explored node by node.
pub trait Graph {
    type Node;

    fn root(&mut self, budget: &mut Budget) -> Result<Self::Node, Stop>;

    fn is_goal(&mut self, node: &Self::Node, budget: &mut Budget) -> Result<bool, Stop>;

    /// Whether the search is to go no further from `node`.
    fn is_leaf(&mut self, _node: &Self::Node) -> bool {
        false
    }

    /// Appends the successors of `node` that are worth a visit.
    fn expand(
        &mut self,
        node: &Self::Node,
        children: &mut Vec<Self::Node>,
        budget: &mut Budget,
    ) -> Result<(), Stop>;
}

/// The nodes that are waiting, in the order of some algorithm.
pub trait Frontier<Node> {
    fn offer(&mut self, node: Node);

    fn take(&mut self) -> Option<Node>;
}

/// Returns the first goal node taken from the frontier, or `None` if that runs empty.
pub fn search<G: Graph>(
    graph: &mut G,
    frontier: &mut impl Frontier<G::Node>,
    budget: &mut Budget,
) -> Result<Option<G::Node>, Stop> {
    let mut children = Vec::new();
    frontier.offer(graph.root(budget)?);
    while let Some(node) = frontier.take() {
        if graph.is_goal(&node, budget)? {
            return Ok(Some(node));
        }
        if !graph.is_leaf(&node) {
            graph.expand(&node, &mut children, budget)?;
            budget.counts.expanded += 1;
        }
        budget.tick(100 + 20 * children.len() as u64)?;
        children.drain(..).for_each(|child| frontier.offer(child));
    }
    Ok(None)
}

/// A queue gives breadth-first search.
impl<Node> Frontier<Node> for VecDeque<Node> {
    fn offer(&mut self, node: Node) {
        self.push_back(node);
    }

    fn take(&mut self) -> Option<Node> {
        self.pop_front()
    }
}

/// A stack gives depth-first search. Of one node's successors, the first is taken first.
pub struct Stack<Node> {
    nodes: Vec<Node>,
    /// Those above this height have been offered since the last was taken.
    settled: usize,
}

impl<Node> Default for Stack<Node> {
    fn default() -> Self {
        Self { nodes: Vec::new(), settled: 0 }
    }
}

impl<Node> Frontier<Node> for Stack<Node> {
    fn offer(&mut self, node: Node) {
        self.nodes.push(node);
    }

    fn take(&mut self) -> Option<Node> {
        self.nodes[self.settled..].reverse();
        self.settled = self.nodes.len().saturating_sub(1);
        self.nodes.pop()
    }
}

/// A priority queue gives best-first search, and A* if the rank is g + h. Ties go to the oldest.
pub struct Priority<Node, Rank> {
    rank: fn(&Node) -> Rank,
    nodes: BTreeMap<(Rank, u64), Node>,
    offered: u64,
}

impl<Node, Rank> Priority<Node, Rank> {
    pub fn new(rank: fn(&Node) -> Rank) -> Self {
        Self { rank, nodes: BTreeMap::new(), offered: 0 }
    }
}

impl<Node, Rank: Ord> Frontier<Node> for Priority<Node, Rank> {
    fn offer(&mut self, node: Node) {
        self.offered += 1;
        self.nodes.insert(((self.rank)(&node), self.offered), node);
    }

    fn take(&mut self) -> Option<Node> {
        self.nodes.pop_first().map(|(_, node)| node)
    }
}
