//! Relaxes a sequence of actions into a partial order (after Kambhampati and Kedar 1994).
//!
//! Each fact that a step relies on is linked to the step that made it true. Two steps stay in order
//! if one supplies the other, or sets an atom to the opposite of what the other needs or sets. So
//! every linearisation is valid, has the same effects, and costs the same.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::Step;
use shakey_task::{FactId, Lists, OpId, Quantity, Space, State, VarId};

use crate::Names;
use crate::record::{CausalLink, PartialOrder};
use crate::strips::negation;

/// The grounding must be a literal one, and the plan valid.
pub fn deorder(names: Names, plan: &[Step], budget: &mut Budget) -> Result<PartialOrder, Stop> {
    let grounding = names.grounding;
    let space = Space::new(&grounding.task, budget)?;
    let heads = grounding.task.axioms.heads.iter().map(|head| head.index());
    let mut walk = Walk {
        names,
        state: space.state(&grounding.query.start),
        rules: Lists::grouped(grounding.task.variables.fact_count(), heads.zip(0..)),
        spells: vec![Spell::default(); grounding.task.variables.len()],
        fluents: vec![Spell::default(); grounding.task.numeric.initial.len()],
        quantities: grounding.task.quantities().collect(),
        links: Vec::new(),
        orderings: Vec::new(),
        space: &space,
    };
    let all = grounding.task.operators.ids().collect_vec();
    let mut steps = Vec::new();
    for (index, step) in plan.iter().enumerate() {
        let first = all.partition_point(|&op| grounding.origins.step(op) < *step);
        let op = all[first..].iter().find(|&&op| space.is_applicable(&walk.state, op));
        let op = *op.expect("the steps of a valid plan apply");
        walk.read(walk.conditions(op), Some(index), budget)?;
        walk.write(op, index, budget)?;
        steps.push(names.op(op));
    }
    walk.read(grounding.query.goal.clone(), None, budget)?;
    let sequence = (0..plan.len()).collect_vec();
    arrange(steps, &sequence, &walk.orderings, walk.links, budget)
}

/// The time for which an atom or a fluent has had its present value.
#[derive(Clone, Default)]
struct Spell {
    producer: Option<usize>,
    /// The steps that read or set the atom in this spell, and in the one before.
    users: Vec<usize>,
    earlier: Vec<usize>,
}

impl Spell {
    /// Orders `step`, or the goal, after the producer, and returns that.
    fn read(&mut self, step: Option<usize>, orderings: &mut Vec<(usize, usize)>) -> Option<usize> {
        orderings.extend(self.producer.zip(step));
        self.users.extend(step);
        self.producer
    }

    fn write(&mut self, step: usize, changes: bool, orderings: &mut Vec<(usize, usize)>) {
        if changes {
            (self.earlier, self.producer) = (std::mem::take(&mut self.users), Some(step));
        }
        let others = self.earlier.iter().filter(|&&other| other != step);
        orderings.extend(others.map(|&other| (other, step)));
        self.users.push(step);
    }
}

struct Walk<'a> {
    names: Names<'a>,
    space: &'a Space<'a>,
    state: State,
    /// The axioms for each derived fact.
    rules: Lists<usize>,
    spells: Vec<Spell>,
    /// Every update begins a new spell.
    fluents: Vec<Spell>,
    quantities: Vec<(VarId, &'a Quantity)>,
    links: Vec<CausalLink>,
    orderings: Vec<(usize, usize)>,
}

impl Walk<'_> {
    /// What must stay as it is for `op` to do the same.
    fn conditions(&self, op: OpId) -> Vec<FactId> {
        let operators = &self.space.task.operators;
        let effects = operators.conditional[op].iter().map(|it| operators.condition(it));
        let costs = operators.surcharges[op].iter().map(|it| operators.condition(it));
        let updates = self.space.task.numeric.updates(op).iter();
        let updates = updates.filter_map(|it| Some(&operators.conditions[it.condition? as usize]));
        let conditions =
            [&operators.preconditions[op]].into_iter().chain(effects).chain(costs).chain(updates);
        conditions.flat_map(|condition| self.witnesses(condition)).collect()
    }

    /// True facts that decide a conjunction: all of it, or the negation of one part.
    fn witnesses(&self, conjunction: &[FactId]) -> Vec<FactId> {
        let failing = conjunction.iter().find(|&&fact| !self.space.layout.holds(&self.state, fact));
        failing.map_or(conjunction.to_vec(), |&fact| vec![negation(fact)])
    }

    /// Links true facts to their producers, and derived ones through the facts that decide them.
    fn read(
        &mut self,
        mut facts: Vec<FactId>,
        step: Option<usize>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (task, layout) = (self.space.task, &self.space.layout);
        let mut seen = FxHashSet::default();
        facts.reverse();
        while let Some(fact) = facts.pop() {
            budget.tick(300)?;
            let var = task.variables.var(fact);
            if !seen.insert(fact) {
                continue;
            }
            let compared =
                self.quantities[..self.quantities.partition_point(|it| it.0 <= var)].last();
            if let Some((_, quantity)) =
                compared.filter(|(first, it)| var < *first + it.thresholds.len())
            {
                let fluents = quantity.sum.fluents().into_iter();
                let from = fluents
                    .map(|fluent| self.fluents[fluent.index()].read(step, &mut self.orderings))
                    .max();
                self.links.push(CausalLink {
                    from: from.flatten(),
                    fact: self.names.fact(fact),
                    to: step,
                });
            } else if task.variables.layer(var).is_some() {
                let head = task.variables.fact(var, 1);
                let bodies = self.rules[head].iter().map(|&rule| &task.axioms.bodies[rule]);
                let deciding =
                    bodies.filter(|body| fact != head || layout.all_hold(&self.state, body));
                facts.extend(deciding.flat_map(|body| self.witnesses(body)));
            } else {
                let from = self.spells[var.index()].read(step, &mut self.orderings);
                self.links.push(CausalLink { from, fact: self.names.fact(fact), to: step });
            }
        }
        Ok(())
    }

    fn write(&mut self, op: OpId, step: usize, budget: &mut Budget) -> Result<(), Stop> {
        let (space, before) = (self.space, self.state.clone());
        let mut written = Vec::new();
        space.for_each_effect(&before, op, |fact| written.push(space.task.variables.var(fact)));
        space.advance(&mut self.state, op);
        for var in written.into_iter().unique() {
            let spell = &mut self.spells[var.index()];
            let changes = space.layout.value(&before, var) != space.layout.value(&self.state, var);
            spell.write(step, changes, &mut self.orderings);
            budget.tick(100 + 5 * spell.earlier.len() as Work)?;
        }
        let (numeric, orderings) = (&space.task.numeric, &mut self.orderings);
        let reads = numeric.updates(op).iter().flat_map(|update| numeric.amount(update).fluents());
        reads.for_each(|fluent| _ = self.fluents[fluent.index()].read(Some(step), orderings));
        for fluent in numeric.updates(op).iter().map(|update| update.fluent).unique() {
            self.fluents[fluent.index()].write(step, true, orderings);
        }
        budget.tick(space.load_work())
    }
}

/// Drops the orderings that follow from others, and finds the stages. `sequence` is one
/// linearisation.
pub(crate) fn arrange(
    steps: Vec<String>,
    sequence: &[usize],
    orderings: &[(usize, usize)],
    links: Vec<CausalLink>,
    budget: &mut Budget,
) -> Result<PartialOrder, Stop> {
    let count = steps.len();
    budget.reserve(count * count / 8)?;
    let earlier = Lists::grouped(count, orderings.iter().map(|&(first, second)| (second, first)));
    let (mut ancestors, mut stage) = (vec![FixedBitSet::new(); count], vec![0; count]);
    let mut order = PartialOrder { steps, links, ..PartialOrder::default() };
    for &step in sequence {
        let mut found = FixedBitSet::with_capacity(count);
        // An ordering can follow only from one with a step of a later stage.
        for &first in earlier[step].iter().sorted_by_key(|&&first| stage[first]).rev() {
            if !found.put(first) {
                found.union_with(&ancestors[first]);
                order.orderings.push((first, step));
                stage[step] = stage[step].max(stage[first] + 1);
            }
            budget.tick(20 + count as Work / 256)?;
        }
        ancestors[step] = found;
        order.stages.resize(order.stages.len().max(stage[step] + 1), Vec::new());
        order.stages[stage[step]].push(step);
    }
    order.orderings.sort_unstable();
    Ok(order)
}
