//! Works out what a step changes. Everything here reads the old state.

use std::collections::BTreeMap;

use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    Alternative, Atom, Effect, Expression, ObjectId, PredicateId, Span, Update, VariableId,
    Variables,
};

use crate::exact::MAX_BITS;
use crate::execution::{Execution, Prepared};
use crate::formula::{Kind, Node};
use crate::numbers::{Cell, Gap};
use crate::query::{Binding, values};
use crate::{Cause, Exact, Text};

/// Is handed the alternatives of each choice that takes effect, and returns the index of one.
///
/// The choices come in a fixed order, which depends only on the state and the earlier answers.
pub type Chooser<'c> = dyn FnMut(&[Alternative]) -> usize + 'c;

/// Something that happens once for each answer to a query.
pub(crate) struct Clause<'m> {
    /// `None` if it simply happens.
    condition: Option<Prepared<'m>>,
    quantified: Vec<VariableId>,
    body: Body<'m>,
}

enum Body<'m> {
    /// Atoms and their new truth.
    Literals(Vec<(&'m Atom, bool)>),
    Cost(&'m Expression, Span),
    Update(&'m Update),
    Choice(&'m [Alternative], Span, Vec<Vec<Clause<'m>>>),
}

/// What the step under way is going to do.
pub(crate) struct Changes {
    pub deletes: Atoms,
    pub adds: Atoms,
    pub values: BTreeMap<Cell, Exact>,
    /// `total-cost` afterwards.
    pub cost: Exact,
}

/// Ground atoms, stored flat.
#[derive(Default)]
pub(crate) struct Atoms {
    heads: Vec<(PredicateId, std::ops::Range<usize>)>,
    objects: Vec<ObjectId>,
}

/// Where an effect stands in its action.
#[derive(Clone)]
pub(crate) struct Scope<'m> {
    variables: &'m Variables,
    /// The variables that have values before a clause runs.
    given: Vec<VariableId>,
    quantified: Vec<VariableId>,
    conditions: Vec<Node<'m>>,
}

impl<'m> Scope<'m> {
    pub fn new(variables: &'m Variables, given: Vec<VariableId>) -> Self {
        Self { variables, given, quantified: Vec::new(), conditions: Vec::new() }
    }
}

impl<'m> Execution<'m> {
    /// Adds to `changes` what the clauses do.
    pub(crate) fn gather(
        &mut self,
        clauses: &[Clause<'m>],
        binding: &mut Binding,
        choose: &mut Option<&mut Chooser>,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        for Clause { condition, quantified, body } in clauses {
            let answers = match (condition, body) {
                (None, _) => match self.happen(body, binding, choose, budget)? {
                    Ok(()) => continue,
                    failure => return Ok(failure),
                },
                // A repeated answer does no harm here, so the answers need not be stored.
                (Some(condition), Body::Literals(literals)) => {
                    let (mut runner, changes) =
                        self.runner_and_changes(condition, binding, budget)?;
                    runner.for_each(&condition.query, |found| changes.set(literals, found))?;
                    continue;
                }
                (Some(condition), _) => self.answers(condition, quantified, binding, budget)?,
            };
            for answer in answers {
                quantified.iter().zip(answer).for_each(|(&id, object)| binding[id] = object);
                if let Err(cause) = self.happen(body, binding, choose, budget)? {
                    return Ok(Err(cause));
                }
            }
        }
        Ok(Ok(()))
    }

    fn happen(
        &mut self,
        body: &Body<'m>,
        binding: &mut Binding,
        choose: &mut Option<&mut Chooser>,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        let work = match body {
            Body::Literals(literals) => {
                self.changes.set(literals, binding);
                Ok(0)
            }
            Body::Cost(amount, span) => self.pay(amount, *span, binding),
            Body::Update(update) => self.update(update, binding),
            Body::Choice(alternatives, span, branches) => {
                let Some(chooser) = choose else { return Ok(Err(Cause::Uncertain(*span))) };
                if self.are_void(branches, binding, budget)? {
                    return Ok(Ok(()));
                }
                let branch = &branches[chooser(alternatives)];
                return self.gather(branch, binding, choose, budget);
            }
        };
        match work {
            Ok(work) => budget.tick(work).map(Ok),
            Err(cause) => Ok(Err(cause)),
        }
    }

    /// Whether no alternative does anything, so that a choice need not multiply the outcomes.
    fn are_void(
        &mut self,
        branches: &[Vec<Clause<'m>>],
        binding: &mut Binding,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        for clause in branches.iter().flatten() {
            let Some(condition) = &clause.condition else { return Ok(false) };
            if self.runner(condition, binding, budget)?.any(&condition.query)? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// Returns the work done, as does [`Self::update`].
    fn pay(&mut self, amount: &Expression, span: Span, binding: &Binding) -> Result<u64, Cause> {
        self.changes.cost = self.changes.cost.plus(&self.amount(amount, span, binding)?);
        Ok(self.changes.cost.work())
    }

    fn update(&mut self, update: &Update, binding: &Binding) -> Result<u64, Cause> {
        let Update { operator, function, terms, amount, span } = update;
        let mut value = self.amount(amount, *span, binding)?;
        let arguments: Vec<_> = values(terms, binding).collect();
        let cell = self.database.tables.cell(*function, &arguments);
        if let Some(operator) = operator {
            let old = self.changes.values.get(&cell).or(self.database.tables.value(cell));
            let old = old.ok_or_else(|| Cause::Undefined(self.cell_text(cell), *span))?;
            let zero = || self.cause(Gap::Zero(amount), *span, binding);
            value = old.apply(*operator, &value).ok_or_else(zero)?;
        }
        if value.bits() > MAX_BITS {
            return Err(Cause::Overflow(self.cell_text(cell), *span));
        }
        let work = 100 + value.work();
        self.changes.values.insert(cell, value);
        Ok(work)
    }

    fn amount(&self, amount: &Expression, span: Span, binding: &Binding) -> Result<Exact, Cause> {
        self.database.tables.evaluate(amount, binding).map_err(|gap| self.cause(gap, span, binding))
    }

    /// Words a gap in the effect or metric at `span`, where every variable has a value.
    pub(crate) fn cause(&self, gap: Gap, span: Span, binding: &Binding) -> Cause {
        let unnamed = Variables::new();
        let text = Text::new(self.model, &unnamed, binding.indices().zip(binding.iter().copied()));
        match gap {
            Gap::Undefined(leaf @ Expression::Function(.., span)) => {
                Cause::Undefined(text.expression(leaf), *span)
            }
            Gap::Undefined(leaf) => Cause::Undefined(text.expression(leaf), span),
            Gap::Zero(divisor) => Cause::DivisionByZero(text.expression(divisor), span),
        }
    }

    pub(crate) fn cell_text(&self, cell: Cell) -> String {
        let arguments = self.database.tables.arguments(cell);
        self.model.function_text(cell.0, arguments)
    }

    /// The clauses of `effects`. Updates stay in the order written.
    pub(crate) fn clauses(
        &mut self,
        effects: &'m [Effect],
        scope: &Scope<'m>,
        budget: &mut Budget,
    ) -> Result<Vec<Clause<'m>>, Stop> {
        let (mut clauses, mut literals) = (Vec::new(), Vec::new());
        for effect in effects {
            match effect {
                Effect::When(condition, inner) => {
                    let mut scope = scope.clone();
                    scope.conditions.push(Node::new(condition, true));
                    clauses.extend(self.clauses(inner, &scope, budget)?);
                }
                Effect::Forall(variables, inner) => {
                    let mut scope = scope.clone();
                    scope.quantified.extend(variables);
                    clauses.extend(self.clauses(inner, &scope, budget)?);
                }
                // Only true atoms need deleting, and they are far fewer than the possible ones.
                Effect::Delete(atom)
                    if !scope.quantified.is_empty() && scope.conditions.is_empty() =>
                {
                    let scope =
                        Scope { conditions: vec![Node::of(Kind::Atom(atom))], ..scope.clone() };
                    clauses.push(self.clause(
                        Body::Literals(vec![(atom, false)]),
                        &scope,
                        budget,
                    )?);
                }
                Effect::Delete(atom) => literals.push((atom, false)),
                Effect::Add(atom) => literals.push((atom, true)),
                Effect::Cost(amount, span) => {
                    clauses.push(self.clause(Body::Cost(amount, *span), scope, budget)?);
                }
                Effect::Update(update) => {
                    clauses.push(self.clause(Body::Update(update), scope, budget)?);
                }
                Effect::Choice(alternatives, span) => {
                    let given = [&scope.given[..], &scope.quantified].concat();
                    let inner = Scope::new(scope.variables, given);
                    let branches =
                        alternatives.iter().map(|it| self.clauses(&it.effects, &inner, budget));
                    let body =
                        Body::Choice(alternatives, *span, branches.collect::<Result<_, _>>()?);
                    clauses.push(self.clause(body, scope, budget)?);
                }
            }
        }
        if !literals.is_empty() {
            clauses.push(self.clause(Body::Literals(literals), scope, budget)?);
        }
        Ok(clauses)
    }

    fn clause(
        &mut self,
        body: Body<'m>,
        scope: &Scope<'m>,
        budget: &mut Budget,
    ) -> Result<Clause<'m>, Stop> {
        let Scope { variables, given, quantified, conditions } = scope.clone();
        if quantified.is_empty() && conditions.is_empty() {
            return Ok(Clause { condition: None, quantified, body });
        }
        let node = Node::of(Kind::And(conditions)).over(quantified.iter().copied());
        let condition = self.prepare(&node, variables, |id| given.contains(&id), budget)?;
        Ok(Clause { condition: Some(condition), quantified, body })
    }
}

impl Changes {
    pub fn new() -> Self {
        let (deletes, adds, values) = Default::default();
        Self { deletes, adds, values, cost: Exact::ZERO }
    }

    /// Forgets the last step.
    pub fn reset(&mut self, cost: Exact) {
        self.deletes.clear();
        self.adds.clear();
        self.values.clear();
        self.cost = cost;
    }

    fn set(&mut self, literals: &[(&Atom, bool)], binding: &Binding) {
        for &(atom, value) in literals {
            if value { &mut self.adds } else { &mut self.deletes }.push(atom, binding);
        }
    }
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

    pub fn iter(&self) -> impl Iterator<Item = (PredicateId, &[ObjectId])> {
        self.heads.iter().map(|(predicate, range)| (*predicate, &self.objects[range.clone()]))
    }
}
