//! What holds in every state of every plan (Torralba and Alcázar 2013).
//!
//! The goal leaves most variables open, so the backward side would drown in impossible states.
//! They are sifted out of the goal once, and each relation is then kept from bringing any back.
//! Every constraint here only prunes: leaving one out costs time, never correctness.

use biodivine_lib_bdd::op_function;
use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::bits::{get, put, remove};
use shakey_heuristics::h2::Analysis;
use shakey_task::{FactId, Lists, OpId, Query, Space, Task, VarId, set_bits};

use crate::bdd::{self, Bdd};
use crate::encoding::{Change, Encoding, Factor};

/// The most nodes in one part of the sieve.
const MAX_SIEVE_NODES: usize = 50_000;

pub struct Invariants<'a> {
    encoding: &'a Encoding<'a>,
    mutexes: Option<&'a Analysis<'a>>,
    /// A bit for each fact that can hold at all.
    possible: Vec<u64>,
    /// Groups of facts of which at least one always holds.
    covers: Vec<&'a [FactId]>,
    /// For each variable, once needed, the states that agree with its value.
    agreements: Vec<Option<Bdd>>,
    /// Whether the relations alone keep impossible states out.
    pub are_preserved: bool,
    /// The facts that hold in all states to be sifted.
    given: Vec<FactId>,
    /// Sets whose intersection is the possible states, once needed.
    sieve: Option<Vec<Bdd>>,
}

impl<'a> Invariants<'a> {
    pub fn new(
        space: &Space<'a>,
        query: &Query,
        encoding: &'a Encoding,
        mutexes: Option<&'a Analysis>,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let Task { variables, operators, .. } = space.task;
        let facts: usize = variables.basic().map(|var| variables.facts(var).len()).sum();
        let mut possible = vec![0; facts.div_ceil(64)];
        encoding.domains.items().iter().for_each(|fact| _ = put(&mut possible, fact.index()));
        let are_preserved = space.ops.iter().all(|&op| operators.conditional[op].is_empty());
        let given = if are_preserved { query.goal.clone() } else { Vec::new() };
        let (covers, agreements) = (Vec::new(), vec![None; encoding.order.len()]);
        let mut invariants = Self {
            encoding,
            mutexes,
            possible,
            covers,
            agreements,
            are_preserved,
            given,
            sieve: None,
        };
        invariants.covers = invariants.find_covers(space, query, budget)?;
        Ok(invariants)
    }

    /// A bit for each fact that can hold together with all of `facts`.
    pub fn compatible(&self, facts: impl IntoIterator<Item = FactId>) -> Vec<u64> {
        let mut row = self.possible.clone();
        let variables = self.encoding.variables;
        for fact in facts.into_iter().filter(|&fact| !variables.is_derived(fact)) {
            match self.mutexes {
                Some(mutexes) => row
                    .iter_mut()
                    .zip(mutexes.partners(fact))
                    .for_each(|(word, other)| *word &= other),
                None => variables
                    .facts(variables.var(fact))
                    .filter(|&other| other != fact)
                    .for_each(|other| remove(&mut row, other.index())),
            }
        }
        row
    }

    /// The codes of those facts of `var` that `row` has bits for.
    pub fn codes(&self, var: VarId, row: &[u64]) -> Vec<u32> {
        let facts = self.encoding.domains[var].iter().zip(0..);
        facts.filter(|(fact, _)| get(row, fact.index())).map(|(_, code)| code).collect()
    }

    /// The variables for which two rows have different bits, in ascending order.
    pub fn differences(&self, first: &[u64], second: &[u64]) -> Vec<VarId> {
        let words = first.iter().zip(second).enumerate();
        let facts =
            words.flat_map(|(word, (a, b))| set_bits(a ^ b).map(move |bit| 64 * word + bit));
        facts.map(|fact| self.encoding.variables.var(FactId::new(fact))).dedup().collect()
    }

    /// The states in which the value of `var` is mutex with nothing else.
    pub fn agreement(&mut self, var: VarId, budget: &mut Budget) -> Result<&Bdd, Stop> {
        let agreement = match self.agreements[var.index()].take() {
            Some(agreement) => agreement,
            None => self.agreement_within(var, &self.possible, budget)?,
        };
        Ok(self.agreements[var.index()].insert(agreement))
    }

    /// Removes the impossible states from `states`.
    pub fn sift(&mut self, states: &Bdd, budget: &mut Budget) -> Result<Bdd, Stop> {
        let sieve = match self.sieve.take() {
            Some(sieve) => sieve,
            None => self.build_sieve(budget)?,
        };
        let sieve = self.sieve.insert(sieve);
        sieve.iter().try_fold(states.clone(), |states, part| bdd::and(&states, part, budget))
    }

    fn build_sieve(&self, budget: &mut Budget) -> Result<Vec<Bdd>, Stop> {
        let Encoding { variables, order, .. } = self.encoding;
        let allowed = self.compatible(self.given.iter().copied());
        let mut parts = Vec::new();
        for &var in order {
            let mut part = self.agreement_within(var, &allowed, budget)?;
            // A cover goes with its smallest variable, which the others then determine.
            let size = |var: &VarId| variables.facts(*var).len();
            for cover in &self.covers {
                let vars = cover.iter().map(|&fact| variables.var(fact));
                budget.tick(2 * cover.len() as Work)?;
                if vars.clone().min_by_key(size) != Some(var) {
                    continue;
                }
                let mut outside = allowed.clone();
                cover.iter().for_each(|fact| remove(&mut outside, fact.index()));
                let vars = self.differences(&outside, &allowed).into_iter();
                let uncovered = self.encoding.product(self.factors(vars, &outside), budget)?;
                part = bdd::minus(&part, &uncovered, budget)?;
            }
            parts.push(part);
        }
        bdd::merge(parts, |a, b| bdd::apply_within(MAX_SIEVE_NODES, a, b, op_function::and, budget))
    }

    /// Like [`Self::agreement`], but right only for states whose other facts are all `allowed`.
    fn agreement_within(
        &self,
        var: VarId,
        allowed: &[u64],
        budget: &mut Budget,
    ) -> Result<Bdd, Stop> {
        let mut cases = vec![self.encoding.nothing(budget)?];
        for fact in self.encoding.variables.facts(var).filter(|fact| get(allowed, fact.index())) {
            let mut row = self.compatible([fact]);
            row.iter_mut().zip(allowed).for_each(|(word, allowed)| *word &= allowed);
            let mut vars = self.differences(&row, allowed);
            if !vars.contains(&var) {
                vars.push(var);
            }
            budget.tick(100 + 2 * row.len() as Work)?;
            cases.push(self.encoding.product(self.factors(vars.into_iter(), &row), budget)?);
        }
        Ok(bdd::merge(cases, |a, b| bdd::or(a, b, budget).map(Some))?.remove(0))
    }

    fn factors(&self, vars: impl Iterator<Item = VarId>, row: &[u64]) -> Vec<Factor> {
        vars.map(|var| Factor {
            var,
            codes: Some(self.codes(var, row)),
            change: Change::Unmentioned,
        })
        .collect()
    }

    /// The mutex groups that hold a fact at the start, and lose one only when they gain one.
    fn find_covers(
        &self,
        space: &Space<'a>,
        query: &Query,
        budget: &mut Budget,
    ) -> Result<Vec<&'a [FactId]>, Stop> {
        let Task { variables, mutex_groups, .. } = space.task;
        let members = mutex_groups.iter().enumerate();
        let members =
            members.flat_map(|(group, facts)| facts.iter().map(move |fact| (fact.index(), group)));
        let groups = Lists::grouped(variables.fact_count(), members);
        let mut is_cover = vec![false; mutex_groups.len()];
        query
            .start
            .iter()
            .flat_map(|&fact| &groups[fact])
            .for_each(|&group| is_cover[group] = true);
        if is_cover.contains(&true) {
            for &op in &space.ops {
                let effects = &space.task.operators.effects[op];
                let overwritten = |fact: &&FactId| {
                    let mut conditional = space.task.operators.conditional[op].iter();
                    conditional.any(|effect| variables.var(effect.then) == variables.var(**fact))
                };
                let added = effects.iter().filter(|fact| !overwritten(fact));
                let gaining: Vec<_> = added.flat_map(|&fact| &groups[fact]).collect();
                for fact in self.deletable(space.task, op, budget)? {
                    groups[fact]
                        .iter()
                        .for_each(|group| is_cover[*group] &= gaining.contains(&group));
                }
            }
        }
        Ok(mutex_groups
            .iter()
            .zip(is_cover)
            .filter(|&(_, is_cover)| is_cover)
            .map(|(group, _)| group)
            .collect())
    }

    /// The facts that `op` may make false.
    fn deletable(&self, task: &Task, op: OpId, budget: &mut Budget) -> Result<Vec<FactId>, Stop> {
        let Task { variables, operators, .. } = task;
        let before = self.compatible(operators.preconditions[op].iter().copied());
        let rivals = operators.possible_effects(op).flat_map(|effect| {
            variables.facts(variables.var(effect)).filter(move |&fact| fact != effect)
        });
        budget.tick((200 + 2 * before.len() + 2 * rivals.clone().count()) as Work)?;
        Ok(rivals.filter(|fact| get(&before, fact.index())).collect())
    }
}
