//! Tasks with uncertain outcomes.

use std::sync::Arc;

use pyo3::prelude::*;
use shakey::{Budget, Error, Problem, SimulateOptions, json};
use shakey_report::{Subject, page};

use crate::answer::Answer;
use crate::job::run;
use crate::options::{Argument, Limits, Options, count, read};
use crate::problem::{Task, Text};

pub fn solve(
    problem: Arc<Problem>,
    options: &Options,
    budget: &mut Budget,
) -> Result<Answer, Error> {
    let parse_time = budget.elapsed();
    let found = problem.solve_policy(&options.policy, budget, &mut |_| {})?;
    let (outcome, times) = (found.outcome, [parse_time, found.ground_time, found.search_time]);
    let mut fields = outcome.fields();
    fields["stats"] = json::stats(budget, times);
    let reports = [problem.warnings().clone(), problem.report(found.diagnostics)];
    let answer = Answer::new(outcome.status(), fields, &reports, &outcome);
    Ok(answer.with_page(move |budget| page(&problem, Subject::PolicySearch(&outcome), budget)))
}

#[pyfunction]
pub fn validate_policy(py: Python, task: Task, policy: Text, limits: &Limits) -> PyResult<Answer> {
    run(py, limits, |budget| {
        let problem = task.load(budget)?;
        let checked = problem.validate_policy(policy.read("policy", budget)?, budget)?;
        let reports = [problem.warnings().clone(), checked.report.clone()];
        let answer = Answer::new(checked.status, checked.fields(), &reports, &checked);
        Ok(answer
            .with_page(move |budget| page(&problem, Subject::PolicyValidation(&checked), budget)))
    })
}

/// `counts` are the number of trials, the seed and the most steps.
#[pyfunction]
pub fn simulate(
    py: Python,
    task: Task,
    policy: Option<Text>,
    replan: bool,
    counts: (Argument, Argument, Argument),
    limits: &Limits,
) -> PyResult<Answer> {
    let (usual, (trials, seed, max_steps)) = (SimulateOptions::default(), counts);
    let trials = read("trials", trials, count)?.unwrap_or(usual.trials);
    let seed = read("seed", seed, count)?.unwrap_or(usual.seed);
    let max_steps = read("max_steps", max_steps, count)?.unwrap_or(usual.max_steps);
    run(py, limits, |budget| {
        let problem = task.load(budget)?;
        let policy = policy.map(|policy| policy.read("policy", budget)).transpose()?;
        let options = SimulateOptions { trials, seed, max_steps, policy, replan };
        let done = problem.simulate(&options, budget)?;
        Ok(Answer::new(done.status(), done.fields(), &[problem.warnings().clone()], done))
    })
}
