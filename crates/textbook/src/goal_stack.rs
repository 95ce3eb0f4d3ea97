//! Means-ends analysis with a stack of goals and actions, after STRIPS (Fikes and Nilsson 1971).
//!
//! It finishes one goal before it starts the next, in the order written. It tries another action
//! for a goal when one fails, but never reconsiders a goal once that has been achieved. So its plans
//! may undo their own work, and finding none proves nothing.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use shakey_budget::{Budget, Work};
use shakey_search::Answer;
use shakey_task::{FactId, OpId};

use crate::record::{StackEntry, StackStep, TraceStep};
use crate::strips::negation;
use crate::{Strips, Trace};

/// `None` means that it gives up.
pub fn search(strips: &Strips, mut trace: Trace, budget: &mut Budget) -> Answer {
    let mut solver = Solver {
        strips,
        state: strips.start.clone(),
        stack: vec![Entry::conditions(strips.goal)],
        pursued: FxHashSet::default(),
        plan: Vec::new(),
        work: 0,
    };
    while !solver.stack.is_empty() {
        let before = trace.is_on().then(|| solver.picture());
        let decision = solver.step();
        if let Some(before) = before {
            let decision = solver.explain(decision);
            trace.step(|| TraceStep::GoalStack(StackStep { decision, ..before }));
        }
        budget.counts.expanded += 1;
        budget.tick(200 + solver.state.len() as Work / 16 + std::mem::take(&mut solver.work))?;
        if let Decision::Fail(_, None) = decision {
            return Ok(None);
        }
    }
    let cost = solver.plan.iter().map(|&op| strips.cost(op)).sum();
    Ok(strips.is_within_bound(cost).then_some(solver.plan))
}

enum Entry {
    /// The preconditions of an operator together, with the states in which they were found unmet.
    Conditions(OpId, FxHashSet<FixedBitSet>),
    Goal(FactId),
    Action(Choice),
}

impl Entry {
    fn conditions(op: OpId) -> Self {
        Self::Conditions(op, FxHashSet::default())
    }
}

/// An action chosen for a goal, with all that it takes to choose again.
struct Choice {
    goal: FactId,
    op: OpId,
    /// The most promising is last.
    others: Vec<OpId>,
    state: FixedBitSet,
    steps: usize,
}

#[derive(Clone, Copy)]
enum Decision {
    Remove,
    Split,
    Choose(OpId),
    Execute(OpId),
    /// With the action that is tried instead, and its goal.
    Fail(Failure, Option<(OpId, FactId)>),
}

#[derive(Clone, Copy)]
enum Failure {
    NoAction,
    Loop,
}

struct Solver<'a> {
    strips: &'a Strips<'a>,
    state: FixedBitSet,
    stack: Vec<Entry>,
    /// The goals of the actions on the stack.
    pursued: FxHashSet<FactId>,
    plan: Vec<OpId>,
    work: Work,
}

impl Solver<'_> {
    fn step(&mut self) -> Decision {
        match self.stack.pop().expect("the stack is not empty") {
            Entry::Conditions(op, mut met_in) => {
                let unmet = self.unmet(op).unique().collect_vec();
                if unmet.is_empty() {
                    return Decision::Remove;
                }
                if !met_in.insert(self.state.clone()) {
                    return Decision::Fail(Failure::Loop, self.backtrack());
                }
                self.stack.push(Entry::Conditions(op, met_in));
                self.stack.extend(unmet.into_iter().rev().map(Entry::Goal));
                Decision::Split
            }
            Entry::Goal(goal) if self.state[goal.index()] => Decision::Remove,
            Entry::Goal(goal) if self.pursued.contains(&goal) => {
                Decision::Fail(Failure::Loop, self.backtrack())
            }
            Entry::Goal(goal) => match self.choose(goal, self.means(goal)) {
                Some(op) => Decision::Choose(op),
                None => Decision::Fail(Failure::NoAction, self.backtrack()),
            },
            Entry::Action(Choice { goal, op, .. }) => {
                for &fact in self.strips.effects(op) {
                    self.state.remove(negation(fact).index());
                    self.state.insert(fact.index());
                }
                self.pursued.remove(&goal);
                self.plan.push(op);
                Decision::Execute(op)
            }
        }
    }

    fn unmet(&self, op: OpId) -> impl Iterator<Item = FactId> {
        self.strips.preconditions(op).iter().copied().filter(|fact| !self.state[fact.index()])
    }

    /// The actions that achieve `goal` and need no goal that is being pursued. The best is last:
    /// it has the fewest unmet preconditions, and then undoes the fewest conditions on the stack.
    fn means(&self, goal: FactId) -> Vec<OpId> {
        let strips = self.strips;
        let conditions = self.stack.iter().flat_map(|entry| match entry {
            Entry::Conditions(op, _) => strips.preconditions(*op),
            _ => &[],
        });
        let harmful: FxHashSet<_> = conditions.map(|&fact| negation(fact)).collect();
        let harm = |op| strips.effects(op).iter().filter(|fact| harmful.contains(fact)).count();
        let loops = |op| self.unmet(op).any(|fact| self.pursued.contains(&fact));
        let ops = strips.achievers[goal].iter().copied().filter(|&op| !loops(op));
        ops.sorted_by_cached_key(|&op| (self.unmet(op).count(), harm(op))).rev().collect()
    }

    fn choose(&mut self, goal: FactId, mut others: Vec<OpId>) -> Option<OpId> {
        self.work += 30 * (self.strips.achievers[goal].len() + self.stack.len()) as Work;
        let op = others.pop()?;
        let choice = Choice { goal, op, others, state: self.state.clone(), steps: self.plan.len() };
        self.stack.extend([Entry::Action(choice), Entry::conditions(op)]);
        self.pursued.insert(goal);
        Some(op)
    }

    /// Goes back to the nearest action on the stack that has an alternative, and tries that.
    fn backtrack(&mut self) -> Option<(OpId, FactId)> {
        loop {
            if let Entry::Action(Choice { goal, others, state, steps, .. }) = self.stack.pop()? {
                self.pursued.remove(&goal);
                self.state = state;
                self.plan.truncate(steps);
                if let Some(op) = self.choose(goal, others) {
                    return Some((op, goal));
                }
            }
        }
    }

    fn picture(&self) -> StackStep {
        let Strips { names, always, .. } = *self.strips;
        let text = |entry: &Entry| match *entry {
            Entry::Conditions(op, _) => {
                let facts = self.strips.preconditions(op).iter().filter(|&&fact| fact != always);
                format!("(and{})", facts.map(|&fact| format!(" {}", names.fact(fact))).join(""))
            }
            Entry::Goal(goal) => names.fact(goal),
            Entry::Action(Choice { op, .. }) => names.op(op),
        };
        let entry =
            |entry| StackEntry { text: text(entry), is_action: matches!(entry, Entry::Action(_)) };
        StackStep {
            state: names.atoms(self.state.ones().map(FactId::new).filter(|&fact| fact != always)),
            stack: self.stack.iter().rev().map(entry).collect(),
            decision: String::new(),
            plan: self.plan.iter().map(|&op| names.op(op)).collect(),
        }
    }

    fn explain(&self, decision: Decision) -> String {
        let names = self.strips.names;
        match decision {
            Decision::Remove => "the top holds: remove it".into(),
            Decision::Split => "the top does not hold: push its unmet parts".into(),
            Decision::Choose(op) => {
                format!("replace the top by {}, under its preconditions", names.op(op))
            }
            Decision::Execute(op) => format!("execute {}", names.op(op)),
            Decision::Fail(failure, next) => {
                let why = match failure {
                    Failure::NoAction => "no action achieves the top without a loop",
                    Failure::Loop => "the top has come round again",
                };
                next.map_or(format!("{why}: give up"), |(op, goal)| {
                    format!("{why}: go back to {}, and try {}", names.fact(goal), names.op(op))
                })
            }
        }
    }
}
