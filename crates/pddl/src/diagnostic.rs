//! Findings about the input, as data.

use crate::Span;

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// Probably a mistake, but the meaning is clear.
    Warning,
    /// Valid PDDL that cannot be handled.
    Unsupported,
    /// The input is wrong.
    Error,
}

/// One finding, with the places that it concerns.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    pub severity: Severity,
    /// A stable name for this kind of finding, such as `undeclared-object`.
    pub code: &'static str,
    /// A whole sentence that makes sense without the labels.
    pub message: String,
    /// The first label is the place of the finding; the others are related places.
    pub labels: Vec<(Span, String)>,
    /// A likely fix.
    pub help: Option<String>,
}

impl Diagnostic {
    /// A finding without a place so far.
    pub fn new(severity: Severity, code: &'static str, message: impl Into<String>) -> Self {
        Self { severity, code, message: message.into(), labels: Vec::new(), help: None }
    }

    /// An error without a place so far.
    pub fn error(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Error, code, message)
    }

    /// A warning without a place so far.
    pub fn warning(code: &'static str, message: impl Into<String>) -> Self {
        Self::new(Severity::Warning, code, message)
    }

    /// Adds a place.
    pub fn label(mut self, span: Span, text: impl Into<String>) -> Self {
        self.labels.push((span, text.into()));
        self
    }

    /// Adds a likely fix.
    pub fn help(mut self, text: impl Into<String>) -> Self {
        self.help = Some(text.into());
        self
    }

    /// Proposes a name, such as one from [`did_you_mean`](crate::did_you_mean), if there is one.
    pub fn suggest(self, name: Option<&str>) -> Self {
        match name {
            Some(name) => self.help(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}
