//! Applies steps to a state.

use std::sync::Arc;

use index_vec::{IndexVec, index_vec};
use rustc_hash::FxHashSet;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    Action, ActionId, Arithmetic, Atom, Effect, Expression, FunctionId, Model, Number, ObjectId,
    PredicateId, Span, Step, VariableId, Variables,
};

use crate::Verdict;
use crate::derived::Derived;
use crate::failure::{Cause, Failure, Instance};
use crate::formula::{Kind, Node};
use crate::query::{Binding, Planner, Query, Runner, bind, fits, values};
use crate::relation::{Database, Relation};

/// A plan being carried out.
pub struct Execution<'m> {
    pub(crate) model: &'m Model,
    pub(crate) database: Database,
    pub(crate) derived: Derived<'m>,
    /// The row of an argument tuple is the position of its value in the model.
    functions: IndexVec<FunctionId, Relation>,
    /// Prepared on first use, since a plan may need few of a domain's actions.
    schemas: IndexVec<ActionId, Option<Arc<Schema<'m>>>>,
    binding: Binding,
    deletes: Atoms,
    adds: Atoms,
    pub(crate) steps: u32,
    pub(crate) cost: Number,
    /// If present, it receives each row that a step changes.
    pub(crate) journal: Option<Vec<(PredicateId, u32)>>,
}

/// One applied step, in words.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Transition {
    pub action: String,
    pub preconditions: Vec<String>,
    pub deletes: Vec<String>,
    pub adds: Vec<String>,
    /// The true atoms afterwards, of the predicates that some action changes.
    pub state: Vec<String>,
    /// The cost of the plan so far.
    pub cost: Number,
}

/// A query, and the derived predicates that it reads.
pub(crate) struct Prepared<'m> {
    pub query: Query<'m>,
    reads: Vec<PredicateId>,
}

struct Schema<'m> {
    precondition: Prepared<'m>,
    clauses: Vec<Clause<'m>>,
}

/// Simple effects that happen for each answer to a query.
struct Clause<'m> {
    condition: Prepared<'m>,
    quantified: Vec<VariableId>,
    effects: Vec<&'m Effect>,
}

/// Ground atoms, stored flat.
#[derive(Default)]
struct Atoms {
    heads: Vec<(PredicateId, std::ops::Range<usize>)>,
    objects: Vec<ObjectId>,
}

impl<'m> Execution<'m> {
    /// Starts in the initial state.
    pub fn new(model: &'m Model, budget: &mut Budget) -> Result<Self, Stop> {
        let atoms = model.predicates.iter().zip(&model.init);
        let atoms = atoms.map(|(p, tuples)| Relation::new(p.parameters.len(), tuples, budget));
        let mut database = atoms.collect::<Result<_, _>>()?;
        let tables = model.functions.iter().zip(&model.values);
        let tables = tables.map(|(f, v)| Relation::new(f.parameters.len(), &v.arguments, budget));
        Ok(Self {
            model,
            functions: tables.collect::<Result<_, _>>()?,
            derived: Derived::new(model, &mut database, budget)?,
            database,
            schemas: index_vec![None; model.actions.len()],
            binding: Binding::new(),
            deletes: Atoms::default(),
            adds: Atoms::default(),
            journal: None,
            steps: 0,
            cost: model.metric.as_ref().map_or(Number::ZERO, |metric| metric.initial),
        })
    }

    pub(crate) fn run(
        mut self,
        plan: &[Step],
        mut observe: Option<&mut dyn FnMut(Transition)>,
        budget: &mut Budget,
    ) -> Result<Verdict, Stop> {
        let fluents = if observe.is_some() { fluents(self.model) } else { Vec::new() };
        for (index, step) in plan.iter().enumerate() {
            if let Err(cause) = self.apply(step, budget)? {
                return self.reject(Failure { step: Some(index), cause }, plan, budget);
            }
            if let Some(observe) = &mut observe {
                let transition = self.transition(step, &fluents);
                budget.tick(200 * transition.state.len() as u64)?;
                observe(transition);
            }
        }
        if self.holds(&Instance::goal(self.model), budget)? {
            return Ok(Verdict::Valid(self.cost));
        }
        self.reject(Failure { step: None, cause: Cause::Unmet(Vec::new()) }, plan, budget)
    }

    /// Applies `step`, or leaves the state as it is. False conditions are not listed.
    pub(crate) fn apply(
        &mut self,
        step: &Step,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        let (model, action) = (self.model, &self.model.actions[step.action]);
        let typed = |(parameter, &object)| fits(model, parameter, object);
        if step.arguments.len() != action.arity
            || !action.variables.iter().zip(&step.arguments).all(typed)
        {
            return Ok(Err(Cause::Arguments));
        }
        let schema = self.schema(step.action, budget)?;
        bind(&mut self.binding, &action.variables, &step.arguments);
        self.derived.refresh(&schema.precondition.reads, &mut self.database, budget)?;
        let (database, binding) = (&self.database, &mut self.binding);
        if !(Runner { model, database, binding, budget }).any(&schema.precondition.query)? {
            return Ok(Err(Cause::Unmet(Vec::new())));
        }
        self.deletes.clear();
        self.adds.clear();
        let mut total = self.cost;
        for clause in &schema.clauses {
            if let Err(cause) = self.gather(clause, &mut total, budget)? {
                return Ok(Err(cause));
            }
        }
        self.steps += 1;
        self.cost = if model.metric.is_some() { total } else { u64::from(self.steps).into() };
        self.commit(budget).map(Ok)
    }

    /// Collects what `clause` deletes, adds and costs in the current state.
    fn gather(
        &mut self,
        clause: &Clause,
        total: &mut Number,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        self.derived.refresh(&clause.condition.reads, &mut self.database, budget)?;
        let Self { model, database, functions, binding, deletes, adds, .. } = self;
        let mut seen = FxHashSet::<Vec<ObjectId>>::default();
        let mut outcome = Ok(());
        Runner { model, database, binding, budget }.run(
            &clause.condition.query,
            &mut |runner| {
                let binding = &*runner.binding;
                // A query may repeat an answer, which must not be charged twice.
                if !clause.quantified.is_empty()
                    && clause.effects.iter().any(|effect| matches!(effect, Effect::Cost(..)))
                    && !seen.insert(clause.quantified.iter().map(|&id| binding[id]).collect())
                {
                    return Ok(false);
                }
                outcome = clause.effects.iter().try_for_each(|effect| {
                    match effect {
                        Effect::Add(atom) => adds.push(atom, binding),
                        Effect::Delete(atom) => deletes.push(atom, binding),
                        Effect::Cost(amount, span) => {
                            let amount = evaluate(model, functions, amount, *span, binding)?;
                            let sum = total.apply(Arithmetic::Add, amount);
                            *total = sum.ok_or(Cause::Arithmetic(*span))?;
                        }
                        Effect::When(..) | Effect::Forall(..) => unreachable!("clauses are flat"),
                        &&Effect::Update(_) | &&Effect::Choice(_, _) => todo!(),
                    }
                    Ok(())
                });
                Ok(outcome.is_err())
            },
        )?;
        Ok(outcome)
    }

    /// Deletes go first, so that an add beats a delete.
    fn commit(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        for (atoms, value) in [(&self.deletes, false), (&self.adds, true)] {
            for (predicate, tuple) in atoms.iter() {
                budget.tick(30)?;
                if let Some(row) = self.database[predicate].set(tuple, value, self.steps) {
                    self.derived.invalidate(predicate);
                    if let Some(journal) = &mut self.journal {
                        journal.push((predicate, row));
                    }
                }
            }
        }
        Ok(())
    }

    fn schema(&mut self, id: ActionId, budget: &mut Budget) -> Result<Arc<Schema<'m>>, Stop> {
        if let Some(schema) = &self.schemas[id] {
            return Ok(Arc::clone(schema));
        }
        let Action { arity, variables, precondition, effects, .. } = &self.model.actions[id];
        let mut prepare = |node: &Node<'m>| self.prepare(node, variables, |id| id < *arity, budget);
        let precondition = prepare(&Node::new(precondition, true))?;
        let mut clauses = Vec::new();
        flatten(effects, &[], &[], &mut |quantified, conditions, effects| {
            let condition = Node::of(Kind::And(conditions)).over(quantified.iter().copied());
            let quantified = quantified.to_vec();
            clauses.push(Clause { condition: prepare(&condition)?, quantified, effects });
            Ok(())
        })?;
        Ok(Arc::clone(self.schemas[id].insert(Arc::new(Schema { precondition, clauses }))))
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

    /// A runner for `prepared`, with the derived predicates that it reads up to date.
    pub(crate) fn runner<'a>(
        &'a mut self,
        prepared: &Prepared,
        binding: &'a mut Binding,
        budget: &'a mut Budget,
    ) -> Result<Runner<'a>, Stop> {
        self.derived.refresh(&prepared.reads, &mut self.database, budget)?;
        Ok(Runner { model: self.model, database: &self.database, binding, budget })
    }

    fn transition(&self, step: &Step, fluents: &[PredicateId]) -> Transition {
        let model = self.model;
        let texts = |atoms: &mut dyn Iterator<Item = (PredicateId, &[ObjectId])>| {
            let text = |(id, tuple): (PredicateId, _)| {
                model.ground_text(&model.predicates[id].name, tuple)
            };
            let mut texts: Vec<_> = atoms.map(text).collect();
            texts.sort_unstable();
            texts.dedup();
            texts
        };
        let true_atoms = |&id: &PredicateId| self.database[id].true_tuples().map(move |t| (id, t));
        let conjuncts = Instance::precondition(model, step).conjuncts();
        Transition {
            action: model.ground_text(&model.actions[step.action].name, &step.arguments),
            preconditions: conjuncts.iter().map(|conjunct| conjunct.text(model)).collect(),
            deletes: texts(&mut self.deletes.iter()),
            adds: texts(&mut self.adds.iter()),
            state: texts(&mut fluents.iter().flat_map(true_atoms)),
            cost: self.cost,
        }
    }
}

/// Receives the quantified variables, the conditions and the simple effects of one clause.
type ClauseSink<'s, 'm> =
    dyn FnMut(&[VariableId], Vec<Node<'m>>, Vec<&'m Effect>) -> Result<(), Stop> + 's;

fn flatten<'m>(
    effects: &'m [Effect],
    quantified: &[VariableId],
    conditions: &[Node<'m>],
    emit: &mut ClauseSink<'_, 'm>,
) -> Result<(), Stop> {
    let mut simple = Vec::new();
    for effect in effects {
        match effect {
            Effect::When(condition, inner) => {
                let conditions = [conditions, &[Node::new(condition, true)]].concat();
                flatten(inner, quantified, &conditions, emit)?;
            }
            Effect::Forall(variables, inner) => {
                flatten(inner, &[quantified, variables].concat(), conditions, emit)?;
            }
            // Only true atoms need deleting, and they are far fewer than the possible ones.
            Effect::Delete(atom) if !quantified.is_empty() && conditions.is_empty() => {
                emit(quantified, vec![Node::of(Kind::Atom(atom))], vec![effect])?;
            }
            _ => simple.push(effect),
        }
    }
    if simple.is_empty() { Ok(()) } else { emit(quantified, conditions.to_vec(), simple) }
}

fn evaluate(
    model: &Model,
    functions: &IndexVec<FunctionId, Relation>,
    expression: &Expression,
    effect: Span,
    binding: &Binding,
) -> Result<Number, Cause> {
    match expression {
        Expression::Number(number) => Ok(*number),
        Expression::Function(id, terms, span) => {
            let row = functions[*id].row(values(terms, binding)).ok_or_else(|| {
                let arguments: Vec<_> = values(terms, binding).collect();
                Cause::Undefined(model.ground_text(&model.functions[*id].name, &arguments), *span)
            })?;
            Ok(model.values[*id].numbers[row as usize])
        }
        Expression::Binary(operator, left, right) => {
            let left = evaluate(model, functions, left, effect, binding)?;
            let right = evaluate(model, functions, right, effect, binding)?;
            left.apply(*operator, right).ok_or(Cause::Arithmetic(effect))
        }
        &Expression::TotalCost | &Expression::TotalTime | &Expression::IsViolated(_) => todo!(),
    }
}

/// The predicates that some action changes.
fn fluents(model: &Model) -> Vec<PredicateId> {
    let mut pending: Vec<_> = model.actions.iter().flat_map(|action| &action.effects).collect();
    let mut changed = Vec::new();
    while let Some(effect) = pending.pop() {
        match effect {
            Effect::Add(atom) | Effect::Delete(atom) => changed.push(atom.predicate),
            Effect::When(_, inner) | Effect::Forall(_, inner) => pending.extend(inner),
            Effect::Cost(..) => {}
            &Effect::Update(_) | &Effect::Choice(_, _) => todo!(),
        }
    }
    changed.sort_unstable();
    changed.dedup();
    changed
}

impl Atoms {
    fn clear(&mut self) {
        self.heads.clear();
        self.objects.clear();
    }

    fn push(&mut self, atom: &Atom, binding: &Binding) {
        let start = self.objects.len();
        self.objects.extend(values(&atom.terms, binding));
        self.heads.push((atom.predicate, start..self.objects.len()));
    }

    fn iter(&self) -> impl Iterator<Item = (PredicateId, &[ObjectId])> {
        self.heads.iter().map(|(predicate, range)| (*predicate, &self.objects[range.clone()]))
    }
}
