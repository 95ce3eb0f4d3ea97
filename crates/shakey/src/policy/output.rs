//! The answer of a search for a policy, as text and as the fields of a JSON object.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};

use super::{Guarantee, Policy, PolicyOutcome, PolicyRule};
use crate::printable;

impl Policy {
    /// As in a policy file.
    pub fn fields(&self) -> Value {
        let rule = |PolicyRule { when, step }: &PolicyRule| json!({"when": when, "do": step});
        let mut fields = json!({
            "version": 1,
            "guarantee": self.guarantee.name(),
            "goal_probability": self.goal_probability.map(|chance| chance.value()),
        });
        fields["policy"] = self.rules.iter().map(rule).collect();
        fields
    }
}

/// One line for each rule, and then a comment on what they achieve.
impl Display for Policy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for PolicyRule { when, step } in &self.rules {
            let when = if when.is_empty() { "(and)".into() } else { when.join(" ") };
            writeln!(f, "{}", printable(&format!("when {when} do {step}")))?;
        }
        let rules = if self.rules.len() == 1 { "rule" } else { "rules" };
        let (guarantee, count) = (self.guarantee.name(), self.rules.len());
        writeln!(f, "; {guarantee} policy of {count} {rules}; the first that matches applies")
    }
}

impl PolicyOutcome {
    /// The fields of the command line's JSON answer.
    pub fn fields(&self) -> Value {
        match self {
            Self::Unsolvable { is_goal_reachable, dead_end, .. } => json!({
                "goal_reachable": is_goal_reachable,
                "dead_end": dead_end,
                "message": self.impossibility(),
            }),
            _ => self.policy().map_or(json!({}), Policy::fields),
        }
    }

    fn impossibility(&self) -> Option<&'static str> {
        let Self::Unsolvable { wanted, is_goal_reachable, .. } = self else { return None };
        Some(match (is_goal_reachable, wanted) {
            (false, _) => "there is no policy: not even a lucky run reaches the goal",
            (true, Guarantee::Strong) => {
                "there is no strong policy, but a lucky run can still reach the goal"
            }
            (true, _) => {
                "there is no strong-cyclic policy, but a lucky run can still reach the goal"
            }
        })
    }
}

impl Display for PolicyOutcome {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.policy().iter().try_for_each(|policy| policy.fmt(f))?;
        self.impossibility().iter().try_for_each(|why| writeln!(f, "; unsolvable: {why}"))?;
        match self {
            Self::Unsolvable { dead_end: Some(literals), .. } => {
                writeln!(f, "; one dead end: {}", printable(&literals.join(" ")))
            }
            Self::Stopped(stop, Some(_)) => writeln!(f, "; unfinished: {stop}"),
            _ => Ok(()),
        }
    }
}
