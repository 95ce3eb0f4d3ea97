//! Finds the first rule whose literals all hold.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;

use super::player::AtomId;

/// An atom and the value that it must have.
pub type Test = (AtomId, bool);

/// The rules' conditions, with common beginnings shared. The root is first.
pub struct Trie(Vec<Branch>);

struct Branch {
    /// The first rule that needs nothing more.
    ends: Option<usize>,
    /// In ascending order of the first rule below each.
    children: Vec<Child>,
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
        let mut branches = vec![Branch { ends: None, children: Vec::new() }];
        let mut known = FxHashMap::default();
        for (rule, tests) in conditions.iter_mut().enumerate() {
            tests.sort_by_cached_key(|&test @ (atom, value)| {
                (!value || initial[atom as usize], mentions[&test], test)
            });
            let end = tests.iter().fold(0, |at: usize, &test| {
                *known.entry((at, test)).or_insert_with(|| {
                    let branch = branches.len();
                    branches[at].children.push(Child { test, first_rule: rule, branch });
                    branches.push(Branch { ends: None, children: Vec::new() });
                    branch
                })
            });
            branches[end].ends.get_or_insert(rule);
        }
        Self(branches)
    }

    /// The answer is the same in every state that agrees on the atoms passed to `holds`.
    pub fn first(&self, mut holds: impl FnMut(AtomId) -> bool) -> Option<usize> {
        let mut best = self.0[0].ends;
        let mut pending = vec![self.0[0].children.iter()];
        while let Some(children) = pending.last_mut() {
            let is_earlier = |child: &&Child| best.is_none_or(|best| child.first_rule < best);
            match children.take_while(is_earlier).find(|child| holds(child.test.0) == child.test.1)
            {
                Some(child) => {
                    let branch = &self.0[child.branch];
                    best = best.into_iter().chain(branch.ends).min();
                    pending.push(branch.children.iter());
                }
                None => drop(pending.pop()),
            }
        }
        best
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
                assert_eq!(trie.first(holds), conditions.iter().position(matches));
            }
        }
    }
}
