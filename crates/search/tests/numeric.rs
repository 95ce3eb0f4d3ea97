//! Jumps, lookahead and dominance against brute force, on random numeric tasks.

use shakey_budget::Budget;
use shakey_ground::{Scope, ground};
use shakey_heuristics::relaxation::{Measure, Relaxation, Relaxed};
use shakey_heuristics::{Costs, Distance, Heuristic};
use shakey_search::Instance;
use shakey_search::lazy::{Lazy, Style};
use shakey_search::pruning::Dominance;
use shakey_task::Space;
use shakey_testkit::{Features, Interpreter, random_task};

#[test]
fn every_member_finds_a_valid_plan_just_where_there_is_one() {
    let mut with_resources = 0;
    for seed in 0..150 {
        let features = Features::groundable_numeric(seed);
        let (task, budget) = (random_task(seed, features), &mut Budget::default());
        let interpreter = Interpreter::new(&task.model);
        let is_solvable = interpreter.explore_situations().has_weak_solution();
        let grounding = ground(&task.model, Scope::OneShot, budget).unwrap();
        let space = Space::new(&grounding.task, budget).unwrap();
        let instance = Instance::new(&space, &grounding.query);
        with_resources += usize::from(Dominance::new(&space, instance.goal).is_some());
        let relaxation = Relaxation::new(&space, instance.goal, Costs::Unit, budget).unwrap();
        let members: [(&dyn Heuristic, _); 3] = [
            (&Relaxed(&relaxation, Measure::Balanced), Some(Style::Broad)),
            (&Relaxed(&relaxation, Measure::Ff), Some(Style::Deep)),
            (&Distance::new(&space, instance.goal), None),
        ];
        for (heuristic, lookahead) in members {
            let search = Lazy {
                heuristic: Some(heuristic),
                lookahead,
                novelty: true,
                dominance: true,
                ..Lazy::default()
            };
            let plan = search.search(&instance, budget).unwrap();
            assert_eq!(plan.is_some(), is_solvable, "{task}");
            let steps: Vec<_> =
                plan.iter().flatten().map(|&op| grounding.origins.step(op)).collect();
            assert_eq!(interpreter.plan_cost(&steps).is_some(), is_solvable, "{task}");
        }
    }
    assert!(with_resources > 5, "{with_resources}");
}
