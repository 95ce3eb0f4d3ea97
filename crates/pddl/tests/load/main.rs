//! Loads whole files, right and wrong.

mod cases;
mod damage;
mod meaning;
mod mistakes;
mod sizes;

use shakey_budget::Budget;
use shakey_pddl::{Loaded, Model, Source, Sources, load};

/// A right task that uses most of the language, for the tests to vary.
const DOMAIN: &str = include_str!("domain.pddl");
const PROBLEM: &str = include_str!("problem.pddl");

/// The outcome of loading two files.
struct Run {
    sources: Sources,
    loaded: Loaded,
}

impl Run {
    fn new(domain: impl Into<Vec<u8>>, problem: impl Into<Vec<u8>>) -> Self {
        let mut sources = Sources::new();
        let domain = sources.push(Source::decode("domain.pddl", domain.into()));
        let problem = sources.push(Source::decode("problem.pddl", problem.into()));
        let loaded = load(&sources, domain, Some(problem), &mut Budget::default()).unwrap();
        Self { sources, loaded }
    }

    /// The sample task with the first `old` replaced by `new`.
    fn edited(old: &str, new: &str) -> Self {
        if DOMAIN.contains(old) {
            return Self::new(DOMAIN.replacen(old, new, 1), PROBLEM);
        }
        assert!(PROBLEM.contains(old), "{old}");
        Self::new(DOMAIN, PROBLEM.replacen(old, new, 1))
    }

    fn model(&self) -> &Model {
        self.loaded.model.as_ref().unwrap_or_else(|| panic!("{}", self.rendered()))
    }

    fn codes(&self) -> Vec<&str> {
        self.loaded.diagnostics.iter().map(|found| found.code).collect()
    }

    fn rendered(&self) -> String {
        self.loaded
            .diagnostics
            .iter()
            .map(|found| found.render(&self.sources, false) + "\n")
            .collect()
    }
}
