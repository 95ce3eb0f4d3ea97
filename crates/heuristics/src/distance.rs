//! The Manhattan distance to the goal (Chen and Thiébaux 2024): how far each comparison is from
//! holding. It knows nothing of operators, and so costs next to nothing and is never misled by one.

use shakey_budget::Work;
use shakey_task::{Cost, FactId, FluentId, Space, State, approximate};

use crate::{Estimate, Evaluator, Heuristic};

pub struct Distance<'a> {
    space: &'a Space<'a>,
    goal: &'a [FactId],
    gaps: Vec<Gap>,
}

/// A linear comparison in the goal.
struct Gap {
    fact: FactId,
    terms: Vec<(FluentId, f64)>,
    threshold: f64,
}

impl<'a> Distance<'a> {
    pub fn new(space: &'a Space<'a>, goal: &'a [FactId]) -> Self {
        let (task, mut gaps) = (space.task, Vec::new());
        for (first, quantity) in task.quantities() {
            let from = goal.partition_point(|&fact| task.variables.var(fact) < first);
            for &fact in &goal[from..] {
                let at = (task.variables.var(fact) - first).index();
                let Some((threshold, terms)) =
                    quantity.thresholds.get(at).zip(quantity.sum.linear())
                else {
                    break;
                };
                let terms = terms.into_iter().map(|(fluent, weight)| (fluent, approximate(weight)));
                gaps.push(Gap {
                    fact,
                    terms: terms.collect(),
                    threshold: approximate(threshold.value),
                });
            }
        }
        Self { space, goal, gaps }
    }
}

impl Heuristic for Distance<'_> {
    fn is_admissible(&self) -> bool {
        false
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(self)
    }
}

impl Evaluator for &Distance<'_> {
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate {
        let layout = &self.space.layout;
        let mut total = self.goal.iter().filter(|&&fact| !layout.holds(state, fact)).count() as f64;
        for Gap { terms, threshold, .. } in
            self.gaps.iter().filter(|gap| !layout.holds(state, gap.fact))
        {
            let terms = terms
                .iter()
                .map(|&(id, weight)| weight * layout.registers().approximate(state, id));
            total += (terms.sum::<f64>() - threshold).abs();
        }
        *work += (2 * self.goal.len() + 6 * self.gaps.len()) as Work;
        Estimate::Finite(total.ceil() as Cost)
    }
}
