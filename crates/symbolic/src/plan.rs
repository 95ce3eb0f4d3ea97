//! Traces a plan from a state where the sides met, through their layers, to both ends.
//!
//! Each state was reached from an earlier layer, so the trace always moves on, even for free.

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{OpId, PathCost, Space, State};

use crate::bdd;
use crate::encoding::Encoding;
use crate::image::{Direction, Images};
use crate::side::{Layer, Meeting, Side, span};
use crate::transitions::Transitions;

pub fn trace(
    space: &Space,
    encoding: &Encoding,
    transitions: &Transitions,
    [forward, backward]: &[Side; 2],
    meeting: &Meeting,
    budget: &mut Budget,
) -> Result<Vec<OpId>, Stop> {
    let tracer = Tracer { space, encoding, transitions };
    let middle = encoding.pick(space, &meeting.states).expect("a meeting has a state");
    let mut plan = Vec::new();
    let (mut state, mut cost) = (middle.clone(), meeting.costs[0]);
    while let Some(earlier) = tracer.earlier_layers(&forward.layers, &state, cost, budget)? {
        let (parent, parent_cost) = tracer.parent(earlier, &state, cost, budget)?;
        let is_wanted =
            |child: &State, price| price == cost - parent_cost && child.packed() == state.packed();
        plan.push(tracer.operator(&parent, is_wanted, budget)?);
        (state, cost) = (parent, parent_cost);
    }
    plan.reverse();
    let (mut state, mut cost) = (middle, meeting.costs[1]);
    while let Some(earlier) = tracer.earlier_layers(&backward.layers, &state, cost, budget)? {
        let is_wanted = |child: &State, price| {
            let layers =
                cost.checked_sub(price).map_or(&[][..], |rest| &earlier[span(earlier, rest)]);
            tracer.position(layers, child).is_some()
        };
        let op = tracer.operator(&state, is_wanted, budget)?;
        cost -= PathCost::from(space.advance(&mut state, op));
        plan.push(op);
    }
    Ok(plan)
}

struct Tracer<'a> {
    space: &'a Space<'a>,
    encoding: &'a Encoding<'a>,
    transitions: &'a Transitions,
}

impl Tracer<'_> {
    /// The layers that `state` may have been reached from for `cost`, or `None` at the origin.
    fn earlier_layers<'l>(
        &self,
        layers: &'l [Layer],
        state: &State,
        cost: PathCost,
        budget: &mut Budget,
    ) -> Result<Option<&'l [Layer]>, Stop> {
        let span = span(layers, cost);
        budget.tick((span.len() + 1) as Work * self.state_work())?;
        // A state that was never closed may have come from any layer up to its cost.
        let end = span.start + self.position(&layers[span.clone()], state).unwrap_or(span.len());
        Ok((end > 0).then_some(&layers[..end]))
    }

    /// A state in `layers` from which `state` is reached for `cost`, with its own cost.
    fn parent(
        &self,
        layers: &[Layer],
        state: &State,
        cost: PathCost,
        budget: &mut Budget,
    ) -> Result<(State, PathCost), Stop> {
        let child = self.encoding.singleton(self.space, state, budget)?;
        let mut images = Images::new(&child, self.transitions, Direction::Backward, budget)?;
        for (price, relations) in &self.transitions.by_cost {
            let Some(rest) = cost.checked_sub(PathCost::from(*price)) else { break };
            let candidates = &layers[span(layers, rest)];
            if candidates.is_empty() {
                continue;
            }
            let parents = images.under(relations, budget)?;
            for layer in candidates.iter().rev() {
                let parents = bdd::and(&parents, &layer.states, budget)?;
                if let Some(parent) = self.encoding.pick(self.space, &parents) {
                    return Ok((parent, rest));
                }
            }
        }
        unreachable!("every state but the start has a parent in an earlier layer")
    }

    /// The first operator in `state` with a wanted successor and cost.
    fn operator(
        &self,
        state: &State,
        is_wanted: impl Fn(&State, PathCost) -> bool,
        budget: &mut Budget,
    ) -> Result<OpId, Stop> {
        let (mut ops, mut child) = (Vec::new(), State::default());
        self.space.applicable(state, &mut ops);
        for op in ops {
            budget.tick(self.state_work())?;
            self.space.successor(state, op, &mut child);
            if is_wanted(&child, self.space.cost(state, op).into()) {
                return Ok(op);
            }
        }
        unreachable!("every transition of a relation is an operator's")
    }

    fn position(&self, layers: &[Layer], state: &State) -> Option<usize> {
        let bits = self.encoding.valuation(self.space, state)?;
        layers.iter().position(|layer| layer.states.eval_in(&bits))
    }

    fn state_work(&self) -> Work {
        self.space.load_work() + 100 + 10 * self.encoding.order.len() as Work
    }
}
