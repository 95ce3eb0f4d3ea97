//! Uncertain effects.

use super::writer::Writer;
use super::{chance, list, pick};

/// The probabilities of one, two or three outcomes. Some leave a remainder.
const LOTTERIES: [&[&[&str]]; 3] = [
    &[&["0.5"], &["0.9"], &["1/3"], &["0.25"], &["1"]],
    &[
        &["0.5", "0.5"],
        &["0.8", "0.2"],
        &["2/3", "1/3"],
        &["0.6", "0.1"],
        &["1/4", "0.5"],
        &["0.7", "0"],
    ],
    &[&["1/3", "1/3", "1/3"], &["0.7", "0.2", "0.1"], &["0.4", "2/5", "0.1"]],
];

impl Writer<'_> {
    /// A move of a token that may fail, go `astray`, lose the token or have a side effect.
    pub fn uncertain_move(&mut self, delete: String, to: String, astray: String) -> Vec<String> {
        let moves = |to: &str| list("and", [&delete, to]);
        let outcomes = match self.rng.u8(..10) {
            0 | 1 => return vec![self.choice(vec![to, astray]), delete],
            2 | 3 => vec![moves(&to)],
            4 => vec![moves(&to), moves(&astray), "(and)".into()],
            5..8 => vec![moves(&to), delete.clone()],
            _ => vec![moves(&to), list("and", [moves(&to), self.effect(1)])],
        };
        vec![self.choice(outcomes)]
    }

    /// A choice between up to three `outcomes`. A single one is set against nothing happening.
    pub fn choice(&mut self, mut outcomes: Vec<String>) -> String {
        if let Some(charge) = self.charge().filter(|_| chance(self.rng, 30)) {
            outcomes[0] = list("and", [&outcomes[0], &charge]);
        }
        if self.features.probabilistic {
            let probabilities = pick(self.rng, LOTTERIES[outcomes.len() - 1]);
            let pairs = probabilities.iter().zip(outcomes);
            return list(
                "probabilistic",
                pairs.map(|(chance, outcome)| format!("{chance} {outcome}")),
            );
        }
        if outcomes.len() == 1 {
            outcomes.push("(and)".into());
        }
        outcomes.extend(chance(self.rng, 8).then(|| outcomes[0].clone()));
        self.rng.shuffle(&mut outcomes);
        list("oneof", outcomes)
    }
}
