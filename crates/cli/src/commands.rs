//! Runs the command that was asked for; `check` and `validate` are here.

use std::convert::Infallible;
use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};
use shakey::{Budget, Error, History, Limits, Problem, Transition, Unmet, Validation, Verdict};
use shakey_report::Subject;

use crate::answer::Status;
use crate::arguments::{Command, Task};
use crate::explain::explain;
use crate::explore::explore;
use crate::ground::ground;
use crate::monitor::monitor;
use crate::repair::repair;
use crate::run::{Phase, Run};
use crate::solve::solve;
use crate::trace::partial_order_text;
use crate::{json, page};

/// A command that succeeds does not return.
pub type Failed = Result<Infallible, Error>;

pub fn execute(command: Command, limits: &Limits, run: &Run, budget: &mut Budget) -> Failed {
    match command {
        Command::Solve(arguments) => solve(arguments, run, budget),
        Command::Validate { task, plan, trace, partial_order, .. } => {
            validate(&task, &plan, trace, partial_order, run, budget)
        }
        Command::Check { domain, problem } => check(&domain, problem.as_deref(), run, budget),
        Command::Ground { task, format, stats } => ground(&task, format, stats, run, budget),
        Command::Repair(arguments) => repair(&arguments, run, budget),
        Command::Monitor(arguments) => monitor(&arguments, limits, run, budget),
        Command::Explore(arguments) => explore(&arguments, run, budget),
        Command::Explain { task, .. } => explain(&task, run, budget),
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
    let to_relax = partial_order.then(|| plan.clone());
    let mut steps = Vec::new();
    let mut record = |transition| steps.push(transition);
    let observer = trace.then_some(&mut record as &mut dyn FnMut(Transition));
    let validation = problem.validate(plan, observer, budget)?;
    page::write(problem, Subject::Validation(&validation), run);
    let Validation { verdict, report } = validation;
    run.report(report);
    let (status, summary, mut fields) = match verdict {
        Verdict::Valid { cost } => {
            (Status::Valid, format!("valid: cost {cost}"), json!({"cost": json::number(cost)}))
        }
        Verdict::Invalid { step, unmet, message } => {
            let undone_by = |unmet: &Unmet| match unmet.history {
                History::UndoneBy(index) => Some(index + 1),
                History::NeverHeld | History::Unknown => None,
            };
            let fields = json!({
                "step": step.map(|index| index + 1),
                "unmet": unmet.iter().map(|unmet| &*unmet.text).collect::<Value>(),
                "undone_by": unmet.iter().map(undone_by).collect::<Value>(),
                "message": message,
            });
            let lines: Vec<_> = message.lines().map(shakey::printable).collect();
            (Status::Invalid, format!("invalid: {}", lines.join("\n")), fields)
        }
    };
    let to_relax = to_relax.filter(|_| status == Status::Valid);
    let order = to_relax.map(|plan| problem.partial_order(plan, budget)).transpose()?;
    let fields = || {
        if let Some(order) = &order {
            fields["partial_order"] = json!(order);
        }
        if trace {
            fields["trace"] = steps.iter().map(transition_json).collect();
        }
        fields
    };
    run.answer(status, fields, |out| {
        steps.iter().zip(1..).try_for_each(|(step, number)| write_transition(out, number, step))?;
        order.iter().try_for_each(|order| write!(out, "{}", partial_order_text(order)))?;
        writeln!(out, "{summary}")
    })
}

fn transition_json(step: &Transition) -> Value {
    json!({
        "action": step.action,
        "preconditions": step.preconditions,
        "deletes": step.deletes,
        "adds": step.adds,
        "state": step.state,
        "cost": json::number(step.cost),
    })
}

fn write_transition(out: &mut dyn Write, number: usize, step: &Transition) -> io::Result<()> {
    writeln!(out, "step {number}: {}", step.action)?;
    let Transition { preconditions, deletes, adds, state, cost, .. } = step;
    for (name, items) in
        [("needs", preconditions), ("deletes", deletes), ("adds", adds), ("state", state)]
    {
        let items = if items.is_empty() { "-".to_owned() } else { items.join(" ") };
        writeln!(out, "  {name:8}{items}")?;
    }
    writeln!(out, "  {:8}{cost}", "cost")
}
