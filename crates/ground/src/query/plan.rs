//! Orders a join: always bind next through the literal with the fewest expected matches, and
//! test every other literal as soon as its variables are bound.

use std::ops::BitOrAssign;

use shakey_budget::Work;

use super::program::{Column, Domain};
use super::*;

/// A literal that shares no variable with earlier steps filters nothing, and so counts as having
/// this many times more matches.
const PRODUCT_PENALTY: f64 = 16.0;

#[derive(Debug, Default)]
pub struct Plan<'p> {
    /// The tests that read only the join's input.
    pub tests: Vec<Test<'p>>,
    pub steps: Vec<Step<'p>>,
    /// The steps that bind wanted variables.
    pub wanted: Steps,
}

/// One level of backtracking.
#[derive(Debug)]
pub struct Step<'p> {
    pub source: Source<'p>,
    /// The steps that decide the candidates.
    pub inputs: Steps,
    /// Each test, with the steps that decide it.
    pub tests: Vec<(Test<'p>, Steps)>,
    /// The work of trying one candidate.
    pub work: Work,
    pub cursor: u32,
    /// The steps that are to blame for the candidates rejected so far.
    pub blamed: Steps,
}

/// Where a step's candidates come from.
#[derive(Debug)]
pub enum Source<'p> {
    Index { index: usize, key: Vec<Slot>, rest: Vec<Slot> },
    Domain { variable: Slot, domain: &'p Domain },
    Copy { variable: Slot, from: Slot, domain: &'p Domain },
}

#[derive(Clone, Copy, Debug)]
pub enum Test<'p> {
    Distinct(&'p [Slot; 2]),
    Equal(&'p [Slot; 2]),
    Holds(&'p Atom, PatternId),
    Fails(&'p Atom),
    /// It reads no fluent.
    Compare(&'p Inequality),
}

/// A set of steps. The last bit stands for all of the steps from there on.
#[derive(Clone, Copy, Debug, Default)]
pub struct Steps(u64);

impl<'p> Plan<'p> {
    pub fn new(join: &Join<'p>, database: &mut Database<'p>) -> Self {
        let (clause, program) = (join.clause, database.program);
        let decidable = |atom: &&Atom| join.negation == Negation::Exact || program.is_static(atom);
        let is_constant = |inequality: &&Inequality| program.is_constant(&inequality.amount);
        let pending = (clause.distinct.iter().map(Test::Distinct))
            .chain(clause.equal.iter().map(Test::Equal))
            .chain(clause.positive.iter().map(|(atom, pattern)| Test::Holds(atom, *pattern)))
            .chain(clause.negative.iter().filter(decidable).map(Test::Fails))
            .chain(clause.inequalities.iter().filter(is_constant).map(Test::Compare))
            .collect();
        let mut planner =
            Planner { database, pending, open: join.variables.clone(), bound: vec![] };
        let tests = planner.decided();
        let mut steps = Vec::new();
        while !planner.open.is_empty() {
            steps.push(planner.step(steps.len()));
        }
        Self { tests, steps, wanted: planner.steps(&join.wanted) }
    }
}

struct Planner<'a, 'p> {
    database: &'a mut Database<'p>,
    pending: Vec<Test<'p>>,
    open: Vec<Slot>,
    /// The variables bound so far, each with its step.
    bound: Vec<(Slot, usize)>,
}

impl<'p> Planner<'_, 'p> {
    fn step(&mut self, number: usize) -> Step<'p> {
        let source = self.best_source();
        let (inputs, outputs) = match &source {
            Source::Index { key, rest, .. } => (self.steps(key), &rest[..]),
            Source::Domain { variable, .. } => (Steps::default(), std::slice::from_ref(variable)),
            Source::Copy { variable, from, .. } => {
                (self.steps(&[*from]), std::slice::from_ref(variable))
            }
        };
        self.open.retain(|slot| !outputs.contains(slot));
        self.bound.extend(outputs.iter().map(|&slot| (slot, number)));
        let tests = self.decided().into_iter().map(|test| (test, self.steps(test.slots())));
        let tests: Vec<_> = tests.collect();
        let work = 8 + 3 * tests.len() as Work;
        Step { source, inputs, tests, work, cursor: ABSENT, blamed: Steps::default() }
    }

    fn best_source(&mut self) -> Source<'p> {
        let program = self.database.program;
        let best = (0..self.pending.len())
            .filter_map(|at| Some((self.expected_matches(self.pending[at])?, at)))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        match best.map(|(_, at)| self.pending.remove(at)) {
            Some(Test::Holds(atom, pattern)) => {
                let (rest, key): (Vec<_>, Vec<_>) = variable_columns(program, pattern)
                    .partition(|&column| self.open.contains(&atom.slots[column]));
                let slots = |columns: &[usize]| columns.iter().map(|&c| atom.slots[c]).collect();
                let (key_slots, rest_slots) = (slots(&key), slots(&rest));
                let index = self.database.index(pattern, key, rest);
                Source::Index { index, key: key_slots, rest: rest_slots }
            }
            Some(Test::Equal(&[a, b])) => {
                let (variable, from) = if self.open.contains(&a) { (a, b) } else { (b, a) };
                Source::Copy { variable, from, domain: program.domain(variable) }
            }
            _ => Source::Domain { variable: self.open[0], domain: program.domain(self.open[0]) },
        }
    }

    /// `None` if `test` cannot bind variables.
    fn expected_matches(&mut self, test: Test) -> Option<f64> {
        match test {
            Test::Equal(pair) if !pair.iter().all(|slot| self.open.contains(slot)) => Some(0.0),
            Test::Holds(atom, pattern) => {
                let count = self.database.count(pattern) as f64;
                let mut key = variable_columns(self.database.program, pattern)
                    .filter(|&column| !self.open.contains(&atom.slots[column]))
                    .peekable();
                if key.peek().is_none() {
                    return Some(if count > 1.0 { count * PRODUCT_PENALTY } else { count });
                }
                let distinct = self.database.distinct(pattern);
                Some(key.fold(count, |matches, column| matches / distinct[column] as f64))
            }
            _ => None,
        }
    }

    /// Takes the tests whose variables are all bound.
    fn decided(&mut self) -> Vec<Test<'p>> {
        let ready = |test: &mut Test| !test.slots().iter().any(|slot| self.open.contains(slot));
        self.pending.extract_if(.., ready).collect()
    }

    /// The steps that bind `slots`.
    fn steps(&self, slots: &[Slot]) -> Steps {
        let binders = self.bound.iter().filter(|(slot, _)| slots.contains(slot));
        Steps(binders.fold(0, |bits, &(_, step)| bits | 1 << step.min(Steps::LAST)))
    }
}

/// The first column of each variable.
fn variable_columns(program: &Program, pattern: PatternId) -> impl Iterator<Item = usize> {
    let columns = &program.patterns[pattern.index()].columns;
    (0..columns.len()).filter(|&column| matches!(columns[column], Column::Variable(_)))
}

impl<'p> Test<'p> {
    fn slots(self) -> &'p [Slot] {
        match self {
            Self::Distinct(pair) | Self::Equal(pair) => pair,
            Self::Holds(atom, _) | Self::Fails(atom) => &atom.slots,
            Self::Compare(inequality) => &inequality.slots,
        }
    }
}

impl Steps {
    const LAST: usize = 63;

    #[inline]
    pub fn latest_before(self, step: usize) -> Option<usize> {
        let earlier = if step > Self::LAST { self.0 } else { self.0 & ((1 << step) - 1) };
        let latest = earlier.checked_ilog2()? as usize;
        Some(if latest == Self::LAST { step - 1 } else { latest })
    }
}

impl BitOrAssign for Steps {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}
