//! Grows a policy from plans, in the manner of RFF (Teichteil-Königsbuch, Kuter and Infantes 2010).
//!
//! Trials follow the rules, and plan from any state that has none, so the likeliest states are
//! covered first. Each plan is regressed into rules over partial states, which cover many states that
//! no trial has seen. The rule with the cheapest remainder counts, so lucky steps never circle.

use fastrand::Rng;
use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_search::portfolio;
use shakey_task::{FactId, OpId, State};

use super::habits::Habits;
use super::planner::{Planner, Toll};
use super::setting::Setting;
use crate::{Matcher, Rule};

/// A trial is given up after this many steps.
pub const LONGEST: usize = 100_000;
/// A policy is complete when this many trials in a row have needed no new rule.
const QUIET: usize = 5000;
/// The least and the most work for one cautious search.
const EFFORT: [Work; 2] = [10 * MILLISECOND, 200 * MILLISECOND];

/// The plans so far, as rules.
pub struct Library<'a> {
    setting: &'a Setting<'a>,
    entries: Vec<Entry>,
    matcher: Matcher<'a>,
    pub habits: Habits,
}

struct Entry {
    when: Vec<FactId>,
    advice: Advice,
}

#[derive(Clone, Copy)]
pub struct Advice {
    /// The outcome that the plan counts on.
    pub lucky: OpId,
    /// Of the rest of the plan, with this step and without.
    remainder: Toll,
    later_risk: f64,
}

impl<'a> Library<'a> {
    pub fn new(setting: &'a Setting) -> Self {
        let (matcher, habits) = (Matcher::new(setting.space), Habits::default());
        Self { setting, entries: Vec::new(), matcher, habits }
    }

    pub fn rules(&self) -> Vec<Rule> {
        let rule = |entry: &Entry| Rule {
            when: entry.when.clone(),
            action: self.setting.task.action(entry.advice.lucky),
        };
        let rules =
            self.entries.iter().sorted_by_key(|entry| entry.advice.remainder.price).map(rule);
        rules.unique_by(|rule| rule.when.clone()).collect()
    }

    /// Plans from the start, however long that takes. Returns how much work to allow for later
    /// plans, or `None` if there is no plan.
    pub fn begin(
        &mut self,
        planner: &mut Planner,
        budget: &mut Budget,
    ) -> Result<Option<Work>, Stop> {
        let (Setting { instance, relaxation, .. }, start) = (self.setting, budget.work());
        if !instance.is_goal(&instance.start)
            && self.advise(&instance.start, planner, EFFORT[1], budget)?.is_none()
        {
            let Some(plan) = portfolio::search_with(instance, relaxation, budget)? else {
                return Ok(None);
            };
            self.learn(&instance.start, &plan, planner, budget)?;
        }
        Ok(Some((2 * (budget.work() - start)).clamp(EFFORT[0], EFFORT[1])))
    }

    /// Runs trials until the policy is complete. A limit leaves it usable.
    pub fn grow(
        &mut self,
        planner: &mut Planner,
        effort: Work,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (random, mut quiet) = (&mut Rng::with_seed(planner.caution.to_bits()), 0);
        while quiet < QUIET {
            let known = self.entries.len();
            self.trial(planner, effort, random, budget)?;
            quiet = if self.entries.len() == known { quiet + 1 } else { 0 };
        }
        Ok(())
    }

    /// What to do in a state that is no goal; `None` if no plan is found from it.
    pub fn advise(
        &mut self,
        state: &State,
        planner: &mut Planner,
        effort: Work,
        budget: &mut Budget,
    ) -> Result<Option<Advice>, Stop> {
        budget.tick(lookup_work(self.setting, self.entries.len()))?;
        if let Some(entry) = self.best(state) {
            return Ok(Some(entry.advice));
        }
        let remainder = |state: &State| match self.setting.instance.is_goal(state) {
            true => Some(0),
            false => self.best(state).map(|entry| entry.advice.remainder.price),
        };
        if let Some(plan) = planner.plan(state, remainder, effort, budget)? {
            self.learn(state, &plan, planner, budget)?;
        }
        Ok(self.best(state).map(|entry| entry.advice))
    }

    /// Also tells the planner how much riskier the way has become after each surprise.
    fn trial(
        &mut self,
        planner: &mut Planner,
        effort: Work,
        random: &mut Rng,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (setting, mut state) = (self.setting, self.setting.instance.start.clone());
        let mut surprise = None;
        budget.tick(100)?;
        for _ in 0..LONGEST {
            if setting.instance.is_goal(&state) {
                break;
            }
            let advice = self.advise(&state, planner, effort, budget)?;
            if let Some((op, expected)) = surprise {
                let kept = advice.map_or(0.0, |it| f64::exp(expected - it.remainder.risk).min(1.0));
                planner.learn(op, &state, 1.0 - kept, budget)?;
            }
            let Some(Advice { lucky, later_risk, .. }) = advice else { break };
            let op = setting.sample(setting.task.action(lucky), random);
            let child = setting.space.after(&state, op);
            let is_lucky =
                op == lucky || setting.space.after(&state, lucky).packed() == child.packed();
            let is_news = !is_lucky && child.packed() != state.packed() && planner.caution > 0.0;
            (surprise, state) = (is_news.then_some((op, later_risk)), child);
        }
        Ok(())
    }

    fn best(&self, state: &State) -> Option<&Entry> {
        let candidates =
            self.matcher.candidates(state).map(|at| (self.entries[at].advice.remainder.price, at));
        let holds = |&(_, at): &(_, usize)| {
            self.setting.space.layout.all_hold(state, &self.entries[at].when)
        };
        candidates.filter(holds).min().map(|(_, at)| &self.entries[at])
    }

    /// Regresses `plan`, which ends at the goal or in a state that has a rule.
    fn learn(
        &mut self,
        start: &State,
        plan: &[OpId],
        planner: &mut Planner,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let Setting { task, space, instance, regression, .. } = self.setting;
        let mut states = vec![start.clone()];
        for (at, &op) in plan.iter().enumerate() {
            states.push(space.after(&states[at], op));
        }
        let end = &states[plan.len()];
        let (mut after, mut remainder) = match self.best(end).filter(|_| !instance.is_goal(end)) {
            Some(entry) => (entry.when.clone(), entry.advice.remainder),
            None => (regression.support(task.query.goal.clone(), end), Toll::default()),
        };
        for (state, &lucky) in states.iter().zip(plan).rev() {
            budget.tick(2000 + 100 * after.len() as Work)?;
            let mut when = regression.regress(&after, state, lucky);
            if planner.caution > 0.0 {
                when.extend(self.precautions(&after, state, lucky, planner, budget)?);
                when.sort_unstable();
                when.dedup();
            }
            let (toll, later_risk) = (planner.toll(state, lucky, budget)?, remainder.risk);
            remainder = Toll { price: remainder.price + toll.price, risk: later_risk + toll.risk };
            self.habits.observe(self.setting, state, lucky);
            self.matcher.insert(self.entries.len(), &when);
            self.entries.push(Entry {
                when: when.clone(),
                advice: Advice { lucky, remainder, later_risk },
            });
            after = when;
        }
        Ok(())
    }

    /// The facts of `state` thanks to which the other outcomes do no harm, or none that is fatal.
    /// Without them, a rule would also fire where its step is far riskier than it was priced.
    fn precautions(
        &self,
        after: &[FactId],
        state: &State,
        lucky: OpId,
        planner: &mut Planner,
        budget: &mut Budget,
    ) -> Result<Vec<FactId>, Stop> {
        let (Setting { task, space, regression, .. }, mut facts) = (self.setting, Vec::new());
        for other in task.outcomes(task.action(lucky)).filter(|&other| other != lucky) {
            let child = space.after(state, other);
            if space.layout.all_hold(&child, after) {
                facts.extend(regression.preimage(after, state, other));
            } else if child.packed() != state.packed()
                && let Some(lifeline) = planner.lifeline(&child, budget)?
            {
                facts.extend(regression.preimage(&lifeline, state, other));
            }
        }
        Ok(facts)
    }
}

/// The work of finding the rule for a state and taking its step.
pub fn lookup_work(setting: &Setting, rules: usize) -> Work {
    setting.step_work() + (2 * setting.task.task.variables.len() + rules) as Work
}
