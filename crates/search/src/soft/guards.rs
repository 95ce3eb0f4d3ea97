//! A copy of the task in which some soft goals cannot be broken, so that relaxed plans respect them.
//!
//! A *fragile* fact, such as that a constraint is still unbroken, is one that only soft goals read
//! and that nothing restores. In the copy, an operator that would destroy one does not apply. A
//! search that does not care for it starts with it destroyed already, so one copy serves for all.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, SoftGoals, Task};

pub struct Guarded {
    pub task: Task,
    /// For each fragile fact, its opposite.
    pub ruins: FxHashMap<FactId, FactId>,
}

impl Guarded {
    pub fn new(original: &Task, goals: &SoftGoals, budget: &mut Budget) -> Result<Self, Stop> {
        let (ruins, old) = (ruins(original, goals), &original.operators);
        budget.reserve(8 * (old.preconditions.items().len() + old.effects.items().len()))?;
        let victims: FxHashMap<_, _> = ruins.iter().map(|(&fact, &ruin)| (ruin, fact)).collect();
        let mut task = original.clone();
        let Task { variables, operators, axioms, .. } = &mut task;
        let layer = variables.ids().filter_map(|var| variables.layer(var)).max().unwrap_or(0) + 1;
        let mut safeties = FxHashMap::default();
        (operators.preconditions, operators.effects, operators.conditional) =
            (Lists::default(), Lists::default(), Lists::default());
        for op in old.ids() {
            budget.tick(60 + 30 * old.conditional[op].len() as Work)?;
            let (effects, conditional) = (old.effects[op].iter(), old.conditional[op].iter());
            let mut needs = old.preconditions[op].to_vec();
            needs.extend(effects.clone().filter(|effect| victims.contains_key(effect)));
            for effect in conditional.clone() {
                let Some(&victim) = victims.get(&effect.then) else { continue };
                let mut danger = [old.condition(effect), &[victim]].concat();
                danger.sort_unstable();
                needs.push(*safeties.entry(danger).or_insert_with_key(|danger| {
                    let var =
                        variables.push([None, original.variables.family(victim)], Some(layer));
                    axioms.heads.push(variables.fact(var, 1));
                    axioms.bodies.push(danger.iter().copied());
                    variables.fact(var, 0)
                }));
            }
            needs.sort_unstable();
            needs.dedup();
            operators.preconditions.push(needs);
            operators.effects.push(effects.filter(|it| !victims.contains_key(it)).copied());
            operators
                .conditional
                .push(conditional.filter(|it| !victims.contains_key(&it.then)).copied());
        }
        Ok(Self { task, ruins })
    }
}

fn ruins(task: &Task, goals: &SoftGoals) -> FxHashMap<FactId, FactId> {
    let Task { variables, operators, axioms, .. } = task;
    let mut is_read = vec![false; variables.len()];
    let mut is_restored = vec![false; variables.fact_count()];
    let preconditions = goals.ops.iter().map(|&op| &operators.preconditions[op]);
    let others = [&goals.hard, operators.conditions.items(), axioms.bodies.items()];
    preconditions.chain(others).flatten().for_each(|&it| is_read[variables.var(it).index()] = true);
    let effects = goals.ops.iter().flat_map(|&op| operators.possible_effects(op));
    effects.for_each(|fact| is_restored[fact.index()] = true);
    let ruin = |&fact: &FactId| {
        let var = variables.var(fact);
        let is_flag = variables.layer(var).is_none() && variables.facts(var).len() == 2;
        (is_flag && !is_read[var.index()] && !is_restored[fact.index()])
            .then(|| (fact, variables.fact(var, 1 - variables.value(fact))))
    };
    goals.soft.iter().flat_map(|goal| &goal.ways).flatten().filter_map(ruin).collect()
}
