//! Draws a [`Diagnostic`] with its source lines.

use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Severity, Sources, Span};

/// The most bytes taken from either side of the start of a label; the library trims them further.
const CONTEXT: usize = 500;
/// Labels this many bytes apart still share an excerpt.
const NEAR: u32 = 4000;
/// The most characters shown of a message, which may hold names of any length.
const LONGEST_MESSAGE: usize = 600;

impl Diagnostic {
    /// The text for a terminal, without a final line break.
    pub fn render(&self, sources: &Sources, colour: bool) -> String {
        let level = match self.severity {
            Severity::Warning => Level::WARNING,
            Severity::Unsupported => Level::ERROR.with_name("unsupported"),
            Severity::Error => Level::ERROR,
        };
        let mut group = Group::with_title(level.primary_title(brief(&self.message)).id(self.code));
        for (excerpt, labels) in self.excerpts(sources) {
            let path = printable(&sources[excerpt.file].name);
            let start = excerpt.position(sources);
            let snippet = Snippet::source(printable_lines(excerpt.text(sources)))
                .line_start(start.line)
                .annotations(labels.iter().map(|&index| self.annotation(index, excerpt, sources)));
            group = if start.column == 1 {
                group.element(snippet.path(path))
            } else {
                // The library would count columns from the start of the excerpt.
                let at = self.labels[labels[0]].0.position(sources);
                group
                    .element(Origin::path(path).line(at.line).char_column(at.column))
                    .element(snippet)
            };
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(brief(help)));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }

    /// The pieces of text to show, each with the labels in it.
    fn excerpts(&self, sources: &Sources) -> Vec<(Span, Vec<usize>)> {
        let mut excerpts: Vec<(Span, Vec<usize>)> = Vec::new();
        for (index, &(span, _)) in self.labels.iter().enumerate() {
            let line = line_around(span, sources);
            let is_near = |excerpt: &Span| {
                let is_on_whole_lines =
                    [line, *excerpt].map(|s| s.position(sources).column) == [1, 1];
                let reach = if is_on_whole_lines { NEAR } else { CONTEXT as u32 };
                excerpt.file == span.file && excerpt.start.abs_diff(line.start) <= reach
            };
            match excerpts.iter_mut().find(|(excerpt, _)| is_near(excerpt)) {
                Some((excerpt, labels)) => {
                    excerpt.start = excerpt.start.min(line.start);
                    excerpt.end = excerpt.end.max(line.end);
                    labels.push(index);
                }
                None => excerpts.push((line, vec![index])),
            }
        }
        excerpts
    }

    /// Underlines the first line of a label.
    fn annotation(&self, index: usize, excerpt: Span, sources: &Sources) -> Annotation<'_> {
        let (span, text) = &self.labels[index];
        let offset = |end| printable_lines(Span { end, ..excerpt }.text(sources)).len();
        let end = span.end.min(line_around(*span, sources).end);
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        kind.span(offset(span.start)..offset(end))
            .label(Some(brief(text)).filter(|text| !text.is_empty()))
    }
}

/// The part of its line that lies near the start of `span`.
fn line_around(span: Span, sources: &Sources) -> Span {
    let (text, offset) = (&sources[span.file].text, span.start as usize);
    let start = text.floor_char_boundary(offset.saturating_sub(CONTEXT));
    let end = text.ceil_char_boundary(offset + CONTEXT);
    let start = text[start..offset].rfind(['\n', '\r']).map_or(start, |at| start + at + 1);
    let end = text[offset..end].find(['\n', '\r']).map_or(end, |at| offset + at);
    Span::new(span.file, start..end)
}

fn printable_lines(text: &str) -> String {
    text.replace("\r\n", "\n").split(['\n', '\r']).map(printable).collect::<Vec<_>>().join("\n")
}

/// `text` with U+FFFD for each character that could steer a terminal or reorder a line.
pub fn printable(text: &str) -> String {
    let steers = |c: char| {
        (c.is_control() && c != '\t')
            || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    text.replace(steers, "\u{fffd}")
}

fn brief(text: &str) -> String {
    match text.char_indices().nth(LONGEST_MESSAGE) {
        Some((end, _)) => printable(&text[..end]) + "...",
        None => printable(text),
    }
}
