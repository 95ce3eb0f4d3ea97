//! Goals that are far from the initial state, or just out of reach.

use fastrand::Rng;
use itertools::Itertools;
use shakey_pddl::Model;

use super::{Features, chance, list};
use crate::{GroundAtom, StateSpace};

type Literal<'a> = (&'a GroundAtom, bool);

const CANDIDATES: usize = 12;

/// The literals of a goal: of several candidates, the one that breadth-first search meets last.
pub fn literals(
    rng: &mut Rng,
    model: &Model,
    space: &StateSpace,
    features: Features,
) -> Vec<String> {
    let states = &space.states;
    // Literals drawn from one state can all hold. Those from two may not.
    let sources = if chance(rng, 40) { 2 } else { 1 };
    let candidate = |_| {
        let mut literals: Vec<Literal> = Vec::new();
        for source in 0..sources {
            let state =
                &states[rng.usize(if source == 0 { states.len() / 2 } else { 0 }..states.len())];
            let gained = state.difference(&states[0]).map(|atom| (atom, true));
            let lost = states[0].difference(state).map(|atom| (atom, false));
            let changes = gained.chain(lost.filter(|_| features.negation));
            literals.extend(rng.choose_multiple(changes, 4 / sources));
        }
        literals
    };
    let first_met = |literals: &Vec<Literal>| {
        let meets = |state: &crate::State| {
            literals.iter().all(|&(atom, value)| state.contains(atom) == value)
        };
        states.iter().position(meets).unwrap_or(usize::MAX)
    };
    let text = |((predicate, arguments), value): Literal| {
        let atom = model.ground_text(&model.predicates[*predicate].name, arguments);
        if value { atom } else { list("not", [atom]) }
    };
    let best = (0..CANDIDATES).map(candidate).max_by_key(first_met);
    best.into_iter().flatten().map(text).collect_vec()
}
