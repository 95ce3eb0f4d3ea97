//! Finds the applicable operators with a decision tree stored in flat arrays.
//!
//! Each operator is filed under its most widely shared precondition, then under its next one while
//! many others share the path. What is left is tested with masks, without branching.

use std::cmp::Reverse;
use std::ops::Range;

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop, Work};

use crate::layout::{Bits, Field};
use crate::{FactId, FactReader, Layout, Lists, OpId, Task, VarId};

/// Testing this many operators is no slower than one mispredicted switch.
const FEW: usize = 12;

/// Stands for the operator in all but the last of its tests.
const CONTINUED: OpId = OpId::from_raw_unchecked(u32::MAX);

#[derive(Clone, Debug)]
pub(crate) struct SuccessorIndex {
    tree: Tree,
    unconditional: u32,
    /// The subtree to visit when a fact holds.
    roots: IndexVec<FactId, u32>,
    root_facts: FactReader,
}

/// Node 0 is empty.
#[derive(Clone, Debug, Default)]
struct Tree {
    nodes: Vec<Node>,
    tests: Vec<Test>,
    switches: Vec<Switch>,
    children: Vec<u32>,
}

#[derive(Clone, Debug, Default)]
struct Node {
    tests: Range<u32>,
    switches: Range<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Test {
    mask: u64,
    value: u64,
    word: u32,
    op: OpId,
}

#[derive(Clone, Copy, Debug)]
struct Switch {
    field: Field,
    first_child: u32,
}

impl SuccessorIndex {
    pub(crate) fn new(
        task: &Task,
        layout: &Layout,
        ops: &[OpId],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let variables = &task.variables;
        let tree = Tree { nodes: vec![Node::default()], ..Tree::default() };
        let mut builder =
            Builder { task, layout, ranks: rank_facts(task), tree, merged: Vec::new() };
        let first_test =
            |op| builder.next_test(op, 0).map_or(variables.fact_count(), FactId::index);
        let firsts: Vec<u32> = ops.iter().map(|&op| first_test(op) as u32).collect();
        budget.tick(ops.len() as u64 * 10)?;
        let filed = firsts.iter().zip(ops).map(|(&first, &op)| (first as usize, op));
        let groups = Lists::grouped(variables.fact_count() + 1, filed);

        let mut roots = IndexVec::<FactId, u32>::new();
        for fact in (0..variables.fact_count()).map(FactId::new) {
            roots.push(builder.node(&groups[fact], builder.ranks[fact], 0, budget)?);
        }
        let unconditional = builder.node(&groups[variables.fact_count()], 0, 0, budget)?;
        let root_facts = layout.reader(variables, |fact| roots[fact] != 0);
        Ok(Self { tree: builder.tree, unconditional, roots, root_facts })
    }

    #[inline]
    pub(crate) fn applicable(&self, words: &[u64], ops: &mut Vec<OpId>) -> Work {
        ops.clear();
        let mut work = self.tree.visit(self.unconditional, words, ops);
        self.root_facts
            .for_each(words, |fact| work += self.tree.visit(self.roots[fact], words, ops));
        work
    }
}

impl Tree {
    #[inline]
    fn visit(&self, node: u32, words: &[u64], ops: &mut Vec<OpId>) -> Work {
        if node == 0 { 1 } else { self.descend(&self.nodes[node as usize], words, ops) }
    }

    fn descend(&self, Node { tests, switches }: &Node, words: &[u64], ops: &mut Vec<OpId>) -> Work {
        let tests = &self.tests[tests.start as usize..tests.end as usize];
        let mut count = ops.len();
        ops.resize(count + tests.len(), CONTINUED);
        let mut passing = true;
        for test in tests {
            passing &= words[test.word as usize] & test.mask == test.value;
            let is_last = test.op != CONTINUED;
            ops[count] = test.op;
            count += usize::from(passing & is_last);
            passing |= is_last;
        }
        ops.truncate(count);
        let mut work = 10 + tests.len() as Work;
        for switch in &self.switches[switches.start as usize..switches.end as usize] {
            let child = switch.first_child + switch.field.value(words);
            work += self.visit(self.children[child as usize], words, ops);
        }
        work
    }
}

/// Numbers the facts from 1 in the order in which they are tested. A variable comes early if many
/// operators read it, so that one test serves them all, and if it has many values to split them by.
fn rank_facts(task: &Task) -> IndexVec<FactId, u32> {
    let variables = &task.variables;
    let mut uses = IndexVec::<VarId, u32>::from_vec(vec![0; variables.len()]);
    task.operators.preconditions.items().iter().for_each(|&fact| uses[variables.var(fact)] += 1);
    let mut facts: Vec<_> = (0..variables.fact_count()).map(FactId::new).collect();
    facts.sort_by_cached_key(|&fact| {
        let var = variables.var(fact);
        Reverse(u64::from(uses[var]) * u64::from(variables.facts(var).len().ilog2()).pow(2))
    });
    let mut ranks = IndexVec::from_vec(vec![0; facts.len()]);
    facts.into_iter().zip(1..).for_each(|(fact, rank)| ranks[fact] = rank);
    ranks
}

struct Builder<'a> {
    task: &'a Task,
    layout: &'a Layout,
    ranks: IndexVec<FactId, u32>,
    tree: Tree,
    merged: Vec<Bits>,
}

impl Builder<'_> {
    /// The first precondition of `op` ranked after `tested`.
    fn next_test(&self, op: OpId, tested: u32) -> Option<FactId> {
        let facts = self.task.operators.preconditions[op].iter().copied();
        facts.filter(|&fact| self.ranks[fact] > tested).min_by_key(|&fact| self.ranks[fact])
    }

    /// Builds the subtree for operators whose preconditions up to rank `tested` hold.
    fn node(
        &mut self,
        ops: &[OpId],
        tested: u32,
        depth: u32,
        budget: &mut Budget,
    ) -> Result<u32, Stop> {
        const MAX_DEPTH: u32 = 16;
        if ops.is_empty() {
            return Ok(0);
        }
        budget.tick(ops.len() as u64 * 30)?;
        let (mut leaves, mut switches) = (Vec::new(), Vec::new());
        let leaves = if ops.len() <= FEW || depth == MAX_DEPTH {
            ops
        } else {
            let variables = &self.task.variables;
            let mut filed = Vec::with_capacity(ops.len());
            for &op in ops {
                match self.next_test(op, tested) {
                    Some(fact) => filed.push((fact, op)),
                    None => leaves.push(op),
                }
            }
            filed.sort_by_key(|&(fact, _)| fact);
            for group in filed.chunk_by(|a, b| variables.var(a.0) == variables.var(b.0)) {
                let var = variables.var(group[0].0);
                // A table of children must not be much larger than the tests that it saves.
                if group.len() <= FEW / 2 || variables.facts(var).len() > 8 * group.len() {
                    leaves.extend(group.iter().map(|&(_, op)| op));
                } else {
                    switches.push(self.switch(var, group, depth, budget)?);
                }
            }
            &leaves
        };
        let (first_test, first_switch) =
            (self.tree.tests.len() as u32, self.tree.switches.len() as u32);
        leaves.iter().for_each(|&op| self.leaf(op, tested));
        self.tree.switches.extend(switches);
        self.tree.nodes.push(Node {
            tests: first_test..self.tree.tests.len() as u32,
            switches: first_switch..self.tree.switches.len() as u32,
        });
        Ok(self.tree.nodes.len() as u32 - 1)
    }

    fn switch(
        &mut self,
        var: VarId,
        filed: &[(FactId, OpId)],
        depth: u32,
        budget: &mut Budget,
    ) -> Result<Switch, Stop> {
        let variables = &self.task.variables;
        let first_child = self.tree.children.len();
        self.tree.children.resize(first_child + variables.facts(var).len(), 0);
        let mut ops = Vec::new();
        for group in filed.chunk_by(|a, b| a.0 == b.0) {
            let fact = group[0].0;
            ops.clear();
            ops.extend(group.iter().map(|&(_, op)| op));
            let child = self.node(&ops, self.ranks[fact], depth + 1, budget)?;
            self.tree.children[first_child + variables.value(fact) as usize] = child;
        }
        Ok(Switch { field: self.layout.field(var), first_child: first_child as u32 })
    }

    fn leaf(&mut self, op: OpId, tested: u32) {
        let facts = self.task.operators.preconditions[op].iter().copied();
        self.layout.merge(facts.filter(|&fact| self.ranks[fact] > tested), &mut self.merged);
        let last = self.merged.pop().unwrap_or_default();
        let test = |Bits { word, mask, value }, op| Test { mask, value, word, op };
        self.tree.tests.extend(self.merged.iter().map(|&bits| test(bits, CONTINUED)));
        self.tree.tests.push(test(last, op));
    }
}
