//! Words a complaint about text that fits no rule, and recognises habits from other languages.

use super::{ACTION_KEYS, tokens};
use crate::report::Quoted;
use crate::{Diagnostic, Number, Span};

/// An error for `text` at `span`, where `expected` should be.
pub fn unexpected(text: &str, span: Span, expected: &str) -> Diagnostic {
    if text.starts_with("```") || text.starts_with("~~~") {
        return Diagnostic::error("markdown-fence", "a Markdown code fence is not part of PDDL")
            .label(span, "")
            .help("remove this line, and any text around the code");
    }
    let found = match text.chars().next() {
        Some(c) if !c.is_ascii_graphic() && !c.is_alphanumeric() => {
            format!("{} (U+{:04X})", Quoted(text), u32::from(c))
        }
        _ => Quoted(text).to_string(),
    };
    let message = format!("expected {expected}, found {found}");
    let diagnostic = Diagnostic::error("unexpected-text", message).label(span, "");
    let help =
        prefix_form(text).map(|form| format!("the operator comes first: write {}", Quoted(&form)));
    Diagnostic { help: help.or(advice(text).map(String::from)), ..diagnostic }
}

/// Whether `text` has an operator between two operands, as in `((fuel) > 3)` or `1/3`.
pub fn is_infix(text: &str) -> bool {
    prefix_form(text).is_some()
}

/// What PDDL has for such a text.
fn prefix_form(text: &str) -> Option<String> {
    const LONGEST: usize = 1000;
    if let Some((above, below)) = text.split_once('/')
        && Number::parse(above).and(Number::parse(below)).is_some()
    {
        return Some(format!("(/ {above} {below})"));
    }
    let inside = text.strip_prefix('(')?.strip_suffix(')').filter(|_| text.len() < LONGEST)?;
    let mut depth = 0;
    let mut outer = tokens(inside, 0).filter(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        depth == 0
    });
    let (_, operator, _) = (outer.next()?, outer.next()?, outer.next()?);
    let keyword = match operator.text {
        "<" | "<=" | "=" | ">=" | ">" | "+" | "-" | "*" | "/" => operator.text,
        "==" => "=",
        "+=" => "increase",
        "-=" => "decrease",
        ":=" => "assign",
        _ => return None,
    };
    let (left, right) = (inside[..operator.start].trim(), inside[operator.end()..].trim());
    // `(name - type)` is a declaration.
    let is_name = |side: &str| !side.starts_with('(') && Number::parse(side).is_none();
    let is_typed = keyword == "-" && is_name(left) && (is_name(right) || left.starts_with('?'));
    (outer.next().is_none() && !is_typed).then(|| format!("({keyword} {left} {right})"))
}

fn advice(text: &str) -> Option<&'static str> {
    if text.starts_with("{\\rtf") {
        return Some("this is rich text: save the file as plain text");
    }
    if text == "?" {
        return Some("write the name of a variable directly after its `?`");
    }
    Some(match text.chars().next()? {
        ',' if text[1..].starts_with(|c: char| c.is_ascii_digit()) => {
            "decimals take a point, and items are separated by spaces"
        }
        ',' => "PDDL separates items with spaces, not commas",
        '#' | '/' | '%' => "a comment starts with `;`",
        '"' | '\'' | '\u{2018}'..='\u{201f}' => "names take no quotes, and cannot contain spaces",
        '[' | ']' | '{' | '}' | '\u{ff08}' | '\u{ff09}' => "PDDL uses only plain `(` and `)`",
        '\u{2010}'..='\u{2015}' | '\u{2212}' => "this is a typographic dash: type a plain `-`",
        '\u{fffd}' => "the file is not in UTF-8: save it so, or keep such letters to comments",
        '!' | '~' | '\u{ac}' => "negation is written `(not (...))`",
        '&' | '\u{2227}' => "conjunction is written `(and (...) (...))`",
        '|' | '\u{2228}' => "disjunction is written `(or (...) (...))`",
        c if c.is_control() => "remove this invisible control character",
        '(' => match tokens(text, 1).next()? {
            head if head.is_any(&["!=", "<>", "/="]) => "inequality is written `(not (= ?x ?y))`",
            head if head.is("+=") => "write `increase`",
            head if head.is("-=") => "write `decrease`",
            head if head.is(":=") => "write `assign`",
            head if head.is_any(&["^", "**", "%"]) => {
                "PDDL computes only with `+`, `-`, `*` and `/`"
            }
            head if head.is("=<") => "at most is written `<=`",
            head if head.is("==") => "equality is written with a single `=`",
            head if head.is_any(&["=>", "->"]) => {
                "implication is written `(imply (...) (...))`, and at least `>=`"
            }
            head if head.is_any(&ACTION_KEYS) => {
                "the parts of an action take no `(` before the key"
            }
            head if head.is_word() && !head.is("?") => return advice(head.text),
            _ => return None,
        },
        _ => return None,
    })
}
