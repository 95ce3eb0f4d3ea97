//! Finding mistakes without solving.

use std::path::Path;

use crate::{Budget, Error, Problem, Report};

/// Reads a domain, and a problem if there is one, and returns the warnings about them.
pub fn check(domain: &Path, problem: Option<&Path>, budget: &mut Budget) -> Result<Report, Error> {
    Ok(Problem::from_files(domain, problem, budget)?.warnings().clone())
}
