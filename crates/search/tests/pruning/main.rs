//! Pruning keeps the optimal cost, on random tasks made of copies of one part.

mod tasks;

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use fastrand::Rng;
use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_ground::{Grounding, Scope, ground};
use shakey_heuristics::relaxation::{LmCut, Measure, Relaxation, Relaxed};
use shakey_heuristics::{Costs, h2};
use shakey_search::eager::{self, Guide, Order, Pruning};
use shakey_search::lazy::{Lazy, Style};
use shakey_search::pruning::{Scratch, Stubborn, Symmetries};
use shakey_search::{Answer, Instance, optimal, plans};
use shakey_task::{Cost, FactId, OpId, PathCost, Query, Space, State, Task, VarId};
use shakey_testkit::{Features, Operator, replay, sorted};

use tasks::{Part, counters, random_task, variable};

/// What a uniform-cost search found.
struct Outcome {
    cost: Option<PathCost>,
    states: usize,
}

/// Searches all states that the pruning leaves, and replays a cheapest plan.
fn search(
    space: &Space,
    query: &Query,
    symmetries: Option<&Symmetries>,
    stubborn: Option<&Stubborn>,
) -> Outcome {
    let (start, mut scratch) = (space.state(&query.start), Scratch::default());
    let mut root = start.packed().to_vec();
    symmetries.inspect(|symmetries| symmetries.canonicalise(&mut root, &mut scratch, &mut 0));
    let mut open = BinaryHeap::from([Reverse((0, root, None))]);
    let mut parents = HashMap::<Vec<u64>, Option<(Vec<u64>, OpId)>>::new();
    let (mut state, mut ops, mut best) = (State::default(), Vec::new(), None);
    while let Some(Reverse((g, packed, parent))) = open.pop() {
        if parents.contains_key(&packed) {
            continue;
        }
        parents.insert(packed.clone(), parent);
        space.load(&mut state, &packed);
        if space.layout.all_hold(&state, &query.goal) {
            best.get_or_insert((g, packed));
            continue;
        }
        space.applicable(&state, &mut ops);
        stubborn.inspect(|stubborn| stubborn.prune(&state, &mut ops, &mut scratch, &mut 0));
        for &op in &ops {
            let mut child = packed.clone();
            space.apply(&state, op, &mut child);
            if let Some(symmetries) = symmetries {
                let mut slow = child.clone();
                symmetries.canonicalise(&mut slow, &mut scratch, &mut 0);
                symmetries.canonicalise_successor(
                    space,
                    &state,
                    op,
                    &mut child,
                    &mut scratch,
                    &mut 0,
                );
                assert_eq!(child, slow);
            }
            let g = g + PathCost::from(space.cost(&state, op));
            open.push(Reverse((g, child, Some((packed.clone(), op)))));
        }
    }
    if let Some((cost, goal)) = &best {
        let (mut path, mut plan) = (vec![&goal[..]], Vec::new());
        while let Some((parent, op)) = &parents[path[0]] {
            path.insert(0, parent);
            plan.insert(0, *op);
        }
        let plan = symmetries.map_or(plan, |symmetries| symmetries.unfold(space, &start, &path));
        assert_eq!(replay(space, query, &plan), *cost);
    }
    Outcome { cost: best.map(|(cost, _)| cost), states: parents.len() }
}

fn symmetries(space: &Space, goal: &[FactId]) -> Option<Symmetries> {
    Symmetries::find(space, goal, Work::MAX, &mut Budget::default()).unwrap()
}

/// How many tasks had a plan, and on how many of those each method saved states.
#[derive(Debug, Default)]
struct Tally {
    solvable: u32,
    by_symmetries: u32,
    by_stubborn_sets: u32,
}

impl Tally {
    fn check(&mut self, space: &Space, query: &Query, seed: u64) {
        let symmetries = symmetries(space, &query.goal);
        let stubborn = Stubborn::new(space, &query.goal, &mut Budget::default()).unwrap();
        let (symmetries, stubborn) = (symmetries.as_ref(), stubborn.as_ref());
        let plain = search(space, query, None, None);
        let pruned = [(symmetries, None), (None, stubborn), (symmetries, stubborn)]
            .map(|(symmetries, stubborn)| search(space, query, symmetries, stubborn));
        pruned.iter().for_each(|outcome| assert_eq!(outcome.cost, plain.cost, "seed {seed}"));
        if plain.cost.is_some() && plain.states > 1 {
            self.solvable += 1;
            self.by_symmetries += u32::from(pruned[0].states < plain.states);
            self.by_stubborn_sets += u32::from(pruned[1].states < plain.states);
        }
    }
}

fn check_random_tasks(is_conditional: bool, has_axioms: bool) -> Tally {
    let mut tally = Tally::default();
    for seed in 0..1500 {
        let rng = &mut Rng::with_seed(seed);
        let (task, query) = random_task(is_conditional, has_axioms, rng);
        let ops = task.operators.ids().skip(usize::from(rng.u8(..8) == 0)).collect();
        let space = Space::restricted(&task, ops, &mut Budget::default()).unwrap();
        tally.check(&space, &query, seed);
    }
    assert!(tally.solvable > 300 && tally.by_symmetries > tally.solvable / 3, "{tally:?}");
    tally
}

#[test]
fn pruning_keeps_the_optimal_cost() {
    let tally = check_random_tasks(false, false);
    assert!(tally.by_stubborn_sets > tally.solvable / 4, "{tally:?}");
}

#[test]
fn pruning_keeps_the_optimal_cost_with_conditional_effects_and_surcharges() {
    let tally = check_random_tasks(true, false);
    assert!(tally.by_stubborn_sets > tally.solvable / 4, "{tally:?}");
}

#[test]
fn pruning_keeps_the_optimal_cost_with_axioms() {
    assert_eq!(check_random_tasks(true, true).by_stubborn_sets, 0);
}

#[test]
fn pruning_keeps_the_optimal_cost_of_grounded_tasks() {
    let mut tally = Tally::default();
    for seed in 0..150 {
        let model = shakey_testkit::random_task(seed, Features::random(seed)).model;
        let Grounding { task, query, .. } =
            ground(&model, Scope::OneShot, &mut Budget::default()).unwrap();
        tally.check(&Space::new(&task, &mut Budget::default()).unwrap(), &query, seed);
    }
    assert!(tally.by_symmetries > 5 && tally.by_stubborn_sets > 5, "{tally:?}");
}

/// A random task, at times with costs that add up to more than a [`Cost`], and its optimal cost.
/// With `dials`, free operators multiply its states and leave that cost alone.
fn known_task(seed: u64, dials: &[usize]) -> (Task, Query, Option<PathCost>) {
    let rng = &mut Rng::with_seed(seed);
    let (mut task, mut query) = random_task(rng.bool(), dials.is_empty() && rng.u8(..4) == 0, rng);
    if rng.u8(..4) == 0 {
        task.operators.costs.iter_mut().for_each(|cost| *cost *= Cost::MAX / 5);
    }
    let cost = search(&Space::new(&task, &mut Budget::default()).unwrap(), &query, None, None).cost;
    for &size in dials {
        let facts = variable(&mut task, size, None);
        for step in facts.windows(2) {
            let (precondition, effects) = (vec![step[0]], vec![step[1]]);
            Operator { precondition, effects, ..Operator::default() }.add_to(&mut task);
        }
        query.start.push(facts[0]);
    }
    (task, query, cost)
}

/// Checks `engine` on the operators that h² leaves, with symmetries and stubborn sets, and with no
/// bound, one that is just met and one that is just missed. Returns the most work that it took.
fn check_pruned(
    seed: u64,
    dials: &[usize],
    engine: impl Fn(&Instance, Pruning, &mut Budget) -> Answer,
) -> Work {
    let ((task, query, cost), setup) = (known_task(seed, dials), &mut Budget::default());
    let whole = Space::new(&task, setup).unwrap();
    let analysis = h2::analyse(&whole, &query, Work::MAX, setup).unwrap().unwrap();
    let space = Space::restricted(&task, analysis.ops, setup).unwrap();
    let symmetries = symmetries(&space, &query.goal);
    // Stubborn sets would see through the dials.
    let stubborn = Stubborn::new(&space, &query.goal, setup).unwrap().filter(|_| dials.is_empty());
    let pruning = Pruning { symmetries: symmetries.as_ref(), stubborn: stubborn.as_ref() };
    let check = |bound| {
        let (mut instance, budget) = (Instance::new(&space, &query), &mut Budget::default());
        instance.bound = bound;
        let plan = engine(&instance, pruning, budget).unwrap();
        let expected = cost.filter(|&cost| instance.is_within_bound(cost));
        assert_eq!(plan.map(|plan| replay(&whole, &query, &plan)), expected, "seed {seed}");
        assert!(cost.is_none_or(|cost| budget.lower_bound() <= cost), "seed {seed}");
        budget.work()
    };
    [None, cost.map(|cost| cost + 1), cost].into_iter().dedup().map(check).fold(0, Work::max)
}

#[test]
fn all_pruning_together_goes_with_landmark_cuts_and_cost_partitioning() {
    for seed in 0..400 {
        check_pruned(seed, &[], |instance, pruning, budget| {
            let cuts = LmCut::new(instance.space, instance.goal, budget)?;
            eager::search(instance, Order::Weighted(1), Guide::Heuristic(&cuts), pruning, budget)
        });
        check_pruned(seed, &[], |instance, pruning, budget| {
            let scp = optimal::scp_from_walks(instance, budget)?;
            let guide = Guide::Heuristic(scp.heuristic());
            eager::search(instance, Order::Weighted(1), guide, pruning, budget)
        });
    }
}

#[test]
fn pruning_goes_with_a_heuristic_that_grows_during_the_search() {
    let works = (0..150).map(|seed| {
        check_pruned(seed, &[10, 11, 12], |instance, pruning, budget| {
            optimal::search(instance, Order::Weighted(1), pruning, budget)
        })
    });
    // The first two rounds of search take less than this.
    let grown = works.filter(|&work| work > 4 * MILLISECOND).count();
    assert!(grown > 8, "{grown}");
}

#[test]
fn lazy_search_skips_mirror_images_but_no_plan() {
    let mut expanded = [0, 0];
    for seed in 0..1500 {
        let ((task, query, cost), setup) = (known_task(seed, &[]), &mut Budget::default());
        let whole = Space::new(&task, setup).unwrap();
        // As in the portfolio, the symmetries are those of all operators.
        let symmetries = symmetries(&whole, &query.goal);
        let analysis = h2::analyse(&whole, &query, Work::MAX, setup).unwrap().unwrap();
        let ops = if seed % 2 == 0 { analysis.ops } else { whole.ops.clone() };
        let space = Space::restricted(&task, ops, setup).unwrap();
        let relaxation = Relaxation::new(&space, &query.goal, Costs::Unit, setup).unwrap();
        let heuristic = Relaxed(&relaxation, Measure::Ff);
        for (symmetries, total) in [None, symmetries.as_ref()].into_iter().zip(&mut expanded) {
            let lookahead = [None, Some(Style::Deep), Some(Style::Broad)][seed as usize % 3];
            let heuristic = Some(&heuristic as _).filter(|_| seed % 7 > 1);
            let search = Lazy { heuristic, symmetries, lookahead, seed, ..Lazy::default() };
            let budget = &mut Budget::default();
            let plan = search.search(&Instance::new(&space, &query), budget).unwrap();
            let found = plan.map(|plan| replay(&whole, &query, &plan));
            assert!(found.is_some() == cost.is_some() && found >= cost, "seed {seed}");
            *total += budget.totals().expanded;
        }
    }
    assert!(4 * expanded[1] < 3 * expanded[0], "{expanded:?}");
}

#[test]
fn searching_on_for_dearer_plans_keeps_the_lower_bound() {
    for seed in 0..40 {
        let ((task, query, cost), budget) = (known_task(seed, &[]), &mut Budget::default());
        let (space, mut costs) = (Space::new(&task, budget).unwrap(), Vec::new());
        let actions: Vec<_> = task.operators.ids().collect();
        plans::cheapest(&Instance::new(&space, &query), 5, &actions, budget, |plan| {
            costs.push(replay(&space, &query, plan));
            Ok::<_, Stop>(())
        })
        .unwrap();
        assert!(costs.is_sorted() && costs.first().copied() == cost, "seed {seed}");
        assert!(cost.is_none_or(|cost| budget.lower_bound() <= cost), "seed {seed}");
    }
}

/// Every state with the cost and length of its best plan, if it has one.
fn distances(space: &Space, goal: &[FactId]) -> Vec<(State, Option<(PathCost, u32)>)> {
    let variables = &space.task.variables;
    let states = variables.ids().map(|var| variables.facts(var)).multi_cartesian_product();
    let states = states.map(|facts| space.state(&facts));
    let at_goal = |state: &State| space.layout.all_hold(state, goal).then_some((0, 0));
    let mut table: Vec<_> = states.map(|state| (state.clone(), at_goal(&state))).collect();
    loop {
        let mut is_final = true;
        for index in 0..table.len() {
            let (state, known) = &table[index];
            let ops = space.ops.iter().filter(|&&op| space.is_applicable(state, op));
            let best =
                ops.filter_map(|&op| distance_by(space, &table, state, op)).chain(*known).min();
            is_final &= best == std::mem::replace(&mut table[index].1, best);
        }
        if is_final {
            return table;
        }
    }
}

/// The cost and length of the best plan in `table` that starts with `op`.
fn distance_by(
    space: &Space,
    table: &[(State, Option<(PathCost, u32)>)],
    state: &State,
    op: OpId,
) -> Option<(PathCost, u32)> {
    let mut child = state.clone();
    let step = PathCost::from(space.advance(&mut child, op));
    let (cost, length) = table.iter().find(|(other, _)| other[..] == child[..])?.1?;
    Some((cost + step, length + 1))
}

#[test]
fn a_stubborn_operator_starts_a_best_plan_in_every_state() {
    let (mut scratch, mut ops, mut pruned) = (Scratch::default(), Vec::new(), 0);
    for seed in 0..4000 {
        let (rng, mut task) = (&mut Rng::with_seed(seed), Task::default());
        let stored = [2, 2, 2, 3].map(|size| variable(&mut task, size, None)).to_vec();
        let part = Part { stored, derived: Vec::new() };
        for _ in 0..rng.usize(3..8) {
            let mut op = part.operator(rng.bool(), rng);
            op.conditional.truncate(1);
            op.add_to(&mut task);
        }
        let goal = sorted(Part::draw(&part.stored, rng.usize(2..=3), rng));
        let space = Space::new(&task, &mut Budget::default()).unwrap();
        let stubborn = Stubborn::new(&space, &goal, &mut Budget::default()).unwrap().unwrap();
        let table = distances(&space, &goal);
        for (state, distance) in table.iter().filter(|(_, d)| d.is_some_and(|d| d != (0, 0))) {
            space.applicable(state, &mut ops);
            let applicable = ops.len();
            stubborn.prune(state, &mut ops, &mut scratch, &mut 0);
            let best = ops.iter().filter_map(|&op| distance_by(&space, &table, state, op)).min();
            assert_eq!(best, *distance, "seed {seed}");
            pruned += usize::from(ops.len() < applicable);
        }
    }
    assert!(pruned > 4000, "{pruned}");
}

/// Colour refinement cannot tell a hub of one long ring from a hub of two short ones.
#[test]
fn look_alikes_are_not_taken_for_symmetries() {
    for seed in 0..50 {
        let (rng, mut task) = (&mut Rng::with_seed(seed), Task::default());
        let mut places = variable(&mut task, 28, None);
        let hubs = places[..4].to_vec();
        rng.shuffle(&mut places[4..]);
        let mut ring_sizes = HashMap::new();
        for ((hub, rim), size) in hubs.into_iter().zip(places[4..].chunks(6)).zip([6, 3, 3, 6]) {
            ring_sizes.insert(hub, 10 * size);
            Operator { effects: vec![hub], ..Operator::default() }.add_to(&mut task);
            for (&from, &to) in rim.chunks(size).flat_map(|r| r.iter().circular_tuple_windows()) {
                ring_sizes.insert(from, size);
                for precondition in [vec![hub], vec![from]] {
                    Operator { precondition, effects: vec![to], ..Operator::default() }
                        .add_to(&mut task);
                }
            }
        }
        let space = Space::new(&task, &mut Budget::default()).unwrap();
        let symmetries = symmetries(&space, &[]).unwrap();
        for place in places {
            let mut packed = space.state(&[place]).packed().to_vec();
            symmetries.canonicalise(&mut packed, &mut Scratch::default(), &mut 0);
            let canonical = space.layout.fact(&packed, VarId::new(0));
            assert_eq!(ring_sizes[&canonical], ring_sizes[&place], "seed {seed}");
        }
    }
}

#[test]
fn interchangeable_objects_leave_one_state_for_each_orbit() {
    let (task, query) = counters(66);
    let space = Space::new(&task, &mut Budget::default()).unwrap();
    let outcome = search(&space, &query, symmetries(&space, &query.goal).as_ref(), None);
    assert_eq!((outcome.cost, outcome.states), (Some(132), 67 * 68 / 2));
}

#[test]
fn rotations_leave_one_state_for_each_orbit() {
    let mut task = Task::default();
    let beads = [(); 7].map(|()| variable(&mut task, 2, None));
    for (bead, next) in beads.iter().circular_tuple_windows() {
        for precondition in [vec![], vec![next[0]]] {
            Operator { precondition, effects: vec![bead[1]], ..Operator::default() }
                .add_to(&mut task);
        }
    }
    let [start, goal] = [0, 1].map(|value| beads.iter().map(|bead| bead[value]).collect());
    let query = Query { start, goal, bound: None };
    let space = Space::new(&task, &mut Budget::default()).unwrap();
    let outcome = search(&space, &query, symmetries(&space, &query.goal).as_ref(), None);
    // There are 20 necklaces of seven beads in two colours.
    assert_eq!(outcome.states, 20);
}

#[test]
fn independent_objects_leave_one_path() {
    let (task, query) = counters(66);
    let space = Space::new(&task, &mut Budget::default()).unwrap();
    let stubborn = Stubborn::new(&space, &query.goal, &mut Budget::default()).unwrap();
    let outcome = search(&space, &query, None, stubborn.as_ref());
    assert_eq!((outcome.cost, outcome.states), (Some(132), 133));
}

#[test]
fn a_short_allowance_keeps_the_generators_found_so_far() {
    let (task, query) = counters(7);
    let space = Space::new(&task, &mut Budget::default()).unwrap();
    let mut counts = Vec::new();
    for allowance in (0..40_000).step_by(200) {
        let found =
            Symmetries::find(&space, &query.goal, allowance, &mut Budget::default()).unwrap();
        let count = found.as_ref().map_or(0, Symmetries::generator_count);
        if counts.last() != Some(&count) {
            assert_eq!(search(&space, &query, found.as_ref(), None).cost, Some(14));
            counts.push(count);
        }
    }
    assert_eq!(counts, [0, 1, 2, 3, 4, 5, 6]);
}

#[test]
fn the_order_of_writes_counts_only_where_they_can_meet() {
    for can_meet in [false, true] {
        let mut task = Task::default();
        let [switch, lamp] = [(); 2].map(|()| variable(&mut task, 2, None));
        let effect =
            |value: usize| (Vec::from_iter((!can_meet).then(|| switch[value])), lamp[value]);
        Operator { conditional: vec![effect(0), effect(1)], ..Operator::default() }
            .add_to(&mut task);
        let space = Space::new(&task, &mut Budget::default()).unwrap();
        assert_eq!(symmetries(&space, &[]).is_some(), !can_meet);
    }
}
