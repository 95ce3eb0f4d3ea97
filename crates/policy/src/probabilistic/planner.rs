//! Plans in the determinisation, with a price on risk.
//!
//! This is lazy weighted A*. A step costs 1, plus a penalty if it relies on an unlikely outcome, plus
//! the caution times the chance that another outcome loses the goal. A plan may end at the goal, or
//! wherever an earlier plan can take over.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::Evaluator;
use shakey_search::registry::{ROOT, Registry, StateId};
use shakey_search::{Answer, portfolio};
use shakey_task::{FactId, OpId, PathCost, State};

use super::setting::{Guide, Setting};

/// The price of a step, which leaves room for fractions of it.
const STEP: f64 = 16.0;
/// What a step of the estimate counts for, and what leaving the relaxed plan does.
const WEIGHT: PathCost = 3 * STEP as PathCost;
const UNHELPFUL: PathCost = 4 * STEP as PathCost;

pub struct Planner<'a> {
    setting: &'a Setting<'a>,
    /// How many steps it would take to avoid a small risk, per unit of risk. At 0 it ignores
    /// probabilities altogether.
    pub caution: f64,
    /// For each outcome, how often it came as a surprise that left a relaxed plan, and the sum of the
    /// shares of the chance that were lost by it.
    surprises: IndexVec<OpId, (f64, f64)>,
    /// For some states, whether no plan was found from them.
    hopeless: FxHashMap<Box<[u64]>, bool>,
    guide: Guide<'a>,
}

/// What it takes to follow some steps.
#[derive(Clone, Copy, Default)]
pub struct Toll {
    pub price: PathCost,
    /// Minus the logarithm of the chance that no other outcome loses the goal on the way.
    pub risk: f64,
}

/// Something that waits in the open list.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Entry {
    /// The plan to this state is complete.
    Finish(StateId),
    /// A successor, with the price of its step once that is known.
    Step(StateId, OpId, Option<PathCost>),
}

impl<'a> Planner<'a> {
    pub fn new(setting: &'a Setting) -> Self {
        let surprises = index_vec![(0.0, 0.0); setting.task.task.operators.len()];
        let (hopeless, guide) = (FxHashMap::default(), setting.guide());
        Self { setting, caution: 0.0, surprises, hopeless, guide }
    }

    /// `remainder` gives the price of the rest of the way, in the states where it is known. If
    /// `effort` is too little, the classical portfolio gets ten times as much, with no regard to risk.
    pub fn plan(
        &mut self,
        start: &State,
        remainder: impl Fn(&State) -> Option<PathCost>,
        effort: Work,
        budget: &mut Budget,
    ) -> Answer {
        if self.is_hopeless(start, budget)? {
            return Ok(None);
        }
        let mut best = None;
        let search = |budget: &mut _| self.search(start, remainder, &mut best, budget);
        if budget.attempt(effort, search)?.is_none() && best.is_none() {
            let Setting { instance, relaxation, .. } = self.setting;
            let mut instance = instance.clone();
            instance.start = start.clone();
            let search = |budget: &mut _| portfolio::search_with(&instance, relaxation, budget);
            best = budget.attempt(effort.saturating_mul(10), search)?.flatten().map(|it| (0, it));
        }
        self.hopeless.insert(start.packed().into(), best.is_none());
        Ok(best.map(|(_, plan)| plan))
    }

    /// What it takes to count on `op` in `state`.
    pub fn toll(&mut self, state: &State, op: OpId, budget: &mut Budget) -> Result<Toll, Stop> {
        let setting @ Setting { task, space, .. } = self.setting;
        if self.caution == 0.0 {
            return Ok(Toll { price: STEP as PathCost, risk: 0.0 });
        }
        let (wanted, mut chance, mut danger) = (space.after(state, op), 0.0, 0.0);
        for other in task.outcomes(task.action(op)) {
            budget.tick(setting.step_work())?;
            let (child, probability) = (space.after(state, other), task.probabilities[other]);
            if child.packed() == wanted.packed() {
                chance += probability;
            } else if self.is_hopeless(&child, budget)? {
                danger += probability;
            } else {
                let (seen, lost) = self.surprises[other];
                danger += probability * lost / (seen + 1.0);
            }
        }
        // The action is tried until it works, and each try may be the last.
        let risk = (danger / chance).ln_1p();
        let penalty = self.caution * risk - chance.min(1.0).ln();
        Ok(Toll { price: (STEP * (1.0 + penalty)) as PathCost, risk })
    }

    /// Records that `op` came as a surprise, led to `state` and cost a share of the chance.
    pub fn learn(
        &mut self,
        op: OpId,
        state: &State,
        loss: f64,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        // A dead end that the relaxation sees is priced wherever it occurs, and nowhere else.
        if loss < 1.0 || self.guide.estimate(state, budget)?.is_some() {
            let (seen, lost) = &mut self.surprises[op];
            (*seen, *lost) = (*seen + 1.0, *lost + loss);
        }
        Ok(())
    }

    fn is_hopeless(&mut self, state: &State, budget: &mut Budget) -> Result<bool, Stop> {
        if let Some(&known) = self.hopeless.get(state.packed()) {
            return Ok(known);
        }
        let is_dead = self.guide.estimate(state, budget)?.is_none();
        self.hopeless.insert(state.packed().into(), is_dead);
        Ok(is_dead)
    }

    /// The facts of `state` that its relaxed plan needs; `None` at a dead end.
    pub fn lifeline(
        &mut self,
        state: &State,
        budget: &mut Budget,
    ) -> Result<Option<Vec<FactId>>, Stop> {
        let Setting { task, space, regression, .. } = self.setting;
        if self.guide.estimate(state, budget)?.is_none() {
            return Ok(None);
        }
        let steps = self.guide.0.relaxed_plan().iter();
        let needs = steps.flat_map(|step| &task.task.operators.preconditions[step.op]);
        let met = needs.chain(&task.query.goal).filter(|&&fact| space.layout.holds(state, fact));
        Ok(Some(regression.support(met.copied().collect(), state)))
    }

    /// Keeps the cheapest plan so far in `best`, so that running out of work does not lose it.
    fn search(
        &mut self,
        start: &State,
        remainder: impl Fn(&State) -> Option<PathCost>,
        best: &mut Option<(PathCost, Vec<OpId>)>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (setting, space) = (self.setting, self.setting.space);
        let (mut registry, mut arrivals) = (Registry::new(space, 0), Vec::new());
        let (mut open, mut ops, mut parent) = (BinaryHeap::new(), Vec::new(), State::default());
        let mut next = Some((start.clone(), ROOT, None, 0));
        loop {
            if let Some((state, from, op, g)) = next.take()
                && let Some(id) = registry.admit(&state, from, g, false, budget)?
            {
                arrivals.push(op);
                if let Some(total) = remainder(&state).map(|rest| g + rest) {
                    open.push(Reverse((total, Entry::Finish(id))));
                    if best.as_ref().is_none_or(|(known, _)| total < *known) {
                        *best = Some((total, trace(&registry, &arrivals, id)));
                    }
                }
                if let Some(steps) = self.guide.estimate(&state, budget)? {
                    let plan = self.guide.0.relaxed_plan().iter();
                    let helpful: FxHashSet<_> =
                        plan.map(|step| setting.task.action(step.op)).collect();
                    let work = space.applicable(&state, &mut ops);
                    budget.tick(2000 + work + 50 * ops.len() as Work)?;
                    budget.counts.expanded += 1;
                    for &op in &ops {
                        let doubt =
                            if helpful.contains(&setting.task.action(op)) { 0 } else { UNHELPFUL };
                        let key = g + WEIGHT * PathCost::from(steps) + doubt;
                        open.push(Reverse((key, Entry::Step(id, op, None))));
                    }
                }
            }
            let Some(Reverse((key, Entry::Step(from, op, price)))) = open.pop() else {
                return Ok(());
            };
            budget.tick(200 + setting.step_work())?;
            space.load(&mut parent, registry.packed(from));
            let known =
                price.map_or_else(|| self.toll(&parent, op, budget).map(|it| it.price), Ok)?;
            match known - STEP as PathCost {
                extra @ 1.. if price.is_none() => {
                    open.push(Reverse((key + extra, Entry::Step(from, op, Some(known)))));
                }
                _ => {
                    next =
                        Some((space.after(&parent, op), from, Some(op), registry.g(from) + known))
                }
            }
        }
    }
}

/// Several outcomes may lead from one state to another, so each state keeps the one that was priced.
fn trace(registry: &Registry, arrivals: &[Option<OpId>], end: StateId) -> Vec<OpId> {
    let ids = std::iter::successors(Some(end), |&id| Some(registry.parent(id)));
    let mut plan = ids.map_while(|id| arrivals[id as usize]).collect_vec();
    plan.reverse();
    plan
}
