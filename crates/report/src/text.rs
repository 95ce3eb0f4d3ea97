//! Texts of bounded size.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use unicode_width::UnicodeWidthStr;

const LONGEST_TERM: usize = 120;
const LONGEST_SENTENCE: usize = 600;
pub const MOST_LISTED: usize = 24;

/// The first few of some facts or actions.
#[derive(Template, Default)]
#[template(path = "listed.html")]
pub struct Listed {
    pub items: Vec<String>,
    pub more: usize,
}

impl HtmlSafe for Listed {}

impl Listed {
    pub fn new(all: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>) -> Self {
        Self::first(MOST_LISTED, all)
    }

    pub fn first(
        most: usize,
        all: impl IntoIterator<Item: AsRef<str>, IntoIter: ExactSizeIterator>,
    ) -> Self {
        let all = all.into_iter();
        let more = all.len().saturating_sub(most);
        Self { items: all.take(most).map(|text| term(text.as_ref())).collect(), more }
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// The items as lines, with one for those left out.
    pub fn lines(mut self) -> Vec<String> {
        self.items.extend((self.more > 0).then(|| format!("and {} more", self.more)));
        self.items
    }
}

/// A name, a fact or an action.
pub fn term(text: &str) -> String {
    clip(text, LONGEST_TERM)
}

pub fn sentence(text: &str) -> String {
    clip(text, LONGEST_SENTENCE)
}

pub fn clip(text: &str, longest: usize) -> String {
    match text.char_indices().nth(longest) {
        Some((end, _)) => shakey::printable(&text[..end]) + "…",
        None => shakey::printable(text),
    }
}

/// The width in pixels of `text` in the drawings' monospaced type.
pub fn width(text: &str) -> u32 {
    (text.width() * 17).div_ceil(2) as u32
}

/// `1,234,567`.
pub fn grouped(count: impl ToString) -> String {
    let digits = count.to_string().chars().collect_vec();
    digits.rchunks(3).rev().map(String::from_iter).join(",")
}

/// `1 step`, `2 steps`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count), if count == 1 { "" } else { "s" })
}
