//! A partial plan: steps, orderings, causal links and binding constraints.
//!
//! A step is the set of instances that its action may still be. Binding constraints are kept arc
//! consistent, so once each step has a single instance, they all hold.

use std::ops::Range;
use std::rc::Rc;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use shakey_budget::Work;
use shakey_task::{FactId, Lists, OpId, PathCost};

use crate::Strips;
use crate::strips::negation;

/// The step that stands for the goal. It comes after all others.
pub(super) const FINISH: usize = 0;

/// A partially instantiated action.
pub(super) struct Step {
    pub(super) ops: Vec<OpId>,
    /// For each precondition and effect, the facts that it may still be, in ascending order.
    values: Lists<FactId>,
    effect_columns: Range<usize>,
    cheapest: PathCost,
}

impl Step {
    pub(super) fn new(strips: &Strips, ops: Vec<OpId>) -> Option<Rc<Self>> {
        let cheapest = ops.iter().map(|&op| strips.cost(op)).min()?;
        let effect_columns = strips.effect_columns(ops[0]);
        let (mut values, mut facts) = (Lists::default(), Vec::new());
        for column in 0..effect_columns.end {
            facts.extend(ops.iter().map(|&op| strips.row(op)[column]));
            facts.sort_unstable();
            values.push(facts.drain(..).dedup());
        }
        Some(Rc::new(Self { ops, values, effect_columns, cheapest }))
    }
}

/// One precondition or effect of one step.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Slot {
    pub(super) step: u32,
    pub(super) column: u32,
}

impl Slot {
    pub(super) fn new(step: usize, column: usize) -> Self {
        Self { step: step as u32, column: column as u32 }
    }

    pub(super) fn step(self) -> usize {
        self.step as usize
    }
}

/// An effect, or else the initial state, supplies a precondition.
#[derive(Clone, Copy)]
pub(super) struct Link {
    pub(super) from: Option<Slot>,
    pub(super) to: Slot,
}

/// Changes return `None` if they make the plan inconsistent.
#[derive(Clone)]
pub(super) struct Plan {
    pub(super) steps: Vec<Rc<Step>>,
    /// The transitive closure of the orderings, by [`cell`].
    order: FixedBitSet,
    pub(super) links: Vec<Link>,
    /// Effects that are bound not to be the negation of a precondition.
    pub(super) separations: Vec<(Slot, Slot)>,
    /// The preconditions without a link, oldest first.
    pub(super) open: Vec<Slot>,
}

/// Numbers pairs so that a new step only adds cells at the end.
fn cell(first: usize, second: usize) -> usize {
    if first < second { second * second + first } else { first * first + first + second }
}

impl Plan {
    /// The plan that has only the goal.
    pub(super) fn new(strips: &Strips) -> Self {
        let (steps, order, links, separations, open) = Default::default();
        let mut plan = Self { steps, order, links, separations, open };
        plan.add(strips, Step::new(strips, vec![strips.goal]).expect("it has an instance"));
        plan
    }

    pub(super) fn values(&self, slot: Slot) -> &[FactId] {
        &self.steps[slot.step()].values[slot.column as usize]
    }

    /// The effects of `step`, each with the facts that it may be.
    pub(super) fn effects(&self, step: usize) -> impl Iterator<Item = (Slot, &[FactId])> {
        let Step { values, effect_columns, .. } = &*self.steps[step];
        effect_columns.clone().map(move |column| (Slot::new(step, column), &values[column]))
    }

    pub(super) fn precedes(&self, first: usize, second: usize) -> bool {
        self.order[cell(first, second)]
    }

    pub(super) fn may_precede(&self, first: usize, second: usize) -> bool {
        first != second && !self.precedes(second, first)
    }

    /// What any completion costs at least.
    pub(super) fn cost(&self) -> PathCost {
        self.steps.iter().map(|step| step.cheapest).sum()
    }

    /// The steps but [`FINISH`], in an order that respects the orderings.
    pub(super) fn sequence(&self) -> Vec<usize> {
        let steps = FINISH + 1..self.steps.len();
        let before = |&step: &usize| steps.clone().filter(|&it| self.precedes(it, step)).count();
        steps.clone().sorted_by_cached_key(before).collect()
    }

    /// Adds a step with all its preconditions open, and returns its number.
    pub(super) fn add(&mut self, strips: &Strips, step: Rc<Step>) -> usize {
        let number = self.steps.len();
        let needs = (0..step.effect_columns.start).rev();
        let needs = needs.filter(|&column| step.values[column] != [strips.always]);
        self.open.extend(needs.map(|column| Slot::new(number, column)));
        self.steps.push(step);
        self.order.grow((number + 1) * (number + 1));
        self.order.set(cell(number, FINISH), number != FINISH);
        number
    }

    pub(super) fn order(&mut self, first: usize, second: usize) -> Option<()> {
        self.may_precede(first, second).then_some(())?;
        let steps = 0..self.steps.len();
        let later = steps.clone().filter(|&it| it == second || self.precedes(second, it));
        let later = later.collect_vec();
        for earlier in steps {
            if earlier == first || self.precedes(earlier, first) {
                later.iter().for_each(|&later| self.order.insert(cell(earlier, later)));
            }
        }
        Some(())
    }

    pub(super) fn link(&mut self, strips: &Strips, link: Link, work: &mut Work) -> Option<()> {
        self.open.retain(|&slot| slot != link.to);
        self.links.push(link);
        match link.from {
            Some(from) => {
                self.order(from.step(), link.to.step())?;
                self.narrow(strips, from, |fact| fact != strips.always, work)?;
            }
            None => _ = self.narrow(strips, link.to, |fact| strips.start[fact.index()], work)?,
        }
        self.propagate(strips, work)
    }

    pub(super) fn separate(
        &mut self,
        strips: &Strips,
        effect: Slot,
        need: Slot,
        work: &mut Work,
    ) -> Option<()> {
        self.separations.push((effect, need));
        self.propagate(strips, work)
    }

    pub(super) fn bind(
        &mut self,
        strips: &Strips,
        step: usize,
        op: OpId,
        work: &mut Work,
    ) -> Option<()> {
        self.steps[step] = Step::new(strips, vec![op])?;
        self.propagate(strips, work)
    }

    /// Strikes out instances until each that is left has a partner under every constraint.
    fn propagate(&mut self, strips: &Strips, work: &mut Work) -> Option<()> {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            *work += 10 * (self.links.len() + self.separations.len()) as Work;
            for index in (0..self.links.len()).rev() {
                let Link { from: Some(from), to } = self.links[index] else { continue };
                for (slot, other) in [(from, to), (to, from)] {
                    if self.values(slot) != self.values(other) {
                        let step = Rc::clone(&self.steps[other.step()]);
                        let allowed = &step.values[other.column as usize];
                        let is_allowed = |fact| allowed.binary_search(&fact).is_ok();
                        has_changed |= self.narrow(strips, slot, is_allowed, work)?;
                    }
                }
            }
            for index in 0..self.separations.len() {
                let (effect, need) = self.separations[index];
                for (slot, other) in [(effect, need), (need, effect)] {
                    if let [fact] = *self.values(other) {
                        has_changed |=
                            self.narrow(strips, slot, |it| it != negation(fact), work)?;
                    }
                }
            }
        }
        Some(())
    }

    /// Keeps the instances whose fact at `slot` is allowed, and says whether any went.
    fn narrow(
        &mut self,
        strips: &Strips,
        slot: Slot,
        is_allowed: impl Fn(FactId) -> bool,
        work: &mut Work,
    ) -> Option<bool> {
        if self.values(slot).iter().all(|&fact| is_allowed(fact)) {
            return Some(false);
        }
        let step = &mut self.steps[slot.step()];
        *work += (300 + 10 * step.ops.len() * step.values.len()) as Work;
        let ops = step.ops.iter().copied();
        let ops = ops.filter(|&op| is_allowed(strips.row(op)[slot.column as usize]));
        *step = Step::new(strips, ops.collect())?;
        Some(true)
    }
}
