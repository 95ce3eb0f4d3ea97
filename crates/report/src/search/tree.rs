//! The nodes that a search has met, and the actions between them.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use shakey::record::{Fate, MappedState, Visit};

use crate::chart::{Chart, Direction, Edge, Node};
use crate::picture::Picture;
use crate::text::{Listed, clip, sentence, term};

/// A larger graph could not be read.
pub const MOST_NODES: usize = 60;
const MOST_EXTRA_EDGES: usize = 150;
/// In a larger graph, nodes are dots.
const MOST_FACES: usize = 32;
/// In a larger graph, only the solution's edges are labelled.
const MOST_LABELLED: usize = 16;
const LARGEST_PICTURE: u32 = 480;
const MOST_LINES: usize = 7;
const LONGEST_LINE: usize = 28;

#[derive(Default)]
pub struct Tree<'a> {
    nodes: BTreeMap<usize, Member<'a>>,
    /// The nodes in the order first taken.
    taken: Vec<usize>,
    /// The first action found from one node to another, and the frame that shows it.
    arcs: BTreeMap<(usize, usize), (&'a str, usize)>,
    solution: BTreeSet<(usize, usize)>,
}

#[derive(Default)]
struct Member<'a> {
    facts: &'a [String],
    parent: Option<usize>,
    met: usize,
    frames: Vec<usize>,
    classes: Vec<&'static str>,
}

impl<'a> Tree<'a> {
    /// Joins `visits`, each with its frame. If they stop short of a goal, the solution is marked
    /// as far as `plan` can be followed.
    pub fn of_search(visits: &[(usize, &'a Visit)], plan: &[String]) -> Self {
        let (mut tree, mut parents) = (Self::default(), BTreeMap::new());
        for &(frame, visit) in visits {
            let arrival = visit.parent.zip(visit.action.as_deref());
            tree.meet(visit.node, &visit.facts, arrival, frame);
            tree.take(visit.node, frame, visit.is_goal.then_some("goal"));
            parents.insert(visit.node, visit.parent);
            for next in &visit.successors {
                let Some(node) = next.node else { continue };
                let member = tree.meet(node, &next.facts, Some((visit.node, &next.action)), frame);
                member.classes.extend((next.fate == Fate::DeadEnd).then_some("dead"));
            }
        }
        let path = match visits.iter().find(|(_, visit)| visit.is_goal) {
            Some((_, goal)) => {
                let back = std::iter::successors(Some(goal.node), |node| *parents.get(node)?);
                back.take(visits.len()).collect_vec().into_iter().rev().collect()
            }
            None => tree.follow(plan),
        };
        tree.solution = path.into_iter().tuple_windows().collect();
        tree
    }

    /// Joins the first states of a space. Frames count from 1.
    pub fn of_space(states: &'a [MappedState]) -> Self {
        let mut tree = Self::default();
        for (state, frame) in states.iter().zip(1..) {
            let class = state.is_goal.then_some("goal").or(state.is_dead_end.then_some("dead"));
            tree.meet(state.node, &state.facts, None, frame);
            tree.take(state.node, frame, class);
            for transition in &state.transitions {
                let Some(next) = states.get(transition.to) else { continue };
                tree.meet(next.node, &next.facts, Some((state.node, &transition.action)), frame);
                tree.solution.extend(transition.is_optimal.then_some((state.node, next.node)));
            }
        }
        tree
    }

    fn meet(
        &mut self,
        node: usize,
        facts: &'a [String],
        arrival: Option<(usize, &'a str)>,
        frame: usize,
    ) -> &mut Member<'a> {
        if let Some((parent, action)) = arrival {
            self.arcs.entry((parent, node)).or_insert((action, frame));
        }
        let parent = arrival.map(|(parent, _)| parent);
        let member = self.nodes.entry(node);
        let member = member.or_insert(Member { parent, met: frame, ..Member::default() });
        if member.facts.is_empty() {
            member.facts = facts;
        }
        member
    }

    fn take(&mut self, node: usize, frame: usize, class: Option<&'static str>) {
        let member = self.nodes.entry(node).or_default();
        self.taken.extend(member.frames.is_empty().then_some(node));
        member.frames.push(frame);
        member.classes.extend(class);
    }

    fn follow(&self, plan: &[String]) -> Vec<usize> {
        let mut path = Vec::from_iter(self.taken.first().copied());
        for action in plan {
            let arcs = path.last().map(|&at| self.arcs.range((at, 0)..=(at, usize::MAX)));
            let found = arcs.into_iter().flatten().find(|(_, (text, _))| text == action);
            let Some((&(_, next), _)) = found else { break };
            path.push(next);
        }
        path
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// Those that were taken, in that order, and then the others.
    fn in_order(&self) -> impl Iterator<Item = usize> {
        let waiting = self.nodes.iter().filter(|(_, member)| member.frames.is_empty());
        self.taken.iter().copied().chain(waiting.map(|(&node, _)| node))
    }

    /// Numbers in the order explored, and letters for the nodes that never were.
    pub fn names(&self) -> BTreeMap<usize, String> {
        let name = |rank: usize| match rank.checked_sub(self.taken.len()) {
            None => (rank + 1).to_string(),
            Some(rest) => letters(rest),
        };
        self.in_order().enumerate().map(|(rank, node)| (node, name(rank))).collect()
    }

    pub fn chart(&self, draw: impl Fn(&[String]) -> Option<Picture>) -> Chart {
        // In the order met, so that siblings stand as their actions are listed.
        let shown = self.in_order().take(MOST_NODES).sorted().collect_vec();
        let mut names = self.names();
        let node = |node: &usize| {
            let Member { facts, met, frames, classes, .. } = &self.nodes[node];
            let has_face = shown.len() <= MOST_FACES;
            let picture = has_face.then(|| draw(facts)).flatten();
            let picture = picture.filter(|it| it.width.max(it.height) <= LARGEST_PICTURE);
            let has_lines = has_face && picture.is_none() && facts.len() <= MOST_LINES;
            let lines = facts.iter().filter(|_| has_lines).map(|fact| clip(fact, LONGEST_LINE));
            let is_on_path = self.solution.iter().any(|&(from, to)| [from, to].contains(node));
            let marks = [is_on_path.then_some("path"), frames.is_empty().then_some("untaken")];
            Node {
                name: names.remove(node).unwrap_or_default(),
                picture,
                lines: lines.collect(),
                tooltip: sentence(&Listed::new(*facts).lines().join(" ")),
                classes: classes.iter().copied().chain(marks.into_iter().flatten()).collect(),
                met: *met,
                frames: frames.clone(),
            }
        };
        Chart::new(shown.iter().map(node).collect(), self.edges(&shown), Direction::DownOrAcross)
    }

    fn edges(&self, shown: &[usize]) -> Vec<Edge> {
        let mut edges = Vec::new();
        for (pair @ (tail, head), &(action, met)) in &self.arcs {
            let (Ok(from), Ok(to)) = (shown.binary_search(tail), shown.binary_search(head)) else {
                continue;
            };
            let is_extra = self.nodes[head].parent != Some(*tail);
            let is_on_path = self.solution.contains(pair);
            let is_labelled = !is_extra && (is_on_path || shown.len() <= MOST_LABELLED);
            let words = action.trim_matches(['(', ')']).splitn(2, ' ').filter(|_| is_labelled);
            let classes = [is_on_path.then_some("path"), is_extra.then_some("extra")];
            edges.extend((from != to).then(|| Edge {
                from,
                to,
                lines: words.map(|line| clip(line, LONGEST_LINE)).collect(),
                tooltip: term(action),
                classes: classes.into_iter().flatten().collect(),
                met,
                is_extra,
            }));
        }
        // Past a point, the edges back to known nodes only hide the others.
        let is_faint = |edge: &Edge| edge.classes == ["extra"];
        if edges.iter().filter(|edge| is_faint(edge)).count() > MOST_EXTRA_EDGES {
            edges.retain(|edge| !is_faint(edge));
        }
        edges
    }
}

/// `A` to `Z`, then `AA`, as for the columns of a spreadsheet.
fn letters(index: usize) -> String {
    let first = (index / 26).checked_sub(1).map(letters).unwrap_or_default();
    format!("{first}{}", char::from(b'A' + (index % 26) as u8))
}
