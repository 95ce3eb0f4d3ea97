//! Policies, for tasks with `oneof` or `probabilistic` effects.

mod determinise;
mod output;
mod solve;

pub use determinise::Determinisation;
pub use solve::{PolicyOptions, PolicyOutcome, PolicySearch};

/// What to do in each state: the step of the first rule whose literals all hold.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// In order of precedence.
    pub rules: Vec<PolicyRule>,
    /// What following it is proved to achieve.
    pub guarantee: Guarantee,
    /// The chance that it reaches the goal, if that is known.
    pub goal_probability: Option<Probability>,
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
    /// The share of some trials.
    Estimate(f64),
}

impl Guarantee {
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
        let (Self::Exact(value) | Self::AtLeast(value) | Self::Estimate(value)) = self;
        value
    }
}
