//! Finding mistakes without solving.

use std::path::Path;

use crate::{Budget, Error, Problem, Report};

/// Reads a domain, and a problem if there is one, and returns every warning about them.
///
/// The time taken stays close to that of reading the files, however hard the task is.
pub fn check(domain: &Path, problem: Option<&Path>, budget: &mut Budget) -> Result<Report, Error> {
    Problem::from_files(domain, problem, budget)?.lint(problem.is_some(), budget)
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
