//! The best known way to each state.

use index_vec::IndexVec;
use shakey_budget::Stop;
use shakey_pddl::{ActionId, Arithmetic, Number, ObjectId, Step};
use shakey_task::Lists;

use crate::states::{INITIAL, StateId, push};

pub struct Paths {
    edges: IndexVec<StateId, Edge>,
    arguments: Lists<ObjectId>,
    /// If costs matter, the metric at each state.
    costs: Option<IndexVec<StateId, Number>>,
    /// The metric must stay below this.
    pub bound: Option<Number>,
}

/// The last step of a path.
struct Edge {
    parent: StateId,
    action: ActionId,
    /// An index into [`Paths::arguments`].
    arguments: usize,
}

impl Paths {
    /// `initial` is the metric at the start, if costs matter.
    pub fn new(initial: Option<Number>, bound: Option<Number>) -> Self {
        let unused = Edge { parent: INITIAL, action: ActionId::new(0), arguments: 0 };
        let costs = initial.map(|initial| vec![initial].into());
        Self { edges: vec![unused].into(), arguments: Lists::default(), costs, bound }
    }

    /// The metric after a step from `parent`; `None` if it is too large to represent.
    pub fn cost(&self, parent: StateId, step: Number) -> Option<Number> {
        let add = |costs: &IndexVec<_, Number>| costs[parent].apply(Arithmetic::Add, step);
        self.costs.as_ref().map_or(Some(Number::ZERO), add)
    }

    /// Notes a way to `state` if it is the first or the cheapest, and says whether it is.
    pub fn improve(
        &mut self,
        state: StateId,
        parent: StateId,
        cost: Number,
        action: ActionId,
        arguments: impl ExactSizeIterator<Item = ObjectId>,
    ) -> Result<bool, Stop> {
        let edge = Edge { parent, action, arguments: self.arguments.len() };
        match &mut self.costs {
            costs if state == self.edges.len() => {
                self.edges.push(edge);
                costs.iter_mut().for_each(|costs| costs.raw.push(cost));
            }
            Some(costs) if cost < costs[state] => (self.edges[state], costs[state]) = (edge, cost),
            _ => return Ok(false),
        }
        push(&mut self.arguments, arguments).map(|()| true)
    }

    /// `state`, its parent, and so on, short of the initial state.
    pub fn ancestors(&self, state: StateId) -> impl Iterator<Item = StateId> {
        let line = std::iter::successors(Some(state), |&state| Some(self.edges[state].parent));
        line.take_while(|&state| state != INITIAL)
    }

    pub fn plan(&self, goal: StateId) -> Vec<Step> {
        let step = |state: StateId| {
            let Edge { action, arguments, .. } = self.edges[state];
            Step { action, arguments: self.arguments[arguments].to_vec() }
        };
        let mut plan: Vec<_> = self.ancestors(goal).map(step).collect();
        plan.reverse();
        plan
    }
}
