//! The batched engine against the generic loop.

use std::collections::VecDeque;

use shakey_budget::Budget;
use shakey_ground::{Scope, ground};
use shakey_heuristics::Blind;
use shakey_pddl::Model;
use shakey_search::eager::{self, Guide, Order, Pruning};
use shakey_search::forward::Priority;
use shakey_search::{Answer, Instance};
use shakey_task::{OpId, Space};
use shakey_testkit::{Features, model, random_task};
use shakey_textbook::forward::{self, Node};

/// The plan, and the numbers of states expanded and generated.
fn counted(search: impl FnOnce(&mut Budget) -> Answer) -> (Option<Vec<OpId>>, u64, u64) {
    let budget = &mut Budget::default();
    (search(budget).unwrap(), budget.totals().expanded, budget.totals().generated)
}

/// Returns how many states breadth-first search expands.
fn compare(model: &Model, name: &str) -> u64 {
    let grounding = ground(model, Scope::OneShot, &mut Budget::default()).unwrap();
    let space = &Space::new(&grounding.task, &mut Budget::default()).unwrap();
    let instance = &Instance::new(space, &grounding.query);
    let blind = Blind::new(space, instance.goal);
    let batched = |order| {
        let guide = Guide::Heuristic(&blind);
        counted(|budget| eager::search(instance, order, guide, Pruning::default(), budget))
    };
    let queue = counted(|budget| forward::search(instance, VecDeque::new(), false, budget));
    assert_eq!(batched(Order::BreadthFirst), queue, "{name}");

    let cheapest = Priority::new(|node: &Node| node.g);
    let cheapest = counted(|budget| forward::search(instance, cheapest, true, budget));
    let cost = |plan: Option<Vec<OpId>>| plan.map(|plan| instance.cost(&plan));
    assert_eq!(cost(batched(Order::Weighted(1)).0), cost(cheapest.0), "{name}");
    queue.1
}

#[test]
fn a_queue_gives_the_same_search_and_a_priority_queue_the_same_cost() {
    for seed in 0..200 {
        let task = random_task(seed, Features::random(seed));
        compare(&task.model, &task.to_string());
    }
}

#[test]
fn large_batches_keep_the_order() {
    let problem = "(define (problem seven) (:domain moves) (:objects a b c d e f g - block)
        (:init (on a b) (on b c) (on c d) (on-table d) (clear a) (on e f) (on f g) (on-table g) (clear e))
        (:goal (and (on g a) (on a f) (on f b) (on b e) (on e c) (on c d))))";
    let domain = include_str!("../../../pddl/textbook/moves.pddl");
    assert!(compare(&model(domain, problem), "seven blocks") > 2_000);
}
