//! The way back from a ground task to the model's names.

use std::cmp::Ordering;

use index_vec::IndexVec;
use shakey_pddl::{ActionId, Model, ObjectId, PredicateId, Step};
use shakey_task::{FactId, Lists, OpId};

use crate::instances::Instances;
use crate::query::Database;
use crate::variables::Variable;

/// What each operator and fact stands for.
#[derive(Clone, Debug)]
pub struct Origins {
    /// For each action, its instances and the number of the first.
    actions: Vec<(u32, Instances)>,
    /// For each operator, the number of its instance.
    instances: IndexVec<OpId, u32>,
    meanings: IndexVec<FactId, Meaning>,
    /// For each fact, the arguments of its atom.
    arguments: Lists<ObjectId>,
}

/// What a fact says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// An atom of this predicate holds: see [`Origins::atom`].
    Atom(PredicateId),
    /// A compound condition holds, which the axioms for this fact define. These count from 1.
    Condition(u32),
    /// Stands in for a goal that cannot be reached. It never holds.
    Impossible,
    /// None of the variable's other facts holds. They are the next this many.
    NoneOf(u32),
}

impl Origins {
    pub(crate) fn new(
        database: &Database,
        variables: &[Variable],
        goal_is_reachable: bool,
        actions: impl Iterator<Item = Instances>,
        instances: Vec<u32>,
    ) -> Self {
        let (mut meanings, mut arguments) = (IndexVec::new(), Lists::default());
        let mut push = |meaning, objects: &[ObjectId]| {
            meanings.push(meaning);
            arguments.push(objects.iter().copied());
        };
        if !goal_is_reachable {
            push(Meaning::NoneOf(1), &[]);
            push(Meaning::Impossible, &[]);
        }
        let mut conditions = 0;
        for Variable { has_none, atoms } in variables {
            if *has_none {
                push(Meaning::NoneOf(atoms.len() as u32), &[]);
            }
            for &atom in atoms {
                if atom < database.atom_count() {
                    let predicate = PredicateId::new(database.relation(atom).index());
                    push(Meaning::Atom(predicate), database.arguments(atom));
                } else {
                    conditions += 1;
                    push(Meaning::Condition(conditions), &[]);
                }
            }
        }
        let mut total = 0;
        let number = |instances: Instances| {
            let first = total;
            total += instances.len() as u32;
            (first, instances)
        };
        Self {
            actions: actions.map(number).collect(),
            instances: instances.into(),
            meanings,
            arguments,
        }
    }

    /// The action and arguments of an operator. Several operators can have the same, if its
    /// precondition is a disjunction.
    pub fn step(&self, operator: OpId) -> Step {
        let (action, arguments) = self.call(operator);
        Step { action, arguments: arguments.collect() }
    }

    /// Whether two operators have the same action and arguments.
    #[inline]
    pub fn is_same_step(&self, one: OpId, other: OpId) -> bool {
        self.instances[one] == self.instances[other]
    }

    /// The first operator of `step`. Any others follow it directly.
    pub fn operator(&self, step: &Step) -> Option<OpId> {
        let wanted = || step.arguments.iter().copied();
        let (first, instances) = &self.actions[step.action.index()];
        let order = |&instance: &u32| match instance.checked_sub(*first) {
            None => Ordering::Less,
            Some(own) if own as usize >= instances.len() => Ordering::Greater,
            Some(own) => instances.get(own as usize).cmp(wanted()),
        };
        let place = self.instances.raw.partition_point(|instance| order(instance).is_lt());
        self.instances.raw.get(place).filter(|found| order(found).is_eq()).map(|_| OpId::new(place))
    }

    /// For each operator, a number that it shares with just those of the same step. They ascend.
    pub fn step_numbers(&self) -> &[u32] {
        &self.instances.raw
    }

    /// [`Self::step`] without the allocation.
    pub fn call(&self, operator: OpId) -> (ActionId, impl Iterator<Item = ObjectId>) {
        let instance = self.instances[operator];
        let action = self.actions.partition_point(|&(first, _)| first <= instance) - 1;
        let (first, instances) = &self.actions[action];
        (ActionId::new(action), instances.get((instance - first) as usize))
    }

    /// The atom that `fact` asserts, if it asserts one of the model's.
    pub fn atom(&self, fact: FactId) -> Option<(PredicateId, &[ObjectId])> {
        let Meaning::Atom(predicate) = self.meanings[fact] else { return None };
        Some((predicate, &self.arguments[fact]))
    }

    pub fn meaning(&self, fact: FactId) -> Meaning {
        self.meanings[fact]
    }

    /// A fact in words: `(at bot dock)`, `(not (lit hall))`, `<condition 1>`, or for a larger
    /// variable `<none of (at bot dock) ...>`.
    pub fn fact_name(&self, model: &Model, fact: FactId) -> String {
        match self.meanings[fact] {
            Meaning::Atom(predicate) => {
                model.ground_text(&model.predicates[predicate].name, &self.arguments[fact])
            }
            Meaning::Condition(number) => format!("<condition {number}>"),
            Meaning::Impossible => "<unreachable goal>".into(),
            Meaning::NoneOf(1) => format!("(not {})", self.fact_name(model, fact + 1)),
            Meaning::NoneOf(_) => format!("<none of {} ...>", self.fact_name(model, fact + 1)),
        }
    }

    /// An operator as a line of a plan: `(drive bot dock hall)`.
    pub fn operator_name(&self, model: &Model, operator: OpId) -> String {
        let Step { action, arguments } = self.step(operator);
        model.ground_text(&model.actions[action].name, &arguments)
    }
}
