//! Search without grounding, for tasks with too many action instances to list.
//!
//! A state is a database and each precondition a query on it (Corrêa et al. 2020), answered by the
//! grounder's join engine. The search is best-first by novelty and goal count, or by cost.

mod goal;
mod novelty;
mod states;
mod successors;
mod world;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop, Work};
use shakey_ground::query::{AtomId, Program};
use shakey_ground::{GroundError, Scope};
use shakey_pddl::{Arithmetic, Model, Number, Step};
use shakey_search::forward::{self, Frontier, Graph};

use goal::GoalCount;
use novelty::Novelty;
use states::{INITIAL, StateId, States, flipped};
use successors::Successors;
use world::World;

/// Novelty pairs a step's atoms with at most this many from the last so many steps.
const RECENT: usize = 16;

/// Finds a plan whose metric is below `bound`, and with `optimal` a cheapest one. `None` proves
/// that there is none. The error is `Stopped` or `CostOutOfRange`.
pub fn search(
    model: &Model,
    bound: Option<Number>,
    optimal: bool,
    budget: &mut Budget,
) -> Result<Option<Vec<Step>>, GroundError> {
    let initial = model.metric.as_ref().map_or(Number::ZERO, |metric| metric.initial);
    if bound.is_some_and(|bound| initial >= bound) {
        return Ok(None);
    }
    let program = Program::new(model, Scope::OneShot, budget)?;
    let mut world = World::new(&program, model, budget)?;
    let mut space = Space {
        successors: Successors::new(&program, model),
        goal: GoalCount::new(&mut world),
        world,
        states: States::new(),
        parents: vec![INITIAL].into(),
        costs: (optimal || bound.is_some()).then(|| vec![initial].into()),
        bound,
        novelty: Novelty::new(),
    };
    let found = match optimal {
        true => forward::search(&mut space, &mut Cheapest::default(), budget)?,
        false => forward::search(&mut space, &mut MostNovel::default(), budget)?,
    };
    if let Some(action) = space.successors.out_of_range {
        return Err(GroundError::CostOutOfRange { action });
    }
    Ok(found.map(|node| space.plan(node.state, budget)).transpose()?)
}

/// A state that waits to be expanded.
struct Node {
    state: StateId,
    width: u8,
    goals: u32,
    /// The metric so far, if costs matter.
    cost: Number,
}

/// The lowest width, then the fewest open goals, then the oldest.
#[derive(Default)]
struct MostNovel(BinaryHeap<Reverse<(u8, u32, StateId)>>);

impl Frontier<Node> for MostNovel {
    fn offer(&mut self, Node { state, width, goals, .. }: Node) {
        self.0.push(Reverse((width, goals, state)));
    }

    fn take(&mut self) -> Option<Node> {
        let Reverse((width, goals, state)) = self.0.pop()?;
        Some(Node { state, width, goals, cost: Number::ZERO })
    }
}

/// The lowest cost, then the fewest open goals, then the oldest.
#[derive(Default)]
struct Cheapest(BinaryHeap<Reverse<(Number, u32, StateId)>>);

impl Frontier<Node> for Cheapest {
    fn offer(&mut self, Node { state, goals, cost, .. }: Node) {
        self.0.push(Reverse((cost, goals, state)));
    }

    fn take(&mut self) -> Option<Node> {
        let Reverse((cost, goals, state)) = self.0.pop()?;
        Some(Node { state, width: 0, goals, cost })
    }
}

struct Space<'p> {
    world: World<'p>,
    successors: Successors<'p>,
    states: States,
    parents: IndexVec<StateId, StateId>,
    /// If costs matter, the lowest metric known for each state. A lower one reopens it.
    costs: Option<IndexVec<StateId, Number>>,
    bound: Option<Number>,
    goal: GoalCount<'p>,
    novelty: Novelty,
}

impl Graph for Space<'_> {
    type Node = Node;

    fn root(&mut self, _: &mut Budget) -> Result<Node, Stop> {
        Ok(Node { state: INITIAL, width: 1, goals: 0, cost: Number::ZERO })
    }

    /// Also makes `node` the current state, for `expand`.
    fn is_goal(&mut self, node: &Node, budget: &mut Budget) -> Result<bool, Stop> {
        self.enter(node.state, budget)?;
        Ok(self.goal.measure(&mut self.world, budget)? == 0)
    }

    fn expand(
        &mut self,
        node: &Node,
        children: &mut Vec<Node>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let recent = self.recent(node.state);
        let Self { world, successors, states, parents, costs, bound, goal, novelty } = self;
        let mut too_dear = None;
        states.rebase(&world.difference, budget)?;
        successors.for_each(world, budget, |world, successor, budget| {
            budget.counts.generated += 1;
            let cost = match costs {
                Some(costs) => costs[node.state].apply(Arithmetic::Add, successor.cost),
                None => Some(Number::ZERO),
            };
            let Some(cost) = cost else {
                too_dear = successor.schema.action;
                return Ok(());
            };
            if bound.is_some_and(|bound| cost >= bound) {
                return Ok(());
            }
            let (state, is_new) = states.insert(successor.flips, budget)?;
            match costs {
                _ if is_new => {
                    parents.push(node.state);
                    costs.iter_mut().for_each(|costs| costs.raw.push(cost));
                }
                Some(costs) if cost < costs[state] => {
                    (parents[state], costs[state]) = (node.state, cost)
                }
                _ => return Ok(()),
            }
            budget.counts.evaluated += 1;
            let goals = goal.predict(successor.flips);
            let added = successor.flips.iter().copied().filter(|&a| !world.database.contains(a));
            let kept = recent.iter().copied().filter(|a| successor.flips.binary_search(a).is_err());
            children.push(Node {
                state,
                width: novelty.rate(goals, added, kept),
                goals: goals as u32,
                cost,
            });
            budget.tick((2 * successor.flips.len() * (recent.len() + 4)) as Work)
        })?;
        successors.out_of_range = successors.out_of_range.or(too_dear);
        Ok(())
    }
}

impl Space<'_> {
    fn enter(&mut self, state: StateId, budget: &mut Budget) -> Result<(), Stop> {
        let flips = self.flips_to(state);
        self.world.flip(&flips, budget)
    }

    fn flips_to(&self, state: StateId) -> Vec<AtomId> {
        let difference: Vec<_> = self.states.difference(state).collect();
        flipped(&self.world.difference, &difference).collect()
    }

    /// `state`, its parent, and so on, short of the initial state.
    fn ancestors(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let line = std::iter::successors(Some(state), |&state| Some(self.parents[state]));
        line.take_while(|&state| state != INITIAL)
    }

    /// True atoms that the last few steps to the current `state` added.
    fn recent(&self, state: StateId) -> Vec<AtomId> {
        let flips = self.ancestors(state).take(RECENT).flat_map(|state| self.states.flips(state));
        flips.copied().filter(|&atom| self.world.database.contains(atom)).take(RECENT).collect()
    }

    /// No step is stored: each is found again as the cheapest between its two states.
    fn plan(&mut self, goal: StateId, budget: &mut Budget) -> Result<Vec<Step>, Stop> {
        let mut plan = Vec::new();
        for state in self.ancestors(goal).collect::<Vec<_>>() {
            self.enter(self.parents[state], budget)?;
            let flips = self.flips_to(state);
            let mut steps = Vec::new();
            self.successors.for_each(&mut self.world, budget, |world, successor, _| {
                steps.extend(
                    (successor.flips == flips).then(|| (successor.cost, successor.step(world))),
                );
                Ok(())
            })?;
            plan.push(steps.into_iter().min().expect("a step led from the parent").1);
        }
        plan.reverse();
        Ok(plan)
    }
}
