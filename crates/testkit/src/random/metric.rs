//! Metrics, and the effects that feed them.

use super::writer::Writer;
use super::{Features, chance, list, pick};

/// A fluent that only adds up, and that only the metric reads.
pub const METER: &str = "(used)";

impl Writer<'_> {
    pub fn has_meter(&self) -> bool {
        let Features { numeric_fluents, metrics, arbitrary_metrics, .. } = self.features;
        numeric_fluents && (metrics || arbitrary_metrics)
    }

    /// Perhaps an effect on the reward, the meter or `total-cost`, whose amount may vary.
    pub fn charge(&mut self) -> Option<String> {
        let Features { rewards, costs, nonlinear, arbitrary_metrics, .. } = self.features;
        if !(rewards || self.has_meter()) || chance(self.rng, 35) {
            return None;
        }
        if rewards {
            return Some(list("decrease (reward)", [self.number()]));
        }
        let fluent = self.fluent();
        let amount = match self.rng.u8(..8) {
            0 if nonlinear => list("*", [&fluent, &fluent]),
            1 if arbitrary_metrics => fluent,
            2 if arbitrary_metrics => "-1".into(),
            _ => return Some(list("increase", [METER.into(), self.number()])),
        };
        let is_cost = costs && amount != "-1" && chance(self.rng, 30);
        Some(list("increase", [if is_cost { "(total-cost)" } else { METER }, &amount]))
    }

    /// The sections that say what makes a plan good.
    pub fn metric(&mut self) -> Vec<String> {
        let Features { rewards, metrics, arbitrary_metrics, .. } = self.features;
        if rewards {
            return vec![
                list(":goal-reward", [self.number()]),
                "(:metric maximize (reward))".into(),
            ];
        }
        if !(metrics || arbitrary_metrics || self.features.has_preferences()) {
            return Vec::from_iter(
                self.vocabulary.metric.then(|| "(:metric minimize (total-cost))".into()),
            );
        }
        let terms = self.metric_terms().into_iter().map(|term| self.weighted(term));
        let total = list("+", Vec::from_iter(terms));
        vec![match self.rng.u8(..8) {
            0 | 1 => list(":metric maximize", [list("-", ["20", &total])]),
            2 if arbitrary_metrics => list(":metric maximize", [total]),
            _ => list(":metric minimize", [total]),
        }]
    }

    fn metric_terms(&mut self) -> Vec<String> {
        let Features { numeric_fluents, metrics, arbitrary_metrics, .. } = self.features;
        let mut terms =
            Vec::from_iter(self.preferences.iter().map(|name| list("is-violated", [name])));
        terms.extend(self.vocabulary.metric.then(|| "(total-cost)".into()));
        terms.extend((self.has_meter() && chance(self.rng, 70)).then(|| METER.into()));
        if numeric_fluents && arbitrary_metrics {
            terms.push(self.expression());
        }
        if terms.is_empty() || (metrics && chance(self.rng, 40)) {
            terms.push("(total-time)".into());
        }
        terms
    }

    fn weighted(&mut self, term: String) -> String {
        let weight = *pick(self.rng, &["0", "0.5", "2", "3", "4", "7.25"]);
        match self.rng.u8(..10) {
            0..4 => list("*", [weight, &term]),
            4 | 5 => list("*", [&term, weight]),
            6 => list("/", [&term, "2"]),
            7 if self.features.arbitrary_metrics => list("-", [term]),
            _ => term,
        }
    }
}
