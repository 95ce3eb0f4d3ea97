//! Landmarks, facts that every plan makes true, and the heuristic that counts those still to come
//! (Richter and Westphal 2010, with the progression of Büchner et al. 2023).
//!
//! The count depends on the path, so a search keeps a *status* for each state: a bit row of the
//! landmarks that are past, then one of those that are future.

mod discover;
mod orders;

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Cost, FactId, FactReader, Lists, Space, State, set_bits};

use crate::Costs;
use crate::bits::put;
use crate::relaxation::Relaxation;

/// The landmarks of a query, and their orderings.
pub struct Landmarks {
    /// A landmark holds if any of its facts does.
    facts: Lists<FactId>,
    by_fact: Lists<u32>,
    reader: FactReader,
    goals: Vec<u64>,
    /// The landmarks that must hold just before each one first does.
    needs: Lists<u32>,
    /// The landmarks that reaching each one would undo, and that had better come after it.
    postpones: Lists<u32>,
}

impl Landmarks {
    /// Landmarks come from the rules of the `plain` relaxation. They are tested on `fastest`, which
    /// is the same or its factored form.
    pub fn new(
        space: &Space,
        [plain, fastest]: [&Relaxation; 2],
        start: &State,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let found = discover::discover(space, plain, fastest, start, budget)?;
        let postpones = orders::reasonable_orders(space.task, &found, budget)?;
        let facts: Lists<_> = found.iter().map(|landmark| landmark.facts.iter().copied()).collect();
        let members = facts
            .iter()
            .zip(0..)
            .flat_map(|(facts, id)| facts.iter().map(move |fact| (fact.index(), id)));
        let by_fact = Lists::grouped(space.task.variables.fact_count(), members);
        let mut goals = vec![0; found.len().div_ceil(64)];
        for id in (0..found.len()).filter(|&id| found[id].is_goal) {
            put(&mut goals, id);
        }
        Ok(Self {
            reader: space.layout.reader(&space.task.variables, |fact| !by_fact[fact].is_empty()),
            needs: found.iter().map(|landmark| landmark.needs.iter().copied()).collect(),
            facts,
            by_fact,
            goals,
            postpones,
        })
    }

    /// The landmarks, and the fastest form of the relaxation that they came from.
    pub fn with_relaxation(
        space: &Space,
        start: &State,
        goal: &[FactId],
        costs: Costs,
        budget: &mut Budget,
    ) -> Result<(Self, Relaxation), Stop> {
        let plain = Relaxation::new(space, goal, costs, budget)?;
        let factored = plain.factored(&space.task.variables, budget)?;
        let forms = [&plain, factored.as_ref().unwrap_or(&plain)];
        Ok((Self::new(space, forms, start, budget)?, factored.unwrap_or(plain)))
    }

    /// Each landmark's facts.
    pub fn iter(&self) -> impl Iterator<Item = &[FactId]> {
        self.facts.iter()
    }

    /// The number of words in a status.
    pub fn status_width(&self) -> usize {
        2 * self.goals.len()
    }
}

/// Carries statuses along transitions.
pub struct Tracker<'a> {
    landmarks: &'a Landmarks,
    held: Vec<u64>,
    holding: Vec<u64>,
    needed: Demands,
    postponed: Demands,
}

impl<'a> Tracker<'a> {
    pub fn new(landmarks: &'a Landmarks) -> Self {
        let row = vec![0; landmarks.goals.len()];
        let (needed, postponed) =
            (Demands::new(&landmarks.needs), Demands::new(&landmarks.postpones));
        Self { landmarks, held: row.clone(), holding: row, needed, postponed }
    }

    /// The status before the first state, in which nothing is past.
    pub fn blank(&mut self) -> Vec<u64> {
        self.held.fill(0);
        let mut status = vec![0; self.landmarks.status_width()];
        for id in 0..self.landmarks.facts.len() {
            put(&mut status[self.held.len()..], id);
        }
        status
    }

    /// Names the state that the next transitions start from.
    pub fn leave(&mut self, parent: &State, work: &mut Work) {
        read(self.landmarks, parent, &mut self.held, work);
    }

    /// Makes the state last entered the one that the next transitions start from.
    pub fn stay(&mut self) {
        self.held.copy_from_slice(&self.holding);
    }

    /// Turns the parent's `status` into the child's, and counts its future landmarks.
    pub fn enter(&mut self, child: &State, status: &mut [u64], work: &mut Work) -> Cost {
        let Self { landmarks, held, holding, .. } = self;
        read(landmarks, child, holding, work);
        let (past, future) = status.split_at_mut(held.len());
        let postponed = self.postponed.update(&landmarks.postpones, past, work);
        past.iter_mut().zip(&*holding).for_each(|(past, holding)| *past |= holding);
        let needed = self.needed.update(&landmarks.needs, past, work);
        for (word, future) in future.iter_mut().enumerate() {
            let reached = holding[word] & !held[word];
            *future = *future & !reached
                | (landmarks.goals[word] | needed[word]) & !holding[word]
                | postponed[word];
        }
        future.iter().map(|word| word.count_ones()).sum()
    }
}

fn read(landmarks: &Landmarks, state: &State, holding: &mut [u64], work: &mut Work) {
    holding.fill(0);
    landmarks.reader.for_each(state, |fact| {
        *work += 3;
        for &id in &landmarks.by_fact[fact] {
            put(holding, id as usize);
        }
    });
    *work += 10 + 2 * holding.len() as Work;
}

/// The landmarks that are ordered against some landmark that is not past. Consecutive statuses
/// differ little, so this is kept up by counting.
struct Demands {
    past: Vec<u64>,
    counts: Vec<u32>,
    demanded: Vec<u64>,
}

impl Demands {
    fn new(orders: &Lists<u32>) -> Self {
        let past = vec![0; orders.len().div_ceil(64)];
        let (mut counts, mut demanded) = (vec![0; orders.len()], past.clone());
        for &id in orders.items() {
            counts[id as usize] += 1;
            put(&mut demanded, id as usize);
        }
        Self { past, counts, demanded }
    }

    fn update(&mut self, orders: &Lists<u32>, past: &[u64], work: &mut Work) -> &[u64] {
        for (word, (old, &new)) in self.past.iter_mut().zip(past).enumerate() {
            for bit in set_bits(std::mem::replace(old, new) ^ new) {
                let (ids, change) =
                    (&orders[word * 64 + bit], if new >> bit & 1 == 1 { -1 } else { 1 });
                for id in ids.iter().map(|&id| id as usize) {
                    let was_demanded = self.counts[id] != 0;
                    self.counts[id] = self.counts[id].wrapping_add_signed(change);
                    self.demanded[id / 64] ^=
                        u64::from(was_demanded != (self.counts[id] != 0)) << (id % 64);
                }
                *work += 5 + 2 * ids.len() as Work;
            }
        }
        &self.demanded
    }
}
