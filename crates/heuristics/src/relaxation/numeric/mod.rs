//! Comparisons as subgoals (Scala et al. 2016, 2020).
//!
//! A *mover* is an effect that can raise or lower a quantity. Once its rule fires it reaches each
//! threshold in that direction, at the cost of as many repetitions as the gap takes. If its gain
//! depends on the state, that the gain is positive is one more subgoal, its *guard* (Li et al.
//! 2018). A non-linear quantity is judged by the intervals that its fluents have reached.
//!
//! Floats only ever decide costs. What can be reached is decided exactly, or rounded outwards.

mod balance;
mod formula;
mod movers;
mod progress;

use std::ops::Range;

use shakey_task::{Cost, FactId, FluentId, Gauge, Lists, OpId, Registers};

use super::Node;
pub(super) use balance::{Balance, Findings, Remedy};
use formula::Formula;
pub(super) use movers::Analysis;
pub(super) use progress::{Progress, Reach};

/// Twice a quantity's index, plus one for upwards.
type Direction = u32;

/// The numeric part of a relaxation.
pub(super) struct Subgoals {
    registers: Registers,
    fluents: usize,
    quantities: Vec<Quantity>,
    /// For each direction.
    rates: Vec<Rates>,
    suppliers: Lists<Mover>,
    /// For each rule.
    pub(super) movers: Lists<Mover>,
    /// For each operator, how it moves along each direction that is wanted, forwards or not.
    shifts: Lists<Mover>,
    /// For each node that is a threshold, its direction and its place among the marks.
    places: Vec<Option<(Direction, u32)>>,
    /// The guards, whose nodes are consecutive, each with a fact that it serves.
    guards: Vec<(Node, FactId)>,
    /// The nodes through which one application reaches every threshold. They are for those who
    /// read the graph without counting repetitions.
    pub(super) shortcuts: Range<Node>,
}

struct Rates {
    /// The least that it can cost to move by 1.
    least_cost: f64,
    /// The most that one application gains or, if none does, loses.
    step: f64,
    /// A fact that lies in this direction, or that it serves.
    purpose: FactId,
}

struct Quantity {
    gauge: Gauge,
    formula: Formula,
    /// In ascending order.
    marks: Vec<Mark>,
    /// If it is a plain fluent that non-linear quantities read: that fluent, and those.
    feeds: Option<(FluentId, Vec<u32>)>,
}

/// A threshold.
struct Mark {
    value: f64,
    is_strict: bool,
    /// The nodes for not passing it and for passing it, where something needs them.
    nodes: [Option<Node>; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Mover {
    op: OpId,
    rule: u32,
    direction: Direction,
    /// How far one application moves; with `varies`, a guess for when that is not positive.
    gain: f32,
    /// Whether the operator always moves the quantity by just that.
    is_steady: bool,
    /// A quantity, and the weight and root that turn its value into the gain.
    varies: Option<(u32, f32, f64)>,
    /// How many thresholds are passed at the furthest that it can go, and the value there.
    limit: u32,
    furthest: f64,
    cost: Cost,
}
