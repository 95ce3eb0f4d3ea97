//! The numeric part of the normal form.
//!
//! Each function has two relations: where it is defined, and where some effect updates it. A
//! comparison or an update also requires that all it reads is defined and that no divisor is 0,
//! so the arithmetic itself can never fail.

use shakey_pddl::{self as pddl, Arithmetic, Comparator, Expression, Number};
use shakey_task::Change;

use super::normalize::Normalizer;
use super::*;

/// A number.
#[derive(Clone, Debug)]
pub enum Amount {
    Number(Number),
    Function(Atom),
    Binary(Arithmetic, Box<[Amount; 2]>),
}

/// An amount is above 0 or, unless this is strict, equal to it.
#[derive(Clone, Debug)]
pub struct Inequality {
    pub amount: Amount,
    pub is_strict: bool,
    /// The slots that it reads.
    pub slots: Box<[Slot]>,
}

/// A numeric effect.
#[derive(Clone, Debug)]
pub struct Update {
    /// An atom of the relation that says where the function is defined.
    pub function: Atom,
    pub change: Change,
    pub amount: Amount,
    /// Updates apply in the order of this.
    pub place: u32,
}

impl Amount {
    pub(crate) fn functions(&self) -> Vec<&Atom> {
        match self {
            Self::Number(_) => Vec::new(),
            Self::Function(atom) => vec![atom],
            Self::Binary(_, operands) => operands.iter().flat_map(Self::functions).collect(),
        }
    }

    fn apply(self, operator: Arithmetic, other: Self) -> Self {
        Self::Binary(operator, Box::new([self, other]))
    }
}

impl Inequality {
    fn new(greater: Amount, less: Amount, is_strict: bool) -> Self {
        let amount = greater.apply(Arithmetic::Subtract, less);
        let slots = amount.functions().into_iter().flat_map(|atom| &atom.slots).copied().collect();
        Self { amount, is_strict, slots }
    }
}

impl Program {
    /// The relation that holds where some effect updates `function`.
    pub(crate) fn updated(&self, function: RelationId) -> RelationId {
        function + self.functions
    }

    /// Whether no effect updates a function that `amount` reads.
    pub(crate) fn is_constant(&self, amount: &Amount) -> bool {
        let kind = |atom: &Atom| self.relations[self.updated(atom.relation)].kind;
        amount.functions().into_iter().all(|atom| kind(atom) == Kind::Static)
    }
}

impl Normalizer<'_> {
    pub(super) fn amount(&self, expression: &Expression) -> Amount {
        match expression {
            &Expression::Number(number) => Amount::Number(number),
            Expression::Function(function, terms, _) => {
                Amount::Function(self.function(*function, terms))
            }
            Expression::Binary(operator, left, right) => {
                self.amount(left).apply(*operator, self.amount(right))
            }
            Expression::TotalCost | Expression::TotalTime | Expression::IsViolated(_) => {
                unreachable!("only a metric reads these")
            }
        }
    }

    fn function(&self, function: pddl::FunctionId, terms: &[pddl::Term]) -> Atom {
        self.apply(self.model.predicates.len() + function.index(), terms)
    }

    pub(super) fn comparison(&mut self, comparator: Comparator, sides: &[Expression; 2]) -> Clause {
        let mut clause = Clause::default();
        let [left, right] = sides.each_ref().map(|side| self.amount(side));
        [&left, &right].into_iter().for_each(|side| self.require_defined(side, &mut clause));
        let is_strict = matches!(comparator, Comparator::Less | Comparator::Greater);
        if !matches!(comparator, Comparator::Less | Comparator::AtMost) {
            clause.inequalities.push(Inequality::new(left.clone(), right.clone(), is_strict));
        }
        if !matches!(comparator, Comparator::Greater | Comparator::AtLeast) {
            clause.inequalities.push(Inequality::new(right, left, is_strict));
        }
        clause
    }

    pub(super) fn update(&mut self, update: &pddl::Update, effect: &mut Effect) {
        let function = self.function(update.function, &update.terms);
        let amount = self.amount(&update.amount);
        let (change, amount) = match update.operator {
            None => (Change::Assign, amount),
            Some(Arithmetic::Add) => (Change::Increase, amount),
            Some(Arithmetic::Multiply) => (Change::Scale, amount),
            Some(by @ Arithmetic::Subtract) => {
                (Change::Increase, Amount::Number(Number::ZERO).apply(by, amount))
            }
            Some(by @ Arithmetic::Divide) => {
                (Change::Scale, Amount::Number(Number::ONE).apply(by, amount))
            }
        };
        if change == Change::Assign {
            effect.adds.push(self.added(function.clone()));
        }
        let relation = self.program.updated(function.relation);
        effect.targets.push(self.added(Atom { relation, slots: function.slots.clone() }));
        effect.updates.push(Update { function, change, amount, place: update.span.start });
    }

    /// Adds to `precondition` that the updates of `effect`, one of `all`, are defined wherever
    /// they happen.
    pub(super) fn require_updates_defined(
        &mut self,
        effect: &Effect,
        all: &[Effect],
        precondition: &mut Clause,
    ) {
        let mut defined = Clause::default();
        for update in &effect.updates {
            if update.change != Change::Assign {
                let mut ways: Vec<_> =
                    all.iter().flat_map(|other| assignments(other, update, effect)).collect();
                let old = Clause {
                    positive: vec![self.program.positive(update.function.clone())],
                    ..Clause::default()
                };
                if ways.is_empty() {
                    defined.absorb(old);
                } else {
                    ways.push(old);
                    self.nest(ways, false, &mut defined);
                }
            }
            self.require_defined(&update.amount, &mut defined);
        }
        if effect.condition.variables.is_empty() && effect.condition.is_empty() {
            precondition.absorb(defined);
        } else if !defined.is_empty() {
            let mut counterexample = effect.condition.clone();
            self.nest(vec![defined], true, &mut counterexample);
            self.nest(vec![counterexample], true, precondition);
        }
    }

    fn require_defined(&mut self, amount: &Amount, clause: &mut Clause) {
        match amount {
            Amount::Number(_) => {}
            Amount::Function(atom) => {
                if !clause.positive.iter().any(|(known, _)| known == atom) {
                    clause.positive.push(self.program.positive(atom.clone()));
                }
            }
            Amount::Binary(operator, operands) => {
                operands.iter().for_each(|operand| self.require_defined(operand, clause));
                if *operator == Arithmetic::Divide {
                    let (divisor, zero) = (&operands[1], &Amount::Number(Number::ZERO));
                    let above = |(a, b): (&Amount, &Amount)| Clause {
                        inequalities: vec![Inequality::new(a.clone(), b.clone(), true)],
                        ..Clause::default()
                    };
                    self.nest([(divisor, zero), (zero, divisor)].map(above).into(), false, clause);
                }
            }
        }
    }
}

/// The ways in which `earlier` assigns the fluent of `update`, part of `effect`, before that applies.
fn assignments(earlier: &Effect, update: &Update, effect: &Effect) -> impl Iterator<Item = Clause> {
    let is_earlier = |other: &&Update| {
        (other.change, other.function.relation) == (Change::Assign, update.function.relation)
            && other.place < update.place
    };
    earlier.updates.iter().filter(is_earlier).map(|other| {
        let mut clause = earlier.condition.clone();
        clause.variables.retain(|variable| !effect.condition.variables.contains(variable));
        clause
            .equal
            .extend(other.function.slots.iter().zip(&update.function.slots).map(|(&a, &b)| [a, b]));
        clause
    })
}
