//! A state to look at.

use shakey_budget::{Budget, Stop};
use shakey_pddl::{FunctionId, Model, ObjectId, PredicateId, Step};

use crate::Exact;
use crate::execution::Execution;
use crate::relation::Database;

/// The true atoms, the static and the derived ones included, and the values of functions.
pub struct State(Database);

impl State {
    /// The state reached by as many of the first `steps` as apply.
    pub fn after(model: &Model, steps: &[Step], budget: &mut Budget) -> Result<Self, Stop> {
        let mut execution = Execution::new(model, budget)?;
        for step in steps {
            if execution.apply(step, None, budget)?.is_err() {
                break;
            }
        }
        let all: Vec<_> = model.predicates.indices().collect();
        execution.derived.refresh(&all, &mut execution.database, budget)?;
        Ok(Self(execution.database))
    }

    pub fn holds(&self, predicate: PredicateId, arguments: &[ObjectId]) -> bool {
        self.0[predicate].holds(arguments.iter().copied())
    }

    pub fn value(&self, function: FunctionId, arguments: &[ObjectId]) -> Option<&Exact> {
        self.0.tables.get(function, arguments.iter().copied())
    }

    /// The arguments of the true atoms of `predicate`.
    pub fn tuples(&self, predicate: PredicateId) -> impl Iterator<Item = &[ObjectId]> {
        self.0[predicate].true_tuples()
    }
}
