//! `--report`: writes the page, before the answer.

use shakey::{Budget, Diagnostic, Problem, Report};
use shakey_report::Subject;

use crate::plan_file;
use crate::run::Run;

/// Writes the page if one is wanted. A failure is an error, but the answer is still printed.
pub fn write(problem: &Problem, subject: Subject, run: &Run) {
    let Some(path) = run.state().page.clone() else { return };
    // The run's own budget may be spent. The watchdog allows for a page, and then ends the run.
    let written = match shakey_report::page(problem, subject, &mut Budget::default()) {
        Ok(html) => plan_file::replace(&path, &html).map_err(|error| error.to_string()),
        Err(stop) => Err(stop.to_string()),
    };
    run.state().page = None;
    if let Err(why) = written {
        run.state().page_failed = true;
        let message = format!("cannot write the report to {}: {why}", path.display());
        run.report(Report::error("unwritable", message));
    }
}

/// Says so if the run ends at a limit with its page unwritten.
pub fn give_up(run: &Run) {
    let Some(path) = run.state().page.take() else { return };
    let message = format!("the run was stopped before it could write {}", path.display());
    let diagnostics = vec![Diagnostic::warning("no-report", message)];
    run.report(Report { diagnostics, ..Report::default() });
}
