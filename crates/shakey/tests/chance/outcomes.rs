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

const BARE: &str = "(define (problem p) (:domain d) (:init) (:goal (won)))";

#[test]
fn a_loop_that_is_seldom_left_is_solved() {
    let bet = |name: &str, won: u32| {
        format!(
            "(:action {name} :precondition (and (not (away)) (not (lost))) :effect
              (probabilistic {won}/10000000 (won) 1/10000000 (lost) {}/10000000 (away)))",
            9_999_999 - won
        )
    };
    let cases = [(vec![1], 0.5, true), (vec![1, 3, 2], 0.75, true), (vec![1, 1], 0.5, false)];
    for (odds, chance, is_provable) in cases {
        let bets: String =
            odds.iter().enumerate().map(|(n, &won)| bet(&format!("bet{n}"), won)).collect();
        let domain = format!(
            "(define (domain d) (:predicates (won) (lost) (away)) {bets}
             (:action return :precondition (away) :effect (not (away))))"
        );
        let policy = solve(&parse(&domain, BARE)).unwrap();
        assert!(is_near(policy.goal_probability.unwrap().value(), chance), "{policy}");
        assert!(policy.best_possible.unwrap() > chance - 1e-9, "{policy}");
        assert!(policy.is_likeliest() || !is_provable, "{policy}");
    }
}

#[test]
fn a_tiny_risk_is_not_rounded_away() {
    for (nines, shown) in [(7, "0.9999999"), (15, "0.999999999999999"), (18, "0.9999999999999999")]
    {
        let domain = format!(
            "(define (domain d) (:predicates (won) (lost)) (:action bet :precondition (not (lost))
             :effect (probabilistic 0.{} (won) 0.{}1 (lost))))",
            "9".repeat(nines),
            "0".repeat(nines - 1)
        );
        let policy = solve(&parse(&domain, BARE)).unwrap();
        assert!(policy.to_string().contains(&format!("exactly {shown},")), "{policy}");
        assert_eq!(policy.fields()["goal_probability"].to_string(), shown);
    }
}
