//! Chooses patterns systematically, smallest first, keeping those that are of use under the costs
//! that the earlier ones leave (Seipp 2019).

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashSet};
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, Space, Task, VarId};

use super::abstraction::{Abstraction, Amount, is_informative};
use super::projection::{MAX_PATTERN, Projector};

const MAX_CANDIDATES: usize = 1 << 20;

pub(super) struct Patterns<'a> {
    task: &'a Task,
    projector: Projector<'a>,
    /// The variables that each one's writers read, and the goal variables that share an operator
    /// with it. Adding one keeps a pattern connected and relevant to the goal.
    neighbours: Lists<VarId>,
    /// In order of size. Those before `extended` have had their extensions listed.
    candidates: IndexSet<Box<[VarId]>, FxBuildHasher>,
    extended: usize,
    chosen: FxHashSet<usize>,
    /// The next candidate of the current sweep, and the costs that it has left.
    next: usize,
    remaining: Vec<Amount>,
}

impl<'a> Patterns<'a> {
    pub(super) fn new(
        space: &Space<'a>,
        goal: &'a [FactId],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let task = space.task;
        let projector = Projector::new(space, goal);
        let goals: Vec<_> = goal
            .iter()
            .map(|&fact| task.variables.var(fact))
            .filter(|&var| task.variables.layer(var).is_none())
            .collect();
        Ok(Self {
            task,
            neighbours: neighbours(task, &projector.writers, &goals, budget)?,
            projector,
            candidates: goals.iter().map(|&var| [var].into()).collect(),
            extended: 0,
            chosen: FxHashSet::default(),
            next: 0,
            remaining: Vec::new(),
        })
    }

    /// Starts a new sweep with the full costs, to find patterns that others have overshadowed.
    pub(super) fn restart(&mut self, costs: &[Amount]) {
        self.next = 0;
        costs.clone_into(&mut self.remaining);
    }

    /// The next useful projection with at most `limit` states and transitions.
    pub(super) fn next(
        &mut self,
        limit: usize,
        budget: &mut Budget,
    ) -> Result<Option<Abstraction>, Stop> {
        loop {
            while self.next == self.candidates.len() {
                if !self.extend(budget)? {
                    return Ok(None);
                }
            }
            let (index, pattern) = (self.next, &self.candidates[self.next]);
            self.next += 1;
            budget.tick(50)?;
            let states = pattern.iter().fold(1_usize, |states, &var| {
                states.saturating_mul(self.task.variables.facts(var).len())
            });
            let has_costs_left = |&var: &VarId| {
                self.projector.writers[var].iter().any(|op| self.remaining[op.index()] > 0)
            };
            if states > limit || self.chosen.contains(&index) || !pattern.iter().any(has_costs_left)
            {
                continue;
            }
            let Some(projection) = self.projector.project(pattern, limit, budget)? else {
                continue;
            };
            let distances = projection.distances(&self.remaining, budget)?;
            if is_informative(&distances) {
                projection.saturate(&distances, &mut self.remaining, budget)?;
                self.chosen.insert(index);
                return Ok(Some(projection));
            }
        }
    }

    /// Lists the extensions of one more pattern. False if there is none left.
    fn extend(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        let has_room = self.candidates.len() < MAX_CANDIDATES;
        let Some(pattern) = self
            .candidates
            .get_index(self.extended)
            .filter(|pattern| has_room && pattern.len() < MAX_PATTERN)
            .cloned()
        else {
            return Ok(false);
        };
        for &neighbour in pattern.iter().flat_map(|&var| &self.neighbours[var]) {
            if let Err(place) = pattern.binary_search(&neighbour) {
                self.candidates
                    .insert([&pattern[..place], &[neighbour], &pattern[place..]].concat().into());
            }
            budget.tick(60)?;
        }
        self.extended += 1;
        Ok(true)
    }
}

fn neighbours(
    task: &Task,
    writers: &Lists<shakey_task::OpId>,
    goals: &[VarId],
    budget: &mut Budget,
) -> Result<Lists<VarId>, Stop> {
    let Task { variables, operators, .. } = task;
    let mut is_goal = vec![false; variables.len()];
    goals.iter().for_each(|var| is_goal[var.index()] = true);
    let (mut arcs, mut linked_to) = (Vec::new(), vec![[None; 2]; variables.len()]);
    for var in variables.ids() {
        for &op in &writers[var] {
            let conditions = operators.conditional[op]
                .iter()
                .filter(|effect| variables.var(effect.then) == var)
                .flat_map(|effect| operators.condition(effect));
            let reads = operators.preconditions[op]
                .iter()
                .chain(conditions)
                .map(|&fact| (variables.var(fact), true));
            for (other, is_read) in
                reads.chain(operators.possible_effects(op).map(|fact| (variables.var(fact), false)))
            {
                if variables.layer(other).is_none()
                    && linked_to[other.index()][usize::from(is_read)].replace(var) != Some(var)
                {
                    arcs.extend(is_read.then_some((var, other)));
                    arcs.extend(is_goal[var.index()].then_some((other, var)));
                }
            }
            budget.tick(30 + 4 * operators.conditional[op].len() as Work)?;
        }
    }
    arcs.sort_unstable();
    arcs.dedup();
    Ok(Lists::grouped(variables.len(), arcs.iter().map(|&(var, other)| (var.index(), other))))
}
