//! The interpreter against the answers that the examples' READMEs give.

use std::fs;
use std::path::Path;

use shakey_pddl::Model;
use shakey_testkit::{Interpreter, model};

fn read(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../pddl").join(path)).unwrap()
}

fn example(name: &str) -> Model {
    model(&read(&format!("{name}/domain.pddl")), &read(&format!("{name}/problem.pddl")))
}

/// The cells of the table rows that start with a name.
fn rows(readme: &str) -> Vec<Vec<&str>> {
    let rows = readme.lines().filter(|line| line.starts_with("| `"));
    rows.map(|row| row.split('|').skip(1).map(|cell| cell.trim_matches([' ', '`'])).collect())
        .collect()
}

#[test]
fn the_examples_have_their_stated_costs() {
    let readme = read("README.md");
    let plans = Vec::from_iter(rows(&readme).into_iter().filter(|row| !row[2].contains("policy")));
    assert!(plans.len() >= 12);
    for row in plans {
        let cost = Interpreter::new(&example(row[0])).explore_situations().optimal_cost();
        let stated = row[2].trim_end_matches(", maximised");
        assert_eq!(cost.map_or("none".into(), |cost| cost.to_string()), stated, "{}", row[0]);
    }
}

#[test]
fn the_uncertain_examples_have_their_stated_policies() {
    let campfire = Interpreter::new(&example("campfire")).explore();
    assert!(campfire.has_strong_cyclic_solution() && !campfire.has_strong_solution());
    assert_eq!(campfire.shortest_length(), Some(5));
    let ravine = Interpreter::new(&example("ravine")).explore();
    assert_eq!((ravine.goal_probability(), ravine.shortest_length()), (1.0, Some(2)));
    assert!((ravine.expected_cost().unwrap() - 4.25).abs() < 1e-9);
}

#[test]
fn the_textbook_tasks_have_their_stated_sizes_and_lengths() {
    let readme = read("textbook/README.md");
    assert!(rows(&readme).len() >= 7);
    for row in rows(&readme) {
        let (domain, _) = row[0].split_once('-').unwrap();
        let [domain, problem] = [domain, row[0]].map(|name| read(&format!("textbook/{name}.pddl")));
        let space = Interpreter::new(&model(&domain, &problem)).explore();
        assert_eq!(space.states.len().to_string(), row[1], "{}", row[0]);
        assert_eq!(space.shortest_length(), row[2].parse().ok(), "{}", row[0]);
    }
}

#[test]
fn a_plan_has_a_cost_only_if_it_is_valid() {
    let model = example("tolls");
    let interpreter = Interpreter::new(&model);
    let cost = |plan: &[&str]| {
        let step = |text: &&str| {
            interpreter.steps.iter().find(|step| model.step_text(step) == *text).unwrap().clone()
        };
        interpreter.plan_cost(&plan.iter().map(step).collect::<Vec<_>>()).map(|cost| cost.to_f64())
    };
    assert_eq!(cost(&["(drive home junction)", "(drive junction coast)", "(park)"]), Some(11.3));
    assert_eq!(cost(&["(drive home coast)"]), None);
    assert_eq!(cost(&["(park)", "(drive home coast)"]), None);
}

#[test]
fn an_add_beats_a_delete_and_an_undefined_cost_blocks_a_step() {
    let model = model(
        "(define (domain d) (:requirements :action-costs)
           (:predicates (p ?x)) (:functions (total-cost) (f ?x))
           (:action a :parameters (?x)
             :effect (and (p ?x) (not (p ?x)) (increase (total-cost) (f ?x)))))",
        "(define (problem p) (:domain d) (:objects x y) (:init (= (f y) 5)) (:goal (p y)))",
    );
    let interpreter = Interpreter::new(&model);
    assert_eq!(interpreter.applicable(&interpreter.initial()), [&interpreter.steps[1]]);
    // Without a metric, the step costs 1.
    assert_eq!(interpreter.explore().optimal_cost(), Some(1.into()));
}
