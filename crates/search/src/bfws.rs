//! Best-first width search (Lipovetzky and Geffner 2017).
//!
//! Novel states come first, then those with the fewest landmarks to go. States compete for novelty
//! only with those that have as many landmarks to go and as many facts of the latest relaxed plan
//! behind them. That plan is computed only on progress, so most nodes cost very little.
//!
//! Only expanded states are stored. A novel successor waits as a transition, and all the others
//! of a state as one cursor.

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::landmarks::{Landmarks, Tracker};
use shakey_heuristics::novelty::{Novelty, Width};
use shakey_heuristics::relaxation::{Explorer, Measure, Relaxation};
use shakey_heuristics::{Estimate, Evaluator};
use shakey_task::{Cost, FactId, Lists, OpId, PathCost, State};

use crate::lazy::Successors;
use crate::open::Open;
use crate::registry::{ROOT, Registry, StateId};
use crate::{Answer, Instance, Note};

pub fn search(
    instance: &Instance,
    relaxation: &Relaxation,
    landmarks: &Landmarks,
    budget: &mut Budget,
) -> Answer {
    let space = instance.space;
    let mut tracker = Tracker::new(landmarks);
    let mut search = Search {
        instance,
        registry: Registry::new(space, Progress::WORDS + landmarks.status_width()),
        novel: Open::default(),
        rest: Open::default(),
        successors: Successors::new(0),
        novelty: Novelty::new(space, &instance.start),
        explorer: Explorer::new(relaxation, Measure::Ff),
        status: tracker.blank(),
        tracker,
        subgoals: Lists::default(),
        is_subgoal: vec![false; space.task.variables.fact_count()],
        state: instance.start.clone(),
        child: State::default(),
        changed: Vec::new(),
    };
    let (mut parent, mut g) = (ROOT, 0);
    loop {
        let mut work = 100 + 2 * space.load_work();
        // A bound can only be met, or proved out of reach, along cheapest paths.
        let reopen = instance.bound.is_some();
        if instance.is_within_bound(g)
            && let Some(id) = search.registry.admit(&search.state, parent, g, reopen, budget)?
        {
            instance.note(|| Note::Taken(search.registry.path_end(id)));
            if instance.is_goal(&search.state) {
                return Ok(Some(search.registry.path(space, id)));
            }
            if let Some(progress) = search.assess(id, &mut work)? {
                search.expand(id, progress, budget)?;
            }
        }
        let Some((from, op)) = search.pop(&mut work) else { return Ok(None) };
        space.load(&mut search.state, search.registry.packed(from));
        search.tracker.leave(&search.state, &mut work);
        search.status.copy_from_slice(&search.registry.extra(from)[Progress::WORDS..]);
        (parent, g) =
            (from, search.registry.g(from) + PathCost::from(space.advance(&mut search.state, op)));
        budget.tick(work)?;
    }
}

/// How far the path to a state has come.
#[derive(Clone, Copy)]
struct Progress {
    landmarks: Cost,
    /// The landmark count when the relaxed plan was computed.
    planned_at: Cost,
    /// The facts of that plan that the path has reached, and the list of those that it has not.
    achieved: u32,
    subgoals: u32,
}

impl Progress {
    const WORDS: usize = 2;

    fn read(words: &[u64]) -> Self {
        let [(landmarks, planned_at), (achieved, subgoals)] =
            [words[0], words[1]].map(|word| (word as u32, (word >> 32) as u32));
        Self { landmarks, planned_at, achieved, subgoals }
    }

    fn write(self, words: &mut [u64]) {
        words[0] = u64::from(self.planned_at) << 32 | u64::from(self.landmarks);
        words[1] = u64::from(self.subgoals) << 32 | u64::from(self.achieved);
    }

    fn partition(self) -> u64 {
        u64::from(self.landmarks) << 32 | u64::from(self.achieved)
    }
}

struct Search<'a> {
    instance: &'a Instance<'a>,
    registry: Registry,
    novel: Open<(StateId, OpId)>,
    /// Parents, each with the number of successors already taken.
    rest: Open<(StateId, u32)>,
    successors: Successors,
    novelty: Novelty,
    explorer: Explorer<'a>,
    tracker: Tracker<'a>,
    status: Vec<u64>,
    subgoals: Lists<FactId>,
    is_subgoal: Vec<bool>,
    state: State,
    child: State,
    changed: Vec<FactId>,
}

impl Search<'_> {
    fn pop(&mut self, work: &mut Work) -> Option<(StateId, OpId)> {
        if let Some((_, transition)) = self.novel.pop() {
            return Some(transition);
        }
        loop {
            let (_, (parent, next)) = self.rest.first()?;
            if let Some(&op) = self
                .successors
                .of(*parent, self.instance.space, &self.registry, work)
                .get(*next as usize)
            {
                *next += 1;
                return Some((*parent, op));
            }
            self.rest.pop();
        }
    }

    /// Works out the progress of the state just taken. `None` for a dead end.
    fn assess(&mut self, id: StateId, work: &mut Work) -> Result<Option<Progress>, Stop> {
        let layout = &self.instance.space.layout;
        let mut progress = Progress::read(self.registry.extra(self.registry.parent(id)));
        progress.landmarks = self.tracker.enter(&self.state, &mut self.status, work);
        self.tracker.stay();
        self.changed.clear();
        let is_replanned = id == ROOT || progress.landmarks < progress.planned_at;
        if is_replanned {
            if self.explorer.estimate(&self.state, work) == Estimate::DeadEnd {
                return Ok(None);
            }
            self.changed.extend(self.explorer.relaxed_plan().iter().map(|step| step.fact));
            (progress.planned_at, progress.achieved) = (progress.landmarks, 0);
        } else {
            let subgoals = &self.subgoals[progress.subgoals as usize];
            self.changed.extend(subgoals.iter().filter(|&&fact| !layout.holds(&self.state, fact)));
            progress.achieved += (subgoals.len() - self.changed.len()) as u32;
        }
        if is_replanned || self.changed.len() < self.subgoals[progress.subgoals as usize].len() {
            u32::try_from(self.subgoals.items().len() + self.changed.len())
                .map_err(|_| Stop::Memory)?;
            progress.subgoals = self.subgoals.len() as u32;
            self.subgoals.push(self.changed.iter().copied());
        }
        *work += 4 * self.changed.len() as Work;
        let extra = self.registry.extra_mut(id);
        progress.write(extra);
        extra[Progress::WORDS..].copy_from_slice(&self.status);
        // Successors are compared with their parent, so its tuples must be known.
        self.novelty.visit(&self.state, progress.partition(), None, work);
        Ok(Some(progress))
    }

    fn expand(&mut self, id: StateId, progress: Progress, budget: &mut Budget) -> Result<(), Stop> {
        let Self { instance, state, child, changed, is_subgoal, .. } = self;
        let (space, mut work) = (instance.space, 0);
        let subgoals = &self.subgoals[progress.subgoals as usize];
        subgoals.iter().for_each(|fact| is_subgoal[fact.index()] = true);
        let ops = self.successors.of(id, space, &self.registry, &mut work);
        for &op in ops {
            space.successor(state, op, child);
            changed.clear();
            space.for_each_effect(state, op, |fact| {
                if !space.layout.holds(state, fact) && space.layout.holds(child, fact) {
                    changed.push(fact);
                }
            });
            self.status.copy_from_slice(&self.registry.extra(id)[Progress::WORDS..]);
            let mut next = Progress {
                landmarks: self.tracker.enter(child, &mut self.status, &mut work),
                ..progress
            };
            next.achieved += changed.iter().filter(|fact| is_subgoal[fact.index()]).count() as u32;
            if next.landmarks < next.planned_at {
                next.achieved = 0;
            }
            let changes = (next.partition() == progress.partition()).then_some(&changed[..]);
            let width = if instance.is_goal(child) {
                Width::One
            } else {
                self.novelty.visit(child, next.partition(), changes, &mut work)
            };
            if width != Width::NotNovel {
                self.novel.push((width as u64, next.landmarks.into()), (id, op));
            }
            budget.tick(std::mem::take(&mut work) + space.load_work() + 2 * space.apply_work())?;
        }
        subgoals.iter().for_each(|fact| is_subgoal[fact.index()] = false);
        self.rest.push((progress.landmarks.into(), 0), (id, 0));
        budget.counts.expanded += 1;
        budget.counts.generated += ops.len() as u64;
        budget.counts.evaluated += ops.len() as u64;
        Ok(())
    }
}
