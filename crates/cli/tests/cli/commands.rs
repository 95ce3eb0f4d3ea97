//! What each command prints, and its exit codes.

use std::fs;

use serde_json::{Value, json};

use crate::{Ran, case, folder, run, warehouse};

#[test]
fn a_clean_solve_prints_only_the_plan_and_writes_only_the_named_file() {
    let task = warehouse("stale");
    let Ran { code, out, err } = run(task.path(), "solve TASK --optimal --plan-file plan");
    assert_eq!((code, &*err, out.lines().count()), (0, "", 13));
    assert!(out.ends_with(")\n; cost = 24 (general cost)\n"), "{out}");
    assert_eq!(fs::read_to_string(task.path().join("plan")).unwrap(), out);
    assert_eq!(fs::read_dir(task.path()).unwrap().count(), 3);
    assert_eq!(run(task.path(), "validate TASK plan").out, "valid: cost 24\n");
}

#[test]
fn anytime_and_several_plans_go_to_numbered_files() {
    let task = warehouse("");
    let saved = |name: &str| -> Vec<_> {
        assert!(!task.path().join(name).exists());
        (1..)
            .map_while(|n| fs::read_to_string(task.path().join(format!("{name}.{n}"))).ok())
            .collect()
    };
    let ran = run(task.path(), "solve TASK --anytime --plan-file best.txt");
    assert_eq!(saved("best.txt").last(), Some(&ran.out));
    assert!(ran.out.contains("cost = 24"));

    let ran = run(task.path(), "solve TASK --optimal --plans 3 --plan-file top --json");
    assert_eq!((saved("top").len(), ran.json()["plans"].as_array().unwrap().len()), (3, 3));
}

#[test]
fn a_plan_that_cannot_be_saved_still_reaches_standard_output() {
    let Ran { code, out, err } = run(warehouse("").path(), "solve TASK --plan-file no/such/folder");
    assert!(code == 31 && out.contains("; cost = ") && err.contains("no/such/folder"), "{err}");
}

#[test]
fn each_ending_has_its_code_and_status() {
    let task = warehouse("not a plan");
    let temporal = "(define (domain d) (:durative-action a :duration (= ?duration 1)))";
    fs::write(task.path().join("temporal.pddl"), temporal).unwrap();
    for (arguments, code, status) in [
        ("solve TASK --bound 24.5", 0, "solved"),
        ("solve TASK --bound 24", 13, "no-plan-within-bound"),
        ("solve TASK --time-limit 0", 23, "time-limit"),
        ("solve domain.pddl missing.pddl", 31, "error"),
        ("solve domain.pddl .", 31, "error"),
        ("solve TASK --optimal --search gbfs", 36, "usage-error"),
        ("solve TASK --search guess", 36, "usage-error"),
        ("solve TASK --threads 0", 36, "usage-error"),
        ("solve domain.pddl", 36, "usage-error"),
        ("validate TASK plan", 31, "error"),
        ("check domain.pddl", 0, "ok"),
        ("check temporal.pddl", 34, "unsupported"),
        ("explain TASK", 0, "solved"),
    ] {
        let ran = run(task.path(), &format!("{arguments} --json"));
        assert_eq!(ran.ending(), (code, status.into()), "{arguments}");
        let plain = run(task.path(), arguments);
        assert_eq!(
            (plain.code, plain.out.is_empty(), plain.err.is_empty()),
            (code, code > 13, code <= 13),
            "{arguments}"
        );
    }
}

#[test]
fn one_file_may_hold_both_domain_and_problem() {
    let both = "(define (domain lamp) (:predicates (lit)) (:action press :effect (lit)))
                (define (problem dusk) (:domain lamp) (:init) (:goal (lit)))";
    let ran = run(folder(&[("both", both)]).path(), "solve both both");
    assert_eq!(ran.out, "(press)\n; cost = 1 (unit cost)\n");
}

#[test]
fn solve_gives_the_reason_for_no_plan() {
    let answer = run(&case("why-warehouse-forgotten-fact"), "solve TASK --json").json();
    assert!(answer["diagnostics"][0]["message"].as_str().unwrap().contains("(free bot)"));
    assert_eq!(answer["stats"]["expanded"], 0);
}

#[test]
fn explain_lists_facts_and_fixes() {
    let answer = run(&case("why-warehouse-missing-distance"), "explain TASK --json").json();
    assert_eq!(answer["reasons"][0]["facts"], json!(["(at bot dock)", "(distance shelf hall)"]));
    assert_eq!(answer["fixes"][0]["add_to_init"], json!(["(= (distance shelf hall) 3)"]));
}

#[test]
fn validate_names_the_first_failure() {
    for (plan, step, unmet) in [
        ("(drive bot dock hall)\n(drive bot dock hall)\n(fly)", json!(2), json!(["(at bot dock)"])),
        ("(drive bot dock hall)\n(fly)\n(drive bot dock hall)", json!(2), json!([])),
        ("(drive bot dock red)", json!(1), json!([])),
        ("", Value::Null, json!(["(stored red dock)", "(stored blue dock)"])),
    ] {
        let ran = run(warehouse(plan).path(), "validate TASK plan --json");
        assert_eq!(ran.ending(), (1, "invalid".into()), "{plan}");
        assert_eq!((&ran.json()["step"], &ran.json()["unmet"]), (&step, &unmet), "{plan}");
    }
}

#[test]
fn validate_traces_up_to_the_failure() {
    let plan = "(drive bot dock hall)\n(drive bot hall shelf)\n(pick bot red shelf)\n(pick bot blue shelf)\n";
    let Ran { code, out, err } = run(warehouse(plan).path(), "validate TASK plan --trace");
    assert_eq!(code, 1);
    insta::assert_snapshot!(err + &out);
}

#[test]
fn ground_gives_the_same_task_in_every_format() {
    let task = case("lint-warehouse-clean");
    let whole = run(&task, "ground TASK --format json").json();
    let actions = whole["actions"].as_array().unwrap();
    assert_eq!(run(&task, "ground TASK --stats --json").json()["stats"], whole["stats"]);
    assert_eq!(whole["stats"]["actions"], actions.len());
    let drive = actions.iter().find(|action| action["name"] == "(drive bot hall shelf)").unwrap();
    assert_eq!(
        (&drive["preconditions"], drive["cost"].as_f64()),
        (&json!(["(at bot hall)"]), Some(3.0))
    );
    assert_eq!(
        run(&task, "ground TASK --format sas").out.matches("begin_operator").count(),
        actions.len()
    );
    assert_eq!(run(&task, "ground TASK").out.matches(" costs ").count(), actions.len());

    let refused = run(&case("semantics-cost-conditional"), "ground TASK --format sas");
    assert_eq!((refused.code, &*refused.out), (34, ""));
}
