//! Grows several policies, and keeps the one that does best in trials.

use fastrand::Rng;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::State;

use super::library::{LONGEST, Library, lookup_work};
use super::planner::Planner;
use super::setting::Setting;
use crate::{ActId, Matcher, Rule};

/// For growing one policy, and for judging it.
const GROWTH: Work = 300 * MILLISECOND;
const TRIALS: Work = 100 * MILLISECOND;
/// How many trials judge a policy.
const JURY: usize = 4000;

pub struct Grower<'a> {
    setting: &'a Setting<'a>,
    /// It learns from each policy what the next should avoid.
    planner: Planner<'a>,
    /// For one plan.
    effort: Work,
    habits: Vec<Rule>,
    pub best: Vec<Rule>,
    rate: f64,
}

impl<'a> Grower<'a> {
    pub fn new(setting: &'a Setting) -> Self {
        let (planner, habits, best) = (Planner::new(setting), Vec::new(), Vec::new());
        Self { setting, planner, effort: 0, habits, best, rate: -1.0 }
    }

    /// Starts with a single plan. Returns whether there is one.
    pub fn begin(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        let mut library = Library::new(self.setting);
        let Some(effort) = library.begin(&mut self.planner, budget)? else { return Ok(false) };
        self.offer(library.rules(), 0.0, budget)?;
        (self.effort, self.habits) = (effort, library.habits.rules(self.setting));
        Ok(true)
    }

    /// Returns whether the new policy is the best so far, as does [`Self::offer`].
    pub fn grow(&mut self, caution: f64, budget: &mut Budget) -> Result<bool, Stop> {
        let mut library = Library::new(self.setting);
        self.planner.caution = caution;
        budget.attempt(GROWTH, |budget| library.grow(&mut self.planner, self.effort, budget))?;
        self.offer(library.rules(), 0.0, budget)
    }

    /// Tries the habits alone, and where the best policy has no rule.
    pub fn add_habits(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        for rules in [self.habits.clone(), [&self.best[..], &self.habits].concat()] {
            // Such a policy is large and hard to check, so a gain that may be luck is not enough.
            self.offer_if_better_by(0.02, rules, 0.0, budget)?;
        }
        Ok(())
    }

    /// Trials are cut off, so they can fall far short of a chance that is `proved` for the rules.
    pub fn offer(
        &mut self,
        rules: Vec<Rule>,
        proved: f64,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        self.offer_if_better_by(0.0, rules, proved, budget)
    }

    fn offer_if_better_by(
        &mut self,
        margin: f64,
        rules: Vec<Rule>,
        proved: f64,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let rate = success_rate(self.setting, &rules, TRIALS, budget)?.max(proved);
        let is_better = rate > self.rate + margin;
        if is_better {
            (self.best, self.rate) = (rules, rate);
        }
        Ok(is_better)
    }
}

/// The share of some trials in which `rules` reach the goal, with at most `allowance` spent on them.
/// All policies meet the same luck, which makes them easier to compare.
fn success_rate(
    setting: &Setting,
    rules: &[Rule],
    allowance: Work,
    budget: &mut Budget,
) -> Result<f64, Stop> {
    let matcher = Matcher::of(setting.space, rules);
    let act = |state: &State| matcher.first(rules, state).map(|rule| rules[rule].action);
    let (end, mut trials, mut successes) = (budget.work() + allowance, 0, 0);
    while trials == 0 || trials < JURY && budget.work() < end {
        let (is_success, steps) = play(setting, act, &mut Rng::with_seed(trials as u64));
        budget.tick((1 + steps as Work) * lookup_work(setting, rules.len()))?;
        (trials, successes) = (trials + 1, successes + usize::from(is_success));
    }
    Ok(successes as f64 / trials as f64)
}

/// Whether one run reaches the goal, and its length.
fn play(
    setting: &Setting,
    act: impl Fn(&State) -> Option<ActId>,
    random: &mut Rng,
) -> (bool, usize) {
    let (mut state, mut steps) = (setting.instance.start.clone(), 0);
    while steps < LONGEST && !setting.instance.is_goal(&state) {
        let Some(action) = act(&state) else { break };
        setting.space.advance(&mut state, setting.sample(action, random));
        steps += 1;
    }
    (setting.instance.is_goal(&state), steps)
}

#[cfg(test)]
mod tests {
    use shakey_task::Space;

    use super::*;
    use crate::Uncertain;

    /// The first step onto the ice can only cost the rope, but the second is fatal without it.
    const DOMAIN: &str = "(define (domain lake) (:requirements :adl :probabilistic-effects)
        (:predicates (shore) (middle) (across) (rope) (path-1) (path-2) (path-3))
        (:action venture :precondition (shore)
            :effect (and (not (shore)) (middle) (probabilistic 0.4 (not (rope)))))
        (:action finish :precondition (middle)
            :effect (and (not (middle)) (when (rope) (across)) (probabilistic 0.5 (across))))
        (:action go-1 :precondition (shore) :effect (and (not (shore)) (path-1)))
        (:action go-2 :precondition (path-1) :effect (and (not (path-1)) (path-2)))
        (:action go-3 :precondition (path-2) :effect (and (not (path-2)) (path-3)))
        (:action go-4 :precondition (path-3) :effect (across)))";
    const PROBLEM: &str =
        "(define (problem p) (:domain lake) (:init (shore) (rope)) (:goal (across)))";

    #[test]
    fn caution_learns_to_avoid_a_risk_that_lies_two_steps_ahead() {
        let budget = &mut Budget::default();
        let task = Uncertain::new(&shakey_testkit::model(DOMAIN, PROBLEM), budget).unwrap();
        let space = Space::new(&task.task, budget).unwrap();
        let setting = Setting::new(&task, &space, budget).unwrap();
        let mut grower = Grower::new(&setting);
        assert!(grower.begin(budget).unwrap());
        grower.grow(0.0, budget).unwrap();
        assert!((grower.rate - 0.8).abs() < 0.03, "{}", grower.rate);
        assert!(success_rate(&setting, &grower.habits, TRIALS, budget).unwrap() > 0.75);
        for _ in 0..2 {
            grower.grow(100.0, budget).unwrap();
        }
        assert_eq!(grower.rate, 1.0);
    }
}
