//! The validator against the brute-force interpreter.

use shakey_budget::Budget;
use shakey_pddl::{Model, Number, Step};
use shakey_testkit::{Features, Interpreter, model, random_task};
use shakey_validate::{Cause, Failure, History, Verdict, read_plan, validate};

#[test]
fn random_walks_get_the_interpreters_verdict() {
    let (mut valid, mut inapplicable) = (0, 0);
    for seed in 0..300 {
        let task = random_task(seed, Features::random(seed));
        let (interpreter, mut rng) =
            (Interpreter::new(&task.model), fastrand::Rng::with_seed(seed));
        let verdict = |plan: &[Step]| validate(&task.model, plan, &mut Budget::default()).unwrap();
        let (mut state, mut plan) = (interpreter.initial(), Vec::new());
        for _ in 0..8 {
            match (verdict(&plan), interpreter.plan_cost(&plan)) {
                (Verdict::Valid(cost), Some(expected)) if cost == expected => valid += 1,
                (Verdict::Invalid(Failure { step: None, cause: Cause::Unmet(unmet) }), None)
                    if !unmet.is_empty() => {}
                (found, expected) => panic!("{task}\n{plan:?}\n{found:?}, not {expected:?}"),
            }
            let applicable = interpreter.applicable(&state);
            if let Some(step) = rng.choice(&interpreter.steps).filter(|s| !applicable.contains(s)) {
                let longer = [&plan[..], std::slice::from_ref(step)].concat();
                let Verdict::Invalid(Failure { step, cause }) = verdict(&longer) else {
                    panic!("{task}\n{longer:?} was accepted");
                };
                assert_eq!(step, Some(plan.len()), "{task}\n{longer:?}");
                assert_ne!(cause, Cause::Unmet(Vec::new()), "{task}\n{longer:?}");
                inapplicable += 1;
            }
            let Some(step) = rng.choice(applicable) else { break };
            state = interpreter.successor(&state, step).unwrap().0;
            plan.push(step.clone());
        }
    }
    assert!(valid > 50 && inapplicable > 50, "{valid} valid, {inapplicable} inapplicable");
}

fn judge(model: &Model, plan: &str, budget: &mut Budget) -> Verdict {
    let plan = read_plan(model, 0.into(), plan, budget).unwrap();
    assert!(plan.errors.is_empty() && plan.wrong_steps.is_empty(), "{plan:?}");
    validate(model, &plan.steps, budget).unwrap()
}

#[test]
fn each_false_condition_names_the_step_that_last_undid_it() {
    let model = model(
        "(define (domain lamps) (:predicates (lit ?x) (spare ?x) (bright))
           (:derived (bright) (exists (?x) (lit ?x)))
           (:action on :parameters (?x) :effect (lit ?x))
           (:action off :parameters (?x) :effect (not (lit ?x))))",
        "(define (problem two) (:domain lamps) (:objects a b) (:init (lit a))
           (:goal (and (forall (?x) (lit ?x)) (spare a) (bright) (or (lit a) (spare b)))))",
    );
    let verdict =
        judge(&model, "(off a) (on a) (on b) (off a) (off b) (off a)", &mut Budget::default());
    let Verdict::Invalid(Failure { step: None, cause: Cause::Unmet(unmet) }) = verdict else {
        panic!("{verdict:?}");
    };
    let found: Vec<_> = unmet.iter().map(|unmet| (&*unmet.text, unmet.history)).collect();
    let expected = [
        ("(lit a)", History::UndoneBy(3)),
        ("(lit b)", History::UndoneBy(4)),
        ("(spare a)", History::NeverHeld),
        ("(bright)", History::UndoneBy(4)),
        ("(or (lit a) (spare b))", History::UndoneBy(3)),
    ];
    assert_eq!(found, expected);
}

#[test]
fn recursion_under_a_universal_quantifier_reaches_its_fixpoint() {
    let domain = "(define (domain jobs) (:predicates (needs ?x ?y) (ready ?x))
        (:derived (ready ?x) (forall (?y) (imply (needs ?x ?y) (ready ?y))))
        (:action free :parameters (?x ?y) :effect (not (needs ?x ?y))))";
    let problem = "(define (problem cycle) (:domain jobs) (:objects a b c d)
        (:init (needs a b) (needs a d) (needs b c) (needs c d) (needs d b)) (:goal (ready a)))";
    let (model, budget) = (model(domain, problem), &mut Budget::default());
    assert!(matches!(judge(&model, "(free a b)", budget), Verdict::Invalid(_)));
    assert_eq!(judge(&model, "(free d b)", budget), Verdict::Valid(Number::ONE));
}

#[test]
fn work_grows_linearly_although_every_step_quantifies_over_all_objects() {
    let domain = "(define (domain line) (:predicates (at ?x) (next ?x ?y) (closed ?x ?y))
        (:action advance
          :precondition (forall (?x ?y) (imply (and (at ?x) (next ?x ?y)) (not (closed ?x ?y))))
          :effect (forall (?x ?y) (when (and (next ?x ?y) (at ?x)) (and (not (at ?x)) (at ?y))))))";
    let work = |length: u64| {
        let objects: String = (0..=length).map(|i| format!("p{i} ")).collect();
        let links: String = (0..length).map(|i| format!("(next p{i} p{})", i + 1)).collect();
        let problem = format!(
            "(define (problem walk) (:domain line) (:objects {objects})
               (:init (at p0) {links}) (:goal (at p{length})))"
        );
        let (plan, mut budget) = ("(advance)".repeat(length as usize), Budget::default());
        assert_eq!(
            judge(&model(domain, &problem), &plan, &mut budget),
            Verdict::Valid(length.into())
        );
        budget.work()
    };
    assert!(work(3000) < 11 * work(300));
}
