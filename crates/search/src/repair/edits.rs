//! Best-first search over edits. A node is a state with a place in the old plan, and its
//! successors keep the next step, drop it, or insert any step that applies.
//!
//! The estimate counts flaws: the needs of the remainder that the state does not meet, and the
//! remainder's conflicts. It follows from the parent's, so a successor is built only in its turn.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{OpId, State, VarId};

use super::OldPlan;
use super::needs::Needs;
use crate::Answer;
use crate::forward::{self, Frontier, Graph};
use crate::open::Open;
use crate::registry::{Registry, StateId, hash};

/// The least work spent on looking for a repair smaller than the first.
const PATIENCE: Work = MILLISECOND / 2;

/// The smallest repair of fewer than `bound` edits that `ration` work finds.
pub(super) fn search(old: &OldPlan, bound: u32, ration: Work, budget: &mut Budget) -> Answer {
    let mut edits = Edits {
        old,
        needs: Needs::new(old, budget)?,
        registry: Registry::new(old.instance.space, 0),
        fewest: FxHashMap::default(),
        visits: Vec::new(),
        best: None,
        bound,
        start: budget.work(),
        end: Work::MAX,
        state: State::default(),
        child: Vec::new(),
        ops: Vec::new(),
        vars: Vec::new(),
    };
    budget.attempt(ration, |budget| forward::search(&mut edits, &mut Open::default(), budget))?;
    Ok(edits.best)
}

#[derive(Clone, Copy, PartialEq)]
enum Move {
    Start,
    Keep(OpId),
    Drop(OpId),
    Insert(OpId),
    /// Stands for all insertions, which are listed only if keeping steps leads nowhere.
    Branch,
}

#[derive(Clone, Copy)]
struct Node {
    /// The visit that `via` starts from.
    parent: u32,
    via: Move,
    /// The last visit on the way here that was reached by an edit; 0, the start, if none was.
    last_edit: u32,
    place: u32,
    edits: u32,
    unmet: u32,
    conflicts: u32,
}

impl Node {
    /// At least this many edits make a plan of it.
    fn least_edits(&self) -> u32 {
        self.edits + u32::from(self.unmet + self.conflicts > 0 || self.via == Move::Branch)
    }
}

impl Frontier<Node> for Open<Node> {
    fn offer(&mut self, node: Node) {
        let flaws = u64::from(node.unmet + node.conflicts);
        self.push(
            (u64::from(node.edits) + flaws, 2 * flaws + u64::from(node.via == Move::Branch)),
            node,
        );
    }

    fn take(&mut self) -> Option<Node> {
        self.pop().map(|(_, node)| node)
    }
}

struct Edits<'a> {
    old: &'a OldPlan<'a>,
    needs: Needs<'a>,
    registry: Registry,
    /// The fewest edits with which each state has been reached at each place.
    fewest: FxHashMap<(StateId, u32), u32>,
    visits: Vec<(Node, StateId)>,
    best: Option<Vec<OpId>>,
    bound: u32,
    /// The budget's work when the search began, and when it is to end.
    start: Work,
    end: Work,
    state: State,
    child: Vec<u64>,
    ops: Vec<OpId>,
    vars: Vec<VarId>,
}

impl Graph for Edits<'_> {
    type Node = Node;

    fn root(&mut self, _: &mut Budget) -> Result<Node, Stop> {
        let instance = self.old.instance;
        let vars = instance.space.task.variables.ids();
        let unmet = vars.filter_map(|var| self.needs.unmet(var, 0, &instance.start)).count() as u32;
        let conflicts = self.needs.conflicts[0];
        Ok(Node { parent: 0, via: Move::Start, last_edit: 0, place: 0, edits: 0, unmet, conflicts })
    }

    /// The search goes on past its first repair, and so ends only when its patience does.
    fn is_goal(&mut self, _: &Node, budget: &mut Budget) -> Result<bool, Stop> {
        Ok(budget.work() >= self.end)
    }

    fn is_leaf(&mut self, node: &Node) -> bool {
        node.least_edits() >= self.bound
    }

    fn expand(
        &mut self,
        node: &Node,
        children: &mut Vec<Node>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (old, space) = (self.old, self.old.instance.space);
        self.enter(node);
        if node.via == Move::Branch {
            let mut ops = std::mem::take(&mut self.ops);
            space.applicable(&self.state, &mut ops);
            children.extend(ops.iter().map(|&op| self.child(node.parent, Move::Insert(op))));
            self.ops = ops;
        } else if let Some(visit) = self.visit(node, budget)? {
            match old.steps.get(node.place as usize) {
                Some(&step) => {
                    let moves = old
                        .applicable(step, &self.state)
                        .map(Move::Keep)
                        .into_iter()
                        .chain([Move::Drop(step)]);
                    children.extend(moves.map(|via| self.child(visit, via)));
                }
                None if old.instance.is_goal(&self.state) => self.accept(visit, budget),
                None => {}
            }
            children.push(Node { parent: visit, via: Move::Branch, ..*node });
        }
        budget.counts.generated += children.len() as u64;
        budget
            .tick(2 * space.load_work() + children.len() as Work * (80 + 3 * space.apply_work()))?;
        children.retain(|child| child.least_edits() < self.bound);
        Ok(())
    }
}

impl Edits<'_> {
    fn enter(&mut self, node: &Node) {
        let instance = self.old.instance;
        if node.via == Move::Start {
            return self.state.clone_from(&instance.start);
        }
        instance
            .space
            .load(&mut self.state, self.registry.packed(self.visits[node.parent as usize].1));
        if let Move::Keep(op) | Move::Insert(op) = node.via {
            instance.space.advance(&mut self.state, op);
        }
    }

    /// Records the node, unless its state and place have been reached with no more edits.
    fn visit(&mut self, node: &Node, budget: &mut Budget) -> Result<Option<u32>, Stop> {
        let (id, _) =
            self.registry.insert(self.state.packed(), hash(self.state.packed()), budget)?;
        let fewest = self.fewest.entry((id, node.place)).or_insert(u32::MAX);
        if node.edits >= *fewest {
            return Ok(None);
        }
        *fewest = node.edits;
        self.visits.push((*node, id));
        Ok(Some(self.visits.len() as u32 - 1))
    }

    /// The successor of the current state, which is that of the visit `parent`.
    fn child(&mut self, parent: u32, via: Move) -> Node {
        let (space, from) = (self.old.instance.space, self.visits[parent as usize].0);
        let (before, mut after) = (from.place as usize, from.place as usize);
        self.state.packed().clone_into(&mut self.child);
        self.vars.clear();
        if let Move::Keep(op) | Move::Insert(op) = via {
            space.for_each_effect(&self.state, op, |fact| {
                space.layout.set(&mut self.child, fact);
                self.vars.push(space.task.variables.var(fact));
            });
        }
        if let Move::Keep(_) | Move::Drop(_) = via {
            self.vars.extend(&self.needs.touched[before]);
            after += 1;
        }
        self.vars.sort_unstable();
        self.vars.dedup();
        let unmet = |place, state: &[u64]| {
            self.vars.iter().filter_map(|&var| self.needs.unmet(var, place, state)).count() as u32
        };
        let last_edit = if let Move::Keep(_) = from.via { from.last_edit } else { parent };
        Node {
            parent,
            via,
            last_edit,
            place: after as u32,
            edits: from.edits + u32::from(self.is_change(via, last_edit)),
            unmet: from.unmet + unmet(after, &self.child) - unmet(before, &self.state),
            conflicts: self.needs.conflicts[after],
        }
    }

    /// Inserting a step that was dropped, or the reverse, completes a move and costs nothing more.
    fn is_change(&self, via: Move, mut last_edit: u32) -> bool {
        let signed = |via| match via {
            Move::Insert(op) => Some((self.old.numbers[op.index()], 1)),
            Move::Drop(op) => Some((self.old.numbers[op.index()], -1)),
            _ => None,
        };
        let Some((step, sign)) = signed(via) else { return false };
        let mut surplus = 0;
        while last_edit != 0 {
            let edit = &self.visits[last_edit as usize].0;
            surplus +=
                signed(edit.via).filter(|&(other, _)| other == step).map_or(0, |(_, sign)| sign);
            last_edit = edit.last_edit;
        }
        surplus * sign >= 0
    }

    fn accept(&mut self, mut visit: u32, budget: &Budget) {
        self.bound = self.visits[visit as usize].0.edits;
        self.end = self.end.min(budget.work() + PATIENCE.max(budget.work() - self.start));
        let mut plan = Vec::new();
        while visit != 0 {
            let node = &self.visits[visit as usize].0;
            if let Move::Keep(op) | Move::Insert(op) = node.via {
                plan.push(op);
            }
            visit = node.parent;
        }
        plan.reverse();
        self.best = Some(plan);
    }
}
