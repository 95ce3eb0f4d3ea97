//! Finding the policy with the best chance.

use shakey_budget::{MILLISECOND, Work};
use shakey_policy::probabilistic::{self, Setting, Solution};
use shakey_policy::{Uncertain, determinise};
use shakey_task::Space;
use shakey_validate::policy as lifted;

use super::solve::lift;
use super::{Guarantee, Policy, PolicyOptions, PolicyOutcome, Probability};
use crate::{Budget, Error, Problem};

/// For checking a policy that may yet be bettered, and for checking the last.
const GLANCE: Work = 30 * MILLISECOND;
const SCRUTINY: Work = 400 * MILLISECOND;

/// Is shown each policy that is the best so far, with the budget of the search.
type Observer<'a> = dyn FnMut(&Policy, &mut Budget) + 'a;

impl Problem {
    pub(super) fn search_for_chance(
        &self,
        task: &Uncertain,
        budget: &mut Budget,
        observe: &mut Observer,
    ) -> Result<PolicyOutcome, Error> {
        let space = Space::new(&task.task, budget)?;
        let setting = Setting::new(task, &space, budget)?;
        let mut so_far = None;
        let mut report = |solution: &Solution, budget: &mut Budget| {
            let released = self.release_solution(task, solution, GLANCE, budget);
            let released = released.map(|policy| Policy { is_cut_short: true, ..policy });
            released.iter().for_each(|policy| observe(policy, budget));
            // A limit must not replace a policy that has been checked by one that has not.
            if !matches!(released, Err(Error::Stopped(_))) {
                so_far = Some(released);
            }
        };
        let last = match probabilistic::solve(&setting, &mut report, budget) {
            Ok(Some(solution)) => self.release_solution(task, &solution, SCRUTINY, budget),
            Ok(None) => {
                let (wanted, is_goal_reachable) = (Guarantee::Partial, false);
                return Ok(PolicyOutcome::Unsolvable { wanted, is_goal_reachable, dead_end: None });
            }
            Err(stop) => Err(stop.into()),
        };
        match (last, so_far) {
            (Err(Error::Stopped(_)), Some(earlier)) => earlier,
            (last, _) => last,
        }
        .map(PolicyOutcome::Solved)
    }

    /// A policy to act on; `None` if no run reaches the goal. Where `oneof` allows no strong-cyclic
    /// one, its outcomes count as equally likely.
    pub(crate) fn best_policy(
        &self,
        budget: &mut Budget,
        observe: &mut Observer,
    ) -> Result<Option<Policy>, Error> {
        let task = self.uncertain(budget)?;
        let sure = (!determinise::is_probabilistic(self.model()))
            .then(|| self.search_policy(&task, &PolicyOptions::default(), budget));
        let outcome = match sure.transpose()? {
            None | Some(PolicyOutcome::Unsolvable { is_goal_reachable: true, .. }) => {
                self.search_for_chance(&task, budget, observe)?
            }
            Some(outcome) => outcome,
        };
        match outcome {
            PolicyOutcome::Solved(policy) => Ok(Some(policy)),
            PolicyOutcome::Unsolvable { .. } => Ok(None),
            PolicyOutcome::Stopped(stop, _) => Err(stop.into()),
        }
    }

    /// The figures that users see are those of the check on the lifted model.
    fn release_solution(
        &self,
        task: &Uncertain,
        Solution { rules, ceiling, is_sure }: &Solution,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<Policy, Error> {
        let rules = lift(task, rules);
        let checked = self.check_found(&rules, *is_sure, *ceiling, allowance, budget)?;
        let mut policy = Policy { best_possible: Some(*ceiling), ..self.judged(&rules, &checked) };
        if *is_sure {
            policy.guarantee = policy.guarantee.max(Guarantee::StrongCyclic);
            policy.goal_probability = Some(Probability::Exact(1.0));
        }
        Ok(policy)
    }

    /// `rules`, with what a check found out about them.
    pub(super) fn judged(&self, rules: &[lifted::Rule], checked: &lifted::Checked) -> Policy {
        let guarantee = match checked.guarantee {
            lifted::Guarantee::Partial => Guarantee::Partial,
            lifted::Guarantee::StrongCyclic => Guarantee::StrongCyclic,
            lifted::Guarantee::Strong => Guarantee::Strong,
        };
        Policy {
            goal_probability: Some(probability(checked)),
            expected_cost: checked.expected_cost,
            expected_reward: checked.expected_reward,
            ..Policy::new(self.name_rules(rules), guarantee)
        }
    }
}

/// An estimate is given only where it says more than the bounds do.
fn probability(checked: &lifted::Checked) -> Probability {
    let [lower, upper] = checked.bounds;
    let sampled = checked.trials.as_ref().map(lifted::Trials::success);
    match sampled.map(|success| (success.value(), success.interval())) {
        _ if checked.is_complete && lower == upper => Probability::Exact(lower),
        Some((value, [low, high])) if high - low < upper - lower => {
            let possible = |value: f64| value.clamp(lower, upper);
            Probability::Estimate(possible(value), [low, high].map(possible))
        }
        _ => Probability::AtLeast(lower),
    }
}
