//! Numbers, constraints and preferences.

use fastrand::Rng;
use shakey_budget::Budget;
use shakey_pddl::{Model, Number, Step};
use shakey_testkit::{Features, Interpreter, model, random_task};
use shakey_validate::{Cause, Failure, Moment, Score, Walker, read_plan, score};

fn features(seed: u64) -> Features {
    match seed % 4 {
        0 => Features::numeric(seed),
        1 => Features::constraints(seed),
        2 => Features::preferences(seed),
        _ => {
            Features { constraints: true, constraint_preferences: true, ..Features::numeric(seed) }
        }
    }
}

/// Steps that apply one after the other, whatever the constraints say.
fn walk(interpreter: &Interpreter, length: usize, rng: &mut Rng) -> Vec<Step> {
    let (mut situation, mut plan) = (interpreter.start(), Vec::new());
    for _ in 0..length {
        let next = |step| Some((step, interpreter.outcomes(&situation, step).pop()?.situation));
        let successors: Vec<_> = interpreter.steps.iter().filter_map(next).collect();
        let Some((step, after)) = rng.choice(successors) else { break };
        plan.push(step.clone());
        situation = after;
    }
    plan
}

fn run(model: &Model, plan: &[Step]) -> Result<Score, Failure> {
    score(model, plan, None, &mut Budget::default()).unwrap()
}

/// Random plans seldom reach a goal, and it is the rest that matters here.
fn without_goal(mut model: Model) -> Model {
    model.goal.condition.formula = shakey_pddl::Formula::And(Vec::new());
    model
}

#[test]
fn random_plans_get_the_interpreters_verdict_and_violations() {
    let (mut valid, mut broken, mut violated) = (0, 0, 0);
    for seed in 0..240 {
        let (task, rng) = (random_task(seed, features(seed)), &mut Rng::with_seed(seed));
        for model in [task.model.clone(), without_goal(task.model.clone())] {
            let interpreter = Interpreter::new(&model);
            let steps = walk(&interpreter, 6, rng);
            let stray = rng.choice(&interpreter.steps).cloned();
            let prefixes = (0..=steps.len()).map(|length| steps[..length].to_vec());
            for plan in prefixes.chain([steps.iter().cloned().chain(stray).collect()]) {
                let found = run(&model, &plan);
                let cost = found.as_ref().ok().map(|score| score.cost);
                assert_eq!(cost, interpreter.plan_cost(&plan), "{task}\n{plan:?}\n{found:?}");
                broken +=
                    usize::from(matches!(found, Err(Failure { cause: Cause::Broken(_), .. })));
                let (Ok(score), Some(end)) = (found, interpreter.run(&plan)) else { continue };
                let counts = model.preferences.iter_enumerated();
                let counts = counts.map(|(id, name)| (name, interpreter.violations(&end, id)));
                let listed = score.violations.iter().map(|it| (&it.name, it.count));
                assert!(listed.eq(counts.filter(|it| it.1 > 0)), "{task}\n{plan:?}\n{score:?}");
                (valid, violated) = (valid + 1, violated + score.violations.len());
            }
        }
    }
    assert!(valid.min(broken).min(violated) > 200, "{valid}, {broken}, {violated}");
}

#[test]
fn the_remainder_judges_the_rest_of_a_plan_as_the_model_judges_the_whole() {
    let (mut progressed, budget) = (0, &mut Budget::default());
    for seed in 0..240 {
        let task =
            random_task(seed, Features { precondition_preferences: false, ..features(seed) });
        let (model, rng) = (without_goal(task.model.clone()), &mut Rng::with_seed(seed));
        let plan = walk(&Interpreter::new(&model), 7, rng);
        let whole = run(&model, &plan).ok().map(|score| score.violations);
        let mut walker = Walker::new(&model, budget).unwrap();
        for (index, step) in plan.iter().enumerate() {
            walker.witness(step, budget).unwrap().unwrap();
            let (remainder, rest) = (walker.remainder(), &plan[index + 1..]);
            progressed += usize::from(remainder.constraints.len() != model.constraints.len());
            let rehearsed = walker.rehearse(rest, budget).unwrap().map(|it| it.score);
            for found in [run(&remainder, rest), rehearsed] {
                let found = found.ok().map(|score| score.violations);
                assert_eq!(found, whole, "{task}\n{plan:?} after {index}");
            }
        }
    }
    assert!(progressed > 100, "{progressed}");
}

const TANK: &str = "(define (domain tank) (:predicates (open) (rinsed))
  (:functions (level) (parts) (spare))
  (:action add :effect (increase (level) 0.1))
  (:action dilute :effect (scale-down (level) 10))
  (:action boil :effect (scale-up (level) 10))
  (:action square :effect (assign (level) (* (level) (level))))
  (:action split :effect (scale-down (level) (parts)))
  (:action borrow :effect (increase (level) (spare)))
  (:action draw :precondition (>= (level) (* 2 (+ (parts) 1))) :effect (decrease (level) 2))
  (:action open :effect (open)) (:action close :effect (not (open))) (:action rinse :effect (rinsed)))";

fn tank(rest: &str, plan: &str) -> Result<Score, Failure> {
    let problem =
        format!("(define (problem p) (:domain tank) (:init (= (level) 0.2) (= (parts) 0)) {rest})");
    let model = model(TANK, &problem);
    run(&model, &read_plan(&model, 0.into(), plan, &mut Budget::default()).unwrap().steps)
}

#[test]
fn numbers_stay_exact_beyond_128_bits_and_overflow_is_no_verdict() {
    let there_and_back = ["(dilute)".repeat(90), "(boil)".repeat(90), "(add)".into()].concat();
    assert!(tank("(:goal (= (level) 0.3))", &there_and_back).is_ok());
    assert!(tank("(:goal (> (level) 0))", &"(dilute)".repeat(400)).is_ok());
    let metric = "(:goal (and)) (:metric maximize (+ 1 (level)))";
    assert_eq!(tank(metric, &"(dilute)".repeat(90)).unwrap().cost, Number::ONE);
    for plan in ["(boil)".repeat(90), "(square)".repeat(90)] {
        assert!(matches!(tank(metric, &plan), Err(Failure { cause: Cause::Overflow(..), .. })));
    }
}

#[test]
fn a_numeric_failure_names_its_values() {
    let cause = |plan| tank("(:goal (and))", plan).unwrap_err().cause;
    let Cause::Unmet(unmet) = cause("(add) (draw)") else { panic!() };
    assert_eq!(
        unmet[0].to_string(),
        "(>= (level) (* 2 (+ (parts) 1))) is false \
         [(level) = 0.3, (parts) = 0, (* 2 (+ (parts) 1)) = 2]"
    );
    assert!(matches!(cause("(split)"), Cause::DivisionByZero(text, _) if text == "(parts)"));
    assert!(matches!(cause("(borrow)"), Cause::Undefined(text, _) if text == "(spare)"));
}

#[test]
fn each_constraint_is_broken_at_its_own_moment() {
    let plan = "(add) (open) (close) (open)";
    for (constraint, step, moment) in [
        ("(always (open))", None, Moment::Start),
        ("(always (< (level) 0.3))", Some(0), Moment::After(0)),
        ("(sometime-before (open) (open))", Some(1), Moment::After(1)),
        ("(at-most-once (open))", Some(3), Moment::After(3)),
        ("(sometime-after (open) (not (open)))", None, Moment::End),
        ("(sometime (rinsed))", None, Moment::End),
        ("(at end (not (open)))", None, Moment::End),
    ] {
        let failure =
            tank(&format!("(:goal (and)) (:constraints {constraint})"), plan).unwrap_err();
        let Cause::Broken(breaches) = failure.cause else { panic!("{failure:?}") };
        assert_eq!(
            (failure.step, &*breaches[0].text, breaches[0].moment),
            (step, constraint, moment)
        );
    }
}

#[test]
fn a_violation_costs_what_it_takes_from_the_metric() {
    let wishes =
        "(:goal (and (preference a (open)) (preference a (rinsed)) (preference b (open))))";
    for metric in [
        "minimize (+ (* 3 (is-violated a)) (* (is-violated b) (level)))",
        "maximize (- 9 (* 2 (+ (* 1.5 (is-violated a)) (/ (is-violated b) 10))))",
    ] {
        let score = tank(&format!("{wishes} (:metric {metric})"), "").unwrap();
        let lines: Vec<_> = score.violations.iter().map(ToString::to_string).collect();
        assert_eq!(
            lines,
            [
                "preference a is violated 2 times, which costs 6",
                "preference b is violated, which costs 0.2"
            ]
        );
    }
}

#[test]
fn work_grows_linearly_with_the_constraints_and_the_plan() {
    let domain = "(define (domain lamps) (:predicates (on ?x) (wired ?x))
        (:action wire :parameters (?x) :effect (wired ?x))
        (:action light :parameters (?x) :effect (on ?x)))";
    let work = |count: usize| {
        let each = |text: &str| -> String {
            (0..count).map(|index| text.replace('#', &index.to_string())).collect()
        };
        let problem = format!(
            "(define (problem p) (:domain lamps) (:objects {}) (:init) (:goal (and))
               (:constraints (and {} (forall (?x) (and (sometime (on ?x)) (at-most-once (on ?x)))))))",
            each("l# "),
            each("(sometime-before (on l#) (wired l#))"),
        );
        let (model, budget) = (model(domain, &problem), &mut Budget::default());
        let plan = read_plan(&model, 0.into(), &each("(wire l#) (light l#)"), budget).unwrap();
        assert!(score(&model, &plan.steps, None, budget).unwrap().is_ok());
        budget.work()
    };
    assert!(work(1000) < 11 * work(100));
}
