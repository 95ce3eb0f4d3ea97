//! What the writers write, read back.

use std::collections::BTreeMap;
use std::io::sink;

use indexmap::IndexSet;
use shakey_budget::{Budget, Stop};
use shakey_ground::{Grounding, Scope, WriteError, ground};
use shakey_pddl::{Model, Number, Step};
use shakey_testkit::{Features, Interpreter, Situation, model, random_task};

fn grounded(model: &Model) -> Grounding {
    ground(model, Scope::OneShot, &mut Budget::default()).unwrap()
}

fn pddl(model: &Model) -> [String; 2] {
    let (mut domain, mut problem) = (Vec::new(), Vec::new());
    grounded(model).write_pddl(model, &mut domain, &mut problem, &mut Budget::default()).unwrap();
    [domain, problem].map(|bytes| String::from_utf8(bytes).unwrap())
}

/// Walks both tasks in step. Each ground action must do what the step in its comment does, and no
/// short plan may be lost. Returns the model of what was written.
fn assert_same(original: &Model, task: &dyn std::fmt::Display) -> Model {
    let [domain, problem] = pddl(original);
    let context = format!("{task}\n{domain}\n{problem}");
    let written = model(&domain, &problem);
    let (lifted, flat) = (Interpreter::new(original), Interpreter::new(&written));
    let steps: BTreeMap<_, _> =
        lifted.steps.iter().map(|step| (original.step_text(step), step)).collect();
    let comments = domain.lines().filter_map(|line| line.strip_prefix("  ; "));
    let stands_for: Vec<_> = comments.map(|comment| steps[comment]).collect();

    let after = |task: &Interpreter, now: &Situation, step: &Step| {
        task.outcomes(now, step).pop().map(|outcome| outcome.situation)
    };
    let (mut pairs, mut all) =
        (IndexSet::from([(flat.start(), lifted.start())]), IndexSet::from([lifted.start()]));
    let mut has_plan = [false; 2];
    for _ in 0..6 {
        has_plan[0] |= pairs.iter().any(|(ours, _)| flat.accepts(ours));
        has_plan[1] |= all.iter().any(|theirs| lifted.accepts(theirs));
        assert_eq!(has_plan[0], has_plan[1], "{context}");
        if all.len() > 20 {
            break;
        }
        for (ours, theirs) in std::mem::take(&mut pairs) {
            assert_eq!(flat.accepts(&ours), lifted.accepts(&theirs), "{context}");
            for step in &flat.steps {
                let Some(ours) = after(&flat, &ours, step) else { continue };
                let twin = after(&lifted, &theirs, stands_for[step.action.index()]);
                pairs.insert((ours, twin.unwrap_or_else(|| panic!("{context}"))));
            }
        }
        for now in std::mem::take(&mut all) {
            all.extend(lifted.steps.iter().filter_map(|step| after(&lifted, &now, step)));
        }
    }
    written
}

fn optimal_cost(model: &Model) -> Option<Number> {
    Interpreter::new(model).explore().optimal_cost()
}

#[test]
fn pddl_has_the_same_transitions_and_optimal_cost() {
    for seed in 0..100 {
        let task = random_task(seed, Features::random(seed));
        assert_eq!(
            optimal_cost(&assert_same(&task.model, &task)),
            optimal_cost(&task.model),
            "{task}"
        );
    }
}

#[test]
fn numeric_pddl_has_the_same_transitions() {
    for seed in 0..150 {
        let features = Features::groundable_numeric(seed);
        let task = random_task(seed, Features { costs: false, ..features });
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
    assert_eq!(optimal_cost(&assert_same(&awkward(), &"")), Number::parse("1.5"));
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
