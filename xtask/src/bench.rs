//! Runs planners over a suite.

use std::collections::HashSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use itertools::{Itertools, iproduct};
use regex::Regex;

use crate::measure::{cores, in_parallel, pin};
use crate::planner::{Catalogue, Entrant};
use crate::records::{self, RUNS, Run, Task};
use crate::report::Report;
use crate::root;
use crate::run::Runner;

#[derive(clap::Args)]
pub struct Setup {
    /// The folder of tasks, laid out like aibasel/downward-benchmarks
    #[arg(long, value_name = "DIR")]
    tasks: PathBuf,
    /// The shakey binary [default: build target/release/shakey]
    #[arg(long, value_name = "FILE")]
    shakey: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct Bench {
    /// The folder for results. Runs that it already holds are not repeated
    results: PathBuf,
    /// NAME[:THREADS][@SECONDS], with names from benchmarks/planners.toml
    #[arg(required = true)]
    planners: Vec<String>,
    #[command(flatten)]
    setup: Setup,
    /// The list of tasks, such as benchmarks/agile.tsv
    #[arg(long, value_name = "FILE")]
    suite: PathBuf,
    /// Only the tasks whose problem path matches, such as '^(blocks|grid)/'
    #[arg(long, value_name = "REGEX")]
    only: Option<Regex>,
    /// Only every Nth task
    #[arg(long, value_name = "N", default_value = "1")]
    every: NonZeroUsize,
    /// Wall-clock seconds for each run
    #[arg(long, value_name = "SECONDS", default_value_t = 10.0)]
    time_limit: f64,
    /// GiB of address space for each process
    #[arg(long, value_name = "GIB", default_value_t = 8)]
    memory_limit: u64,
    /// One-thread runs at a time, each on a core of its own
    #[arg(long, value_name = "N", default_value = "1")]
    jobs: NonZeroUsize,
    /// Drop all of this planner's results first
    #[arg(long, value_name = "PLANNER")]
    redo: Vec<String>,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        self.complete()?;
        Report::new(self.results, self.planners).run()
    }

    /// Makes the runs that the results lack.
    fn complete(&self) -> Result<()> {
        let catalogue = Catalogue::load()?;
        let entrant = |label: &String| catalogue.entrant(label, self.time_limit);
        let entrants: Vec<_> = self.planners.iter().unique().map(entrant).try_collect()?;
        let (tasks, cores) = (self.tasks()?, cores()?);
        let widest =
            entrants.iter().map(|entrant| entrant.threads).fold(self.jobs.get(), usize::max);
        ensure!(widest <= cores.len(), "this needs {widest} cores, and has {}", cores.len());
        let earlier = self.earlier_runs(&entrants)?;
        let runner = self.runner()?;

        // Interleaved by task, so that a change in the machine's load hits all planners alike.
        let done: HashSet<_> = earlier.iter().map(|run| (&run.problem, &run.planner)).collect();
        let (shared, alone): (Vec<_>, Vec<_>) = iproduct!(&tasks, &entrants)
            .filter(|(task, entrant)| !done.contains(&(&task.problem, &entrant.label)))
            .partition(|(_, entrant)| entrant.threads == 1 && self.jobs.get() > 1);

        let total = shared.len() + alone.len();
        let table = Mutex::new((records::rewrite(&self.results.join(RUNS), &earlier)?, 0));
        let work = |worker: usize, &(task, entrant): &(&Task, &Entrant)| {
            pin(&cores[worker..][..entrant.threads])?;
            let run = runner.run(entrant, task, worker)?;
            let (writer, count) = &mut *table.lock().expect("no worker panics");
            *count += 1;
            let Run { planner, problem, status, wall_s, .. } = &run;
            eprintln!("[{count}/{total}] {problem} {planner}: {status:?}, {wall_s:.3} s");
            writer.serialize(&run)?;
            Ok(writer.flush()?)
        };
        in_parallel(&shared, self.jobs.get(), work)?;
        in_parallel(&alone, 1, work)
    }

    fn tasks(&self) -> Result<Vec<Task>> {
        let wanted =
            |task: &Task| self.only.as_ref().is_none_or(|only| only.is_match(&task.problem));
        let tasks = records::read(&self.suite)?.into_iter().filter(wanted);
        let tasks = tasks.step_by(self.every.get()).collect_vec();
        ensure!(!tasks.is_empty(), "no task is selected");
        for file in tasks.iter().flat_map(|task| [&task.domain, &task.problem]) {
            absolute(&self.setup.tasks.join(file))?;
        }
        Ok(tasks)
    }

    fn earlier_runs(&self, entrants: &[Entrant]) -> Result<Vec<Run>> {
        let path = self.results.join(RUNS);
        let mut runs: Vec<Run> = if path.exists() { records::read(&path)? } else { Vec::new() };
        runs.retain(|run| !self.redo.contains(&run.planner));
        for (run, Entrant { label, seconds, .. }) in iproduct!(&runs, entrants) {
            ensure!(
                run.planner != *label
                    || (run.limit_s, run.limit_gib) == (*seconds, self.memory_limit),
                "{label} has results under other limits: use another folder, or --redo {label}"
            );
        }
        Ok(runs)
    }

    fn runner(&self) -> Result<Runner> {
        fs::create_dir_all(&self.results)?;
        Ok(Runner {
            shakey: absolute(&self.setup.shakey.clone().map_or_else(build_shakey, Ok)?)?,
            tasks: absolute(&self.setup.tasks)?,
            results: absolute(&self.results)?,
            gib: self.memory_limit,
        })
    }
}

/// Fails unless shakey, on up to four threads, solves every task of the smoke suite.
pub fn smoke(setup: Setup) -> Result<()> {
    let results = root().join("target/bench/smoke");
    let bench = Bench {
        results: results.clone(),
        planners: vec![format!("shakey:{}", cores()?.len().min(4))],
        setup,
        suite: root().join("benchmarks/smoke.tsv"),
        only: None,
        every: NonZeroUsize::MIN,
        time_limit: 60.0,
        memory_limit: 8,
        jobs: NonZeroUsize::MIN,
        redo: Vec::new(),
    };
    if results.exists() {
        fs::remove_dir_all(&results)?;
    }
    bench.complete()?;
    let runs: Vec<Run> = records::read(&results.join(RUNS))?;
    let failed = runs.iter().filter(|run| !run.solved()).map(|run| &run.problem).join(", ");
    ensure!(failed.is_empty(), "not solved: {failed}");
    println!("Solved and validated {} tasks.", runs.len());
    Ok(())
}

fn build_shakey() -> Result<PathBuf> {
    let build = ["build", "--release", "--package", "shakey-cli", "--target-dir", "target"];
    let status = Command::new(env!("CARGO")).args(build).current_dir(root()).status()?;
    ensure!(status.success(), "shakey does not build");
    Ok(root().join("target/release/shakey"))
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}
