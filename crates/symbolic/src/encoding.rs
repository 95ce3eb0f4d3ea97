//! States as bits.
//!
//! Each variable's value is written in binary, highest bit first. A bit takes two levels of a
//! diagram: an even one for its value and, in relations, the next for whether it flips.

use biodivine_lib_bdd::{BddValuation, BddVariable};
use shakey_budget::{Budget, Stop};
use shakey_task::{FactId, Space, State, Task, VarId, Variables};

use crate::bdd::Bdd;
use crate::table::{FALSE, NodeId, TRUE, Table};

pub struct Encoding<'a> {
    pub variables: &'a Variables,
    /// The variables that are not derived, from the top of a diagram down.
    pub order: Vec<VarId>,
    first_levels: Vec<u32>,
    levels: u32,
}

/// What holds of one variable.
pub struct Factor {
    pub var: VarId,
    /// The values that it may have, in ascending order, or `None` for any bits.
    pub values: Option<Vec<u32>>,
    pub change: Change,
}

/// What becomes of a variable.
#[derive(Clone, Copy)]
pub enum Change {
    Unmentioned,
    Keep,
    Set(u32),
}

/// The number of bits of `var`.
pub fn width(variables: &Variables, var: VarId) -> usize {
    variables.facts(var).len().next_power_of_two().ilog2() as usize
}

impl<'a> Encoding<'a> {
    pub fn new(task: &'a Task, order: Vec<VarId>) -> Self {
        let variables = &task.variables;
        let (mut first_levels, mut levels) = (vec![0; order.len()], 0);
        for &var in &order {
            first_levels[var.index()] = levels;
            levels += 2 * width(variables, var) as u32;
        }
        Self { variables, order, first_levels, levels }
    }

    pub fn is_basic(&self, fact: FactId) -> bool {
        self.variables.var(fact).index() < self.order.len()
    }

    /// The levels that hold the value of `var`.
    pub fn levels(&self, var: VarId) -> impl Iterator<Item = u32> + use<> {
        let first = self.first_levels[var.index()];
        (0..width(self.variables, var) as u32).map(move |bit| first + 2 * bit)
    }

    /// The states in which `facts` hold. None of them is derived.
    pub fn cube(
        &self,
        facts: impl Iterator<Item = FactId>,
        budget: &mut Budget,
    ) -> Result<Bdd, Stop> {
        let factor = |fact| Factor {
            var: self.variables.var(fact),
            values: Some(vec![self.variables.value(fact)]),
            change: Change::Unmentioned,
        };
        self.product(facts.map(factor).collect(), budget)
    }

    /// The conjunction of `factors`, which are about different variables.
    pub fn product(&self, mut factors: Vec<Factor>, budget: &mut Budget) -> Result<Bdd, Stop> {
        factors.sort_by_key(|factor| self.first_levels[factor.var.index()]);
        let mut builder = Builder { table: Table::new(self.levels), rest: TRUE, budget };
        for Factor { var, values, change } in factors.iter().rev() {
            let (level, bits) = (self.first_levels[var.index()], width(self.variables, *var));
            builder.rest = builder.build(level, bits, values.as_deref(), *change)?;
        }
        builder.table.export(builder.rest, builder.budget)
    }

    /// The set of just `state`.
    pub fn singleton(
        &self,
        space: &Space,
        state: &State,
        budget: &mut Budget,
    ) -> Result<Bdd, Stop> {
        self.cube(self.order.iter().map(|&var| space.layout.fact(state, var)), budget)
    }

    /// The bits of `state`.
    pub fn valuation(&self, space: &Space, state: &State) -> BddValuation {
        let mut bits = vec![false; self.levels as usize];
        for &var in &self.order {
            let value = self.variables.value(space.layout.fact(state, var));
            for (level, shift) in self.levels(var).zip((0..width(self.variables, var)).rev()) {
                bits[level as usize] = value >> shift & 1 == 1;
            }
        }
        BddValuation::new(bits)
    }

    /// One of `states`, which must all be reachable: other bit patterns need not be states.
    pub fn pick(&self, space: &Space, states: &Bdd) -> Option<State> {
        let bits = states.sat_witness()?;
        let bit = |level| u32::from(bits.value(BddVariable::from_index(level as usize)));
        let value = |var| self.levels(var).fold(0, |value, level| 2 * value + bit(level));
        let facts: Vec<_> =
            self.order.iter().map(|&var| self.variables.fact(var, value(var))).collect();
        Some(space.state(&facts))
    }
}

struct Builder<'b> {
    table: Table,
    /// The factors below the current one.
    rest: NodeId,
    budget: &'b mut Budget,
}

impl Builder<'_> {
    /// The diagram for the last `bits` of a variable, where `values` agree on the bits before.
    fn build(
        &mut self,
        level: u32,
        bits: usize,
        values: Option<&[u32]>,
        change: Change,
    ) -> Result<NodeId, Stop> {
        if values.is_some_and(<[_]>::is_empty) {
            return Ok(FALSE);
        }
        let Some(shift) = bits.checked_sub(1) else { return Ok(self.rest) };
        self.budget.tick(40)?;
        let mut children = [FALSE; 2];
        if let Some(values) = values {
            let (low, high) =
                values.split_at(values.partition_point(|value| value >> shift & 1 == 0));
            children[0] = self.build(level + 2, shift, Some(low), change)?;
            children[1] = self.build(level + 2, shift, Some(high), change)?;
        } else {
            children.fill(self.build(level + 2, shift, None, change)?);
        }
        for (bit, child) in (0..).zip(&mut children) {
            let flips = match change {
                Change::Unmentioned => continue,
                Change::Keep => false,
                Change::Set(value) => value >> shift & 1 != bit,
            };
            let branches = if flips { [FALSE, *child] } else { [*child, FALSE] };
            *child = self.table.node(level + 1, branches, self.budget)?;
        }
        self.table.node(level, children, self.budget)
    }
}
