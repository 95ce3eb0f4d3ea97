//! Lists all the elements of small groups.
//!
//! Swaps of neighbours can sort objects, but the few generators of a board's rotations soon get
//! stuck. With every element to choose from, each orbit has one canonical state.

use indexmap::IndexSet;
use itertools::Itertools;
use petgraph::unionfind::UnionFind;
use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop, Work};

use super::generators::Moves;

/// Enough for the symmetries of a cube.
const MAX_ORDER: usize = 48;

/// Splits the generators into sets that move different facts, and completes the small sets.
pub(super) fn complete(
    generators: Vec<Moves>,
    fact_count: usize,
    budget: &mut Budget,
) -> Result<Vec<Moves>, Stop> {
    let mut linked = UnionFind::<usize>::new(fact_count);
    for moves in &generators {
        for (fact, _) in moves {
            linked.union(moves[0].0.index(), fact.index());
        }
    }
    let key = |moves: &Moves| linked.find(moves[0].0.index());
    let mut all = Vec::new();
    for (_, set) in &generators.into_iter().sorted_by_key(key).chunk_by(key) {
        let set: Vec<_> = set.collect();
        all.extend(elements(&set, budget)?.unwrap_or(set));
    }
    Ok(all)
}

/// All products of `generators` but the identity, unless they are too many or of little use.
fn elements(generators: &[Moves], budget: &mut Budget) -> Result<Option<Vec<Moves>>, Stop> {
    let facts: IndexSet<_, FxBuildHasher> = generators.iter().flatten().map(|m| m.0).collect();
    // Swaps within three or more objects leave much alone, and sort well as they are.
    if generators.iter().any(|moves| 4 * moves.len() < 3 * facts.len()) {
        return Ok(None);
    }
    let place = |fact| facts.get_index_of(fact).expect("an image is moved too");
    let tables: Vec<Vec<_>> = generators
        .iter()
        .map(|moves| moves.iter().map(|(from, to)| (place(from), place(to))).collect())
        .collect();
    let identity: Vec<_> = facts.iter().copied().collect();
    let mut group = IndexSet::<_, FxBuildHasher>::from_iter([identity]);
    for next in 0..MAX_ORDER {
        for table in &tables {
            budget.tick(100 + 2 * facts.len() as Work)?;
            let mut product = group[next].clone();
            table.iter().for_each(|&(from, to)| product[from] = group[next][to]);
            group.insert(product);
        }
        if group.len() == next + 1 {
            let moves =
                |images| facts.iter().copied().zip(images).filter(|(a, b)| a != b).collect();
            return Ok(Some(group.into_iter().skip(1).map(moves).collect()));
        }
    }
    Ok(None)
}
