//! Finds which effects move each quantity that the goal or a condition cares about.

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{
    Change, Cost, FactId, FluentId, Lists, OpId, Rational, Space, Sum, Threshold, Update, VarId,
    approximate,
};

use super::{Direction, Formula, Mark, Mover, Node, Quantity, Subgoals};

/// Guards have movers with guards of their own. Beyond this depth, a mover may go either way.
const MAX_DEPTH: u32 = 2;

/// A mover before it has a rule.
#[derive(Clone, Copy)]
pub struct Push {
    pub condition: Option<u32>,
    pub guard: Option<Node>,
    mover: Mover,
    /// A threshold that the quantity never passes after it going up, or always does going down.
    bound: Option<Threshold>,
}

pub struct Analysis<'a> {
    space: &'a Space<'a>,
    tracked: IndexMap<Sum, Tracked, FxBuildHasher>,
    /// For each fluent, the operators that update it.
    writers: Lists<OpId>,
    /// The directions that are wanted, each with its depth and a fact that it serves.
    agenda: Vec<(Direction, u32, FactId)>,
    guards: Vec<(Node, Direction, Threshold, FactId)>,
    pushes: Vec<Push>,
    /// The effects that only ever move against a wanted direction.
    setbacks: Vec<Mover>,
    next_node: Node,
}

#[derive(Default)]
struct Tracked {
    marks: BTreeMap<Threshold, [Option<Node>; 2]>,
    /// The variable of its first threshold, if the task compares it.
    first: Option<VarId>,
    is_wanted: [bool; 2],
    feeds: Vec<u32>,
}

impl<'a> Analysis<'a> {
    /// Numbers the nodes that it needs from `next_node` on.
    pub fn new(
        space: &'a Space,
        needed: &FixedBitSet,
        next_node: Node,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let (numeric, variables) = (&space.task.numeric, &space.task.variables);
        let writes = space
            .ops
            .iter()
            .flat_map(|&op| numeric.updates(op).iter().map(move |it| (it.fluent.index(), op)));
        let mut this = Self {
            space,
            tracked: IndexMap::default(),
            writers: Lists::grouped(numeric.initial.len(), writes),
            agenda: Vec::new(),
            guards: Vec::new(),
            pushes: Vec::new(),
            setbacks: Vec::new(),
            next_node,
        };
        for (first, quantity) in space.task.quantities() {
            budget.tick(200 * (1 + quantity.thresholds.len() as Work))?;
            let facts = |at| {
                [0, 1].map(|value| {
                    Some(variables.fact(first + at, value)).filter(|fact| needed[fact.index()])
                })
            };
            let nodes = |(at, &threshold): (usize, _)| {
                (threshold, facts(at).map(|fact| fact.map(FactId::raw)))
            };
            let marks = quantity.thresholds.iter().enumerate().map(nodes).collect();
            let tracked = Tracked { marks, first: Some(first), ..Tracked::default() };
            let id = this.tracked.insert_full(quantity.sum.clone(), tracked).0 as u32;
            for fact in (0..quantity.thresholds.len()).flat_map(facts).flatten() {
                this.want(2 * id + variables.value(fact), 0, fact);
            }
        }
        let mut done = 0;
        while let Some(&(direction, depth, fact)) = this.agenda.get(done) {
            this.find_movers(direction, depth, fact, budget)?;
            done += 1;
        }
        this.pushes.sort_by_key(|push| push.mover.op);
        Ok(this)
    }

    fn track(&mut self, sum: Sum) -> u32 {
        let entry = self.tracked.entry(sum);
        let id = entry.index() as u32;
        entry.or_default();
        id
    }

    fn want(&mut self, direction: Direction, depth: u32, fact: FactId) {
        let is_wanted = &mut self.tracked[direction as usize / 2].is_wanted;
        if !std::mem::replace(&mut is_wanted[direction as usize % 2], true) {
            self.agenda.push((direction, depth, fact));
        }
    }

    fn find_movers(
        &mut self,
        direction: Direction,
        depth: u32,
        fact: FactId,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (id, numeric) = (direction / 2, &self.space.task.numeric);
        let sum = self.tracked.get_index(id as usize).expect("it is tracked").0.clone();
        let Some(weights) = sum.linear() else {
            for fluent in sum.fluents() {
                let source = self.track(fluent.into());
                let feeds = &mut self.tracked[source as usize].feeds;
                feeds.extend(Some(id).filter(|id| !feeds.contains(id)));
                [0, 1].into_iter().for_each(|up| self.want(2 * source + up, depth, fact));
            }
            return Ok(());
        };
        let mut ops: Vec<_> =
            weights.iter().flat_map(|&(fluent, _)| &self.writers[fluent]).copied().collect();
        ops.sort_unstable();
        ops.dedup();
        let weight =
            |fluent| Some(weights[weights.binary_search_by_key(&fluent, |it| it.0).ok()?].1);
        let mut updates = Vec::new();
        for op in ops {
            budget.tick(300)?;
            updates.clear();
            updates
                .extend(numeric.updates(op).iter().filter_map(|it| Some((it, weight(it.fluent)?))));
            // Only increases add up whatever their order. The updates of a fluent are adjacent.
            let adds_up = updates.chunk_by(|a, b| a.0.fluent == b.0.fluent).all(|run| {
                run.len() == 1 || run.iter().all(|(update, _)| update.change == Change::Increase)
            });
            updates.sort_by_key(|(update, _)| update.condition);
            for group in updates.chunk_by(|a, b| a.0.condition == b.0.condition) {
                let push = Push::new(op, direction, group[0].0.condition);
                let is_alone = group.len() == updates.len();
                let push = match self.gain(group, direction).filter(|_| adds_up) {
                    None => Some(push),
                    Some(gain) => match self.landing(group, &weights).filter(|_| is_alone) {
                        Some(value) => Some(push.landing_at(value)),
                        None => self.by_gain(push, gain, is_alone, depth, fact),
                    },
                };
                self.pushes.extend(push);
            }
        }
        Ok(())
    }

    /// How far weighted updates move in `direction`; `None` on overflow.
    fn gain(&self, updates: &[(&Update, Rational)], direction: Direction) -> Option<Sum> {
        updates.iter().try_fold(Sum::default(), |gain, &(update, weight)| {
            let (amount, old) =
                (self.space.task.numeric.amount(update).clone(), Sum::from(update.fluent));
            let change = match update.change {
                Change::Increase => amount,
                Change::Assign => amount.minus(old)?,
                Change::Scale => amount.times(old.clone())?.minus(old)?,
            };
            gain.plus(change.scaled(if direction % 2 == 1 { weight } else { -weight })?)
        })
    }

    /// The value that a quantity has after `updates`, if they assign it a constant.
    fn landing(
        &self,
        updates: &[(&Update, Rational)],
        weights: &[(FluentId, Rational)],
    ) -> Option<Rational> {
        let ([(update, _)], [_]) = (updates, weights) else { return None };
        self.space
            .task
            .numeric
            .amount(update)
            .as_constant()
            .filter(|_| update.change == Change::Assign)
    }

    /// `None` if the gain is never positive.
    fn by_gain(
        &mut self,
        mut push: Push,
        gain: Sum,
        is_alone: bool,
        depth: u32,
        fact: FactId,
    ) -> Option<Push> {
        if let Some(gain) = gain.as_constant() {
            push.mover.gain = approximate(gain) as f32;
            push.mover.is_steady = is_alone;
            push.bound = is_alone.then(|| self.bound(push.mover, gain)).flatten();
            self.setbacks.extend((gain < Rational::ZERO).then_some(push.mover));
            return (gain > Rational::ZERO).then_some(push);
        }
        let Some((weight, sum, root)) = gain.factorise().filter(|_| depth < MAX_DEPTH) else {
            return Some(push);
        };
        let (id, up) = (self.track(sum), weight > Rational::ZERO);
        let (direction, threshold) =
            (2 * id + u32::from(up), Threshold { value: root, is_strict: up });
        let marks = &mut self.tracked[id as usize].marks;
        push.guard =
            Some(*marks.entry(threshold).or_default()[usize::from(up)].get_or_insert_with(|| {
                self.guards.push((self.next_node, direction, threshold, fact));
                self.next_node += 1;
                self.next_node - 1
            }));
        self.want(direction, depth + 1, fact);
        push.mover.gain = approximate(weight).abs() as f32;
        push.mover.varies = Some((id, approximate(weight) as f32, approximate(root)));
        Some(push)
    }

    /// How far a steady mover gets, if its own precondition stops it.
    fn bound(&self, Mover { op, direction, .. }: Mover, gain: Rational) -> Option<Threshold> {
        let (task, up) = (self.space.task, direction % 2);
        let first = self.tracked[direction as usize / 2].first?;
        let thresholds = &task.numeric.quantities[direction as usize / 2].thresholds;
        let stop = task.operators.preconditions[op].iter().find_map(|&fact| {
            let at = task.variables.var(fact).index().checked_sub(first.index())?;
            thresholds.get(at).filter(|_| task.variables.value(fact) != up)
        })?;
        let value = Sum::from(stop.value).plus(if up == 1 { gain } else { -gain }.into())?.constant;
        Some(Threshold { value, ..*stop })
    }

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
        let registers = self.space.layout.registers().clone();
        let thresholds: Vec<Vec<_>> =
            self.tracked.values().map(|it| it.marks.keys().copied().collect()).collect();
        let mover = |(push, &rule): (&Push, &u32)| {
            let Mover { op, direction, .. } = push.mover;
            let (all, up) = (&thresholds[direction as usize / 2], direction % 2 == 1);
            let (limit, furthest) = match (push.bound, up) {
                (Some(bound), true) => {
                    (all.partition_point(|&it| it < bound), approximate(bound.value))
                }
                (Some(bound), false) => {
                    (all.partition_point(|&it| it <= bound), approximate(bound.value))
                }
                (None, true) => (all.len(), f64::INFINITY),
                (None, false) => (0, f64::NEG_INFINITY),
            };
            (
                rule as usize,
                Mover {
                    rule,
                    limit: limit as u32,
                    furthest,
                    cost: costs[op.index()],
                    ..push.mover
                },
            )
        };
        let movers: Vec<_> = self.pushes.iter().zip(rules).map(mover).collect();
        let guard = |&(node, direction, threshold, fact): &(_, Direction, _, _)| {
            let at = thresholds[direction as usize / 2].partition_point(|&it| it < threshold);
            (node, direction, at as u32, fact)
        };
        let (guards, shortcuts) =
            (self.guards.iter().map(guard).collect(), self.next_node..self.end());
        let mark = |(threshold, nodes): (Threshold, _)| Mark {
            value: approximate(threshold.value),
            is_strict: threshold.is_strict,
            nodes,
        };
        let quantity = |((sum, tracked), thresholds): ((Sum, Tracked), &Vec<_>)| Quantity {
            gauge: registers.gauge(&sum, thresholds),
            formula: Formula::new(&sum),
            marks: tracked.marks.into_iter().map(mark).collect(),
            feeds: sum.as_fluent().zip(Some(tracked.feeds).filter(|feeds| !feeds.is_empty())),
        };
        let directions = 2 * thresholds.len();
        let all = movers.iter().map(|(_, mover)| mover);
        let shifts = all.clone().chain(&self.setbacks).map(|&mover| (mover.op.index(), mover));
        let mut purposes = vec![0; directions];
        self.agenda
            .iter()
            .for_each(|&(direction, _, fact)| purposes[direction as usize] = fact.raw());
        let mut places = vec![None; self.next_node as usize];
        for (tracked, id) in self.tracked.values().zip(0..) {
            for (nodes, at) in tracked.marks.values().zip(0..) {
                for up in [0, 1] {
                    nodes[up as usize]
                        .into_iter()
                        .for_each(|node| places[node as usize] = Some((2 * id + up, at)));
                }
            }
        }
        let mut subgoals = Subgoals {
            suppliers: Lists::grouped(
                directions,
                all.map(|&mover| (mover.direction as usize, mover)),
            ),
            shifts: Lists::grouped(costs.len(), shifts),
            best_gains: vec![0.0; directions],
            purposes,
            places,
            quantities: self.tracked.into_iter().zip(&thresholds).map(quantity).collect(),
            fluents: self.space.task.numeric.initial.len(),
            least_costs: vec![f64::INFINITY; 2 * thresholds.len()],
            movers: Lists::grouped(rule_count, movers.into_iter()),
            registers,
            guards,
            shortcuts,
        };
        for mover in subgoals.movers.items() {
            let rate =
                if mover.is_steady { f64::from(mover.cost) / f64::from(mover.gain) } else { 0.0 };
            let least = &mut subgoals.least_costs[mover.direction as usize];
            *least = least.min(rate);
            let best = &mut subgoals.best_gains[mover.direction as usize];
            *best = best.max(mover.gain.into());
        }
        for mover in &self.setbacks {
            let best = &mut subgoals.best_gains[mover.direction as usize];
            if subgoals.suppliers[mover.direction as usize].is_empty() {
                *best = best.max((-mover.gain).into());
            }
        }
        subgoals
    }
}

impl Push {
    /// A mover of which nothing is known.
    fn new(op: OpId, direction: Direction, condition: Option<u32>) -> Self {
        let mover = Mover {
            op,
            rule: 0,
            direction,
            gain: 1.0,
            is_steady: false,
            varies: None,
            limit: 0,
            furthest: 0.0,
            cost: 0,
        };
        Self { condition, guard: None, mover, bound: None }
    }

    fn landing_at(mut self, value: Rational) -> Self {
        self.mover.gain = f32::INFINITY;
        Self { bound: Some(Threshold { value, is_strict: self.mover.direction % 2 == 1 }), ..self }
    }
}
