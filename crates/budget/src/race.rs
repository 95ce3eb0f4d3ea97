//! Races with the same winner on any number of cores.
//!
//! Each entrant has a clock that runs on its counted work, and the winner is whoever answers at
//! the earliest time on its own clock. The others run on only until they pass that time. Entrants
//! are ordinary functions on threads of their own; with too few cores they take turns, handing
//! over inside [`Budget::check`].

use std::panic::resume_unwind;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use crate::{Budget, MILLISECOND, Stop, Team, Work};

type Job<'a, T> = Box<dyn FnOnce(&mut Budget) -> Result<Option<T>, Stop> + Send + 'a>;

/// One competitor in [`Budget::race`]. Its job gives the answer, or `None` to retire.
pub struct Entrant<'a, T> {
    delay: Work,
    handicap: u64,
    /// It retires when this many eighths of the memory are in use.
    retires_at: Option<usize>,
    job: Job<'a, T>,
}

impl<'a, T> Entrant<'a, T> {
    /// An entrant that starts at once, with a full share of the work and all of the memory.
    pub fn new(job: impl FnOnce(&mut Budget) -> Result<Option<T>, Stop> + Send + 'a) -> Self {
        Self { delay: 0, handicap: 1, retires_at: None, job: Box::new(job) }
    }

    /// Sets where its clock starts. It does nothing until another entrant gets that far.
    pub fn delay(self, delay: Work) -> Self {
        Self { delay, ..self }
    }

    /// Sets how fast its clock runs: an entrant with 2 gets half the work of one with 1.
    pub fn handicap(self, handicap: u64) -> Self {
        Self { handicap, ..self }
    }

    /// Makes it retire when half of the memory is in use, leaving the rest to the others.
    pub fn expendable(self) -> Self {
        Self { retires_at: Some(4), ..self }
    }

    /// Makes it retire just short of the memory limit, which would stop everyone.
    pub fn considerate(self) -> Self {
        Self { retires_at: Some(7), ..self }
    }
}

impl Budget {
    /// Runs the entrants side by side and returns the winner's answer, or `None` if all retire.
    ///
    /// If a limit ends the race, any answer found so far is returned.
    pub fn race<T: Send>(&mut self, entrants: Vec<Entrant<'_, T>>) -> Result<Option<T>, Stop> {
        let (threads, count) = (self.threads(), entrants.len());
        let runners =
            entrants.iter().map(|entrant| Runner { time: entrant.delay, phase: Phase::Waiting });
        let field =
            Field { runners: runners.collect(), free_cores: threads, lead: 0, record: Work::MAX };
        let outer = self.lane.clone();
        let track = Arc::new(Track { field: Mutex::new(field), changed: Condvar::new(), outer });
        track.assign_cores(&mut track.field());

        let mut runs = entrants.into_iter().enumerate().map(|(index, entrant)| {
            let mut budget = self.clone();
            budget.team = Team::new(Some((threads + count - 1 - index) / count));
            budget.memory = entrant.retires_at.map_or(self.memory, |part| self.memory / 8 * part);
            let (delay, handicap) = (entrant.delay, entrant.handicap);
            let lane = Lane { track: track.clone(), index, start: self.work, delay, handicap };
            let seat = Seat(lane);
            move || seat.run(entrant, budget)
        });
        let mut results = std::thread::scope(|scope| {
            let first = runs.next();
            let others: Vec<_> =
                runs.map(|run| std::thread::Builder::new().spawn_scoped(scope, run)).collect();
            let first = first.map(|run| run());
            let others = others.into_iter().map(|thread| {
                thread
                    .map_err(|_| Stop::Memory)?
                    .join()
                    .unwrap_or_else(|panic| resume_unwind(panic))
            });
            first.into_iter().chain(others).collect::<Vec<_>>()
        });

        let answers = results.iter_mut().filter_map(|result| result.as_mut().ok()?.take());
        if let Some((time, answer)) = answers.min_by_key(|&(time, _)| time) {
            self.work += time * count as Work;
            return Ok(Some(answer));
        }
        self.work += track.field().lead * count as Work;
        results.into_iter().find_map(Result::err).map_or(Ok(None), Err)
    }
}

/// An entrant's view of the race.
#[derive(Clone, Debug)]
pub(crate) struct Lane {
    track: Arc<Track>,
    index: usize,
    start: Work,
    delay: Work,
    handicap: u64,
}

impl Lane {
    /// Reports progress and waits for a core if another entrant is due. False if beaten.
    pub(crate) fn reach(&self, work: Work) -> bool {
        let time = self.time(work);
        let mut field = self.track.field();
        field.runners[self.index].time = time;
        field.lead = field.lead.max(time);
        // Turns grow longer, so that early answers come soon and caches stay warm later.
        let turn = (time / 8).clamp(MILLISECOND / 2, 50 * MILLISECOND);
        let overdue = field.next().is_some_and(|next| field.runners[next].time + turn < time);
        if overdue && field.runners[self.index].phase == Phase::Running {
            field.runners[self.index].phase = Phase::Waiting;
            field.free_cores += 1;
        }
        self.track.assign_cores(&mut field);
        let must_wait = |field: &mut Field| {
            field.runners[self.index].phase == Phase::Waiting && time <= field.record
        };
        let field =
            self.track.changed.wait_while(field, must_wait).unwrap_or_else(PoisonError::into_inner);
        let (is_in_time, spent) = (time <= field.record, field.spent());
        drop(field);
        is_in_time && self.track.outer.as_ref().is_none_or(|outer| outer.reach(self.start + spent))
    }

    fn time(&self, work: Work) -> Work {
        self.delay + (work - self.start) * self.handicap
    }
}

/// Gives up its core when dropped, so that a panic cannot leave the others waiting.
struct Seat(Lane);

impl Seat {
    fn run<T>(
        self,
        entrant: Entrant<'_, T>,
        mut budget: Budget,
    ) -> Result<Option<(Work, T)>, Stop> {
        let Lane { track, index, delay, .. } = &self.0;
        let must_wait = |field: &mut Field| {
            field.runners[*index].phase == Phase::Waiting && *delay <= field.record
        };
        drop(track.changed.wait_while(track.field(), must_wait));
        budget.lane = Some(self.0.clone());
        let answer = match budget.check().and_then(|()| (entrant.job)(&mut budget)) {
            Err(Stop::Memory) if entrant.retires_at.is_some() => None,
            result => result?,
        };
        let time = self.0.time(budget.work);
        let mut field = track.field();
        field.lead = field.lead.max(time);
        if answer.is_some() {
            field.record = field.record.min(time);
        }
        Ok(answer.map(|answer| (time, answer)))
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let Lane { track, index, .. } = &self.0;
        let mut field = track.field();
        if std::mem::replace(&mut field.runners[*index].phase, Phase::Done) == Phase::Running {
            field.free_cores += 1;
        }
        if std::thread::panicking() {
            field.record = 0;
        }
        track.assign_cores(&mut field);
        track.changed.notify_all();
    }
}

#[derive(Debug)]
struct Track {
    field: Mutex<Field>,
    changed: Condvar,
    /// Where this whole race is one entrant of another.
    outer: Option<Lane>,
}

impl Track {
    fn field(&self) -> MutexGuard<'_, Field> {
        self.field.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn assign_cores(&self, field: &mut Field) {
        while field.free_cores > 0
            && let Some(next) = field.next()
            && (field.runners[next].time <= field.lead
                || field.runners.iter().all(|runner| runner.phase != Phase::Running))
        {
            field.runners[next].phase = Phase::Running;
            field.free_cores -= 1;
            self.changed.notify_all();
        }
    }
}

#[derive(Debug)]
struct Field {
    runners: Vec<Runner>,
    free_cores: usize,
    /// The latest time that anyone has reached.
    lead: Work,
    /// The earliest time at which anyone has answered.
    record: Work,
}

impl Field {
    /// The work that the race will be charged at least, however it ends.
    fn spent(&self) -> Work {
        let running = self.runners.iter().filter(|runner| runner.phase != Phase::Done);
        running.map(|runner| runner.time).fold(self.record.min(self.lead), Work::min)
            * self.runners.len() as Work
    }

    /// The waiting runner who is furthest behind.
    fn next(&self) -> Option<usize> {
        let waiting = (0..self.runners.len()).filter(|&i| self.runners[i].phase == Phase::Waiting);
        waiting.min_by_key(|&i| self.runners[i].time)
    }
}

#[derive(Debug)]
struct Runner {
    time: Work,
    phase: Phase,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    Waiting,
    Running,
    Done,
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Limits;

    /// Answers with `answer` after `steps` milliseconds of counted work.
    fn entrant(
        delay: u64,
        handicap: u64,
        steps: u64,
        answer: Option<char>,
    ) -> Entrant<'static, char> {
        let job = move |budget: &mut Budget| {
            (0..steps).try_for_each(|_| budget.tick(MILLISECOND)).map(|()| answer)
        };
        Entrant { delay: delay * MILLISECOND, handicap, retires_at: None, job: Box::new(job) }
    }

    #[test]
    fn the_earliest_clock_wins_on_any_number_of_threads() {
        for threads in 1..=6 {
            let mut budget = Budget::new(Limits { threads: Some(threads), ..Limits::default() });
            let entrants = vec![
                entrant(0, 1, u64::MAX, Some('a')),
                entrant(0, 1, 5, None),
                entrant(0, 3, 400, Some('c')),
                entrant(500, 1, 500, Some('d')),
                entrant(0, 1, 1000, Some('e')),
            ];
            assert_eq!(budget.race(entrants), Ok(Some('d')));
        }
    }

    #[test]
    fn a_race_inside_a_race_is_charged_for_all_its_entrants() {
        for (threads, rival, winner) in (1..=4).flat_map(|n| [(n, 590, 'r'), (n, 610, 'b')]) {
            let inner = |budget: &mut Budget| {
                budget.race(vec![entrant(0, 1, u64::MAX, None), entrant(0, 1, 300, Some('b'))])
            };
            let inner = Entrant { job: Box::new(inner), ..entrant(0, 1, 0, None) };
            let mut budget = Budget::new(Limits { threads: Some(threads), ..Limits::default() });
            assert_eq!(budget.race(vec![inner, entrant(0, 1, rival, Some('r'))]), Ok(Some(winner)));
        }
    }

    #[test]
    fn a_late_entrant_starts_when_the_others_have_retired() {
        let entrants = vec![entrant(0, 1, 1, None), entrant(100, 1, 1, Some('b'))];
        assert_eq!(Budget::default().race(entrants), Ok(Some('b')));
    }
}
