//! The ground task.
//!
//! A fact is a variable with one of its values. Every condition is a conjunction of facts, in
//! ascending order and with at most one for each variable.

use std::ops::Range;

use index_vec::{IndexVec, define_index_type};

use crate::{Lists, Numeric};

define_index_type! { /** A finite-domain variable. */ pub struct VarId = u32; }
define_index_type! {
    /// A variable with one of its values. The facts of a variable are consecutive.
    pub struct FactId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}
define_index_type! {
    /// A ground action.
    pub struct OpId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// The cost of one operator, scaled to a whole number.
pub type Cost = u32;

/// The cost of a path, which cannot overflow while states have 32-bit ids.
pub type PathCost = u64;

/// The transition system.
#[derive(Clone, Debug, Default)]
pub struct Task {
    pub variables: Variables,
    pub operators: Operators,
    pub axioms: Axioms,
    pub numeric: Numeric,
    /// At most one fact of each group holds in any reachable state. Groups may overlap.
    pub mutex_groups: Lists<FactId>,
}

impl Task {
    /// For each fact, the numbers of its mutex groups, its variable among them; and how many
    /// groups there are.
    pub fn groups_by_fact(&self) -> (Lists<usize>, usize) {
        let Self { variables, mutex_groups, .. } = self;
        let own = variables.owners.iter().map(|var| var.index()).enumerate();
        let stated = (mutex_groups.iter().zip(variables.len()..))
            .flat_map(|(facts, group)| facts.iter().map(move |fact| (fact.index(), group)));
        let groups = Lists::grouped(variables.fact_count(), own.chain(stated));
        (groups, variables.len() + mutex_groups.len())
    }
}

/// A question about a [`Task`].
#[derive(Clone, Debug, Default)]
pub struct Query {
    /// One fact for each variable that is not derived. Fluents start at their initial values.
    pub start: Vec<FactId>,
    pub goal: Vec<FactId>,
    /// Only plans cheaper than this count.
    pub bound: Option<PathCost>,
}

/// The variables and the numbering of their facts. Derived variables come last.
#[derive(Clone, Debug, Default)]
pub struct Variables {
    facts: IndexVec<VarId, Range<u32>>,
    layers: IndexVec<VarId, Option<u32>>,
    owners: IndexVec<FactId, VarId>,
    families: IndexVec<FactId, Option<u32>>,
}

impl Variables {
    /// Adds a variable with one value for each of `families` (see [`Self::family`]).
    ///
    /// A variable with a `layer` is derived: its value is 0 unless an axiom or a comparison sets it.
    pub fn push(
        &mut self,
        families: impl IntoIterator<Item = Option<u32>>,
        layer: Option<u32>,
    ) -> VarId {
        let first = self.families.len() as u32;
        self.families.extend(families);
        let var = self.facts.push(first..self.families.len() as u32);
        self.owners.resize(self.families.len(), var);
        self.layers.push(layer);
        var
    }

    pub fn len(&self) -> usize {
        self.facts.len()
    }

    pub fn is_empty(&self) -> bool {
        self.facts.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = VarId> + Clone + use<> {
        (0..self.len()).map(VarId::new)
    }

    /// The variables that are not derived.
    pub fn basic(&self) -> impl Iterator<Item = VarId> + Clone {
        self.ids().filter(|&var| self.layer(var).is_none())
    }

    pub fn fact_count(&self) -> usize {
        self.owners.len()
    }

    /// The facts of `var`, by value.
    #[inline]
    pub fn facts(&self, var: VarId) -> impl ExactSizeIterator<Item = FactId> + Clone + use<> {
        self.facts[var].clone().map(FactId::from_raw)
    }

    /// The indices of the facts of `var`.
    #[inline]
    pub fn fact_range(&self, var: VarId) -> Range<usize> {
        self.facts[var].start as usize..self.facts[var].end as usize
    }

    #[inline]
    pub fn fact(&self, var: VarId, value: u32) -> FactId {
        FactId::from_raw(self.facts[var].start + value)
    }

    #[inline]
    pub fn var(&self, fact: FactId) -> VarId {
        self.owners[fact]
    }

    #[inline]
    pub fn value(&self, fact: FactId) -> u32 {
        fact.raw() - self.facts[self.var(fact)].start
    }

    /// The axiom layer of a derived variable.
    #[inline]
    pub fn layer(&self, var: VarId) -> Option<u32> {
        self.layers[var]
    }

    /// Whether `fact` is of a derived variable.
    #[inline]
    pub fn is_derived(&self, fact: FactId) -> bool {
        self.layer(self.var(fact)).is_some()
    }

    /// A number shared by facts of one kind (atoms of one predicate). `None` marks the value
    /// "none of this variable's atoms", which is always value 0.
    #[inline]
    pub fn family(&self, fact: FactId) -> Option<u32> {
        self.families[fact]
    }
}

/// The ground actions, as parallel arrays.
///
/// Applying one sets its `effects`, then each of its `conditional` effects whose condition held
/// in the old state. The last write to a variable wins, so deletes are listed before adds.
#[derive(Clone, Debug, Default)]
pub struct Operators {
    pub preconditions: Lists<FactId>,
    /// Unconditional effects, in ascending order and with at most one for each variable.
    pub effects: Lists<FactId>,
    pub conditional: Lists<Conditional<FactId>>,
    /// What each operator costs at least.
    pub costs: IndexVec<OpId, Cost>,
    /// What it costs on top in some states. Its total always fits a [`Cost`].
    pub surcharges: Lists<Conditional<Cost>>,
    /// The conditions that `conditional` and `surcharges` refer to.
    pub conditions: Lists<FactId>,
}

/// Something that happens only if a condition holds before the operator is applied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conditional<T> {
    /// An index into [`Operators::conditions`].
    pub condition: u32,
    pub then: T,
}

impl Operators {
    pub fn len(&self) -> usize {
        self.costs.len()
    }

    pub fn is_empty(&self) -> bool {
        self.costs.is_empty()
    }

    pub fn ids(&self) -> impl DoubleEndedIterator<Item = OpId> + Clone + use<> {
        (0..self.len()).map(OpId::new)
    }

    /// Every fact that `op` sets in some state.
    #[inline]
    pub fn possible_effects(&self, op: OpId) -> impl Iterator<Item = FactId> + Clone {
        self.effects[op]
            .iter()
            .copied()
            .chain(self.conditional[op].iter().map(|effect| effect.then))
    }

    #[inline]
    pub fn condition<T>(&self, of: &Conditional<T>) -> &[FactId] {
        &self.conditions[of.condition as usize]
    }
}

/// Rules that set derived variables to 1, in ascending order of their heads' layers.
///
/// A body reads lower layers freely, and its own layer only at value 1.
#[derive(Clone, Debug, Default)]
pub struct Axioms {
    pub heads: Vec<FactId>,
    pub bodies: Lists<FactId>,
}
