//! Best-first search over edits. A node is a state with a place in the old plan, and its
//! successors keep the next step, drop it, or insert any step that applies.
//!
//! The estimate counts flaws: the needs of the remainder that the state does not meet, and the
//! remainder's conflicts. It follows from the parent's, so a successor is built only in its turn.
//!
//! Along a run of kept steps, wide states are stored only now and then, and the others are found
//! again from there. A long plan over many variables thus takes linear time and memory.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{FactId, OpId, State, VarId};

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
    let space = old.instance.space;
    let mut edits = Edits {
        old,
        needs: Needs::new(old, budget)?,
        registry: Registry::new(space, 0),
        stride: 1 + (space.load_work() / (8 * space.advance_work())) as u32,
        fewest: FxHashMap::default(),
        visits: Vec::new(),
        best: None,
        bound,
        start: budget.work(),
        end: Work::MAX,
        state: State::default(),
        current: None,
        effects: Vec::new(),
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

impl Move {
    fn applied(self) -> Option<OpId> {
        if let Self::Keep(op) | Self::Insert(op) = self { Some(op) } else { None }
    }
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
    /// A state that a kept step leads to is stored if its place is a multiple of this.
    stride: u32,
    /// The fewest edits with which each state has been reached at each place.
    fewest: FxHashMap<(StateId, u32), u32>,
    visits: Vec<(Node, Option<StateId>)>,
    best: Option<Vec<OpId>>,
    bound: u32,
    /// The budget's work when the search began, and when it is to end.
    start: Work,
    end: Work,
    state: State,
    /// The visit that `state` belongs to.
    current: Option<u32>,
    effects: Vec<FactId>,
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
        self.enter(node, budget)?;
        if node.via == Move::Branch {
            let mut ops = std::mem::take(&mut self.ops);
            budget.tick(space.applicable(&self.state, &mut ops))?;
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
        budget.tick(children.len() as Work * (95 + 3 * space.effect_work()))?;
        children.retain(|child| child.least_edits() < self.bound);
        Ok(())
    }
}

impl Edits<'_> {
    fn enter(&mut self, node: &Node, budget: &mut Budget) -> Result<(), Stop> {
        let space = self.old.instance.space;
        if node.via == Move::Start {
            self.state.clone_from(&self.old.instance.start);
            return Ok(());
        }
        // The way here from the nearest state at hand, backwards.
        self.ops.clear();
        self.ops.extend(node.via.applied());
        let mut visit = node.parent;
        while self.current != Some(visit) {
            let (earlier, stored) = self.visits[visit as usize];
            if let Some(id) = stored {
                space.load(&mut self.state, self.registry.packed(id));
                budget.tick(space.load_work())?;
                break;
            }
            self.ops.extend(earlier.via.applied());
            visit = earlier.parent;
        }
        self.ops.iter().rev().for_each(|&op| _ = space.advance(&mut self.state, op));
        self.current = node.via.applied().is_none().then_some(node.parent);
        budget.tick(self.ops.len() as Work * space.advance_work())
    }

    /// Records the node, unless its state and place are known to be reached with no more edits.
    fn visit(&mut self, node: &Node, budget: &mut Budget) -> Result<Option<u32>, Stop> {
        let mut stored = None;
        if !matches!(node.via, Move::Keep(_)) || node.place.is_multiple_of(self.stride) {
            let packed = self.state.packed();
            budget.tick(packed.len() as Work)?;
            let (id, _) = self.registry.insert(packed, hash(packed), budget)?;
            let fewest = self.fewest.entry((id, node.place)).or_insert(u32::MAX);
            if node.edits >= *fewest {
                return Ok(None);
            }
            (*fewest, stored) = (node.edits, Some(id));
        }
        self.current = Some(self.visits.len() as u32);
        self.visits.push((*node, stored));
        Ok(self.current)
    }

    /// The successor of the current state, which is that of the visit `parent`.
    fn child(&mut self, parent: u32, via: Move) -> Node {
        let (space, from) = (self.old.instance.space, self.visits[parent as usize].0);
        let (before, mut after) = (from.place as usize, from.place as usize);
        let var_of = |fact: &FactId| space.task.variables.var(*fact);
        self.effects.clear();
        if let Some(op) = via.applied() {
            space.for_each_effect(&self.state, op, |fact| self.effects.push(fact));
        }
        // The sort is stable, so the last write to each variable stays the last.
        self.effects.sort_by_key(var_of);
        self.vars.clear();
        self.vars.extend(self.effects.iter().map(var_of));
        if let Move::Keep(_) | Move::Drop(_) = via {
            self.vars.extend(&self.needs.touched[before]);
            after += 1;
        }
        self.vars.sort_unstable();
        self.vars.dedup();
        let is_unmet_after = |&&var: &&VarId| {
            let earlier = &self.effects[..self.effects.partition_point(|it| var_of(it) <= var)];
            let written = earlier.last().copied().filter(|it| var_of(it) == var);
            let fact = written.unwrap_or_else(|| space.layout.fact(&self.state, var));
            self.needs.of(var, after).is_some_and(|needed| needed != fact)
        };
        let unmet_after = self.vars.iter().filter(is_unmet_after).count() as u32;
        let unmet = self.vars.iter().filter_map(|&var| self.needs.unmet(var, before, &self.state));
        let last_edit = if let Move::Keep(_) = from.via { from.last_edit } else { parent };
        Node {
            parent,
            via,
            last_edit,
            place: after as u32,
            edits: from.edits + u32::from(self.is_change(via, last_edit)),
            unmet: from.unmet + unmet_after - unmet.count() as u32,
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
            plan.extend(node.via.applied());
            visit = node.parent;
        }
        plan.reverse();
        self.best = Some(plan);
    }
}
