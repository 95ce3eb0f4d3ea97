//! Puts the steps of a plan into words as they apply.

use std::fmt;

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Effect, Model, Number, ObjectId, PredicateId, Step};

use crate::Exact;
use crate::execution::{Execution, Undo};
use crate::failure::Instance;

/// One applied step, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    pub action: String,
    pub preconditions: Vec<String>,
    pub deletes: Vec<String>,
    pub adds: Vec<String>,
    /// The numeric fluents that it changes.
    pub values: Vec<NewValue>,
    /// The true atoms afterwards, of the predicates that some action changes.
    pub state: Vec<String>,
    /// What the plan would cost if it ended here; 0 while the metric has no value.
    pub cost: Number,
}

/// A change to a numeric fluent.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct NewValue {
    pub fluent: String,
    /// `None` if it was undefined.
    pub before: Option<Exact>,
    pub after: Exact,
}

/// As in `(fuel) from 5 to 3`.
impl fmt::Display for NewValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self { fluent, before: Some(old), after } => {
                write!(f, "{fluent} from {old} to {after}")
            }
            Self { fluent, before: None, after } => write!(f, "{fluent} to {after}"),
        }
    }
}

impl Execution<'_> {
    /// Describes the step that was just applied, and empties the journal.
    pub(crate) fn transition(
        &mut self,
        step: &Step,
        changing: &[PredicateId],
        budget: &mut Budget,
    ) -> Result<Transition, Stop> {
        let cost = self.score(budget)?.map_or(Number::ZERO, |score| score.cost);
        let (model, journal) = (self.model, self.journal.replace(Vec::new()));
        let new_value = |undo| {
            let Undo::Value(cell, before) = undo else { return None };
            let after = self.database.tables.value(cell)?.clone();
            Some(NewValue { fluent: self.cell_text(cell), before, after })
        };
        let mut values: Vec<_> = journal.into_iter().flatten().filter_map(new_value).collect();
        values.sort_unstable();
        let true_atoms = |&id: &PredicateId| self.database[id].true_tuples().map(move |t| (id, t));
        let state = texts(model, changing.iter().flat_map(true_atoms));
        budget.tick(200 * state.len() as u64)?;
        let conjuncts = Instance::precondition(model, step).conjuncts();
        Ok(Transition {
            action: model.step_text(step),
            preconditions: conjuncts.iter().map(|conjunct| conjunct.text(model)).collect(),
            deletes: texts(model, self.changes.deletes.iter()),
            adds: texts(model, self.changes.adds.iter()),
            values,
            state,
            cost,
        })
    }
}

fn texts<'a>(
    model: &Model,
    atoms: impl Iterator<Item = (PredicateId, &'a [ObjectId])>,
) -> Vec<String> {
    atoms.map(|(id, tuple)| model.atom_text(id, tuple)).sorted_unstable().dedup().collect()
}

/// The predicates that some action changes.
pub(crate) fn changing_predicates(model: &Model) -> Vec<PredicateId> {
    let changed = model.effects().filter_map(|effect| match effect {
        Effect::Add(atom) | Effect::Delete(atom) => Some(atom.predicate),
        _ => None,
    });
    changed.sorted_unstable().dedup().collect()
}
