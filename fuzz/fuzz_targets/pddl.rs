//! Any bytes give a model or a reason, and every diagnostic can be drawn.

#![no_main]

use shakey_budget::Budget;
use shakey_pddl::{Severity, Source, Sources, load};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut sources = Sources::new();
    let file = sources.push(Source::decode("task.pddl", bytes.to_vec()));
    let loaded = load(&sources, file, Some(file), &mut Budget::default()).unwrap();
    let is_refused = loaded.diagnostics.iter().any(|found| found.severity > Severity::Warning);
    assert_eq!(loaded.model.is_none(), is_refused);
    for diagnostic in loaded.diagnostics {
        let text = diagnostic.render(&sources, false);
        assert!(!text.contains(|c: char| c.is_control() && c != '\n'), "{text:?}");
    }
});
