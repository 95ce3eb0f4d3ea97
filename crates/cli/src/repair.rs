//! `shakey repair`.

use std::slice;

use shakey::{Budget, Status, json};

use crate::commands::{Failed, load};
use crate::run::{Phase, Run};
use crate::{arguments, solve};

pub fn repair(arguments: &arguments::Repair, run: &Run, budget: &mut Budget) -> Failed {
    let problem = load(&arguments.task, run, budget)?;
    let old = shakey::read(&arguments.plan, budget)?;
    run.enter(Phase::Searching);
    let repair = problem.repair(old, budget);
    // A check hands this budget's last counts to the run.
    budget.check().ok();
    let repair = repair?;
    run.report(repair.report.clone());
    let Some(plan) = &repair.plan else { solve::answer(run, Status::Unsolvable) };
    arguments.plan_file.iter().for_each(|path| run.save("the plan", path, plan));
    let fields = || json::merge(solve::fields(slice::from_ref(plan), run), json::repair(&repair));
    run.answer(Status::Solved, fields, |out| write!(out, "{repair}"))
}
