//! The default search: engines that fail on different tasks, racing on one shared task.

mod numeric;

use shakey_budget::{Budget, Entrant, MILLISECOND, Stop, Work};
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::relaxation::{Measure, Relaxation, Relaxed};
use shakey_heuristics::{Costs, h2};
use shakey_task::{OpId, Query, Space, Task};

use crate::lazy::{Lazy, Style};
use crate::pruning::Symmetries;
use crate::restarts::Restarts;
use crate::{Answer, Instance, bfws, improve};

/// Finds a plan as fast as it can, or proves that there is none within the bound.
pub fn portfolio(task: &Task, query: &Query, budget: &mut Budget) -> Answer {
    let space = Space::new(task, budget)?;
    search(&Instance::new(&space, query), budget)
}

/// As [`portfolio`], for a task that is already compiled.
pub fn search(instance: &Instance, budget: &mut Budget) -> Answer {
    let relaxation = Relaxation::new(instance.space, instance.goal, Costs::Unit, budget)?;
    search_with(instance, &relaxation, budget)
}

/// As [`search`], with a unit-cost relaxation that was built for the same space and goal.
pub fn search_with(instance: &Instance, relaxation: &Relaxation, budget: &mut Budget) -> Answer {
    let start = budget.work();
    let members = Members::new(instance, relaxation);
    let found = match instance.space.task.numeric.is_empty() {
        true => members.run(true, budget)?,
        false => members.run_numeric(budget)?,
    };
    let Some(mut plan) = found else { return Ok(None) };
    // A limit only cuts the polishing short: the plan is in hand.
    _ = improve::polish(instance, &mut plan, budget.work() - start, budget);
    Ok(Some(plan))
}

/// How a race ends.
enum Finish {
    Answer(Option<Vec<OpId>>),
    /// h² has left so few operators that everyone should start again with those.
    Pruned(Vec<OpId>),
}

#[derive(Clone, Copy)]
struct Members<'a> {
    instance: &'a Instance<'a>,
    relaxation: &'a Relaxation,
    /// The same, or its factored form.
    fastest: &'a Relaxation,
    /// They also hold once h² has pruned, since that keeps every operator of every plan.
    symmetries: Option<&'a Symmetries>,
}

impl<'a> Members<'a> {
    fn new(instance: &'a Instance<'a>, relaxation: &'a Relaxation) -> Self {
        Self { instance, relaxation, fastest: relaxation, symmetries: None }
    }

    fn run(self, may_prune: bool, budget: &mut Budget) -> Answer {
        // Most tasks end here, without a thread. NOLAN goes first because its plans are better.
        let evaluation = self.relaxation.size() as Work;
        if evaluation < MILLISECOND / 50
            && let Some(answer) = budget.attempt(2 * MILLISECOND, |budget| {
                self.nolan(&self.landmarks(budget)?, 0, budget)
            })?
        {
            return Ok(answer);
        }
        let allowance = 2 * MILLISECOND + 100 * evaluation;
        let leap = |members: Members, budget: &mut Budget| {
            let style = Some(Style::Deep);
            budget.attempt(allowance, |budget| members.greedy(Measure::Ff, style, 0, budget))
        };
        if let Some(answer) = leap(self, budget)? {
            return Ok(answer);
        }
        // The task is hard enough to pay for some analysis.
        let Instance { space, goal, bound, .. } = self.instance;
        let factored = self.relaxation.factored(&space.task.variables, budget)?;
        let members = Members { fastest: factored.as_ref().unwrap_or(self.relaxation), ..self };
        if factored.is_some()
            && let Some(answer) = leap(members, budget)?
        {
            return Ok(answer);
        }
        let symmetries = match bound {
            None => Symmetries::find(space, goal, allowance, budget)?,
            Some(_) => None,
        };
        Members { symmetries: symmetries.as_ref(), ..members }.race(may_prune, budget)
    }

    fn race(self, may_prune: bool, budget: &mut Budget) -> Answer {
        let landmarks = &self.landmarks(budget)?;
        // Without h^FF, states cost a hundredth as much, and the relaxation cannot mislead.
        let landmarks_only =
            Lazy { landmarks: Some(landmarks), novelty: true, types: true, ..Lazy::default() };
        let finish = |answer| Some(Finish::Answer(answer));
        let winner = budget.race(vec![
            Entrant::new(|budget| self.nolan(landmarks, 0, budget).map(finish)).handicap(2),
            Entrant::new(|budget| {
                bfws::search(self.instance, self.fastest, landmarks, budget).map(finish)
            })
            .handicap(4)
            .expendable(),
            Entrant::new(|budget| landmarks_only.search(self.instance, budget).map(finish))
                .handicap(4)
                .expendable(),
            Entrant::new(|budget| self.prune_or_restart(may_prune, landmarks, budget).map(Some))
                .handicap(3)
                .expendable(),
        ])?;
        match winner.expect("NOLAN is complete and never retires") {
            Finish::Answer(answer) => Ok(answer),
            Finish::Pruned(ops) => {
                let space = &Space::restricted(self.instance.space.task, ops, budget)?;
                let relaxation = &Relaxation::new(space, self.instance.goal, Costs::Unit, budget)?;
                Members::new(&self.instance.within(space), relaxation).run(false, budget)
            }
        }
    }

    fn prune_or_restart(
        self,
        may_prune: bool,
        landmarks: &Landmarks,
        budget: &mut Budget,
    ) -> Result<Finish, Stop> {
        let (space, query) = (self.instance.space, self.instance.query());
        let allowance = 20 * MILLISECOND + 200 * self.relaxation.size() as Work;
        for (measure, style, allowance) in
            [(Measure::Ff, Style::Broad, 3 * allowance), (Measure::Add, Style::Deep, allowance / 2)]
        {
            if let Some(answer) =
                budget.attempt(allowance, |budget| self.greedy(measure, Some(style), 0, budget))?
            {
                return Ok(Finish::Answer(answer));
            }
        }
        let analysis =
            if may_prune { h2::analyse(space, &query, 1000 * MILLISECOND, budget)? } else { None };
        let answer = match analysis.map(|analysis| analysis.ops) {
            Some(ops) if 4 * ops.len() < 3 * space.ops.len() => return Ok(Finish::Pruned(ops)),
            Some(ops) if ops.len() < space.ops.len() => {
                let space = &Space::restricted(space.task, ops, budget)?;
                let instance = &self.instance.within(space);
                let fastest = &Relaxation::compact(space, instance.goal, Costs::Unit, budget)?;
                Members { instance, fastest, ..self }.restart(landmarks, allowance, budget)
            }
            _ => self.restart(landmarks, allowance, budget),
        };
        answer.map(Finish::Answer)
    }

    fn restart(self, landmarks: &Landmarks, allowance: Work, budget: &mut Budget) -> Answer {
        let search = |seed, budget: &mut Budget| match seed % 5 {
            1 => self.nolan(landmarks, seed, budget),
            2 => self.greedy(Measure::Ff, Some(Style::Deep), seed, budget),
            3 => self.greedy(Measure::Ff, None, seed, budget),
            4 => self.greedy(Measure::Add, Some(Style::Deep), seed, budget),
            _ => self.greedy(Measure::Ff, Some(Style::Broad), seed, budget),
        };
        Restarts { turn: 1, allowance }.run(budget, search)
    }

    fn nolan(self, landmarks: &Landmarks, seed: u64, budget: &mut Budget) -> Answer {
        let ff = Relaxed(self.fastest, Measure::Ff);
        let search = Lazy {
            symmetries: self.symmetries,
            heuristic: Some(&ff),
            landmarks: Some(landmarks),
            novelty: true,
            seed,
            ..Lazy::default()
        };
        search.search(self.instance, budget)
    }

    fn greedy(
        self,
        measure: Measure,
        lookahead: Option<Style>,
        seed: u64,
        budget: &mut Budget,
    ) -> Answer {
        let heuristic = Relaxed(self.fastest, measure);
        let search = Lazy {
            heuristic: Some(&heuristic),
            lookahead,
            types: seed > 0,
            seed,
            symmetries: self.symmetries,
            ..Lazy::default()
        };
        search.search(self.instance, budget)
    }

    fn landmarks(self, budget: &mut Budget) -> Result<Landmarks, Stop> {
        let Self { instance, relaxation, fastest, .. } = self;
        Landmarks::new(instance.space, [relaxation, fastest], &instance.start, budget)
    }
}
