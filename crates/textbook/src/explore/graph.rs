//! Questions about a graph whose nodes are numbered breadth first from node 0.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Cost, Lists, Operators, PathCost};

use crate::record::PlanCount;

/// An edge is an index into the items of `targets`.
pub(super) struct Graph {
    pub(super) targets: Lists<u32>,
    costs: Costs,
}

enum Costs {
    Uniform(Cost),
    ByEdge(Vec<Cost>),
}

impl Graph {
    pub(super) fn new(operators: &Operators) -> Self {
        let costs = match operators.costs.iter().all_equal_value() {
            Ok(&cost) if operators.surcharges.items().is_empty() => Costs::Uniform(cost),
            _ => Costs::ByEdge(Vec::new()),
        };
        Self { targets: Lists::default(), costs }
    }

    pub(super) fn push_cost(&mut self, cost: Cost) {
        if let Costs::ByEdge(costs) = &mut self.costs {
            costs.push(cost);
        }
    }

    pub(super) fn cost(&self, edge: usize) -> PathCost {
        match &self.costs {
            Costs::Uniform(cost) => (*cost).into(),
            Costs::ByEdge(costs) => costs[edge].into(),
        }
    }

    pub(super) fn target(&self, edge: usize) -> usize {
        self.targets.items()[edge] as usize
    }

    /// The cost of a cheapest path to each node.
    pub(super) fn distances(&self, budget: &mut Budget) -> Result<Vec<PathCost>, Stop> {
        let mut distances = vec![0];
        if let Costs::Uniform(cost) = self.costs {
            // The first edge to each node is the one that gave it its number.
            for (node, targets) in self.targets.iter().enumerate() {
                let known = targets.iter().max().map_or(0, |&last| last as usize + 1);
                distances
                    .resize(known.max(distances.len()), distances[node] + PathCost::from(cost));
                budget.tick(5 + targets.len() as Work)?;
            }
            return Ok(distances);
        }
        distances.resize(self.targets.len(), PathCost::MAX);
        let mut queue = BinaryHeap::from([Reverse((0, 0))]);
        while let Some(Reverse((distance, node))) = queue.pop() {
            for edge in self.targets.range(node) {
                let (target, through) = (self.target(edge), distance + self.cost(edge));
                if through < distances[target] {
                    distances[target] = through;
                    queue.push(Reverse((through, target)));
                }
            }
            budget.tick(100 + 5 * self.targets[node].len() as Work)?;
        }
        Ok(distances)
    }

    /// Marks each node from which a marked one can be reached, along edges that `counts` accepts.
    pub(super) fn mark_ancestors(
        &self,
        marked: &mut [bool],
        counts: impl Fn(usize, usize) -> bool + Copy,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        // A few sweeps up and down settle most spaces, and cost less than reversing the edges.
        let nodes = 0..self.targets.len();
        for is_downward in [true, false, true, false] {
            let mut has_changed = false;
            for index in nodes.clone() {
                let node = if is_downward { nodes.end - 1 - index } else { index };
                let leads_on = |edge| marked[self.target(edge)] && counts(node, edge);
                if !marked[node] && self.targets.range(node).any(leads_on) {
                    (marked[node], has_changed) = (true, true);
                }
                budget.tick(10)?;
            }
            if !has_changed {
                return Ok(());
            }
        }
        budget.reserve(size_of_val(self.targets.items()))?;
        let edges = nodes.clone().filter(|&node| !marked[node]).flat_map(|node| {
            let edges = self.targets.range(node).filter(move |&edge| counts(node, edge));
            edges.map(move |edge| (self.target(edge), node as u32))
        });
        let sources = Lists::grouped(nodes.end, edges);
        let mut agenda = nodes.filter(|&node| marked[node]).collect_vec();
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
        counts: impl Fn(usize, usize) -> bool + Copy,
        budget: &mut Budget,
    ) -> Result<PlanCount, Stop> {
        let targets = |node| {
            let is_taken = move |&edge: &usize| is_used[self.target(edge)] && counts(node, edge);
            self.targets.range(node).filter(is_taken).map(|edge| self.target(edge))
        };
        let mut waiting = vec![0_u32; is_used.len()];
        for node in is_used.iter().positions(|&is_used| is_used) {
            targets(node).for_each(|target| waiting[target] += 1);
            budget.tick(50)?;
        }
        budget.reserve(is_used.len() * size_of::<u128>())?;
        let (mut paths, mut total) = (vec![0_u128; is_used.len()], 0_u128);
        paths[0] = 1;
        let mut ready = Vec::from_iter((waiting[0] == 0).then_some(0));
        while let Some(node) = ready.pop() {
            total = total.saturating_add(if is_end[node] { paths[node] } else { 0 });
            for target in targets(node) {
                paths[target] = paths[target].saturating_add(paths[node]);
                waiting[target] -= 1;
                ready.extend((waiting[target] == 0).then_some(target));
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

    fn graph(targets: impl Iterator<Item = Vec<u32>>) -> Graph {
        Graph { targets: targets.collect(), costs: Costs::Uniform(1) }
    }

    #[test]
    fn marks_travel_along_a_path_that_zigzags_through_the_numbers() {
        // 1 leads to 20, which leads to 2, which leads to 19, and so on inwards to 11.
        let next = |node| match node {
            0 => (1..=21).collect(),
            11 | 21 => vec![],
            ..11 => vec![21 - node],
            _ => vec![22 - node],
        };
        let mut marked = (0..22).map(|node| node == 11).collect_vec();
        let graph = graph((0..22).map(next));
        graph.mark_ancestors(&mut marked, |_, _| true, &mut Budget::default()).unwrap();
        assert_eq!(marked, (0..22).map(|node| node != 21).collect_vec());
    }

    #[test]
    fn counts_are_exact_or_say_that_they_are_not() {
        for (length, count) in [(127, PlanCount::Exactly(1 << 127)), (128, PlanCount::Vast)] {
            let graph = graph((0..length).map(|node| vec![node + 1; 2]).chain([vec![]]));
            let is_end = (0..=length).map(|node| node == length).collect_vec();
            let all = vec![true; is_end.len()];
            assert_eq!(
                graph.count_paths(&all, &is_end, |_, _| true, &mut Budget::default()),
                Ok(count)
            );
        }
    }
}
