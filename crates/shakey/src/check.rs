//! Finding mistakes without solving.

use std::path::Path;

use shakey_pddl::{Formula, Model};

use crate::{Budget, Error, Problem, Report};

/// Reads a domain, and a problem if there is one, and returns every warning about them.
///
/// The time taken stays close to that of reading the files, however hard the task is.
pub fn check(domain: &Path, problem: Option<&Path>, budget: &mut Budget) -> Result<Report, Error> {
    let read = Problem::from_files(domain, problem, budget)?;
    // Editors check a lone domain together with a blank problem, which shows nothing about it.
    let Model { init, goal, .. } = read.model();
    let is_blank = init.iter().all(|atoms| atoms.spans.is_empty())
        && matches!(&goal.condition.formula, Formula::And(parts) if parts.is_empty());
    read.lint(problem.is_some() && !is_blank, budget)
}

impl Problem {
    /// The [warnings](Self::warnings) from reading, and those about likely slips in the model: a
    /// forgotten delete, an action that never applies, a cost without a value, and others.
    pub fn check(&self, budget: &mut Budget) -> Result<Report, Error> {
        self.lint(true, budget)
    }

    fn lint(&self, has_problem: bool, budget: &mut Budget) -> Result<Report, Error> {
        let mut report = self.warnings().clone();
        report.diagnostics.extend(shakey_explain::lint(self.model(), has_problem, budget)?);
        Ok(report)
    }
}
