//! Symbolic search against Dijkstra's algorithm on explicit states.

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;
use shakey_budget::{Budget, Stop};
use shakey_ground::{Scope, ground};
use shakey_heuristics::h2::Analysis;
use shakey_symbolic::{search, supports};
use shakey_task::{Cost, FactId, OpId, PathCost, Query, Space, State, Task, VarId};
use shakey_testkit::{Features, Operator, random_task, replay};

#[test]
fn random_ground_tasks_get_their_optimal_cost() {
    let (mut long_plans, mut unsolvable) = (0, 0);
    for seed in 0..600 {
        let (task, query) = random_ground_task(&mut Rng::with_seed(seed));
        match check(&task, query, &format!("seed {seed}")) {
            Some(length) => long_plans += usize::from(length >= 4),
            None => unsolvable += 1,
        }
    }
    assert!(long_plans > 60 && unsolvable > 60, "{long_plans} and {unsolvable}");
}

#[test]
fn random_pddl_tasks_get_their_optimal_cost() {
    let mut solved = 0;
    for seed in 0..80 {
        let task = random_task(seed, Features::random(seed));
        for scope in [Scope::OneShot, Scope::Literal] {
            let grounding = ground(&task.model, scope, &mut Budget::default()).unwrap();
            solved += check(&grounding.task, grounding.query, &task.to_string()).iter().count();
        }
    }
    assert!(solved > 50, "{solved}");
}

#[test]
fn a_search_stops_soon_after_its_allowance_and_has_proved_a_bound() {
    // A binary counter, whose only plan has 2^40 - 1 steps.
    let (mut task, vars) = variables(std::iter::repeat_n(2, 40));
    for last in 0..vars.len() {
        let bits = |carry| {
            (0..=last)
                .map(|bit| task.variables.fact(vars[bit], u32::from((bit < last) == carry)))
                .collect()
        };
        let (precondition, effects) = (bits(true), bits(false));
        push_operator(&mut task, precondition, effects, 1);
    }
    let all = |value| vars.iter().map(|&var| task.variables.fact(var, value)).collect();
    let query = Query { start: all(0), goal: all(1), bound: None };
    let space = Space::new(&task, &mut Budget::default()).unwrap();
    for allowance in [1_000, 3_000_000, 100_000_000] {
        let mut budget = Budget::default().rationed(allowance);
        assert_eq!(search(&space, &query, None, &mut budget), Err(Stop::Work));
        assert!(budget.work() < allowance + 1_000_000);
        assert!(allowance < 100_000_000 || budget.lower_bound() > 1);
    }
}

#[test]
fn the_widest_states_fit_the_stack_and_wider_ones_are_refused() {
    let (mut task, vars) = variables(std::iter::repeat_n(256, 512));
    let all = |value| vars.iter().map(|&var| task.variables.fact(var, value)).collect::<Vec<_>>();
    let [start, middle, goal] = [0, 254, 255].map(all);
    push_operator(&mut task, start.clone(), middle.clone(), 1);
    push_operator(&mut task, start.clone(), goal.clone(), 1);
    let query = Query { start, goal, bound: None };
    let space = Space::new(&task, &mut Budget::default()).unwrap();
    assert_eq!(search(&space, &query, None, &mut Budget::default()), Ok(Some(vec![OpId::new(1)])));

    task.variables.push([None; 2], None);
    assert_eq!(supports(&task), Err("states of more than 4096 bits"));
}

/// Compares with and without h², and at bounds on both sides of the optimum. Gives the plan's length.
fn check(task: &Task, mut query: Query, name: &str) -> Option<usize> {
    let space = Space::new(task, &mut Budget::default()).unwrap();
    let mut reached = dijkstra(&space, &query.start).into_iter();
    let optimum =
        reached.find(|(_, state)| space.layout.all_hold(state, &query.goal)).map(|(cost, _)| cost);
    let mut length = None;
    for bound in [None, optimum, optimum.map(|cost| cost + 1)] {
        query.bound = bound;
        let mut analysis = Analysis::new(task, &query, &mut Budget::default()).unwrap().unwrap();
        analysis.refine(&mut Budget::default()).unwrap();
        let pruned = Space::restricted(task, analysis.ops.clone(), &mut Budget::default()).unwrap();
        for (space, mutexes) in [(&space, None), (&pruned, Some(&analysis))] {
            let mut budget = Budget::default();
            let plan = search(space, &query, mutexes, &mut budget).unwrap();
            let cost = plan.as_ref().map(|plan| replay(space, &query, plan));
            assert_eq!(cost, optimum.filter(|_| bound != optimum), "{name}, bound {bound:?}");
            assert!(optimum.is_none_or(|optimum| budget.lower_bound() <= optimum), "{name}");
            length = plan.map(|plan| plan.len());
        }
    }
    length
}

/// The reachable states with their costs, cheapest first.
fn dijkstra(space: &Space, start: &[FactId]) -> Vec<(PathCost, State)> {
    let (mut state, mut child) = (space.state(start), State::default());
    let (mut open, mut closed) = (BTreeSet::from([(0, state.packed().to_vec())]), HashSet::new());
    let mut reached = Vec::new();
    while let Some((cost, packed)) = open.pop_first() {
        space.load(&mut state, &packed);
        if closed.insert(packed) {
            for &op in space.ops.iter().filter(|&&op| space.is_applicable(&state, op)) {
                space.successor(&state, op, &mut child);
                open.insert((
                    cost + PathCost::from(space.cost(&state, op)),
                    child.packed().to_vec(),
                ));
            }
            reached.push((cost, state.clone()));
        }
    }
    reached
}

/// A task with many-valued variables and any mix of features, including ones that grounding avoids.
fn random_ground_task(rng: &mut Rng) -> (Task, Query) {
    let (mut task, basic) = variables((0..rng.usize(2..7)).map(|_| rng.usize(1..6)));
    let mut vars = basic.clone();
    for layer in 0..rng.u32(0..3) {
        let peers: Vec<_> =
            (0..rng.u32(1..4)).map(|_| task.variables.push([None; 2], Some(layer))).collect();
        for _ in 0..2 * peers.len() {
            let [head, peer] =
                [(); 2].map(|()| task.variables.fact(*rng.choice(&peers).unwrap(), 1));
            let mut body = facts(&task, &vars, rng.usize(0..3), rng);
            body.extend(rng.bool().then_some(peer));
            task.axioms.heads.push(head);
            task.axioms.bodies.push(body);
        }
        vars.extend(peers);
    }
    let prices: [&[Cost]; 5] =
        [&[1], &[0, 1], &[0, 0, 0, 2, 3], &[1, 2, 3, 5, 8, 13], &[7, 1_000_003, 1 << 30]];
    let prices = rng.choice(prices).unwrap();
    let (conditionals, surcharges) = (rng.choice([0, 4]).unwrap(), rng.choice([0, 0, 3]).unwrap());
    for _ in 0..rng.usize(8..40) {
        let precondition = facts(&task, &vars, rng.usize(1..3), rng);
        let effects = facts(&task, &basic, rng.usize(1..3), rng);
        let mut op = Operator { precondition, effects, ..Operator::default() };
        let condition = |rng: &mut Rng| facts(&task, &vars, rng.usize(1..3), rng);
        for _ in 0..rng.usize(0..=conditionals) {
            let then = facts(&task, &basic, 1, rng)[0];
            op.conditional.push((condition(rng), then));
        }
        for _ in 0..rng.usize(0..=surcharges) {
            op.surcharges.push((condition(rng), rng.u32(1..4)));
        }
        op.cost = *rng.choice(prices).unwrap();
        op.add_to(&mut task);
    }
    let start = facts(&task, &basic, basic.len(), rng);
    let mut goal = facts(&task, &vars, rng.usize(0..8), rng);
    if rng.bool() {
        // Random goals are mostly near or impossible: aim at the farthest state instead.
        let space = Space::new(&task, &mut Budget::default()).unwrap();
        let (_, farthest) = dijkstra(&space, &start).pop().unwrap();
        goal = vars
            .iter()
            .filter(|_| rng.u32(..5) > 0)
            .map(|&var| space.layout.fact(&farthest, var))
            .collect();
    }
    (task, Query { start, goal, bound: None })
}

fn variables(sizes: impl Iterator<Item = usize>) -> (Task, Vec<VarId>) {
    let mut task = Task::default();
    let vars = sizes.map(|size| task.variables.push(vec![None; size], None)).collect();
    (task, vars)
}

/// A random fact for each of `count` of `vars`, in ascending order.
fn facts(task: &Task, vars: &[VarId], count: usize, rng: &mut Rng) -> Vec<FactId> {
    let mut vars = rng.choose_multiple(vars.iter().copied(), count);
    vars.sort();
    vars.into_iter().map(|var| rng.choice(task.variables.facts(var)).unwrap()).collect()
}

fn push_operator(task: &mut Task, precondition: Vec<FactId>, effects: Vec<FactId>, cost: Cost) {
    Operator { precondition, effects, cost, ..Operator::default() }.add_to(task);
}
