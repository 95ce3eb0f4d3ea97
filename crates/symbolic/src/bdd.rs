//! Boolean operations that count their work and can be stopped midway.
//!
//! Each diagram owns its nodes, so there is no manager to start, size or collect. The library
//! cannot be stopped while it grows its hash tables, so operations too large for that to be brief
//! are done on a [`Table`] instead.

use std::cell::{Cell, RefCell};

pub use biodivine_lib_bdd::Bdd;
use biodivine_lib_bdd::op_function;
use shakey_budget::{Budget, Stop, Work};

use crate::cache::Cache;
use crate::table::{FALSE, NodeId, TRUE, Table, read, root};

/// The most pairs of nodes to look at in one call of the library: some tens of milliseconds.
const MAX_LOOKUPS: usize = 1 << 21;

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

/// `None` if the result would have more than `limit` nodes, or is not quickly found.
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
    if size > MAX_LOOKUPS / 8 {
        return Ok(None);
    }
    budget.reserve(48 * size)?;
    // The library asks the connective about every pair of nodes, which is our way in. To stop it,
    // we say that every pair is false, and it unwinds at once.
    let (lookups, status, budget) = (Cell::new(0), Cell::new(Ok(())), RefCell::new(budget));
    let result = Bdd::binary_op_with_limit(limit, left, right, |left, right| {
        if status.get().is_err() || lookups.get() == MAX_LOOKUPS {
            return Some(false);
        }
        lookups.set(lookups.get() + 1);
        if lookups.get() % BATCH == 0 {
            status.set(budget.borrow_mut().tick(BATCH as Work * LOOKUP_WORK));
        }
        connective(left, right)
    });
    status.get()?;
    let rest = 300 + size as Work / 4 + (lookups.get() % BATCH) as Work * LOOKUP_WORK;
    budget.into_inner().tick(rest)?;
    Ok(result.filter(|_| lookups.get() < MAX_LOOKUPS))
}

fn apply(
    left: &Bdd,
    right: &Bdd,
    connective: impl Connective,
    budget: &mut Budget,
) -> Result<Bdd, Stop> {
    match apply_within(usize::MAX, left, right, &connective, budget)? {
        Some(result) => Ok(result),
        None => Large::apply([left, right], connective, budget),
    }
}

/// An operation of any size.
struct Large<'a, C> {
    operands: [&'a Bdd; 2],
    connective: C,
    table: Table,
    cache: Cache,
}

impl<'a, C: Connective> Large<'a, C> {
    fn apply(operands: [&'a Bdd; 2], connective: C, budget: &mut Budget) -> Result<Bdd, Stop> {
        let [left, right] = operands;
        let table = Table::new(left.num_vars().into());
        let cache = Cache::new(left.size().min(right.size()), budget)?;
        let mut large = Self { operands, connective, table, cache };
        let root = large.combine(root(left), root(right), budget)?;
        large.table.export(root, budget)
    }

    #[inline]
    fn combine(&mut self, a: NodeId, b: NodeId, budget: &mut Budget) -> Result<NodeId, Stop> {
        let constant = |id| (id <= TRUE).then_some(id == TRUE);
        match (self.connective)(constant(a), constant(b)) {
            Some(value) => Ok(if value { TRUE } else { FALSE }),
            None => self.cache.get(a, b).map_or_else(|| self.compute(a, b, budget), Ok),
        }
    }

    fn compute(&mut self, a: NodeId, b: NodeId, budget: &mut Budget) -> Result<NodeId, Stop> {
        let [left, right] = self.operands;
        let (first, second) = (read(left, a), read(right, b));
        let level = first.level.min(second.level);
        let ([a0, a1], [b0, b1]) = (first.branches(a, level), second.branches(b, level));
        let children = [self.combine(a0, b0, budget)?, self.combine(a1, b1, budget)?];
        let result = self.table.node(level, children, budget)?;
        self.cache.put([a, b, result], self.table.len() + left.size() + right.size(), budget)
    }
}

#[cfg(test)]
mod tests {
    use biodivine_lib_bdd::BddVariableSet;

    use super::*;

    #[test]
    fn large_operations_agree_with_the_library() {
        let (set, mut rng) = (BddVariableSet::new_anonymous(14), fastrand::Rng::with_seed(0));
        let mut pool: Vec<_> = set.variables().into_iter().map(|var| set.mk_var(var)).collect();
        pool.extend([set.mk_false(), set.mk_true()]);
        let connectives =
            [op_function::and, op_function::or, op_function::and_not, op_function::xor];
        for connective in connectives.iter().cycle().take(600) {
            let [left, right] = [(); 2].map(|()| rng.choice(&pool).unwrap());
            let expected = Bdd::binary_op(left, right, connective);
            let result = Large::apply([left, right], connective, &mut Budget::default()).unwrap();
            assert!(result.xor(&expected).is_false());
            assert_eq!(result.size(), expected.size());
            pool.extend((result.size() > left.size().max(right.size())).then_some(result));
        }
        assert!(pool.iter().any(|bdd| bdd.size() > 500));
    }

    #[test]
    fn an_operation_that_outgrows_the_library_is_finished_or_stopped() {
        // Comparing two words whose bits lie far apart takes a node for each value of one.
        let set = BddVariableSet::new_anonymous(36);
        let vars: Vec<_> = set.variables().into_iter().map(|var| set.mk_var(var)).collect();
        let [low, high] = [0..9, 9..18].map(|bits| {
            bits.fold(set.mk_true(), |all, bit| all.and(&vars[bit].iff(&vars[bit + 18])))
        });
        let budget = &mut Budget::default();
        assert_eq!(apply_within(usize::MAX, &low, &high, op_function::and, budget), Ok(None));
        let equal = and(&low, &high, budget).unwrap();
        assert_eq!((equal.size(), equal.cardinality()), (3 * (1 << 18) - 1, f64::from(1 << 18)));
        assert_eq!(and(&low, &high, &mut budget.rationed(100_000)), Err(Stop::Work));
    }
}
