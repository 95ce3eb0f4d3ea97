//! The first states of a policy's graph, for drawing.

use shakey_budget::{MILLISECOND, Work};
use shakey_validate::policy::{self as lifted, Branch, Situation};

use super::Policy;
use super::solve::literal_text;
use crate::{Budget, Error, Problem};

const ALLOWANCE: Work = 200 * MILLISECOND;

/// A state that a policy reaches, or several that it cannot tell apart.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyNode {
    /// Whether the goal holds.
    pub is_goal: bool,
    /// The index of the rule that is followed; `None` if none matches or its step does not apply.
    pub rule: Option<usize>,
    /// The chance of reaching the goal from here, if it is known exactly.
    pub chance: Option<f64>,
    /// The outcomes of the rule's step, likeliest first.
    pub edges: Vec<PolicyEdge>,
}

/// One outcome of a step.
#[derive(Clone, Debug, PartialEq)]
pub struct PolicyEdge {
    /// The index of the next node, which may be beyond the list.
    pub to: usize,
    /// The outcomes of a `oneof` count as equally likely.
    pub probability: f64,
    /// The literals that become true.
    pub changes: Vec<String>,
}

impl Problem {
    /// Up to 200 nodes of the graph of `policy`, breadth first from the initial state.
    pub fn policy_graph(
        &self,
        policy: &Policy,
        budget: &mut Budget,
    ) -> Result<Vec<PolicyNode>, Error> {
        let checked = lifted::check(self.model(), &self.resolve(policy)?, ALLOWANCE, budget)?;
        let edge = |(branch, to): (Branch, usize)| PolicyEdge {
            to,
            probability: branch.probability.expect("a graph's outcomes are listed"),
            changes: branch.changes.iter().map(|it| literal_text(self.model(), it)).collect(),
        };
        let node = |Situation { is_goal, rule, chance, branches }| PolicyNode {
            is_goal,
            rule,
            chance,
            edges: branches.into_iter().map(edge).collect(),
        };
        Ok(checked.sketch.into_iter().map(node).collect())
    }
}
