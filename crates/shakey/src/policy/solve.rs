//! Finding policies.

use std::time::Duration;

use shakey_budget::{MILLISECOND, Work};
use shakey_policy::determinise::{self, Unsupported};
use shakey_policy::fond::{Demand, Solver, Verdict};
use shakey_policy::{Refusal, Rule, Uncertain};
use shakey_task::{FactId, Space};
use shakey_validate::policy as lifted;

use super::{Guarantee, Policy, PolicyRule};
use crate::solve::progress;
use crate::{Budget, Diagnostic, Error, Event, Model, Problem, Severity, Status, Stop};

/// A policy that is proved already is checked for this long, and for half as long as it took.
const CHECK: Work = 3 * MILLISECOND;

/// What [`Problem::solve_policy`] should look for.
#[derive(Clone, Debug, Default)]
pub struct PolicyOptions {
    /// Accept only a policy that reaches the goal on every run, without a cycle.
    pub strong: bool,
    /// How often to send an [`Event::Progress`].
    pub progress: Option<Duration>,
}

/// How the search for a policy ended.
#[derive(Clone, Debug, PartialEq)]
pub enum PolicyOutcome {
    /// The policy that was asked for.
    Solved(Policy),
    /// Proved: no policy has the guarantee that was asked for.
    Unsolvable {
        /// That guarantee.
        wanted: Guarantee,
        /// Whether a lucky run could still reach the goal.
        is_goal_reachable: bool,
        /// Literals from which no run reaches the goal, if an outcome was seen to lead there.
        dead_end: Option<Vec<String>>,
    },
    /// A limit was reached. Any policy that comes with it reaches the goal on some runs.
    Stopped(Stop, Option<Policy>),
}

/// The result of [`Problem::solve_policy`]. The numbers of states are in [`Budget::totals`].
#[derive(Clone, Debug)]
pub struct PolicySearch {
    /// The policy, or why there is none.
    pub outcome: PolicyOutcome,
    /// The time taken by grounding.
    pub ground_time: Duration,
    /// The time taken by everything after grounding.
    pub search_time: Duration,
    /// Warnings.
    pub diagnostics: Vec<Diagnostic>,
}

impl PolicyOutcome {
    /// In one word.
    pub fn status(&self) -> Status {
        match self {
            Self::Solved(_) => Status::Solved,
            Self::Unsolvable { .. } => Status::Unsolvable,
            Self::Stopped(stop, _) => (*stop).into(),
        }
    }

    /// The policy, even if it is unfinished.
    pub fn policy(&self) -> Option<&Policy> {
        match self {
            Self::Solved(policy) => Some(policy),
            Self::Unsolvable { .. } => None,
            Self::Stopped(_, policy) => policy.as_ref(),
        }
    }
}

impl Problem {
    /// Searches for a policy. Of the events, it sends `Grounding`, `Searching`, `Progress` and `Policy`.
    ///
    /// With `probabilistic` effects it looks for the best chance of reaching the goal, and then for a
    /// low expected cost. A limit then ends the search with the best policy so far as its solution.
    ///
    /// ```
    /// use shakey::{Budget, Guarantee, PolicyOptions, PolicyOutcome, Problem};
    ///
    /// let domain = "(define (domain fire) (:requirements :non-deterministic)
    ///     (:predicates (lit)) (:action strike :effect (oneof (lit) (and))))";
    /// let problem = "(define (problem dusk) (:domain fire) (:init) (:goal (lit)))";
    /// let budget = &mut Budget::default();
    /// let problem = Problem::parse(domain, problem, budget)?;
    /// let found = problem.solve_policy(&PolicyOptions::default(), budget, &mut |_| {})?;
    /// let PolicyOutcome::Solved(policy) = found.outcome else { panic!("some match will catch") };
    /// assert_eq!(policy.rules[0].step, "(strike)");
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn solve_policy(
        &self,
        options: &PolicyOptions,
        budget: &mut Budget,
        observe: &mut (dyn FnMut(Event) + Send),
    ) -> Result<PolicySearch, Error> {
        progress::watch(options.progress, budget, observe, |budget, observe| {
            let start = budget.elapsed();
            observe(Event::Grounding);
            let task = self.uncertain(budget);
            let grounded = budget.elapsed();
            let outcome = task.and_then(|task| {
                observe(Event::Searching);
                match determinise::is_probabilistic(self.model()) && !options.strong {
                    true => self.search_for_chance(&task, budget, &mut |policy, _| {
                        observe(Event::Policy(policy))
                    }),
                    false => self.search_policy(&task, options, budget),
                }
            });
            Ok(PolicySearch {
                outcome: match outcome {
                    Err(Error::Stopped(stop)) => PolicyOutcome::Stopped(stop, None),
                    outcome => outcome?,
                },
                ground_time: grounded - start,
                search_time: budget.elapsed() - grounded,
                diagnostics: self.ignored_metric().into_iter().collect(),
            })
        })
    }

    /// The ground task with its outcomes.
    pub(crate) fn uncertain(&self, budget: &mut Budget) -> Result<Uncertain, Error> {
        Uncertain::new(self.model(), budget).map_err(|refusal| match refusal {
            Refusal::Unsupported(what) => self.refuse_for_policies(what),
            Refusal::Ground(error) => self.ground_error(error),
        })
    }

    pub(crate) fn refuse_for_policies(&self, Unsupported(what, span): Unsupported) -> Error {
        let message = format!("policies cannot handle {what}");
        let found = Diagnostic::new(Severity::Unsupported, "unsupported-by-policies", message);
        self.refuse(found.label(span, "here"))
    }

    pub(super) fn search_policy(
        &self,
        task: &Uncertain,
        options: &PolicyOptions,
        budget: &mut Budget,
    ) -> Result<PolicyOutcome, Error> {
        let (space, start) = (&Space::new(&task.task, budget)?, budget.work());
        let (demand, wanted) = match options.strong {
            true => (Demand::Strong, Guarantee::Strong),
            false => (Demand::StrongCyclic, Guarantee::StrongCyclic),
        };
        let mut solver = Solver::new(task, space, demand);
        Ok(match solver.run(budget) {
            Ok(Verdict::Policy { rules, is_strong }) => {
                let proved = if is_strong { Guarantee::Strong } else { Guarantee::StrongCyclic };
                let allowance = CHECK + (budget.work() - start) / 2;
                PolicyOutcome::Solved(self.release_policy(task, &rules, proved, allowance, budget)?)
            }
            Ok(Verdict::Impossible { is_goal_reachable }) => {
                let dead_end = solver.dead_end().filter(|_| is_goal_reachable);
                let text = |literal| literal_text(self.model(), &literal);
                let dead_end = dead_end.map(|facts| literals(task, facts).map(text).collect());
                PolicyOutcome::Unsolvable { wanted, is_goal_reachable, dead_end }
            }
            Err(stop) => {
                let rules = if stop == Stop::Memory { Vec::new() } else { solver.rules() };
                let policy = Policy::new(self.name_rules(&lift(task, &rules)), Guarantee::Partial);
                PolicyOutcome::Stopped(stop, Some(policy).filter(|_| !rules.is_empty()))
            }
        })
    }

    /// Checks a policy on the lifted model as far as `allowance` goes, and hands it out.
    fn release_policy(
        &self,
        task: &Uncertain,
        rules: &[Rule],
        proved: Guarantee,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<Policy, Error> {
        let rules = lift(task, rules);
        match self.check_found(&rules, true, 1.0, allowance, budget) {
            // A limit only cuts the check short: the policy is in hand.
            Ok(_) | Err(Error::Stopped(_)) => Ok(Policy::new(self.name_rules(&rules), proved)),
            Err(error) => Err(error),
        }
    }

    /// Holds a search to its word: that no run fails if it `is_sure`, and that no chance is above
    /// the `ceiling`.
    pub(super) fn check_found(
        &self,
        rules: &[lifted::Rule],
        is_sure: bool,
        ceiling: f64,
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<lifted::Checked, Error> {
        let checked = lifted::check(self.model(), rules, allowance, budget)?;
        let is_wrong =
            |run: &lifted::Run| is_sure || matches!(run.ending, lifted::Ending::Inapplicable(..));
        if checked.failing.as_ref().is_some_and(is_wrong) || checked.bounds[0] > ceiling + 1e-9 {
            let found = (checked.bounds, ceiling, checked.failing);
            return Err(Error::Internal(format!("the search found a wrong policy: {found:?}")));
        }
        Ok(checked)
    }

    pub(super) fn name_rules(&self, rules: &[lifted::Rule]) -> Vec<PolicyRule> {
        let model = self.model();
        let name = |lifted::Rule { when, step }: &lifted::Rule| PolicyRule {
            when: when.iter().map(|literal| literal_text(model, literal)).collect(),
            step: model.step_text(step),
        };
        rules.iter().map(name).collect()
    }

    fn ignored_metric(&self) -> Option<Diagnostic> {
        let metric = self.model().metric.as_ref().filter(|it| !determinise::heeds(it))?;
        let found = Diagnostic::warning("ignored-metric", "a policy takes no heed of this metric");
        let help =
            "minimise `total-cost`, or minimise or maximise a single fluent such as `reward`";
        Some(found.label(metric.span, "steps are counted instead").help(help))
    }
}

/// The rules in the terms of the model, without those of auxiliary actions.
pub(super) fn lift(task: &Uncertain, rules: &[Rule]) -> Vec<lifted::Rule> {
    let lift = |Rule { when, action }: &Rule| {
        Some(lifted::Rule { step: task.step(*action)?, when: literals(task, when).collect() })
    };
    rules.iter().filter_map(lift).collect()
}

fn literals(task: &Uncertain, facts: &[FactId]) -> impl Iterator<Item = lifted::Literal> {
    task.literals(facts).into_iter().map(|literal| lifted::Literal {
        predicate: literal.predicate,
        arguments: literal.arguments.to_vec(),
        positive: literal.positive,
    })
}

pub(super) fn literal_text(model: &Model, literal: &lifted::Literal) -> String {
    let atom = model.atom_text(literal.predicate, &literal.arguments);
    if literal.positive { atom } else { format!("(not {atom})") }
}
