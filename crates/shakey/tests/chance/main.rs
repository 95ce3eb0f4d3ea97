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
