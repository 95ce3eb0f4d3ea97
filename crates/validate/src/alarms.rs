//! Which constraints a step can matter to, so that it need not look at all of them.

use rustc_hash::FxHashMap;
use shakey_pddl::{Atom, Model, ObjectId, PredicateId, Term, VariableId};

use crate::formula::Node;

/// A watch, and the one instance of it to look at; `None` for all.
pub type Wake = (usize, Option<Vec<ObjectId>>);

/// A watch, and the places of its variables in an atom that it reads, if they are all there.
type Reader = (usize, Option<Vec<usize>>);

/// The watches that read each atom.
#[derive(Default)]
pub struct Alarms {
    by_atom: FxHashMap<PredicateId, FxHashMap<Vec<ObjectId>, Vec<usize>>>,
    /// For atoms with variables.
    by_predicate: FxHashMap<PredicateId, Vec<Reader>>,
    /// Those that read numbers or derived predicates.
    restless: Vec<usize>,
}

impl Alarms {
    /// Notes that `watch`, whose instances are the values of `variables`, reads `operand`.
    pub fn set(&mut self, model: &Model, watch: usize, variables: &[VariableId], operand: &Node) {
        let mut is_restless = operand.compares();
        operand.atoms(&mut |Atom { predicate, terms, .. }| {
            is_restless |= model.predicates[*predicate].stratum.is_some();
            if let Some(objects) = terms.iter().map(|term| term.object()).collect() {
                self.by_atom.entry(*predicate).or_default().entry(objects).or_default().push(watch);
            } else {
                let place = |&id| terms.iter().position(|&term| term == Term::Variable(id));
                let places = variables.iter().map(place).collect::<Option<Vec<_>>>();
                let places = places.filter(|places| !places.is_empty());
                self.by_predicate.entry(*predicate).or_default().push((watch, places));
            }
        });
        self.restless.extend(is_restless.then_some(watch));
    }

    /// What to look at after a step that sets these atoms, each once.
    pub fn ring<'a>(
        &self,
        atoms: impl Iterator<Item = (PredicateId, &'a [ObjectId])>,
    ) -> Vec<Wake> {
        let mut wakes: Vec<_> = self.restless.iter().map(|&watch| (watch, None)).collect();
        for (predicate, tuple) in atoms {
            let exact = self.by_atom.get(&predicate).and_then(|atoms| atoms.get(tuple));
            wakes.extend(exact.into_iter().flatten().map(|&watch| (watch, None)));
            for (watch, places) in self.by_predicate.get(&predicate).into_iter().flatten() {
                let objects = places.as_ref().map(|all| all.iter().map(|&at| tuple[at]).collect());
                wakes.push((*watch, objects));
            }
        }
        wakes.sort_unstable();
        wakes.dedup();
        wakes
    }
}
