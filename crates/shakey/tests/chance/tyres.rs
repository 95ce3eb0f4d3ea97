//! A road on which each stretch may cost a tyre.

use shakey::{Budget, Guarantee, Limits, PolicyOptions, Probability, Problem, Source, Status};
use shakey_testkit::Interpreter;

use crate::{is_near, parse, solve};

const DOMAIN: &str = "(define (domain tyres) (:requirements :adl :probabilistic-effects)
    (:predicates (at ?p) (road ?p ?q) (garage ?p) (flat))
    (:action drive :parameters (?p ?q) :precondition (and (at ?p) (road ?p ?q) (not (flat)))
        :effect (and (not (at ?p)) (at ?q) (probabilistic 1/4 (flat))))
    (:action mend :parameters (?p) :precondition (and (at ?p) (garage ?p))
        :effect (and (not (garage ?p)) (not (flat)))))";

/// Roads go both ways, and each garage has one tyre.
pub fn road(length: usize, has_garage: impl Fn(usize) -> bool) -> Problem {
    parse(DOMAIN, &trip(length, has_garage))
}

fn trip(length: usize, has_garage: impl Fn(usize) -> bool) -> String {
    let places: String = (0..=length).map(|p| format!(" p{p}")).collect();
    let stretch = |p| format!("(road p{p} p{q}) (road p{q} p{p})", q = p + 1);
    let roads: String = (0..length).map(stretch).collect();
    let garages: String =
        (0..length).filter(|&p| has_garage(p)).map(|p| format!("(garage p{p})")).collect();
    format!(
        "(define (problem trip) (:domain tyres) (:objects{places})
            (:init (at p0) {roads} {garages}) (:goal (at p{length})))"
    )
}

#[test]
fn the_best_chance_is_that_of_value_iteration() {
    let problem = road(7, |p| p % 2 == 0);
    let policy = solve(&problem).unwrap();
    let Some(Probability::Exact(chance)) = policy.goal_probability else { panic!("{policy}") };
    assert!(is_near(chance, 0.75_f64.powi(3)) && policy.is_likeliest(), "{policy}");
    let space = Interpreter::new(problem.model()).explore_situations();
    assert!(is_near(chance, space.goal_probability()));
}

/// The garages that have been passed can be in 2^60 states.
#[test]
fn states_that_differ_only_in_the_past_are_lumped() {
    for (lacking, guarantee, chance) in
        [(60, Guarantee::Strong, 1.0), (50, Guarantee::Partial, 0.75)]
    {
        let rules = (0..60).map(|p| {
            format!(
                r#"{{"when": ["(at p{p})", "(flat)", "(garage p{p})"], "do": "(mend p{p})"}},
                   {{"when": ["(at p{p})", "(not (flat))"], "do": "(drive p{p} p{})"}}"#,
                p + 1
            )
        });
        let file = format!(r#"{{"policy": [{}]}}"#, rules.collect::<Vec<_>>().join(","));
        let problem = road(60, |p| p != lacking);
        let found = problem.validate_policy(Source::new("policy", file), &mut Budget::default());
        let found = found.unwrap();
        assert!(found.is_complete && found.states < 400, "{found}");
        assert_eq!(found.policy.guarantee, guarantee);
        assert!(is_near(found.policy.goal_probability.unwrap().value(), chance));
        assert_eq!(found.failing_run.map(|run| run.turns.len()), (lacking < 60).then_some(50));
    }
}

#[test]
fn a_long_policy_is_checked_with_linear_work() {
    let work = |length: usize| {
        let rules = (0..length).map(|p| {
            format!(
                r#"{{"when": ["(at p{p})", "(flat)"], "do": "(mend p{p})"}},
                   {{"when": ["(at p{p})"], "do": "(drive p{p} p{})"}}"#,
                p + 1
            )
        });
        let file = format!(r#"{{"policy": [{}]}}"#, rules.collect::<Vec<_>>().join(","));
        let (problem, budget) = (corridor(length), &mut Budget::default());
        let found = problem.validate_policy(Source::new("policy", file), budget).unwrap();
        assert_eq!((found.status, found.states), (Status::Valid, 2 * length + 1), "{found}");
        budget.work()
    };
    assert!(work(10_000) < 15 * work(1000));
}

/// A road on which tyres never run out.
fn corridor(length: usize) -> Problem {
    let domain = DOMAIN.replace("(not (garage ?p))", "");
    parse(&domain, &trip(length, |_| true))
}

#[test]
fn a_limit_leaves_the_best_policy_so_far() {
    let limits = Limits::default();
    let (cancel, budget) = (limits.cancel.clone(), &mut Budget::new(limits));
    let found = road(12, |_| true).solve_policy(&PolicyOptions::default(), budget, &mut |event| {
        if let shakey::Event::Policy(_) = event {
            cancel.store(true, std::sync::atomic::Ordering::Relaxed);
        }
    });
    let outcome = found.unwrap().outcome;
    assert_eq!((outcome.status(), budget.check().is_err()), (Status::Solved, true));
    assert_eq!(outcome.fields()["search_cut_short"], true);
    assert!(outcome.to_string().contains("; unfinished: a limit cut the search short"));
    assert!(!solve(&road(3, |_| true)).unwrap().is_cut_short);
}
