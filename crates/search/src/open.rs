//! The open list: lowest key first, and first in, first out among equal keys.

use std::collections::{BTreeMap, VecDeque};

pub(crate) type Key = (u64, u64);

/// Buckets in an ordered map, so that keys may be as large and as sparse as costs are.
pub(crate) struct Open<T> {
    buckets: BTreeMap<Key, VecDeque<T>>,
}

impl<T> Default for Open<T> {
    fn default() -> Self {
        Self { buckets: BTreeMap::new() }
    }
}

impl<T> Open<T> {
    pub(crate) fn len(&self) -> usize {
        self.buckets.values().map(VecDeque::len).sum()
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &T> {
        self.buckets.values().flatten()
    }

    /// Moves all entries of `other` here.
    pub(crate) fn append(&mut self, other: &mut Self) {
        for (key, mut entries) in std::mem::take(&mut other.buckets) {
            self.buckets.entry(key).or_default().append(&mut entries);
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.buckets.is_empty()
    }

    #[inline]
    pub(crate) fn push(&mut self, key: Key, entry: T) {
        self.buckets.entry(key).or_default().push_back(entry);
    }

    #[inline]
    pub(crate) fn first(&mut self) -> Option<(Key, &mut T)> {
        let bucket = self.buckets.first_entry()?;
        Some((*bucket.key(), bucket.into_mut().front_mut()?))
    }

    #[inline]
    pub(crate) fn pop(&mut self) -> Option<(Key, T)> {
        let mut bucket = self.buckets.first_entry()?;
        let (key, entry) = (*bucket.key(), bucket.get_mut().pop_front()?);
        if bucket.get().is_empty() {
            bucket.remove();
        }
        Some((key, entry))
    }
}
