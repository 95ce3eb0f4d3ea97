//! `shakey solve`, for a task with uncertain outcomes.

use std::sync::Arc;

use shakey::{Budget, Error, Event, PolicyOptions, PolicyOutcome, Problem, Report};

use crate::answer::Status;
use crate::arguments::Solve;
use crate::commands::Failed;
use crate::run::{Phase, Run};
use crate::{json, plan_file, solve};

pub fn solve(problem: &Problem, arguments: &Solve, run: &Run, budget: &mut Budget) -> Failed {
    let for_plans = [
        ("--optimal", arguments.optimal),
        ("--anytime", arguments.anytime),
        ("--plans", arguments.plans.is_some()),
        ("--bound", arguments.bound.is_some()),
        ("--search", arguments.search.is_some()),
        ("--heuristic", arguments.heuristic.is_some()),
        ("--weight", arguments.weight.is_some()),
        ("--trace", arguments.trace),
        ("--partial-order", arguments.partial_order),
    ];
    for (option, _) in for_plans.iter().filter(|(_, is_given)| *is_given) {
        problem.require_certain(&format!("`{option}`"))?;
    }
    let options = PolicyOptions { strong: arguments.strong, ..PolicyOptions::default() };
    let found = problem.solve_policy(&options, budget, &mut |event| match event {
        Event::Grounding => run.enter(Phase::Grounding),
        Event::Searching => run.enter(Phase::Searching),
        _ => {}
    });
    // A check hands this budget's last counts to the run.
    budget.check().ok();
    let found = found?;
    let outcome = Arc::new(found.outcome);
    run.state().policy = Some(Arc::clone(&outcome));
    run.report(problem.report(found.diagnostics));
    if let (Some(path), Some(policy)) = (&arguments.plan_file, outcome.policy())
        && let Err(error) = plan_file::replace(path, &format!("{}\n", policy.fields()))
    {
        run.state().plan_file_failed = true;
        let message = format!("cannot write the policy to {}: {error}", path.display());
        run.report(Report::error("unwritable", message));
    }
    match *outcome {
        PolicyOutcome::Stopped(stop, _) => Err(Error::Stopped(stop)),
        _ => solve::answer(run, outcome.status()),
    }
}

pub fn answer(outcome: &PolicyOutcome, run: &Run, status: Status) -> ! {
    let fields = || json::merge(outcome.fields(), solve::fields(&[], run));
    run.answer(status, fields, |out| write!(out, "{outcome}"))
}
