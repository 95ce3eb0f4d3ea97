//! Runs the command that was asked for; `check` and `validate` are here.

use std::convert::Infallible;
use std::io::{self, Write};
use std::path::Path;

use serde_json::json;
use shakey::{Budget, Error, Limits, Problem, Status, Transition, json};
use shakey_report::Subject;

use crate::arguments::{Command, Task};
use crate::explain::explain;
use crate::explore::explore;
use crate::ground::ground;
use crate::monitor::monitor;
use crate::repair::repair;
use crate::run::{Phase, Run};
use crate::simulate::simulate;
use crate::solve::solve;
use crate::trace::partial_order_text;
use crate::{manuals, page, policy};

/// A command that succeeds does not return.
pub type Failed = Result<Infallible, Error>;

pub fn execute(command: Command, limits: &Limits, run: &Run, budget: &mut Budget) -> Failed {
    match command {
        Command::Solve(arguments) => solve(arguments, run, budget),
        Command::Validate { task, plan, trace, partial_order, .. } => {
            validate(&task, &plan, trace, partial_order, run, budget)
        }
        Command::Check { domain, problem } => check(&domain, problem.as_deref(), run, budget),
        Command::Ground(arguments) => ground(&arguments, run, budget),
        Command::Repair(arguments) => repair(&arguments, run, budget),
        Command::Monitor(arguments) => monitor(&arguments, limits, run, budget),
        Command::Simulate(arguments) => simulate(&arguments, run, budget),
        Command::Explore(arguments) => explore(&arguments, run, budget),
        Command::Explain { task, .. } => explain(&task, run, budget),
        Command::Completions { shell } => manuals::completions(shell, run),
        Command::Man { into } => manuals::man(into.as_deref(), run),
    }
}

/// The problem is never freed, since the process is about to end.
pub fn load(task: &Task, run: &Run, budget: &mut Budget) -> Result<&'static Problem, Error> {
    let problem = Problem::load(&task.domain, &task.problem, budget)?;
    run.report(problem.warnings().clone());
    run.enter(Phase::Checking);
    Ok(Box::leak(Box::new(problem)))
}

fn check(domain: &Path, problem: Option<&Path>, run: &Run, budget: &mut Budget) -> Failed {
    let report = shakey::check(domain, problem, budget)?;
    let summary = match report.diagnostics.len() {
        0 => "ok".to_owned(),
        1 => "ok, with 1 warning".to_owned(),
        count => format!("ok, with {count} warnings"),
    };
    run.report(report);
    run.answer(Status::Ok, || json!({}), |out| writeln!(out, "{summary}"))
}

fn validate(
    task: &Task,
    plan: &Path,
    trace: bool,
    partial_order: bool,
    run: &Run,
    budget: &mut Budget,
) -> Failed {
    let problem = load(task, run, budget)?;
    let plan = shakey::read(plan, budget)?;
    if problem.is_policy(&plan) {
        policy::refuse(problem, &[("--trace", trace), ("--partial-order", partial_order)])?;
        return policy::validate(problem, plan, run, budget);
    }
    let to_relax = partial_order.then(|| plan.clone());
    let mut steps = Vec::new();
    let mut record = |transition| steps.push(transition);
    let observer = trace.then_some(&mut record as &mut dyn FnMut(Transition));
    let validation = problem.validate(plan, observer, budget)?;
    page::write(problem, Subject::Validation(&validation), run);
    run.report(validation.report.clone());
    let (status, mut fields) = (validation.verdict.status(), json::validation(&validation));
    let to_relax = to_relax.filter(|_| status == Status::Valid);
    let order = to_relax.map(|plan| problem.partial_order(plan, budget)).transpose()?;
    let fields = || {
        if let Some(order) = &order {
            fields["partial_order"] = json!(order);
        }
        if trace {
            fields["trace"] = steps.iter().map(json::transition).collect();
        }
        fields
    };
    run.answer(status, fields, |out| {
        steps.iter().zip(1..).try_for_each(|(step, number)| write_transition(out, number, step))?;
        order.iter().try_for_each(|order| write!(out, "{}", partial_order_text(order)))?;
        writeln!(out, "{validation}")
    })
}

fn write_transition(out: &mut dyn Write, number: usize, step: &Transition) -> io::Result<()> {
    writeln!(out, "step {number}: {}", step.action)?;
    let Transition { preconditions, deletes, adds, values, state, cost, .. } = step;
    let line = |name: &str, items: &[String]| {
        format!("  {name:8}{}", if items.is_empty() { "-".to_owned() } else { items.join(" ") })
    };
    for (name, items) in [("needs", preconditions), ("deletes", deletes), ("adds", adds)] {
        writeln!(out, "{}", line(name, items))?;
    }
    values.iter().try_for_each(|value| writeln!(out, "  {:8}{value}", "sets"))?;
    writeln!(out, "{}", line("state", state))?;
    writeln!(out, "  {:8}{cost}", "cost")
}
