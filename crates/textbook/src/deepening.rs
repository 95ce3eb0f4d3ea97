//! Iterative deepening (Korf 1985): depth-first search with a limit of 0 steps, then 1, then 2.
//!
//! It keeps one path with its siblings, and a table of bounded size that cuts off states already
//! reached in as few steps. Once the table is full, it still avoids the states on the path.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_search::forward::{self, Graph, Stack};
use shakey_search::{Answer, Instance, Note, PathEnd};
use shakey_task::{OpId, PathCost, State};

/// The size of the table: about 16 MB.
const TABLE_WORDS: usize = 1 << 21;

/// Finds a shortest plan.
pub fn search(instance: &Instance, budget: &mut Budget) -> Answer {
    search_with(instance, TABLE_WORDS / (instance.start.packed().len() + 5), budget)
}

fn search_with(instance: &Instance, capacity: usize, budget: &mut Budget) -> Answer {
    let mut paths = Paths {
        instance,
        limit: 0,
        has_cut_off: false,
        capacity,
        depths: FxHashMap::default(),
        path: Vec::new(),
        state: State::default(),
        ops: Vec::new(),
    };
    loop {
        instance.note(|| Note::Restart(Some(shakey_search::Limit::Depth(paths.limit))));
        let known = paths.depths.len();
        if forward::search(&mut paths, &mut Stack::default(), budget)?.is_some() {
            return Ok(Some(paths.path.iter().filter_map(|node| node.op).collect()));
        }
        // If one more step led to no more states, neither will any further ones.
        if !paths.has_cut_off || (paths.depths.len() == known && known < capacity) {
            return Ok(None);
        }
        paths.limit += 1;
    }
}

#[derive(Clone)]
struct Node {
    /// The packed state, then the cost of the path if there is a bound, and otherwise 0.
    key: Box<[u64]>,
    op: Option<OpId>,
    depth: usize,
    g: PathCost,
}

impl Node {
    fn packed(&self) -> &[u64] {
        &self.key[..self.key.len() - 1]
    }

    fn after<'a>(&'a self, parent: Option<&'a Self>) -> PathEnd<'a> {
        PathEnd { state: self.packed(), parent: parent.map(Self::packed), g: self.g }
    }
}

struct Paths<'a> {
    instance: &'a Instance<'a>,
    limit: usize,
    has_cut_off: bool,
    capacity: usize,
    depths: FxHashMap<Box<[u64]>, usize>,
    /// From the root to the node last taken, whose state is `state`.
    path: Vec<Node>,
    state: State,
    ops: Vec<OpId>,
}

impl Paths<'_> {
    fn is_worth_a_visit(&mut self, key: &[u64], depth: usize) -> bool {
        if let Some(known) = self.depths.get_mut(key) {
            return depth < std::mem::replace(known, depth.min(*known));
        }
        if self.depths.len() < self.capacity {
            self.depths.insert(key.into(), depth);
            return true;
        }
        self.path.iter().all(|node| *node.key != *key)
    }
}

impl Graph for Paths<'_> {
    type Node = Node;

    fn root(&mut self, _: &mut Budget) -> Result<Node, Stop> {
        let key: Box<[u64]> = [self.instance.start.packed(), &[0]].concat().into();
        self.depths.clear();
        self.depths.insert(key.clone(), 0);
        self.has_cut_off = false;
        Ok(Node { key, op: None, depth: 0, g: 0 })
    }

    fn is_goal(&mut self, node: &Node, _: &mut Budget) -> Result<bool, Stop> {
        self.path.truncate(node.depth);
        self.instance.note(|| Note::Taken(node.after(self.path.last())));
        self.path.push(node.clone());
        self.instance.space.load(&mut self.state, node.packed());
        Ok(self.instance.is_goal(&self.state) && self.instance.is_within_bound(node.g))
    }

    fn is_leaf(&mut self, node: &Node) -> bool {
        self.has_cut_off |= node.depth == self.limit;
        node.depth == self.limit
    }

    fn expand(
        &mut self,
        node: &Node,
        children: &mut Vec<Node>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (instance, space) = (self.instance, self.instance.space);
        space.applicable(&self.state, &mut self.ops);
        self.ops.sort_unstable();
        let (mut key, depth) = (node.key.clone(), node.depth + 1);
        for index in 0..self.ops.len() {
            let op = self.ops[index];
            let g = node.g + PathCost::from(space.cost(&self.state, op));
            key.copy_from_slice(&node.key);
            space.apply(&self.state, op, &mut key);
            key[node.packed().len()] = instance.bound.map_or(0, |_| g);
            if instance.is_within_bound(g) && self.is_worth_a_visit(&key, depth) {
                let child = Node { key: key.clone(), op: Some(op), depth, g };
                instance.note(|| Note::queued(child.after(Some(node))));
                children.push(child);
            }
        }
        budget.counts.generated += self.ops.len() as u64;
        budget.tick(self.ops.len() as Work * (50 + space.apply_work() + space.load_work()))
    }
}

#[cfg(test)]
mod tests {
    use shakey_ground::{Scope, ground};
    use shakey_task::Space;
    use shakey_testkit::{Features, Interpreter, random_task};

    use super::*;

    #[test]
    fn a_full_table_changes_no_answer() {
        let mut compared = 0;
        for seed in 0..100 {
            let task = random_task(seed, Features::random(seed));
            let truth = Interpreter::new(&task.model).explore();
            if truth.states.len() <= 12 {
                let budget = &mut Budget::default();
                let grounding = ground(&task.model, Scope::OneShot, budget).unwrap();
                let space = Space::new(&grounding.task, budget).unwrap();
                let plan = search_with(&Instance::new(&space, &grounding.query), 3, budget);
                assert_eq!(plan.unwrap().map(|plan| plan.len()), truth.shortest_length(), "{task}");
                compared += 1;
            }
        }
        assert!(compared >= 10);
    }
}
