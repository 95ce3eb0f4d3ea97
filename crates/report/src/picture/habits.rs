//! What the actions do with each argument of each predicate.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};
use shakey_pddl::{Atom, Condition, Model, PredicateId};

use crate::facts::deletes_and_adds;

/// A predicate and one of its argument positions.
pub type Slot = (PredicateId, usize);

/// Effects of one action beyond this many are not compared with each other.
const MOST_EFFECTS: usize = 50;

#[derive(Default)]
pub struct Habits {
    /// Where an action puts an object that it takes out of a slot.
    handovers: BTreeMap<Slot, Vec<Slot>>,
    /// How many effects concern the object that an action takes out of a slot.
    attention: BTreeMap<Slot, usize>,
    /// Slots in which an action replaces one object by another.
    pub replaced: BTreeSet<Slot>,
    /// Those where the new object is read from another fact of the same predicate, which stays.
    pub copied: BTreeSet<Slot>,
    /// Predicates that take up a fact without arguments, and so hold one object at a time.
    pub exclusive: BTreeSet<PredicateId>,
}

impl Habits {
    pub fn of(model: &Model) -> Self {
        let mut habits = Self::default();
        for action in &model.actions {
            let (mut deletes, mut adds) = deletes_and_adds(action);
            deletes.truncate(MOST_EFFECTS);
            adds.truncate(MOST_EFFECTS);
            let needs = action.precondition.conjuncts().filter_map(Condition::atom).collect_vec();
            for old in &deletes {
                for (position, term) in old.terms.iter().enumerate() {
                    let concerned = deletes.iter().chain(&adds).filter(|e| e.terms.contains(term));
                    *habits.attention.entry((old.predicate, position)).or_default() +=
                        concerned.count();
                }
                adds.iter().for_each(|new| habits.compare(old, new, &needs, &deletes));
            }
        }
        habits
    }

    /// Notes what it means that one action deletes `old` and adds `new`.
    fn compare(&mut self, old: &Atom, new: &Atom, needs: &[&Atom], deletes: &[&Atom]) {
        if old.terms.is_empty() {
            self.exclusive.insert(new.predicate);
        }
        for (from, to) in iproduct!(0..old.terms.len(), 0..new.terms.len()) {
            let (source, target) = ((old.predicate, from), (new.predicate, to));
            if old.terms[from] == new.terms[to] {
                // A truck that is unloaded does not go anywhere by getting a new capacity.
                let is_update = |gone: &&Atom| {
                    gone.predicate == new.predicate && gone.terms[to] == new.terms[to]
                };
                if old.predicate == new.predicate || !deletes.iter().any(is_update) {
                    self.handovers.entry(source).or_default().push(target);
                }
            } else if source == target {
                self.replaced.insert(source);
                let is_original = |atom: &&Atom| {
                    atom.predicate == new.predicate && atom.terms[to] == new.terms[to]
                };
                if needs.iter().any(is_original) && !deletes.iter().any(is_original) {
                    self.copied.insert(source);
                }
            }
        }
    }

    pub fn handovers(&self, slot: Slot) -> &[Slot] {
        self.handovers.get(&slot).map_or(&[], Vec::as_slice)
    }

    /// How much the objects in `slot` behave like things that are moved: they pass from one
    /// relation to the next, and the actions are about them.
    pub fn mobility(&self, slot: Slot, model: &Model) -> (usize, usize) {
        let weight = |(id, _): &Slot| model.predicates[*id].parameters.len().min(2);
        let attention = self.attention.get(&slot).copied().unwrap_or(0);
        (self.handovers(slot).iter().map(weight).sum(), attention)
    }
}
