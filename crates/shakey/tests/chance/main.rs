//! Probabilistic tasks: solving, policy files, trials and following a policy.

mod files;
mod following;
mod outcomes;
mod random;
mod tyres;

use shakey::{Budget, Policy, PolicyOptions, Problem};

fn parse(domain: &str, problem: &str) -> Problem {
    Problem::parse(domain, problem, &mut Budget::default()).unwrap()
}

fn ravine() -> Problem {
    let domain = include_str!("../../../../pddl/ravine/domain.pddl");
    parse(domain, include_str!("../../../../pddl/ravine/problem.pddl"))
}

fn solve(problem: &Problem) -> Option<Policy> {
    let found =
        problem.solve_policy(&PolicyOptions::default(), &mut Budget::default(), &mut |_| {});
    found.unwrap().outcome.policy().cloned()
}

fn is_near(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * b.abs().max(1.0)
}

/// One toss of `count` coins, which must all land heads.
fn coins(count: usize) -> Problem {
    let domain = "(define (domain coins) (:predicates (heads ?c) (bent ?c) (done))
        (:action toss :precondition (not (done)) :effect (and (done)
            (forall (?c) (probabilistic 0.1 (probabilistic 0.2 (bent ?c)) 0.9 (heads ?c))))))";
    let coins: String = (0..count).map(|coin| format!(" c{coin}")).collect();
    let goal = "(:goal (forall (?c) (heads ?c)))";
    parse(domain, &format!("(define (problem p) (:domain coins) (:objects{coins}) (:init) {goal})"))
}
