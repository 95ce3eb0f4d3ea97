//! The difference between two plans.

use rustc_hash::FxHashMap;
use similar::{Algorithm, ChangeTag, capture_diff_slices};

/// What became of a step, in a list of the steps of two plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// Both plans have it here.
    Kept,
    /// Only the new plan has it.
    Added,
    /// Only the old plan has it.
    Removed,
    /// The old plan has it here, and the new plan elsewhere.
    MovedAway,
    /// The new plan has it here, and the old plan elsewhere.
    MovedHere,
}

/// Myers's algorithm takes the square of the number of differences, so longer plans go in pieces.
const PIECE: usize = 5000;

pub(super) fn diff(old: &[String], new: &[String]) -> Vec<(Change, String)> {
    let mut lines = Vec::new();
    let count = old.len().max(new.len()).div_ceil(PIECE);
    for piece in 0..count {
        let [old, new] = [old, new]
            .map(|plan| &plan[plan.len() * piece / count..plan.len() * (piece + 1) / count]);
        for op in capture_diff_slices(Algorithm::Myers, old, new) {
            lines.extend(op.iter_changes(old, new).map(|change| (change.tag(), change.value())));
        }
    }
    let mut counts = FxHashMap::<_, usize>::default();
    lines.iter().for_each(|(tag, step)| *counts.entry((*tag, step.clone())).or_default() += 1);
    // A step has moved for as long as there is a line of the opposite kind to pair it with.
    let mut pairs_with = |tag, step: &String| {
        counts
            .get_mut(&(tag, step.clone()))
            .filter(|left| **left > 0)
            .map(|left| *left -= 1)
            .is_some()
    };
    let classify = |(tag, step)| {
        let change = match tag {
            ChangeTag::Equal => Change::Kept,
            ChangeTag::Insert if pairs_with(ChangeTag::Delete, &step) => Change::MovedHere,
            ChangeTag::Insert => Change::Added,
            ChangeTag::Delete if pairs_with(ChangeTag::Insert, &step) => Change::MovedAway,
            ChangeTag::Delete => Change::Removed,
        };
        (change, step)
    };
    lines.into_iter().map(classify).collect()
}
