//! The part of an expansion that only reads the registry, and so can run on any thread.

use shakey_budget::Work;
use shakey_heuristics::Evaluator;
use shakey_task::{OpId, PathCost, State};

use super::Search;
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
}

impl Parcel {
    #[inline]
    pub(super) fn packed(&self, child: &Child, width: usize) -> &[u64] {
        &self.words[child.start as usize..][..width]
    }

    /// Generates the successors of the parents, up to the first goal state, and keeps those that
    /// are new or newly cheaper.
    pub(super) fn generate(&mut self, search: &Search, worker: &mut Worker) {
        let Search { instance, registry, pruning, .. } = search;
        let Worker { state, ops, scratch, .. } = worker;
        let (space, width) = (instance.space, instance.space.layout.stored_width());
        self.children.clear();
        self.words.clear();
        let mut tally = Tally::default();
        self.goal = None;
        for &parent in &self.parents {
            space.load(state, registry.packed(parent));
            if instance.is_goal(state) {
                if search.closed.is_none() {
                    self.goal = Some(parent);
                    break;
                }
                tally.goals += 1;
            }
            tally.work += space.applicable(state, ops);
            tally.applicable += ops.len() as u64;
            if let Some(stubborn) = pruning.stubborn {
                stubborn.prune(state, ops, scratch, &mut tally.work);
            }
            (tally.expanded, tally.generated) =
                (tally.expanded + 1, tally.generated + ops.len() as u64);
            let parent_g = registry.g(parent);
            for &op in ops.iter() {
                let g = parent_g + PathCost::from(space.cost(state, op));
                if instance.is_within_bound(g) {
                    let start = self.words.len();
                    self.words.extend(state.packed().iter().copied());
                    let child = &mut self.words[start..];
                    space.apply(state, op, child);
                    if let Some(symmetries) = pruning.symmetries {
                        symmetries.canonicalise_successor(
                            space,
                            state,
                            op,
                            child,
                            scratch,
                            &mut tally.work,
                        );
                    }
                    self.children.push(Child {
                        hash: hash(child),
                        g,
                        parent,
                        op,
                        start: start as u32,
                    });
                }
            }
        }
        tally.work +=
            tally.expanded * (40 + space.load_work()) + tally.generated * (15 + space.apply_work());
        self.tally = tally;

        registry.prefetch(self.children.iter().map(|child| child.hash));
        self.children.retain(|child| {
            let known = registry.find(&self.words[child.start as usize..][..width], child.hash);
            known.is_none_or(|id| search.reopens() && child.g < registry.g(id))
        });
        // Sorting the few that are left gives the operators' natural order at little cost.
        for siblings in self.children.chunk_by_mut(|a, b| a.parent == b.parent) {
            siblings.sort_unstable_by_key(|child| child.op);
        }
    }
}
