//! Applies numeric effects, and derives the comparisons.
//!
//! A state in which a number has overflowed is *spoilt*: it has no successors, and is no goal.

use shakey_budget::{Budget, Stop, Work};

use crate::registers::Whole;
use crate::sum::{add, multiply};
use crate::{Change, Gauge, Layout, Lists, OpId, Registers, Task, Update};

#[derive(Clone, Debug)]
pub(crate) struct Calculator {
    /// For each quantity, with its number of thresholds.
    gauges: Vec<(Gauge, usize)>,
    /// For each update, its word and amount if it is on the fast path.
    writes: Lists<Option<(u32, Whole)>>,
    pub(crate) derive_work: Work,
    pub(crate) update_work: Work,
}

impl Calculator {
    pub(crate) fn new(task: &Task, layout: &Layout, budget: &mut Budget) -> Result<Self, Stop> {
        let (numeric, registers) = (&task.numeric, layout.registers());
        let mut gauges = Vec::new();
        for quantity in &numeric.quantities {
            budget.tick(500 + 50 * quantity.thresholds.len() as Work)?;
            let gauge = registers.gauge(&quantity.sum, &quantity.thresholds);
            gauges.push((gauge, quantity.thresholds.len()));
        }
        let mut writes = Lists::default();
        for op in task.operators.ids() {
            budget.tick(10 + 100 * numeric.updates(op).len() as Work)?;
            let write = |update: &Update| registers.in_units(update.fluent, numeric.amount(update));
            writes.push(numeric.updates(op).iter().map(write));
        }
        let work = |write: &Option<_>| if write.is_some() { 4 } else { 200 };
        Ok(Self {
            derive_work: gauges.iter().map(|(gauge, _)| gauge.work()).sum(),
            update_work: writes.items().iter().map(work).sum::<Work>()
                / writes.len().max(1) as Work,
            gauges,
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

    /// Sets the comparisons, whose bits are consecutive and all clear.
    pub(crate) fn derive(&self, task: &Task, layout: &Layout, words: &mut [u64]) {
        let mut first = 64 * layout.stored_width();
        for (gauge, thresholds) in &self.gauges {
            let Some(passed) = gauge.read(layout.registers(), words) else {
                return spoil(task, layout, words);
            };
            let (mut bit, end) = (first, first + passed);
            while bit < end {
                let run = (end - bit).min(64 - bit % 64);
                words[bit / 64] |= u64::MAX >> (64 - run) << (bit % 64);
                bit += run;
            }
            first += thresholds;
        }
    }
}

fn exact(
    task: &Task,
    registers: &Registers,
    update: &Update,
    old: &[u64],
    new: &mut [u64],
) -> Option<()> {
    let amount = task.numeric.amount(update).evaluate(&|fluent| registers.value(old, fluent))?;
    let value = match update.change {
        Change::Assign => amount,
        Change::Increase => add(registers.value(new, update.fluent), amount)?,
        Change::Scale => multiply(registers.value(new, update.fluent), amount)?,
    };
    registers.set(new, update.fluent, value)
}

#[cold]
fn spoil(task: &Task, layout: &Layout, words: &mut [u64]) {
    task.numeric.note_overflow();
    words[layout.registers().end] = 1;
}
