//! Repairs of long plans over many variables, whose states are mostly not stored.

use shakey::{Budget, Problem, Source};

const TANKS: usize = 300;

/// Each tank has to be opened, filled and shut.
fn tanks() -> (Problem, Vec<String>) {
    let domain = "(define (domain tanks) (:requirements :adl :numeric-fluents)
      (:predicates (open ?t) (shut ?t)) (:functions (level ?t))
      (:action open :parameters (?t) :effect (and (open ?t) (not (shut ?t))))
      (:action fill :parameters (?t) :precondition (open ?t) :effect (increase (level ?t) 1))
      (:action shut :parameters (?t) :effect (and (shut ?t) (not (open ?t)))))";
    let names: String = (0..TANKS).map(|tank| format!("t{tank} ")).collect();
    let levels: String = (0..TANKS).map(|tank| format!("(= (level t{tank}) 0)")).collect();
    let problem = format!(
        "(define (problem farm) (:domain tanks) (:objects {names}) (:init {levels})
           (:goal (forall (?t) (and (shut ?t) (= (level ?t) 1)))))"
    );
    let steps = |tank| ["open", "fill", "shut"].map(|action| format!("({action} t{tank})"));
    let problem = Problem::parse(domain, &problem, &mut Budget::default()).unwrap();
    (problem, (0..TANKS).flat_map(steps).collect())
}

#[test]
fn a_missing_step_is_put_back_wherever_it_was() {
    let (problem, plan) = tanks();
    for missing in [0, 302, 450, 899] {
        let mut old = plan.clone();
        old.remove(missing);
        let old = Source::new("plan", old.join("\n"));
        let repair = problem.repair(old, &mut Budget::default()).unwrap();
        assert_eq!((repair.added(), repair.removed()), (1, 0), "{missing}");
        assert!(repair.plan.is_some() && !repair.is_replanned, "{missing}");
    }
}
