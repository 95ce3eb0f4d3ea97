//! A state that follows a changing world, and tries plans without leaving it.

use std::collections::BTreeSet;

use shakey_budget::{Budget, Stop};
use shakey_pddl::{FunctionId, Model, Number, ObjectId, PredicateId, Step};

use crate::execution::{Execution, Prepared, Undo};
use crate::failure::Instance;
use crate::formula::Node;
use crate::query::{Binding, bind};
use crate::trace::changing_predicates;
use crate::{Cause, Exact, Failure, Score};

/// The current state, and what the states before it mean to the constraints. Costs are not carried
/// from step to step. A method that a limit stops leaves the state as it was.
pub struct Walker<'m> {
    pub(crate) execution: Execution<'m>,
    goal: Prepared<'m>,
    /// For each action, the query for its arguments. Prepared on first use.
    choices: Vec<Prepared<'m>>,
    binding: Binding,
    /// The predicates that actions change.
    pub(crate) changing: Vec<PredicateId>,
}

/// How a plan would go if it works.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rehearsal {
    pub score: Score,
    /// The indices of the steps that change nothing.
    pub idle: Vec<usize>,
}

impl<'m> Walker<'m> {
    /// Starts in the initial state.
    pub fn new(model: &'m Model, budget: &mut Budget) -> Result<Self, Stop> {
        let mut execution = Execution::new(model, budget)?;
        execution.journal = Some(Vec::new());
        let goal = execution.prepare_instance(&Instance::goal(model), true, budget)?;
        let changing = changing_predicates(model);
        Ok(Self { execution, goal, choices: Vec::new(), binding: Binding::new(), changing })
    }

    /// The true atoms that are not derived, each once.
    pub fn atoms(&self) -> impl Iterator<Item = (PredicateId, &[ObjectId])> {
        let Execution { model, database, .. } = &self.execution;
        let basic = database
            .relations
            .iter_enumerated()
            .filter(|&(id, _)| model.predicates[id].stratum.is_none());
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

    /// The value of a function, if it has one.
    pub fn value(&self, function: FunctionId, arguments: &[ObjectId]) -> Option<&Exact> {
        self.execution.database.tables.get(function, arguments.iter().copied())
    }

    /// All the values that `function` has.
    pub fn values(&self, function: FunctionId) -> impl Iterator<Item = (&[ObjectId], &Exact)> {
        let tables = &self.execution.database.tables;
        tables.defined(function).map(|(cell, value)| (tables.arguments(cell), value))
    }

    /// Gives a function a value, and says whether that is a change.
    pub fn set_value(&mut self, function: FunctionId, arguments: &[ObjectId], to: Number) -> bool {
        let Execution { database, derived, .. } = &mut self.execution;
        let cell = database.tables.cell(function, arguments);
        derived.invalidate_comparisons();
        database.tables.replace(cell, Some(to.into())) != Some(to.into())
    }

    /// Shows the constraints the state that [`Self::set`] and [`Self::set_value`] have made.
    pub fn record(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.tentatively(|this| this.execution.watch_state(budget), |_| true).map(drop)
    }

    /// Fails if the states so far have broken a constraint for good.
    pub fn check_past(&mut self, budget: &mut Budget) -> Result<Result<(), Cause>, Stop> {
        self.execution.check_constraints(false, budget)
    }

    /// Whether a plan may end here: the goal holds, and the constraints are satisfied.
    pub fn is_done(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        Ok(self.is_goal(budget)? && self.execution.check_constraints(true, budget)?.is_ok())
    }

    /// Whether the goal's condition holds. Constraints play no part in this.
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
                let query = self.execution.prepare(&node, &schema.variables, |_| false, budget)?;
                self.choices.push(query);
            }
            let choice = &self.choices[action.index()];
            bind(&mut self.binding, &schema.variables, &[]);
            let mut runner = self.execution.runner(choice, &mut self.binding, budget)?;
            runner.for_each(&choice.query, |found| {
                candidates.insert(Step { action, arguments: found.raw[..schema.arity].to_vec() });
            })?;
        }
        // An undefined value or a constraint may still rule a step out.
        for step in candidates {
            if self.applies(&step, budget)? {
                steps.push(step);
            }
        }
        Ok(steps)
    }

    /// Whether `step` would apply, with the first alternative of each uncertain effect.
    pub fn applies(&mut self, step: &Step, budget: &mut Budget) -> Result<bool, Stop> {
        let attempt = |this: &mut Self| this.execution.apply(step, Some(&mut |_| 0), budget);
        Ok(self.tentatively(attempt, |_| false)?.is_ok())
    }

    /// Applies `step`, or says why it does not apply or which constraints it would break.
    pub fn apply(&mut self, step: &Step, budget: &mut Budget) -> Result<Result<(), Cause>, Stop> {
        self.tentatively(|this| this.lasting_step(step, budget), Result::is_ok)
    }

    /// As [`Self::apply`] for a step that has happened, even if it breaks a constraint.
    pub fn witness(&mut self, step: &Step, budget: &mut Budget) -> Result<Result<(), Cause>, Stop> {
        let job = |this: &mut Self| match this.lasting_step(step, budget)? {
            Err(Cause::Broken(_)) => Ok(Ok(())),
            result => Ok(result),
        };
        self.tentatively(job, Result::is_ok)
    }

    /// Executes `plan` and tests the goal, then takes it all back.
    pub fn rehearse(
        &mut self,
        plan: &[Step],
        budget: &mut Budget,
    ) -> Result<Result<Rehearsal, Failure>, Stop> {
        self.tentatively(|this| this.run(plan, budget), |_| false)
    }

    fn run(
        &mut self,
        plan: &[Step],
        budget: &mut Budget,
    ) -> Result<Result<Rehearsal, Failure>, Stop> {
        let mut idle = Vec::new();
        for (index, step) in plan.iter().enumerate() {
            let changes = self.journal().len();
            if let Err(cause) = self.step(step, budget)? {
                return Ok(Err(Failure { step: Some(index), cause }));
            } else if self.journal().len() == changes {
                idle.push(index);
            }
        }
        let end = match self.is_goal(budget)? {
            true => self.execution.finish(budget)?,
            false => {
                let goal = Instance::goal(self.execution.model);
                Err(Cause::Unmet(self.execution.unmet(&goal, budget)?))
            }
        };
        Ok(end
            .map(|score| Rehearsal { score, idle })
            .map_err(|cause| Failure { step: None, cause }))
    }

    /// A state that is kept must be able to start a model, whose numbers are small.
    fn lasting_step(
        &mut self,
        step: &Step,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        let result = self.step(step, budget)?;
        let execution = &self.execution;
        let big = execution.changes.values.iter().find(|(_, value)| value.to_number().is_none());
        Ok(match (big, result) {
            (Some((&cell, _)), Ok(()) | Err(Cause::Broken(_))) => {
                let span = execution.model.functions[cell.0].span;
                Err(Cause::Overflow(execution.cell_text(cell), span))
            }
            (_, result) => result,
        })
    }

    fn step(&mut self, step: &Step, budget: &mut Budget) -> Result<Result<(), Cause>, Stop> {
        let mut result = self.execution.apply(step, None, budget)?;
        if let Err(Cause::Unmet(unmet)) = &mut result {
            let precondition = Instance::precondition(self.execution.model, step);
            *unmet = self.execution.unmet(&precondition, budget)?;
        }
        Ok(result)
    }

    /// Runs `job`, and undoes what it does to the state unless its result is to be `kept`.
    fn tentatively<T>(
        &mut self,
        job: impl FnOnce(&mut Self) -> Result<T, Stop>,
        kept: impl FnOnce(&T) -> bool,
    ) -> Result<T, Stop> {
        let (ledger, marks) = (self.execution.ledger.clone(), self.execution.marks.clone());
        let result = job(self);
        self.execution.ledger = ledger;
        if result.as_ref().is_ok_and(kept) {
            self.journal().clear();
            self.execution.forget_moments();
            return result;
        }
        self.execution.marks = marks;
        while let Some(undo) = self.journal().pop() {
            let Execution { database, derived, .. } = &mut self.execution;
            match undo {
                Undo::Atom(predicate, row) => {
                    database[predicate].flip(row);
                    derived.invalidate(predicate);
                }
                Undo::Value(cell, value) => {
                    database.tables.replace(cell, value);
                    derived.invalidate_comparisons();
                }
            }
        }
        result
    }

    fn journal(&mut self) -> &mut Vec<Undo> {
        self.execution.journal.as_mut().expect("a walker keeps a journal")
    }
}
