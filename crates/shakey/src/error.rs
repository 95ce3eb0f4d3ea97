//! What can go wrong.

use std::fmt;
use std::sync::Arc;

use crate::{Diagnostic, Severity, Sources, Status, Stop};

/// Why a call gave no answer.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// A file is missing, unreadable or wrong.
    #[error("{0}")]
    Input(Report),
    /// The input is valid, but shakey or the chosen method cannot handle it.
    #[error("{0}")]
    Unsupported(Report),
    /// A limit was reached, or the job was cancelled.
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// The options contradict each other.
    #[error("{0}")]
    Options(String),
    /// A bug in shakey.
    #[error("internal error: {0}")]
    Internal(String),
}

impl Error {
    /// The error as diagnostics.
    pub fn into_report(self) -> Report {
        match self {
            Self::Input(report) | Self::Unsupported(report) => report,
            Self::Stopped(stop) => Report::error(Status::from(stop).name(), stop.to_string()),
            Self::Options(message) => Report::error("usage", message),
            Self::Internal(_) => Report::error("bug", self.to_string()),
        }
    }

    /// For a search that found no plan, but left out the states in which a number overflows.
    pub(crate) fn undecided() -> Self {
        let message = "no plan was found, but one with very long numbers may exist";
        Self::Unsupported(Report::error("number-overflow", message))
    }
}

/// Diagnostics together with the files that they point into.
#[derive(Clone, Default)]
pub struct Report {
    /// The files.
    pub sources: Arc<Sources>,
    /// The findings.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// A single error that has no place in a file.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Diagnostic::error(code, message).into()
    }

    /// Every diagnostic with its source lines, as a compiler prints them.
    pub fn render(&self, colour: bool) -> String {
        self.diagnostics.iter().map(|found| found.render(&self.sources, colour) + "\n\n").collect()
    }

    /// The error for input that these diagnostics reject.
    pub(crate) fn into_error(self) -> Error {
        match self.diagnostics.iter().map(|diagnostic| diagnostic.severity).max() {
            Some(Severity::Unsupported) => Error::Unsupported(self),
            _ => Error::Input(self),
        }
    }
}

/// For a diagnostic that has no place in a file.
impl From<Diagnostic> for Report {
    fn from(found: Diagnostic) -> Self {
        Self { diagnostics: vec![found], ..Self::default() }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.render(false).trim_end())
    }
}

/// Leaves out the files, which can be huge.
impl fmt::Debug for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.diagnostics.fmt(f)
    }
}
