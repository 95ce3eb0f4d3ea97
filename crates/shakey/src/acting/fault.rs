//! Where a plan breaks.

use std::fmt;

use shakey_validate::{Cause, Unmet};

/// How many false conditions the text names.
const LISTED: usize = 5;

/// The first place at which a plan fails.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fault {
    /// The index, from 0, and the text of the step that fails; `None` for the end.
    pub step: Option<(usize, String)>,
    /// The conditions that are false at that point, or the constraints that are broken.
    pub unmet: Vec<String>,
    /// What fails if no step does.
    subject: &'static str,
    cause: String,
}

impl Fault {
    pub(crate) fn new(step: Option<(usize, String)>, cause: Cause) -> Self {
        let (mut unmet, mut listed) = (Vec::new(), String::new());
        let subject = match cause {
            Cause::Unmet(_) => "the goal",
            Cause::Broken(_) => "the plan",
            _ => "the metric",
        };
        match cause {
            Cause::Arguments => unreachable!("reading a step checks its arguments"),
            Cause::Undefined(value, _) => listed += &format!("needs {value}, which has no value"),
            Cause::DivisionByZero(zero, _) => {
                listed += &format!("divides by {zero}, which is zero")
            }
            Cause::Overflow(value, _) => listed += &format!("makes {value} overflow"),
            Cause::Uncertain(_) => listed += "has an uncertain outcome",
            Cause::Broken(breaches) => {
                listed += &format!("breaks {}: {}", breaches[0].text, breaches[0].reason);
                unmet.extend(breaches.into_iter().map(|breach| breach.text));
            }
            Cause::Unmet(conditions) => {
                let needs: Vec<_> =
                    conditions.iter().take(LISTED).map(Unmet::with_readings).collect();
                listed += &format!("needs {}", needs.join(" and "));
                unmet.extend(conditions.into_iter().map(|condition| condition.text));
                if unmet.len() > LISTED {
                    listed += &format!(" and {} more", unmet.len() - LISTED);
                }
            }
        }
        Self { step, unmet, subject, cause: listed }
    }

    /// What is wrong, without the subject: `needs (clear a)`.
    pub(crate) fn cause(&self) -> &str {
        &self.cause
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Some((index, step)) => write!(f, "step {}, {step}, {}", index + 1, self.cause),
            None => write!(f, "{} {}", self.subject, self.cause),
        }
    }
}
