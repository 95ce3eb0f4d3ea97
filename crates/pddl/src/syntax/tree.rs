//! The syntax tree of one window of a file.

use std::fmt;

use pest::Parser;

use super::tokens;
use crate::Span;
use crate::report::Quoted;

#[derive(pest_derive::Parser)]
#[grammar = "syntax/pddl.pest"]
struct Grammar;

/// pest's pairs as one array in preorder, with the text in lower case.
pub struct Tree<'a> {
    /// The whole file, as written.
    file: &'a str,
    window: Span,
    lower: String,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Entry {
    rule: Rule,
    /// Offsets in the window.
    start: u32,
    end: u32,
    /// The index after the last descendant.
    next: u32,
}

/// A place in a [`Tree`]. It is displayed as the user wrote it, in backquotes.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    tree: &'a Tree<'a>,
    index: u32,
}

impl<'a> Tree<'a> {
    /// Parses a `window` of `file` in which the parentheses balance.
    pub fn parse(rule: Rule, file: &'a str, window: Span) -> Self {
        let lower = file[window.range()].to_ascii_lowercase();
        let shortcut = if rule == Rule::names { plain_names(&lower) } else { None };
        let entries = shortcut.unwrap_or_else(|| entries(rule, &lower));
        Self { file, window, lower, entries }
    }

    /// The node whose children are the items of the window.
    pub fn root(&self) -> Node<'_> {
        Node { tree: self, index: 0 }
    }
}

fn entries(rule: Rule, text: &str) -> Vec<Entry> {
    let whole = Entry { rule, start: 0, end: text.len() as u32, next: 2 };
    // The rules match all balanced text, so only a lack of stack can stop them.
    let Ok(pairs) = Grammar::parse(rule, text) else {
        return vec![whole, Entry { rule: Rule::stray, ..whole }];
    };
    let events = pairs.tokens();
    let mut entries = Vec::with_capacity(events.len() / 2 + 1);
    entries.push(whole);
    let mut open = Vec::new();
    for event in events {
        match event {
            pest::Token::Start { rule: Rule::comment | Rule::EOI, .. }
            | pest::Token::End { rule: Rule::comment | Rule::EOI, .. } => {}
            pest::Token::Start { rule, pos } => {
                open.push(entries.len());
                entries.push(Entry { rule, start: pos.pos() as u32, end: 0, next: 0 });
            }
            pest::Token::End { pos, .. } => {
                let index = open.pop().expect("pest closes what it opens");
                entries[index].end = pos.pos() as u32;
                entries[index].next = entries.len() as u32;
            }
        }
    }
    entries[0].next = entries.len() as u32;
    entries
}

/// What the rule `names` gives for a list of ordinary names and types, several times as fast.
fn plain_names(text: &str) -> Option<Vec<Entry>> {
    let mut entries = vec![Entry { rule: Rule::names, start: 0, end: text.len() as u32, next: 0 }];
    let mut words = tokens(text, 0);
    while let Some(first) = words.next() {
        let name = if first.text == "-" { words.next()? } else { first };
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'_');
        if name.text.starts_with('-') || !name.text.bytes().all(is_plain) {
            return None;
        }
        let (end, index) = (name.end() as u32, entries.len() as u32);
        if first.start != name.start {
            entries.push(Entry {
                rule: Rule::of_type,
                start: first.start as u32,
                end,
                next: index + 2,
            });
        }
        let next = entries.len() as u32 + 1;
        entries.push(Entry { rule: Rule::name, start: name.start as u32, end, next });
    }
    entries[0].next = entries.len() as u32;
    Some(entries)
}

impl<'a> Node<'a> {
    fn entry(self) -> Entry {
        self.tree.entries[self.index as usize]
    }

    /// The rule that matched.
    pub fn rule(self) -> Rule {
        self.entry().rule
    }

    /// The text in lower case.
    pub fn text(self) -> &'a str {
        let Entry { start, end, .. } = self.entry();
        &self.tree.lower[start as usize..end as usize]
    }

    /// The text as written.
    pub fn written(self) -> &'a str {
        &self.tree.file[self.span().range()]
    }

    /// The place in the file.
    pub fn span(self) -> Span {
        let (Entry { start, end, .. }, window) = (self.entry(), self.tree.window);
        Span { file: window.file, start: window.start + start, end: window.start + end }
    }

    /// The nodes directly below.
    pub fn children(self) -> impl Iterator<Item = Node<'a>> + Clone {
        let end = self.entry().next;
        let within = move |index| (index < end).then_some(Node { index, ..self });
        std::iter::successors(within(self.index + 1), move |child| within(child.entry().next))
    }

    /// The first child of a rule that always has one, such as the name in an atom.
    pub fn head(self) -> Node<'a> {
        self.children().next().expect("the rule starts with a named part")
    }

    /// The first word, such as `not` in a negation, and its place.
    pub fn keyword(self) -> (&'a str, Span) {
        let span = self.span();
        tokens(self.text(), 0).find(|token| token.is_word()).map_or(("", span), |word| {
            let start = span.start + word.start as u32;
            (word.text, Span { start, end: start + word.text.len() as u32, ..span })
        })
    }

    /// The same text, read by another rule.
    pub fn reparse(self, rule: Rule) -> Tree<'a> {
        Tree::parse(rule, self.tree.file, self.span())
    }
}

impl fmt::Display for Node<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Quoted(self.written()).fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_shortcut_for_names_agrees_with_the_grammar() {
        let pieces =
            ["a", "b-1", "_", "7", "-", " ", " ", " - ", "\r\n", ";(c\n", "\u{a0}", "?", "é"];
        let mut random = fastrand::Rng::with_seed(1);
        let mut taken = 0;
        for _ in 0..5000 {
            let text: String = (0..8).map(|_| pieces[random.usize(..pieces.len())]).collect();
            if let Some(shortcut) = plain_names(&text) {
                assert_eq!(shortcut, entries(Rule::names, &text), "{text:?}");
                taken += 1;
            }
        }
        assert!(taken > 500);
    }
}
