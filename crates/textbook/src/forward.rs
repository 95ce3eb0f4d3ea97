//! Graph search from the initial state: a queue makes it breadth first, a stack depth first, and a
//! priority queue best first.
//!
//! Successors come in their natural order: actions as declared, then arguments as the objects are
//! declared. The batched engine in [`shakey_search::eager`] keeps the same order, and a test holds
//! it to this module's results.

use shakey_budget::{Budget, Stop, Work};
use shakey_search::forward::{self, Frontier, Graph};
use shakey_search::registry::{ROOT, Registry, StateId};
use shakey_search::{Answer, Instance, Note};
use shakey_task::{OpId, PathCost, State};

/// A state, and the cost of the path to it.
#[derive(Clone, Copy)]
pub struct Node {
    id: StateId,
    pub g: PathCost,
}

/// With `reopen`, a known state joins the frontier again when a cheaper path to it turns up.
pub fn search(
    instance: &Instance,
    mut frontier: impl Frontier<Node>,
    reopen: bool,
    budget: &mut Budget,
) -> Answer {
    let mut states = States::new(instance, reopen);
    let goal = forward::search(&mut states, &mut frontier, budget)?;
    Ok(goal.map(|goal| states.registry.path(instance.space, goal.id)))
}

/// Whether there is a plan. This is a check for other methods, so it counts no states.
pub(crate) fn has_plan(instance: &Instance, budget: &mut Budget) -> Result<bool, Stop> {
    let mut states = States::new(instance, false);
    let mut layer = vec![states.root(budget)?];
    while !layer.is_empty() {
        for node in std::mem::take(&mut layer) {
            if states.is_goal(&node, budget)? {
                return Ok(true);
            }
            states.successors(&node, &mut layer, budget)?;
        }
    }
    Ok(false)
}

struct States<'a> {
    instance: &'a Instance<'a>,
    reopen: bool,
    registry: Registry,
    /// The state last tested for the goal, which is the next to be expanded.
    state: State,
    child: State,
    ops: Vec<OpId>,
}

impl<'a> States<'a> {
    fn new(instance: &'a Instance<'a>, reopen: bool) -> Self {
        Self {
            instance,
            // A bound can only be met, or proved out of reach, along cheapest paths.
            reopen: reopen || instance.bound.is_some(),
            registry: Registry::new(instance.space, 0),
            state: State::default(),
            child: State::default(),
            ops: Vec::new(),
        }
    }

    fn successors(
        &mut self,
        node: &Node,
        children: &mut Vec<Node>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let Self { instance, reopen, registry, state, child, ops } = self;
        let space = instance.space;
        space.applicable(state, ops);
        ops.sort_unstable();
        for &op in ops.iter() {
            let g = node.g + PathCost::from(space.cost(state, op));
            space.successor(state, op, child);
            if instance.is_within_bound(g)
                && let Some(id) = registry.admit(child, node.id, g, *reopen, budget)?
            {
                instance.note(|| Note::queued(registry.path_end(id)));
                children.push(Node { id, g });
            }
        }
        budget.tick((1 + ops.len() as Work) * (30 + space.apply_work() + space.load_work()))
    }
}

impl Graph for States<'_> {
    type Node = Node;

    fn root(&mut self, budget: &mut Budget) -> Result<Node, Stop> {
        self.registry.admit(&self.instance.start, ROOT, 0, false, budget)?;
        Ok(Node { id: ROOT, g: 0 })
    }

    fn is_goal(&mut self, node: &Node, _: &mut Budget) -> Result<bool, Stop> {
        self.instance.note(|| Note::Taken(self.registry.path_end(node.id)));
        self.instance.space.load(&mut self.state, self.registry.packed(node.id));
        Ok(self.instance.is_goal(&self.state) && self.instance.is_within_bound(node.g))
    }

    fn expand(
        &mut self,
        node: &Node,
        children: &mut Vec<Node>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        self.successors(node, children, budget)?;
        budget.counts.generated += self.ops.len() as u64;
        Ok(())
    }
}
