//! The states that the search has met, and the process among them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_search::registry::{Registry, StateId, hash};
use shakey_task::State;

use super::bounds::{Interval, SURE};
use super::mdp::{Edge, Mdp, Node};
use super::setting::{Guide, Setting};
use crate::ActId;

pub struct Envelope<'a> {
    pub setting: &'a Setting<'a>,
    pub mdp: Mdp,
    /// The action of each choice.
    pub actions: Vec<ActId>,
    /// Of each node.
    pub values: Vec<Interval>,
    /// The share of its chance that a frontier state is guessed to lose with each step to go.
    /// Only at 0 are the upper values true bounds.
    doubt: f64,
    expanded: usize,
    registry: Registry,
    guide: Guide<'a>,
}

impl<'a> Envelope<'a> {
    pub fn new(setting: &'a Setting, doubt: f64, budget: &mut Budget) -> Result<Self, Stop> {
        let mut envelope = Self {
            setting,
            mdp: Mdp::default(),
            actions: Vec::new(),
            values: Vec::new(),
            doubt,
            expanded: 0,
            registry: Registry::new(setting.space, 0),
            guide: setting.guide(),
        };
        envelope.node(&setting.instance.start, budget)?;
        Ok(envelope)
    }

    pub fn doubt(&self) -> f64 {
        self.doubt
    }

    /// Starts the upper values afresh.
    pub fn set_doubt(&mut self, doubt: f64) {
        self.doubt = doubt;
        for (node, value) in self.mdp.nodes.iter().zip(&mut self.values) {
            value.upper = first_value(node, doubt).upper;
        }
    }

    pub fn state(&self, node: usize) -> State {
        self.setting.space.loaded(self.registry.packed(node as StateId))
    }

    /// Grows by half, or until the work reaches `end`, and returns whether it grew.
    ///
    /// It takes the frontier states that are nearest to the start. `detours` says how far each
    /// choice of a node counts as leading, or that it is not worth following.
    pub fn grow(
        &mut self,
        end: Work,
        detours: impl Fn(&Self, usize) -> Vec<Option<f64>>,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let (before, mut is_seen) = (self.expanded, Vec::new());
        // The bits of floats that are not negative sort as the floats do.
        let mut queue = BinaryHeap::from([Reverse((0, 0))]);
        while let Some(Reverse((distance, node))) = queue.pop() {
            is_seen.resize(self.mdp.nodes.len(), false);
            if std::mem::replace(&mut is_seen[node], true) {
                continue;
            } else if let Node::Frontier(_) = self.mdp.nodes[node] {
                let is_enough = self.expanded > before + before / 2 + 64 || budget.work() >= end;
                if is_enough && self.expanded > before {
                    break;
                }
                self.expand(node, budget)?;
            }
            budget.tick(200 + 100 * self.mdp.choices(node).len() as Work)?;
            for (choice, detour) in self.mdp.choices(node).zip(detours(self, node)) {
                let Some(detour) = detour else { continue };
                for edge in
                    self.mdp.edges[choice].iter().filter(|e| is_seen.get(e.to) != Some(&true))
                {
                    // An unlikely outcome matters less.
                    let length = 0.01 + detour - 0.3 * edge.probability.ln();
                    queue.push(Reverse(((f64::from_bits(distance) + length).to_bits(), edge.to)));
                }
            }
        }
        Ok(self.expanded > before)
    }

    /// Gives a frontier node its choices.
    pub fn expand(&mut self, node: usize, budget: &mut Budget) -> Result<(), Stop> {
        let (Setting { task, space, .. }, state) = (self.setting, self.state(node));
        let (first, mut child) = (self.actions.len(), State::default());
        for action in task.applicable(space, &state, &mut Vec::new()).sorted_unstable() {
            let mut edges = Vec::new();
            for op in task.outcomes(action) {
                budget.tick(self.setting.step_work())?;
                budget.counts.generated += 1;
                space.successor(&state, op, &mut child);
                let (to, cost) = (self.node(&child, budget)?, space.cost(&state, op).into());
                edges.push(Edge { to, probability: task.probabilities[op], cost });
            }
            retry_until_moved(node, &mut edges);
            if !edges.is_empty() {
                self.actions.push(action);
                self.mdp.owners.push(node);
                self.mdp.edges.push(edges);
            }
        }
        self.mdp.nodes[node] = Node::Expanded(first..self.actions.len());
        self.expanded += 1;
        budget.counts.expanded += 1;
        Ok(())
    }

    fn node(&mut self, state: &State, budget: &mut Budget) -> Result<usize, Stop> {
        let (id, is_new) = self.registry.insert(state.packed(), hash(state.packed()), budget)?;
        if is_new {
            let node = match self.setting.instance.is_goal(state) {
                true => Node::Goal,
                false => self.guide.estimate(state, budget)?.map_or(Node::Dead, Node::Frontier),
            };
            self.values.push(first_value(&node, self.doubt));
            self.mdp.nodes.push(node);
        }
        Ok(id as usize)
    }
}

fn first_value(node: &Node, doubt: f64) -> Interval {
    match node {
        Node::Goal => SURE,
        Node::Dead => Interval::up_to(0.0),
        Node::Frontier(steps) => Interval::up_to((1.0 - doubt).powi(1000.min(*steps) as i32)),
        Node::Expanded(_) => Interval::up_to(1.0),
    }
}

/// A policy repeats an action that has changed nothing, so such outcomes only add to the cost.
fn retry_until_moved(node: usize, edges: &mut Vec<Edge>) {
    let wasted: f64 = edges.extract_if(.., |e| e.to == node).map(|e| e.probability * e.cost).sum();
    let moving: f64 = edges.iter().map(|edge| edge.probability).sum();
    for edge in edges {
        edge.probability /= moving;
        edge.cost += wasted / moving;
    }
}
