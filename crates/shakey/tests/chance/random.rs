//! Random small tasks, against exhaustive methods.

use shakey::{Budget, Guarantee, Probability, SimulateOptions, Status};
use shakey_testkit::{Features, Interpreter, StateSpace, random_task};
use shakey_validate::policy::{self as lifted, Literal, Rule};

use crate::{is_near, parse, solve};

#[test]
fn chances_and_costs_are_those_of_value_iteration() {
    let (mut partial, mut costed) = (0, 0);
    for seed in 0..200 {
        let task = random_task(seed, Features::probabilistic(seed));
        let space = Interpreter::new(&task.model).explore_situations();
        let (problem, budget) = (parse(&task.domain, &task.problem), &mut Budget::default());
        let Some(policy) = solve(&problem) else {
            assert!(!space.has_weak_solution(), "{task}");
            continue;
        };
        let Some(Probability::Exact(chance)) = policy.goal_probability else { panic!("{task}") };
        assert!(
            is_near(chance, space.goal_probability()) && policy.is_likeliest(),
            "{policy}{task}"
        );
        assert_eq!(policy.guarantee > Guarantee::Partial, space.has_strong_cyclic_solution());
        partial += usize::from(policy.guarantee == Guarantee::Partial);
        if let Some(cost) = policy.expected_cost
            && task.model.metric.as_ref().is_none_or(|metric| metric.is_total_cost())
        {
            assert!(is_near(cost, space.expected_cost_of_success().unwrap()), "{policy}{task}");
            costed += 1;
        }
        let validation = problem.validate_policy(policy.to_source(), budget).unwrap();
        assert_eq!(validation.status, Status::Valid, "{validation}{task}");

        for replan in [false, true] {
            let options = SimulateOptions { trials: 400, replan, ..SimulateOptions::default() };
            let trials = problem.simulate(&options, budget).unwrap().trials;
            let rate = trials.success().value();
            assert_eq!(trials.inapplicable, 0, "{task}");
            assert!(rate < chance + 0.1 && (replan || rate > chance - 0.1), "{rate}{policy}{task}");
        }
    }
    assert!(partial >= 10 && costed >= 40, "{partial} {costed}");
}

#[test]
fn random_policies_are_judged_as_by_enumeration() {
    let mut chancy = 0;
    for seed in 0..150 {
        let task = random_task(seed, Features::probabilistic(seed));
        let (interpreter, random) =
            (Interpreter::new(&task.model), &mut fastrand::Rng::with_seed(seed));
        let space = interpreter.explore_situations();
        let mut followed = interpreter.explore_situations();
        for _ in 0..16 {
            let rules = random_rules(&interpreter, &space, random);
            let holds = |state: usize, Literal { predicate, arguments, positive }: &Literal| {
                space.states[state].atoms.contains(&(*predicate, arguments.clone())) == *positive
            };
            let step = |state| {
                let rule = rules.iter().find(|rule| rule.when.iter().all(|it| holds(state, it)));
                rule.map(|rule| &rule.step)
            };
            followed.transitions.clone_from(&space.transitions);
            followed.transitions.retain(|it| step(it.source) == Some(&interpreter.steps[it.step]));

            let checked =
                lifted::check(&task.model, &rules, 1 << 40, &mut Budget::default()).unwrap();
            assert!(is_near(checked.bounds[0], followed.goal_probability()), "{rules:?}{task}");
            let is_strong = checked.guarantee == lifted::Guarantee::Strong;
            assert_eq!(is_strong, followed.has_strong_solution(), "{rules:?}{task}");
            assert_eq!(checked.failing.is_none(), followed.has_strong_cyclic_solution());
            chancy += usize::from(0.0 < checked.bounds[0] && checked.bounds[0] < 1.0);
        }
    }
    assert!(chancy >= 20, "{chancy}");
}

/// Each takes a step that applies in some state, if some of that state's literals hold.
fn random_rules(
    interpreter: &Interpreter,
    space: &StateSpace<shakey_testkit::Situation>,
    random: &mut fastrand::Rng,
) -> Vec<Rule> {
    let atoms: std::collections::BTreeSet<_> =
        space.states.iter().flat_map(|it| &it.atoms).collect();
    let mut rules = Vec::new();
    for _ in 0..12 {
        let Some(transition) = random.choice(&space.transitions) else { break };
        let state = &space.states[transition.source].atoms;
        let literal = |atom: &&(_, Vec<_>)| Literal {
            predicate: atom.0,
            arguments: atom.1.clone(),
            positive: state.contains(*atom),
        };
        let when = atoms.iter().filter(|_| random.u8(0..3) == 0).map(literal).collect();
        rules.push(Rule { when, step: interpreter.steps[transition.step].clone() });
    }
    rules
}
