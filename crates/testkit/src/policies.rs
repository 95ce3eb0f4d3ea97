//! What the best policy achieves where steps have several outcomes. A run ends at its first goal.

use crate::{StateSpace, Transition};

/// Value iteration stops when no value changes by more.
const PRECISION: f64 = 1e-13;

impl<S> StateSpace<S> {
    /// Whether some run reaches the goal.
    pub fn has_weak_solution(&self) -> bool {
        self.shortest_length().is_some()
    }

    /// Whether a policy reaches the goal on every run, without meeting a state twice.
    pub fn has_strong_solution(&self) -> bool {
        self.regress(|solved, outcomes| outcomes.iter().all(|outcome| solved[outcome.target]))[0]
    }

    /// Whether a policy keeps the goal within its reach whatever happens.
    pub fn has_strong_cyclic_solution(&self) -> bool {
        self.strong_cyclic_states()[0]
    }

    /// For each state, whether it has a strong-cyclic policy.
    pub fn strong_cyclic_states(&self) -> Vec<bool> {
        let mut safe = vec![true; self.states.len()];
        loop {
            let smaller = self.regress(|solved, outcomes| {
                outcomes.iter().all(|outcome| safe[outcome.target])
                    && outcomes.iter().any(|outcome| solved[outcome.target])
            });
            if smaller == safe {
                return safe;
            }
            safe = smaller;
        }
    }

    /// The highest probability of reaching the goal. It is exact if it is 0 or 1.
    pub fn goal_probability(&self) -> f64 {
        self.goal_probabilities()[0]
    }

    /// The highest probability of reaching the goal from each state, by value iteration.
    pub fn goal_probabilities(&self) -> Vec<f64> {
        let certain = self.strong_cyclic_states().into_iter().map(f64::from).collect();
        self.iterate(certain, |values, outcomes| {
            let old = values[outcomes[0].source];
            expectation(outcomes, |outcome| values[outcome.target]).clamp(old, 1.0)
        })
    }

    /// The least expected cost until a run meets a goal or a dead end, among the policies with
    /// the highest goal probability; `None` if that is 0. Costs are those of the transitions.
    pub fn expected_cost(&self) -> Option<f64> {
        self.least_cost(|_, _| 1.0)
    }

    /// Like [`Self::expected_cost`], but over only those runs that reach the goal.
    pub fn expected_cost_of_success(&self) -> Option<f64> {
        self.least_cost(|chances, outcome| chances[outcome.target] / chances[outcome.source])
    }

    /// Values fall from a high start, since from below a loop of cost 0 would pass for a solution.
    fn least_cost(&self, weight: impl Fn(&[f64], &Transition) -> f64) -> Option<f64> {
        const HIGH: f64 = 1e9;
        assert!(
            self.transitions.iter().all(|outcome| outcome.cost.to_f64() >= 0.0),
            "a negative cost"
        );
        let chances = self.goal_probabilities();
        let mut costs: Vec<_> =
            chances.iter().map(|&chance| if chance > 0.0 { HIGH } else { 0.0 }).collect();
        self.goals.iter().for_each(|&goal| costs[goal] = 0.0);
        let costs = self.iterate(costs, |costs, outcomes| {
            let (old, best) = (costs[outcomes[0].source], chances[outcomes[0].source]);
            if best == 0.0 || expectation(outcomes, |outcome| chances[outcome.target]) < best - 1e-9
            {
                return old;
            }
            old.min(expectation(outcomes, |outcome| {
                weight(&chances, outcome) * (outcome.cost.to_f64() + costs[outcome.target])
            }))
        });
        (chances[0] > 0.0).then_some(costs[0])
    }

    /// The outcomes of each step in each state, the farthest states first.
    fn choices(&self) -> impl Iterator<Item = &[Transition]> {
        self.transitions.chunk_by(|a, b| (a.source, a.step) == (b.source, b.step)).rev()
    }

    /// The goals, and every state with a step whose outcomes suit `solves`, given those so far.
    fn regress(&self, solves: impl Fn(&[bool], &[Transition]) -> bool) -> Vec<bool> {
        let mut solved = vec![false; self.states.len()];
        self.goals.iter().for_each(|&goal| solved[goal] = true);
        let mut has_grown = true;
        while std::mem::take(&mut has_grown) {
            for outcomes in self.choices() {
                if !solved[outcomes[0].source] && solves(&solved, outcomes) {
                    (solved[outcomes[0].source], has_grown) = (true, true);
                }
            }
        }
        solved
    }

    /// Gives each state the value that `backup` finds for one step after another, until they rest.
    fn iterate(
        &self,
        mut values: Vec<f64>,
        backup: impl Fn(&[f64], &[Transition]) -> f64,
    ) -> Vec<f64> {
        let mut has_moved = true;
        while std::mem::take(&mut has_moved) {
            for outcomes in self.choices() {
                let new = backup(&values, outcomes);
                let old = std::mem::replace(&mut values[outcomes[0].source], new);
                has_moved |=
                    (new - old).abs() > PRECISION * old.max(1.0) || (old == 0.0 && new > 0.0);
            }
        }
        values
    }
}

fn expectation(outcomes: &[Transition], value: impl Fn(&Transition) -> f64) -> f64 {
    outcomes.iter().map(|outcome| outcome.probability.to_f64() * value(outcome)).sum()
}
