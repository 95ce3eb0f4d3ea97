//! Depth-first AND/OR search for a policy without cycles.
//!
//! A state is solved once all outcomes of some action are, and is then regressed into the
//! controller. A state that is met again within a round counts as failed, which may be too harsh,
//! so rounds go on while they solve anything. If one solves nothing, each action in each state that
//! it saw may lead to another of them, or to a dead end: no policy gets out for sure.

use rustc_hash::FxHashSet;
use shakey_budget::{Budget, Stop};
use shakey_heuristics::relaxation::{Explorer, Measure};
use shakey_heuristics::{Estimate, Evaluator};
use shakey_task::{Cost, OpId, State};

use super::controller::{Controller, Edge};
use super::planner::Planner;

/// Solves `start` in an empty controller. False if that is impossible.
pub(super) fn search(
    controller: &mut Controller,
    planner: &Planner,
    start: &State,
    budget: &mut Budget,
) -> Result<bool, Stop> {
    let explorer = Explorer::new(&planner.relaxation, Measure::Ff);
    let mut search = Search { controller, planner, explorer, seen: FxHashSet::default() };
    while search.controller.find(start).is_none() {
        if !search.round(start, budget)? {
            return Ok(false);
        }
    }
    Ok(true)
}

struct Search<'s, 'a> {
    controller: &'s mut Controller<'a>,
    planner: &'s Planner<'s>,
    explorer: Explorer<'s>,
    seen: FxHashSet<Box<[u64]>>,
}

struct Frame {
    state: State,
    /// The actions left to try, the most promising last. Each is its outcomes, the hardest first.
    options: Vec<Vec<OpId>>,
}

impl Search<'_, '_> {
    /// True if it solves any state.
    fn round(&mut self, start: &State, budget: &mut Budget) -> Result<bool, Stop> {
        self.seen.clear();
        self.seen.insert(start.packed().into());
        let (mut stack, mut has_solved) = (vec![self.expand(start.clone(), budget)?], false);
        while let Some(Frame { state, options }) = stack.last_mut() {
            let Some(outcomes) = options.last().filter(|_| self.controller.find(state).is_none())
            else {
                stack.pop();
                continue;
            };
            budget.tick(outcomes.len() as u64 * self.controller.find_work())?;
            let solve = |&op: &OpId| {
                let next = self.controller.space.after(state, op);
                self.controller.find(&next).ok_or_else(|| Box::new(next))
            };
            match outcomes.iter().map(solve).collect::<Result<Vec<_>, _>>() {
                Ok(targets) => {
                    let from = self.controller.add(state.clone(), outcomes[0], targets[0]);
                    for (&outcome, &target) in outcomes.iter().zip(&targets).skip(1) {
                        self.controller.link(Edge { from, outcome }, target, budget)?;
                    }
                    has_solved = true;
                }
                Err(next) if self.seen.insert(next.packed().into()) => {
                    stack.push(self.expand(*next, budget)?);
                }
                Err(_) => _ = options.pop(),
            }
        }
        Ok(has_solved)
    }

    /// Ranks the actions that are not forbidden by their worst outcome.
    fn expand(&mut self, state: State, budget: &mut Budget) -> Result<Frame, Stop> {
        let (task, space) = (self.controller.task, self.planner.space);
        let (here, mut next) = (space.loaded(state.packed()), State::default());
        budget.counts.expanded += 1;
        let mut options: Vec<Vec<(Cost, OpId)>> = Vec::new();
        for action in task.applicable(space, &here, &mut Vec::new()) {
            let mut work = 0;
            let rate = |op| {
                space.successor(&here, op, &mut next);
                budget.counts.generated += 1;
                budget.counts.evaluated += 1;
                match self.explorer.estimate(&next, &mut work) {
                    Estimate::Finite(estimate) => Some((estimate, op)),
                    Estimate::DeadEnd => None,
                }
            };
            options.extend(task.outcomes(action).map(rate).collect::<Option<_>>());
            budget.tick(work)?;
        }
        options.iter_mut().for_each(|outcomes| outcomes.sort_unstable_by(|a, b| b.cmp(a)));
        options.sort_unstable_by(|a, b| b.cmp(a));
        let ops = |outcomes: Vec<(Cost, OpId)>| outcomes.into_iter().map(|(_, op)| op).collect();
        Ok(Frame { state, options: options.into_iter().map(ops).collect() })
    }
}
