//! Loading a task.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use shakey_pddl::{FileId, Loaded, MAX_FILE_BYTES};

use crate::{Budget, Diagnostic, Error, Model, Report, Source, Sources};

/// A checked domain and problem. Its clones share the model and the files.
#[derive(Clone, Debug)]
pub struct Problem {
    model: Arc<Model>,
    warnings: Report,
}

impl Problem {
    /// Reads a domain and a problem from files. A file that holds both may be named twice.
    pub fn load(
        domain: impl AsRef<Path>,
        problem: impl AsRef<Path>,
        budget: &mut Budget,
    ) -> Result<Self, Error> {
        Self::from_files(domain.as_ref(), Some(problem.as_ref()), budget)
    }

    /// Reads a domain and a problem from text. Diagnostics call them `domain` and `problem`.
    pub fn parse(domain: &str, problem: &str, budget: &mut Budget) -> Result<Self, Error> {
        let mut sources = Sources::new();
        let [domain, problem] = [("domain", domain), ("problem", problem)]
            .map(|(name, text)| sources.push(Source::new(name, text)));
        Self::from_sources(sources, domain, Some(problem), budget)
    }

    /// The task with every name resolved.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether a higher value of the metric is the better one.
    pub fn maximizes(&self) -> bool {
        self.model.metric.as_ref().is_some_and(|metric| metric.maximize)
    }

    /// The files that the model's spans point into.
    pub fn sources(&self) -> &Sources {
        &self.warnings.sources
    }

    /// What looked wrong while reading, though its meaning was clear.
    pub fn warnings(&self) -> &Report {
        &self.warnings
    }

    /// Pairs diagnostics about this problem with its files.
    pub fn report(&self, diagnostics: Vec<Diagnostic>) -> Report {
        Report { sources: Arc::clone(&self.warnings.sources), diagnostics }
    }

    /// The error for something about this problem that shakey cannot handle.
    pub(crate) fn refuse(&self, found: Diagnostic) -> Error {
        Error::Unsupported(self.report(vec![found]))
    }

    /// A changed model, whose spans point into the same files.
    pub(crate) fn with(&self, model: Model) -> Self {
        Self { model: model.into(), warnings: self.warnings.clone() }
    }

    /// A changed model, whose spans point into `sources`.
    pub(crate) fn with_sources(&self, model: Model, sources: Arc<Sources>) -> Self {
        Self { model: model.into(), warnings: Report { sources, ..self.warnings.clone() } }
    }

    pub(crate) fn from_files(
        domain: &Path,
        problem: Option<&Path>,
        budget: &mut Budget,
    ) -> Result<Self, Error> {
        let mut sources = Sources::new();
        let first = sources.push(read(domain, budget)?);
        let second = match problem {
            // A pipe cannot be read twice.
            Some(problem) if problem == domain => Some(first),
            Some(problem) => Some(sources.push(read(problem, budget)?)),
            None => None,
        };
        Self::from_sources(sources, first, second, budget)
    }

    fn from_sources(
        sources: Sources,
        domain: FileId,
        problem: Option<FileId>,
        budget: &mut Budget,
    ) -> Result<Self, Error> {
        let Loaded { model, diagnostics } = shakey_pddl::load(&sources, domain, problem, budget)?;
        let report = Report { sources: Arc::new(sources), diagnostics };
        match model {
            Some(model) => Ok(Self { model: model.into(), warnings: report }),
            None => Err(report.into_error()),
        }
    }
}

/// Reads a domain, problem or plan file.
pub fn read(path: impl AsRef<Path>, budget: &mut Budget) -> Result<Source, Error> {
    const CHUNK: u64 = 1 << 20;
    let name = path.as_ref().display().to_string();
    let refuse =
        |why| Error::Input(Report::error("unreadable", format!("cannot read {name}: {why}")));
    let unreadable = |error: io::Error| refuse(error.to_string());
    let too_large = || refuse(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));

    let file = File::open(path).map_err(unreadable)?;
    let size = file.metadata().map_err(unreadable)?.len();
    let size = usize::try_from(size).ok().filter(|&size| size <= MAX_FILE_BYTES);
    let size = size.ok_or_else(too_large)?;
    budget.reserve(size)?;
    let mut bytes = Vec::with_capacity(size);
    while (&file).take(CHUNK).read_to_end(&mut bytes).map_err(unreadable)? as u64 == CHUNK {
        budget.check()?;
        if bytes.len() > MAX_FILE_BYTES {
            return Err(too_large());
        }
    }
    Ok(Source::decode(name, bytes))
}
