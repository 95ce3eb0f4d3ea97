//! `validate` with numbers, constraints and preferences.

use serde_json::json;

use crate::{folder, run};

const DOMAIN: &str = "(define (domain tank) (:functions (level))
  (:action fill :effect (increase (level) 0.1))
  (:action drain :precondition (>= (level) 0.3) :effect (assign (level) 0))
  (:action square :effect (assign (level) (* (level) (level)))))";

const PROBLEM: &str = "(define (problem p) (:domain tank) (:init (= (level) 0.1))
  (:goal (preference empty (= (level) 0))) (:constraints (always (<= (level) 0.3)))
  (:metric minimize (+ (total-time) (* 5 (is-violated empty)))))";

fn validate(plan: &str, options: &str) -> crate::Ran {
    let folder = folder(&[("domain.pddl", DOMAIN), ("problem.pddl", PROBLEM), ("plan", plan)]);
    run(folder.path(), &format!("validate TASK plan {options}"))
}

#[test]
fn a_valid_plan_lists_its_violations_and_traces_its_values() {
    let out = validate("(fill)", "--trace").out;
    assert!(out.contains("  sets    (level) from 0.1 to 0.2\n"), "{out}");
    assert!(
        out.ends_with("valid: cost 6\n  preference empty is violated, which costs 5\n"),
        "{out}"
    );
    let answer = validate("(fill)", "--trace --json").json();
    assert_eq!(answer["violations"], json!([{"name": "empty", "count": 1, "cost": 5}]));
    assert_eq!(answer["trace"][0]["values"], json!({"(level)": 0.2}));
}

#[test]
fn a_failure_names_the_values_or_the_constraint() {
    let answer = validate("(fill) (drain)", "--json").json();
    assert_eq!((&answer["step"], &answer["values"]), (&json!(2), &json!({"(level)": 0.2})));
    assert_eq!(
        validate("(fill) (fill) (fill) (drain)", "").out,
        "invalid: step 3, (fill), breaks a constraint\n  \
         (always (<= (level) 0.3)): its condition is false [(level) = 0.4]\n"
    );
    assert_eq!(validate(&"(square)".repeat(40), "--json").ending(), (34, "unsupported".into()));
}
