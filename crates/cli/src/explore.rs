//! `shakey explore`.

use std::fs::File;
use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use shakey::record::Census;
use shakey::{Budget, Report};
use shakey_report::Subject;

use crate::answer::Status;
use crate::arguments::Explore;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};
use crate::{json, page};

#[derive(Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    census: &'a Census,
    optimal_cost: Option<Value>,
}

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
    let census = space.census();
    let fields = || Fields { census, optimal_cost: census.optimal_cost.map(json::number) };
    run.answer(status, fields, |out| write_census(out, census))
}

fn write_census(out: &mut dyn Write, census: &Census) -> io::Result<()> {
    writeln!(out, "states         {}", census.states)?;
    writeln!(out, "transitions    {}", census.transitions)?;
    writeln!(out, "goal states    {}", census.goal_states)?;
    writeln!(out, "dead ends      {}", census.dead_ends)?;
    let Some(plans) = census.optimal_plans else {
        return writeln!(out, "incomplete: there are more states than --max-states allows");
    };
    let cost = census.optimal_cost.map_or("none".into(), |cost| cost.to_string());
    writeln!(out, "optimal cost   {cost}\noptimal plans  {plans}")
}
