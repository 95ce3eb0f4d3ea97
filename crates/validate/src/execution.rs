//! Applies steps to a state.

use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    Action, ActionId, Model, Number, ObjectId, PredicateId, PreferenceId, Step, VariableId,
    Variables,
};

use crate::alarms::Alarms;
use crate::constraints::{Marks, Watch};
use crate::derived::Derived;
use crate::effects::{Changes, Chooser, Clause, Scope};
use crate::failure::{Cause, Failure, Instance};
use crate::formula::Node;
use crate::numbers::{Cell, Tables};
use crate::query::{Binding, Planner, Query, Runner, bind};
use crate::relation::{Database, Relation};
use crate::trace::{Transition, changing_predicates};
use crate::{Exact, Score};

/// A plan being carried out.
pub struct Execution<'m> {
    pub(crate) model: &'m Model,
    pub(crate) database: Database,
    pub(crate) derived: Derived<'m>,
    /// Prepared on first use, since a plan may need few of a domain's actions.
    schemas: IndexVec<ActionId, Option<Arc<Schema<'m>>>>,
    binding: Binding,
    pub(crate) changes: Changes,
    pub(crate) ledger: Ledger,
    /// One for each trajectory operator in the constraints.
    pub(crate) watches: Arc<Vec<Watch<'m>>>,
    pub(crate) alarms: Alarms,
    /// For each watch, what the states so far mean to it.
    pub(crate) marks: Vec<Marks>,
    /// If present, it receives all that a step changes in the database.
    pub(crate) journal: Option<Vec<Undo>>,
}

/// What the steps so far have run up.
#[derive(Clone)]
pub(crate) struct Ledger {
    pub steps: u32,
    /// The value of `total-cost`.
    pub cost: Exact,
    /// How often the preferences in preconditions were ignored.
    pub ignored: IndexVec<PreferenceId, u64>,
}

/// A change to the database, with what it takes to undo it.
pub(crate) enum Undo {
    Atom(PredicateId, u32),
    Value(Cell, Option<Exact>),
}

/// A query, and the derived predicates that it reads.
pub(crate) struct Prepared<'m> {
    pub query: Query<'m>,
    reads: Vec<PredicateId>,
}

struct Schema<'m> {
    precondition: Prepared<'m>,
    /// For each preference, the query for its violations.
    preferences: Vec<Prepared<'m>>,
    clauses: Vec<Clause<'m>>,
}

impl<'m> Execution<'m> {
    /// Starts in the initial state.
    pub fn new(model: &'m Model, budget: &mut Budget) -> Result<Self, Stop> {
        let atoms = model.predicates.iter().zip(&model.init);
        let atoms = atoms.map(|(p, tuples)| Relation::new(p.parameters.len(), tuples, budget));
        let relations = atoms.collect::<Result<_, _>>()?;
        let mut database = Database { relations, tables: Tables::new(model, budget)? };
        let cost = model.metric.as_ref().map_or(Number::ZERO, |metric| metric.initial).into();
        let mut execution = Self {
            model,
            derived: Derived::new(model, &mut database, budget)?,
            database,
            schemas: index_vec![None; model.actions.len()],
            binding: Binding::new(),
            changes: Changes::new(),
            ledger: Ledger { steps: 0, cost, ignored: index_vec![0; model.preferences.len()] },
            watches: Arc::default(),
            alarms: Alarms::default(),
            marks: Vec::new(),
            journal: None,
        };
        execution.start_watching(budget)?;
        Ok(execution)
    }

    pub(crate) fn run(
        mut self,
        plan: &[Step],
        mut observe: Option<&mut dyn FnMut(Transition)>,
        budget: &mut Budget,
    ) -> Result<Result<Score, Failure>, Stop> {
        let changing = if observe.is_some() { changing_predicates(self.model) } else { Vec::new() };
        self.journal = observe.is_some().then(Vec::new);
        if let Err(cause) = self.check_constraints(false, budget)? {
            return Ok(Err(Failure { step: None, cause }));
        }
        for (index, step) in plan.iter().enumerate() {
            let result = self.apply(step, None, budget)?;
            if let (Some(observe), Ok(()) | Err(Cause::Broken(_))) = (&mut observe, &result) {
                observe(self.transition(step, &changing, budget)?);
            }
            if let Err(cause) = result {
                return self.reject(Failure { step: Some(index), cause }, plan, budget).map(Err);
            }
        }
        if !self.holds(&Instance::goal(self.model), budget)? {
            let failure = Failure { step: None, cause: Cause::Unmet(Vec::new()) };
            return self.reject(failure, plan, budget).map(Err);
        }
        Ok(self.finish(budget)?.map_err(|cause| Failure { step: None, cause }))
    }

    /// Judges a plan that ends here, and has reached the goal.
    pub(crate) fn finish(&mut self, budget: &mut Budget) -> Result<Result<Score, Cause>, Stop> {
        match self.check_constraints(true, budget)? {
            Ok(()) => self.score(budget),
            Err(cause) => Ok(Err(cause)),
        }
    }

    /// Applies `step`. After any failure but [`Cause::Broken`] the state is as it was. False
    /// conditions are not listed.
    pub(crate) fn apply(
        &mut self,
        step: &Step,
        choose: Option<&mut Chooser>,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        let (model, action) = (self.model, &self.model.actions[step.action]);
        let typed = |(parameter, &object)| model.fits(parameter, object);
        if step.arguments.len() != action.arity
            || !action.variables.iter().zip(&step.arguments).all(typed)
        {
            return Ok(Err(Cause::Arguments));
        }
        let mut binding = std::mem::take(&mut self.binding);
        bind(&mut binding, &action.variables, &step.arguments);
        let result = self.work_out(step.action, &mut binding, choose, budget)?;
        self.binding = binding;
        if result.is_err() {
            return Ok(result);
        }
        self.commit(budget)?;
        match !self.marks.is_empty() && self.watch_step(budget)? {
            true => self.check_constraints(false, budget),
            false => Ok(Ok(())),
        }
    }

    /// Does all of a step that reads the old state.
    fn work_out(
        &mut self,
        action: ActionId,
        binding: &mut Binding,
        mut choose: Option<&mut Chooser>,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        let schema = self.schema(action, budget)?;
        if !self.runner(&schema.precondition, binding, budget)?.any(&schema.precondition.query)? {
            return Ok(Err(Cause::Unmet(Vec::new())));
        }
        self.changes.reset(self.ledger.cost.clone());
        if let Err(cause) = self.gather(&schema.clauses, binding, &mut choose, budget)? {
            return Ok(Err(cause));
        }
        let preferences = &self.model.actions[action].preferences;
        for (preference, violations) in preferences.iter().zip(&schema.preferences) {
            let count = self.answers(violations, &preference.forall, binding, budget)?.len();
            self.ledger.ignored[preference.name] += count as u64;
        }
        Ok(Ok(()))
    }

    /// Deletes go first, so that an add beats a delete.
    fn commit(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let Self { database, derived, changes, ledger, journal, .. } = self;
        ledger.steps += 1;
        ledger.cost = changes.cost.clone();
        for (atoms, value) in [(&changes.deletes, false), (&changes.adds, true)] {
            for (predicate, tuple) in atoms.iter() {
                budget.tick(30)?;
                if let Some(row) = database[predicate].set(tuple, value, ledger.steps) {
                    derived.invalidate(predicate);
                    journal.iter_mut().for_each(|it| it.push(Undo::Atom(predicate, row)));
                }
            }
        }
        for (&cell, value) in &changes.values {
            if database.tables.value(cell) != Some(value) {
                let old = database.tables.replace(cell, Some(value.clone()));
                derived.invalidate_comparisons();
                if let Some(journal) = journal {
                    journal.push(Undo::Value(cell, old));
                }
            }
        }
        Ok(())
    }

    fn schema(&mut self, id: ActionId, budget: &mut Budget) -> Result<Arc<Schema<'m>>, Stop> {
        if let Some(schema) = &self.schemas[id] {
            return Ok(Arc::clone(schema));
        }
        let Action { arity, variables, precondition, preferences, effects, .. } =
            &self.model.actions[id];
        let mut prepare = |node: Node<'m>| self.prepare(&node, variables, |id| id < *arity, budget);
        let precondition = prepare(Node::new(precondition, true))?;
        let violations = preferences.iter().map(|preference| {
            prepare(Node::new(&preference.condition, false).over(preference.forall.iter().copied()))
        });
        let preferences = violations.collect::<Result<_, _>>()?;
        let scope = Scope::new(variables, variables.indices().take(*arity).collect());
        let schema =
            Schema { precondition, preferences, clauses: self.clauses(effects, &scope, budget)? };
        Ok(Arc::clone(self.schemas[id].insert(Arc::new(schema))))
    }

    pub(crate) fn prepare(
        &mut self,
        node: &Node<'m>,
        variables: &'m Variables,
        given: impl Fn(VariableId) -> bool,
        budget: &mut Budget,
    ) -> Result<Prepared<'m>, Stop> {
        let mut reads = Vec::new();
        node.atoms(&mut |atom| reads.push(atom.predicate));
        reads.retain(|&predicate| self.model.predicates[predicate].stratum.is_some());
        let planner = Planner::new(self.model, variables, given, &mut self.database, budget);
        Ok(Prepared { query: planner.plan(node)?, reads })
    }

    /// The values of `variables` in the answers to `prepared`, each once and in ascending order.
    pub(crate) fn answers(
        &mut self,
        prepared: &Prepared,
        variables: &[VariableId],
        binding: &mut Binding,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<ObjectId>>, Stop> {
        let mut answers = Vec::new();
        self.runner(prepared, binding, budget)?.run(&prepared.query, &mut |found| {
            answers.push(variables.iter().map(|&id| found.binding[id]).collect());
            found.budget.tick(100).map(|()| variables.is_empty())
        })?;
        answers.sort_unstable();
        answers.dedup();
        Ok(answers)
    }

    /// A runner for `prepared`, with the derived predicates that it reads up to date.
    pub(crate) fn runner<'a>(
        &'a mut self,
        prepared: &Prepared,
        binding: &'a mut Binding,
        budget: &'a mut Budget,
    ) -> Result<Runner<'a>, Stop> {
        Ok(self.runner_and_changes(prepared, binding, budget)?.0)
    }

    pub(crate) fn runner_and_changes<'a>(
        &'a mut self,
        prepared: &Prepared,
        binding: &'a mut Binding,
        budget: &'a mut Budget,
    ) -> Result<(Runner<'a>, &'a mut Changes), Stop> {
        self.derived.refresh(&prepared.reads, &mut self.database, budget)?;
        let runner = Runner { model: self.model, database: &self.database, binding, budget };
        Ok((runner, &mut self.changes))
    }
}
