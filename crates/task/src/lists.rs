//! Many short lists in one allocation.

use std::ops::{Index, Range};

/// A list of lists, stored as one array and its offsets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lists<T> {
    items: Vec<T>,
    offsets: Vec<u32>,
}

impl<T> Default for Lists<T> {
    fn default() -> Self {
        Self { items: Vec::new(), offsets: vec![0] }
    }
}

impl<T> Lists<T> {
    /// Appends a list.
    #[inline]
    pub fn push(&mut self, list: impl IntoIterator<Item = T>) {
        self.items.extend(list);
        self.offsets.push(u32::try_from(self.items.len()).expect("size limits keep lists short"));
    }

    /// The number of lists.
    #[inline]
    pub fn len(&self) -> usize {
        self.offsets.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The items of all lists, end to end.
    #[inline]
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Where a list lies in [`Self::items`].
    #[inline]
    pub fn range(&self, list: usize) -> Range<usize> {
        let bounds = &self.offsets[list..list + 2];
        bounds[0] as usize..bounds[1] as usize
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[T]> + ExactSizeIterator + Clone {
        self.offsets.windows(2).map(|bounds| &self.items[bounds[0] as usize..bounds[1] as usize])
    }
}

impl<T: Copy> Lists<T> {
    /// Files each item under its list, keeping their order: a counting sort.
    pub fn grouped(lists: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        let mut offsets = vec![0_u32; lists + 2];
        pairs.clone().for_each(|(list, _)| offsets[list + 2] += 1);
        for list in 2..offsets.len() {
            offsets[list] += offsets[list - 1];
        }
        let total = offsets[lists + 1] as usize;
        let mut items = pairs.clone().next().map_or(Vec::new(), |(_, item)| vec![item; total]);
        pairs.for_each(|(list, item)| {
            items[offsets[list + 1] as usize] = item;
            offsets[list + 1] += 1;
        });
        offsets.pop();
        Self { items, offsets }
    }
}

impl<T, I: Into<usize>> Index<I> for Lists<T> {
    type Output = [T];

    #[inline]
    fn index(&self, list: I) -> &[T] {
        &self.items[self.range(list.into())]
    }
}

impl<T, L: IntoIterator<Item = T>> FromIterator<L> for Lists<T> {
    fn from_iter<I: IntoIterator<Item = L>>(lists: I) -> Self {
        let mut all = Self::default();
        lists.into_iter().for_each(|list| all.push(list));
        all
    }
}
