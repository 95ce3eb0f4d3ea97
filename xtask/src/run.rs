//! One planner on one task: run it, then judge what it left behind.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::measure::{Job, LOG, Measurement};
use crate::planner::{Entrant, Kind, Planner, Statistic};
use crate::records::{Run, Status, Task};

/// What all runs share. The paths are absolute.
#[derive(Clone, Serialize, Deserialize)]
pub struct Runner {
    pub shakey: PathBuf,
    pub tasks: PathBuf,
    pub results: PathBuf,
    pub gib: u64,
}

impl Runner {
    /// Runs `entrant` in a scratch folder that belongs to `worker`.
    pub fn run(&self, entrant: &Entrant, task: &Task, worker: &str) -> Result<Run> {
        let scratch = self.results.join(format!("scratch-{worker}"));
        let mut planner = &entrant.planner;
        loop {
            let run = in_scratch(&scratch, || self.attempt(planner, entrant, task, &scratch))?;
            match &planner.fallback {
                Some(substitute) if matches!(run.status, Status::Unsupported | Status::Error) => {
                    planner = substitute
                }
                _ => return Ok(run),
            }
        }
    }

    fn attempt(
        &self,
        planner: &Planner,
        entrant: &Entrant,
        task: &Task,
        scratch: &Path,
    ) -> Result<Run> {
        let command = planner.command(&[
            ("{shakey}", self.shakey.display().to_string()),
            ("{domain}", self.tasks.join(&task.domain).display().to_string()),
            ("{problem}", self.tasks.join(&task.problem).display().to_string()),
            ("{threads}", entrant.threads.to_string()),
            ("{seconds}", entrant.seconds.to_string()),
            ("{gib}", self.gib.to_string()),
        ]);
        let measured = Job { seconds: entrant.seconds, gib: self.gib, command }.measure(scratch)?;
        let log = fs::read(scratch.join(LOG))?;
        let mut run = Run {
            planner: entrant.label.clone(),
            kind: planner.kind,
            domain: task.domain.clone(),
            problem: task.problem.clone(),
            limit_s: entrant.seconds,
            limit_gib: self.gib,
            status: match measured.wall_s > entrant.seconds {
                true => Status::TimeLimit,
                false => planner.verdict(measured.exit_code, &log),
            },
            wall_s: measured.wall_s,
            peak_mib: measured.peak_mib,
            cost: None,
            expanded: planner.read(Statistic::Expanded, &log),
            evaluated: planner.read(Statistic::Evaluated, &log),
            search_s: planner.read(Statistic::SearchS, &log),
            operators: planner.read(Statistic::Operators, &log),
            maximize: maximizes(&fs::read(self.tasks.join(&task.problem))?),
            probability: planner.read(Statistic::Probability, &log),
            unchecked: false,
        };
        if let Some(plan) = planner.printed_plan(&log).filter(|_| run.solved()) {
            fs::write(scratch.join("plan"), plan)?;
        }
        match planner.kind {
            Kind::Policy => self.judge_policy(&mut run, task, &scratch.join(LOG), &measured)?,
            _ => self.judge_plans(&mut run, task, scratch)?,
        }
        if matches!(run.status, Status::InvalidPlan | Status::Error) {
            keep(&scratch.join(LOG), &run.kept(&self.results, "log"))?;
        }
        Ok(run)
    }

    /// Validates and keeps a policy. That visits every state which it can reach, so it gets no
    /// more time than the planner had.
    fn judge_policy(
        &self,
        run: &mut Run,
        task: &Task,
        log: &Path,
        job: &Measurement,
    ) -> Result<()> {
        // Like an anytime planner, one that is stopped may still hand over what it has.
        if job.exit_code != Some(0) {
            return Ok(());
        }
        let limits =
            [format!("--time-limit={}", run.limit_s), format!("--memory-limit={}G", self.gib)];
        let verdict = self.validate(task, log, &limits)?;
        run.unchecked = matches!(verdict["status"].as_str(), Some("time-limit" | "memory-limit"));
        let stands = run.unchecked || verdict["status"] == "valid";
        run.status = if stands { Status::Solved } else { Status::InvalidPlan };
        if stands { keep(log, &run.kept(&self.results, "policy")) } else { Ok(()) }
    }

    /// Validates every plan. Keeps the best, or an invalid one, and corrects the status.
    fn judge_plans(&self, run: &mut Run, task: &Task, scratch: &Path) -> Result<()> {
        let costed = plan_files(scratch).map(|plan| Ok((self.cost(task, &plan)?, plan)));
        let costed: Vec<_> = costed.collect::<Result<_>>()?;
        let rank = |cost: Option<f64>| cost.map_or(f64::NEG_INFINITY, |cost| run.loss(cost));
        let best = costed.into_iter().min_by(|a, b| rank(a.0).total_cmp(&rank(b.0)));
        let Some((cost, plan)) = best else {
            if run.solved() && run.kind != Kind::NoPlan {
                run.status = Status::Error;
            }
            return Ok(());
        };
        let stopped_with_plan = run.kind == Kind::Anytime && run.status != Status::Error;
        if cost.is_none() {
            run.status = Status::InvalidPlan;
        } else if run.solved() || stopped_with_plan {
            (run.status, run.cost) = (Status::Solved, cost);
        }
        keep(&plan, &run.kept(&self.results, "plan"))
    }

    /// The cost of `plan`, if `shakey validate` accepts it.
    fn cost(&self, task: &Task, plan: &Path) -> Result<Option<f64>> {
        let verdict = self.validate(task, plan, &[])?;
        Ok(verdict["cost"].as_f64().filter(|_| verdict["status"] == "valid"))
    }

    fn validate(&self, task: &Task, file: &Path, options: &[String]) -> Result<Value> {
        let output = Command::new(&self.shakey)
            .args(["validate", "--json"])
            .args([&self.tasks.join(&task.domain), &self.tasks.join(&task.problem), file])
            .args(options)
            .output()?;
        serde_json::from_slice(&output.stdout)
            .with_context(|| format!("`shakey validate` gave no verdict on {}", file.display()))
    }
}

/// Whether the problem's metric is one to maximise.
fn maximizes(problem: &[u8]) -> bool {
    static METRIC: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?im-u)^[^;\n]*:metric(\s|;.*\n)+maximize").expect("the pattern is valid")
    });
    METRIC.is_match(problem)
}

/// The files `plan`, `plan.1`, `plan.2` and so on.
fn plan_files(folder: &Path) -> impl Iterator<Item = PathBuf> {
    let numbered = (1..).map(|number| folder.join(format!("plan.{number}")));
    let single = Some(folder.join("plan")).filter(|plan| plan.exists());
    numbered.take_while(|plan| plan.exists()).chain(single)
}

fn keep(file: &Path, place: &Path) -> Result<()> {
    fs::create_dir_all(place.parent().expect("kept files lie in a folder"))?;
    Ok(fs::rename(file, place)?)
}

/// Calls `job` with `folder` empty, and removes the folder afterwards.
pub fn in_scratch<T>(folder: &Path, job: impl FnOnce() -> Result<T>) -> Result<T> {
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    fs::create_dir_all(folder)?;
    let value = job()?;
    fs::remove_dir_all(folder)?;
    Ok(value)
}
