//! Loading a problem, and the calls on it that are not searches for a plan.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use pyo3::prelude::*;
use serde_json::json;
use shakey::{Budget, Error, Repair, Source, Status, Transition, Verdict, json};
use shakey_report::{Subject, page};

use crate::answer::{Answer, encode, exception};
use crate::job::run;
use crate::options::Limits;

#[pyclass(frozen, from_py_object, module = "_shakey.native")]
#[derive(Clone)]
pub struct Problem(pub Arc<shakey::Problem>);

#[pymethods]
impl Problem {
    #[staticmethod]
    fn load(py: Python, task: Task, limits: &Limits) -> PyResult<Self> {
        run(py, limits, |budget| task.load(budget).map(Self))
    }

    #[staticmethod]
    fn parse(py: Python, domain: &str, problem: &str, limits: &Limits) -> PyResult<Self> {
        run(py, limits, |budget| Ok(Self(shakey::Problem::parse(domain, problem, budget)?.into())))
    }

    fn determinised(&self, how: &str) -> PyResult<Self> {
        Ok(Self(self.0.determinised(how.parse().map_err(exception)?).into()))
    }
}

/// A problem, or the files to read it from under the limits of the job at hand.
#[derive(FromPyObject)]
pub enum Task {
    Files(PathBuf, PathBuf),
    Loaded(Problem),
}

impl Task {
    pub fn load(self, budget: &mut Budget) -> Result<Arc<shakey::Problem>, Error> {
        match self {
            Self::Files(domain, problem) => {
                Ok(shakey::Problem::load(domain, problem, budget)?.into())
            }
            Self::Loaded(problem) => Ok(problem.0),
        }
    }
}

/// A plan or a policy: its file, or its lines.
#[derive(FromPyObject)]
pub enum Text {
    File(PathBuf),
    Lines(Vec<String>),
}

impl Text {
    /// Diagnostics call lines by `name`.
    pub fn read(self, name: &str, budget: &mut Budget) -> Result<Source, Error> {
        match self {
            Self::File(path) => shakey::read(path, budget),
            Self::Lines(lines) => Ok(Source::new(name, lines.join("\n"))),
        }
    }
}

#[pyfunction]
pub fn check(py: Python, task: Task, limits: &Limits) -> PyResult<Answer> {
    run(py, limits, |budget| Ok(Answer::of_report(Status::Ok, task.load(budget)?.check(budget)?)))
}

#[pyfunction]
pub fn check_files(
    py: Python,
    domain: PathBuf,
    problem: Option<PathBuf>,
    limits: &Limits,
) -> PyResult<Answer> {
    run(py, limits, |budget| {
        Ok(Answer::of_report(Status::Ok, shakey::check(&domain, problem.as_deref(), budget)?))
    })
}

#[pyfunction]
pub fn validate(
    py: Python,
    task: Task,
    plan: Text,
    trace: bool,
    limits: &Limits,
) -> PyResult<Answer> {
    run(py, limits, |budget| {
        let (problem, mut steps) = (task.load(budget)?, Vec::new());
        let mut record = |step| steps.push(json::transition(&step));
        let observer = trace.then_some(&mut record as &mut dyn FnMut(Transition));
        let validation = problem.validate(plan.read("plan", budget)?, observer, budget)?;
        let verdict = &validation.verdict;
        let mut fields = json::merge(json::validation(&validation), json!({"trace": steps}));
        if let Verdict::Valid { cost, .. } = verdict {
            fields["exact_cost"] = cost.0.to_string().into();
        }
        let reports = [problem.warnings().clone(), validation.report.clone()];
        let answer = Answer::new(verdict.status(), fields, &reports, &validation);
        Ok(answer.with_page(move |budget| page(&problem, Subject::Validation(&validation), budget)))
    })
}

#[pyfunction]
pub fn explain(py: Python, task: Task, limits: &Limits) -> PyResult<Answer> {
    run(py, limits, |budget| {
        let problem = task.load(budget)?;
        let explained = problem.explain(budget)?;
        let answer = Answer::new(
            explained.status(),
            json::explained(&explained, problem.sources()),
            &[problem.warnings().clone()],
            explained.text(problem.sources()),
        );
        Ok(answer.with_page(move |budget| page(&problem, Subject::Explanation(&explained), budget)))
    })
}

#[pyfunction]
pub fn repair(py: Python, task: Task, plan: Text, limits: &Limits) -> PyResult<Answer> {
    run(py, limits, |budget| {
        let (problem, plan) = (task.load(budget)?, plan.read("plan", budget)?);
        let read = budget.elapsed();
        Ok(repaired(&problem.repair(plan, budget)?, &problem, read, budget))
    })
}

/// The answer for a repair that began when `budget` had run for `start`.
pub fn repaired(
    repair: &Repair,
    problem: &shakey::Problem,
    start: Duration,
    budget: &Budget,
) -> Answer {
    let status = if repair.plan.is_some() { Status::Solved } else { Status::Unsolvable };
    let mut fields = json::merge(json::plans(repair.plan.as_slice(), false), json::repair(repair));
    fields["stats"] = json::stats(budget, [start, Duration::ZERO, budget.elapsed() - start]);
    Answer::new(status, fields, &[problem.warnings().clone(), repair.report.clone()], repair)
}

#[pyfunction]
pub fn partial_order(py: Python, task: Task, plan: Text, limits: &Limits) -> PyResult<String> {
    run(py, limits, |budget| {
        Ok(encode(task.load(budget)?.partial_order(plan.read("plan", budget)?, budget)?))
    })
}

#[pyfunction]
pub fn reachable_steps(py: Python, task: Task, limits: &Limits) -> PyResult<Vec<String>> {
    run(py, limits, |budget| task.load(budget)?.reachable_steps(budget))
}

#[pyfunction]
pub fn ground(py: Python, task: Task, format: &str, limits: &Limits) -> PyResult<String> {
    run(py, limits, |budget| {
        let (problem, mut text, mut rest) = (task.load(budget)?, Vec::new(), Vec::new());
        let task = problem.ground(budget)?;
        let written = match format {
            "text" => task.write_text(&mut text, budget)?,
            "sas" => task.write_sas(&mut text, budget)?,
            "pddl" => task.write_pddl(&mut text, &mut rest, budget)?,
            _ => return Err(Error::Options(format!("there is no format called `{format}`"))),
        };
        written.expect("a vector takes any text");
        text.append(&mut rest);
        Ok(String::from_utf8_lossy(&text).into_owned())
    })
}
