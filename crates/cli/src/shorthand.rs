//! The planning competitions' way to call a planner: `planner DOMAIN PROBLEM PLANFILE`.

use std::ffi::OsString;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{Error, Subcommand};

use crate::arguments::Command;

pub const HELP: &str = "`shakey DOMAIN PROBLEM [PLANFILE] [OPTIONS]` is short for `solve`, with `--plan-file PLANFILE`.";

/// Spells out a call that begins with a file instead of a command.
pub fn expand(words: &[OsString]) -> Result<Vec<OsString>, Error> {
    let is_command = |word: &OsString| {
        word.to_str().is_some_and(|it| it == "help" || Command::has_subcommand(it))
    };
    let mut words = words.to_vec();
    let is_option = |word: &OsString| word.as_encoded_bytes().starts_with(b"-");
    let is_file = |word: &OsString| {
        Path::new(word).exists() || !is_option(word) && Path::new(word).extension().is_some()
    };
    if words.get(1).is_none_or(|first| is_command(first) || !is_file(first)) {
        return Ok(words);
    }
    if words.len() > 3 && !words[1..=3].iter().any(is_option) {
        // As after `shakey *.pddl`.
        let plan = Path::new(&words[3]);
        let is_pddl =
            |text: Vec<u8>| String::from_utf8_lossy(&text).to_lowercase().contains("(define");
        let is_named_so = plan.extension().is_some_and(|it| it.eq_ignore_ascii_case("pddl"));
        if plan.is_file() && (is_named_so || std::fs::read(plan).is_ok_and(is_pddl)) {
            let message = format!(
                "the plan would replace {}; use `solve --plan-file` if that is meant\n",
                plan.display()
            );
            return Err(Error::raw(ErrorKind::InvalidValue, message));
        }
        words.insert(3, "--plan-file".into());
    }
    words.insert(1, "solve".into());
    Ok(words)
}
