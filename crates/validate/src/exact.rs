//! Rational numbers of any size. Forty divisions by ten are already too much for a [`Number`].

use std::cmp::Ordering;
use std::fmt;

use num_rational::{BigRational, Ratio};
use num_traits::{FromPrimitive, ToPrimitive};
use shakey_pddl::{Arithmetic, Number};

/// How many bits the numerator or the denominator of a fluent may have. Without a limit, a short
/// plan that squares a value would never finish.
pub const MAX_BITS: u64 = 1 << 14;

/// An exact rational number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Exact(Size);

/// A number is big only if it must be, so equal numbers have one form.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Size {
    Small(Number),
    Big(Box<BigRational>),
}

impl Exact {
    pub const ZERO: Self = Self(Size::Small(Number::ZERO));

    /// The result of `self operator other`; `None` on division by zero.
    pub fn apply(&self, operator: Arithmetic, other: &Self) -> Option<Self> {
        if operator == Arithmetic::Divide && *other == Self::ZERO {
            return None;
        }
        if let (Size::Small(a), Size::Small(b)) = (&self.0, &other.0)
            && let Some(result) = a.apply(operator, *b).filter(|n| *n.0.numer() != i128::MIN)
        {
            return Some(result.into());
        }
        let (a, b) = (self.to_big(), other.to_big());
        Some(Self::from_big(match operator {
            Arithmetic::Add => a + b,
            Arithmetic::Subtract => a - b,
            Arithmetic::Multiply => a * b,
            Arithmetic::Divide => a / b,
        }))
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.apply(Arithmetic::Add, other).expect("only a division can fail")
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.apply(Arithmetic::Subtract, other).expect("only a division can fail")
    }

    /// The same number, if it fits.
    pub fn to_number(&self) -> Option<Number> {
        match self.0 {
            Size::Small(number) => Some(number),
            Size::Big(_) => None,
        }
    }

    /// The same number, or else one that agrees to a float's precision or to 36 decimal places;
    /// `None` if it is too large.
    pub fn rounded(&self) -> Option<Number> {
        self.to_number().or_else(|| {
            let value = self.to_f64();
            let scale = (120.0 - value.abs().log2().ceil()).clamp(0.0, 120.0) as i32;
            let numerator = i128::from_f64((value * 2f64.powi(scale)).round())?;
            Some(Number(Ratio::new(numerator, 1 << scale)))
        })
    }

    /// The nearest float, for display only.
    pub fn to_f64(&self) -> f64 {
        match &self.0 {
            Size::Small(number) => number.to_f64(),
            Size::Big(big) => big.to_f64().unwrap_or(f64::NAN),
        }
    }

    /// The bits of the longer of numerator and denominator, at least 128.
    pub(crate) fn bits(&self) -> u64 {
        match &self.0 {
            Size::Small(_) => 128,
            Size::Big(big) => big.numer().bits().max(big.denom().bits()),
        }
    }

    /// The work of one operation, which is that of reducing a fraction.
    pub(crate) fn work(&self) -> u64 {
        self.bits().pow(2) / 256
    }

    fn to_big(&self) -> BigRational {
        match &self.0 {
            Size::Small(Number(n)) => Ratio::new_raw((*n.numer()).into(), (*n.denom()).into()),
            Size::Big(big) => (**big).clone(),
        }
    }

    /// `i128::MIN` counts as big, since it cannot be negated.
    fn from_big(big: BigRational) -> Self {
        match (big.numer().to_i128().filter(|&n| n != i128::MIN), big.denom().to_i128()) {
            (Some(numerator), Some(denominator)) => {
                Number(Ratio::new_raw(numerator, denominator)).into()
            }
            _ => Self(Size::Big(Box::new(big))),
        }
    }
}

impl From<Number> for Exact {
    fn from(number: Number) -> Self {
        Self(Size::Small(number))
    }
}

impl From<u64> for Exact {
    fn from(count: u64) -> Self {
        Number::from(count).into()
    }
}

impl Ord for Exact {
    fn cmp(&self, other: &Self) -> Ordering {
        if let (Size::Small(a), Size::Small(b)) = (&self.0, &other.0) {
            return a.cmp(b);
        }
        // The library's comparison recurses once for each term of a continued fraction.
        let (a, b) = (self.to_big(), other.to_big());
        (a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))
    }
}

impl PartialOrd for Exact {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for Exact {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.0, self.to_f64()) {
            (Size::Small(number), _) => number.fmt(f),
            (_, value) if (1e-6..1e21).contains(&value.abs()) => value.fmt(f),
            (_, value) if value.is_normal() => write!(f, "{value:e}"),
            (Size::Big(big), _) => big.fmt(f),
        }
    }
}
