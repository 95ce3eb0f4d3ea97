//! `shakey solve` and `shakey validate`, for a task with uncertain outcomes.

use std::sync::Arc;

use shakey::{Budget, Error, Event, PolicyOptions, PolicyOutcome, Problem, Source, Status, json};
use shakey_report::Subject;

use crate::arguments::Solve;
use crate::commands::Failed;
use crate::run::{Phase, Run};
use crate::{page, solve};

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
    refuse(problem, &for_plans)?;
    let options = PolicyOptions { strong: arguments.strong, ..PolicyOptions::default() };
    let found = problem.solve_policy(&options, budget, &mut |event| match event {
        Event::Grounding => run.enter(Phase::Grounding),
        Event::Searching => run.enter(Phase::Searching),
        Event::Policy(policy) => keep(PolicyOutcome::Solved(policy.clone()), arguments, run),
        _ => {}
    });
    // A check hands this budget's last counts to the run.
    budget.check().ok();
    let found = found?;
    keep(found.outcome.clone(), arguments, run);
    run.report(problem.report(found.diagnostics));
    page::write(problem, Subject::PolicySearch(&found.outcome), run);
    match found.outcome {
        PolicyOutcome::Stopped(stop, _) => Err(Error::Stopped(stop)),
        outcome => solve::answer(run, outcome.status()),
    }
}

/// Leaves `outcome` where the watchdog finds it, and saves its policy if that is wanted.
fn keep(outcome: PolicyOutcome, arguments: &Solve, run: &Run) {
    let outcome = Arc::new(outcome);
    run.state().policy = Some(Arc::clone(&outcome));
    if let (Some(path), Some(policy)) = (&arguments.plan_file, outcome.policy()) {
        run.save("the policy", path, format_args!("{}\n", policy.fields()));
    }
}

pub fn validate(problem: &Problem, file: Source, run: &Run, budget: &mut Budget) -> Failed {
    let validation = problem.validate_policy(file, budget)?;
    page::write(problem, Subject::PolicyValidation(&validation), run);
    run.report(validation.report.clone());
    run.answer(validation.status, || validation.fields(), |out| write!(out, "{validation}"))
}

/// An error for the first of these options, which are about plans, that is given.
pub fn refuse(problem: &Problem, options: &[(&str, bool)]) -> Result<(), Error> {
    let mut given = options.iter().filter(|(_, is_given)| *is_given);
    given.try_for_each(|(option, _)| problem.require_certain(&format!("`{option}`")))
}

pub fn answer(outcome: &PolicyOutcome, run: &Run, status: Status) -> ! {
    let fields = || json::merge(outcome.fields(), solve::fields(&[], run));
    run.answer(status, fields, |out| write!(out, "{outcome}"))
}
