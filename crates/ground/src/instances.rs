//! The instances of one schema, with their arguments packed into a few words each.

use shakey_pddl::ObjectId;

use crate::query::Extent;

/// Tuples of arguments. Comparing their words compares their objects, first argument first.
#[derive(Clone, Debug)]
pub struct Instances {
    fields: Vec<Field>,
    width: usize,
    words: Vec<u64>,
}

#[derive(Clone, Copy, Debug)]
struct Field {
    first: u32,
    word: usize,
    shift: u32,
    mask: u64,
}

impl Instances {
    pub fn new(parameters: impl Iterator<Item = Extent>) -> Self {
        let (mut word, mut shift) = (0, u64::BITS);
        let field = |Extent { first, len }| {
            let bits = len.max(2).next_power_of_two().ilog2();
            (word, shift) = shift.checked_sub(bits).map_or((word + 1, 64 - bits), |s| (word, s));
            Field { first, word, shift, mask: (1 << bits) - 1 }
        };
        let fields = parameters.map(field).collect();
        Self { fields, width: word + 1, words: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.words.len() / self.width
    }

    #[inline]
    pub fn push(&mut self, arguments: impl Iterator<Item = ObjectId>) {
        let (mut at, mut word) = (0, 0);
        for (field, object) in self.fields.iter().zip(arguments) {
            if field.word != at {
                self.words.push(std::mem::take(&mut word));
                at = field.word;
            }
            word |= u64::from(object.raw() - field.first) << field.shift;
        }
        self.words.push(word);
    }

    #[inline]
    pub fn get(&self, instance: usize) -> impl Iterator<Item = ObjectId> {
        let words = &self.words[instance * self.width..];
        let digit = |field: &Field| (words[field.word] >> field.shift & field.mask) as u32;
        self.fields.iter().map(move |field| ObjectId::from_raw(field.first + digit(field)))
    }

    /// Sorts the tuples and drops repeats.
    pub fn sort(&mut self) {
        if self.width == 1 {
            self.words.sort_unstable();
            self.words.dedup();
        } else {
            let mut tuples: Vec<_> = self.words.chunks(self.width).collect();
            tuples.sort_unstable();
            tuples.dedup();
            self.words = tuples.concat();
        }
    }
}
