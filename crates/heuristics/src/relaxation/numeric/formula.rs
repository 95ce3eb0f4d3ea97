//! Sums in floating point, on values and on intervals.

use shakey_task::{Factor, FluentId, Sum, approximate};

/// Far more than the relative error of any one operation.
const SLACK: f64 = 1e-12;

/// Lower and upper bounds.
pub(super) type Interval = [f64; 2];

pub(super) struct Formula {
    constant: f64,
    terms: Box<[(Term, f64)]>,
}

enum Term {
    Fluent(FluentId),
    Product(Box<[Formula; 2]>),
    Quotient(Box<[Formula; 2]>),
}

impl Formula {
    pub(super) fn new(sum: &Sum) -> Self {
        let both = |operands: &[Sum; 2]| Box::new(operands.each_ref().map(Self::new));
        let term = |factor: &Factor| match factor {
            &Factor::Fluent(fluent) => Term::Fluent(fluent),
            Factor::Product(operands) => Term::Product(both(operands)),
            Factor::Quotient(operands) => Term::Quotient(both(operands)),
        };
        let terms = sum.terms.iter().map(|(factor, weight)| (term(factor), approximate(*weight)));
        Self { constant: approximate(sum.constant), terms: terms.collect() }
    }

    #[inline]
    pub(super) fn value(&self, fluents: &[f64]) -> f64 {
        let term = |(term, weight): &(Term, f64)| match term {
            Term::Fluent(fluent) => weight * fluents[fluent.index()],
            Term::Product(of) => weight * of[0].value(fluents) * of[1].value(fluents),
            Term::Quotient(of) => weight * of[0].value(fluents) / of[1].value(fluents),
        };
        self.terms.iter().map(term).sum::<f64>() + self.constant
    }

    /// A bound on the rounding in [`Self::value`], if all terms are fluents.
    pub(super) fn error(&self, fluents: &[f64]) -> f64 {
        let size = |(term, weight): &(Term, f64)| match term {
            Term::Fluent(fluent) => (weight * fluents[fluent.index()]).abs(),
            _ => f64::INFINITY,
        };
        SLACK * self.terms.iter().map(size).sum::<f64>()
    }

    /// Bounds that hold in spite of rounding.
    pub(super) fn interval(&self, fluents: &[Interval]) -> Interval {
        self.terms.iter().fold(widen([self.constant; 2]), |[low, high], (term, weight)| {
            let factor = match term {
                Term::Fluent(fluent) => fluents[fluent.index()],
                Term::Product(of) => product(of[0].interval(fluents), of[1].interval(fluents)),
                Term::Quotient(of) => match of[1].interval(fluents) {
                    [low, high] if low > 0.0 || high < 0.0 => {
                        product(of[0].interval(fluents), [1.0 / high, 1.0 / low])
                    }
                    _ => [f64::NEG_INFINITY, f64::INFINITY],
                },
            };
            let [from, to] = product(factor, [*weight; 2]);
            [low + from, high + to]
        })
    }
}

fn product([a, b]: Interval, [c, d]: Interval) -> Interval {
    // An infinite end is never attained, so 0 times it is 0.
    let ends = [a * c, a * d, b * c, b * d].map(|end| if end.is_nan() { 0.0 } else { end });
    let low = ends.into_iter().fold(f64::MAX, f64::min);
    widen([low, ends.into_iter().fold(f64::MIN, f64::max)])
}

pub(super) fn widen([low, high]: Interval) -> Interval {
    [low - low.abs() * SLACK, high + high.abs() * SLACK]
}
