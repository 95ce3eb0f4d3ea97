//! Exact numbers: 0.1 + 0.2 is 0.3.

use std::cmp::Ordering;
use std::fmt;

use num_rational::Ratio;
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, CheckedSub, ToPrimitive};

/// An exact rational number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Number(pub Ratio<i128>);

/// An arithmetic operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arithmetic {
    Add,
    Subtract,
    Multiply,
    Divide,
}

/// A relation between two numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Comparator {
    Less,
    AtMost,
    Equal,
    AtLeast,
    Greater,
}

impl Comparator {
    /// Whether it holds of two numbers that are in this order.
    pub fn admits(self, order: Ordering) -> bool {
        match self {
            Self::Less => order.is_lt(),
            Self::AtMost => order.is_le(),
            Self::Equal => order.is_eq(),
            Self::AtLeast => order.is_ge(),
            Self::Greater => order.is_gt(),
        }
    }
}

impl Number {
    pub const ZERO: Self = Self(Ratio::new_raw(0, 1));
    pub const ONE: Self = Self(Ratio::new_raw(1, 1));

    /// Reads a decimal such as `-2`, `0.25` or `1e-05`; `None` if it is none or does not fit.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(integer) = text.parse::<i64>() {
            return Some(Self(Ratio::from_integer(integer.into())));
        }
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
        if !fraction.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let digits: i128 = format!("{whole}{fraction}").parse().ok().filter(|&n| n != i128::MIN)?;
        let shift = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
        let scale = Self(Ratio::from_integer(10i128.checked_pow(shift.unsigned_abs())?));
        let operator = if shift < 0 { Arithmetic::Divide } else { Arithmetic::Multiply };
        Self(Ratio::from_integer(digits)).apply(operator, scale)
    }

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_are_exact() {
        let cases =
            [("-2", -2, 1), ("0.10", 1, 10), ("-.5", -1, 2), ("3.", 3, 1), ("25e-3", 1, 40)];
        for (text, numerator, denominator) in cases {
            assert_eq!(Number::parse(text), Some(Number(Ratio::new(numerator, denominator))));
        }
        for text in ["", ".", "-", ".-5", "1.2.3", "1e", "1e99", "1e-2147483648", "two"] {
            assert_eq!(Number::parse(text), None, "{text}");
        }
    }
}
