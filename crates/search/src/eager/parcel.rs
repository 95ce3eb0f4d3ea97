//! The part of an expansion that only reads the registry, and so can run on any thread.

use shakey_budget::Work;
use shakey_heuristics::Evaluator;
use shakey_task::{OpId, PathCost, State};

use super::{Narrow, Search};
use crate::pruning::Scratch;
use crate::registry::{StateId, hash};

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Worker<'a> {
    pub(super) evaluator: Option<Box<dyn Evaluator + 'a>>,
    pub(super) state: State,
    ops: Vec<OpId>,
    scratch: Scratch,
}

impl<'a> Worker<'a> {
    pub(super) fn new(evaluator: Option<Box<dyn Evaluator + 'a>>) -> Self {
        Self { evaluator, ..Self::default() }
    }
}

/// One worker's share of a batch: some parents, and their successors.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Parcel {
    pub(super) parents: Vec<StateId>,
    pub(super) goal: Option<StateId>,
    pub(super) children: Vec<Child>,
    words: Vec<u64>,
    pub(super) tally: Tally,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Tally {
    pub(super) expanded: u64,
    /// The goal states among those expanded.
    pub(super) goals: u64,
    pub(super) applicable: u64,
    pub(super) generated: u64,
    pub(super) work: Work,
}

impl std::ops::AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.expanded += other.expanded;
        self.goals += other.goals;
        self.applicable += other.applicable;
        self.generated += other.generated;
        self.work += other.work;
    }
}

#[derive(Clone, Copy)]
pub(super) struct Child {
    pub(super) hash: u64,
    pub(super) g: PathCost,
    pub(super) parent: StateId,
    op: OpId,
    /// Where its packed state starts in the parcel's words.
    start: u32,
    /// The stored state that it is most likely to be.
    guess: StateId,
}

impl Parcel {
    #[inline]
    pub(super) fn packed(&self, child: &Child, width: usize) -> &[u64] {
        &self.words[child.start as usize..][..width]
    }

    /// Generates the successors of the parents, up to the first goal state, and drops nearly all
    /// that are neither new nor newly cheaper.
    pub(super) fn generate(&mut self, search: &Search, worker: &mut Worker) {
        let Search { instance, registry, pruning, .. } = search;
        let space = instance.space;
        let is_pruned = pruning.symmetries.is_some() || pruning.stubborn.is_some();
        let narrow = search.narrow.as_ref().filter(|_| !is_pruned);
        self.children.clear();
        self.words.clear();
        (self.tally, self.goal) = (Tally::default(), None);
        for index in 0..self.parents.len() {
            let parent = self.parents[index];
            let mut state = registry.packed(parent);
            if narrow.is_none() {
                space.load(&mut worker.state, state);
                state = &worker.state;
            }
            if instance.goal_test.holds(state) {
                if search.closed.is_none() {
                    self.goal = Some(parent);
                    break;
                }
                self.tally.goals += 1;
            }
            self.tally.expanded += 1;
            match narrow {
                Some(narrow) => self.expand_narrow(parent, narrow, search, state[0]),
                None => self.expand(parent, search, worker),
            }
        }
        self.tally.work += self.tally.expanded * (40 + space.load_work())
            + self.tally.generated * (15 + space.apply_work());

        match space.layout.stored_width() {
            1 => self.drop_known(search, 1),
            width => self.drop_known(search, width),
        }
        // Sorting the few that are left gives the operators' natural order at little cost.
        if narrow.is_none() {
            for siblings in self.children.chunk_by_mut(|a, b| a.parent == b.parent) {
                siblings.sort_unstable_by_key(|child| child.op);
            }
        }
    }

    #[inline]
    fn expand(&mut self, parent: StateId, search: &Search, worker: &mut Worker) {
        let Search { instance, registry, pruning, .. } = search;
        let Worker { state, ops, scratch, .. } = worker;
        let (space, work) = (instance.space, &mut self.tally.work);
        *work += space.applicable(state, ops);
        self.tally.applicable += ops.len() as u64;
        if let Some(stubborn) = pruning.stubborn {
            stubborn.prune(state, ops, scratch, work);
        }
        self.tally.generated += ops.len() as u64;
        let parent_g = registry.g(parent);
        for &op in ops.iter() {
            let g = parent_g + PathCost::from(space.cost(state, op));
            if instance.is_within_bound(g) {
                let start = self.words.len() as u32;
                self.words.extend(state.packed().iter().copied());
                let child = &mut self.words[start as usize..];
                space.apply(state, op, child);
                if let Some(symmetries) = pruning.symmetries {
                    symmetries.canonicalise_successor(space, state, op, child, scratch, work);
                }
                self.children.push(Child { hash: hash(child), g, parent, op, start, guess: 0 });
            }
        }
    }

    #[inline]
    fn expand_narrow(&mut self, parent: StateId, narrow: &Narrow, search: &Search, state: u64) {
        let parent_g = search.registry.g(parent);
        narrow.for_each_successor(state, |op, cost, child| {
            self.tally.generated += 1;
            let (g, start) = (parent_g + PathCost::from(cost), self.words.len() as u32);
            if search.instance.is_within_bound(g) {
                self.words.push(child);
                self.children.push(Child { hash: hash(&[child]), g, parent, op, start, guess: 0 });
            }
        });
    }

    /// No branch here depends on a child, since half of them would be mispredicted. A wrong guess
    /// only keeps a duplicate, which the registry then turns away.
    #[inline(always)]
    fn drop_known(&mut self, search: &Search, width: usize) {
        let (registry, reopens) = (&search.registry, search.reopens());
        registry.prefetch(self.children.iter().map(|child| child.hash));
        self.children.iter_mut().for_each(|child| child.guess = registry.guess(child.hash));
        let mut kept = 0;
        for index in 0..self.children.len() {
            let child = self.children[index];
            let pairs =
                self.packed(&child, width).iter().zip(&registry.packed(child.guess)[..width]);
            let is_new = pairs.fold(0, |differences, (a, b)| differences | a ^ b) != 0;
            self.children[kept] = child;
            kept += usize::from(is_new | (reopens && child.g < registry.g(child.guess)));
        }
        self.children.truncate(kept);
    }
}
