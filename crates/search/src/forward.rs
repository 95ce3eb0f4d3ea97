//! Forward search in its plainest form: the frontier alone decides which algorithm it is.

use shakey_budget::{Budget, Stop};

/// A state space that is explored node by node.
pub trait Graph {
    type Node;

    fn root(&mut self, budget: &mut Budget) -> Result<Self::Node, Stop>;

    fn is_goal(&mut self, node: &Self::Node, budget: &mut Budget) -> Result<bool, Stop>;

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
        graph.expand(&node, &mut children, budget)?;
        budget.counts.expanded += 1;
        budget.tick(100 + 20 * children.len() as u64)?;
        children.drain(..).for_each(|child| frontier.offer(child));
    }
    Ok(None)
}
