//! Estimates from samples, with 95% confidence intervals.

/// The 97.5% quantile of the normal distribution.
const Z: f64 = 1.959_963_984_540_054;

/// How often something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Proportion {
    pub hits: u64,
    pub trials: u64,
}

impl Proportion {
    pub fn value(self) -> f64 {
        self.hits as f64 / self.trials as f64
    }

    /// Wilson's interval, which stays sensible when all trials agree.
    pub fn interval(self) -> [f64; 2] {
        let (hits, trials) = (self.hits as f64, self.trials as f64);
        let radius = Z * (hits * (trials - hits) / trials + Z * Z / 4.0).sqrt();
        let end = |radius: f64| (hits + Z * Z / 2.0 + radius) / (trials + Z * Z);
        [end(-radius).clamp(0.0, self.value()), end(radius).clamp(self.value(), 1.0)]
    }
}

/// A running mean (Welford 1962).
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mean {
    count: u64,
    mean: f64,
    squares: f64,
}

impl Mean {
    pub(super) fn add(&mut self, value: f64) {
        let surprise = value - self.mean;
        self.count += 1;
        self.mean += surprise / self.count as f64;
        self.squares += surprise * (value - self.mean);
    }

    /// `None` without a sample.
    pub fn value(self) -> Option<f64> {
        (self.count > 0).then_some(self.mean)
    }

    /// By the normal approximation, which is too narrow for a handful of samples. `None` without two.
    pub fn interval(self) -> Option<[f64; 2]> {
        let count = self.count as f64;
        let radius = Z * (self.squares / (count - 1.0) / count).sqrt();
        (self.count > 1).then_some([self.mean - radius, self.mean + radius])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_near(found: [f64; 2], expected: [f64; 2]) -> bool {
        found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-4)
    }

    #[test]
    fn intervals_have_their_known_values() {
        assert!(is_near(Proportion { hits: 50, trials: 100 }.interval(), [0.4038, 0.5962]));
        assert!(is_near(Proportion { hits: 0, trials: 20 }.interval(), [0.0, 0.1611]));
        assert_eq!(Proportion { hits: 1000, trials: 1000 }.interval()[1], 1.0);
        let mut mean = Mean::default();
        [2.0, 4.0, 6.0].into_iter().for_each(|value| mean.add(value));
        assert!(is_near(mean.interval().unwrap(), [1.7368, 6.2632]));
    }
}
