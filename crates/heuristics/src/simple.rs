//! Heuristics that look only at the goal.

use shakey_budget::Work;
use shakey_task::{Conjunction, Cost, FactId, Layout, Space, State};

use crate::{Estimate, Evaluator, Heuristic};

/// Zero in goal states, and the cost of the cheapest operator elsewhere. Admissible.
pub struct Blind {
    goal: Conjunction,
    cheapest: Cost,
}

impl Blind {
    pub fn new(space: &Space, goal: &[FactId]) -> Self {
        let cheapest = space.task.operators.costs.iter().copied().min().unwrap_or(0);
        Self { goal: space.layout.conjunction(goal), cheapest }
    }
}

impl Heuristic for Blind {
    fn is_admissible(&self) -> bool {
        true
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(self)
    }
}

impl Evaluator for &Blind {
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate {
        *work += 3;
        Estimate::Finite(if self.goal.holds(state) { 0 } else { self.cheapest })
    }
}

/// The number of goal facts that are false.
pub struct GoalCount<'a> {
    pub layout: &'a Layout,
    pub goal: &'a [FactId],
}

impl Heuristic for GoalCount<'_> {
    fn is_admissible(&self) -> bool {
        false
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(self)
    }
}

impl Evaluator for &GoalCount<'_> {
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate {
        *work += self.goal.len() as Work;
        let unmet = self.goal.iter().filter(|&&fact| !self.layout.holds(state, fact));
        Estimate::Finite(unmet.count() as Cost)
    }
}
