//! Decides which predicates stack or place objects.
//!
//! The actions suggest a role for a predicate, and it keeps that role only if every state on the
//! page can then be drawn. So a picture may be an odd way to see a state, but is never false.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};
use petgraph::algo::toposort;
use petgraph::graph::DiGraph;
use shakey_pddl::{Model, ObjectId, PredicateId};

use super::arrangement::{Arrangement, Item, Statement, arrange, contents};
use super::habits::{Habits, Slot};
use crate::facts::{Fact, State, Vocabulary};

/// Each trial arranges every state, and some domains have thousands of predicates.
const MOST_TRIALS: usize = 60;
/// No picture of a larger state would fit, and trials would be slow.
const MOST_FACTS: usize = 3_000;
/// Places that stay empty are drawn only if their type has at most this many objects.
const FEW_PLACES: usize = 36;
/// A larger static relation is no floor plan.
const MOST_FIXED_FACTS: usize = 200;

/// How a predicate is drawn. The numbers give the position of the thing that stands or is placed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// `(on a b)`
    Stacks(usize),
    /// `(at truck depot)`
    Places(usize),
    /// `(holds register value)`
    Copies(usize),
    /// `(on-table a)`: the predicate is a place.
    Site,
    /// `(holding a)`: a site for one thing, above the towers.
    Hand,
    /// `(lift-at floor)`: the predicate is a thing.
    Marker,
}

#[derive(Clone, Default)]
pub struct Roles {
    pub of: BTreeMap<PredicateId, Role>,
    /// Supports that carry several towers at once, such as a table that is an object.
    pub floors: BTreeSet<ObjectId>,
    /// The objects that things can be in.
    pub places: BTreeSet<ObjectId>,
    /// Static facts that put one place in another.
    pub fixed: Vec<Fact>,
}

impl Roles {
    pub fn infer(vocabulary: &Vocabulary, states: &[&State], goal: &State) -> Self {
        if states.iter().any(|state| state.len() > MOST_FACTS) {
            return Self::default();
        }
        let model = vocabulary.model;
        let (habits, roles) = (Habits::of(model), Self::default());
        let mut seen = BTreeMap::<_, BTreeSet<_>>::new();
        for fact in states.iter().copied().flatten().chain(goal) {
            for (position, &object) in fact.arguments.iter().enumerate() {
                seen.entry((fact.predicate, position)).or_default().insert(object);
            }
        }
        let mut inference = Inference { vocabulary, model, states, seen, habits, roles, trials: 0 };
        inference.relations();
        inference.properties();
        inference.fixtures();
        inference.roles
    }

    pub fn read(&self, fact: &Fact) -> Option<Statement> {
        let object = |position: usize| Item::Object(fact.arguments[position]);
        Some(match *self.of.get(&fact.predicate)? {
            Role::Stacks(top) if !self.floors.contains(&fact.arguments[1 - top]) => {
                Statement::On(object(top), object(1 - top))
            }
            Role::Stacks(at) | Role::Places(at) => Statement::In(object(at), object(1 - at)),
            Role::Copies(at) => Statement::CopyIn(object(at), object(1 - at)),
            Role::Site | Role::Hand => Statement::In(object(0), Item::Implied(fact.predicate)),
            Role::Marker => Statement::In(Item::Implied(fact.predicate), object(0)),
        })
    }

    pub fn arrange(&self, state: &State) -> Option<Arrangement> {
        arrange(state.iter().chain(&self.fixed), |fact| self.read(fact))
    }

    /// Arranges all of `states`, provided that no place then has to be larger than itself.
    pub fn arrange_all(&self, states: &[&State]) -> Option<Vec<Arrangement>> {
        let all: Vec<_> = states.iter().map(|state| self.arrange(state)).collect::<Option<_>>()?;
        let (mut nesting, mut nodes) = (DiGraph::<(), ()>::new(), BTreeMap::new());
        for pair in all.iter().flat_map(contents).collect::<BTreeSet<_>>() {
            let [place, item] = <[_; 2]>::from(pair)
                .map(|item| *nodes.entry(item).or_insert_with(|| nesting.add_node(())));
            nesting.add_edge(place, item, ());
        }
        toposort(&nesting, None).is_ok().then_some(all)
    }

    pub fn has_towers(&self) -> bool {
        self.of.values().any(|role| matches!(role, Role::Stacks(_)))
    }

    fn with(&self, predicate: PredicateId, role: Role) -> Self {
        let mut roles = self.clone();
        roles.of.insert(predicate, role);
        roles
    }
}

struct Inference<'a> {
    vocabulary: &'a Vocabulary<'a>,
    model: &'a Model,
    states: &'a [&'a State],
    /// The objects that `states` and the goal have in each slot.
    seen: BTreeMap<Slot, BTreeSet<ObjectId>>,
    habits: Habits,
    roles: Roles,
    trials: usize,
}

impl Inference<'_> {
    /// Gives roles to predicates of two arguments, one of which outlasts the fact.
    fn relations(&mut self) {
        let mut candidates = Vec::new();
        for id in self.predicates(2).filter(|&id| self.vocabulary.changes(id)) {
            let things = [(id, 0), (id, 1)].into_iter();
            let things = things.filter(|&slot| !self.habits.handovers(slot).is_empty());
            candidates
                .extend(things.min_by_key(|&slot| Reverse(self.habits.mobility(slot, self.model))));
        }
        // A truck has both a location and a fuel level. The better place is that which more share.
        let company = |&thing: &Slot| {
            let is_shared = |&&rival: &&Slot| {
                self.seen(other(rival)).intersection(self.seen(other(thing))).next().is_some()
            };
            candidates.iter().filter(is_shared).flat_map(|&rival| self.seen(rival)).unique().count()
        };
        let candidates = candidates.iter().copied().take(MOST_TRIALS);
        for thing in candidates.sorted_by_cached_key(|thing| Reverse(company(thing))).collect_vec()
        {
            let (id, at) = thing;
            if self.habits.copied.contains(&other(thing)) && !self.is_among_equals(id) {
                self.try_places(thing, Role::Copies(1 - at));
            } else if !(self.is_among_equals(id) && self.try_stacking(thing)) {
                self.try_places(other(thing), Role::Places(at));
            }
        }
    }

    /// Whether one object can be on either side of the relation.
    fn is_among_equals(&self, id: PredicateId) -> bool {
        let [first, second] = [0, 1].map(|at| self.declared((id, at), usize::MAX));
        !first.is_disjoint(&second)
    }

    fn try_stacking(&mut self, top: Slot) -> bool {
        let mut roles = self.roles.with(top.0, Role::Stacks(top.1));
        for state in self.states {
            let facts = state.iter().filter(|fact| fact.predicate == top.0);
            let shared = facts.map(|fact| fact.arguments[1 - top.1]).duplicates();
            roles.floors.extend(shared.filter(|support| !self.seen(top).contains(support)));
        }
        self.adopt(roles)
    }

    fn try_places(&mut self, place: Slot, role: Role) {
        let mut roles = self.roles.with(place.0, role);
        let few = if self.is_among_equals(place.0) { 0 } else { FEW_PLACES };
        roles.places.extend(self.declared(place, few));
        self.adopt(roles);
    }

    /// Gives roles to predicates of one argument.
    fn properties(&mut self) {
        let mut things = self.things().collect_vec();
        // What a place gains when a thing leaves it only says that it is vacant.
        let vacancies = things.iter().flat_map(|&thing| self.habits.handovers(other(thing)));
        let vacancies: BTreeSet<_> = vacancies.map(|(id, _)| *id).collect();
        let mut open: BTreeSet<_> =
            self.predicates(1).filter(|id| !vacancies.contains(id)).collect();
        while let Some(thing) = things.pop() {
            for site @ (id, _) in self.habits.handovers(thing).to_vec() {
                let is_hand = self.roles.has_towers() && self.habits.exclusive.contains(&id);
                let role = if is_hand { Role::Hand } else { Role::Site };
                if open.remove(&id) && self.adopt(self.roles.with(id, role)) {
                    things.push(site);
                }
            }
        }
        for id in open {
            if self.habits.replaced.contains(&(id, 0)) {
                let mut roles = self.roles.with(id, Role::Marker);
                roles.places.extend(self.declared((id, 0), FEW_PLACES));
                self.adopt(roles);
            }
        }
    }

    /// Finds the static relations that put places in other places, as a crane is on a quay.
    fn fixtures(&mut self) {
        let init = &self.model.init;
        let is_small = |&id: &PredicateId| (1..=MOST_FIXED_FACTS).contains(&init[id].spans.len());
        let tables = self.predicates(2).filter(|&id| !self.vocabulary.changes(id)).filter(is_small);
        let tables = tables.take(MOST_TRIALS).collect_vec();
        let column = |(id, at): Slot| init[id].iter().map(|row| row[at]).collect::<BTreeSet<_>>();
        // The outer place is that which more of the relations mention.
        let mentions = |slot: Slot| {
            let objects = column(slot);
            tables
                .iter()
                .filter(|&&id| init[id].objects.iter().any(|o| objects.contains(o)))
                .count()
        };
        let slots = iproduct!(tables.iter().copied(), 0..2);
        for inner in slots.sorted_by_cached_key(|&slot| mentions(slot)) {
            let (id, at) = inner;
            let (things, places) = (column(inner), column(other(inner)));
            let is_known = |objects: &BTreeSet<_>| !objects.is_disjoint(&self.roles.places);
            let covers =
                |place: Slot| !self.seen(place).is_empty() && self.seen(place).is_subset(&things);
            let groups_all = places.len() < things.len() && self.things().map(other).any(covers);
            let gathers = is_known(&places) || groups_all;
            // A road joins two places of one sort, and puts neither in the other.
            let mut sorts = self.seen.keys().map(|&slot| self.declared(slot, FEW_PLACES));
            let has_both =
                |sort: BTreeSet<_>| !sort.is_disjoint(&things) && !sort.is_disjoint(&places);
            if is_known(&things) && gathers && !sorts.any(has_both) {
                let mut roles = self.roles.with(id, Role::Places(at));
                roles.fixed.extend(init[id].iter().map(|row| Fact::new(id, row)));
                roles.places.extend(things.into_iter().chain(places));
                if !self.roles.of.contains_key(&id) {
                    self.adopt(roles);
                }
            }
        }
    }

    /// The slots of the things that are stacked or placed so far.
    fn things(&self) -> impl Iterator<Item = Slot> {
        self.roles.of.iter().filter_map(|(&id, role)| match *role {
            Role::Stacks(at) | Role::Places(at) => Some((id, at)),
            _ => None,
        })
    }

    fn adopt(&mut self, roles: Roles) -> bool {
        self.trials += 1;
        let fits = self.trials <= MOST_TRIALS && roles.arrange_all(self.states).is_some();
        if fits {
            self.roles = roles;
        }
        fits
    }

    fn predicates(&self, arity: usize) -> impl Iterator<Item = PredicateId> {
        let all = self.model.predicates.iter_enumerated();
        all.filter(move |(_, predicate)| predicate.parameters.len() == arity).map(|(id, _)| id)
    }

    fn seen(&self, slot: Slot) -> &BTreeSet<ObjectId> {
        static NONE: BTreeSet<ObjectId> = BTreeSet::new();
        self.seen.get(&slot).unwrap_or(&NONE)
    }

    /// The objects seen in `slot`, and those of its type, if it has one with at `most` so many.
    fn declared(&self, slot: Slot, most: usize) -> BTreeSet<ObjectId> {
        let parameter = &self.model.predicates[slot.0].parameters[slot.1];
        let (range, mut objects) = (self.model.range(parameter), self.seen(slot).clone());
        if range.len() <= most && parameter.types.iter().all(|ty| ty.index() > 0) {
            objects.extend(range.iter());
        }
        objects
    }
}

/// The other argument of a relation.
fn other((id, at): Slot) -> Slot {
    (id, 1 - at)
}
