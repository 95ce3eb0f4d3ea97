//! Says why something is not a formula: unsupported, out of place, misspelt or undeclared.

use super::*;
use crate::report::Feature;

/// Where a formula stands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Condition,
    Effect,
    Init,
}

/// The operators that change a function.
pub const ASSIGNERS: [&str; 5] = ["increase", "decrease", "assign", "scale-up", "scale-down"];

/// The trajectory operators that are one word.
pub const MODALITIES: [&str; 5] =
    ["always", "sometime", "at-most-once", "sometime-before", "sometime-after"];

/// Other words that lead a list of formulas.
const EXTENSIONS: [&str; 3] = ["preference", "oneof", "probabilistic"];

const CONNECTIVES: [&str; 8] =
    ["and", "or", "not", "imply", "forall", "exists", "when", "increase"];

/// The unsupported feature that a list led by `head` belongs to.
pub fn feature(head: &str, place: Place) -> Option<Feature> {
    Some(match (head, place) {
        ("oneof" | "probabilistic" | "or" | "unknown", Place::Init) => Feature::Sensing,
        ("within" | "always-within" | "hold-during" | "hold-after", Place::Condition) => {
            Feature::TimedConstraints
        }
        _ => return None,
    })
}

/// What to write for a connective that has no meaning at `place`.
fn advice(head: &str, place: Place) -> Option<&'static str> {
    Some(match (head, place) {
        ("when" | "if" | "implies", Place::Condition) => "write `(imply CONDITION CONSEQUENCE)`",
        ("imply" | "if" | "implies", Place::Effect) => "write `(when CONDITION EFFECT)`",
        ("or", Place::Effect) => {
            "write one action for each choice, or `oneof` if the outcome is uncertain"
        }
        ("exists", Place::Effect) => "make the variable a parameter, or use `forall` with `when`",
        ("oneof" | "probabilistic", Place::Condition) => "alternatives are written `(or ...)`",
        (_, Place::Effect | Place::Init) if head == "preference" => {
            "a preference belongs in a goal, a precondition or `:constraints`"
        }
        (_, Place::Effect | Place::Init) if MODALITIES.contains(&head) => {
            "move it to `(:constraints ...)`"
        }
        (_, Place::Condition) if ASSIGNERS.contains(&head) => "move it to the `:effect`",
        (_, Place::Init) if ASSIGNERS.contains(&head) => "write `(= (FUNCTION ...) NUMBER)`",
        (_, Place::Init) if CONNECTIVES.contains(&head) => "list each true fact by itself",
        _ => return None,
    })
}

impl Place {
    fn name(self) -> &'static str {
        match self {
            Self::Condition => "a condition",
            Self::Effect => "an effect",
            Self::Init => "the initial state",
        }
    }

    /// What to write here instead of using the function `name` like a predicate.
    fn use_of_function(self, name: &str) -> String {
        match self {
            Self::Condition => {
                format!("a function is a number: compare it, as in `(> ({name} ...) 0)`")
            }
            Self::Effect => {
                format!("a function is a number: change it, as in `(assign ({name} ...) 1)`")
            }
            Self::Init => {
                format!("a function gets its value in `:init`, by `(= ({name} ...) NUMBER)`")
            }
        }
    }
}

impl Checker<'_> {
    /// Reports an `atom` or a `compound` whose head is no predicate.
    #[cold]
    pub(super) fn not_a_predicate(&mut self, node: Node, place: Place) {
        let head = node.head();
        let name = head.text();
        let holds_lists = node.children().any(|child| child.text().starts_with('('));
        if let Some(feature) = feature(name, place).filter(|_| holds_lists) {
            return self.report.unsupported(feature, head.span());
        }
        if self.is_timed(node, place) {
            return;
        }
        if let Some(help) = advice(name, place).filter(|_| holds_lists || name == "or") {
            let message = format!("{head} cannot be used in {}", place.name());
            let error = Diagnostic::error("misplaced-connective", message);
            return self.report.add(error.label(head.span(), "").help(help));
        }
        if syntax::is_infix(node.text()) {
            return self.unexpected(node, place.name());
        }
        if MODALITIES.contains(&name) || EXTENSIONS.contains(&name) {
            let message = format!("{head} must be followed by formulas in parentheses");
            return self
                .report
                .add(Diagnostic::error("missing-formula", message).label(node.span(), ""));
        }
        if self.report.is_new("predicate", name) {
            let mut error = self.undeclared_predicate(head, holds_lists);
            if self.function_ids.contains_key(name) {
                error = error.help(place.use_of_function(name));
            }
            self.report.add(error);
        }
    }

    pub(super) fn undeclared_predicate(&self, head: Node, holds_lists: bool) -> Diagnostic {
        let name = head.text();
        if let Some(meant) =
            did_you_mean(name, CONNECTIVES.into_iter().chain(ASSIGNERS).chain(EXTENSIONS))
                .filter(|_| holds_lists)
        {
            let error =
                Diagnostic::error("unknown-connective", format!("unknown connective {head}"));
            return error.label(head.span(), "").suggest(Some(meant));
        }
        let error =
            Diagnostic::error("undeclared-predicate", format!("undeclared predicate {head}"))
                .label(head.span(), "");
        let names = self.model.predicates.iter().map(|predicate| &*predicate.name);
        if let Some(&function) = self.function_ids.get(name) {
            error.label(self.model.functions[function].span, "it is declared as a function")
        } else if name == costs::TOTAL_COST {
            error.help("write `(increase (total-cost) 1)`, and `(= (total-cost) 0)` in `:init`")
        } else if let Some(meant) = did_you_mean(name, names) {
            let span = self.model.predicates[self.predicate_ids[meant]].span;
            error.label(span, "a similar name is declared here").suggest(Some(meant))
        } else if self.type_ids.contains_key(name) {
            error.help(format!("{head} is a type: write `- {name}` where a name is declared"))
        } else if self.object(name).is_some() {
            error.help(format!("{head} is an object; the predicate comes first in an atom"))
        } else {
            error.help("declare it in the domain's `(:predicates ...)`")
        }
    }

    /// Reports `(at 10 (...))`, `(at start (...))` and `(over all (...))`, and says if it did.
    pub(super) fn is_timed(&mut self, node: Node, place: Place) -> bool {
        if node.rule() != Rule::compound {
            return false;
        }
        let words: Vec<_> = node.children().take(4).map(Node::text).collect();
        match words[..] {
            [_, _, formula] if !formula.starts_with('(') => return false,
            ["at", time, _] if place == Place::Init && Number::parse(time).is_some() => {
                self.report.unsupported(Feature::TimedLiterals, node.span());
            }
            [first @ "at", second @ ("start" | "end"), _] | [first @ "over", second @ "all", _] => {
                let message =
                    format!("`{first} {second}` can be used only in a `:durative-action`");
                let error = Diagnostic::error("misplaced-connective", message);
                self.report.add(error.label(node.span(), "").help("keep only the formula inside"));
            }
            _ => return false,
        }
        true
    }

    /// Reports a `preference` or a trajectory operator inside an ordinary condition.
    #[cold]
    pub(super) fn misplaced_operator(&mut self, node: Node) {
        let (keyword, span) = node.keyword();
        let error = if node.rule() == Rule::preference {
            Diagnostic::error("misplaced-preference", "a preference cannot stand here").label(span, "").help(
                "only `and` and `forall` may enclose it, in a goal, a precondition or `:constraints`",
            )
        } else {
            let name = if keyword == "at" { "at end" } else { keyword };
            let message = format!("`{name}` cannot be used in a condition");
            Diagnostic::error("misplaced-constraint", message).label(node.head().span(), "").help(
                "it belongs in `(:constraints ...)`, inside nothing but `and`, `forall` and `preference`",
            )
        };
        self.report.add(error);
    }

    /// Reports a `stray` where `what` belongs. Only a bare word is told that it lacks parentheses.
    #[cold]
    pub(super) fn not_a_list(&mut self, node: Node, what: &str) {
        let hint = if node.text().starts_with('(') { "" } else { " in parentheses" };
        self.not_a_formula(node, &format!("{what}{hint}"));
    }

    /// Reports a `stray` where a list was `expected`.
    #[cold]
    pub(super) fn not_a_formula(&mut self, node: Node, expected: &str) {
        if self.report.is_full() {
            return;
        }
        let mut error = unexpected(node.written(), node.span(), expected);
        let (text, head) = (node.text(), node.keyword().0);
        let is_doubled = syntax::tokens(text, 0).nth(1).is_some_and(|second| second.is("("));
        let help = if is_doubled {
            Some("remove the outer parentheses, or start the list with `and`".into())
        } else if text.starts_with('(') && head.starts_with('?') {
            Some("the predicate or operator comes first: `(on ?x ?y)`, `(= ?x ?y)`".into())
        } else if text.starts_with('(') && matches!(head, "=" | "<" | ">" | "<=" | ">=") {
            let is_numeric = syntax::tokens(text, 0)
                .filter(|token| token.is_word())
                .nth(1)
                .is_some_and(|word| self.is_function(word.text));
            Some(String::from(match (is_numeric, self.role) {
                (true, Role::Domain) if head == "=" => {
                    "`=` only compares: to set a function, write `assign` in its place"
                }
                (true, Role::Domain) => {
                    "an effect changes a function with `assign`, `increase` or `decrease`"
                }
                (true, Role::Problem) => "give the function one value: `(= (FUNCTION ...) NUMBER)`",
                (false, _) => "a comparison is a condition, and cannot be made true",
            }))
        } else if text.starts_with('(') && matches!(head, "+" | "-" | "*" | "/") {
            Some("this is a number: compare it in a condition, or `assign` it in an effect".into())
        } else if matches!(text, "true" | "false") {
            Some("true is written `(and)`, and false `(or)`".into())
        } else if text.starts_with(char::is_alphabetic) {
            Some(format!("the name goes inside the parentheses: `({text} ...)`"))
        } else {
            None
        };
        error.help = error.help.or(help);
        self.reject(node, error);
    }
}
