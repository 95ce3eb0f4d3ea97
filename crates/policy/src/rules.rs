//! Rules over partial states, and finding those that match a state.

use shakey_task::{FactId, Space, State, VarId};

use crate::ActId;

/// In a state where `when` holds, do `action`. Of a list of rules, the first such one counts.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Rule {
    /// Facts of variables that are not derived, in ascending order. They imply the precondition.
    pub when: Vec<FactId>,
    pub action: ActId,
}

/// An index of partial states, which its user keeps and numbers.
///
/// Each is filed under just one of its facts, so it may gain facts without being filed again.
pub struct Matcher<'a> {
    space: &'a Space<'a>,
    files: Vec<Vec<u32>>,
    /// Those without any fact.
    empty: Vec<u32>,
    /// The variables under whose facts something is filed.
    variables: Vec<VarId>,
    is_used: Vec<bool>,
}

impl<'a> Matcher<'a> {
    pub fn new(space: &'a Space<'a>) -> Self {
        let variables = &space.task.variables;
        Self {
            space,
            files: vec![Vec::new(); variables.fact_count()],
            empty: Vec::new(),
            variables: Vec::new(),
            is_used: vec![false; variables.len()],
        }
    }

    /// With each of `rules` under its place.
    pub fn of(space: &'a Space<'a>, rules: &[Rule]) -> Self {
        let mut matcher = Self::new(space);
        rules.iter().enumerate().for_each(|(number, rule)| matcher.insert(number, &rule.when));
        matcher
    }

    pub fn insert(&mut self, number: usize, facts: &[FactId]) {
        let variables = &self.space.task.variables;
        // A fact is the rarer, the more values its variable has.
        let crowding = |fact: &&FactId| {
            let values = variables.facts(variables.var(**fact)).len();
            ((self.files[fact.index()].len() + 1) << 16) / (values * values)
        };
        let Some(&fact) = facts.iter().min_by_key(crowding) else {
            return self.empty.push(number as u32);
        };
        self.files[fact.index()].push(number as u32);
        if !std::mem::replace(&mut self.is_used[variables.var(fact).index()], true) {
            self.variables.push(variables.var(fact));
        }
    }

    /// Forgets those whose numbers fail `keep`.
    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        for file in self.files.iter_mut().chain([&mut self.empty]) {
            file.retain(|&number| keep(number as usize));
        }
    }

    /// The numbers of all that hold in `state`, and of some others, in no order.
    pub fn candidates(&self, state: &State) -> impl Iterator<Item = usize> {
        let facts = self.variables.iter().map(|&var| self.space.layout.fact(state, var));
        let filed = facts.flat_map(|fact| &self.files[fact.index()]);
        filed.chain(&self.empty).map(|&number| number as usize)
    }

    /// The first of `rules` that holds in `state`. Each must have been inserted under its place.
    pub fn first(&self, rules: &[Rule], state: &State) -> Option<usize> {
        let holds = |&rule: &usize| self.space.layout.all_hold(state, &rules[rule].when);
        self.candidates(state).filter(holds).min()
    }
}
