//! h² pruning: which pairs of facts can hold together on some plan, and so which operators no
//! plan uses (Haslum and Geffner 2000; Alcázar and Torralba 2015).
//!
//! Passes alternate forwards from the start and backwards from the goal, each within the pairs
//! that the one before left. Each fact has a bit row of partners, so what is compatible with a
//! condition is the intersection of its rows. Derived facts are left out, which is safe.

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, OpId, Query, Space, Task, VarId, set_bits};

use crate::bits::{get, put, remove};

/// With more facts than this, the two matrices would pass 100 MB.
const MAX_FACTS: usize = 20_000;

/// Prunes the operators of `space` until nothing more goes or `allowance` is used. `None` if the
/// task is too large for even one pass.
pub fn analyse<'a>(
    space: &Space<'a>,
    query: &'a Query,
    allowance: Work,
    budget: &mut Budget,
) -> Result<Option<Analysis<'a>>, Stop> {
    let least_work = space.ops.len() * (1000 + space.task.variables.fact_count() / 4);
    if least_work as Work > allowance {
        return Ok(None);
    }
    let Some(mut analysis) = Analysis::new(space.task, query, budget)? else { return Ok(None) };
    analysis.ops.clone_from(&space.ops);
    budget.attempt(allowance, |budget| analysis.refine(budget))?;
    Ok(Some(analysis))
}

/// The pairs and operators that have not been ruled out.
pub struct Analysis<'a> {
    task: &'a Task,
    query: &'a Query,
    /// Every plan uses only these.
    pub ops: Vec<OpId>,
    pairs: Pairs,
}

impl<'a> Analysis<'a> {
    /// Rules out only what the variables and mutex groups do. `None` if there are too many facts.
    pub fn new(
        task: &'a Task,
        query: &'a Query,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Stop> {
        let variables = &task.variables;
        let basic = variables.basic();
        let count = basic.clone().map(|var| variables.facts(var).len()).sum();
        if count > MAX_FACTS {
            return Ok(None);
        }
        budget.reserve(count * count / 4)?;
        let mut pairs = Pairs::new(count);
        let mut everything = vec![0; pairs.width];
        (0..count).for_each(|fact| _ = put(&mut everything, fact));
        pairs.words = everything.repeat(count);
        let groups = basic
            .map(|var| variables.facts(var).collect())
            .chain(task.mutex_groups.iter().map(<[_]>::to_vec));
        for group in groups {
            let mut rest = everything.clone();
            group.iter().for_each(|fact| remove(&mut rest, fact.index()));
            for fact in group.iter().map(|fact| fact.index()) {
                intersect(pairs.row_mut(fact), &rest);
                put(pairs.row_mut(fact), fact);
            }
            budget.tick((50 + group.len() * pairs.width) as Work)?;
        }
        Ok(Some(Self { task, query, ops: task.operators.ids().collect(), pairs }))
    }

    /// Prunes until nothing more goes. If stopped, what has been pruned so far still stands.
    pub fn refine(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        self.pass(Direction::Forward, budget)?;
        for direction in [Direction::Backward, Direction::Forward].into_iter().cycle() {
            if !self.pass(direction, budget)? {
                break;
            }
        }
        Ok(())
    }

    /// Whether `facts` may hold together on some plan.
    pub fn allows(&self, facts: &[FactId]) -> bool {
        let facts = self.basic(facts);
        facts.clone().all(|fact| facts.clone().all(|other| get(self.pairs.row(fact), other)))
    }

    /// A bit for each fact that may hold together with `fact`. Neither may be derived.
    pub fn partners(&self, fact: FactId) -> &[u64] {
        self.pairs.row(fact.index())
    }

    fn basic<'f>(&self, facts: &'f [FactId]) -> impl Iterator<Item = usize> + Clone + use<'f> {
        let count = self.pairs.count;
        facts.iter().map(|fact| fact.index()).filter(move |&fact| fact < count)
    }

    /// Keeps what is reachable in `direction`, and says whether anything went.
    fn pass(&mut self, direction: Direction, budget: &mut Budget) -> Result<bool, Stop> {
        let mut pass = Pass::new(&self.pairs);
        let origin =
            if direction == Direction::Forward { &self.query.start } else { &self.query.goal };
        pass.row = pass.possible.clone();
        self.basic(origin).for_each(|fact| intersect(&mut pass.row, self.pairs.row(fact)));
        for fact in ones(&pass.row.clone()) {
            pass.reach(fact);
            budget.tick(10 * pass.row.len() as Work)?;
        }

        let mut edge = Edge::default();
        let (mut is_live, mut visited_at) = (vec![false; self.ops.len()], vec![0; self.ops.len()]);
        loop {
            let sweep_start = pass.clock;
            for (index, &op) in self.ops.iter().enumerate() {
                self.describe(op, direction, &mut edge);
                budget.tick(40)?;
                let is_stale = |&fact: &usize| pass.changed_at[fact] > visited_at[index];
                if edge.source.is_empty() || edge.source.iter().any(is_stale) {
                    visited_at[index] = pass.clock;
                    is_live[index] = pass.cross(self.task, &edge, budget)?;
                }
            }
            if pass.clock == sweep_start {
                break;
            }
        }
        let (pairs, before) = (pass.pairs, self.ops.len());
        let mut is_live = is_live.into_iter();
        self.ops.retain(|_| is_live.next() == Some(true));
        let has_shrunk = self.ops.len() < before || pairs.words != self.pairs.words;
        self.pairs = pairs;
        Ok(has_shrunk)
    }

    fn describe(&self, op: OpId, direction: Direction, edge: &mut Edge) {
        let Task { variables, operators, .. } = self.task;
        let Edge { source, target, written, optional } = edge;
        let (precondition, effects) = (&operators.preconditions[op], &operators.effects[op]);
        optional.clear();
        optional.extend(operators.conditional[op].iter().map(|effect| effect.then));
        let is_uncertain = |var| optional.iter().any(|&fact| variables.var(fact) == var);
        written.clear();
        written.extend(effects.iter().map(|&fact| variables.var(fact)));
        source.clear();
        source.extend(self.basic(precondition));
        let kept = source
            .iter()
            .copied()
            .filter(|&fact| !written.contains(&variables.var(FactId::new(fact))));
        target.clear();
        target.extend(
            kept.chain(self.basic(effects))
                .filter(|&fact| !is_uncertain(variables.var(FactId::new(fact)))),
        );
        if direction == Direction::Backward {
            written.extend(optional.drain(..).map(|fact| variables.var(fact)));
            std::mem::swap(source, target);
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Forward,
    Backward,
}

/// An operator, seen in the direction of a pass.
#[derive(Default)]
struct Edge {
    /// The facts that certainly hold on this side, and on the far side.
    source: Vec<usize>,
    target: Vec<usize>,
    /// Variables that take any value that `target` allows.
    written: Vec<VarId>,
    /// Facts that may or may not become true.
    optional: Vec<FactId>,
}

struct Pass<'a> {
    known: &'a Pairs,
    /// The facts that `known` allows at all.
    possible: Vec<u64>,
    pairs: Pairs,
    reached: Vec<u64>,
    changed_at: Vec<u64>,
    clock: u64,
    row: Vec<u64>,
}

impl<'a> Pass<'a> {
    fn new(known: &'a Pairs) -> Self {
        let row = vec![0; known.width];
        let mut possible = row.clone();
        (0..known.count)
            .filter(|&fact| get(known.row(fact), fact))
            .for_each(|fact| _ = put(&mut possible, fact));
        let (pairs, changed_at) = (Pairs::new(known.count), vec![0; known.count]);
        Self { known, possible, pairs, reached: row.clone(), changed_at, clock: 0, row }
    }

    /// Reaches the pairs on the far side of `edge`. False if it cannot be taken.
    fn cross(&mut self, task: &Task, edge: &Edge, budget: &mut Budget) -> Result<bool, Stop> {
        let together = |pairs: &Pairs, facts: &[usize]| {
            facts.iter().all(|&fact| facts.iter().all(|&other| get(pairs.row(fact), other)))
        };
        if !together(&self.pairs, &edge.source) || !together(self.known, &edge.target) {
            return Ok(false);
        }
        self.row.copy_from_slice(&self.reached);
        edge.source.iter().for_each(|&fact| intersect(&mut self.row, self.pairs.row(fact)));
        let values = edge.written.iter().flat_map(|&var| task.variables.facts(var));
        let changes = values.chain(edge.optional.iter().copied()).map(FactId::index);
        let mut work = 0;
        for fact in changes.clone() {
            put(&mut self.row, fact);
            work += 3;
        }
        intersect(&mut self.row, &self.possible);
        edge.target.iter().for_each(|&fact| intersect(&mut self.row, self.known.row(fact)));
        for fact in changes {
            if get(&self.row, fact) {
                self.reach(fact);
                work += 10 + self.row.len();
            }
        }
        budget.tick(
            (work + (edge.source.len() + edge.target.len()) * (10 + self.row.len() / 3)) as Work,
        )?;
        Ok(true)
    }

    /// Pairs `fact` with all of `self.row` that `known` allows.
    fn reach(&mut self, fact: usize) {
        let known = self.known.row(fact);
        let news = self.row.iter().zip(known).zip(self.pairs.row(fact));
        if news.fold(0, |any, ((row, known), old)| any | row & known & !old) == 0 {
            return;
        }
        self.clock += 1;
        self.changed_at[fact] = self.clock;
        put(&mut self.reached, fact);
        for (word, known) in known.iter().enumerate() {
            let new = self.row[word] & known & !self.pairs.row(fact)[word];
            self.pairs.row_mut(fact)[word] |= new;
            for partner in set_bits(new).map(|bit| word * 64 + bit) {
                put(self.pairs.row_mut(partner), fact);
                self.changed_at[partner] = self.clock;
            }
        }
    }
}

/// A symmetric bit matrix. A fact is possible at all if it is its own partner.
struct Pairs {
    count: usize,
    width: usize,
    words: Vec<u64>,
}

impl Pairs {
    fn new(count: usize) -> Self {
        let width = count.div_ceil(64);
        Self { count, width, words: vec![0; count * width] }
    }

    fn row(&self, fact: usize) -> &[u64] {
        &self.words[fact * self.width..][..self.width]
    }

    fn row_mut(&mut self, fact: usize) -> &mut [u64] {
        &mut self.words[fact * self.width..][..self.width]
    }
}

fn intersect(row: &mut [u64], other: &[u64]) {
    row.iter_mut().zip(other).for_each(|(word, other)| *word &= other);
}

fn ones(row: &[u64]) -> impl Iterator<Item = usize> {
    row.iter().enumerate().flat_map(|(word, &bits)| set_bits(bits).map(move |bit| word * 64 + bit))
}
