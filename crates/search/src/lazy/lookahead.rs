//! Follows a relaxed plan in the real task for as long as that works (after Vidal 2004).
//!
//! Each fact of the relaxed plan is wanted once, and any applicable operator may achieve it.

use std::cmp::Reverse;

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::relaxation::RelaxedStep;
use shakey_task::{Cost, FactId, OpId, PathCost, Space, State};

use crate::Instance;

#[derive(Clone, Copy)]
struct Want {
    /// The operator that the relaxed plan has for it.
    op: OpId,
    level: Cost,
    /// The level of the first step that needs it.
    due: Cost,
}

pub(super) struct Lookahead {
    wants: Vec<Option<Want>>,
    ops: Vec<OpId>,
    candidates: Vec<(OpId, FactId, Want)>,
    /// How many candidates read each variable.
    readers: Vec<u32>,
}

impl Lookahead {
    pub(super) fn new(space: &Space) -> Self {
        let variables = &space.task.variables;
        Self {
            wants: vec![None; variables.fact_count()],
            ops: Vec::new(),
            candidates: Vec::new(),
            readers: vec![0; variables.len()],
        }
    }

    /// Advances `state`, replaces `path` by the operators applied, and returns their cost.
    pub(super) fn follow(
        &mut self,
        instance: &Instance,
        plan: &[RelaxedStep],
        state: &mut State,
        path: &mut Vec<OpId>,
        budget: &mut Budget,
    ) -> Result<PathCost, Stop> {
        let space = instance.space;
        for &RelaxedStep { op, fact, level, .. } in plan {
            self.wants[fact.index()] = Some(Want { op, level, due: Cost::MAX });
        }
        for step in plan {
            for fact in &space.task.operators.preconditions[step.op] {
                self.wants[fact.index()]
                    .iter_mut()
                    .for_each(|want| want.due = want.due.min(step.level));
            }
        }
        path.clear();
        let mut cost = 0;
        while !instance.is_goal(state) && self.choose(space, state, budget)? {
            for &(op, fact, _) in &self.candidates {
                let is_still_wanted = self.wants[fact.index()].take().is_some();
                if is_still_wanted && space.is_applicable(state, op) {
                    space.for_each_effect(state, op, |fact| self.wants[fact.index()] = None);
                    cost += PathCost::from(space.advance(state, op));
                    path.push(op);
                    budget.tick(space.advance_work())?;
                }
            }
        }
        plan.iter().for_each(|step| self.wants[step.fact.index()] = None);
        Ok(cost)
    }

    /// Leaves the next steps in `candidates`, and says whether there are any.
    ///
    /// What has been begun is finished before anything new: the deepest fact comes first, then the
    /// operator that spoils the fewest others, then the fact that is needed soonest. If the best
    /// spoils nothing, all such steps are taken at once, which keeps independent goals linear.
    fn choose(&mut self, space: &Space, state: &State, budget: &mut Budget) -> Result<bool, Stop> {
        let Self { wants, ops, candidates, readers } = self;
        let (variables, operators) = (&space.task.variables, &space.task.operators);
        let work = space.applicable(state, ops) + ops.len() as Work * space.effect_work();
        candidates.clear();
        for &op in ops.iter() {
            space.for_each_effect(state, op, |fact| {
                candidates.extend(wants[fact.index()].map(|want| (op, fact, want)))
            });
        }
        budget.tick(50 + work + 30 * candidates.len() as Work)?;
        let reads =
            |op: OpId| operators.preconditions[op].iter().map(|&fact| variables.var(fact).index());
        let writes =
            |op: OpId| operators.effects[op].iter().map(|&fact| variables.var(fact).index());
        candidates.iter().flat_map(|&(op, ..)| reads(op)).for_each(|var| readers[var] += 1);
        let best = candidates.iter().copied().min_by_key(|&(op, _, want)| {
            let harm: u32 = writes(op).map(|var| readers[var]).sum();
            (Reverse(want.level), harm, want.due, op != want.op, space.cost(state, op))
        });
        let is_harmless =
            |op| writes(op).all(|var| readers[var] == u32::from(reads(op).any(|own| own == var)));
        let chosen: Vec<_> = match best {
            Some((op, ..)) if is_harmless(op) => {
                let others = candidates
                    .iter()
                    .copied()
                    .filter(|&(op, _, want)| op == want.op && is_harmless(op));
                best.into_iter().chain(others).collect()
            }
            _ => best.into_iter().collect(),
        };
        candidates.iter().flat_map(|&(op, ..)| reads(op)).for_each(|var| readers[var] = 0);
        candidates.clone_from(&chosen);
        Ok(best.is_some())
    }
}
