//! Judging a policy file.

use std::fmt::{self, Display, Formatter};

use serde_json::{Value, json};
use shakey_budget::{MILLISECOND, Work};
use shakey_validate::policy::{self as lifted, Checked, Ending, Move, Run};

use super::file::PolicyFile;
use super::output::{short_chance, tidy_chance};
use super::solve::literal_text;
use super::{Guarantee, Policy, Probability};
use crate::json::merge;
use crate::{Budget, Diagnostic, Error, Fault, Problem, Report, Source, Status, Stop, printable};

/// For exploring a policy's states. Beyond that, trials give an estimate.
const ALLOWANCE: Work = 3000 * MILLISECOND;
/// For a first look, which stands if a limit ends the second.
const GLANCE: Work = 10 * MILLISECOND;
/// How far a stated probability may be from the true one.
const ROUNDING: f64 = 1e-6;
/// How many of a long run's first steps are printed, and how many of its last.
const PRINTED: usize = 20;

/// The result of [`Problem::validate_policy`].
#[derive(Clone, Debug)]
pub struct PolicyValidation {
    /// `Valid`, `Invalid`, or `GaveUp` if there are too many states to prove or refute the claim.
    /// After a limit it is that limit, and the figures are those of a first look.
    pub status: Status,
    /// The reason for the status.
    pub message: String,
    /// The file's rules, with what they were found to achieve.
    pub policy: Policy,
    /// A run that does not reach the goal, if one was found. A valid partial policy has some.
    pub failing_run: Option<FailingRun>,
    /// How many states were explored. Those that the policy cannot tell apart count once.
    pub states: usize,
    /// Whether those are all that the policy can reach.
    pub is_complete: bool,
    /// The fault and any warning, each with its place in the policy file.
    pub report: Report,
}

/// A run from the initial state that does not reach the goal.
#[derive(Clone, Debug, PartialEq)]
pub struct FailingRun {
    /// The steps that are taken.
    pub turns: Vec<Turn>,
    /// What goes wrong after them.
    pub ending: String,
    /// The false conditions, if the next step does not apply.
    pub unmet: Vec<String>,
}

/// One step of a run.
#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    /// The index, from 0, of the rule that was followed.
    pub rule: usize,
    /// Its step.
    pub step: String,
    /// The literals that became true.
    pub changes: Vec<String>,
    /// The probability of that outcome, unless the run was found by a trial.
    pub probability: Option<f64>,
}

impl Problem {
    /// Explores all that the policy in `file` can lead to, on the lifted model.
    ///
    /// It is valid if its steps apply and it keeps the `guarantee` and the `goal_probability` that
    /// the file states. A file that states neither must be strong-cyclic.
    ///
    /// ```
    /// use shakey::{Budget, Probability, Problem, Source, Status};
    ///
    /// let domain = "(define (domain fire) (:requirements :probabilistic-effects)
    ///     (:predicates (lit) (match))
    ///     (:action strike :precondition (match) :effect (and (not (match)) (probabilistic 0.75 (lit)))))";
    /// let problem = "(define (problem dusk) (:domain fire) (:init (match)) (:goal (lit)))";
    /// let budget = &mut Budget::default();
    /// let problem = Problem::parse(domain, problem, budget)?;
    /// let file = r#"{"guarantee": "partial", "policy": [{"when": ["(match)"], "do": "(strike)"}]}"#;
    /// let validation = problem.validate_policy(Source::new("policy", file), budget)?;
    /// assert_eq!(validation.status, Status::Valid);
    /// assert_eq!(validation.policy.goal_probability, Some(Probability::Exact(0.75)));
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn validate_policy(
        &self,
        file: Source,
        budget: &mut Budget,
    ) -> Result<PolicyValidation, Error> {
        let file = self.read_policy(file, budget)?;
        let (checked, stopped) = self.examine(&file.rules, budget)?;
        let policy = self.judged(&file.rules, &checked);
        let failing_run = checked.failing.as_ref().map(|run| self.failing_run(run, &policy));
        let fault = fault(&file, &checked, &policy, failing_run.as_ref());
        let ([lower, upper], [least, most]) = (checked.bounds, promise(&file));
        let is_proved = policy.guarantee >= claim(&file)
            && least <= lower + ROUNDING
            && upper <= most + ROUNDING;
        let (status, message) = match (&fault, stopped) {
            (Some(fault), _) => (Status::Invalid, fault.message.clone()),
            (None, Some(stop)) => (stop.into(), format!("{stop} before the check was finished")),
            _ if is_proved => (Status::Valid, format!("{} policy", policy.guarantee.name())),
            _ => (Status::GaveUp, "there are too many states to prove or refute the policy".into()),
        };
        let diagnostics = fault.into_iter().chain(poor_estimate(&file, &checked)).collect();
        let report = Report { diagnostics, ..file.report };
        let Checked { states, is_complete, .. } = checked;
        Ok(PolicyValidation { status, message, policy, failing_run, states, is_complete, report })
    }

    /// What can be found out about `rules`, and the limit that cut that short.
    fn examine(
        &self,
        rules: &[lifted::Rule],
        budget: &mut Budget,
    ) -> Result<(Checked, Option<Stop>), Stop> {
        let first = lifted::check(self.model(), rules, GLANCE, budget)?;
        if first.expected_cost.is_some() || first.is_complete && first.bounds[1] == 0.0 {
            return Ok((first, None));
        }
        Ok(match lifted::check(self.model(), rules, ALLOWANCE, budget) {
            Ok(checked) => (checked, None),
            Err(stop) => (first, Some(stop)),
        })
    }

    fn failing_run(&self, run: &Run, policy: &Policy) -> FailingRun {
        let turn = |Move { rule, branch }: &Move| Turn {
            rule: *rule,
            step: policy.rules[*rule].step.clone(),
            changes: branch.changes.iter().map(|it| literal_text(self.model(), it)).collect(),
            probability: branch.probability,
        };
        let (ending, unmet) = match &run.ending {
            Ending::NoRule => ("no rule matches, and the goal does not hold".into(), Vec::new()),
            Ending::Circles => {
                ("the policy goes on, but never reaches the goal".into(), Vec::new())
            }
            Ending::Inapplicable(rule, cause) => {
                let rule = rule.expect("a check has no fallback");
                let (step, fault) = (&policy.rules[rule].step, Fault::new(None, cause.clone()));
                (format!("rule {} matches, but {step} {}", rule + 1, fault.cause()), fault.unmet)
            }
        };
        FailingRun { turns: run.moves.iter().map(turn).collect(), ending, unmet }
    }
}

fn claim(file: &PolicyFile) -> Guarantee {
    let implied = match file.probability {
        None | Some((Probability::Estimate(..), _)) => Guarantee::StrongCyclic,
        Some(_) => Guarantee::Partial,
    };
    file.guarantee.map_or(implied, |(stated, _)| stated)
}

/// The range in which the file promises the goal probability to lie.
fn promise(file: &PolicyFile) -> [f64; 2] {
    match file.probability {
        Some((Probability::Exact(chance), _)) => [chance; 2],
        Some((Probability::AtLeast(chance), _)) => [chance, 1.0],
        Some((Probability::Estimate(..), _)) | None => [0.0, 1.0],
    }
}

/// What the proved bounds say against a stated range, if they miss it.
fn refutation([least, most]: [f64; 2], [lower, upper]: [f64; 2]) -> Option<String> {
    let high = (least > upper + ROUNDING).then_some(("at most", upper));
    let (side, bound) = high.or((most < lower - ROUNDING).then_some(("at least", lower)))?;
    Some(format!("the goal probability is {side} {}", short_chance(bound)))
}

/// One honest interval in twenty misses the truth, so this is no fault.
fn poor_estimate(file: &PolicyFile, checked: &Checked) -> Option<Diagnostic> {
    let (Probability::Estimate(_, interval), span) = file.probability? else { return None };
    let message = format!("{}, outside the stated interval", refutation(interval, checked.bounds)?);
    Some(Diagnostic::warning("poor-estimate", message).label(span, "estimated here"))
}

/// What is proved to be wrong.
fn fault(
    file: &PolicyFile,
    checked: &Checked,
    policy: &Policy,
    run: Option<&FailingRun>,
) -> Option<Diagnostic> {
    let (claim, bounds @ [_, upper]) = (claim(file), checked.bounds);
    let stated = file.guarantee.map(|(_, span)| (span, "stated here"));
    let (message, place) = match (checked.failing.as_ref().map(|run| &run.ending), run) {
        (Some(&Ending::Inapplicable(Some(rule), _)), Some(run)) => {
            (run.ending.clone(), Some((file.spans[rule], "not applicable")))
        }
        _ if upper == 0.0 => ("no run of the policy reaches the goal".into(), None),
        _ if policy.guarantee < claim && (checked.is_complete || run.is_some()) => {
            let why = if run.is_some() { "a run can miss the goal" } else { "a state can recur" };
            (format!("the policy is not {}: {why}", claim.name()), stated)
        }
        _ => {
            let (stated, span) = file.probability?;
            let message = format!("{}, not {}", refutation(promise(file), bounds)?, stated.value());
            (message, Some((span, "stated here")))
        }
    };
    let mut error = Diagnostic::error("invalid-policy", message);
    error.labels.extend(place.map(|(span, label)| (span, label.into())));
    Some(error)
}

impl PolicyValidation {
    /// The fields of the command line's JSON answer. Rules count from 1.
    pub fn fields(&self) -> Value {
        let turn = |Turn { rule, step, changes, probability }: &Turn| {
            let probability = probability.map(tidy_chance);
            json!({"rule": rule + 1, "do": step, "changes": changes, "probability": probability})
        };
        let run = self.failing_run.as_ref().map(|FailingRun { turns, ending, unmet }| {
            let steps: Value = turns.iter().map(turn).collect();
            json!({"steps": steps, "ending": ending, "unmet": unmet})
        });
        let Self { states, is_complete, message, .. } = self;
        let found = json!({"states": states, "complete": is_complete, "message": message, "failing_run": run});
        merge(self.policy.figures(), found)
    }
}

impl Display for PolicyValidation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}: {}", self.status.name(), printable(&self.message))?;
        self.policy
            .summary()
            .iter()
            .try_for_each(|(name, text)| writeln!(f, "  {name}: {text}"))?;
        writeln!(f, "  states: {}{}", if self.is_complete { "" } else { "over " }, self.states)?;
        self.failing_run.iter().try_for_each(|run| write!(f, "a run that fails:\n{run}"))
    }
}

impl Display for FailingRun {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let skipped = PRINTED..self.turns.len().saturating_sub(PRINTED);
        for (index, turn) in self.turns.iter().enumerate() {
            if !skipped.contains(&index) {
                writeln!(f, "  {}. {}", index + 1, printable(&turn.to_string()))?;
            } else if index == skipped.start {
                writeln!(f, "  ...")?;
            }
        }
        writeln!(f, "  then {}", printable(&self.ending))
    }
}

/// As in `(strike) gives (not (match)), with probability 0.25`.
impl Display for Turn {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match &self.changes[..] {
            [] => write!(f, "{} changes nothing", self.step)?,
            changes => write!(f, "{} gives {}", self.step, changes.join(" "))?,
        }
        let unsure = self.probability.filter(|&it| it < 1.0);
        unsure.iter().try_for_each(|&it| write!(f, ", with probability {}", short_chance(it)))
    }
}
