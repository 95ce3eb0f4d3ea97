//! `--report`: writes the page, before the answer.

use shakey::{Budget, Diagnostic, Problem};
use shakey_report::Subject;

use crate::run::Run;

/// Writes the page if one is wanted.
pub fn write(problem: &Problem, subject: Subject, run: &Run) {
    let Some(path) = run.state().page.clone() else { return };
    // The run's own budget may be spent. The watchdog allows for a page, and then ends the run.
    match shakey_report::page(problem, subject, &mut Budget::default()) {
        Ok(html) => run.save("the report", &path, html),
        Err(stop) => run.unsaved("the report", &path, stop),
    }
    run.state().page = None;
}

/// Says so if the run ends at a limit with its page unwritten.
pub fn give_up(run: &Run) {
    let Some(path) = run.state().page.take() else { return };
    let message = format!("the run was stopped before it could write {}", path.display());
    run.report(Diagnostic::warning("no-report", message).into());
}
