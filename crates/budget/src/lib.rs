//! Limits and cancellation.
//!
//! Every long loop reports its work to a [`Budget`] and passes a [`Stop`] up with `?`. Work is
//! counted in rough nanoseconds, but from the data and never from a clock, so that whatever is
//! rationed by work gives the same result on every run.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Counted work, in rough nanoseconds.
pub type Work = u64;

/// About a millisecond of work.
pub const MILLISECOND: Work = 1_000_000;

/// Work between two looks at the clock; low, because a count can be far below the true time.
const CHECK_INTERVAL: Work = MILLISECOND / 10;

/// Why work ended early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Stop {
    /// The time limit passed.
    #[error("the time limit was reached")]
    Time,
    /// The memory limit was reached, or the next large allocation would pass it.
    #[error("the memory limit was reached")]
    Memory,
    /// The cancel flag was set.
    #[error("interrupted")]
    Interrupted,
    /// A [`Budget::rationed`] budget ran out. Whoever set the ration handles this.
    #[error("the work allowance was used up")]
    Work,
}

/// What a job may use. The default has no limits and uses every core.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    /// Wall-clock time, from the creation of the budget.
    pub time: Option<Duration>,
    /// Resident memory of the whole process, in bytes.
    pub memory: Option<usize>,
    /// Worker threads.
    pub threads: Option<usize>,
    /// Set this flag, from any thread or a signal handler, to stop the job.
    pub cancel: Arc<AtomicBool>,
}

/// A work counter under [`Limits`]. Clones share the limits and count on by themselves.
#[derive(Clone, Debug)]
pub struct Budget {
    shared: Arc<Shared>,
    work: Work,
    next_check: Work,
    allowance: Work,
}

#[derive(Debug)]
struct Shared {
    limits: Limits,
    start: Instant,
    polled_at_ms: AtomicU64,
    resident: AtomicUsize,
    peak: AtomicUsize,
    threads: OnceLock<usize>,
    pool: OnceLock<Option<rayon::ThreadPool>>,
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}

impl Budget {
    /// Starts the clock.
    pub fn new(limits: Limits) -> Self {
        let shared = Shared {
            limits,
            start: Instant::now(),
            polled_at_ms: AtomicU64::new(0),
            resident: AtomicUsize::new(0),
            peak: AtomicUsize::new(0),
            threads: OnceLock::new(),
            pool: OnceLock::new(),
        };
        Self { shared: Arc::new(shared), work: 0, next_check: 0, allowance: Work::MAX }
    }

    /// Counts `work`, and now and then checks the limits.
    #[inline]
    pub fn tick(&mut self, work: Work) -> Result<(), Stop> {
        self.work += work;
        if self.work < self.next_check { Ok(()) } else { self.check() }
    }

    /// Checks the limits now.
    #[cold]
    pub fn check(&mut self) -> Result<(), Stop> {
        let Shared { limits, polled_at_ms, resident, .. } = &*self.shared;
        if self.work > self.allowance {
            return Err(Stop::Work);
        }
        if limits.cancel.load(Relaxed) {
            return Err(Stop::Interrupted);
        }
        let elapsed = self.elapsed();
        if limits.time.is_some_and(|limit| elapsed >= limit) {
            return Err(Stop::Time);
        }
        let now = elapsed.as_millis() as u64;
        if polled_at_ms.swap(now, Relaxed) != now {
            self.poll_memory();
        }
        if limits.memory.is_some_and(|limit| resident.load(Relaxed) > limit) {
            return Err(Stop::Memory);
        }
        self.next_check = (self.work + CHECK_INTERVAL).min(self.allowance.saturating_add(1));
        Ok(())
    }

    /// Asks for room before filling `bytes` in one go. Gradual growth needs only [`Self::tick`].
    pub fn reserve(&self, bytes: usize) -> Result<(), Stop> {
        const NEGLIGIBLE: usize = 1 << 20;
        match self.shared.limits.memory {
            Some(limit)
                if bytes > NEGLIGIBLE && bytes > limit.saturating_sub(self.poll_memory()) =>
            {
                Err(Stop::Memory)
            }
            _ => Ok(()),
        }
    }

    /// A budget under the same limits that stops with [`Stop::Work`] after `allowance` more work.
    pub fn rationed(&self, allowance: Work) -> Self {
        let allowance = self.allowance.min(self.work.saturating_add(allowance));
        Self { allowance, next_check: 0, ..self.clone() }
    }

    /// The work counted so far.
    #[inline]
    pub fn work(&self) -> Work {
        self.work
    }

    /// Wall-clock time since the limits were set.
    pub fn elapsed(&self) -> Duration {
        self.shared.start.elapsed()
    }

    /// The most resident memory seen so far, in bytes.
    pub fn peak_memory(&self) -> usize {
        self.poll_memory();
        self.shared.peak.load(Relaxed)
    }

    /// The number of threads that [`Self::parallel`] offers.
    pub fn threads(&self) -> usize {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        *self.shared.threads.get_or_init(|| self.shared.limits.threads.unwrap_or_else(cores).max(1))
    }

    /// Runs `job` on this budget's own rayon pool, so that rayon calls inside it use that pool.
    ///
    /// The first call starts the threads: keep small jobs away from it.
    pub fn parallel<T: Send>(
        &mut self,
        job: impl FnOnce(&mut Self) -> T + Send,
    ) -> Result<T, Stop> {
        let shared = Arc::clone(&self.shared);
        let start = || rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build().ok();
        // Threads fail to start when there is no room for their stacks.
        let pool = shared.pool.get_or_init(start).as_ref().ok_or(Stop::Memory)?;
        Ok(pool.install(|| job(self)))
    }

    fn poll_memory(&self) -> usize {
        let resident = memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem);
        self.shared.resident.store(resident, Relaxed);
        self.shared.peak.fetch_max(resident, Relaxed);
        resident
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_limit_stops_with_its_own_reason() {
        let mut late = Budget::new(Limits { time: Some(Duration::ZERO), ..Limits::default() });
        assert_eq!(late.tick(1), Err(Stop::Time));

        let small = Budget::new(Limits { memory: Some(1 << 30), ..Limits::default() });
        assert_eq!(small.reserve(2 << 30), Err(Stop::Memory));

        let limits = Limits::default();
        limits.cancel.store(true, Relaxed);
        assert_eq!(Budget::new(limits).tick(1), Err(Stop::Interrupted));
    }

    #[test]
    fn a_ration_ends_exactly_and_leaves_its_parent_alone() {
        let mut parent = Budget::default();
        let mut child = parent.rationed(10);
        assert_eq!(child.tick(10), Ok(()));
        assert_eq!(child.tick(1), Err(Stop::Work));
        assert_eq!(parent.tick(100), Ok(()));
    }
}
