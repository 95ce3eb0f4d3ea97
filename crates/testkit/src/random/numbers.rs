//! Comparisons, and updates that keep the fluents within bounds.

use super::vocabulary::Type;
use super::writer::Writer;
use super::{Features, chance, list, pick};

impl Writer<'_> {
    /// Adds an update, and a guard that stops it from going on for ever.
    pub fn bounded_update(&mut self, conditions: &mut Vec<String>, effects: &mut Vec<String>) {
        let guarded = |this: &mut Self| {
            let (mut guards, update) = this.update();
            guards.extend(chance(this.rng, 50).then(|| this.condition(1, true)));
            list("when", [list("and", guards), update])
        };
        match self.rng.u8(..10) {
            0..3 if self.features.conditional_updates => effects.push(guarded(self)),
            3 if self.features.conditional_updates => {
                let ty = Type::random(self.rng, self.features);
                effects.push(self.quantified("forall", ty, guarded));
            }
            _ => {
                let (guards, update) = self.update();
                let target = |update: &str| update.split([' ', ')']).nth(1).map(String::from);
                let is_second = effects.iter().any(|other| target(other) == target(&update));
                if is_second && !self.features.conditional_updates {
                    return;
                }
                conditions.extend(guards);
                let is_uncertain = self.features.is_uncertain() && chance(self.rng, 30);
                effects.push(if is_uncertain { self.choice(vec![update]) } else { update });
            }
        }
    }

    /// The guards of an update, and the update.
    fn update(&mut self) -> (Vec<String>, String) {
        let target = self.fluent();
        let below = list(pick::<&str>(self.rng, &["<", "<="]), [&*target, self.ceiling()]);
        let above = list(">", [&*target, pick::<&str>(self.rng, &["0", "0", "-1"])]);
        let is_constant = chance(self.rng, 65);
        let amount = if is_constant { self.increment() } else { self.expression() };
        let (keyword, guards, amount) = match self.rng.u8(..12) {
            0 if self.features.nonlinear => {
                ("scale-up", vec![above, below], if is_constant { "2".into() } else { amount })
            }
            1 if self.features.nonlinear => {
                let divisor = if is_constant { "2".into() } else { self.divisor() };
                ("scale-down", vec![list("=", [target.clone(), self.level()])], divisor)
            }
            0..4 => ("assign", vec![], if is_constant { self.level() } else { amount }),
            4..9 if is_constant => ("increase", vec![below], amount),
            9.. if is_constant => ("decrease", vec![above], amount),
            _ => (
                *pick(self.rng, &["increase", "decrease"]),
                vec![list(">=", [&*target, "0"]), below],
                amount,
            ),
        };
        (guards, list(keyword, [target, amount]))
    }

    pub fn comparison(&mut self) -> String {
        let left = if chance(self.rng, 60) { self.fluent() } else { self.expression() };
        let right = if chance(self.rng, 70) { self.level() } else { self.operand() };
        let mut sides = [left, right];
        sides.rotate_left(usize::from(chance(self.rng, 20)));
        list(pick::<&str>(self.rng, &["<", "<=", "<=", "=", ">=", ">=", ">"]), sides)
    }

    pub fn expression(&mut self) -> String {
        let Features { nonlinear, undefined_values, .. } = self.features;
        let first = self.operand();
        match self.rng.u8(..10) {
            0 | 1 if nonlinear => list("*", [first, self.fluent()]),
            2 if nonlinear => list("/", [first, self.divisor()]),
            3 if undefined_values => list("/", [first, self.parameter_value()]),
            4 => list("+", [first, self.operand()]),
            5 => list("-", [first, self.operand()]),
            6 => list("-", [self.level(), first]),
            7 => list(
                "+",
                [list("*", ["2".into(), first]), list("-", [self.operand()]), self.increment()],
            ),
            _ => first,
        }
    }

    /// Something that depends on the state, and is 0 only if undefined values are wanted.
    fn divisor(&mut self) -> String {
        let fluent = self.fluent();
        if self.features.undefined_values { fluent } else { format!("(+ 1 (* {fluent} {fluent}))") }
    }

    fn operand(&mut self) -> String {
        if chance(self.rng, 75) { self.fluent() } else { self.parameter_value() }
    }

    /// A static function, if the scope has arguments for one.
    fn parameter_value(&mut self) -> String {
        let function = pick(self.rng, &self.vocabulary.functions);
        self.apply(function).unwrap_or_else(|| self.increment())
    }

    pub fn fluent(&mut self) -> String {
        let fluents = &self.vocabulary.fluents;
        let fluent = pick(self.rng, fluents);
        self.apply(fluent).unwrap_or_else(|| format!("({})", fluents[0].name))
    }

    /// A value that a fluent may well have.
    pub fn level(&mut self) -> String {
        self.constant(
            &["0", "0", "1", "1", "2", "3", "-1"],
            &["0", "0.1", "0.2", "0.3", "0.5", "1"],
        )
    }

    fn increment(&mut self) -> String {
        self.constant(&["1", "1", "1", "2"], &["0.1", "0.2", "0.5", "1"])
    }

    fn ceiling(&mut self) -> &'static str {
        let ceilings =
            if self.features.decimal_fluents { ["0.3", "0.6", "1"] } else { ["2", "3", "4"] };
        ceilings[self.rng.usize(..ceilings.len())]
    }

    fn constant(&mut self, whole: &[&str], decimal: &[&str]) -> String {
        pick(self.rng, if self.features.decimal_fluents { decimal } else { whole }).to_string()
    }
}
