//! The whole reachable state space, and true distances in it.

use indexmap::IndexSet;
use shakey_pddl::Number;

use crate::interpreter::{Interpreter, Outcome, Situation, State, sum};
use crate::metric::Accountant;

/// Every reachable state. State 0 is the initial one.
pub struct StateSpace<S = State> {
    /// In breadth-first order. Goal states are expanded like any other.
    pub states: IndexSet<S>,
    /// One for each outcome of each step that applies in each state, in that order from within.
    pub transitions: Vec<Transition>,
    /// The indices of the states in which a plan may end, in ascending order.
    pub goals: Vec<usize>,
    /// For each goal, the cost of a plan that ends there, less the costs of its transitions.
    final_costs: Vec<Number>,
    maximize: bool,
}

/// An edge of a [`StateSpace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Transition {
    pub source: usize,
    /// An index into [`Interpreter::steps`].
    pub step: usize,
    pub target: usize,
    /// By how much it worsens the metric, apart from any terms on the last state.
    pub cost: Number,
    /// The alternatives of a `oneof` count as equally likely.
    pub probability: Number,
}

impl Interpreter<'_> {
    /// Enumerates the reachable states of a task in which the atoms tell them apart.
    pub fn explore(&self) -> StateSpace {
        let StateSpace { states, transitions, goals, final_costs, maximize } =
            self.explore_situations();
        let count = states.len();
        let states: IndexSet<_> = states.into_iter().map(|situation| situation.atoms).collect();
        assert_eq!(states.len(), count, "this task needs `explore_situations`");
        StateSpace { states, transitions, goals, final_costs, maximize }
    }

    /// Enumerates the reachable situations of any task that has finitely many.
    ///
    /// What only adds up towards the metric, such as the number of steps or a fluent that nothing
    /// else reads, stays at its initial value and is counted in the transitions' costs.
    ///
    /// # Panics
    /// If the metric is not linear in the steps, their costs and their violations.
    pub fn explore_situations(&self) -> StateSpace<Situation> {
        self.explore_while(|_, _| true).expect("there is no limit")
    }

    /// Explores as long as `goes_on` agrees to each situation and to the number of transitions.
    pub fn explore_while(
        &self,
        goes_on: impl Fn(&Situation, usize) -> bool,
    ) -> Option<StateSpace<Situation>> {
        let maximize = self.model.metric.as_ref().is_some_and(|metric| metric.maximize);
        let accountant = Accountant::new(self);
        let mut states = IndexSet::from([self.start()]);
        let mut transitions = Vec::new();
        let mut source = 0;
        while source < states.len() {
            for (index, step) in self.steps.iter().enumerate() {
                for Outcome { probability, mut situation } in self.outcomes(&states[source], step) {
                    let cost = negated_if(maximize, accountant.settle(&mut situation));
                    goes_on(&situation, transitions.len() + 1).then_some(())?;
                    let (target, _) = states.insert_full(situation);
                    transitions.push(Transition { source, step: index, target, cost, probability });
                }
            }
            source += 1;
        }
        let goals: Vec<_> =
            (0..states.len()).filter(|&state| self.accepts(&states[state])).collect();
        let values = goals.iter().filter_map(|&goal| self.metric(&states[goal]));
        let final_costs = values.map(|value| negated_if(maximize, value)).collect();
        Some(StateSpace { states, transitions, goals, final_costs, maximize })
    }
}

impl<S> StateSpace<S> {
    /// The value of the metric for a best plan, be it the least or the greatest; `None` if there
    /// is no plan. A plan may pick the outcomes of its steps.
    ///
    /// # Panics
    /// If the metric [is unbounded](Self::is_unbounded).
    pub fn optimal_cost(&self) -> Option<Number> {
        let cost = self.costs(self.final_costs.iter().copied()).expect("a bounded metric")[0];
        cost.map(|cost| negated_if(self.maximize, cost))
    }

    /// Whether every plan has a better one.
    pub fn is_unbounded(&self) -> bool {
        self.costs(self.final_costs.iter().copied()).is_none()
    }

    /// The number of steps in a shortest plan; `None` if there is no plan.
    pub fn shortest_length(&self) -> Option<usize> {
        self.goal_lengths()[0]
    }

    /// The perfect heuristic: the costs of the transitions from each state to a goal, or `None`
    /// for a dead end.
    pub fn goal_distances(&self) -> Vec<Option<Number>> {
        self.costs(std::iter::repeat(Number::ZERO)).expect("no cycle of negative cost")
    }

    pub(crate) fn goal_lengths(&self) -> Vec<Option<usize>> {
        self.distances(std::iter::repeat(0), |_, length| length + 1).expect("lengths only grow")
    }

    fn costs(&self, at_goals: impl Iterator<Item = Number>) -> Option<Vec<Option<Number>>> {
        self.distances(at_goals, |transition, rest| sum(transition.cost, rest))
    }

    /// Bellman and Ford's algorithm, backwards from the goals. `None` for a negative cycle.
    fn distances<T: Copy + Ord>(
        &self,
        at_goals: impl Iterator<Item = T>,
        through: impl Fn(&Transition, T) -> T,
    ) -> Option<Vec<Option<T>>> {
        let mut distances = vec![None; self.states.len()];
        for (&goal, distance) in self.goals.iter().zip(at_goals) {
            distances[goal] = Some(distance);
        }
        for _ in 0..=self.states.len() {
            let mut improved = false;
            for transition in self.transitions.iter().rev() {
                let Some(rest) = distances[transition.target] else { continue };
                let distance = through(transition, rest);
                if distances[transition.source].is_none_or(|known| distance < known) {
                    distances[transition.source] = Some(distance);
                    improved = true;
                }
            }
            if !improved {
                return Some(distances);
            }
        }
        None
    }
}

fn negated_if(condition: bool, number: Number) -> Number {
    if condition { Number(-number.0) } else { number }
}
