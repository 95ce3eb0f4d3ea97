//! Regression guided by a state (Muise, McIlraith and Belle 2014).
//!
//! With conditional effects and axioms, what must hold before a step is a disjunction. Of its terms
//! we take one that holds in the state at hand. Every result is a set of that state's facts, none of
//! them derived, so it can be written as literals of the model.

use rustc_hash::{FxHashMap, FxHashSet};
use shakey_task::{FactId, Lists, OpId, Space, State, Task, VarId};

/// Explains why facts hold, or will hold after a step.
pub struct Regression<'a> {
    space: &'a Space<'a>,
    /// The axioms for each variable.
    axioms: Lists<usize>,
}

impl<'a> Regression<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        let Task { variables, axioms, .. } = space.task;
        let heads = axioms.heads.iter().map(|&head| variables.var(head).index());
        Self { space, axioms: Lists::grouped(variables.len(), heads.zip(0..)) }
    }

    /// Facts of `state` that make `op` apply and lead to `after`, as it does from `state`.
    pub fn regress(&self, after: &[FactId], state: &State, op: OpId) -> Vec<FactId> {
        let mut causes = self.causes(after, state, op);
        causes.extend(&self.space.task.operators.preconditions[op]);
        self.support(causes, state)
    }

    /// As [`Self::regress`], but without the precondition.
    pub fn preimage(&self, after: &[FactId], state: &State, op: OpId) -> Vec<FactId> {
        self.support(self.causes(after, state, op), state)
    }

    /// Facts of `state` that are not derived and that imply `facts`, which hold in it.
    pub fn support(&self, mut facts: Vec<FactId>, state: &State) -> Vec<FactId> {
        let Task { variables, axioms, .. } = self.space.task;
        let (mut seen, mut proofs) = (FxHashSet::default(), FxHashMap::default());
        let mut agenda: Vec<_> = facts.extract_if(.., |fact| variables.is_derived(*fact)).collect();
        while let Some(fact) = agenda.pop() {
            if !variables.is_derived(fact) {
                facts.push(fact);
            } else if !seen.insert(fact) {
                continue;
            } else if variables.value(fact) == 1 {
                self.prove(fact, state, &mut proofs);
                agenda.extend(&axioms.bodies[proofs[&fact]]);
            } else {
                // Axioms that fail only through each other do fail, so cycles do no harm here.
                let bodies = self.axioms[self.var(fact)].iter().map(|&one| &axioms.bodies[one]);
                agenda.extend(bodies.filter_map(|body| self.refutation(body, state)));
            }
        }
        facts.sort_unstable();
        facts.dedup();
        facts
    }

    /// `after` must be in ascending order, and none of it derived.
    fn causes(&self, after: &[FactId], state: &State, op: OpId) -> Vec<FactId> {
        let operators = &self.space.task.operators;
        let place = |fact| after.binary_search_by_key(&self.var(fact), |&f| self.var(f)).ok();
        let (mut causes, mut is_written) = (Vec::new(), vec![false; after.len()]);
        for effect in operators.conditional[op].iter().rev() {
            let Some(place) = place(effect.then).filter(|&at| !is_written[at]) else { continue };
            let condition = operators.condition(effect);
            match self.refutation(condition, state) {
                None => {
                    causes.extend(condition);
                    is_written[place] = true;
                }
                Some(refutation) if effect.then != after[place] => causes.push(refutation),
                Some(_) => {}
            }
        }
        operators.effects[op].iter().flat_map(|&f| place(f)).for_each(|at| is_written[at] = true);
        let kept = after.iter().zip(is_written).filter(|(_, is_written)| !is_written);
        causes.extend(kept.map(|(&fact, _)| fact));
        causes
    }

    /// A fact of `state` that contradicts `condition`.
    fn refutation(&self, condition: &[FactId], state: &State) -> Option<FactId> {
        let layout = &self.space.layout;
        let unmet = condition.iter().find(|&&fact| !layout.holds(state, fact))?;
        Some(layout.fact(state, self.var(*unmet)))
    }

    /// Finds an axiom for `goal` and for each true derived fact that it rests on, without a cycle.
    fn prove(&self, goal: FactId, state: &State, proofs: &mut FxHashMap<FactId, usize>) {
        let Task { variables, axioms, .. } = self.space.task;
        let needs_proof =
            |fact: &&FactId| variables.is_derived(**fact) && variables.value(**fact) == 1;
        let (mut agenda, mut seen, mut firing) = (vec![goal], FxHashSet::default(), Vec::new());
        while let Some(fact) = agenda.pop() {
            if proofs.contains_key(&fact) || !seen.insert(fact) {
                continue;
            }
            for &axiom in &self.axioms[self.var(fact)] {
                if self.space.layout.all_hold(state, &axioms.bodies[axiom]) {
                    firing.push(axiom);
                    agenda.extend(axioms.bodies[axiom].iter().filter(needs_proof));
                }
            }
        }
        while !proofs.contains_key(&goal) {
            for &axiom in firing.iter().rev() {
                if axioms.bodies[axiom].iter().filter(needs_proof).all(|f| proofs.contains_key(f)) {
                    proofs.entry(axioms.heads[axiom]).or_insert(axiom);
                }
            }
        }
    }

    fn var(&self, fact: FactId) -> VarId {
        self.space.task.variables.var(fact)
    }
}
