//! Writes bans into a copy of the task, as preconditions that axioms derive from the exits.
//!
//! So every engine obeys them, and the relaxation both steers round them and finds deeper dead
//! ends.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, OpId, Task};

use super::dead_ends::Bans;
use crate::Uncertain;

/// Its states are packed like those of the task itself.
pub(super) struct Guarded {
    pub task: Task,
    /// The operators that are not forbidden everywhere.
    pub ops: Vec<OpId>,
}

pub(super) fn guard(task: &Uncertain, bans: &Bans, budget: &mut Budget) -> Result<Guarded, Stop> {
    let variables = &task.task.variables;
    let layer = variables.ids().last().and_then(|var| variables.layer(var)).unwrap_or(0);
    let mut writer = Writer { task: task.task.clone(), layer, known: FxHashMap::default() };
    let (mut ops, mut preconditions) = (Vec::new(), Lists::default());
    let mut precondition = Vec::new();
    for action in task.actions() {
        let bans = bans.get(&action).map_or(&[][..], Vec::as_slice);
        budget.tick(100 + bans.iter().map(|exits| 100 + 5 * exits.len() as Work).sum::<Work>())?;
        task.precondition(action).clone_into(&mut precondition);
        if !bans.iter().any(Vec::is_empty) {
            ops.extend(task.outcomes(action));
            precondition.extend(bans.iter().map(|exits| writer.any(exits)));
            precondition.sort_unstable();
        }
        task.outcomes(action).for_each(|_| preconditions.push(precondition.iter().copied()));
    }
    writer.task.operators.preconditions = preconditions;
    Ok(Guarded { task: writer.task, ops })
}

struct Writer<'a> {
    task: Task,
    layer: u32,
    known: FxHashMap<&'a [FactId], FactId>,
}

impl<'a> Writer<'a> {
    /// A derived fact that holds where one of `facts` does.
    fn any(&mut self, facts: &'a [FactId]) -> FactId {
        if let Some(&head) = self.known.get(facts) {
            return head;
        }
        // Many bans allow a variable the same values, so each such set is derived once.
        let variables = &self.task.variables;
        let sets: Vec<_> = facts.chunk_by(|&a, &b| variables.var(a) == variables.var(b)).collect();
        let name = |set: &'a [FactId]| if let [only] = set { *only } else { self.any(set) };
        let bodies =
            if sets.len() == 1 { facts.to_vec() } else { sets.into_iter().map(name).collect() };
        let Task { variables, axioms, .. } = &mut self.task;
        let var = variables.push([None, Some(0)], Some(self.layer));
        let head = variables.fact(var, 1);
        for body in bodies {
            axioms.heads.push(head);
            axioms.bodies.push([body]);
        }
        self.known.insert(facts, head);
        head
    }
}
