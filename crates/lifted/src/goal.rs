//! Counts the parts of the goal that fail, and predicts that count for successors.
//!
//! A part is a literal, a disjunction, or one counterexample to a universal condition.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_ground::query::*;

use crate::world::World;

pub struct GoalCount<'p> {
    /// A join for each clause of the universal conditions.
    counterexamples: Vec<(&'p Clause, Join<'p>)>,
    /// The goal's literals, if they can hold and fail: each atom with its wanted truth.
    literals: Vec<(AtomId, bool)>,
    /// The goal's literals and equalities that never hold.
    hopeless: usize,
    /// In the current state: the count, and what flipping each atom would take off it.
    count: usize,
    gains: FxHashMap<AtomId, isize>,
}

impl<'p> GoalCount<'p> {
    pub fn new(World { database, binding, .. }: &mut World<'p>) -> Self {
        let Program { goal, clauses, .. } = database.program;
        let universal = goal.nested.iter().filter(|nested| nested.negated);
        let join = |clause: &'p Clause| {
            let variables = clause.variables.clone();
            (clause, Join::new(clause, variables.clone(), variables, Negation::Exact))
        };
        let counterexamples =
            universal.flat_map(|n| &clauses[n.clauses.clone()]).map(join).collect();
        let mut hopeless = goal.equal.iter().filter(|[a, b]| a != b).count()
            + goal.distinct.iter().filter(|[a, b]| a == b).count();
        let mut literals = Vec::new();
        for (atom, wanted) in goal.literals() {
            match database.try_intern(atom, binding) {
                Some(atom) => literals.push((atom, wanted)),
                None => hopeless += usize::from(wanted),
            }
        }
        Self { counterexamples, literals, hopeless, count: 0, gains: FxHashMap::default() }
    }

    /// Returns the count for the current state, which is 0 exactly in goal states.
    pub fn measure(&mut self, world: &mut World<'p>, budget: &mut Budget) -> Result<usize, Stop> {
        budget.tick(10 * self.literals.len() as Work)?;
        self.count = self.hopeless;
        self.gains.clear();
        for &(atom, wanted) in &self.literals {
            let fails = world.database.contains(atom) != wanted;
            self.count += usize::from(fails);
            *self.gains.entry(atom).or_default() += if fails { 1 } else { -1 };
        }
        for nested in world.database.program.goal.nested.iter().filter(|nested| !nested.negated) {
            self.count += usize::from(!world.holds(nested, budget)?);
        }
        for (clause, join) in &mut self.counterexamples {
            join.start(&mut world.database);
            while world.next(join, clause, budget)? {
                self.count += 1;
                let id = |atom| world.database.try_intern(atom, &world.binding);
                for atom in clause.atoms().filter_map(id) {
                    *self.gains.entry(atom).or_default() += 1;
                }
            }
        }
        Ok(self.count)
    }

    /// The atoms whose flipping would lower the count.
    pub fn open(&self) -> impl Iterator<Item = AtomId> {
        self.gains.iter().filter(|&(_, &gain)| gain > 0).map(|(&atom, _)| atom)
    }

    /// The count after `flips`. It is exact if the goal is a conjunction of basic literals.
    pub fn predict(&self, flips: &[AtomId]) -> usize {
        let gain: isize = flips.iter().filter_map(|atom| self.gains.get(atom)).sum();
        self.count.saturating_add_signed(-gain)
    }
}
