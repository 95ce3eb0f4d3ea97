//! Stubborn sets, computed over facts rather than pairs of operators (Röger et al. 2020).
//!
//! The set holds the producers of one unmet goal, so every plan uses a member. With an inapplicable
//! member it holds the producers of one false precondition, so the first member in a plan applies
//! now. With an applicable member it holds every operator that the member could not overtake. The
//! first member can thus move to the front of a plan, which keeps its cost and its length.

use fixedbitset::FixedBitSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, OpId, Operators, Space, State};

use super::Scratch;

/// Picks applicable operators among which one starts a cheapest plan.
pub struct Stubborn<'a> {
    space: &'a Space<'a>,
    goal: Vec<FactId>,
    /// The operators with each role for each fact.
    lists: Lists<OpId>,
}

/// What an operator has to do with a fact.
#[derive(Clone, Copy)]
enum Role {
    /// It may set the fact.
    Producer,
    /// The fact is a precondition.
    Consumer,
    /// The fact is in the condition of an effect or a surcharge.
    Watcher,
}

impl Role {
    const COUNT: usize = 3;

    fn list(self, fact: FactId) -> usize {
        fact.index() * Self::COUNT + self as usize
    }
}

/// A stubborn set in the making.
#[derive(Debug, Default)]
pub(super) struct Closure {
    members: FixedBitSet,
    /// The lists that belong to the set, and those of them that are yet to be added.
    included: FixedBitSet,
    agenda: Vec<usize>,
    /// The variables whose producers are all included, but perhaps for those of one spared fact.
    guarded: FixedBitSet,
    spared: Vec<FactId>,
}

impl<'a> Stubborn<'a> {
    /// `None` for a task with axioms or fluents, whose facts change without a producer.
    pub fn new(
        space: &'a Space<'a>,
        goal: &[FactId],
        budget: &mut Budget,
    ) -> Result<Option<Self>, Stop> {
        if !space.task.axioms.heads.is_empty() || !space.task.numeric.is_empty() {
            return Ok(None);
        }
        let operators = &space.task.operators;
        let pairs = space.ops.iter().flat_map(|&op| {
            let conditional = operators.conditional[op].iter().map(|effect| &effect.then);
            let produced = operators.effects[op].iter().chain(conditional);
            let produced = produced.map(|&fact| Role::Producer.list(fact));
            let consumed = operators.preconditions[op].iter().map(|&f| Role::Consumer.list(f));
            let watched = conditions(operators, op).flatten().map(|&f| Role::Watcher.list(f));
            produced.chain(consumed).chain(watched).map(move |list| (list, op))
        });
        let lists = Lists::grouped(space.task.variables.fact_count() * Role::COUNT, pairs);
        budget.tick(lists.items().len() as Work * 4)?;
        Ok(Some(Self { space, goal: goal.to_vec(), lists }))
    }

    /// Keeps the stubborn ones of `ops`, which are the operators that apply in `state`.
    pub fn prune(
        &self,
        state: &State,
        ops: &mut Vec<OpId>,
        scratch: &mut Scratch,
        work: &mut Work,
    ) {
        let (set, operators) = (&mut scratch.closure, &self.space.task.operators);
        self.reset(set, work);
        if ops.is_empty() || !self.keep_false(&self.goal, state, set) {
            return;
        }
        let mut outsiders = ops.len();
        while let Some(list) = set.agenda.pop() {
            *work += 5 + self.lists[list].len() as Work / 2;
            for &op in &self.lists[list] {
                if set.members.put(op.index()) {
                    continue;
                }
                *work += 4;
                if !self.keep_false(&operators.preconditions[op], state, set) {
                    outsiders -= 1;
                    if outsiders == 0 {
                        return;
                    }
                    self.include_interferers(op, state, set, work);
                }
            }
        }
        ops.retain(|op| set.members.contains(op.index()));
    }

    fn reset(&self, set: &mut Closure, work: &mut Work) {
        let (ops, vars) = (self.space.task.operators.len(), self.space.task.variables.len());
        let sizes = [ops, self.lists.len(), vars];
        for (bits, size) in
            [&mut set.members, &mut set.included, &mut set.guarded].into_iter().zip(sizes)
        {
            bits.clear();
            bits.grow(size);
            *work += 10 + size as Work / 512;
        }
        set.spared.resize(vars, FactId::new(0));
        set.agenda.clear();
    }

    /// Includes the operators whose outcome `op` may change, and those that may change its own.
    fn include_interferers(&self, op: OpId, state: &State, set: &mut Closure, work: &mut Work) {
        let Space { task, layout, .. } = self.space;
        for condition in conditions(&task.operators, op) {
            *work += 5;
            if !self.keep_false(condition, state, set) {
                condition.iter().for_each(|&fact| self.include_rivals(fact, set));
            }
        }
        self.space.for_each_effect(state, op, |new| {
            *work += 8;
            self.include_rivals(new, set);
            // Outsiders can now set the variable only to `new`, so they meet no third value.
            let old = layout.fact(state, task.variables.var(new));
            if old != new {
                set.include(Role::Consumer, old);
                set.include(Role::Watcher, old);
                set.include(Role::Watcher, new);
            }
        });
    }

    /// Makes sure that only members can make `facts` hold. Returns false if they hold already.
    #[inline]
    fn keep_false(&self, facts: &[FactId], state: &State, set: &mut Closure) -> bool {
        let mut unmet = facts.iter().filter(|&&fact| !self.space.layout.holds(state, fact));
        let is_covered = |&fact: &FactId| set.included.contains(Role::Producer.list(fact));
        let Some(first) = unmet.next() else { return false };
        if !is_covered(first) && !unmet.any(is_covered) {
            set.include(Role::Producer, *first);
        }
        true
    }

    /// Includes the producers of the other values of the variable of `fact`.
    fn include_rivals(&self, fact: FactId, set: &mut Closure) {
        let variables = &self.space.task.variables;
        let var = variables.var(fact);
        if !set.guarded.put(var.index()) {
            set.spared[var.index()] = fact;
            let rivals = variables.facts(var).filter(|&rival| rival != fact);
            rivals.for_each(|rival| set.include(Role::Producer, rival));
        } else if set.spared[var.index()] != fact {
            set.include(Role::Producer, set.spared[var.index()]);
        }
    }
}

impl Closure {
    #[inline]
    fn include(&mut self, role: Role, fact: FactId) {
        if !self.included.put(role.list(fact)) {
            self.agenda.push(role.list(fact));
        }
    }
}

/// The conditions of the effects and surcharges of `op`.
fn conditions(operators: &Operators, op: OpId) -> impl Iterator<Item = &[FactId]> + Clone {
    let of_effects = operators.conditional[op].iter().map(|effect| operators.condition(effect));
    of_effects.chain(operators.surcharges[op].iter().map(|charge| operators.condition(charge)))
}
