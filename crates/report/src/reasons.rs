//! Why a task has no plan.

use askama::Template;
use askama::filters::HtmlSafe;
use shakey::{Explanation, Fix, Reason, Sources, Span};

use crate::text::{Listed, clip, sentence};

/// How many characters of a line are quoted on each side of the start of a place.
const QUOTED: usize = 60;

#[derive(Template)]
#[template(path = "reasons.html")]
pub struct Reasons {
    arguments: Vec<Argument>,
    /// What to change, and the plan that the problem then has.
    fixes: Vec<(String, Listed)>,
}

impl HtmlSafe for Reasons {}

struct Argument {
    premises: Vec<Premise>,
    /// Whether the premises clash with each other, rather than lead from one to the next.
    is_clash: bool,
    conclusion: String,
}

struct Premise {
    text: String,
    place: String,
    /// The line of the model: before the place, the place itself, and after it.
    quote: [String; 3],
}

impl Reasons {
    pub fn new(explanation: &Explanation, sources: &Sources) -> Self {
        let argument = |Reason { message, facts, notes }: &Reason| Argument {
            premises: notes.iter().map(|(span, text)| Premise::new(*span, text, sources)).collect(),
            is_clash: (2..=facts.len()).contains(&notes.len())
                && notes.iter().zip(facts).all(|((_, note), fact)| note.ends_with(fact)),
            conclusion: sentence(message),
        };
        let fix = |fix: &Fix| (sentence(&fix.to_string()), Listed::new(&fix.plan));
        Self {
            arguments: explanation.reasons.iter().map(argument).collect(),
            fixes: explanation.fixes.iter().map(fix).collect(),
        }
    }
}

impl Premise {
    fn new(span: Span, text: &str, sources: &Sources) -> Self {
        let (source, breaks) = (&sources[span.file], ['\r', '\n']);
        let (before, rest) = source.text.split_at(span.range().start);
        let before = &before[before.ceil_char_boundary(before.len().saturating_sub(QUOTED))..];
        let before = before.rsplit(breaks).next().unwrap_or_default();
        let rest = rest.split(breaks).next().unwrap_or_default();
        let (marked, after) = rest.split_at(rest.len().min(span.range().len()));
        Self {
            text: sentence(text),
            place: sentence(&format!("{}:{}", source.name, span.position(sources).line)),
            quote: [before.trim_start(), marked, after].map(|part| clip(part, QUOTED)),
        }
    }
}
