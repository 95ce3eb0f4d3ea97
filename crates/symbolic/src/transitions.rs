//! Relations, laid out for taking images.
//!
//! A fork reads a bit and flips it or not, all in one node. A bit without a fork stays as it is,
//! so an image skips whatever a relation leaves alone.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_task::Cost;

use crate::bdd::Bdd;
use crate::encoding::Encoding;
use crate::relation::Relation;
use crate::table::{self, FALSE, NodeId, TRUE, read};

/// A position in [`Transitions::forks`].
pub type ForkId = u32;
/// The empty relation.
pub const NEVER: ForkId = 0;
/// The relation that changes nothing.
pub const IDENTITY: ForkId = 1;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fork {
    pub level: u32,
    /// By the bit's old value, where to go on if it stays.
    pub stay: [ForkId; 2],
    /// And if it flips.
    pub flip: [ForkId; 2],
}

pub struct Transitions {
    pub forks: Vec<Fork>,
    /// The relations of each cost, cheapest first.
    pub by_cost: Vec<(Cost, Vec<ForkId>)>,
}

impl Transitions {
    pub fn new(
        relations: Vec<(Cost, Relation)>,
        encoding: &Encoding,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let end = Fork { level: u32::MAX, stay: [NEVER; 2], flip: [NEVER; 2] };
        let mut transitions = Self { forks: vec![end; 2], by_cost: Vec::new() };
        let mut ids = FxHashMap::default();
        for (cost, Relation { pairs, written }) in relations {
            let mut written: Vec<_> =
                written.iter().flat_map(|&var| encoding.levels(var)).collect();
            written.sort_unstable();
            let (forks, done) = (&mut transitions.forks, vec![None; pairs.size()]);
            let mut translation = Translation { pairs: &pairs, forks, ids: &mut ids, done, budget };
            let root = translation.fork(table::root(&pairs), &written)?;
            match transitions.by_cost.last_mut() {
                Some((last, roots)) if *last == cost => roots.push(root),
                _ => transitions.by_cost.push((cost, vec![root])),
            }
        }
        Ok(transitions)
    }

    /// The relations that cost nothing, if there are any.
    pub fn free(&self) -> Option<&[ForkId]> {
        self.by_cost.first().filter(|(cost, _)| *cost == 0).map(|(_, relations)| &relations[..])
    }
}

struct Translation<'a> {
    pairs: &'a Bdd,
    forks: &'a mut Vec<Fork>,
    ids: &'a mut FxHashMap<Fork, ForkId>,
    done: Vec<Option<ForkId>>,
    budget: &'a mut Budget,
}

impl Translation<'_> {
    /// Translates node `id`, with the levels of the bits that may still flip.
    fn fork(&mut self, id: NodeId, written: &[u32]) -> Result<ForkId, Stop> {
        if id == FALSE || (id == TRUE && written.is_empty()) {
            return Ok(if id == TRUE { IDENTITY } else { NEVER });
        }
        let node = read(self.pairs, id);
        let level = node.level & !1;
        if let Some(&skipped) = written.first().filter(|&&first| first < level) {
            let next = [self.fork(id, &written[1..])?; 2];
            return self.intern(Fork { level: skipped, stay: next, flip: next });
        }
        if let Some(fork) = self.done[id as usize] {
            return Ok(fork);
        }
        let rest = written.strip_prefix(&[level]);
        let mut fork = Fork { level, stay: [NEVER; 2], flip: [NEVER; 2] };
        for (bit, branch) in node.branches(id, level).into_iter().enumerate() {
            let [stay, flip] = read(self.pairs, branch).branches(branch, level + 1);
            fork.stay[bit] = self.fork(stay, rest.unwrap_or(written))?;
            fork.flip[bit] = rest.map_or(Ok(NEVER), |rest| self.fork(flip, rest))?;
        }
        let fork = self.intern(fork)?;
        self.done[id as usize] = Some(fork);
        Ok(fork)
    }

    fn intern(&mut self, fork: Fork) -> Result<ForkId, Stop> {
        self.budget.tick(60)?;
        if fork.stay[0] == fork.stay[1] && fork.flip == [NEVER; 2] {
            return Ok(fork.stay[0]);
        }
        Ok(*self.ids.entry(fork).or_insert_with(|| {
            self.forks.push(fork);
            self.forks.len() as ForkId - 1
        }))
    }
}
