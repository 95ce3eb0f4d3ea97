//! The numeric side of one exploration.

use shakey_budget::Work;
use shakey_task::{Cost, FactId, FluentId, OpId, State};

use super::formula::{Interval, widen};
use super::{Direction, Mark, Mover, Node, Subgoals};

/// No relaxed plan repeats an operator more often.
const MAX_REPEATS: f64 = 1e6;

/// A way to reach a threshold.
#[derive(Clone, Copy)]
pub struct Reach {
    pub node: Node,
    pub op: OpId,
    pub repeats: u32,
    /// What it costs beyond the first application.
    pub extra: Cost,
}

pub struct Progress<'a> {
    subgoals: &'a Subgoals,
    fluents: Vec<f64>,
    intervals: Vec<Interval>,
    /// For each quantity, its value and how many thresholds it passes.
    readings: Vec<(f64, u32)>,
    /// For each direction, the last mover that was worth following.
    leaders: Vec<Leader>,
}

#[derive(Clone, Copy)]
struct Leader {
    total: Cost,
    cost: Cost,
    gain: f64,
    /// With the sign of the direction.
    furthest: f64,
    limit: i64,
}

impl Leader {
    const NONE: Self = Self { total: Cost::MAX, cost: 0, gain: 0.0, furthest: 0.0, limit: 0 };

    fn dominates(&self, other: &Self) -> bool {
        (self.total <= other.total && self.cost <= other.cost && self.gain >= other.gain)
            && (self.limit >= other.limit && self.furthest >= other.furthest)
    }
}

impl<'a> Progress<'a> {
    pub fn new(subgoals: &'a Subgoals) -> Self {
        Self {
            subgoals,
            fluents: Vec::new(),
            intervals: Vec::new(),
            readings: Vec::new(),
            leaders: Vec::new(),
        }
    }

    /// Reads `state`, and appends the guards that hold in it to `nodes`.
    pub fn start(&mut self, state: &State, nodes: &mut Vec<Node>, work: &mut Work) {
        let Subgoals { registers, quantities, guards, fluents, .. } = self.subgoals;
        self.fluents.clear();
        self.fluents
            .extend((0..*fluents).map(|id| registers.approximate(state, FluentId::new(id))));
        self.intervals.clear();
        self.intervals.extend(self.fluents.iter().map(|&value| [value; 2]));
        self.readings.clear();
        for quantity in quantities {
            let passed = quantity.gauge.read(registers, state);
            self.readings.push((quantity.formula.value(&self.fluents), passed as u32));
            *work += 4 + quantity.gauge.work();
        }
        self.leaders.clear();
        self.leaders.resize(2 * quantities.len(), Leader::NONE);
        let holds = |&node: &Node| {
            let (direction, at) = self.subgoals.places[node as usize].expect("a guard has a place");
            (at < self.readings[direction as usize / 2].1) == (direction % 2 == 1)
        };
        nodes.extend(guards.iter().map(|guard| guard.0).filter(holds));
    }

    /// The fact that a threshold's node is, or that it serves if it is a guard.
    pub fn fact(&self, node: Node) -> FactId {
        let guards = &self.subgoals.guards;
        let guard = guards.first().and_then(|first| node.checked_sub(first.0));
        guard.map_or(FactId::from_raw(node), |at| guards[at as usize].1)
    }

    /// Visits the thresholds that `mover` reaches, when one application costs `total`. Without
    /// `ADD`, no extra cost is above what any plan must pay.
    #[inline]
    pub fn follow<const ADD: bool>(
        &mut self,
        mover: &Mover,
        total: Cost,
        mut visit: impl FnMut(Reach),
    ) {
        let (id, up) = (mover.direction as usize / 2, mover.direction % 2 == 1);
        let (gain, sign) = (self.gain(mover), if up { 1 } else { -1 });
        let (furthest, limit) = (sign as f64 * mover.furthest, sign * i64::from(mover.limit));
        let this = Leader { total, cost: mover.cost, gain, furthest, limit };
        if self.leaders[mover.direction as usize].dominates(&this) {
            return;
        }
        self.leaders[mover.direction as usize] = this;
        let least_cost = self.subgoals.rates[mover.direction as usize].least_cost;
        let error = if ADD { 0.0 } else { self.rounding_error(id) };
        // Charging the whole gap to a later mover would count twice what an earlier one has done.
        let marks = self.subgoals.quantities[id].marks.len() as u32;
        let limit = if ADD || least_cost == 0.0 { mover.limit } else { marks * u32::from(up) };
        self.visit_marks(mover.direction, limit, gain, |node, gap, repeats| {
            let extra = match ADD {
                true => (repeats - 1).saturating_mul(mover.cost),
                false => {
                    let least = (gap - error) * least_cost * (1.0 - 1e-6);
                    (least.ceil() as Cost).saturating_sub(mover.cost)
                }
            };
            visit(Reach { node, op: mover.op, repeats, extra });
        });
        if let Some((fluent, fed)) = &self.subgoals.quantities[id].feeds {
            let interval = &mut self.intervals[fluent.index()];
            *interval = [interval[0].min(mover.furthest), interval[1].max(mover.furthest)];
            let step = if gain.is_finite() {
                sign as f64 * gain
            } else {
                mover.furthest - self.fluents[fluent.index()]
            };
            for &other in fed {
                self.follow_interval(other, *fluent, step, |node, _, repeats| {
                    let extra = if ADD { (repeats - 1).saturating_mul(mover.cost) } else { 0 };
                    visit(Reach { node, op: mover.op, repeats, extra });
                });
            }
        }
    }

    /// The most by which the reading of a linear quantity can be off.
    fn rounding_error(&self, id: usize) -> f64 {
        self.subgoals.quantities[id].formula.error(&self.fluents)
    }

    #[inline]
    fn gain(&self, mover: &Mover) -> f64 {
        Some(self.gain_now(mover)).filter(|&gain| gain > 0.0).unwrap_or(mover.gain.into())
    }

    #[inline]
    pub(super) fn gain_now(&self, mover: &Mover) -> f64 {
        let Some((id, weight, root)) = mover.varies else { return mover.gain.into() };
        f64::from(weight) * (self.readings[id as usize].0 - root)
    }

    /// If `node` is a threshold: its direction, how far along that it lies, and whether it takes
    /// more than getting there.
    #[inline]
    pub(super) fn distance(&self, node: Node) -> Option<(Direction, (f64, bool))> {
        let (direction, at) = (*self.subgoals.places.get(node as usize)?)?;
        let (id, up) = (direction as usize / 2, direction % 2 == 1);
        let mark = &self.subgoals.quantities[id].marks[at as usize];
        let distance = mark.value - self.readings[id].0;
        Some((direction, (if up { distance } else { -distance }, mark.is_strict == up)))
    }

    /// Visits the thresholds within a non-linear quantity's interval. One `step` of `fluent`
    /// shows how fast it moves.
    fn follow_interval(
        &mut self,
        id: u32,
        fluent: FluentId,
        step: f64,
        mut visit: impl FnMut(Node, f64, u32),
    ) {
        let quantity = &self.subgoals.quantities[id as usize];
        let old = self.fluents[fluent.index()];
        self.fluents[fluent.index()] += step;
        let change = quantity.formula.value(&self.fluents) - self.readings[id as usize].0;
        self.fluents[fluent.index()] = old;
        let [low, high] = widen(quantity.formula.interval(&self.intervals));
        let below = quantity.marks.iter().take_while(|mark| mark.value < low).count();
        let above = quantity.marks.iter().rev().take_while(|mark| mark.value > high).count();
        for (up, limit, gain) in [(0, below, -change), (1, quantity.marks.len() - above, change)] {
            self.visit_marks(
                2 * id + up,
                limit as u32,
                if gain > 0.0 { gain } else { 1.0 },
                &mut visit,
            );
        }
    }

    /// Visits each wanted threshold between the quantity and `limit`, with the gap and the
    /// repetitions that close it.
    #[inline]
    fn visit_marks(
        &self,
        direction: Direction,
        limit: u32,
        gain: f64,
        mut visit: impl FnMut(Node, f64, u32),
    ) {
        let (id, up) = (direction as usize / 2, direction % 2 == 1);
        let (value, passed) = self.readings[id];
        let (from, to) = if up { (passed, limit) } else { (limit, passed) };
        let marks = self.subgoals.quantities[id].marks.get(from as usize..to as usize);
        for &Mark { value: mark, is_strict, nodes } in marks.unwrap_or_default() {
            if let Some(node) = nodes[usize::from(up)] {
                let gap = (mark - value).abs();
                visit(node, gap, repeats(gap, gain, is_strict == up));
            }
        }
    }
}

/// How many times `gain` it takes to close `gap` or, with `beyond`, to do more than that.
#[inline]
pub(super) fn repeats(gap: f64, gain: f64, beyond: bool) -> u32 {
    let ratio = gap / gain * if beyond { 1.0 + 1e-6 } else { 1.0 - 1e-6 };
    ratio.min(MAX_REPEATS) as u32 + 1
}
