//! Says where a parenthesis is most likely missing or superfluous.
//!
//! Counting only shows that a segment is unbalanced. The place comes from the shape of PDDL (an
//! atom holds no list, `not` has one operand), failing that from the indentation, and failing that
//! it is the end of the segment.

use super::{Token, tokens};
use crate::report::Quoted;
use crate::{Diagnostic, MAX_FORMULA_BYTES, Span};

/// Blames a `segment` that starts at `depth` and leaves `surplus` parentheses too many open.
pub fn blame(text: &str, segment: Span, depth: isize, surplus: isize) -> Diagnostic {
    let text = &text[..segment.end as usize];
    if surplus > 0 {
        unclosed(text, segment, surplus)
    } else {
        overclosed(text, segment, depth, surplus)
    }
}

/// A list that is still open.
#[derive(Clone, Copy)]
struct List<'a> {
    open: Token<'a>,
    head: Option<Token<'a>>,
    /// The number of lists directly inside it so far.
    lists: usize,
    /// The indentation of its line, and whether it starts that line.
    indent: (usize, bool),
}

impl List<'_> {
    fn is_any(&self, heads: &[&str]) -> bool {
        self.head.is_some_and(|head| head.is_any(heads))
    }

    /// Whether the list cannot take another list.
    fn is_complete(&self) -> bool {
        const OPEN_ENDED: [&str; 24] = [
            "and",
            "or",
            "define",
            "oneof",
            "probabilistic",
            "preference",
            "increase",
            "decrease",
            "assign",
            "scale-up",
            "scale-down",
            "always",
            "sometime",
            "at-most-once",
            "within",
            "sometime-after",
            "sometime-before",
            "over",
            "+",
            "-",
            "*",
            "/",
            "<",
            ">",
        ];
        if self.is_any(&["not", ":goal", ":metric"]) {
            self.lists >= 1
        } else if self.is_any(&["when", "imply", "forall", "exists", "=", "<=", ">="]) {
            self.lists >= 2
        } else {
            self.head.is_some_and(|head| !head.text.starts_with(':')) && !self.is_any(&OPEN_ENDED)
        }
    }

    /// Whether a line that starts with `token` at `indent` looks as if the list had ended.
    fn is_left_by(&self, token: Token, indent: usize) -> bool {
        let (own, starts_line) = self.indent;
        let is_section = self.head.is_some_and(|head| head.text.starts_with(':'));
        let is_sibling = token.is("(") && indent == own && starts_line && !is_section;
        indent < own || is_sibling
    }
}

fn unclosed(text: &str, segment: Span, surplus: isize) -> Diagnostic {
    let mut open: Vec<List> = Vec::new();
    let (mut by_shape, mut by_indent) = (None, None);
    let mut previous = Token { text: "", start: segment.start as usize };
    let mut indent = indentation(text, previous.start).unwrap_or(0);
    for token in tokens(text, previous.start) {
        let starts_line = indentation(text, token.start);
        indent = starts_line.unwrap_or(indent);
        if let Some(list) = open.last_mut() {
            if previous.is("(") && token.is_word() {
                list.head = Some(token);
            }
            let is_nested = previous.is_any(&["-", "start", "end"]);
            if token.is("(") && !is_nested && list.is_complete() {
                by_shape = Some((*list, previous));
                break;
            }
            if starts_line.is_some() && list.is_left_by(token, indent) {
                by_indent = by_indent.or(Some((*list, previous)));
            }
            list.lists += usize::from(token.is("("));
        }
        if token.is("(") {
            let indent = (indent, starts_line.is_some());
            open.push(List { open: token, head: None, lists: 0, indent });
        } else if token.is(")") {
            open.pop();
        }
        previous = token;
    }
    let at_end = open.last().map(|&list| (list, previous));
    let (list, last) = by_shape.or(by_indent).or(at_end).unzip();
    let end = last.unwrap_or(previous).end();
    let opening = list.map(|list| list.open.start..list.head.unwrap_or(list.open).end());
    let what = match &opening {
        Some(range) => Quoted(&text[range.clone()]).to_string(),
        None if text[segment.range()].starts_with(':') => "the action or the `(define`".into(),
        None => "`(define`".into(),
    };
    let mut diagnostic =
        Diagnostic::error("missing-parenthesis", format!("missing `)` to close {what}"))
            .label(Span::new(segment.file, end..end), "it probably belongs here");
    if let Some(range) = opening {
        diagnostic = diagnostic.label(Span::new(segment.file, range), "opened here");
    }
    if surplus > 1 {
        diagnostic = diagnostic.help(format!("{surplus} closing parentheses are missing in all"));
    }
    diagnostic
}

fn overclosed(text: &str, segment: Span, start_depth: isize, surplus: isize) -> Diagnostic {
    const HOLD_ONLY_LISTS: [&str; 9] =
        ["and", "or", "not", "when", "imply", "forall", "exists", ":init", ":predicates"];
    let span = |token: Token| Span::new(segment.file, token.range());
    let all = || tokens(text, segment.start as usize);
    // A goal or a part of an action holds one formula, which ends one level above its section.
    let is_formula = start_depth == 2 || all().nth(1).is_some_and(|head| head.is(":goal"));
    let floor = if is_formula { 2 } else { 1 };
    let mut heads: Vec<Token> = Vec::new();
    let mut depth = start_depth;
    let mut previous = Token { text: "", start: 0 };
    let mut closers = Vec::new();
    for token in all().take(MAX_FORMULA_BYTES) {
        let wants_list = match heads.last() {
            Some(head) => head.is_any(&HOLD_ONLY_LISTS) || head.is(":goal"),
            None => previous.is_any(&super::ACTION_KEYS),
        };
        if token.is_word() && previous.is("(") {
            heads.pop();
            heads.push(token);
        } else if token.is_word() && wants_list {
            let message = format!("missing `(` before {}", Quoted(token.text));
            return Diagnostic::error("missing-parenthesis", message)
                .label(span(token), "it probably belongs before this");
        } else if token.is(")") {
            heads.pop();
            depth -= 1;
            closers.push(token);
        } else if previous.is(")") && (1..=floor).contains(&depth) && start_depth > 0 {
            return Diagnostic::error("extra-parenthesis", "one `)` too many ends the list early")
                .label(span(previous), "this one is probably not wanted")
                .label(span(token), "so this is left outside");
        } else if depth > 0 {
            closers.clear();
        }
        if token.is("(") {
            heads.push(token);
            depth += 1;
        }
        previous = token;
    }
    let count = surplus.unsigned_abs();
    let extra =
        closers[closers.len().saturating_sub(count)..].first().map_or(segment, |&t| span(t));
    let message = match count {
        1 => "one `)` too many".into(),
        _ => format!("{count} closing parentheses too many"),
    };
    Diagnostic::error("extra-parenthesis", message).label(extra, "this one is probably not wanted")
}

/// The width of the blank space before `offset`, if nothing else precedes it on its line.
fn indentation(text: &str, offset: usize) -> Option<usize> {
    let before = text[..offset].trim_end_matches([' ', '\t', '\u{a0}']);
    let width = text[before.len()..offset].chars().map(|c| if c == '\t' { 4 } else { 1 }).sum();
    (before.is_empty() || before.ends_with(['\n', '\r'])).then_some(width)
}
