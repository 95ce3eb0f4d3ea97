//! Follows a relaxed plan in the real task for as long as that works (after Vidal 2004).
//!
//! Each fact of the relaxed plan is wanted once, and any applicable operator may achieve it. A
//! step that moves a quantity is repeated as often as the plan says.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::relaxation::RelaxedStep;
use shakey_task::{Cost, FactId, OpId, PathCost, Space, State};

use crate::Instance;

/// Which wanted facts come first. Each succeeds on tasks where the other fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    /// The deepest, so that what has been begun is finished. This gives the cheaper plans.
    Deep,
    /// The shallowest, and by the relaxed plan's own operators where possible.
    Broad,
}

#[derive(Clone, Copy)]
struct Want {
    /// The operator that the relaxed plan has for it.
    op: OpId,
    level: Cost,
    /// The level of the first step that needs it.
    due: Cost,
}

/// An applicable operator with a wanted fact that it achieves. The fields are in order of weight.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    urgency: (bool, Cost),
    harm: u32,
    due: Cost,
    is_substitute: bool,
    cost: Cost,
    op: OpId,
    fact: FactId,
}

pub(super) struct Lookahead {
    style: Style,
    wants: Vec<Option<Want>>,
    ops: Vec<OpId>,
    candidates: Vec<Candidate>,
    /// How many candidates read each variable.
    readers: Vec<u32>,
    is_used: Vec<bool>,
    /// The steps that move quantities and are not known to be done, the first at the end.
    moves: Vec<RelaxedStep>,
    /// How often each operator has been applied as a move.
    repeated: FxHashMap<OpId, u32>,
}

impl Lookahead {
    pub(super) fn new(space: &Space, style: Style) -> Self {
        let variables = &space.task.variables;
        Self {
            style,
            wants: vec![None; variables.fact_count()],
            ops: Vec::new(),
            candidates: Vec::new(),
            readers: vec![0; variables.len()],
            moves: Vec::new(),
            repeated: FxHashMap::default(),
            is_used: vec![false; variables.len()],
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
        self.moves.clear();
        self.moves.extend(plan.iter().filter(|step| step.repeats > 0));
        self.moves
            .sort_by_key(|step| if self.style == Style::Deep { !step.level } else { step.level });
        self.moves.reverse();
        self.repeated.clear();
        path.clear();
        let mut cost = 0;
        loop {
            let length = path.len();
            cost += self.repeat(instance, state, path, budget)?;
            if path.len() == length && !instance.is_goal(state) {
                self.rank(space, state, budget)?;
                cost += self.take_independent(space, state, path, budget)?;
            }
            if path.len() == length {
                break;
            }
        }
        plan.iter().for_each(|step| self.wants[step.fact.index()] = None);
        Ok(cost)
    }

    /// Applies the first move that can be, for as long as it can be and is wanted.
    fn repeat(
        &mut self,
        instance: &Instance,
        state: &mut State,
        path: &mut Vec<OpId>,
        budget: &mut Budget,
    ) -> Result<PathCost, Stop> {
        let space = instance.space;
        let left = |step: &RelaxedStep| {
            step.repeats.saturating_sub(self.repeated.get(&step.op).copied().unwrap_or(0))
        };
        while self.moves.pop_if(|step| left(step) == 0).is_some() {}
        let is_due = |step: &RelaxedStep| space.is_applicable(state, step.op) && left(step) > 0;
        let due = self.moves.iter().rposition(is_due);
        budget.tick(5 * (self.moves.len() - due.unwrap_or(0)) as Work)?;
        let Some(step) = due.map(|due| &self.moves[due]) else { return Ok(0) };
        let (op, length) = (step.op, path.len());
        let cost = instance.repeat(op, left(step), state, path, budget)?;
        *self.repeated.entry(op).or_default() += (path.len() - length) as u32;
        Ok(cost)
    }

    /// Lists the operators that would achieve a wanted fact, best first. Ties go to the operator
    /// that spoils the fewest others, then to the fact that is needed soonest.
    fn rank(&mut self, space: &Space, state: &State, budget: &mut Budget) -> Result<(), Stop> {
        let Self { style, wants, ops, candidates, readers, .. } = self;
        let operators = &space.task.operators;
        let work = space.applicable(state, ops) + ops.len() as Work * space.effect_work();
        candidates.clear();
        for &op in ops.iter() {
            space.for_each_effect(state, op, |fact| {
                candidates.extend(wants[fact.index()].map(|want| Candidate {
                    urgency: match style {
                        Style::Deep => (false, !want.level),
                        Style::Broad => (op != want.op, want.level),
                    },
                    harm: 0,
                    due: want.due,
                    is_substitute: op != want.op,
                    cost: space.cost(state, op),
                    op,
                    fact,
                }));
            });
        }
        let reads = |candidate: &Candidate| vars(space, &operators.preconditions[candidate.op]);
        candidates.iter().flat_map(reads).for_each(|var| readers[var] += 1);
        for candidate in candidates.iter_mut() {
            candidate.harm =
                vars(space, &operators.effects[candidate.op]).map(|var| readers[var]).sum();
        }
        candidates.iter().flat_map(reads).for_each(|var| readers[var] = 0);
        candidates.sort_unstable();
        budget.tick(50 + work + 40 * candidates.len() as Work)
    }

    /// Applies the best candidate, and each other that changes nothing that a better one has used.
    /// Independent goals then take one round and not one each.
    fn take_independent(
        &mut self,
        space: &Space,
        state: &mut State,
        path: &mut Vec<OpId>,
        budget: &mut Budget,
    ) -> Result<PathCost, Stop> {
        let operators = &space.task.operators;
        let uses = |op| {
            vars(space, &operators.preconditions[op]).chain(vars(space, &operators.effects[op]))
        };
        let (first, mut cost) = (path.len(), 0);
        for &Candidate { op, fact, .. } in &self.candidates {
            let is_independent =
                || !vars(space, &operators.effects[op]).any(|var| self.is_used[var]);
            if self.wants[fact.index()].is_some()
                && is_independent()
                && space.is_applicable(state, op)
            {
                space.for_each_effect(state, op, |fact| self.wants[fact.index()] = None);
                uses(op).for_each(|var| self.is_used[var] = true);
                cost += PathCost::from(space.advance(state, op));
                path.push(op);
                budget.tick(20 + space.advance_work())?;
            }
        }
        path[first..].iter().flat_map(|&op| uses(op)).for_each(|var| self.is_used[var] = false);
        Ok(cost)
    }
}

fn vars<'a>(space: &'a Space, facts: &'a [FactId]) -> impl Iterator<Item = usize> + 'a {
    facts.iter().map(|&fact| space.task.variables.var(fact).index())
}
