//! How the fluents' values are kept in a state's words, and read exactly.
//!
//! A fluent whose values are all multiples of one fraction takes one word, which counts them.
//! Any other takes four, for a reduced fraction or the id of a long one. Equal values thus have
//! equal words.

use std::ops::Range;
use std::sync::Arc;

use index_vec::IndexVec;
use num_integer::Integer;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use shakey_budget::{Budget, Stop, Work};

use crate::sum::{Field, has_negation, multiply};
use crate::{Change, Factor, FluentId, LongNumbers, Numeric, Rational, Sum, Threshold};

/// The largest denominator, weight and constant on the fast path. A sum of such weights times
/// words cannot overflow 128 bits.
const MAX_WHOLE: i128 = 1 << 36;

/// The places of the fluents.
#[derive(Clone, Debug, Default)]
pub struct Registers {
    places: IndexVec<FluentId, Place>,
    long: Arc<LongNumbers>,
    /// The first word after them.
    pub(crate) end: usize,
}

#[derive(Clone, Copy, Debug)]
struct Place {
    word: usize,
    /// What the value is multiplied by; `None` for a fraction.
    scale: Option<i128>,
}

/// A linear [`Sum`] times a constant, as whole multiples of words.
#[derive(Clone, Debug)]
pub(crate) struct Whole {
    terms: Box<[(u32, i64)]>,
    constant: i64,
}

/// Counts how many of a list of thresholds a quantity passes.
#[derive(Clone, Debug)]
pub struct Gauge(Kind);

#[derive(Clone, Debug)]
enum Kind {
    /// With the least value that passes each threshold.
    Whole(Whole, Box<[i128]>),
    Exact(Sum, Box<[Threshold]>),
}

impl Registers {
    pub(crate) fn new(numeric: &Numeric, first: usize, budget: &mut Budget) -> Result<Self, Stop> {
        let mut end = first;
        let place = |scale: Option<i128>| {
            let word = end;
            end += if scale.is_some() { 1 } else { 4 };
            Place { word, scale }
        };
        Ok(Self {
            places: scales(numeric, budget)?.into_iter().map(place).collect(),
            long: numeric.long.clone(),
            end,
        })
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    /// The word of a fluent that has just one. As an `i64`, it grows with the value.
    pub fn word(&self, fluent: FluentId) -> Option<usize> {
        self.places[fluent].scale.map(|_| self.places[fluent].word)
    }

    /// All the words of a fluent.
    pub(crate) fn words(&self, fluent: FluentId) -> Range<usize> {
        let Place { word, scale } = self.places[fluent];
        word..word + if scale.is_some() { 1 } else { 4 }
    }

    /// The value, unless it is one of the [`LongNumbers`].
    pub fn value(&self, words: &[u64], fluent: FluentId) -> Option<Rational> {
        let Place { word, scale } = self.places[fluent];
        let wide = |at: usize| i128::from(words[at]) << 64 | i128::from(words[at + 1]);
        match scale {
            Some(1) => Some(Rational::from_integer((words[word] as i64).into())),
            Some(scale) => Some(Rational::new((words[word] as i64).into(), scale)),
            None => (wide(word + 2) != 0).then(|| Rational::new_raw(wide(word), wide(word + 2))),
        }
    }

    pub(crate) fn long_value(&self, words: &[u64], fluent: FluentId) -> BigRational {
        let long = || self.long.get(words[self.places[fluent].word]);
        self.value(words, fluent).map_or_else(long, BigRational::of)
    }

    /// The value to about 15 digits, for estimates.
    #[inline]
    pub fn approximate(&self, words: &[u64], fluent: FluentId) -> f64 {
        if let Place { word, scale: Some(scale) } = self.places[fluent] {
            return words[word] as i64 as f64 / scale as i64 as f64;
        }
        let long = || self.long_value(words, fluent).to_f64().expect("the denominator is not 0");
        self.value(words, fluent).map_or_else(long, approximate)
    }

    /// `None` if the value does not fit.
    pub(crate) fn set(&self, words: &mut [u64], fluent: FluentId, value: Rational) -> Option<()> {
        let Place { word, scale } = self.places[fluent];
        if let Some(scale) = scale {
            words[word] = multiply(value, scale.into())?.numer().to_i64()? as u64;
        } else {
            let halves = [*value.numer(), *value.denom()].map(|n| [(n >> 64) as u64, n as u64]);
            words[word..word + 4].copy_from_slice(halves.as_flattened());
        }
        Some(())
    }

    /// The same for a value that may be long.
    pub(crate) fn set_long(
        &self,
        words: &mut [u64],
        fluent: FluentId,
        value: BigRational,
    ) -> Option<()> {
        let Place { word, scale } = self.places[fluent];
        let short = value.numer().to_i128().zip(value.denom().to_i128());
        if let Some(short) = short.map(|(n, d)| Rational::new_raw(n, d)).filter(has_negation) {
            return self.set(words, fluent, short);
        }
        let id = self.long.id(value).filter(|_| scale.is_none())?;
        words[word..word + 4].copy_from_slice(&[id, 0, 0, 0]);
        Some(())
    }

    /// The word of `fluent` with `amount` in its units, if both are on the fast path.
    pub(crate) fn in_units(&self, fluent: FluentId, amount: &Sum) -> Option<(u32, Whole)> {
        let Place { word, scale } = self.places[fluent];
        Some((word as u32, self.whole(amount, scale?)?))
    }

    fn whole(&self, sum: &Sum, scale: i128) -> Option<Whole> {
        let whole = |number: Rational, over: i128| {
            let number = multiply(number, Rational::new(scale, over))?;
            (number.is_integer() && number.numer().abs() <= MAX_WHOLE)
                .then(|| *number.numer() as i64)
        };
        let term = |(fluent, weight)| {
            let Place { word, scale } = self.places[fluent];
            Some((word as u32, whole(weight, scale?)?))
        };
        let terms = sum.linear()?.into_iter().map(term).collect::<Option<_>>()?;
        Some(Whole { terms, constant: whole(sum.constant, 1)? })
    }

    /// `thresholds` must ascend.
    pub fn gauge(&self, sum: &Sum, thresholds: &[Threshold]) -> Gauge {
        let whole = || {
            let scale = denominator(sum, &|fluent| self.places[fluent].scale)?;
            let least = |threshold: &Threshold| {
                let scaled = threshold.value.numer().checked_mul(scale)?;
                let (floor, rest) = scaled.div_mod_floor(threshold.value.denom());
                floor.checked_add((threshold.is_strict || rest != 0).into())
            };
            let cuts = thresholds.iter().map(least).collect::<Option<_>>()?;
            Some(Kind::Whole(self.whole(sum, scale)?, cuts))
        };
        Gauge(whole().unwrap_or_else(|| Kind::Exact(sum.clone(), thresholds.into())))
    }
}

impl Whole {
    #[inline]
    pub(crate) fn evaluate(&self, words: &[u64]) -> i128 {
        let term = |&(word, weight): &(u32, i64)| {
            i128::from(words[word as usize] as i64) * i128::from(weight)
        };
        self.terms.iter().map(term).sum::<i128>() + i128::from(self.constant)
    }
}

impl Gauge {
    /// The number of thresholds passed.
    #[inline]
    pub fn read(&self, registers: &Registers, words: &[u64]) -> usize {
        match &self.0 {
            Kind::Whole(sum, cuts) => {
                let value = sum.evaluate(words);
                cuts.partition_point(|&cut| cut <= value)
            }
            Kind::Exact(sum, thresholds) => {
                passed(sum, thresholds, |id| registers.value(words, id))
                    .or_else(|| passed(sum, thresholds, |id| Some(registers.long_value(words, id))))
                    .expect("long numbers do not overflow")
            }
        }
    }

    /// The work of one [`Self::read`].
    pub fn work(&self) -> Work {
        match &self.0 {
            Kind::Whole(sum, _) => 4 + sum.terms.len() as Work,
            Kind::Exact(sum, _) => 60 * (1 + sum.fluents().len() as Work),
        }
    }
}

fn passed<N: Field + Ord>(
    sum: &Sum,
    thresholds: &[Threshold],
    value: impl Fn(FluentId) -> Option<N>,
) -> Option<usize> {
    let value = (sum.evaluate(&value)?, false);
    Some(thresholds.partition_point(|it| (N::of(it.value), it.is_strict) <= value))
}

/// The nearest float, give or take a few roundings.
pub fn approximate(number: Rational) -> f64 {
    *number.numer() as f64 / *number.denom() as f64
}

fn small(number: i128) -> Option<i128> {
    (number <= MAX_WHOLE).then_some(number)
}

/// For each fluent, a common denominator of all the values that it can take, if one is found.
/// Fluents that are large, or can soon become so, get none and with that a wider range.
fn scales(numeric: &Numeric, budget: &mut Budget) -> Result<Vec<Option<i128>>, Stop> {
    let initial = |value: &Rational| small(value.numer().checked_abs()?).and(small(*value.denom()));
    let mut scales: Vec<_> = numeric.initial.iter().map(initial).collect();
    let mut is_settled = false;
    while !std::mem::replace(&mut is_settled, true) {
        for update in numeric.updates.items() {
            budget.tick(30)?;
            let (old, amount) = (scales[update.fluent.index()], numeric.amount(update));
            let new = || {
                let own = |(factor, weight): &(Factor, Rational)| {
                    *factor == Factor::Fluent(update.fluent) && *weight.numer() > 0
                };
                let multiplies = update.change == Change::Scale || amount.terms.iter().any(own);
                small(amount.constant.numer().checked_abs()?).filter(|_| !multiplies)?;
                small(old?.lcm(&denominator(amount, &|fluent| scales[fluent.index()])?))
            };
            let new = new();
            is_settled &= new == old;
            scales[update.fluent.index()] = new;
        }
    }
    Ok(scales)
}

/// A small common denominator of all values of a linear `sum`, given those of the fluents.
fn denominator(sum: &Sum, scale: &impl Fn(FluentId) -> Option<i128>) -> Option<i128> {
    sum.linear()?.into_iter().try_fold(small(*sum.constant.denom())?, |common, (fluent, weight)| {
        let step = multiply(weight, Rational::new_raw(1, scale(fluent)?))?;
        small(common.lcm(&small(*step.denom())?))
    })
}
