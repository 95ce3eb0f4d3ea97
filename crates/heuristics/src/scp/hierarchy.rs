//! The splits that lead from a state to its Cartesian abstract state.

use fixedbitset::FixedBitSet;
use shakey_task::VarId;

/// A binary tree that grows with each split.
pub(super) struct Hierarchy(Vec<Node>);

enum Node {
    Leaf(u32),
    /// States where `var` has one of `values` are under `children + 1`, the rest under `children`.
    Split {
        var: VarId,
        values: FixedBitSet,
        children: usize,
    },
}

impl Default for Hierarchy {
    fn default() -> Self {
        Self(vec![Node::Leaf(0)])
    }
}

impl Hierarchy {
    /// Turns a leaf into a split, and returns the place of the first of its two `leaves`.
    pub(super) fn split(
        &mut self,
        leaf: usize,
        var: VarId,
        values: FixedBitSet,
        leaves: [u32; 2],
    ) -> usize {
        let children = self.0.len();
        self.0[leaf] = Node::Split { var, values, children };
        self.0.extend(leaves.map(Node::Leaf));
        children
    }

    pub(super) fn find(&self, state: &[u32]) -> u32 {
        let mut node = 0;
        loop {
            match &self.0[node] {
                Node::Leaf(found) => return *found,
                Node::Split { var, .. } => {
                    node = self.skip(node, *var, state[var.index()] as usize)
                }
            }
        }
    }

    /// Merges each run of splits on one variable into a table.
    pub(super) fn compile(&self) -> Decisions {
        let (mut words, mut links, mut pending) =
            (Vec::new(), vec![None; self.0.len()], Vec::new());
        let mut link = |node: usize, words: &mut Vec<u32>, pending: &mut Vec<_>| match &self.0[node]
        {
            Node::Leaf(state) => LEAF | state,
            Node::Split { var, values, .. } => *links[node].get_or_insert_with(|| {
                let start = words.len();
                words.resize(start + 1 + values.len(), var.raw());
                pending.push((node, *var, start + 1..words.len()));
                start as u32
            }),
        };
        let root = link(0, &mut words, &mut pending);
        while let Some((node, var, places)) = pending.pop() {
            for (value, place) in places.enumerate() {
                words[place] = link(self.skip(node, var, value), &mut words, &mut pending);
            }
        }
        Decisions { root, words }
    }

    /// The first node from `node` on that does not ask for `wanted`, which has `value`.
    fn skip(&self, mut node: usize, wanted: VarId, value: usize) -> usize {
        while let Node::Split { var, values, children } = &self.0[node]
            && *var == wanted
        {
            node = children + usize::from(values[value]);
        }
        node
    }
}

/// Marks a link as an abstract state and not a place.
const LEAF: u32 = 1 << 31;

/// A finished [`Hierarchy`]. Each table is a variable, then a link for each of its values.
#[derive(Clone)]
pub(super) struct Decisions {
    root: u32,
    words: Vec<u32>,
}

impl Decisions {
    #[inline]
    pub(super) fn find(&self, state: &[u32]) -> u32 {
        let mut link = self.root;
        while link < LEAF {
            let value = state[self.words[link as usize] as usize];
            link = self.words[(link + 1 + value) as usize];
        }
        link - LEAF
    }
}
