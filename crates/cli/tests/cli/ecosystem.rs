//! What other tools expect of the command: formats, the competitions' call, editors and shells.

use std::fs;

use crate::{folder, run, warehouse};

/// A jug is filled, but never beyond the brim. Its mark has no value until it is made.
const JUG: &str = "(define (domain jug) (:predicates (wet)) (:functions (level) (mark) (spilt))
  (:action pour :precondition (or (<= (* 3 (level)) 10) (wet))
    :effect (and (increase (level) 1.5) (when (> (level) 2) (wet)) (increase (spilt) 2)))
  (:action sip :effect (and (when (wet) (decrease (level) 1)) (increase (spilt) 0.25)))
  (:action note :effect (assign (mark) (* (level) (level)))))";

fn jug(rest: &str) -> tempfile::TempDir {
    let problem =
        format!("(define (problem p) (:domain jug) (:init (= (level) 0) (= (spilt) 0)) {rest})");
    folder(&[("domain.pddl", JUG), ("problem.pddl", &problem)])
}

#[test]
fn ground_pddl_has_the_same_optimum() {
    for (rest, offset) in [
        ("(:goal (= (mark) 12.25))", None),
        ("(:goal (= (level) 3.5)) (:metric minimize (spilt))", None),
        ("(:goal (= (level) 3.5)) (:constraints (sometime (> (level) 5)))", None),
        (
            "(:goal (and (wet) (preference low (< (level) 3))))
             (:metric maximize (- 20 (+ (spilt) (* 4 (is-violated low)))))",
            Some(20.0),
        ),
    ] {
        let folder = jug(rest);
        let run = |arguments: &str| run(folder.path(), arguments);
        let optimum = |task: &str| {
            let answer = run(&format!("solve {task} --optimal --json --time-limit 60")).json();
            answer["cost"].as_f64().unwrap_or_else(|| panic!("{rest}: {answer}"))
        };
        assert_eq!(run("ground TASK --pddl-files d p").out, run("ground TASK --stats").out);
        let both = ["d", "p"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
        assert_eq!(run("ground TASK --format pddl").out, both.concat());
        assert_eq!(offset.is_some(), both[1].contains("metric is (- 20 (total-cost))"), "{rest}");
        let cost = optimum("d p");
        assert_eq!(offset.map_or(cost, |offset| offset - cost), optimum("TASK"), "{rest}");
    }
}

#[test]
fn numeric_tasks_are_written_in_every_format_but_sas() {
    let folder = jug("(:goal (> (mark) 4))");
    let run = |arguments| run(folder.path(), arguments);
    insta::assert_snapshot!("jug", run("ground TASK").out + &run("ground TASK --format pddl").out);
    let whole = run("ground TASK --json").json();
    assert_eq!(whole["fluents"][0].to_string(), r#"{"name":"(level)","init":0}"#);
    assert_eq!(whole["actions"][0]["updates"][0]["then"], "(increase (level) 1.5)");
    let sas = run("ground TASK --format sas");
    assert_eq!((sas.code, &*sas.out), (34, ""));
    assert!(sas.err.contains("cannot express numeric fluents"), "{sas:?}");
    assert_eq!(run("ground TASK --pddl-files d no/p").code, 31);
    assert_eq!(run("ground TASK --pddl-files d d").code, 36);
}

#[test]
fn a_metric_that_costs_cannot_express_is_not_dropped_in_silence() {
    let folder = jug("(:goal (wet)) (:metric minimize (* (level) (spilt)))");
    let answer = run(folder.path(), "ground TASK --stats --json").json();
    let codes = answer["diagnostics"].as_array().unwrap().iter().map(|found| &found["code"]);
    assert_eq!(codes.filter(|code| *code == "metric-not-kept").count(), 1, "{answer}");
}

#[test]
fn the_competitions_call_writes_a_plan_file() {
    let folder = warehouse("");
    let run = |arguments| run(folder.path(), arguments);
    let read = |name| fs::read_to_string(folder.path().join(name)).ok();
    let plan = run("solve TASK --optimal").out;
    assert_eq!(run("TASK --optimal").out, plan);
    assert_eq!((run("TASK sas_plan --optimal").code, read("sas_plan")), (0, Some(plan)));
    assert_eq!(run("TASK better --anytime").code, 0);
    assert!(read("better").is_none() && read("better.1").unwrap().ends_with(" cost)\n"));

    let problem = read("problem.pddl");
    assert_eq!((run("TASK problem.pddl").code, read("problem.pddl")), (36, problem));
    assert!(run("slove TASK").err.contains("'solve'"));
    for call in ["--optimal TASK", "--time-limit 5 TASK plan"] {
        assert!(run(call).err.contains("the options go after the files"), "{call}");
    }
}

#[test]
fn editors_get_costs_and_diagnostics_on_standard_output() {
    let domain = "(define (domain d) (:predicates (key) (open))\n(:action go :precondition (key) :effect (open)))";
    let problem = |parts| format!("(define (problem p) (:domain d)\n{parts})");
    let folder = folder(&[
        ("domain.pddl", domain),
        ("problem.pddl", &problem("(:init (key)) (:goal (open))")),
        ("wrong.pddl", &problem("(:init (key)) (:goal (opne))")),
        ("blank.pddl", &problem("(:objects) (:init) (:goal (and))")),
    ]);
    let run = |arguments| run(folder.path(), arguments);
    assert_eq!(run("solve TASK --editor").out, "; Cost: 1\n(go)\n; cost = 1 (unit cost)\n");
    let wrong = run("check domain.pddl wrong.pddl --editor");
    assert_eq!((wrong.code, wrong.out.lines().count(), &*wrong.err), (31, 1, ""));
    assert!(wrong.out.starts_with("error at line 2, column 23, file (wrong.pddl): "), "{wrong:?}");
    assert_eq!(run("check domain.pddl blank.pddl --editor").out, "ok\n");
}

#[test]
fn completions_and_manual_pages_know_the_options() {
    let folder = folder(&[]);
    let run = |arguments: &str| run(folder.path(), arguments);
    for shell in ["bash", "elvish", "fish", "powershell", "zsh"] {
        assert!(run(&format!("completions {shell}")).out.contains("plan-file"), "{shell}");
    }
    assert!(run("man").out.contains(".TH shakey 1"));
    assert_eq!(run("man --into pages").code, 0);
    let page = fs::read_to_string(folder.path().join("pages/shakey-solve.1")).unwrap();
    assert!(page.contains("optimal") && page.contains("threads"), "{page}");
}
