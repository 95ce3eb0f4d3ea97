//! Partial states from which no policy can meet the demand, and the steps that risk them.
//!
//! The bans are written into a copy of the task, as axioms whose heads the preconditions deny. So
//! every engine obeys them, and the relaxation both steers round them and finds deeper dead ends.

use std::collections::BTreeMap;

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, OpId, Space, State, Task};

use super::planner::Planner;
use crate::{ActId, Matcher, Regression, Uncertain};

pub(super) struct DeadEnds<'a> {
    task: &'a Uncertain,
    space: &'a Space<'a>,
    regression: Regression<'a>,
    known: Lists<FactId>,
    matcher: Matcher<'a>,
    /// The operators that always set each fact. It is built for the first dead end.
    achievers: Option<Lists<OpId>>,
    /// The conditions, beyond its precondition, under which an action is forbidden. None implies
    /// another.
    bans: BTreeMap<ActId, Vec<Vec<FactId>>>,
    has_news: bool,
    /// Whether the first dead end was found before anything was forbidden.
    has_plain: bool,
}

impl<'a> DeadEnds<'a> {
    pub(super) fn new(task: &'a Uncertain, space: &'a Space<'a>) -> Self {
        Self {
            task,
            space,
            regression: Regression::new(space),
            known: Lists::default(),
            matcher: Matcher::new(space),
            achievers: None,
            bans: BTreeMap::new(),
            has_news: false,
            has_plain: false,
        }
    }

    /// A known dead end that holds in `state`.
    pub(super) fn find(&self, state: &State) -> Option<&[FactId]> {
        let mut candidates = self.matcher.candidates(state).map(|number| &self.known[number]);
        candidates.find(|facts| self.space.layout.all_hold(state, facts))
    }

    /// A dead end from which not even luck leads to the goal.
    pub(super) fn plainest(&self) -> Option<&[FactId]> {
        self.known.iter().next().filter(|_| self.has_plain)
    }

    /// Whether the relaxation shows `state` to be a dead end. If so, the reason is added.
    pub(super) fn recognise(
        &mut self,
        state: &State,
        planner: &Planner,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        Ok(planner.dead_end(state, budget)?.map(|facts| self.add(facts)).is_some())
    }

    /// Adds a dead end, and forbids each action wherever one of its outcomes is sure to enter it.
    pub(super) fn add(&mut self, facts: Vec<FactId>) {
        self.has_plain |= self.known.is_empty() && self.bans.is_empty();
        let Task { variables, operators, .. } = self.space.task;
        let achievers = self.achievers.get_or_insert_with(|| {
            let sets = |op| operators.effects[op].iter().map(move |fact| (fact.index(), op));
            Lists::grouped(variables.fact_count(), operators.ids().flat_map(sets))
        });
        let mut ops: Vec<_> = facts.iter().flat_map(|&fact| &achievers[fact]).copied().collect();
        ops.sort_unstable();
        ops.dedup();
        let on = |other: FactId| {
            facts.binary_search_by_key(&variables.var(other), |&fact| variables.var(fact)).ok()
        };
        for op in ops {
            let effects = &operators.effects[op];
            if effects.iter().all(|&effect| on(effect).is_none_or(|at| facts[at] == effect))
                && operators.conditional[op].iter().all(|effect| on(effect.then).is_none())
            {
                self.forbid(op, facts.iter().copied().filter(|f| !effects.contains(f)).collect());
            }
        }
        self.matcher.insert(self.known.len(), &facts);
        self.known.push(facts);
    }

    /// Forbids the action of `op` in states like `before`, where it led to a known dead end.
    pub(super) fn forbid_step(&mut self, before: &State, op: OpId, after: &State) {
        let dead_end = self.find(after).expect("the dead end is known");
        self.forbid(op, self.regression.preimage(dead_end, before, op));
    }

    /// Forbids each action where one of its outcomes changes nothing. True if that is news.
    pub(super) fn forbid_retries(&mut self) -> bool {
        let Task { variables, operators, .. } = self.space.task;
        for op in operators.ids().filter(|&op| self.task.outcomes(self.task.action(op)).len() > 1) {
            let mut written: Vec<_> = operators.possible_effects(op).collect();
            written.sort_unstable();
            written.dedup();
            if written.is_sorted_by(|&a, &b| variables.var(a) < variables.var(b)) {
                self.forbid(op, written);
            }
        }
        self.has_news
    }

    /// Whether anything has been forbidden since the last [`Self::guard`].
    pub(super) fn has_news(&self) -> bool {
        self.has_news
    }

    /// The task with the bans, and its operators that are not banned everywhere. Its states are
    /// packed like those of the task itself.
    pub(super) fn guard(&mut self, budget: &mut Budget) -> Result<(Task, Vec<OpId>), Stop> {
        self.has_news = false;
        let mut guarded = self.space.task.clone();
        let Task { variables, operators, axioms, .. } = &mut guarded;
        let layer = variables.ids().last().and_then(|var| variables.layer(var)).unwrap_or(0);
        let (mut ops, mut preconditions) = (Vec::new(), Lists::default());
        for action in self.task.actions() {
            let bans = self.bans.get(&action);
            let is_usable = !bans.is_some_and(|bans| bans[0].is_empty());
            let allowed = bans.filter(|_| is_usable).map(|bans| {
                let forbidden = variables.push([None, Some(0)], Some(layer));
                for condition in bans {
                    axioms.heads.push(variables.fact(forbidden, 1));
                    axioms.bodies.push(condition.iter().copied());
                }
                variables.fact(forbidden, 0)
            });
            for op in self.task.outcomes(action) {
                preconditions.push(self.task.precondition(action).iter().copied().chain(allowed));
                ops.extend(is_usable.then_some(op));
            }
            budget.tick(50 * (1 + bans.map_or(0, Vec::len)) as Work)?;
        }
        operators.preconditions = preconditions;
        Ok((guarded, ops))
    }

    fn forbid(&mut self, op: OpId, mut when: Vec<FactId>) {
        let (variables, action) = (&self.space.task.variables, self.task.action(op));
        for &needed in self.task.precondition(action) {
            match when.binary_search_by_key(&variables.var(needed), |&fact| variables.var(fact)) {
                Ok(at) if when[at] == needed => _ = when.remove(at),
                Ok(_) => return,
                Err(_) => {}
            }
        }
        let bans = self.bans.entry(action).or_default();
        let implies = |a: &[FactId], b: &[FactId]| b.iter().all(|f| a.binary_search(f).is_ok());
        if !bans.iter().any(|ban| implies(&when, ban)) {
            bans.retain(|ban| !implies(ban, &when));
            bans.push(when);
            self.has_news = true;
        }
    }
}
