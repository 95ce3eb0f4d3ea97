//! Eager best-first search, in batches: compute in parallel, commit in order.
//!
//! Each round takes some nodes from the open list. Workers generate their successors against the
//! frozen registry; one thread numbers the new ones; workers evaluate them; one thread queues
//! them. The size of a batch never depends on the number of threads, so neither does the plan.

use std::ops::ControlFlow;

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::landmarks::{Landmarks, Tracker};
use shakey_heuristics::{Estimate, Evaluator, Heuristic};
use shakey_task::{Cost, OpId, PathCost, State};

use crate::open::{Key, Open};
use crate::registry::{ROOT, Registry, StateId, hash};
use crate::workers::{WORTH_SHARING, Workers, drive};
use crate::{Answer, Instance};

/// The most successors that a batch should have, so that they stay in the cache.
const BATCH_SUCCESSORS: u64 = 1 << 14;

/// The work that a batch should not pass, so that limits are noticed soon.
const BATCH_WORK: Work = 10_000_000;

/// Which node comes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The oldest: finds a shortest plan.
    BreadthFirst,
    /// The lowest h.
    Greedy,
    /// The lowest g + weight × h, then the lowest h. Weight 1 is A*.
    Weighted(u32),
}

/// Where h comes from.
#[derive(Clone, Copy)]
pub enum Guide<'a> {
    Heuristic(&'a dyn Heuristic),
    Landmarks(&'a Landmarks),
}

pub fn search(instance: &Instance, order: Order, guide: Guide, budget: &mut Budget) -> Answer {
    if !instance.is_within_bound(0) {
        return Ok(None);
    }
    let (heuristic, landmarks) = match guide {
        Guide::Heuristic(heuristic) => (Some(heuristic), None),
        Guide::Landmarks(landmarks) => (None, Some(landmarks)),
    };
    let mut registry = Registry::new(instance.space, landmarks.map_or(0, Landmarks::status_width));
    registry.admit(&instance.start, ROOT, 0, false, budget)?;
    let mut search = Search {
        instance,
        order,
        // A bound can only be met, or proved out of reach, along cheapest paths.
        reopens: matches!(order, Order::Weighted(_)) || instance.bound.is_some(),
        registry,
        open: Open::default(),
        tracker: landmarks.map(Tracker::new),
        workers: Workers::new(move || Worker {
            evaluator: heuristic.map(Heuristic::evaluator),
            state: State::default(),
            ops: Vec::new(),
        }),
        parents: Vec::new(),
        fresh: vec![(ROOT, Estimate::DeadEnd)],
        parcels: Vec::new(),
        expanded: 0,
        generation: Pace::default(),
        evaluation: Pace::default(),
        generated: 0,
    };
    drive(budget, |budget, threads| {
        search.evaluate(budget, threads)?;
        search.take_batch();
        if search.parents.is_empty() {
            return Ok(ControlFlow::Break(None));
        }
        let goal = search.expand(budget, threads)?;
        Ok(goal.map_or(ControlFlow::Continue(()), |goal| {
            ControlFlow::Break(Some(search.registry.path(instance.space, goal)))
        }))
    })
}

struct Search<'a> {
    instance: &'a Instance<'a>,
    order: Order,
    reopens: bool,
    registry: Registry,
    open: Open<StateId>,
    tracker: Option<Tracker<'a>>,
    workers: Workers<'a, Worker<'a>>,
    parents: Vec<StateId>,
    /// The states that are new or newly cheaper, with room for their estimates.
    fresh: Vec<(StateId, Estimate)>,
    parcels: Vec<Parcel>,
    expanded: u64,
    generated: u64,
    generation: Pace,
    evaluation: Pace,
}

struct Worker<'a> {
    evaluator: Option<Box<dyn Evaluator + 'a>>,
    state: State,
    ops: Vec<OpId>,
}

/// One worker's share of a batch: some parents, and their successors.
#[derive(Default)]
#[repr(align(128))]
struct Parcel {
    parents: Vec<StateId>,
    goal: Option<StateId>,
    children: Vec<Child>,
    words: Vec<u64>,
    expanded: u64,
    generated: u64,
}

#[derive(Clone, Copy)]
struct Child {
    hash: u64,
    g: PathCost,
    parent: StateId,
    /// Its place among the parcel's packed states.
    index: u32,
}

/// The work that one kind of job has taken so far.
#[derive(Default)]
struct Pace {
    work: Work,
    jobs: u64,
}

impl Pace {
    /// How many threads should share `jobs` more, and how many jobs each should take at a time.
    fn split(&self, jobs: usize, threads: usize) -> (usize, usize) {
        let work = self.work / self.jobs.max(1) * jobs as Work;
        let parts = ((work / (WORTH_SHARING / 2)) as usize).min(8 * threads).min(jobs);
        if threads == 1 || parts < 2 { (1, jobs.max(1)) } else { (threads, jobs.div_ceil(parts)) }
    }

    fn record(&mut self, jobs: u64, work: Work) {
        (self.jobs, self.work) = (self.jobs + jobs, self.work + work);
    }
}

impl Search<'_> {
    fn key(&self, id: StateId, h: Cost) -> Key {
        match self.order {
            Order::BreadthFirst => (0, 0),
            Order::Greedy => (h.into(), 0),
            Order::Weighted(weight) => {
                (self.registry.g(id).saturating_add(u64::from(weight) * u64::from(h)), h.into())
            }
        }
    }

    /// Takes nodes that all come before their own successors, or nearly: A* may take a few too
    /// many in its last layer, so its batches stay a small part of the search so far.
    fn take_batch(&mut self) {
        let size = match self.order {
            Order::BreadthFirst | Order::Weighted(1) => {
                let work = (self.generation.work + self.evaluation.work).max(1);
                let fitting = (BATCH_SUCCESSORS * self.expanded / self.generated.max(1))
                    .min(BATCH_WORK * self.expanded / work);
                fitting.min(self.expanded / 256).max(1)
            }
            Order::Greedy | Order::Weighted(_) => 1,
        };
        self.parents.clear();
        let mut lowest = None;
        while self.parents.len() < size as usize
            && let Some((key, &mut id)) = self.open.first()
            && (self.parents.is_empty() || lowest == Some(key.0))
        {
            self.open.pop();
            let is_superseded =
                matches!(self.order, Order::Weighted(_)) && self.key(id, key.1 as Cost) != key;
            if !is_superseded {
                self.parents.push(id);
                lowest = Some(key.0);
            }
        }
    }

    /// Registers the successors of the batch, unless it has a goal state.
    fn expand(&mut self, budget: &mut Budget, threads: usize) -> Result<Option<StateId>, Stop> {
        let Self { instance, registry, reopens, .. } = self;
        // Small parcels keep the successors of one in the first-level cache.
        let (threads, share) = self.generation.split(self.parents.len(), threads);
        let shares = self.parents.chunks(share.min(64));
        let count = shares.len();
        self.parcels.resize_with(count.max(self.parcels.len()), Parcel::default);
        let parcels = &mut self.parcels[..count];
        parcels
            .iter_mut()
            .zip(shares)
            .for_each(|(parcel, share)| share.clone_into(&mut parcel.parents));
        self.workers.for_each(parcels, threads, |worker, parcel| {
            parcel.generate(instance, registry, worker);
            parcel.drop_known(registry, instance.space.layout.stored_width(), *reopens);
            Ok::<_, Stop>(())
        })?;

        let (space, width) = (instance.space, instance.space.layout.stored_width());
        let (mut expanded, mut generated) = (0, 0);
        let goal = parcels.iter().find_map(|parcel| {
            (expanded, generated) = (expanded + parcel.expanded, generated + parcel.generated);
            parcel.goal
        });
        budget.counts.expanded += expanded;
        budget.counts.generated += generated;
        (self.expanded, self.generated) = (self.expanded + expanded, self.generated + generated);
        if goal.is_some() {
            return Ok(goal);
        }
        let work = expanded * (100 + space.load_work()) + generated * (15 + space.apply_work());
        self.generation.record(expanded, work);
        budget.tick(work)?;

        let (first_new, mut has_repeats) = (registry.len(), false);
        for parcel in parcels.iter() {
            registry.prefetch(parcel.children.iter().map(|child| child.hash));
            for child in &parcel.children {
                let packed = &parcel.words[child.index as usize * width..][..width];
                let (id, is_new) = registry.insert(packed, child.hash, budget)?;
                if is_new || *reopens && child.g < registry.g(id) {
                    registry.link(id, child.parent, child.g);
                    if is_new || (id as usize) < first_new {
                        self.fresh.push((id, Estimate::DeadEnd));
                        has_repeats |= !is_new;
                    }
                }
            }
        }
        if has_repeats {
            self.fresh.sort_by_key(|&(id, _)| id);
            self.fresh.dedup();
        }
        Ok(None)
    }

    /// Estimates the fresh states and queues them.
    fn evaluate(&mut self, budget: &mut Budget, threads: usize) -> Result<(), Stop> {
        let (space, registry) = (self.instance.space, &self.registry);
        let (threads, share) = self.evaluation.split(self.fresh.len(), threads);
        let mut shares: Vec<_> = self.fresh.chunks_mut(share).map(|share| (share, 0)).collect();
        let limits = &*budget;
        self.workers.for_each(
            &mut shares,
            threads,
            |Worker { evaluator, state, .. }, (share, total)| {
                let Some(evaluator) = evaluator else { return Ok(()) };
                let (mut work, mut checked) = (0, 0);
                for (id, estimate) in share.iter_mut() {
                    space.load(state, registry.packed(*id));
                    *estimate = evaluator.estimate(state, &mut work);
                    if work > checked + BATCH_WORK {
                        limits.check_limits()?;
                        checked = work;
                    }
                }
                *total = work;
                Ok(())
            },
        )?;
        let mut work = shares.iter().map(|(_, work)| work).sum::<Work>()
            + self.fresh.len() as Work * (20 + space.load_work());
        self.count_landmarks(&mut work);
        budget.counts.evaluated += self.fresh.len() as u64;
        self.evaluation.record(self.fresh.len() as u64, work);

        for index in 0..self.fresh.len() {
            match self.fresh[index] {
                (id, Estimate::Finite(h)) => self.open.push(self.key(id, h), id),
                // No path is cheaper than this, so the dead end is never looked at again.
                (id, Estimate::DeadEnd) => self.registry.link(id, ROOT, 0),
            }
        }
        self.fresh.clear();
        budget.tick(work)
    }

    /// Landmark counts depend on the path, so they belong to the ordered part of a round.
    fn count_landmarks(&mut self, work: &mut Work) {
        let Self { instance, registry, tracker: Some(tracker), fresh, .. } = self else { return };
        let (mut state, mut status) = (State::default(), tracker.blank());
        for (id, estimate) in fresh {
            if *id != ROOT {
                instance.space.load(&mut state, registry.packed(registry.parent(*id)));
                tracker.leave(&state, work);
                status.copy_from_slice(registry.extra(registry.parent(*id)));
            }
            instance.space.load(&mut state, registry.packed(*id));
            *estimate = Estimate::Finite(tracker.enter(&state, &mut status, work));
            registry.extra_mut(*id).copy_from_slice(&status);
        }
    }
}

impl Parcel {
    /// Generates the successors of the parents up to the first goal state.
    fn generate(
        &mut self,
        instance: &Instance,
        registry: &Registry,
        Worker { state, ops, .. }: &mut Worker,
    ) {
        let (space, width) = (instance.space, instance.space.layout.stored_width());
        self.children.clear();
        self.words.clear();
        (self.goal, self.expanded, self.generated) = (None, 0, 0);
        for &parent in &self.parents {
            space.load(state, registry.packed(parent));
            if instance.is_goal(state) {
                self.goal = Some(parent);
                return;
            }
            space.applicable(state, ops);
            (self.expanded, self.generated) =
                (self.expanded + 1, self.generated + ops.len() as u64);
            let parent_g = registry.g(parent);
            for &op in ops.iter() {
                let g = parent_g + PathCost::from(space.cost(state, op));
                if instance.is_within_bound(g) {
                    let index = self.children.len();
                    self.words.extend(state.packed().iter().copied());
                    let child = &mut self.words[index * width..];
                    space.apply(state, op, child);
                    self.children.push(Child { hash: hash(child), g, parent, index: index as u32 });
                }
            }
        }
    }

    /// Drops the successors that the registry has no use for.
    fn drop_known(&mut self, registry: &Registry, width: usize, reopens: bool) {
        registry.prefetch(self.children.iter().map(|child| child.hash));
        self.children.retain(|child| {
            let known =
                registry.find(&self.words[child.index as usize * width..][..width], child.hash);
            known.is_none_or(|id| reopens && child.g < registry.g(id))
        });
    }
}
