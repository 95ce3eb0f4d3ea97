//! `--report`. `cargo xtask browser` tests the page itself.

use std::fs;

use crate::{folder, run, warehouse};

#[test]
fn a_page_changes_no_answer() {
    let folder = warehouse("");
    for command in [
        "solve TASK",
        "solve TASK --search bfs --trace",
        "validate TASK plan",
        "explain TASK",
        "explore TASK",
    ] {
        let plain = run(folder.path(), command);
        let drawn = run(folder.path(), &format!("{command} --report page.html"));
        assert_eq!((plain.code, plain.out, plain.err), (drawn.code, drawn.out, drawn.err));
        let page = folder.path().join("page.html");
        assert!(fs::read_to_string(&page).unwrap().ends_with("</html>"), "{command}");
        fs::remove_file(page).unwrap();
    }
    assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 3);
}

#[test]
fn a_page_without_a_stepper_says_why() {
    let domain = "(define (domain d) (:predicates (p) (q)) (:action a :effect (p)))";
    let problem = "(define (problem p) (:domain d) (:init) (:goal (q)))";
    let folder = folder(&[("domain.pddl", domain), ("problem.pddl", problem)]);
    for (options, why) in [("--search bfs", "before the search took a step"), ("", "kept no trace")]
    {
        assert_eq!(
            run(folder.path(), &format!("solve TASK {options} --report page.html")).code,
            11
        );
        assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains(why));
    }
}

#[test]
fn an_unwritable_page_does_not_lose_the_plan() {
    let folder = warehouse("");
    let ran = run(folder.path(), "solve TASK --report missing/page.html");
    assert_eq!((ran.code, ran.out), (31, run(folder.path(), "solve TASK").out));
    assert!(ran.err.contains("cannot write the report to missing/page.html"));
    let json = run(folder.path(), "solve TASK --json --report missing/page.html").json();
    assert!(json["plan"].is_array() && json["diagnostics"][0]["code"] == "unwritable", "{json}");
}

#[test]
fn a_search_that_runs_out_of_time_has_a_page() {
    let domain =
        "(define (domain d) (:predicates (lit ?x)) (:action on :parameters (?x) :effect (lit ?x)))";
    let lamps: String = (0..60).map(|index| format!(" l{index}")).collect();
    let problem = format!(
        "(define (problem p) (:domain d) (:objects{lamps}) (:init) (:goal (forall (?x) (lit ?x))))"
    );
    let folder = folder(&[("domain.pddl", domain), ("problem.pddl", &problem)]);
    let ran = run(folder.path(), "solve TASK --search bfs --time-limit 1 --report page.html");
    assert_eq!(ran.code, 23);
    assert!(fs::read_to_string(folder.path().join("page.html")).unwrap().contains("Out of time"));
}

#[test]
fn causal_links_need_no_grounding_of_the_whole_task() {
    let domain = "(define (domain d) (:predicates (key) (open) (mark ?a ?b ?c ?d ?e))
        (:action take :effect (key)) (:action unlock :precondition (key) :effect (open))
        (:action stamp :parameters (?a ?b ?c ?d ?e) :effect (mark ?a ?b ?c ?d ?e)))";
    let objects: String = (0..100).map(|index| format!(" o{index}")).collect();
    let problem =
        format!("(define (problem p) (:domain d) (:objects{objects}) (:init) (:goal (open)))");
    let task = crate::folder(&[
        ("domain.pddl", domain),
        ("problem.pddl", &problem),
        ("plan", "(take) (unlock)"),
    ]);
    let ran =
        run(task.path(), "validate TASK plan --partial-order --report page --memory-limit 100M");
    assert!(ran.code == 0 && ran.out.contains("1 -> 2: (key)"), "{ran:?}");
    let page = std::fs::read_to_string(task.path().join("page")).unwrap();
    assert!(page.contains(r#"class="edge link""#));
}
