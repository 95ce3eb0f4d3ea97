//! Verdicts against exhaustive methods, and policies against the slow interpreter.

use shakey_budget::{Budget, MILLISECOND};
use shakey_pddl::{Model, Step};
use shakey_policy::fond::{Demand, Solver, Verdict};
use shakey_policy::{Rule, Uncertain, determinise};
use shakey_task::Space;
use shakey_testkit::{Features, Interpreter, Situation, StateSpace, model, random_task};

const SEEDS: u64 = 180;

fn solve(model: &Model, demand: Demand) -> (Uncertain, Verdict) {
    let budget = &mut Budget::default();
    let task = Uncertain::new(model, budget).unwrap();
    let space = Space::new(&task.task, budget).unwrap();
    let verdict = Solver::new(&task, &space, demand).run(budget).unwrap();
    (task, verdict)
}

/// The state space with only the transitions that `rules` take.
fn following(model: &Model, task: &Uncertain, rules: &[Rule]) -> StateSpace<Situation> {
    let interpreter = Interpreter::new(model);
    let choose = |situation: &Situation| -> Option<Step> {
        let holds = |rule: &&Rule| {
            task.literals(&rule.when).iter().all(|literal| {
                let atom = (literal.predicate, literal.arguments.to_vec());
                situation.atoms.contains(&atom) == literal.positive
            })
        };
        rules.iter().filter(holds).find_map(|rule| task.step(rule.action))
    };
    let mut space = interpreter.explore_situations();
    let chosen: Vec<_> = space.states.iter().map(choose).collect();
    space.transitions.retain(|it| chosen[it.source].as_ref() == Some(&interpreter.steps[it.step]));
    space
}

/// Solves for both demands, and says which could be met.
fn check(model: &Model, text: &dyn std::fmt::Display) -> [bool; 2] {
    let space = Interpreter::new(model).explore_situations();
    let truths = [space.has_strong_cyclic_solution(), space.has_strong_solution()];
    for (demand, truth) in [Demand::StrongCyclic, Demand::Strong].into_iter().zip(truths) {
        match solve(model, demand) {
            (task, Verdict::Policy { rules, is_strong }) => {
                let runs = following(model, &task, &rules);
                assert!(runs.has_strong_cyclic_solution(), "{demand:?}\n{text}");
                assert!(!is_strong || runs.has_strong_solution(), "{demand:?}\n{text}");
                assert!(is_strong || demand == Demand::StrongCyclic, "{text}");
            }
            (_, Verdict::Impossible { is_goal_reachable }) => {
                assert!(!truth, "{demand:?}\n{text}");
                assert_eq!(is_goal_reachable, space.has_weak_solution(), "{text}");
            }
        }
    }
    truths
}

#[test]
fn verdicts_and_policies_hold_on_random_tasks() {
    let mut kinds = [0; 3];
    for seed in 0..SEEDS {
        let features = match seed % 4 {
            0 => Features { oneof: true, ..Features::all() },
            1 => Features::probabilistic(seed),
            _ => Features::fond(seed),
        };
        let task = random_task(seed, features);
        kinds[check(&task.model, &task).iter().filter(|&&is_met| is_met).count()] += 1;
    }
    assert!(kinds.iter().all(|&count| count > SEEDS / 20), "{kinds:?}");
}

/// Every state can be a start, so one task gives many that are near the edge of being solvable.
#[test]
fn verdicts_hold_from_other_states() {
    for seed in 0..SEEDS / 6 {
        let task = random_task(seed, Features::fond(seed));
        let space = Interpreter::new(&task.model).explore_situations();
        let truths = space.states.iter().zip(space.strong_cyclic_states());
        for (situation, truth) in truths.step_by(space.states.len().div_ceil(20)) {
            let mut model = task.model.clone();
            for tuples in &mut model.init {
                (tuples.objects, tuples.spans) = Default::default();
            }
            for (predicate, arguments) in &situation.atoms {
                if model.predicates[*predicate].stratum.is_none() {
                    model.init[*predicate].push(arguments, model.goal.condition.span);
                }
            }
            let (_, verdict) = solve(&model, Demand::StrongCyclic);
            assert_eq!(matches!(verdict, Verdict::Policy { .. }), truth, "{situation:?}\n{task}");
        }
    }
}

#[test]
fn a_solver_goes_on_after_any_stop() {
    for seed in 0..SEEDS / 6 {
        let task = random_task(seed, Features::fond(seed));
        let budget = &mut Budget::default();
        let ground = Uncertain::new(&task.model, budget).unwrap();
        let space = Space::new(&ground.task, budget).unwrap();
        let mut solver = Solver::new(&ground, &space, Demand::StrongCyclic);
        let mut allowances = (1..).map(|turn| turn * turn * MILLISECOND / 2000);
        let verdict = allowances.find_map(|work| budget.attempt(work, |b| solver.run(b)).unwrap());
        let is_solved = match verdict.unwrap() {
            Verdict::Policy { rules, .. } => {
                following(&task.model, &ground, &rules).has_strong_cyclic_solution()
            }
            Verdict::Impossible { .. } => false,
        };
        let truth = Interpreter::new(&task.model).explore_situations().has_strong_cyclic_solution();
        assert_eq!(is_solved, truth, "{task}");
    }
}

#[test]
fn determinisations_keep_every_run_or_only_real_ones() {
    let has_plan = |model: &Model| {
        let budget = &mut Budget::default();
        let ground = shakey_ground::ground(model, shakey_ground::Scope::OneShot, budget).unwrap();
        shakey_search::portfolio(&ground.task, &ground.query, budget).unwrap().is_some()
    };
    for seed in 0..SEEDS / 3 {
        let task = random_task(seed, Features::probabilistic(seed));
        let truth = Interpreter::new(&task.model).explore_situations().has_weak_solution();
        let plain = determinise::without_fluents(&task.model).unwrap();
        assert_eq!(has_plan(&determinise::all_outcomes(plain.clone()).model), truth, "{task}");
        assert!(truth || !has_plan(&determinise::most_likely(plain)), "{task}");
    }
}

/// `count` lamps that each may break when the power is switched on, and a goal about them.
fn lamps(count: usize, goal: &str) -> Model {
    let domain = include_str!("lamps.pddl");
    let objects: String = (0..count).map(|lamp| format!(" l{lamp}")).collect();
    let problem =
        format!("(define (problem p) (:domain lamps) (:objects{objects}) (:init) (:goal {goal}))");
    model(domain, &problem)
}

#[test]
fn choices_that_do_not_matter_are_not_multiplied_out() {
    let (task, verdict) = solve(&lamps(200, "(and (on) (not (broken l7)))"), Demand::Strong);
    assert_eq!(task.task.operators.len(), 3);
    assert!(matches!(verdict, Verdict::Policy { rules, .. } if rules.len() == 2));
}

#[test]
fn too_many_outcomes_become_a_chain() {
    let all_whole = "(and (on) (forall (?l) (not (broken ?l))))";
    let task = Uncertain::new(&lamps(200, all_whole), &mut Budget::default()).unwrap();
    assert_eq!(task.task.operators.len(), 1 + 200 + 2 * 200 + 1);
    assert_eq!(check(&lamps(9, all_whole), &"all whole"), [true, true]);
    let one_broken = "(exists (?l) (broken ?l))";
    assert_eq!(check(&lamps(9, one_broken), &"one broken"), [false, false]);
}

#[test]
fn independent_retries_need_one_rule() {
    let domain = "(define (domain coins) (:requirements :adl :non-deterministic)
        (:predicates (heads ?c))
        (:action toss :effect (forall (?c) (when (not (heads ?c)) (oneof (heads ?c) (and))))))";
    let coins: String = (0..30).map(|coin| format!(" c{coin}")).collect();
    let problem = format!(
        "(define (problem p) (:domain coins) (:objects{coins}) (:init)
            (:goal (forall (?c) (heads ?c))))"
    );
    let (task, verdict) = solve(&model(domain, &problem), Demand::StrongCyclic);
    let Verdict::Policy { rules, .. } = verdict else { panic!("every coin lands heads at last") };
    assert_eq!(rules.iter().filter_map(|rule| task.step(rule.action)).count(), 1);
}

/// Each move may end with a flat tyre. The short road has no spares, and the long one has.
#[test]
fn a_policy_needs_no_rule_for_each_state() {
    let domain = "(define (domain tyres) (:requirements :non-deterministic)
        (:predicates (at ?p) (road ?p ?q) (spare ?p) (sound))
        (:action drive :parameters (?p ?q) :precondition (and (at ?p) (road ?p ?q) (sound))
            :effect (and (at ?q) (not (at ?p)) (oneof (and) (not (sound)))))
        (:action change :parameters (?p) :precondition (and (at ?p) (spare ?p))
            :effect (and (sound) (not (spare ?p)))))";
    let objects: String = (0..=60).map(|place| format!(" p{place}")).collect();
    let roads: String =
        (1..=60).map(|to| format!("(road p{} p{to}) (spare p{to})", to - 1)).collect();
    let problem = format!(
        "(define (problem p) (:domain tyres) (:objects short{objects})
            (:init (at p0) (sound) (road p0 short) (road short p60) {roads}) (:goal (at p60)))"
    );
    let (_, verdict) = solve(&model(domain, &problem), Demand::StrongCyclic);
    assert!(matches!(verdict, Verdict::Policy { rules, is_strong: true } if rules.len() == 119));
}

#[test]
fn a_certain_step_is_taken_where_luck_would_do_no_more() {
    let walk = "(:action walk :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b))
                 :effect (and (not (at ?a)) (at ?b)))";
    let run = "(:action run :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b) (fit))
                :effect (and (not (at ?a)) (at ?b) (oneof (and) (not (fit)))))";
    let problem = "(define (problem p) (:domain d) (:objects a b c d)
        (:init (fit) (at a) (next a b) (next b c) (next c d)) (:goal (at d)))";
    for actions in [[walk, run], [run, walk]] {
        let domain = format!(
            "(define (domain d) (:predicates (fit) (at ?a) (next ?a ?b)) {})",
            actions.concat()
        );
        let (task, verdict) = solve(&model(&domain, problem), Demand::StrongCyclic);
        let Verdict::Policy { rules, .. } = verdict else { panic!("{verdict:?}") };
        let outcomes: Vec<_> = rules.iter().map(|rule| task.outcomes(rule.action).len()).collect();
        assert_eq!(outcomes, [1, 1, 1]);
    }
}
