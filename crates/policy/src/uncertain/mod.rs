//! The ground task with uncertain outcomes.
//!
//! The all-outcomes determinisation is ground like any classical task, so its mutex groups hold
//! whatever happens. Then `relevance` drops what cannot bear on the goal, `outcomes` resolves the
//! coins that each ground action really reads, and `writer` numbers what is left.

mod outcomes;
mod relevance;
mod writer;

use index_vec::{IndexVec, define_index_type};
use shakey_budget::{Budget, Stop};
use shakey_ground::{GroundError, Grounding, Meaning, Scope};
use shakey_pddl::{Atom, Effect, Formula, Model, ObjectId, PredicateId, Step};
use shakey_task::{Cost, FactId, Lists, OpId, Query, Space, State, Task, VarId};

use crate::determinise::{self, Determinised, Origin, Unsupported};

define_index_type! { /** A ground action, with all its outcomes. */ pub struct ActId = u32; }

/// A task whose operators are the outcomes of actions.
///
/// The outcomes of an action are consecutive, likeliest first, and share one precondition. An
/// action with too many is a chain of auxiliary actions, each with two; while one is under way, no
/// other action applies and the goal does not hold.
#[derive(Clone, Debug)]
pub struct Uncertain {
    pub task: Task,
    pub query: Query,
    /// Of each outcome, given its action. Those of a `oneof` are equally likely.
    pub probabilities: IndexVec<OpId, f64>,
    owners: IndexVec<OpId, ActId>,
    /// The first outcome of each action, and then the end.
    firsts: Vec<OpId>,
    /// For each action but the auxiliary ones, which come last, an operator of `grounding`.
    sources: IndexVec<ActId, OpId>,
    /// For each fact but the auxiliary ones, the same of `grounding`.
    facts: IndexVec<FactId, Option<FactId>>,
    grounding: Grounding,
    origins: Vec<Origin>,
}

/// An atom of the model, or its negation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Literal<'a> {
    pub predicate: PredicateId,
    pub arguments: &'a [ObjectId],
    pub positive: bool,
}

/// Why there is no [`Uncertain`] task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    Unsupported(Unsupported),
    /// Any action that it names is one of the given model.
    Ground(GroundError),
}

impl From<Stop> for Refusal {
    fn from(stop: Stop) -> Self {
        Self::Ground(stop.into())
    }
}

impl Uncertain {
    /// Grounds `model` for its own start and goal. See [`determinise::without_fluents`] for costs.
    pub fn new(model: &Model, budget: &mut Budget) -> Result<Self, Refusal> {
        let mut plain = determinise::without_fluents(model).map_err(Refusal::Unsupported)?;
        plain.actions.iter_mut().for_each(require_sole_condition);
        let mut determinised = determinise::all_outcomes(plain);
        mark(&mut determinised);
        let Determinised { model: classical, origins, coins } = determinised;
        let mut grounding = shakey_ground::ground(&classical, Scope::Reusable, budget)
            .map_err(|error| Refusal::Ground(determinise::blame(error, &origins)))?;

        let task = std::mem::take(&mut grounding.task);
        let coin = |var: VarId| {
            let (predicate, _) = grounding.origins.atom(task.variables.facts(var).last()?)?;
            coins.get(predicate.index().checked_sub(model.predicates.len())?).copied()
        };
        let coins: IndexVec<_, _> = task.variables.ids().map(coin).collect();
        let siblings = siblings(&task, &grounding, &origins);
        let relevant = relevance::find(&task, &grounding.query, &siblings, &coins, budget)?;
        let resolver = outcomes::Resolver { task: &task, coins: &coins, kept: &relevant.variables };
        let mut actions = Vec::new();
        for siblings in relevant.actions.ones().map(|action| &siblings[action]) {
            actions.push((siblings[0].0, resolver.outcomes(siblings, budget)?));
        }
        Ok(writer::write(&resolver, &actions, grounding, origins, budget)?)
    }

    pub fn actions(&self) -> impl ExactSizeIterator<Item = ActId> + Clone + use<> {
        (0..self.firsts.len() - 1).map(ActId::new)
    }

    /// The action of which `outcome` is one.
    #[inline]
    pub fn action(&self, outcome: OpId) -> ActId {
        self.owners[outcome]
    }

    #[inline]
    pub fn outcomes(
        &self,
        action: ActId,
    ) -> impl ExactSizeIterator<Item = OpId> + DoubleEndedIterator + Clone + use<> {
        let [first, end] = [0, 1].map(|next| self.firsts[action.index() + next].raw());
        (first..end).map(OpId::from_raw)
    }

    #[inline]
    pub fn precondition(&self, action: ActId) -> &[FactId] {
        &self.task.operators.preconditions[self.firsts[action.index()]]
    }

    /// The actions that apply in `state`. `ops` is a buffer.
    pub fn applicable<'a>(
        &'a self,
        space: &Space,
        state: &State,
        ops: &'a mut Vec<OpId>,
    ) -> impl Iterator<Item = ActId> + use<'a> {
        space.applicable(state, ops);
        let firsts = ops.iter().filter(|&&op| self.firsts[self.action(op).index()] == op);
        firsts.map(|&op| self.action(op))
    }

    /// The step of the model. An auxiliary action has none: it is no choice, and needs no rule.
    pub fn step(&self, action: ActId) -> Option<Step> {
        let step = self.grounding.origins.step(*self.sources.get(action)?);
        Some(Step { action: self.origins[step.action.index()].action, ..step })
    }

    /// What facts of variables that are not derived say, in the atoms of the model.
    pub fn literals(&self, facts: &[FactId]) -> Vec<Literal<'_>> {
        let origins = &self.grounding.origins;
        let mut literals = Vec::new();
        for fact in facts.iter().filter_map(|&fact| self.facts[fact]) {
            let (values, positive) = match origins.meaning(fact) {
                Meaning::NoneOf(others) => (1..=others as usize, false),
                _ => (0..=0, true),
            };
            let atoms = values.filter_map(|value| origins.atom(fact + value));
            literals.extend(atoms.map(|(predicate, arguments)| Literal {
                predicate,
                arguments,
                positive,
            }));
        }
        literals
    }

    /// A scaled cost in the metric's own units.
    pub fn amount(&self, cost: Cost) -> f64 {
        self.grounding.amount(cost)
    }
}

/// An action whose only changes have one condition is useless without it.
fn require_sole_condition(action: &mut shakey_pddl::Action) {
    let mut changes = (0..).zip(&action.effects).filter(|(_, e)| !matches!(e, Effect::Cost(..)));
    if let (Some((place, Effect::When(condition, inner))), None) = (changes.next(), changes.next())
    {
        let both = vec![action.precondition.clone(), condition.clone()];
        action.precondition.formula = Formula::And(both);
        action.effects.splice(place..=place, inner.clone());
    }
}

/// Gives every outcome an effect that nothing reads. Grounding then neither drops one that does
/// nothing, nor strengthens the precondition of one that does something only now and then.
fn mark(Determinised { model, .. }: &mut Determinised) {
    let span = model.goal.condition.span;
    let predicate = model.add_predicate("acted".into(), Vec::new(), span);
    for action in &mut model.actions {
        action.effects.push(Effect::Add(Atom { predicate, terms: Default::default(), span }));
    }
}

/// For each ground action, its operators with their probabilities. The schemas of an action's
/// outcomes differ only in their effects, so their instances come in the same order.
fn siblings(task: &Task, grounding: &Grounding, origins: &[Origin]) -> Lists<(OpId, f64)> {
    let preconditions = &task.operators.preconditions;
    let outcome = |op| {
        let Origin { action, probability } = origins[grounding.origins.call(op).0.index()];
        Some((action, op, probability?))
    };
    let outcomes: Vec<_> = task.operators.ids().filter_map(outcome).collect();
    let mut siblings = Lists::default();
    for all in outcomes.chunk_by(|a, b| a.0 == b.0) {
        let is_outcome = |one: &&Origin| one.action == all[0].0 && one.probability.is_some();
        let instances = all.len() / origins.iter().filter(is_outcome).count();
        for (place, &(_, first, _)) in all[..instances].iter().enumerate() {
            let own = all[place..].iter().step_by(instances);
            let is_alike = |op| {
                preconditions[op] == preconditions[first]
                    && grounding.origins.call(op).1.eq(grounding.origins.call(first).1)
            };
            assert!(own.clone().all(|&(_, op, _)| is_alike(op)), "outcomes are ground alike");
            siblings.push(own.map(|&(_, op, probability)| (op, probability)));
        }
    }
    siblings
}
