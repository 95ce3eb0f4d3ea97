//! The value of the metric, and what the violated preferences add to it.

use std::fmt;

use index_vec::{IndexVec, index_vec};
use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Arithmetic, Expression, Metric, Number, PreferenceId};

use crate::execution::Execution;
use crate::numbers::{Gap, evaluate};
use crate::query::Binding;
use crate::{Cause, Exact};

/// How good a valid plan is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Score {
    /// The metric's value, or else the number of steps. A fraction too long to fit is rounded.
    pub cost: Number,
    /// In order of declaration.
    pub violations: Vec<Violation>,
}

/// The preferences of one name, some of which a plan does not satisfy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// Empty for preferences without a name.
    pub name: String,
    /// The value of `(is-violated name)`.
    pub count: u64,
    /// How much better the metric would be if the count were 0.
    pub cost: Number,
}

type Counts = IndexVec<PreferenceId, u64>;

impl Execution<'_> {
    /// The score of a plan that ends here.
    pub(crate) fn score(&mut self, budget: &mut Budget) -> Result<Result<Score, Cause>, Stop> {
        let counts = self.violations(budget)?;
        let mut costs = index_vec![Exact::ZERO; counts.len()];
        let total = match &self.model.metric {
            Some(metric) => match self.measure(metric, &counts, &mut costs, budget)? {
                Ok(total) => total,
                Err(gap) => return Ok(Err(self.cause(gap, metric.span, &Binding::new()))),
            },
            None => u64::from(self.ledger.steps).into(),
        };
        let violation = |(id, &count): (PreferenceId, &u64)| {
            let name = self.model.preferences[id].clone();
            Some(Violation { name, count, cost: costs[id].rounded()? })
        };
        let violations = counts.iter_enumerated().filter(|it| *it.1 > 0).map(violation).collect();
        let score = total.rounded().zip(violations);
        Ok(score.map(|(cost, violations)| Score { cost, violations }).ok_or_else(|| {
            let metric = self.model.metric.as_ref().expect("a count of steps is small");
            Cause::Overflow("the metric".into(), metric.span)
        }))
    }

    fn violations(&mut self, budget: &mut Budget) -> Result<Counts, Stop> {
        let (mut counts, mut first_watch) = (self.ledger.ignored.clone(), 0);
        for constraint in &self.model.constraints {
            let watches = first_watch..first_watch + constraint.parts.len();
            first_watch = watches.end;
            let Some(name) = constraint.preference else { continue };
            let mut failed = Vec::new();
            for watch in watches {
                failed.extend(self.failed(watch, true, budget)?);
            }
            // The quantifiers inside a preference do not multiply it.
            let instances = failed.iter().map(|(objects, _)| &objects[..constraint.forall.len()]);
            counts[name] += instances.unique().count() as u64;
        }
        Ok(counts)
    }

    /// The metric's value. Each term of its sum is evaluated again without each of its violations,
    /// which finds their `costs` in linear time.
    fn measure<'e>(
        &self,
        metric: &'e Metric,
        counts: &Counts,
        costs: &mut IndexVec<PreferenceId, Exact>,
        budget: &mut Budget,
    ) -> Result<Result<Exact, Gap<'e>>, Stop> {
        let mut total = Exact::ZERO;
        for (term, is_added) in terms(&metric.expression) {
            let value = match evaluate(term, &|leaf| self.read(leaf, counts, None)) {
                Ok(value) => value,
                gap => return Ok(gap),
            };
            total = if is_added { total.plus(&value) } else { total.minus(&value) };
            let violated = |leaf: &Expression| match *leaf {
                Expression::IsViolated(id) if counts[id] > 0 => Some(id),
                _ => None,
            };
            let work = term.leaves().count() as u64 * total.work();
            budget.tick(work)?;
            for id in term.leaves().filter_map(violated).unique() {
                budget.tick(work)?;
                let without = evaluate(term, &|leaf| self.read(leaf, counts, Some(id)));
                let rise = value.minus(&without.unwrap_or(Exact::ZERO));
                let is_worse = is_added != metric.maximize;
                costs[id] = if is_worse { costs[id].plus(&rise) } else { costs[id].minus(&rise) };
            }
        }
        Ok(Ok(total))
    }

    fn read(
        &self,
        leaf: &Expression,
        counts: &Counts,
        forgiven: Option<PreferenceId>,
    ) -> Option<Exact> {
        let value = || self.database.tables.read(leaf, &Binding::new());
        match *leaf {
            Expression::TotalCost => Some(self.ledger.cost.clone()),
            Expression::TotalTime => Some(u64::from(self.ledger.steps).into()),
            Expression::IsViolated(id) if forgiven == Some(id) => Some(Exact::ZERO),
            Expression::IsViolated(id) => Some(counts[id].into()),
            Expression::Function(id, ..) if self.model.functions[id].name == "reward" => {
                Some(value()?.plus(&self.model.goal_reward.unwrap_or_default().into()))
            }
            _ => value(),
        }
    }
}

/// The terms of a sum, and whether each is added or subtracted.
fn terms(sum: &Expression) -> Vec<(&Expression, bool)> {
    let (mut pending, mut terms) = (vec![(sum, true)], Vec::new());
    while let Some((expression, is_added)) = pending.pop() {
        match expression {
            Expression::Binary(operator @ (Arithmetic::Add | Arithmetic::Subtract), a, b) => {
                pending.extend([(&**b, is_added == (*operator == Arithmetic::Add)), (a, is_added)]);
            }
            _ => terms.push((expression, is_added)),
        }
    }
    terms
}

/// As in `preference tidy is violated 2 times, which costs 10`.
impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.name {
            "" => write!(f, "a preference without a name is violated")?,
            name => write!(f, "preference {name} is violated")?,
        }
        if self.count > 1 {
            write!(f, " {} times", self.count)?;
        }
        write!(f, ", which costs {}", self.cost)
    }
}
