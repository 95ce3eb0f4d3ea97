//! What is wrong with a partial plan, and the ways to put it right.

use std::rc::Rc;

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, OpId};

use super::plan::{FINISH, Link, Plan, Slot, Step};
use crate::Strips;
use crate::strips::negation;

#[derive(Clone, Copy)]
pub(super) enum Flaw {
    /// A precondition has no causal link.
    Open(Slot),
    /// An effect may undo a link's fact between its two ends.
    Threat { effect: Slot, link: Link, is_certain: bool },
    /// A step still has several instances.
    Unbound(usize),
}

#[derive(Clone, Copy)]
pub(super) enum Repair {
    Link(Link),
    /// Adds a step for a precondition, with the action of this operator and this effect.
    Add {
        like: OpId,
        column: usize,
        to: Slot,
    },
    Order(usize, usize),
    Separate(Slot, Slot),
    Bind(usize, OpId),
}

/// What plan-space search knows about its task.
pub(super) struct Refiner<'a> {
    pub(super) strips: &'a Strips<'a>,
    /// For each fact, the effects that can be it: an operator of the action, and the column.
    sources: Vec<Vec<(OpId, usize)>>,
    /// For each fact, the operators that achieve it and can be part of a plan.
    achievers: Vec<Vec<OpId>>,
    /// The h^add estimate of the steps from the initial state to each fact.
    estimates: Vec<u32>,
}

impl<'a> Refiner<'a> {
    pub(super) fn new(
        strips: &'a Strips<'a>,
        ops: &[OpId],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let facts = strips.always.index() + 1;
        let (mut sources, mut achievers) = (vec![Vec::new(); facts], vec![Vec::new(); facts]);
        for action in ops.chunk_by(|&a, &b| strips.schema(a) == strips.schema(b)) {
            for (&op, column) in action.iter().cartesian_product(strips.effect_columns(action[0])) {
                let fact = strips.row(op)[column];
                if fact != strips.always {
                    achievers[fact.index()].push(op);
                    if !sources[fact.index()].contains(&(action[0], column)) {
                        sources[fact.index()].push((action[0], column));
                    }
                }
                budget.tick(30)?;
            }
        }
        Ok(Self { strips, sources, achievers, estimates: additive(strips, ops, budget)? })
    }

    /// The steps still to add, if each open condition that no step can supply took its own
    /// (Younes and Simmons 2003).
    pub(super) fn estimate(&self, plan: &Plan) -> u64 {
        let cost = |&slot: &Slot| {
            let estimates = plan.values(slot).iter().map(|fact| self.estimates[fact.index()]);
            let cheapest = estimates.min().unwrap_or_default();
            if cheapest > 0 && self.suppliers(plan, slot).next().is_none() { cheapest } else { 0 }
        };
        plan.open.iter().map(cost).map(u64::from).sum()
    }

    /// The flaw to resolve next, or `None` for a solution. Any choice would keep the search
    /// complete; the fewer repairs it has, the smaller the search. Threats that binding may yet
    /// remove come late.
    pub(super) fn choose(&self, plan: &Plan) -> Option<Flaw> {
        let threats = self.threats(plan);
        let is_certain = |flaw: &Flaw| matches!(flaw, Flaw::Threat { is_certain: true, .. });
        let repairs = |flaw: &Flaw| self.repairs(plan, *flaw).len();

        let unbound = || {
            let steps = plan.steps.iter().enumerate().filter(|(_, step)| step.ops.len() > 1);
            steps.min_by_key(|(_, step)| step.ops.len()).map(|(step, _)| Flaw::Unbound(step))
        };
        let certain = threats.iter().copied().filter(is_certain).min_by_key(repairs);
        certain
            .or_else(|| self.most_constrained(plan).map(Flaw::Open))
            .or(threats.first().copied())
            .or_else(unbound)
    }

    /// The newest of the open conditions with the fewest repairs.
    fn most_constrained(&self, plan: &Plan) -> Option<Slot> {
        // Counting past the fewest so far could not change the choice.
        let mut fewest = usize::MAX;
        plan.open.iter().rev().copied().min_by_key(|&slot| {
            fewest = self.supplies(plan, slot).take(fewest).count();
            fewest
        })
    }

    /// The repairs that are not plainly impossible.
    pub(super) fn repairs(&self, plan: &Plan, flaw: Flaw) -> Vec<Repair> {
        match flaw {
            Flaw::Open(to) => self.supplies(plan, to).collect(),
            Flaw::Threat { effect, link, is_certain } => {
                let demotion = link.from.map(|from| (effect.step(), from.step()));
                let orders = demotion.into_iter().chain([(link.to.step(), effect.step())]);
                let orders = orders.filter(|&(first, second)| plan.may_precede(first, second));
                let separation = (!is_certain).then_some(Repair::Separate(effect, link.to));
                orders
                    .map(|(first, second)| Repair::Order(first, second))
                    .chain(separation)
                    .collect()
            }
            Flaw::Unbound(step) => {
                plan.steps[step].ops.iter().map(|&op| Repair::Bind(step, op)).collect()
            }
        }
    }

    /// The ways to link a precondition, found only as they are asked for.
    fn supplies(&self, plan: &Plan, to: Slot) -> impl Iterator<Item = Repair> {
        let facts = plan.values(to);
        let at_start = facts.iter().any(|fact| self.strips.start[fact.index()]);
        let known = at_start.then_some(None).into_iter().chain(self.suppliers(plan, to).map(Some));
        let sources = facts.iter().flat_map(|fact| &self.sources[fact.index()]);
        let new = std::iter::once(sources).flat_map(|sources| sources.sorted_unstable().dedup());
        let known = known.map(move |from| Repair::Link(Link { from, to }));
        known.chain(new.map(move |&(like, column)| Repair::Add { like, column, to }))
    }

    /// The repaired plan, unless it is inconsistent.
    pub(super) fn apply(&self, plan: &Plan, repair: Repair, work: &mut Work) -> Option<Plan> {
        let (strips, mut plan) = (self.strips, plan.clone());
        match repair {
            Repair::Link(link) => plan.link(strips, link, work),
            Repair::Add { like, column, to } => {
                let step = plan.add(strips, self.new_step(like, column, plan.values(to))?);
                *work += 100 * plan.steps[step].ops.len() as Work;
                plan.link(strips, Link { from: Some(Slot::new(step, column)), to }, work)
            }
            Repair::Order(first, second) => plan.order(first, second),
            Repair::Separate(effect, need) => plan.separate(strips, effect, need, work),
            Repair::Bind(step, op) => plan.bind(strips, step, op, work),
        }?;
        strips.is_within_bound(plan.cost()).then_some(plan)
    }

    fn new_step(&self, like: OpId, column: usize, facts: &[FactId]) -> Option<Rc<Step>> {
        let strips = self.strips;
        let ops = facts.iter().flat_map(|&fact| {
            self.achievers[fact.index()].iter().copied().filter(move |&op| {
                strips.schema(op) == strips.schema(like) && strips.row(op)[column] == fact
            })
        });
        Step::new(strips, ops.sorted_unstable().dedup().collect())
    }

    /// The effects in the plan that may supply a precondition.
    fn suppliers(&self, plan: &Plan, to: Slot) -> impl Iterator<Item = Slot> {
        let steps = (0..plan.steps.len()).filter(move |&step| plan.may_precede(step, to.step()));
        let (needed, always) = (plan.values(to), self.strips.always);
        steps.flat_map(|step| plan.effects(step)).filter_map(move |(effect, facts)| {
            may_be(facts, needed, |it| (it != always).then_some(it)).then_some(effect)
        })
    }

    fn threats(&self, plan: &Plan) -> Vec<Flaw> {
        let mut threats = Vec::new();
        for &link in plan.links.iter().rev() {
            let may_intervene = |&step: &usize| {
                plan.may_precede(step, link.to.step())
                    && link.from.is_none_or(|from| plan.may_precede(from.step(), step))
            };
            let steps = (FINISH + 1..plan.steps.len()).filter(may_intervene);
            let needed = plan.values(link.to);
            steps.flat_map(|step| plan.effects(step)).for_each(|(effect, facts)| {
                if may_be(facts, needed, |it| Some(negation(it)))
                    && !plan.separations.contains(&(effect, link.to))
                {
                    let is_certain = self.must_undo(plan, effect, link);
                    threats.push(Flaw::Threat { effect, link, is_certain });
                }
            });
        }
        threats
    }

    /// Both facts are settled, or the effect undoes what its step gets from the link's own source.
    fn must_undo(&self, plan: &Plan, effect: Slot, link: Link) -> bool {
        let op = plan.steps[effect.step()].ops[0];
        let shares_source = |column| {
            let need = Slot::new(effect.step(), column);
            link.from.is_some() && plan.links.iter().any(|it| it.to == need && it.from == link.from)
        };
        plan.values(effect).len() == 1 && plan.values(link.to).len() == 1
            || !plan.values(effect).contains(&self.strips.always)
                && self
                    .strips
                    .consumed_column(op, effect.column as usize)
                    .is_some_and(shares_source)
    }
}

/// Whether `image` takes one of `facts` to one of `others`. Both are in ascending order.
fn may_be(facts: &[FactId], others: &[FactId], image: impl Fn(FactId) -> Option<FactId>) -> bool {
    // The facts of a predicate are neighbours, so the ends tell most pairs apart.
    let (first, last) = (others[0].raw(), others[others.len() - 1].raw());
    facts[0].raw() <= last + 1
        && first <= facts[facts.len() - 1].raw() + 1
        && facts.iter().filter_map(|&fact| image(fact)).any(|it| others.binary_search(&it).is_ok())
}

/// The additive estimate for every fact, with each action counting 1.
fn additive(strips: &Strips, ops: &[OpId], budget: &mut Budget) -> Result<Vec<u32>, Stop> {
    let facts = 0..=strips.always.index();
    let mut estimates = facts.map(|it| if strips.start[it] { 0 } else { u32::MAX }).collect_vec();
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for &op in ops {
            let needs = strips.preconditions(op).iter().map(|fact| estimates[fact.index()]);
            let cost = needs.fold(1, u32::saturating_add);
            for fact in strips.effects(op) {
                has_changed |= cost < estimates[fact.index()];
                estimates[fact.index()] = cost.min(estimates[fact.index()]);
            }
            budget.tick(30)?;
        }
    }
    Ok(estimates)
}
