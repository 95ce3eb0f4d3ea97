//! The conformance cases in `pddl/cases`.

use std::fs;
use std::path::Path;

use serde_json::Value;
use shakey_pddl::{Diagnostic, Severity};

use crate::Run;

/// The name, the two files and the expectation of each case, by name.
pub fn cases() -> Vec<(String, [Vec<u8>; 2], Value)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../pddl/cases");
    let folders = fs::read_dir(root).unwrap().map(|entry| entry.unwrap().path());
    let mut folders: Vec<_> = folders.filter(|path| path.is_dir()).collect();
    folders.sort();
    assert!(folders.len() > 100);
    let case = |folder: &Path| {
        let read = |name| fs::read(folder.join(name)).unwrap();
        let name = folder.file_name().unwrap().to_str().unwrap().to_owned();
        let expect = serde_json::from_slice(&read("expect.json")).unwrap();
        (name, [read("domain.pddl"), read("problem.pddl")], expect)
    };
    folders.iter().map(|folder| case(folder)).collect()
}

#[test]
fn each_error_case_gets_the_right_error() {
    let mut messages = String::new();
    for (name, [domain, problem], expect) in
        cases().into_iter().filter(|case| case.0.starts_with("error-"))
    {
        let run = Run::new(domain, problem);
        let is_expected = |found: &Diagnostic| {
            let span = found.labels[0].0;
            let mentions = expect["mentions"].as_array().unwrap();
            found.severity == Severity::Error
                && expect["file"] == run.sources[span.file].name
                && expect["lines"]
                    .as_array()
                    .unwrap()
                    .contains(&span.position(&run.sources).line.into())
                && mentions.iter().all(|word| found.message.contains(word.as_str().unwrap()))
        };
        assert!(run.loaded.model.is_none(), "{name}");
        assert!(is_expected(&run.loaded.diagnostics[0]), "{name}\n{}", run.rendered());
        messages += &format!("## {name}\n{}\n", run.rendered());
    }
    insta::assert_snapshot!(messages);
}

#[test]
fn every_other_case_loads() {
    let mut warnings = String::new();
    for (name, [domain, problem], _) in
        cases().into_iter().filter(|case| !case.0.starts_with("error-"))
    {
        let run = Run::new(domain, problem);
        assert!(run.loaded.model.is_some(), "{name}\n{}", run.rendered());
        if !run.loaded.diagnostics.is_empty() {
            warnings += &format!("## {name}\n{}\n", run.rendered());
        }
    }
    insta::assert_snapshot!(warnings);
}
