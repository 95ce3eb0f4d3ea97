//! Action elimination (Nakhost and Müller 2010): drop a step and all that then no longer apply,
//! and keep the result if it still reaches the goal.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{FactId, OpId, PathCost, State};

use crate::Instance;

/// The time is quadratic in the length of a plan at worst, so very long ones are not finished.
const MAX_WORK: Work = 500 * MILLISECOND;

/// An attempt that has lost this many steps is given up. Longer detours go a piece at a time.
const MAX_DROPPED: usize = 128;

/// Removes needless steps from `plan`, which stays valid and no dearer even if this is stopped.
pub fn eliminate(
    instance: &Instance,
    plan: &mut Vec<OpId>,
    budget: &mut Budget,
) -> Result<(), Stop> {
    budget.attempt(MAX_WORK, |budget| {
        while sweep(instance, plan, budget)? {}
        Ok(())
    })?;
    Ok(())
}

/// Tries to drop each step in turn, and says whether any went.
fn sweep(instance: &Instance, plan: &mut Vec<OpId>, budget: &mut Budget) -> Result<bool, Stop> {
    let space = instance.space;
    let step_work = 15 + space.advance_work();
    let length = plan.len();
    let (mut before, mut state, mut kept) = (instance.start.clone(), State::default(), Vec::new());
    let (mut cost, mut cost_before) = (instance.cost(plan), 0);
    let mut deadlines = last_chances(instance, plan);
    let mut first = 0;
    while first < plan.len() {
        state.clone_from(&before);
        kept.clear();
        let (mut new_cost, mut index) = (cost_before, first);
        let is_hopeful = loop {
            let Some(&op) = plan.get(index) else { break true };
            if index > first && space.is_applicable(&state, op) {
                new_cost += PathCost::from(space.advance(&mut state, op));
                kept.push(op);
            }
            let is_too_late =
                deadlines[index].is_some_and(|goal| !space.layout.holds(&state, goal));
            if is_too_late || index - first - kept.len() > MAX_DROPPED {
                break false;
            }
            index += 1;
        };
        budget.tick(
            space.load_work() + (1 + kept.len() as Work) * step_work + 5 * (index - first) as Work,
        )?;
        // Conditional costs can make a shorter plan dearer.
        if is_hopeful && instance.is_goal(&state) && new_cost <= cost {
            plan.truncate(first);
            plan.extend_from_slice(&kept);
            (cost, deadlines) = (new_cost, last_chances(instance, plan));
            budget.tick(20 * plan.len() as Work)?;
        } else {
            // Without any other step of a run, the plan would be the same.
            let op = plan[first];
            while plan.get(first) == Some(&op) {
                cost_before += PathCost::from(space.advance(&mut before, op));
                first += 1;
            }
        }
    }
    Ok(plan.len() < length)
}

/// For each step, a goal that no later step can achieve, if this one can.
fn last_chances(instance: &Instance, plan: &[OpId]) -> Vec<Option<FactId>> {
    let operators = &instance.space.task.operators;
    let mut is_pending: FxHashMap<_, _> = instance.goal.iter().map(|&goal| (goal, true)).collect();
    let mut chances: Vec<_> = plan
        .iter()
        .rev()
        .map(|&op| {
            let effects = operators.possible_effects(op);
            effects
                .filter(|fact| is_pending.get_mut(fact).is_some_and(std::mem::take))
                .fold(None, |_, goal| Some(goal))
        })
        .collect();
    chances.reverse();
    chances
}
