//! Saying why there is no plan.

use shakey_compile::{Aim, Core};
use shakey_explain::{Answer, essentials};
use shakey_ground::{GroundError, Scope};
use shakey_policy::determinise::{all_outcomes, first_choice};
use shakey_validate::{Verdict, validate};

use crate::{Budget, Diagnostic, Error, Explanation, Limits, Model, Problem, Severity, Stop};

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
    /// Once the proof is there, a limit only cuts the explanation short. Of a task with uncertain
    /// outcomes, it explains only why not even a lucky run reaches the goal.
    pub fn explain(&self, budget: &mut Budget) -> Result<Explained, Error> {
        let lucky = self.lucky();
        let (model, start) = (lucky.model(), budget.work());
        let answer = plan(model, budget).map_err(|error| lucky.ground_error(error))?;
        if let (Answer::Plan(_), Some(span)) = (&answer, first_choice(self.model())) {
            let message = "a lucky run reaches the goal, and `explain` says only why none does";
            let refusal = Diagnostic::new(Severity::Unsupported, "uncertain-effect", message)
                .label(span, "has several outcomes")
                .help("`shakey solve` says whether some policy is sure to reach it");
            return Err(self.refuse(refusal));
        }
        match answer {
            Answer::Plan(steps) => Ok(Explained::Solvable(lucky.release(&steps)?.steps)),
            Answer::Unknown => Err(Error::undecided()),
            Answer::NoPlan => {
                let (work, mut explanation) = (budget.work() - start, Explanation::default());
                shakey_explain::explain(model, &experiment, work, &mut explanation, budget).ok();
                Ok(Explained::Unsolvable(explanation))
            }
        }
    }

    /// The problem in which a plan chooses how its steps turn out.
    fn lucky(&self) -> Self {
        if !self.is_uncertain() {
            return self.clone();
        }
        let mut lucky = all_outcomes(essentials(self.model()));
        for (action, origin) in lucky.model.actions.iter_mut().zip(&lucky.origins) {
            if origin.probability.is_some() {
                action.name.clone_from(&self.model().actions[origin.action].name);
            }
        }
        self.with(lucky.model)
    }

    /// One line on why there is no plan, not even a lucky one, if a moment's work finds it.
    pub(crate) fn reason(&self) -> Option<Diagnostic> {
        // A budget of its own keeps the experiments out of the search's statistics.
        let budget = &mut Budget::new(Limits { threads: Some(1), ..Limits::default() });
        let reason = shakey_explain::reason(self.lucky().model(), &experiment, budget).ok()??;
        let mut diagnostic = Diagnostic::warning("no-plan", reason.message);
        diagnostic.labels.extend(reason.notes.last().cloned());
        Some(diagnostic.help("`shakey explain` says more, and looks for a fix"))
    }
}

/// Counts a plan only if the validator agrees.
fn experiment(model: &Model, budget: &mut Budget) -> Result<Answer, Stop> {
    match plan(model, budget) {
        Ok(Answer::Plan(steps)) => Ok(match validate(model, &steps, budget)? {
            Verdict::Valid(_) => Answer::Plan(steps),
            Verdict::Invalid(_) => Answer::Unknown,
        }),
        Err(GroundError::Stopped(stop)) => Err(stop),
        answer => Ok(answer.unwrap_or(Answer::Unknown)),
    }
}

/// A plan, or a proof that there is none; neither if numbers overflow.
fn plan(model: &Model, budget: &mut Budget) -> Result<Answer, GroundError> {
    let core = Core::new(model, Aim::AnyPlan, budget)?;
    let found = match core.ground(Scope::OneShot, budget) {
        Ok(grounding) if !grounding.goal_is_reachable() => None,
        Ok(grounding) => match shakey_search::portfolio(&grounding.task, &grounding.query, budget)?
        {
            None if grounding.task.numeric.has_overflowed() => return Ok(Answer::Unknown),
            operators => operators.map(|operators| core.steps(&grounding, &operators)),
        },
        Err(GroundError::Explodes { .. } | GroundError::FormulaExplodes { .. })
            if core.beyond_classical().is_none() =>
        {
            shakey_lifted::search(core.model(), None, false, budget)?
        }
        Err(error) => return Err(error),
    };
    Ok(found.map_or(Answer::NoPlan, Answer::Plan))
}
