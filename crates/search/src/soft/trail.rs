//! Plays back plans that have been tampered with, and scores them.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, OpId, PathCost, SoftGoal, SoftGoals, Space, State};

/// How many steps may wait at once for their preconditions.
const MAX_WAITING: usize = 4;

/// A plan with its states.
#[derive(Clone, Default)]
pub struct Trail {
    pub ops: Vec<OpId>,
    /// Its cost, with the prices of the soft goals that it misses.
    pub value: PathCost,
    /// The words of each state, end to end, and the cost of reaching each.
    words: Vec<u64>,
    costs: Vec<PathCost>,
}

impl Trail {
    /// The plan of no steps, without its value.
    pub fn new(start: &State) -> Self {
        Self { words: start.to_vec(), costs: vec![0], ..Self::default() }
    }

    /// The state after this many steps.
    pub fn state(&self, steps: usize) -> &[u64] {
        let width = self.words.len() / self.costs.len();
        &self.words[steps * width..][..width]
    }

    pub fn last(&self) -> &[u64] {
        self.state(self.ops.len())
    }

    fn start_as(&mut self, other: &Self, steps: usize) {
        other.words[..(steps + 1) * other.last().len()].clone_into(&mut self.words);
        other.costs[..=steps].clone_into(&mut self.costs);
        other.ops[..steps].clone_into(&mut self.ops);
    }
}

/// What becomes of a step that does not apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Misfit {
    Dropped,
    /// The most similar operator that applies stands in for it, as when only a counter differs.
    Replaced,
    /// The same, and failing that it is tried again after later steps.
    Deferred,
}

pub struct Player<'a> {
    pub space: &'a Space<'a>,
    pub goals: &'a SoftGoals,
    /// For each operator, a number that it shares with those that read the same kinds of facts.
    kinds: Vec<u64>,
    state: State,
    /// The operators that apply in `state`, if they have been listed.
    applicable: Vec<OpId>,
    waiting: Vec<OpId>,
    /// The work of one step, and of one score.
    rates: (Work, Work),
    /// Done, and not yet charged.
    pub work: Work,
}

impl<'a> Player<'a> {
    pub fn new(space: &'a Space, goals: &'a SoftGoals, budget: &mut Budget) -> Result<Self, Stop> {
        let (variables, operators) = (&space.task.variables, &space.task.operators);
        let kind = |facts: &[FactId]| {
            let families = facts.iter().filter_map(|&fact| variables.family(fact));
            families.fold(0, |kind, family| kind | 1 << (FxBuildHasher.hash_one(family) % 64))
        };
        budget.tick(5 * operators.preconditions.items().len() as Work)?;
        let ways: usize = goals.soft.iter().map(|goal| 1 + goal.ways.len()).sum();
        Ok(Self {
            space,
            goals,
            kinds: operators.preconditions.iter().map(kind).collect(),
            state: State::default(),
            applicable: Vec::new(),
            waiting: Vec::new(),
            rates: (25 + space.advance_work() + space.layout.width() as Work, 3 * ways as Work),
            work: 0,
        })
    }

    /// Makes `new` the first `kept` steps of `old` and then `steps`. False if that misses the hard
    /// goal.
    pub fn play(
        &mut self,
        (old, kept): (&Trail, usize),
        steps: &[OpId],
        misfit: Misfit,
        new: &mut Trail,
    ) -> bool {
        new.start_as(old, kept);
        self.work += 100 + new.words.len() as Work / 4;
        self.load(old, kept);
        self.waiting.clear();
        for &op in steps {
            if self.take(op, misfit, new) {
                self.catch_up(new);
            } else if misfit == Misfit::Deferred {
                if self.waiting.len() == MAX_WAITING {
                    return false;
                }
                self.waiting.push(op);
            }
        }
        if !self.space.layout.all_hold(&self.state, &self.goals.hard) {
            return false;
        }
        self.work += self.rates.1;
        let missed = self.goals.soft.iter().filter(|goal| self.way(goal, &self.state).is_none());
        new.value =
            new.costs[new.ops.len()] + missed.map(|it| PathCost::from(it.price)).sum::<PathCost>();
        true
    }

    /// A way in which `state` satisfies `goal`.
    pub fn way<'g>(&self, goal: &'g SoftGoal, state: &[u64]) -> Option<&'g [FactId]> {
        goal.ways.iter().map(Vec::as_slice).find(|way| self.space.layout.all_hold(state, way))
    }

    /// The operators that apply after this many steps.
    pub fn options(&mut self, trail: &Trail, steps: usize) -> &[OpId] {
        self.load(trail, steps);
        self.work += self.space.applicable(&self.state, &mut self.applicable);
        &self.applicable
    }

    fn load(&mut self, trail: &Trail, steps: usize) {
        self.space.load(&mut self.state, &trail.state(steps)[..self.space.layout.stored_width()]);
        self.applicable.clear();
        self.work += self.rates.0;
    }

    fn catch_up(&mut self, trail: &mut Trail) {
        while let Some(at) =
            (0..self.waiting.len()).find(|&at| self.take(self.waiting[at], Misfit::Replaced, trail))
        {
            self.waiting.remove(at);
        }
    }

    /// Applies `op` or its stand-in, if that can be done.
    fn take(&mut self, op: OpId, misfit: Misfit, trail: &mut Trail) -> bool {
        self.work += 10;
        let op = match self.space.is_applicable(&self.state, op) {
            true => Some(op),
            false if misfit == Misfit::Dropped => None,
            false => self.stand_in(op),
        };
        let Some(op) = op else { return false };
        let cost = self.space.advance(&mut self.state, op);
        trail.costs.push(trail.costs[trail.ops.len()] + PathCost::from(cost));
        trail.ops.push(op);
        trail.words.extend_from_slice(&self.state);
        self.applicable.clear();
        self.work += self.rates.0;
        true
    }

    /// The one operator of the same kind whose effects are most like those of `op`.
    fn stand_in(&mut self, op: OpId) -> Option<OpId> {
        if self.applicable.is_empty() {
            self.work += self.space.applicable(&self.state, &mut self.applicable);
        }
        let (variables, effects) = (&self.space.task.variables, &self.space.task.operators.effects);
        let likeness = |&fact: &FactId| {
            let twin = effects[op].iter().find(|&&it| variables.var(it) == variables.var(fact));
            twin.map_or(0, |&twin| 1 + usize::from(twin == fact))
        };
        let (mut best, mut most) = (None, 0);
        self.work += self.applicable.len() as Work;
        for &other in &self.applicable {
            if self.kinds[other.index()] == self.kinds[op.index()] {
                self.work += 15;
                let score = effects[other].iter().map(likeness).sum();
                if score >= most {
                    (best, most) = ((score > most).then_some(other), score);
                }
            }
        }
        best
    }
}
