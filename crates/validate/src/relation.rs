//! The atoms of one predicate.

use std::hash::Hasher;
use std::ops;

use hashbrown::HashTable;
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHasher};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{ObjectId, PredicateId, Tuples};

use crate::numbers::Tables;

/// A state. Indexing it gives the relation of a predicate.
pub struct Database {
    pub relations: IndexVec<PredicateId, Relation>,
    pub tables: Tables,
}

impl ops::Index<PredicateId> for Database {
    type Output = Relation;

    #[inline]
    fn index(&self, predicate: PredicateId) -> &Relation {
        &self.relations[predicate]
    }
}

impl ops::IndexMut<PredicateId> for Database {
    #[inline]
    fn index_mut(&mut self, predicate: PredicateId) -> &mut Relation {
        &mut self.relations[predicate]
    }
}

/// Every tuple that was ever true has a row, which it keeps when it becomes false.
#[derive(Clone, Default)]
pub struct Relation {
    arity: usize,
    objects: Vec<ObjectId>,
    rows: HashTable<u32>,
    holds: Vec<bool>,
    /// The number of the step that last changed each row; 0 if none did.
    changed_by: Vec<u32>,
    indexes: Vec<Index>,
}

/// The true rows, by the hash of some of their columns.
#[derive(Clone, Default)]
struct Index {
    columns: Vec<usize>,
    buckets: FxHashMap<u64, Vec<u32>>,
    /// Where each true row lies in its bucket.
    positions: Vec<u32>,
}

impl Relation {
    /// Distinct tuples get their rows in the order given.
    pub fn new(arity: usize, tuples: &Tuples, budget: &mut Budget) -> Result<Self, Stop> {
        let rows = HashTable::with_capacity(tuples.iter().len());
        let mut relation = Self { arity, rows, ..Self::default() };
        for tuple in tuples.iter() {
            budget.tick(30)?;
            relation.set(tuple, true, 0);
        }
        Ok(relation)
    }

    /// The number of rows, true or false.
    pub fn rows(&self) -> u32 {
        self.holds.len() as u32
    }

    pub fn tuple(&self, row: u32) -> &[ObjectId] {
        &self.objects[row as usize * self.arity..][..self.arity]
    }

    pub fn is_true(&self, row: u32) -> bool {
        self.holds[row as usize]
    }

    pub fn true_rows(&self) -> impl Iterator<Item = u32> {
        (0..self.rows()).filter(|&row| self.is_true(row))
    }

    pub fn true_tuples(&self) -> impl Iterator<Item = &[ObjectId]> {
        self.true_rows().map(|row| self.tuple(row))
    }

    #[inline]
    pub fn row(&self, tuple: impl Iterator<Item = ObjectId> + Clone) -> Option<u32> {
        let same = |&row: &u32| self.tuple(row).iter().copied().eq(tuple.clone());
        self.rows.find(hash(tuple.clone()), same).copied()
    }

    #[inline]
    pub fn holds(&self, tuple: impl Iterator<Item = ObjectId> + Clone) -> bool {
        self.row(tuple).is_some_and(|row| self.holds[row as usize])
    }

    /// The number, from 1, of the step that last changed the truth of `tuple`.
    pub fn changed_by(&self, tuple: impl Iterator<Item = ObjectId> + Clone) -> Option<usize> {
        self.row(tuple).map(|row| self.changed_by[row as usize] as usize).filter(|&step| step > 0)
    }

    /// Makes `tuple` true or false. Returns its row if that is a change.
    pub fn set(&mut self, tuple: &[ObjectId], value: bool, step: u32) -> Option<u32> {
        let row = self.row(tuple.iter().copied()).or_else(|| value.then(|| self.push(tuple)))?;
        if self.holds[row as usize] == value {
            return None;
        }
        self.changed_by[row as usize] = step;
        self.flip(row);
        Some(row)
    }

    /// Makes a true row false, or a false one true.
    #[inline]
    pub fn flip(&mut self, row: u32) {
        let value = !self.holds[row as usize];
        self.holds[row as usize] = value;
        let tuple = &self.objects[row as usize * self.arity..][..self.arity];
        for index in &mut self.indexes {
            if value { index.insert(row, tuple) } else { index.remove(row, tuple) }
        }
    }

    /// Forgets every row, but keeps the indexes in place.
    pub fn clear(&mut self) {
        self.objects.clear();
        self.rows.clear();
        self.holds.clear();
        self.changed_by.clear();
        self.indexes.iter_mut().flat_map(|index| index.buckets.values_mut()).for_each(Vec::clear);
    }

    /// Finds or builds the index on `columns`.
    pub fn index(&mut self, columns: Vec<usize>, budget: &mut Budget) -> Result<usize, Stop> {
        if let Some(known) = self.indexes.iter().position(|index| index.columns == columns) {
            return Ok(known);
        }
        let mut index = Index { columns, ..Index::default() };
        for row in self.true_rows() {
            budget.tick(50)?;
            index.insert(row, self.tuple(row));
        }
        self.indexes.push(index);
        Ok(self.indexes.len() - 1)
    }

    /// The true rows that agree with `column` on the columns of `index`, and rarely some others.
    pub fn candidates(&self, index: usize, column: impl Fn(usize) -> ObjectId) -> &[u32] {
        let index = &self.indexes[index];
        index.buckets.get(&index.key(column)).map_or(&[], Vec::as_slice)
    }

    fn push(&mut self, tuple: &[ObjectId]) -> u32 {
        let row = self.rows();
        self.objects.extend(tuple);
        self.holds.push(false);
        self.changed_by.push(0);
        let (objects, arity) = (&self.objects, self.arity);
        let hash_of = |&row: &u32| hash(objects[row as usize * arity..][..arity].iter().copied());
        self.rows.insert_unique(hash_of(&row), row, hash_of);
        row
    }
}

impl Index {
    fn key(&self, column: impl Fn(usize) -> ObjectId) -> u64 {
        hash(self.columns.iter().copied().map(column))
    }

    fn insert(&mut self, row: u32, tuple: &[ObjectId]) {
        let bucket = self.buckets.entry(self.key(|column| tuple[column])).or_default();
        self.positions.resize(self.positions.len().max(row as usize + 1), 0);
        self.positions[row as usize] = bucket.len() as u32;
        bucket.push(row);
    }

    fn remove(&mut self, row: u32, tuple: &[ObjectId]) {
        let key = self.key(|column| tuple[column]);
        let bucket = self.buckets.get_mut(&key).expect("a true row is in its bucket");
        let position = self.positions[row as usize];
        bucket.swap_remove(position as usize);
        if let Some(&moved) = bucket.get(position as usize) {
            self.positions[moved as usize] = position;
        }
    }
}

#[inline]
fn hash(objects: impl Iterator<Item = ObjectId>) -> u64 {
    let mut hasher = FxHasher::default();
    objects.for_each(|object| hasher.write_u32(object.raw()));
    hasher.finish()
}
