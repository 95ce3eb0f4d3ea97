//! Queues of cursors that take turns, with extra turns for preferred successors after progress.

use rustc_hash::FxHashMap;
use shakey_budget::{Stop, Work};
use shakey_heuristics::novelty::Width;
use shakey_task::{Cost, Lists, OpId, PathCost, Space, State};

use super::Lazy;
use crate::open::{Key, Open};
use crate::registry::{ROOT, Registry, StateId};

/// The turns that preferred queues gain whenever an estimate is the best so far.
const BOOST: i64 = 1000;

/// An operator, and how many times in a row to apply it if it can be.
pub(super) type Move = (OpId, u32);

/// What is known about an expanded state.
pub(super) struct Scores {
    pub(super) h: Cost,
    pub(super) landmarks: Cost,
    pub(super) novelty: Width,
    pub(super) depth: u64,
    pub(super) g: PathCost,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Criterion {
    Heuristic,
    Landmarks,
    Novelty,
    Type,
}

/// The successors of `parent` from number `next` on.
#[derive(Clone, Copy)]
struct Cursor {
    parent: StateId,
    next: u32,
    /// Which of the stored lists of preferred operators is the parent's.
    preferred: u32,
}

struct Queue {
    criterion: Criterion,
    is_preferred: bool,
    turns: i64,
    open: Open<Cursor>,
    successors: Successors,
    /// Where the last cursor stopped.
    last: Option<Cursor>,
}

pub(super) struct Queues {
    queues: Vec<Queue>,
    types: Types,
    preferred: Lists<Move>,
    weight: Option<u32>,
    seed: u64,
    best: (Cost, Cost),
}

impl Queues {
    pub(super) fn new(options: &Lazy) -> Self {
        let (heuristic, landmarks) = (options.heuristic.is_some(), options.landmarks.is_some());
        let wanted = [
            (Criterion::Heuristic, false, heuristic || !landmarks),
            (Criterion::Heuristic, true, heuristic),
            (Criterion::Landmarks, false, landmarks && !(heuristic && options.novelty)),
            (Criterion::Landmarks, true, landmarks && heuristic),
            (Criterion::Novelty, false, options.novelty),
            (Criterion::Type, false, options.types),
        ];
        let queues = wanted.into_iter().filter(|&(.., is_wanted)| is_wanted).map(
            |(criterion, is_preferred, _)| Queue {
                criterion,
                is_preferred,
                turns: 0,
                open: Open::default(),
                successors: Successors::new(options.seed),
                last: None,
            },
        );
        Self {
            queues: queues.collect(),
            types: Types::new(options.seed),
            preferred: Lists::default(),
            weight: options.weight,
            seed: options.seed,
            best: (Cost::MAX, Cost::MAX),
        }
    }

    /// Queues the successors of `parent`, and says whether no waiting state has a lower h.
    pub(super) fn push(
        &mut self,
        parent: StateId,
        scores: &Scores,
        preferred: &mut [Move],
    ) -> Result<bool, Stop> {
        u32::try_from(self.preferred.len() + self.preferred.items().len() + preferred.len())
            .map_err(|_| Stop::Memory)?;
        let cursor = Cursor { parent, next: 0, preferred: self.preferred.len() as u32 };
        if self.seed != 0 {
            random(self.seed, parent).shuffle(preferred);
        }
        self.preferred.push(preferred.iter().copied());
        let is_progress = scores.h < self.best.0 || scores.landmarks < self.best.1;
        self.best = (self.best.0.min(scores.h), self.best.1.min(scores.landmarks));
        let key = |h: Cost| -> Key {
            let weighted = |weight| scores.g.saturating_add(u64::from(weight) * u64::from(h));
            (self.weight.map_or(0, weighted), h.into())
        };
        let mut is_best = false;
        for queue in &mut self.queues {
            if queue.is_preferred && is_progress && parent != ROOT {
                queue.turns -= BOOST;
            }
            match queue.criterion {
                _ if queue.is_preferred && preferred.is_empty() => {}
                Criterion::Heuristic => {
                    is_best |= queue.open.first().is_none_or(|(first, _)| key(scores.h) <= first);
                    queue.open.push(key(scores.h), cursor);
                }
                Criterion::Landmarks => queue.open.push(key(scores.landmarks), cursor),
                Criterion::Novelty if scores.novelty == Width::NotNovel => {}
                Criterion::Novelty => queue.open.push(
                    ((scores.novelty as u64) << 32 | u64::from(scores.landmarks), scores.depth),
                    cursor,
                ),
                Criterion::Type => self.types.push((scores.h, scores.depth), cursor),
            }
        }
        Ok(is_best)
    }

    /// The next transition from the queue that has had the fewest turns.
    pub(super) fn pop(
        &mut self,
        space: &Space,
        registry: &Registry,
        work: &mut Work,
    ) -> Option<(StateId, Move)> {
        loop {
            let has_entries = |queue: &&mut Queue| {
                if queue.criterion == Criterion::Type {
                    !self.types.buckets.is_empty()
                } else {
                    !queue.open.is_empty()
                }
            };
            let queue =
                self.queues.iter_mut().filter(has_entries).min_by_key(|queue| queue.turns)?;
            let cursor = if queue.criterion == Criterion::Type {
                self.types.pick()
            } else {
                queue.open.first()?.1
            };
            let (parent, next) = (cursor.parent, cursor.next as usize);
            let (op, count) = if queue.is_preferred {
                let moves = &self.preferred[cursor.preferred as usize];
                (moves.get(next).copied(), moves.len())
            } else {
                let ops = queue.successors.of(parent, space, registry, work);
                (ops.get(next).map(|&op| (op, 1)), ops.len())
            };
            cursor.next += 1;
            queue.last = Some(*cursor);
            if next + 1 >= count {
                if queue.criterion == Criterion::Type {
                    self.types.remove_picked()
                } else {
                    _ = queue.open.pop()
                }
            }
            if let Some(op) = op {
                queue.turns += 1;
                return Some((parent, op));
            }
        }
    }

    /// Transitions that will probably be popped soon: the siblings of the last ones.
    pub(super) fn upcoming(&self) -> impl Iterator<Item = (StateId, OpId)> {
        const HORIZON: usize = 32;
        let fewest = self
            .queues
            .iter()
            .filter(|queue| !queue.open.is_empty())
            .map(|queue| queue.turns)
            .min();
        let due = self
            .queues
            .iter()
            .filter(move |queue| fewest.is_some_and(|fewest| queue.turns <= fewest + 1));
        (0..HORIZON).flat_map(move |ahead| {
            due.clone().filter_map(move |queue| {
                let cursor = queue.last?;
                let next = cursor.next as usize + ahead;
                let op = match queue.is_preferred {
                    true => self.preferred[cursor.preferred as usize].get(next)?.0,
                    false => *queue.successors.ops.get(next)?,
                };
                Some((cursor.parent, op))
            })
        })
    }
}

/// The applicable operators of one state at a time, found again when needed and not stored.
pub(crate) struct Successors {
    parent: Option<StateId>,
    state: State,
    ops: Vec<OpId>,
    seed: u64,
}

impl Successors {
    pub(crate) fn new(seed: u64) -> Self {
        Self { parent: None, state: State::default(), ops: Vec::new(), seed }
    }

    pub(crate) fn of(
        &mut self,
        parent: StateId,
        space: &Space,
        registry: &Registry,
        work: &mut Work,
    ) -> &[OpId] {
        if self.parent.replace(parent) != Some(parent) {
            space.load(&mut self.state, registry.packed(parent));
            *work += space.applicable(&self.state, &mut self.ops);
            if self.seed != 0 {
                random(self.seed, parent).shuffle(&mut self.ops);
            }
            *work += 100 + space.load_work() + 4 * self.ops.len() as Work;
        }
        &self.ops
    }
}

/// The same for a state whenever it is asked for.
fn random(seed: u64, state: StateId) -> fastrand::Rng {
    fastrand::Rng::with_seed(seed << 32 | u64::from(state))
}

/// Cursors by estimate and depth. Every bucket is equally likely, however full it is.
struct Types {
    places: FxHashMap<(Cost, u64), usize>,
    buckets: Vec<((Cost, u64), Vec<Cursor>)>,
    picked: (usize, usize),
    random: fastrand::Rng,
}

impl Types {
    fn new(seed: u64) -> Self {
        Self {
            places: FxHashMap::default(),
            buckets: Vec::new(),
            picked: (0, 0),
            random: fastrand::Rng::with_seed(seed),
        }
    }

    fn push(&mut self, kind: (Cost, u64), cursor: Cursor) {
        let place = *self.places.entry(kind).or_insert_with(|| {
            self.buckets.push((kind, Vec::new()));
            self.buckets.len() - 1
        });
        self.buckets[place].1.push(cursor);
    }

    fn pick(&mut self) -> &mut Cursor {
        let bucket = self.random.usize(..self.buckets.len());
        self.picked = (bucket, self.random.usize(..self.buckets[bucket].1.len()));
        &mut self.buckets[bucket].1[self.picked.1]
    }

    fn remove_picked(&mut self) {
        let (bucket, entry) = self.picked;
        self.buckets[bucket].1.swap_remove(entry);
        if self.buckets[bucket].1.is_empty() {
            self.places.remove(&self.buckets.swap_remove(bucket).0);
            if let Some((moved, _)) = self.buckets.get(bucket) {
                self.places.insert(*moved, bucket);
            }
        }
    }
}
