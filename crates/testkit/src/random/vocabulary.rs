//! The names of a random task: types, objects, predicates and functions.

use fastrand::Rng;
use itertools::Itertools;

use super::{Features, chance, pick};

/// A type, with one bit for each declared type at or below it.
#[derive(Clone, Copy)]
pub struct Type {
    pub text: &'static str,
    bits: u8,
}

pub const HIERARCHY: &str = "(:types a b - object c d - a c - b)";
pub const OBJECT: Type = Type { text: "object", bits: 0b11111 };
const A: Type = Type { text: "a", bits: 0b1101 };
const B: Type = Type { text: "b", bits: 0b0110 };
const C: Type = Type { text: "c", bits: 0b0100 };
const D: Type = Type { text: "d", bits: 0b1000 };
const EITHER: Type = Type { text: "(either b d)", bits: B.bits | D.bits };

impl Type {
    /// A type at or below `self`; most often `self`.
    pub fn narrow(self, rng: &mut Rng, features: Features) -> Self {
        if features.typing && chance(rng, 15) { self.any_below(rng) } else { self }
    }

    pub fn random(rng: &mut Rng, features: Features) -> Self {
        if features.typing { OBJECT.any_below(rng) } else { OBJECT }
    }

    pub fn fits(self, wanted: Self) -> bool {
        self.bits & !wanted.bits == 0
    }

    fn any_below(self, rng: &mut Rng) -> Self {
        let types = [OBJECT, A, A, A, B, B, B, EITHER, EITHER, C, D];
        *pick(rng, &types.into_iter().filter(|ty| ty.fits(self)).collect_vec())
    }
}

/// An object or a variable.
#[derive(Clone)]
pub struct Term {
    pub name: String,
    pub ty: Type,
}

/// A predicate or a function.
pub struct Symbol {
    pub name: String,
    pub parameters: Vec<Type>,
}

/// Predicates meant to form a mutex group for each owner, such as `(at ?ball _)`, `(held ?ball)`.
pub struct Group {
    /// The type of every member's first parameter, if the group has owners.
    pub owner: Option<Type>,
    pub members: Vec<Symbol>,
}

pub struct Vocabulary {
    pub constants: Vec<Term>,
    pub objects: Vec<Term>,
    pub groups: Vec<Group>,
    /// Fluents outside the groups. The first has no parameters, so that it can be written anywhere.
    pub flags: Vec<Symbol>,
    pub statics: Vec<Symbol>,
    /// The derived predicates of each stratum.
    pub strata: Vec<Vec<Symbol>>,
    pub functions: Vec<Symbol>,
    /// The numeric fluents that conditions read. The first has no parameters.
    pub fluents: Vec<Symbol>,
    /// Whether the problem minimises `total-cost`.
    pub metric: bool,
}

impl Vocabulary {
    pub fn random(rng: &mut Rng, features: Features) -> Self {
        let count = if features.typing { rng.usize(3..=5) } else { rng.usize(2..=3) };
        let mut constants = (0..count)
            .map(|index| Term {
                name: format!("o{index}"),
                ty: if features.typing { *pick(rng, &[A, A, B, B, C, D]) } else { OBJECT },
            })
            .collect_vec();
        let objects = constants.split_off(if features.constants { rng.usize(1..=2) } else { 0 });
        let groups =
            (0..rng.usize(1..=2)).map(|index| Group::random(rng, features, index)).collect();
        let metric = features.costs && chance(rng, 90);

        let mut symbols = |wanted: bool, prefix: &str, most: usize, arities: &[usize]| {
            let count = if wanted { rng.usize(1..=most) } else { 0 };
            let symbol = |index| Symbol {
                name: format!("{prefix}{index}"),
                parameters: (0..*pick(rng, arities)).map(|_| Type::random(rng, features)).collect(),
            };
            (0..count).map(symbol).collect_vec()
        };
        let mut flags = symbols(true, "p", 2, &[0]);
        flags.extend(symbols(true, "q", 1, &[1]));
        let statics = symbols(features.static_predicates, "s", 2, &[0, 1, 2, 2, 2]);
        let strata = ["low", "high"]
            .map(|prefix| symbols(features.derived_predicates, prefix, 2, &[0, 0, 1, 1, 1, 2]))
            .into();
        let functions = symbols(features.costs && features.cost_functions, "f", 2, &[0, 1, 1, 2]);
        let functions = match functions {
            none if none.is_empty() => symbols(features.numeric_fluents, "f", 1, &[0, 1]),
            some => some,
        };
        let mut fluents = symbols(features.numeric_fluents, "x", 1, &[0]);
        fluents.extend(symbols(features.numeric_fluents, "y", 1, &[0, 0, 1]));
        Self { constants, objects, groups, flags, statics, strata, functions, fluents, metric }
    }

    /// The predicates that are not derived.
    pub fn basic(&self) -> impl Iterator<Item = &Symbol> {
        self.groups.iter().flat_map(|group| &group.members).chain(&self.flags).chain(&self.statics)
    }

    /// Every tuple of object names for `types`.
    pub fn tuples(&self, types: &[Type]) -> Vec<Vec<&str>> {
        let range = |&ty: &Type| {
            let all = self.constants.iter().chain(&self.objects);
            all.filter(move |object| object.ty.fits(ty)).map(|object| object.name.as_str())
        };
        types.iter().map(range).multi_cartesian_product().collect()
    }
}

impl Group {
    fn random(rng: &mut Rng, features: Features, group: usize) -> Self {
        let owner = chance(rng, 50).then(|| Type::random(rng, features));
        let count = rng.usize(1..=2);
        let member = |index| {
            let place = (index == 0 || chance(rng, 40)).then(|| Type::random(rng, features));
            let parameters = owner.into_iter().chain(place).collect();
            Symbol { name: format!("at{group}-{index}"), parameters }
        };
        Self { owner, members: (0..count).map(member).collect() }
    }
}
