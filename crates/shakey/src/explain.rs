//! Saying why there is no plan.

use shakey_explain::Answer;
use shakey_ground::{GroundError, Grounding, Scope};
use shakey_validate::{Verdict, validate};

use crate::{Budget, Diagnostic, Error, Explanation, Limits, Model, Problem, Stop};

/// The result of [`Problem::explain`].
#[derive(Clone, Debug)]
pub enum Explained {
    /// There is nothing to explain: this plan works.
    Solvable(Vec<String>),
    /// Proved: there is no plan.
    Unsolvable(Explanation),
}

impl Problem {
    /// Says why there is no plan, and proposes changes that give the problem one.
    ///
    /// Once the proof is there, a limit only cuts the explanation short.
    pub fn explain(&self, budget: &mut Budget) -> Result<Explained, Error> {
        let (model, start) = (self.model(), budget.work());
        match plan(model, budget).map_err(|error| self.ground_error(error))? {
            Answer::Plan(steps) => {
                let texts = steps
                    .iter()
                    .map(|s| model.ground_text(&model.actions[s.action].name, &s.arguments));
                return Ok(Explained::Solvable(texts.collect()));
            }
            Answer::Unknown => return Err(Error::Internal("the search found a wrong plan".into())),
            Answer::NoPlan => {}
        }
        let mut explanation = Explanation::default();
        shakey_explain::explain(
            model,
            &experiment,
            budget.work() - start,
            &mut explanation,
            budget,
        )
        .ok();
        Ok(Explained::Unsolvable(explanation))
    }

    /// One line on why there is no plan, if a moment's work finds it.
    pub(crate) fn reason(&self) -> Option<Diagnostic> {
        // A budget of its own keeps the experiments out of the search's statistics.
        let budget = &mut Budget::new(Limits { threads: Some(1), ..Limits::default() });
        let reason = shakey_explain::reason(self.model(), &experiment, budget).ok()??;
        let mut diagnostic = Diagnostic::warning("no-plan", reason.message);
        diagnostic.labels.extend(reason.notes.last().cloned());
        Some(diagnostic.help("`shakey explain` says more, and looks for a fix"))
    }
}

fn experiment(model: &Model, budget: &mut Budget) -> Result<Answer, Stop> {
    match plan(model, budget) {
        Err(GroundError::Stopped(stop)) => Err(stop),
        answer => Ok(answer.unwrap_or(Answer::Unknown)),
    }
}

/// A validated plan, or a proof that there is none.
fn plan(model: &Model, budget: &mut Budget) -> Result<Answer, GroundError> {
    let found = match shakey_ground::ground(model, Scope::OneShot, budget) {
        Ok(grounding) if !grounding.goal_is_reachable() => None,
        Ok(Grounding { task, query, origins, .. }) => {
            let operators = shakey_search::portfolio(&task, &query, budget)?;
            operators.map(|operators| operators.iter().map(|&op| origins.step(op)).collect())
        }
        Err(GroundError::Explodes { .. } | GroundError::FormulaExplodes { .. }) => {
            shakey_lifted::search(model, None, false, budget)?
        }
        Err(error) => return Err(error),
    };
    let Some(steps) = found else { return Ok(Answer::NoPlan) };
    let is_valid = matches!(validate(model, &steps, budget)?, Verdict::Valid(_));
    Ok(if is_valid { Answer::Plan(steps) } else { Answer::Unknown })
}
