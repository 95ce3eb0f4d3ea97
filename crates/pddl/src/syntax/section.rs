//! The outline of a file: definitions and their sections.

use std::fmt;

use super::tokens;
use crate::report::Feature;
use crate::{Sources, Span};

/// One `(define ...)`.
#[derive(Debug)]
pub struct Definition {
    /// `None` if the header is unreadable.
    pub role: Option<Role>,
    pub name: String,
    /// The place of `(domain NAME)` or `(problem NAME)`.
    pub header: Span,
    pub sections: Vec<Section>,
    /// False if declarations may have been lost, so that checking would report false errors.
    pub is_sound: bool,
}

/// What a definition defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    Domain,
    Problem,
}

/// One `(:keyword ...)` of a definition.
#[derive(Debug)]
pub struct Section {
    pub kind: Kind,
    pub keyword: Span,
    /// From the keyword to the end of the last item.
    pub body: Span,
    /// False if the parentheses do not balance.
    pub is_sound: bool,
    /// The number of items in the body, and in the lists directly inside it, without `- type`.
    pub items: [usize; 2],
    /// The gaps at which to cut the body into windows, and likewise the lists directly inside it.
    pub(super) cuts: [Vec<Span>; 2],
}

/// What a section holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Requirements,
    Types,
    Constants,
    Predicates,
    Functions,
    Action,
    Derived,
    Domain,
    Objects,
    Init,
    Goal,
    Constraints,
    Metric,
    GoalReward,
    /// A hint on the length of a plan, which has no bearing on its validity.
    Length,
    Unsupported(Feature),
    Unknown,
}

/// The keyword of each kind of section.
pub const KEYWORDS: [(&str, Kind); 28] = [
    (":action", Kind::Action),
    (":derived", Kind::Derived),
    (":requirements", Kind::Requirements),
    (":types", Kind::Types),
    (":constants", Kind::Constants),
    (":predicates", Kind::Predicates),
    (":functions", Kind::Functions),
    (":domain", Kind::Domain),
    (":objects", Kind::Objects),
    (":init", Kind::Init),
    (":goal", Kind::Goal),
    (":metric", Kind::Metric),
    (":length", Kind::Length),
    (":constraints", Kind::Constraints),
    (":durative-action", Kind::Unsupported(Feature::DurativeActions)),
    (":process", Kind::Unsupported(Feature::Processes)),
    (":event", Kind::Unsupported(Feature::Processes)),
    (":task", Kind::Unsupported(Feature::Hierarchies)),
    (":method", Kind::Unsupported(Feature::Hierarchies)),
    (":htn", Kind::Unsupported(Feature::Hierarchies)),
    (":goal-reward", Kind::GoalReward),
    (":sensor", Kind::Unsupported(Feature::Sensing)),
    (":axiom", Kind::Unsupported(Feature::Obsolete)),
    (":extends", Kind::Unsupported(Feature::Obsolete)),
    (":timeless", Kind::Unsupported(Feature::Obsolete)),
    (":safety", Kind::Unsupported(Feature::Obsolete)),
    (":situation", Kind::Unsupported(Feature::Obsolete)),
    (":domain-variables", Kind::Unsupported(Feature::Obsolete)),
];

/// The keywords that introduce the parts of an action.
pub const ACTION_KEYS: [&str; 3] = [":parameters", ":precondition", ":effect"];

impl Kind {
    /// The kind that `keyword` introduces, in any letter case.
    pub fn of(keyword: &str) -> Option<Self> {
        KEYWORDS.iter().find(|(word, _)| word.eq_ignore_ascii_case(keyword)).map(|entry| entry.1)
    }

    /// Where such a section belongs, if only in one kind of definition.
    pub fn role(self) -> Option<Role> {
        use Kind::*;
        match self {
            Types | Constants | Predicates | Functions | Action | Derived => Some(Role::Domain),
            Domain | Objects | Init | Goal | Metric | GoalReward | Length => Some(Role::Problem),
            Requirements | Constraints | Unsupported(_) | Unknown => None,
        }
    }

    /// Whether other sections may depend on such a section.
    pub fn may_declare(self) -> bool {
        use Kind::*;
        matches!(self, Types | Constants | Predicates | Functions | Objects | Unknown)
    }
}

impl Definition {
    /// The sections of one kind that can be parsed.
    pub fn sections(&self, kind: Kind) -> impl Iterator<Item = &Section> {
        self.sections.iter().filter(move |section| section.kind == kind && section.is_sound)
    }
}

impl Section {
    /// The body in pieces that are quick to parse, each made of whole items.
    pub fn windows(&self) -> Vec<Span> {
        cut(self.body, &self.cuts[0])
    }

    /// For a long body that is a single `(and ...)`, the windows of the conjuncts.
    pub fn conjunct_windows(&self, sources: &Sources) -> Option<Vec<Span>> {
        if self.items[0] != 1 || self.cuts[1].is_empty() {
            return None;
        }
        let text = &sources[self.body.file].text[..self.body.end as usize];
        let mut head = tokens(text, self.body.start as usize);
        head.next().filter(|token| token.is("("))?;
        let start = head.next().filter(|token| token.is("and"))?.end();
        let inside = Span::new(self.body.file, start..text.len() - 1);
        text.ends_with(')').then(|| cut(inside, &self.cuts[1]))
    }
}

fn cut(whole: Span, gaps: &[Span]) -> Vec<Span> {
    let gaps = gaps.iter().filter(|gap| gap.start >= whole.start);
    let starts = [whole.start].into_iter().chain(gaps.clone().map(|gap| gap.end));
    let ends = gaps.map(|gap| gap.start).chain([whole.end]);
    starts.zip(ends).map(|(start, end)| Span { start, end, ..whole }).collect()
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Domain { "domain" } else { "problem" })
    }
}
