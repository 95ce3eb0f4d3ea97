//! Runs planners over a suite.

use std::collections::HashSet;
use std::fs;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::{Result, ensure};
use itertools::{Itertools, iproduct};
use regex::Regex;

use crate::measure::{cores, in_parallel, pin};
use crate::planner::{Catalogue, Entrant};
use crate::programs::{absolute, shakey};
use crate::records::{self, Run, Task};
use crate::report::Report;
use crate::run::Runner;
use crate::{results, root, slurm};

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
    /// One-thread runs at a time, each on a core of its own [default: 1]; or Slurm jobs at a time
    #[arg(long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Drop all of this planner's results first
    #[arg(long, value_name = "PLANNER")]
    redo: Vec<String>,
    /// Submit the runs to Slurm as a job array, with this many in each job
    #[arg(long, value_name = "RUNS")]
    slurm: Option<NonZeroUsize>,
}

impl Bench {
    pub fn run(self) -> Result<()> {
        let (tasks, entrants) = (self.tasks()?, self.entrants()?);
        let missing = self.missing(&tasks, &entrants)?;
        match self.slurm {
            _ if missing.is_empty() => {}
            Some(pack) => {
                return slurm::submit(&missing, self.runner()?, &self.planners, pack, self.jobs);
            }
            None => self.make(missing)?,
        }
        Report::new(self.results, self.planners).run()
    }

    /// Runs `planners` afresh on all of `benchmarks/NAME.tsv`.
    pub fn afresh(name: &str, planners: &[&str], setup: Setup, seconds: f64) -> Result<Vec<Run>> {
        let bench = Self {
            results: root().join("target/bench").join(name),
            planners: planners.iter().map(|&name| name.into()).collect(),
            setup,
            suite: root().join(format!("benchmarks/{name}.tsv")),
            only: None,
            every: NonZeroUsize::MIN,
            time_limit: seconds,
            memory_limit: 8,
            jobs: None,
            redo: Vec::new(),
            slurm: None,
        };
        if bench.results.exists() {
            fs::remove_dir_all(&bench.results)?;
        }
        bench.make(bench.missing(&bench.tasks()?, &bench.entrants()?)?)?;
        results::merge(&bench.results, &[])
    }

    /// Makes `runs` on this machine.
    fn make(&self, runs: Vec<(&Task, &Entrant)>) -> Result<()> {
        let (jobs, cores) = (self.jobs.map_or(1, NonZeroUsize::get), cores()?);
        let widest = runs.iter().map(|(_, entrant)| entrant.threads).fold(jobs, usize::max);
        ensure!(widest <= cores.len(), "this needs {widest} cores, and has {}", cores.len());
        let (runner, total, count) = (self.runner()?, runs.len(), AtomicUsize::new(1));
        let work = |worker: usize, &(task, entrant): &(&Task, &Entrant)| {
            pin(&cores[worker..][..entrant.threads])?;
            let run = runner.run(entrant, task, &worker.to_string())?;
            eprintln!("[{}/{total}] {run}", count.fetch_add(1, Relaxed));
            results::save(&self.results, run)
        };
        let (shared, alone): (Vec<_>, Vec<_>) =
            runs.into_iter().partition(|(_, entrant)| entrant.threads == 1 && jobs > 1);
        in_parallel(&shared, jobs, work)?;
        in_parallel(&alone, 1, work)
    }

    fn entrants(&self) -> Result<Vec<Entrant>> {
        let catalogue = Catalogue::load()?;
        self.planners
            .iter()
            .unique()
            .map(|label| catalogue.entrant(label, self.time_limit))
            .collect()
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

    /// The runs that the results lack. They are interleaved by task, so that a change in the
    /// machine's load hits all planners alike.
    fn missing<'a>(
        &self,
        tasks: &'a [Task],
        entrants: &'a [Entrant],
    ) -> Result<Vec<(&'a Task, &'a Entrant)>> {
        fs::create_dir_all(&self.results)?;
        let earlier = results::merge(&self.results, &self.redo)?;
        for (run, Entrant { label, seconds, .. }) in iproduct!(&earlier, entrants) {
            ensure!(
                run.planner != *label
                    || (run.limit_s, run.limit_gib) == (*seconds, self.memory_limit),
                "{label} has results under other limits: use another folder, or --redo {label}"
            );
        }
        let done: HashSet<_> = earlier.iter().map(|run| (&run.problem, &run.planner)).collect();
        let all = iproduct!(tasks, entrants);
        Ok(all.filter(|(task, entrant)| !done.contains(&(&task.problem, &entrant.label))).collect())
    }

    fn runner(&self) -> Result<Runner> {
        Ok(Runner {
            shakey: shakey(self.setup.shakey.as_deref(), "release")?,
            tasks: absolute(&self.setup.tasks)?,
            results: absolute(&self.results)?,
            gib: self.memory_limit,
        })
    }
}
