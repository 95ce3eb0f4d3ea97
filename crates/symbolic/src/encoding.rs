//! States as bits.
//!
//! Each variable numbers its possible values and holds that code in binary, highest bit first. A
//! bit takes two levels of a diagram: an even one for its value and, in relations, the next for
//! whether it flips.

use biodivine_lib_bdd::{BddValuation, BddVariable};
use shakey_budget::{Budget, Stop};
use shakey_heuristics::h2::Analysis;
use shakey_task::{FactId, Lists, Space, State, VarId, Variables};

use crate::bdd::Bdd;
use crate::order;
use crate::table::{FALSE, NodeId, TRUE, Table};

pub struct Encoding<'a> {
    pub variables: &'a Variables,
    /// The possible facts of each variable that is not derived, by code.
    pub domains: Lists<FactId>,
    /// Those variables, from the top of a diagram down.
    pub order: Vec<VarId>,
    first_levels: Vec<u32>,
    levels: u32,
}

/// What holds of one variable.
pub struct Factor {
    pub var: VarId,
    /// The codes that it may have, in ascending order, or `None` for any bits.
    pub codes: Option<Vec<u32>>,
    pub change: Change,
}

/// What becomes of a variable.
#[derive(Clone, Copy)]
pub enum Change {
    Unmentioned,
    Keep,
    /// To this code. `None` stands for an impossible fact, which no transition leads to.
    Set(Option<u32>),
}

/// The number of bits that tell `values` apart.
pub fn width(values: usize) -> u32 {
    values.next_power_of_two().ilog2()
}

impl<'a> Encoding<'a> {
    pub fn new(
        space: &Space<'a>,
        mutexes: Option<&Analysis>,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let variables = &space.task.variables;

        let is_possible = |&fact: &FactId| mutexes.is_none_or(|mutexes| mutexes.allows(&[fact]));
        let domains: Lists<_> =
            variables.basic().map(|var| variables.facts(var).filter(is_possible)).collect();
        let order = order::variables(space, &domains, budget)?;
        let (mut first_levels, mut levels) = (vec![0; order.len()], 0);
        for &var in &order {
            first_levels[var.index()] = levels;
            levels += 2 * width(domains[var].len());
        }
        Ok(Self { variables, domains, order, first_levels, levels })
    }

    /// `None` if `fact` is impossible.
    pub fn code(&self, fact: FactId) -> Option<u32> {
        self.domains[self.variables.var(fact)].binary_search(&fact).ok().map(|code| code as u32)
    }

    /// The levels that hold the code of `var`.
    pub fn levels(&self, var: VarId) -> impl DoubleEndedIterator<Item = u32> + use<> {
        let first = self.first_levels[var.index()];
        (0..width(self.domains[var].len())).map(move |bit| first + 2 * bit)
    }

    pub fn nothing(&self, budget: &mut Budget) -> Result<Bdd, Stop> {
        Table::new(self.levels).export(FALSE, budget)
    }

    /// The states in which `facts` hold. None of them is derived.
    pub fn cube(
        &self,
        facts: impl Iterator<Item = FactId>,
        budget: &mut Budget,
    ) -> Result<Bdd, Stop> {
        let factor = |fact| Factor {
            var: self.variables.var(fact),
            codes: Some(self.code(fact).into_iter().collect()),
            change: Change::Unmentioned,
        };
        self.product(facts.map(factor).collect(), budget)
    }

    /// The conjunction of `factors`, which are about different variables.
    pub fn product(&self, mut factors: Vec<Factor>, budget: &mut Budget) -> Result<Bdd, Stop> {
        factors.sort_by_key(|factor| self.first_levels[factor.var.index()]);
        let mut builder = Builder { table: Table::new(self.levels), rest: TRUE, budget };
        for Factor { var, codes, change } in factors.iter().rev() {
            let (level, bits) = (self.first_levels[var.index()], width(self.domains[*var].len()));
            builder.rest = builder.build(level, bits, codes.as_deref(), *change)?;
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
        self.cube(space.basic_facts(state).into_iter(), budget)
    }

    /// The bits of `state`, or `None` if it has an impossible fact.
    pub fn valuation(&self, space: &Space, state: &State) -> Option<BddValuation> {
        let mut bits = vec![false; self.levels as usize];
        for &var in &self.order {
            let code = self.code(space.layout.fact(state, var))?;
            for (shift, level) in self.levels(var).rev().enumerate() {
                bits[level as usize] = code >> shift & 1 == 1;
            }
        }
        Some(BddValuation::new(bits))
    }

    /// One of `states`, which must all be reachable: other bit patterns need not be states.
    pub fn pick(&self, space: &Space, states: &Bdd) -> Option<State> {
        let bits = states.sat_witness()?;
        let bit = |level| usize::from(bits.value(BddVariable::from_index(level as usize)));
        let code = |var| self.levels(var).fold(0, |code, level| 2 * code + bit(level));
        let facts: Vec<_> = self.order.iter().map(|&var| self.domains[var][code(var)]).collect();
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
    /// The diagram for the last `bits` of a variable, where `codes` agree on the bits before.
    fn build(
        &mut self,
        level: u32,
        bits: u32,
        codes: Option<&[u32]>,
        change: Change,
    ) -> Result<NodeId, Stop> {
        if codes.is_some_and(<[_]>::is_empty) || matches!(change, Change::Set(None)) {
            return Ok(FALSE);
        }
        let Some(shift) = bits.checked_sub(1) else { return Ok(self.rest) };
        self.budget.tick(30)?;
        let mut children = [FALSE; 2];
        if let Some(codes) = codes {
            let (low, high) = codes.split_at(codes.partition_point(|code| code >> shift & 1 == 0));
            children[0] = self.build(level + 2, shift, Some(low), change)?;
            children[1] = self.build(level + 2, shift, Some(high), change)?;
        } else {
            children.fill(self.build(level + 2, shift, None, change)?);
        }
        for (bit, child) in (0..).zip(&mut children) {
            let flips = match change {
                Change::Unmentioned => continue,
                Change::Keep => false,
                Change::Set(code) => code.is_some_and(|code| code >> shift & 1 != bit),
            };
            let branches = if flips { [FALSE, *child] } else { [*child, FALSE] };
            *child = self.table.node(level + 1, branches, self.budget)?;
        }
        self.table.node(level, children, self.budget)
    }
}
