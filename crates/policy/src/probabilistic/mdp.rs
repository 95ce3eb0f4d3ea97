//! The part of a Markov decision process that has been explored.

use std::ops::Range;

use petgraph::algo::kosaraju_scc;
use petgraph::graph::DiGraph;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Cost, Lists};

/// The start is node 0. A choice is an action in one node; no edge is a loop.
#[derive(Default)]
pub struct Mdp {
    pub nodes: Vec<Node>,
    /// The node of each choice.
    pub owners: Vec<usize>,
    /// The edges of each choice.
    pub edges: Lists<Edge>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Node {
    Goal,
    /// Proved to have no way to the goal.
    Dead,
    /// Not expanded, and about this many steps from the goal.
    Frontier(Cost),
    /// With these choices.
    Expanded(Range<usize>),
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub to: usize,
    pub probability: f64,
    pub cost: f64,
}

impl Mdp {
    pub fn choices(&self, node: usize) -> Range<usize> {
        if let Node::Expanded(choices) = &self.nodes[node] { choices.clone() } else { 0..0 }
    }

    pub fn successors(&self, choice: usize) -> impl Iterator<Item = usize> + Clone {
        self.edges[choice].iter().map(|edge| edge.to)
    }

    /// The mean of `value` over the outcomes of `choice`.
    pub fn mean(&self, choice: usize, value: impl Fn(usize) -> f64) -> f64 {
        self.edges[choice].iter().map(|edge| edge.probability * value(edge.to)).sum()
    }

    /// For each node, the choices that can lead to it.
    pub fn predecessors(&self) -> Lists<usize> {
        let arrivals = |choice| self.successors(choice).map(move |to| (to, choice));
        Lists::grouped(self.nodes.len(), (0..self.owners.len()).flat_map(arrivals))
    }

    /// The work of one pass over everything.
    pub fn work(&self) -> Work {
        10 * (self.nodes.len() + self.edges.items().len()) as Work
    }

    /// Numbers the strongly connected components of the choices that are `kept`, successors first.
    pub fn components(
        &self,
        kept: impl Fn(usize) -> bool,
        budget: &mut Budget,
    ) -> Result<Vec<usize>, Stop> {
        let mut graph = DiGraph::<(), ()>::new();
        for _ in &self.nodes {
            graph.add_node(());
        }
        for (choice, &from) in self.owners.iter().enumerate().filter(|&(choice, _)| kept(choice)) {
            graph.extend_with_edges(self.successors(choice).map(|to| (from as u32, to as u32)));
        }
        budget.tick(80 * (graph.node_count() + graph.edge_count()) as Work)?;
        let mut numbers = vec![0; self.nodes.len()];
        for (number, members) in kosaraju_scc(&graph).iter().enumerate() {
            members.iter().for_each(|node| numbers[node.index()] = number);
        }
        Ok(numbers)
    }
}
