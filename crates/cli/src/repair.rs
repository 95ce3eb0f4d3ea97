//! `shakey repair`.

use std::slice;

use shakey::Budget;

use crate::answer::Status;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};
use crate::{arguments, json, solve};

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
    arguments.plan_file.iter().for_each(|path| solve::save(plan, path, run));
    let status = if run.state().plan_file_failed { Status::Error } else { Status::Solved };
    let fields = || json::merge(solve::fields(slice::from_ref(plan), run), json::repair(&repair));
    run.answer(status, fields, |out| write!(out, "{repair}"))
}
