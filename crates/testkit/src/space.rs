//! The whole reachable state space, and true distances in it.

use indexmap::IndexSet;
use shakey_pddl::Number;

use crate::interpreter::{Interpreter, State, sum};

/// Every reachable state. State 0 is the initial one.
pub struct StateSpace {
    /// In breadth-first order. Goal states are expanded like any other.
    pub states: IndexSet<State>,
    /// One for each state and step that applies in it, loops included.
    pub transitions: Vec<Transition>,
    /// The indices of the goal states, in ascending order.
    pub goals: Vec<usize>,
    initial_cost: Number,
}

/// An edge of a [`StateSpace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    pub source: usize,
    /// An index into [`Interpreter::steps`].
    pub step: usize,
    pub target: usize,
    pub cost: Number,
}

impl Interpreter<'_> {
    /// Enumerates the reachable states.
    pub fn explore(&self) -> StateSpace {
        self.explore_up_to(usize::MAX).expect("there is no limit")
    }

    /// Enumerates the reachable states, unless there are more than `limit` transitions.
    pub(crate) fn explore_up_to(&self, limit: usize) -> Option<StateSpace> {
        let mut states = IndexSet::from([self.initial()]);
        let mut transitions = Vec::new();
        let mut source = 0;
        while source < states.len() {
            for (index, step) in self.steps.iter().enumerate() {
                if let Some((next, cost)) = self.successor(&states[source], step) {
                    let (target, _) = states.insert_full(next);
                    transitions.push(Transition { source, step: index, target, cost });
                }
            }
            if transitions.len() > limit {
                return None;
            }
            source += 1;
        }
        let goals = (0..states.len()).filter(|&state| self.is_goal(&states[state])).collect();
        Some(StateSpace { states, transitions, goals, initial_cost: self.initial_cost() })
    }
}

impl StateSpace {
    /// The value of the metric for a cheapest plan; `None` if there is no plan.
    pub fn optimal_cost(&self) -> Option<Number> {
        self.goal_distances()[0].map(|distance| sum(self.initial_cost, distance))
    }

    /// The number of steps in a shortest plan; `None` if there is no plan.
    pub fn shortest_length(&self) -> Option<usize> {
        self.distances(|_, length: usize| length + 1)[0]
    }

    /// The perfect heuristic: each state's cost to the goal, or `None` for a dead end.
    pub fn goal_distances(&self) -> Vec<Option<Number>> {
        self.distances(|transition, distance| sum(transition.cost, distance))
    }

    /// Bellman and Ford's algorithm, backwards from the goal states.
    fn distances<T: Copy + Default + Ord>(
        &self,
        through: impl Fn(&Transition, T) -> T,
    ) -> Vec<Option<T>> {
        let mut distances = vec![None; self.states.len()];
        for &goal in &self.goals {
            distances[goal] = Some(T::default());
        }
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for transition in self.transitions.iter().rev() {
                let Some(rest) = distances[transition.target] else { continue };
                let distance = through(transition, rest);
                if distances[transition.source].is_none_or(|known| distance < known) {
                    distances[transition.source] = Some(distance);
                    improved = true;
                }
            }
        }
        distances
    }
}
