//! Input files, and places in them.

use std::ops::Range;
use std::sync::OnceLock;

use index_vec::IndexVec;

index_vec::define_index_type! {
    /// A file in [`Sources`].
    pub struct FileId = u32;
}

/// A range of bytes in the text of a [`Source`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

/// The text of one file.
#[derive(Clone, Debug)]
pub struct Source {
    /// The path as the user gave it.
    pub name: String,
    pub text: String,
    /// The position of every [`STRIDE`]th byte, so that a lookup is quick even on a huge line.
    milestones: OnceLock<Vec<Position>>,
}

/// Every file that spans may point into.
pub type Sources = IndexVec<FileId, Source>;

/// A line and a column in characters, both counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position {
    pub line: usize,
    pub column: usize,
}

const STRIDE: usize = 1024;

impl Source {
    /// A file that is already text.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into(), milestones: OnceLock::new() }
    }

    /// Reads UTF-8, or what a byte-order mark announces. Invalid bytes become U+FFFD.
    pub fn decode(name: impl Into<String>, bytes: Vec<u8>) -> Self {
        Self::new(name, encoding_rs::UTF_8.decode(&bytes).0)
    }

    /// The position of a byte. Lines end in LF, CR LF or CR.
    pub fn position(&self, offset: u32) -> Position {
        let milestones = self.milestones.get_or_init(|| {
            let mut milestones = vec![Position { line: 1, column: 1 }];
            for block in 0..self.text.len() / STRIDE {
                let bytes = block * STRIDE..(block + 1) * STRIDE;
                milestones.push(self.advance(milestones[block], bytes));
            }
            milestones
        });
        let offset = self.text.len().min(offset as usize);
        self.advance(milestones[offset / STRIDE], offset / STRIDE * STRIDE..offset)
    }

    fn advance(&self, from: Position, over: Range<usize>) -> Position {
        let bytes = self.text.as_bytes();
        over.fold(from, |at, index| match bytes[index] {
            b'\r' if bytes.get(index + 1) == Some(&b'\n') => at,
            b'\r' | b'\n' => Position { line: at.line + 1, column: 1 },
            // The later bytes of a UTF-8 character.
            0x80..0xc0 => at,
            _ => Position { column: at.column + 1, ..at },
        })
    }
}

impl Span {
    /// The bytes `range` of a file within [`MAX_FILE_BYTES`](crate::MAX_FILE_BYTES).
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// The bytes covered.
    pub fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// The text covered.
    pub fn text(self, sources: &Sources) -> &str {
        &sources[self.file].text[self.range()]
    }

    /// Where the span starts.
    pub fn position(self, sources: &Sources) -> Position {
        sources[self.file].position(self.start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn positions_count_characters_and_every_kind_of_line_end() {
        for line_end in ["\n", "\r\n", "\r"] {
            let line = format!("été x{line_end}");
            let source = Source::new("file", line.repeat(2000));
            for (index, (offset, _)) in source.text.match_indices('x').enumerate() {
                assert_eq!(source.position(offset as u32), Position { line: index + 1, column: 5 });
            }
        }
    }
}
