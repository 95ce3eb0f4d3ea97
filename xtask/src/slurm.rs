//! Submits runs to Slurm as job arrays, and makes one job's share of them on its node.

use std::collections::HashSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{env, fs, thread};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::planner::{Catalogue, Entrant, Kind};
use crate::records::Task;
use crate::results;
use crate::run::Runner;

/// The highest index that Slurm allows in an array, unless the site says otherwise.
const MOST_JOBS: usize = 1000;

/// What a run may take beyond its limit: time to stop, and to validate its plans.
const SPARE_SECONDS: f64 = 30.0;

/// Slurm ends a job by signalling its processes one by one, so a planner may die just before we do.
/// Waiting this long keeps such a run from being saved as a crash.
const LAST_SIGNAL: Duration = Duration::from_millis(250);

/// All that the jobs of one array need to know.
#[derive(Serialize, Deserialize)]
struct Array {
    runner: Runner,
    jobs: Vec<Vec<Order>>,
}

/// A run to make.
#[derive(Serialize, Deserialize)]
struct Order {
    planner: String,
    seconds: f64,
    task: Task,
}

/// Submits `runs`, `pack` to a job, and then a job that reports on `planners`.
pub fn submit(
    runs: &[(&Task, &Entrant)],
    runner: Runner,
    planners: &[String],
    pack: NonZeroUsize,
    at_a_time: Option<NonZeroUsize>,
) -> Result<()> {
    let mut folders = (1..).map(|number| runner.results.join(format!("slurm-{number}")));
    let folder = folders.find(|folder| !folder.exists()).expect("some number is free");
    fs::create_dir(&folder)?;
    // The jobs get copies, which a new build cannot change while they wait.
    fs::copy(env::current_exe()?, folder.join("xtask"))?;
    fs::copy(&runner.shakey, folder.join("shakey"))?;
    let runner = Runner { shakey: folder.join("shakey"), ..runner };

    // The jobs of an array all get the same number of cores.
    let mut arrays = Vec::new();
    for threads in runs.iter().map(|(_, entrant)| entrant.threads).unique() {
        let runs = runs.iter().filter(|(_, entrant)| entrant.threads == threads).collect_vec();
        let jobs = runs.chunks(pack.get().max(runs.len().div_ceil(MOST_JOBS))).collect_vec();
        let minutes = jobs.iter().map(|job| minutes(job)).max().expect("there is a run");
        let throttle = at_a_time.map(|most| format!("%{most}")).unwrap_or_default();
        let name = format!("threads-{threads}");
        let options = [
            format!("--array=1-{}{throttle}", jobs.len()),
            format!("--cpus-per-task={threads}"),
            format!("--mem={}G", runner.gib + 1),
            format!("--time={minutes}"),
            format!("--output={name}-%a.log"),
        ];
        let jobs = jobs.iter().map(|job| job.iter().map(|run| Order::new(run)).collect()).collect();
        let array = Array { runner: runner.clone(), jobs };
        fs::write(folder.join(format!("{name}.json")), serde_json::to_vec(&array)?)?;
        let command = format!(r#"./xtask work {name}.json "$SLURM_ARRAY_TASK_ID""#);
        let id = sbatch(&folder, &name, &options, &command)?;
        println!("Submitted {} runs in {} jobs, as array {id}.", runs.len(), array.jobs.len());
        arrays.push(id);
    }

    let after = format!("--dependency=afterany:{}", arrays.join(":"));
    let options = [after, "--mem=1G".into(), "--time=10".into(), "--output=report.log".into()];
    let command =
        format!("./xtask report .. {}", shlex::try_join(planners.iter().map(|it| &**it))?);
    let id = sbatch(&folder, "report", &options, &command)?;
    println!("Job {id} will write {}.", runner.results.join("report.md").display());
    Ok(())
}

/// The longest that a job can take. A policy's validation may last as long as an attempt.
fn minutes(job: &[&(&Task, &Entrant)]) -> u64 {
    let longest = |Entrant { planner, seconds, .. }: &Entrant| {
        let checks = if planner.kind == Kind::Policy { 2.0 } else { 1.0 };
        planner.attempts() as f64 * (checks * seconds + SPARE_SECONDS)
    };
    (job.iter().map(|(_, entrant)| longest(entrant)).sum::<f64>() / 60.0).ceil() as u64
}

/// Writes the script `NAME.sh` and submits it to run in `folder`. Returns the job's id.
fn sbatch(folder: &Path, name: &str, options: &[String], command: &str) -> Result<String> {
    let options = options.iter().map(|option| format!("#SBATCH {option}\n")).join("");
    let always = "#SBATCH --job-name=shakey-bench\n#SBATCH --requeue\n#SBATCH --open-mode=append";
    let script = folder.join(format!("{name}.sh"));
    fs::write(&script, format!("#!/bin/sh\n{always}\n{options}exec {command}\n"))?;
    let mut sbatch = Command::new("sbatch");
    sbatch.arg("--parsable").arg(&script).current_dir(folder).stderr(Stdio::inherit());
    let output = sbatch.output().context("cannot run `sbatch`")?;
    ensure!(output.status.success(), "Slurm refused {}", script.display());
    // On a site with several clusters, the reply is `ID;CLUSTER`.
    let reply = String::from_utf8(output.stdout)?;
    Ok(reply.trim().split(';').next().unwrap_or_default().into())
}

impl Order {
    fn new(&(task, entrant): &(&Task, &Entrant)) -> Self {
        Self { planner: entrant.label.clone(), seconds: entrant.seconds, task: task.clone() }
    }
}

/// One job of an array.
#[derive(clap::Args)]
pub struct Work {
    array: PathBuf,
    index: NonZeroUsize,
}

impl Work {
    /// Makes the job's runs, except those that were saved before it was killed or requeued.
    pub fn run(self) -> Result<()> {
        let Array { runner, jobs } = serde_json::from_slice(&fs::read(&self.array)?)?;
        let job = jobs.get(self.index.get() - 1).context("the array has no such job")?;
        // A merge fills the table before it removes the files, so no run escapes this order.
        let is_saved =
            |it: &Order| results::unmerged(&runner.results, &it.planner, &it.task.problem).exists();
        let orders = job.iter().filter(|order| !is_saved(order)).collect_vec();
        let table = results::table(&runner.results)?;
        let merged: HashSet<_> = table.iter().map(|run| (&run.planner, &run.problem)).collect();

        let (catalogue, worker) = (Catalogue::load()?, format!("{:016x}", fastrand::u64(..)));
        for Order { planner, seconds, task } in orders {
            if !merged.contains(&(planner, &task.problem)) {
                let run = runner.run(&catalogue.entrant(planner, *seconds)?, task, &worker)?;
                thread::sleep(LAST_SIGNAL);
                println!("{run}");
                results::save(&runner.results, run)?;
            }
        }
        Ok(())
    }
}
