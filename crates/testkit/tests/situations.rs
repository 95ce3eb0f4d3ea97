//! Numbers, constraints, preferences and chance, against answers that follow from the definitions.

use itertools::Itertools;
use shakey_pddl::{Model, Number};
use shakey_testkit::{Features, Interpreter, Situation, StateSpace, model, random_task};

/// A task over the atoms `a` and `b` and the fluents `x` and `y`. `x` starts at 0.1.
fn task(effects: &[&str], problem: &str) -> Model {
    let action = |(index, effect)| format!("(:action act{index} :effect {effect})");
    let actions = effects.iter().enumerate().map(action).join(" ");
    model(
        &format!("(define (domain d) (:predicates (a) (b)) (:functions (x) (y)) {actions})"),
        &format!("(define (problem p) (:init (= (x) 0.1)) {problem})"),
    )
}

fn space(effects: &[&str], problem: &str) -> StateSpace<Situation> {
    Interpreter::new(&task(effects, problem)).explore_situations()
}

#[test]
fn updates_are_exact_and_ordered_and_need_defined_values() {
    let cases = [
        ("(increase (x) 0.2)", Some("0.3")),
        ("(and (increase (x) 1) (scale-up (x) 2) (decrease (x) (x)))", Some("2.1")),
        ("(and (assign (y) 2) (scale-down (x) 4))", Some("0.025")),
        ("(when (not (< (y) 1)) (assign (x) 5))", Some("5")),
        ("(when (a) (assign (x) (y)))", Some("0.1")),
        ("(increase (y) 1)", None),
        ("(assign (x) (/ 1 (- (x) 0.1)))", None),
        ("(scale-down (x) 0)", None),
    ];
    for (effect, expected) in cases {
        let model = task(&[effect], "(:goal (and)) (:metric minimize (x))");
        let interpreter = Interpreter::new(&model);
        assert_eq!(
            interpreter.plan_cost(&interpreter.steps),
            expected.and_then(Number::parse),
            "{effect}"
        );
    }
}

#[test]
fn each_trajectory_operator_agrees_with_its_definition() {
    type Definition = fn(&[bool], &[bool]) -> bool;
    let definitions: [(&str, Definition); 6] = [
        ("(at end (a))", |a, _| a[a.len() - 1]),
        ("(always (not (a)))", |a, _| !a.contains(&true)),
        ("(sometime (a))", |a, _| a.contains(&true)),
        ("(at-most-once (not (a)))", |a, _| a.iter().dedup().filter(|&&holds| !holds).count() <= 1),
        ("(sometime-before (a) (b))", |a, b| (0..a.len()).all(|i| !a[i] || b[..i].contains(&true))),
        ("(sometime-after (a) (b))", |a, b| (0..a.len()).all(|i| !a[i] || b[i..].contains(&true))),
    ];
    let effects = [
        "(and (not (a)) (not (b)))",
        "(and (a) (not (b)))",
        "(and (not (a)) (b))",
        "(and (a) (b))",
    ];
    for (constraint, definition) in definitions {
        let model = task(&effects, &format!("(:goal (and)) (:constraints {constraint})"));
        let interpreter = Interpreter::new(&model);
        for indices in (0..5).flat_map(|length| (0..length).map(|_| 0..4).multi_cartesian_product())
        {
            let [a, b] =
                [1, 2].map(|bit| [0].iter().chain(&indices).map(|i| i & bit != 0).collect_vec());
            let plan = indices.iter().map(|&index| interpreter.steps[index].clone()).collect_vec();
            assert_eq!(
                interpreter.plan_cost(&plan).is_some(),
                definition(&a, &b),
                "{constraint} {indices:?}"
            );
        }
    }
}

#[test]
fn the_best_value_may_be_a_maximum_or_have_no_bound() {
    let effects = ["(and (a) (increase (x) 2))", "(assign (y) 3)"];
    let with = |metric| space(&effects, &format!("(:goal (a)) (:metric {metric})"));
    assert_eq!(with("minimize (+ (x) (total-time))").optimal_cost(), Number::parse("3.1"));
    assert_eq!(with("maximize (- (* (y) (y)) (x))").optimal_cost(), Number::parse("6.9"));
    assert!(with("maximize (x)").is_unbounded());
}

/// Exploring resets the counters and charges the transitions, whereas running a plan does neither.
#[test]
fn the_costs_of_transitions_add_up_to_the_metric() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut plans = 0;
    for (seed, features) in (0..40).cartesian_product([Features::numeric, Features::preferences]) {
        let task = random_task(seed, features(seed));
        let interpreter = Interpreter::new(&task.model);
        let space = interpreter.explore_situations();
        let maximize = task.model.metric.as_ref().is_some_and(|metric| metric.maximize);
        let cost = |value: Number| if maximize { -value.0 } else { value.0 };
        let (mut state, mut plan, mut paid) = (0, Vec::new(), Number::ZERO.0);
        while plan.len() < 20 {
            let value = interpreter.plan_cost(&plan);
            assert_eq!(value.is_some(), space.goals.contains(&state), "{task}");
            if let Some(value) = value {
                let rest = interpreter.metric(&space.states[state]).unwrap();
                assert_eq!(cost(value), paid + cost(rest), "{task}");
                assert!(cost(value) >= cost(space.optimal_cost().unwrap()), "{task}");
                plans += 1;
            }
            let leaving = space.transitions.iter().filter(|t| t.source == state).collect_vec();
            let Some(next) = rng.choice(leaving) else { break };
            plan.push(interpreter.steps[next.step].clone());
            (state, paid) = (next.target, paid + next.cost.0);
        }
    }
    assert!(plans > 200, "{plans}");
}

#[test]
fn independent_and_nested_choices_multiply() {
    let effect = "(and (probabilistic 1/3 (a)) (probabilistic 0.5 (probabilistic 0.5 (b))))";
    let model = task(&[effect], "(:goal (a))");
    let interpreter = Interpreter::new(&model);
    let outcomes = interpreter.outcomes(&interpreter.start(), &interpreter.steps[0]);
    let by_size =
        outcomes.iter().map(|outcome| (outcome.situation.atoms.len(), outcome.probability.0));
    let totals = by_size.into_grouping_map().sum();
    assert_eq!([0, 1, 2].map(|size| totals[&size].to_string()), ["1/2", "5/12", "1/12"]);
}

#[test]
fn chance_comes_before_cost_and_a_free_loop_is_no_solution() {
    let gamble = |chance, cost| {
        format!(
            "(when (not (b)) (and (increase (total-cost) 1)
            (probabilistic {chance} (and (a) (increase (total-cost) {cost})) 0.1 (b))))"
        )
    };
    let problem = "(:goal (a)) (:metric minimize (total-cost))";
    let space = space(&["(and)", &gamble("0.1", 0), &gamble("0.4", 10)], problem);
    assert!(space.has_weak_solution() && !space.has_strong_cyclic_solution());
    // The last action is tried twice on average, and wins 4 times in 5.
    let found = [
        space.goal_probability(),
        space.expected_cost().unwrap(),
        space.expected_cost_of_success().unwrap(),
    ];
    for (found, expected) in found.into_iter().zip([0.8, 10.0, 12.0]) {
        assert!((found - expected).abs() < 1e-9, "{found} {expected}");
    }
}
