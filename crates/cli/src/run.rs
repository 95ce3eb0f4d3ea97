//! What is known about the run so far. Either the command or the watchdog turns it into an answer.

use std::collections::BTreeSet;
use std::io::{IsTerminal, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use shakey::record::PartialOrder;
use shakey::{Budget, Limits, LowerBound, Number, Plan, PolicyOutcome, Report};

/// Shared by all threads.
pub struct Run {
    pub budget: Budget,
    pub json: bool,
    pub is_solving: bool,
    pub cancel: Arc<AtomicBool>,
    /// The operating system's limit on CPU time has passed.
    pub out_of_cpu_time: Arc<AtomicBool>,
    state: Mutex<State>,
}

#[derive(Default)]
pub struct State {
    pub phase: Phase,
    phase_start: Duration,
    spent: [Duration; 5],
    /// The best plan so far or, if several are wanted, all of them.
    pub plans: Vec<Plan>,
    pub wants_several: bool,
    /// How the search for a policy ended.
    pub policy: Option<Arc<PolicyOutcome>>,
    /// The lower and the upper bound on the metric.
    pub bounds: [Option<Number>; 2],
    /// Stands in for those if the watchdog answers while the search is still running.
    pub proving: Option<LowerBound>,
    /// What could not be written to its file.
    pub unsaved: BTreeSet<&'static str>,
    /// The page that `--report` asks for, until it is written.
    pub page: Option<PathBuf>,
    pub is_for_an_editor: bool,
    pub wants_order: bool,
    pub partial_order: Option<PartialOrder>,
    pub steps_printed: usize,
    /// Diagnostics that wait for the JSON answer.
    pub reports: Vec<Report>,
    /// Who has begun to answer, and when.
    pub answering: Option<(std::thread::ThreadId, Duration)>,
    shows_progress: bool,
}

impl State {
    /// Whether there is a plan that still lacks the partial order that was asked for.
    pub fn owes_an_order(&self) -> bool {
        self.wants_order && !self.plans.is_empty() && self.partial_order.is_none()
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Reading,
    Grounding,
    Searching,
    Checking,
    /// Waiting for input, with no progress to show.
    Listening,
}

impl Run {
    pub fn bounds(&self) -> [Option<Number>; 2] {
        let state = self.state();
        let ([lower, upper], proving) = (state.bounds, state.proving.as_ref());
        [lower.or_else(|| proving?.get()), upper.or_else(|| proving?.upper())]
    }

    /// Starts the clock. The run lasts as long as the process.
    pub fn start(limits: Limits, json: bool, is_solving: bool) -> &'static Self {
        Box::leak(Box::new(Self {
            cancel: Arc::clone(&limits.cancel),
            budget: Budget::new(limits),
            json,
            is_solving,
            out_of_cpu_time: Arc::default(),
            state: Mutex::default(),
        }))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn is_out_of_cpu_time(&self) -> bool {
        self.out_of_cpu_time.load(Relaxed)
    }

    pub fn enter(&self, phase: Phase) {
        let (mut state, now) = (self.state(), self.budget.elapsed());
        let (left, spent) = (state.phase as usize, now.saturating_sub(state.phase_start));
        state.spent[left] += spent;
        (state.phase, state.phase_start) = (phase, now);
    }

    /// The time spent in `phase` so far.
    pub fn time_in(&self, phase: Phase) -> Duration {
        let state = self.state();
        let running = self.budget.elapsed().saturating_sub(state.phase_start);
        state.spent[phase as usize] + if state.phase == phase { running } else { Duration::ZERO }
    }

    /// Prints diagnostics now, or keeps them for the JSON answer.
    pub fn report(&self, report: Report) {
        if self.json {
            self.state().reports.push(report);
        } else if self.state().is_for_an_editor {
            // If this fails, so will the answer, which says so.
            crate::editor::write_diagnostics(&report, std::io::stdout()).ok();
        } else if !report.diagnostics.is_empty() {
            let text = report.render(has_colour());
            self.show_progress(None);
            to_stderr(&text);
        }
    }

    /// Replaces the progress line, or removes it.
    pub fn show_progress(&self, line: Option<&str>) {
        let mut state = self.state();
        let line = line.filter(|_| state.answering.is_none() && state.steps_printed == 0);
        if std::mem::replace(&mut state.shows_progress, line.is_some()) || line.is_some() {
            // Wrapping is off meanwhile, so that a narrow terminal cuts the line instead.
            to_stderr(&format!("\r\x1b[2K\x1b[?7l{}\x1b[?7h", line.unwrap_or_default()));
        }
    }
}

fn has_colour() -> bool {
    std::io::stderr().is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
}

/// A failure to write there has nowhere to be reported.
pub fn to_stderr(text: &str) {
    std::io::stderr().write_all(text.as_bytes()).ok();
}
