//! Widens a dead end into a region of them (after Muise, McIlraith and Beck 2012).
//!
//! One variable after another is given all its values at once, and if that puts the relaxed goal
//! within reach, then one value after another. Each trial goes on from what the earlier ones
//! reached. Any state made of facts that were reached is a dead end.

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Variables};

use super::{Node, Relaxation};

/// Single values are tried for about as long as this many evaluations take.
const PATIENCE: Work = 100;

impl Relaxation {
    /// If the relaxation shows `state` to be a dead end: facts that do not hold in it, of which
    /// every state with a plan has one. `state` has a fact for each variable that is not derived.
    pub fn exits(
        &self,
        variables: &Variables,
        state: &[FactId],
        budget: &mut Budget,
    ) -> Result<Option<Vec<FactId>>, Stop> {
        let mut closure = Closure::new(self);
        budget.tick((self.bodies.len() + self.node_count()) as Work)?;
        if !closure.admits(state.iter().map(|fact| fact.raw()).chain([self.truth]), budget)? {
            return Ok(None);
        }
        let mut exits = Vec::new();
        for values in state.iter().map(|&fact| variables.facts(variables.var(fact))) {
            if !closure.admits(values.clone().map(FactId::raw), budget)? {
                exits.extend(values);
            }
        }
        let end = budget.work() + PATIENCE * self.size() as Work;
        for &fact in &exits {
            if budget.work() < end {
                closure.admits([fact.raw()], budget)?;
            }
        }
        exits.retain(|fact| closure.marks[fact.index()] != Mark::Reached);
        Ok(Some(exits))
    }
}

/// What the relaxed task reaches from some nodes, which is never the whole goal.
struct Closure<'a> {
    graph: &'a Relaxation,
    /// For each rule.
    unmet: Vec<u32>,
    marks: Vec<Mark>,
    /// The nodes that the current trial has reached.
    trail: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Unreached,
    Reached,
    /// It would bring the goal with it.
    Fatal,
}

impl<'a> Closure<'a> {
    fn new(graph: &'a Relaxation) -> Self {
        let unmet = graph.bodies.iter().map(|body| body.len() as u32).collect();
        Self { graph, unmet, marks: vec![Mark::Unreached; graph.node_count()], trail: Vec::new() }
    }

    /// Adds `nodes`, unless the goal would then be reached.
    fn admits(
        &mut self,
        nodes: impl IntoIterator<Item = Node>,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let graph = self.graph;
        self.trail.clear();
        let mut is_safe = nodes.into_iter().all(|node| self.reach(node));
        let is_single = is_safe && self.trail.len() == 1;
        let (mut next, mut reads) = (0, 0);
        while let Some(&node) = self.trail.get(next).filter(|_| is_safe) {
            for &rule in &graph.readers[node as usize] {
                self.unmet[rule as usize] -= 1;
                if self.unmet[rule as usize] == 0 {
                    is_safe &= graph.heads[rule as usize].iter().all(|&head| self.reach(head));
                }
            }
            (next, reads) = (next + 1, reads + graph.readers[node as usize].len());
        }
        is_safe &= graph.goal.iter().any(|&goal| self.marks[goal as usize] != Mark::Reached);
        if !is_safe {
            let readers = self.trail[..next].iter().flat_map(|&node| &graph.readers[node as usize]);
            readers.for_each(|&rule| self.unmet[rule as usize] += 1);
            self.trail.iter().for_each(|&node| self.marks[node as usize] = Mark::Unreached);
            if is_single {
                self.marks[self.trail[0] as usize] = Mark::Fatal;
            }
        }
        budget.tick((10 + 5 * next + 3 * reads) as Work)?;
        Ok(is_safe)
    }

    /// False if `node` is fatal.
    fn reach(&mut self, node: Node) -> bool {
        let mark = &mut self.marks[node as usize];
        if *mark == Mark::Unreached {
            *mark = Mark::Reached;
            self.trail.push(node);
        }
        *mark == Mark::Reached
    }
}
