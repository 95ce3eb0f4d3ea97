//! The parts of JSON answers that commands share.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::{Value, json};
use shakey::{Diagnostic, Number, Position, Report, Severity, Sources, Span};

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

pub fn diagnostics(reports: &[Report]) -> Vec<Value> {
    let each = |report: &Report| -> Vec<_> {
        report.diagnostics.iter().map(|found| diagnostic(found, &report.sources)).collect()
    };
    reports.iter().flat_map(each).collect()
}

pub fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let severity = if diagnostic.severity == Severity::Warning { "warning" } else { "error" };
    let mut labels = labels(&diagnostic.labels, sources).into_iter();
    let place = labels.next().unwrap_or_default();
    json!({
        "severity": severity,
        "code": diagnostic.code,
        "file": place["file"],
        "line": place["line"],
        "column": place["column"],
        "message": diagnostic.message,
        "label": place["message"],
        "help": diagnostic.help,
        "related": labels.collect::<Value>(),
    })
}

pub fn labels(labels: &[(Span, String)], sources: &Sources) -> Vec<Value> {
    let label = |(span, message): &(Span, String)| {
        let source = &sources[span.file];
        let Position { line, column } = source.position(span.start);
        json!({"file": source.name, "line": line, "column": column, "message": message})
    };
    labels.iter().map(label).collect()
}

/// Whole numbers stay whole.
pub fn number(number: Number) -> Value {
    number.to_string().parse().expect("a number prints as JSON")
}
