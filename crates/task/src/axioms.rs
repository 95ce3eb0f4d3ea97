//! Evaluates derived variables by counting each axiom's unmet conditions.
//!
//! Only facts known to be final are propagated. That a derived variable is false becomes known
//! when its layer is complete, so those facts are fed in layer by layer.

use crate::{FactId, FactReader, Layout, Lists, Task, VarId};

#[derive(Clone, Debug)]
pub(crate) struct Deriver {
    /// The axioms that read each fact.
    readers: Lists<u32>,
    body_sizes: Vec<u32>,
    unconditional: Vec<FactId>,
    basic_facts: FactReader,
    /// For each layer, the false values of its variables that some axiom reads.
    negations: Lists<FactId>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Scratch {
    unmet: Vec<u32>,
    agenda: Vec<FactId>,
}

impl Deriver {
    pub(crate) fn new(task: &Task, layout: &Layout) -> Self {
        let Task { variables, axioms, .. } = task;
        let uses = axioms.bodies.iter().zip(0..);
        let uses =
            uses.flat_map(|(body, axiom)| body.iter().map(move |fact| (fact.index(), axiom)));
        let readers = Lists::grouped(variables.fact_count(), uses);
        let comparisons = task.comparisons();
        let ruled =
            |var: VarId| variables.layer(var).filter(|_| !comparisons.contains(&var.index()));
        let negations = variables.ids().filter_map(|var| {
            let (layer, negation) = (ruled(var)?, variables.fact(var, 0));
            (!readers[negation].is_empty()).then_some((layer as usize, negation))
        });
        let layers = negations.clone().map(|(layer, _)| layer + 1).max().unwrap_or(0);
        let is_basic = |fact| ruled(variables.var(fact)).is_none();
        let rules = axioms.heads.iter().zip(axioms.bodies.iter());
        Self {
            body_sizes: axioms.bodies.iter().map(|body| body.len() as u32).collect(),
            unconditional: rules
                .filter(|(_, body)| body.is_empty())
                .map(|(&head, _)| head)
                .collect(),
            basic_facts: layout
                .reader(variables, |fact| is_basic(fact) && !readers[fact].is_empty()),
            negations: Lists::grouped(layers, negations),
            readers,
        }
    }

    /// Sets the variables that axioms derive, all of which must be 0.
    pub(crate) fn derive(
        &self,
        heads: &[FactId],
        layout: &Layout,
        words: &mut [u64],
        scratch: &mut Scratch,
    ) {
        let Scratch { unmet, agenda } = scratch;
        let conclude = |head, words: &mut [u64], agenda: &mut Vec<_>| {
            if !layout.holds(words, head) {
                layout.set(words, head);
                agenda.push(head);
            }
        };
        unmet.clone_from(&self.body_sizes);
        self.basic_facts.for_each(words, |fact| agenda.push(fact));
        self.unconditional.iter().for_each(|&head| conclude(head, words, agenda));
        for negations in std::iter::once(&[][..]).chain(self.negations.iter()) {
            agenda.extend(negations.iter().filter(|&&fact| layout.holds(words, fact)));
            while let Some(fact) = agenda.pop() {
                for &axiom in &self.readers[fact] {
                    let unmet = &mut unmet[axiom as usize];
                    *unmet -= 1;
                    if *unmet == 0 {
                        conclude(heads[axiom as usize], words, agenda);
                    }
                }
            }
        }
    }
}
