//! What a plan does about each constraint and preference.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use shakey::{Model, Violation};
use shakey_validate::{Breach, Course, Moment, constraint_text};

use crate::text::{grouped, sentence, term};

const MOST_ROWS: usize = 60;

#[derive(Template)]
#[template(path = "fates.html")]
pub struct Fates {
    /// The name, the count and the cost of each violated preference; the dearest first.
    costs: Vec<[String; 3]>,
    /// Broken constraints, then violated preferences, then the rest.
    rows: Vec<Row>,
    is_cut_short: bool,
}

impl HtmlSafe for Fates {}

struct Row {
    text: String,
    fate: String,
    tone: &'static str,
    reason: String,
}

impl Fates {
    /// `None` if there is nothing to tell. The plan has this many `steps`.
    pub fn new(
        model: &Model,
        course: &Course,
        steps: usize,
        violations: &[Violation],
    ) -> Option<Self> {
        let all = model.constraints.iter().zip(&course.fates);
        let is_over = course.length == steps
            && all.clone().all(|(it, fate)| {
                it.preference.is_some() || fate.as_ref().is_none_or(|it| it.moment == Moment::End)
            });
        let all = all.sorted_by_key(|(it, fate)| (fate.is_none(), it.preference.is_some()));
        let rows = all.take(MOST_ROWS).map(|(constraint, fate)| {
            let text = sentence(&constraint_text(model, constraint));
            Row::new(text, constraint.preference.is_some(), fate.as_ref(), is_over)
        });
        let dearest = violations.iter().sorted_by_key(|it| std::cmp::Reverse(it.cost));
        let costs = dearest.take(MOST_ROWS).map(|Violation { name, count, cost }| {
            [
                term(if name.is_empty() { "without a name" } else { name }),
                grouped(count),
                cost.to_string(),
            ]
        });
        let is_cut_short = model.constraints.len().max(violations.len()) > MOST_ROWS;
        let fates = Self { costs: costs.collect(), rows: rows.collect(), is_cut_short };
        (fates.costs.len() + fates.rows.len() > 0).then_some(fates)
    }

    pub fn omission(&self) -> Option<String> {
        let text = || {
            format!(
                "Only {MOST_ROWS} constraints and preferences are listed, the failed ones first."
            )
        };
        self.is_cut_short.then(text)
    }
}

impl Row {
    fn new(text: String, is_soft: bool, breach: Option<&Breach>, is_over: bool) -> Self {
        let Some(Breach { moment, reason, .. }) = breach else {
            let (fate, tone) =
                if is_over { ("satisfied", "good") } else { ("not broken so far", "") };
            return Self { text, fate: fate.into(), tone, reason: String::new() };
        };
        let (word, tone) = if is_soft { ("violated", "warning") } else { ("broken", "bad") };
        let fate = match moment {
            Moment::Start => format!("{word} at the start"),
            Moment::After(index) => format!("{word} by step {}", index + 1),
            Moment::End => format!("{word} at the end"),
        };
        Self { text, fate, tone, reason: sentence(reason) }
    }
}
