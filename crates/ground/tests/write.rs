//! What the writers write, read back.

use std::collections::BTreeMap;
use std::io::sink;

use shakey_budget::{Budget, Stop};
use shakey_ground::{Grounding, Scope, WriteError, ground};
use shakey_pddl::{Model, Step};
use shakey_testkit::{Features, Interpreter, model, random_task};

fn grounded(model: &Model) -> Grounding {
    ground(model, Scope::OneShot, &mut Budget::default()).unwrap()
}

fn pddl(model: &Model) -> [String; 2] {
    let (mut domain, mut problem) = (Vec::new(), Vec::new());
    grounded(model).write_pddl(model, &mut domain, &mut problem, &mut Budget::default()).unwrap();
    [domain, problem].map(|bytes| String::from_utf8(bytes).unwrap())
}

/// Walks both tasks in step. Each ground action must do what the step in its comment does.
fn assert_same(original: &Model, task: &dyn std::fmt::Display) {
    let [domain, problem] = pddl(original);
    let context = format!("{task}\n{domain}\n{problem}");
    let written = model(&domain, &problem);
    let (lifted, flat) = (Interpreter::new(original), Interpreter::new(&written));
    assert_eq!(flat.explore().optimal_cost(), lifted.explore().optimal_cost(), "{context}");

    let text =
        |step: &Step| original.ground_text(&original.actions[step.action].name, &step.arguments);
    let steps: BTreeMap<_, _> = lifted.steps.iter().map(|step| (text(step), step)).collect();
    let comments = domain.lines().filter_map(|line| line.strip_prefix("  ; "));
    let stands_for: Vec<_> = comments.map(|comment| steps[comment]).collect();
    let mut pairs = indexmap::IndexSet::from([(flat.initial(), lifted.initial())]);
    let mut next = 0;
    while let Some((ours, theirs)) = pairs.get_index(next).cloned() {
        next += 1;
        assert_eq!(flat.is_goal(&ours), lifted.is_goal(&theirs), "{context}");
        for step in flat.applicable(&ours) {
            let (ours, cost) = flat.successor(&ours, step).unwrap();
            let twin = lifted.successor(&theirs, stands_for[step.action.index()]);
            let (theirs, their_cost) = twin.unwrap_or_else(|| panic!("{context}"));
            assert_eq!(cost, their_cost, "{context}");
            pairs.insert((ours, theirs));
        }
    }
}

#[test]
fn pddl_has_the_same_transitions_and_optimal_cost() {
    for seed in 0..300 {
        let task = random_task(seed, Features::random(seed));
        assert_same(&task.model, &task);
    }
}

/// Two of its steps would both be `go_a_b_c`, and each costs a third.
fn awkward() -> Model {
    model(
        "(define (domain d) (:predicates (at ?x) (road ?x ?y)) (:functions (total-cost))
           (:action go :parameters (?x ?y) :precondition (and (at ?x) (road ?x ?y))
             :effect (and (not (at ?x)) (at ?y) (increase (total-cost) (/ 1 3)))))",
        "(define (problem p) (:domain d) (:objects a a_b b_c c)
           (:init (at a) (road a b_c) (road b_c a_b) (road a_b c) (= (total-cost) 0.5))
           (:goal (at c)) (:metric minimize (total-cost)))",
    )
}

#[test]
fn pddl_keeps_names_apart_and_costs_exact() {
    assert_same(&awkward(), &"");
    insta::assert_snapshot!(pddl(&awkward()).concat());
}

#[test]
fn every_writer_stops_with_its_budget() {
    let (model, spent) = (awkward(), || Budget::default().rationed(0));
    let task = grounded(&model);
    let results = [
        task.write_text(&model, sink(), &mut spent()),
        task.write_sas(&model, sink(), &mut spent()),
        task.write_pddl(&model, sink(), sink(), &mut spent()),
    ];
    assert!(results.iter().all(|result| matches!(result, Err(WriteError::Stopped(Stop::Work)))));
}
