//! Uniform-cost search from one end.
//!
//! A step expands the newest layer and closes the next. States reached for free make further
//! layers of the same cost; the operators with a cost are then applied to all of those at once.

use std::collections::BTreeMap;
use std::rc::Rc;

use shakey_budget::{Budget, Stop, Work};
use shakey_task::PathCost;

use crate::bdd::{self, Bdd};
use crate::image::{Direction, Images};
use crate::invariants::Invariants;
use crate::transitions::Transitions;

pub struct Side {
    direction: Direction,
    /// The closed states, in the order of their closing. Each is in one layer.
    pub layers: Vec<Layer>,
    /// The union of the layers.
    closed: Rc<Bdd>,
    /// The union of the layers that cost as much as the newest.
    plateau: Rc<Bdd>,
    open: BTreeMap<PathCost, Vec<Rc<Bdd>>>,
    is_exhausted: bool,
    /// The work expected of the next step.
    pub estimate: Work,
    pub spent: Work,
}

pub struct Layer {
    pub cost: PathCost,
    pub states: Rc<Bdd>,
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

/// The outcome of a step, kept apart so that an unfinished step changes nothing.
struct Step {
    generated: Vec<Layer>,
    /// The new layer with the new `closed` and `plateau`, or `None` if no state is left.
    next: Option<(Layer, Rc<Bdd>, Rc<Bdd>)>,
}

impl Side {
    pub fn new(direction: Direction, origin: Bdd) -> Self {
        let origin = Rc::new(origin);
        Self {
            direction,
            layers: vec![Layer { cost: 0, states: origin.clone() }],
            closed: origin.clone(),
            plateau: origin,
            open: BTreeMap::new(),
            is_exhausted: false,
            estimate: 0,
            spent: 0,
        }
    }

    /// Every cheaper state has been expanded.
    pub fn cost(&self) -> PathCost {
        if self.is_exhausted { PathCost::MAX } else { self.frontier().cost }
    }

    /// Updates `best` with any of `states`, which the other side reached for `cost`, closed here.
    pub fn meet(
        &self,
        states: &Bdd,
        cost: PathCost,
        best: &mut Best,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let common = bdd::and(states, &self.closed, budget)?;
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
        transitions: &Transitions,
        invariants: &mut Invariants,
        best: &mut Best,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (start, size) = (budget.work(), self.frontier().states.size());
        let mut found = Best { cost: best.cost, meeting: None };
        let step = budget.attempt(allowance, |budget| {
            self.step(other, transitions, invariants, &mut found, budget)
        })?;
        let work = budget.work() - start;
        self.spent += work;
        let Some(Step { generated, next }) = step else {
            self.estimate = 2 * work;
            return Ok(());
        };
        if found.meeting.is_some() {
            *best = found;
        }
        for Layer { cost, states } in generated {
            self.open.entry(cost).or_default().push(states);
        }
        match next {
            Some((layer, closed, plateau)) => {
                self.open = self.open.split_off(&(layer.cost + 1));
                let growth = (layer.states.size() as f64 / size as f64).clamp(0.25, 4.0);
                self.estimate = (work as f64 * growth) as Work;
                (self.closed, self.plateau) = (closed, plateau);
                self.layers.push(layer);
            }
            None => self.is_exhausted = true,
        }
        Ok(())
    }

    fn frontier(&self) -> &Layer {
        self.layers.last().expect("the origin is a layer")
    }

    fn step(
        &self,
        other: &Self,
        transitions: &Transitions,
        invariants: &mut Invariants,
        best: &mut Best,
        budget: &mut Budget,
    ) -> Result<Step, Stop> {
        let Layer { cost, states: frontier } = self.frontier();
        let (mut frontier, mut plateau) = (frontier.clone(), self.plateau.clone());
        let is_backward = self.direction == Direction::Backward;
        if is_backward && self.layers.len() == 1 {
            frontier = Rc::new(invariants.sift(&frontier, budget)?);
            plateau = frontier.clone();
        }
        let mut close = |cost, states: &Bdd, best: &mut Best, budget: &mut Budget| {
            let mut states = bdd::minus(states, &self.closed, budget)?;
            if is_backward && !invariants.are_preserved {
                states = invariants.sift(&states, budget)?;
            }
            if states.is_false() {
                return Ok(None);
            }
            other.meet(&states, cost, best, budget)?;
            let closed = Rc::new(bdd::or(&self.closed, &states, budget)?);
            Ok(Some((Layer { cost, states: Rc::new(states) }, closed)))
        };

        let free = transitions.by_cost.partition_point(|&(price, _)| price == 0);
        let (free, paid) = transitions.by_cost.split_at(free);
        if let [(_, relations)] = free {
            let image = Images::new(&frontier, transitions, self.direction, budget)?
                .under(relations, budget)?;
            if let Some((layer, closed)) = close(*cost, &image, best, budget)? {
                let plateau = Rc::new(bdd::or(&plateau, &layer.states, budget)?);
                return Ok(Step { generated: Vec::new(), next: Some((layer, closed, plateau)) });
            }
        }

        let mut generated = Vec::new();
        let mut images = Images::new(&plateau, transitions, self.direction, budget)?;
        for (price, relations) in paid {
            let cost = cost + PathCost::from(*price);
            if cost < best.cost {
                generated.push(Layer { cost, states: Rc::new(images.under(relations, budget)?) });
            }
        }
        drop(images);
        generated.retain(|layer| !layer.states.is_false());

        let mut next = None;
        let costs =
            itertools::merge(self.open.keys().copied(), generated.iter().map(|layer| layer.cost));
        for cost in itertools::Itertools::dedup(costs) {
            let fresh =
                generated.iter().filter(|layer| layer.cost == cost).map(|layer| &layer.states);
            let parts = self.open.get(&cost).into_iter().flatten().chain(fresh).cloned().collect();
            let bucket =
                bdd::merge(parts, |a: &Rc<Bdd>, b| Ok(Some(Rc::new(bdd::or(a, b, budget)?))))?;
            if let Some((layer, closed)) = close(cost, &bucket[0], best, budget)? {
                let plateau = layer.states.clone();
                next = Some((layer, closed, plateau));
                break;
            }
        }
        // States left open must meet the other side now: it may never come back for them.
        generated.retain(|layer| next.as_ref().is_some_and(|(next, ..)| layer.cost > next.cost));
        for layer in &generated {
            other.meet(&layer.states, layer.cost, best, budget)?;
        }
        Ok(Step { generated, next })
    }
}
