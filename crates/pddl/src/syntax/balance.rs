//! Says where a parenthesis is most likely missing or superfluous.
//!
//! Counting only shows that a segment is unbalanced. The place comes from the shape of PDDL (an
//! atom holds no list, `not` has one operand), failing that from the indentation, and failing that
//! it is the end of the segment.

use shakey_budget::{Budget, Stop};

use super::{Token, tokens};
use crate::report::Quoted;
use crate::{Diagnostic, Span};

/// The text between two landmarks, whose parentheses do not add up.
pub struct Imbalance {
    pub segment: Span,
    /// The offsets of the lists that are open at its start.
    pub outer: Vec<usize>,
    /// The depth at its end.
    pub depth: isize,
    /// The depth at which it should end.
    pub expected: isize,
}

impl Imbalance {
    /// The error, at its likeliest place in `text`.
    pub fn locate(&self, text: &str, budget: &mut Budget) -> Result<Diagnostic, Stop> {
        let text = &text[..self.segment.end as usize];
        if self.depth > self.expected {
            unclosed(text, self, budget)
        } else {
            overclosed(text, self, budget)
        }
    }
}

/// A list that is still open.
#[derive(Clone, Copy)]
struct List<'a> {
    open: Token<'a>,
    head: Option<Token<'a>>,
    /// The number of its operands so far.
    operands: usize,
    /// The indentation of its line, and whether it starts that line.
    indent: (usize, bool),
}

impl List<'_> {
    fn is_any(&self, heads: &[&str]) -> bool {
        self.head.is_some_and(|head| head.is_any(heads))
    }

    /// Whether the list cannot take another list.
    fn is_complete(&self) -> bool {
        const OPEN_ENDED: [&str; 9] =
            ["and", "or", "define", "oneof", "probabilistic", "within", "over", "+", "*"];
        const UNARY: [&str; 5] = ["not", ":goal", "always", "sometime", "at-most-once"];
        const BINARY: [&str; 20] = [
            "when",
            "imply",
            "forall",
            "exists",
            "=",
            "<",
            ">",
            "<=",
            ">=",
            "-",
            "/",
            "increase",
            "decrease",
            "assign",
            "scale-up",
            "scale-down",
            "preference",
            "sometime-after",
            "sometime-before",
            ":metric",
        ];
        if self.is_any(&UNARY) {
            self.operands >= 1
        } else if self.is_any(&BINARY) {
            self.operands >= 2
        } else {
            self.head.is_some_and(|head| !head.text.starts_with(':')) && !self.is_any(&OPEN_ENDED)
        }
    }

    /// Whether a line that starts with `token` at `indent` looks as if the list had ended.
    fn is_left_by(&self, token: Token, indent: usize) -> bool {
        let (own, starts_line) = self.indent;
        let is_section = self.head.is_some_and(|head| head.text.starts_with(':'));
        let is_item = (starts_line && !is_section) || self.is_any(&["="]);
        let is_sibling = token.is("(") && indent == own && is_item;
        indent < own || is_sibling
    }
}

fn unclosed(text: &str, imbalance: &Imbalance, budget: &mut Budget) -> Result<Diagnostic, Stop> {
    let Imbalance { segment, outer, depth, expected } = imbalance;
    let enclosing = |&start: &usize| {
        let (open, head) = (Token { text: "(", start }, tokens(text, start).nth(1));
        List { open, head, operands: 0, indent: (indentation(text, start).unwrap_or(0), false) }
    };
    let mut open: Vec<List> = outer.iter().map(enclosing).collect();
    let (mut by_shape, mut by_indent) = (None, None);
    let mut previous = Token { text: "", start: segment.start as usize };
    let mut indent = indentation(text, previous.start).unwrap_or(0);
    for token in tokens(text, previous.start) {
        budget.tick(100)?;
        let starts_line = indentation(text, token.start);
        indent = starts_line.unwrap_or(indent);
        if let Some(list) = open.last_mut() {
            if previous.is("(") && token.is_word() {
                list.head = Some(token);
            }
            if token.is("(") && previous.is("(") {
                let span = Span::new(segment.file, previous.range());
                let diagnostic = Diagnostic::error("extra-parenthesis", "one `(` too many");
                return Ok(diagnostic.label(span, "this one is probably not wanted"));
            }
            let is_nested = previous.is_any(&["-", "start", "end"]);
            if token.is("(") && !is_nested && list.is_complete() {
                // The indentation may have shown the end of this very list sooner.
                let sooner = by_indent.filter(|(left, _): &(List, _)| left.open == list.open);
                by_shape = sooner.or(Some((*list, previous)));
                break;
            }
            if starts_line.is_some() && list.is_left_by(token, indent) {
                by_indent = by_indent.or(Some((*list, previous)));
            }
            list.operands += usize::from(token.is("(") || (token.is_word() && !previous.is("(")));
        }
        if token.is("(") {
            let indent = (indent, starts_line.is_some());
            open.push(List { open: token, head: None, operands: 0, indent });
        } else if token.is(")") {
            open.pop();
        }
        previous = token;
    }
    let at_end = open.last().map(|&list| (list, previous));
    // Recovery from an earlier error may have assumed a parenthesis that the text lacks.
    let Some((list, last)) = by_shape.or(by_indent).or(at_end) else {
        let end = Span::new(segment.file, previous.end()..previous.end());
        let diagnostic = Diagnostic::error("missing-parenthesis", "missing `)`");
        return Ok(diagnostic.label(end, "it probably belongs here"));
    };
    let opening = list.open.start..list.head.unwrap_or(list.open).end();
    let message = format!("missing `)` to close {}", Quoted(&text[opening.clone()]));
    let diagnostic = Diagnostic::error("missing-parenthesis", message)
        .label(Span::new(segment.file, last.end()..last.end()), "it probably belongs here")
        .label(Span::new(segment.file, opening), "opened here");
    Ok(match depth - expected {
        1 => diagnostic,
        count => diagnostic.help(format!("{count} closing parentheses are missing in all")),
    })
}

fn overclosed(text: &str, imbalance: &Imbalance, budget: &mut Budget) -> Result<Diagnostic, Stop> {
    const HOLD_ONLY_LISTS: [&str; 10] =
        ["and", "or", "not", "when", "imply", "forall", "exists", ":init", ":goal", ":predicates"];
    let &Imbalance { segment, expected, .. } = imbalance;
    let mut depth = imbalance.outer.len() as isize;
    let span = |token: Token| Span::new(segment.file, token.range());
    let all = tokens(text, segment.start as usize);
    // A goal or a part of an action holds one formula, which ends one level inside its section.
    let is_formula = depth == 2 || all.clone().nth(1).is_some_and(|head| head.is(":goal"));
    let floor = if is_formula { 2 } else { depth };
    let mut heads: Vec<Token> = Vec::new();
    let mut previous = Token { text: "", start: 0 };
    let (mut extra, mut doubled) = (None, None);
    for token in all {
        budget.tick(50)?;
        let wants_list = match heads.last() {
            Some(head) => head.is_any(&HOLD_ONLY_LISTS),
            None => previous.is_any(&super::ACTION_KEYS),
        };
        if token.is_word() && previous.is("(") {
            heads.pop();
            heads.push(token);
        } else if token.is_word() && (wants_list || token.is_any(&["and", "not"])) {
            let message = format!("missing `(` before {}", Quoted(token.text));
            return Ok(Diagnostic::error("missing-parenthesis", message)
                .label(span(token), "it probably belongs before this"));
        } else if token.is(")") {
            heads.pop();
            depth -= 1;
            // A closer that starts a line is usually right where it is.
            let is_deliberate = indentation(text, token.start).is_some();
            if !is_deliberate && previous.is(")") {
                doubled = Some(span(token));
            }
            if depth < expected {
                let is_last = is_deliberate && indentation(text, previous.start).is_none();
                extra = extra.or(doubled.filter(|_| is_last)).or(Some(span(token)));
            }
        } else if previous.is(")") && (1..=floor).contains(&depth) {
            return Ok(Diagnostic::error(
                "extra-parenthesis",
                "one `)` too many ends a list early",
            )
            .label(span(previous), "this one is probably not wanted")
            .label(span(token), "so this is left outside"));
        }
        if token.is("(") {
            heads.push(token);
            depth += 1;
        }
        previous = token;
    }
    let message = match expected - imbalance.depth {
        1 => "one `)` too many".into(),
        count => format!("{count} closing parentheses too many"),
    };
    let label = "this one is probably not wanted";
    Ok(Diagnostic::error("extra-parenthesis", message).label(extra.unwrap_or(segment), label))
}

/// The width of the blank space before `offset`, if nothing else precedes it on its line.
fn indentation(text: &str, offset: usize) -> Option<usize> {
    let before = text[..offset].trim_end_matches([' ', '\t', '\u{a0}']);
    let width = text[before.len()..offset].chars().map(|c| if c == '\t' { 4 } else { 1 }).sum();
    (before.is_empty() || before.ends_with(['\n', '\r'])).then_some(width)
}
