//! Writes JSON answers. Their fields come from the library.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use shakey::Report;
pub use shakey::json::*;

use crate::answer::Status;

/// Writes one object on one line: the status, then `fields`, then the diagnostics. If a trace has
/// been printed, the object is already open, and so is the list of its steps.
pub fn write_answer(
    mut out: impl Write,
    has_trace: bool,
    status: Status,
    fields: impl Serialize,
    reports: &[Report],
) -> io::Result<()> {
    #[derive(Serialize)]
    struct Answer<T> {
        status: Status,
        #[serde(flatten)]
        fields: T,
        diagnostics: Vec<Value>,
    }
    let answer = Answer { status, fields, diagnostics: diagnostics(reports) };
    match has_trace {
        true => write!(out, "],{}", &serde_json::to_string(&answer)?[1..])?,
        false => serde_json::to_writer(&mut out, &answer)?,
    }
    writeln!(out)
}
