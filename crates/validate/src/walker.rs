//! A state that follows a changing world, and tries plans without leaving it.

use std::collections::BTreeSet;

use shakey_budget::{Budget, Stop};
use shakey_pddl::{Model, Number, ObjectId, PredicateId, Step};

use crate::execution::{Execution, Prepared};
use crate::failure::Instance;
use crate::formula::Node;
use crate::query::{Binding, bind};
use crate::{Cause, Failure};

/// The current state. A method that a limit stops leaves it as it was.
pub struct Walker<'m> {
    pub(crate) execution: Execution<'m>,
    goal: Prepared<'m>,
    /// For each action, the query for its arguments. Prepared on first use.
    choices: Vec<Prepared<'m>>,
    binding: Binding,
}

/// How a plan would go if it works.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rehearsal {
    /// The metric's value, or else the number of steps.
    pub cost: Number,
    /// The indices of the steps that change nothing.
    pub idle: Vec<usize>,
}

impl<'m> Walker<'m> {
    /// Starts in the initial state.
    pub fn new(model: &'m Model, budget: &mut Budget) -> Result<Self, Stop> {
        let mut execution = Execution::new(model, budget)?;
        execution.journal = Some(Vec::new());
        let goal = execution.prepare_instance(&Instance::goal(model), true, budget)?;
        Ok(Self { execution, goal, choices: Vec::new(), binding: Binding::new() })
    }

    /// The true atoms that are not derived, each once.
    pub fn atoms(&self) -> impl Iterator<Item = (PredicateId, &[ObjectId])> {
        let Execution { model, database, .. } = &self.execution;
        let basic =
            database.iter_enumerated().filter(|&(id, _)| model.predicates[id].stratum.is_none());
        basic.flat_map(|(id, relation)| relation.true_tuples().map(move |tuple| (id, tuple)))
    }

    /// Whether an atom, derived or not, is true.
    pub fn holds(
        &mut self,
        predicate: PredicateId,
        arguments: &[ObjectId],
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let Execution { derived, database, .. } = &mut self.execution;
        derived.refresh(&[predicate], database, budget)?;
        Ok(database[predicate].holds(arguments.iter().copied()))
    }

    /// Sets an atom that is not derived, and says whether that is a change.
    pub fn set(&mut self, predicate: PredicateId, arguments: &[ObjectId], value: bool) -> bool {
        let is_change = self.execution.database[predicate].set(arguments, value, 0).is_some();
        if is_change {
            self.execution.derived.invalidate(predicate);
        }
        is_change
    }

    pub fn is_goal(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        bind(&mut self.binding, &self.execution.model.goal.variables, &[]);
        self.execution.runner(&self.goal, &mut self.binding, budget)?.any(&self.goal.query)
    }

    /// The steps that apply, in ascending order.
    pub fn applicable(&mut self, budget: &mut Budget) -> Result<Vec<Step>, Stop> {
        let (mut candidates, mut steps) = (BTreeSet::new(), Vec::new());
        for (action, schema) in self.execution.model.actions.iter_enumerated() {
            if self.choices.len() == action.index() {
                let parameters = schema.variables.indices().take(schema.arity);
                let node = Node::new(&schema.precondition, true).over(parameters);
                self.choices.push(self.execution.prepare(
                    &node,
                    &schema.variables,
                    |_| false,
                    budget,
                )?);
            }
            let choice = &self.choices[action.index()];
            bind(&mut self.binding, &schema.variables, &[]);
            self.execution.runner(choice, &mut self.binding, budget)?.for_each(
                &choice.query,
                |found| {
                    candidates
                        .insert(Step { action, arguments: found.raw[..schema.arity].to_vec() });
                },
            )?;
        }
        // A step whose cost is undefined does not apply.
        for step in candidates {
            if self.tentatively(|this| this.execution.apply(&step, budget))?.is_ok() {
                steps.push(step);
            }
        }
        Ok(steps)
    }

    /// Applies `step`, or says why it does not apply.
    pub fn apply(&mut self, step: &Step, budget: &mut Budget) -> Result<Result<(), Cause>, Stop> {
        self.tentatively(|this| {
            let result = this.step(step, budget)?;
            this.journal().clear();
            Ok(result)
        })
    }

    /// Executes `plan` and tests the goal, then takes it all back.
    pub fn rehearse(
        &mut self,
        plan: &[Step],
        budget: &mut Budget,
    ) -> Result<Result<Rehearsal, Failure>, Stop> {
        self.tentatively(|this| {
            let mut idle = Vec::new();
            for (index, step) in plan.iter().enumerate() {
                let changes = this.journal().len();
                if let Err(cause) = this.step(step, budget)? {
                    return Ok(Err(Failure { step: Some(index), cause }));
                } else if this.journal().len() == changes {
                    idle.push(index);
                }
            }
            if this.is_goal(budget)? {
                return Ok(Ok(Rehearsal { cost: this.execution.cost, idle }));
            }
            let unmet = this.execution.unmet(&Instance::goal(this.execution.model), budget)?;
            Ok(Err(Failure { step: None, cause: Cause::Unmet(unmet) }))
        })
    }

    fn step(&mut self, step: &Step, budget: &mut Budget) -> Result<Result<(), Cause>, Stop> {
        let mut result = self.execution.apply(step, budget)?;
        if let Err(Cause::Unmet(unmet)) = &mut result {
            *unmet = self
                .execution
                .unmet(&Instance::precondition(self.execution.model, step), budget)?;
        }
        Ok(result)
    }

    /// Runs `job`, and undoes the changes that it leaves in the journal.
    fn tentatively<T>(&mut self, job: impl FnOnce(&mut Self) -> T) -> T {
        let cost = self.execution.cost;
        let result = job(self);
        while let Some((predicate, row)) = self.journal().pop() {
            self.execution.database[predicate].flip(row);
            self.execution.derived.invalidate(predicate);
        }
        (self.execution.cost, self.execution.steps) = (cost, 0);
        result
    }

    fn journal(&mut self) -> &mut Vec<(PredicateId, u32)> {
        self.execution.journal.as_mut().expect("a walker keeps a journal")
    }
}
