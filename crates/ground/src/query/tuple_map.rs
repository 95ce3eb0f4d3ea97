//! A map from tuples of objects to numbers, which is a plain array whenever that is not wasteful.

use std::hash::Hasher;

use hashbrown::HashTable;
use rustc_hash::FxHasher;
use shakey_pddl::ObjectId;

use super::Extent;

/// The value of a tuple that has none.
pub const ABSENT: u32 = u32::MAX;

/// An array may have this many cells for each tuple in it.
const SPARSITY: usize = 64;

/// An array appears between two looks at the budget. So one with more cells than this must be no
/// larger than the hashed form.
const LARGE: usize = 1 << 25;

/// Hashed at first, and dense from the moment that it is full enough.
#[derive(Clone, Debug)]
pub struct TupleMap {
    columns: Box<[Extent]>,
    /// If dense, a value for every possible tuple. If hashed, each tuple followed by its value.
    cells: Vec<u32>,
    /// If hashed, where each tuple starts in `cells`.
    hashed: Option<HashTable<usize>>,
}

impl TupleMap {
    /// A map for tuples that lie within `columns`.
    pub fn new(columns: impl IntoIterator<Item = Extent>) -> Self {
        let columns = columns.into_iter().collect();
        Self { columns, cells: Vec::new(), hashed: Some(HashTable::new()) }
    }

    /// The value of any tuple, even one outside the map's columns.
    #[inline]
    pub fn get(&self, tuple: impl Iterator<Item = ObjectId> + Clone) -> Option<u32> {
        let tuple = tuple.map(ObjectId::raw);
        let cell = match &self.hashed {
            None => position(&self.columns, tuple)?,
            Some(table) => self.find(table, tuple)?,
        };
        Some(self.cells[cell]).filter(|&value| value != ABSENT)
    }

    /// The place of a tuple's value, which starts as [`ABSENT`].
    #[inline]
    pub fn entry(&mut self, tuple: impl Iterator<Item = ObjectId> + Clone) -> &mut u32 {
        let tuple = tuple.map(ObjectId::raw);
        let cell = match &self.hashed {
            None => position(&self.columns, tuple).expect("columns cover what is stored"),
            Some(table) => self.find(table, tuple.clone()).unwrap_or_else(|| self.add(tuple)),
        };
        &mut self.cells[cell]
    }

    #[inline]
    fn find(
        &self,
        table: &HashTable<usize>,
        tuple: impl Iterator<Item = u32> + Clone,
    ) -> Option<usize> {
        let same = |&start: &usize| tuple.clone().zip(&self.cells[start..]).all(|(a, &b)| a == b);
        table.find(hash(tuple.clone()), same).map(|start| start + self.columns.len())
    }

    fn add(&mut self, tuple: impl Iterator<Item = u32> + Clone) -> usize {
        let Self { columns, cells, hashed } = self;
        let table = hashed.as_mut().expect("a dense map has every tuple");
        let (arity, start) = (columns.len(), cells.len());
        cells.extend(tuple.clone().chain([ABSENT]));
        let size = columns.iter().fold(1_usize, |size, c| size.saturating_mul(c.len as usize));
        if size > ((table.len() + 16) * SPARSITY).min(LARGE.max(cells.len())) {
            let rehash = |&start: &usize| hash(cells[start..][..arity].iter().copied());
            table.insert_unique(hash(tuple), start, rehash);
            return start + arity;
        }
        let mut dense = vec![ABSENT; size];
        let mut cell = 0;
        for row in cells.chunks(arity + 1) {
            cell = position(columns, row.iter().copied()).expect("columns cover what is stored");
            dense[cell] = row[arity];
        }
        (*cells, *hashed) = (dense, None);
        cell
    }
}

/// The tuple as a number in mixed radix.
#[inline]
fn position(columns: &[Extent], tuple: impl Iterator<Item = u32>) -> Option<usize> {
    columns.iter().zip(tuple).try_fold(0, |position, (column, object)| {
        Some(position * column.len as usize + column.offset(object)? as usize)
    })
}

#[inline]
fn hash(tuple: impl Iterator<Item = u32>) -> u64 {
    let mut hasher = FxHasher::default();
    tuple.for_each(|object| hasher.write_u32(object));
    hasher.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_survive_the_change_from_hashed_to_dense() {
        let mut map = TupleMap::new([Extent { first: 5, len: 100 }; 2]);
        let tuple = |n: u32| [5 + n % 100, 5 + n / 7].map(ObjectId::from_raw).into_iter();
        for n in 0..300 {
            assert_eq!(map.get(tuple(n)), None);
            *map.entry(tuple(n)) = n;
            assert!((0..=n).all(|earlier| map.get(tuple(earlier)) == Some(earlier)));
            assert_eq!(map.get([4, 5].map(ObjectId::from_raw).into_iter()), None);
        }
        assert!(map.hashed.is_none());
    }

    #[test]
    fn a_large_map_stays_hashed_while_an_array_would_be_larger() {
        let mut map = TupleMap::new([Extent { first: 0, len: 6000 }; 2]);
        for n in 0..6000 * 6000 / SPARSITY as u32 {
            *map.entry([n / 6000, n % 6000].map(ObjectId::from_raw).into_iter()) = n;
        }
        assert!(map.hashed.is_some());
    }
}
