//! What may ever be true or false, if no effect is ever undone.
//!
//! The model is rewritten as rules for derived predicates, whose fixpoint the validator computes.
//! Whatever the relaxation rules out is out of reach in the real task too.
//!
//! Of a fluent it knows only whether it may rise or fall. A comparison may change its truth value
//! once one of its fluents may move the right way.

mod rewriter;

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{ActionId, Condition, FunctionId, Model, ObjectId, PredicateId, Update};
use shakey_validate::{Exact, State};

use crate::comparison::Quantity;
use crate::slopes::{Move, Signs, Slopes, scales};
use crate::survey::{self, Site, Updates, Write};
use rewriter::Rewriter;

/// The result for one model.
pub struct Relaxation<'m> {
    pub model: &'m Model,
    pub writes: IndexVec<PredicateId, Vec<Write<'m>>>,
    updates: Updates<'m>,
    /// For each action, the comparisons that must be false if it is not to divide by zero.
    pub zero_divisors: IndexVec<ActionId, Vec<Condition>>,
    pub slopes: Slopes,
    names: Names,
    closure: State,
}

/// The predicates of the rewritten model. Each basic predicate keeps its initial atoms.
#[derive(Default)]
struct Names {
    may_hold: IndexVec<PredicateId, PredicateId>,
    deleted: IndexVec<PredicateId, Option<PredicateId>>,
    /// The function has a value at the start.
    given: IndexVec<FunctionId, PredicateId>,
    moved: FxHashMap<(FunctionId, Move), PredicateId>,
    /// The precondition may hold, whether or not the effects have values.
    enabled: IndexVec<ActionId, PredicateId>,
}

impl<'m> Relaxation<'m> {
    pub fn new(model: &'m Model, budget: &mut Budget) -> Result<Self, Stop> {
        budget.tick(50 * size(model))?;
        let (writes, updates) = (survey::writes(model), survey::updates(model));
        let Rewriter { program, names, slopes, zero_divisors, .. } =
            Rewriter::run(model, &writes, &updates, budget)?;
        let closure = State::after(&program, &[], budget)?;
        Ok(Self { model, writes, updates, zero_divisors, slopes, names, closure })
    }

    pub fn may_hold(&self, predicate: PredicateId, arguments: &[ObjectId]) -> bool {
        self.closure.holds(self.names.may_hold[predicate], arguments)
    }

    /// A derived atom is always taken to be able to fail.
    pub fn may_fail(&self, predicate: PredicateId, arguments: &[ObjectId]) -> bool {
        self.model.predicates[predicate].stratum.is_some()
            || !self.closure.holds(predicate, arguments)
            || self.names.deleted[predicate].is_some_and(|id| self.closure.holds(id, arguments))
    }

    pub fn is_defined(&self, function: FunctionId, arguments: &[ObjectId]) -> bool {
        self.closure.holds(self.names.given[function], arguments)
            || self.may(Move::Assign, function, arguments)
    }

    /// Whether some effect may make this move.
    pub fn may(&self, how: Move, function: FunctionId, arguments: &[ObjectId]) -> bool {
        self.names.moved.get(&(function, how)).is_some_and(|&id| self.closure.holds(id, arguments))
    }

    /// The effects that would assign `quantity`, or change it in one of these directions.
    pub fn movers(
        &self,
        quantity: &Quantity,
        way: Signs,
    ) -> impl Iterator<Item = &(Site<'m>, &'m Update)> {
        let is_zero = self.initial(quantity) == Some(Exact::ZERO);
        self.updates[quantity.0].iter().filter(move |(_, update)| {
            if is_zero && scales(update) {
                return false;
            }
            let moves = self.slopes.moves(update);
            way.moves().chain([Move::Assign]).any(|how| moves.contains(&how))
        })
    }

    /// A value in the initial state.
    pub fn initial(&self, (function, arguments): &Quantity) -> Option<Exact> {
        self.closure.value(*function, arguments).cloned()
    }

    /// The arguments with which `predicate` may hold.
    pub fn atoms(&self, predicate: PredicateId) -> impl Iterator<Item = &[ObjectId]> {
        self.closure.tuples(self.names.may_hold[predicate])
    }

    /// The arguments with which the precondition of `action` may hold.
    pub fn steps(&self, action: ActionId) -> impl Iterator<Item = &[ObjectId]> {
        self.closure.tuples(self.names.enabled[action])
    }
}

/// A rough count of the parts of `model`, for the work of copying it.
pub fn size(model: &Model) -> u64 {
    let tables = model.init.iter().chain(model.values.iter().map(|values| &values.arguments));
    let atoms: usize = tables.map(|tuples| tuples.spans.len()).sum();
    let schemas =
        model.actions.len() + model.rules.len() + model.predicates.len() + model.constraints.len();
    let goals = model.goal.condition.parts().count();
    (atoms + model.objects.len() + 5 * goals + 50 * schemas) as u64
}
