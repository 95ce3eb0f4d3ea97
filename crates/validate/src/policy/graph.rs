//! The states that a policy reaches, with those lumped together that it cannot tell apart.
//!
//! Each node knows the atoms that are read at it or at any node after it. A state that agrees with
//! a node on those atoms has the same future, and need not be expanded. What a node reads is known
//! only when everything after it has been explored, so states are lumped on trust, and are opened
//! again if that turns out wrong. The result is a probabilistic bisimulation: it is exact.

use std::collections::{BTreeSet, VecDeque};
use std::hash::BuildHasher;

use fixedbitset::FixedBitSet;
use indexmap::IndexSet;
use itertools::{EitherOrBoth, Itertools};
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakey_budget::{Budget, Stop, Work};

use super::player::{AtomId, Flips, Payoff, Player};

/// How many earlier nodes a state is compared with. To miss its twin only costs time.
const CANDIDATES: usize = 64;

/// The initial state is node 0, and nodes are numbered as they are met.
pub struct Graph {
    pub nodes: Vec<Node>,
    pub states: IndexSet<Flips, FxBuildHasher>,
    open: VecDeque<usize>,
    /// Nodes whose reads their parents have yet to learn.
    grown: BTreeSet<usize>,
    /// Expanded nodes, by the hash of their rule and of the atoms that they read themselves.
    similar: FxHashMap<u64, Vec<usize>>,
    constant_reads: FixedBitSet,
    rule_reads: FxHashMap<usize, FixedBitSet>,
}

#[derive(Default)]
pub struct Node {
    pub kind: Kind,
    reads: FixedBitSet,
    parents: Vec<usize>,
}

#[derive(Default)]
pub enum Kind {
    #[default]
    Open,
    Goal,
    NoRule,
    /// The step of the first rule that matches does not apply.
    Inapplicable,
    /// This rule is followed.
    Acts(usize, Vec<Edge>),
    /// It has the future of that node, which acts.
    Like(usize),
}

pub struct Edge {
    pub to: usize,
    pub probability: f64,
    pub payoff: Payoff,
}

impl Graph {
    /// Explores breadth first. The nodes that `allowance` does not stretch to stay open.
    pub fn new(player: &mut Player, allowance: Work, budget: &mut Budget) -> Result<Self, Stop> {
        let mut graph = Self {
            nodes: Vec::new(),
            states: IndexSet::default(),
            open: VecDeque::new(),
            grown: BTreeSet::new(),
            similar: FxHashMap::default(),
            constant_reads: player.constant_reads(),
            rule_reads: FxHashMap::default(),
        };
        graph.node(Flips::default());
        let end = budget.work().saturating_add(allowance);
        while !graph.open.is_empty() && budget.work() < end {
            budget.attempt(end - budget.work(), |budget| {
                while let Some(&node) = graph.open.front() {
                    graph.visit(node, player, budget)?;
                    graph.open.pop_front();
                }
                Ok(())
            })?;
            graph.settle(player, budget)?;
        }
        Ok(graph)
    }

    pub fn is_complete(&self) -> bool {
        self.open.is_empty()
    }

    /// The node that stands for `node`.
    pub fn resolve(&self, node: usize) -> usize {
        if let Kind::Like(twin) = self.nodes[node].kind { twin } else { node }
    }

    pub fn edges(&self, node: usize) -> &[Edge] {
        if let Kind::Acts(_, edges) = &self.nodes[node].kind { edges } else { &[] }
    }

    /// The nodes from which one of the `ends` can be reached.
    pub fn ancestors(&self, ends: impl Fn(&Kind) -> bool) -> FixedBitSet {
        let mut pending: Vec<_> = self.nodes.iter().positions(|node| ends(&node.kind)).collect();
        let mut found = FixedBitSet::with_capacity(self.nodes.len());
        while let Some(node) = pending.pop() {
            if !found.put(node) {
                pending.extend(&self.nodes[node].parents);
            }
        }
        found
    }

    /// Whether `state` has the future of `node`, as far as that is known.
    pub fn is_like(&self, state: &[AtomId], node: usize, player: &Player) -> bool {
        let reads = &self.nodes[node].reads;
        differences(state, &self.states[node]).all(|atom| !player.is_among(atom, reads))
    }

    fn node(&mut self, state: Flips) -> usize {
        let (node, is_new) = self.states.insert_full(state);
        if is_new {
            self.nodes.push(Node::default());
            self.open.push_back(node);
        }
        node
    }

    /// Decides the kind of an open node. If it is stopped, the graph stays as it was.
    fn visit(&mut self, node: usize, player: &mut Player, budget: &mut Budget) -> Result<(), Stop> {
        player.enter(&self.states[node], budget)?;
        let mut reads = self.constant_reads.clone();
        self.nodes[node].kind = if player.is_goal(budget)? {
            Kind::Goal
        } else if let Some(rule) = player.rule(|atom| reads.grow_and_insert(atom), budget)? {
            let rules = player.rules;
            let of_step = || player.step_reads(&rules[rule].step);
            reads.union_with(self.rule_reads.entry(rule).or_insert_with(of_step));
            self.follow(rule, node, &reads, player, budget)?
        } else {
            Kind::NoRule
        };
        self.nodes[node].reads.union_with(&reads);
        self.grown.extend([node, self.resolve(node)]);
        Ok(())
    }

    fn follow(
        &mut self,
        rule: usize,
        node: usize,
        reads: &FixedBitSet,
        player: &mut Player,
        budget: &mut Budget,
    ) -> Result<Kind, Stop> {
        let state = self.states[node].clone();
        let read = state.iter().filter(|&&atom| player.is_among(atom, reads)).collect_vec();
        let key = FxBuildHasher.hash_one((rule, read));
        for &twin in self.similar.get(&key).into_iter().flatten().rev().take(CANDIDATES) {
            budget.tick(30 + 2 * state.len() as Work)?;
            let is_same_rule =
                matches!(self.nodes[twin].kind, Kind::Acts(other, _) if other == rule);
            if is_same_rule && self.is_like(&state, twin, player) {
                self.nodes[twin].parents.push(node);
                return Ok(Kind::Like(twin));
            }
        }
        let rules = player.rules;
        let Ok(outcomes) = player.outcomes(&rules[rule].step, budget)? else {
            return Ok(Kind::Inapplicable);
        };
        budget.tick(1000 + outcomes.len() as Work * (500 + 10 * state.len() as Work))?;
        self.similar.entry(key).or_default().push(node);
        let edges = outcomes.into_iter().map(|outcome| {
            let to = self.node(differences(&state, &outcome.flips).collect());
            self.nodes[to].parents.push(node);
            // An old node may have nothing new to tell, but this parent has not heard it.
            self.grown.insert(to);
            Edge { to, probability: outcome.probability, payoff: outcome.payoff }
        });
        Ok(Kind::Acts(rule, edges.collect()))
    }

    /// Passes reads back to parents, and opens each lumped node that proves to differ.
    fn settle(&mut self, player: &Player, budget: &mut Budget) -> Result<(), Stop> {
        while let Some(node) = self.grown.pop_last() {
            let reads = self.nodes[node].reads.clone();
            let mut parents = std::mem::take(&mut self.nodes[node].parents);
            budget.tick((1 + parents.len() as Work) * (100 + reads.len() as Work / 32))?;
            parents.retain(|&parent| {
                if matches!(self.nodes[parent].kind, Kind::Like(_))
                    && !self.is_like(&self.states[parent], node, player)
                {
                    self.nodes[parent].kind = Kind::Open;
                    self.open.push_back(parent);
                    return false;
                }
                if !reads.is_subset(&self.nodes[parent].reads) {
                    self.nodes[parent].reads.union_with(&reads);
                    self.grown.insert(parent);
                }
                true
            });
            self.nodes[node].parents = parents;
        }
        Ok(())
    }
}

/// The atoms that are in just one of two ascending lists.
pub fn differences<'a>(a: &'a [AtomId], b: &'a [AtomId]) -> impl Iterator<Item = AtomId> + 'a {
    a.iter().merge_join_by(b, Ord::cmp).filter_map(|found| match found {
        EitherOrBoth::Left(&atom) | EitherOrBoth::Right(&atom) => Some(atom),
        EitherOrBoth::Both(..) => None,
    })
}
