//! No call loses a user's files by accident.

use std::fs;

use crate::{run, warehouse};

#[test]
fn an_output_that_names_an_input_or_another_output_is_refused() {
    let folder = warehouse("(wait)");
    let read = |name: &str| fs::read_to_string(folder.path().join(name)).unwrap();
    fs::write(folder.path().join("prob02"), read("problem.pddl")).unwrap();
    let files = || ["domain.pddl", "problem.pddl", "prob02", "plan"].map(read);
    let before = files();
    for call in [
        "ground TASK --pddl-files TASK",
        "ground TASK --pddl-files new ./new",
        "solve TASK --report ./domain.pddl",
        "solve TASK --plan-file new --report new",
        "validate TASK plan --report plan",
        "repair TASK plan --plan-file problem.pddl",
        "explore TASK --dot problem.pddl",
        "TASK prob02",
        "solve TASK --plan-file prob02",
    ] {
        assert_eq!(run(folder.path(), call).code, 36, "{call}");
        assert!(files() == before && !folder.path().join("new").exists(), "{call}");
    }
    assert_eq!(run(folder.path(), "missing.pddl problem.pddl new").code, 31);
    fs::write(folder.path().join("old.pddl"), "(define-route a)\n(define b)\n").unwrap();
    assert_eq!(run(folder.path(), "TASK old.pddl").code, 0);
}

#[test]
fn numbered_plans_are_all_of_the_last_run() {
    let folder = warehouse("");
    let exists = |name: &str| folder.path().join(name).exists();
    assert_eq!(run(folder.path(), "solve TASK --optimal --plans 3 --plan-file out").code, 0);
    fs::write(folder.path().join("out.4"), "my notes").unwrap();
    assert!(exists("out.3"));
    assert_eq!(run(folder.path(), "solve TASK --optimal --plans 1 --plan-file out").code, 0);
    assert_eq!(["out.1", "out.2", "out.3", "out.4"].map(exists), [true, false, false, true]);
}
