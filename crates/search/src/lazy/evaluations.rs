//! Evaluates the state that lazy search asks for, and on spare threads those it may ask for next.
//!
//! An estimate is charged when it is used, so the search cannot tell who computed it.

use rustc_hash::FxHashMap;
use shakey_budget::Work;
use shakey_heuristics::relaxation::RelaxedStep;
use shakey_heuristics::{Estimate, Evaluator, Heuristic};
use shakey_task::{OpId, Space, State};

use crate::registry::{Registry, StateId, hash};
use crate::workers::{WORTH_SHARING, Workers};

/// With this many unused results, all are dropped.
const MAX_SPARE: usize = 1 << 12;

pub(super) struct Evaluations<'a> {
    space: &'a Space<'a>,
    workers: Workers<'a, Box<dyn Evaluator + 'a>>,
    /// The state asked for comes first.
    jobs: Vec<(State, Evaluation)>,
    spare: FxHashMap<Box<[u64]>, Evaluation>,
}

#[derive(Default)]
struct Evaluation {
    estimate: Option<Estimate>,
    plan: Vec<RelaxedStep>,
    work: Work,
}

impl<'a> Evaluations<'a> {
    pub(super) fn new(space: &'a Space<'a>, heuristic: &'a dyn Heuristic, seed: u64) -> Self {
        let workers = Workers::new(move || heuristic.seeded_evaluator(seed));
        Self { space, workers, jobs: vec![Default::default()], spare: FxHashMap::default() }
    }

    pub(super) fn estimate(
        &mut self,
        state: &State,
        upcoming: impl Iterator<Item = (StateId, OpId)>,
        registry: &Registry,
        threads: usize,
        work: &mut Work,
    ) -> Estimate {
        if !self.spare.is_empty()
            && let Some(evaluation) = self.spare.remove(state.packed())
        {
            self.jobs[0].1 = evaluation;
        } else {
            self.jobs[0].0.clone_from(state);
            if threads > 1 && self.jobs[0].1.work >= WORTH_SHARING {
                self.speculate(upcoming, registry, threads);
            }
            let threads = if self.jobs.len() > 1 { threads } else { 1 };

            self.workers.for_each(&mut self.jobs, threads, |evaluator, (state, evaluation)| {
                evaluation.work = 0;
                evaluation.estimate = Some(evaluator.estimate(state, &mut evaluation.work));
                evaluator.relaxed_plan().clone_into(&mut evaluation.plan);
            });
            if self.spare.len() > MAX_SPARE {
                self.spare.clear();
            }
            self.spare.extend(
                self.jobs.drain(1..).map(|(state, evaluation)| (state.packed().into(), evaluation)),
            );
        }
        *work += self.jobs[0].1.work;
        self.jobs[0].1.estimate.expect("the state has just been evaluated")
    }

    /// The relaxed plan of the last state asked for.
    pub(super) fn relaxed_plan(&self) -> &[RelaxedStep] {
        &self.jobs[0].1.plan
    }

    fn speculate(
        &mut self,
        upcoming: impl Iterator<Item = (StateId, OpId)>,
        registry: &Registry,
        threads: usize,
    ) {
        for (parent, op) in upcoming {
            let mut state = State::default();
            self.space.load(&mut state, registry.packed(parent));
            self.space.advance(&mut state, op);
            let packed = state.packed();
            if registry.find(packed, hash(packed)).is_none() && !self.spare.contains_key(packed) {
                self.jobs.push((state, Evaluation::default()));
                if self.jobs.len() == threads {
                    return;
                }
            }
        }
    }
}
