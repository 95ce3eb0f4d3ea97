//! Projects the task onto a pattern of variables.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, OpId, Space, Task, VarId};

use super::abstraction::{Abstraction, Mapping, Transition};

/// The most variables in a pattern.
pub(super) const MAX_PATTERN: usize = 8;

const ANY: u32 = u32::MAX;

/// A value, or [`ANY`], for each variable of the pattern.
type Partial = [u32; MAX_PATTERN];

/// What an operator does to the pattern.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Label {
    precondition: Partial,
    effect: Partial,
    conditional: Vec<Conditional>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Conditional {
    condition: Partial,
    /// False if the condition also reads other variables, so that it may fail.
    is_certain: bool,
    position: usize,
    value: u32,
}

pub(super) struct Projector<'a> {
    task: &'a Task,
    goal: &'a [FactId],
    /// The operators that may change each variable.
    pub(super) writers: Lists<OpId>,
    /// Each fact's position in the current pattern and its value.
    places: Vec<(u32, u32)>,
}

impl<'a> Projector<'a> {
    pub(super) fn new(space: &Space<'a>, goal: &'a [FactId]) -> Self {
        let (task, variables) = (space.task, &space.task.variables);
        let writes = space.ops.iter().flat_map(|&op| {
            task.operators.possible_effects(op).map(move |fact| (variables.var(fact).index(), op))
        });
        let writers = Lists::grouped(variables.len(), writes)
            .iter()
            .map(|ops| ops.chunk_by(|a, b| a == b).map(|run| run[0]))
            .collect();
        Self { task, goal, writers, places: vec![(ANY, 0); variables.fact_count()] }
    }

    /// The projection, unless it has more than `limit` transitions.
    pub(super) fn project(
        &mut self,
        pattern: &[VarId],
        limit: usize,
        budget: &mut Budget,
    ) -> Result<Option<Abstraction>, Stop> {
        let variables = &self.task.variables;
        let facts = pattern.iter().zip(0..).flat_map(|(&var, position)| {
            variables.facts(var).zip(0..).map(move |(fact, value)| (fact, (position, value)))
        });
        facts.clone().for_each(|(fact, place)| self.places[fact.index()] = place);
        let (labels, ops) = self.labels(pattern);
        let goal = self.partial(self.goal).0;
        facts.for_each(|(fact, _)| self.places[fact.index()].0 = ANY);
        budget.tick(2000 + 50 * ops.items().len() as Work)?;

        let grid = Grid::new(pattern.iter().map(|&var| variables.facts(var).len() as u32));
        let (mut transitions, mut loops, mut targets) =
            (Vec::new(), vec![false; labels.len()], Vec::new());
        for (label, id) in labels.iter().zip(0..) {
            let before = transitions.len();
            grid.for_each(&label.precondition, |source, values| {
                label.targets(&grid, values, &mut targets);
                for &target in &targets {
                    if target == source {
                        loops[id as usize] = true
                    } else {
                        transitions.push((target, Transition { source, label: id }))
                    }
                }
            });
            budget.tick(
                30 + (15 + 3 * label.conditional.len() as Work)
                    * (transitions.len() - before) as Work,
            )?;
            if transitions.len() > limit {
                return Ok(None);
            }
        }
        let mut goals = Vec::new();
        grid.for_each(&goal, |state, _| goals.push(state));
        let incoming = Lists::grouped(
            grid.len as usize,
            transitions.iter().map(|&(target, transition)| (target as usize, transition)),
        );
        let term = |position: usize| {
            pattern.get(position).map_or((0, 0), |var| (var.raw(), grid.multipliers[position]))
        };
        let mapping = Mapping::Projection(std::array::from_fn(term));
        Ok(Some(Abstraction { mapping, incoming, goals, labels: ops, loops }))
    }

    fn labels(&self, pattern: &[VarId]) -> (Vec<Label>, Lists<OpId>) {
        let operators = &self.task.operators;
        let (mut ids, mut labels, mut members) = (FxHashMap::default(), Vec::new(), Vec::new());
        for (position, &var) in pattern.iter().enumerate() {
            for &op in &self.writers[var] {
                // An operator is handled with the first variable that it writes.
                if operators
                    .possible_effects(op)
                    .any(|fact| (self.places[fact.index()].0 as usize) < position)
                {
                    continue;
                }
                let conditional = operators.conditional[op].iter().filter_map(|effect| {
                    let (position, value) =
                        Some(self.places[effect.then.index()]).filter(|place| place.0 != ANY)?;
                    let (condition, is_certain) = self.partial(operators.condition(effect));
                    Some(Conditional { condition, is_certain, position: position as usize, value })
                });
                let label = Label {
                    precondition: self.partial(&operators.preconditions[op]).0,
                    effect: self.partial(&operators.effects[op]).0,
                    conditional: conditional.collect(),
                };
                let id = *ids.entry(label).or_insert_with_key(|label| {
                    labels.push(label.clone());
                    labels.len() - 1
                });
                members.push((id, op));
            }
        }
        let ops = Lists::grouped(labels.len(), members.iter().copied());
        (labels, ops)
    }

    /// The part of `facts` in the pattern, and whether that is all of them.
    fn partial(&self, facts: &[FactId]) -> (Partial, bool) {
        let (mut partial, mut is_whole) = ([ANY; MAX_PATTERN], true);
        for fact in facts {
            match self.places[fact.index()] {
                (ANY, _) => is_whole = false,
                (position, value) => partial[position as usize] = value,
            }
        }
        (partial, is_whole)
    }
}

impl Label {
    /// Replaces `targets` by the states that the label may lead to from the one with `values`.
    #[inline]
    fn targets(&self, grid: &Grid, values: &Partial, targets: &mut Vec<u32>) {
        let after = |position: usize| {
            if self.effect[position] == ANY { values[position] } else { self.effect[position] }
        };
        targets.clear();
        targets.push(
            (0..grid.sizes.len())
                .map(|position| after(position) * grid.multipliers[position])
                .sum(),
        );
        for effect in &self.conditional {
            if effect
                .condition
                .iter()
                .zip(values)
                .all(|(&wanted, &value)| wanted == ANY || wanted == value)
            {
                let (count, multiplier) = (targets.len(), grid.multipliers[effect.position]);
                if !effect.is_certain {
                    targets.extend_from_within(..);
                }
                for target in &mut targets[..count] {
                    *target = *target
                        - *target / multiplier % grid.sizes[effect.position] * multiplier
                        + effect.value * multiplier;
                }
                targets.sort_unstable();
                targets.dedup();
            }
        }
    }
}

/// Numbers the states of a pattern in mixed radix.
struct Grid {
    sizes: Vec<u32>,
    multipliers: Vec<u32>,
    len: u32,
}

impl Grid {
    fn new(sizes: impl Iterator<Item = u32>) -> Self {
        let mut grid = Self { sizes: sizes.collect(), multipliers: Vec::new(), len: 1 };
        for size in &grid.sizes {
            grid.multipliers.push(grid.len);
            grid.len *= size;
        }
        grid
    }

    /// Visits the states that agree with `partial`, with their values.
    #[inline]
    fn for_each(&self, partial: &Partial, mut visit: impl FnMut(u32, &Partial)) {
        let mut values = partial.map(|value| if value == ANY { 0 } else { value });
        let mut state = values
            .iter()
            .zip(&self.multipliers)
            .map(|(value, multiplier)| value * multiplier)
            .sum();
        'states: loop {
            visit(state, &values);
            for position in (0..self.sizes.len()).filter(|&position| partial[position] == ANY) {
                if values[position] + 1 < self.sizes[position] {
                    values[position] += 1;
                    state += self.multipliers[position];
                    continue 'states;
                }
                state -= std::mem::take(&mut values[position]) * self.multipliers[position];
            }
            return;
        }
    }
}
