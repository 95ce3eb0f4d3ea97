//! Tells whether a state mirrors an earlier one, for searches that stay among the real states
//! (Domshlak, Katz and Shleyfman 2012).

use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{Space, State};

use super::{Scratch, Symmetries};
use crate::registry::{Registry, hash};

/// The canonical forms of the states seen so far.
pub(crate) struct Orbits<'a> {
    symmetries: &'a Symmetries,
    seen: Registry,
    canonical: Vec<u64>,
    scratch: Scratch,
    /// The budget's work at the start, and how much of it has gone here since.
    start: Work,
    spent: Work,
}

impl<'a> Orbits<'a> {
    pub(crate) fn new(space: &Space, symmetries: &'a Symmetries, budget: &Budget) -> Self {
        let seen = Registry::new(space, 0);
        Self {
            symmetries,
            seen,
            canonical: Vec::new(),
            scratch: Scratch::default(),
            start: budget.work(),
            spent: 0,
        }
    }

    /// Says whether an earlier state is symmetric to this one, and remembers it. A canonical form can
    /// cost far more than an estimate, so states go unchecked while this has a third of all work.
    pub(crate) fn is_known(&mut self, state: &State, budget: &mut Budget) -> Result<bool, Stop> {
        if 3 * self.spent > budget.work() - self.start + MILLISECOND {
            return Ok(false);
        }
        let mut work = 60;
        state.packed().clone_into(&mut self.canonical);
        self.symmetries.canonicalise(&mut self.canonical, &mut self.scratch, &mut work);
        let (_, is_new) = self.seen.insert(&self.canonical, hash(&self.canonical), budget)?;
        self.spent += work;
        budget.tick(work).map(|()| !is_new)
    }
}
