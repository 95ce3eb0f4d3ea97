//! Exact arithmetic expressions over fluents, in a normal form that shows which are linear.

use index_vec::define_index_type;
use num_rational::{BigRational, Ratio};
use num_traits::{CheckedAdd, CheckedDiv, CheckedMul, One, Zero};

define_index_type! { /** A ground function whose value changes. */ pub struct FluentId = u32; }

pub type Rational = Ratio<i128>;

/// A constant plus a weighted sum. Operations return `None` on overflow.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Sum {
    /// In ascending order of their distinct factors, and none with weight 0.
    pub terms: Vec<(Factor, Rational)>,
    pub constant: Rational,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Factor {
    Fluent(FluentId),
    Product(Box<[Sum; 2]>),
    /// Counts as 0 where the divisor is. Other conditions keep that value from mattering.
    Quotient(Box<[Sum; 2]>),
}

impl From<Rational> for Sum {
    fn from(constant: Rational) -> Self {
        Self { terms: Vec::new(), constant }
    }
}

impl From<Factor> for Sum {
    fn from(factor: Factor) -> Self {
        Self { terms: vec![(factor, Rational::one())], constant: Rational::zero() }
    }
}

impl From<FluentId> for Sum {
    fn from(fluent: FluentId) -> Self {
        Factor::Fluent(fluent).into()
    }
}

impl Sum {
    pub fn as_constant(&self) -> Option<Rational> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// The fluent that this is, if it is no more than that.
    pub fn as_fluent(&self) -> Option<FluentId> {
        let [(Factor::Fluent(fluent), weight)] = &self.terms[..] else { return None };
        (weight.is_one() && self.constant.is_zero()).then_some(*fluent)
    }

    /// Each fluent with its weight, if there are no other terms.
    pub fn linear(&self) -> Option<Vec<(FluentId, Rational)>> {
        let fluent = |(factor, weight): &(Factor, Rational)| match *factor {
            Factor::Fluent(fluent) => Some((fluent, *weight)),
            _ => None,
        };
        self.terms.iter().map(fluent).collect()
    }

    /// The fluents that it reads, with repeats.
    pub fn fluents(&self) -> Vec<FluentId> {
        let within = |(factor, _): &(Factor, _)| match factor {
            &Factor::Fluent(fluent) => vec![fluent],
            Factor::Product(both) | Factor::Quotient(both) => {
                both.iter().flat_map(Self::fluents).collect()
            }
        };
        self.terms.iter().flat_map(within).collect()
    }

    /// Gives the fluents new ids, which must be in the same order as the old.
    pub fn renumber(&mut self, id: &impl Fn(FluentId) -> FluentId) {
        for (factor, _) in &mut self.terms {
            match factor {
                Factor::Fluent(fluent) => *fluent = id(*fluent),
                Factor::Product(both) | Factor::Quotient(both) => {
                    both.iter_mut().for_each(|operand| operand.renumber(id));
                }
            }
        }
    }

    pub fn plus(mut self, other: Self) -> Option<Self> {
        self.constant = add(self.constant, other.constant)?;
        for (factor, weight) in other.terms {
            match self.terms.binary_search_by(|(known, _)| known.cmp(&factor)) {
                Ok(at) => self.terms[at].1 = add(self.terms[at].1, weight)?,
                Err(at) => self.terms.insert(at, (factor, weight)),
            }
        }
        self.terms.retain(|(_, weight)| !weight.is_zero());
        Some(self)
    }

    pub fn minus(self, other: Self) -> Option<Self> {
        self.plus(other.scaled(-Rational::one())?)
    }

    pub fn scaled(mut self, by: Rational) -> Option<Self> {
        if by.is_zero() {
            return Some(Self::default());
        }
        self.constant = multiply(self.constant, by)?;
        for (_, weight) in &mut self.terms {
            *weight = multiply(*weight, by)?;
        }
        Some(self)
    }

    pub fn times(self, other: Self) -> Option<Self> {
        match (self.as_constant(), other.as_constant()) {
            (Some(constant), _) => other.scaled(constant),
            (_, Some(constant)) => self.scaled(constant),
            _ => Some(Factor::Product(Box::new([self, other])).into()),
        }
    }

    pub fn over(self, divisor: Self) -> Option<Self> {
        match divisor.as_constant() {
            Some(constant) => self.scaled(divide(Rational::one(), constant)?),
            None => Some(Factor::Quotient(Box::new([self, divisor])).into()),
        }
    }

    /// Writes a sum that is not constant as `weight × (quantity − root)`, and returns the three.
    /// Sums that differ only in weight and root have the same quantity.
    pub fn factorise(mut self) -> Option<(Rational, Self, Rational)> {
        let weight = self.terms[0].1;
        self = self.scaled(divide(Rational::one(), weight)?)?;
        let root = multiply(std::mem::take(&mut self.constant), -Rational::one())?;
        Some((weight, self, root))
    }

    pub(crate) fn evaluate<N: Field>(&self, value: &impl Fn(FluentId) -> Option<N>) -> Option<N> {
        self.terms.iter().try_fold(N::of(self.constant), |total, (factor, weight)| {
            let factor = match factor {
                &Factor::Fluent(fluent) => value(fluent)?,
                Factor::Product(of) => of[0].evaluate(value)?.times(of[1].evaluate(value)?)?,
                Factor::Quotient(of) => of[0].evaluate(value)?.over(of[1].evaluate(value)?)?,
            };
            total.plus(factor.times(N::of(*weight))?)
        })
    }
}

/// Exact arithmetic. [`Rational`] is quick but can overflow, and [`BigRational`] cannot.
pub(crate) trait Field: Sized {
    fn of(number: Rational) -> Self;
    fn plus(self, other: Self) -> Option<Self>;
    fn times(self, other: Self) -> Option<Self>;
    /// 0 if the divisor is.
    fn over(self, divisor: Self) -> Option<Self>;
}

impl Field for Rational {
    fn of(number: Rational) -> Self {
        number
    }

    fn plus(self, other: Self) -> Option<Self> {
        add(self, other)
    }

    fn times(self, other: Self) -> Option<Self> {
        multiply(self, other)
    }

    fn over(self, divisor: Self) -> Option<Self> {
        divide(self, divisor)
    }
}

impl Field for BigRational {
    fn of(number: Rational) -> Self {
        Self::new_raw((*number.numer()).into(), (*number.denom()).into())
    }

    fn plus(self, other: Self) -> Option<Self> {
        Some(if self.is_zero() { other } else { self + other })
    }

    fn times(self, other: Self) -> Option<Self> {
        Some(if other.is_one() { self } else { self * other })
    }

    fn over(self, divisor: Self) -> Option<Self> {
        Some(if divisor.is_zero() { divisor } else { self / divisor })
    }
}

// Reducing a fraction costs more than all else, so these avoid it where they can. They also shun
// the one number that has no negation.

fn add(a: Rational, b: Rational) -> Option<Rational> {
    match (a.numer(), b.numer()) {
        (0, _) => Some(b),
        (_, 0) => Some(a),
        (x, y) if a.is_integer() && b.is_integer() => x.checked_add(y).map(Rational::from_integer),
        _ => a.checked_add(&b),
    }
    .filter(has_negation)
}

pub(crate) fn multiply(a: Rational, b: Rational) -> Option<Rational> {
    let is_sign = |r: Rational| r.is_integer() && r.numer().unsigned_abs() == 1;
    if a.is_integer() && b.is_integer() || is_sign(a) || is_sign(b) {
        a.numer().checked_mul(b.numer()).map(|n| Rational::new_raw(n, a.denom() * b.denom()))
    } else {
        a.checked_mul(&b)
    }
    .filter(has_negation)
}

fn divide(a: Rational, b: Rational) -> Option<Rational> {
    match b.numer() {
        0 => Some(Rational::zero()),
        1 | -1 if b.is_integer() => multiply(a, b),
        _ => a.checked_div(&b).filter(has_negation),
    }
}

pub(crate) fn has_negation(number: &Rational) -> bool {
    *number.numer() != i128::MIN
}
