//! Turns the notes of a forward search into the steps of a trace.
//!
//! An engine only says which states it takes and queues. The narrator works out the rest again, so
//! the search that is traced is the very one that runs without a trace.

use std::collections::{BTreeMap, VecDeque};

use indexmap::IndexMap;
use shakey_heuristics::Estimate;
use shakey_search::{Instance, Limit, Note, PathEnd};
use shakey_task::{OpId, PathCost, State};

use crate::record::{Excerpt, Fate, LISTED, Successor, TraceStep, Visit};
use crate::{Names, Trace};

/// How the states of a search wait for their turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Waiting {
    /// The lowest rank goes first, and the oldest among equals.
    Ranked,
    /// The successors of the latest state go first.
    Stacked,
    /// The search has no frontier of states to show.
    Unseen,
}

type Packed = Box<[u64]>;

/// A rank, then a ticket that rises with time.
type Place = ((u64, u64), usize);

/// Listens to one search.
pub struct Narrator<'a, 't> {
    names: Names<'a>,
    instance: &'a Instance<'a>,
    waiting: Waiting,
    trace: Trace<'t>,
    nodes: IndexMap<Packed, Node>,
    frontier: BTreeMap<Place, usize>,
    tickets: usize,
    explored: VecDeque<usize>,
    explored_count: usize,
    /// An engine may take a whole batch of states before it queues their successors.
    batch: Vec<(Packed, Option<Packed>, PathCost)>,
    offers: IndexMap<Packed, Offer>,
}

#[derive(Default)]
struct Node {
    estimate: Option<f64>,
    place: Option<Place>,
}

struct Offer {
    parent: Option<Packed>,
    estimate: Option<Estimate>,
    place: Place,
}

impl<'a, 't> Narrator<'a, 't> {
    pub fn new(
        names: Names<'a>,
        instance: &'a Instance<'a>,
        waiting: Waiting,
        trace: Trace<'t>,
    ) -> Self {
        Self {
            names,
            instance,
            waiting,
            trace,
            nodes: IndexMap::new(),
            frontier: BTreeMap::new(),
            tickets: 0,
            explored: VecDeque::new(),
            explored_count: 0,
            batch: Vec::new(),
            offers: IndexMap::new(),
        }
    }

    pub fn hear(&mut self, note: Note) {
        if !self.trace.is_on() {
            return;
        }
        match note {
            Note::Taken(PathEnd { state, parent, g }) => {
                if !self.offers.is_empty() || self.waiting == Waiting::Unseen {
                    self.catch_up();
                }
                self.batch.push((state.into(), parent.map(Into::into), g));
            }
            Note::Queued { end, estimate, rank } => {
                self.tickets += 1;
                let rank = match self.waiting {
                    Waiting::Stacked => {
                        (u64::MAX - (self.explored_count + self.batch.len()) as u64, 0)
                    }
                    _ => rank,
                };
                let offer = Offer {
                    parent: end.parent.map(Into::into),
                    estimate,
                    place: (rank, self.tickets),
                };
                self.offers.insert(end.state.into(), offer);
            }
            Note::Restart(limit) => {
                self.catch_up();
                self.nodes.clear();
                self.frontier.clear();
                self.explored.clear();
                self.explored_count = 0;
                let limit = limit.map(|limit| match limit {
                    Limit::Depth(depth) => depth as f64,
                    Limit::Cost(cost) => self.names.cost(cost),
                });
                self.trace.step(|| TraceStep::Restart { limit });
            }
        }
    }

    /// Tells the steps that have been heard. The last ones wait for this call.
    pub fn catch_up(&mut self) {
        for (state, parent, g) in std::mem::take(&mut self.batch) {
            if self.trace.is_on() {
                let visit = self.visit(state, parent, g);
                self.trace.step(|| TraceStep::Forward(visit));
            }
        }
        // What remains is the initial state, and states with new estimates.
        for (state, offer) in std::mem::take(&mut self.offers) {
            self.queue(state, &offer);
        }
    }

    fn visit(&mut self, packed: Packed, parent: Option<Packed>, g: PathCost) -> Visit {
        let space = self.instance.space;
        let state = space.loaded(&packed);
        let node = self.number(packed);
        self.leave_frontier(node);
        self.explored_count += 1;
        self.explored.push_back(node);
        self.explored.drain(..self.explored.len().saturating_sub(LISTED));

        let is_goal = self.instance.is_goal(&state);
        let is_seen = self.waiting != Waiting::Unseen;
        let moves = if is_seen && !is_goal { self.moves(&state) } else { Vec::new() };
        let successors = moves.iter().map(|(op, to)| self.successor(&state, *op, to)).collect();
        Visit {
            node,
            parent: parent.as_ref().and_then(|parent| self.nodes.get_index_of(parent)),
            action: parent.and_then(|parent| self.action(&space.loaded(&parent), &state)),
            cost: self.names.cost(g),
            estimate: self.nodes[node].estimate,
            facts: self.names.state(space, &state),
            is_goal,
            successors,
            frontier: is_seen.then(|| Excerpt {
                nodes: self.frontier.values().take(LISTED).copied().collect(),
                total: self.frontier.len(),
            }),
            explored: Excerpt { nodes: self.explored.clone().into(), total: self.explored_count },
        }
    }

    fn successor(&mut self, parent: &State, op: OpId, child: &State) -> Successor {
        let was_known = self.nodes.contains_key(child.packed());
        let offer = self.offers.get(child.packed());
        let is_offered =
            offer.is_some_and(|offer| offer.parent.as_deref() == Some(parent.packed()));
        let fate = if is_offered && let Some(offer) = self.offers.swap_remove(child.packed()) {
            self.queue(child.packed().into(), &offer);
            match offer.estimate {
                Some(Estimate::DeadEnd) => Fate::DeadEnd,
                _ if was_known => Fate::Better,
                _ => Fate::New,
            }
        } else if was_known {
            Fate::Known
        } else {
            Fate::CutOff
        };
        let node = self.nodes.get_index_of(child.packed());
        let facts =
            (node.is_some() && !was_known).then(|| self.names.state(self.instance.space, child));
        Successor {
            action: self.names.op(op),
            node,
            fate,
            facts: facts.unwrap_or_default(),
            estimate: node.and_then(|node| self.nodes[node].estimate),
        }
    }

    fn queue(&mut self, state: Packed, offer: &Offer) {
        let node = self.number(state);
        self.leave_frontier(node);
        self.nodes[node].estimate = match offer.estimate {
            Some(Estimate::DeadEnd) => return,
            Some(Estimate::Finite(h)) => Some(self.names.grounding.amount(h)),
            None => None,
        };
        self.nodes[node].place = Some(offer.place);
        self.frontier.insert(offer.place, node);
    }

    fn leave_frontier(&mut self, node: usize) {
        if let Some(place) = self.nodes[node].place.take() {
            self.frontier.remove(&place);
        }
    }

    fn number(&mut self, state: Packed) -> usize {
        let entry = self.nodes.entry(state);
        let node = entry.index();
        entry.or_default();
        node
    }

    /// The cheapest action from one state to the other.
    fn action(&self, parent: &State, child: &State) -> Option<String> {
        let moves = self.moves(parent).into_iter();
        let ops = moves.filter(|(_, to)| to.packed() == child.packed()).map(|(op, _)| op);
        ops.min_by_key(|&op| self.instance.space.cost(parent, op)).map(|op| self.names.op(op))
    }

    fn moves(&self, state: &State) -> Vec<(OpId, State)> {
        let (space, mut ops) = (self.instance.space, Vec::new());
        self.names.applicable(space, state, &mut ops);
        ops.into_iter().map(|op| (op, space.after(state, op))).collect()
    }
}
