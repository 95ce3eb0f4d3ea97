//! The textbook methods against brute force on the lifted model.

use fastrand::Rng;
use shakey::record::{Fate, PartialOrder, PlanCount, TraceStep};
use shakey::{
    Budget, Counts, Error, Event, Heuristic, Number, Outcome, Plan, Problem, Search, SolveOptions,
    Solved, Source, Verdict,
};
use shakey_testkit::{Features, Interpreter, RandomTask, StateSpace, random_task};
use shakey_textbook::Schemas;

fn any(seed: u64) -> Option<RandomTask> {
    Some(random_task(seed, Features::random(seed)))
}

/// `None` where a negation has made a disjunction after all.
fn strips(seed: u64) -> Option<RandomTask> {
    let features = Features {
        disjunction: false,
        implication: false,
        quantifiers: false,
        conditional_effects: false,
        universal_effects: false,
        derived_predicates: false,
        ..Features::random(seed)
    };
    Some(random_task(seed, features)).filter(|task| Schemas::read(&task.model).is_ok())
}

fn for_each_task(
    count: usize,
    draw: fn(u64) -> Option<RandomTask>,
    mut test: impl FnMut(&RandomTask, &Problem, &StateSpace),
) {
    for task in (0..).filter_map(draw).take(count) {
        let problem = Problem::parse(&task.domain, &task.problem, &mut Budget::default()).unwrap();
        test(&task, &problem, &Interpreter::new(&task.model).explore());
    }
}

fn named(search: Search) -> SolveOptions {
    SolveOptions { search: Some(search), ..SolveOptions::default() }
}

fn solve(problem: &Problem, options: &SolveOptions) -> (Solved, Counts, Vec<TraceStep>) {
    let (budget, mut steps) = (&mut Budget::default(), Vec::new());
    let solved = problem.solve(options, budget, &mut |event| {
        if let Event::Step(step) = event {
            steps.push(step.clone());
        }
    });
    (solved.unwrap(), budget.totals(), steps)
}

fn source(steps: &[String]) -> Source {
    Source::new("plan", steps.join("\n"))
}

fn assert_linearisations_are_valid(
    problem: &Problem,
    plan: &Plan,
    order: &PartialOrder,
    task: &RandomTask,
) {
    assert_eq!(order.steps, plan.steps);
    let mut rng = Rng::with_seed(0);
    for _ in 0..20 {
        let (mut left, mut steps) = (Vec::from_iter(0..plan.steps.len()), Vec::new());
        while !left.is_empty() {
            let waits = |step| order.orderings.iter().any(|(a, b)| *b == step && left.contains(a));
            let next =
                rng.choice(Vec::from_iter(left.iter().copied().filter(|&it| !waits(it)))).unwrap();
            left.retain(|&step| step != next);
            steps.push(plan.steps[next].clone());
        }
        let verdict =
            problem.validate(source(&steps), None, &mut Budget::default()).unwrap().verdict;
        assert_eq!(verdict, Verdict::Valid { cost: plan.cost }, "{steps:?} {order:?}\n{task}");
    }
}

#[test]
fn complete_methods_agree_on_solvability_and_three_on_the_shortest_length() {
    use Search::*;
    for_each_task(200, strips, |task, problem, space| {
        for search in [BreadthFirst, DepthFirst, Deepening, Regression, GoalStack, PartialOrder] {
            let Solved { outcome, partial_order, .. } = solve(problem, &named(search)).0;
            let is_right = match (&outcome, space.shortest_length()) {
                (Outcome::Solved(plan), Some(shortest)) => {
                    assert_eq!(partial_order.is_some(), search == PartialOrder);
                    partial_order
                        .inspect(|it| assert_linearisations_are_valid(problem, plan, it, task));
                    let is_shortest = matches!(search, BreadthFirst | Deepening | Regression);
                    (!is_shortest || plan.steps.len() == shortest)
                        && (!plan.optimal || Some(plan.cost) == space.optimal_cost())
                }
                (outcome, _) if search == GoalStack => *outcome == Outcome::GaveUp,
                (outcome, shortest) => *outcome == Outcome::Unsolvable && shortest.is_none(),
            };
            assert!(is_right, "{search} gave {outcome:?}\n{task}");
        }
    });
}

#[test]
fn backward_methods_meet_a_bound_or_prove_it_out_of_reach() {
    for_each_task(100, strips, |task, problem, space| {
        let Some(best) = space.optimal_cost() else { return };
        let above = Number(best.0 + Number::ONE.0 / 1000);
        let within = |search, bound| {
            solve(problem, &SolveOptions { bound: Some(bound), ..named(search) }).0.outcome
        };
        assert_eq!(within(Search::GoalStack, best), Outcome::GaveUp, "{task}");
        for search in [Search::Regression, Search::PartialOrder] {
            assert_eq!(within(search, best), Outcome::NoPlanWithinBound, "{search}\n{task}");
            let found = within(search, above);
            assert!(
                matches!(found, Outcome::Solved(plan) if plan.cost == best),
                "{search}\n{task}"
            );
        }
    });
}

#[test]
fn beyond_strips_the_backward_methods_are_right_or_refuse() {
    let mut refusals = 0;
    for_each_task(150, any, |task, problem, space| {
        match problem.solve(&named(Search::Regression), &mut Budget::default(), &mut |_| {}) {
            Err(Error::Unsupported(_)) => refusals += 1,
            solved => {
                let length = solved.unwrap().plans.first().map(|plan| plan.steps.len());
                assert_eq!(length, space.shortest_length(), "{task}");
            }
        }
    });
    assert!((1..150).contains(&refusals));
}

#[test]
fn every_linearisation_of_a_relaxed_plan_is_valid() {
    let mut with_freedom = 0;
    for_each_task(250, any, |task, problem, _| {
        for plan in solve(problem, &named(Search::DepthFirst)).0.plans {
            let order = problem.partial_order(source(&plan.steps), &mut Budget::default()).unwrap();
            assert_linearisations_are_valid(problem, &plan, &order, task);
            with_freedom += usize::from(order.stages.len() < plan.steps.len());
        }
    });
    assert!(with_freedom >= 20, "{with_freedom}");
}

#[test]
fn a_trace_changes_nothing_and_stops_when_asked() {
    for_each_task(25, strips, |task, problem, _| {
        let scp = SolveOptions { heuristic: Some(Heuristic::Scp), ..named(Search::AStar) };
        for options in
            Search::ALL.map(named).into_iter().chain([scp]).filter(SolveOptions::can_trace)
        {
            let [off, short, all] = [0, 2, usize::MAX]
                .map(|trace| solve(problem, &SolveOptions { trace, ..options.clone() }));
            for traced in [&short, &all] {
                assert_eq!(
                    (&off.0.outcome, off.1),
                    (&traced.0.outcome, traced.1),
                    "{options:?}\n{task}"
                );
            }
            assert!(off.2.is_empty());
            assert_eq!(short.2, all.2[..all.2.len().min(2)], "{options:?}\n{task}");
        }
    });
}

#[test]
fn each_state_taken_was_first_in_the_frontier_shown_before() {
    use Search::*;
    for_each_task(60, any, |task, problem, _| {
        for search in [BreadthFirst, DepthFirst, Deepening, AStar, WeightedAStar, Greedy] {
            let (solved, _, steps) = solve(problem, &SolveOptions { trace: 400, ..named(search) });
            let (mut next, mut count) = (Some(0), 1);
            for step in &steps {
                let TraceStep::Forward(visit) = step else {
                    (next, count) = (Some(0), 1);
                    continue;
                };
                assert_eq!(Some(visit.node), next, "{search}\n{task}");
                next = visit.frontier.as_ref().unwrap().nodes.first().copied();
                for successor in visit.successors.iter().filter(|it| it.fate != Fate::CutOff) {
                    assert!(successor.node <= Some(count), "{search}\n{task}");
                    count += usize::from(successor.node == Some(count));
                }
            }
            if let Some(TraceStep::Forward(last)) = steps.last().filter(|_| steps.len() < 400) {
                assert_eq!(last.is_goal, !solved.plans.is_empty(), "{search}\n{task}");
            }
        }
    });
}

/// Counts the cheapest plans by their length. One as long as the space is large has a cycle.
fn cheapest_plans(space: &StateSpace) -> PlanCount {
    let to_goal = space.goal_distances();
    let tight = Vec::from_iter(space.transitions.iter().filter(|it| {
        to_goal[it.target]
            .is_some_and(|rest| Some(Number(rest.0 + it.cost.0)) == to_goal[it.source])
    }));
    let (mut paths, mut total) = (vec![0_u128; space.states.len()], 0_u128);
    paths[0] = 1;
    for _ in 0..space.states.len() {
        total = space.goals.iter().fold(total, |total, &goal| total.saturating_add(paths[goal]));
        let mut longer = vec![0_u128; paths.len()];
        tight
            .iter()
            .for_each(|it| longer[it.target] = longer[it.target].saturating_add(paths[it.source]));
        paths = longer;
    }
    if paths.iter().any(|&count| count > 0) {
        PlanCount::Infinite
    } else {
        PlanCount::Exactly(total)
    }
}

#[test]
fn explore_counts_what_the_interpreter_counts() {
    for_each_task(200, any, |task, problem, truth| {
        let explore = |max_states| problem.explore(max_states, &mut Budget::default()).unwrap();
        let (whole, size) = (explore(None), truth.states.len());
        let dead_ends = truth.goal_distances().iter().filter(|it| it.is_none()).count();
        let census = whole.census();
        assert_eq!(
            (census.states, census.transitions, census.goal_states, census.dead_ends),
            (size, truth.transitions.len(), truth.goals.len(), dead_ends),
            "{task}"
        );
        assert_eq!(census.optimal_cost, truth.optimal_cost(), "{task}");
        assert_eq!(census.optimal_plans, Some(cheapest_plans(truth)), "{task}");
        assert_eq!(
            whole.states().map(|it| it.transitions.len()).sum::<usize>(),
            census.transitions
        );
        assert_eq!(explore(Some(size)).census(), census);

        if size > 1 {
            let part = explore(Some(size / 2));
            let census = part.census();
            assert_eq!(
                (census.states, census.complete, census.optimal_plans),
                (size / 2, false, None)
            );
            assert!(part.states().zip(whole.states()).all(|(a, b)| a.is_dead_end <= b.is_dead_end));
        }
    });
}
