//! The states that one side has closed.
//!
//! A union copies both of its operands, so small layers gather in a set of their own until
//! handling that has cost as much as merging it would.

use std::rc::Rc;

use shakey_budget::{Budget, Stop};

use crate::bdd::{self, Bdd};

pub struct Closed {
    old: Rc<Bdd>,
    recent: Option<Rc<Bdd>>,
    /// The nodes handled on account of `recent`.
    overhead: usize,
}

impl Closed {
    pub fn new(states: Rc<Bdd>) -> Self {
        Self { old: states, recent: None, overhead: 0 }
    }

    /// These states and `states`.
    pub fn with(&self, states: &Rc<Bdd>, budget: &mut Budget) -> Result<Self, Stop> {
        let recent = match &self.recent {
            Some(recent) => Rc::new(bdd::or(recent, states, budget)?),
            None => states.clone(),
        };
        let overhead = self.overhead + recent.size() + 2 * states.size();
        if overhead < self.old.size() {
            return Ok(Self { old: self.old.clone(), recent: Some(recent), overhead });
        }
        Ok(Self::new(Rc::new(bdd::or(&self.old, &recent, budget)?)))
    }

    /// Those of `states` that are not closed.
    pub fn remove_from(&self, states: &Bdd, budget: &mut Budget) -> Result<Bdd, Stop> {
        match &self.recent {
            Some(recent) => bdd::minus(&bdd::minus(states, recent, budget)?, &self.old, budget),
            None => bdd::minus(states, &self.old, budget),
        }
    }

    /// Those of `states` that are closed.
    pub fn among(&self, states: &Bdd, budget: &mut Budget) -> Result<Bdd, Stop> {
        let old = bdd::and(states, &self.old, budget)?;
        match &self.recent {
            Some(recent) => bdd::or(&old, &bdd::and(states, recent, budget)?, budget),
            None => Ok(old),
        }
    }
}
