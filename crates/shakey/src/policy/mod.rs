//! Policies, for tasks with `oneof` or `probabilistic` effects.

mod chance;
mod determinise;
mod file;
mod graph;
mod output;
mod simulate;
mod solve;
mod validate;

pub use determinise::Determinisation;
pub use graph::{PolicyEdge, PolicyNode};
pub use shakey_validate::policy::{Mean, Proportion, Trials};
pub use simulate::{SimulateOptions, Simulation};
pub use solve::{PolicyOptions, PolicyOutcome, PolicySearch};
pub use validate::{FailingRun, PolicyValidation, Turn};

/// What to do in each state: the step of the first rule whose literals all hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// In order of precedence.
    pub rules: Vec<PolicyRule>,
    /// What following it is proved to achieve.
    pub guarantee: Guarantee,
    /// The chance that it reaches the goal, if that is known.
    pub goal_probability: Option<Probability>,
    /// Proved, by a search for the best chance: no policy has a better one than this.
    pub best_possible: Option<f64>,
    /// The mean cost of the runs that reach the goal, if that is known exactly.
    pub expected_cost: Option<f64>,
    /// The mean reward of all runs, if the task has rewards and that is known exactly.
    pub expected_reward: Option<f64>,
    /// Whether it is only the best so far of a search for the best chance, which had more to do.
    pub is_cut_short: bool,
}

/// One line of a [`Policy`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PolicyRule {
    /// Literals, such as `(at car home)` and `(not (flat car))`.
    pub when: Vec<String>,
    /// An action with its arguments, such as `(drive car home shop)`.
    pub step: String,
}

/// What a [`Policy`] achieves, the weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guarantee {
    /// Some runs may never reach the goal.
    Partial,
    /// The goal stays within reach. A run gets there unless some outcome is shunned for ever.
    StrongCyclic,
    /// Every run reaches the goal, and none visits a state twice.
    Strong,
}

/// A probability, and how well it is known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Probability {
    /// Computed over all the states that matter.
    Exact(f64),
    /// Proved to be no lower.
    AtLeast(f64),
    /// The share of some trials, and its 95% confidence interval.
    Estimate(f64, [f64; 2]),
}

impl Policy {
    /// Rules of which nothing is known but `guarantee`.
    pub fn new(rules: Vec<PolicyRule>, guarantee: Guarantee) -> Self {
        Self {
            rules,
            guarantee,
            goal_probability: (guarantee > Guarantee::Partial).then_some(Probability::Exact(1.0)),
            best_possible: None,
            expected_cost: None,
            expected_reward: None,
            is_cut_short: false,
        }
    }

    /// Whether it is proved that no policy has a better chance, by more than one part in a million.
    pub fn is_likeliest(&self) -> bool {
        match self.goal_probability {
            Some(Probability::Exact(chance) | Probability::AtLeast(chance)) => {
                chance >= self.best_possible.unwrap_or(1.0) * (1.0 - 1e-6)
            }
            Some(Probability::Estimate(..)) | None => false,
        }
    }
}

impl Guarantee {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Partial, Self::StrongCyclic, Self::Strong];

    /// The word, such as `strong-cyclic`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Partial => "partial",
            Self::StrongCyclic => "strong-cyclic",
            Self::Strong => "strong",
        }
    }
}

impl Probability {
    /// The number alone.
    pub fn value(self) -> f64 {
        let (Self::Exact(value) | Self::AtLeast(value) | Self::Estimate(value, _)) = self;
        value
    }

    /// `exact`, `lower-bound` or `estimate`.
    pub fn kind(self) -> &'static str {
        match self {
            Self::Exact(_) => "exact",
            Self::AtLeast(_) => "lower-bound",
            Self::Estimate(..) => "estimate",
        }
    }
}
