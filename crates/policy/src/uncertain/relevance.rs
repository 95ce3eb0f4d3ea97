//! Finds the variables that can bear on the goal, and the actions that can change one of them.
//!
//! States that agree on those variables have the same future, so no probability changes.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use shakey_budget::{Budget, Stop};
use shakey_task::{Lists, OpId, Query, Task, VarId};

pub(super) struct Relevant {
    /// No coin is among them.
    pub variables: FixedBitSet,
    pub actions: FixedBitSet,
}

pub(super) fn find(
    task: &Task,
    query: &Query,
    siblings: &Lists<(OpId, f64)>,
    coins: &IndexVec<VarId, Option<f64>>,
    budget: &mut Budget,
) -> Result<Relevant, Stop> {
    let Task { variables, operators, axioms, .. } = task;
    // For each variable: the action that writes it, unless an axiom does, and on what condition.
    let mut writes = Vec::new();
    let var = |fact| variables.var(fact).index();
    for (action, outcomes) in siblings.iter().enumerate() {
        for &(op, _) in outcomes {
            let always = operators.effects[op].iter().map(|&fact| (fact, &[][..]));
            let sometimes = operators.conditional[op].iter();
            let effects = always.chain(sometimes.map(|e| (e.then, operators.condition(e))));
            writes.extend(effects.map(|(fact, when)| (var(fact), (Some(action), when))));
            budget.tick(50)?;
        }
    }
    let rules = axioms.heads.iter().zip(axioms.bodies.iter());
    writes.extend(rules.map(|(&head, body)| (var(head), (None, body))));
    let writes = Lists::grouped(variables.len(), writes.iter().copied());

    let mut kept = FixedBitSet::with_capacity(variables.len());
    let mut actions = FixedBitSet::with_capacity(siblings.len());
    let mut agenda = vec![&query.goal[..]];
    while let Some(facts) = agenda.pop() {
        budget.tick(20)?;
        let read = facts.iter().map(|&fact| var(fact));
        for var in read.filter(|&var| coins[var].is_none() && !kept.put(var)) {
            for &(action, condition) in &writes[var] {
                agenda.push(condition);
                let Some(action) = action.filter(|&action| !actions.put(action)) else { continue };
                agenda.push(&operators.preconditions[siblings[action][0].0]);
                let costs = siblings[action].iter().flat_map(|&(op, _)| &operators.surcharges[op]);
                agenda.extend(costs.map(|cost| operators.condition(cost)));
            }
        }
    }
    Ok(Relevant { variables: kept, actions })
}
