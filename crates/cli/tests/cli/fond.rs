//! `solve` and `ground` on tasks with `oneof` effects.

use std::path::Path;

use serde_json::json;

use crate::{example, folder, run};

/// One action, which applies once.
fn leap(effect: &str, rest: &str) -> tempfile::TempDir {
    let domain = format!(
        "(define (domain gap) (:requirements :adl :fluents :non-deterministic :constraints)
            (:predicates (here) (across) (hurt)) (:functions (fuel))
            (:action leap :precondition (here) :effect (and (not (here)) {effect})))"
    );
    let problem = format!("(define (problem p) (:domain gap) (:init (here) (= (fuel) 1)) {rest})");
    folder(&[("domain.pddl", &domain), ("problem.pddl", &problem)])
}

#[test]
fn a_policy_is_printed_and_stored() {
    let scratch = folder(&[]);
    let file = scratch.path().join("policy.json");
    let campfire = &example("campfire");
    let solved = run(campfire, &format!("solve TASK --json --plan-file {}", file.display()));
    assert_eq!(solved.ending(), (0, "solved".into()));
    assert_eq!(solved.json()["guarantee"], "strong-cyclic");
    let checked = run(campfire, &format!("validate TASK {} --json", file.display()));
    assert_eq!(checked.ending(), (0, "valid".into()));

    let sure = leap("(across) (oneof (hurt) (and))", "(:goal (across))");
    let text = run(sure.path(), "solve TASK --strong").out;
    let expected =
        "when (here) do (leap)\n; strong policy of 1 rule; the first that matches applies\n";
    assert_eq!(text, expected);
}

#[test]
fn a_proof_says_whether_luck_would_do() {
    let risky = leap("(oneof (across) (hurt))", "(:goal (across))");
    let ran = run(risky.path(), "solve TASK --json");
    assert_eq!(ran.ending(), (11, "unsolvable".into()));
    assert_eq!(ran.json()["goal_reachable"], true);
    assert_eq!(ran.json()["dead_end"], json!(["(not (here))", "(not (across))"]));

    let hopeless = leap("(oneof (across) (hurt))", "(:goal (and (across) (hurt)))");
    let ran = run(hopeless.path(), "solve TASK --json");
    assert_eq!((ran.code, &ran.json()["goal_reachable"]), (11, &json!(false)));

    let ran = run(&example("campfire"), "solve TASK --strong");
    assert_eq!(ran.code, 11);
    assert!(ran.out.contains("no strong policy, but a lucky run can"), "{ran:?}");
}

#[test]
fn what_policies_cannot_do_is_refused_by_name() {
    let refuses = |folder: &Path, arguments: &str, name: &str| {
        let ran = run(folder, arguments);
        assert!(ran.code == 34 && ran.err.contains(name), "{arguments}: {ran:?}");
    };
    for option in ["--optimal", "--anytime", "--plans 2", "--bound 9", "--search astar", "--trace"]
    {
        let name = option.split(' ').next().unwrap();
        refuses(&example("campfire"), &format!("solve TASK {option}"), name);
    }
    refuses(&example("campfire"), "explore TASK", "`explore`");
    let burn = "(oneof (across) (decrease (fuel) 1))";
    for (rest, name) in [
        ("(:goal (and (across) (> (fuel) 0)))", "conditions on numeric fluents"),
        ("(:goal (across)) (:constraints (always (not (hurt))))", "trajectory constraints"),
        ("(:goal (and (across) (preference whole (not (hurt)))))", "preferences"),
    ] {
        refuses(leap(burn, rest).path(), "solve TASK", name);
    }
}

#[test]
fn a_metric_that_is_ignored_gets_a_warning() {
    let effect = "(across) (oneof (and) (decrease (fuel) 1))";
    let codes = |metric: &str| {
        let task = leap(effect, &format!("(:goal (across)) (:metric maximize {metric})"));
        let ran = run(task.path(), "solve TASK --json");
        assert_eq!(ran.ending(), (0, "solved".into()));
        ran.json()["diagnostics"].to_string()
    };
    assert!(codes("(* (fuel) (fuel))").contains("ignored-metric"));
    assert!(!codes("(fuel)").contains("ignored-metric"));
}

#[test]
fn either_determinisation_is_a_classical_task() {
    let task = leap("(oneof (hurt) (across))", "(:goal (across))");
    for (option, code) in [("", 0), ("--determinise most-likely", 11)] {
        let written = run(task.path(), &format!("ground TASK {option} --pddl-files d.pddl p.pddl"));
        assert_eq!(written.code, 0, "{written:?}");
        assert_eq!(run(task.path(), "solve d.pddl p.pddl").code, code, "{option}");
    }
}

/// Any subset of the lamps may break, and the search cannot cover them all.
#[test]
fn a_limit_leaves_a_policy_that_is_labelled_partial() {
    let domain = include_str!("../../../policy/tests/lamps.pddl");
    let lamps: String = (0..40).map(|lamp| format!(" l{lamp}")).collect();
    let problem = format!(
        "(define (problem p) (:domain lamps) (:objects{lamps}) (:init)
            (:goal (and (on) (forall (?l) (not (broken ?l))))))"
    );
    let task = folder(&[("domain.pddl", domain), ("problem.pddl", &problem)]);
    let ran = run(task.path(), "solve TASK --json --time-limit 0.3");
    assert_eq!(ran.ending(), (23, "time-limit".into()));
    let answer = ran.json();
    assert!(answer["policy"].is_null() || answer["guarantee"] == "partial", "{ran:?}");
}
