//! Among the policies that attain the lower bounds, one whose successful runs cost least on average
//! (Teichteil-Königsbuch 2012).

use std::collections::VecDeque;

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};

use super::bounds::Interval;
use super::mdp::{Mdp, Node};

/// A relative difference between two values that rounding can explain.
const TIE: f64 = 1e-9;
/// Costs are iterated from above, since from below a circle of free steps would look best.
const DEAR: f64 = 1e20;

/// A choice for each node that has a chance.
pub struct Strategy {
    pub choices: Vec<Option<usize>>,
    /// Those nodes, each after one that its choice can lead to.
    pub order: Vec<usize>,
    /// The expected cost from the start, if iteration has settled on it.
    pub cost: Option<f64>,
}

/// Whether `choice` gives up none of its node's chance.
fn conserves(mdp: &Mdp, values: &[Interval], choice: usize) -> bool {
    match values[mdp.owners[choice]] {
        Interval { is_sure: true, .. } => mdp.successors(choice).all(|to| values[to].is_sure),
        Interval { lower, .. } => {
            lower > 0.0 && mdp.mean(choice, |to| values[to].lower) >= lower * (1.0 - TIE)
        }
    }
}

impl Strategy {
    /// Uses only choices that are `offered`, and spends at most `allowance` on the cost.
    pub fn new(
        mdp: &Mdp,
        values: &[Interval],
        offered: impl Fn(usize) -> bool,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        budget.tick(8 * mdp.work())?;
        let allowed =
            (0..mdp.owners.len()).map(|c| offered(c) && conserves(mdp, values, c)).collect_vec();
        let mut any = Self::towards_the_goal(mdp, &allowed, &vec![None; mdp.nodes.len()]);
        let cost =
            budget.attempt(allowance, |budget| any.improve(mdp, values, &allowed, budget))?;
        let proper = Self::towards_the_goal(mdp, &allowed, &any.choices);
        Ok(Self { cost: cost.filter(|_| proper.choices == any.choices), ..proper })
    }

    /// For each node, whether a run from the start can come there.
    pub fn reachable(&self, mdp: &Mdp) -> Vec<bool> {
        let (mut pending, mut is_reached) = (vec![0], vec![false; mdp.nodes.len()]);
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_reached[node], true) {
                pending.extend(self.choices[node].into_iter().flat_map(|c| mdp.successors(c)));
            }
        }
        is_reached
    }

    /// Works back from the goal, so that no run can circle for ever. It departs from the `preferred`
    /// choices only where it must.
    fn towards_the_goal(mdp: &Mdp, allowed: &[bool], preferred: &[Option<usize>]) -> Self {
        let predecessors = mdp.predecessors();
        let (mut choices, mut order) = (vec![None; mdp.nodes.len()], Vec::new());
        let offer = |node: usize, queue: &mut VecDeque<usize>| {
            for &choice in predecessors[node].iter().filter(|&&choice| allowed[choice]) {
                match preferred[mdp.owners[choice]] == Some(choice) {
                    true => queue.push_front(choice),
                    false => queue.push_back(choice),
                }
            }
        };
        let mut queue = VecDeque::new();
        mdp.nodes.iter().positions(|node| *node == Node::Goal).for_each(|n| offer(n, &mut queue));
        while let Some(choice) = queue.pop_front() {
            let node = mdp.owners[choice];
            if choices[node].is_none() {
                choices[node] = Some(choice);
                order.push(node);
                offer(node, &mut queue);
            }
        }
        Self { choices, order, cost: None }
    }

    /// Value iteration, with each outcome weighted by its chance of success.
    fn improve(
        &mut self,
        mdp: &Mdp,
        values: &[Interval],
        allowed: &[bool],
        budget: &mut Budget,
    ) -> Result<f64, Stop> {
        let mut costs = vec![0.0; mdp.nodes.len()];
        self.order.iter().for_each(|&node| costs[node] = DEAR);
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for &node in &self.order {
                budget.tick(10 + 10 * mdp.choices(node).len() as Work)?;
                for choice in mdp.choices(node).filter(|&choice| allowed[choice]) {
                    let (mut total, mut chance) = (0.0, 0.0);
                    for edge in &mdp.edges[choice] {
                        let weight = edge.probability * values[edge.to].lower;
                        total += weight * (edge.cost + costs[edge.to]);
                        chance += weight;
                    }
                    if total / chance < costs[node] * (1.0 - TIE) - TIE {
                        (costs[node], self.choices[node]) = (total / chance, Some(choice));
                        has_moved = true;
                    }
                }
            }
        }
        Ok(costs[0])
    }
}
