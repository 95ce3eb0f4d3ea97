//! Follows the old plan while the state meets its needs. Where it does not, plans a way to the
//! needs of the remainder that looks nearest.

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::Evaluator;
use shakey_heuristics::relaxation::{Explorer, Measure, Relaxation, Towards};
use shakey_task::{FactId, Query, State, VarId};

use super::OldPlan;
use super::needs::Needs;
use crate::lazy::Lazy;
use crate::{Answer, Instance, improve};

/// The distance to a fact that is out of reach.
const FAR: u64 = 1 << 32;

pub(super) fn search(old: &OldPlan, relaxation: &Relaxation, budget: &mut Budget) -> Answer {
    let (space, preconditions) =
        (old.instance.space, &old.instance.space.task.operators.preconditions);
    let mut state = old.instance.start.clone();
    // Steps that can never apply again are lost in any case.
    let read = old.steps.iter().flat_map(|&step| old.cases(step)).flat_map(|op| &preconditions[op]);
    let reach = explore(relaxation, &read.copied().collect::<Vec<_>>(), &state, budget)?;
    let may_apply = |op| preconditions[op].iter().all(|&fact| reach.cost(fact).is_some());
    let steps: Vec<_> =
        old.steps.iter().copied().filter(|&step| old.cases(step).any(may_apply)).collect();
    let old = &OldPlan { steps: &steps, ..*old };

    let needs = &Needs::new(old, budget)?;
    let (mut plan, mut place, mut is_on_track) = (Vec::new(), 0, false);
    loop {
        let next = steps.get(place).and_then(|&step| old.applicable(step, &state));
        if let Some(op) = next.filter(|_| is_on_track) {
            space.advance(&mut state, op);
            plan.push(op);
            is_on_track = needs.conflicts[place] == needs.conflicts[place + 1];
            place += 1;
            budget.tick(10 + space.advance_work())?;
        } else if place == steps.len() && old.instance.is_goal(&state) {
            return Ok(Some(plan));
        } else {
            place = nearest(old, needs, place, &state, relaxation, budget)?;
            let Some(bridge) = bridge(old, needs, place, &state, relaxation, budget)? else {
                return Ok(None);
            };
            bridge.iter().for_each(|&op| _ = space.advance(&mut state, op));
            plan.extend(bridge);
            is_on_track = true;
        }
    }
}

/// The place from `first` on at which to rejoin the plan, with the fewest changes by h^add.
fn nearest(
    old: &OldPlan,
    needs: &Needs,
    first: usize,
    state: &State,
    relaxation: &Relaxation,
    budget: &mut Budget,
) -> Result<usize, Stop> {
    let reach = explore(relaxation, &needs.facts().collect::<Vec<_>>(), state, budget)?;
    let distance = |var: VarId, place| {
        needs.unmet(var, place, state).map_or(0, |fact| reach.cost(fact).map_or(FAR, u64::from))
    };
    let vars = old.instance.space.task.variables.ids();
    let mut distances: Vec<_> = vars.map(|var| distance(var, first)).collect();
    let (mut total, mut best) = (distances.iter().sum::<u64>(), (u64::MAX, first));
    for place in first..=old.steps.len() {
        budget.tick(20 * needs.touched[place].len() as Work)?;
        best =
            best.min((total + (place - first) as u64 + u64::from(needs.conflicts[place]), place));
        for &var in &needs.touched[place] {
            total -= std::mem::replace(&mut distances[var.index()], distance(var, place + 1));
            total += distances[var.index()];
        }
    }
    Ok(best.1)
}

/// A way from `state` to one in which the step at `place` applies and the remainder's needs are met.
fn bridge(
    old: &OldPlan,
    needs: &Needs,
    place: usize,
    state: &State,
    relaxation: &Relaxation,
    budget: &mut Budget,
) -> Answer {
    let (space, variables) = (old.instance.space, &old.instance.space.task.variables);
    let case =
        |&step| &space.task.operators.preconditions[old.applicable(step, state).unwrap_or(step)];
    let mut goal = old.steps.get(place).map_or(old.instance.goal, case).to_vec();
    goal.extend(variables.ids().filter_map(|var| needs.of(var, place)));
    goal.sort_by_key(|&fact| variables.var(fact));
    goal.dedup_by_key(|fact| variables.var(*fact));

    let query = Query { goal, ..Query::default() };
    let instance = Instance { start: state.clone(), ..Instance::new(space, &query) };
    let (heuristic, start) = (Towards(relaxation, &query.goal), budget.work());
    let search = Lazy { heuristic: Some(&heuristic), ..Lazy::default() };
    let Some(mut bridge) = search.search(&instance, budget)? else { return Ok(None) };
    improve::polish(&instance, &mut bridge, budget.work() - start, budget)?;
    Ok(Some(bridge))
}

/// The h^add costs of `facts`.
fn explore<'a>(
    relaxation: &'a Relaxation,
    facts: &[FactId],
    state: &State,
    budget: &mut Budget,
) -> Result<Explorer<'a>, Stop> {
    let (mut explorer, mut work) = (Explorer::new(relaxation, Measure::Add).towards(facts), 0);
    explorer.estimate(state, &mut work);
    budget.tick(work).map(|()| explorer)
}
