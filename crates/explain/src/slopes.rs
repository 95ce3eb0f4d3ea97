//! Which way a function must move for a comparison to change, and which way effects move it.

use index_vec::IndexVec;
use shakey_pddl::{Arithmetic, Comparator, Expression, FunctionId, Model, Number, Update};

use crate::survey::Lookup;

/// The signs that a number, or a change, may have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signs {
    pub negative: bool,
    pub positive: bool,
}

/// What an effect may do to a fluent.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Move {
    Lower,
    Raise,
    /// Gives it any value, even if it had none.
    Assign,
}

/// The signs of each function's values. Those of a fluent are unknown.
pub struct Slopes(IndexVec<FunctionId, Signs>);

impl Signs {
    const POSITIVE: Self = Self { negative: false, positive: true };
    const ANY: Self = Self { negative: true, positive: true };

    fn of(number: &Number) -> Self {
        Self { negative: *number < Number::ZERO, positive: *number > Number::ZERO }
    }

    fn flipped(self) -> Self {
        Self { negative: self.positive, positive: self.negative }
    }

    fn or(self, other: Self) -> Self {
        Self {
            negative: self.negative || other.negative,
            positive: self.positive || other.positive,
        }
    }

    fn times(self, other: Self) -> Self {
        let part = |is_possible, signs| if is_possible { signs } else { Self::default() };
        part(self.positive, other).or(part(self.negative, other.flipped()))
    }

    /// The moves that change a value in one of these directions.
    pub fn moves(self) -> impl Iterator<Item = Move> {
        let moves = [self.negative.then_some(Move::Lower), self.positive.then_some(Move::Raise)];
        moves.into_iter().flatten()
    }

    /// What an action would have to do, as in "no action raises it".
    pub fn verb(self) -> &'static str {
        match (self.negative, self.positive) {
            (false, true) => "raises",
            (true, false) => "lowers",
            _ => "changes",
        }
    }
}

/// Whether `update` multiplies or divides, which leaves a value of 0 as it is.
pub fn scales(update: &Update) -> bool {
    matches!(update.operator, Some(Arithmetic::Multiply | Arithmetic::Divide))
}

impl Slopes {
    pub fn new(model: &Model) -> Self {
        let signs = model.functions.iter().zip(&model.values).map(|(function, values)| {
            let given = values.numbers.iter().map(Signs::of).fold(Signs::default(), Signs::or);
            if function.is_fluent { Signs::ANY } else { given }
        });
        Self(signs.collect())
    }

    pub fn moves(&self, update: &Update) -> Vec<Move> {
        match update.operator {
            None => vec![Move::Assign],
            Some(Arithmetic::Add) => self.signs(&update.amount).moves().collect(),
            Some(Arithmetic::Subtract) => self.signs(&update.amount).flipped().moves().collect(),
            Some(Arithmetic::Multiply | Arithmetic::Divide) => Signs::ANY.moves().collect(),
        }
    }

    /// The functions in a comparison, each with the changes that may give it the value `wanted`.
    pub fn helps<'e>(
        &self,
        comparator: Comparator,
        [left, right]: &'e [Expression; 2],
        wanted: bool,
    ) -> Vec<(Lookup<'e>, Signs)> {
        let towards_true = match comparator {
            Comparator::AtLeast | Comparator::Greater => Signs::POSITIVE,
            Comparator::AtMost | Comparator::Less => Signs::POSITIVE.flipped(),
            Comparator::Equal => Signs::ANY,
        };
        let way = if wanted { towards_true } else { towards_true.flipped() };
        let (mut pending, mut found) = (vec![(right, way.flipped()), (left, way)], Vec::new());
        while let Some((expression, way)) = pending.pop() {
            let Expression::Binary(operator, a, b) = expression else {
                found.extend(Lookup::of(expression).map(|lookup| (lookup, way)));
                continue;
            };
            let (of_a, of_b) = match operator {
                Arithmetic::Add => (way, way),
                Arithmetic::Subtract => (way, way.flipped()),
                Arithmetic::Multiply => (way.times(self.signs(b)), way.times(self.signs(a))),
                // Any change may take a divisor to zero or past it.
                Arithmetic::Divide => (way.times(self.signs(b)), Signs::ANY),
            };
            pending.extend([(&**b, of_b), (&**a, of_a)]);
        }
        found
    }

    fn signs(&self, expression: &Expression) -> Signs {
        match expression {
            Expression::Number(number) => Signs::of(number),
            Expression::Function(id, ..) => self.0[*id],
            Expression::Binary(Arithmetic::Add, a, b) => self.signs(a).or(self.signs(b)),
            Expression::Binary(Arithmetic::Subtract, a, b) => {
                self.signs(a).or(self.signs(b).flipped())
            }
            Expression::Binary(_, a, b) => self.signs(a).times(self.signs(b)),
            Expression::TotalCost | Expression::TotalTime | Expression::IsViolated(_) => Signs::ANY,
        }
    }
}
