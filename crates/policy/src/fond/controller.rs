//! A graph of partial states, each with an action and a successor for each of its outcomes.
//!
//! Two invariants make it a proof. In *any* state that satisfies a node's condition, the action
//! applies, and each linked outcome leads to a state that satisfies its target's condition. And
//! each node's intended outcome is linked to a node of lower rank, down to the goal. So once all
//! outcomes are linked, the nodes in order of rank are a strong-cyclic policy.
//!
//! A node keeps the state for which it was made, and its condition is a growing part of that.

use index_vec::{IndexVec, define_index_type};
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, OpId, PathCost, Space, State};

use crate::{Matcher, Regression, Rule, Uncertain};

/// No more nodes than this are listed once a limit has passed.
const MAX_DRAFT: usize = 5_000;

define_index_type! { pub(super) struct NodeId = u32; }

/// One outcome of a node's action.
#[derive(Clone, Copy)]
pub(super) struct Edge {
    pub from: NodeId,
    pub outcome: OpId,
}

struct Node {
    state: State,
    when: Vec<FactId>,
    /// `None` where the goal holds.
    intended: Option<OpId>,
    /// The cost and the number of the steps to the goal, if all goes as intended.
    rank: PathCost,
    /// For each outcome.
    targets: Vec<Option<NodeId>>,
    /// The edges that lead here, and some that once did.
    sources: Vec<Edge>,
    is_alive: bool,
    is_visited: bool,
}

pub(super) struct Controller<'a> {
    pub task: &'a Uncertain,
    pub space: &'a Space<'a>,
    regression: Regression<'a>,
    nodes: IndexVec<NodeId, Node>,
    matcher: Matcher<'a>,
    /// Facts that edges must deliver, and that their nodes do not yet ask for. Only a stop leaves any.
    owed: Vec<(Edge, Vec<FactId>)>,
}

impl<'a> Controller<'a> {
    pub(super) fn new(task: &'a Uncertain, space: &'a Space<'a>) -> Self {
        let (regression, matcher) = (Regression::new(space), Matcher::new(space));
        Self { task, space, regression, nodes: IndexVec::new(), matcher, owed: Vec::new() }
    }

    /// The node of lowest rank whose condition holds in `state`. Every goal state has one.
    pub(super) fn find(&mut self, state: &State) -> Option<NodeId> {
        let (found, goal) = (self.best(state), &self.task.query.goal);
        if found.is_some_and(|node| self.nodes[node].intended.is_none())
            || !self.space.layout.all_hold(state, goal)
        {
            return found;
        }
        let when = self.regression.support(goal.clone(), state);
        Some(self.push(state.clone(), when, None, 0))
    }

    /// The work of one [`Self::find`], roughly.
    pub(super) fn find_work(&self) -> Work {
        200 + 4 * self.space.task.variables.len() as Work + self.space.advance_work()
    }

    /// A new node for `state`, from which the outcome `intended` leads to `next`.
    pub(super) fn add(&mut self, state: State, intended: OpId, next: NodeId) -> NodeId {
        let when = self.regression.regress(&self.nodes[next].when, &state, intended);
        let rank = self.nodes[next].rank + PathCost::from(self.space.cost(&state, intended)) + 1;
        let from = self.push(state, when, Some(intended), rank);
        self.attach(Edge { from, outcome: intended }, next);
        from
    }

    /// Links an open edge to a node whose condition holds in its [`Self::successor`].
    pub(super) fn link(
        &mut self,
        edge: Edge,
        target: NodeId,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        self.attach(edge, target);
        self.owed.push((edge, self.nodes[target].when.clone()));
        self.settle(budget)
    }

    /// Passes needs back from node to node. An edge that does not deliver them is opened again.
    fn settle(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        while let Some((Edge { from, outcome }, needs)) = self.owed.pop() {
            let Node { state, when, .. } = &mut self.nodes[from];
            let mut news = self.regression.preimage(&needs, state, outcome);
            news.retain(|fact| when.binary_search(fact).is_err());
            when.extend(&news);
            when.sort();
            let sources = if news.is_empty() { Vec::new() } else { self.sources(from) };
            for &source in &sources {
                if self.space.layout.all_hold(&self.successor(source), &news) {
                    self.owed.push((source, news.clone()));
                } else if self.detach(source) {
                    self.remove(source.from);
                }
            }
            let checks = sources.len() as Work * (100 + self.space.advance_work());
            budget.tick(200 + 20 * needs.len() as Work + checks)?;
        }
        Ok(())
    }

    /// Removes `node`, and all whose way to the goal leads through it.
    pub(super) fn remove(&mut self, node: NodeId) {
        let mut doomed = vec![node];
        while let Some(node) = doomed.pop() {
            self.nodes[node].is_alive = false;
            for source in self.sources(node) {
                doomed.extend(self.detach(source).then_some(source.from));
            }
        }
    }

    /// Prepares for a new round of [`Self::visit`].
    pub(super) fn sweep(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.settle(budget)?;
        self.nodes.iter_mut().for_each(|node| node.is_visited = false);
        self.matcher.retain(|node| self.nodes[node].is_alive);
        budget.tick((5 * self.nodes.len() + self.space.task.variables.fact_count()) as Work)
    }

    /// On the first visit to `from`, pushes its edges, and the intended one last.
    pub(super) fn visit(&mut self, from: NodeId, edges: &mut Vec<Edge>) {
        let Node { intended, is_visited, .. } = &mut self.nodes[from];
        if let (Some(intended), false) = (*intended, std::mem::replace(is_visited, true)) {
            let others = self.siblings(intended).rev().filter(|&other| other != intended);
            edges.extend(others.chain([intended]).map(|outcome| Edge { from, outcome }));
        }
    }

    pub(super) fn is_alive(&self, node: NodeId) -> bool {
        self.nodes[node].is_alive
    }

    pub(super) fn state(&self, node: NodeId) -> &State {
        &self.nodes[node].state
    }

    /// Where `edge` leads from its node's own state.
    pub(super) fn successor(&self, edge: Edge) -> State {
        self.space.after(self.state(edge.from), edge.outcome)
    }

    pub(super) fn target(&self, edge: Edge) -> Option<NodeId> {
        self.nodes[edge.from].targets[self.place(edge.outcome)]
    }

    /// The condition that the action of `edge` was meant to bring about.
    pub(super) fn intended(&self, edge: Edge) -> &[FactId] {
        let outcome = self.nodes[edge.from].intended.expect("a node with an edge has an action");
        let target = self.target(Edge { outcome, ..edge }).expect("intended outcomes are linked");
        &self.nodes[target].when
    }

    /// The rules that `start` leads to, and whether they are closed and without a cycle.
    pub(super) fn rules(&self, start: &State) -> (Vec<Rule>, bool) {
        // The longest way to the goal, which is `None` while the node is on the stack.
        let mut heights: IndexVec<_, Option<Option<u32>>> = vec![None; self.nodes.len()].into();
        let mut stack = Vec::from_iter(self.best(start).map(|root| (root, false)));
        let (mut reached, mut is_strong) = (Vec::new(), true);
        while let Some((node, is_finished)) = stack.pop() {
            let targets = self.nodes[node].targets.iter();
            if is_finished {
                let below = targets.map(|target| heights[(*target)?]?);
                is_strong &= below.clone().all(|height| height.is_some());
                heights[node] = Some(Some(below.flatten().max().map_or(0, |height| height + 1)));
                reached.push(node);
            } else if heights[node].is_none() {
                heights[node] = Some(None);
                stack.push((node, true));
                stack.extend(targets.flatten().map(|&target| (target, false)));
            }
        }
        // In this order, every outcome or at least the intended one leads to an earlier rule.
        let height = |node: NodeId| heights[node].filter(|_| is_strong);
        reached.sort_unstable_by_key(|&node| (height(node), self.nodes[node].rank, node));
        (self.unshadowed(&reached), is_strong)
    }

    /// The rules after a stop, if the invariants hold and they can be listed at once.
    pub(super) fn draft(&self, start: &State) -> Option<Vec<Rule>> {
        (self.owed.is_empty() && self.nodes.len() <= MAX_DRAFT).then(|| self.rules(start).0)
    }

    /// The rules of `nodes`, without those whose condition implies that of an earlier one.
    fn unshadowed(&self, nodes: &[NodeId]) -> Vec<Rule> {
        let (mut rules, mut matcher) = (Vec::<Rule>::new(), Matcher::new(self.space));
        for Node { state, when, intended, .. } in nodes.iter().map(|&node| &self.nodes[node]) {
            let Some(intended) = intended else { continue };
            let implied = |fact: &FactId| when.binary_search(fact).is_ok();
            if !matcher.candidates(state).any(|earlier| rules[earlier].when.iter().all(implied)) {
                matcher.insert(rules.len(), when);
                rules.push(Rule { when: when.clone(), action: self.task.action(*intended) });
            }
        }
        rules
    }

    fn best(&self, state: &State) -> Option<NodeId> {
        let holds = |node: &Node| node.is_alive && self.space.layout.all_hold(state, &node.when);
        let found = self.matcher.candidates(state).filter(|&node| holds(&self.nodes[node]));
        found.min_by_key(|&node| (self.nodes[node].rank, node)).map(NodeId::new)
    }

    fn push(
        &mut self,
        state: State,
        when: Vec<FactId>,
        intended: Option<OpId>,
        rank: PathCost,
    ) -> NodeId {
        self.matcher.insert(self.nodes.len(), &when);
        let targets = vec![None; intended.map_or(0, |op| self.siblings(op).len())];
        let (sources, is_alive, is_visited) = (Vec::new(), true, false);
        self.nodes.push(Node {
            state,
            when,
            intended,
            rank,
            targets,
            sources,
            is_alive,
            is_visited,
        })
    }

    fn attach(&mut self, edge: Edge, target: NodeId) {
        let place = self.place(edge.outcome);
        self.nodes[edge.from].targets[place] = Some(target);
        self.nodes[target].sources.push(edge);
    }

    /// Opens `edge`. True if it was the intended one, without which its node cannot stay.
    fn detach(&mut self, edge: Edge) -> bool {
        let place = self.place(edge.outcome);
        self.nodes[edge.from].targets[place] = None;
        self.nodes[edge.from].intended == Some(edge.outcome)
    }

    fn sources(&mut self, node: NodeId) -> Vec<Edge> {
        let mut sources = std::mem::take(&mut self.nodes[node].sources);
        sources.retain(|&edge| self.is_alive(edge.from) && self.target(edge) == Some(node));
        self.nodes[node].sources.clone_from(&sources);
        sources
    }

    fn siblings(
        &self,
        outcome: OpId,
    ) -> impl ExactSizeIterator<Item = OpId> + DoubleEndedIterator + use<> {
        self.task.outcomes(self.task.action(outcome))
    }

    fn place(&self, outcome: OpId) -> usize {
        outcome.index() - self.siblings(outcome).next().map_or(0, OpId::index)
    }
}
