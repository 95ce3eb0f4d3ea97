//! Judging a plan file.

use std::sync::Arc;

use shakey_validate::{Breach, Cause, Failure, Moment, Names, PlanFile, Score};

use crate::{
    Budget, Diagnostic, Error, History, Number, Problem, Report, Severity, Source, Transition,
    Unmet, Violation,
};

/// How many false conditions a message lists.
const LISTED: usize = 20;

/// The result of [`Problem::validate`].
#[derive(Clone, Debug)]
pub struct Validation {
    /// Whether the plan works.
    pub verdict: Verdict,
    /// The preferences that a valid plan does not satisfy.
    pub violations: Vec<Violation>,
    /// The faults of the plan, with their places in the plan file and the model.
    pub report: Report,
}

/// Whether a plan works.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Every step applies, the goal holds at the end, and no constraint is broken.
    Valid {
        /// The value of the metric, or the number of steps if there is none.
        cost: Number,
    },
    /// The plan is wrong.
    Invalid {
        /// The index, from 0, of the first step that fails; `None` if the fault is at the start
        /// or the end.
        step: Option<usize>,
        /// The conditions that are false at that point, or the constraints that are broken.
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
        let model = self.model();
        let (plan, mut report) = self.read_plan(plan, &Names::new(model), budget)?;
        let (executed, mut violations) =
            (shakey_validate::score(model, &plan.steps, trace, budget)?, Vec::new());
        let verdict = match (executed, plan.wrong_steps.first()) {
            (Ok(Score { cost, violations: found }), None) => {
                violations = found;
                Verdict::Valid { cost }
            }
            (Err(failure), wrong) if wrong.is_none() || failure.step.is_some() => {
                if let Some(refusal) = refusal(&failure.cause) {
                    report.diagnostics.push(refusal);
                    return Err(Error::Unsupported(report));
                }
                self.reject(failure, &plan, &mut report)
            }
            (_, wrong) => Verdict::Invalid {
                step: Some(plan.steps.len()),
                unmet: Vec::new(),
                message: wrong.map(|wrong| wrong.message.clone()).unwrap_or_default(),
            },
        };
        report.diagnostics.extend(plan.wrong_steps);
        Ok(Validation { verdict, violations, report })
    }

    /// The steps in `plan`, and the warnings about its text.
    pub(crate) fn read_plan(
        &self,
        plan: Source,
        names: &Names,
        budget: &mut Budget,
    ) -> Result<(PlanFile, Report), Error> {
        let mut sources = self.sources().clone();
        let file = sources.push(plan);
        let plan = names.read_plan(file, &sources[file].text, budget)?;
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
        let name = |index: usize| {
            format!("step {}, {},", index + 1, self.model().step_text(&plan.steps[index]))
        };
        let (mut message, label) = match (step, &cause) {
            (Some(index), Cause::Broken(_)) => {
                (format!("{} breaks a constraint", name(index)), "breaks a constraint")
            }
            (Some(index), _) => (format!("{} is not applicable", name(index)), "not applicable"),
            (None, Cause::Broken(breaches)) if breaches[0].moment == Moment::Start => {
                ("the initial state breaks a constraint".into(), "")
            }
            (None, Cause::Broken(_)) => ("the plan ends with a constraint unsatisfied".into(), ""),
            (None, Cause::Unmet(_)) => ("the goal does not hold at the end of the plan".into(), ""),
            (None, _) => ("the metric has no value at the end of the plan".into(), ""),
        };
        let mut error = Diagnostic::error("invalid-plan", &message);
        error.labels.extend(step.map(|index| (plan.spans[index], label.into())));
        let (mut faults, mut unmet) = (Vec::new(), Vec::new());
        match cause {
            Cause::Arguments => unreachable!("the plan reader checks arguments"),
            Cause::Overflow(..) | Cause::Uncertain(_) => unreachable!("these are refused"),
            Cause::Undefined(value, span) => {
                faults.push((span, format!("{value} has no value"), History::Unknown));
            }
            Cause::DivisionByZero(divisor, span) => {
                let fault = format!("it divides by {divisor}, which is zero");
                faults.push((span, fault, History::Unknown));
            }
            Cause::Unmet(conditions) => {
                faults.extend(conditions.iter().map(|it| (it.span, it.to_string(), it.history)));
                unmet = conditions;
            }
            Cause::Broken(breaches) => {
                for Breach { text, span, reason, .. } in breaches {
                    faults.push((span, format!("{text}: {reason}"), History::Unknown));
                    let history = step.map_or(History::Unknown, History::UndoneBy);
                    unmet.push(Unmet { text, span, history, readings: Vec::new() });
                }
            }
        }
        for (span, fault, history) in faults.into_iter().take(LISTED) {
            message += &format!("\n  {fault}");
            error.labels.push((span, fault));
            match history {
                History::UndoneBy(index) => {
                    message += &format!(": {} made it false", name(index));
                    error.labels.push((plan.spans[index], "made false here".into()));
                }
                History::NeverHeld => message += ", and has been from the start",
                History::Unknown => {}
            }
        }
        if unmet.len() > LISTED {
            message += &format!("\n  and {} more", unmet.len() - LISTED);
        }
        report.diagnostics.push(error);
        Verdict::Invalid { step, unmet, message }
    }
}

/// The error for a failure that leaves open whether the plan works.
pub(crate) fn refusal(cause: &Cause) -> Option<Diagnostic> {
    let refuse = |code, message: String| Diagnostic::new(Severity::Unsupported, code, message);
    match cause {
        Cause::Overflow(value, span) => Some(
            refuse("number-overflow", format!("{value} gets too many digits to compute with"))
                .label(*span, "overflows"),
        ),
        Cause::Uncertain(span) => Some(
            refuse(
                "uncertain-effect",
                "a plan cannot say how an uncertain effect turns out".into(),
            )
            .label(*span, "has several outcomes")
            .help("a task like this one needs a policy"),
        ),
        _ => None,
    }
}
