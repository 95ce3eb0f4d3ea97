//! Questions about a graph whose nodes are numbered breadth first from node 0.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Cost, Lists, PathCost};

use crate::record::PlanCount;

/// Edges are kept in segments of this many nodes, so that growing copies few of them.
const SEGMENT: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub(super) to: usize,
    pub(super) cost: Cost,
}

pub(super) struct Graph {
    pub(super) nodes: usize,
    segments: Vec<Segment>,
    /// The cost of every edge, if they all have the same.
    uniform: Option<Cost>,
}

#[derive(Default)]
struct Segment {
    targets: Lists<u32>,
    costs: Vec<Cost>,
}

impl Graph {
    pub(super) fn new(uniform: Option<Cost>) -> Self {
        Self { nodes: 0, segments: Vec::new(), uniform }
    }

    /// Adds the next node.
    pub(super) fn push(&mut self, edges: &[Edge]) {
        self.segments.resize_with(self.nodes / SEGMENT + 1, Segment::default);
        let Segment { targets, costs } = &mut self.segments[self.nodes / SEGMENT];
        targets.push(edges.iter().map(|edge| edge.to as u32));
        if self.uniform.is_none() {
            costs.extend(edges.iter().map(|edge| edge.cost));
        }
        self.nodes += 1;
    }

    pub(super) fn edge_count(&self) -> usize {
        self.segments.iter().map(|segment| segment.targets.items().len()).sum()
    }

    fn edges(&self, node: usize) -> impl ExactSizeIterator<Item = Edge> + Clone {
        let Segment { targets, costs } = &self.segments[node / SEGMENT];
        targets.range(node % SEGMENT).map(|index| Edge {
            to: targets.items()[index] as usize,
            cost: self.uniform.unwrap_or_else(|| costs[index]),
        })
    }

    /// The cost of a cheapest path to each node.
    pub(super) fn distances(&self, budget: &mut Budget) -> Result<Vec<PathCost>, Stop> {
        budget.reserve(self.nodes * size_of::<PathCost>())?;
        let mut distances = Vec::with_capacity(self.nodes);
        distances.push(0);
        if let Some(cost) = self.uniform {
            // The first edge to each node is the one that gave it its number.
            for node in 0..self.nodes {
                let known =
                    self.edges(node).map(|edge| edge.to + 1).fold(distances.len(), usize::max);
                distances.resize(known, distances[node] + PathCost::from(cost));
                budget.tick(10)?;
            }
            return Ok(distances);
        }
        distances.resize(self.nodes, PathCost::MAX);
        let mut queue = BinaryHeap::from([Reverse((0, 0))]);
        while let Some(Reverse((distance, node))) = queue.pop() {
            for Edge { to, cost } in self.edges(node) {
                let through = distance + PathCost::from(cost);
                if through < distances[to] {
                    distances[to] = through;
                    queue.push(Reverse((through, to)));
                }
            }
            budget.tick(100 + 5 * self.edges(node).len() as Work)?;
        }
        Ok(distances)
    }

    /// Marks each node from which a marked one can be reached, along edges that `counts` accepts.
    pub(super) fn mark_ancestors(
        &self,
        marked: &mut [bool],
        counts: impl Fn(usize, Edge) -> bool + Copy,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        // A few sweeps up and down settle most spaces, and cost less than reversing the edges.
        for is_downward in [true, false, true, false] {
            let mut has_changed = false;
            for index in 0..self.nodes {
                let node = if is_downward { self.nodes - 1 - index } else { index };
                let leads_on = |edge: Edge| marked[edge.to] && counts(node, edge);
                if !marked[node] && self.edges(node).any(leads_on) {
                    (marked[node], has_changed) = (true, true);
                }
                budget.tick(10)?;
            }
            if !has_changed {
                return Ok(());
            }
        }
        u32::try_from(self.edge_count()).map_err(|_| Stop::Memory)?;
        budget.reserve(self.edge_count() * size_of::<u32>())?;
        let edges = (0..self.nodes).filter(|&node| !marked[node]).flat_map(|node| {
            let edges = self.edges(node).filter(move |&edge| counts(node, edge));
            edges.map(move |edge| (edge.to, node as u32))
        });
        let sources = Lists::grouped(self.nodes, edges);
        let mut agenda = (0..self.nodes).filter(|&node| marked[node]).collect_vec();
        while let Some(node) = agenda.pop() {
            let found = sources[node].iter().map(|&source| source as usize);
            agenda.extend(found.filter(|&source| !std::mem::replace(&mut marked[source], true)));
            budget.tick(20 + 5 * sources[node].len() as Work)?;
        }
        Ok(())
    }

    /// Counts the paths from node 0 to the ends, along edges that `counts` accepts. `is_used`
    /// marks the nodes on such paths.
    pub(super) fn count_paths(
        &self,
        is_used: &[bool],
        is_end: &[bool],
        counts: impl Fn(usize, Edge) -> bool + Copy,
        budget: &mut Budget,
    ) -> Result<PlanCount, Stop> {
        let targets = |node| {
            let edges =
                self.edges(node).filter(move |&edge| is_used[edge.to] && counts(node, edge));
            edges.map(|edge| edge.to)
        };
        // Few nodes are used, as a rule, so only they get a counter.
        let (mut place, mut used) = (vec![0_u32; self.nodes], 0);
        for node in is_used.iter().positions(|&is_used| is_used) {
            (place[node], used) = (used as u32, used + 1);
        }
        budget.reserve(used * (size_of::<u128>() + size_of::<u32>()))?;
        let (mut paths, mut waiting) = (vec![0_u128; used], vec![0_u32; used]);
        for node in is_used.iter().positions(|&is_used| is_used) {
            targets(node).for_each(|target| waiting[place[target] as usize] += 1);
            budget.tick(50)?;
        }
        paths[0] = 1;
        let (mut ready, mut total) = (Vec::from_iter((waiting[0] == 0).then_some(0)), 0_u128);
        while let Some(node) = ready.pop() {
            let here = paths[place[node] as usize];
            total = total.saturating_add(if is_end[node] { here } else { 0 });
            for target in targets(node) {
                let there = place[target] as usize;
                paths[there] = paths[there].saturating_add(here);
                waiting[there] -= 1;
                ready.extend((waiting[there] == 0).then_some(target));
            }
            budget.tick(100)?;
        }
        // The nodes of a cycle wait for each other for ever.
        Ok(match total {
            _ if waiting.iter().any(|&edges| edges > 0) => PlanCount::Infinite,
            u128::MAX => PlanCount::Vast,
            total => PlanCount::Exactly(total),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn graph(nodes: impl Iterator<Item = Vec<usize>>) -> Graph {
        let mut graph = Graph::new(Some(1));
        nodes.for_each(|to| graph.push(&to.iter().map(|&to| Edge { to, cost: 1 }).collect_vec()));
        graph
    }

    #[test]
    fn marks_travel_along_a_path_that_zigzags_through_the_numbers() {
        // 1 leads to 10,000, which leads to 2, which leads to 9,999, and so on inwards to 5,001.
        let next = |node| match node {
            0 => (1..=10_001).collect(),
            5_001 | 10_001 => vec![],
            1..5_001 => vec![10_001 - node],
            _ => vec![10_002 - node],
        };
        let mut marked = (0..10_002).map(|node| node == 5_001).collect_vec();
        let graph = graph((0..10_002).map(next));
        graph.mark_ancestors(&mut marked, |_, _| true, &mut Budget::default()).unwrap();
        assert_eq!(marked.iter().positions(|marked| !marked).collect_vec(), [10_001]);
    }

    #[test]
    fn counts_are_exact_or_say_that_they_are_not() {
        for (length, count) in [(127, PlanCount::Exactly(1 << 127)), (128, PlanCount::Vast)] {
            let graph = graph((0..length).map(|node| vec![node + 1; 2]).chain([vec![]]));
            let is_end = (0..=length).map(|node| node == length).collect_vec();
            let (all, budget) = (vec![true; is_end.len()], &mut Budget::default());
            assert_eq!(graph.count_paths(&all, &is_end, |_, _| true, budget), Ok(count));
        }
    }
}
