//! The ground comparisons and updates. A function that no reachable effect updates is a constant.

use index_vec::IndexVec;
use indexmap::{IndexMap, IndexSet};
use num_traits::{Signed, Zero};
use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::Arithmetic;
use shakey_task::{Change, FluentId, Lists, Numeric, Quantity, Rational, Sum, Threshold};

use crate::blocks::{Blocks, Literal};
use crate::conditions::Truth;
use crate::query::{Amount, Atom, AtomId, Binding, Database, Inequality, Update};

#[derive(Debug, Default)]
pub struct Numbers {
    /// For each fluent, the atom that says that it is updated, and its initial value.
    pub fluents: IndexMap<AtomId, Rational, FxBuildHasher>,
    quantities: IndexSet<Sum, FxBuildHasher>,
    /// The atom for each quantity and threshold.
    comparisons: IndexMap<(u32, Threshold), AtomId, FxBuildHasher>,
    amounts: IndexSet<Sum, FxBuildHasher>,
    /// By operator, and for each in the order in which they apply.
    pub updates: Vec<GroundUpdate>,
    /// Whether a constant was too large to represent.
    pub is_out_of_range: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct GroundUpdate {
    /// The operator or conditional effect that it is part of.
    pub block: u32,
    pub fluent: FluentId,
    pub change: Change,
    pub amount: u32,
}

/// The fluents and comparisons that a task keeps, in their new order.
pub struct Kept {
    pub numeric: Numeric,
    pub comparisons: Vec<AtomId>,
    /// The new id of each fluent that stays, and of each amount that updates one.
    pub fluents: IndexVec<FluentId, Option<FluentId>>,
    pub amounts: Vec<Option<u32>>,
}

impl Numbers {
    /// What `inequality` says under `binding`. A new comparison gets the atom `fresh()`.
    pub fn compare(
        &mut self,
        inequality: &Inequality,
        database: &Database,
        binding: &Binding,
        fresh: impl FnOnce() -> AtomId,
    ) -> Truth {
        let sum = self.sum(&inequality.amount, database, binding);
        if let Some(value) = sum.as_constant() {
            return Truth::Known(value.is_positive() || value.is_zero() && !inequality.is_strict);
        }
        let Some((weight, quantity, value)) = sum.factorise() else {
            self.is_out_of_range = true;
            return Truth::Known(false);
        };
        // To be at most a value is not to be strictly above it.
        let threshold =
            Threshold { value, is_strict: inequality.is_strict == weight.is_positive() };
        let quantity = self.quantities.insert_full(quantity).0 as u32;
        let atom = *self.comparisons.entry((quantity, threshold)).or_insert_with(fresh);
        Truth::Open(Literal::new(atom, weight.is_positive()))
    }

    /// `None` if exploration has found that the update never happens.
    pub fn update(
        &mut self,
        update: &Update,
        database: &Database,
        binding: &Binding,
    ) -> Option<(FluentId, Change, Sum)> {
        let fluent = self.fluent(&update.function, database, binding)?;
        Some((fluent, update.change, self.sum(&update.amount, database, binding)))
    }

    /// Writes the updates of one operator, each with its block, as simply as it can: heuristics
    /// can count the repetitions of a plain increase only.
    pub fn simplify(
        &mut self,
        updates: &mut Vec<(u32, FluentId, Change, Sum)>,
    ) -> Vec<GroundUpdate> {
        updates.sort_by_key(|&(_, fluent, ..)| fluent);
        updates.dedup_by(|later, kept| {
            let merges = (later.0, later.1, later.2) == (kept.0, kept.1, Change::Increase)
                && kept.2 != Change::Scale;
            if merges {
                kept.3 = self.checked(std::mem::take(&mut kept.3).plus(later.3.clone()));
            }
            merges
        });
        let mut simple = Vec::new();
        for run in updates.chunk_by_mut(|a, b| a.1 == b.1) {
            if let [(_, fluent, change @ Change::Assign, amount)] = run
                && let Some(rest) = amount.clone().minus((*fluent).into())
                && rest.terms.len() < amount.terms.len()
            {
                (*change, *amount) = (Change::Increase, rest);
            }
            for (block, fluent, change, amount) in run {
                if *change != Change::Increase || *amount != Sum::default() {
                    let amount = self.amounts.insert_full(std::mem::take(amount)).0 as u32;
                    simple.push(GroundUpdate {
                        block: *block,
                        fluent: *fluent,
                        change: *change,
                        amount,
                    });
                }
            }
        }
        simple
    }

    fn fluent(
        &mut self,
        function: &Atom,
        database: &Database,
        binding: &Binding,
    ) -> Option<FluentId> {
        let entry = self.fluents.entry(database.find_updated(function, binding)?);
        let fluent = FluentId::new(entry.index());
        entry.or_insert_with(|| database.value(function, binding).unwrap_or_default().0);
        Some(fluent)
    }

    fn sum(&mut self, amount: &Amount, database: &Database, binding: &Binding) -> Sum {
        match amount {
            Amount::Number(number) => number.0.into(),
            Amount::Function(atom) => match self.fluent(atom, database, binding) {
                Some(fluent) => fluent.into(),
                None => database.value(atom, binding).unwrap_or_default().0.into(),
            },
            Amount::Binary(operator, operands) => {
                let [left, right] = operands.each_ref().map(|it| self.sum(it, database, binding));
                self.checked(match operator {
                    Arithmetic::Add => left.plus(right),
                    Arithmetic::Subtract => left.minus(right),
                    Arithmetic::Multiply => left.times(right),
                    Arithmetic::Divide => left.over(right),
                })
            }
        }
    }

    fn checked(&mut self, sum: Option<Sum>) -> Sum {
        self.is_out_of_range |= sum.is_none();
        sum.unwrap_or_default()
    }

    /// The atom of each comparison, with its quantity. They ascend.
    pub fn comparisons(&self) -> impl Iterator<Item = (AtomId, &Sum)> + Clone {
        let atoms = self.comparisons.iter();
        atoms.map(|(&(quantity, _), &atom)| (atom, &self.quantities[quantity as usize]))
    }

    /// The quantity that `atom` compares, if it is a comparison.
    pub fn quantity(&self, atom: AtomId) -> Option<&Sum> {
        let at = self.comparisons.binary_search_by_key(&atom, |_, &atom| atom).ok()?;
        Some(&self.quantities[self.comparisons.get_index(at)?.0.0 as usize])
    }

    pub fn amount(&self, update: &GroundUpdate) -> &Sum {
        &self.amounts[update.amount as usize]
    }

    /// For each fluent, its updates in the blocks that are alive.
    pub fn writers(&self, task: &Blocks) -> Lists<GroundUpdate> {
        let live = self.updates.iter().filter(|update| task.blocks[update.block as usize].alive);
        Lists::grouped(self.fluents.len(), live.map(|&update| (update.fluent.index(), update)))
    }

    /// Keeps the comparisons that live blocks read, and the fluents that those depend on. Any
    /// other fluent only keeps a score, and would tell apart states that have the same future.
    pub fn keep(&self, task: &Blocks, budget: &mut Budget) -> Result<Kept, Stop> {
        let mut is_read = vec![false; task.layers.len()];
        for block in task.blocks.iter().filter(|block| block.alive && !self.comparisons.is_empty())
        {
            task.conditions(block)
                .iter()
                .for_each(|literal| is_read[literal.atom().index()] = true);
        }
        let mut comparisons: Vec<_> =
            self.comparisons.iter().filter(|(_, atom)| is_read[atom.index()]).collect();
        budget.tick(300 * comparisons.len() as Work)?;
        comparisons.sort_unstable();
        let quantity = |run: &[(&(u32, Threshold), _)]| Quantity {
            sum: self.quantities[run[0].0.0 as usize].clone(),
            thresholds: run.iter().map(|(key, _)| key.1).collect(),
        };
        let quantities = comparisons.chunk_by(|a, b| a.0.0 == b.0.0).map(quantity).collect();
        let mut numeric = Numeric { quantities, ..Numeric::default() };

        let (writers, mut stays) = (self.writers(task), vec![false; self.fluents.len()]);
        let mut amounts = vec![None; self.amounts.len()];
        let mut agenda: Vec<_> =
            numeric.quantities.iter().flat_map(|it| it.sum.fluents()).collect();
        while let Some(fluent) = agenda.pop() {
            if std::mem::replace(&mut stays[fluent.index()], true) {
                continue;
            }
            for update in &writers[fluent] {
                budget.tick(50)?;
                amounts[update.amount as usize].get_or_insert_with(|| {
                    agenda.extend(self.amount(update).fluents());
                    numeric.amounts.push(self.amount(update).clone());
                    numeric.amounts.len() as u32 - 1
                });
            }
        }
        let number = |(stays, &value): (bool, _)| stays.then(|| numeric.initial.push(value));
        let fluents: IndexVec<FluentId, _> =
            stays.into_iter().zip(self.fluents.values()).map(number).collect();
        let sums = numeric.quantities.iter_mut().map(|it| &mut it.sum).chain(&mut numeric.amounts);
        sums.for_each(|sum| sum.renumber(&|fluent| fluents[fluent].expect("what is read stays")));
        let comparisons = comparisons.into_iter().map(|(_, &atom)| atom).collect();
        Ok(Kept { numeric, comparisons, fluents, amounts })
    }
}
