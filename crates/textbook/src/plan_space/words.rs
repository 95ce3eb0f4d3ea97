//! Partial plans, flaws and repairs in the model's own names.

use itertools::Itertools;
use shakey_budget::{Budget, Stop};

use super::flaws::{Flaw, Repair};
use super::plan::{FINISH, Plan, Slot};
use crate::Strips;
use crate::deorder::arrange;
use crate::names::Variables;
use crate::record::{CausalLink, PartialOrder};

/// A plan to be put into words. The variables of step 3 are `?x3`, `?y3` and so on.
#[derive(Clone, Copy)]
pub(super) struct Words<'a>(pub(super) &'a Strips<'a>, pub(super) &'a Plan);

impl Words<'_> {
    /// Lists the steps in the order of `listing`.
    pub(super) fn partial_order(
        self,
        listing: &[usize],
        budget: &mut Budget,
    ) -> Result<PartialOrder, Stop> {
        let Self(_, plan) = self;
        let place = |step| listing.iter().position(|&listed| listed == step);
        let pairs = (0..listing.len()).cartesian_product(0..listing.len());
        let orderings = pairs.filter(|&(a, b)| plan.precedes(listing[a], listing[b])).collect_vec();
        let links = plan.links.iter().filter_map(|link| {
            let from = link.from.and_then(|from| place(from.step()));
            Some(CausalLink { from, fact: self.literal(link.to)?, to: place(link.to.step()) })
        });
        let links = links.sorted_by_key(|link| link.to.unwrap_or(usize::MAX)).collect();
        let steps = listing.iter().map(|&step| self.action(step).0).collect();
        let sequence = plan.sequence().into_iter().filter_map(place).collect_vec();
        arrange(steps, &sequence, &orderings, links, budget)
    }

    pub(super) fn open(self) -> Vec<(String, Option<usize>)> {
        let open = self.1.open.iter().rev();
        open.map(|&slot| (self.fact(slot), slot.step().checked_sub(1))).collect()
    }

    pub(super) fn flaw(self, flaw: Flaw) -> String {
        match flaw {
            Flaw::Open(slot) => format!("{} needs {}", self.step(slot.step()), self.fact(slot)),
            Flaw::Threat { effect, link, is_certain } => format!(
                "{} {} the link for {} from {} to {}",
                self.step(effect.step()),
                if is_certain { "threatens" } else { "may threaten" },
                self.fact(link.to),
                self.source(link.from),
                self.step(link.to.step()),
            ),
            Flaw::Unbound(step) => format!("{} has open arguments", self.step(step)),
        }
    }

    /// Describes the repair that made `repaired` out of this plan.
    pub(super) fn repair(self, repair: Repair, repaired: &Plan) -> String {
        let after = Words(self.0, repaired);
        match repair {
            Repair::Link(link) => {
                format!("link {} from {}", after.fact(link.to), after.source(link.from))
            }
            Repair::Add { .. } => format!("add {}", after.step(repaired.steps.len() - 1)),
            Repair::Order(first, second) => format!("order step {first} before step {second}"),
            Repair::Separate(effect, need) => {
                format!("bind {} not to undo {}", self.fact(effect), self.fact(need))
            }
            Repair::Bind(step, _) => format!("bind {}", after.step(step)),
        }
    }

    fn source(self, from: Option<Slot>) -> String {
        from.map_or("the start".into(), |from| self.step(from.step()))
    }

    fn step(self, step: usize) -> String {
        if step == FINISH {
            "the goal".into()
        } else {
            format!("step {step} {}", self.action(step).0)
        }
    }

    fn action(self, step: usize) -> (String, Variables) {
        let mut variables = Variables::numbered(step);
        let text = (step != FINISH)
            .then(|| self.0.names.open_action(&self.1.steps[step].ops, &mut variables));
        (text.unwrap_or_default(), variables)
    }

    fn fact(self, slot: Slot) -> String {
        self.literal(slot).unwrap_or_else(|| "a fact that always holds".into())
    }

    fn literal(self, slot: Slot) -> Option<String> {
        let Self(strips, plan) = self;
        let ops = plan.steps[slot.step()].ops.iter();
        let facts = ops.map(|&op| strips.row(op)[slot.column as usize]);
        let facts = facts.filter(|&fact| fact != strips.always).collect_vec();
        (!facts.is_empty())
            .then(|| strips.names.open_literal(&facts, &mut self.action(slot.step()).1))
    }
}
