//! Regions from which no policy can meet the demand, and the steps that risk them.
//!
//! A region is given by its *exits*: it is the states in which none of those facts holds. That
//! says "the tyre is anywhere but here" as briefly as a partial state says "the tyre is here". A
//! step that may enter a region is forbidden in another, which regression finds.

use std::collections::BTreeMap;

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, Lists, OpId, Space, State, Task, VarId};

use super::guard::{Guarded, guard};
use super::planner::Planner;
use crate::{ActId, Regression, Uncertain};

/// The regions in which each action is forbidden. None lies within another.
pub(super) type Bans = BTreeMap<ActId, Vec<Vec<FactId>>>;

pub(super) struct DeadEnds<'a> {
    task: &'a Uncertain,
    space: &'a Space<'a>,
    regression: Regression<'a>,
    /// The exits of each region, in ascending order.
    known: Lists<FactId>,
    /// The operators that always set each variable. It is built for the first region.
    writers: Option<Lists<OpId>>,
    bans: Bans,
    has_news: bool,
    plainest: Option<Vec<FactId>>,
}

impl<'a> DeadEnds<'a> {
    pub(super) fn new(task: &'a Uncertain, space: &'a Space<'a>) -> Self {
        Self {
            task,
            space,
            regression: Regression::new(space),
            known: Lists::default(),
            writers: None,
            bans: Bans::new(),
            has_news: false,
            plainest: None,
        }
    }

    /// The exits of a known region that contains `state`.
    pub(super) fn find(&self, state: &State) -> Option<&[FactId]> {
        let holds = |&exit: &FactId| self.space.layout.holds(state, exit);
        self.known.iter().find(|exits| !exits.iter().any(holds))
    }

    /// The work of one [`Self::find`], roughly.
    pub(super) fn find_work(&self) -> Work {
        self.known.items().len() as Work / 2
    }

    /// Facts from which not even luck leads to the goal.
    pub(super) fn plainest(&self) -> Option<&[FactId]> {
        self.plainest.as_deref()
    }

    /// Whether the relaxation shows `state` to be a dead end. If so, its region is added.
    pub(super) fn recognise(
        &mut self,
        state: &State,
        planner: &Planner,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let variables = &planner.space.task.variables;
        let exits = planner.relaxation.exits(variables, &self.space.basic_facts(state), budget)?;
        exits.map_or(Ok(false), |exits| self.add(exits, state, budget).map(|()| true))
    }

    /// Adds a dead end that only search could tell. That says nothing of other states, so this also
    /// adds the regions that stopped the search: with their bans, the relaxation may tell next time.
    pub(super) fn add_single(
        &mut self,
        state: &State,
        planner: &Planner,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        self.add(self.others(&self.space.basic_facts(state)), state, budget)?;
        for near in planner.surroundings(state, budget)? {
            budget.tick(self.find_work())?;
            if self.find(&near).is_none() {
                self.recognise(&near, planner, budget)?;
            }
        }
        Ok(())
    }

    /// Forbids the action of `op` in states like `before`, where it led to a known dead end.
    pub(super) fn forbid_step(&mut self, before: &State, op: OpId, after: &State) {
        let exits = self.find(after).expect("the dead end is known");
        let effects = self.space.task.operators.possible_effects(op);
        let is_written = |&exit: &FactId| effects.clone().any(|it| self.var(it) == self.var(exit));
        let (written, mut exits): (Vec<_>, Vec<_>) = exits.iter().copied().partition(is_written);
        exits.extend(self.others(&self.regression.preimage(
            &self.values(&written, after),
            before,
            op,
        )));
        exits.sort_unstable();
        exits.dedup();
        self.forbid(op, exits);
    }

    /// Forbids each action where one of its outcomes changes nothing. True if that is news.
    pub(super) fn forbid_retries(&mut self) -> bool {
        let (task, operators) = (self.task, &self.space.task.operators);
        for op in operators.ids().filter(|&op| task.outcomes(task.action(op)).len() > 1) {
            let mut written: Vec<_> = operators.possible_effects(op).collect();
            written.sort_unstable();
            written.dedup();
            let is_fixed =
                |&fact: &FactId| !self.of(task.precondition(task.action(op)), fact).is_empty();
            if written.is_sorted_by(|&a, &b| self.var(a) < self.var(b))
                && !operators.effects[op].iter().any(is_fixed)
            {
                self.forbid(op, self.others(&written));
            }
        }
        self.has_news
    }

    /// Whether anything has been forbidden since the last [`Self::guard`].
    pub(super) fn has_news(&self) -> bool {
        self.has_news
    }

    /// The task with the bans, if there are any.
    pub(super) fn guard(&mut self, budget: &mut Budget) -> Result<Option<Guarded>, Stop> {
        self.has_news = false;
        (!self.bans.is_empty()).then(|| guard(self.task, &self.bans, budget)).transpose()
    }

    /// Adds the region round `state`, and forbids each action where an outcome is sure to enter it.
    fn add(&mut self, exits: Vec<FactId>, state: &State, budget: &mut Budget) -> Result<(), Stop> {
        let Task { variables, operators, .. } = self.space.task;
        let values = self.values(&exits, state);
        let writers = self.writers.get_or_insert_with(|| {
            let sets =
                |op| operators.effects[op].iter().map(move |&f| (variables.var(f).index(), op));
            Lists::grouped(variables.len(), operators.ids().flat_map(sets))
        });
        let mut ops: Vec<_> =
            values.iter().flat_map(|&f| &writers[variables.var(f)]).copied().collect();
        ops.sort_unstable();
        ops.dedup();
        if self.known.is_empty() && self.bans.is_empty() {
            self.plainest = Some(values);
        }
        self.known.push(exits.iter().copied());
        let sets: Vec<_> = exits.chunk_by(|&a, &b| self.var(a) == self.var(b)).collect();
        for op in ops {
            budget.tick(self.space.effect_work() * 20)?;
            if self.enters(op, &exits) {
                let is_kept = |set: &&&[FactId]| self.of(&operators.effects[op], set[0]).is_empty();
                let kept: Vec<_> =
                    sets.iter().filter(is_kept).copied().flatten().copied().collect();
                let rivals = self.bans.get(&self.task.action(op)).map_or(0, Vec::len);
                let work = 30 * (kept.len() + rivals) as Work;
                self.forbid(op, kept);
                budget.tick(work)?;
            }
        }
        Ok(())
    }

    /// Whether `op` can leave the last exit, and is sure to set none.
    fn enters(&self, op: OpId, exits: &[FactId]) -> bool {
        let operators = &self.space.task.operators;
        let is_exit = |fact: &FactId| exits.binary_search(fact).is_ok();
        let may_leave = |&effect: &FactId| {
            !self.of(exits, effect).is_empty()
                && self.of(&operators.preconditions[op], effect).iter().all(is_exit)
        };
        !operators.effects[op].iter().any(is_exit)
            && operators.effects[op].iter().any(may_leave)
            && operators.conditional[op].iter().all(|effect| !is_exit(&effect.then))
    }

    fn forbid(&mut self, op: OpId, mut exits: Vec<FactId>) {
        let precondition = &self.space.task.operators.preconditions[op];
        if precondition.iter().any(|fact| exits.binary_search(fact).is_ok()) {
            return;
        }
        exits.retain(|&exit| self.of(precondition, exit).is_empty());
        let bans = self.bans.entry(self.task.action(op)).or_default();
        let covers = |a: &[FactId], b: &[FactId]| a.iter().all(|f| b.binary_search(f).is_ok());
        if !bans.iter().any(|ban| covers(ban, &exits)) {
            bans.retain(|ban| !covers(&exits, ban));
            bans.push(exits);
            self.has_news = true;
        }
    }

    /// The facts of `state` for the variables of `facts`.
    fn values(&self, facts: &[FactId], state: &State) -> Vec<FactId> {
        let by_variable = facts.chunk_by(|&a, &b| self.var(a) == self.var(b));
        by_variable.map(|same| self.space.layout.fact(state, self.var(same[0]))).collect()
    }

    /// The exits of a partial state.
    fn others(&self, facts: &[FactId]) -> Vec<FactId> {
        let variables = &self.space.task.variables;
        let others = |&fact: &FactId| variables.facts(self.var(fact)).filter(move |&f| f != fact);
        facts.iter().flat_map(others).collect()
    }

    /// Those of the ascending `facts` that share the variable of `fact`.
    fn of<'f>(&self, facts: &'f [FactId], fact: FactId) -> &'f [FactId] {
        let range = self.space.task.variables.fact_range(self.var(fact));
        let [start, end] = [range.start, range.end].map(|at| facts.partition_point(|&f| f < at));
        &facts[start..end]
    }

    fn var(&self, fact: FactId) -> VarId {
        self.space.task.variables.var(fact)
    }
}
