//! Reports progress from a thread of its own, so that no search pays for it.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use crate::{Budget, Error, Event, Stop};

type Observer<'a> = dyn FnMut(Event) + Send + 'a;

/// Runs `job`, and adds an [`Event::Progress`] to its events once in every `period`.
pub fn watch<T>(
    period: Option<Duration>,
    budget: &mut Budget,
    observe: &mut Observer,
    job: impl FnOnce(&mut Budget, &mut Observer) -> Result<T, Error>,
) -> Result<T, Error> {
    let Some(period) = period else { return job(budget, observe) };
    let (observe, counter) = (Mutex::new(observe), budget.clone());
    let tell = |event: Event| observe.lock().unwrap_or_else(PoisonError::into_inner)(event);
    thread::scope(|scope| {
        let (_running, ended) = channel::<()>();
        let report = move || {
            while ended.recv_timeout(period) == Err(RecvTimeoutError::Timeout) {
                tell(Event::Progress(counter.totals()));
            }
        };
        thread::Builder::new().spawn_scoped(scope, report).map_err(|_| Stop::Memory)?;
        job(budget, &mut |event| tell(event))
    })
}
