//! Follows a relaxed plan in the real task for as long as that works (after Vidal 2004).
//!
//! Each fact of the relaxed plan is wanted once, and any applicable operator may achieve it.

use std::cmp::Reverse;

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::relaxation::RelaxedStep;
use shakey_task::{Cost, OpId, PathCost, Space, State};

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
    candidates: Vec<(OpId, Want)>,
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
        let (mut cost, mut work) = (0, 0);
        while !instance.is_goal(state)
            && let Some(op) = self.choose(space, state, &mut work)
        {
            space.for_each_effect(state, op, |fact| self.wants[fact.index()] = None);
            cost += PathCost::from(space.advance(state, op));
            path.push(op);
            budget.tick(
                std::mem::take(&mut work)
                    + space.load_work()
                    + self.ops.len() as Work * space.apply_work() / 2
                    + 30 * self.candidates.len() as Work,
            )?;
        }
        plan.iter().for_each(|step| self.wants[step.fact.index()] = None);
        Ok(cost)
    }

    /// Finishes what has been begun before starting anything new: the deepest fact first, then the
    /// operator that spoils the fewest others, then the fact that is needed soonest.
    fn choose(&mut self, space: &Space, state: &State, work: &mut Work) -> Option<OpId> {
        let Self { wants, ops, candidates, readers } = self;
        let (variables, operators) = (&space.task.variables, &space.task.operators);
        *work += 50 + space.applicable(state, ops);
        candidates.clear();
        for &op in ops.iter() {
            space.for_each_effect(state, op, |fact| {
                candidates.extend(wants[fact.index()].map(|want| (op, want)))
            });
        }
        let reads =
            |op: OpId| operators.preconditions[op].iter().map(|&fact| variables.var(fact).index());
        candidates.iter().flat_map(|&(op, _)| reads(op)).for_each(|var| readers[var] += 1);
        let best = candidates.iter().min_by_key(|&&(op, want)| {
            let harm: u32 = operators.effects[op]
                .iter()
                .map(|&fact| readers[variables.var(fact).index()])
                .sum();
            (Reverse(want.level), harm, want.due, op != want.op, space.cost(state, op))
        });
        candidates.iter().flat_map(|&(op, _)| reads(op)).for_each(|var| readers[var] = 0);
        best.map(|&(op, _)| op)
    }
}
