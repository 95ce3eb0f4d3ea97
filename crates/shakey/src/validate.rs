//! Judging a plan file.

use std::sync::Arc;

use shakey_validate::{Cause, Failure, PlanFile};

use crate::{
    Budget, Diagnostic, Error, History, Number, Problem, Report, Source, Transition, Unmet,
};

/// How many false conditions a message lists.
const LISTED: usize = 20;

/// The result of [`Problem::validate`].
#[derive(Clone, Debug)]
pub struct Validation {
    /// Whether the plan works.
    pub verdict: Verdict,
    /// The faults of the plan, with their places in the plan file and the model.
    pub report: Report,
}

/// Whether a plan works.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every step applies, and the goal holds at the end.
    Valid {
        /// The value of the metric, or the number of steps if there is none.
        cost: Number,
    },
    /// The plan is wrong.
    Invalid {
        /// The index, from 0, of the first step that fails; `None` if only the goal does.
        step: Option<usize>,
        /// The conditions that are false at that point.
        unmet: Vec<Unmet>,
        /// The same in words.
        message: String,
    },
}

impl Problem {
    /// Executes the plan in `plan`, which may be a plan file or a planner's log.
    ///
    /// `trace` is shown each step that applies. An unknown action or a wrong argument makes the
    /// plan invalid, while text that is no plan at all is an [`Error::Input`].
    pub fn validate(
        &self,
        plan: Source,
        trace: Option<&mut dyn FnMut(Transition)>,
        budget: &mut Budget,
    ) -> Result<Validation, Error> {
        let (model, (plan, mut report)) = (self.model(), self.read_plan(plan, budget)?);
        let executed = match trace {
            Some(observe) => shakey_validate::trace(model, &plan.steps, observe, budget)?,
            None => shakey_validate::validate(model, &plan.steps, budget)?,
        };
        let verdict = match (executed, plan.wrong_steps.first()) {
            (shakey_validate::Verdict::Valid(cost), None) => Verdict::Valid { cost },
            (shakey_validate::Verdict::Invalid(failure), wrong)
                if wrong.is_none() || failure.step.is_some() =>
            {
                self.reject(failure, &plan, &mut report)
            }
            (_, wrong) => Verdict::Invalid {
                step: Some(plan.steps.len()),
                unmet: Vec::new(),
                message: wrong.map(|wrong| wrong.message.clone()).unwrap_or_default(),
            },
        };
        report.diagnostics.extend(plan.wrong_steps);
        Ok(Validation { verdict, report })
    }

    /// The steps in `plan`, and the warnings about its text.
    pub(crate) fn read_plan(
        &self,
        plan: Source,
        budget: &mut Budget,
    ) -> Result<(PlanFile, Report), Error> {
        let mut sources = self.sources().clone();
        let file = sources.push(plan);
        let plan = shakey_validate::read_plan(self.model(), file, &sources[file].text, budget)?;
        let mut report = Report { sources: Arc::new(sources), diagnostics: plan.warnings.clone() };
        if !plan.errors.is_empty() {
            report.diagnostics.extend(plan.errors);
            return Err(Error::Input(report));
        }
        Ok((plan, report))
    }

    fn reject(
        &self,
        Failure { step, cause }: Failure,
        plan: &PlanFile,
        report: &mut Report,
    ) -> Verdict {
        let model = self.model();
        let name = |index: usize| {
            let step = &plan.steps[index];
            let text = model.ground_text(&model.actions[step.action].name, &step.arguments);
            format!("step {}, {text},", index + 1)
        };
        let mut message = match step {
            Some(index) => format!("{} is not applicable", name(index)),
            None => "the goal does not hold at the end of the plan".to_owned(),
        };
        let mut error = Diagnostic::error("invalid-plan", &message);
        error.labels.extend(step.map(|index| (plan.spans[index], "not applicable".into())));
        let (mut faults, mut unmet) = (Vec::new(), Vec::new());
        match cause {
            Cause::Arguments => unreachable!("the plan reader checks arguments"),
            Cause::Undefined(value, span) => {
                faults.push((span, format!("{value} has no value"), None))
            }
            Cause::Arithmetic(span) => {
                faults.push((span, "the cost divides by zero or overflows".into(), None));
            }
            Cause::Unmet(conditions) => unmet = conditions,
        }
        for Unmet { text, span, history } in unmet.iter().take(LISTED) {
            faults.push((*span, format!("{text} is false"), Some(*history)));
        }
        for (span, fault, history) in faults {
            message += &format!("\n  {fault}");
            error.labels.push((span, fault));
            match history {
                Some(History::UndoneBy(index)) => {
                    message += &format!(": {} made it false", name(index));
                    error.labels.push((plan.spans[index], "made false here".into()));
                }
                Some(History::NeverHeld) => message += ", and has been from the start",
                Some(History::Unknown) | None => {}
            }
        }
        if unmet.len() > LISTED {
            message += &format!("\n  and {} more", unmet.len() - LISTED);
        }
        report.diagnostics.push(error);
        Verdict::Invalid { step, unmet, message }
    }
}
