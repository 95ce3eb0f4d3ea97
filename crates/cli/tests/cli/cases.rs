//! The conformance cases in `pddl/cases`, as their README describes them.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::{Ran, case, command, folder, run};

/// The name, folder and expectation of each case in a group.
fn group(prefix: &str) -> Vec<(String, PathBuf, Value)> {
    let names = fs::read_dir(case(""))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let load = |name: String| {
        let expected = fs::read_to_string(case(&name).join("expect.json")).unwrap();
        (name.clone(), case(&name), serde_json::from_str(&expected).unwrap())
    };
    let cases: Vec<_> = names.filter(|name| name.starts_with(prefix)).map(load).collect();
    assert!(!cases.is_empty(), "no cases start with {prefix}");
    cases
}

fn strings(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array().unwrap().iter().map(|item| item.as_str().unwrap())
}

#[test]
fn solvable_cases_get_a_cheapest_plan_that_validates() {
    for (name, path, expected) in ["semantics-", "lenient-", "lint-"].into_iter().flat_map(group) {
        let ran = run(&path, "solve TASK --optimal --json");
        let answer = ran.json();
        assert_eq!(
            (ran.code, &answer["cost"], &answer["optimal"]),
            (0, &expected["cost"], &true.into()),
            "{name}"
        );

        let scratch = folder(&[("plan", &strings(&answer["plan"]).collect::<Vec<_>>().join("\n"))]);
        let judged =
            Ran::of(command(&path, "validate --json TASK").arg(scratch.path().join("plan")));
        assert_eq!((judged.code, &judged.json()["cost"]), (0, &expected["cost"]), "{name}");
    }
}

#[test]
fn mistakes_are_reported_on_their_lines() {
    for (name, path, expected) in group("error-") {
        let ran = run(&path, "solve TASK --optimal --json");
        assert_eq!(ran.ending(), (31, "error".into()), "{name}");
        let is_expected = |found: &Value| {
            found["severity"] == "error"
                && found["file"] == expected["file"]
                && expected["lines"].as_array().unwrap().contains(&found["line"])
                && strings(&expected["mentions"])
                    .all(|word| found["message"].as_str().unwrap().contains(word))
        };
        assert!(
            ran.json()["diagnostics"].as_array().unwrap().iter().any(is_expected),
            "{name}: {ran:?}"
        );
    }
}

#[test]
fn unsolvable_cases_are_proved_and_explained() {
    for (name, path, expected) in ["unsolvable-", "why-"].into_iter().flat_map(group) {
        assert_eq!(
            run(&path, "solve TASK --optimal --json").ending(),
            (11, "unsolvable".into()),
            "{name}"
        );
        let Ran { code, out, err } = run(&path, "explain TASK");
        assert_eq!((code, &*err), (11, ""), "{name}");
        if let Some(mentions) = expected.get("mentions") {
            assert!(strings(mentions).all(|word| out.contains(word)), "{name}: {out}");
        }
        // Which of many plans the search finds is not the point here.
        let mut filters = vec![(r"plan of \d+ steps", "plan of N steps")];
        if name.ends_with("used-up") {
            filters.push((r"pick bot (red|blue)", "pick bot PARCEL"));
        }
        insta::with_settings!({filters => filters}, {
            insta::assert_snapshot!(name, out);
        });
    }
}

#[test]
fn lints_warn_of_slips_and_of_nothing_else() {
    for (name, path, expected) in group("lint-") {
        let Ran { code, out, err } = run(&path, "check TASK");
        assert_eq!((code, err.is_empty()), (0, strings(&expected["warns"]).count() == 0), "{name}");
        assert!(strings(&expected["warns"]).all(|word| err.contains(word)), "{name}: {err}");
        insta::assert_snapshot!(name, err + &out);
    }
}
