//! Finds which effects move each quantity that the goal or a condition cares about.

mod tables;

use std::collections::BTreeMap;

use fixedbitset::FixedBitSet;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{
    Change, FactId, FluentId, Lists, OpId, Rational, Space, Sum, Threshold, Update, VarId,
    approximate,
};

use super::{Direction, Mover, Node};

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
    guards: Vec<(Node, FactId)>,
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
                self.guards.push((self.next_node, fact));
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
