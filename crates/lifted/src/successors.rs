//! Finds the applicable steps by joins, and what each of them changes.

use shakey_budget::{Budget, Stop, Work};
use shakey_ground::query::*;
use shakey_pddl::{ActionId, Arithmetic, Model, Number, Step};

use crate::world::{Case, World};

/// An applicable step. Its arguments are in the world's binding.
pub struct Successor<'a> {
    pub schema: &'a Schema,
    /// The atoms whose truth it changes, in ascending order. There is at least one.
    pub flips: &'a [AtomId],
    pub cost: Number,
}

/// The joins for every action.
pub struct Successors<'p> {
    /// Each case of a precondition, with a join for each conditional effect.
    cases: Vec<(Case<'p>, Vec<Join<'p>>)>,
    change: Change,
    /// An action whose cost came out negative or too large. Its step was left out.
    pub out_of_range: Option<ActionId>,
}

/// What a step does, as far as its effects have been read.
#[derive(Default)]
struct Change {
    adds: Vec<AtomId>,
    deletes: Vec<AtomId>,
    flips: Vec<AtomId>,
    amounts: Vec<Number>,
    has_metric: bool,
}

impl<'p> Successors<'p> {
    pub fn new(program: &'p Program, model: &Model) -> Self {
        let join = |effect: &'p Effect| {
            let Clause { variables, .. } = &effect.condition;
            Join::new(&effect.condition, variables.clone(), variables.clone(), Negation::Exact)
        };
        let actions = program.schemas.iter().filter(|schema| schema.action.is_some());
        let cases = actions.flat_map(Case::all).map(|case| {
            let joins = case.schema.effects[1..].iter().map(join).collect();
            (case, joins)
        });
        let change = Change { has_metric: model.metric.is_some(), ..Change::default() };
        Self { cases: cases.collect(), change, out_of_range: None }
    }

    /// Visits the steps that change the current state. Of steps that differ only in arguments
    /// that no effect reads, it visits at least one.
    pub fn for_each(
        &mut self,
        world: &mut World<'p>,
        budget: &mut Budget,
        mut visit: impl FnMut(&World, Successor, &mut Budget) -> Result<(), Stop>,
    ) -> Result<(), Stop> {
        for (case, joins) in &mut self.cases {
            budget.tick(10)?;
            let (schema, possible) = (case.schema, case.start(&mut world.database));
            while possible && world.next(&mut case.join, case.clause, budget)? {
                if !self.change.read(schema, joins, world, budget)? {
                    continue;
                }
                let (cost, flips) = (self.change.cost(), &self.change.flips[..]);
                match cost {
                    Some(_) if flips.is_empty() => {}
                    Some(cost) => visit(world, Successor { schema, flips, cost }, budget)?,
                    None => self.out_of_range = schema.action,
                }
            }
        }
        Ok(())
    }
}

impl Successor<'_> {
    pub fn step(&self, world: &World) -> Step {
        let arguments = self.schema.parameters.iter().map(|&slot| world.binding[slot]).collect();
        Step { action: self.schema.action.expect("only actions have successors"), arguments }
    }
}

impl Change {
    /// Works out the current instance of `schema`. False if one of its costs is undefined.
    fn read<'p>(
        &mut self,
        schema: &Schema,
        joins: &mut [Join<'p>],
        world: &mut World<'p>,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        self.adds.clear();
        self.deletes.clear();
        self.amounts.clear();
        let mut defined = self.include(&schema.effects[0], world);
        for (effect, join) in schema.effects[1..].iter().zip(joins) {
            join.start(&mut world.database);
            while defined && world.next(join, &effect.condition, budget)? {
                defined = self.include(effect, world);
            }
        }
        budget.tick(30 + 15 * (self.adds.len() + self.deletes.len()) as Work)?;
        self.adds.sort_unstable();
        let holds = |atom: &&AtomId| world.database.contains(**atom);
        let lost = self.deletes.iter().filter(|atom| self.adds.binary_search(atom).is_err());
        self.flips.clear();
        self.flips.extend(self.adds.iter().filter(|atom| !holds(atom)).chain(lost.filter(holds)));
        self.flips.sort_unstable();
        self.flips.dedup();
        Ok(defined)
    }

    fn include(&mut self, effect: &Effect, World { database, binding, .. }: &mut World) -> bool {
        self.adds.extend(effect.adds.iter().map(|atom| database.intern(atom, binding)));
        self.deletes.extend(effect.deletes.iter().filter_map(|atom| database.find(atom, binding)));
        let mut amounts = effect.costs.iter().map(|cost| database.evaluate(cost, binding));
        amounts.all(|amount| amount.map(|amount| self.amounts.push(amount)).is_some())
    }

    /// `None` if an amount is negative, or their sum too large.
    fn cost(&self) -> Option<Number> {
        if !self.has_metric {
            return Some(Number::ONE);
        }
        let mut amounts = self.amounts.iter().map(|&a| Some(a).filter(|a| *a.0.numer() >= 0));
        let first = amounts.next().unwrap_or(Some(Number::ZERO))?;
        amounts.try_fold(first, |sum, amount| sum.apply(Arithmetic::Add, amount?))
    }
}
