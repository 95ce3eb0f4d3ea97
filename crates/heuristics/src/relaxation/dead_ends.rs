//! Finds the few facts that make a state a dead end (Muise, McIlraith and Beck 2012).
//!
//! One variable after another is given all its values at once. If the relaxed task still misses
//! the goal, that variable does not matter. Each trial goes on from what the earlier ones reached.

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Variables};

use super::{Node, Relaxation};

impl Relaxation {
    /// Some of `facts` that keep the goal out of reach wherever they hold, if the relaxation can
    /// tell. There must be one for each variable that is not derived.
    pub fn dead_end(
        &self,
        variables: &Variables,
        facts: &[FactId],
        budget: &mut Budget,
    ) -> Result<Option<Vec<FactId>>, Stop> {
        let mut closure = Closure {
            graph: self,
            unmet: self.bodies.iter().map(|body| body.len() as u32).collect(),
            is_reached: vec![false; self.node_count()],
            trail: Vec::new(),
        };
        budget.tick(self.bodies.len() as Work)?;
        if !closure.admits(facts.iter().map(|fact| fact.raw()).chain([self.truth]), budget)? {
            return Ok(None);
        }
        let mut culprits = Vec::new();
        for &fact in facts {
            if !closure.admits(variables.facts(variables.var(fact)).map(FactId::raw), budget)? {
                culprits.push(fact);
            }
        }
        Ok(Some(culprits))
    }
}

/// What the relaxed task reaches from some nodes.
struct Closure<'a> {
    graph: &'a Relaxation,
    unmet: Vec<u32>,
    is_reached: Vec<bool>,
    trail: Vec<Node>,
}

impl Closure<'_> {
    /// Adds `nodes`, unless the goal would then be reached.
    fn admits(
        &mut self,
        nodes: impl Iterator<Item = Node>,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let Self { graph, unmet, is_reached, trail } = self;
        let mut is_news = |node: &Node| !std::mem::replace(&mut is_reached[*node as usize], true);
        trail.clear();
        trail.extend(nodes.filter(&mut is_news));
        let (mut next, mut reads) = (0, 0);
        while let Some(&node) = trail.get(next) {
            for &rule in &graph.readers[node as usize] {
                unmet[rule as usize] -= 1;
                if unmet[rule as usize] == 0 {
                    trail.extend(graph.heads[rule as usize].iter().copied().filter(&mut is_news));
                }
            }
            (next, reads) = (next + 1, reads + graph.readers[node as usize].len());
        }
        budget.tick((10 + 5 * next + 3 * reads) as Work)?;
        let has_goal = graph.goal.iter().all(|&goal| is_reached[goal as usize]);
        if has_goal {
            for &node in trail.iter() {
                is_reached[node as usize] = false;
                graph.readers[node as usize].iter().for_each(|&rule| unmet[rule as usize] += 1);
            }
        }
        Ok(!has_goal)
    }
}
