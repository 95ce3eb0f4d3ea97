//! `shakey explore`.

use std::fs::File;

use shakey::{Budget, Status, json};
use shakey_report::Subject;

use crate::arguments::Explore;
use crate::commands::{Failed, load};
use crate::page;
use crate::run::{Phase, Run};

pub fn explore(arguments: &Explore, run: &Run, budget: &mut Budget) -> Failed {
    let problem = load(&arguments.task, run, budget)?;
    run.enter(Phase::Searching);
    let space = problem.explore(arguments.max_states, budget)?;
    if let Some(path) = &arguments.dot
        && let Err(error) = File::create(path).and_then(|file| space.write_dot(file))
    {
        run.unsaved("the graph", path, error);
    }
    page::write(problem, Subject::Exploration(&space), run);
    run.answer(Status::Ok, || json::census(space.census()), |out| write!(out, "{space}"))
}
