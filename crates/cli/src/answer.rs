//! Ends the run: one result on standard output, and an exit code.

use std::io::{self, BufWriter, Write};
use std::thread;

use serde::Serialize;
use serde_json::json;
use shakey::{Error, Report, Status, Stop, json};

use crate::run::{Run, to_stderr};
use crate::{page, solve};

impl Run {
    /// Prints `fields` as JSON, or else calls `text`, and exits.
    pub fn answer<T: Serialize>(
        &self,
        status: Status,
        fields: impl FnOnce() -> T,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> ! {
        self.claim_the_answer();
        let is_unsaved = status.code() == 0 && !self.state().unsaved.is_empty();
        let status = if is_unsaved { Status::Error } else { status };
        let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
        let written =
            if self.json { self.write_json(&mut out, status, fields()) } else { text(&mut out) };
        written.and_then(|()| out.flush()).unwrap_or_else(|error| unwritable(&error, status));
        exit(status)
    }

    /// Writes one object on one line. After a trace it is open already, and so is the list of steps.
    fn write_json(
        &self,
        mut out: impl Write,
        status: Status,
        fields: impl Serialize,
    ) -> io::Result<()> {
        let reports = std::mem::take(&mut self.state().reports);
        let (answer, has_trace) =
            (json::answer(status, fields, &reports), self.state().steps_printed > 0);
        match has_trace {
            true => write!(out, "],{}", &serde_json::to_string(&answer)?[1..])?,
            false => serde_json::to_writer(&mut out, &answer)?,
        }
        writeln!(out)
    }

    /// Answers with `error`, or with the best plan if there is one and only a limit was reached.
    pub fn fail(&self, error: Error) -> ! {
        self.claim_the_answer();
        if matches!(error, Error::Stopped(_)) {
            page::give_up(self);
        }
        let verdict = self.state().policy.as_ref().map(|outcome| outcome.status());
        let (status, report) = match error {
            Error::Stopped(_)
                if let Some(done @ (Status::Solved | Status::Unsolvable)) = verdict =>
            {
                (done, Report::default())
            }
            Error::Stopped(stop) if !self.state().plans.is_empty() => {
                let owes_an_order = self.state().owes_an_order();
                (
                    Status::Solved,
                    if owes_an_order { solve::no_order(stop) } else { Report::default() },
                )
            }
            Error::Stopped(stop) => {
                let (status, code, stop) = self.stopped(stop);
                let bound = match self.bounds() {
                    [Some(cost), _] => Some(format!("; no plan costs less than {cost}")),
                    [_, value] => value.map(|it| format!("; no plan is worth more than {it}")),
                };
                (status, Report::error(code, format!("{stop}{}", bound.unwrap_or_default())))
            }
            error => (error.status(), error.into_report()),
        };
        self.report(report);
        if self.is_solving {
            solve::answer(self, status)
        }
        self.answer(status, || json!({}), |_| Ok(()))
    }

    /// What `stop` means here, where the limit on CPU time arrives as an interruption.
    pub fn stopped(&self, stop: Stop) -> (Status, &'static str, Stop) {
        let stop = if self.is_out_of_cpu_time() { Stop::Time } else { stop };
        let status = Status::from(stop);
        let code = if status == Status::InternalError { "bug" } else { status.name() };
        (status, code, stop)
    }

    /// Only one thread may answer. Any other waits here for the process to end.
    fn claim_the_answer(&self) {
        let me = thread::current().id();
        let (first, _) = *self.state().answering.get_or_insert((me, self.budget.elapsed()));
        if first != me {
            loop {
                thread::park();
            }
        }
        self.show_progress(None);
    }
}

/// Ends a run that cannot write to standard output, and would otherwise end with `status`.
pub fn unwritable(error: &io::Error, status: Status) -> ! {
    // A reader that leaves early, such as `head`, has all that it wants.
    if error.kind() == io::ErrorKind::BrokenPipe {
        exit(status)
    }
    to_stderr(&format!("error: cannot write to standard output: {error}\n"));
    exit(Status::Error)
}

/// Exits at once: other threads may hold locks that an orderly exit would wait for.
pub fn exit(status: Status) -> ! {
    signal_hook::low_level::exit(status.code())
}
