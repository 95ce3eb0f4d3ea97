//! What a grounding takes for granted, and so which other states and goals it can serve.
//!
//! Grounding keeps a set of literals that is closed under the relaxed actions, and mutex groups
//! that are proved by induction over them. Both arguments go through from any state whose literals
//! are in that set and which satisfies the groups. From any other state, the task may lack an
//! operator, and a search of it proves nothing.

use index_vec::IndexVec;
use shakey_pddl::{Condition, Formula, Model, ObjectId, PredicateId};
use shakey_task::{FactId, Query, Variables};

use crate::Grounding;
use crate::blocks::Literal;
use crate::encode::Encoding;
use crate::mutexes::Groups;
use crate::query::{AtomId, Database, RelationId, TupleMap};

/// The grounding cannot answer for this state or goal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NeedsRegrounding;

#[derive(Clone, Debug)]
pub(crate) struct Assumptions {
    ids: IndexVec<RelationId, TupleMap>,
    fates: IndexVec<AtomId, Fate>,
    /// How many atoms that are not derived always hold.
    constants: usize,
    groups: Groups,
}

/// What became of an atom.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Fate {
    Always,
    Never,
    Fact(FactId),
}

impl Grounding {
    /// The query that starts where just these `atoms` hold. They must be distinct, not derived,
    /// and over the objects of the grounded model. Without a `goal`, that model's stands.
    ///
    /// Only a grounding of [`Scope::Reusable`](crate::Scope::Reusable) has any answer but an error,
    /// and only if its model has no fluents.
    pub fn query<'a>(
        &self,
        atoms: impl Iterator<Item = (PredicateId, &'a [ObjectId])>,
        goal: Option<&Condition>,
    ) -> Result<Query, NeedsRegrounding> {
        let (assumptions, variables) = (self.assumptions.as_ref(), &self.task.variables);
        let query = || {
            let goal = match goal {
                Some(goal) => assumptions?.goal(goal, variables)?,
                None => self.query.goal.clone(),
            };
            Some(Query { start: assumptions?.start(atoms, variables)?, goal, bound: None })
        };
        query().ok_or(NeedsRegrounding)
    }
}

impl Assumptions {
    pub fn new(
        model: &Model,
        database: Database,
        encoding: &Encoding,
        reached: &[bool],
        groups: Groups,
    ) -> Self {
        let fate = |atom| {
            let literal = Literal::new(AtomId::new(atom), true);
            let fixed = if reached[literal.index()] { Fate::Always } else { Fate::Never };
            encoding.fact(literal).map_or(fixed, Fate::Fact)
        };
        let fates: IndexVec<AtomId, _> = (0..database.atom_count()).map(fate).collect();
        let is_basic = |atom| {
            let predicate = model.predicates.raw.get(database.relation(atom).index());
            predicate.is_some_and(|predicate| predicate.stratum.is_none())
        };
        let constants =
            fates.indices().filter(|&atom| fates[atom] == Fate::Always && is_basic(atom)).count();
        Self { ids: database.into_ids(), fates, constants, groups }
    }

    fn start<'a>(
        &self,
        atoms: impl Iterator<Item = (PredicateId, &'a [ObjectId])>,
        variables: &Variables,
    ) -> Option<Vec<FactId>> {
        let basic = variables.basic();
        let mut start: Vec<_> = basic.map(|var| variables.fact(var, 0)).collect();
        let (mut constants, mut occupied) = (0, vec![false; self.groups.members.len()]);
        for (predicate, arguments) in atoms {
            let atom = self.id(predicate, arguments.iter().copied())?;
            self.occupy(atom, &mut occupied)?;
            match self.fates[atom] {
                Fate::Always => constants += 1,
                Fate::Never => return None,
                Fate::Fact(fact) => start[variables.var(fact).index()] = fact,
            }
        }
        let mut groups = self.groups.exactly_one.iter().zip(occupied);
        let are_filled = groups.all(|(&exactly_one, occupied)| occupied || !exactly_one);
        (are_filled && constants == self.constants).then_some(start)
    }

    /// The facts of a conjunction of literals. Grounding anew is what proves a goal impossible.
    fn goal(&self, goal: &Condition, variables: &Variables) -> Option<Vec<FactId>> {
        let (mut facts, mut occupied) = (Vec::new(), vec![false; self.groups.members.len()]);
        let mut pending = vec![(goal, true)];
        while let Some((part, positive)) = pending.pop() {
            match &part.formula {
                Formula::And(parts) if positive => pending.extend(parts.iter().map(|p| (p, true))),
                Formula::Not(inner) => pending.push((inner, !positive)),
                Formula::Atom(atom) => {
                    let objects = atom
                        .terms
                        .iter()
                        .map(|term| term.object().expect("no quantifier is above"));
                    let id = self.id(atom.predicate, objects);
                    match (id.map_or(Fate::Never, |id| self.fates[id]), positive) {
                        (Fate::Always, true) | (Fate::Never, false) => {}
                        (Fate::Fact(fact), true) => {
                            self.occupy(id?, &mut occupied)?;
                            facts.push(fact);
                        }
                        (Fate::Fact(fact), false) => facts.push(negation(fact, variables)?),
                        _ => return None,
                    }
                }
                _ => return None,
            }
        }
        facts.sort_unstable();
        facts.dedup();
        let clash = |pair: &[FactId]| variables.var(pair[0]) == variables.var(pair[1]);
        (!facts.windows(2).any(clash)).then_some(facts)
    }

    fn id(
        &self,
        predicate: PredicateId,
        arguments: impl Iterator<Item = ObjectId> + Clone,
    ) -> Option<AtomId> {
        self.ids[predicate.index()].get(arguments).map(AtomId::from_raw)
    }

    /// Fails if a group of `atom` has a true member already.
    fn occupy(&self, atom: AtomId, occupied: &mut [bool]) -> Option<()> {
        let mut groups = self.groups.of_atom[atom].iter();
        groups.all(|&group| !std::mem::replace(&mut occupied[group as usize], true)).then_some(())
    }
}

/// The other fact of a variable that has only two.
fn negation(fact: FactId, variables: &Variables) -> Option<FactId> {
    let var = variables.var(fact);
    (variables.facts(var).len() == 2).then(|| variables.fact(var, 1 - variables.value(fact)))
}
