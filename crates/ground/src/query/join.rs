//! Lists the solutions of a clause by backtracking, with conflict-directed backjumping.
//!
//! Each step remembers which earlier steps are to blame for its failures, and returns to the
//! latest of them. A solution counts as a failure of the steps that bind wanted variables, so
//! the others supply one witness instead of all.

use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::ObjectId;

use super::plan::{Plan, Source, Step, Steps, Test};
use super::*;

/// What a join makes of negated atoms that are not static.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Negation {
    /// The database is a state: they hold if the atom is missing.
    Exact,
    /// The database is everything that may become true: they always hold.
    Relaxed,
}

/// A query that is asked many times, and planned anew as the database changes.
///
/// It answers for a clause's literals, and leaves its inequalities and nested formulas to its
/// caller. The same wanted values may come more than once.
#[derive(Debug)]
pub struct Join<'p> {
    pub(super) clause: &'p Clause,
    pub(super) variables: Vec<Slot>,
    pub(super) wanted: Vec<Slot>,
    pub(super) negation: Negation,
    plan: Plan<'p>,
    phase: Phase,
    /// The work so far, and the work after which a better plan is worth looking for.
    spent: Work,
    patience: Work,
}

#[derive(Clone, Copy, Debug)]
enum Phase {
    Fresh,
    Running,
    Done,
}

impl<'p> Join<'p> {
    /// A join that finds values for `variables`. The clause's other slots are its input.
    pub fn new(
        clause: &'p Clause,
        variables: Vec<Slot>,
        wanted: Vec<Slot>,
        negation: Negation,
    ) -> Self {
        let (plan, phase) = (Plan::default(), Phase::Done);
        Self { clause, variables, wanted, negation, plan, phase, spent: 0, patience: 0 }
    }

    /// Begins the query again.
    #[inline]
    pub fn start(&mut self, database: &mut Database<'p>) {
        if self.spent >= self.patience {
            self.plan = Plan::new(self, database);
            self.patience = match self.variables.len() {
                0 => Work::MAX,
                _ => 4 * self.spent + 200 * (self.clause.positive.len() as Work + 1),
            };
        }
        self.phase = Phase::Fresh;
    }

    /// Writes the next solution to `binding`, which must still hold the last one.
    #[inline]
    pub fn next(
        &mut self,
        database: &Database,
        binding: &mut Binding,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let before = budget.work();
        let found = self.search(database, binding, budget);
        self.spent += budget.work() - before;
        found
    }

    fn search(
        &mut self,
        database: &Database,
        binding: &mut Binding,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let Plan { tests, steps, wanted } = &mut self.plan;
        let mut at = match std::mem::replace(&mut self.phase, Phase::Done) {
            Phase::Done => None,
            Phase::Running => {
                let end = steps.len();
                jump_back(steps, end, *wanted)
            }
            Phase::Fresh => {
                budget.tick(10 + 2 * tests.len() as Work)?;
                if !tests.iter().all(|test| test.passes(database, binding)) {
                    return Ok(false);
                }
                let Some(first) = steps.first_mut() else { return Ok(true) };
                first.open(database, binding);
                Some(0)
            }
        };
        while let Some(depth) = at {
            if !steps[depth].advance(database, binding, budget)? {
                let blamed = steps[depth].blamed;
                at = jump_back(steps, depth, blamed);
            } else if let Some(next) = steps.get_mut(depth + 1) {
                next.open(database, binding);
                at = Some(depth + 1);
            } else {
                self.phase = Phase::Running;
                return Ok(true);
            }
        }
        Ok(false)
    }
}

/// The latest step before `from` that is `blamed`. It inherits the blame.
#[inline]
fn jump_back(steps: &mut [Step], from: usize, blamed: Steps) -> Option<usize> {
    let target = blamed.latest_before(from)?;
    steps[target].blamed |= blamed;
    Some(target)
}

impl Step<'_> {
    #[inline]
    fn open(&mut self, database: &Database, binding: &Binding) {
        self.blamed = self.inputs;
        self.cursor = match &self.source {
            Source::Index { index, key, .. } => {
                let key = key.iter().map(|&slot| binding[slot]);
                database.indexes[*index].heads.get(key).unwrap_or(ABSENT)
            }
            Source::Domain { .. } | Source::Copy { .. } => 0,
        };
    }

    /// Binds this step's variables to the next candidate that passes its tests.
    #[inline]
    fn advance(
        &mut self,
        database: &Database,
        binding: &mut Binding,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        while self.candidate(database, binding) {
            budget.tick(self.work)?;
            match self.tests.iter().find(|(test, _)| !test.passes(database, binding)) {
                Some(&(_, culprits)) => self.blamed |= culprits,
                None => return Ok(true),
            }
        }
        Ok(false)
    }

    #[inline]
    fn candidate(&mut self, database: &Database, binding: &mut Binding) -> bool {
        if self.cursor == ABSENT {
            return false;
        }
        match self.source {
            Source::Index { index, ref rest, .. } => {
                let entry = &database.indexes[index].entries[self.cursor as usize..];
                self.cursor = entry[0];
                for (&slot, &object) in rest.iter().zip(&entry[1..]) {
                    binding[slot] = ObjectId::from_raw(object);
                }
                true
            }
            Source::Domain { variable, domain } => {
                let Some(&object) = domain.objects.get(self.cursor as usize) else { return false };
                self.cursor += 1;
                binding[variable] = object;
                true
            }
            Source::Copy { variable, from, domain } => {
                self.cursor = ABSENT;
                binding[variable] = binding[from];
                domain.members.contains(binding[from].index())
            }
        }
    }
}

impl Test<'_> {
    #[inline]
    fn passes(self, database: &Database, binding: &Binding) -> bool {
        match self {
            Self::Distinct(&[a, b]) => binding[a] != binding[b],
            Self::Equal(&[a, b]) => binding[a] == binding[b],
            Self::Holds(atom, _) => database.holds(atom, binding),
            Self::Fails(atom) => !database.holds(atom, binding),
            // Other tests catch what is undefined, and instantiation what is too large.
            Self::Compare(Inequality { amount, is_strict, .. }) => {
                let sign = database
                    .evaluate(amount, binding)
                    .flatten()
                    .map(|value| value.0.numer().signum());
                sign.is_none_or(|sign| sign >= i128::from(*is_strict))
            }
        }
    }
}
