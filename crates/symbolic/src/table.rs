//! Builds a diagram node by node, from the bottom up.

use biodivine_lib_bdd::{Bdd, BddNode, BddPointer, BddVariable};
use shakey_budget::{Budget, Stop, Work};

/// A position in a [`Table`].
pub type NodeId = u32;
pub const FALSE: NodeId = 0;
pub const TRUE: NodeId = 1;

/// Work for one node that is in the processor's cache.
const NODE_WORK: Work = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Node {
    pub level: u32,
    pub children: [NodeId; 2],
}

/// Distinct nodes, children before parents.
pub struct Table {
    nodes: Vec<Node>,
    /// An open-addressed index of `nodes`, at most half full. `FALSE` marks a free slot. The bits
    /// that no id needs hold more of the hash, which spares most looks at the nodes.
    slots: Vec<u32>,
}

impl Table {
    pub fn new(levels: u32) -> Self {
        let nodes = [FALSE, TRUE].map(|id| Node { level: levels, children: [id; 2] }).into();
        Self { nodes, slots: vec![FALSE; 64] }
    }

    /// A table that holds `bdd`, with the id of its root.
    pub fn import(bdd: &Bdd, budget: &mut Budget) -> Result<(Self, NodeId), Stop> {
        let mut table = Self::new(bdd.num_vars().into());
        budget.reserve(bdd.size() * size_of::<Node>())?;
        table.nodes.extend((2..bdd.size() as NodeId).map(|id| read(bdd, id)));
        table.reindex(budget)?;
        Ok((table, root(bdd)))
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Node {
        self.nodes[id as usize]
    }

    /// The node that tests `level`, or the only child if the test makes no difference.
    #[inline]
    pub fn node(
        &mut self,
        level: u32,
        children: [NodeId; 2],
        budget: &mut Budget,
    ) -> Result<NodeId, Stop> {
        if children[0] == children[1] {
            return Ok(children[0]);
        }
        let node = Node { level, children };
        let (slot, tag) = match self.probe(node) {
            Ok(id) => return Ok(id),
            Err(vacancy) => vacancy,
        };
        let id = self.nodes.len() as NodeId;
        self.nodes.push(node);
        self.slots[slot] = tag | id;
        if 2 * self.nodes.len() > self.slots.len() {
            self.reindex(budget)?;
        }
        Ok(id)
    }

    /// The diagram below `root`.
    pub fn export(&self, root: NodeId, budget: &mut Budget) -> Result<Bdd, Stop> {
        let nodes = &self.nodes[..=root as usize];
        budget.reserve(nodes.len() * size_of::<NodeId>())?;
        // Zero for nodes out of reach; for the others first a mark, then the new position.
        let mut places = vec![0_u32; nodes.len()];
        places[root as usize] = 1;
        let mut count = 2;
        for (id, node) in nodes.iter().enumerate().skip(2).rev() {
            if places[id] != 0 {
                node.children.iter().for_each(|&child| places[child as usize] = 1);
                count += 1;
            }
            budget.tick(2)?;
        }
        budget.reserve(2 * count * size_of::<BddNode>())?;
        let mut kept = Vec::with_capacity(count);
        for (id, node) in nodes.iter().enumerate() {
            if id <= TRUE as usize || places[id] != 0 {
                places[id] = kept.len() as u32;
                let [low, high] = node
                    .children
                    .map(|child| BddPointer::from_index(places[child as usize] as usize));
                kept.push(BddNode::mk_node(
                    BddVariable::from_index(node.level as usize),
                    low,
                    high,
                ));
                budget.tick(2 * NODE_WORK)?;
            }
        }
        Ok(Bdd::from_nodes(&kept).expect("children lie on lower levels"))
    }

    /// The id of `node`, or else a free slot and the tag for it.
    #[inline]
    fn probe(&self, node: Node) -> Result<NodeId, (usize, u32)> {
        let [low, high] = node.children;
        let hash = hash(low ^ node.level.rotate_right(14), high) as u32;
        let mask = self.slots.len() as u32 - 1;
        let (mut slot, tag) = (hash & mask, hash & !mask);
        loop {
            match self.slots[slot as usize] {
                FALSE => return Err((slot as usize, tag)),
                entry if entry & !mask == tag && self.get(entry & mask) == node => {
                    return Ok(entry & mask);
                }
                _ => slot = (slot + 1) & mask,
            }
        }
    }

    #[cold]
    fn reindex(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        if self.nodes.len() >= 1 << 29 {
            return Err(Stop::Memory);
        }
        let length = (3 * self.nodes.len()).next_power_of_two();
        self.slots = Vec::new();
        budget.reserve(length * size_of::<NodeId>())?;
        self.slots = vec![FALSE; length];
        for (id, &node) in self.nodes.iter().enumerate().skip(2) {
            let (slot, tag) = self.probe(node).expect_err("nodes are distinct");
            self.slots[slot] = tag | id as NodeId;
            budget.tick(NODE_WORK)?;
        }
        Ok(())
    }
}

impl Node {
    /// What the node `id`, which is `self`, becomes for each value at `level`.
    #[inline]
    pub fn branches(self, id: NodeId, level: u32) -> [NodeId; 2] {
        if self.level == level { self.children } else { [id; 2] }
    }
}

pub fn root(bdd: &Bdd) -> NodeId {
    bdd.root_pointer().to_index() as NodeId
}

/// A node of a finished diagram, whose constants have the same ids as in a table.
#[inline]
pub fn read(bdd: &Bdd, id: NodeId) -> Node {
    let pointer = BddPointer::from_index(id as usize);
    let children = [bdd.low_link_of(pointer), bdd.high_link_of(pointer)];
    Node {
        level: bdd.var_of(pointer).to_index() as u32,
        children: children.map(|child| child.to_index() as NodeId),
    }
}

#[inline]
pub fn hash(first: u32, second: u32) -> usize {
    let product = u128::from(u64::from(first) << 32 | u64::from(second)) * 0x9e37_79b9_7f4a_7c15;
    ((product >> 64) as u64 ^ (product as u64 >> 32)) as usize
}
