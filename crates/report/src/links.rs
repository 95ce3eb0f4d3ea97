//! The graph of a plan's causal links.

use std::collections::BTreeMap;

use shakey::record::PartialOrder;

use crate::chart::{Chart, Direction, Edge, Node};
use crate::text::{Listed, clip};

/// A graph of more steps, or of more pairs of steps, could not be read.
pub const MOST_STEPS: usize = 30;
/// In a longer plan, the links from the start would hide the others.
pub const MOST_STEPS_LINKED_TO_START: usize = 12;
const MOST_EDGES: usize = 120;
const MOST_FACTS_ON_AN_EDGE: usize = 4;
const LONGEST_LINE: usize = 48;

/// Draws `order` unless it is too large, and marks the steps that have an `open` condition.
pub fn chart(order: &PartialOrder, open: &[(String, Option<usize>)]) -> Option<Chart> {
    let (start, goal) = (0, order.steps.len() + 1);
    let mut pairs = BTreeMap::<_, Vec<_>>::new();
    for link in &order.links {
        let pair = (link.from.map_or(start, |i| i + 1), link.to.map_or(goal, |i| i + 1));
        pairs.entry(pair).or_default().push(clip(&link.fact, LONGEST_LINE));
    }
    for (before, after) in &order.orderings {
        pairs.entry((before + 1, after + 1)).or_default();
    }
    if order.steps.len() > MOST_STEPS_LINKED_TO_START {
        pairs.retain(|&(from, _), _| from != start);
    }
    if order.steps.len() > MOST_STEPS || pairs.len() > MOST_EDGES {
        return None;
    }
    // Everything comes after the start, even if it needs nothing from there yet.
    for step in 1..=goal {
        if !pairs.keys().any(|&(_, to)| to == step) {
            pairs.insert((start, step), Vec::new());
        }
    }

    let node = |index: usize| {
        let (name, line, class) = match index {
            0 => (String::new(), "start", "end"),
            _ if index == goal => (String::new(), "goal", "end"),
            _ => (index.to_string(), &*order.steps[index - 1], "action"),
        };
        let is_open = open.iter().any(|(_, step)| step.map_or(goal, |i| i + 1) == index);
        let classes = [class].into_iter().chain(is_open.then_some("open")).collect();
        Node { name, lines: vec![clip(line, LONGEST_LINE)], classes, ..Node::default() }
    };
    let edge = |((from, to), facts): (_, Vec<_>)| Edge {
        from,
        to,
        classes: vec![if facts.is_empty() { "ordering" } else { "link" }],
        lines: Listed::first(MOST_FACTS_ON_AN_EDGE, facts).lines(),
        ..Edge::default()
    };
    Some(Chart::new(
        (start..=goal).map(node).collect(),
        pairs.into_iter().map(edge).collect(),
        Direction::Down,
    ))
}
