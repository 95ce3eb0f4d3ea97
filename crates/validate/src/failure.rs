//! Says exactly why a plan fails.

use std::fmt;

use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop};
use shakey_pddl::{
    Condition, Expression, Formula, Model, ObjectId, Span, Step, VariableId, Variables,
};

use crate::execution::{Execution, Prepared};
use crate::formula::Node;
use crate::numbers::Gap;
use crate::query::{Binding, bind, values};
use crate::{Breach, Exact, Text};

/// How many counterexamples to one "for all" are listed.
const COUNTEREXAMPLES: usize = 20;

/// Where and why a plan fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The index of the step that fails; `None` if the fault is at the start or the end.
    pub step: Option<usize>,
    pub cause: Cause,
}

/// Why a step, or the plan as a whole, fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The arguments do not fit the action's parameters.
    Arguments,
    /// These parts of the precondition or the goal are false.
    Unmet(Vec<Unmet>),
    /// An effect or the metric reads this function, which has no value.
    Undefined(String, Span),
    /// An effect or the metric divides by this expression, which is zero.
    DivisionByZero(String, Span),
    /// These constraints are broken.
    Broken(Vec<Breach>),
    /// This fluent or the metric has too many digits, so the plan cannot be judged.
    Overflow(String, Span),
    /// This effect can turn out in several ways, and nobody said which.
    Uncertain(Span),
}

/// A false condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmet {
    /// The condition as PDDL, with objects in place of its free variables.
    pub text: String,
    pub span: Span,
    pub history: History,
    /// What it compares, outside its quantifiers.
    pub readings: Vec<Reading>,
}

/// An expression in a comparison, as PDDL, and what it comes to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Reading {
    Value(String, Exact),
    Undefined(String),
    DivisionByZero(String),
}

/// How a condition came to be false.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum History {
    /// It has been false since the initial state.
    NeverHeld,
    /// The step with this index was the last to make it false.
    UndoneBy(usize),
    /// Finding out would take far longer than validation.
    Unknown,
}

/// A condition with values for its free variables.
#[derive(Clone)]
pub(crate) struct Instance<'m> {
    condition: &'m Condition,
    variables: &'m Variables,
    binding: Binding,
    given: Vec<VariableId>,
}

impl<'m> Execution<'m> {
    /// Fills in the false conditions of a failure in the current state.
    pub(crate) fn reject(
        mut self,
        mut failure: Failure,
        plan: &[Step],
        budget: &mut Budget,
    ) -> Result<Failure, Stop> {
        let model = self.model;
        if let Cause::Unmet(unmet) = &mut failure.cause {
            let (whole, done) = match failure.step {
                Some(index) => (Instance::precondition(model, &plan[index]), &plan[..index]),
                None => (Instance::goal(model), plan),
            };
            let mut parts = Vec::new();
            self.false_parts(&whole, &mut parts, budget)?;
            for (part, history) in parts.iter().zip(self.histories(&parts, done, budget)?) {
                unmet.push(self.describe(part, history));
            }
        }
        Ok(failure)
    }

    pub(crate) fn holds(&mut self, of: &Instance<'m>, budget: &mut Budget) -> Result<bool, Stop> {
        let prepared = self.prepare_instance(of, true, budget)?;
        self.runner(&prepared, &mut of.binding.clone(), budget)?.any(&prepared.query)
    }

    /// The false parts of a condition, without their histories.
    pub(crate) fn unmet(
        &mut self,
        whole: &Instance<'m>,
        budget: &mut Budget,
    ) -> Result<Vec<Unmet>, Stop> {
        let mut parts = Vec::new();
        self.false_parts(whole, &mut parts, budget)?;
        Ok(parts.iter().map(|part| self.describe(part, History::Unknown)).collect())
    }

    fn describe(&self, part: &Instance, history: History) -> Unmet {
        let text = part.writer(self.model);
        let read = |expression| match self.database.tables.evaluate(expression, &part.binding) {
            Ok(value) => Reading::Value(text.expression(expression), value),
            Err(Gap::Undefined(function)) => Reading::Undefined(text.expression(function)),
            Err(Gap::Zero(_)) => Reading::DivisionByZero(text.expression(expression)),
        };
        let operands = sides(part.condition).into_iter().flat_map(|it| it.leaves().chain([it]));
        let operands = operands.filter(|operand| !matches!(operand, Expression::Number(_)));
        let readings = operands.map(read).unique().collect();
        Unmet { text: text.condition(part.condition), span: part.condition.span, history, readings }
    }

    pub(crate) fn prepare_instance(
        &mut self,
        of: &Instance<'m>,
        positive: bool,
        budget: &mut Budget,
    ) -> Result<Prepared<'m>, Stop> {
        let node = Node::new(of.condition, positive);
        self.prepare(&node, of.variables, |id| of.given.contains(&id), budget)
    }

    /// Splits conjunctions and universal conditions into their false parts.
    fn false_parts(
        &mut self,
        whole: &Instance<'m>,
        parts: &mut Vec<Instance<'m>>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        for mut part in whole.conjuncts() {
            if let Formula::Forall(quantified, body) = &part.condition.formula {
                let node = Node::new(body, false).over(quantified.iter().copied());
                let query =
                    self.prepare(&node, part.variables, |id| part.given.contains(&id), budget)?;
                let mut examples = std::collections::BTreeSet::<Vec<ObjectId>>::new();
                self.runner(&query, &mut part.binding, budget)?.run(
                    &query.query,
                    &mut |found| {
                        examples.insert(quantified.iter().map(|&id| found.binding[id]).collect());
                        Ok(examples.len() == COUNTEREXAMPLES)
                    },
                )?;
                part.condition = body;
                part.given.extend(quantified);
                for example in examples {
                    quantified.iter().zip(example).for_each(|(&id, o)| part.binding[id] = o);
                    self.false_parts(&part, parts, budget)?;
                }
            } else if !self.holds(&part, budget)? {
                parts.push(part);
            }
        }
        Ok(())
    }

    /// The state remembers when each basic atom last changed. Other conditions need a replay.
    fn histories(
        &self,
        parts: &[Instance<'m>],
        done: &[Step],
        budget: &mut Budget,
    ) -> Result<Vec<History>, Stop> {
        let mut histories: Vec<_> = parts.iter().map(|part| self.recorded(part)).collect();
        let unknown: Vec<_> =
            (0..parts.len()).filter(|&i| histories[i] == History::Unknown).collect();
        if !unknown.is_empty() {
            let mut ration = budget.rationed(50 * MILLISECOND + 2000 * done.len() as u64);
            let watched: Vec<_> = unknown.iter().map(|&i| &parts[i]).collect();
            match replay(self.model, &watched, done, &mut ration) {
                Ok(found) => unknown.iter().zip(found).for_each(|(&i, h)| histories[i] = h),
                Err(Stop::Work) => {}
                Err(stop) => return Err(stop),
            }
        }
        Ok(histories)
    }

    fn recorded(&self, part: &Instance) -> History {
        let mut formula = &part.condition.formula;
        while let Formula::Not(inner) = formula {
            formula = &inner.formula;
        }
        match formula {
            Formula::Atom(atom) if self.model.predicates[atom.predicate].stratum.is_none() => {
                let tuple = values(&atom.terms, &part.binding);
                let step = self.database[atom.predicate].changed_by(tuple);
                step.map_or(History::NeverHeld, |step| History::UndoneBy(step - 1))
            }
            _ => History::Unknown,
        }
    }
}

/// Each of `watched` is false after `steps`, so the last step that it held before undid it.
fn replay<'m>(
    model: &'m Model,
    watched: &[&Instance<'m>],
    steps: &[Step],
    budget: &mut Budget,
) -> Result<Vec<History>, Stop> {
    let mut execution = Execution::new(model, budget)?;
    let mut watches = Vec::new();
    for part in watched {
        let prepared = execution.prepare_instance(part, true, budget)?;
        watches.push((prepared, part.binding.clone(), History::NeverHeld));
    }
    for (index, step) in steps.iter().enumerate() {
        for (prepared, binding, history) in &mut watches {
            if execution.runner(prepared, binding, budget)?.any(&prepared.query)? {
                *history = History::UndoneBy(index);
            }
        }
        execution.apply(step, None, budget)?.expect("the step applied before");
    }
    Ok(watches.into_iter().map(|(_, _, history)| history).collect())
}

/// The sides of the comparisons that lie under no quantifier.
fn sides(condition: &Condition) -> Vec<&Expression> {
    match &condition.formula {
        Formula::Compare(_, sides) => sides.iter().collect(),
        Formula::Not(inner) => sides(inner),
        Formula::And(parts) | Formula::Or(parts) => parts.iter().flat_map(sides).collect(),
        Formula::Imply(premise, conclusion) => [sides(premise), sides(conclusion)].concat(),
        Formula::Atom(_) | Formula::Equal(..) | Formula::Exists(..) | Formula::Forall(..) => vec![],
    }
}

impl Unmet {
    /// As in `(>= (fuel) 5) [(fuel) = 3]`.
    pub fn with_readings(&self) -> String {
        format!("{}{}", self.text, self.aside())
    }

    pub(crate) fn aside(&self) -> String {
        match self.readings.is_empty() {
            true => String::new(),
            false => format!(" [{}]", self.readings.iter().format(", ")),
        }
    }
}

/// As in `(>= (fuel) 5) is false [(fuel) = 3]`.
impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} is false{}", self.text, self.aside())
    }
}

impl fmt::Display for Reading {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Value(text, value) => write!(f, "{text} = {value}"),
            Self::Undefined(text) => write!(f, "{text} has no value"),
            Self::DivisionByZero(text) => write!(f, "{text} divides by zero"),
        }
    }
}

impl<'m> Instance<'m> {
    pub fn goal(model: &'m Model) -> Self {
        Self::new(&model.goal.condition, &model.goal.variables, &[])
    }

    pub fn precondition(model: &'m Model, step: &Step) -> Self {
        let action = &model.actions[step.action];
        Self::new(&action.precondition, &action.variables, &step.arguments)
    }

    fn new(condition: &'m Condition, variables: &'m Variables, arguments: &[ObjectId]) -> Self {
        let given = variables.indices().take(arguments.len()).collect_vec();
        Self::with(condition, variables, &given, arguments)
    }

    /// The variables that are `given` stand for `objects`.
    pub fn with(
        condition: &'m Condition,
        variables: &'m Variables,
        given: &[VariableId],
        objects: &[ObjectId],
    ) -> Self {
        let mut binding = Binding::new();
        bind(&mut binding, variables, &[]);
        given.iter().zip(objects).for_each(|(&id, &object)| binding[id] = object);
        Self { condition, variables, binding, given: given.to_vec() }
    }

    pub fn conjuncts(&self) -> Vec<Self> {
        self.condition.conjuncts().map(|condition| Self { condition, ..self.clone() }).collect()
    }

    pub fn text(&self, model: &Model) -> String {
        self.writer(model).condition(self.condition)
    }

    pub fn writer(&self, model: &'m Model) -> Text<'m> {
        Text::new(model, self.variables, self.given.iter().map(|&id| (id, self.binding[id])))
    }
}
