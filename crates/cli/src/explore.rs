//! `shakey explore`.

use std::fs::File;

use shakey::{Budget, Report};
use shakey_report::Subject;

use crate::answer::Status;
use crate::arguments::Explore;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};
use crate::{json, page};

pub fn explore(arguments: &Explore, run: &Run, budget: &mut Budget) -> Failed {
    let problem = load(&arguments.task, run, budget)?;
    run.enter(Phase::Searching);
    let space = problem.explore(arguments.max_states, budget)?;
    let mut status = Status::Ok;
    if let Some(path) = &arguments.dot
        && let Err(error) = File::create(path).and_then(|file| space.write_dot(file))
    {
        run.report(Report::error(
            "unwritable",
            format!("cannot write {}: {error}", path.display()),
        ));
        status = Status::Error;
    }
    page::write(problem, Subject::Exploration(&space), run);
    run.answer(status, || json::census(space.census()), |out| write!(out, "{space}"))
}
