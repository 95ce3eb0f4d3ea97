//! Collects the rules of a relaxed task, and indexes them.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop};
use shakey_task::{Cost, FactReader, Lists, OpId};

use super::factor::Choices;
use super::{Node, Relaxation, explore};
use crate::Costs;

pub(super) struct Rules {
    bodies: Lists<Node>,
    costs: Vec<Cost>,
    heads: Vec<(u32, Node, OpId)>,
    /// The rules by body and cost, if they are merged.
    known: Option<HashTable<u32>>,
    body: Vec<Node>,
    pub(super) truth: Node,
    pub(super) node_count: Node,
}

impl Rules {
    pub(super) fn new(facts: Node, capacity: Option<usize>) -> Self {
        Self {
            bodies: Lists::default(),
            costs: Vec::new(),
            heads: Vec::new(),
            known: capacity.map(HashTable::with_capacity),
            body: Vec::new(),
            truth: facts,
            node_count: facts + 1,
        }
    }

    /// Returns the rule, unless it would have no head.
    pub(super) fn add(
        &mut self,
        body: impl IntoIterator<Item = Node>,
        heads: impl IntoIterator<Item = Node>,
        cost: Cost,
        op: OpId,
    ) -> Option<u32> {
        let mut heads = heads.into_iter().peekable();
        heads.peek()?;
        self.body.clear();
        self.body.extend(body);
        self.body.sort_unstable();
        self.body.dedup();
        if self.body.is_empty() {
            self.body.push(self.truth);
        }
        let Self { bodies, costs, known, body, .. } = self;
        let key = |rule: u32| (&bodies[rule as usize], costs[rule as usize]);
        let rule = known.as_mut().map_or(costs.len() as u32, |known| {
            let (hash, rehash) = (FxBuildHasher.hash_one((&body[..], cost)), |&rule: &u32| {
                FxBuildHasher.hash_one(key(rule))
            });
            *known
                .entry(hash, |&rule| key(rule) == (body, cost), rehash)
                .or_insert(costs.len() as u32)
                .get()
        });
        if rule as usize == costs.len() {
            bodies.push(body.iter().copied());
            costs.push(cost);
        }
        self.heads.extend(heads.map(|head| (rule, head, op)));
        Some(rule)
    }

    pub(super) fn new_node(&mut self) -> Node {
        self.node_count += 1;
        self.node_count - 1
    }

    pub(super) fn len(&self) -> usize {
        self.costs.len()
    }

    /// As [`Relaxation::size`], but with any heads that were added twice.
    pub(super) fn size(&self) -> usize {
        self.bodies.items().len() + self.heads.len()
    }

    pub(super) fn finish(
        self,
        costs: Costs,
        op_costs: Vec<Cost>,
        goal: Vec<Node>,
        facts: FactReader,
        budget: &mut Budget,
    ) -> Result<Relaxation, Stop> {
        budget.tick(10 * self.heads.len() as u64)?;

        let Rules { bodies, costs: rule_costs, heads, node_count, truth, .. } = self;
        let heads = Lists::grouped(
            bodies.len(),
            heads.iter().map(|&(rule, node, op)| (rule as usize, (node, op))),
        );
        let (mut nodes_by_rule, mut head_ops) = (Lists::default(), Vec::new());
        let mut last_rule = vec![usize::MAX; node_count as usize];
        for (rule, heads) in heads.iter().enumerate() {
            let distinct = heads.iter().filter(|(node, _)| {
                std::mem::replace(&mut last_rule[*node as usize], rule) != rule
            });
            nodes_by_rule.push(distinct.map(|&(node, op)| {
                head_ops.push(op);
                node
            }));
        }
        budget.tick(5 * bodies.items().len() as u64)?;
        let uses = bodies
            .iter()
            .zip(0..)
            .flat_map(|(body, rule)| body.iter().map(move |&node| (node as usize, rule)));
        Ok(Relaxation {
            readers: Lists::grouped(node_count as usize, uses),
            counters: bodies
                .iter()
                .zip(rule_costs)
                .map(|(body, cost)| explore::counter(cost, body.len()))
                .collect(),
            bodies,
            heads: nodes_by_rule,
            head_ops,
            costs,
            op_costs,
            goal,
            facts,
            truth,
            subgoals: None,
            choices: Choices::after(node_count),
        })
    }
}
