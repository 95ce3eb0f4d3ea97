//! Draws a [`Diagnostic`] with its source lines.

use std::ops::Range;

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};

use crate::{Diagnostic, Severity, Sources, Span};

/// The most bytes shown on either side of the start of a label.
const CONTEXT: usize = 120;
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
        let mut file = None;
        for (excerpt, labels) in self.excerpts(sources) {
            let source = &sources[excerpt.file];
            let width = |end: u32| {
                let end = end.clamp(excerpt.start, excerpt.end);
                printable(Span { end, ..excerpt }.text(sources)).len()
            };
            let annotations = labels.iter().map(|&index| {
                let (span, text) = &self.labels[index];
                let kind =
                    if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
                let text = Some(brief(text)).filter(|text| !text.is_empty());
                kind.span(width(span.start)..width(span.end)).label(text)
            });
            let at = self.labels[labels[0]].0.position(sources);
            // An excerpt may start in mid-line, so the column cannot be left to the library.
            if file.replace(excerpt.file) != Some(excerpt.file) {
                let origin = Origin::path(printable(&source.name));
                group = group.element(origin.line(at.line).char_column(at.column));
            }
            let snippet = Snippet::source(printable(excerpt.text(sources))).line_start(at.line);
            group = group.element(snippet.annotations(annotations));
        }
        if let Some(help) = &self.help {
            group = group.element(Level::HELP.message(brief(help)));
        }
        let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
        renderer.render(&[group])
    }

    /// The pieces of text to show, each with the labels that start in it.
    fn excerpts(&self, sources: &Sources) -> Vec<(Span, Vec<usize>)> {
        let mut excerpts: Vec<(Span, Vec<usize>)> = Vec::new();
        for (index, (span, _)) in self.labels.iter().enumerate() {
            let shows = |excerpt: &Span| {
                excerpt.file == span.file && (excerpt.start..=excerpt.end).contains(&span.start)
            };
            match excerpts.iter_mut().find(|(excerpt, _)| shows(excerpt)) {
                Some((_, labels)) => labels.push(index),
                None => {
                    let line = line_around(&sources[span.file].text, span.start as usize);
                    excerpts.push((Span::new(span.file, line), vec![index]));
                }
            }
        }
        excerpts
    }
}

/// The part of its line that lies near `offset`.
fn line_around(text: &str, offset: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    let start = text.floor_char_boundary(offset.saturating_sub(CONTEXT));
    let end = text.ceil_char_boundary(offset + CONTEXT);
    let start = text[start..offset].rfind(['\n', '\r']).map_or(start, |at| start + at + 1);
    start..text[offset..end].find(['\n', '\r']).map_or(end, |at| offset + at)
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
