//! Follows a relaxed plan in the real task for as long as that works (Vidal 2004).

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::relaxation::RelaxedStep;
use shakey_task::{FactId, OpId, PathCost, Space, State};

use crate::Instance;

const UNWANTED: u32 = u32::MAX;

pub(super) struct Lookahead {
    /// The steps still to take, earliest first.
    pending: Vec<RelaxedStep>,
    /// For each fact, the pending step that is there for it.
    wanted_by: Vec<u32>,
    ops: Vec<OpId>,
}

impl Lookahead {
    pub(super) fn new(space: &Space) -> Self {
        Self {
            pending: Vec::new(),
            wanted_by: vec![UNWANTED; space.task.variables.fact_count()],
            ops: Vec::new(),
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
        plan.clone_into(&mut self.pending);
        self.pending.sort_by_key(|step| step.level);
        path.clear();
        let mut cost = 0;
        let mut apply = |state: &mut State, op, path: &mut Vec<_>| {
            cost += PathCost::from(space.advance(state, op));
            path.push(op);
        };
        while !self.pending.is_empty() && !instance.is_goal(state) {
            let (before, checks) = (path.len(), self.pending.len() as Work);
            self.pending.retain(|step| {
                if !space.layout.holds(state, step.fact)
                    && achieves(space, state, step.op, step.fact)
                    && !instance.is_goal(state)
                {
                    apply(state, step.op, path);
                }
                !space.layout.holds(state, step.fact)
            });
            budget.tick(
                10 * checks
                    + (path.len() - before) as Work * (space.apply_work() + space.load_work()),
            )?;
            if path.len() == before {
                let Some((step, op)) = self.substitute(space, state, budget)? else { break };
                self.pending.remove(step);
                apply(state, op, path);
            }
        }
        Ok(cost)
    }

    /// The earliest pending step that an applicable operator can stand in for.
    fn substitute(
        &mut self,
        space: &Space,
        state: &State,
        budget: &mut Budget,
    ) -> Result<Option<(usize, OpId)>, Stop> {
        for (step, index) in self.pending.iter().zip(0..) {
            self.wanted_by[step.fact.index()] = index;
        }
        space.applicable(state, &mut self.ops);
        let mut best = (UNWANTED, 0, OpId::new(0));
        for &op in &self.ops {
            space.for_each_effect(state, op, |fact| {
                if self.wanted_by[fact.index()] <= best.0.min(UNWANTED - 1) {
                    best = best.min((self.wanted_by[fact.index()], space.cost(state, op), op));
                }
            });
        }
        self.pending.iter().for_each(|step| self.wanted_by[step.fact.index()] = UNWANTED);
        budget.tick(200 + self.ops.len() as Work * space.apply_work())?;
        Ok((best.0 != UNWANTED).then_some((best.0 as usize, best.2)))
    }
}

/// Whether `op` applies and sets `fact`.
fn achieves(space: &Space, state: &State, op: OpId, fact: FactId) -> bool {
    let mut is_set = false;
    if space.is_applicable(state, op) {
        space.for_each_effect(state, op, |effect| is_set |= effect == fact);
    }
    is_set
}
