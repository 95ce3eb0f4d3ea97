//! The parts of PDDL that a random task may use.

use fastrand::Rng;

/// Switches for [`random_task`](crate::random_task). The default is plain STRIPS.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Features {
    /// Types, with `either`, several parents and sometimes no objects.
    pub typing: bool,
    /// Objects named in the domain.
    pub constants: bool,
    /// `(= a b)`, and its negation.
    pub equality: bool,
    /// `not` in conditions.
    pub negation: bool,
    /// `or`.
    pub disjunction: bool,
    /// `imply`.
    pub implication: bool,
    /// `exists` and `forall` in conditions.
    pub quantifiers: bool,
    /// `when`.
    pub conditional_effects: bool,
    /// `forall` in effects.
    pub universal_effects: bool,
    /// Stratified and recursive rules.
    pub derived_predicates: bool,
    /// Predicates meant to stay unchanged. Others may do so by chance.
    pub static_predicates: bool,
    /// Whole action costs, zero and summed ones included. The switches below need this one.
    pub costs: bool,
    /// Costs such as 0.1.
    pub decimal_costs: bool,
    /// Costs from static functions, some of whose values are undefined.
    pub cost_functions: bool,
    /// Costs inside `when` and `forall`, where those are allowed.
    pub conditional_costs: bool,
    /// Fluents with finitely many values, changed by `increase`, `decrease` and `assign`. A
    /// comparison may stand wherever an atom may, so also under `not`, `or` and quantifiers.
    pub numeric_fluents: bool,
    /// Values such as 0.1. This switch and the next three need `numeric_fluents`.
    pub decimal_fluents: bool,
    /// Products and quotients of fluents, `scale-up` and `scale-down`.
    pub nonlinear: bool,
    /// Fluents without an initial value, and divisors that may be 0.
    pub undefined_values: bool,
    /// Updates inside `when` and `forall`, and several of one fluent in a step.
    pub conditional_updates: bool,
    /// Weighted sums of `total-time`, `total-cost` and a fluent that no step lowers, to be
    /// minimised or, when subtracted from a constant, maximised.
    pub metrics: bool,
    /// Metrics that a step can improve, or that read the last state, also non-linearly.
    pub arbitrary_metrics: bool,
    /// Hard trajectory constraints; quantified ones and those in the domain too.
    pub constraints: bool,
    /// Preferences in the goal. Any preferences bring a metric that weighs them.
    pub goal_preferences: bool,
    /// Preferences in preconditions.
    pub precondition_preferences: bool,
    /// Preferences in `:constraints`.
    pub constraint_preferences: bool,
    /// `oneof`, nested and under `when` and `forall` where those are allowed.
    pub oneof: bool,
    /// `probabilistic` likewise, with fractions and remainders. It takes the place of `oneof`.
    pub probabilistic: bool,
    /// Effects that lower `reward`, a `:goal-reward` and the metric `maximize (reward)`.
    pub rewards: bool,
}

impl Features {
    /// Every classical feature.
    pub fn all() -> Self {
        Self::each(|| true)
    }

    /// A subset of the classical features, from nearly none to nearly all.
    pub fn random(seed: u64) -> Self {
        // Inverted, so that a task drawn from the same seed is independent of its features.
        let mut rng = Rng::with_seed(!seed);
        let share = rng.u8(10..100);
        Self::each(|| super::chance(&mut rng, share))
    }

    /// Numeric fluents, with a subset of their variations, of metrics and of classical features.
    pub fn numeric(seed: u64) -> Self {
        let mut on = switches(seed);
        Self {
            numeric_fluents: true,
            decimal_fluents: on(40),
            nonlinear: on(40),
            undefined_values: on(35),
            conditional_updates: on(40),
            metrics: on(50),
            arbitrary_metrics: on(20),
            ..Self::random(seed)
        }
    }

    /// As [`Self::numeric`], but with no metric that would have to be compiled before grounding.
    pub fn groundable_numeric(seed: u64) -> Self {
        Self { metrics: false, arbitrary_metrics: false, ..Self::numeric(seed) }
    }

    /// Hard constraints, with a subset of the classical features.
    pub fn constraints(seed: u64) -> Self {
        Self { constraints: true, ..Self::random(seed) }
    }

    /// Preferences in at least one place, sometimes with hard constraints, and a linear metric.
    pub fn preferences(seed: u64) -> Self {
        let mut on = switches(seed);
        let (in_preconditions, in_constraints) = (on(40), on(50));
        Self {
            goal_preferences: on(50) || !(in_preconditions || in_constraints),
            precondition_preferences: in_preconditions,
            constraint_preferences: in_constraints,
            constraints: on(20),
            metrics: on(50),
            ..Self::random(seed)
        }
    }

    /// `oneof`, with a subset of the classical features.
    pub fn fond(seed: u64) -> Self {
        Self { oneof: true, ..Self::random(seed) }
    }

    /// `probabilistic`, sometimes with rewards, and a subset of the classical features.
    pub fn probabilistic(seed: u64) -> Self {
        Self { probabilistic: true, rewards: switches(seed)(25), ..Self::random(seed) }
    }

    pub(super) fn has_preferences(self) -> bool {
        self.goal_preferences || self.precondition_preferences || self.constraint_preferences
    }

    pub(super) fn is_uncertain(self) -> bool {
        self.oneof || self.probabilistic
    }

    fn each(mut on: impl FnMut() -> bool) -> Self {
        Self {
            typing: on(),
            constants: on(),
            equality: on(),
            negation: on(),
            disjunction: on(),
            implication: on(),
            quantifiers: on(),
            conditional_effects: on(),
            universal_effects: on(),
            derived_predicates: on(),
            static_predicates: on(),
            costs: on(),
            decimal_costs: on(),
            cost_functions: on(),
            conditional_costs: on(),
            ..Self::default()
        }
    }
}

/// Draws that are true with a chance in percent, and independent of the others from `seed`.
fn switches(seed: u64) -> impl FnMut(u8) -> bool {
    let mut rng = Rng::with_seed(!seed).fork();
    move |percent| super::chance(&mut rng, percent)
}
