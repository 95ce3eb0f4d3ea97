//! Iterative-deepening A* (Korf 1985), for when memory is tight.
//!
//! It keeps the current path, and a table of bounded size that cuts off states already reached as
//! cheaply in the same iteration.

use rustc_hash::FxHashSet;
use shakey_budget::{Budget, Stop};
use shakey_heuristics::{Estimate, Evaluator, Heuristic};
use shakey_task::{OpId, PathCost, State};

use crate::registry::{ROOT, Registry, hash};
use crate::{Answer, Instance, Limit, Note, PathEnd};

/// The size of the table: 8 MB.
const TABLE_WORDS: usize = 1 << 20;

pub fn search(instance: &Instance, heuristic: &dyn Heuristic, budget: &mut Budget) -> Answer {
    let mut evaluator = heuristic.evaluator();
    let mut limit = Some(0);
    while let Some(current) =
        limit.filter(|&limit| instance.is_within_bound(limit) || !heuristic.is_admissible())
    {
        if heuristic.is_admissible() {
            budget.prove(current);
        }
        instance.note(|| Note::Restart(Some(Limit::Cost(current))));
        let table = Registry::new(instance.space, 0);
        let mut iteration = Iteration {
            instance,
            evaluator: &mut *evaluator,
            limit: current,
            next_limit: None,
            table,
            path: Vec::new(),
            on_path: FxHashSet::default(),
        };
        if let Some(plan) = iteration.run(budget)? {
            return Ok(Some(plan));
        }
        limit = iteration.next_limit;
    }
    Ok(None)
}

struct Iteration<'a> {
    instance: &'a Instance<'a>,
    evaluator: &'a mut dyn Evaluator,
    limit: PathCost,
    /// The lowest f that was cut off.
    next_limit: Option<PathCost>,
    table: Registry,
    path: Vec<Frame>,
    /// The states of the path that the table had no room for.
    on_path: FxHashSet<Box<[u64]>>,
}

struct Frame {
    state: State,
    g: PathCost,
    ops: Vec<OpId>,
    tried: usize,
}

impl Iteration<'_> {
    fn run(&mut self, budget: &mut Budget) -> Answer {
        let (instance, space) = (self.instance, self.instance.space);
        let (mut state, mut g) = (instance.start.clone(), 0);
        loop {
            if instance.is_within_bound(g)
                && self.is_new(&state, g, budget)?
                && self.is_within_limit(&state, g, budget)?
            {
                let parent = self.path.last().map(|frame| frame.state.packed());
                instance.note(|| Note::Taken(PathEnd { state: state.packed(), parent, g }));
                if instance.is_goal(&state) {
                    return Ok(Some(
                        self.path.iter().map(|frame| frame.ops[frame.tried - 1]).collect(),
                    ));
                }
                let mut ops = Vec::new();
                space.applicable(&state, &mut ops);
                budget.counts.expanded += 1;
                if self.is_full() {
                    self.on_path.insert(state.packed().into());
                }
                self.path.push(Frame { state: state.clone(), g, ops, tried: 0 });
            }
            while let Some(done) = self.path.pop_if(|frame| frame.tried == frame.ops.len()) {
                self.on_path.remove(done.state.packed());
            }
            let Some(frame) = self.path.last_mut() else { return Ok(None) };
            let op = frame.ops[frame.tried];
            frame.tried += 1;
            space.successor(&frame.state, op, &mut state);
            g = frame.g + PathCost::from(space.cost(&frame.state, op));
            budget.counts.generated += 1;
            budget.tick(50 + space.apply_work() + space.load_work())?;
        }
    }

    fn is_full(&self) -> bool {
        self.table.len() * (self.instance.start.packed().len() + 2) > TABLE_WORDS
    }

    fn is_new(&mut self, state: &State, g: PathCost, budget: &mut Budget) -> Result<bool, Stop> {
        if self.is_full() && self.table.find(state.packed(), hash(state.packed())).is_none() {
            return Ok(!self.on_path.contains(state.packed()));
        }
        Ok(self.table.admit(state, ROOT, g, true, budget)?.is_some())
    }

    fn is_within_limit(
        &mut self,
        state: &State,
        g: PathCost,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let mut work = 0;
        let estimate = self.evaluator.estimate(state, &mut work);
        budget.counts.evaluated += 1;
        budget.tick(work)?;
        let Estimate::Finite(h) = estimate else { return Ok(false) };
        let f = g + PathCost::from(h);
        if f > self.limit {
            self.next_limit = Some(self.next_limit.map_or(f, |lowest| lowest.min(f)));
        }
        Ok(f <= self.limit)
    }
}
