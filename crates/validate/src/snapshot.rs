//! Copies of a walker's state, to return to and to tell states apart by.

use itertools::Itertools;

use crate::constraints::Marks;
use crate::execution::Execution;
use crate::numbers::Cell;
use crate::{Exact, Walker};

/// Ends the rows of one predicate.
const END: u32 = u32::MAX;

/// All that steps can change. It means something only to the walker that took it, whose snapshots
/// are equal if their states are.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Snapshot {
    /// The true rows of each predicate that actions change.
    rows: Box<[u32]>,
    values: Box<[(Cell, Exact)]>,
    marks: Box<[Marks]>,
}

impl Walker<'_> {
    pub fn snapshot(&self) -> Snapshot {
        let Execution { model, database, marks, .. } = &self.execution;
        let rows = self.changing.iter().flat_map(|&id| database[id].true_rows().chain([END]));
        let fluents = model.functions.indices().filter(|&id| model.functions[id].is_fluent);
        let values = fluents.flat_map(|id| database.tables.defined(id));
        Snapshot {
            rows: rows.collect(),
            values: values.map(|(cell, value)| (cell, value.clone())).collect(),
            marks: marks[..].into(),
        }
    }

    /// Returns to the state of `snapshot`.
    pub fn restore(&mut self, snapshot: &Snapshot) {
        let Execution { model, database, derived, marks, .. } = &mut self.execution;
        for (&predicate, rows) in self.changing.iter().zip(snapshot.rows.split(|&row| row == END)) {
            let mut rows = rows.iter().copied().peekable();
            for row in 0..database[predicate].rows() {
                if rows.next_if_eq(&row).is_some() != database[predicate].is_true(row) {
                    database[predicate].flip(row);
                    derived.invalidate(predicate);
                }
            }
        }
        for function in model.functions.iter().positions(|function| function.is_fluent) {
            database.tables.clear(function.into());
        }
        for (cell, value) in &snapshot.values {
            database.tables.replace(*cell, Some(value.clone()));
        }
        derived.invalidate_comparisons();
        marks.clone_from_slice(&snapshot.marks);
    }
}

impl Snapshot {
    /// About how much memory it takes.
    pub fn bytes(&self) -> usize {
        let marks: usize = self.marks.iter().map(|marks| 24 + 64 * marks.len()).sum();
        size_of::<Self>() + size_of_val(&*self.rows) + size_of_val(&*self.values) + marks
    }
}
