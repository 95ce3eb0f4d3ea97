//! Saturated cost partitioning over projections and Cartesian abstractions (Seipp, Keller and
//! Helmert 2020), grown while the search runs.
//!
//! Each abstraction in turn takes just the operator costs that its goal distances need, so the
//! distances can be added. Different orders suit different states, and the estimate is the
//! maximum over several.

mod abstraction;
mod cartesian;
mod hierarchy;
mod lookup;
mod partitioning;
mod patterns;
mod projection;

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Cost, FactId, Space, State};

use abstraction::{Abstraction, Amount, is_informative, unpack};
pub use lookup::Lookup;
use lookup::{LANES, Tables};
use partitioning::{Member, Partitioning};
use patterns::Patterns;

const MAX_PARTITIONINGS: usize = 8 * LANES;

/// The limit on [`Abstraction::size`] over all abstractions: about 400 MB.
const MAX_SIZE: usize = 40 << 20;

/// The abstractions and partitionings found so far.
pub struct Scp<'a> {
    space: &'a Space<'a>,
    goal: &'a [FactId],
    start: Vec<u32>,
    costs: Vec<Amount>,
    patterns: Option<Patterns<'a>>,
    members: Vec<Member>,
    partitionings: Vec<Partitioning>,
    lookup: Lookup<'a>,
}

impl<'a> Scp<'a> {
    /// Starts as the blind heuristic.
    pub fn new(space: &'a Space<'a>, start: &State, goal: &'a [FactId]) -> Self {
        let (variables, operators) = (&space.task.variables, &space.task.operators);
        let lookup = Lookup {
            layout: &space.layout,
            variables: variables.basic().count(),
            goal: space.layout.conjunction(goal),
            cheapest: space.ops.iter().map(|&op| operators.costs[op]).min().unwrap_or(0),
            tables: Tables::default(),
        };
        let mut values = Vec::new();
        unpack(&space.layout, start, lookup.variables, &mut values);
        let costs = operators.costs.iter().map(|&cost| cost.into()).collect();
        Self {
            space,
            goal,
            start: values,
            costs,
            patterns: None,
            members: Vec::new(),
            partitionings: Vec::new(),
            lookup,
        }
    }

    pub fn heuristic(&self) -> &Lookup<'a> {
        &self.lookup
    }

    /// Spends about `allowance` on higher estimates for states like `samples`, and says whether
    /// the heuristic changed.
    pub fn grow(
        &mut self,
        samples: &[State],
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        // Every order goes through all abstractions twice, and several orders must fit.
        let room = MAX_SIZE
            .min(allowance as usize / 100)
            .saturating_sub(self.members.iter().map(|member| member.abstraction.size()).sum());
        let room = room - self.add_cartesian(room / 3, allowance / 8, budget)?.min(room);
        self.add_projections(room, allowance * 3 / 8, budget)?;
        partitioning::weigh(&mut self.members, &self.costs, budget)?;
        self.diversify(samples, allowance / 2, budget)
    }

    /// Adds an abstraction for each goal, and returns their size.
    fn add_cartesian(
        &mut self,
        room: usize,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<usize, Stop> {
        let task = self.space.task;
        let goals: Vec<_> =
            self.goal.iter().filter(|&&goal| !task.variables.is_derived(goal)).collect();
        let share = allowance / goals.len().max(1) as Work;
        // A few splits are no better than a projection.
        if !task.operators.conditional.items().is_empty()
            || share < 500 * self.space.ops.len() as Work
        {
            return Ok(0);
        }
        let mut size = 0;
        for goal in &goals {
            let abstraction = cartesian::refine(
                self.space,
                &self.start,
                std::slice::from_ref(goal),
                room / goals.len(),
                share,
                budget,
            )?;
            size += self.add(abstraction, budget)?;
        }
        Ok(size)
    }

    fn add_projections(
        &mut self,
        mut room: usize,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let mut patterns = match self.patterns.take() {
            Some(patterns) => patterns,
            None => Patterns::new(self.space, self.goal, budget)?,
        };
        patterns.restart(&self.costs);
        let mut found = Vec::new();
        budget.attempt(allowance, |budget| {
            while room > 0
                && let Some(projection) = patterns.next(room / 2, budget)?
            {
                room = room.saturating_sub(projection.size());
                found.push(projection);
            }
            Ok(())
        })?;
        self.patterns = Some(patterns);
        found.into_iter().try_for_each(|projection| self.add(projection, budget).map(drop))
    }

    /// Keeps the abstraction if it is of any use, and returns the size added.
    fn add(&mut self, abstraction: Abstraction, budget: &mut Budget) -> Result<usize, Stop> {
        let member = Member::new(abstraction, &self.costs, budget)?;
        let size = if is_informative(&member.distances) {
            member.abstraction.size()
        } else {
            return Ok(0);
        };
        self.members.push(member);
        Ok(size)
    }

    /// Makes a partitioning for one sample after another, and keeps the few that do most for all.
    fn diversify(
        &mut self,
        samples: &[State],
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let deadline = budget.work() + allowance;
        let mut values = Vec::new();
        let samples: Vec<Vec<u32>> = samples
            .iter()
            .map(|state| {
                unpack(&self.space.layout, state, self.lookup.variables, &mut values);
                self.members
                    .iter()
                    .map(|member| member.abstraction.mapping.apply(&values))
                    .collect()
            })
            .collect();
        budget.tick(10 * (samples.len() * self.members.len()) as Work)?;
        let rate = |partitioning: &Partitioning, budget: &mut Budget| {
            budget.tick(3 * (samples.len() * partitioning.0.len()) as Work)?;
            Ok::<Vec<Cost>, Stop>(
                samples.iter().map(|sample| partitioning.estimate(sample)).collect(),
            )
        };
        let mut candidates = Vec::new();
        for partitioning in self.partitionings.drain(..) {
            candidates.push((rate(&partitioning, budget)?, partitioning));
        }
        let mut best = vec![self.lookup.cheapest; samples.len()];
        candidates.iter().for_each(|(estimates, _)| raise(&mut best, estimates));
        let old = candidates.len();
        for sample in &samples {
            if budget.work() > deadline {
                break;
            }
            let partitioning = Partitioning::new(&self.members, sample, &self.costs, budget)?;
            let estimates = rate(&partitioning, budget)?;
            if gain(&best, &estimates) > 0 {
                raise(&mut best, &estimates);
                candidates.push((estimates, partitioning));
            }
        }
        if candidates.len() == old {
            self.partitionings.extend(candidates.into_iter().map(|(_, partitioning)| partitioning));
            return Ok(false);
        }
        best.fill(self.lookup.cheapest);
        while self.partitionings.len() < MAX_PARTITIONINGS
            && let Some((1.., index)) =
                candidates.iter().map(|(estimates, _)| gain(&best, estimates)).zip(0..).max()
        {
            budget.tick((candidates.len() * samples.len()) as Work)?;
            let (estimates, partitioning) = candidates.swap_remove(index);
            raise(&mut best, &estimates);
            self.partitionings.push(partitioning);
        }
        self.lookup.tables = Tables::new(&self.members, &self.partitionings, budget)?;
        Ok(true)
    }
}

fn gain(best: &[Cost], estimates: &[Cost]) -> u64 {
    best.iter()
        .zip(estimates)
        .map(|(&best, &estimate)| u64::from(estimate.saturating_sub(best)))
        .sum()
}

fn raise(best: &mut [Cost], estimates: &[Cost]) {
    best.iter_mut().zip(estimates).for_each(|(best, &estimate)| *best = estimate.max(*best));
}
