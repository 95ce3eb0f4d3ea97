//! Finds the definitions and sections of a file in one scan.
//!
//! Some tokens are landmarks with a known depth: `(define` stands at depth 0, `(:section` at 1 and
//! the keys of an action at 2. Any other depth there means that the segment since the previous
//! landmark is unbalanced. The scan blames that segment, resets the depth and carries on.

use shakey_budget::{Budget, Stop};

use super::balance::Imbalance;
use super::section::KEYWORDS;
use super::{ACTION_KEYS, Definition, Kind, Role, Rule, Section, Token, Tree};
use super::{tokens, unexpected};
use crate::report::{Quoted, Report};
use crate::{Diagnostic, FileId, MAX_FILE_BYTES, MAX_NESTING, Span, did_you_mean};

/// The size of a window, at which pest's pairs still fit in the cache.
const WINDOW: usize = 16 << 10;

/// The definitions in a file. If there is none, an error has been reported.
pub fn outline(
    file: FileId,
    text: &str,
    report: &mut Report,
    budget: &mut Budget,
) -> Result<Vec<Definition>, Stop> {
    let start = Span::new(file, 0..0);
    if text.len() > MAX_FILE_BYTES {
        report.limit(start, format!("the file is larger than {} MiB", MAX_FILE_BYTES >> 20));
        return Ok(Vec::new());
    }
    if tokens(text, 0).take(100).any(|token| token.text.contains('\0')) {
        let diagnostic = Diagnostic::error("binary-file", "this is not a text file");
        let help = "save PDDL as plain text in UTF-8; UTF-16 needs its byte-order mark";
        report.add(diagnostic.label(start, "it contains zero bytes").help(help));
        return Ok(Vec::new());
    }
    let mut scan = Scan::new(file, text);
    let is_complete = scan.run(budget)?;
    for imbalance in &scan.imbalances {
        scan.findings.push(imbalance.locate(text, budget)?);
    }
    if !is_complete {
        scan.definitions.clear();
    }
    if scan.definitions.is_empty() && scan.findings.is_empty() {
        let diagnostic = Diagnostic::error("empty-file", "the file is empty: it defines nothing");
        report.add(diagnostic.label(start, "expected `(define ...)`"));
    }
    scan.findings.into_iter().for_each(|finding| report.add(finding));
    Ok(scan.definitions)
}

struct Scan<'a> {
    file: FileId,
    text: &'a str,
    definitions: Vec<Definition>,
    findings: Vec<Diagnostic>,
    imbalances: Vec<Imbalance>,
    depth: isize,
    /// The offset and depth of the last landmark.
    landmark: (usize, isize),
    /// The offsets of the parentheses that open the current definition and section.
    outer: [usize; 2],
    /// The first token since then that stands outside every section, and its depth.
    stray: Option<(Token<'a>, isize)>,
    /// The section being read. It joins its definition at the next landmark that is no key.
    section: Option<Section>,
    /// The last window boundary at depths 2 and 3.
    last_cuts: [usize; 2],
}

impl<'a> Scan<'a> {
    fn new(file: FileId, text: &'a str) -> Self {
        Self {
            file,
            text,
            definitions: Vec::new(),
            findings: Vec::new(),
            imbalances: Vec::new(),
            depth: 0,
            landmark: (0, 0),
            outer: [0; 2],
            stray: None,
            section: None,
            last_cuts: [0; 2],
        }
    }

    /// Returns whether the scan reached the end of the file.
    fn run(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        let mut rest = tokens(self.text, 0);
        let mut previous = Token { text: "", start: 0 };
        while let Some(token) = rest.next() {
            budget.tick(10)?;
            let first = token.text.as_bytes()[0];
            // Almost every token lies inside a section and is no landmark.
            if self.depth < 2 || (self.depth == 2 && first == b')') || first == b':' {
                if let Some(resume) = self.structure(previous, token) {
                    rest = tokens(self.text, resume);
                    previous = Token { text: "", start: resume };
                    continue;
                }
                if self.findings.len() + self.imbalances.len() > crate::MAX_ERRORS {
                    return Ok(false);
                }
            } else if self.depth < 4 && first != b')' && previous.text != "-" {
                self.item(previous, token);
            }
            self.depth += isize::from(first == b'(') - isize::from(first == b')');
            if self.depth > MAX_NESTING as isize {
                let message = format!("parentheses are nested more than {MAX_NESTING} deep");
                let diagnostic = Diagnostic::error("limit", message);
                self.findings.push(diagnostic.label(self.span(token), "the limit is passed here"));
                return Ok(false);
            }
            previous = token;
        }
        self.arrive(self.text.len(), self.depth, 0);
        Ok(true)
    }

    /// Counts an item of the current section, or of a list in it, and cuts windows.
    #[inline]
    fn item(&mut self, previous: Token, token: Token) {
        let (Some(section), level) = (&mut self.section, self.depth as usize - 2) else { return };
        section.items[level] += usize::from(token.text != "-");
        if token.start - self.last_cuts[level] > WINDOW {
            self.last_cuts[level] = token.start;
            section.cuts[level].push(Span::new(self.file, previous.end()..token.start));
        }
    }

    /// Handles a token that may shape the outline. Returns where to go on after a header.
    fn structure(&mut self, previous: Token<'a>, token: Token<'a>) -> Option<usize> {
        let next = || tokens(self.text, token.end()).next().filter(|next| next.is_word());
        match token.text {
            ")" if self.depth == 2 => {
                if let Some(section) = &mut self.section
                    && section.body.end == section.body.start
                    && self.stray.is_none()
                {
                    section.body.end = previous.end() as u32;
                }
            }
            ")" => {}
            "(" => match next() {
                Some(head) if head.is("define") => return Some(self.definition(token, head)),
                Some(head) if head.is("in-package") && self.depth == 0 => {
                    let close = tokens(self.text, head.end()).nth(1).filter(|end| end.is(")"));
                    self.stray = self.stray.or(close.is_none().then_some((token, 0)));
                    return close.map(Token::end);
                }
                Some(head) if self.depth == 1 && self.is_section_keyword(head) => {
                    self.start_section(token.start, self.depth, head);
                    return Some(head.end());
                }
                _ => self.stray = self.stray.or(Some((token, self.depth))),
            },
            _ if self.definitions.is_empty() || !token.text.starts_with(':') => {
                self.stray = self.stray.or(Some((token, self.depth)));
            }
            _ if previous.is("(") && Kind::of(token.text).is_some() => {
                self.start_section(previous.start, self.depth - 1, token);
            }
            _ if previous.is("(") && previous.end() == token.start => {}
            _ if token.is_any(&ACTION_KEYS) && self.section.is_some() => {
                self.arrive(token.start, self.depth, 2);
            }
            _ if self.depth == 1 && Kind::of(token.text).is_some() => {
                let message = format!("missing `(` before {}", Quoted(token.text));
                let diagnostic = Diagnostic::error("missing-parenthesis", message);
                self.findings.push(diagnostic.label(self.span(token), "a section starts with `(`"));
                self.start_section(token.start, 1, token);
                self.spoil_section();
            }
            _ if self.depth < 2 => self.stray = self.stray.or(Some((token, self.depth))),
            _ => {}
        }
        None
    }

    fn is_section_keyword(&self, head: Token) -> bool {
        let lacks_colon = KEYWORDS.iter().any(|(keyword, _)| head.is(&keyword[1..]));
        !self.definitions.is_empty()
            && (head.text.starts_with(':') || (lacks_colon && self.stray.is_none()))
    }

    /// Starts a definition at `(define`, and returns the end of its header.
    fn definition(&mut self, open: Token, define: Token) -> usize {
        self.arrive(open.start, self.depth, 0);
        self.depth = 1;
        self.outer[0] = open.start;
        let mut rest = tokens(self.text, define.end());
        let start = rest.next().filter(|token| token.is("("));
        let end = start.and_then(|_| rest.find(|token| !token.is_word())).filter(|end| end.is(")"));
        let mut definition = Definition {
            role: None,
            name: String::new(),
            header: self.span(define),
            sections: Vec::new(),
            is_sound: true,
        };
        if let (Some(start), Some(end)) = (start, end) {
            definition.header = Span::new(self.file, start.start..end.end());
        }
        let mut resume = definition.header.end as usize;
        if let Err(diagnostic) = self.header(&mut definition, end.is_some()) {
            self.findings.push(diagnostic);
            definition.is_sound = false;
            // Whatever else is wrong with the header, one error is enough.
            let after = tokens(self.text, resume);
            let section = after
                .clone()
                .zip(after.skip(1))
                .take(20)
                .find(|(open, keyword)| open.is("(") && keyword.text.starts_with(':'));
            resume = section.map_or(resume, |(open, _)| open.start);
        }
        self.definitions.push(definition);
        resume
    }

    fn header(&self, definition: &mut Definition, is_closed: bool) -> Result<(), Diagnostic> {
        let message = "`define` must be followed by `(domain NAME)` or `(problem NAME)`";
        let malformed = Diagnostic::error("malformed-header", message).label(definition.header, "");
        let Span { start, end, .. } = definition.header;
        let inside = Span::new(self.file, start as usize + 1..end as usize - 1);
        if !is_closed || inside.range().len() > WINDOW {
            return Err(malformed);
        }
        let tree = Tree::parse(Rule::header, self.text, inside);
        let words: Vec<_> = tree.root().children().collect();
        definition.role = match words.first().map(|word| word.text()) {
            Some("domain") => Some(Role::Domain),
            Some("problem") => Some(Role::Problem),
            word => {
                let meant = word.and_then(|word| did_you_mean(word, ["domain", "problem"]));
                return Err(malformed.suggest(meant));
            }
        };
        match words[1..] {
            [name] if name.rule() == Rule::name => definition.name = name.text().into(),
            _ => return Err(malformed.help("give one name, made of letters, digits, `-` and `_`")),
        }
        Ok(())
    }

    /// Starts a section whose parenthesis is at `offset` and was reached at `depth`.
    fn start_section(&mut self, offset: usize, depth: isize, keyword: Token) {
        self.arrive(offset, depth, 1);
        self.depth = 2;
        self.outer[1] = offset;
        self.last_cuts = [offset; 2];
        self.section = Some(Section {
            kind: Kind::of(keyword.text).unwrap_or_else(|| self.unknown_section(keyword)),
            keyword: self.span(keyword),
            body: Span::new(self.file, keyword.end()..keyword.end()),
            is_sound: true,
            items: [0; 2],
            cuts: Default::default(),
        });
    }

    /// Reports a keyword, and returns the kind of section that was probably meant.
    fn unknown_section(&mut self, keyword: Token) -> Kind {
        let word = keyword.text.to_ascii_lowercase();
        let known = KEYWORDS.map(|(keyword, _)| keyword);
        let meant = did_you_mean(&word, known)
            .or_else(|| known.into_iter().find(|known| word.starts_with(known)));
        let message = format!("unknown section {}", Quoted(keyword.text));
        let mut diagnostic = Diagnostic::error("unknown-section", message);
        diagnostic = diagnostic.label(self.span(keyword), "").suggest(meant);
        if word == ":" {
            diagnostic = diagnostic.help("write the keyword directly after the colon");
        } else if word.starts_with(":preference") {
            diagnostic =
                diagnostic.help("write `(preference NAME ...)` inside `:goal` or `:constraints`");
        } else if keyword.is_any(&ACTION_KEYS) {
            diagnostic = diagnostic.help(format!("`{word}` belongs inside an `(:action ...)`"));
        }
        self.findings.push(diagnostic);
        match meant.and_then(Kind::of) {
            None | Some(Kind::Unsupported(_)) => Kind::Unknown,
            Some(kind) => kind,
        }
    }

    /// Ends a segment at a landmark that was reached at `depth` and belongs at `expected`.
    fn arrive(&mut self, offset: usize, depth: isize, expected: isize) {
        let (start, start_depth) = std::mem::replace(&mut self.landmark, (offset, expected));
        self.depth = expected;
        let stray = self.stray.take();
        let is_prose = self.definitions.is_empty() && stray.is_some();
        if depth != expected && !is_prose {
            let segment = Span::new(self.file, start..offset);
            let outer = self.outer[..start_depth as usize].to_vec();
            self.imbalances.push(Imbalance { segment, outer, depth, expected });
            self.spoil_section();
        } else if let Some((token, depth)) = stray {
            self.report_stray(token, depth, expected);
        }
        if expected < 2
            && let (Some(section), Some(definition)) =
                (self.section.take(), self.definitions.last_mut())
        {
            let is_lost = !section.is_sound || section.kind == Kind::Unknown;
            definition.is_sound &= !(is_lost && section.kind.may_declare());
            definition.sections.push(section);
        }
    }

    fn report_stray(&mut self, token: Token, depth: isize, next_depth: isize) {
        let expected = if depth > 0 { "a section, `(:keyword ...)`" } else { "`(define ...)`" };
        let head = tokens(self.text, token.end()).next().filter(|_| token.is("("));
        let span = Span::new(self.file, token.start..head.unwrap_or(token).end());
        let mut diagnostic = unexpected(&self.text[span.range()], span, expected);
        if let Some(head) = head {
            let head = head.text.to_ascii_lowercase();
            let known = KEYWORDS.iter().map(|(keyword, _)| *keyword).chain(["define"]);
            diagnostic = diagnostic.suggest(did_you_mean(&head, known));
        }
        if token.is("define") {
            diagnostic = diagnostic.help("put `(` before it");
        } else if diagnostic.help.is_none() && depth > 0 && self.section.is_some() {
            diagnostic = diagnostic.help("the section before it may be closed too early");
        } else if diagnostic.help.is_none() && depth <= 0 {
            diagnostic = diagnostic.help("remove it, or make it a comment by starting it with `;`");
        }
        self.findings.push(diagnostic);
        if depth > 0 || next_depth > 0 {
            self.spoil_section();
            self.definitions.iter_mut().rev().take(1).for_each(|last| last.is_sound = false);
        }
    }

    fn spoil_section(&mut self) {
        if let Some(section) = &mut self.section {
            section.is_sound = false;
        }
    }

    fn span(&self, token: Token) -> Span {
        Span::new(self.file, token.range())
    }
}
