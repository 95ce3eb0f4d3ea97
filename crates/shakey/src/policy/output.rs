//! The answer of a search for a policy, as text and as the fields of a JSON object.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};

use super::file::VERSION;
use super::{Guarantee, Policy, PolicyOutcome, PolicyRule, Probability};
use crate::json::merge;
use crate::printable;

impl Policy {
    /// As in a policy file.
    pub fn fields(&self) -> Value {
        let rule = |PolicyRule { when, step }: &PolicyRule| json!({"when": when, "do": step});
        let mut fields = merge(json!({"version": VERSION}), self.figures());
        fields["policy"] = self.rules.iter().map(rule).collect();
        fields
    }

    /// The fields that say what it achieves.
    pub(super) fn figures(&self) -> Value {
        let mut fields = json!({
            "guarantee": self.guarantee.name(),
            "goal_probability": self.goal_probability.map(|chance| tidy(chance.value())),
            "probability_kind": self.goal_probability.map(Probability::kind),
        });
        if let Some(Probability::Estimate(_, interval)) = self.goal_probability {
            fields["probability_interval"] = json!(interval.map(tidy));
        }
        let known = [
            ("best_possible", self.best_possible),
            ("expected_cost", self.expected_cost),
            ("expected_reward", self.expected_reward),
        ];
        for (name, value) in known.into_iter().filter(|(_, value)| value.is_some()) {
            fields[name] = value.map(tidy).into();
        }
        fields
    }

    /// Its chance, cost and reward in words, each with its name, as far as they are known.
    pub fn summary(&self) -> Vec<(&'static str, String)> {
        let chance = self.goal_probability.filter(|_| self.guarantee == Guarantee::Partial);
        let ceiling = self.best_possible.filter(|&it| it < 1.0 && !self.is_likeliest());
        let remark = if self.is_likeliest() { ", the best possible" } else { "" };
        let figures = [
            ("goal probability", chance.map(|chance| format!("{chance}{remark}"))),
            ("best possible", ceiling.map(|it| format!("at most {}", short(it)))),
            ("expected cost", self.expected_cost.map(short)),
            ("expected reward", self.expected_reward.map(short)),
        ];
        figures.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }
}

impl Display for Probability {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exact(value) => write!(f, "exactly {}", short(value)),
            Self::AtLeast(value) => write!(f, "at least {}", short(value)),
            Self::Estimate(value, interval) => f.write_str(&estimate(value, Some(interval))),
        }
    }
}

/// `value`, without the noise in its last digits.
pub(super) fn tidy(value: f64) -> f64 {
    rounded(value, 12)
}

/// `value`, with as many digits as a reader wants.
pub(super) fn short(value: f64) -> String {
    match rounded(value, 6) {
        tiny if tiny != 0.0 && tiny.abs() < 1e-6 => format!("{tiny:e}"),
        value => value.to_string(),
    }
}

/// As in `about 0.65 (95%: 0.62 to 0.68)`.
pub(super) fn estimate(value: f64, interval: Option<[f64; 2]>) -> String {
    let range =
        |[low, high]: [f64; 2]| format!(" (95%: {} to {})", rounded(low, 4), rounded(high, 4));
    format!("about {}{}", rounded(value, 4), interval.map_or(String::new(), range))
}

fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().expect("a float reads its own text")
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
        writeln!(f, "; {guarantee} policy of {count} {rules}; the first that matches applies")?;
        self.summary().iter().try_for_each(|(name, text)| writeln!(f, "; {name}: {text}"))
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
