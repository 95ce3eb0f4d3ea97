//! Conditions as sets of states.
//!
//! A derived variable gets no bits. It is replaced by the set of states in which the axioms make
//! it true (Speck, Geißer, Mattmüller and Torralba 2019).

use std::collections::VecDeque;

use shakey_budget::{Budget, Stop};
use shakey_task::{FactId, Lists, Task};

use crate::bdd::{self, Bdd};
use crate::encoding::Encoding;

pub struct Conditions<'a> {
    pub encoding: &'a Encoding<'a>,
    /// Where each derived variable is true.
    derived: Vec<Bdd>,
}

impl<'a> Conditions<'a> {
    pub fn new(task: &Task, encoding: &'a Encoding, budget: &mut Budget) -> Result<Self, Stop> {
        let Task { variables, axioms, .. } = task;
        let nowhere = encoding.nothing(budget)?;
        let derived = vec![nowhere; variables.len() - encoding.order.len()];
        let mut conditions = Self { encoding, derived };
        let uses = axioms.bodies.iter().enumerate();
        let uses =
            uses.flat_map(|(axiom, body)| body.iter().map(move |fact| (fact.index(), axiom)));
        let readers = Lists::grouped(variables.fact_count(), uses);

        // Axioms are sorted by layer, so taking them in order finishes each layer before the next.
        let mut is_due = vec![true; axioms.heads.len()];
        let layer = |head| variables.layer(variables.var(head));
        let mut first = 0;
        for heads in axioms.heads.chunk_by(|&a, &b| layer(a) == layer(b)) {
            let mut agenda: VecDeque<_> = (first..first + heads.len()).collect();
            first += heads.len();
            while let Some(axiom) = agenda.pop_front() {
                is_due[axiom] = false;
                let head = axioms.heads[axiom];
                if conditions.derive(head, &axioms.bodies[axiom], budget)? {
                    let readers = readers[head].iter().copied();
                    agenda.extend(
                        readers.filter(|&reader| !std::mem::replace(&mut is_due[reader], true)),
                    );
                }
            }
        }
        Ok(conditions)
    }

    /// The states in which all of `facts` hold.
    pub fn all(&self, facts: &[FactId], budget: &mut Budget) -> Result<Bdd, Stop> {
        let basic = facts.iter().copied().filter(|&fact| !self.encoding.variables.is_derived(fact));
        self.and_derived(self.encoding.cube(basic, budget)?, facts, budget)
    }

    /// The part of `set` in which those of `facts` hold that are derived.
    pub fn and_derived(
        &self,
        mut set: Bdd,
        facts: &[FactId],
        budget: &mut Budget,
    ) -> Result<Bdd, Stop> {
        for &fact in facts.iter().filter(|&&fact| self.encoding.variables.is_derived(fact)) {
            let restrict =
                if self.encoding.variables.value(fact) == 1 { bdd::and } else { bdd::minus };
            set = restrict(&set, &self.derived[self.index(fact)], budget)?;
        }
        Ok(set)
    }

    /// Applies an axiom, and says whether that made its head true anywhere new.
    fn derive(&mut self, head: FactId, body: &[FactId], budget: &mut Budget) -> Result<bool, Stop> {
        let (body, index) = (self.all(body, budget)?, self.index(head));
        if bdd::minus(&body, &self.derived[index], budget)?.is_false() {
            return Ok(false);
        }
        self.derived[index] = bdd::or(&self.derived[index], &body, budget)?;
        Ok(true)
    }

    fn index(&self, fact: FactId) -> usize {
        self.encoding.variables.var(fact).index() - self.encoding.order.len()
    }
}
