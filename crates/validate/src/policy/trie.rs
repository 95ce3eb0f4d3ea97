//! Finds the first rule whose literals all hold.

use std::collections::BTreeSet;

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::player::AtomId;

/// With more children than this for one predicate, a branch looks them up instead of trying each.
const WIDE: usize = 256;

/// An atom and the value that it must have.
pub type Test = (AtomId, bool);

/// The rules' conditions, with common beginnings shared. The root is first.
pub struct Trie(Vec<Branch>);

#[derive(Default)]
struct Branch {
    /// The first rule that needs nothing more.
    ends: Option<usize>,
    /// In ascending order of the first rule below each.
    children: Vec<Child>,
    /// Further children, each under an atom that must have become true.
    indexed: FxHashMap<AtomId, Child>,
}

struct Child {
    test: Test,
    first_rule: usize,
    branch: usize,
}

impl Trie {
    /// Tests that are likely to fail go first: atoms that are wanted but start false, and then
    /// those that few rules mention. That saves time, and lets more states be lumped.
    pub fn new(mut conditions: Vec<Vec<Test>>, initial: &FixedBitSet) -> Self {
        let mut mentions = FxHashMap::<Test, u32>::default();
        conditions.iter().flatten().for_each(|&test| *mentions.entry(test).or_default() += 1);
        let mut branches = vec![Branch::default()];
        let mut known = FxHashMap::default();
        for (rule, tests) in conditions.iter_mut().enumerate() {
            tests.sort_by_cached_key(|&test @ (atom, value)| {
                (!value || initial[atom as usize], mentions[&test], test)
            });
            let end = tests.iter().fold(0, |at: usize, &test| {
                *known.entry((at, test)).or_insert_with(|| {
                    let branch = branches.len();
                    branches[at].children.push(Child { test, first_rule: rule, branch });
                    branches.push(Branch::default());
                    branch
                })
            });
            branches[end].ends.get_or_insert(rule);
        }
        Self(branches)
    }

    /// Indexes the wide branches, and returns the predicates concerned. `predicate` knows those of
    /// the atoms that are true just if they have flipped.
    pub fn index(&mut self, predicate: impl Fn(AtomId) -> Option<usize>) -> FixedBitSet {
        let group = |child: &Child| predicate(child.test.0).filter(|_| child.test.1);
        let mut predicates = FixedBitSet::new();
        for branch in self.0.iter_mut().filter(|branch| branch.children.len() > WIDE) {
            let sizes = branch.children.iter().filter_map(group).counts();
            let is_wide = |child: &mut Child| group(child).is_some_and(|it| sizes[&it] > WIDE);
            for child in branch.children.extract_if(.., is_wide) {
                predicates.extend(group(&child));
                branch.indexed.insert(child.test.0, child);
            }
        }
        predicates
    }

    /// The answer is the same in every state that agrees on the atoms passed to `holds`, and on the
    /// predicates of the index.
    pub fn first(
        &self,
        flips: &BTreeSet<AtomId>,
        mut holds: impl FnMut(AtomId) -> bool,
    ) -> Option<usize> {
        let (mut best, mut pending, mut entered) = (None, Vec::new(), Some(&self.0[0]));
        loop {
            if let Some(Branch { ends, children, indexed }) = entered {
                best = best.into_iter().chain(*ends).min();
                pending.push(children.iter());
                if !indexed.is_empty() {
                    let found = flips.iter().filter_map(|atom| indexed.get(atom));
                    pending.extend(found.map(|child| std::slice::from_ref(child).iter()));
                }
            }
            let Some(children) = pending.last_mut() else { return best };
            let is_earlier = |child: &&Child| best.is_none_or(|best| child.first_rule < best);
            let passes = |child: &&Child| holds(child.test.0) == child.test.1;
            entered = children.take_while(is_earlier).find(passes).map(|it| &self.0[it.branch]);
            pending.pop_if(|_| entered.is_none());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_trie_agrees_with_a_scan() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let mut condition =
                |_| (0..random.usize(0..5)).map(|_| (random.u32(0..5), random.bool())).collect();
            let conditions: Vec<Vec<Test>> = (0..8).map(&mut condition).collect();
            let trie = Trie::new(conditions.clone(), &[1, 4].into_iter().collect());
            for state in 0..32_u32 {
                let holds = |atom: AtomId| state >> atom & 1 == 1;
                let matches = |tests: &Vec<Test>| tests.iter().all(|&(a, value)| holds(a) == value);
                assert_eq!(
                    trie.first(&BTreeSet::new(), holds),
                    conditions.iter().position(matches)
                );
            }
        }
    }

    #[test]
    fn an_index_gives_the_answer_of_a_scan_in_a_few_tests() {
        let random = &mut fastrand::Rng::with_seed(2);
        let mut condition =
            |_| vec![(random.u32(4..1000), true), (random.u32(0..4), random.bool())];
        let conditions: Vec<Vec<Test>> = (0..2000).map(&mut condition).collect();
        let mut trie = Trie::new(conditions.clone(), &FixedBitSet::with_capacity(1000));
        assert!(trie.index(|atom| Some(usize::from(atom >= 4))).ones().eq([1]));
        for _ in 0..500 {
            let flips = BTreeSet::from([4, 1000, 1000, 1000].map(|end| random.u32(0..end)));
            let mut tests = 0;
            let first = trie.first(&flips, |atom| {
                tests += 1;
                flips.contains(&atom)
            });
            let holds = |&(atom, value): &Test| flips.contains(&atom) == value;
            assert_eq!(first, conditions.iter().position(|it| it.iter().all(holds)));
            assert!(tests < 30, "{tests}");
        }
    }
}
