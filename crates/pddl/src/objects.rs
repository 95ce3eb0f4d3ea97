//! The table of objects, of which a problem may have millions.

use std::ops::Index;

use crate::{FileId, ObjectId, Span};

/// The constants and objects. Indexing gives a name; each takes 8 bytes beside its letters.
#[derive(Clone)]
pub struct Objects {
    /// All the names, end to end.
    letters: String,
    /// Where each name starts in `letters`, and then where the last ends.
    offsets: Vec<u32>,
    /// Where each declared name starts in its file. Objects that were added later have no entry.
    starts: Vec<u32>,
    /// Each file that declares objects, after the first of them.
    files: Vec<(ObjectId, FileId)>,
}

impl Objects {
    pub(crate) fn new() -> Self {
        Self { letters: String::new(), offsets: vec![0], starts: Vec::new(), files: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn ids(&self) -> impl Iterator<Item = ObjectId> + use<> {
        (0..self.len()).map(ObjectId::new)
    }

    /// In the order of their ids.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.ids().map(|id| &self[id])
    }

    /// The place of an object's declaration. For one that no file declares, it is empty.
    pub fn span(&self, id: ObjectId) -> Span {
        let file = self.files.iter().rfind(|&&(first, _)| first <= id);
        match file.zip(self.starts.get(id.index())) {
            Some((&(_, file), &start)) => Span { file, start, end: start + self[id].len() as u32 },
            None => Span::new(FileId::new(0), 0..0),
        }
    }

    /// Adds an object that no file declares. The caller lists it under its types.
    pub fn push(&mut self, name: &str) -> ObjectId {
        self.letters.push_str(name);
        self.offsets.push(self.letters.len() as u32);
        ObjectId::new(self.len() - 1)
    }

    /// Adds the object whose name stands at `span`. This must not follow a [`Self::push`].
    pub(crate) fn declare(&mut self, name: &str, span: Span) -> ObjectId {
        let id = self.push(name);
        self.starts.push(span.start);
        if self.files.last().is_none_or(|&(_, file)| file != span.file) {
            self.files.push((id, span.file));
        }
        id
    }

    /// Makes room for `count` more objects with this many `letters` in all.
    pub(crate) fn reserve(&mut self, count: usize, letters: usize) {
        self.letters.reserve_exact(letters);
        self.offsets.reserve_exact(count);
        self.starts.reserve_exact(count);
    }
}

impl Index<ObjectId> for Objects {
    type Output = str;

    #[inline]
    fn index(&self, id: ObjectId) -> &str {
        &self.letters[self.offsets[id.index()] as usize..self.offsets[id.index() + 1] as usize]
    }
}

impl std::fmt::Debug for Objects {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_list().entries(self.names()).finish()
    }
}
