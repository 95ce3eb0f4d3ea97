//! Lazy best-first search with alternating queues, as in LAMA (Richter and Westphal 2010) and
//! NOLAN (Corrêa and Seipp 2025).
//!
//! A successor waits under its parent's estimate, and is built and evaluated only when its turn
//! comes. Siblings share a key, so a queue holds one cursor for all of them.

mod evaluations;
mod lookahead;
mod queues;

use std::ops::ControlFlow;

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::landmarks::{Landmarks, Tracker};
use shakey_heuristics::novelty::{Novelty, Width};
use shakey_heuristics::{Estimate, Heuristic};
use shakey_task::{Cost, OpId, PathCost, State};

use crate::pruning::{Dominance, Orbits, Symmetries};
use crate::registry::{ROOT, Registry, StateId};
use crate::workers::drive;
use crate::{Answer, Instance, Note};
use evaluations::Evaluations;
use lookahead::Lookahead;
pub use lookahead::Style;
pub(crate) use queues::Successors;
use queues::{Move, Queues, Scores};

/// Which queues take turns. The heuristic and the landmarks each give one of all successors and
/// one of those that the relaxed plan prefers.
#[derive(Clone, Copy, Default)]
pub struct Lazy<'a> {
    pub heuristic: Option<&'a dyn Heuristic>,
    pub landmarks: Option<&'a Landmarks>,
    /// Puts novel states first among those with equally many landmarks to go.
    pub novelty: bool,
    /// Adds a queue that picks at random among kinds of states (Xie et al. 2014).
    pub types: bool,
    /// Also tries the state that following the relaxed plan leads to (Vidal 2004).
    pub lookahead: Option<Style>,
    /// Skips states that have only fewer resources than an earlier one, unless there is a bound.
    pub dominance: bool,
    /// Skips states that mirror an earlier one, unless there is a bound.
    pub symmetries: Option<&'a Symmetries>,
    /// Orders by g + weight × h and not by h alone.
    pub weight: Option<u32>,
    /// Shuffles the successors of each state and varies the heuristic's ties, unless it is 0.
    pub seed: u64,
}

/// The words kept with each state: its depth, then its landmark status.
const DEPTH: usize = 0;
const STATUS: usize = 1;

impl Lazy<'_> {
    pub fn search(&self, instance: &Instance, budget: &mut Budget) -> Answer {
        let (space, start) = (instance.space, &instance.start);
        let mut tracker = self.landmarks.map(Tracker::new);
        let status = tracker.as_mut().map_or(Vec::new(), Tracker::blank);
        let mut search = Search {
            instance,
            registry: Registry::new(space, STATUS + status.len()),
            queues: Queues::new(self),
            evaluations: self.heuristic.map(|it| Evaluations::new(space, it, self.seed)),
            novelty: self.novelty.then(|| Novelty::new(space, start)),
            lookahead: self.lookahead.map(|style| Lookahead::new(space, style)),
            dominance: (self.dominance && instance.bound.is_none())
                .then(|| Dominance::new(space, instance.goal))
                .flatten(),
            orbits: (self.symmetries.filter(|_| instance.bound.is_none()))
                .map(|symmetries| Orbits::new(space, symmetries, budget)),
            tracker,
            status,
            parent: State::default(),
            child: start.clone(),
            from: ROOT,
            via: Vec::new(),
            g: 0,
            preferred: Vec::new(),
        };
        drive(budget, |budget, threads| search.step(budget, threads))
    }
}

struct Search<'a> {
    instance: &'a Instance<'a>,
    registry: Registry,
    queues: Queues,
    evaluations: Option<Evaluations<'a>>,
    tracker: Option<Tracker<'a>>,
    novelty: Option<Novelty>,
    lookahead: Option<Lookahead>,
    dominance: Option<Dominance>,
    orbits: Option<Orbits<'a>>,
    /// The next state to visit is `child`, reached at cost `g` from `parent`, whose id is `from`.
    parent: State,
    child: State,
    from: StateId,
    via: Vec<OpId>,
    g: PathCost,
    status: Vec<u64>,
    preferred: Vec<Move>,
}

impl Search<'_> {
    fn step(
        &mut self,
        budget: &mut Budget,
        threads: usize,
    ) -> Result<ControlFlow<Option<Vec<OpId>>>, Stop> {
        let (instance, space) = (self.instance, self.instance.space);
        let mut work = 60 + space.load_work() + space.apply_work();
        let mut has_next = false;
        // A bound can only be met, or proved out of reach, along cheapest paths.
        let reopen = instance.bound.is_some();
        if instance.is_within_bound(self.g)
            && let Some(id) = self.registry.admit(&self.child, self.from, self.g, reopen, budget)?
        {
            instance.note(|| Note::Taken(self.registry.path_end(id)));
            if self.via.len() > 1 {
                self.registry.link_through(id, &self.via);
            }
            if instance.is_goal(&self.child) {
                return Ok(ControlFlow::Break(Some(self.registry.path(space, id))));
            }
            budget.counts.evaluated += 1;
            if !self.is_redundant(&mut work, budget)?
                && let Some(scores) = self.score(id, threads, &mut work)
            {
                budget.counts.expanded += 1;
                let is_best = self.queues.push(id, &scores, &mut self.preferred)?;
                has_next = is_best && self.jump(id, budget)?;
            }
        }
        if !has_next {
            let Some((from, (op, times))) = self.queues.pop(space, &self.registry, &mut work)
            else {
                return Ok(ControlFlow::Break(None));
            };
            if from != self.from || self.parent.is_empty() {
                space.load(&mut self.parent, self.registry.packed(from));
                work += space.load_work();
            }
            space.successor(&self.parent, op, &mut self.child);
            (self.from, self.g) =
                (from, self.registry.g(from) + PathCost::from(space.cost(&self.parent, op)));
            self.via.clear();
            self.via.push(op);
            self.g += instance.repeat(op, times - 1, &mut self.child, &mut self.via, budget)?;
        }
        budget.counts.generated += 1;
        budget.tick(work).map(ControlFlow::Continue)
    }

    /// Whether an earlier state has a plan if the child has one.
    fn is_redundant(&mut self, work: &mut Work, budget: &mut Budget) -> Result<bool, Stop> {
        if self.dominance.as_mut().is_some_and(|it| it.is_dominated(&self.child, work)) {
            return Ok(true);
        }
        self.orbits.as_mut().map_or(Ok(false), |orbits| orbits.is_known(&self.child, budget))
    }

    /// Judges the child in every way that some queue needs. `None` for a dead end.
    fn score(&mut self, id: StateId, threads: usize, work: &mut Work) -> Option<Scores> {
        let space = self.instance.space;
        let mut h = 0;
        self.preferred.clear();
        if let Some(evaluations) = &mut self.evaluations {
            let upcoming = self.queues.upcoming();
            let Estimate::Finite(estimate) =
                evaluations.estimate(&self.child, upcoming, &self.registry, threads, work)
            else {
                return None;
            };
            h = estimate;
            let ready = evaluations.relaxed_plan().iter().filter(|step| step.is_ready);
            for step in ready.filter(|step| space.is_applicable(&self.child, step.op)) {
                self.preferred.push((step.op, 1));
                // A jump of all the repetitions at once (Scala et al. 2020).
                self.preferred.extend((step.repeats > 1).then_some((step.op, step.repeats)));
            }
            self.preferred.sort_unstable_by_key(|&(op, times)| (times == 1, op, times));
            self.preferred.dedup();
        }
        let landmarks = self.count_landmarks(id, work);
        let partition = if self.tracker.is_some() { landmarks } else { h };
        let novelty = self.novelty.as_mut().map_or(Width::NotNovel, |novelty| {
            novelty.visit(&self.child, partition.into(), None, work)
        });
        let depth = self.registry.extra(self.from)[DEPTH] + self.via.len() as u64;
        let extra = self.registry.extra_mut(id);
        extra[DEPTH] = depth;
        extra[STATUS..].copy_from_slice(&self.status);
        *work += 200;
        Some(Scores { h, landmarks, novelty, depth, g: self.g })
    }

    fn count_landmarks(&mut self, id: StateId, work: &mut Work) -> Cost {
        let Some(tracker) = &mut self.tracker else { return 0 };
        if id != ROOT {
            self.status.copy_from_slice(&self.registry.extra(self.from)[STATUS..]);
            tracker.leave(&self.parent, work);
        }
        if let [passing @ .., _] = &self.via[..]
            && !passing.is_empty()
        {
            let mut state = self.parent.clone();
            for &op in passing {
                self.instance.space.advance(&mut state, op);
                tracker.enter(&state, &mut self.status, work);
                tracker.stay();
            }
        }
        tracker.enter(&self.child, &mut self.status, work)
    }

    /// Makes the end of the lookahead the next state to visit, if it is more than a step away.
    fn jump(&mut self, id: StateId, budget: &mut Budget) -> Result<bool, Stop> {
        let (Some(lookahead), Some(evaluations)) = (&mut self.lookahead, &self.evaluations) else {
            return Ok(false);
        };
        self.parent.clone_from(&self.child);
        self.from = id;
        self.g += lookahead.follow(
            self.instance,
            evaluations.relaxed_plan(),
            &mut self.child,
            &mut self.via,
            budget,
        )?;
        Ok(self.via.len() > 1)
    }
}
