//! Loads whole files, right and wrong.

mod cases;
mod damage;
mod extensions;
mod meaning;
mod mistakes;
mod mistakes_in_extensions;
mod sizes;

use shakey_budget::Budget;
use shakey_pddl::{Loaded, Model, Source, Sources, load};

/// A right task that uses most of the language, for the tests to vary.
const DOMAIN: &str = include_str!("domain.pddl");
const PROBLEM: &str = include_str!("problem.pddl");

/// A domain and a problem.
type Task = [&'static str; 2];

macro_rules! example {
    ($name:literal) => {
        [
            include_str!(concat!("../../../../pddl/", $name, "/domain.pddl")),
            include_str!(concat!("../../../../pddl/", $name, "/problem.pddl")),
        ]
    };
}

/// Right tasks that go beyond classical planning.
const HAULAGE: Task = example!("haulage");
const MISSIONARIES: Task = example!("missionaries");
const DAY_TRIP: Task = example!("day-trip");
const CAMPFIRE: Task = example!("campfire");
const RAVINE: Task = example!("ravine");
const EXTENDED: [Task; 5] = [HAULAGE, MISSIONARIES, DAY_TRIP, CAMPFIRE, RAVINE];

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
        Self::edit([DOMAIN, PROBLEM], old, new)
    }

    /// A task with the first `old` replaced by `new`.
    fn edit([domain, problem]: Task, old: &str, new: &str) -> Self {
        if domain.contains(old) {
            return Self::new(domain.replacen(old, new, 1), problem);
        }
        assert!(problem.contains(old), "{old}");
        Self::new(domain, problem.replacen(old, new, 1))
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
