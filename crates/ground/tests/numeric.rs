//! Numeric groundings against the interpreter, on random tasks and at the edges of arithmetic.

use std::collections::{BTreeSet, HashSet};

use shakey_budget::Budget;
use shakey_ground::{GroundError, Grounding, Scope, ground};
use shakey_task::{OpId, Rational, Space, State};
use shakey_testkit::{Features, Interpreter, model, random_task};

#[test]
fn ground_tasks_move_in_step_with_the_lifted_ones() {
    let mut with_fluents = 0;
    for seed in 0..300 {
        let features = Features::groundable_numeric(seed);
        let task = random_task(seed, features);
        let interpreter = Interpreter::new(&task.model);
        let lifted = interpreter.explore_situations();
        for scope in [Scope::Literal, Scope::OneShot] {
            let Grounding { task: ground, query, origins, .. } =
                &ground(&task.model, scope, &mut Budget::default()).unwrap();
            with_fluents += usize::from(!ground.numeric.is_empty());
            let space = Space::new(ground, &mut Budget::default()).unwrap();
            let mut kept = interpreter.explore_situations();
            let (mut agenda, mut seen, mut found) =
                (vec![(0, space.state(&query.start))], HashSet::from([0]), BTreeSet::new());
            while let Some((source, state)) = agenda.pop() {
                let situation = &lifted.states[source];
                assert_eq!(
                    space.layout.all_hold(&state, &query.goal),
                    interpreter.accepts(situation),
                    "{task}"
                );
                for fluent in ground.numeric.initial.indices() {
                    let (function, arguments) = origins.fluent(fluent);
                    let value = situation.values.get(&(function, arguments.to_vec())).copied();
                    assert_eq!(
                        space.layout.registers().value(&state, fluent),
                        Some(value.unwrap_or_default().0),
                        "{task}"
                    );
                }
                for (op, child) in successors(&space, &state) {
                    let step = interpreter.steps.iter().position(|step| *step == origins.step(op));
                    let mut transitions = lifted.transitions.iter();
                    let same = transitions.find(|it| (it.source, Some(it.step)) == (source, step));
                    let target = same.unwrap_or_else(|| panic!("{task}")).target;
                    found.insert((source, step));
                    agenda.extend(seen.insert(target).then_some((target, child)));
                }
            }
            kept.transitions.retain(|it| found.contains(&(it.source, Some(it.step))));
            assert!(
                scope == Scope::OneShot || kept.transitions.len() == lifted.transitions.len(),
                "{task}"
            );
            assert_eq!(kept.optimal_cost(), lifted.optimal_cost(), "{task}");
        }
    }
    assert!(with_fluents > 300, "{with_fluents}");
}

/// `advance` reads only the quantities that a step changes, so it is checked against `successor`.
fn successors(space: &Space, state: &State) -> Vec<(OpId, State)> {
    let mut ops = Vec::new();
    space.applicable(state, &mut ops);
    let successor = |op| {
        let (mut child, mut advanced) = (State::default(), state.clone());
        space.successor(state, op, &mut child);
        space.advance(&mut advanced, op);
        assert_eq!(*child, *advanced);
        (op, child)
    };
    ops.into_iter().map(successor).collect()
}

/// A task with one fluent `x` and one action.
fn counter(start: &str, effect: &str, goal: &str) -> Result<Grounding, GroundError> {
    let domain =
        format!("(define (domain d) (:functions (x) (k)) (:action step :effect {effect}))");
    let problem = format!(
        "(define (problem p) (:domain d) (:init (= (x) {start}) (= (k) 1e30)) (:goal {goal}))"
    );
    ground(&model(&domain, &problem), Scope::OneShot, &mut Budget::default())
}

/// The number of steps to the goal, unless the path ends before.
fn steps(grounding: &Grounding) -> Option<usize> {
    let space = Space::new(&grounding.task, &mut Budget::default()).unwrap();
    let goal = space.layout.conjunction(&grounding.query.goal);
    let next = |state: &State| successors(&space, state).pop().map(|(_, child)| child);
    std::iter::successors(Some(space.state(&grounding.query.start)), next)
        .position(|state| goal.holds(&state))
}

#[test]
fn numbers_mean_what_is_written() {
    for (start, effect, goal, expected) in [
        ("0.1", "(increase (x) 0.2)", "(= (x) 0.3)", 1),
        ("0", "(increase (x) (/ 1 3))", "(> (x) 1)", 4),
        ("1", "(scale-down (x) 3)", "(= (* (x) 59049) 1)", 10),
        ("1", "(scale-up (x) 10)", "(> (x) (k))", 31),
        ("9007199254740992", "(increase (x) 1)", "(>= (x) 9007199254740995)", 3),
        ("100", "(scale-up (x) 1.03)", "(>= (* (x) (x)) 40000)", 24),
        ("1", "(scale-up (x) 10)", "(> (/ (/ (x) (k)) (x)) (/ 1 (x)))", 31),
        ("1", "(assign (x) (+ (x) (x)))", "(>= (x) 1e25)", 84),
    ] {
        let grounding = counter(start, effect, goal).unwrap();
        assert_eq!(steps(&grounding), Some(expected), "{effect}");
        assert!(!grounding.task.numeric.has_overflowed());
    }
}

#[test]
fn a_long_number_that_shrinks_again_is_the_same_state() {
    let domain = "(define (domain d) (:functions (x))
        (:action up :effect (scale-up (x) 1.03)) (:action down :effect (scale-down (x) 1.03)))";
    let problem = "(define (problem p) (:domain d) (:init (= (x) 1)) (:goal (< (x) 0)))";
    let grounding =
        ground(&model(domain, problem), Scope::OneShot, &mut Budget::default()).unwrap();
    let space = Space::new(&grounding.task, &mut Budget::default()).unwrap();
    let (mut state, mut trail) = (space.state(&grounding.query.start), Vec::new());
    for _ in 0..40 {
        trail.push(state.to_vec());
        space.advance(&mut state, OpId::new(0));
    }
    for earlier in trail.iter().rev() {
        space.advance(&mut state, OpId::new(1));
        assert_eq!(*state, **earlier);
    }
}

#[test]
fn a_cost_that_overflows_is_not_taken_for_undefined() {
    let domain = "(define (domain d) (:predicates (g)) (:functions (k) (total-cost))
        (:action a :effect (and (g) (increase (total-cost) (* (k) (k))))))";
    let grounding = |metric: &str| {
        let problem =
            format!("(define (problem p) (:domain d) (:init (= (k) 1e20)) (:goal (g)) {metric})");
        ground(&model(domain, &problem), Scope::OneShot, &mut Budget::default())
    };
    assert!(grounding("").unwrap().goal_is_reachable());
    assert!(matches!(
        grounding("(:metric minimize (total-cost))"),
        Err(GroundError::CostOutOfRange { .. })
    ));
}

#[test]
fn an_overflow_ends_the_path_and_is_remembered() {
    for (effect, goal) in [
        ("(scale-up (x) 10)", "(< (x) 0)"),
        ("(scale-down (x) 3)", "(= (x) 0)"),
        ("(scale-up (x) 2)", "(< (* (x) (x)) 0)"),
    ] {
        let grounding = counter("1", effect, goal).unwrap();
        assert_eq!(grounding.task.numeric.initial.raw, [Rational::ONE]);
        assert_eq!(steps(&grounding), None, "{effect}");
        assert!(grounding.task.numeric.has_overflowed());
    }
    let squared = counter("1", "(increase (x) (* (k) (k)))", "(> (x) 1)");
    assert!(matches!(squared, Err(GroundError::NumberOutOfRange { .. })));
}
