//! States and the transitions between them.

use std::ops::Deref;

use shakey_budget::{Budget, Stop, Work};

use crate::axioms::{Deriver, Scratch};
use crate::calculator::Calculator;
use crate::successors::SuccessorIndex;
use crate::{Cost, FactId, Layout, OpId, Task};

/// A [`Task`] compiled for search.
#[derive(Clone, Debug)]
pub struct Space<'a> {
    pub task: &'a Task,
    pub layout: Layout,
    /// The operators in use, in ascending order.
    pub ops: Vec<OpId>,
    index: SuccessorIndex,
    deriver: Option<Deriver>,
    calculator: Option<Calculator>,
}

/// A reusable buffer for one state with its derived variables. Dereferences to the words.
#[derive(Debug, Default)]
pub struct State {
    words: Vec<u64>,
    stored: usize,
    fired: Vec<FactId>,
    updated: Vec<u64>,
    scratch: Scratch,
}

impl Clone for State {
    fn clone(&self) -> Self {
        Self { words: self.words.clone(), stored: self.stored, ..Self::default() }
    }

    fn clone_from(&mut self, source: &Self) {
        self.words.clone_from(&source.words);
        self.stored = source.stored;
    }
}

impl State {
    /// The words that identify the state.
    #[inline]
    pub fn packed(&self) -> &[u64] {
        &self.words[..self.stored]
    }
}

impl Deref for State {
    type Target = [u64];

    #[inline]
    fn deref(&self) -> &[u64] {
        &self.words
    }
}

impl<'a> Space<'a> {
    pub fn new(task: &'a Task, budget: &mut Budget) -> Result<Self, Stop> {
        Self::restricted(task, task.operators.ids().collect(), budget)
    }

    /// The space in which only `ops` apply.
    pub fn restricted(task: &'a Task, ops: Vec<OpId>, budget: &mut Budget) -> Result<Self, Stop> {
        let layout = Layout::new(task, budget)?;
        let index = SuccessorIndex::new(task, &layout, &ops, budget)?;
        let deriver = (!task.axioms.heads.is_empty()).then(|| Deriver::new(task, &layout));
        let calculator = (!task.numeric.is_empty()).then(|| Calculator::new(task, &layout, budget));
        Ok(Self { task, ops, index, deriver, calculator: calculator.transpose()?, layout })
    }

    /// The state in which `facts` hold and the fluents have their initial values.
    pub fn state(&self, facts: &[FactId]) -> State {
        let (words, stored) = (vec![0; self.layout.width()], self.layout.stored_width());
        let mut state = State { words, stored, ..State::default() };
        facts.iter().for_each(|&fact| self.layout.set(&mut state.words, fact));
        Calculator::initialise(self.task, &self.layout, &mut state.words);
        self.derive(&mut state);
        state
    }

    /// Makes `state` the one identified by `packed`.
    #[inline]
    pub fn load(&self, state: &mut State, packed: &[u64]) {
        self.load_stored(state, packed);
        self.derive(state);
    }

    /// The state identified by `packed` as a new one, for callers that keep it.
    pub fn loaded(&self, packed: &[u64]) -> State {
        let mut state = State::default();
        self.load(&mut state, packed);
        state
    }

    /// The facts of `state` that are not derived.
    pub fn basic_facts(&self, state: &State) -> Vec<FactId> {
        self.task.variables.basic().map(|var| self.layout.fact(state, var)).collect()
    }

    /// Replaces `ops` by the operators that apply, in an order that depends only on the state, and
    /// returns the work that took.
    #[inline]
    pub fn applicable(&self, state: &State, ops: &mut Vec<OpId>) -> Work {
        if self.calculator.is_some() && state[self.layout.registers().end] != 0 {
            ops.clear();
            return 0;
        }
        self.index.applicable(state, ops)
    }

    #[inline]
    pub fn is_applicable(&self, state: &State, op: OpId) -> bool {
        self.layout.all_hold(state, &self.task.operators.preconditions[op])
    }

    /// Visits the facts that `op` sets in `state`; a later one overrides an earlier one.
    #[inline]
    pub fn for_each_effect(&self, state: &State, op: OpId, mut visit: impl FnMut(FactId)) {
        let operators = &self.task.operators;
        operators.effects[op].iter().for_each(|&fact| visit(fact));
        if !operators.conditional.items().is_empty() {
            for effect in &operators.conditional[op] {
                if self.layout.all_hold(state, operators.condition(effect)) {
                    visit(effect.then);
                }
            }
        }
    }

    /// Turns `child`, a copy of `state.packed()`, into the packed successor.
    #[inline]
    pub fn apply(&self, state: &State, op: OpId, child: &mut [u64]) {
        self.for_each_effect(state, op, |fact| self.layout.set(child, fact));
        if let Some(calculator) = &self.calculator {
            calculator.apply(self.task, &self.layout, state, op, child);
        }
    }

    /// Makes `child` the successor of `state`.
    #[inline]
    pub fn successor(&self, state: &State, op: OpId, child: &mut State) {
        self.load_stored(child, state.packed());
        self.apply(state, op, &mut child.words);
        self.derive(child);
    }

    /// The successor as a new state, for callers that keep it.
    pub fn after(&self, state: &State, op: OpId) -> State {
        let mut child = State::default();
        self.successor(state, op, &mut child);
        child
    }

    /// Turns `state` into its successor, and returns the cost of the step.
    #[inline]
    pub fn advance(&self, state: &mut State, op: OpId) -> Cost {
        let cost = self.cost(state, op);
        // Every condition is read before anything is written.
        let mut fired = std::mem::take(&mut state.fired);
        fired.clear();
        self.for_each_effect(state, op, |fact| fired.push(fact));
        if let Some(calculator) = &self.calculator {
            calculator.advance(self.task, &self.layout, &mut state.words, op, &mut state.updated);
        }
        fired.iter().for_each(|&fact| self.layout.set(&mut state.words, fact));
        state.fired = fired;
        let revise = |it: &Calculator| it.revise(self.task, &self.layout, &mut state.words, op);
        match self.calculator.as_ref().and_then(revise) {
            Some(()) => self.apply_axioms(state),
            None => self.derive(state),
        }
        cost
    }

    #[inline]
    pub fn cost(&self, state: &State, op: OpId) -> Cost {
        let operators = &self.task.operators;
        if operators.surcharges.items().is_empty() {
            return operators.costs[op];
        }
        let due = operators.surcharges[op].iter();
        let due =
            due.filter(|surcharge| self.layout.all_hold(state, operators.condition(surcharge)));
        operators.costs[op] + due.map(|surcharge| surcharge.then).sum::<Cost>()
    }

    /// The work of one [`Self::load`].
    pub fn load_work(&self) -> Work {
        let comparisons = self.calculator.as_ref().map_or(0, |calculator| calculator.derive_work);
        self.copy_work() + self.axiom_work() + comparisons
    }

    /// The work of one [`Self::apply`], on average and with the copy.
    pub fn apply_work(&self) -> Work {
        self.copy_work() + self.effect_work()
    }

    /// The work of one [`Self::advance`], on average.
    pub fn advance_work(&self) -> Work {
        let comparisons = self.calculator.as_ref().map_or(0, |calculator| calculator.revise_work);
        self.effect_work() + self.axiom_work() + comparisons
    }

    /// The work of one [`Self::for_each_effect`], on average.
    pub fn effect_work(&self) -> Work {
        let operators = &self.task.operators;
        let effects = operators.effects.items().len() + 3 * operators.conditional.items().len();
        let updates = self.calculator.as_ref().map_or(0, |calculator| calculator.update_work);
        (5 + effects / operators.len().max(1)) as Work + updates
    }

    fn copy_work(&self) -> Work {
        (5 + self.layout.width() / 2) as Work
    }

    fn axiom_work(&self) -> Work {
        (self.task.axioms.bodies.items().len() + self.task.axioms.heads.len()) as Work
    }

    #[inline]
    fn load_stored(&self, state: &mut State, packed: &[u64]) {
        state.stored = packed.len();
        state.words.resize(self.layout.width(), 0);
        state.words[..packed.len()].copy_from_slice(packed);
    }

    #[inline]
    fn derive(&self, state: &mut State) {
        if state.words.len() == state.stored {
            return;
        }
        state.words[state.stored..].fill(0);
        if let Some(calculator) = &self.calculator {
            calculator.derive(&self.layout, &mut state.words);
        }
        self.apply_axioms(state);
    }

    #[inline]
    fn apply_axioms(&self, state: &mut State) {
        if let Some(deriver) = &self.deriver {
            deriver.derive(
                &self.task.axioms.heads,
                &self.layout,
                &mut state.words,
                &mut state.scratch,
            );
        }
    }
}
