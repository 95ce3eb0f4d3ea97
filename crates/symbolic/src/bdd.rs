//! Boolean operations that count their work and can be stopped midway.
//!
//! Each diagram owns its nodes, so there is no manager to start, size or collect.

use std::cell::{Cell, RefCell};

pub use biodivine_lib_bdd::Bdd;
use biodivine_lib_bdd::op_function;
use shakey_budget::{Budget, Stop, Work};

/// What a connective gives for two operands, of which only the constant ones are known.
pub trait Connective: Fn(Option<bool>, Option<bool>) -> Option<bool> {}
impl<F: Fn(Option<bool>, Option<bool>) -> Option<bool>> Connective for F {}

pub fn and(left: &Bdd, right: &Bdd, budget: &mut Budget) -> Result<Bdd, Stop> {
    apply(left, right, op_function::and, budget)
}

pub fn or(left: &Bdd, right: &Bdd, budget: &mut Budget) -> Result<Bdd, Stop> {
    apply(left, right, op_function::or, budget)
}

pub fn minus(left: &Bdd, right: &Bdd, budget: &mut Budget) -> Result<Bdd, Stop> {
    apply(left, right, op_function::and_not, budget)
}

/// Joins neighbours in rounds. A pair for which `join` gives `None` stays apart for good.
pub fn merge<T>(
    mut items: Vec<T>,
    mut join: impl FnMut(&T, &T) -> Result<Option<T>, Stop>,
) -> Result<Vec<T>, Stop> {
    let mut finished = Vec::new();
    while items.len() > 1 {
        let mut round = std::mem::take(&mut items).into_iter();
        while let Some(left) = round.next() {
            match round.next() {
                None => items.push(left),
                Some(right) => match join(&left, &right)? {
                    Some(joined) => items.push(joined),
                    None => finished.extend([left, right]),
                },
            }
        }
    }
    finished.extend(items);
    Ok(finished)
}

/// `None` if the result would have more than `limit` nodes.
pub fn apply_within(
    limit: usize,
    left: &Bdd,
    right: &Bdd,
    connective: impl Connective,
    budget: &mut Budget,
) -> Result<Option<Bdd>, Stop> {
    const BATCH: usize = 1 << 10;
    const LOOKUP_WORK: Work = 12;
    let size = left.size().max(right.size());
    budget.reserve(48 * size)?;
    // The library asks the connective about every pair of nodes, which is our way in. After a
    // stop it is told that every pair is false, and unwinds at once.
    let (lookups, status, budget) = (Cell::new(0_usize), Cell::new(Ok(())), RefCell::new(budget));
    let account = || {
        let budget = &mut **budget.borrow_mut();
        budget.tick(BATCH as Work * LOOKUP_WORK)?;
        if lookups.get().is_power_of_two() { budget.reserve(16 * lookups.get()) } else { Ok(()) }
    };
    let result = Bdd::binary_op_with_limit(limit, left, right, |left, right| {
        if status.get().is_err() {
            return Some(false);
        }
        lookups.set(lookups.get() + 1);
        if lookups.get().is_multiple_of(BATCH) {
            status.set(account());
        }
        connective(left, right)
    });
    status.get()?;
    let rest = 300 + size as Work / 4 + (lookups.get() % BATCH) as Work * LOOKUP_WORK;
    budget.into_inner().tick(rest)?;
    Ok(result)
}

fn apply(
    left: &Bdd,
    right: &Bdd,
    connective: impl Connective,
    budget: &mut Budget,
) -> Result<Bdd, Stop> {
    apply_within(u32::MAX as usize, left, right, connective, budget)?.ok_or(Stop::Memory)
}
