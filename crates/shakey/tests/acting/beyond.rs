//! Acting with numbers, constraints and preferences.

use fastrand::Rng;
use shakey::{Advice, Budget, Error, Monitor, Number, Observation, Problem, Source, Standing};
use shakey_testkit::{Features, Interpreter, random_task};

use crate::{advise, monitor};

fn example(name: &str) -> Problem {
    let file = |part| format!("{}/../../pddl/{name}/{part}.pddl", env!("CARGO_MANIFEST_DIR"));
    Problem::load(file("domain"), file("problem"), &mut Budget::default()).unwrap()
}

fn measure(monitor: &mut Monitor, function: &str, value: &str) -> Advice {
    monitor
        .observe(&Observation::default().value(function, Number::parse(value).unwrap()))
        .unwrap();
    advise(monitor)
}

#[test]
fn after_any_steps_the_advice_completes_a_valid_plan_or_there_is_none() {
    let (mut plans, mut dead_ends, budget) = (0, 0, &mut Budget::default());
    for seed in 0..90 {
        let features = [Features::numeric, Features::constraints, Features::preferences];
        let features = Features { arbitrary_metrics: false, ..features[seed as usize % 3](seed) };
        let (task, mut rng) = (random_task(seed, features), Rng::with_seed(seed));
        let (model, interpreter) = (&task.model, Interpreter::new(&task.model));
        let text = |step: &shakey_pddl::Step| model.step_text(step);
        let step = |name: &String| interpreter.steps.iter().find(|it| text(it) == *name).cloned();
        let monitor = &mut monitor(Problem::parse(&task.domain, &task.problem, budget).unwrap());
        let mut done = Vec::new();
        for _ in 0..4 {
            let advice = advise(monitor);
            if advice.standing == Standing::Unsolvable {
                let rest = monitor.world().problem();
                let space = Interpreter::new(rest.model()).explore_situations();
                assert!(space.goals.is_empty(), "{task}\n{done:?}\n{advice:?}");
                dead_ends += 1;
            } else {
                let whole: Vec<_> =
                    done.iter().cloned().chain(advice.plan.iter().filter_map(step)).collect();
                assert!(interpreter.plan_cost(&whole).is_some(), "{task}\n{done:?}\n{advice:?}");
                plans += 1;
            }
            let here = interpreter.run(&done).unwrap();
            let applies = |step: &&_| !interpreter.outcomes(&here, step).is_empty();
            let choices: Vec<_> = interpreter.steps.iter().filter(applies).collect();
            let Some(next) = rng.choice(choices) else { break };
            monitor.done(&text(next)).unwrap();
            done.push(next.clone());
        }
    }
    assert!(plans > 100 && dead_ends > 20, "{plans} plans, {dead_ends} dead ends");
}

#[test]
fn observed_values_change_the_plan_only_where_they_must() {
    let monitor = &mut monitor(example("haulage"));
    let first = advise(monitor).plan;
    assert_eq!(measure(monitor, "(tank-size)", "9").plan, first);
    let advice = measure(monitor, "(fuel)", "3.5");
    assert_eq!(advice.standing, Standing::Repaired);
    assert!(advice.reason.contains("[(fuel) = 3.5, "), "{advice:?}");
    assert_eq!(measure(monitor, "(fuel)", "1").standing, Standing::Unsolvable);
    assert_eq!(measure(monitor, "(fuel-needed yard garage)", "1").standing, Standing::Replanned);
    assert_eq!(monitor.world().value("(fuel)").unwrap(), Some(Number::ONE));

    let before = monitor.world().values();
    let good = Observation::default().value("(load)", Number::ONE);
    for name in ["(load)", "(fule)", "(weight yard)", "(weight)"] {
        let result = monitor.observe(&good.clone().value(name, Number::ZERO));
        assert!(matches!(result, Err(Error::Input(_))), "{name}");
    }
    assert_eq!(monitor.world().values(), before);
}

#[test]
fn a_new_price_is_grounded_anew_and_a_negative_one_is_refused() {
    let domain = "(define (domain toll) (:predicates (across)) (:functions (toll) (total-cost))
        (:action cross :effect (and (across) (increase (total-cost) (toll)))))";
    let problem = "(define (problem p) (:domain toll) (:init) (:goal (across))
        (:metric minimize (total-cost)))";
    let monitor = &mut monitor(Problem::parse(domain, problem, &mut Budget::default()).unwrap());
    monitor.follow(Source::new("plan", "(cross)"), &mut Budget::default()).unwrap();
    assert_eq!(advise(monitor).standing, Standing::Unsolvable);
    monitor.follow(Source::new("plan", ""), &mut Budget::default()).unwrap();
    assert_eq!(measure(monitor, "(toll)", "2").plan, ["(cross)"]);
    let negative = Observation::default().value("(toll)", Number::parse("-1").unwrap());
    assert!(monitor.observe(&negative).is_err());
}

#[test]
fn the_monitor_remembers_what_the_constraints_have_seen() {
    let domain = "(define (domain rooms) (:predicates (at ?r) (door ?a ?b))
        (:action go :parameters (?a ?b) :precondition (and (at ?a) (door ?a ?b))
          :effect (and (at ?b) (not (at ?a)))))";
    let problem = "(define (problem p) (:domain rooms) (:objects a b c d e)
        (:init (at a) (door a b) (door b e) (door a c) (door c d) (door d e) (door e b))
        (:goal (at e)) (:constraints (and (sometime (at b)) (at-most-once (at b)))))";
    let monitor = &mut monitor(Problem::parse(domain, problem, &mut Budget::default()).unwrap());
    assert_eq!(advise(monitor).plan, ["(go a b)", "(go b e)"]);
    monitor.done("(go a b)").unwrap();
    monitor.observe(&Observation::default().is_true("(at a)").is_false("(at b)")).unwrap();
    let advice = advise(monitor);
    assert_eq!(advice.plan, ["(go a c)", "(go c d)", "(go d e)"]);

    assert!(monitor.world().clone().apply("(go a b)").is_err());
    advice.plan.iter().for_each(|step| monitor.done(step).unwrap());
    assert_eq!(advise(monitor).standing, Standing::GoalReached);
    monitor.done("(go e b)").unwrap();
    monitor.done("(go b e)").unwrap();
    let advice = advise(monitor);
    assert_eq!(advice.standing, Standing::Unsolvable);
    assert_eq!(advice.fault.unwrap().unmet, ["(at-most-once (at b))"]);
}

#[test]
fn a_goal_that_holds_is_not_the_end_while_the_plan_has_more_to_gain() {
    let monitor = &mut monitor(example("day-trip"));
    let plan = "(ride hotel castle) (walk castle market) (walk market hotel)";
    monitor.follow(Source::new("plan", plan), &mut Budget::default()).unwrap();
    let advice = advise(monitor);
    assert_eq!((advice.standing, advice.plan.len()), (Standing::OnTrack, 3));
    advice.plan.iter().for_each(|step| monitor.done(step).unwrap());
    assert_eq!(advise(monitor).standing, Standing::GoalReached);
}

#[test]
fn a_repair_keeps_the_steps_of_a_plan_with_numbers_or_constraints() {
    for name in ["haulage", "missionaries"] {
        let (problem, budget) = (example(name), &mut Budget::default());
        let plan = advise(&mut monitor(problem.clone())).plan;
        for cut in 0..plan.len() {
            let old = [&plan[..cut], &plan[cut + 1..]].concat().concat();
            let repair = problem.repair(Source::new("plan", old), budget).unwrap();
            assert!(repair.plan.is_some() && repair.added() + repair.removed() <= 1, "{repair}");
        }
    }
}
