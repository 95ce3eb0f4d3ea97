//! Loads whole files, right and wrong.

mod cases;

use shakey_budget::Budget;
use shakey_pddl::{Loaded, Source, Sources, load};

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

    fn rendered(&self) -> String {
        self.loaded
            .diagnostics
            .iter()
            .map(|found| found.render(&self.sources, false) + "\n")
            .collect()
    }
}
