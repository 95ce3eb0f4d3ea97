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
}

impl Features {
    /// Every feature.
    pub fn all() -> Self {
        Self::each(|| true)
    }

    /// A subset, from nearly none to nearly all.
    pub fn random(seed: u64) -> Self {
        // Inverted, so that a task drawn from the same seed is independent of its features.
        let mut rng = Rng::with_seed(!seed);
        let share = rng.u8(10..100);
        Self::each(|| super::chance(&mut rng, share))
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
        }
    }
}
