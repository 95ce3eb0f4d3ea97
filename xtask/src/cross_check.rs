//! A second opinion on the kept plans. It is a step of its own, so that it disturbs no timing.

use std::fs;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, ensure};

use crate::bench::absolute;
use crate::measure::{Job, LOG, cores, in_parallel};
use crate::records::{self, RUNS, Run};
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

impl CrossCheck {
    pub fn run(self) -> Result<()> {
        let mut runs: Vec<Run> = records::read(&self.results.join(RUNS))?;
        runs.retain(|run| run.cost.is_some());
        runs.retain(|run| self.planners.is_empty() || self.planners.contains(&run.planner));
        ensure!(!runs.is_empty(), "there are no plans to check");
        let accepted = AtomicUsize::new(0);
        in_parallel(&runs, cores()?.len(), |worker, run| {
            match self.objection(run, worker)? {
                Some(objection) => println!("{} {}: {objection}", run.problem, run.planner),
                None => _ = accepted.fetch_add(1, Relaxed),
            }
            Ok(())
        })?;
        let accepted = accepted.into_inner();
        println!("Accepted {accepted} of {} plans.", runs.len());
        ensure!(accepted == runs.len(), "not every plan was accepted");
        Ok(())
    }

    fn objection(&self, run: &Run, worker: usize) -> Result<Option<String>> {
        let (domain, problem) = (self.tasks.join(&run.domain), self.tasks.join(&run.problem));
        let paths = [&self.checker, &domain, &problem, &run.kept(&self.results, "plan")];
        let words = paths.into_iter().map(|path| Ok(absolute(path)?.display().to_string()));
        let job = Job {
            seconds: self.time_limit,
            gib: run.limit_gib,
            command: words.collect::<Result<_>>()?,
        };
        let scratch = self.results.join(format!("scratch-check-{worker}"));
        in_scratch(&scratch, || {
            let measured = job.measure(&scratch)?;
            Ok(match measured.exit_code {
                Some(0) => None,
                _ if measured.wall_s > self.time_limit => Some("no verdict in time".into()),
                _ => Some(String::from_utf8_lossy(&fs::read(scratch.join(LOG))?).trim().into()),
            })
        })
    }
}
