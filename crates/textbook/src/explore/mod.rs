//! Maps the reachable states, breadth first, and the transitions between them.

mod graph;

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_search::Instance;
use shakey_search::registry::{Registry, StateId, hash};
use shakey_task::{Cost, FactId, OpId, PathCost, Space, State};

use crate::Names;
use crate::record::{Census, MappedState, MappedTransition, PlanCount};
use graph::{Edge, Graph};

/// How many states are expanded together, so that their misses in the hash table overlap.
const BATCH: usize = 32;

/// What the operators of a task mean for its map.
pub struct Rules {
    /// The ones that are transitions, in ascending order.
    pub steps: Vec<OpId>,
    /// If there are others, a plan takes one of them last, to pay for its preferences.
    pub endings: Vec<OpId>,
    /// No step may lead to a state in which this holds.
    pub forbidden: Option<FactId>,
    /// Whether the cheapest plans are the best.
    pub ranks_plans: bool,
}

impl Rules {
    /// What it costs to end a plan in `state`, if one may end there.
    fn ending(&self, instance: &Instance, state: &State) -> Option<Cost> {
        let space = instance.space;
        let Some(&op) = self.endings.iter().find(|&&op| space.is_applicable(state, op)) else {
            return instance.is_goal(state).then_some(0);
        };
        let mut last = state.clone();
        Some(space.advance(&mut last, op)).filter(|_| instance.is_goal(&last))
    }
}

/// A state space, or the part of it that is nearest to the initial state.
pub struct Map {
    pub census: Census,
    steps: Vec<OpId>,
    registry: Registry,
    is_goal: Vec<bool>,
    is_alive: Vec<bool>,
    /// These two are empty unless the map is complete and has a goal state.
    is_optimal: Vec<bool>,
    distances: Vec<PathCost>,
}

impl Map {
    pub fn new(
        names: Names,
        rules: Rules,
        max_states: usize,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let grounding = names.grounding;
        let space = Space::restricted(&grounding.task, rules.steps.clone(), budget)?;
        let Survey { registry, graph, is_goal, endings, at_border } = Survey::run(
            names,
            &rules,
            &Instance::new(&space, &grounding.query),
            max_states,
            budget,
        )?;

        let mut is_alive = is_goal.clone();
        at_border.iter().for_each(|&state| is_alive[state] = true);
        graph.mark_ancestors(&mut is_alive, |_, _| true, budget)?;
        let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count();
        let census = Census {
            states: registry.len(),
            transitions: graph.edge_count(),
            goal_states: count(&is_goal),
            dead_ends: registry.len() - count(&is_alive),
            optimal_cost: None,
            optimal_plans: (at_border.is_empty() && rules.ranks_plans)
                .then_some(PlanCount::Exactly(0)),
            complete: at_border.is_empty(),
        };
        let (is_optimal, distances) = Default::default();
        let steps = rules.steps;
        let mut map = Self { census, steps, registry, is_goal, is_alive, is_optimal, distances };
        if map.census.optimal_plans.is_some() && map.census.goal_states > 0 {
            let cost = map.find_cheapest_plans(&graph, &endings, budget)?;
            map.census.optimal_cost = grounding.value(cost);
        }
        Ok(map)
    }

    /// Marks and counts the cheapest plans, and returns their cost.
    fn find_cheapest_plans(
        &mut self,
        graph: &Graph,
        endings: &[(usize, Cost)],
        budget: &mut Budget,
    ) -> Result<PathCost, Stop> {
        let distances = graph.distances(budget)?;
        let totals =
            endings.iter().map(|&(end, cost)| (distances[end] + PathCost::from(cost), end));
        let best = totals.clone().min().unwrap_or_default().0;
        let mut is_end = vec![false; distances.len()];
        totals.for_each(|(total, end)| is_end[end] = total == best);
        let is_tight = |from: usize, Edge { to, cost }| {
            distances[from] + PathCost::from(cost) == distances[to]
        };
        let mut is_optimal = is_end.clone();
        graph.mark_ancestors(&mut is_optimal, is_tight, budget)?;
        self.census.optimal_plans =
            Some(graph.count_paths(&is_optimal, &is_end, is_tight, budget)?);
        (self.is_optimal, self.distances) = (is_optimal, distances);
        Ok(best)
    }

    /// The states by name, in the order of their numbers.
    pub fn states<'a>(&'a self, names: Names<'a>) -> impl Iterator<Item = MappedState> + 'a {
        let space =
            Space::restricted(&names.grounding.task, self.steps.clone(), &mut Budget::default());
        let space = space.expect("the budget has no limits");
        let (mut state, mut child, mut ops) = (State::default(), State::default(), Vec::new());
        let is_optimal = |node| self.is_optimal.get(node) == Some(&true);
        (0..self.registry.len()).map(move |node| {
            space.load(&mut state, self.registry.packed(node as StateId));
            names.applicable(&space, &state, &mut ops);
            let transitions = ops.iter().filter_map(|&op| {
                space.successor(&state, op, &mut child);
                let to = self.registry.find(child.packed(), hash(child.packed()))? as usize;
                let cost = PathCost::from(space.cost(&state, op));
                let is_optimal =
                    is_optimal(to) && self.distances[node] + cost == self.distances[to];
                Some(MappedTransition { action: names.op(op), to, is_optimal })
            });
            MappedState {
                node,
                transitions: transitions.collect(),
                facts: names.state(&space, &state),
                is_goal: self.is_goal[node],
                is_dead_end: !self.is_alive[node],
                is_optimal: is_optimal(node),
            }
        })
    }
}

struct Survey {
    registry: Registry,
    graph: Graph,
    is_goal: Vec<bool>,
    /// The goal states, and what it costs to end there.
    endings: Vec<(usize, Cost)>,
    /// The states with a successor for which there was no room.
    at_border: Vec<usize>,
}

impl Survey {
    fn run(
        names: Names,
        rules: &Rules,
        instance: &Instance,
        max_states: usize,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let (space, start) = (instance.space, instance.start.packed());
        let operators = &space.task.operators;
        let uniform = operators.costs.iter().copied().all_equal_value().ok();
        let mut survey = Self {
            registry: Registry::new(space, 0),
            graph: Graph::new(uniform.filter(|_| operators.surcharges.items().is_empty())),
            is_goal: Vec::new(),
            endings: Vec::new(),
            at_border: Vec::new(),
        };
        survey.registry.insert(start, hash(start), budget)?;
        let (mut state, mut ops, mut batch) = (State::default(), Vec::new(), Batch::default());
        let mut child = State::default();
        // States are numbered in the order found, so the registry is the queue.
        while survey.is_goal.len() < survey.registry.len() {
            for id in (survey.is_goal.len()..survey.registry.len()).take(BATCH) {
                space.load(&mut state, survey.registry.packed(id as StateId));
                let ending = rules.ending(instance, &state);
                survey.is_goal.push(ending.is_some());
                survey.endings.extend(ending.map(|cost| (id, cost)));
                names.applicable(space, &state, &mut ops);
                if let Some(forbidden) = rules.forbidden {
                    ops.retain(|&op| {
                        space.successor(&state, op, &mut child);
                        !space.layout.holds(&child, forbidden)
                    });
                }
                batch.generate(space, &state, &ops);
            }
            budget.counts.expanded += batch.ends.len() as u64;
            budget.counts.generated += batch.children.len() as u64;
            budget.tick(
                batch.ends.len() as Work * (100 + space.load_work())
                    + batch.children.len() as Work * (15 + space.apply_work()),
            )?;
            survey.register(&mut batch, start.len(), max_states, budget)?;
        }
        Ok(survey)
    }

    /// Empties the batch into the registry and the graph.
    fn register(
        &mut self,
        batch: &mut Batch,
        width: usize,
        max_states: usize,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let Self { registry, graph, at_border, .. } = self;
        let Batch { words, children, ends, edges } = batch;
        registry.prefetch(children.iter().map(|child| child.0));
        let mut first = 0;
        for end in ends.drain(..) {
            for index in first..end {
                let (packed, (hash, cost)) = (&words[index * width..][..width], children[index]);
                let target = match registry.len() < max_states {
                    true => Some(registry.insert(packed, hash, budget)?.0),
                    false => registry.find(packed, hash),
                };
                edges.extend(target.map(|to| Edge { to: to as usize, cost }));
            }
            if edges.len() < end - first {
                at_border.push(graph.nodes);
            }
            graph.push(edges);
            edges.clear();
            first = end;
        }
        words.clear();
        children.clear();
        Ok(())
    }
}

/// The successors of a few states.
#[derive(Default)]
struct Batch {
    words: Vec<u64>,
    /// The hash of each successor, and the cost of the step to it.
    children: Vec<(u64, Cost)>,
    /// Where the children of each state end.
    ends: Vec<usize>,
    edges: Vec<Edge>,
}

impl Batch {
    fn generate(&mut self, space: &Space, state: &State, ops: &[OpId]) {
        for &op in ops {
            let start = self.words.len();
            self.words.extend(state.packed().iter().copied());
            space.apply(state, op, &mut self.words[start..]);
            self.children.push((hash(&self.words[start..]), space.cost(state, op)));
        }
        self.ends.push(self.children.len());
    }
}
