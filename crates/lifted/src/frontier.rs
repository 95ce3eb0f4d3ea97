//! The two orders of search.

use std::cmp::Reverse;
use std::collections::binary_heap::{BinaryHeap, PeekMut};

use shakey_pddl::Number;
use shakey_search::forward::Frontier;

use crate::novelty::DULL;
use crate::states::StateId;

/// A state that waits to be expanded.
pub struct Node {
    pub state: StateId,
    /// Its novelty.
    pub width: u8,
    /// Its predicted goal count.
    pub goals: u32,
    /// How often its path has touched an object that is not tied to the goal, since the goal
    /// count last fell.
    pub strangers: u8,
    /// How often it has been expanded in part.
    pub round: u8,
    /// The metric so far, if the order is by cost.
    pub cost: Number,
}

/// A queue that gives the least key first.
type Queue<Key> = BinaryHeap<Reverse<Key>>;

/// Two queues in turn: one explores by novelty, and one keeps to the goal's objects.
#[derive(Default)]
pub struct MostNovel {
    /// By width, goals, round and strangers.
    by_width: Queue<(u8, u32, u8, u8, StateId)>,
    /// The nodes that are not dull, by strangers, goals and width.
    by_focus: Queue<(u8, u32, u8, StateId)>,
    focused: bool,
    /// For each state, the round that it waits for. Its other entries are stale.
    waiting: Vec<Option<u8>>,
}

impl Frontier<Node> for MostNovel {
    fn offer(&mut self, Node { state, width, goals, strangers, round, .. }: Node) {
        self.waiting.resize(self.waiting.len().max(state.index() + 1), None);
        self.waiting[state.index()] = Some(round);
        self.by_width.push(Reverse((width, goals, round, strangers, state)));
        if width < DULL {
            self.by_focus.push(Reverse((strangers, goals, width, state)));
        }
    }

    fn take(&mut self) -> Option<Node> {
        self.focused = !self.focused;
        loop {
            let (width, goals, round, strangers, state) = match self.by_focus.peek_mut() {
                Some(top) if self.focused => {
                    let Reverse((strangers, goals, width, state)) = PeekMut::pop(top);
                    (width, goals, 0, strangers, state)
                }
                _ => self.by_width.pop()?.0,
            };
            if self.waiting[state.index()].take_if(|waits| *waits == round).is_some() {
                return Some(Node { state, width, goals, strangers, round, cost: Number::ZERO });
            }
        }
    }
}

/// The lowest cost, then the fewest open goals, then the oldest.
#[derive(Default)]
pub struct Cheapest(Queue<(Number, u32, StateId)>);

impl Frontier<Node> for Cheapest {
    fn offer(&mut self, Node { state, goals, cost, .. }: Node) {
        self.0.push(Reverse((cost, goals, state)));
    }

    fn take(&mut self) -> Option<Node> {
        let Reverse((cost, goals, state)) = self.0.pop()?;
        Some(Node { state, width: DULL, goals, strangers: 0, round: 0, cost })
    }
}
