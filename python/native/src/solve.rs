//! Searches for plans, awaited or in the background.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::json;
use shakey::{Budget, Error, Event, Outcome, Plan, SolveOptions, Solved, Stop, json};
use shakey_report::{Recording, Subject, page};

use crate::answer::{Answer, encode, exception};
use crate::job::{bug, run, wait, worker};
use crate::options::Options;
use crate::policy;
use crate::problem::Task;

type Observer<'a> = dyn FnMut(Event) + Send + 'a;

#[pyfunction]
pub fn solve(py: Python, task: Task, options: &Options) -> PyResult<Answer> {
    let answer = run(py, &options.limits, |budget| load_and_solve(task, options, budget, |_| {}));
    options.reraise(py).and(answer)
}

/// A search that runs on while its plans are taken.
#[pyclass(frozen, module = "_shakey.native")]
pub struct Search {
    options: Options,
    plans: Mutex<Receiver<String>>,
    worker: Mutex<Option<JoinHandle<Result<Answer, Error>>>>,
}

#[pymethods]
impl Search {
    #[new]
    fn new(task: Task, options: &Options) -> PyResult<Self> {
        let ((sender, plans), shared) = (channel(), options.clone());
        let found = move |plan: &Plan| drop(sender.send(encode(json::plan(plan))));
        let work = move || load_and_solve(task, &shared, &mut shared.limits.start(), found);
        let worker = worker().spawn(work).map_err(|_| exception(Stop::Memory.into()))?;
        Ok(Self { options: options.clone(), plans: plans.into(), worker: Some(worker).into() })
    }

    /// Waits for the next plan; `None` once the search has ended.
    fn next_plan(&self, py: Python) -> PyResult<Option<String>> {
        py.detach(|| wait(&self.plans.lock().unwrap_or_else(PoisonError::into_inner)))
            .inspect_err(|_| self.cancel())
    }

    fn cancel(&self) {
        self.options.limits.0.cancel.store(true, Relaxed);
    }

    /// Waits for the search to end. Only the first call gets its answer.
    fn join(&self, py: Python) -> PyResult<Option<Answer>> {
        let ended = py.detach(|| {
            // A heuristic can bring the worker itself here, if only by a garbage collection.
            let is_other = |it: &mut JoinHandle<_>| it.thread().id() != thread::current().id();
            let worker =
                self.worker.lock().unwrap_or_else(PoisonError::into_inner).take_if(is_other)?;
            Some(worker.join().unwrap_or_else(|panic| Err(bug(&*panic))))
        });
        self.options.reraise(py)?;
        ended.transpose().map_err(exception)
    }
}

fn load_and_solve(
    task: Task,
    options: &Options,
    budget: &mut Budget,
    found: impl FnMut(&Plan) + Send,
) -> Result<Answer, Error> {
    let problem = match task.load(budget) {
        Ok(problem) => problem,
        // A search reports a limit as its status, however early it comes.
        Err(error @ Error::Stopped(_)) => {
            let stats = json::stats(budget, [budget.elapsed(), Duration::ZERO, Duration::ZERO]);
            let (status, report) = (error.status(), error.into_report());
            let text = report.to_string();
            return Ok(Answer::new(status, json!({"stats": stats}), &[report], text));
        }
        Err(error) => return Err(error),
    };
    if problem.is_uncertain() && !options.are_for_plans() {
        return policy::solve(problem, options, budget);
    }
    answer(Arc::clone(&problem), &options.solve, budget, found, |options, budget, observe| {
        problem.solve(options, budget, observe)
    })
}

/// Runs `search` on `problem`, and shows each plan to `found`.
pub fn answer(
    problem: Arc<shakey::Problem>,
    options: &SolveOptions,
    budget: &mut Budget,
    mut found: impl FnMut(&Plan) + Send,
    search: impl FnOnce(&SolveOptions, &mut Budget, &mut Observer) -> Result<Solved, Error>,
) -> Result<Answer, Error> {
    let (parse_time, mut recording, mut steps) = (budget.elapsed(), Recording::default(), vec![]);
    let trace = if options.trace > 0 { options.trace.max(Recording::STEPS) } else { 0 };
    let solved =
        search(&SolveOptions { trace, ..options.clone() }, budget, &mut |event| match event {
            Event::Plan(plan) => found(plan),
            Event::Step(step) => {
                recording.push(step);
                steps.extend((steps.len() < options.trace).then(|| json!(step)));
            }
            _ => {}
        })?;

    let (status, several) = (solved.outcome.status(), options.plans.is_some());
    let shown = match &solved.outcome {
        Outcome::Solved(best) if !several => std::slice::from_ref(best),
        _ => &solved.plans,
    };
    let mut text = shakey::plans_text(shown, status);
    let mut reports = vec![problem.warnings().clone(), problem.report(solved.diagnostics.clone())];
    if let Outcome::Stopped(stop) = solved.outcome {
        let report = Error::from(stop).into_report();
        text = report.to_string();
        reports.push(report);
    }
    let others = json!({
        "lower_bound": solved.lower_bound.map(json::number),
        "upper_bound": solved.upper_bound.map(json::number),
        "partial_order": solved.partial_order,
        "trace": steps,
        "stats": json::stats(budget, [parse_time, solved.ground_time, solved.search_time]),
    });
    let answer =
        Answer::new(status, json::merge(json::plans(shown, several), others), &reports, text);
    let (method, counts) = (options.search, budget.totals());
    Ok(answer.with_page(move |budget| {
        let (solved, recording) = (&solved, &recording);
        page(&problem, Subject::Search { solved, method, recording, counts }, budget)
    }))
}
