//! Conditions, expressions and effects, read in one state with objects for their variables.

use itertools::Itertools;
use shakey_pddl::{
    Atom, Condition, Effect, Expression, Formula, Model, Number, ObjectId, Term, Update,
    VariableId, Variables,
};

use crate::interpreter::{GroundAtom, State, Valuation, compute, sum};

/// Objects for some variables of one schema, and the state in which it is read.
#[derive(Clone)]
pub struct Binding<'a> {
    model: &'a Model,
    variables: &'a Variables,
    objects: Vec<Option<ObjectId>>,
    atoms: &'a State,
    values: &'a Valuation,
}

/// What the effects of one step add up to, under one combination of alternatives.
#[derive(Clone)]
pub struct Change {
    pub probability: Number,
    pub adds: Vec<GroundAtom>,
    pub deletes: Vec<GroundAtom>,
    pub cost: Number,
    /// The new value of every fluent.
    pub values: Valuation,
}

impl Change {
    pub fn none(values: &Valuation) -> Self {
        let (adds, deletes, values) = (Vec::new(), Vec::new(), values.clone());
        Self { probability: Number::ONE, adds, deletes, cost: Number::ZERO, values }
    }
}

impl<'a> Binding<'a> {
    pub fn new(
        model: &'a Model,
        variables: &'a Variables,
        arguments: &[ObjectId],
        atoms: &'a State,
        values: &'a Valuation,
    ) -> Self {
        let objects = (0..variables.len()).map(|index| arguments.get(index).copied()).collect();
        Self { model, variables, objects, atoms, values }
    }

    pub fn holds(&self, condition: &Condition) -> bool {
        match &condition.formula {
            Formula::Atom(atom) => self.atoms.contains(&self.atom(atom)),
            Formula::Equal(left, right) => self.object(left) == self.object(right),
            Formula::Compare(comparator, sides) => {
                let values = self.value(&sides[0]).zip(self.value(&sides[1]));
                values.is_some_and(|(left, right)| comparator.admits(left.cmp(&right)))
            }
            Formula::Not(inner) => !self.holds(inner),
            Formula::And(parts) => parts.iter().all(|part| self.holds(part)),
            Formula::Or(parts) => parts.iter().any(|part| self.holds(part)),
            Formula::Imply(premise, then) => !self.holds(premise) || self.holds(then),
            Formula::Exists(bound, body) => self.extend(bound).any(|each| each.holds(body)),
            Formula::Forall(bound, body) => self.extend(bound).all(|each| each.holds(body)),
        }
    }

    /// Continues each of `changes` with `effects`; `None` if one meets an undefined value.
    pub fn apply(&self, effects: &[Effect], changes: Vec<Change>) -> Option<Vec<Change>> {
        effects.iter().try_fold(changes, |changes, effect| self.apply_one(effect, changes))
    }

    fn apply_one(&self, effect: &Effect, mut changes: Vec<Change>) -> Option<Vec<Change>> {
        let mut each = changes.iter_mut();
        match effect {
            Effect::Add(atom) => each.for_each(|change| change.adds.push(self.atom(atom))),
            Effect::Delete(atom) => each.for_each(|change| change.deletes.push(self.atom(atom))),
            Effect::Cost(amount, _) => {
                let amount = self.value(amount)?;
                each.for_each(|change| change.cost = sum(change.cost, amount));
            }
            Effect::Update(update) => each.try_for_each(|change| self.update(update, change))?,
            Effect::When(condition, inner) if self.holds(condition) => {
                return self.apply(inner, changes);
            }
            Effect::When(..) => {}
            Effect::Forall(bound, inner) => {
                return self
                    .extend(bound)
                    .try_fold(changes, |changes, each| each.apply(inner, changes));
            }
            Effect::Choice(alternatives, _) => {
                let even = Number::from(alternatives.len() as u64).0.recip();
                let mut all = Vec::new();
                for alternative in alternatives {
                    let share = alternative.probability.map_or(even, |probability| probability.0);
                    for change in self.apply(&alternative.effects, changes.clone())? {
                        all.push(Change {
                            probability: Number(change.probability.0 * share),
                            ..change
                        });
                    }
                }
                return Some(all);
            }
        }
        Some(changes)
    }

    fn update(&self, update: &Update, change: &mut Change) -> Option<()> {
        let fluent = (update.function, self.objects(&update.terms));
        let mut value = self.value(&update.amount)?;
        if let Some(operator) = update.operator {
            value = compute(*change.values.get(&fluent)?, operator, value)?;
        }
        change.values.insert(fluent, value);
        Some(())
    }

    pub fn value(&self, expression: &Expression) -> Option<Number> {
        match expression {
            Expression::Number(number) => Some(*number),
            Expression::Function(function, terms, _)
                if self.model.functions[*function].is_fluent =>
            {
                self.values.get(&(*function, self.objects(terms))).copied()
            }
            Expression::Function(function, terms, _) => {
                let (table, arguments) = (&self.model.values[*function], self.objects(terms));
                let row = table.arguments.iter().position(|row| row == arguments)?;
                Some(table.numbers[row])
            }
            Expression::Binary(operator, left, right) => {
                compute(self.value(left)?, *operator, self.value(right)?)
            }
            Expression::TotalCost | Expression::TotalTime | Expression::IsViolated(_) => {
                unreachable!("only a metric measures the plan")
            }
        }
    }

    /// This binding with each choice of values for `bound`.
    pub fn extend(&self, bound: &[VariableId]) -> impl Iterator<Item = Self> {
        let range = |&variable: &VariableId| self.model.range(&self.variables[variable]).to_vec();
        bound.iter().map(range).multi_cartesian_product().map(move |objects| {
            let mut extended = self.clone();
            for (variable, object) in bound.iter().zip(objects) {
                extended.objects[variable.index()] = Some(object);
            }
            extended
        })
    }

    fn atom(&self, atom: &Atom) -> GroundAtom {
        (atom.predicate, self.objects(&atom.terms))
    }

    fn objects(&self, terms: &[Term]) -> Vec<ObjectId> {
        terms.iter().map(|term| self.object(term)).collect()
    }

    fn object(&self, term: &Term) -> ObjectId {
        match *term {
            Term::Object(object) => object,
            Term::Variable(variable) => self.objects[variable.index()].expect("a bound variable"),
        }
    }
}
