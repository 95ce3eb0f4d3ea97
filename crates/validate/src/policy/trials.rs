//! Seeded runs, with each outcome drawn at random.

use fastrand::Rng;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Effect, Model, Number, Step};

use super::player::{Flips, Payoff, Player, reward_function};
use super::{Ending, Mean, Proportion, Rule};
use crate::Walker;

/// How many of a fallback's answers are remembered.
const REMEMBERED: usize = 1 << 17;

/// Which trials to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Schedule {
    pub trials: u64,
    pub seed: u64,
    /// A trial that takes this many steps without reaching the goal has failed.
    pub max_steps: u64,
}

/// Finds a step for a state that no rule covers, or else gives up.
pub type Fallback<'f> = dyn FnMut(&Walker, &mut Budget) -> Result<Option<Step>, Stop> + 'f;

/// What happened in the trials that were finished.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trials {
    pub trials: u64,
    pub reached_goal: u64,
    /// How many ended in a state for which there was no step.
    pub stuck: u64,
    /// How many ended with a step that does not apply.
    pub inapplicable: u64,
    /// How many met the step limit.
    pub cut_off: u64,
    /// Of those that reached the goal.
    pub cost: Mean,
    /// Of those that reached the goal.
    pub steps: Mean,
    /// Of all, if the task has rewards.
    pub reward: Mean,
    /// The limit that kept the other trials from being run.
    pub stopped: Option<Stop>,
    /// The seed of a trial that did fail, for another reason than the step limit.
    pub(super) failing: Option<u64>,
}

impl Trials {
    pub fn success(&self) -> Proportion {
        Proportion { hits: self.reached_goal, trials: self.trials }
    }
}

/// Follows `rules` from the initial state, again and again.
pub fn simulate(
    model: &Model,
    rules: &[Rule],
    fallback: Option<&mut Fallback>,
    schedule: Schedule,
    budget: &mut Budget,
) -> Result<Trials, Stop> {
    let player = &mut Player::new(model, rules, budget)?;
    Ok(Simulator::new(player, fallback, schedule).run(budget))
}

pub(super) struct Simulator<'a, 'f, 'm> {
    player: &'a mut Player<'m>,
    fallback: Option<&'a mut Fallback<'f>>,
    answers: FxHashMap<Flips, Option<Step>>,
    schedule: Schedule,
}

impl<'a, 'f, 'm> Simulator<'a, 'f, 'm> {
    pub fn new(
        player: &'a mut Player<'m>,
        fallback: Option<&'a mut Fallback<'f>>,
        schedule: Schedule,
    ) -> Self {
        Self { player, fallback, answers: FxHashMap::default(), schedule }
    }

    pub fn run(&mut self, budget: &mut Budget) -> Trials {
        let (model, mut seeds) = (self.player.model, Rng::with_seed(self.schedule.seed));
        let (prize, has_rewards) = (prize(model), reward_function(model).is_some());
        // With nothing left to chance, every trial is the same as the first.
        let is_certain = !model.effects().any(|effect| matches!(effect, Effect::Choice(..)));
        let (mut trials, mut last) = (Trials::default(), None);
        while trials.trials < self.schedule.trials {
            let (seed, mut steps) = (seeds.u64(..), 0.0);
            let result = match last.filter(|_| is_certain) {
                Some(same) => budget.tick(20).map(|()| same),
                None => self.trial(seed, |_| steps += 1.0, budget).map(|it| (it, steps)),
            };
            let ((ending, mut payoff), steps) = match result {
                Ok(result) => result,
                Err(stop) => return Trials { stopped: Some(stop), ..trials },
            };
            last = Some(((ending.clone(), payoff), steps));
            trials.trials += 1;
            match ending {
                None => {
                    trials.reached_goal += 1;
                    trials.cost.add(payoff.cost);
                    trials.steps.add(steps);
                    payoff.reward += prize;
                }
                Some(Ending::Circles) => trials.cut_off += 1,
                Some(Ending::NoRule) => {
                    trials.stuck += 1;
                    trials.failing.get_or_insert(seed);
                }
                Some(Ending::Inapplicable(..)) => {
                    trials.inapplicable += 1;
                    trials.failing = Some(seed);
                }
            }
            if has_rewards {
                trials.reward.add(payoff.reward);
            }
        }
        trials
    }

    /// How one trial fails, if it does, and its totals. `observe` is called after each step.
    pub fn trial(
        &mut self,
        seed: u64,
        mut observe: impl FnMut(&Player),
        budget: &mut Budget,
    ) -> Result<(Option<Ending>, Payoff), Stop> {
        let (random, mut total, mut steps) = (&mut Rng::with_seed(seed), Payoff::default(), 0);
        let rules = self.player.rules;
        budget.tick(100)?;
        self.player.enter(&[], budget)?;
        while !self.player.is_goal(budget)? {
            if steps == self.schedule.max_steps {
                return Ok((Some(Ending::Circles), total));
            }
            let rule = self.player.rule(|_| {}, budget)?;
            let planned = if rule.is_none() { self.fall_back(budget)? } else { None };
            let Some(step) = rule.map(|rule| &rules[rule].step).or(planned.as_ref()) else {
                return Ok((Some(Ending::NoRule), total));
            };
            match self.player.sample(step, random, budget)? {
                Ok(Payoff { cost, reward }) => {
                    total = Payoff { cost: total.cost + cost, reward: total.reward + reward };
                }
                Err(cause) => return Ok((Some(Ending::Inapplicable(rule, cause)), total)),
            }
            steps += 1;
            observe(self.player);
        }
        Ok((None, total))
    }

    fn fall_back(&mut self, budget: &mut Budget) -> Result<Option<Step>, Stop> {
        let Some(fallback) = &mut self.fallback else { return Ok(None) };
        let state = self.player.state();
        if let Some(known) = self.answers.get(&state) {
            return Ok(known.clone());
        } else if self.answers.len() == REMEMBERED {
            self.answers.clear();
        }
        let step = fallback(&self.player.walker, budget)?;
        self.answers.insert(state, step.clone());
        Ok(step)
    }
}

/// The reward for reaching the goal.
pub(super) fn prize(model: &Model) -> f64 {
    model.goal_reward.map_or(0.0, Number::to_f64)
}
