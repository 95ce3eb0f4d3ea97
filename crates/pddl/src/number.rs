//! Exact numbers: 0.1 + 0.2 is 0.3.

use std::fmt;

use num_rational::Ratio;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, ToPrimitive};

/// An exact rational number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(pub Ratio<i128>);

/// An arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

impl Number {
    pub const ZERO: Self = Self(Ratio::new_raw(0, 1));
    pub const ONE: Self = Self(Ratio::new_raw(1, 1));

    /// The result of `self operator other`; `None` on overflow or division by zero.
    pub fn apply(self, operator: Arithmetic, other: Self) -> Option<Self> {
        match operator {
            Arithmetic::Add => self.0.checked_add(&other.0),
            Arithmetic::Subtract => self.0.checked_sub(&other.0),
            Arithmetic::Multiply => self.0.checked_mul(&other.0),
            Arithmetic::Divide => self.0.checked_div(&other.0),
        }
        .map(Self)
    }

    /// The nearest float, for display only.
    pub fn to_f64(self) -> f64 {
        self.0.to_f64().unwrap_or(f64::NAN)
    }
}

impl From<u64> for Number {
    fn from(value: u64) -> Self {
        Self(Ratio::from_integer(value.into()))
    }
}

impl fmt::Display for Number {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0.is_integer() { self.0.numer().fmt(f) } else { self.to_f64().fmt(f) }
    }
}
