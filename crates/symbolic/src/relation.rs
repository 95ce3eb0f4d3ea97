//! Operators as relations between states, merged by cost.

use std::collections::BTreeMap;

use biodivine_lib_bdd::op_function;
use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Cost, FactId, OpId, Space, Task, VarId};

use crate::bdd::{self, Bdd};
use crate::conditions::Conditions;
use crate::encoding::{Change, Encoding, Factor};
use crate::invariants::Invariants;

/// Merging stops here: larger relations make fewer images, but slower ones.
const MAX_NODES: usize = 30_000;

/// Pairs of a state and the bits that flip in it.
pub struct Relation {
    pub pairs: Bdd,
    /// In ascending order. The bits of other variables never flip, and `pairs` does not say so.
    pub written: Vec<VarId>,
}

/// A few relations for each cost, which together hold the transitions of all plans.
pub fn by_cost(
    space: &Space,
    conditions: &Conditions,
    invariants: &mut Invariants,
    budget: &mut Budget,
) -> Result<Vec<(Cost, Relation)>, Stop> {
    let mut groups = BTreeMap::<Cost, Vec<Relation>>::new();
    for &op in &space.ops {
        let Relation { pairs, written } = operator(space.task, op, conditions, invariants, budget)?;
        for (cost, pairs) in price(space.task, op, pairs, conditions, budget)? {
            groups.entry(cost).or_default().push(Relation { pairs, written: written.clone() });
        }
    }
    let mut merged = Vec::new();
    for (cost, group) in groups {
        let group = bdd::merge(group, |a, b| union(a, b, conditions.encoding, budget))?;
        merged.extend(group.into_iter().map(|relation| (cost, relation)));
    }
    Ok(merged)
}

fn operator(
    task: &Task,
    op: OpId,
    conditions: &Conditions,
    invariants: &mut Invariants,
    budget: &mut Budget,
) -> Result<Relation, Stop> {
    let Task { variables, operators, .. } = task;
    let (precondition, effects) = (&operators.preconditions[op], &operators.effects[op]);
    let var = |fact: &FactId| variables.var(*fact);
    let uncertain: Vec<_> =
        operators.conditional[op].iter().map(|effect| var(&effect.then)).sorted().dedup().collect();
    let written: Vec<_> =
        effects.iter().map(var).merge(uncertain.iter().copied()).dedup().collect();
    let is_written = |var| written.binary_search(&var).is_ok();
    let is_certain = |var| uncertain.binary_search(&var).is_err();
    let kept = precondition.iter().filter(|fact| !is_written(var(fact)));
    let before = invariants.compatible(precondition.iter().copied());
    let after =
        invariants.compatible(kept.chain(effects).filter(|fact| is_certain(var(fact))).copied());
    let throughout: Vec<_> =
        before.iter().zip(&after).map(|(before, after)| before & after).collect();
    budget.tick((1000 + before.len() * (2 * precondition.len() + effects.len())) as Work)?;

    // A fact that is ruled out on both sides needs no test: neither search brings it along.
    let read = precondition.iter().filter(|&&fact| !variables.is_derived(fact)).map(var);
    let tested = invariants.differences(&before, &after).into_iter().merge(read);
    let (mut factors, mut open) = (Vec::new(), Vec::new());
    for tested in tested.merge(written.iter().copied()).dedup() {
        let codes =
            invariants.codes(tested, if is_written(tested) { &before } else { &throughout });
        budget.tick(50 + variables.facts(tested).len() as Work)?;
        let effect = effects.binary_search_by_key(&tested, var).ok().filter(|_| is_certain(tested));
        if effect.is_some() && codes.len() > 1 {
            open.push(tested);
        }
        let change = effect
            .map_or(Change::Unmentioned, |at| Change::Set(conditions.encoding.code(effects[at])));
        factors.push(Factor { var: tested, codes: Some(codes), change });
    }
    let mut pairs = conditions.encoding.product(factors, budget)?;
    pairs = conditions.and_derived(pairs, precondition, budget)?;
    for var in open {
        pairs = bdd::and(&pairs, invariants.agreement(var, budget)?, budget)?;
    }
    for &var in &uncertain {
        pairs = bdd::and(&pairs, &conditional_change(task, op, var, conditions, budget)?, budget)?;
    }
    Ok(Relation { pairs, written })
}

/// What `op` does to `var`, which it writes under conditions.
fn conditional_change(
    task: &Task,
    op: OpId,
    var: VarId,
    conditions: &Conditions,
    budget: &mut Budget,
) -> Result<Bdd, Stop> {
    let Task { variables, operators, .. } = task;
    let relation = |change, budget: &mut Budget| {
        conditions.encoding.product(vec![Factor { var, codes: None, change }], budget)
    };
    let set = |fact| Change::Set(conditions.encoding.code(fact));
    let default = operators.effects[op].iter().find(|&&fact| variables.var(fact) == var);
    let mut change = relation(default.map_or(Change::Keep, |&fact| set(fact)), budget)?;
    budget.tick(operators.conditional[op].len() as Work)?;
    for effect in
        operators.conditional[op].iter().filter(|effect| variables.var(effect.then) == var)
    {
        let condition = conditions.all(operators.condition(effect), budget)?;
        let fired = bdd::and(&condition, &relation(set(effect.then), budget)?, budget)?;
        change = bdd::or(&fired, &bdd::minus(&change, &condition, budget)?, budget)?;
    }
    Ok(change)
}

/// Splits the `pairs` of `op` by what they cost.
fn price(
    task: &Task,
    op: OpId,
    pairs: Bdd,
    conditions: &Conditions,
    budget: &mut Budget,
) -> Result<BTreeMap<Cost, Bdd>, Stop> {
    let operators = &task.operators;
    let mut parts = BTreeMap::from([(operators.costs[op], pairs)]);
    for surcharge in &operators.surcharges[op] {
        let condition = conditions.all(operators.condition(surcharge), budget)?;
        for (cost, pairs) in std::mem::take(&mut parts) {
            let spared = (cost, bdd::minus(&pairs, &condition, budget)?);
            let charged = bdd::and(&pairs, &condition, budget)?;
            let charged = (!charged.is_false()).then(|| (cost + surcharge.then, charged));
            for (cost, mut pairs) in charged.into_iter().chain([spared]) {
                if let Some(others) = parts.get(&cost) {
                    pairs = bdd::or(&pairs, others, budget)?;
                }
                parts.insert(cost, pairs);
            }
        }
        parts.retain(|_, pairs| !pairs.is_false());
    }
    Ok(parts)
}

/// `None` if the union would be too large.
fn union(
    a: &Relation,
    b: &Relation,
    encoding: &Encoding,
    budget: &mut Budget,
) -> Result<Option<Relation>, Stop> {
    if a.pairs.size() + b.pairs.size() > MAX_NODES {
        return Ok(None);
    }
    let written: Vec<_> = a.written.iter().merge(&b.written).dedup().copied().collect();
    let mut framed = |relation: &Relation| {
        let kept = written.iter().filter(|var| relation.written.binary_search(var).is_err());
        let frame = kept.map(|&var| Factor { var, codes: None, change: Change::Keep }).collect();
        bdd::and(&relation.pairs, &encoding.product(frame, budget)?, budget)
    };
    let (a, b) = (framed(a)?, framed(b)?);
    let pairs = bdd::apply_within(MAX_NODES, &a, &b, op_function::or, budget)?;
    Ok(pairs.map(|pairs| Relation { pairs, written }))
}
