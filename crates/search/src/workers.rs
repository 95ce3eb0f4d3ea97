//! Spreads a search's batches over threads, where that pays.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use rayon::prelude::*;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};

/// A search runs this long on the calling thread, so that a small one never starts others.
const WARM_UP: Work = 4 * MILLISECOND;

/// Less work than this is done sooner than it is handed over.
pub(crate) const WORTH_SHARING: Work = 20_000;

/// Repeats `step` until it breaks. Its second argument is the number of threads that it may use.
pub(crate) fn drive<T: Send>(
    budget: &mut Budget,
    mut step: impl FnMut(&mut Budget, usize) -> Result<ControlFlow<T>, Stop> + Send,
) -> Result<T, Stop> {
    let warm = budget.work() + WARM_UP;
    while budget.work() < warm || budget.threads() == 1 {
        if let ControlFlow::Break(result) = step(budget, 1)? {
            return Ok(result);
        }
    }
    budget.parallel(|budget| {
        loop {
            if let ControlFlow::Break(result) = step(budget, rayon::current_num_threads())? {
                return Ok(result);
            }
        }
    })?
}

/// How many threads should share `jobs` of `work` each, and how many jobs each takes at a time.
pub(crate) fn split(jobs: usize, work: Work, threads: usize) -> (usize, usize) {
    let parts = ((work * jobs as Work / (WORTH_SHARING / 2)) as usize).min(16 * threads).min(jobs);
    if threads == 1 || parts < 2 { (1, jobs.max(1)) } else { (threads, jobs.div_ceil(parts)) }
}

/// Scratch space for each thread, made when the thread first needs it.
pub(crate) struct Workers<'a, W> {
    make: Box<dyn Fn() -> W + Send + Sync + 'a>,
    slots: Vec<Padded<Mutex<Option<W>>>>,
}

/// Keeps neighbours off each other's cache lines.
#[derive(Default)]
#[repr(align(128))]
struct Padded<T>(T);

impl<'a, W: Send> Workers<'a, W> {
    pub(crate) fn new(make: impl Fn() -> W + Send + Sync + 'a) -> Self {
        Self { make: Box::new(make), slots: Vec::new() }
    }

    /// Does `job` for every item, on up to `threads` threads of the pool that [`drive`] entered.
    pub(crate) fn for_each<T: Send>(
        &mut self,
        items: &mut [T],
        threads: usize,
        job: impl Fn(&mut W, &mut T) + Sync,
    ) {
        if self.slots.len() < threads {
            self.slots.resize_with(threads, Padded::default);
        }
        if threads == 1 {
            let slot = self.slots[0].0.get_mut().unwrap_or_else(PoisonError::into_inner);
            let worker = slot.get_or_insert_with(&self.make);
            return items.iter_mut().for_each(|item| job(worker, item));
        }
        items.par_iter_mut().with_max_len(1).for_each(|item| {
            let Padded(slot) = &self.slots[rayon::current_thread_index().expect("inside the pool")];
            job(
                slot.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert_with(&self.make),
                item,
            )
        })
    }
}
