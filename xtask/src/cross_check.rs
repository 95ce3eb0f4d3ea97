//! A second opinion on the kept plans and policies. It is a step of its own, so that it disturbs no
//! timing.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::measure::{Job, LOG, cores, in_parallel};
use crate::planner::Kind;
use crate::programs::absolute;
use crate::records::{Run, TOLERANCE};
use crate::results;
use crate::run::in_scratch;

#[derive(clap::Args)]
pub struct CrossCheck {
    /// The results folder of `bench`
    results: PathBuf,
    /// Whose plans to check [default: everyone's]
    planners: Vec<String>,
    /// The folder of tasks
    #[arg(long, value_name = "DIR")]
    tasks: PathBuf,
    /// A program that takes DOMAIN PROBLEM PLAN and exits with 0 if the plan is valid
    #[arg(long, value_name = "FILE")]
    checker: PathBuf,
    /// Wall-clock seconds for each plan
    #[arg(long, value_name = "SECONDS", default_value_t = 60.0)]
    time_limit: f64,
}

#[derive(Clone, Copy, PartialEq)]
enum Opinion {
    Accepted,
    Rejected,
    /// A policy can reach more states than any checker can visit.
    TooLarge,
}

impl CrossCheck {
    pub fn run(self) -> Result<()> {
        let mut runs = results::merge(&self.results, &[])?;
        runs.retain(|run| run.solved() && run.kind != Kind::NoPlan);
        runs.retain(|run| self.planners.is_empty() || self.planners.contains(&run.planner));
        ensure!(!runs.is_empty(), "there are no plans to check");
        let opinions = Mutex::new(Vec::new());
        in_parallel(&runs, cores()?.len(), |worker, run| {
            let (opinion, reason) = self.opinion(run, worker)?;
            if opinion != Opinion::Accepted {
                println!("{} {}: {reason}", run.problem, run.planner);
            }
            opinions.lock().expect("no worker panics").push(opinion);
            Ok(())
        })?;
        let opinions = opinions.into_inner()?;
        let accepted = opinions.iter().filter(|&&opinion| opinion == Opinion::Accepted).count();
        let what = if runs[0].kind == Kind::Policy { "policies" } else { "plans" };
        println!("Accepted {accepted} of {} {what}.", runs.len());
        ensure!(!opinions.contains(&Opinion::Rejected), "not every plan was accepted");
        Ok(())
    }

    fn opinion(&self, run: &Run, worker: usize) -> Result<(Opinion, String)> {
        let is_policy = run.kind == Kind::Policy;
        let (domain, problem) = (self.tasks.join(&run.domain), self.tasks.join(&run.problem));
        let kept = run.kept(&self.results, if is_policy { "policy" } else { "plan" });
        let paths = [&self.checker, &domain, &problem, &kept];
        let words = paths.into_iter().map(|path| Ok(absolute(path)?.display().to_string()));
        let job = Job {
            seconds: self.time_limit,
            gib: run.limit_gib,
            command: words.collect::<Result<_>>()?,
        };
        let scratch = self.results.join(format!("scratch-check-{worker}"));
        in_scratch(&scratch, || {
            let measured = job.measure(&scratch)?;
            if measured.wall_s > self.time_limit {
                let opinion = if is_policy { Opinion::TooLarge } else { Opinion::Rejected };
                return Ok((opinion, "no verdict in time".into()));
            }
            let reply = String::from_utf8_lossy(&fs::read(scratch.join(LOG))?).trim().to_owned();
            let is_agreed = agrees(run, measured.exit_code, &reply);
            let claim = run.cost.or(run.probability).map(|it| format!(" (recorded: {it})"));
            let opinion = if is_agreed { Opinion::Accepted } else { Opinion::Rejected };
            Ok((opinion, reply + &claim.unwrap_or_default()))
        })
    }
}

/// A reply of `valid COST` must give the recorded cost, and one of `partial PROBABILITY` must bear
/// out a policy that promised no more than that. Otherwise the exit code decides.
fn agrees(run: &Run, exit_code: Option<i32>, reply: &str) -> bool {
    let figure = reply.split(' ').collect_tuple();
    match figure.and_then(|(word, number)| Some((word, number.parse::<f64>().ok()?))) {
        Some(("valid", value)) => {
            let is_same = |cost: f64| (cost - value).abs() <= 1e-9 * cost.abs();
            exit_code == Some(0) && run.cost.is_some_and(is_same)
        }
        Some(("partial", chance)) => {
            run.probability.is_some_and(|promised| promised < 1.0 && promised <= chance + TOLERANCE)
        }
        _ => exit_code == Some(0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_checkers_figure_must_match() {
        let plan = Run { cost: Some(-7.5), ..Run::default() };
        assert!(agrees(&plan, Some(0), "valid -7.5") && agrees(&plan, Some(0), "Plan valid"));
        assert!(!agrees(&plan, Some(0), "valid 7.5") && !agrees(&plan, Some(1), "invalid: why"));
        let policy = |probability| Run { probability, ..Run::default() };
        assert!(agrees(&policy(None), Some(0), "strong-cyclic 1.0"));
        assert!(agrees(&policy(Some(0.65)), Some(1), "partial 0.65"));
        for promised in [None, Some(0.7), Some(1.0)] {
            assert!(!agrees(&policy(promised), Some(1), "partial 0.65"));
        }
    }
}
