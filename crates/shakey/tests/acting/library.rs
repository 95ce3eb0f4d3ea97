//! Callbacks, cancellation, threads and heuristics of one's own.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::Duration;

use shakey::{
    Budget, Event, Heuristic, Limits, Outcome, OwnHeuristic, Problem, Replanner, Search,
    SolveOptions, Stop, World,
};

use crate::reference::Reference;
use crate::{advise, delivery, monitor};

#[test]
fn progress_arrives_until_another_thread_cancels() {
    let domain = "(define (domain lamps) (:predicates (lit ?l)) (:action light :parameters (?l) :effect (lit ?l)))";
    let lamps: String = (0..60).map(|i| format!("l{i} ")).collect();
    let problem = format!(
        "(define (problem many) (:domain lamps) (:objects {lamps}) (:init) (:goal (forall (?l) (lit ?l))))"
    );
    let limits = Limits::default();
    let (cancel, budget) = (Arc::clone(&limits.cancel), &mut Budget::new(limits));
    let progress = Some(Duration::from_millis(1));
    let options =
        SolveOptions { search: Some(Search::BreadthFirst), progress, ..SolveOptions::default() };
    let solved =
        Problem::parse(domain, &problem, budget).unwrap().solve(&options, budget, &mut |event| {
            if matches!(event, Event::Progress(counts) if counts.expanded > 0) {
                cancel.store(true, Relaxed);
            }
        });
    assert_eq!(solved.unwrap().outcome, Outcome::Stopped(Stop::Interrupted));
}

#[test]
fn many_solves_and_monitors_run_at_once() {
    let problem = &delivery::problem();
    let solve = || {
        problem.solve(&SolveOptions::default(), &mut Budget::default(), &mut |_| {}).unwrap().plans
    };
    thread::scope(|scope| {
        for _ in 0..4 {
            let mut monitor = monitor(problem.clone());
            scope.spawn(move || assert_eq!(advise(&mut monitor).plan, solve()[0].steps));
        }
    });
}

#[test]
fn every_heuristic_can_be_evaluated() {
    let budget = &mut Budget::default();
    let (mut world, mut replanner) =
        (World::new(delivery::problem(), budget).unwrap(), Replanner::default());
    let mut estimate =
        |world: &World, heuristic| replanner.estimate(world, heuristic, budget).unwrap();
    let known =
        [Heuristic::Blind, Heuristic::GoalCount, Heuristic::Max, Heuristic::Add, Heuristic::Ff];
    assert_eq!(
        known.map(|heuristic| estimate(&world, heuristic).unwrap()),
        [1.0, 2.0, 3.0, 8.0, 6.0]
    );
    assert!(Heuristic::ALL.iter().all(|&heuristic| estimate(&world, heuristic) > Some(0.0)));
    world.set_goal("(at bot dock)").unwrap();
    assert!(Heuristic::ALL.iter().all(|&heuristic| estimate(&world, heuristic) == Some(0.0)));
    world.set_goal("(door dock lab)").unwrap();
    assert_eq!(estimate(&world, Heuristic::Ff), None);
}

#[test]
fn an_own_heuristic_sees_the_state_and_steers_the_search() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    let own = OwnHeuristic::new(move |state| {
        assert!(state.holds("(door dock hall)") && !state.holds("(door dock lab)"));
        log.lock().unwrap().push(state.facts().map(String::from).collect::<Vec<_>>());
        let is_red_first = !state.holds("(stored red dock)") && !state.holds("(stored blue lab)");
        if is_red_first { 100.0 } else { 0.0 }
    });
    let options = SolveOptions {
        search: Some(Search::AStar),
        own_heuristic: Some(own),
        ..SolveOptions::default()
    };
    let plans =
        delivery::problem().solve(&options, &mut Budget::default(), &mut |_| {}).unwrap().plans;
    assert_eq!(plans[0].steps[..2], ["(drive bot dock hall)", "(pick-up bot blue hall)"]);
    assert_eq!(
        seen.lock().unwrap()[0],
        ["(at bot dock)", "(stored red dock)", "(stored blue hall)", "(empty bot)"]
    );
}

#[test]
fn a_wild_heuristic_never_makes_a_verdict_wrong() {
    let wild = OwnHeuristic::new(|state| {
        [f64::INFINITY, -1.0, f64::NAN, 7.5][state.facts().map(str::len).sum::<usize>() % 4]
    });
    for seed in 0..60 {
        let real = Reference::new(seed);
        let is_solvable = real.solve(&SolveOptions::default()) != Outcome::Unsolvable;
        for search in [None, Some(Search::AStar), Some(Search::WeightedAStar), Some(Search::Greedy)]
        {
            match real.solve(&SolveOptions {
                search,
                own_heuristic: Some(wild.clone()),
                ..SolveOptions::default()
            }) {
                Outcome::Solved(plan) => {
                    assert!(!plan.optimal && real.cost(&plan.steps).is_some(), "{real}")
                }
                outcome => assert!(outcome == Outcome::Unsolvable && !is_solvable, "{real}"),
            }
        }
    }
}
