//! Applies numeric effects, and derives the comparisons.
//!
//! A state in which a number has overflowed is *spoilt*: it has no successors, and is no goal.

use std::ops::Range;

use shakey_budget::{Budget, Stop, Work};

use crate::registers::Whole;
use crate::sum::Field;
use crate::{Change, FluentId, Gauge, Layout, Lists, OpId, Registers, Task, Update};

#[derive(Clone, Debug)]
pub(crate) struct Calculator {
    /// For each quantity, with the bits of its comparisons.
    gauges: Vec<(Gauge, Range<usize>)>,
    /// For each fluent, the gauges that read it.
    readers: Lists<u32>,
    /// For each operator, whether reading the gauges of its fluents is quicker than reading all.
    is_local: Vec<bool>,
    /// The first bit after the comparisons.
    end: usize,
    /// For each update, its word and amount if it is on the fast path.
    writes: Lists<Option<(u32, Whole)>>,
    pub(crate) derive_work: Work,
    pub(crate) revise_work: Work,
    pub(crate) update_work: Work,
}

impl Calculator {
    pub(crate) fn new(task: &Task, layout: &Layout, budget: &mut Budget) -> Result<Self, Stop> {
        let (numeric, registers) = (&task.numeric, layout.registers());
        let (mut gauges, mut reads, mut end) = (Vec::new(), Vec::new(), 64 * layout.stored_width());
        let mut read_work = vec![0; numeric.initial.len()];
        for quantity in &numeric.quantities {
            budget.tick(500 + 50 * quantity.thresholds.len() as Work)?;
            let gauge = registers.gauge(&quantity.sum, &quantity.thresholds);
            for fluent in quantity.sum.fluents() {
                reads.push((fluent.index(), gauges.len() as u32));
                read_work[fluent.index()] += gauge.work();
            }
            gauges.push((gauge, end..end + quantity.thresholds.len()));
            end += quantity.thresholds.len();
        }
        let derive_work: Work = gauges.iter().map(|(gauge, _)| gauge.work()).sum();
        let (mut writes, mut is_local, mut revise_work) = (Lists::default(), Vec::new(), 0);
        for op in task.operators.ids() {
            budget.tick(10 + 100 * numeric.updates(op).len() as Work)?;
            let write = |update: &Update| registers.in_units(update.fluent, numeric.amount(update));
            writes.push(numeric.updates(op).iter().map(write));
            let local: Work =
                numeric.updates(op).iter().map(|it| read_work[it.fluent.index()]).sum();
            is_local.push(2 * local < derive_work);
            revise_work += derive_work.min(2 * local);
        }
        let work = |write: &Option<_>| if write.is_some() { 4 } else { 200 };
        Ok(Self {
            derive_work,
            revise_work: revise_work / writes.len().max(1) as Work,
            update_work: writes.items().iter().map(work).sum::<Work>()
                / writes.len().max(1) as Work,
            gauges,
            readers: Lists::grouped(read_work.len(), reads.iter().copied()),
            is_local,
            end,
            writes,
        })
    }

    pub(crate) fn initialise(task: &Task, layout: &Layout, words: &mut [u64]) {
        for (fluent, &value) in task.numeric.initial.iter_enumerated() {
            if layout.registers().set(words, fluent, value).is_none() {
                spoil(task, layout, words);
            }
        }
    }

    pub(crate) fn apply(
        &self,
        task: &Task,
        layout: &Layout,
        old: &[u64],
        op: OpId,
        new: &mut [u64],
    ) {
        for (update, write) in task.numeric.updates(op).iter().zip(&self.writes[op]) {
            let holds = |id: u32| layout.all_hold(old, &task.operators.conditions[id as usize]);
            if !update.condition.is_none_or(holds) {
                continue;
            }
            let done = match write {
                Some((word, amount)) => {
                    let word = &mut new[*word as usize];
                    let base = if update.change == Change::Assign { 0 } else { *word as i64 };
                    let value = i64::try_from(i128::from(base) + amount.evaluate(old));
                    value.ok().map(|value| *word = value as u64)
                }
                None => exact(task, layout.registers(), update, old, new),
            };
            if done.is_none() {
                spoil(task, layout, new);
            }
        }
    }

    /// As [`Self::apply`], in place. Only the words that change pass through `scratch`.
    pub(crate) fn advance(
        &self,
        task: &Task,
        layout: &Layout,
        words: &mut [u64],
        op: OpId,
        scratch: &mut Vec<u64>,
    ) {
        let registers = layout.registers();
        let updated = task.numeric.updates(op).iter().flat_map(|it| registers.words(it.fluent));
        let written = updated.chain([registers.end]);
        scratch.resize(layout.stored_width(), 0);
        written.clone().for_each(|word| scratch[word] = words[word]);
        self.apply(task, layout, words, op, scratch);
        written.for_each(|word| words[word] = scratch[word]);
    }

    /// Sets the comparisons, whose bits are consecutive and all clear.
    pub(crate) fn derive(&self, layout: &Layout, words: &mut [u64]) {
        for (gauge, bits) in &self.gauges {
            let passed = gauge.read(layout.registers(), words);
            masks(bits.start..bits.start + passed).for_each(|(word, mask)| words[word] |= mask);
        }
    }

    /// Corrects the comparisons that `op` has changed, and clears the derived variables after them.
    /// `None` leaves the job to [`Self::derive`].
    pub(crate) fn revise(
        &self,
        task: &Task,
        layout: &Layout,
        words: &mut [u64],
        op: OpId,
    ) -> Option<()> {
        if !self.is_local[op.index()] || words[layout.registers().end] != 0 {
            return None;
        }
        for &gauge in task.numeric.updates(op).iter().flat_map(|it| &self.readers[it.fluent]) {
            let (gauge, bits) = &self.gauges[gauge as usize];
            let split = bits.start + gauge.read(layout.registers(), words);
            masks(bits.start..split).for_each(|(word, mask)| words[word] |= mask);
            masks(split..bits.end).for_each(|(word, mask)| words[word] &= !mask);
        }
        masks(self.end..64 * words.len()).for_each(|(word, mask)| words[word] &= !mask);
        Some(())
    }
}

/// Each word that has some of `bits`, with their mask.
#[inline]
fn masks(mut bits: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    std::iter::from_fn(move || {
        let (bit, run) = (bits.start, bits.len().min(64 - bits.start % 64));
        bits.start += run;
        (run > 0).then(|| (bit / 64, u64::MAX >> (64 - run) << (bit % 64)))
    })
}

/// Applies an update off the fast path. `None` if the result does not fit.
fn exact(
    task: &Task,
    registers: &Registers,
    update: &Update,
    old: &[u64],
    new: &mut [u64],
) -> Option<()> {
    if let Some(value) = result(task, update, old, new, |words, id| registers.value(words, id)) {
        return registers.set(new, update.fluent, value);
    }
    let value = result(task, update, old, new, |words, id| Some(registers.long_value(words, id)))?;
    registers.set_long(new, update.fluent, value)
}

fn result<N: Field>(
    task: &Task,
    update: &Update,
    old: &[u64],
    new: &[u64],
    value: impl Fn(&[u64], FluentId) -> Option<N>,
) -> Option<N> {
    let amount = task.numeric.amount(update).evaluate(&|fluent| value(old, fluent))?;
    match update.change {
        Change::Assign => Some(amount),
        Change::Increase => value(new, update.fluent)?.plus(amount),
        Change::Scale => value(new, update.fluent)?.times(amount),
    }
}

#[cold]
fn spoil(task: &Task, layout: &Layout, words: &mut [u64]) {
    task.numeric.long.note_overflow();
    words[layout.registers().end] = 1;
}
