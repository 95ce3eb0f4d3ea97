//! Every judgement of states against the whole state space of random tasks.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use shakey_budget::{Budget, MILLISECOND};
use shakey_ground::{Grounding, Scope, ground};
use shakey_heuristics::h2::Analysis;
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::novelty::{Novelty, Width};
use shakey_heuristics::relaxation::{LmCut, Measure, Relaxation, Relaxed};
use shakey_heuristics::scp::Scp;
use shakey_heuristics::{Blind, Costs, Estimate, Heuristic};
use shakey_task::{FactId, OpId, Query, Space, State};
use shakey_testkit::{Features, model, random_task};

/// The reachable states, from the start on, with their true goal distances.
struct World<'a> {
    seed: u64,
    space: &'a Space<'a>,
    query: &'a Query,
    states: Vec<State>,
    edges: Vec<(usize, OpId, usize)>,
    distances: Vec<Option<u64>>,
}

/// Classical tasks, then numeric ones.
static TASKS: LazyLock<Vec<Grounding>> = LazyLock::new(|| {
    let grounding = |seed| {
        let numeric = Features::groundable_numeric(seed);
        let task = random_task(seed, if seed < 400 { Features::random(seed) } else { numeric });
        ground(&task.model, Scope::OneShot, &mut Budget::default()).unwrap()
    };
    (0..700).map(grounding).collect()
});

fn for_each_world(mut test: impl FnMut(&World, &mut Budget)) {
    for (grounding, seed) in TASKS.iter().zip(0..) {
        let budget = &mut Budget::default();
        let (space, query) = (&Space::new(&grounding.task, budget).unwrap(), &grounding.query);
        let mut states = vec![space.state(&query.start)];
        let mut ids = HashMap::from([(states[0].packed().to_vec(), 0)]);
        let (mut edges, mut source) = (Vec::new(), 0);
        while let Some(state) = states.get(source).cloned() {
            for op in space.ops.iter().copied().filter(|&op| space.is_applicable(&state, op)) {
                let mut child = state.clone();
                space.advance(&mut child, op);
                let target = *ids.entry(child.packed().to_vec()).or_insert(states.len());
                states.extend((target == states.len()).then_some(child));
                edges.push((source, op, target));
            }
            source += 1;
        }
        let mut distances: Vec<_> = states
            .iter()
            .map(|state| space.layout.all_hold(state, &query.goal).then_some(0))
            .collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &(source, op, target) in edges.iter().rev() {
                let through =
                    distances[target].map(|rest| rest + u64::from(space.cost(&states[source], op)));
                if through.is_some() && distances[source].is_none_or(|known| through < Some(known))
                {
                    (distances[source], has_changed) = (through, true);
                }
            }
        }
        test(&World { seed, space, query, states, edges, distances }, budget);
    }
}

impl World<'_> {
    fn estimates(&self, heuristic: &dyn Heuristic) -> Vec<Option<u64>> {
        let mut evaluator = heuristic.evaluator();
        let estimate = |state| match evaluator.estimate(state, &mut 0) {
            Estimate::Finite(h) => Some(h.into()),
            Estimate::DeadEnd => None,
        };
        self.states.iter().map(estimate).collect()
    }

    /// Returns the sum of the estimates in solvable states, if the task is classical.
    fn assert_admissible(&self, heuristic: &dyn Heuristic) -> u64 {
        let pairs = self.estimates(heuristic).into_iter().zip(&self.distances);
        let solvable = pairs.filter_map(|(h, &distance)| Some((h, distance?)));
        solvable
            .map(|(h, distance)| {
                h.filter(|&h| h <= distance)
                    .unwrap_or_else(|| panic!("seed {}: {h:?} > {distance}", self.seed))
            })
            .sum::<u64>()
            * u64::from(self.space.task.numeric.is_empty())
    }

    fn facts(&self, state: &State) -> Vec<FactId> {
        self.space.task.variables.ids().map(|var| self.space.layout.fact(state, var)).collect()
    }

    /// h^max or h^add by sweeping until nothing changes.
    fn relaxed(&self, state: &State, combine: fn(u64, u64) -> u64) -> Option<u64> {
        let operators = &self.space.task.operators;
        let mut costs: HashMap<_, _> =
            self.facts(state).into_iter().map(|fact| (fact, 0)).collect();
        let cost = |costs: &HashMap<_, u64>, facts: HashSet<&FactId>| {
            facts.into_iter().try_fold(0, |total, fact| Some(combine(total, *costs.get(fact)?)))
        };
        loop {
            let before = costs.clone();
            for op in operators.ids() {
                let plain = operators.effects[op].iter().map(|&fact| (&[][..], fact));
                for (condition, fact) in plain.chain(
                    operators.conditional[op]
                        .iter()
                        .map(|effect| (operators.condition(effect), effect.then)),
                ) {
                    if let Some(base) =
                        cost(&before, operators.preconditions[op].iter().chain(condition).collect())
                    {
                        let known = costs.entry(fact).or_insert(u64::MAX);
                        *known = (base + u64::from(operators.costs[op])).min(*known);
                    }
                }
            }
            if costs == before {
                return cost(&costs, self.query.goal.iter().collect());
            }
        }
    }
}

#[test]
fn admissible_heuristics_never_overestimate_and_beat_the_blind_one() {
    let [mut blind, mut hmax, mut lmcut, mut scp] = [0; 4];
    for_each_world(|world, budget| {
        let (space, goal) = (world.space, &world.query.goal[..]);
        blind += world.assert_admissible(&Blind::new(space, goal));
        let relaxation = Relaxation::new(space, goal, Costs::Real, budget).unwrap();
        hmax += world.assert_admissible(&Relaxed(&relaxation, Measure::Max));
        lmcut += world.assert_admissible(&LmCut::new(space, goal, budget).unwrap());
        let mut partitionings = Scp::new(space, &world.states[0], goal);
        for (samples, allowance) in
            [(1, MILLISECOND / 20), (5, MILLISECOND / 4), (50, 2 * MILLISECOND)]
        {
            partitionings
                .grow(&world.states[..samples.min(world.states.len())], allowance, budget)
                .unwrap();
            scp += world.assert_admissible(partitionings.heuristic()) * u64::from(samples == 50);
        }
    });
    assert!(blind < hmax && hmax < lmcut && hmax < scp, "{blind} {hmax} {lmcut} {scp}");
}

#[test]
fn cutting_a_long_corridor_takes_bounded_work() {
    let domain = "(define (domain corridor) (:predicates (at ?a) (next ?a ?b))
        (:action go :parameters (?a ?b) :precondition (and (at ?a) (next ?a ?b))
         :effect (and (at ?b) (not (at ?a)))))";
    let length = 20_000;
    let cells: String = (0..=length).map(|cell| format!("c{cell} ")).collect();
    let links: String = (0..length).map(|cell| format!("(next c{cell} c{})", cell + 1)).collect();
    let problem = format!(
        "(define (problem long) (:domain corridor) (:objects {cells})
         (:init (at c0) {links}) (:goal (at c{length})))"
    );
    let (budget, mut work) = (&mut Budget::default(), 0);
    let grounding = ground(&model(domain, &problem), Scope::OneShot, budget).unwrap();
    let (space, query) = (Space::new(&grounding.task, budget).unwrap(), &grounding.query);
    let cuts = LmCut::new(&space, &query.goal, budget).unwrap();
    let estimate = cuts.evaluator().estimate(&space.state(&query.start), &mut work);
    assert_eq!(estimate, Estimate::Finite(length));
    assert!(work < 110 * MILLISECOND, "{work}");
}

#[test]
fn relaxed_estimates_equal_their_definitions() {
    for_each_world(|world, budget| {
        let relaxation =
            Relaxation::new(world.space, &world.query.goal, Costs::Real, budget).unwrap();
        let [hmax, hadd, ff] = [Measure::Max, Measure::Add, Measure::Ff]
            .map(|measure| world.estimates(&Relaxed(&relaxation, measure)));
        for (index, state) in world.states.iter().enumerate().take(10) {
            assert!(
                ff[index].is_some() == hadd[index].is_some() && ff[index] <= hadd[index],
                "seed {}",
                world.seed
            );
            if world.space.task.axioms.heads.is_empty() && world.space.task.numeric.is_empty() {
                assert_eq!(hmax[index], world.relaxed(state, u64::max), "seed {}", world.seed);
                assert_eq!(
                    hadd[index],
                    world.relaxed(state, u64::saturating_add),
                    "seed {}",
                    world.seed
                );
            }
        }
    });
}

#[test]
fn relaxed_plans_call_no_solvable_state_a_dead_end() {
    for_each_world(|world, budget| {
        let relaxation =
            Relaxation::new(world.space, &world.query.goal, Costs::Unit, budget).unwrap();
        for measure in [Measure::Ff, Measure::Balanced] {
            let estimates = world.estimates(&Relaxed(&relaxation, measure));
            for (h, distance) in estimates.iter().zip(&world.distances) {
                assert!(h.is_some() || distance.is_none(), "seed {}", world.seed);
            }
        }
    });
}

#[test]
fn numeric_estimates_count_repetitions() {
    let domain = "(define (domain d) (:functions (x) (y) (wood) (rate) (area))
        (:action step :precondition (<= (x) 8) :effect (increase (x) 2))
        (:action build :precondition (>= (wood) 3) :effect (and (decrease (wood) 3) (increase (y) 1)))
        (:action fell :effect (increase (wood) 1))
        (:action hire :effect (increase (rate) 1))
        (:action sow :effect (increase (area) (rate))))";
    // h^max, h^add, the relaxed plan, and the balanced one.
    for (goal, expected) in [
        ("(>= (x) 7)", Some([4, 4, 4, 4])),
        ("(> (x) 8)", Some([4, 5, 5, 5])),
        ("(> (x) 10)", None),
        ("(>= (y) 4)", Some([7, 7, 7, 16])),
        ("(>= (area) 5)", Some([2, 6, 6, 6])),
        ("(< (area) 0)", None),
        ("(< (* (wood) (wood)) -1)", None),
        ("(< (* (x) (rate)) -1)", None),
    ] {
        let problem = format!(
            "(define (problem p) (:domain d) (:goal {goal})
             (:init (= (x) 0) (= (y) 0) (= (wood) 0) (= (rate) 0) (= (area) 0)))"
        );
        let budget = &mut Budget::default();
        let grounding = ground(&model(domain, &problem), Scope::OneShot, budget).unwrap();
        let (space, query) = (Space::new(&grounding.task, budget).unwrap(), &grounding.query);
        let relaxation = Relaxation::new(&space, &query.goal, Costs::Real, budget).unwrap();
        let estimates =
            [Measure::Max, Measure::Add, Measure::Ff, Measure::Balanced].map(|measure| {
                Relaxed(&relaxation, measure)
                    .evaluator()
                    .estimate(&space.state(&query.start), &mut 0)
            });
        match expected {
            Some(expected) => assert_eq!(estimates, expected.map(Estimate::Finite), "{goal}"),
            None => assert_eq!(estimates[1..], [Estimate::DeadEnd; 3], "{goal}"),
        }
    }
}

#[test]
fn h2_keeps_everything_that_lies_on_a_plan() {
    let mut pruned = 0;
    for_each_world(|world, budget| {
        let mut analysis = Analysis::new(world.space.task, world.query, budget).unwrap().unwrap();
        analysis.refine(budget).unwrap();
        pruned += world.space.ops.len() - analysis.ops.len();
        for &(source, op, target) in
            world.edges.iter().filter(|edge| world.distances[edge.2].is_some())
        {
            let is_allowed = |index: usize| analysis.allows(&world.facts(&world.states[index]));
            assert!(
                analysis.ops.contains(&op) && is_allowed(source) && is_allowed(target),
                "seed {}",
                world.seed
            );
        }
    });
    assert!(pruned > 100);
}

#[test]
fn no_plan_avoids_a_landmark() {
    let mut beyond_goals = 0;
    for_each_world(|world, budget| {
        let relaxation =
            Relaxation::new(world.space, &world.query.goal, Costs::Unit, budget).unwrap();
        for facts in
            Landmarks::new(world.space, [&relaxation; 2], &world.states[0], budget).unwrap().iter()
        {
            beyond_goals += usize::from(!world.query.goal.contains(&facts[0]));
            let avoids = |index: &usize| {
                !facts.iter().any(|&fact| world.space.layout.holds(&world.states[*index], fact))
            };
            let (mut reached, mut count): (HashSet<_>, _) =
                ([0].into_iter().filter(avoids).collect(), 0);
            while std::mem::replace(&mut count, reached.len()) < reached.len() {
                let next: Vec<_> = world
                    .edges
                    .iter()
                    .filter(|edge| reached.contains(&edge.0))
                    .map(|edge| edge.2)
                    .collect();
                reached.extend(next.into_iter().filter(avoids));
            }
            let is_goal = |&index: &usize| {
                world.space.layout.all_hold(&world.states[index], &world.query.goal)
            };
            assert!(!reached.iter().any(is_goal), "seed {}", world.seed);
        }
    });
    assert!(beyond_goals > 100);
}

#[test]
fn novelty_equals_a_set_of_seen_pairs() {
    for_each_world(|world, _| {
        if !world.space.task.numeric.is_empty() {
            return;
        }
        let variables = &world.space.task.variables;
        let (mut novelty, mut seen) = (Novelty::new(world.space, &world.states[0]), HashSet::new());
        let mut visited = HashSet::new();
        for &(source, _, target) in world.edges.iter().take(200) {
            let (partition, mut atoms) = (target as u64 % 2, world.facts(&world.states[target]));
            atoms.retain(|&fact| {
                variables.family(fact).is_some() && variables.layer(variables.var(fact)).is_none()
            });
            let pairs = atoms.iter().flat_map(|&a| atoms.iter().map(move |&b| (a, b)));
            let new = pairs.filter(|&pair| seen.insert((partition, pair)));
            let expected = new.map(|(a, b)| if a == b { Width::One } else { Width::Two }).min();

            atoms.retain(|&fact| !world.space.layout.holds(&world.states[source], fact));
            let changed = visited.contains(&(source, partition)).then_some(&atoms[..]);
            let width = novelty.visit(&world.states[target], partition, changed, &mut 0);
            assert_eq!(width, expected.unwrap_or(Width::NotNovel), "seed {}", world.seed);
            visited.insert((target, partition));
        }
    });
}
