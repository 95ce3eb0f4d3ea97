//! Turns the instances of every schema, and the goal, into [`Blocks`].

use std::ops::Range;

use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::{Model, ObjectId};
use shakey_task::{Change, FluentId, Sum};

use crate::blocks::{Block, Blocks, Literal, Role};
use crate::conditions::{Conditions, Term, Truth, minimal};
use crate::costs::{AmountId, Amounts, CostTable, FREE};
use crate::instances::Instances;
use crate::numbers::GroundUpdate;
use crate::query::*;
use crate::{GroundError, MAX_JOIN_WORK, MAX_SIZE, Scope};

/// The work that each instance may take on top of [`MAX_JOIN_WORK`].
const WORK_PER_INSTANCE: Work = 2_000;

pub fn instantiate(
    model: &Model,
    database: &mut Database,
    instances: &[Instances],
    amounts: &mut Amounts,
    scope: Scope,
    budget: &mut Budget,
) -> Result<Blocks, GroundError> {
    let program = database.program;
    check_size(program, instances)?;
    let mut conditions = Conditions::new(database, scope);
    let mut first = 0;
    for (schema, instances) in program.schemas.iter().zip(instances) {
        if instances.len() == 0 {
            continue;
        }
        let allowance = MAX_JOIN_WORK + WORK_PER_INSTANCE * instances.len() as Work;
        let mut builder = Builder::new(schema, &mut conditions, amounts);
        budget
            .attempt(allowance, |budget| builder.run(instances, first, budget))?
            .ok_or_else(|| GroundError::explodes(schema))?;
        if let (Some(action), true) = (schema.action, amounts.is_out_of_range()) {
            return Err(GroundError::CostOutOfRange { action });
        }
        if conditions.task.numbers.is_out_of_range {
            return Err(GroundError::NumberOutOfRange { span: schema.span });
        }
        first += instances.len();
    }
    let goal = budget
        .attempt(MAX_JOIN_WORK, |budget| conditions.clause(&program.goal, budget))?
        .ok_or(GroundError::FormulaExplodes { span: model.goal.condition.span })?;
    if conditions.task.numbers.is_out_of_range {
        return Err(GroundError::NumberOutOfRange { span: model.goal.condition.span });
    }
    let goal = conditions.collapse(goal);
    conditions.task.push((Role::Goal, 0), &goal, &[], FREE);
    Ok(conditions.task)
}

/// Refuses at once if preconditions and unconditional effects alone would pass [`MAX_SIZE`].
fn check_size(program: &Program, instances: &[Instances]) -> Result<(), GroundError> {
    let sizes = program.schemas.iter().zip(instances).map(|(schema, instances)| {
        let conditions = schema.precondition.atoms().filter(|atom| !program.is_static(atom));
        let Effect { adds, deletes, .. } = &schema.effects[0];
        let literals = conditions.count() + adds.len() + deletes.len();
        (schema, instances.len().saturating_mul(Block::WORDS + literals))
    });
    let total = sizes.clone().fold(0, |total: usize, (_, size)| total.saturating_add(size));
    match sizes.max_by_key(|&(_, size)| size) {
        Some((largest, _)) if total > MAX_SIZE => Err(GroundError::explodes(largest)),
        _ => Ok(()),
    }
}

/// Builds the blocks of one schema, reusing its buffers for every instance.
struct Builder<'b, 'a, 'p> {
    schema: &'p Schema,
    conditions: &'b mut Conditions<'a, 'p>,
    amounts: &'b mut Amounts,
    /// For each effect.
    joins: Vec<Join<'p>>,
    costs: Vec<CostTable<'p>>,
    precondition: Term,
    effects: Vec<Literal>,
    cost: AmountId,
    /// The conditional effects: their conditions and effects in `literals`, and their costs.
    conditional: Vec<(Range<usize>, Range<usize>, AmountId)>,
    literals: Vec<Literal>,
    term: Term,
    /// The updates as they are found, then in order. Their blocks count from the operator.
    found: Vec<(Order, (u32, FluentId, Change, Sum))>,
    updates: Vec<GroundUpdate>,
}

/// An update's place in the text, and the binding of its quantifiers.
type Order = (u32, Vec<ObjectId>);

impl<'b, 'a, 'p> Builder<'b, 'a, 'p> {
    fn new(
        schema: &'p Schema,
        conditions: &'b mut Conditions<'a, 'p>,
        amounts: &'b mut Amounts,
    ) -> Self {
        let program = conditions.database.program;
        let join = |effect: &'p Effect| {
            // A cost or an update counts for every binding, even if they all look alike.
            let paid = effect.condition.variables.iter().filter(|_| effect.accumulates());
            conditions.join(&effect.condition, effect.slots().chain(paid.copied()))
        };
        Self {
            schema,
            joins: schema.effects.iter().map(join).collect(),
            costs: schema.effects.iter().map(|e| CostTable::new(program, &e.costs)).collect(),
            conditions,
            amounts,
            precondition: Term::new(),
            effects: Vec::new(),
            cost: FREE,
            conditional: Vec::new(),
            literals: Vec::new(),
            term: Term::new(),
            found: Vec::new(),
            updates: Vec::new(),
        }
    }

    fn run(
        &mut self,
        instances: &Instances,
        first: usize,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        for instance in 0..instances.len() {
            for (&slot, object) in self.schema.parameters.iter().zip(instances.get(instance)) {
                self.conditions.binding[slot] = object;
            }
            self.instance((first + instance) as u32, budget)?;
        }
        Ok(())
    }

    fn instance(&mut self, number: u32, budget: &mut Budget) -> Result<(), Stop> {
        let Schema { precondition, effects, .. } = self.schema;
        self.precondition.clear();
        budget.tick(30 + 8 * self.precondition.capacity() as Work)?;
        if !self.conditions.literals(precondition, &mut self.precondition) {
            return Ok(());
        }
        let choice = self.conditions.alternatives(precondition, &mut self.precondition, budget)?;
        if choice.as_ref().is_some_and(Vec::is_empty) {
            return Ok(());
        }
        let Some(cost) = self.amount(0) else { return Ok(()) };
        self.cost = cost;
        self.effects.clear();
        changes(self.conditions, &effects[0], &mut self.effects);
        self.conditional.clear();
        self.literals.clear();
        self.find_updates(&effects[0], 0);
        for effect in 1..effects.len() {
            self.conditional_effect(effect, budget)?;
        }
        self.updates.clear();
        if !self.found.is_empty() {
            budget.tick(500 * self.found.len() as Work)?;
            self.found.sort_by(|a, b| a.0.cmp(&b.0));
            let mut updates = self.found.drain(..).map(|(_, update)| update).collect();
            self.updates = self.conditions.task.numbers.simplify(&mut updates);
        }
        let Some(choice) = choice else { return self.emit(number) };
        let shared = self.precondition.len();
        choice.iter().try_for_each(|term| {
            self.precondition.truncate(shared);
            self.precondition.extend(term);
            self.emit(number)
        })
    }

    fn conditional_effect(&mut self, number: usize, budget: &mut Budget) -> Result<(), Stop> {
        let effect = &self.schema.effects[number];
        self.joins[number].start(self.conditions.database);
        while self.joins[number].next(
            self.conditions.database,
            &mut self.conditions.binding,
            budget,
        )? {
            budget.tick(50)?;
            self.term.clear();
            if !self.conditions.literals(&effect.condition, &mut self.term) {
                continue;
            }
            match self.conditions.alternatives(&effect.condition, &mut self.term, budget)? {
                None => self.record(number),
                Some(choice) if !effect.accumulates() || choice.is_empty() => {
                    let shared = self.term.len();
                    for term in choice {
                        self.term.truncate(shared);
                        self.term.extend(term);
                        self.record(number);
                    }
                }
                // Terms can hold together, and a cost or an update must count only once.
                Some(choice) => {
                    self.term.extend(self.conditions.collapse(choice));
                    self.record(number);
                }
            }
        }
        Ok(())
    }

    /// Notes that an effect happens if `self.term` holds.
    fn record(&mut self, number: usize) {
        let effect = &self.schema.effects[number];
        let Some(cost) = self.amount(number) else {
            // With its cost undefined, the action applies only where this effect does not.
            let escapes = minimal(self.term.iter().map(|&literal| vec![!literal]).collect());
            return self.precondition.extend(self.conditions.collapse(escapes));
        };
        if self.term.is_empty() {
            self.cost = self.amounts.sum(self.cost, cost);
            self.find_updates(effect, 0);
            return changes(self.conditions, effect, &mut self.effects);
        }
        let start = self.literals.len();
        self.literals.extend(&self.term);
        let middle = self.literals.len();
        changes(self.conditions, effect, &mut self.literals);
        self.conditional.push((start..middle, middle..self.literals.len(), cost));
        self.find_updates(effect, self.conditional.len() as u32);
    }

    #[inline]
    fn find_updates(&mut self, effect: &Effect, block: u32) {
        let Conditions { database, binding, task, .. } = &mut *self.conditions;
        for update in &effect.updates {
            if let Some((fluent, change, amount)) = task.numbers.update(update, database, binding) {
                let bound = effect.condition.variables.iter().map(|&slot| binding[slot]).collect();
                self.found.push(((update.place, bound), (block, fluent, change, amount)));
            }
        }
    }

    #[inline]
    fn amount(&mut self, effect: usize) -> Option<AmountId> {
        let Conditions { database, binding, .. } = &*self.conditions;
        self.costs[effect].get(database, binding, self.amounts)
    }

    #[inline]
    fn emit(&mut self, number: u32) -> Result<(), Stop> {
        let task = &mut self.conditions.task;
        let role = if self.schema.action.is_some() { Role::Operator } else { Role::Axiom };
        let operator = (Role::Effect, task.blocks.len() as u32);
        let placed = |it: &GroundUpdate| GroundUpdate { block: it.block + operator.1, ..*it };
        task.numbers.updates.extend(self.updates.iter().map(placed));
        task.push((role, number), &self.precondition, &self.effects, self.cost);
        for (condition, effects, cost) in self.conditional.iter().cloned() {
            task.push(operator, &self.literals[condition], &self.literals[effects], cost);
        }
        self.conditions.check_size()
    }
}

/// Appends what `effect` adds and deletes. Atoms that never change are left out.
#[inline]
fn changes(conditions: &Conditions, effect: &Effect, literals: &mut Vec<Literal>) {
    for (atoms, positive) in [(&effect.adds, true), (&effect.deletes, false)] {
        for atom in atoms {
            if let Truth::Open(literal) = conditions.truth(atom, positive) {
                literals.push(literal);
            }
        }
    }
}
