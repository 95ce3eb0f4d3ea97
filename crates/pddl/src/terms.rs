//! The arguments of an atom.

use std::ops::{Deref, DerefMut};

use crate::{Condition, ObjectId, VariableId};

/// An argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Term {
    Variable(VariableId),
    Object(ObjectId),
}

/// A slice of terms. Up to three lie in place, which saves a third of the memory of a long goal.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Terms(Store);

/// The tag hides in that of the first term. A library's small vector needs a word for its length,
/// and so holds one term fewer in a larger [`Condition`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Store {
    One([Term; 1]),
    Two([Term; 2]),
    Three([Term; 3]),
    Other(Box<[Term]>),
}

const _: () = assert!(size_of::<Condition>() <= 56);

impl Term {
    pub fn variable(self) -> Option<VariableId> {
        if let Self::Variable(id) = self { Some(id) } else { None }
    }

    pub fn object(self) -> Option<ObjectId> {
        if let Self::Object(id) = self { Some(id) } else { None }
    }
}

impl FromIterator<Term> for Terms {
    fn from_iter<I: IntoIterator<Item = Term>>(terms: I) -> Self {
        let mut terms = terms.into_iter().fuse();
        Self(match [(); 4].map(|()| terms.next()) {
            [Some(a), None, ..] => Store::One([a]),
            [Some(a), Some(b), None, _] => Store::Two([a, b]),
            [Some(a), Some(b), Some(c), None] => Store::Three([a, b, c]),
            first => Store::Other(first.into_iter().flatten().chain(terms).collect()),
        })
    }
}

impl Default for Terms {
    fn default() -> Self {
        Self::from_iter([])
    }
}

impl Deref for Terms {
    type Target = [Term];

    #[inline]
    fn deref(&self) -> &[Term] {
        match &self.0 {
            Store::One(terms) => terms,
            Store::Two(terms) => terms,
            Store::Three(terms) => terms,
            Store::Other(terms) => terms,
        }
    }
}

impl DerefMut for Terms {
    fn deref_mut(&mut self) -> &mut [Term] {
        match &mut self.0 {
            Store::One(terms) => terms,
            Store::Two(terms) => terms,
            Store::Three(terms) => terms,
            Store::Other(terms) => terms,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn terms_of_any_length_are_kept() {
        for length in 0..7 {
            let terms: Vec<_> = (0..length).map(ObjectId::new).map(Term::Object).collect();
            assert_eq!(*Terms::from_iter(terms.clone()), terms);
        }
    }
}
