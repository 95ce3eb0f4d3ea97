//! Eager best-first search, in batches: compute in parallel, commit in order.
//!
//! Each round takes some nodes from the open list. Workers generate their successors against the
//! frozen registry; one thread numbers the new ones; workers evaluate them; one thread queues
//! them. The size of a batch never depends on the number of threads, so neither does the plan.

mod narrow;
mod parcel;

use std::ops::ControlFlow;

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::landmarks::{Landmarks, Tracker};
use shakey_heuristics::{Estimate, Heuristic};
use shakey_task::{Cost, OpId, State};

use crate::open::{Key, Open};
use crate::pruning::{Stubborn, Symmetries};
use crate::registry::{ROOT, Registry, StateId, hash};
use crate::workers::{Workers, drive, split};
use crate::{Answer, Instance, Note};
use narrow::Narrow;
use parcel::{Parcel, Tally, Worker};

/// The most successors that a batch should have, so that they stay in the cache.
const BATCH_SUCCESSORS: u64 = 1 << 14;

/// The work that a batch should not pass, so that limits are noticed soon.
const BATCH_WORK: Work = 10_000_000;

/// After this many expansions, a search is likely to repay the tables of [`Narrow`].
const TABULATE_AT: u64 = 500;

/// The estimate of a state that no heuristic has judged.
const UNGUIDED: Estimate = Estimate::Finite(0);

/// Which node comes next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// The oldest, whatever the guide says: finds a shortest plan.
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

/// Ways to skip states that keep at least one cheapest plan.
#[derive(Clone, Copy, Default)]
pub struct Pruning<'a> {
    pub symmetries: Option<&'a Symmetries>,
    pub stubborn: Option<&'a Stubborn<'a>>,
}

pub fn search(
    instance: &Instance,
    order: Order,
    guide: Guide,
    pruning: Pruning,
    budget: &mut Budget,
) -> Answer {
    let (heuristic, landmarks) = match guide {
        _ if order == Order::BreadthFirst => (None, None),
        Guide::Heuristic(heuristic) => (Some(heuristic), None),
        Guide::Landmarks(landmarks) => (None, Some(landmarks)),
    };
    let mut search = Search::new(instance, order, landmarks, pruning, budget)?;
    Ok(search.run(heuristic, Work::MAX, budget)?.break_value().expect("the allowance is endless"))
}

/// A search that can be paused, and given a better heuristic.
pub(crate) struct Search<'a> {
    instance: &'a Instance<'a>,
    order: Order,
    pruning: Pruning<'a>,
    tracker: Option<Tracker<'a>>,
    narrow: Option<Narrow>,
    pub(crate) registry: Registry,
    open: Open<StateId>,
    /// Nodes queued under an earlier heuristic, to be evaluated again when their turn comes.
    outdated: Open<StateId>,
    /// If present, the search goes on through goal states, and lists here all that it expands.
    pub(crate) closed: Option<Vec<StateId>>,
    parents: Vec<StateId>,
    /// The states to evaluate and queue, with room for their estimates.
    fresh: Vec<(StateId, Estimate)>,
    tally: Tally,
    evaluated: u64,
    evaluation_work: Work,
}

impl<'a> Search<'a> {
    pub(crate) fn new(
        instance: &'a Instance<'a>,
        order: Order,
        landmarks: Option<&'a Landmarks>,
        pruning: Pruning<'a>,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let mut registry =
            Registry::new(instance.space, landmarks.map_or(0, Landmarks::status_width));
        let mut root = instance.start.packed().to_vec();
        if let Some(symmetries) = pruning.symmetries {
            symmetries.canonicalise(&mut root, &mut Default::default(), &mut 0);
        }
        registry.insert(&root, hash(&root), budget)?;
        Ok(Self {
            instance,
            order,
            pruning,
            tracker: landmarks.map(Tracker::new),
            narrow: None,
            registry,
            open: Open::default(),
            outdated: Open::default(),
            closed: None,
            parents: Vec::new(),
            fresh: Vec::from_iter(instance.is_within_bound(0).then_some((ROOT, UNGUIDED))),
            tally: Tally::default(),
            evaluated: 0,
            evaluation_work: 0,
        })
    }

    /// Searches on until it has an answer, or has used `allowance`.
    pub(crate) fn run(
        &mut self,
        heuristic: Option<&dyn Heuristic>,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<ControlFlow<Option<Vec<OpId>>>, Stop> {
        let mut workers = Workers::new(|| Worker::new(heuristic.map(Heuristic::evaluator)));
        let is_optimal =
            self.order == Order::Weighted(1) && heuristic.is_some_and(Heuristic::is_admissible);
        let (pause, mut parcels) = (budget.work().saturating_add(allowance), Vec::new());
        drive(budget, |budget, threads| {
            self.evaluate(&mut workers, budget, threads)?;
            let lowest = self.lowest_key();
            // Past a goal, f bounds only the plans that are still to come.
            if is_optimal
                && self.tally.goals == 0
                && let Some(f) = lowest
            {
                budget.prove(f.min(self.instance.bound.unwrap_or(f)));
            }
            let Some(lowest) = lowest.filter(|&f| !is_optimal || self.instance.is_within_bound(f))
            else {
                return Ok(ControlFlow::Break(ControlFlow::Break(None)));
            };
            if budget.work() > pause {
                return Ok(ControlFlow::Break(ControlFlow::Continue(())));
            }
            self.take_batch(lowest);
            Ok(match self.expand(&mut workers, &mut parcels, budget, threads)? {
                Some(goal) => ControlFlow::Break(ControlFlow::Break(Some(self.plan(goal)))),
                None => ControlFlow::Continue(()),
            })
        })
    }

    /// Declares that estimates may have risen.
    pub(crate) fn reconsider(&mut self) {
        self.outdated.append(&mut self.open);
    }

    /// About `count` waiting states, spread evenly over those whose turn comes first.
    pub(crate) fn samples(&self, count: usize) -> Vec<State> {
        let share = (self.tally.expanded as usize).max(count);
        let waiting = [&self.open, &self.outdated].into_iter().flat_map(|open| {
            open.iter().take(share).step_by(share.min(open.len()).div_ceil(count).max(1))
        });
        let mut ids: Vec<_> = waiting.copied().collect();
        fastrand::Rng::with_seed(0).shuffle(&mut ids);
        let load = |id| self.instance.space.loaded(self.registry.packed(id));
        ids.into_iter().take(count).map(load).collect()
    }

    /// The f of the next node in A*.
    pub(crate) fn lowest_key(&mut self) -> Option<u64> {
        [&mut self.open, &mut self.outdated]
            .into_iter()
            .filter_map(|open| Some(open.first()?.0.0))
            .min()
    }

    fn plan(&self, goal: StateId) -> Vec<OpId> {
        let Instance { space, start, .. } = self.instance;
        let Some(symmetries) = self.pruning.symmetries else {
            return self.registry.path(space, goal);
        };
        let ids =
            std::iter::successors(Some(goal), |&id| (id != ROOT).then(|| self.registry.parent(id)));
        let mut path: Vec<_> = ids.map(|id| self.registry.packed(id)).collect();
        path.reverse();
        symmetries.unfold(space, start, &path)
    }

    /// A bound can only be met, or proved out of reach, along cheapest paths.
    #[inline]
    fn reopens(&self) -> bool {
        matches!(self.order, Order::Weighted(_)) || self.instance.bound.is_some()
    }

    fn key(&self, id: StateId, h: Cost) -> Key {
        match self.order {
            Order::BreadthFirst => (0, 0),
            Order::Greedy => (h.into(), 0),
            Order::Weighted(weight) => {
                (self.registry.g(id).saturating_add(u64::from(weight) * u64::from(h)), h.into())
            }
        }
    }

    /// Takes nodes whose key starts with `lowest`. A* may take a few too many in its last layer,
    /// so its batches stay a small part of the search so far.
    fn take_batch(&mut self, lowest: u64) {
        let Tally { expanded, generated, work, .. } = self.tally;
        let size = match self.order {
            Order::BreadthFirst | Order::Weighted(1) => {
                let fitting = (BATCH_SUCCESSORS * expanded / generated.max(1))
                    .min(BATCH_WORK * expanded / (work + self.evaluation_work).max(1));
                fitting.min(expanded / 256).max(1) as usize
            }
            Order::Greedy | Order::Weighted(_) => 1,
        };
        self.parents.clear();
        while self.parents.len() + self.fresh.len() < size {
            let first =
                |open: &mut Open<_>| open.first().map(|(key, _)| key).filter(|key| key.0 == lowest);
            let is_outdated = match (first(&mut self.open), first(&mut self.outdated)) {
                (None, None) => break,
                (current, outdated) => {
                    current.is_none() || outdated.is_some_and(|outdated| Some(outdated) < current)
                }
            };
            let Some((key, id)) =
                if is_outdated { &mut self.outdated } else { &mut self.open }.pop()
            else {
                break;
            };
            let is_superseded =
                matches!(self.order, Order::Weighted(_)) && self.key(id, key.1 as Cost) != key;
            match (is_superseded, is_outdated) {
                (true, _) => {}
                (false, true) => self.fresh.push((id, UNGUIDED)),
                (false, false) => self.parents.push(id),
            }
        }
        if let Some(closed) = &mut self.closed {
            closed.extend_from_slice(&self.parents);
        }
    }

    /// Registers the successors of the batch, unless it has a goal state.
    fn expand(
        &mut self,
        workers: &mut Workers<Worker>,
        parcels: &mut Vec<Parcel>,
        budget: &mut Budget,
        threads: usize,
    ) -> Result<Option<StateId>, Stop> {
        let (threads, share) =
            split(self.parents.len(), self.tally.work / self.tally.expanded.max(1), threads);
        // Small parcels keep the successors of one in the first-level cache.
        let shares = self.parents.chunks(share.min(64));
        parcels.resize_with(shares.len().max(parcels.len()), Parcel::default);
        let parcels = &mut parcels[..shares.len()];
        parcels
            .iter_mut()
            .zip(shares)
            .for_each(|(parcel, share)| share.clone_into(&mut parcel.parents));
        workers.for_each(parcels, threads, |worker, parcel| parcel.generate(self, worker));

        let mut tally = Tally::default();
        let goal = parcels.iter().find_map(|parcel| {
            tally += parcel.tally;
            parcel.goal
        });
        for &id in self.parents.iter().take(tally.expanded as usize).chain(&goal) {
            self.instance.note(|| Note::Taken(self.registry.path_end(id)));
        }
        budget.counts.expanded += tally.expanded;
        budget.counts.generated += tally.generated;
        if goal.is_some() {
            return Ok(goal);
        }
        budget.tick(tally.work)?;
        self.tally += tally;
        // Stubborn sets cost more than they save unless they prune a fifth of all transitions.
        let is_tried = self.tally.expanded > 500 || self.tally.work > 5 * BATCH_WORK;
        if is_tried && 5 * self.tally.generated > 4 * self.tally.applicable {
            self.pruning.stubborn = None;
        }
        if (self.tally.expanded - tally.expanded..self.tally.expanded).contains(&TABULATE_AT) {
            self.narrow = Narrow::new(self.instance.space);
        }
        self.register(parcels, budget)?;
        Ok(None)
    }

    fn register(&mut self, parcels: &[Parcel], budget: &mut Budget) -> Result<(), Stop> {
        let (width, reopens) = (self.instance.space.layout.stored_width(), self.reopens());
        let (first_new, mut has_repeats) = (self.registry.len(), false);
        for parcel in parcels {
            self.registry.prefetch(parcel.children.iter().map(|child| child.hash));
            for child in &parcel.children {
                let (id, is_new) =
                    self.registry.insert(parcel.packed(child, width), child.hash, budget)?;
                if is_new || reopens && child.g < self.registry.g(id) {
                    self.registry.link(id, child.parent, child.g);
                    if is_new || (id as usize) < first_new {
                        self.fresh.push((id, UNGUIDED));
                        has_repeats |= !is_new;
                    }
                }
            }
        }
        if has_repeats {
            self.fresh.sort_by_key(|&(id, _)| id);
            self.fresh.dedup();
        }
        Ok(())
    }

    /// Estimates the fresh states and queues them.
    fn evaluate(
        &mut self,
        workers: &mut Workers<Worker>,
        budget: &mut Budget,
        threads: usize,
    ) -> Result<(), Stop> {
        let (space, mut fresh) = (self.instance.space, std::mem::take(&mut self.fresh));
        let each = (self.evaluation_work / self.evaluated.max(1)).max(1);
        for slice in fresh.chunks_mut((2 * BATCH_WORK / each).max(8) as usize) {
            let (threads, share) = split(slice.len(), each, threads);
            let mut shares: Vec<_> = slice.chunks_mut(share).map(|share| (share, 0)).collect();
            workers.for_each(
                &mut shares,
                threads,
                |Worker { evaluator, state, .. }, (share, total)| {
                    let (Some(evaluator), mut work) = (evaluator, 0) else { return };
                    for (id, estimate) in share.iter_mut() {
                        space.load(state, self.registry.packed(*id));
                        *estimate = evaluator.estimate(state, &mut work);
                    }
                    *total = work;
                },
            );
            let mut work = shares.iter().map(|(_, work)| work).sum::<Work>()
                + slice.len() as Work * (20 + space.load_work());
            self.count_landmarks(slice, &mut work);
            for &mut (id, estimate) in &mut *slice {
                self.instance.note(|| self.queued((id, estimate)));
                match estimate {
                    Estimate::Finite(h) => self.open.push(self.key(id, h), id),
                    // No path is cheaper than this, so the dead end is never looked at again.
                    Estimate::DeadEnd => self.registry.link(id, ROOT, 0),
                }
            }
            budget.counts.evaluated += slice.len() as u64;
            self.evaluated += slice.len() as u64;
            self.evaluation_work += work;
            budget.tick(work)?;
        }
        fresh.clear();
        self.fresh = fresh;
        Ok(())
    }

    fn queued(&self, (id, estimate): (StateId, Estimate)) -> Note<'_> {
        Note::Queued {
            end: self.registry.path_end(id),
            estimate: (self.order != Order::BreadthFirst).then_some(estimate),
            rank: if let Estimate::Finite(h) = estimate { self.key(id, h) } else { (0, 0) },
        }
    }

    /// Landmark counts depend on the path, so they belong to the ordered part of a round.
    fn count_landmarks(&mut self, fresh: &mut [(StateId, Estimate)], work: &mut Work) {
        let Self { instance, registry, tracker: Some(tracker), .. } = self else { return };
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
