//! The ways in which planners and people write the steps of a plan.

/// What a planner's log says just before a plan, in lower case.
const ANNOUNCEMENTS: [&str; 8] = [
    "ff: found legal plan",
    "ff: goal can be simplified to true",
    "found legal plan",
    "found plan:",
    "plan computed:",
    "solution found!",
    "solution found\n",
    "plan found with metric",
];

/// One piece of a plan file.
#[derive(Debug, PartialEq)]
pub enum Item<'t> {
    /// A step with its time or number. Its words are in [`Scanner::words`].
    Step { text: &'t str, stamp: Option<f64> },
    /// A line without parentheses around it, and without the cost that a log may append.
    Bare(&'t str),
    /// A planner's word that a plan follows.
    Announcement,
    /// Text that starts like a step and is not one, and what is wrong with it.
    Malformed(&'t str, &'static str),
}

/// Splits a plan file into items.
pub struct Scanner<'t> {
    rest: &'t str,
    /// The words of the last step or bare line.
    pub words: Vec<&'t str>,
}

impl<'t> Scanner<'t> {
    pub fn new(text: &'t str) -> Self {
        Self { rest: text, words: Vec::new() }
    }

    pub fn next_item(&mut self) -> Option<Item<'t>> {
        self.words.clear();
        loop {
            self.rest = self.rest.trim_start_matches(is_space);
            let (stamp, body) = stamp(self.rest);
            if body.starts_with('(') {
                self.rest = body;
                return Some(self.parenthesised(stamp));
            }
            let line = line(self.rest);
            self.rest = &self.rest[line.len()..];
            if line.is_empty() {
                return None;
            } else if announces(line) {
                return Some(Item::Announcement);
            } else if !line.starts_with(';') {
                return Some(self.unparenthesised(line));
            }
        }
    }

    fn parenthesised(&mut self, stamp: Option<f64>) -> Item<'t> {
        let start = self.rest;
        let mut rest = &start[1..];
        loop {
            let end = rest.find(['(', ')', ';']).unwrap_or(rest.len());
            self.words.extend(rest[..end].split(is_space).filter(|word| !word.is_empty()));
            rest = &rest[end..];
            match rest.as_bytes().first() {
                Some(b';') => rest = &rest[line(rest).len()..],
                Some(b')') => break,
                _ => return self.malformed("this step lacks its `)`, or has another `(` inside"),
            }
        }
        let text = &start[..start.len() - rest.len() + 1];
        rest = skip_blanks(&rest[1..]);
        if rest.starts_with('[') {
            let Some(end) =
                rest.find([']', '\n', '\r']).filter(|&end| rest[end..].starts_with(']'))
            else {
                return self.malformed("the duration after this step lacks its `]`");
            };
            rest = skip_blanks(&rest[end + 1..]);
        }
        if !(rest.is_empty() || self::stamp(rest).1.starts_with(['(', ';', '\n', '\r'])) {
            return self.malformed("only a comment or another step may follow a step on its line");
        } else if self.words.is_empty() {
            return self.malformed("this step names no action");
        }
        self.rest = rest;
        Item::Step { text, stamp }
    }

    fn unparenthesised(&mut self, line: &'t str) -> Item<'t> {
        let (stamp, body) = stamp(line.split(';').next().unwrap_or(line));
        let text = without_cost(body.trim_end());
        self.words.extend(text.split(is_punctuation).filter(|word| !word.is_empty()));
        match stamp {
            Some(_) if !self.words.is_empty() && !text.contains(['(', ')']) => {
                Item::Step { text, stamp }
            }
            Some(_) => Item::Malformed(line, "this numbered line is not a step"),
            None => Item::Bare(text),
        }
    }

    fn malformed(&mut self, reason: &'static str) -> Item<'t> {
        let line = line(self.rest);
        self.rest = &self.rest[line.len()..];
        Item::Malformed(line, reason)
    }
}

/// As in PDDL files. Those that were joined end to end have byte-order marks inside.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}' | '\u{1a}')
}

/// Characters that are never part of a name.
pub fn is_punctuation(c: char) -> bool {
    is_space(c) || "()[],`\"'".contains(c)
}

fn line(text: &str) -> &str {
    &text[..text.find(['\n', '\r']).unwrap_or(text.len())]
}

fn skip_blanks(text: &str) -> &str {
    text.trim_start_matches(|c: char| is_space(c) && c != '\n' && c != '\r')
}

/// Splits off `0:`, `0.000:`, `step 0:`, or a list's `1.` or `1)` before a parenthesis.
fn stamp(text: &str) -> (Option<f64>, &str) {
    let named = text.get(..4).is_some_and(|word| word.eq_ignore_ascii_case("step"));
    let rest = if named { skip_blanks(&text[4..]) } else { text };
    let after = rest.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    if after.len() == rest.len() {
        return (None, text);
    }
    let (number, after) = (&rest[..rest.len() - after.len()], skip_blanks(after));
    let marked = if number.ends_with('.') { Some(after) } else { after.strip_prefix(')') };
    let listed = marked.map(skip_blanks).filter(|body| body.starts_with('('));
    match (after.strip_prefix(':').or(listed), number.parse()) {
        (Some(body), Ok(stamp)) => (Some(stamp), skip_blanks(body)),
        _ => (None, text),
    }
}

/// Removes the `(2)` of `drive a b (2)`.
fn without_cost(text: &str) -> &str {
    match text.strip_suffix(')').and_then(|open| open.rsplit_once(" (")) {
        Some((step, cost)) if cost.parse::<f64>().is_ok() => step.trim_end(),
        _ => text,
    }
}

fn announces(line: &str) -> bool {
    let untimed = line.strip_prefix("[t=").and_then(|rest| rest.split_once(']'));
    let said = match untimed {
        Some((_, said)) => said.trim(),
        // A person's comment is no announcement, but these two are a planner's.
        None if line.starts_with(";;;;") || line.starts_with("; Plan found with metric") => {
            line.trim_start_matches(';').trim()
        }
        None => line.trim(),
    };
    let start: String = said.chars().chain(['\n']).take(40).collect();
    ANNOUNCEMENTS.iter().any(|words| start.to_ascii_lowercase().starts_with(words))
}
