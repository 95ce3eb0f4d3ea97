//! Goals that are far from the initial state, or just out of reach.

use std::collections::BTreeSet;

use fastrand::Rng;
use shakey_pddl::{Model, Number};

use super::{Features, chance, list};
use crate::{GroundAtom, GroundFluent, Situation, StateSpace};

/// A way in which a state differs from the initial one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Literal<'a> {
    Gained(&'a GroundAtom),
    Lost(&'a GroundAtom),
    Exactly(&'a GroundFluent, Number),
    AtLeast(&'a GroundFluent, Number),
    AtMost(&'a GroundFluent, Number),
}

const CANDIDATES: usize = 12;

/// The literals of a goal: of several candidates, the one that breadth-first search meets last.
/// With them comes the number of steps to it.
pub fn literals(
    rng: &mut Rng,
    model: &Model,
    space: &StateSpace<Situation>,
    features: Features,
) -> (Vec<String>, Option<usize>) {
    let states = &space.states;
    // Literals drawn from one state can all hold. Those from two may not.
    let sources = if chance(rng, 40) { 2 } else { 1 };
    let candidate = |_| {
        let mut literals: Vec<Literal> = Vec::new();
        for source in 0..sources {
            let state =
                &states[rng.usize(if source == 0 { states.len() / 2 } else { 0 }..states.len())];
            let is_allowed =
                |literal: &Literal| features.negation || !matches!(literal, Literal::Lost(_));
            let changes = differences(&states[0], state).filter(is_allowed);
            literals.extend(rng.choose_multiple(changes, 4 / sources));
        }
        literals
    };
    let first_met = |literals: &Vec<Literal>| {
        let meets = |state: &Situation| literals.iter().all(|literal| literal.holds(state));
        states.iter().position(meets).unwrap_or(usize::MAX)
    };
    let best = (0..CANDIDATES).map(candidate).max_by_key(first_met).unwrap_or_default();
    (best.iter().map(|literal| literal.text(model)).collect(), depth(space, first_met(&best)))
}

/// The atoms and comparisons that are false at first, and true in some reachable state.
pub fn changes(model: &Model, space: &StateSpace<Situation>) -> Vec<String> {
    let all = space.states.iter().flat_map(|state| differences(&space.states[0], state));
    let positive: BTreeSet<_> =
        all.filter(|literal| !matches!(literal, Literal::Lost(_))).collect();
    positive.iter().map(|literal| literal.text(model)).collect()
}

fn differences<'a>(
    start: &'a Situation,
    state: &'a Situation,
) -> impl Iterator<Item = Literal<'a>> {
    let gained = state.atoms.difference(&start.atoms).map(Literal::Gained);
    let lost = start.atoms.difference(&state.atoms).map(Literal::Lost);
    let changed =
        state.values.iter().filter(|&(fluent, value)| start.values.get(fluent) != Some(value));
    gained.chain(lost).chain(changed.flat_map(|(fluent, &value)| {
        let bound = if start.values.get(fluent) < Some(&value) {
            Literal::AtLeast
        } else {
            Literal::AtMost
        };
        [Literal::Exactly(fluent, value), bound(fluent, value)]
    }))
}

/// The number of steps by which breadth-first search reaches `state`, if there is such a state.
fn depth(space: &StateSpace<Situation>, state: usize) -> Option<usize> {
    if state == 0 {
        return Some(0);
    }
    let first = space.transitions.iter().find(|transition| transition.target == state)?;
    Some(depth(space, first.source)? + 1)
}

impl Literal<'_> {
    fn holds(self, Situation { atoms, values, .. }: &Situation) -> bool {
        match self {
            Self::Gained(atom) => atoms.contains(atom),
            Self::Lost(atom) => !atoms.contains(atom),
            Self::Exactly(fluent, value) => values.get(fluent) == Some(&value),
            Self::AtLeast(fluent, bound) => values.get(fluent).is_some_and(|&value| value >= bound),
            Self::AtMost(fluent, bound) => values.get(fluent).is_some_and(|&value| value <= bound),
        }
    }

    fn text(self, model: &Model) -> String {
        let atom = |(id, arguments): &GroundAtom| {
            model.ground_text(&model.predicates[*id].name, arguments)
        };
        let compare = |symbol, (id, arguments): &GroundFluent, value: Number| {
            let (above, below) = (value.0.numer(), value.0.denom());
            let value =
                if 100 % below == 0 { value.to_string() } else { format!("(/ {above} {below})") };
            list(symbol, [model.ground_text(&model.functions[*id].name, arguments), value])
        };
        match self {
            Self::Gained(gained) => atom(gained),
            Self::Lost(lost) => list("not", [atom(lost)]),
            Self::Exactly(fluent, value) => compare("=", fluent, value),
            Self::AtLeast(fluent, bound) => compare(">=", fluent, bound),
            Self::AtMost(fluent, bound) => compare("<=", fluent, bound),
        }
    }
}
