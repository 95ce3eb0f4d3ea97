//! Finds sparse symmetries by singling out facts in two colourings side by side.
//!
//! Facts are singled out in order until no choice is left. Then the choices are undone, last first,
//! and each fact is tried against the others of its colour. All earlier facts are fixed at that
//! point, so interchangeable objects yield the swaps of neighbours, which are enough to sort them.
//! The search never backtracks, so it may miss a symmetry.

use petgraph::unionfind::UnionFind;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::FactId;

use super::colouring::Colouring;
use super::structure::{Structure, Verifier};

/// The facts that a permutation moves, each with its image.
pub(super) type Moves = Vec<(FactId, FactId)>;

/// Adds verified symmetries to `found`, which keeps them if the budget runs out.
pub(super) fn search(
    structure: &Structure,
    found: &mut Vec<Moves>,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let mut left = Colouring::new(structure, budget)?;
    let mut choices = Vec::new();
    // A symmetry that fixes every fact that operators set cannot merge many states.
    for fact in structure.produced.ones().map(FactId::new) {
        if !left.is_alone(fact) {
            choices.push((fact, left.mark(), left.single_out(fact, budget)?));
        }
    }
    if choices.is_empty() {
        return Ok(());
    }
    let mut pair = Pair { right: left.clone(), left, verifier: Verifier::new(structure, budget)? };
    let mut orbits = UnionFind::<usize>::new(structure.fact_count());
    for (fact, before, trace) in choices.into_iter().rev() {
        let after = pair.left.mark();
        pair.right.undo(before);
        let colour = pair.right.colour(fact);
        budget.tick((structure.fact_count() - fact.index()) as Work)?;
        for image in (fact.index() + 1..structure.fact_count()).map(FactId::new) {
            if pair.right.colour(image) != colour || orbits.equiv(fact.index(), image.index()) {
                continue;
            }
            if pair.right.single_out(image, budget)? == trace
                && let Some(moves) = pair.complete(before, budget)?
            {
                for (from, to) in &moves {
                    orbits.union(from.index(), to.index());
                }
                found.push(moves);
            }
            pair.left.undo(after);
            pair.right.undo(before);
        }
        pair.left.undo(before);
    }
    Ok(())
}

/// Stands for the permutations that take each colour on the left to that colour on the right.
struct Pair<'a> {
    left: Colouring<'a>,
    right: Colouring<'a>,
    verifier: Verifier<'a>,
}

impl Pair<'_> {
    /// Narrows the colourings, which were equal at `mark`, until they suggest a symmetry.
    fn complete(&mut self, mark: usize, budget: &mut Budget) -> Result<Option<Moves>, Stop> {
        loop {
            let moves = self.guess(mark);
            budget.tick(200 + 60 * moves.len() as Work)?;
            if self.verifier.accepts(&moves, budget)? {
                return Ok(Some(moves));
            }
            if !self.narrow(&moves, budget)? {
                return Ok(None);
            }
        }
    }

    /// Fixes each fact that has one colour on both sides, and pairs the others in order.
    fn guess(&self, mark: usize) -> Moves {
        let Self { left, right, .. } = self;
        let changed = left.changed(mark).chain(right.changed(mark));
        let mut sources: Vec<_> = changed.filter(|&f| left.colour(f) != right.colour(f)).collect();
        sources.sort_unstable_by_key(|&fact| (left.colour(fact), fact));
        sources.dedup();
        let mut images = sources.clone();
        images.sort_unstable_by_key(|&fact| (right.colour(fact), fact));
        sources.into_iter().zip(images).collect()
    }

    /// Settles the image of one more of the moved facts, if there is one to settle.
    fn narrow(&mut self, moves: &Moves, budget: &mut Budget) -> Result<bool, Stop> {
        let Self { left, right, .. } = self;
        // Sending a settled image back to its source leads to swaps, which sort states best.
        let settled = moves.iter().filter(|&&(from, _)| left.is_alone(from));
        let mut options = settled.map(|&(from, to)| (to, from)).chain(moves.iter().copied());
        let is_open =
            |&(from, to): &_| !left.is_alone(from) && left.colour(from) == right.colour(to);
        let Some((fact, favourite)) = options.find(is_open) else { return Ok(false) };

        let (colour, mark) = (left.colour(fact), right.mark());
        let trace = left.single_out(fact, budget)?;
        let others = moves.iter().map(|&(_, to)| to).filter(|&to| to != favourite);
        for image in std::iter::once(favourite).chain(others) {
            if right.colour(image) == colour && !right.is_alone(image) {
                if right.single_out(image, budget)? == trace {
                    return Ok(true);
                }
                right.undo(mark);
            }
        }
        Ok(false)
    }
}
