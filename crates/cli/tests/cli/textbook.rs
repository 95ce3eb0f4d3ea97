//! The worked examples of `pddl/textbook`, and the tutorial.

use std::fs;
use std::io::Read;
use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Ran, command, folder, root, run};

fn example(verb: &str, problem: &str, options: &str) -> Ran {
    let domain = problem.split('-').next().unwrap();
    run(&root().join("pddl/textbook"), &format!("{verb} {domain}.pddl {problem}.pddl {options}"))
}

fn solve(problem: &str, search: &str) -> Value {
    example("solve", problem, &format!("--json --search {search}")).json()
}

/// A scratch folder with a domain of the examples and another problem.
fn variant(domain: &str, problem: &str) -> tempfile::TempDir {
    let domain = fs::read_to_string(root().join(format!("pddl/textbook/{domain}.pddl"))).unwrap();
    folder(&[("domain.pddl", &domain), ("problem.pddl", problem)])
}

#[test]
fn the_table_of_examples_is_right() {
    for (problem, states, cost, plans) in [
        ("moves-tower", 13, Some(2), 1),
        ("hand-restack", 22, Some(4), 1),
        ("hand-sussman", 22, Some(6), 1),
        ("registers-swap", 22, Some(3), 2),
        ("registers-no-spare", 3, None, 0),
        ("docks-fetch", 6, Some(4), 2),
        ("river-three", 16, Some(11), 4),
    ] {
        let map = example("explore", problem, "--json").json();
        let found =
            json!([map["states"], map["optimal_cost"], map["optimal_plans"], map["complete"]]);
        assert_eq!(found, json!([states, cost, plans, true]), "{problem}");
        for search in ["bfs", "ids", "astar", "regression", "partial-order"] {
            let answer = solve(problem, search);
            let status = if cost.is_some() { "solved" } else { "unsolvable" };
            assert_eq!(
                json!([answer["status"], answer["cost"]]),
                json!([status, cost]),
                "{problem} {search}"
            );
        }
    }
}

#[test]
fn breadth_first_search_builds_the_tower_in_the_order_of_the_book() {
    assert_eq!(example("ground", "moves-tower", "--stats --json").json()["stats"]["actions"], 18);
    let answer = solve("moves-tower", "bfs --trace");
    let steps = answer["trace"].as_array().unwrap();
    let stacked = |state: &Value| {
        let facts = state["facts"].as_array().unwrap().iter().map(|fact| fact.as_str().unwrap());
        facts
            .filter_map(|fact| fact.strip_prefix("(on "))
            .collect::<String>()
            .replace(' ', "/")
            .replace(')', " ")
    };
    assert_eq!(
        steps.iter().map(stacked).collect::<Vec<_>>().join("| "),
        "| a/b | a/c | b/a | b/c | c/a | c/b | a/b c/a | a/c b/a | b/a c/b | a/b b/c "
    );
    let successors = |step: usize| steps[step].get("successors").unwrap().as_array().unwrap();
    assert_eq!((0..steps.len()).map(|step| successors(step).len()).max(), Some(6));
    assert!(successors(4).iter().any(|it| it["fate"] == "new" && it["node"] == steps[10]["node"]));
    let left = steps[10]["frontier"]["nodes"].as_array().unwrap().iter();
    let first_met =
        |node: &Value| (0..10).flat_map(successors).find(|it| it["node"] == *node).unwrap();
    assert_eq!(left.map(first_met).map(stacked).collect::<Vec<_>>(), ["b/c c/a ", "a/c c/b "]);
    for answer in [&answer, &solve("moves-tower", "bfs")] {
        assert_eq!(answer["stats"]["expanded"], 10);
        assert_eq!(answer["plan"], json!(["(move-from-table b c)", "(move-from-table a b)"]));
    }
}

#[test]
fn the_goal_stack_has_its_known_weaknesses() {
    let plan = json!(["(unstack c a)", "(stack c b)", "(pick-up a)", "(stack a c)"]);
    assert_eq!(solve("hand-restack", "goal-stack")["plan"], plan);
    assert_eq!(solve("moves-tower", "goal-stack")["cost"], 4);
    assert_eq!(solve("hand-sussman", "goal-stack")["cost"], 10);
    let sussman = fs::read_to_string(root().join("pddl/textbook/hand-sussman.pddl")).unwrap();
    let reversed = variant("hand", &sussman.replace("(on a b) (on b c)", "(on b c) (on a b)"));
    assert_eq!(run(reversed.path(), "solve TASK --search goal-stack --json").json()["cost"], 14);
    for problem in ["registers-swap", "registers-no-spare"] {
        let ran = example("solve", problem, "--search goal-stack --json");
        assert_eq!(ran.ending(), (12, "gave-up".into()));
    }
}

#[test]
fn taking_and_moving_may_go_in_either_order() {
    let order = &solve("docks-fetch", "regression --partial-order")["partial_order"];
    let steps = [
        "(take k quay box base p)",
        "(move r yard quay)",
        "(load k quay box r)",
        "(move r quay yard)",
    ];
    assert_eq!((&order["steps"], &order["stages"]), (&json!(steps), &json!([[0, 1], [2], [3]])));

    let fetch = fs::read_to_string(root().join("pddl/textbook/docks-fetch.pddl")).unwrap();
    let task = variant("docks", &fetch);
    fs::write(task.path().join("plan"), steps.join("\n")).unwrap();
    assert_eq!(
        &run(task.path(), "validate TASK plan --partial-order --json").json()["partial_order"],
        order
    );
}

#[test]
fn traces_read_as_they_should() {
    for (problem, search) in [
        ("moves-tower", "bfs"),
        ("moves-tower", "dfs"),
        ("moves-tower", "ids"),
        ("moves-tower", "lama"),
        ("hand-sussman", "astar"),
        ("hand-restack", "goal-stack"),
        ("registers-swap", "goal-stack"),
        ("docks-fetch", "regression"),
        ("registers-swap", "regression"),
        ("hand-sussman", "partial-order"),
    ] {
        let ran = example("solve", problem, &format!("--search {search} --trace"));
        insta::assert_snapshot!(format!("{problem}-{search}"), ran.out);
    }
}

#[test]
fn a_trace_needs_no_search_to_be_named() {
    for (options, search) in [("--trace", "gbfs"), ("--trace --optimal", "astar")] {
        let plain = example("solve", "hand-sussman", options);
        let named = example("solve", "hand-sussman", &format!("{options} --search {search}"));
        let heading = format!("; this is a trace of `{search}`; --search chooses another\n;\n");
        assert_eq!((plain.code, plain.out, &*plain.err), (0, heading + &named.out, ""));
    }
}

#[test]
fn an_improved_plan_has_its_own_partial_order() {
    let domain = "(define (domain d) (:predicates (halfway) (there)) (:functions (total-cost))
        (:action fly :effect (and (there) (increase (total-cost) 9)))
        (:action walk :effect (and (halfway) (increase (total-cost) 1)))
        (:action swim :precondition (halfway) :effect (and (there) (increase (total-cost) 1))))";
    let problem =
        "(define (problem p) (:domain d) (:init) (:goal (there)) (:metric minimize (total-cost)))";
    let task = folder(&[("domain.pddl", domain), ("problem.pddl", problem)]);
    let solve = |options| {
        run(task.path(), &format!("solve TASK --search partial-order --json {options}")).json()
    };
    assert_eq!(solve("")["partial_order"]["steps"], json!(["(fly)"]));
    let improved = solve("--anytime --report page.html");
    assert_eq!(improved["partial_order"]["steps"], json!(["(walk)", "(swim)"]));
    let page = fs::read_to_string(task.path().join("page.html")).unwrap();
    let (_, links) = page.split_once("id=\"links\"").unwrap();
    assert!(links.contains("(swim)") && !links.contains("(fly)"));
}

#[test]
fn what_a_method_cannot_do_is_refused_by_name() {
    for (precondition, effect, feature) in [
        ("(or (p) (q))", "(p)", "disjunctions"),
        ("(exists (?x) (r ?x))", "(p)", "quantified conditions"),
        ("(d)", "(p)", "derived predicates"),
        ("(q)", "(when (q) (p))", "conditional effects"),
        ("(q)", "(forall (?x) (r ?x))", "universal effects"),
    ] {
        let domain = format!(
            "(define (domain d) (:predicates (p) (q) (d) (r ?x)) (:derived (d) (q))
               (:action a :precondition {precondition} :effect {effect}))"
        );
        let problem = "(define (problem p) (:domain d) (:objects o) (:init (q)) (:goal (p)))";
        let task = folder(&[("domain.pddl", &domain), ("problem.pddl", problem)]);
        for search in ["regression", "goal-stack", "partial-order"] {
            let Ran { code, err, .. } = run(task.path(), &format!("solve TASK --search {search}"));
            assert!(code == 34 && err.contains(feature) && err.contains("domain.pddl:2"), "{err}");
        }
    }
    for (options, name) in [("--plans 2", "`plans`"), ("--search symbolic", "`symbolic`")] {
        let Ran { code, err, .. } = example("solve", "moves-tower", &format!("--trace {options}"));
        assert!(code == 36 && err.contains(name), "{err}");
    }
    assert_eq!(example("explore", "moves-tower", "--max-states 0").code, 36);
}

#[test]
fn an_endless_trace_ends_with_its_limit_or_its_reader() {
    let each =
        |pattern: &str| (0..30).map(|n| pattern.replace('#', &n.to_string())).collect::<String>();
    let (objects, init) = (each("b# "), each("(on-table b#) (clear b#)"));
    let goal: String = (1..30).map(|n| format!("(on b{n} b{})", n - 1)).collect();
    let problem = format!(
        "(define (problem p) (:domain hand) (:objects {objects} - block)
           (:init (hand-empty) {init}) (:goal (and {goal})))"
    );
    let task = variant("hand", &problem);
    let ran = run(task.path(), "solve TASK --search bfs --trace --json --time-limit 0.3");
    assert_eq!(ran.ending(), (23, "time-limit".into()));

    let mut solve = command(task.path(), "solve TASK --search bfs --trace");
    let mut child = solve.stdout(Stdio::piped()).spawn().unwrap();
    child.stdout.take().unwrap().read_exact(&mut [0; 100]).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[test]
fn the_graph_is_written_for_graphviz() {
    let fetch = fs::read_to_string(root().join("pddl/textbook/docks-fetch.pddl")).unwrap();
    let task = variant("docks", &fetch);
    assert_eq!(run(task.path(), "explore TASK --dot graph.dot").code, 0);
    insta::assert_snapshot!(
        "docks-fetch-dot",
        fs::read_to_string(task.path().join("graph.dot")).unwrap()
    );
    let Ran { code, out, err } = run(task.path(), "explore TASK --dot no/such/folder");
    assert!(code == 31 && out.contains("states") && err.contains("no/such/folder"), "{err}");
}

/// A `console` block is a command and its output, in which a line `...` stands for any text. A
/// `pddl` block is part of an example.
#[test]
fn the_tutorial_is_true() {
    let tutorial = fs::read_to_string(root().join("docs/tutorial.md")).unwrap();
    let examples = fs::read_dir(root().join("pddl/textbook")).unwrap();
    let examples: String =
        examples.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    let blocks: Vec<_> = tutorial.split("```").skip(1).step_by(2).collect();
    assert!(blocks.len() > 10);
    for block in blocks {
        if let Some(text) = block.strip_prefix("pddl\n") {
            assert!(examples.contains(text.trim_end()), "{text}");
            continue;
        }
        let (arguments, expected) =
            block.strip_prefix("console\n$ shakey ").unwrap().split_once('\n').unwrap();
        let out = run(&root().join("pddl/textbook"), arguments).out;
        let mut parts = expected.split("...\n");
        let start = out.strip_prefix(parts.next().unwrap());
        let rest = parts.fold(start, |rest, part| Some(rest?.split_once(part)?.1));
        assert!(
            rest.is_some_and(|rest| rest.is_empty() || expected.ends_with("...\n")),
            "{arguments}\n{out}"
        );
    }
}
