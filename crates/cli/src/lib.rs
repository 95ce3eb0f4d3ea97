//! The `shakey` command: arguments in, one call to the library, one answer out.
//!
//! This is a library so that the Python package can install the same command.

mod allocator;
mod answer;
mod arguments;
mod commands;
mod editor;
mod explain;
mod explore;
mod files;
mod ground;
mod manuals;
mod monitor;
mod overwriting;
mod page;
mod policy;
mod repair;
mod run;
mod shorthand;
mod simulate;
mod solve;
mod trace;
mod watchdog;

use std::ffi::OsString;

use shakey::{Error, Limits, Status};

pub use crate::allocator::Allocator;
use crate::arguments::Command;
use crate::run::Run;

/// Runs the command that `words` spell, the program's name first, and ends the process.
///
/// The program must use [`Allocator`], or it aborts where the system refuses memory.
pub fn main(words: Vec<OsString>) -> ! {
    let arguments = shorthand::parse(&words).unwrap_or_else(|error| refuse(&error, &words));
    let is_solving = matches!(arguments.command, Command::Solve(_) | Command::Repair(_));
    let limits = arguments.limits();
    // A monitor's limits are for each answer, not for the run.
    let for_the_run = match arguments.command {
        Command::Monitor(_) => Limits { time: None, memory: None, ..limits.clone() },
        _ => limits.clone(),
    };
    let run = Run::start(for_the_run, arguments.wants_json(), is_solving);
    overwriting::check(&arguments).unwrap_or_else(|error| run.fail(error));
    run.state().page = arguments.page();
    run.state().is_for_an_editor = arguments.editor;
    watchdog::start(run);
    // Commands exit as soon as they have answered, so no time goes into freeing memory.
    let Err(error) = commands::execute(arguments.command, &limits, run, &mut run.budget.clone());
    run.fail(error)
}

/// Ends a run whose arguments ask for help or are wrong.
fn refuse(error: &clap::Error, words: &[OsString]) -> ! {
    if error.use_stderr() && words.iter().any(|word| word == "--json") {
        let message = error.to_string();
        let message =
            message.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
        Run::start(Limits::default(), true, false).fail(Error::Options(message.into()));
    }
    error.print().ok();
    std::process::exit(if error.use_stderr() { Status::Usage.code() } else { 0 })
}
