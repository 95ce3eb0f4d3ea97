//! Several plans: the cheapest ones, or ones that differ in what they do.
//!
//! Grounding can split one action into several operators. Plans are compared by their actions, so
//! both searches take `action`, which names the first operator of each operator's action.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use rustc_hash::FxHashSet;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{Lists, OpId, PathCost, Space, State};

use crate::eager::{Order, Pruning, Search};
use crate::optimal::Rounds;
use crate::registry::{ROOT, StateId, hash};
use crate::{Instance, portfolio};

/// Reports the `count` cheapest plans in order of cost, or all if there are fewer. A plan may
/// visit a state twice, and pass through goal states.
///
/// A* goes on past the goal. Every plan cheaper than its frontier then lies among the expanded
/// states, where path costs are a perfect guide for walking back from the goals.
pub fn cheapest<E: From<Stop>>(
    instance: &Instance,
    count: usize,
    action: &[OpId],
    budget: &mut Budget,
    mut report: impl FnMut(&[OpId]) -> Result<(), E>,
) -> Result<(), E> {
    let mut search = Search::new(instance, Order::Weighted(1), None, Pruning::default(), budget)?;
    search.closed = Some(Vec::new());
    let (mut rounds, mut seen) = (Rounds::new(instance), FxHashSet::default());
    loop {
        let is_exhausted = rounds.next(&mut search, budget)?.is_break();
        let frontier = search.lowest_key().filter(|_| !is_exhausted).unwrap_or(PathCost::MAX);
        for plan in Explored::new(instance, &mut search, action, budget)?
            .cheapest(count, frontier, budget)?
        {
            if seen.len() < count && seen.insert(plan.clone()) {
                report(&plan)?;
            }
        }
        if is_exhausted || seen.len() == count {
            return Ok(());
        }
    }
}

/// The transitions between the expanded states, by their targets.
struct Explored<'a> {
    instance: &'a Instance<'a>,
    search: &'a Search<'a>,
    goals: Vec<StateId>,
    incoming: Lists<(StateId, OpId, PathCost)>,
}

impl<'a> Explored<'a> {
    fn new<'s: 'a>(
        instance: &'a Instance<'a>,
        search: &'a mut Search<'s>,
        action: &[OpId],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let (space, registry) = (instance.space, &search.registry);
        let closed = search.closed.get_or_insert_default();
        closed.sort_unstable();
        closed.dedup();
        let (mut state, mut child, mut ops) = (State::default(), State::default(), Vec::new());
        let mut goals = Vec::new();
        for &id in closed.iter() {
            space.load(&mut state, registry.packed(id));
            goals.extend(instance.is_goal(&state).then_some(id));
            budget.tick(10 + space.load_work())?;
        }
        let mut transitions = Vec::new();
        for &id in closed.iter().filter(|_| !goals.is_empty()) {
            space.load(&mut state, registry.packed(id));
            space.applicable(&state, &mut ops);
            ops.sort_unstable();
            ops.dedup_by_key(|op| action[op.index()]);
            for &op in &ops {
                space.successor(&state, op, &mut child);
                let target = registry
                    .find(child.packed(), hash(child.packed()))
                    .filter(|target| closed.binary_search(target).is_ok());
                transitions.extend(target.map(|target| {
                    (target as usize, (id, action[op.index()], space.cost(&state, op).into()))
                }));
            }
            budget.tick(100 + ops.len() as Work * (80 + space.apply_work() + space.load_work()))?;
        }
        let incoming = Lists::grouped(registry.len(), transitions.iter().copied());
        Ok(Self { instance, search, goals, incoming })
    }

    /// Up to `count` cheapest plans that cost at most `limit`.
    fn cheapest(
        &self,
        count: usize,
        limit: PathCost,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<OpId>>, Stop> {
        let registry = &self.search.registry;
        // A suffix is its first operator and the suffix that follows.
        let mut suffixes: Vec<(OpId, Option<usize>)> = Vec::new();
        let mut open: BinaryHeap<_> =
            self.goals.iter().map(|&goal| (Reverse((registry.g(goal), goal)), 0, None)).collect();
        let (mut plans, mut visits) = (Vec::new(), vec![0; registry.len()]);
        while plans.len() < count
            && let Some((Reverse((total, id)), cost, suffix)) = open.pop()
            && total <= limit
            && self.instance.is_within_bound(total)
        {
            // Only the cheapest few suffixes from a state can matter, which also ends free cycles.
            visits[id as usize] += 1;
            if visits[id as usize] > count {
                continue;
            }
            if id == ROOT {
                let steps = std::iter::successors(suffix, |&index: &usize| suffixes[index].1);
                plans.push(steps.map(|index| suffixes[index].0).collect());
            }
            for &(source, op, step_cost) in &self.incoming[id as usize] {
                open.push((
                    Reverse((registry.g(source) + step_cost + cost, source)),
                    step_cost + cost,
                    Some(suffixes.len()),
                ));
                suffixes.push((op, suffix));
            }
            budget.tick(100 + 50 * self.incoming[id as usize].len() as Work)?;
        }
        Ok(plans)
    }
}

/// Reports up to `count` plans, no two of which have the same actions in another order.
///
/// Each plan found gives new tasks, each without one more of its actions. Those may be hard or
/// unsolvable, so they get a limited effort, in proportion to the first.
pub fn diverse<E: From<Stop>>(
    instance: &Instance,
    count: usize,
    action: &[OpId],
    budget: &mut Budget,
    mut report: impl FnMut(&[OpId]) -> Result<(), E>,
) -> Result<(), E> {
    let (mut pending, mut tried, mut seen) =
        (VecDeque::from([Vec::new()]), FxHashSet::default(), FxHashSet::default());
    let (start, mut allowance, mut deadline) = (budget.work(), Work::MAX, Work::MAX);
    while seen.len() < count
        && budget.work() < deadline
        && let Some(forbidden) = pending.pop_front()
    {
        let attempt = budget.attempt(allowance, |budget| {
            let ops = instance
                .space
                .ops
                .iter()
                .copied()
                .filter(|op| !forbidden.contains(&action[op.index()]));
            let space = Space::restricted(instance.space.task, ops.collect(), budget)?;
            portfolio::search(&instance.within(&space), budget)
        });
        let Some(Some(plan)) = attempt? else { continue };
        if seen.is_empty() {
            allowance = 10 * (budget.work() - start) + 200 * MILLISECOND;
        }
        let actions = sorted_actions(&plan, action);
        if seen.insert(actions.clone()) {
            report(&plan)?;
            deadline = budget.work() + 20 * allowance;
        }
        for action in actions {
            let mut more = [&forbidden[..], &[action]].concat();
            more.sort_unstable();
            if tried.insert(more.clone()) {
                pending.push_back(more);
            }
        }
    }
    Ok(())
}

/// What two plans share if they differ only in order.
pub(crate) fn sorted_actions(plan: &[OpId], action: &[OpId]) -> Vec<OpId> {
    let mut actions: Vec<_> = plan.iter().map(|op| action[op.index()]).collect();
    actions.sort_unstable();
    actions
}
