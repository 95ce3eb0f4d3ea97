//! Every way of solving against brute force on the lifted model.

use std::collections::HashSet;

use shakey::{
    Budget, Heuristic, Limits, Number, Outcome, Plan, Problem, Search, SolveOptions, Solved,
};
use shakey_testkit::{Features, Interpreter, RandomTask, StateSpace, random_task};

fn solve(problem: &Problem, options: &SolveOptions, threads: usize) -> Solved {
    let budget = &mut Budget::new(Limits { threads: Some(threads), ..Limits::default() });
    problem
        .solve(options, budget, &mut |_| {})
        .unwrap_or_else(|error| panic!("{options:?}: {error}"))
}

fn for_each_task(count: u64, mut test: impl FnMut(&RandomTask, &Problem, &StateSpace)) {
    for seed in 0..count {
        let task = random_task(seed, Features::random(seed));
        let problem = Problem::parse(&task.domain, &task.problem, &mut Budget::default()).unwrap();
        test(&task, &problem, &Interpreter::new(&task.model).explore());
    }
}

/// The portfolios, and each search with each heuristic that it takes.
fn every_method() -> Vec<SolveOptions> {
    let default = SolveOptions::default;
    let mut all = vec![
        default(),
        SolveOptions { optimal: true, ..default() },
        SolveOptions { anytime: true, ..default() },
    ];

    all.push(SolveOptions { optimal: true, search: Some(Search::Lifted), ..default() });
    // These take only STRIPS tasks, and have tests of their own.
    let on_strips = [Search::Regression, Search::GoalStack, Search::PartialOrder];
    let searches = Search::ALL.into_iter().filter(|search| !on_strips.contains(search));
    all.extend(searches.map(|search| SolveOptions { search: Some(search), ..default() }));
    for search in
        [Search::AStar, Search::IdaStar, Search::WeightedAStar, Search::Greedy, Search::LazyGreedy]
    {
        let heuristics = Heuristic::ALL
            .into_iter()
            .filter(|&heuristic| (search, heuristic) != (Search::IdaStar, Heuristic::Landmarks));
        all.extend(heuristics.map(|heuristic| SolveOptions {
            search: Some(search),
            heuristic: Some(heuristic),
            ..default()
        }));
    }
    all
}

#[test]
fn every_method_agrees_with_brute_force() {
    for_each_task(150, |task, problem, space| {
        for options in every_method() {
            let Solved { outcome, lower_bound, .. } = solve(problem, &options, 1);
            let is_right = match (&outcome, space.optimal_cost()) {
                (Outcome::Solved(plan), Some(best)) => {
                    let must_be_optimal = options.optimal || options.anytime;
                    (plan.optimal || !must_be_optimal)
                        && (plan.cost == best || !plan.optimal)
                        && lower_bound <= Some(best)
                }
                (Outcome::GaveUp, _) => options.search == Some(Search::HillClimbing),
                (outcome, best) => *outcome == Outcome::Unsolvable && best.is_none(),
            };
            assert!(is_right, "{options:?} gave {outcome:?}\n{task}");
        }
    });
}

#[test]
fn a_bound_is_met_or_proved_out_of_reach() {
    for_each_task(80, |task, problem, space| {
        let Some(best) = space.optimal_cost() else { return };
        let above = Number(best.0 + Number::ONE.0 / 1000);
        for options in every_method()
            .into_iter()
            .filter(|options| options.search != Some(Search::HillClimbing))
        {
            let within = |bound| {
                solve(problem, &SolveOptions { bound: Some(bound), ..options.clone() }, 1).outcome
            };
            assert_eq!(within(best), Outcome::NoPlanWithinBound, "{options:?}\n{task}");
            assert!(
                matches!(within(above), Outcome::Solved(plan) if plan.cost < above),
                "{options:?}\n{task}"
            );
        }
    });
}

/// The costs of the `count` cheapest paths to a goal state, from a list of such costs per state.
fn cheapest_costs(space: &StateSpace, count: usize) -> Vec<Number> {
    let mut costs = vec![Vec::new(); space.states.len()];
    loop {
        let mut next = vec![Vec::new(); costs.len()];
        space.goals.iter().for_each(|&goal| next[goal].push(Number::ZERO));
        for edge in &space.transitions {
            next[edge.source].extend(
                costs[edge.target].iter().map(|rest: &Number| Number(rest.0 + edge.cost.0)),
            );
        }
        for costs in &mut next {
            costs.sort();
            costs.truncate(count);
        }
        if std::mem::replace(&mut costs, next) == costs {
            let initial =
                space.optimal_cost().map(|best| best.0 - costs[0][0].0).unwrap_or_default();
            return costs[0].iter().map(|cost| Number(cost.0 + initial)).collect();
        }
    }
}

#[test]
fn the_cheapest_plans_are_all_found() {
    for_each_task(120, |task, problem, space| {
        let plans = solve(
            problem,
            &SolveOptions { optimal: true, plans: Some(12), ..SolveOptions::default() },
            1,
        )
        .plans;
        assert_eq!(
            plans.iter().map(|plan| plan.cost).collect::<Vec<_>>(),
            cheapest_costs(space, 12),
            "{task}"
        );
        assert_eq!(
            plans.iter().map(|plan| &plan.steps).collect::<HashSet<_>>().len(),
            plans.len(),
            "{task}"
        );
    });
}

#[test]
fn diverse_plans_differ_in_more_than_their_order() {
    let mut alternatives = 0;
    for_each_task(80, |task, problem, space| {
        let mut plans =
            solve(problem, &SolveOptions { plans: Some(4), ..SolveOptions::default() }, 1).plans;
        plans.iter_mut().for_each(|plan| plan.steps.sort());
        assert_eq!(
            plans.iter().map(|plan| &plan.steps).collect::<HashSet<_>>().len(),
            plans.len(),
            "{task}"
        );
        assert_eq!(plans.is_empty(), space.optimal_cost().is_none(), "{task}");
        alternatives += plans.len().saturating_sub(1);
    });
    assert!(alternatives > 30, "{alternatives}");
}

/// A sliding-tile puzzle, scrambled by `moves` seeded moves: big enough for threads to start.
fn puzzle(side: usize, moves: usize) -> Problem {
    let domain = "(define (domain tiles) (:predicates (on ?t ?c) (blank ?c) (next ?a ?b))
        (:action slide :parameters (?t ?a ?b) :precondition (and (on ?t ?a) (blank ?b) (next ?a ?b))
         :effect (and (on ?t ?b) (blank ?a) (not (on ?t ?a)) (not (blank ?b)))))";
    let cells = 0..side * side;
    let neighbours = |a: usize| {
        cells
            .clone()
            .filter(move |b| (a / side).abs_diff(b / side) + (a % side).abs_diff(b % side) == 1)
    };
    let (mut tiles, mut blank): (Vec<_>, _) = (cells.clone().collect(), 0);
    let mut rng = fastrand::Rng::with_seed(7);
    for _ in 0..moves {
        let next = rng.choice(neighbours(blank).collect::<Vec<_>>()).unwrap();
        tiles.swap(std::mem::replace(&mut blank, next), next);
    }
    let each = |text: &dyn Fn(usize) -> String| cells.clone().map(text).collect::<String>();
    let place = |tile, cell| {
        if tile == 0 { format!("(blank c{cell})") } else { format!("(on t{tile} c{cell})") }
    };
    let problem = format!(
        "(define (problem scrambled) (:domain tiles) (:objects {}) (:init {} {}) (:goal (and {})))",
        each(&|cell| format!("t{cell} c{cell} ")),
        each(&|a| neighbours(a).map(|b| format!("(next c{a} c{b})")).collect()),
        each(&|cell| place(tiles[cell], cell)),
        each(&|cell| place(cell, cell)),
    );
    Problem::parse(domain, &problem, &mut Budget::default()).unwrap()
}

fn plan_on_any_number_of_threads(problem: &Problem, options: &SolveOptions) -> Plan {
    let [one, two, nine] = [1, 2, 9].map(|threads| solve(problem, options, threads).outcome);
    assert!(one == two && one == nine, "{options:?}");
    let Outcome::Solved(plan) = one else { panic!("{options:?} gave {one:?}") };
    plan
}

#[test]
fn threads_never_change_the_plan() {
    let default = SolveOptions::default;
    let with = |search, heuristic| SolveOptions { search: Some(search), heuristic, ..default() };
    for options in [
        default(),
        with(Search::Lama, None),
        with(Search::Greedy, None),
        with(Search::LazyGreedy, Some(Heuristic::LmCut)),
    ] {
        plan_on_any_number_of_threads(&puzzle(4, 400), &options);
    }
    let optimal = [
        SolveOptions { optimal: true, ..default() },
        SolveOptions { anytime: true, ..default() },
        with(Search::BreadthFirst, None),
        with(Search::AStar, Some(Heuristic::Max)),
        with(Search::AStar, Some(Heuristic::Scp)),
    ];
    let costs =
        optimal.map(|options| plan_on_any_number_of_threads(&puzzle(3, 400), &options).cost);
    assert!(costs.iter().all(|&cost| cost == costs[0] && cost > Number::from(15)), "{costs:?}");
}
