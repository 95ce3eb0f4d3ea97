//! Collects the diagnostics of one run, so that each mistake is reported once.

use std::fmt;

use rustc_hash::FxHashSet;

use crate::{Diagnostic, MAX_ERRORS, Severity, Span};

/// The diagnostics so far.
#[derive(Default)]
pub struct Report {
    diagnostics: Vec<Diagnostic>,
    errors: usize,
    warnings: usize,
    seen: FxHashSet<(&'static str, String)>,
    muted: Option<Span>,
}

/// A part of PDDL that is recognised but cannot be handled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feature {
    ObjectFluents,
    TimedConstraints,
    VaryingProbabilities,
    RewardsAlone,
    DurativeActions,
    TimedLiterals,
    Processes,
    Hierarchies,
    Sensing,
    Agents,
    Obsolete,
}

impl Feature {
    fn name(self) -> &'static str {
        match self {
            Self::ObjectFluents => "object fluents",
            Self::TimedConstraints => {
                "timed constraints (`within`, `always-within`, `hold-during` and `hold-after`)"
            }
            Self::VaryingProbabilities => "probabilities that are given by functions",
            Self::RewardsAlone => "problems that have rewards but no goal",
            Self::DurativeActions => "durative actions (temporal planning)",
            Self::TimedLiterals => "timed initial literals (temporal planning)",
            Self::Processes => "processes and events (PDDL+)",
            Self::Hierarchies => "hierarchical tasks and methods (HTN planning in HDDL)",
            Self::Sensing => "uncertain initial states and sensing actions",
            Self::Agents => "agents and private declarations (MA-PDDL)",
            Self::Obsolete => "the parts of PDDL 1.2 that later versions dropped",
        }
    }
}

impl Report {
    /// Adds a finding, unless there are too many already.
    #[cold]
    pub fn add(&mut self, diagnostic: Diagnostic) {
        let place = diagnostic.labels.first().map(|label| label.0);
        if let (Some(muted), Some(at)) = (self.muted, place)
            && muted.file == at.file
            && (muted.start..muted.end).contains(&at.start)
        {
            return;
        }
        let count = match diagnostic.severity {
            Severity::Error => &mut self.errors,
            Severity::Warning => &mut self.warnings,
            Severity::Unsupported => &mut 0,
        };
        *count += 1;
        if *count <= MAX_ERRORS {
            self.diagnostics.push(diagnostic);
        }
    }

    /// Reports the first use of `feature`.
    #[cold]
    pub fn unsupported(&mut self, feature: Feature, span: Span) {
        if self.is_new("unsupported", feature.name()) {
            let message = format!("{} are not supported", feature.name());
            let diagnostic = Diagnostic::new(Severity::Unsupported, "unsupported-feature", message);
            self.add(diagnostic.label(span, "first used here"));
        }
    }

    /// Reports that the input at `span` passes one of the limits.
    #[cold]
    pub fn limit(&mut self, span: Span, message: String) {
        if self.is_new("limit", &message) {
            self.add(Diagnostic::error("limit", message).label(span, "the limit is passed here"));
        }
    }

    /// Whether this is the first complaint of its kind about `name`, and there is room for it.
    pub fn is_new(&mut self, kind: &'static str, name: &str) -> bool {
        !self.is_full() && self.seen.insert((kind, name.to_owned()))
    }

    /// Marks complaints of one kind about `name` as echoes of an earlier one.
    pub fn silence(&mut self, kind: &'static str, name: &str) {
        self.seen.insert((kind, name.to_owned()));
    }

    /// Whether such a complaint has been made or silenced.
    pub fn is_old(&self, kind: &'static str, name: &str) -> bool {
        self.is_full() || self.seen.contains(&(kind, name.to_owned()))
    }

    /// Drops further findings in `span`, which would only echo the last one.
    pub fn mute(&mut self, span: Span) {
        self.muted = Some(span);
    }

    /// The number of errors so far.
    pub fn errors(&self) -> usize {
        self.errors
    }

    /// Whether reading on is pointless.
    pub fn is_full(&self) -> bool {
        self.errors > MAX_ERRORS
    }

    /// Whether there is room for a warning.
    pub fn takes_warnings(&self) -> bool {
        self.warnings < MAX_ERRORS
    }

    /// Whether the input uses an unsupported feature.
    pub fn has_unsupported(&self) -> bool {
        self.diagnostics.iter().any(|diagnostic| diagnostic.severity == Severity::Unsupported)
    }

    /// The findings in the order of the text.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.diagnostics.sort_by_key(|found| found.labels.first().map(|l| (l.0.file, l.0.start)));
        if self.is_full() {
            let message = format!("stopped after {MAX_ERRORS} errors");
            self.diagnostics.push(Diagnostic::error("too-many-errors", message));
        }
        self.diagnostics
    }
}

/// Shows the start of a user's text in backquotes.
pub struct Quoted<'a>(pub &'a str);

impl fmt::Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let start = &self.0[..self.0.floor_char_boundary(80)];
        let line = start.split(['\n', '\r']).next().unwrap_or_default();
        let rest = if line.len() < self.0.len() { " ..." } else { "" };
        write!(f, "`{}{rest}`", crate::printable(line))
    }
}

/// `count` with the right form of `noun`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
