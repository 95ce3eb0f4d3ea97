//! Plays a policy on the lifted model, from any state that it has met.

use std::collections::{BTreeMap, BTreeSet};

use fixedbitset::FixedBitSet;
use index_vec::{IndexVec, index_vec};
use indexmap::IndexSet;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashSet};
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::{
    Alternative, Expression, FunctionId, Model, Number, ObjectId, PredicateId, Step,
};

use super::trie::Trie;
use super::{Literal, Rule};
use crate::execution::Undo;
use crate::failure::Instance;
use crate::{Cause, Chooser, Walker};

/// The highest probability below 1.
pub const ALMOST_SURE: f64 = 1_f64.next_down();

/// A ground atom. The first ids stand for whole predicates, and have their numbers.
pub type AtomId = u32;

/// A state: the atoms that are not as they were at the start, in ascending order.
pub type Flips = Box<[AtomId]>;

/// What a step adds to the cost and to the reward.
#[derive(Clone, Copy, Default)]
pub struct Payoff {
    pub cost: f64,
    pub reward: f64,
}

/// One way in which a step can turn out.
pub struct Outcome {
    /// The atoms that change, in ascending order.
    pub flips: Flips,
    pub probability: f64,
    /// The mean, if several combinations of alternatives make these changes.
    pub payoff: Payoff,
}

pub struct Player<'m> {
    pub model: &'m Model,
    pub rules: &'m [Rule],
    pub walker: Walker<'m>,
    pub is_changed: IndexVec<PredicateId, bool>,
    /// The predicates that the trie looks up in the state. They count as read whole, everywhere.
    pub indexed: FixedBitSet,
    /// Each with its row. Derived atoms keep no row, so they have their place in `derived`.
    atoms: IndexSet<(PredicateId, u32), FxBuildHasher>,
    derived: IndexSet<(PredicateId, &'m [ObjectId]), FxBuildHasher>,
    initial: FixedBitSet,
    /// The state, to test and to list.
    flipped: FixedBitSet,
    flips: BTreeSet<AtomId>,
    trie: Trie,
    /// The fluents that stand for the cost and the reward.
    meters: [Option<FunctionId>; 2],
}

impl<'m> Player<'m> {
    /// Starts in the initial state.
    pub fn new(model: &'m Model, rules: &'m [Rule], budget: &mut Budget) -> Result<Self, Stop> {
        let walker = Walker::new(model, budget)?;
        let mut is_changed = index_vec![false; model.predicates.len()];
        walker.changing.iter().for_each(|&predicate| is_changed[predicate] = true);
        let mut player = Self {
            model,
            rules,
            walker,
            is_changed,
            indexed: FixedBitSet::new(),
            atoms: model.predicates.indices().map(|predicate| (predicate, u32::MAX)).collect(),
            derived: IndexSet::default(),
            initial: FixedBitSet::new(),
            flipped: FixedBitSet::new(),
            flips: BTreeSet::new(),
            trie: Trie::new(Vec::new(), &FixedBitSet::new()),
            meters: [objective(model, false), reward_function(model)],
        };
        let mut conditions = Vec::new();
        for rule in rules {
            budget.tick(200 * rule.when.len() as Work)?;
            conditions.push(rule.when.iter().map(|it| (player.mention(it), it.positive)).collect());
        }
        player.trie = Trie::new(conditions, &player.initial);
        player.indexed = player.trie.index(|atom| {
            let (predicate, _) = player.atoms[atom as usize];
            let is_basic = model.predicates[predicate].stratum.is_none();
            (is_basic && !player.initial[atom as usize]).then_some(predicate.index())
        });
        Ok(player)
    }

    /// The id of an atom that is not derived.
    pub fn atom(&mut self, predicate: PredicateId, arguments: &[ObjectId]) -> AtomId {
        let relation = &mut self.walker.execution.database[predicate];
        let row = relation.row(arguments.iter().copied()).unwrap_or_else(|| {
            relation.set(arguments, true, 0);
            relation.set(arguments, false, 0).expect("the atom was true")
        });
        let is_true = relation.is_true(row);
        self.intern(predicate, row, is_true)
    }

    /// Whether `atom` is in `set`, by itself or with its whole predicate.
    pub fn is_among(&self, atom: AtomId, set: &FixedBitSet) -> bool {
        set.contains(atom as usize) || set.contains(self.atoms[atom as usize].0.index())
    }

    /// What stands for `atom` in a set of reads. A whole predicate keeps the set small.
    pub fn read_as(&self, atom: AtomId) -> usize {
        let (predicate, _) = self.atoms[atom as usize];
        let is_whole = !self.is_changed[predicate] || self.indexed.contains(predicate.index());
        if is_whole { predicate.index() } else { atom as usize }
    }

    /// An atom that is not derived, as it is in `state`.
    pub fn literal(&self, atom: AtomId, state: &[AtomId]) -> Literal {
        let (predicate, row) = self.atoms[atom as usize];
        let arguments = self.walker.execution.database[predicate].tuple(row).to_vec();
        let positive = self.initial.contains(atom as usize) != state.binary_search(&atom).is_ok();
        Literal { predicate, arguments, positive }
    }

    pub fn state(&self) -> Flips {
        self.flips.iter().copied().collect()
    }

    pub fn enter(&mut self, state: &[AtomId], budget: &mut Budget) -> Result<(), Stop> {
        for atom in super::graph::differences(&self.state(), state) {
            budget.tick(50)?;
            self.toggle(atom);
        }
        Ok(())
    }

    pub fn is_goal(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        self.walker.is_goal(budget)
    }

    /// The first rule that matches. `read` is told on what that depends, beside `indexed`.
    pub fn rule(
        &mut self,
        mut read: impl FnMut(usize),
        budget: &mut Budget,
    ) -> Result<Option<usize>, Stop> {
        let mut derived = Vec::new();
        for &(predicate, arguments) in &self.derived {
            budget.tick(20)?;
            derived.push(self.walker.holds(predicate, arguments, budget)?);
        }
        let lookups = if self.indexed.is_empty() { 0 } else { self.flips.len() };
        let mut work = 100 + 10 * lookups as Work;
        let rule = self.trie.first(&self.flips, |atom| {
            work += 5;
            read(self.read_as(atom));
            let (predicate, row) = self.atoms[atom as usize];
            match self.model.predicates[predicate].stratum {
                Some(_) => derived[row as usize],
                None => self.initial[atom as usize] != self.flipped[atom as usize],
            }
        });
        budget.tick(work).map(|()| rule)
    }

    /// Takes `step`, with its outcome left to chance.
    pub fn sample(
        &mut self,
        step: &Step,
        random: &mut fastrand::Rng,
        budget: &mut Budget,
    ) -> Result<Result<Payoff, Cause>, Stop> {
        let mut choose = |among: &[Alternative]| {
            let mut rest = random.f64();
            let chosen = (0..among.len() - 1).find(|&one| {
                rest -= probability(among, one);
                rest < 0.0
            });
            chosen.unwrap_or(among.len() - 1)
        };
        Ok(self.try_step(step, &mut choose, budget)?.map(|(flips, payoff)| {
            flips.iter().for_each(|&atom| self.toggle(atom));
            payoff
        }))
    }

    /// All that `step` can do, likeliest first. The state stays as it is.
    pub fn outcomes(
        &mut self,
        step: &Step,
        budget: &mut Budget,
    ) -> Result<Result<Vec<Outcome>, Cause>, Stop> {
        let mut totals = BTreeMap::<Flips, (f64, Payoff)>::new();
        // An odometer: for each choice met, the alternative to take and the number of them.
        let mut digits: Vec<(usize, usize)> = Vec::new();
        loop {
            let (mut asked, mut chance) = (0, 1.0);
            let mut choose = |among: &[Alternative]| {
                digits.extend((asked == digits.len()).then_some((0, among.len())));
                let (one, _) = digits[asked];
                (asked, chance) = (asked + 1, chance * probability(among, one));
                one
            };
            let (flips, payoff) = match self.try_step(step, &mut choose, budget)? {
                Ok(result) => result,
                Err(cause) => return Ok(Err(cause)),
            };
            let (total, mean) = totals.entry(flips).or_default();
            *total += chance;
            mean.cost += (payoff.cost - mean.cost) * chance / *total;
            mean.reward += (payoff.reward - mean.reward) * chance / *total;
            while digits.pop_if(|(one, count)| *one + 1 == *count).is_some() {}
            let Some((one, _)) = digits.last_mut() else { break };
            *one += 1;
        }
        // Rounding must not decide whether an outcome is certain.
        let is_certain = totals.len() == 1;
        let outcome = |(flips, (total, payoff)): (_, (f64, _))| {
            let probability = if is_certain { 1.0 } else { total.min(ALMOST_SURE) };
            Outcome { flips, probability, payoff }
        };
        let outcomes = totals.into_iter().map(outcome);
        Ok(Ok(outcomes.sorted_by(|a, b| b.probability.total_cmp(&a.probability)).collect()))
    }

    /// What `step` changes if each choice turns out in its likeliest way. After that comes what it
    /// changes with each other alternative that is written, taken for all objects at once.
    pub fn extremes(
        &mut self,
        step: &Step,
        budget: &mut Budget,
    ) -> Result<Result<Vec<Flips>, Cause>, Stop> {
        // A choice is known by its address. A script leads to one, and names its alternative.
        let (mut scripts, mut met) = (vec![Vec::new()], FxHashSet::default());
        let mut extremes = Vec::new();
        while let Some(script) = scripts.pop() {
            let mut choose = |among: &[Alternative]| {
                let (choice, all) = (among.as_ptr(), 0..among.len());
                let order = |&a: &usize, &b: &usize| {
                    probability(among, b).total_cmp(&probability(among, a))
                };
                let likeliest = all.clone().min_by(order).expect("a choice has an alternative");
                if met.insert(choice) {
                    let others = all.filter(|&one| one != likeliest);
                    scripts.extend(others.map(|one| [&script[..], &[(choice, one)]].concat()));
                }
                script.iter().find(|&&(it, _)| it == choice).map_or(likeliest, |&(_, one)| one)
            };
            match self.try_step(step, &mut choose, budget)? {
                Ok((flips, _)) => extremes.push(flips),
                Err(cause) => return Ok(Err(cause)),
            }
        }
        Ok(Ok(extremes))
    }

    /// What `step` would change and pay.
    fn try_step(
        &mut self,
        step: &Step,
        choose: &mut Chooser,
        budget: &mut Budget,
    ) -> Result<Result<(Flips, Payoff), Cause>, Stop> {
        budget.tick(500)?;
        let execution = &mut self.walker.execution;
        (execution.ledger.steps, execution.ledger.cost) = (0, Number::ZERO.into());
        let result = execution.apply(step, Some(choose), budget);
        let is_paid = self.model.metric.as_ref().is_some_and(|metric| metric.is_total_cost());
        let paid = if is_paid { execution.ledger.cost.to_f64() } else { 1.0 };
        let (flips, [cost, reward]) = self.undo();
        let cost = if self.meters[0].is_some() { cost } else { paid };
        Ok(match result? {
            Ok(()) => Ok((flips, Payoff { cost, reward })),
            Err(Cause::Unmet(_)) => {
                let precondition = Instance::precondition(self.model, step);
                Err(Cause::Unmet(self.walker.execution.unmet(&precondition, budget)?))
            }
            Err(cause) => Err(cause),
        })
    }

    /// Takes back the journal, and returns what it changed and added to the meters.
    fn undo(&mut self) -> (Flips, [f64; 2]) {
        let (mut flips, mut gains) = (Vec::new(), [0.0; 2]);
        while let Some(undo) = self.walker.execution.journal.as_mut().and_then(Vec::pop) {
            match undo {
                Undo::Atom(predicate, row) => {
                    self.flip(predicate, row);
                    flips.push((predicate, row));
                }
                Undo::Value(cell, old) => {
                    let new = self.walker.execution.database.tables.replace(cell, old.clone());
                    let gain = new.zip(old).map_or(0.0, |(new, old)| new.minus(&old).to_f64());
                    let meters = self.meters.iter().positions(|&meter| meter == Some(cell.0));
                    meters.for_each(|meter| gains[meter] += gain);
                }
            }
        }
        flips.sort_unstable();
        // An atom that is both deleted and added has changed twice.
        let once = flips.into_iter().dedup_with_count().filter(|&(count, _)| count == 1);
        let atoms = once.map(|(_, (predicate, row))| {
            let is_true = self.walker.execution.database[predicate].is_true(row);
            self.intern(predicate, row, is_true)
        });
        (atoms.sorted_unstable().collect(), gains)
    }

    fn mention(&mut self, literal: &'m Literal) -> AtomId {
        if self.model.predicates[literal.predicate].stratum.is_none() {
            return self.atom(literal.predicate, &literal.arguments);
        }
        let (place, _) = self.derived.insert_full((literal.predicate, &literal.arguments));
        self.intern(literal.predicate, place as u32, false)
    }

    /// An atom that is new has not changed yet, so it started as it is now.
    fn intern(&mut self, predicate: PredicateId, row: u32, is_true: bool) -> AtomId {
        let (atom, is_new) = self.atoms.insert_full((predicate, row));
        if is_new {
            self.flipped.grow(atom + 1);
            self.initial.grow(atom + 1);
            self.initial.set(atom, is_true);
        }
        atom as AtomId
    }

    fn toggle(&mut self, atom: AtomId) {
        let (predicate, row) = self.atoms[atom as usize];
        self.flip(predicate, row);
        self.flipped.toggle(atom as usize);
        if !self.flips.remove(&atom) {
            self.flips.insert(atom);
        }
    }

    fn flip(&mut self, predicate: PredicateId, row: u32) {
        self.walker.execution.database[predicate].flip(row);
        self.walker.execution.derived.invalidate(predicate);
    }
}

/// The fluent that holds the reward: the one that the metric maximises, or else `reward`.
pub fn reward_function(model: &Model) -> Option<FunctionId> {
    objective(model, true).or_else(|| model.functions.position(|it| it.name == "reward"))
}

/// The metric, if it is one fluent and has this direction.
fn objective(model: &Model, maximize: bool) -> Option<FunctionId> {
    match &model.metric.as_ref().filter(|metric| metric.maximize == maximize)?.expression {
        Expression::Function(function, terms, _) if terms.is_empty() => Some(*function),
        _ => None,
    }
}

/// The alternatives of a `oneof` count as equally likely.
fn probability(among: &[Alternative], one: usize) -> f64 {
    // Quicker than `Number::to_f64`, which rounds exactly.
    let ratio = |number: Number| *number.0.numer() as f64 / *number.0.denom() as f64;
    among[one].probability.map_or(1.0 / among.len() as f64, ratio)
}
