//! A model in normal form: every condition is a [`Clause`], and effects are not nested.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use index_vec::{IndexSlice, IndexVec, define_index_type};
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use shakey_pddl::{ActionId, ObjectId, Span};

use super::{Amount, Inequality, Update};

define_index_type! {
    /// A place in a [`Binding`]: first one for each object, then one for each variable.
    pub struct Slot = u32;
}
define_index_type! {
    /// The model's predicates, then its functions twice, then any auxiliary relations.
    pub struct RelationId = u32;
}
define_index_type! { /** An index into the program's patterns. */ pub struct PatternId = u32; }

/// The object in each slot. Constants have slots too, so reading a term never branches.
pub type Binding = IndexSlice<Slot, [ObjectId]>;

/// A clause is split into at most this many cases.
const MAX_CASES: usize = 32;

/// A model in normal form.
#[derive(Debug, Default)]
pub struct Program {
    pub relations: IndexVec<RelationId, Relation>,
    /// The actions as declared, then the rules of the derived predicates.
    pub schemas: Vec<Schema>,
    pub goal: Clause,
    /// The clauses that [`Nested`] formulas refer to.
    pub clauses: Vec<Clause>,
    pub(super) patterns: IndexSet<Pattern, FxBuildHasher>,
    pub(super) domains: Vec<Domain>,
    pub(super) objects: usize,
    pub(super) functions: usize,
    /// The domain of each variable.
    pub(super) variables: Vec<usize>,
}

/// A set of tuples.
#[derive(Clone, Debug)]
pub struct Relation {
    pub kind: Kind,
    /// For each column, bounds on the objects that can ever be in it.
    pub(crate) columns: Vec<Extent>,
}

/// How a relation changes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Static,
    /// Actions add to it, but none deletes.
    Growing,
    Fluent,
    /// Rules of this stratum define it.
    Derived(u32),
}

/// A run of object ids.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Extent {
    pub first: u32,
    pub len: u32,
}

/// The objects that a variable ranges over.
#[derive(Debug)]
pub(super) struct Domain {
    pub objects: Vec<ObjectId>,
    pub members: FixedBitSet,
}

/// An action, or a rule, whose one effect adds its head.
#[derive(Debug)]
pub struct Schema {
    /// `None` for a rule.
    pub action: Option<ActionId>,
    pub parameters: Vec<Slot>,
    /// It has no variables of its own.
    pub precondition: Clause,
    /// Clauses whose disjunction is the precondition, with as little as possible left nested.
    pub cases: Vec<Clause>,
    /// The first is the unconditional one.
    pub effects: Vec<Effect>,
    pub span: Span,
}

/// What happens for each binding of the condition's variables that satisfies it.
#[derive(Clone, Debug, Default)]
pub struct Effect {
    pub condition: Clause,
    pub adds: Vec<Atom>,
    pub deletes: Vec<Atom>,
    pub costs: Vec<Amount>,
    pub updates: Vec<Update>,
    /// The atoms that say which fluents it updates.
    pub targets: Vec<Atom>,
}

/// There are `variables` for which all of the rest holds.
#[derive(Clone, Debug, Default)]
pub struct Clause {
    pub variables: Vec<Slot>,
    pub positive: Vec<(Atom, PatternId)>,
    pub negative: Vec<Atom>,
    pub equal: Vec<[Slot; 2]>,
    pub distinct: Vec<[Slot; 2]>,
    pub inequalities: Vec<Inequality>,
    pub nested: Vec<Nested>,
}

/// A disjunction of clauses, or its negation: "for all" is "there is no counterexample".
#[derive(Clone, Debug)]
pub struct Nested {
    pub negated: bool,
    /// Indices into [`Program::clauses`]; never empty.
    pub clauses: Range<usize>,
    /// The variables that it reads and does not bind.
    pub free: Vec<Slot>,
}

/// A relation applied to terms.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Atom {
    pub relation: RelationId,
    pub slots: Box<[Slot]>,
}

/// What a ground atom must look like to match an [`Atom`], whatever its variables are called.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(super) struct Pattern {
    pub relation: RelationId,
    pub columns: Box<[Column]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Column {
    Object(ObjectId),
    /// Any member of this domain.
    Variable(usize),
    /// The same object as in this earlier column.
    Repeat(usize),
}

impl Program {
    /// A binding with the constants in place.
    pub fn binding(&self) -> IndexVec<Slot, ObjectId> {
        let variables = self.variables.iter().map(|_| ObjectId::new(0));
        (0..self.objects).map(ObjectId::new).chain(variables).collect()
    }

    pub(crate) fn pattern_count(&self) -> usize {
        self.patterns.len()
    }

    pub fn is_static(&self, atom: &Atom) -> bool {
        self.relations[atom.relation].kind == Kind::Static
    }

    /// The variables among `slots`, each once.
    pub fn variables_among(&self, slots: impl IntoIterator<Item = Slot>) -> Vec<Slot> {
        let mut variables: Vec<_> = slots.into_iter().filter(|&s| s >= self.objects).collect();
        variables.sort_unstable();
        variables.dedup();
        variables
    }

    /// Rewrites `clause` as a disjunction with less nesting, so that joins have more to go on.
    /// With `hoist`, nested existential variables move out too.
    pub(crate) fn split(&self, mut clause: Clause, hoist: bool) -> Vec<Clause> {
        let nested = std::mem::take(&mut clause.nested);
        let mut cases = vec![clause];
        for nested in nested {
            match self.options(&nested, hoist).filter(|o| o.len() * cases.len() <= MAX_CASES) {
                Some(mut options) if options.len() == 1 => {
                    let only = options.remove(0);
                    cases.iter_mut().for_each(|case| case.absorb(only.clone()));
                }
                Some(options) => {
                    let pairs = cases.iter().flat_map(|c| options.iter().map(move |o| (c, o)));
                    cases = pairs.map(|(case, option)| case.clone().and(option.clone())).collect();
                }
                None => cases.iter_mut().for_each(|case| case.nested.push(nested.clone())),
            }
        }
        cases
    }

    /// The cases of `nested`, if every one of them would narrow a join.
    fn options(&self, nested: &Nested, hoist: bool) -> Option<Vec<Clause>> {
        let clauses = &self.clauses[nested.clauses.clone()];
        if nested.negated || !hoist && clauses.iter().any(|clause| !clause.variables.is_empty()) {
            return None;
        }
        let options: Vec<_> = clauses.iter().flat_map(|c| self.split(c.clone(), hoist)).collect();
        let narrows = |option: &Clause| !option.positive.is_empty() || !option.equal.is_empty();
        options.iter().all(narrows).then_some(options)
    }

    /// Adds a relation over `slots`, and returns its atom.
    pub(crate) fn auxiliary(&mut self, slots: &[Slot]) -> Atom {
        let columns = slots.iter().map(|&slot| self.extent(slot)).collect();
        let relation = self.relations.push(Relation { kind: Kind::Growing, columns });
        Atom { relation, slots: slots.into() }
    }

    /// `atom` as a positive literal.
    pub(crate) fn positive(&mut self, atom: Atom) -> (Atom, PatternId) {
        let column = |(column, &slot): (usize, &Slot)| {
            if slot < self.objects {
                return Column::Object(ObjectId::new(slot.index()));
            }
            let earlier = atom.slots[..column].iter().position(|&other| other == slot);
            let domain = self.variables[slot.index() - self.objects];
            earlier.map_or(Column::Variable(domain), Column::Repeat)
        };
        let columns = atom.slots.iter().enumerate().map(column).collect();
        let (pattern, _) = self.patterns.insert_full(Pattern { relation: atom.relation, columns });
        (atom, PatternId::new(pattern))
    }

    pub(super) fn domain(&self, variable: Slot) -> &Domain {
        &self.domains[self.variables[variable.index() - self.objects]]
    }

    /// Bounds on the objects that `slot` can hold.
    pub(crate) fn extent(&self, slot: Slot) -> Extent {
        if slot < self.objects {
            return Extent::of(ObjectId::new(slot.index()));
        }
        let objects = &self.domain(slot).objects;
        let ends = objects.first().into_iter().chain(objects.last());
        ends.map(|&object| Extent::of(object)).fold(Extent::default(), Extent::union)
    }
}

impl Clause {
    /// Every slot that it reads, with repeats.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let atoms = self.atoms().flat_map(|atom| &atom.slots);
        let pairs = self.equal.iter().chain(&self.distinct).flatten();
        atoms.chain(pairs).copied().chain(self.nested_slots())
    }

    /// Whether it requires nothing.
    pub fn is_empty(&self) -> bool {
        self.atoms().next().is_none() && self.slots().next().is_none() && self.is_plain()
    }

    /// Whether it is a conjunction of literals and equalities.
    pub fn is_plain(&self) -> bool {
        self.nested.is_empty() && self.inequalities.is_empty()
    }

    /// The slots that its nested formulas and inequalities read.
    pub fn nested_slots(&self) -> impl Iterator<Item = Slot> {
        let compared = self.inequalities.iter().flat_map(|inequality| &inequality.slots);
        self.nested.iter().flat_map(|nested| &nested.free).chain(compared).copied()
    }

    /// Each atom with the truth that it must have.
    pub fn literals(&self) -> impl Iterator<Item = (&Atom, bool)> {
        let positive = self.positive.iter().map(|(atom, _)| (atom, true));
        positive.chain(self.negative.iter().map(|atom| (atom, false)))
    }

    /// The atoms of its literals.
    pub fn atoms(&self) -> impl Iterator<Item = &Atom> {
        self.literals().map(|(atom, _)| atom)
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.absorb(other);
        self
    }

    pub(super) fn absorb(&mut self, other: Self) {
        self.variables.extend(other.variables);
        self.positive.extend(other.positive);
        self.negative.extend(other.negative);
        self.equal.extend(other.equal);
        self.distinct.extend(other.distinct);
        self.inequalities.extend(other.inequalities);
        self.nested.extend(other.nested);
    }
}

impl Effect {
    /// Every slot that its changes and costs read, with repeats.
    pub fn slots(&self) -> impl Iterator<Item = Slot> {
        let amounts = self.costs.iter().chain(self.updates.iter().map(|update| &update.amount));
        let atoms = self.adds.iter().chain(&self.deletes).chain(&self.targets);
        atoms.chain(amounts.flat_map(Amount::functions)).flat_map(|atom| &atom.slots).copied()
    }

    /// Whether it matters how many times it happens.
    pub fn accumulates(&self) -> bool {
        !self.costs.is_empty() || !self.updates.is_empty()
    }
}

impl Atom {
    #[inline]
    pub(crate) fn tuple(&self, binding: &Binding) -> impl Iterator<Item = ObjectId> + Clone {
        self.slots.iter().map(|&slot| binding[slot])
    }
}

impl Extent {
    pub fn of(object: ObjectId) -> Self {
        Self { first: object.raw(), len: 1 }
    }

    /// The place of `object` in the run, if it is in it.
    #[inline]
    pub fn offset(self, object: u32) -> Option<u32> {
        Some(object.wrapping_sub(self.first)).filter(|&offset| offset < self.len)
    }

    pub fn union(self, other: Self) -> Self {
        if self.len == 0 || other.len == 0 {
            return if self.len == 0 { other } else { self };
        }
        let first = self.first.min(other.first);
        Self { first, len: (self.first + self.len).max(other.first + other.len) - first }
    }
}
