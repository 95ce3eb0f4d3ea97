//! The delete relaxation, and h^max, h^add, h^FF and LM-cut on it (Bonet and Geffner 2001; Hoffmann and
//! Nebel 2001).
//!
//! The relaxed task is an AND/OR graph. A *rule* fires when all nodes of its body are reached,
//! and reaches its heads. The first nodes are the task's facts. With fluents these become the
//! subgoaling h^max and h^add, and a relaxed plan that counts repetitions: see `numeric`.

mod build;
mod dead_ends;
mod explore;
mod factor;
mod lmcut;
mod numeric;
mod queue;
mod rules;

use shakey_task::{Cost, FactId, FactReader, Lists, OpId};

pub use explore::{Explorer, RelaxedStep};
pub use lmcut::LmCut;

use crate::{Costs, Evaluator, Heuristic};

/// A fact or an auxiliary node.
pub(crate) type Node = u32;

/// The relaxed task for one goal, without whatever that goal cannot need.
pub struct Relaxation {
    pub(crate) bodies: Lists<Node>,
    pub(crate) heads: Lists<Node>,
    /// The operator behind each item of `heads`; [`NO_OP`] for axioms.
    pub(crate) head_ops: Vec<OpId>,
    /// The rules that read each node.
    pub(crate) readers: Lists<u32>,
    /// Each rule's cost and body size, as [`explore`] counts them.
    counters: Vec<u64>,
    costs: Costs,
    op_costs: Vec<Cost>,
    pub(crate) goal: Vec<Node>,
    /// Lists the true facts that matter.
    pub(crate) facts: FactReader,
    /// A node that is always reached, and the body of rules that need nothing.
    pub(crate) truth: Node,
    subgoals: Option<numeric::Subgoals>,
    choices: factor::Choices,
}

pub(crate) const NO_OP: OpId = OpId::from_raw_unchecked(u32::MAX);

const UNREACHED: Cost = Cost::MAX;

/// Which estimate to take from a [`Relaxation`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Measure {
    /// The cost of the dearest chain of operators. Admissible with real costs.
    Max,
    /// The sum over goals and preconditions, as if they were independent.
    Add,
    /// The cost of a relaxed plan.
    Ff,
    /// The same, once that plan also produces what it consumes of each quantity.
    Balanced,
}

/// A [`Relaxation`] as a heuristic.
pub struct Relaxed<'a>(pub &'a Relaxation, pub Measure);

impl Heuristic for Relaxed<'_> {
    fn is_admissible(&self) -> bool {
        self.1 == Measure::Max && self.0.costs == Costs::Real
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        self.seeded_evaluator(0)
    }

    fn seeded_evaluator(&self, seed: u64) -> Box<dyn Evaluator + '_> {
        Box::new(Explorer::new(self.0, self.1).seeded(seed))
    }
}

/// h^FF for another goal than the relaxation's own: see [`Explorer::towards`].
pub struct Towards<'a>(pub &'a Relaxation, pub &'a [FactId]);

impl Heuristic for Towards<'_> {
    fn is_admissible(&self) -> bool {
        false
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(Explorer::new(self.0, Measure::Ff).towards(self.1))
    }
}

impl Relaxation {
    pub(crate) fn node_count(&self) -> usize {
        self.readers.len()
    }

    /// For each node, the rules that reach it, each with its operator.
    pub(crate) fn achievers(&self) -> Lists<(u32, OpId)> {
        assert_eq!(self.choices.first_disjunction as usize, self.node_count(), "not factored");
        let rules =
            self.heads.iter().zip(0..).flat_map(|(heads, rule)| heads.iter().map(move |_| rule));
        let heads = self.heads.items().iter().map(|&head| head as usize);
        Lists::grouped(self.node_count(), heads.zip(rules.zip(self.head_ops.iter().copied())))
    }

    /// The operator by which `rule` reaches its head `node`.
    #[inline]
    fn op(&self, rule: u32, node: Node) -> OpId {
        let place = self.heads[rule as usize].iter().position(|&head| head == node);
        self.head_ops[self.heads.range(rule as usize).start + place.expect("a supporter's head")]
    }

    /// The number of edges, which bounds the work of an evaluation.
    pub fn size(&self) -> usize {
        self.bodies.items().len() + self.heads.items().len()
    }
}
