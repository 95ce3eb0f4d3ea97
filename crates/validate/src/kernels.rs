//! What each remainder of a plan needs of the state, as in the triangle tables of PLANEX (Fikes,
//! Hart and Nilsson 1972).
//!
//! A remainder needs each literal that one of its steps or the goal requires, unless an earlier
//! step of that remainder may supply it. Compound conditions are left out, so a remainder whose
//! needs are met must still be rehearsed.

use rustc_hash::FxHashMap;
use shakey_pddl::{Atom, Condition, Effect, Formula, Model, ObjectId, PredicateId, Step, Term};

use crate::Walker;

type GroundAtom = (PredicateId, Vec<ObjectId>);

/// The needs of every remainder of one plan. A remainder is known by its length.
#[derive(Clone, Debug, Default)]
pub struct Kernels {
    needs: Vec<Need>,
    /// For each atom, the length of the remainder after the last step that sets it.
    set: FxHashMap<GroundAtom, usize>,
    /// The same for the predicates in universal effects.
    touched: FxHashMap<PredicateId, usize>,
}

#[derive(Clone, Debug)]
struct Need {
    atom: GroundAtom,
    value: bool,
    /// The lengths of the remainders that have this need.
    shortest: usize,
    longest: usize,
}

impl Kernels {
    pub fn new(model: &Model, plan: &[Step]) -> Self {
        let mut kernels = Self::default();
        for (index, Step { action, arguments }) in plan.iter().enumerate() {
            let (action, left) = (&model.actions[*action], plan.len() - index);
            kernels.require(model, &action.precondition, true, arguments, left);
            kernels.supply(&action.effects, Some(arguments), left - 1);
        }
        kernels.require(model, &model.goal.condition, true, &[], 0);
        kernels
    }

    /// The lengths, up to `most`, of the remainders whose needs are met; the shortest first.
    pub fn satisfied(&self, state: &Walker, most: usize) -> Vec<usize> {
        let mut ruled_out_until = vec![0; most + 1];
        for need in self.needs.iter().filter(|need| need.shortest <= most) {
            let (predicate, arguments) = &need.atom;
            if state.execution.database[*predicate].holds(arguments.iter().copied()) != need.value {
                let end = &mut ruled_out_until[need.shortest];
                *end = need.longest.saturating_add(1).max(*end);
            }
        }
        let mut end = 0;
        let is_met = |&length: &usize| {
            end = ruled_out_until[length].max(end);
            length >= end
        };
        (0..=most).filter(is_met).collect()
    }

    /// Whether a step of the remainder of this `length` may set `atom`.
    pub fn may_set(&self, atom: &GroundAtom, length: usize) -> bool {
        self.last_supplier(atom) < length
    }

    fn last_supplier(&self, atom: &GroundAtom) -> usize {
        self.set
            .get(atom)
            .into_iter()
            .chain(self.touched.get(&atom.0))
            .copied()
            .min()
            .unwrap_or(usize::MAX)
    }

    fn require(
        &mut self,
        model: &Model,
        condition: &Condition,
        value: bool,
        arguments: &[ObjectId],
        left: usize,
    ) {
        match &condition.formula {
            Formula::Atom(atom) if model.predicates[atom.predicate].stratum.is_none() => {
                let atom = ground(atom, arguments);
                let longest = self.last_supplier(&atom);
                self.needs.push(Need { atom, value, shortest: left, longest });
            }
            Formula::Not(inner) => self.require(model, inner, !value, arguments, left),
            Formula::And(parts) if value => {
                parts.iter().for_each(|part| self.require(model, part, true, arguments, left));
            }
            _ => {}
        }
    }

    /// Without `arguments`, the effects may set any atom of their predicates.
    fn supply(&mut self, effects: &[Effect], arguments: Option<&[ObjectId]>, left: usize) {
        for effect in effects {
            match (effect, arguments) {
                (Effect::Add(atom) | Effect::Delete(atom), Some(arguments)) => {
                    self.set.insert(ground(atom, arguments), left);
                }
                (Effect::Add(atom) | Effect::Delete(atom), None) => {
                    self.touched.insert(atom.predicate, left);
                }
                (Effect::When(_, inner), _) => self.supply(inner, arguments, left),
                (Effect::Forall(_, inner), _) => self.supply(inner, None, left),
                (Effect::Choice(alternatives, _), _) => {
                    alternatives.iter().for_each(|it| self.supply(&it.effects, arguments, left));
                }
                (Effect::Cost(..) | Effect::Update(_), _) => {}
            }
        }
    }
}

fn ground(atom: &Atom, arguments: &[ObjectId]) -> GroundAtom {
    let object = |&term: &Term| match term {
        Term::Variable(id) => arguments[id.index()],
        Term::Object(object) => object,
    };
    (atom.predicate, atom.terms.iter().map(object).collect())
}
