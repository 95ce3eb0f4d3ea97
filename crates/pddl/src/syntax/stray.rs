//! Words a complaint about text that fits no rule, and recognises habits from other languages.

use super::{ACTION_KEYS, tokens};
use crate::report::Quoted;
use crate::{Diagnostic, Span};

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
    Diagnostic { help: advice(text).map(String::from), ..diagnostic }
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
            head if head.is("==") => "equality is written with a single `=`",
            head if head.is_any(&["=>", "->"]) => "implication is written `(imply (...) (...))`",
            head if head.is_any(&ACTION_KEYS) => {
                "the parts of an action take no `(` before the key"
            }
            head if head.is_word() && !head.is("?") => return advice(head.text),
            _ => return None,
        },
        _ => return None,
    })
}
