//! Actions whose outcomes or costs take some working out.

use super::{is_near, parse, solve};

#[test]
fn many_choices_with_few_different_results_are_few_outcomes() {
    let domain = "(define (domain mines) (:predicates (dead) (across) (off))
        (:action cross :precondition (not (dead))
         :effect (and (across) (forall (?mine) (when (not (off)) (probabilistic 0.1 (dead))))))
        (:action cut :precondition (not (dead)) :effect (probabilistic 0.8 (off) 0.2 (dead))))";
    let mines: String = (0..100).map(|mine| format!("m{mine} ")).collect();
    let problem = format!(
        "(define (problem field) (:domain mines) (:objects {mines}) (:init)
         (:goal (and (across) (not (dead)))))"
    );
    let policy = solve(&parse(domain, &problem)).unwrap();
    assert!(is_near(policy.goal_probability.unwrap().value(), 0.8));
}

#[test]
fn the_sign_of_a_static_amount_decides_whether_it_is_a_loss() {
    for (change, dear, cheap) in
        [("increase", -100, -1), ("decrease", 100, -2), ("increase", -1, 5)]
    {
        let domain = format!(
            "(define (domain d) (:predicates (won)) (:constants dear cheap) (:functions (fee ?way))
             (:action try :parameters (?way)
              :effect (and ({change} (reward) (fee ?way)) (probabilistic 0.5 (won)))))"
        );
        let problem = format!(
            "(define (problem p) (:domain d) (:init (= (fee dear) {dear}) (= (fee cheap) {cheap}))
             (:goal (won)) (:metric maximize (reward)))"
        );
        let policy = solve(&parse(&domain, &problem)).unwrap();
        assert!(policy.rules.iter().all(|rule| rule.step == "(try cheap)"), "{policy:?}");
    }
}
