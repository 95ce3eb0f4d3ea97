//! The way back from a ground task to the model's names.

use std::cmp::Ordering;

use index_vec::IndexVec;
use shakey_pddl::{ActionId, FunctionId, Model, Number, ObjectId, PredicateId, Step};
use shakey_task::{FactId, Factor, FluentId, Lists, OpId, Rational, Sum, Threshold};

use crate::blocks::Blocks;
use crate::instances::Instances;
use crate::numbers::Kept;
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
    fluents: IndexVec<FluentId, (FunctionId, Vec<ObjectId>)>,
    quantities: Vec<Sum>,
    /// For each comparison, its quantity and threshold.
    comparisons: Vec<(u32, Threshold)>,
}

/// What a fact says.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Meaning {
    /// An atom of this predicate holds: see [`Origins::atom`].
    Atom(PredicateId),
    /// A fluent of this function, which had no value at first, has been assigned one.
    Defined(FunctionId),
    /// A quantity passes a threshold. These count from 0.
    Comparison(u32),
    /// A compound condition holds, which the axioms for this fact define. These count from 1.
    Condition(u32),
    /// Stands in for a goal that cannot be reached. It never holds.
    Impossible,
    /// None of the variable's other facts holds. They are the next this many.
    NoneOf(u32),
}

impl Origins {
    pub(crate) fn new(
        model: &Model,
        database: &Database,
        task: &Blocks,
        variables: &[Variable],
        kept: &Kept,
        actions: impl Iterator<Item = Instances>,
        instances: Vec<u32>,
    ) -> Self {
        let (mut meanings, mut arguments) = (IndexVec::new(), Lists::default());
        let mut push = |meaning, objects: &[ObjectId]| {
            meanings.push(meaning);
            arguments.push(objects.iter().copied());
        };
        if !task.goal().alive {
            push(Meaning::NoneOf(1), &[]);
            push(Meaning::Impossible, &[]);
        }
        let (mut conditions, mut comparisons) = (0, 0);
        for Variable { has_none, atoms, .. } in variables {
            if *has_none {
                push(Meaning::NoneOf(atoms.len() as u32), &[]);
            }
            for &atom in atoms {
                if atom < database.atom_count() {
                    let relation = database.relation(atom).index();
                    let meaning = match relation.checked_sub(model.predicates.len()) {
                        None => Meaning::Atom(PredicateId::new(relation)),
                        Some(function) => Meaning::Defined(FunctionId::new(function)),
                    };
                    push(meaning, database.arguments(atom));
                } else if !task.is_derived(atom) {
                    push(Meaning::Comparison(comparisons), &[]);
                    comparisons += 1;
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
        let fluent = |(&atom, _): (&_, _)| {
            let skipped = model.predicates.len() + model.functions.len();
            (
                FunctionId::new(database.relation(atom).index() - skipped),
                database.arguments(atom).into(),
            )
        };
        let fluents = task.numbers.fluents.keys().zip(&kept.fluents).filter(|(_, id)| id.is_some());
        let quantities = kept.numeric.quantities.iter();
        Self {
            fluents: fluents.map(fluent).collect(),
            quantities: quantities.clone().map(|quantity| quantity.sum.clone()).collect(),
            comparisons: quantities
                .zip(0..)
                .flat_map(|(it, id)| it.thresholds.iter().map(move |&at| (id, at)))
                .collect(),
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
            Meaning::Atom(predicate) => model.atom_text(predicate, &self.arguments[fact]),
            Meaning::Defined(function) => {
                let fluent = model.function_text(function, &self.arguments[fact]);
                format!("<{fluent} is defined>")
            }
            Meaning::Comparison(number) => {
                let (quantity, threshold) = self.comparisons[number as usize];
                let sum = &self.quantities[quantity as usize];
                let sum = sum_text(sum, &|fluent| self.fluent_name(model, fluent));
                let comparator = if threshold.is_strict { ">" } else { ">=" };
                format!("({comparator} {sum} {})", number_text(threshold.value))
            }
            Meaning::Condition(number) => format!("<condition {number}>"),
            Meaning::Impossible => "<unreachable goal>".into(),
            Meaning::NoneOf(1) => format!("(not {})", self.fact_name(model, fact + 1)),
            Meaning::NoneOf(_) => format!("<none of {} ...>", self.fact_name(model, fact + 1)),
        }
    }

    /// The function and arguments of a fluent.
    pub fn fluent(&self, fluent: FluentId) -> (FunctionId, &[ObjectId]) {
        (self.fluents[fluent].0, &self.fluents[fluent].1)
    }

    /// A fluent as PDDL: `(fuel truck)`.
    pub fn fluent_name(&self, model: &Model, fluent: FluentId) -> String {
        let (function, arguments) = self.fluent(fluent);
        model.function_text(function, arguments)
    }

    /// An operator as a line of a plan: `(drive bot dock hall)`.
    pub fn operator_name(&self, model: &Model, operator: OpId) -> String {
        model.step_text(&self.step(operator))
    }
}

/// A sum as PDDL, with two operands for each operator.
pub fn sum_text(sum: &Sum, name: &impl Fn(FluentId) -> String) -> String {
    let terms = sum.terms.iter().map(|(factor, weight)| {
        let binary = |sign, [a, b]: &[Sum; 2]| {
            format!("({sign} {} {})", sum_text(a, name), sum_text(b, name))
        };
        let factor = match factor {
            &Factor::Fluent(fluent) => name(fluent),
            Factor::Product(operands) => binary('*', operands),
            Factor::Quotient(operands) => binary('/', operands),
        };
        if *weight == Rational::ONE {
            factor
        } else {
            format!("(* {} {factor})", number_text(*weight))
        }
    });
    let constant = (sum.constant != Rational::ZERO).then(|| number_text(sum.constant));
    terms.chain(constant).reduce(|a, b| format!("(+ {a} {b})")).unwrap_or_else(|| "0".into())
}

/// A decimal if that is exact, and otherwise a division.
pub fn number_text(number: Rational) -> String {
    let decimal = Number(number).to_string();
    match Number::parse(&decimal) == Some(Number(number)) {
        true => decimal,
        false => format!("(/ {} {})", number.numer(), number.denom()),
    }
}
