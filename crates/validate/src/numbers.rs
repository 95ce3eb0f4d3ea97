//! The values of functions, and of expressions.

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Expression, FunctionId, Model, ObjectId};

use crate::Exact;
use crate::query::{Binding, values};
use crate::relation::Relation;

/// The value of every function in one state.
pub struct Tables(IndexVec<FunctionId, Table>);

/// Arguments keep their row once they have one.
struct Table {
    rows: Relation,
    values: Vec<Option<Exact>>,
}

/// A function and a row of its table.
pub type Cell = (FunctionId, u32);

/// Why an expression has no value.
#[derive(Clone, Copy)]
pub enum Gap<'e> {
    /// This function has none.
    Undefined(&'e Expression),
    /// This divisor is zero.
    Zero(&'e Expression),
}

impl Tables {
    pub fn new(model: &Model, budget: &mut Budget) -> Result<Self, Stop> {
        let mut tables = IndexVec::new();
        for (function, given) in model.functions.iter().zip(&model.values) {
            let rows = Relation::new(function.parameters.len(), &given.arguments, budget)?;
            let values = given.numbers.iter().map(|&number| Some(number.into())).collect();
            tables.push(Table { rows, values });
        }
        Ok(Self(tables))
    }

    pub fn get(
        &self,
        function: FunctionId,
        arguments: impl Iterator<Item = ObjectId> + Clone,
    ) -> Option<&Exact> {
        self.value((function, self.0[function].rows.row(arguments)?))
    }

    /// Finds or makes the place of a value.
    pub fn cell(&mut self, function: FunctionId, arguments: &[ObjectId]) -> Cell {
        let table = &mut self.0[function];
        if table.rows.set(arguments, true, 0).is_some() {
            table.values.push(None);
        }
        (function, table.rows.row(arguments.iter().copied()).expect("the row was just made"))
    }

    pub fn value(&self, (function, row): Cell) -> Option<&Exact> {
        self.0[function].values[row as usize].as_ref()
    }

    pub fn arguments(&self, (function, row): Cell) -> &[ObjectId] {
        self.0[function].rows.tuple(row)
    }

    /// Sets a value, and returns the old one.
    pub fn replace(&mut self, (function, row): Cell, value: Option<Exact>) -> Option<Exact> {
        std::mem::replace(&mut self.0[function].values[row as usize], value)
    }

    /// The values that `function` has.
    pub fn defined(&self, function: FunctionId) -> impl Iterator<Item = (Cell, &Exact)> {
        let rows = (0..).zip(&self.0[function].values);
        rows.filter_map(move |(row, value)| Some(((function, row), value.as_ref()?)))
    }

    /// The value of an expression in a condition or an effect.
    pub fn evaluate<'e>(&self, of: &'e Expression, binding: &Binding) -> Result<Exact, Gap<'e>> {
        evaluate(of, &|leaf| self.read(leaf, binding))
    }

    /// The value of an [`Expression::Function`].
    pub fn read(&self, leaf: &Expression, binding: &Binding) -> Option<Exact> {
        let Expression::Function(function, terms, _) = leaf else { return None };
        self.get(*function, values(terms, binding)).cloned()
    }
}

/// The value of `expression`, where `read` gives those of the leaves that are not numbers.
pub fn evaluate<'e>(
    expression: &'e Expression,
    read: &impl Fn(&Expression) -> Option<Exact>,
) -> Result<Exact, Gap<'e>> {
    match expression {
        Expression::Number(number) => Ok((*number).into()),
        Expression::Binary(operator, left, right) => {
            evaluate(left, read)?.apply(*operator, &evaluate(right, read)?).ok_or(Gap::Zero(right))
        }
        leaf => read(leaf).ok_or(Gap::Undefined(leaf)),
    }
}
