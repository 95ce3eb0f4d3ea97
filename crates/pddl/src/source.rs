//! Input files, and places in them.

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
}

/// Every file that spans may point into.
pub type Sources = IndexVec<FileId, Source>;
