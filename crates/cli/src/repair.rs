//! `shakey repair`.

use std::io::{self, Write};
use std::slice;

use serde_json::{Value, json};
use shakey::{Budget, Change, Plan, Repair, printable};

use crate::answer::Status;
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
    arguments.plan_file.iter().for_each(|path| solve::save(plan, path, run));
    let status = if run.state().plan_file_failed { Status::Error } else { Status::Solved };
    run.answer(status, || fields(&repair, plan, run), |out| write_diff(out, &repair, plan))
}

fn fields(repair: &Repair, plan: &Plan, run: &Run) -> Value {
    let line = |(change, step): &(Change, String)| json!({"change": name(*change), "step": step});
    let mut fields = solve::fields(slice::from_ref(plan), run);
    fields["kept"] = repair.kept().into();
    fields["added"] = repair.added().into();
    fields["removed"] = repair.removed().into();
    fields["replanned"] = repair.is_replanned.into();
    fields["reason"] = repair.fault.as_ref().map(ToString::to_string).into();
    fields["diff"] = repair.diff.iter().map(line).collect();
    fields
}

fn name(change: Change) -> &'static str {
    match change {
        Change::Kept => "kept",
        Change::Added => "added",
        Change::Removed => "removed",
        Change::MovedAway => "moved-away",
        Change::MovedHere => "moved-here",
    }
}

fn write_diff(out: &mut dyn Write, repair: &Repair, plan: &Plan) -> io::Result<()> {
    repair.fault.iter().try_for_each(|fault| writeln!(out, "; {fault}"))?;
    for (change, step) in &repair.diff {
        let (sign, remark) = match change {
            Change::Kept => (' ', ""),
            Change::Added => ('+', ""),
            Change::Removed => ('-', ""),
            Change::MovedAway => ('-', " ; moved"),
            Change::MovedHere => ('+', " ; moved"),
        };
        writeln!(out, "{sign} {}{remark}", printable(step))?;
    }
    let (kept, added, removed) = (repair.kept(), repair.added(), repair.removed());
    let how = if repair.is_replanned { "replanned: " } else { "" };
    writeln!(out, "; {how}{kept} kept, {added} added, {removed} removed; cost = {}", plan.cost)
}
