//! `shakey explain`.

use shakey::{Budget, json};
use shakey_report::Subject;

use crate::arguments::Task;
use crate::commands::{Failed, load};
use crate::page;
use crate::run::{Phase, Run};

pub fn explain(task: &Task, run: &Run, budget: &mut Budget) -> Failed {
    let problem = load(task, run, budget)?;
    run.enter(Phase::Searching);
    let explained = problem.explain(budget)?;
    page::write(problem, Subject::Explanation(&explained), run);
    let sources = problem.sources();
    run.answer(
        explained.status(),
        || json::explained(&explained, sources),
        |out| write!(out, "{}", explained.text(sources)),
    )
}
