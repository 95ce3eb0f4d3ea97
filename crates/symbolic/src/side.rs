//! Uniform-cost search from one end.
//!
//! A step expands the newest layer and closes the next. States reached for free make further
//! layers of the same cost; the operators with a cost are then applied to all of those at once.

use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::PathCost;

use crate::bdd::{self, Bdd};
use crate::closed::Closed;
use crate::image::{Direction, Images};
use crate::invariants::Invariants;
use crate::transitions::Transitions;

pub struct Side {
    direction: Direction,
    /// The closed states, in the order of their closing. Each is in one layer.
    pub layers: Vec<Layer>,
    closed: Closed,
    open: BTreeMap<PathCost, Vec<Rc<Bdd>>>,
    phase: Phase,
    /// The work expected of the next step.
    pub estimate: Work,
    pub spent: Work,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    /// The origin still holds impossible states.
    Unsifted,
    Searching,
    Exhausted,
}

pub struct Layer {
    pub cost: PathCost,
    pub states: Rc<Bdd>,
}

/// Where the layers of `cost` are, or would be.
pub fn span(layers: &[Layer], cost: PathCost) -> Range<usize> {
    layers.partition_point(|layer| layer.cost < cost)
        ..layers.partition_point(|layer| layer.cost <= cost)
}

/// The cheapest plan so far.
pub struct Best {
    /// Without a meeting, the bound.
    pub cost: PathCost,
    pub meeting: Option<Meeting>,
}

/// States that both sides have reached.
pub struct Meeting {
    pub states: Bdd,
    /// What they cost forwards and backwards.
    pub costs: [PathCost; 2],
}

/// What both sides work with.
pub struct Shared<'a> {
    pub transitions: Transitions,
    pub invariants: Invariants<'a>,
    pub best: Best,
}

impl Side {
    pub fn new(direction: Direction, origin: Bdd) -> Self {
        let origin = Rc::new(origin);
        Self {
            direction,
            layers: vec![Layer { cost: 0, states: origin.clone() }],
            closed: Closed::new(origin),
            open: BTreeMap::new(),
            phase: if direction == Direction::Forward { Phase::Searching } else { Phase::Unsifted },
            estimate: 0,
            spent: 0,
        }
    }

    /// Every cheaper state has been expanded.
    pub fn cost(&self) -> PathCost {
        if self.phase == Phase::Exhausted { PathCost::MAX } else { self.frontier().cost }
    }

    /// Improves `best` by any of `states`, reached for `cost` by the other side, that is closed.
    pub fn meet(
        &self,
        states: &Bdd,
        cost: PathCost,
        best: &mut Best,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let common = self.closed.among(states, budget)?;
        if common.is_false() {
            return Ok(());
        }
        for layer in self.layers.iter().take_while(|layer| cost + layer.cost < best.cost) {
            let states = bdd::and(&common, &layer.states, budget)?;
            if !states.is_false() {
                let is_forward = self.direction == Direction::Forward;
                let costs = if is_forward { [layer.cost, cost] } else { [cost, layer.cost] };
                *best = Best { cost: cost + layer.cost, meeting: Some(Meeting { states, costs }) };
                break;
            }
        }
        Ok(())
    }

    /// Takes a step unless that needs more than `allowance`, and estimates the next.
    pub fn try_step(
        &mut self,
        other: &Self,
        shared: &mut Shared,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (start, size) = (budget.work(), self.frontier().states.size());
        let finished = budget.attempt(allowance, |budget| self.step(other, shared, budget))?;
        let work = budget.work() - start;
        let growth = (self.frontier().states.size() as f64 / size as f64).clamp(0.25, 2.0);
        self.estimate = if finished.is_some() { (work as f64 * growth) as Work } else { 2 * work };
        self.spent += work;
        Ok(())
    }

    fn frontier(&self) -> &Layer {
        self.layers.last().expect("the origin is a layer")
    }

    /// If stopped, leaves this side as it was. A plan found on the way stands: it is traced
    /// through layers that were closed before.
    fn step(&mut self, other: &Self, shared: &mut Shared, budget: &mut Budget) -> Result<(), Stop> {
        if self.phase == Phase::Unsifted {
            self.layers[0].states =
                Rc::new(shared.invariants.sift(&self.layers[0].states, budget)?);
            self.phase = Phase::Searching;
            return Ok(());
        }
        let Layer { cost, states } = self.frontier();
        if let Some(relations) = shared.transitions.free() {
            let image = Images::new(states, &shared.transitions, self.direction, budget)?
                .under(relations, budget)?;
            if let Some(layer) = self.new_layer(&image, *cost, shared, budget)? {
                return self.close(layer, other, &mut shared.best, budget);
            }
        }

        let mut generated = self.expand_plateau(shared, budget)?;
        let Some(layer) = self.cheapest_open(&generated, shared, budget)? else {
            self.phase = Phase::Exhausted;
            return Ok(());
        };
        // States left open must meet the other side now: it may never come back for them.
        generated.retain(|later| later.cost > layer.cost);
        for later in &generated {
            other.meet(&later.states, later.cost, &mut shared.best, budget)?;
        }
        self.close(layer, other, &mut shared.best, budget)?;
        self.open = self.open.split_off(&(self.cost() + 1));
        for Layer { cost, states } in generated {
            self.open.entry(cost).or_default().push(states);
        }
        Ok(())
    }

    /// Applies the operators that have a cost to all layers that cost as much as the newest.
    fn expand_plateau(&self, shared: &Shared, budget: &mut Budget) -> Result<Vec<Layer>, Stop> {
        let plateau = &self.layers[span(&self.layers, self.cost())];
        let plateau = union(plateau.iter().map(|layer| &layer.states), budget)?;
        let mut images = Images::new(&plateau, &shared.transitions, self.direction, budget)?;
        let mut generated = Vec::new();
        for (price, relations) in shared.transitions.by_cost.iter().filter(|(price, _)| *price > 0)
        {
            let cost = self.cost() + PathCost::from(*price);
            if cost < shared.best.cost {
                generated.push(Layer { cost, states: Rc::new(images.under(relations, budget)?) });
            }
        }
        generated.retain(|layer| !layer.states.is_false());
        Ok(generated)
    }

    /// The cheapest states, open or just `generated`, that are not closed.
    fn cheapest_open(
        &self,
        generated: &[Layer],
        shared: &mut Shared,
        budget: &mut Budget,
    ) -> Result<Option<Layer>, Stop> {
        for cost in
            self.open.keys().copied().merge(generated.iter().map(|layer| layer.cost)).dedup()
        {
            let fresh = generated[span(generated, cost)].iter().map(|layer| &layer.states);
            let states = union(self.open.get(&cost).into_iter().flatten().chain(fresh), budget)?;
            if let Some(layer) = self.new_layer(&states, cost, shared, budget)? {
                return Ok(Some(layer));
            }
        }
        Ok(None)
    }

    /// What is left of `states` without the closed and the impossible ones, if anything.
    fn new_layer(
        &self,
        states: &Bdd,
        cost: PathCost,
        shared: &mut Shared,
        budget: &mut Budget,
    ) -> Result<Option<Layer>, Stop> {
        let mut states = self.closed.remove_from(states, budget)?;
        if self.direction == Direction::Backward && !shared.invariants.are_preserved {
            states = shared.invariants.sift(&states, budget)?;
        }
        Ok((!states.is_false()).then(|| Layer { cost, states: Rc::new(states) }))
    }

    fn close(
        &mut self,
        layer: Layer,
        other: &Self,
        best: &mut Best,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        other.meet(&layer.states, layer.cost, best, budget)?;
        self.closed = self.closed.with(&layer.states, budget)?;
        self.layers.push(layer);
        Ok(())
    }
}

/// The union of at least one set.
fn union<'a>(
    sets: impl Iterator<Item = &'a Rc<Bdd>>,
    budget: &mut Budget,
) -> Result<Rc<Bdd>, Stop> {
    let join = |a: &Rc<Bdd>, b: &Rc<Bdd>| Ok(Some(Rc::new(bdd::or(a, b, budget)?)));
    Ok(bdd::merge(sets.cloned().collect(), join)?.remove(0))
}
