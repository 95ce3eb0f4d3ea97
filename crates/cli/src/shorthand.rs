//! The planning competitions' way to call a planner: `planner DOMAIN PROBLEM PLANFILE`.

use std::ffi::OsString;
use std::path::Path;

use clap::error::{ContextKind, ContextValue};
use clap::{Error, Parser, Subcommand};

use crate::arguments::{Arguments, Command};

pub const HELP: &str = "`shakey DOMAIN PROBLEM [PLANFILE] [OPTIONS]` is short for `solve`, with `--plan-file PLANFILE`.";

/// Parses a call, which may begin with a file instead of a command.
pub fn parse(words: &[OsString]) -> Result<Arguments, Error> {
    let mut words = words.to_vec();
    if words.get(1).is_some_and(|first| !is_command(first) && is_file(first)) {
        if words.len() > 3 && !words[1..=3].iter().any(is_option) {
            words.insert(3, "--plan-file".into());
        }
        words.insert(1, "solve".into());
    }
    Arguments::try_parse_from(&words).map_err(|mut error| {
        let has_files = words.iter().skip(1).any(is_file);
        if words.get(1).is_some_and(is_option) && has_files && !words.iter().any(is_command) {
            let tip = format!("with no command, the options go after the files: {HELP}");
            error.insert(ContextKind::Suggested, ContextValue::StyledStrs(vec![tip.into()]));
        }
        error
    })
}

fn is_command(word: &OsString) -> bool {
    word.to_str().is_some_and(|it| it == "help" || Command::has_subcommand(it))
}

fn is_option(word: &OsString) -> bool {
    word.as_encoded_bytes().starts_with(b"-")
}

fn is_file(word: &OsString) -> bool {
    Path::new(word).exists() || !is_option(word) && Path::new(word).extension().is_some()
}
