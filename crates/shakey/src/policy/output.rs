//! The answer of a search for a policy, as text and as the fields of a JSON object.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};
use shakey_pddl::counted;

use super::file::VERSION;
use super::{Guarantee, Policy, PolicyOutcome, PolicyRule, Probability};
use crate::json::merge;
use crate::printable;

pub(super) const CUT_SHORT: &str = "a limit cut the search short, so there may be a better policy";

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
            "goal_probability": self.goal_probability.map(|chance| tidy_chance(chance.value())),
            "probability_kind": self.goal_probability.map(Probability::kind),
        });
        if let Some(Probability::Estimate(_, interval)) = self.goal_probability {
            fields["probability_interval"] = json!(interval.map(tidy_chance));
        }
        let known = [
            ("best_possible", self.best_possible.map(tidy_chance)),
            ("expected_cost", self.expected_cost.map(tidy)),
            ("expected_reward", self.expected_reward.map(tidy)),
        ];
        for (name, value) in known.into_iter().filter(|(_, value)| value.is_some()) {
            fields[name] = value.into();
        }
        if self.is_cut_short {
            fields["search_cut_short"] = true.into();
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
            ("best possible", ceiling.map(|it| format!("at most {}", short_chance(it)))),
            ("expected cost", self.expected_cost.map(short)),
            ("expected reward", self.expected_reward.map(short)),
            ("unfinished", self.is_cut_short.then(|| CUT_SHORT.into())),
        ];
        figures.into_iter().filter_map(|(name, text)| Some((name, text?))).collect()
    }
}

impl Display for Probability {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exact(value) => write!(f, "exactly {}", short_chance(value)),
            Self::AtLeast(value) => write!(f, "at least {}", short_chance(value)),
            Self::Estimate(value, interval) => {
                f.write_str(&estimate(value, Some(interval), rounded_chance))
            }
        }
    }
}

/// `value`, without the noise in its last digits.
pub(super) fn tidy(value: f64) -> f64 {
    rounded(value, 12)
}

/// Likewise for a probability.
pub(super) fn tidy_chance(chance: f64) -> f64 {
    rounded_chance(chance, 12)
}

/// `value`, with as many digits as a reader wants.
fn short(value: f64) -> String {
    text(rounded(value, 6))
}

/// Likewise for a probability.
pub(super) fn short_chance(chance: f64) -> String {
    text(rounded_chance(chance, 6))
}

fn text(value: f64) -> String {
    if value != 0.0 && value.abs() < 1e-6 { format!("{value:e}") } else { value.to_string() }
}

/// As in `about 0.65 (95%: 0.62 to 0.68)`.
pub(super) fn estimate(
    value: f64,
    interval: Option<[f64; 2]>,
    round: fn(f64, usize) -> f64,
) -> String {
    let range = |[low, high]: [f64; 2]| format!(" (95%: {} to {})", round(low, 4), round(high, 4));
    format!("about {}{}", round(value, 4), interval.map_or(String::new(), range))
}

/// To significant `digits`, so that nothing becomes 0.
pub(super) fn rounded(value: f64, digits: usize) -> f64 {
    format!("{value:.*e}", digits - 1).parse().expect("a float reads its own text")
}

/// With more digits where a risk would otherwise vanish.
pub(super) fn rounded_chance(chance: f64, digits: usize) -> f64 {
    (digits..=17).map(|digits| rounded(chance, digits)).find(|&it| it < 1.0).unwrap_or(1.0)
}

/// One line for each rule, and then a comment on what they achieve.
impl Display for Policy {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for PolicyRule { when, step } in &self.rules {
            let when = if when.is_empty() { "(and)".into() } else { when.join(" ") };
            writeln!(f, "{}", printable(&format!("when {when} do {step}")))?;
        }
        let (guarantee, rules) = (self.guarantee.name(), counted(self.rules.len(), "rule"));
        writeln!(f, "; {guarantee} policy of {rules}; the first that matches applies")?;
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
