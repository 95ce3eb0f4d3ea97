//! Turns the movers into nodes and edges of the relaxed graph, and into tables for exploring it.

use shakey_task::{Cost, FactId, Lists, OpId, Sum, Threshold, approximate};

use super::super::{Direction, Formula, Mark, Mover, Node, Quantity, Rates, Subgoals};
use super::{Analysis, Push, Tracked};

impl Analysis<'_> {
    /// The movers of `op`.
    pub fn pushes(&self, op: OpId) -> &[Push] {
        let first = self.pushes.partition_point(|push| push.mover.op < op);
        let rest = &self.pushes[first..];
        &rest[..rest.iter().take_while(|push| push.mover.op == op).count()]
    }

    /// The shortcut that `push` reaches.
    pub fn shortcut(&self, push: &Push) -> Node {
        self.next_node + push.mover.direction
    }

    /// The first node after those in use.
    pub fn end(&self) -> Node {
        self.next_node + 2 * self.tracked.len() as Node + 1
    }

    /// The free edges out of the shortcuts. Guards count as met.
    pub fn edges(&self, truth: Node) -> Vec<(Node, Vec<Node>)> {
        let given = self.end() - 1;
        let mut edges =
            vec![(truth, vec![given]), (given, self.guards.iter().map(|it| it.0).collect())];
        for (tracked, id) in self.tracked.values().zip(0..) {
            let fed = tracked
                .feeds
                .iter()
                .flat_map(|&other| [0, 1].map(|up| self.next_node + 2 * other + up));
            for up in [0, 1] {
                let marks = tracked.marks.values().filter_map(|nodes| nodes[up as usize]);
                edges.push((self.next_node + 2 * id + up, marks.chain(fed.clone()).collect()));
            }
        }
        edges
    }

    /// `rules` has the rule of each push, by operator.
    pub fn finish(self, rules: &[u32], rule_count: usize, costs: &[Cost]) -> Subgoals {
        let thresholds: Vec<Vec<_>> =
            self.tracked.values().map(|it| it.marks.keys().copied().collect()).collect();
        let mover = |(push, &rule): (&Push, _)| {
            let Mover { op, direction, .. } = push.mover;
            let (limit, furthest) = push.range(&thresholds[direction as usize / 2]);
            Mover { rule, limit, furthest, cost: costs[op.index()], ..push.mover }
        };
        let movers: Vec<_> = self.pushes.iter().zip(rules).map(mover).collect();
        let suppliers = Lists::grouped(
            2 * thresholds.len(),
            movers.iter().map(|&it| (it.direction as usize, it)),
        );
        let shifts = movers.iter().chain(&self.setbacks).map(|&it| (it.op.index(), it));
        let registers = self.space.layout.registers().clone();
        let quantity = |((sum, tracked), thresholds): ((&Sum, &Tracked), &Vec<_>)| Quantity {
            gauge: registers.gauge(sum, thresholds),
            formula: Formula::new(sum),
            marks: tracked.marks.iter().map(mark).collect(),
            feeds: sum.as_fluent().zip(Some(tracked.feeds.clone()).filter(|it| !it.is_empty())),
        };
        Subgoals {
            quantities: self.tracked.iter().zip(&thresholds).map(quantity).collect(),
            fluents: self.space.task.numeric.initial.len(),
            rates: self.rates(&suppliers),
            movers: Lists::grouped(rule_count, movers.iter().map(|&it| (it.rule as usize, it))),
            shifts: Lists::grouped(costs.len(), shifts),
            places: self.places(),
            shortcuts: self.next_node..self.end(),
            guards: self.guards,
            suppliers,
            registers,
        }
    }

    fn rates(&self, suppliers: &Lists<Mover>) -> Vec<Rates> {
        let cost =
            |it: &Mover| if it.is_steady { f64::from(it.cost) / f64::from(it.gain) } else { 0.0 };
        let rates = |movers: &[Mover]| Rates {
            least_cost: movers.iter().map(cost).fold(f64::INFINITY, f64::min),
            step: movers.iter().map(|it| it.gain.into()).fold(0.0, f64::max),
            purpose: FactId::new(0),
        };
        let mut all: Vec<_> = suppliers.iter().map(rates).collect();
        for setback in self.setbacks.iter().filter(|it| suppliers[it.direction as usize].is_empty())
        {
            let step = &mut all[setback.direction as usize].step;
            *step = step.max((-setback.gain).into());
        }
        self.agenda.iter().for_each(|&(direction, _, fact)| all[direction as usize].purpose = fact);
        all
    }

    fn places(&self) -> Vec<Option<(Direction, u32)>> {
        let mut places = vec![None; self.next_node as usize];
        for (tracked, id) in self.tracked.values().zip(0..) {
            for (nodes, at) in tracked.marks.values().zip(0..) {
                for (node, up) in nodes.iter().zip(0..).filter_map(|(&node, up)| Some((node?, up)))
                {
                    places[node as usize] = Some((2 * id + up, at));
                }
            }
        }
        places
    }
}

impl Push {
    /// [`Mover::limit`] and [`Mover::furthest`], given the thresholds of its quantity.
    fn range(&self, thresholds: &[Threshold]) -> (u32, f64) {
        let up = self.mover.direction % 2 == 1;
        let Some(bound) = self.bound else {
            return if up {
                (thresholds.len() as u32, f64::INFINITY)
            } else {
                (0, f64::NEG_INFINITY)
            };
        };
        let passed = thresholds.partition_point(|&it| it < bound || !up && it == bound);
        (passed as u32, approximate(bound.value))
    }
}

fn mark((threshold, &nodes): (&Threshold, &[Option<Node>; 2])) -> Mark {
    Mark { value: approximate(threshold.value), is_strict: threshold.is_strict, nodes }
}
