//! Limits and cancellation.
//!
//! Every long loop reports its work to a [`Budget`] and passes a [`Stop`] up with `?`. Work is
//! counted in rough nanoseconds, but from the data and never from a clock, so that whatever is
//! rationed by work gives the same result on every run.

mod race;

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

pub use race::Entrant;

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

/// How many states a search has handled.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// States whose successors were generated.
    pub expanded: u64,
    /// States that were given an estimate.
    pub evaluated: u64,
    /// Successors, duplicates included.
    pub generated: u64,
}

/// A work counter under [`Limits`]. Clones share the limits and count on by themselves.
#[derive(Debug)]
pub struct Budget {
    /// Searches count here. Each check moves the counts to [`Self::totals`].
    pub counts: Counts,
    shared: Arc<Shared>,
    team: Arc<Team>,
    lane: Option<race::Lane>,
    time: Option<Duration>,
    memory: usize,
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
    totals: [AtomicU64; 3],
    lower_bound: AtomicU64,
}

/// Worker threads, counted and started only when first needed.
#[derive(Debug)]
struct Team {
    size: OnceLock<usize>,
    pool: OnceLock<Option<rayon::ThreadPool>>,
}

impl Team {
    fn new(size: Option<usize>) -> Arc<Self> {
        let size = size.map_or_else(OnceLock::new, |size| size.max(1).into());
        Arc::new(Self { size, pool: OnceLock::new() })
    }
}

impl Clone for Budget {
    fn clone(&self) -> Self {
        let (shared, team, lane) = (self.shared.clone(), self.team.clone(), self.lane.clone());
        Self { counts: Counts::default(), shared, team, lane, ..*self }
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        self.publish_counts();
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new(Limits::default())
    }
}

impl Budget {
    /// Starts the clock.
    pub fn new(limits: Limits) -> Self {
        Self {
            counts: Counts::default(),
            team: Team::new(limits.threads),
            lane: None,
            time: limits.time,
            memory: limits.memory.unwrap_or(usize::MAX),
            work: 0,
            next_check: 0,
            allowance: Work::MAX,
            shared: Arc::new(Shared {
                limits,
                start: Instant::now(),
                polled_at_ms: AtomicU64::new(0),
                resident: AtomicUsize::new(0),
                peak: AtomicUsize::new(0),
                totals: Default::default(),
                lower_bound: AtomicU64::new(0),
            }),
        }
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
        self.publish_counts();
        let beaten = self.lane.as_ref().is_some_and(|lane| !lane.reach(self.work));
        if beaten || self.work > self.allowance {
            return Err(Stop::Work);
        }
        self.check_limits()?;
        self.next_check = (self.work + CHECK_INTERVAL).min(self.allowance.saturating_add(1));
        Ok(())
    }

    fn check_limits(&self) -> Result<(), Stop> {
        let Shared { limits, polled_at_ms, resident, .. } = &*self.shared;
        if limits.cancel.load(Relaxed) {
            return Err(Stop::Interrupted);
        }
        let elapsed = self.elapsed();
        if self.time.is_some_and(|limit| elapsed >= limit) {
            return Err(Stop::Time);
        }
        let now = elapsed.as_millis() as u64;
        if polled_at_ms.swap(now, Relaxed) != now {
            self.poll_memory();
        }
        if resident.load(Relaxed) > self.memory {
            return Err(Stop::Memory);
        }
        Ok(())
    }

    /// Asks for room before filling `bytes` in one go. Gradual growth needs only [`Self::tick`].
    pub fn reserve(&self, bytes: usize) -> Result<(), Stop> {
        const NEGLIGIBLE: usize = 1 << 20;
        let fits = bytes < NEGLIGIBLE || bytes <= self.memory.saturating_sub(self.poll_memory());
        if fits { Ok(()) } else { Err(Stop::Memory) }
    }

    /// A budget under the same limits that stops with [`Stop::Work`] after `allowance` more work.
    pub fn rationed(&self, allowance: Work) -> Self {
        let mut child = self.clone();
        child.allowance = self.allowance.min(self.work.saturating_add(allowance));
        child.next_check = 0;
        child
    }

    /// Makes this budget stop halfway to the time limit, which leaves the rest to its earlier clones.
    pub fn keep_to_half_time(&mut self) {
        self.time = self.shared.limits.time.map(|limit| limit / 2);
    }

    /// Runs `job` for at most `allowance` work, charged to this budget. `None` if that was too little.
    pub fn attempt<T>(
        &mut self,
        allowance: Work,
        job: impl FnOnce(&mut Self) -> Result<T, Stop>,
    ) -> Result<Option<T>, Stop> {
        let mut child = self.rationed(allowance);
        let result = job(&mut child);
        self.work = child.work;
        match result {
            Err(Stop::Work) => self.check().map(|()| None),
            result => result.map(Some),
        }
    }

    /// The counts of this budget and all that share its limits, as of their last checks.
    pub fn totals(&self) -> Counts {
        let [expanded, evaluated, generated] =
            self.shared.totals.each_ref().map(|n| n.load(Relaxed));
        Counts {
            expanded: expanded + self.counts.expanded,
            evaluated: evaluated + self.counts.evaluated,
            generated: generated + self.counts.generated,
        }
    }

    /// Records that no plan costs less than `cost`, so that a stopped search can say so.
    pub fn prove(&self, cost: u64) {
        self.shared.lower_bound.fetch_max(cost, Relaxed);
    }

    /// Forgets what was proved, before a search of another task.
    pub fn forget_proofs(&self) {
        self.shared.lower_bound.store(0, Relaxed);
    }

    /// The highest cost passed to [`Self::prove`] under these limits.
    pub fn lower_bound(&self) -> u64 {
        self.shared.lower_bound.load(Relaxed)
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
        *self.team.size.get_or_init(cores)
    }

    /// Runs `job` on this budget's own rayon pool, so that rayon calls inside it use that pool.
    ///
    /// The first call starts the threads: keep small jobs away from it.
    pub fn parallel<T: Send>(
        &mut self,
        job: impl FnOnce(&mut Self) -> T + Send,
    ) -> Result<T, Stop> {
        let team = Arc::clone(&self.team);
        let start = || rayon::ThreadPoolBuilder::new().num_threads(self.threads()).build().ok();
        // Threads fail to start when there is no room for their stacks.
        let pool = team.pool.get_or_init(start).as_ref().ok_or(Stop::Memory)?;
        Ok(pool.install(|| job(self)))
    }

    fn publish_counts(&mut self) {
        let Counts { expanded, evaluated, generated } = std::mem::take(&mut self.counts);
        for (total, count) in self.shared.totals.iter().zip([expanded, evaluated, generated]) {
            total.fetch_add(count, Relaxed);
        }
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
    fn half_of_the_time_can_be_kept_back() {
        let hour = Duration::from_secs(3600);
        let whole = Budget::new(Limits { time: Some(hour), ..Limits::default() });
        let mut half = whole.clone();
        half.keep_to_half_time();
        half.keep_to_half_time();
        assert_eq!((whole.time, half.rationed(1).time), (Some(hour), Some(hour / 2)));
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
