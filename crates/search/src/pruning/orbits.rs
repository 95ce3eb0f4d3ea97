//! Tells whether a state mirrors an earlier one, for searches that stay among the real states
//! (Domshlak, Katz and Shleyfman 2012).

use shakey_budget::{Budget, Stop};
use shakey_task::{Space, State};

use super::{Scratch, Symmetries};
use crate::registry::{Registry, hash};

/// The canonical forms of the states seen so far.
pub(crate) struct Orbits<'a> {
    symmetries: &'a Symmetries,
    seen: Registry,
    canonical: Vec<u64>,
    scratch: Scratch,
}

impl<'a> Orbits<'a> {
    pub(crate) fn new(space: &Space, symmetries: &'a Symmetries) -> Self {
        let seen = Registry::new(space, 0);
        Self { symmetries, seen, canonical: Vec::new(), scratch: Scratch::default() }
    }

    /// Says whether an earlier state is symmetric to this one, and remembers it.
    pub(crate) fn is_known(&mut self, state: &State, budget: &mut Budget) -> Result<bool, Stop> {
        let mut work = 60;
        state.packed().clone_into(&mut self.canonical);
        self.symmetries.canonicalise(&mut self.canonical, &mut self.scratch, &mut work);
        let (_, is_new) = self.seen.insert(&self.canonical, hash(&self.canonical), budget)?;
        budget.tick(work).map(|()| !is_new)
    }
}
