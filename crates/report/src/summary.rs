//! The verdict and the statistics at the top of the page.

use std::time::Duration;

use shakey::record::{Census, PlanCount};
use shakey::{Counts, Explained, Outcome, Search, Solved, Stop, Verdict};

use crate::Subject;
use crate::text::{counted, grouped};

pub struct Summary {
    pub verdict: String,
    /// `good`, `bad`, or nothing where the question stays open.
    pub tone: &'static str,
    /// Each figure with its name.
    pub statistics: Vec<(&'static str, String)>,
}

impl Summary {
    pub fn of(subject: Subject) -> Self {
        match subject {
            Subject::Search { solved, method, counts, .. } => Self::search(solved, method, counts),
            Subject::PolicySearch(outcome) => Self::policy_search(outcome),
            Subject::PolicyValidation(validation) => Self::policy_validation(validation),
            Subject::Exploration(space) => Self::census(space.census()),
            Subject::Validation(validation) => match &validation.verdict {
                Verdict::Valid { cost } => Self {
                    statistics: vec![("cost", cost.to_string())],
                    ..Self::new("Valid plan", "good")
                },
                Verdict::Invalid { step: Some(index), .. } => {
                    Self::new(format!("Invalid plan: step {} fails", index + 1), "bad")
                }
                Verdict::Invalid { message, .. } => {
                    let headline = message.lines().next().unwrap_or_default();
                    Self::new(format!("Invalid plan: {headline}"), "bad")
                }
            },
            Subject::Explanation(Explained::Solvable(_)) => Self::new("There is a plan", "good"),
            Subject::Explanation(Explained::Unsolvable(_)) => Self::new("There is no plan", "bad"),
        }
    }

    fn new(verdict: impl Into<String>, tone: &'static str) -> Self {
        Self { verdict: verdict.into(), tone, statistics: Vec::new() }
    }

    fn search(solved: &Solved, method: Option<Search>, counts: Counts) -> Self {
        let mut summary = match &solved.outcome {
            Outcome::Solved(plan) => {
                let kind = if plan.optimal { "Optimal plan" } else { "Plan" };
                let verdict = format!("{kind} of {}", counted(plan.steps.len(), "step"));
                Self {
                    statistics: vec![("cost", plan.cost.to_string())],
                    ..Self::new(verdict, "good")
                }
            }
            Outcome::Unsolvable => Self::new("There is no plan", "bad"),
            Outcome::NoPlanWithinBound => Self::new("No plan is better than the bound", "bad"),
            Outcome::GaveUp => Self::new("Gave up, but a plan may exist", ""),
            Outcome::Stopped(Stop::Time) => Self::new("Out of time", ""),
            Outcome::Stopped(Stop::Memory) => Self::new("Out of memory", ""),
            Outcome::Stopped(_) => Self::new("Interrupted", ""),
        };
        let is_proved = matches!(&solved.outcome, Outcome::Solved(plan) if plan.optimal);
        let figures = [
            ("lower bound", solved.lower_bound.filter(|_| !is_proved).map(|it| it.to_string())),
            ("upper bound", solved.upper_bound.filter(|_| !is_proved).map(|it| it.to_string())),
            ("search", method.map(|method| method.name().to_owned())),
            ("expanded", Some(grouped(counts.expanded))),
            ("generated", Some(grouped(counts.generated))),
            ("evaluated", (counts.evaluated > 0).then(|| grouped(counts.evaluated))),
            ("grounding", Some(time(solved.ground_time))),
            ("searching", Some(time(solved.search_time))),
        ];
        summary.statistics.extend(figures.into_iter().filter_map(|(name, it)| Some((name, it?))));
        summary
    }

    fn census(census: &Census) -> Self {
        let mut summary = match (census.complete, census.goal_states) {
            (false, _) => Self::new("Part of the state space", ""),
            (true, 0) => Self::new("The whole state space has no goal", "bad"),
            (true, _) => Self::new("The whole state space", "good"),
        };
        let counts = [
            ("states", census.states),
            ("transitions", census.transitions),
            ("goal states", census.goal_states),
            ("dead ends", census.dead_ends),
        ];
        let plans = census.optimal_plans.map(|plans| match plans {
            PlanCount::Exactly(count) => grouped(count),
            words => words.to_string(),
        });
        summary.statistics.extend(counts.map(|(name, count)| (name, grouped(count))));
        summary.statistics.extend(census.optimal_cost.map(|it| ("optimal cost", it.to_string())));
        summary.statistics.extend(plans.map(|plans| ("optimal plans", plans)));
        summary
    }
}

fn time(duration: Duration) -> String {
    match duration.as_secs_f64() {
        seconds @ 1.0.. => format!("{seconds:.1} s"),
        seconds => format!("{:.1} ms", seconds * 1e3),
    }
}
