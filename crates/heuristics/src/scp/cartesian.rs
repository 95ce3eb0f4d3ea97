//! Cartesian abstractions by counterexample-guided refinement (Seipp and Helmert 2018).
//!
//! An abstract state allows a set of values for each variable. Each round finds an abstract plan,
//! follows it in the real task, and splits the state where that first goes wrong. Conditions on
//! derived variables are ignored, and operators must have no conditional effects.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fixedbitset::FixedBitSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, OpId, Space, Task, VarId};

use super::abstraction::{Abstraction, Amount, INFINITE, Mapping, Transition};
use super::hierarchy::Hierarchy;

/// An operator with the abstract state at its other end.
type Arc = (OpId, u32);

#[derive(Default)]
struct Region {
    facts: FixedBitSet,
    node: usize,
    incoming: Vec<Arc>,
    outgoing: Vec<Arc>,
    loops: Vec<OpId>,
    /// A lower bound on the goal distance, which splits keep valid.
    h: Amount,
}

struct Refiner<'a> {
    task: &'a Task,
    goal: &'a [FactId],
    /// The value of each variable that is not derived.
    start: &'a [u32],
    regions: Vec<Region>,
    hierarchy: Hierarchy,
    arcs: usize,
}

/// Refines towards `goal` until it has a real plan, `limit` transitions or used its `allowance`.
pub(super) fn refine(
    space: &Space,
    start: &[u32],
    goal: &[FactId],
    limit: usize,
    allowance: Work,
    budget: &mut Budget,
) -> Result<Abstraction, Stop> {
    let mut facts = FixedBitSet::with_capacity(space.task.variables.fact_count());
    facts.insert_range(..);
    let regions = vec![Region { facts, loops: space.ops.clone(), ..Region::default() }];
    let mut refiner = Refiner {
        task: space.task,
        goal,
        start,
        regions,
        hierarchy: Hierarchy::default(),
        arcs: 0,
    };
    let deadline = budget.work() + allowance;
    while refiner.arcs < limit
        && budget.work() < deadline
        && let Some(plan) = refiner.plan(budget)?
        && let Some((region, var, wanted)) = refiner.flaw(&plan, budget)?
    {
        refiner.split(region, var, &wanted, budget)?;
    }
    budget.tick((10 * refiner.arcs + 5 * space.task.operators.len()) as Work)?;
    Ok(refiner.finish())
}

impl Refiner<'_> {
    fn is_goal(&self, region: u32) -> bool {
        self.goal.iter().all(|fact| self.regions[region as usize].facts[fact.index()])
    }

    /// A cheapest abstract plan, by A*.
    fn plan(&mut self, budget: &mut Budget) -> Result<Option<Vec<Arc>>, Stop> {
        let start = self.hierarchy.find(self.start);
        let mut reached = vec![(INFINITE, (OpId::new(0), start)); self.regions.len()];
        reached[start as usize].0 = 0;
        let h = self.regions[start as usize].h;
        let (mut open, mut closed) = (BinaryHeap::from([Reverse((h, h, start))]), Vec::new());
        budget.tick(100 + self.regions.len() as Work)?;
        while let Some(Reverse((f, h, mut region))) = open.pop() {
            let g = reached[region as usize].0;
            if g + h < f {
                continue;
            }
            if self.is_goal(region) {
                closed
                    .into_iter()
                    .for_each(|region: usize| self.regions[region].h = g - reached[region].0);
                let mut plan = Vec::new();
                while region != start {
                    let (op, source) = reached[region as usize].1;
                    plan.push((op, std::mem::replace(&mut region, source)));
                }
                plan.reverse();
                return Ok(Some(plan));
            }
            closed.push(region as usize);
            let outgoing = &self.regions[region as usize].outgoing;
            for &(op, target) in outgoing {
                let g = g + Amount::from(self.task.operators.costs[op]);
                if g < reached[target as usize].0 {
                    reached[target as usize] = (g, (op, region));
                    let h = self.regions[target as usize].h;
                    open.push(Reverse((g + h, h, target)));
                }
            }
            budget.tick(100 + 4 * outgoing.len() as Work)?;
        }
        Ok(None)
    }

    /// Where `plan` first fails: an abstract state, and the values of a variable that would work.
    fn flaw(
        &self,
        plan: &[Arc],
        budget: &mut Budget,
    ) -> Result<Option<(u32, VarId, Vec<FactId>)>, Stop> {
        let Task { variables, operators, .. } = self.task;
        let mut state: Vec<_> = variables
            .ids()
            .zip(self.start)
            .map(|(var, &value)| variables.fact(var, value))
            .collect();
        let mut region = self.hierarchy.find(self.start);
        // Splitting the variable that has been split most keeps the abstraction focused.
        let share = |region: u32, var: VarId| {
            let facts = variables.fact_range(var);
            (self.regions[region as usize].facts.count_ones(facts.clone()) << 20) / facts.len()
        };
        let unmet = |region: u32, facts: &[FactId], state: &[FactId]| {
            let unmet = facts.iter().filter(|&&fact| {
                state.get(variables.var(fact).index()).is_some_and(|&held| held != fact)
            });
            unmet
                .min_by_key(|&&fact| share(region, variables.var(fact)))
                .map(|&fact| (region, variables.var(fact), vec![fact]))
        };
        for &(op, target) in plan {
            budget.tick(50 + state.len() as Work)?;
            if let Some(flaw) = unmet(region, &operators.preconditions[op], &state) {
                return Ok(Some(flaw));
            }
            operators.effects[op]
                .iter()
                .for_each(|&fact| state[variables.var(fact).index()] = fact);
            let (here, there) =
                (&self.regions[region as usize].facts, &self.regions[target as usize].facts);
            let strays =
                state.iter().filter(|fact| !there[fact.index()]).map(|&fact| variables.var(fact));
            if let Some(var) = strays.min_by_key(|&var| share(region, var)) {
                let wanted =
                    variables.facts(var).filter(|fact| here[fact.index()] && there[fact.index()]);
                return Ok(Some((region, var, wanted.collect())));
            }
            region = target;
        }
        Ok(unmet(region, self.goal, &state))
    }

    /// Moves the `wanted` values of `var` from region `old` to a new one, and sorts out its arcs.
    fn split(
        &mut self,
        old: u32,
        var: VarId,
        wanted: &[FactId],
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let variables = &self.task.variables;
        let new = self.regions.len() as u32;
        let Region { facts, node, incoming, outgoing, loops, h } =
            std::mem::take(&mut self.regions[old as usize]);
        let (mut kept, mut moved) = (facts.clone(), facts);
        variables.facts(var).for_each(|fact| moved.remove(fact.index()));
        let mut values = FixedBitSet::with_capacity(variables.facts(var).len());
        for &fact in wanted {
            kept.remove(fact.index());
            moved.insert(fact.index());
            values.insert(variables.value(fact) as usize);
        }
        let children = self.hierarchy.split(node, var, values, [old, new]);
        self.regions[old as usize] = Region { facts: kept, node: children, h, ..Region::default() };
        self.regions.push(Region { facts: moved, node: children + 1, h, ..Region::default() });

        let mut neighbours: Vec<_> =
            incoming.iter().chain(&outgoing).map(|&(_, other)| other).collect();
        neighbours.sort_unstable();
        neighbours.dedup();
        let mut work = 500 + 30 * (incoming.len() + outgoing.len() + loops.len());
        for other in neighbours {
            let Region { incoming, outgoing, .. } = &mut self.regions[other as usize];
            work += incoming.len() + outgoing.len();
            incoming.retain(|&(_, source)| source != old);
            outgoing.retain(|&(_, target)| target != old);
        }
        self.arcs -= incoming.len() + outgoing.len();
        for half in [old, new] {
            incoming.iter().for_each(|&(op, source)| self.connect(source, op, half, var));
            outgoing.iter().for_each(|&(op, target)| self.connect(half, op, target, var));
            loops.iter().for_each(|&op| {
                [old, new].into_iter().for_each(|target| self.connect(half, op, target, var))
            });
        }
        budget.tick(work as Work)
    }

    /// Adds the arc if `var` allows it; the other variables are known to.
    #[inline]
    fn connect(&mut self, source: u32, op: OpId, target: u32, var: VarId) {
        let Task { variables, operators, .. } = self.task;
        let range = variables.fact_range(var);
        let on_var = |facts: &[FactId]| {
            facts.iter().map(|fact| fact.index()).find(|fact| range.contains(fact))
        };
        let (from, to) =
            (&self.regions[source as usize].facts, &self.regions[target as usize].facts);
        let before = on_var(&operators.preconditions[op]);
        let is_possible = before.is_none_or(|fact| from[fact])
            && match on_var(&operators.effects[op]).or(before) {
                Some(after) => to[after],
                None => source == target || range.clone().any(|fact| from[fact] && to[fact]),
            };
        if is_possible && source == target {
            self.regions[source as usize].loops.push(op);
        } else if is_possible {
            self.regions[source as usize].outgoing.push((op, target));
            self.regions[target as usize].incoming.push((op, source));
            self.arcs += 1;
        }
    }

    fn finish(self) -> Abstraction {
        let mut label_of = vec![None; self.task.operators.len()];
        let (mut labels, mut incoming) = (Lists::default(), Lists::default());
        for region in &self.regions {
            incoming.push(region.incoming.iter().map(|&(op, source)| {
                let label = *label_of[op.index()].get_or_insert_with(|| {
                    labels.push([op]);
                    labels.len() as u32 - 1
                });
                Transition { source, label }
            }));
        }
        let mut loops = vec![false; labels.len()];
        for label in self
            .regions
            .iter()
            .flat_map(|region| &region.loops)
            .filter_map(|op| label_of[op.index()])
        {
            loops[label as usize] = true;
        }
        let goals = (0..self.regions.len() as u32).filter(|&region| self.is_goal(region)).collect();
        Abstraction {
            mapping: Mapping::Cartesian(self.hierarchy.compile()),
            incoming,
            goals,
            labels,
            loops,
        }
    }
}
