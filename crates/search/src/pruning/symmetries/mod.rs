//! Structural symmetries, for searching one state of each orbit.
//!
//! A symmetry permutes the facts and keeps the variables, operators, costs, axioms, mutex groups
//! and goal, so symmetric states are equally far from the goal. It need not keep the start: **a
//! canonical state may be unreachable**, and a heuristic must be admissible there too.
//!
//! A state is canonical if no generator makes it lexicographically smaller. An orbit may have
//! several such states, which costs time but no plan.

mod colouring;
mod generators;
mod small_groups;
mod structure;

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Layout, Lists, OpId, Space, State, VarId, Variables};

use super::Scratch;
use generators::Moves;
use structure::Structure;

/// Generators of a group of symmetries.
pub struct Symmetries {
    layout: Layout,
    generators: Vec<Generator>,
    /// The generators that move each fact.
    movers: Lists<u32>,
}

/// A symmetry, compiled for the stored variables.
struct Generator {
    moves: Moves,
    /// One for each variable that may change. The first `decisive` settle a comparison.
    transfers: Vec<Transfer>,
    decisive: usize,
    images: Vec<FactId>,
}

/// The image of the fact of `source` belongs to `target`.
#[derive(Clone, Copy)]
struct Transfer {
    source: VarId,
    target: VarId,
    /// Added to a fact of `source`, with wrapping, this gives its place in the images.
    offset: u32,
}

/// The buffers for making a state canonical.
#[derive(Debug, Default)]
pub(super) struct Descent {
    /// One bit for each generator that may make the state smaller. Clear between calls.
    pending: Vec<u64>,
    writes: Vec<FactId>,
}

impl Symmetries {
    /// The symmetries of `space` and `goal` that `allowance` work uncovers, if any.
    pub fn find(
        space: &Space,
        goal: &[FactId],
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Stop> {
        // The structure says nothing of fluents.
        if !space.task.numeric.is_empty() {
            return Ok(None);
        }
        let mut found = Vec::new();
        budget.attempt(allowance, |budget| {
            generators::search(&Structure::new(space, goal, budget)?, &mut found, budget)
        })?;
        if found.is_empty() {
            return Ok(None);
        }
        let variables = &space.task.variables;
        let found = small_groups::complete(found, variables.fact_count(), budget)?;
        let moved = found.iter().zip(0..).flat_map(|(moves, generator)| {
            moves.iter().map(move |(fact, _)| (fact.index(), generator))
        });
        let movers = Lists::grouped(variables.fact_count(), moved);
        let compiled = found.into_iter().map(|moves| Generator::new(moves, variables, budget));
        let generators = compiled.collect::<Result<_, _>>()?;
        Ok(Some(Self { layout: space.layout.clone(), generators, movers }))
    }

    pub fn generator_count(&self) -> usize {
        self.generators.len()
    }

    /// Replaces `packed` by its canonical form.
    pub fn canonicalise(&self, packed: &mut [u64], scratch: &mut Scratch, work: &mut Work) {
        self.descend_fully(packed, &mut scratch.descent, work, |_| {});
    }

    /// The same, but faster, where `child` is what `op` makes of the canonical state `parent`.
    #[inline]
    pub fn canonicalise_successor(
        &self,
        space: &Space,
        parent: &State,
        op: OpId,
        child: &mut [u64],
        scratch: &mut Scratch,
        work: &mut Work,
    ) {
        let pending = self.pending(&mut scratch.descent);
        space.for_each_effect(parent, op, |new| {
            *work += 4;
            self.wake(self.layout.fact(parent, space.task.variables.var(new)), new, pending);
        });
        self.descend(child, &mut scratch.descent, work, |_| {});
    }

    /// The cheapest plan from `start` through states that are symmetric to those of `path`.
    ///
    /// The path begins with the canonical form of `start`. Each further state is the canonical
    /// form of a successor of the one before.
    pub fn unfold(&self, space: &Space, start: &State, path: &[&[u64]]) -> Vec<OpId> {
        let variables = &space.task.variables;
        let mut scratch = Scratch::default();
        // The real fact for which each fact of the present canonical state stands.
        let mut real: Vec<_> = (0..variables.fact_count()).map(FactId::new).collect();
        self.track(&mut start.packed().to_vec(), &mut real);
        let (mut plan, mut state, mut canonical) = (Vec::new(), start.clone(), State::default());
        for step in path.windows(2) {
            space.load(&mut canonical, step[0]);
            let (_, mut child) = cheapest_step(space, &canonical, |op, child| {
                let mut child = child.to_vec();
                self.canonicalise_successor(
                    space,
                    &canonical,
                    op,
                    &mut child,
                    &mut scratch,
                    &mut 0,
                );
                child == step[1]
            });
            self.track(&mut child, &mut real);
            let mut target = vec![0; child.len()];
            for var in variables.basic() {
                self.layout.set(&mut target, real[self.layout.fact(&child, var).index()]);
            }
            let (op, _) = cheapest_step(space, &state, |_, child| child == target);
            space.advance(&mut state, op);
            plan.push(op);
        }
        plan
    }

    /// Makes `packed` canonical, and moves the `labels` of the facts along with them.
    fn track(&self, packed: &mut [u64], labels: &mut [FactId]) {
        self.descend_fully(
            packed,
            &mut Descent::default(),
            &mut 0,
            |Generator { moves, .. }| {
                let moved: Vec<_> =
                    moves.iter().map(|&(from, to)| (labels[from.index()], to)).collect();
                moved.into_iter().for_each(|(label, to)| labels[to.index()] = label);
            },
        );
    }

    fn descend_fully(
        &self,
        packed: &mut [u64],
        descent: &mut Descent,
        work: &mut Work,
        applied: impl FnMut(&Generator),
    ) {
        let (pending, count) = (self.pending(descent), self.generators.len());
        pending.fill(u64::MAX);
        pending[(count - 1) / 64] >>= count.next_multiple_of(64) - count;
        self.descend(packed, descent, work, applied);
    }

    /// Applies the first generator that makes `packed` smaller, for as long as there is one.
    #[inline]
    fn descend(
        &self,
        packed: &mut [u64],
        Descent { pending, writes }: &mut Descent,
        work: &mut Work,
        mut applied: impl FnMut(&Generator),
    ) {
        let layout = &self.layout;
        while let Some((index, word)) = pending.iter_mut().enumerate().find(|(_, w)| **w != 0) {
            let generator = &self.generators[index * 64 + word.trailing_zeros() as usize];
            *word &= *word - 1;
            if !generator.lowers(layout, packed, work) {
                continue;
            }
            for transfer in &generator.transfers {
                let (old, new) = generator.change(transfer, layout, packed);
                if old != new {
                    self.wake(old, new, pending);
                    writes.push(new);
                }
            }
            *work += (5 + 2 * generator.transfers.len() + 4 * writes.len()) as Work;
            writes.drain(..).for_each(|fact| layout.set(packed, fact));
            applied(generator);
        }
    }

    #[inline]
    fn pending<'a>(&self, descent: &'a mut Descent) -> &'a mut [u64] {
        descent.pending.resize(self.generators.len().div_ceil(64), 0);
        &mut descent.pending
    }

    /// When `new` replaces `old`, only a generator that moves one of them can change its verdict.
    #[inline]
    fn wake(&self, old: FactId, new: FactId, pending: &mut [u64]) {
        for fact in [old, new] {
            for &generator in &self.movers[fact] {
                pending[generator as usize / 64] |= 1 << (generator % 64);
            }
        }
    }
}

impl Generator {
    fn new(moves: Moves, variables: &Variables, budget: &mut Budget) -> Result<Self, Stop> {
        let map: FxHashMap<_, _> = moves.iter().copied().collect();
        let image = |fact| map.get(&fact).copied().unwrap_or(fact);
        let pairs = moves.iter().map(|&(from, to)| (variables.var(to), variables.var(from)));
        let mut pairs: Vec<_> = pairs.filter(|&(var, _)| variables.layer(var).is_none()).collect();
        // If a swap leaves the first of two variables as it was, it does so with the second.
        let is_swap = moves.iter().all(|&(from, to)| image(to) == from);
        let is_mirror = |&(target, source): &(VarId, VarId)| is_swap && source < target;
        pairs.sort_unstable_by_key(|pair| (is_mirror(pair), *pair));
        pairs.dedup();

        let (mut transfers, mut images) = (Vec::new(), Vec::new());
        for &(target, source) in &pairs {
            let offset = (images.len() as u32).wrapping_sub(variables.fact(source, 0).raw());
            transfers.push(Transfer { source, target, offset });
            images.extend(variables.facts(source).map(image));
        }
        budget.tick((40 * moves.len() + 5 * images.len()) as Work)?;
        let decisive = pairs.partition_point(|pair| !is_mirror(pair));
        Ok(Self { moves, transfers, decisive, images })
    }

    /// Whether the image of `packed` is lexicographically smaller.
    #[inline]
    fn lowers(&self, layout: &Layout, packed: &[u64], work: &mut Work) -> bool {
        *work += 4;
        for transfer in &self.transfers[..self.decisive] {
            *work += 2;
            let (old, new) = self.change(transfer, layout, packed);
            if old != new {
                return new < old;
            }
        }
        false
    }

    /// The fact of the transfer's target in `packed`, and in its image.
    #[inline]
    fn change(&self, transfer: &Transfer, layout: &Layout, packed: &[u64]) -> (FactId, FactId) {
        let place = layout.fact(packed, transfer.source).raw().wrapping_add(transfer.offset);
        (layout.fact(packed, transfer.target), self.images[place as usize])
    }
}

/// The cheapest operator from `state` whose packed successor is wanted, with that successor.
fn cheapest_step(
    space: &Space,
    state: &State,
    mut is_wanted: impl FnMut(OpId, &[u64]) -> bool,
) -> (OpId, Vec<u64>) {
    let mut ops = Vec::new();
    space.applicable(state, &mut ops);
    ops.sort_unstable_by_key(|&op| (space.cost(state, op), op));
    let step = ops.into_iter().find_map(|op| {
        let mut child = state.packed().to_vec();
        space.apply(state, op, &mut child);
        is_wanted(op, &child).then_some((op, child))
    });
    step.expect("symmetric states have symmetric successors")
}
