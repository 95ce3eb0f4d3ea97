//! Says exactly why a plan fails.

use shakey_budget::{Budget, MILLISECOND, Stop};
use shakey_pddl::{Condition, Formula, Model, ObjectId, Span, Step, Term, VariableId, Variables};

use crate::Verdict;
use crate::execution::{Execution, Prepared};
use crate::formula::Node;
use crate::query::{Binding, bind, values};

/// How many counterexamples to one "for all" are listed.
const COUNTEREXAMPLES: usize = 20;

/// Where and why a plan fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failure {
    /// The index of the step that does not apply; `None` if only the goal fails.
    pub step: Option<usize>,
    pub cause: Cause,
}

/// Why a step does not apply, or the goal does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The arguments do not fit the action's parameters.
    Arguments,
    /// These parts of the precondition or the goal are false.
    Unmet(Vec<Unmet>),
    /// The cost reads this function value, which the problem does not give.
    Undefined(String, Span),
    /// This cost divides by zero or overflows.
    Arithmetic(Span),
}

/// A false condition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unmet {
    /// The condition as PDDL, with objects in place of its free variables.
    pub text: String,
    pub span: Span,
    pub history: History,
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
    ) -> Result<Verdict, Stop> {
        let model = self.model;
        if let Cause::Unmet(unmet) = &mut failure.cause {
            let (whole, done) = match failure.step {
                Some(index) => (Instance::precondition(model, &plan[index]), &plan[..index]),
                None => (Instance::goal(model), plan),
            };
            let mut parts = Vec::new();
            self.false_parts(&whole, &mut parts, budget)?;
            for (part, history) in parts.iter().zip(self.histories(&parts, done, budget)?) {
                unmet.push(Unmet { text: part.text(model), span: part.condition.span, history });
            }
        }
        Ok(Verdict::Invalid(failure))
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
        let unmet = |part: &Instance| Unmet {
            text: part.text(self.model),
            span: part.condition.span,
            history: History::Unknown,
        };
        Ok(parts.iter().map(unmet).collect())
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
        execution.apply(step, budget)?.expect("the step applied before");
    }
    Ok(watches.into_iter().map(|(_, _, history)| history).collect())
}

/// A part of the goal, as PDDL.
pub fn goal_text(model: &Model, part: &Condition) -> String {
    Instance::new(part, &model.goal.variables, &[]).text(model)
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
        let mut binding = Binding::new();
        bind(&mut binding, variables, arguments);
        let given = variables.indices().take(arguments.len()).collect();
        Self { condition, variables, binding, given }
    }

    pub fn conjuncts(&self) -> Vec<Self> {
        let Formula::And(parts) = &self.condition.formula else { return vec![self.clone()] };
        parts.iter().flat_map(|condition| Self { condition, ..self.clone() }.conjuncts()).collect()
    }

    pub fn text(&self, model: &Model) -> String {
        self.write(model, self.condition)
    }

    fn write(&self, model: &Model, condition: &Condition) -> String {
        let list = |head: &str, items: Vec<String>| {
            items.iter().fold(format!("({head}"), |text, item| text + " " + item) + ")"
        };
        let term = |term: &Term| match *term {
            Term::Variable(id) if !self.given.contains(&id) => self.variables[id].name.clone(),
            term => model.objects[crate::query::value(term, &self.binding)].name.to_string(),
        };
        let write = |condition| self.write(model, condition);
        let declare = |ids: &[VariableId]| {
            let typed = |&id: &VariableId| {
                let variable = &self.variables[id];
                format!("{} - {}", variable.name, crate::names::type_text(model, variable))
            };
            format!("({})", ids.iter().map(typed).collect::<Vec<_>>().join(" "))
        };
        match &condition.formula {
            Formula::Atom(atom) => {
                list(&model.predicates[atom.predicate].name, atom.terms.iter().map(term).collect())
            }
            Formula::Equal(a, b) => list("=", vec![term(a), term(b)]),
            Formula::Not(inner) => list("not", vec![write(inner)]),
            Formula::And(parts) => list("and", parts.iter().map(write).collect()),
            Formula::Or(parts) => list("or", parts.iter().map(write).collect()),
            Formula::Imply(a, b) => list("imply", vec![write(a), write(b)]),
            Formula::Exists(ids, body) => list("exists", vec![declare(ids), write(body)]),
            Formula::Forall(ids, body) => list("forall", vec![declare(ids), write(body)]),
            &Formula::Compare(_, _) => todo!(),
        }
    }
}
