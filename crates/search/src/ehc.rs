//! Enforced hill-climbing (Hoffmann and Nebel 2001): search breadth first for a state with a lower
//! estimate, commit to it, and repeat.
//!
//! It never goes back on a commitment, so running out of states proves nothing.

use shakey_budget::{Budget, Stop};
use shakey_heuristics::relaxation::RelaxedStep;
use shakey_heuristics::{Estimate, Evaluator, Heuristic};
use shakey_task::{Cost, OpId, PathCost, State};

use crate::registry::{ROOT, Registry, StateId};
use crate::{Answer, Instance, Note};

pub fn search(instance: &Instance, heuristic: &dyn Heuristic, budget: &mut Budget) -> Answer {
    let mut climb = Climb {
        instance,
        evaluator: heuristic.evaluator(),
        state: instance.start.clone(),
        g: 0,
        h: None,
        plan: Vec::new(),
    };
    while !instance.is_goal(&climb.state) {
        // Helpful actions are few, and usually enough.
        if !climb.improve(true, budget)? && !climb.improve(false, budget)? {
            return Ok(None);
        }
    }
    Ok(instance.is_within_bound(climb.g).then_some(climb.plan))
}

struct Climb<'a> {
    instance: &'a Instance<'a>,
    evaluator: Box<dyn Evaluator + 'a>,
    state: State,
    g: PathCost,
    h: Option<Cost>,
    plan: Vec<OpId>,
}

impl Climb<'_> {
    /// Moves to the nearest better state, if there is one.
    fn improve(&mut self, only_helpful: bool, budget: &mut Budget) -> Result<bool, Stop> {
        let (instance, space) = (self.instance, self.instance.space);
        instance.note(|| Note::Restart(None));
        let mut registry = Registry::new(space, 0);
        registry.admit(&self.state, ROOT, self.g, false, budget)?;
        let (mut state, mut child, mut ops) = (State::default(), State::default(), Vec::new());
        // States are numbered in the order found, so the registry is the queue.
        let mut id: StateId = ROOT;
        while (id as usize) < registry.len() {
            instance.note(|| Note::Taken(registry.path_end(id)));
            space.load(&mut state, registry.packed(id));
            let mut work = 100 + space.load_work();
            budget.counts.evaluated += 1;
            if let Estimate::Finite(h) = self.evaluator.estimate(&state, &mut work) {
                if h < *self.h.get_or_insert(h) || instance.is_goal(&state) {
                    self.plan.extend(registry.path(space, id));
                    (self.state, self.g, self.h) = (state, registry.g(id), Some(h));
                    return Ok(true);
                }
                space.applicable(&state, &mut ops);
                if only_helpful {
                    let plan = self.evaluator.relaxed_plan();
                    let wanted: rustc_hash::FxHashSet<_> =
                        plan.iter().filter(|step| step.is_ready).map(|step| step.fact).collect();
                    ops.retain(|&op| {
                        let moves = |step: &RelaxedStep| step.op == op && step.repeats > 0;
                        let mut is_helpful = plan.iter().any(moves);
                        space.for_each_effect(&state, op, |fact| {
                            is_helpful |= wanted.contains(&fact)
                        });
                        is_helpful
                    });
                }
                for &op in &ops {
                    let g = registry.g(id) + PathCost::from(space.cost(&state, op));
                    if instance.is_within_bound(g) {
                        space.successor(&state, op, &mut child);
                        registry.admit(&child, id, g, false, budget)?;
                    }
                    budget.tick(30 + space.apply_work() + space.load_work())?;
                }
                budget.counts.expanded += 1;
                budget.counts.generated += ops.len() as u64;
            }
            budget.tick(work)?;
            id += 1;
        }
        Ok(false)
    }
}
