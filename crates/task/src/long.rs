//! The values that are too long for a state, such as 1.03 to the power of 24. States hold their ids.

use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};

use indexmap::IndexSet;
use num_bigint::BigInt;
use num_rational::BigRational;

/// The most bits in a numerator or denominator. Arithmetic on more would outlast time limits.
const MAX_BITS: u64 = 1024;

/// Shared by all searches of a task. No result depends on the ids, which do depend on timing.
#[derive(Debug, Default)]
pub struct LongNumbers {
    fractions: RwLock<IndexSet<(BigInt, BigInt)>>,
    overflow: AtomicBool,
}

impl LongNumbers {
    /// `None` if the value is too long even for this.
    pub(crate) fn id(&self, value: BigRational) -> Option<u64> {
        (value.numer().bits().max(value.denom().bits()) <= MAX_BITS).then(|| {
            let mut fractions = self.fractions.write().expect("no holder of the lock panics");
            fractions.insert_full(value.into_raw()).0 as u64
        })
    }

    pub(crate) fn get(&self, id: u64) -> BigRational {
        let fractions = self.fractions.read().expect("no holder of the lock panics");
        let (numerator, denominator) = fractions[id as usize].clone();
        BigRational::new_raw(numerator, denominator)
    }

    /// See [`Numeric::has_overflowed`](crate::Numeric::has_overflowed).
    pub fn has_overflowed(&self) -> bool {
        self.overflow.load(Ordering::Relaxed)
    }

    pub(crate) fn note_overflow(&self) {
        self.overflow.store(true, Ordering::Relaxed);
    }
}
