//! The state space, as the generic search loop sees it.
//!
//! One action can have millions of instances in a single state, nearly all alike. So a search by
//! novelty gives up on an action that takes too long, and puts the state back in the queue, to be
//! expanded later with more patience. No successor is lost.

use shakey_budget::{Budget, Stop, Work};
use shakey_ground::query::{AtomId, Program};
use shakey_pddl::{ActionId, Model, Number, Step};
use shakey_search::forward::Graph;

use crate::focus::Focus;
use crate::frontier::Node;
use crate::goal::GoalCount;
use crate::novelty::{DULL, Novelty};
use crate::paths::Paths;
use crate::states::{INITIAL, StateId, States, flipped};
use crate::successors::Successors;
use crate::world::World;

/// Novelty pairs a step's atoms with at most this many from the last so many steps.
const RECENT: usize = 16;

/// The work that an action may take at a state's first expansion, for each object and true atom.
const PATIENCE: Work = 2_000;

/// How many times more it may take in each later round.
const GROWTH: Work = 8;

pub struct Space<'p> {
    world: World<'p>,
    successors: Successors<'p>,
    states: States,
    paths: Paths,
    goal: GoalCount<'p>,
    focus: Focus,
    objects: usize,
    /// `None` if the order is by cost.
    novelty: Option<Novelty>,
}

impl Graph for Space<'_> {
    type Node = Node;

    fn root(&mut self, _: &mut Budget) -> Result<Node, Stop> {
        Ok(Node {
            state: INITIAL,
            width: 1,
            goals: u32::MAX,
            strangers: 0,
            round: 0,
            cost: Number::ZERO,
        })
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
        let (recent, patience) = (self.recent(node.state), self.patience(node.round));
        let Self { world, successors, states, paths, goal, focus, novelty, .. } = self;
        let mut too_dear = None;
        let (mut generated, earlier) = (0, children.len());
        states.rebase(&world.difference, budget)?;
        focus.aim(&world.database, goal.open());
        budget.tick(200 + 10 * world.database.inserted().len() as Work)?;
        let finished = successors.for_each(world, patience, budget, |world, successor| {
            let (database, flips) = (&world.database, successor.flips);
            generated += 1;
            let cost = paths.cost(node.state, successor.cost);
            too_dear = too_dear.or(cost.is_none().then_some(successor.action));
            let Some(cost) = cost.filter(|&cost| paths.bound.is_none_or(|bound| cost < bound))
            else {
                return Ok(100);
            };
            let state = states.insert(flips)?;
            if !paths.improve(
                state,
                node.state,
                cost,
                successor.action,
                successor.arguments(world),
            )? {
                return Ok(150 + 4 * world.difference.len() as Work);
            }
            let goals = goal.predict(flips);
            let added = flips.iter().copied().filter(|&atom| !database.contains(atom));
            let kept = recent.iter().copied().filter(|atom| flips.binary_search(atom).is_err());
            let width = novelty.as_mut().map_or(DULL, |novelty| novelty.rate(goals, added, kept));
            let strangers = match goals < goal.predict(&[]) {
                true => 0,
                false => node.strangers.saturating_add(focus.strangers(database, flips) as u8),
            };
            children.push(Node { state, width, goals: goals as u32, strangers, round: 0, cost });
            Ok(250 + (flips.len() * (2 * recent.len() + 15)) as Work)
        });
        budget.counts.generated += generated;
        budget.counts.evaluated += (children.len() - earlier) as u64;
        if !finished? {
            children.push(Node { width: DULL, round: node.round + 1, ..*node });
        }
        successors.out_of_range = successors.out_of_range.or(too_dear);
        Ok(())
    }
}

impl<'p> Space<'p> {
    /// `initial` is the metric at the start.
    pub fn new(
        program: &'p Program,
        model: &Model,
        initial: Number,
        bound: Option<Number>,
        optimal: bool,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let mut world = World::new(program, model, budget)?;
        Ok(Self {
            successors: Successors::new(program, model),
            states: States::new(),
            paths: Paths::new((optimal || bound.is_some()).then_some(initial), bound),
            goal: GoalCount::new(&mut world),
            focus: Focus::new(model.objects.len()),
            objects: model.objects.len(),
            novelty: (!optimal).then(Novelty::new),
            world,
        })
    }

    /// An action whose cost came out negative or too large, which voids the search.
    pub fn out_of_range(&self) -> Option<ActionId> {
        self.successors.out_of_range
    }

    fn patience(&self, round: u8) -> Work {
        let first = PATIENCE * (self.objects + self.world.database.inserted().len() + 10) as Work;
        let grown = first.saturating_mul(GROWTH.saturating_pow(round.into()));
        if self.novelty.is_some() { grown } else { Work::MAX }
    }

    fn enter(&mut self, state: StateId, budget: &mut Budget) -> Result<(), Stop> {
        let difference: Vec<_> = self.states.difference(state).collect();
        let flips: Vec<_> = flipped(&self.world.difference, &difference).collect();
        self.world.flip(&flips, budget)
    }

    /// True atoms that the last few steps to the current `state` added.
    fn recent(&self, state: StateId) -> Vec<AtomId> {
        let flips =
            self.paths.ancestors(state).take(RECENT).flat_map(|state| self.states.flips(state));
        flips.copied().filter(|&atom| self.world.database.contains(atom)).take(RECENT).collect()
    }

    pub fn plan(&self, goal: StateId) -> Vec<Step> {
        self.paths.plan(goal)
    }
}
