//! Refuses a call whose output would destroy one of its inputs, another output, or some other task.

use std::fs;
use std::path::{Path, PathBuf};

use shakey::{Budget, Error};

use crate::arguments::{Arguments, Command, Explore, Ground, Repair, Solve};

pub fn check(arguments: &Arguments) -> Result<(), Error> {
    // `repair` may write the new plan over the old.
    let (task, plan, outputs) = match &arguments.command {
        Command::Solve(Solve { task, plan_file, .. })
        | Command::Repair(Repair { task, plan_file, .. }) => (task, None, plan_file.as_slice()),
        Command::Validate { task, plan, .. } => (task, Some(plan), &[][..]),
        Command::Explain { task, .. } => (task, None, &[][..]),
        Command::Explore(Explore { task, dot, .. }) => (task, None, dot.as_slice()),
        Command::Ground(Ground { task, pddl_files, .. }) => (task, None, &pddl_files[..]),
        _ => return Ok(()),
    };
    let (inputs, page) = ([&task.domain, &task.problem].into_iter().chain(plan), arguments.page());
    let outputs: Vec<_> = outputs.iter().chain(&page).collect();
    for (at, output) in outputs.iter().enumerate() {
        let Some(file) = identity(output) else { continue };
        let is_same = |other: &PathBuf| identity(other).as_ref() == Some(&file);
        if inputs.clone().any(is_same) {
            return Err(Error::Options(format!(
                "{} is an input, and would be replaced",
                output.display()
            )));
        } else if outputs[..at].iter().copied().any(is_same) {
            return Err(Error::Options(format!("{} is named for two outputs", output.display())));
        }
    }
    match &arguments.command {
        // As after `shakey *.pddl`.
        Command::Solve(Solve { plan_file: Some(path), .. }) if holds_pddl(path) => {
            Err(Error::Options(format!("{} holds PDDL, and would be replaced", path.display())))
        }
        _ => Ok(()),
    }
}

/// A plan may have a step such as `(define-route a)`, but none that goes on with a list or a comment.
fn holds_pddl(path: &Path) -> bool {
    let defines = |text: &str| {
        let mut rests = text.split("define").skip(1);
        rests.any(|rest| rest.trim_start().starts_with(['(', ';']))
    };
    let read = || shakey::read(path, &mut Budget::default());
    path.is_file() && read().is_ok_and(|file| defines(&file.text.to_lowercase()))
}

/// The one name of a file, which need not exist yet. A pipe or a device can take any amount.
fn identity(path: &Path) -> Option<PathBuf> {
    if path.exists() {
        return fs::canonicalize(path).ok().filter(|path| path.is_file());
    }
    let path = std::path::absolute(path).ok()?;
    Some(fs::canonicalize(path.parent()?).ok()?.join(path.file_name()?))
}
