//! Metrics, constraints and preferences, with every option, against brute force on the lifted model.

use std::collections::HashSet;

use shakey::{
    Budget, Error, Limits, Number, Outcome, Problem, Search, SolveOptions, Solved, Source, Stop,
};
use shakey_testkit::{Features, Interpreter, RandomTask, random_task};

fn solve(problem: &Problem, options: &SolveOptions) -> Result<Solved, Error> {
    solve_within(u64::MAX, problem, options)
}

fn solve_within(work: u64, problem: &Problem, options: &SolveOptions) -> Result<Solved, Error> {
    let budget = Budget::new(Limits { threads: Some(1), ..Limits::default() });
    problem.solve(options, &mut budget.rationed(work), &mut |_| {})
}

/// The work that a proof may take. Counting a metric in fluents can make the states endless.
fn patience(problem: &Problem) -> u64 {
    let optimal = SolveOptions { optimal: true, ..SolveOptions::default() };
    if solve(problem, &optimal).is_ok() { u64::MAX } else { 2_000_000 }
}

/// Shows `test` each task whose metric has a best value, and that value if there is a plan.
fn for_each_task(count: u64, mut test: impl FnMut(&RandomTask, &Problem, Option<Number>)) {
    for seed in 0..count {
        let features = match seed % 5 {
            0 | 1 => Features::constraints(seed),
            2 | 3 => Features::preferences(seed),
            _ => Features {
                constraints: true,
                goal_preferences: seed % 2 == 0,
                constraint_preferences: seed % 3 == 0,
                ..Features::numeric(seed)
            },
        };
        let task = random_task(seed, features);
        let problem = Problem::parse(&task.domain, &task.problem, &mut Budget::default()).unwrap();
        let space = Interpreter::new(&task.model).explore_situations();
        if !space.is_unbounded() {
            test(&task, &problem, space.optimal_cost());
        }
    }
}

fn methods() -> Vec<SolveOptions> {
    let default = SolveOptions::default;
    let mut all = vec![
        default(),
        SolveOptions { optimal: true, ..default() },
        SolveOptions { anytime: true, ..default() },
        SolveOptions { anytime: true, search: Some(Search::Greedy), ..default() },
        SolveOptions { plans: Some(3), ..default() },
        SolveOptions { plans: Some(3), optimal: true, ..default() },
    ];
    let named =
        [Search::BreadthFirst, Search::AStar, Search::Lama, Search::Lifted, Search::Symbolic];
    all.extend(named.map(|search| SolveOptions { search: Some(search), ..default() }));
    all
}

/// Only these may refuse a task.
fn may_refuse(options: &SolveOptions) -> bool {
    options.optimal || matches!(options.search, Some(Search::Lifted | Search::Symbolic))
}

#[test]
fn every_method_agrees_with_brute_force() {
    let mut proofs = 0;
    for_each_task(250, |task, problem, best| {
        let patience = patience(problem);
        for options in methods() {
            let work = if options.anytime { patience } else { u64::MAX };
            let solved = match solve_within(work, problem, &options) {
                Err(Error::Unsupported(_)) if may_refuse(&options) => continue,
                solved => solved.unwrap_or_else(|error| panic!("{options:?}: {error}\n{task}")),
            };
            let is_right = match (&solved.outcome, best) {
                (Outcome::Solved(plan), Some(best)) => {
                    proofs += usize::from(plan.optimal);
                    let must_prove = options.optimal || options.anytime && work == u64::MAX;
                    (plan.optimal || !must_prove)
                        && (plan.cost == best || !plan.optimal)
                        && solved.lower_bound.is_none_or(|bound| bound <= best)
                        && solved.upper_bound.is_none_or(|bound| bound >= best)
                }
                (Outcome::Stopped(_), _) => work < u64::MAX,
                (outcome, best) => *outcome == Outcome::Unsolvable && best.is_none(),
            };
            assert!(is_right, "{options:?} gave {solved:?}, not {best:?}\n{task}");
            let plans: HashSet<_> = solved.plans.iter().map(|plan| &plan.steps).collect();
            assert_eq!(plans.len(), solved.plans.len(), "{options:?}\n{task}");
        }
    });
    assert!(proofs > 350, "{proofs}");
}

#[test]
fn a_bound_is_met_or_proved_out_of_reach() {
    let mut proofs = 0;
    for_each_task(80, |task, problem, best| {
        let Some(best) = best else { return };
        let slack = Number::ONE.0 / if problem.maximizes() { -1000 } else { 1000 };
        let patience = patience(problem);
        for options in methods() {
            let within = |bound, work| {
                solve_within(work, problem, &SolveOptions { bound: Some(bound), ..options.clone() })
            };
            let loose = within(Number(best.0 + slack), patience.saturating_mul(15));
            let (tight, loose) = match (within(best, patience), loose) {
                (Err(Error::Unsupported(_)), _) if may_refuse(&options) => continue,
                (tight, loose) => (tight.unwrap().outcome, loose.unwrap().outcome),
            };
            proofs += usize::from(tight == Outcome::NoPlanWithinBound);
            let is_none =
                matches!(tight, Outcome::NoPlanWithinBound | Outcome::Stopped(Stop::Work));
            assert!(is_none, "{options:?} gave {tight:?}\n{task}");
            let is_best = matches!(&loose, Outcome::Solved(plan) if plan.cost == best);
            assert!(is_best, "{options:?} gave {loose:?}, not {best}\n{task}");
        }
    });
    assert!(proofs > 160, "{proofs}");
}

#[test]
fn exploring_finds_the_best_value_and_shows_only_real_steps() {
    let mut ranked = 0;
    for_each_task(300, |task, problem, best| {
        let space = problem.explore(Some(20_000), &mut Budget::default()).unwrap();
        if space.census().optimal_plans.is_some() {
            ranked += 1;
            assert_eq!(space.census().optimal_cost, best, "{task}");
        }
        let steps = space.states().take(20).flat_map(|state| state.transitions);
        assert!(steps.into_iter().all(|step| !step.action.contains("end-plan")), "{task}");
    });
    assert!(ranked > 200, "{ranked}");
}

#[test]
fn no_state_on_the_map_breaks_a_constraint() {
    let file = |name| format!("{}/../../pddl/missionaries/{name}.pddl", env!("CARGO_MANIFEST_DIR"));
    let problem = Problem::load(file("domain"), file("problem"), &mut Budget::default()).unwrap();
    let space = problem.explore(None, &mut Budget::default()).unwrap();
    assert_eq!((space.census().states, space.census().optimal_cost), (16, Some(11.into())));
}

/// A tank that can be filled and leaks, with `rest` as the end of the problem.
fn tank(rest: &str) -> Problem {
    let domain =
        "(define (domain tank) (:predicates (open) (dirty)) (:functions (level) (spilt) (lid))
        (:action open :precondition (not (open)) :effect (and (open) (assign (lid) 2)))
        (:action fill :precondition (and (open) (< (level) 3) (preference clean (not (dirty))))
         :effect (and (increase (level) 1) (increase (spilt) 0.1) (dirty))))";
    let init = "(:init (= (level) 0) (= (spilt) 0))";
    let problem = format!("(define (problem day) (:domain tank) {init} {rest})");
    Problem::parse(domain, &problem, &mut Budget::default()).unwrap()
}

fn text(problem: &Problem, options: SolveOptions) -> String {
    match solve(problem, &options).map(|solved| solved.outcome) {
        Ok(Outcome::Solved(plan)) => plan.to_string() + if plan.optimal { "optimal" } else { "" },
        Ok(outcome) => format!("{outcome:?}"),
        Err(error) => error.to_string(),
    }
}

#[test]
fn a_plan_lists_what_it_violates() {
    let problem = tank(
        "(:goal (and (preference full (>= (level) 2)) (preference shut (not (open)))))
         (:metric maximize (- 20 (+ (spilt) (* 9 (is-violated full)) (is-violated shut)
                                    (* 3 (is-violated clean)))))",
    );
    let expected = "(open)\n(fill)\n(fill)\n; preference clean is violated, which costs 3\n\
                    ; preference shut is violated, which costs 1\n; cost = 15.8 (general cost)\n";
    assert_eq!(text(&problem, SolveOptions::default()), expected);
    let traced = SolveOptions { search: Some(Search::AStar), trace: 5, ..SolveOptions::default() };
    assert!(text(&problem, traced).contains("a trace cannot handle preferences"));
    let lifted = SolveOptions { search: Some(Search::Lifted), ..SolveOptions::default() };
    assert!(text(&problem, lifted).contains("`lifted` cannot handle preferences"));
    let order = problem.partial_order(Source::new("plan", ""), &mut Budget::default());
    assert!(matches!(order, Err(Error::Unsupported(_))));
}

#[test]
fn any_metric_is_kept_defined_and_can_be_improved() {
    let anytime = || SolveOptions { anytime: true, ..SolveOptions::default() };
    let optimal = || SolveOptions { optimal: true, ..SolveOptions::default() };
    for (metric, obstacle, best) in [
        ("maximize (level)", "`fill` changes `level` in a way that may improve it", "3"),
        ("minimize (lid)", "`open` changes `lid` by an amount that depends on the state", "2"),
        ("minimize (/ 6 (level))", "not linear", "2"),
        ("maximize (* (total-time) (is-violated clean))", "not linear", "8"),
        ("minimize (/ (level) (is-violated clean))", "not linear", "1.5"),
    ] {
        let problem = tank(&format!("(:goal (and)) (:metric {metric})"));
        assert!(text(&problem, SolveOptions::default()).contains("; cost = "), "{metric}");
        assert!(text(&problem, optimal()).contains(obstacle), "{metric}");
        let expected = format!("; cost = {best} (general cost)\noptimal");
        assert!(text(&problem, anytime()).ends_with(&expected), "{metric}");
    }
}

#[test]
fn nothing_is_proved_once_a_number_has_overflowed() {
    let domain = "(define (domain grow) (:functions (x)) (:action grow :effect (scale-up (x) 10)))";
    let problem = "(define (problem seven) (:domain grow) (:init (= (x) 1)) (:goal (= (x) 7)))";
    let problem = Problem::parse(domain, problem, &mut Budget::default()).unwrap();
    let options = SolveOptions { search: Some(Search::BreadthFirst), ..SolveOptions::default() };
    let solved = solve(&problem, &options).unwrap();
    assert_eq!((solved.outcome, solved.diagnostics[0].code), (Outcome::GaveUp, "number-overflow"));
    assert!(matches!(problem.explore(None, &mut Budget::default()), Err(Error::Unsupported(_))));
}

#[test]
fn a_metric_without_a_value_is_blamed_for_the_lack_of_a_plan() {
    let domain = "(define (domain d) (:predicates (g)) (:functions (x))
        (:action a :effect (and (g) (assign (x) 0))))";
    let problem = "(define (problem p) (:domain d) (:init (= (x) 1)) (:goal (g))
        (:metric minimize (/ 1 (x))))";
    let problem = Problem::parse(domain, problem, &mut Budget::default()).unwrap();
    let expected = "the metric has no value at the end of any plan";
    let solved = solve(&problem, &SolveOptions::default()).unwrap();
    assert_eq!((solved.outcome, &*solved.diagnostics[0].message), (Outcome::Unsolvable, expected));
    let explained = problem.explain(&mut Budget::default()).unwrap();
    assert!(
        matches!(explained, shakey::Explained::Unsolvable(it) if it.reasons[0].message == expected)
    );
}
