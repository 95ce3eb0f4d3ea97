//! Finds the applicable steps by joins, and what each of them changes.

use shakey_budget::{Budget, Stop, Work};
use shakey_ground::query::*;
use shakey_pddl::{ActionId, Arithmetic, Model, Number, ObjectId};

use crate::world::{Case, World};

/// An applicable step. Its arguments are in the world's binding.
pub struct Successor<'a> {
    pub action: ActionId,
    parameters: &'a [Slot],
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
    amounts: Vec<Option<Number>>,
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
    /// that no effect reads, it visits at least one. `visit` returns its work, so that it is never
    /// interrupted.
    ///
    /// A case that takes more work than `patience` is cut short, and the result is then false.
    pub fn for_each(
        &mut self,
        world: &mut World<'p>,
        patience: Work,
        budget: &mut Budget,
        mut visit: impl FnMut(&World, Successor) -> Result<Work, Stop>,
    ) -> Result<bool, Stop> {
        let mut finished = true;
        for (case, joins) in &mut self.cases {
            budget.tick(10)?;
            if !case.start(&mut world.database) {
                continue;
            }
            let (schema, change) = (case.schema, &mut self.change);
            let action = schema.action.expect("rules have no successors");
            let parameters = &schema.parameters[..];
            let all = |budget: &mut Budget| {
                while world.next(&mut case.join, case.clause, budget)? {
                    if change.read(schema, joins, world, budget)? && !change.flips.is_empty() {
                        let flips = &change.flips[..];
                        match change.cost() {
                            Some(cost) => budget.tick(visit(
                                world,
                                Successor { action, parameters, flips, cost },
                            )?)?,
                            None => self.out_of_range = Some(action),
                        }
                    }
                }
                Ok(())
            };
            finished &= budget.attempt(patience, all)?.is_some();
        }
        Ok(finished)
    }
}

impl Successor<'_> {
    pub fn arguments(&self, world: &World) -> impl ExactSizeIterator<Item = ObjectId> {
        self.parameters.iter().map(|&slot| world.binding[slot])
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
        let mut amounts = self.amounts.iter().map(|&a| a.filter(|a| *a.0.numer() >= 0));
        let first = amounts.next().unwrap_or(Some(Number::ZERO))?;
        amounts.try_fold(first, |sum, amount| sum.apply(Arithmetic::Add, amount?))
    }
}
