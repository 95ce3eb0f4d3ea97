//! Lays out a directed graph in layers, in the manner of Sugiyama, Tagawa and Toda.
//!
//! Nodes lie in the even layers. An edge has a slot in each layer that it crosses, and its label
//! takes the middle one, so nothing overlaps. The graph runs down the page.

use itertools::Itertools;
use petgraph::graph::DiGraph;
use petgraph::visit::DfsPostOrder;

/// A point or a size: across the layers' width, and then down.
pub type Pair = [f64; 2];

const LAYER_GAP: f64 = 20.0;
/// The room on each side of a node, and of an edge.
const NODE_CLEARANCE: f64 = 11.0;
const EDGE_CLEARANCE: f64 = 7.0;
const ORDERING_SWEEPS: usize = 8;
const PLACING_SWEEPS: usize = 24;

/// The sides of a slot.
const ABOVE: usize = 0;
const BELOW: usize = 1;

/// The top left corner is at the origin.
pub struct Layout {
    pub size: Pair,
    pub centres: Vec<Pair>,
    /// For each edge, an odd number of points between its ends. The label goes on the middle one.
    pub routes: Vec<Vec<Pair>>,
}

/// A node, or the passage of an edge through a layer.
struct Slot {
    layer: usize,
    size: Pair,
    is_node: bool,
    /// Those above, and those below.
    neighbours: [Vec<usize>; 2],
    /// Its rank within the layer at first, and later the position of its centre.
    x: f64,
}

struct Layers {
    slots: Vec<Slot>,
    /// The slots of each layer, from the left.
    rows: Vec<Vec<usize>>,
}

/// Lays out nodes of these `sizes`, and edges with the sizes of their labels. None may be a loop.
/// A tree has no crossings, and its siblings stand in the order of their edges.
pub fn layout(sizes: &[Pair], edges: &[(usize, usize, Pair)]) -> Layout {
    let levels = levels(sizes.len(), edges);
    let mut layers = Layers { slots: Vec::new(), rows: Vec::new() };
    sizes.iter().zip(&levels).for_each(|(&size, level)| _ = layers.add(2 * level, size, true));
    let chains = edges.iter().map(|&(from, to, label)| layers.join(from, to, label)).collect_vec();
    layers.order();
    let width = layers.place();

    let (mut middles, mut height) = (Vec::new(), -LAYER_GAP);
    for row in &layers.rows {
        let tallest = row.iter().map(|&slot| layers.slots[slot].size[1]).fold(0.0, f64::max);
        middles.push(height + LAYER_GAP + tallest / 2.0);
        height += LAYER_GAP + tallest;
    }
    let centre = |slot: usize| [layers.slots[slot].x, middles[layers.slots[slot].layer]];
    Layout {
        size: [width, height.max(0.0)],
        centres: (0..sizes.len()).map(centre).collect(),
        routes: chains.into_iter().map(|chain| chain.into_iter().map(centre).collect()).collect(),
    }
}

/// The longest path to each node, once the edges that close a cycle are turned round.
fn levels(count: usize, edges: &[(usize, usize, Pair)]) -> Vec<usize> {
    let mut graph = DiGraph::<(), (), usize>::with_capacity(count, edges.len());
    let nodes = (0..count).map(|_| graph.add_node(())).collect_vec();
    graph.extend_with_edges(edges.iter().map(|&(from, to, _)| (from, to)));
    let (mut search, mut finished) = (DfsPostOrder::empty(&graph), Vec::new());
    for root in nodes {
        search.move_to(root);
        finished.extend(std::iter::from_fn(|| search.next(&graph)));
    }
    let mut levels = vec![None; count];
    for node in finished.into_iter().rev() {
        let earlier = graph.neighbors_undirected(node).filter_map(|other| levels[other.index()]);
        levels[node.index()] = Some(earlier.max().map_or(0, |level: usize| level + 1));
    }
    levels.into_iter().flatten().collect()
}

impl Layers {
    fn add(&mut self, layer: usize, size: Pair, is_node: bool) -> usize {
        self.rows.resize_with(self.rows.len().max(layer + 1), Vec::new);
        self.slots.push(Slot { layer, size, is_node, neighbours: Default::default(), x: 0.0 });
        self.slots.len() - 1
    }

    /// Adds the slots of an edge, and returns them in its direction.
    fn join(&mut self, from: usize, to: usize, label: Pair) -> Vec<usize> {
        let [top, bottom] = [from, to].map(|node| self.slots[node].layer);
        if top > bottom {
            return self.join(to, from, label).into_iter().rev().collect();
        }
        let size = |layer| if layer == top.midpoint(bottom) { label } else { [0.0; 2] };
        let chain = (top + 1..bottom).map(|at| self.add(at, size(at), false)).collect_vec();
        for (&upper, &lower) in [from].iter().chain(&chain).chain([&to]).tuple_windows() {
            self.slots[upper].neighbours[BELOW].push(lower);
            self.slots[lower].neighbours[ABOVE].push(upper);
        }
        chain
    }

    /// Fills the rows depth first, and then sorts them by barycentres for fewer crossings.
    fn order(&mut self) {
        let mut is_met = vec![false; self.slots.len()];
        let mut pending = self.slots.iter().positions(|slot| slot.layer == 0).rev().collect_vec();
        while let Some(slot) = pending.pop() {
            if !std::mem::replace(&mut is_met[slot], true) {
                let Slot { layer, neighbours, x, .. } = &mut self.slots[slot];
                *x = self.rows[*layer].len() as f64;
                self.rows[*layer].push(slot);
                pending.extend(neighbours[BELOW].iter().rev());
            }
        }
        let mut best = (self.crossings(), self.rows.clone());
        for (round, side) in [ABOVE, BELOW].into_iter().cycle().take(ORDERING_SWEEPS).enumerate() {
            if best.0 == 0 {
                break;
            }
            for layer in self.sweep(side) {
                let mut row = std::mem::take(&mut self.rows[layer]);
                // Ties between nodes that always fell one way would keep some crossings for ever.
                if round % 4 >= 2 && layer % 2 == 0 {
                    row.reverse();
                }
                row.sort_by_cached_key(|&slot| (16.0 * self.pull(slot, &[side]).0).round() as u64);
                row.iter().enumerate().for_each(|(rank, &slot)| self.slots[slot].x = rank as f64);
                self.rows[layer] = row;
            }
            let crossings = self.crossings();
            if crossings < best.0 {
                best = (crossings, self.rows.clone());
            }
        }
        self.rows = best.1;
    }

    fn crossings(&self) -> usize {
        let ends = |&slot: &usize| {
            let Slot { x, neighbours, .. } = &self.slots[slot];
            neighbours[BELOW].iter().map(move |&lower| (x, self.slots[lower].x))
        };
        let count = |row: &Vec<usize>| {
            let pairs = row.iter().flat_map(ends).tuple_combinations();
            pairs.filter(|(a, b)| a.0 < b.0 && a.1 > b.1).count()
        };
        self.rows.iter().map(count).sum()
    }

    /// Moves each slot towards its neighbours, and returns the width of the whole.
    fn place(&mut self) -> f64 {
        self.slots.iter_mut().for_each(|slot| slot.x = 0.0);
        for (round, side) in [ABOVE, BELOW].into_iter().cycle().take(PLACING_SWEEPS).enumerate() {
            // A pull from one side carries far in one sweep, and one from both straightens edges.
            let sides = if round < PLACING_SWEEPS / 2 { &[side][..] } else { &[ABOVE, BELOW] };
            self.sweep(side).for_each(|layer| self.settle(layer, sides));
        }
        let borders = self.slots.iter().flat_map(|it| [-0.5, 0.5].map(|k| it.x + k * it.size[0]));
        let (left, right) = borders.minmax().into_option().unwrap_or_default();
        self.slots.iter_mut().for_each(|slot| slot.x -= left);
        right - left
    }

    /// Places a row with the least squared distance from where it is pulled. Slots that would
    /// overlap pool into a block, which moves as one.
    fn settle(&mut self, layer: usize, sides: &[usize]) {
        // Each block has its shift from the tightly packed row, its weight and its length.
        let (mut blocks, mut packed) = (Vec::<(f64, f64, usize)>::new(), 0.0);
        for &slot in &self.rows[layer] {
            let ((goal, mut weight), reach) = (self.pull(slot, sides), self.slots[slot].reach());
            self.slots[slot].x = packed + reach;
            let (mut shift, mut length) = (goal - packed - reach, 1);
            while let Some(left) = blocks.pop_if(|left| left.0 > shift) {
                shift = (left.0 * left.1 + shift * weight) / (left.1 + weight);
                (weight, length) = (weight + left.1, length + left.2);
            }
            blocks.push((shift, weight, length));
            packed += 2.0 * reach;
        }
        let shifts = blocks.iter().flat_map(|&(shift, _, n)| std::iter::repeat_n(shift, n));
        self.rows[layer].iter().zip(shifts).for_each(|(&slot, shift)| self.slots[slot].x += shift);
    }

    /// The barycentre of the neighbours of `slot` on these `sides`, and their weight.
    fn pull(&self, slot: usize, sides: &[usize]) -> (f64, f64) {
        // With no neighbours it stays, but gives way to any other slot.
        let (slot, inertia) = (&self.slots[slot], 1e-3);
        let (mut moment, mut total) = (slot.x * inertia, inertia);
        for &side in sides {
            for other in slot.neighbours[side].iter().map(|&other| &self.slots[other]) {
                // An edge had better fan out as it leaves a node, and then run straight.
                let upper = if side == ABOVE { other } else { slot };
                let weight = if upper.is_node { 1.0 } else { 6.0 };
                (moment, total) = (moment + weight * other.x, total + weight);
            }
        }
        (moment / total, total)
    }

    /// The layers, starting from `side`.
    fn sweep(&self, side: usize) -> impl Iterator<Item = usize> + use<> {
        let count = self.rows.len();
        (0..count).map(move |layer| if side == ABOVE { layer } else { count - 1 - layer })
    }
}

impl Slot {
    /// How much room it takes on each side of its centre.
    fn reach(&self) -> f64 {
        self.size[0] / 2.0 + if self.is_node { NODE_CLEARANCE } else { EDGE_CLEARANCE }
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    /// Lays out `pairs` with random sizes, and checks that all boxes are inside and apart.
    fn checked(count: usize, pairs: &[(usize, usize)], random: &mut Rng) -> Layout {
        let mut size = || [random.u8(..).into(), random.u8(..).into()];
        let sizes = (0..count).map(|_| size()).collect_vec();
        let edges = pairs.iter().map(|&(from, to)| (from, to, size())).collect_vec();
        let laid = layout(&sizes, &edges);
        let labels = laid.routes.iter().zip(&edges).map(|(way, it)| (way[way.len() / 2], it.2));
        let boxes = laid.centres.iter().copied().zip(sizes).chain(labels).collect_vec();
        for ((at, size), axis) in boxes.iter().cartesian_product(0..2) {
            let room = at[axis].min(laid.size[axis] - at[axis]);
            assert!(room + 1e-6 >= size[axis] / 2.0, "{pairs:?}");
        }
        for (a, b) in boxes.iter().tuple_combinations() {
            let apart = |axis: usize| (a.0[axis] - b.0[axis]).abs() > a.1[axis].midpoint(b.1[axis]);
            assert!(apart(0) || apart(1), "{pairs:?}");
        }
        laid
    }

    #[test]
    fn edges_run_from_end_to_end_and_down_unless_there_is_a_cycle() {
        let random = &mut Rng::with_seed(1);
        for round in 0..200 {
            let (count, is_acyclic) = (random.usize(1..14), round % 2 == 0);
            let pairs = (0..round / 8).map(|_| (random.usize(..count), random.usize(..count)));
            let pairs = pairs.filter(|(a, b)| a > b || a < b && !is_acyclic).collect_vec();
            let Layout { centres, routes, .. } = checked(count, &pairs, random);
            for (&(from, to), route) in pairs.iter().zip(routes) {
                let points = [centres[from]].into_iter().chain(route).chain([centres[to]]);
                let heights = points.map(|point| point[1]).collect_vec();
                assert!(heights.is_sorted() || !is_acyclic && heights.iter().rev().is_sorted());
            }
        }
    }

    #[test]
    fn a_tree_has_no_crossings_and_keeps_siblings_in_order() {
        let random = &mut Rng::with_seed(2);
        for count in 1..60 {
            let pairs = (1..count).map(|child| (random.usize(..child), child)).collect_vec();
            let at = checked(count, &pairs, random).centres;
            for (a, b) in pairs.iter().tuple_combinations() {
                let is_left = a.0 == b.0 || at[a.0][0] < at[b.0][0];
                assert!(at[a.1][1] != at[b.1][1] || is_left == (at[a.1][0] < at[b.1][0]));
            }
        }
    }

    #[test]
    fn crossings_are_undone() {
        let at = checked(5, &[(0, 3), (0, 4), (1, 3), (2, 4)], &mut Rng::with_seed(3)).centres;
        assert_eq!(at[1][0] < at[0][0], at[0][0] < at[2][0]);
    }
}
