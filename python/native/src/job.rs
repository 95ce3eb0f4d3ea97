//! Long calls, which leave the interpreter free and end on Ctrl-C.
//!
//! Python handles a signal only when its main thread asks for it. So a job runs on a thread of its
//! own, while the caller waits and asks.

use std::any::Any;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, channel};
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use shakey::{Budget, Error, Stop};

use crate::answer::exception;
use crate::options::Limits;

const POLL: Duration = Duration::from_millis(20);

/// Runs `job` under `limits`. An exception from a signal handler cancels it, and is passed on.
pub fn run<T: Send>(
    py: Python,
    limits: &Limits,
    job: impl FnOnce(&mut Budget) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let result = py.detach(|| {
        thread::scope(|scope| {
            let (running, ended) = channel::<()>();
            let work = move || {
                let _running = running;
                job(&mut limits.start())
            };
            let Ok(worker) = worker().spawn_scoped(scope, work) else {
                return Ok(Err(Stop::Memory.into()));
            };
            let waited = wait(&ended).inspect_err(|_| limits.0.cancel.store(true, Relaxed));
            let result = worker.join().unwrap_or_else(|panic| Err(bug(&*panic)));
            waited.map(|_| result)
        })
    });
    result?.map_err(exception)
}

/// A thread with the stack that the command's main thread has.
pub fn worker() -> thread::Builder {
    thread::Builder::new().stack_size(8 << 20)
}

/// The next message, or `None` once the sender is gone. The caller must be detached from Python.
pub fn wait<T>(messages: &Receiver<T>) -> PyResult<Option<T>> {
    loop {
        match messages.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) => {
                Python::try_attach(|py| py.check_signals()).transpose()?;
            }
            received => return Ok(received.ok()),
        }
    }
}

pub fn bug(panic: &(dyn Any + Send)) -> Error {
    let message = panic.downcast_ref::<String>().map(String::as_str);
    Error::Internal(message.or(panic.downcast_ref().copied()).unwrap_or("a panic").into())
}
