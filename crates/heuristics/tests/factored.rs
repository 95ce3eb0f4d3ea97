//! The factored relaxation against the plain one, on random tasks whose actions have parameters that
//! their effects do not mention.

use fastrand::Rng;
use shakey_budget::Budget;
use shakey_ground::{Scope, ground};
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::relaxation::{Measure, Relaxation, Relaxed, RelaxedStep};
use shakey_heuristics::{Costs, Estimate, Heuristic};
use shakey_task::{FactId, Space, State};
use shakey_testkit::model;

const OBJECTS: [&str; 5] = ["a", "b", "c", "d", "e"];

/// Unary predicates p0 to p3, a position, and with `has_rules` a derived predicate.
fn random_task(has_rules: bool, rng: &mut Rng) -> (String, String) {
    let atom = |rng: &mut Rng, variables: &[&str]| {
        format!("(p{} {})", rng.u8(..4), rng.choice(variables).unwrap())
    };
    let actions: String = (0..rng.u8(3..6))
        .map(|number| {
            let [x, y, z, add, delete] =
                [&["?x"][..], &["?y"], &["?z"], &["?x", "?y"], &["?x", "?y", "?z"]]
                    .map(|it| atom(rng, it));
            let more = ["", "(at ?x)", "(link ?y ?z)", if has_rules { "(near ?y)" } else { "" }];
            let (more, cost) = (rng.choice(more).unwrap(), rng.u8(..3));
            let when = format!("(when {} {})", atom(rng, &["?z"]), atom(rng, &["?x"]));
            let when = if rng.u8(..4) == 0 { &when } else { "" };
            format!(
                "(:action a{number} :parameters (?x ?y ?z) :precondition (and {x} {y} {z} {more})
                  :effect (and {add} (not {delete}) {when} (increase (total-cost) {cost})))"
            )
        })
        .collect();
    let rule = "(:derived (near ?x) (exists (?y ?z) (and (p0 ?x) (p1 ?y) (p2 ?z))))";
    let domain = format!(
        "(define (domain d) (:predicates (p0 ?x) (p1 ?x) (p2 ?x) (p3 ?x) (at ?x) (near ?x) (link ?x ?y))
         (:functions (total-cost)) {} {actions}
         (:action go :parameters (?x ?y) :precondition (and (at ?x) (p3 ?y))
          :effect (and (not (at ?x)) (at ?y) (increase (total-cost) {}))))",
        if has_rules { rule } else { "" },
        rng.u8(..2),
    );
    let atoms = |count, rng: &mut Rng| (0..count).map(|_| atom(rng, &OBJECTS)).collect::<String>();
    let links = OBJECTS.iter().flat_map(|x| OBJECTS.map(|y| format!("(link {x} {y})")));
    let links: String = links.filter(|_| rng.u8(..5) > 0).collect();
    let problem = format!(
        "(define (problem p) (:domain d) (:objects {}) (:init (at a) {links} {})
         (:goal (and (at e) {})) (:metric minimize (total-cost)))",
        OBJECTS.join(" "),
        atoms(13, rng),
        atoms(3, rng),
    );
    (domain, problem)
}

/// Whether applying the steps again and again, without deletes, reaches `goal`.
fn reaches(space: &Space, state: &State, plan: &[RelaxedStep], goal: &[FactId]) -> bool {
    let operators = &space.task.operators;
    let mut facts: Vec<_> = space.basic_facts(state);
    for _ in plan {
        for &RelaxedStep { op, fact, .. } in plan {
            let hold = |needed: &[FactId]| needed.iter().all(|it| facts.contains(it));
            let mut conditional = operators.conditional[op].iter();
            let is_effect = operators.effects[op].contains(&fact)
                || conditional.any(|it| it.then == fact && hold(operators.condition(it)));
            if hold(&operators.preconditions[op]) && is_effect {
                facts.push(fact);
            }
        }
    }
    goal.iter().all(|fact| facts.contains(fact))
}

#[test]
fn factoring_keeps_the_estimates_and_yields_real_relaxed_plans() {
    let (mut tasks, mut steps) = (0, 0);
    for seed in 0..1500 {
        let (rng, budget) = (&mut Rng::with_seed(seed), &mut Budget::default());
        let (domain, problem) = random_task(seed % 3 == 0, rng);
        let grounding = ground(&model(&domain, &problem), Scope::OneShot, budget).unwrap();
        let (space, query) = (&Space::new(&grounding.task, budget).unwrap(), &grounding.query);
        let costs = if seed % 2 == 0 { Costs::Real } else { Costs::Unit };
        let plain = &Relaxation::new(space, &query.goal, costs, budget).unwrap();
        let Some(factored) = &plain.factored(&space.task.variables, budget).unwrap() else {
            continue;
        };
        tasks += 1;
        let (mut state, mut ops) = (space.state(&query.start), Vec::new());
        let [slow, fast] = [plain, factored].map(|fastest| {
            let landmarks = Landmarks::new(space, [plain, fastest], &state, budget).unwrap();
            let simple = landmarks.iter().filter(|facts| facts.len() == 1);
            simple.map(|facts| facts[0]).collect::<std::collections::BTreeSet<_>>()
        });
        assert_eq!(slow, fast, "seed {seed}");
        for step in 0..20 {
            for measure in [Measure::Max, Measure::Add] {
                let [slow, fast] = [plain, factored]
                    .map(|it| Relaxed(it, measure).evaluator().estimate(&state, &mut 0));
                assert_eq!(slow, fast, "seed {seed}");
            }
            let ff = Relaxed(factored, Measure::Ff);
            let mut evaluator = ff.seeded_evaluator(step);
            if evaluator.estimate(&state, &mut 0) != Estimate::DeadEnd {
                let plan = evaluator.relaxed_plan();
                let is_honest =
                    |it: &RelaxedStep| !it.is_ready || space.is_applicable(&state, it.op);
                assert!(plan.iter().all(is_honest), "seed {seed}");
                if space.task.axioms.heads.is_empty() {
                    assert!(reaches(space, &state, plan, &query.goal), "seed {seed}");
                    assert!(plan.is_empty() || plan.iter().any(|it| it.is_ready), "seed {seed}");
                    steps += plan.len();
                }
            }
            space.applicable(&state, &mut ops);
            let Some(&op) = rng.choice(&ops) else { break };
            space.advance(&mut state, op);
        }
    }
    assert!(tasks > 100 && steps > 1000, "{tasks} {steps}");
}
