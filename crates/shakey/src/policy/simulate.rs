//! Trials of a policy, or of replanning.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};
use shakey_policy::probabilistic::{Replanner, Setting};
use shakey_task::Space;
use shakey_validate::Walker;
use shakey_validate::policy::{self as lifted, Rule, Schedule};

use super::output::{CUT_SHORT, estimate, rounded, rounded_chance, tidy, tidy_chance};
use super::{Mean, Trials};
use crate::{Budget, Error, Problem, Source, Status};

/// What [`Problem::simulate`] should do.
#[derive(Clone, Debug)]
pub struct SimulateOptions {
    /// How many runs to make; 1,000 by default.
    pub trials: u64,
    /// The same seed gives the same runs.
    pub seed: u64,
    /// A run that takes this many steps without reaching the goal has failed; 10,000 by default.
    pub max_steps: u64,
    /// A policy file to follow. With neither this nor `replan`, the task is solved for a policy.
    pub policy: Option<Source>,
    /// Where there is no rule, follow a plan for the all-outcomes determinisation.
    pub replan: bool,
}

impl Default for SimulateOptions {
    fn default() -> Self {
        Self { trials: 1000, seed: 0, max_steps: 10_000, policy: None, replan: false }
    }
}

/// The result of [`Problem::simulate`].
#[derive(Clone, Debug, PartialEq)]
pub struct Simulation {
    /// What happened. If a limit was reached, there are fewer trials than were asked for.
    pub trials: Trials,
    /// As in the options.
    pub seed: u64,
    /// As in the options.
    pub max_steps: u64,
    /// Whether the search for the policy was ended early, to leave time for the trials.
    pub is_search_cut_short: bool,
}

impl Problem {
    /// Runs trials on the lifted model. The outcomes of a `oneof` are equally likely.
    ///
    /// ```
    /// use shakey::{Budget, Problem, SimulateOptions};
    ///
    /// let domain = "(define (domain fire) (:requirements :probabilistic-effects)
    ///     (:predicates (lit)) (:action strike :effect (probabilistic 0.25 (lit))))";
    /// let problem = "(define (problem dusk) (:domain fire) (:init) (:goal (lit)))";
    /// let budget = &mut Budget::default();
    /// let problem = Problem::parse(domain, problem, budget)?;
    /// let trials = problem.simulate(&SimulateOptions::default(), budget)?.trials;
    /// assert_eq!(trials.reached_goal, 1000);
    /// assert!(trials.cost.value().is_some_and(|strikes| (3.5..4.5).contains(&strikes)));
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn simulate(
        &self,
        options: &SimulateOptions,
        budget: &mut Budget,
    ) -> Result<Simulation, Error> {
        let &SimulateOptions { trials, seed, max_steps, replan, ref policy } = options;
        if trials == 0 {
            return Err(Error::Options("a simulation needs at least one trial".into()));
        }
        let mut is_search_cut_short = false;
        let rules = match policy {
            Some(file) => self.read_policy(file.clone(), budget)?.rules,
            None if replan => Vec::new(),
            None => {
                // Once there is a policy to try, half of the time belongs to the trials.
                let found =
                    self.best_policy(&mut budget.clone(), &mut |_, it| it.keep_to_half_time())?;
                is_search_cut_short = found.as_ref().is_some_and(|policy| policy.is_cut_short);
                found.map_or(Ok(Vec::new()), |policy| self.resolve(&policy))?
            }
        };
        let schedule = Schedule { trials, seed, max_steps };
        let trials = match replan {
            true => self.simulate_replanning(&rules, schedule, budget)?,
            false => lifted::simulate(self.model(), &rules, None, schedule, budget)?,
        };
        match trials.stopped {
            Some(stop) if trials.trials == 0 => Err(stop.into()),
            _ => Ok(Simulation { trials, seed, max_steps, is_search_cut_short }),
        }
    }

    fn simulate_replanning(
        &self,
        rules: &[Rule],
        schedule: Schedule,
        budget: &mut Budget,
    ) -> Result<Trials, Error> {
        let task = self.uncertain(budget)?;
        let space = Space::new(&task.task, budget)?;
        let setting = Setting::new(&task, &space, budget)?;
        let mut replanner = Replanner::new(&setting, budget)?;
        let mut replan =
            |walker: &Walker, budget: &mut Budget| replanner.step(walker.atoms(), budget);
        Ok(lifted::simulate(self.model(), rules, Some(&mut replan), schedule, budget)?)
    }
}

impl Simulation {
    /// In one word.
    pub fn status(&self) -> Status {
        self.trials.stopped.map_or(Status::Ok, Status::from)
    }

    /// The fields of the command line's JSON answer.
    pub fn fields(&self) -> Value {
        let (trials, success) = (&self.trials, self.trials.success());
        let mut fields = json!({
            "trials": trials.trials,
            "reached_goal": trials.reached_goal,
            "success_rate": tidy_chance(success.value()),
            "success_interval": success.interval().map(tidy_chance),
        });
        for (name, mean) in self.means() {
            fields[format!("mean_{name}")] = json!(mean.value().map(tidy));
            fields[format!("{name}_interval")] = json!(mean.interval().map(|it| it.map(tidy)));
        }
        fields["failures"] = json!({
            "stuck": trials.stuck,
            "inapplicable": trials.inapplicable,
            "step_limit": trials.cut_off,
        });
        fields["max_steps"] = self.max_steps.into();
        fields["seed"] = self.seed.into();
        if self.is_search_cut_short {
            fields["search_cut_short"] = true.into();
        }
        fields
    }

    fn means(&self) -> [(&'static str, Mean); 3] {
        [("cost", self.trials.cost), ("steps", self.trials.steps), ("reward", self.trials.reward)]
    }
}

/// The figures, as a table.
impl Display for Simulation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let (trials, success) = (&self.trials, self.trials.success());
        writeln!(f, "trials        {}, of at most {} steps", trials.trials, self.max_steps)?;
        writeln!(f, "reached goal  {}", trials.reached_goal)?;
        let failures = [
            ("stuck", trials.stuck),
            ("inapplicable", trials.inapplicable),
            ("step limit", trials.cut_off),
        ];
        for (name, count) in failures.into_iter().filter(|&(_, count)| count > 0) {
            writeln!(f, "{name:14}{count}")?;
        }
        writeln!(
            f,
            "success rate  {}",
            estimate(success.value(), Some(success.interval()), rounded_chance)
        )?;
        for (name, mean) in self.means() {
            if let Some(value) = mean.value() {
                writeln!(f, "mean {name:9}{}", estimate(value, mean.interval(), rounded))?;
            }
        }
        if self.is_search_cut_short {
            writeln!(f, "{CUT_SHORT}")?;
        }
        trials.stopped.iter().try_for_each(|stop| writeln!(f, "unfinished: {stop}"))
    }
}
