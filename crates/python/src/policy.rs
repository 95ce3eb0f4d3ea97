//! Tasks with uncertain outcomes.

use std::sync::Arc;

use shakey::{Budget, Error, Problem, json};

use crate::answer::Answer;
use crate::options::Options;

pub fn solve(
    problem: Arc<Problem>,
    options: &Options,
    budget: &mut Budget,
) -> Result<Answer, Error> {
    let parse_time = budget.elapsed();
    let found = problem.solve_policy(&options.policy, budget, &mut |_| {})?;
    let (outcome, times) = (found.outcome, [parse_time, found.ground_time, found.search_time]);
    let mut fields = outcome.fields();
    fields["stats"] = json::stats(budget, times);
    let reports = [problem.warnings().clone(), problem.report(found.diagnostics)];
    Ok(Answer::new(outcome.status(), fields, &reports, &outcome))
}
