//! Reads the plan in a plan file or in a planner's log.
//!
//! A log is mostly noise, and a mistyped step must not pass for more of it. So noise is tolerated
//! only before and after the steps, only if it does not resemble one, and only with a warning
//! unless a planner announced the plan. Around unannounced steps without parentheses it is an error.

use shakey_budget::{Budget, Stop};
use shakey_pddl::{Diagnostic, FileId, Model, Span, Step};

use crate::names::{Names, Reader};
use crate::scanner::{Item, Scanner};

/// How many mistakes of each sort are reported.
const MAX_REPORTS: usize = 20;

/// What a plan file says.
#[derive(Clone, Debug, Default)]
pub struct PlanFile {
    /// The steps before the first of `wrong_steps`.
    pub steps: Vec<Step>,
    /// The place of each of `steps`.
    pub spans: Vec<Span>,
    /// The steps from there on. A wrong one is kept as text.
    pub rest: Vec<Result<Step, String>>,
    /// Steps with an unknown action or with wrong arguments. They make the plan invalid.
    pub wrong_steps: Vec<Diagnostic>,
    /// Text that cannot be read. With any, the file holds no plan to judge.
    pub errors: Vec<Diagnostic>,
    pub warnings: Vec<Diagnostic>,
}

/// Reads `text`, the contents of `file`. Of several announced plans, the last counts.
pub fn read_plan(
    model: &Model,
    file: FileId,
    text: &str,
    budget: &mut Budget,
) -> Result<PlanFile, Stop> {
    Names::new(model).read_plan(file, text, budget)
}

impl Names<'_> {
    /// As [`read_plan`], without indexing the objects again.
    pub fn read_plan(
        &self,
        file: FileId,
        text: &str,
        budget: &mut Budget,
    ) -> Result<PlanFile, Stop> {
        let names = Reader { names: self, file, text };
        let mut scanner = Scanner::new(text);
        let (mut section, mut earlier) = (Section::default(), None);
        while let Some(item) = scanner.next_item() {
            budget.tick(200)?;
            let words = &scanner.words[..];
            match item {
                Item::Announcement => {
                    let done = std::mem::replace(&mut section, Section::announced());
                    earlier = Some(done).filter(|done| done.count > 0).or(earlier);
                }
                Item::Step { text, stamp } => section.step(&names, text, words, stamp, budget)?,
                Item::Bare(text) if names.resemble_a_step(words) || names.quotes_a_step(text) => {
                    if text.contains(['(', ')', ',']) || !words[0].contains(char::is_alphabetic) {
                        section.error(names.span(text), "write a step as `(action object ...)`");
                    } else {
                        section.has_bare_steps = true;
                        section.step(&names, text, words, None, budget)?;
                    }
                }
                Item::Bare(text) => section.noise = section.noise.or(Some(names.span(text))),
                Item::Malformed(text, reason) => section.error(names.span(text), reason),
            }
        }
        let is_blank = section.count == 0 && section.plan.errors.is_empty();
        Ok(earlier.filter(|_| is_blank).unwrap_or(section).finish())
    }
}

/// The text between two announcements.
#[derive(Default)]
struct Section {
    plan: PlanFile,
    announced: bool,
    /// Whether a step has neither parentheses nor a number, so that any line might be one.
    has_bare_steps: bool,
    /// The number of steps, right or wrong.
    count: usize,
    stamp: Option<f64>,
    /// The first line of noise since the last step.
    noise: Option<Span>,
}

impl Section {
    fn announced() -> Self {
        Self { announced: true, ..Self::default() }
    }

    fn step(
        &mut self,
        names: &Reader,
        text: &str,
        words: &[&str],
        stamp: Option<f64>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        match self.noise.take() {
            Some(noise) if self.count > 0 => self.error(noise, "this lies between two steps"),
            Some(noise) => self.skip(noise, "before"),
            None => {}
        }
        // FF ends some plans with an action of its own.
        if words[0].eq_ignore_ascii_case("reach-goal") && names.actions(words[0]).is_empty() {
            return Ok(());
        }
        self.count += 1;
        let span = names.span(text);
        if stamp.is_some() && stamp < self.stamp && self.plan.warnings.len() < MAX_REPORTS {
            let message = "the steps are taken in the order of the file, not of their numbers";
            let warning = Diagnostic::warning("plan-order", message);
            self.plan.warnings.push(warning.label(span, "numbered lower than the step before"));
        }
        self.stamp = stamp;
        let is_reported = self.plan.wrong_steps.len() < MAX_REPORTS;
        match names.step(span, words, is_reported) {
            Ok(step) if self.plan.wrong_steps.is_empty() => {
                self.plan.steps.push(step);
                self.plan.spans.push(span);
            }
            Ok(step) => self.plan.rest.push(Ok(step)),
            Err(mut wrong) => {
                self.plan.rest.push(Err(format!("({})", words.join(" ").to_ascii_lowercase())));
                if is_reported {
                    wrong.message = format!("step {}: {}", self.count, wrong.message);
                    self.plan.wrong_steps.push(wrong);
                    budget.check()?;
                }
            }
        }
        Ok(())
    }

    fn error(&mut self, span: Span, reason: &str) {
        if self.plan.errors.len() < MAX_REPORTS {
            let error =
                Diagnostic::error("plan-syntax", "cannot read this line as a step of a plan");
            self.plan.errors.push(error.label(span, reason));
        }
    }

    fn skip(&mut self, noise: Span, side: &str) {
        if self.has_bare_steps && !self.announced {
            self.error(noise, "neither a known step nor a comment");
        } else if !self.announced {
            let message = format!("the text {side} the steps is not read as part of the plan");
            let warning = Diagnostic::warning("plan-noise", message);
            self.plan.warnings.push(warning.label(noise, "skipped from here"));
        }
    }

    fn finish(mut self) -> PlanFile {
        match self.noise {
            Some(noise) if self.count > 0 => self.skip(noise, "after"),
            Some(noise) if !self.announced && self.plan.errors.is_empty() => {
                let error = Diagnostic::error("no-plan", "this file holds no plan");
                let error = error.help("write one step on each line, as `(action object ...)`");
                self.plan.errors.push(error.label(noise, "not a step"));
            }
            _ => {}
        }
        self.plan
    }
}
