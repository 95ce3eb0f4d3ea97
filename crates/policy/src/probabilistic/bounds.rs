//! Bounds on the best chance of reaching the goal, by interval iteration (Haddad and Monmege 2014).
//!
//! Iteration from above gets stuck in a trap: a set of states among which a run can circle for
//! ever, each vouching for the next. So each maximal end component is treated as one state, whose
//! choices are those that can leave it. Both bounds hold after any number of sweeps.
//!
//! Sweeps crawl in a loop that is seldom left, so a small one is solved by policy iteration.

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::Lists;
use shakey_validate::policy::Chain;

use super::mdp::{Mdp, Node};

/// A relative change that is lost in rounding.
const STILL: f64 = 1e-13;
/// A relative difference that rounding in elimination cannot explain.
const CLEAR: f64 = 1e-12;
/// The most classes that policy iteration is used on.
const SMALL: usize = 64;

/// What a node is worth at least and at most.
#[derive(Clone, Copy, PartialEq)]
pub struct Interval {
    pub lower: f64,
    pub upper: f64,
    /// Whether the goal is certain. A `lower` of 1 may be a matter of rounding.
    pub is_sure: bool,
}

impl Interval {
    pub fn up_to(upper: f64) -> Self {
        Self { lower: 0.0, upper, is_sure: false }
    }

    pub fn is_tight(self) -> bool {
        self.upper - self.lower <= 1e-7 * self.upper
    }
}

pub const SURE: Interval = Interval { lower: 1.0, upper: 1.0, is_sure: true };

/// The process with its end components collapsed into classes.
pub struct Quotient<'a> {
    mdp: &'a Mdp,
    predecessors: Lists<usize>,
    class_of: Vec<usize>,
    members: Lists<usize>,
    /// The choices that can leave each class.
    exits: Lists<usize>,
}

impl<'a> Quotient<'a> {
    pub fn new(mdp: &'a Mdp, budget: &mut Budget) -> Result<Self, Stop> {
        let predecessors = mdp.predecessors();
        let class_of = end_components(mdp, &predecessors, budget)?;
        let classes = class_of.iter().max().map_or(0, |last| last + 1);
        let members = class_of.iter().enumerate().map(|(node, &class)| (class, node));
        let exits = mdp.owners.iter().enumerate().map(|(choice, &node)| (class_of[node], choice));
        let exits = exits.filter(|&(class, c)| mdp.successors(c).any(|to| class_of[to] != class));
        let (members, exits) = (Lists::grouped(classes, members), Lists::grouped(classes, exits));
        budget.tick(6 * mdp.work())?;
        Ok(Self { mdp, predecessors, class_of, members, exits })
    }

    /// Tightens the values of the expanded nodes, with at most `sweeps` over each. When
    /// `allowance` is spent, the nodes that are left get one.
    pub fn tighten(
        &self,
        values: &mut [Interval],
        sweeps: usize,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (mdp, is_hopeful, is_risky) = (self.mdp, self.hopeful(), self.risky());
        let mut undecided = Vec::new();
        for (class, members) in self.members.iter().enumerate() {
            if !is_risky[class] {
                members.iter().for_each(|&node| values[node] = SURE);
            } else if !is_hopeful[members[0]] {
                members.iter().for_each(|&node| values[node] = Interval::up_to(0.0));
            } else if !self.exits[class].is_empty() {
                undecided.push(class);
            }
        }
        let blocks = mdp.components(|_| true, budget)?;
        let block_of = |&class: &usize| blocks[self.members[class][0]];
        // Later nodes tend to be nearer the goal.
        undecided.sort_by_cached_key(|class| (block_of(class), !self.members[*class][0]));
        let end = budget.work() + allowance;
        for block in undecided.chunk_by(|a, b| block_of(a) == block_of(b)) {
            for sweep in 1..=sweeps {
                let mut has_moved = false;
                for &class in block {
                    budget.tick(10 + 12 * self.exits[class].len() as Work)?;
                    has_moved |= self.back_up(class, values);
                }
                if !has_moved || block.len() == 1 || budget.work() > end {
                    break;
                } else if sweep == sweeps && block.len() <= SMALL {
                    self.solve(block, values, budget)?;
                }
            }
        }
        Ok(())
    }

    /// Moves the bounds of a strongly connected `block` to where sweeps would take them in the end.
    fn solve(
        &self,
        block: &[usize],
        values: &mut [Interval],
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (lower, _) = self.iterate_policies(block, |node| values[node].lower, budget)?;
        let (upper, is_best) = self.iterate_policies(block, |node| values[node].upper, budget)?;
        for (at, &class) in block.iter().enumerate() {
            for &node in &self.members[class] {
                values[node].lower = values[node].lower.max(lower[at]);
                if is_best {
                    values[node].upper = upper[at];
                }
            }
        }
        Ok(())
    }

    /// What a policy attains in each class of `block`, given the `worth` of the nodes outside, and
    /// whether it is surely the best. A tie leaves that open: a loop can multiply an unseen gain.
    fn iterate_policies(
        &self,
        block: &[usize],
        worth: impl Fn(usize) -> f64,
        budget: &mut Budget,
    ) -> Result<(Vec<f64>, bool), Stop> {
        let (mdp, outside) = (self.mdp, block.len());
        let place = |node: usize| block.iter().position(|&class| class == self.class_of[node]);
        let mut taken = block.iter().map(|&class| self.exits[class][0]).collect_vec();
        loop {
            let moves = taken.iter().enumerate().flat_map(|(at, &choice)| {
                mdp.edges[choice]
                    .iter()
                    .map(move |e| (at, place(e.to).unwrap_or(outside), e.probability))
            });
            let beyond = |to| if place(to).is_none() { worth(to) } else { 0.0 };
            let gain = |at: usize| taken.get(at).map_or(0.0, |&choice| mdp.mean(choice, beyond));
            let values = Chain::new(outside + 1, moves).totals(gain, budget)?;
            let (mut has_switched, mut is_best) = (false, true);
            for (at, &class) in block.iter().enumerate() {
                budget.tick(100 * self.exits[class].len() as Work)?;
                let (old, mut best) = (taken[at], values[at]);
                for &choice in self.exits[class].iter().filter(|&&choice| choice != old) {
                    let promise =
                        mdp.mean(choice, |to| place(to).map_or(worth(to), |at| values[at]));
                    is_best &= promise < best * (1.0 - CLEAR);
                    if promise > best * (1.0 + CLEAR) {
                        (taken[at], best, has_switched) = (choice, promise, true);
                    }
                }
            }
            if !has_switched {
                return Ok((values, is_best));
            }
        }
    }

    /// Returns whether that changed anything.
    fn back_up(&self, class: usize, values: &mut [Interval]) -> bool {
        let mut best = Interval::up_to(0.0);
        for &choice in &self.exits[class] {
            // An outcome that stays in the class allows another try.
            let (mut lower, mut upper, mut leaving) = (0.0, 0.0, 0.0);
            for edge in self.mdp.edges[choice].iter().filter(|e| self.class_of[e.to] != class) {
                lower += edge.probability * values[edge.to].lower;
                upper += edge.probability * values[edge.to].upper;
                leaving += edge.probability;
            }
            best.lower = best.lower.max(lower / leaving);
            best.upper = best.upper.max(upper / leaving);
        }
        let old = values[self.members[class][0]];
        self.members[class].iter().for_each(|&node| values[node] = best);
        best.lower - old.lower > STILL * best.lower
            || (best.upper - old.upper).abs() > STILL * best.upper
    }

    /// For each node, whether it has a way to the goal or to the frontier.
    fn hopeful(&self) -> Vec<bool> {
        let is_end = |node: &Node| matches!(node, Node::Goal | Node::Frontier(_));
        let mut pending = self.mdp.nodes.iter().positions(is_end).collect_vec();
        let mut is_hopeful = vec![false; self.mdp.nodes.len()];
        while let Some(node) = pending.pop() {
            if !std::mem::replace(&mut is_hopeful[node], true) {
                pending.extend(self.predecessors[node].iter().map(|&c| self.mdp.owners[c]));
            }
        }
        is_hopeful
    }

    /// For each class, whether every policy can end elsewhere than at the goal.
    fn risky(&self) -> Vec<bool> {
        let mut safe_exits = self.exits.iter().map(<[_]>::len).collect_vec();
        let is_goal = |class: usize| self.mdp.nodes[self.members[class][0]] == Node::Goal;
        let mut is_risky =
            (0..safe_exits.len()).map(|c| safe_exits[c] == 0 && !is_goal(c)).collect_vec();
        let mut pending = is_risky.iter().positions(|&is_risky| is_risky).collect_vec();
        let mut is_spoilt = vec![false; self.mdp.owners.len()];
        while let Some(class) = pending.pop() {
            for &choice in self.members[class].iter().flat_map(|&node| &self.predecessors[node]) {
                let from = self.class_of[self.mdp.owners[choice]];
                if !is_risky[from] && !std::mem::replace(&mut is_spoilt[choice], true) {
                    safe_exits[from] -= 1;
                    is_risky[from] = safe_exits[from] == 0;
                    pending.extend(is_risky[from].then_some(from));
                }
            }
        }
        is_risky
    }
}

/// Numbers the maximal end components, and gives each other node a number of its own.
fn end_components(
    mdp: &Mdp,
    predecessors: &Lists<usize>,
    budget: &mut Budget,
) -> Result<Vec<usize>, Stop> {
    let mut stays = vec![true; mdp.owners.len()];
    let mut staying = (0..mdp.nodes.len()).map(|node| mdp.choices(node).len()).collect_vec();
    let ends = staying.iter().positions(|&count| count == 0);
    let mut leaving = ends.flat_map(|node| &predecessors[node]).copied().collect_vec();
    loop {
        while let Some(choice) = leaving.pop() {
            if std::mem::replace(&mut stays[choice], false) {
                let node = mdp.owners[choice];
                staying[node] -= 1;
                leaving.extend(predecessors[node].iter().filter(|_| staying[node] == 0));
            }
        }
        let numbers = mdp.components(|choice| stays[choice], budget)?;
        let leaves = |&choice: &usize| {
            stays[choice]
                && mdp.successors(choice).any(|to| numbers[to] != numbers[mdp.owners[choice]])
        };
        leaving.extend((0..stays.len()).filter(leaves));
        if leaving.is_empty() {
            return Ok(numbers);
        }
    }
}
