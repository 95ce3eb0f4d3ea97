//! Trajectory constraints and preferences.
//!
//! A random condition is mostly true or false for good. So where they are known, conditions are
//! mostly drawn from `changes`: those that are false at first and can be made true.

use super::vocabulary::Type;
use super::writer::Writer;
use super::{Features, chance, list, pick};

impl Writer<'_> {
    /// The problem's `:constraints`, if any are wanted.
    pub fn constraints(&mut self, changes: &[String]) -> Option<String> {
        let Features { constraints, constraint_preferences, .. } = self.features;
        let mut parts = Vec::new();
        if constraints {
            parts.extend((0..self.rng.usize(1..=2)).map(|_| self.trajectory(changes)));
        }
        if constraint_preferences {
            parts.extend((0..self.rng.usize(1..=2)).map(|_| self.soft_trajectory(changes)));
        }
        (!parts.is_empty()).then(|| list(":constraints", [list("and", parts)]))
    }

    /// A preference for a goal or a precondition.
    pub fn soft_condition(&mut self, changes: &[String]) -> String {
        self.perhaps_for_all(changes, |this, changes| {
            let condition = this.event(changes);
            this.preference(condition)
        })
    }

    fn soft_trajectory(&mut self, changes: &[String]) -> String {
        self.perhaps_for_all(changes, |this, changes| {
            let mut body = this.trajectory(changes);
            if chance(this.rng, 20) {
                body = list("and", [body, this.trajectory(changes)]);
            }
            this.preference(body)
        })
    }

    pub fn trajectory(&mut self, changes: &[String]) -> String {
        self.perhaps_for_all(changes, |this, changes| {
            let first = this.event(changes);
            match this.rng.u8(..11) {
                0 => list("at end", [first]),
                1 | 2 => list("always", [list("not", [first])]),
                3 | 4 => list("sometime", [first]),
                5 => list("at-most-once", [first]),
                6 => list("at-most-once", [list("not", [first])]),
                7 | 8 => list("sometime-before", [first, this.event(changes)]),
                _ => list("sometime-after", [first, this.event(changes)]),
            }
        })
    }

    /// Several preferences may share a name, and a few have none.
    fn preference(&mut self, body: String) -> String {
        if !self.preferences.is_empty() && chance(self.rng, 6) {
            return list("preference", [body]);
        }
        if self.preferences.is_empty() || chance(self.rng, 80) {
            self.preferences.push(format!("w{}", self.preferences.len()));
        }
        list("preference", [&self.preferences[self.preferences.len() - 1], &body])
    }

    fn event(&mut self, changes: &[String]) -> String {
        if changes.is_empty() || chance(self.rng, 15) {
            return self.condition(1, true);
        }
        let [first, second] = [(); 2].map(|()| pick(self.rng, changes).clone());
        match self.rng.u8(..8) {
            0 => list("and", [first, second]),
            1 if self.features.disjunction => list("or", [first, second]),
            _ => first,
        }
    }

    /// Under a quantifier, the ground `changes` are of no use.
    fn perhaps_for_all(
        &mut self,
        changes: &[String],
        body: impl FnOnce(&mut Self, &[String]) -> String,
    ) -> String {
        if !chance(self.rng, 20) {
            return body(self, changes);
        }
        let ty = Type::random(self.rng, self.features);
        self.quantified("forall", ty, |this| body(this, &[]))
    }
}
