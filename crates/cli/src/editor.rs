//! What `--editor` prints: the lines that the PDDL extension of VS Code looks for on standard output.

use std::io::{self, Write};

use shakey::{Plan, Position, Report, Severity, printable};

/// One line for each diagnostic.
pub fn write_diagnostics(report: &Report, mut out: impl Write) -> io::Result<()> {
    for found in &report.diagnostics {
        let severity = if found.severity == Severity::Warning { "warning" } else { "error" };
        let place = found.labels.first().map_or(String::new(), |(span, _)| {
            let Position { line, column } = span.position(&report.sources);
            format!(" at line {line}, column {column}, file ({})", report.sources[span.file].name)
        });
        let help = found.help.as_ref().map_or(String::new(), |help| format!("; {help}"));
        writeln!(out, "{}", printable(&format!("{severity}{place}: {}{help}", found.message)))?;
    }
    Ok(())
}

/// The extension takes a plan's cost from an earlier line that ends with the number.
pub fn plans_text(plans: &[Plan]) -> String {
    plans.iter().map(|plan| format!("; Cost: {}\n{plan}", plan.cost)).collect::<Vec<_>>().join("\n")
}
