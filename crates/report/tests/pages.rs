//! Whole pages. `cargo xtask browser` tests how they behave.

use shakey::{Budget, Counts, Event, Problem, Search, SolveOptions, Source};
use shakey_report::{Recording, Subject, page};
use shakey_testkit::{Features, random_task};

fn parse(domain: &str, problem: &str) -> Problem {
    Problem::parse(domain, problem, &mut Budget::default()).unwrap()
}

fn search_page(problem: &Problem, search: Search) -> String {
    let (budget, mut recording) = (&mut Budget::default(), Recording::default());
    let method = Some(search);
    let options = SolveOptions { search: method, trace: usize::MAX, ..SolveOptions::default() };
    let solved = problem.solve(&options, budget, &mut |event| {
        if let Event::Step(step) = event {
            recording.push(step);
        }
    });
    let (solved, counts) = (&solved.unwrap(), Counts::default());
    page(problem, Subject::Search { solved, method, recording: &recording, counts }, budget)
        .unwrap()
}

fn validation_page(problem: &Problem, plan: &str) -> String {
    let budget = &mut Budget::default();
    let validation = problem.validate(Source::new("plan", plan), None, budget).unwrap();
    page(problem, Subject::Validation(&validation), budget).unwrap()
}

/// Lamps with long names, which can be switched on and off.
fn lamps(count: usize, name: &str) -> Problem {
    let domain = "(define (domain lamps) (:predicates (lit ?x) (dark ?x))
        (:action on :parameters (?x) :precondition (dark ?x) :effect (and (lit ?x) (not (dark ?x))))
        (:action off :parameters (?x) :precondition (lit ?x) :effect (and (dark ?x) (not (lit ?x)))))";
    let each = |before: &str, after: &str| -> String {
        (0..count).map(|index| format!("{before}l{index}{name}{after} ")).collect()
    };
    let (objects, init, goal) = (each("", ""), each("(dark ", ")"), each("(lit ", ")"));
    let problem = format!(
        "(define (problem p) (:domain lamps) (:objects {objects}) (:init {init}) (:goal (and {goal})))"
    );
    parse(domain, &problem)
}

#[test]
fn random_tasks_have_pages_with_sound_geometry() {
    for seed in 0..25 {
        let task = random_task(seed, Features::random(seed));
        let (problem, budget) = (parse(&task.domain, &task.problem), &mut Budget::default());
        let (space, explained) = (problem.explore(None, budget), problem.explain(budget));
        for html in [
            search_page(&problem, [Search::BreadthFirst, Search::DepthFirst][seed as usize % 2]),
            page(&problem, Subject::Exploration(&space.unwrap()), budget).unwrap(),
            page(&problem, Subject::Explanation(&explained.unwrap()), budget).unwrap(),
        ] {
            let is_lost =
                |word: &str| ["NaN", "inf"].contains(&word.trim_start_matches(['M', 'Q']));
            assert!(!html.split(|c: char| !c.is_alphabetic()).any(is_lost), "{task}");
        }
    }
}

#[test]
fn the_same_run_gives_the_same_page() {
    let (problem, plan) = (lamps(4, ""), "(on l0) (on l1) (off l0) (on l2) (on l3) (on l0)");
    let html = validation_page(&problem, plan);
    assert!(html.contains("Causal links"));
    assert_eq!(html, validation_page(&problem, plan));
}

#[test]
fn a_long_plan_keeps_the_steps_before_its_failure() {
    let html = validation_page(&lamps(1, ""), &("(on l0)\n(off l0)\n".repeat(5000) + "(off l0)"));
    for text in [
        "step 10001 fails",
        "9,940 steps left out",
        "The plan has panels for 60 of its 10,000 steps.",
        r#"class="panel frame culprit" data-number="10000""#,
    ] {
        assert!(html.contains(text), "{text}");
    }
}

#[test]
fn a_step_that_cannot_be_read_is_the_failing_one() {
    let html = validation_page(&lamps(1, ""), "(on l0)\n(smash l0)\n");
    assert!(html.contains("step 2 fails") && html.contains("smash"));
}

#[test]
fn large_states_with_long_names_are_cut_short() {
    let html = search_page(&lamps(60, &"<".repeat(500)), Search::Greedy);
    assert!(html.len() < 5_000_000, "{}", html.len());
    assert!(html.contains("the search went on") && !html.contains("<<"));
}

#[test]
fn a_page_plots_the_fluents_and_tells_the_fate_of_each_constraint() {
    let domain = "(define (domain tank) (:functions (level) (size))
        (:action fill :effect (increase (level) 1.5)) (:action drain :effect (assign (level) 0)))";
    let problem =
        "(define (problem p) (:domain tank) (:init (= (level) 0) (= (size) 4)) (:goal (and))
        (:constraints (and (always (<= (level) (size))) (preference low (always (< (level) 2)))))
        (:metric minimize (* 7 (is-violated low))))";
    let problem = parse(domain, problem);
    let html = validation_page(&problem, "(fill) (fill) (drain)");
    for text in
        [r#"d="M0 90H65V45H130V0H195V90H260""#, "violated by step 2", "<td>7</td>", "satisfied"]
    {
        assert!(html.contains(text), "{text}");
    }
    assert_eq!(html.matches(r#"class="curve""#).count(), 1);
    assert!(validation_page(&problem, "(fill) (fill) (fill) (drain)").contains("broken by step 3"));
    assert!(validation_page(&problem, &"(fill) (drain)".repeat(20_000)).len() < 200_000);
}
