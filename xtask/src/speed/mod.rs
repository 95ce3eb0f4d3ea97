//! Times every command on small tasks and the main ones on growing tasks, and ranks the results by
//! their gap to a target.

mod growth;
mod shapes;
mod small;

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use itertools::Itertools;
use regex::Regex;

use crate::report::table;
use crate::{measure, programs, root};

/// A job that takes less than this many seconds is run three times, and its best time counts.
const BRIEF: f64 = 0.2;

/// The seconds after which a job is stopped.
const LIMIT: f64 = 10.0;

/// How many findings are printed.
const SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Speed {
    /// The shakey binary [default: build target/release/shakey]
    #[arg(long, value_name = "FILE")]
    shakey: Option<PathBuf>,
    /// Only the jobs whose "TASK: COMMAND" matches, such as '^corridor' or ': repair'
    #[arg(long, value_name = "REGEX")]
    only: Option<Regex>,
    /// Count CPU time, which other work on the machine disturbs less than wall-clock time
    #[arg(long)]
    cpu: bool,
    /// Also build the Rust library's benchmark, and time its calls
    #[arg(long)]
    library: bool,
    /// Also time the calls of the package that this interpreter has
    #[arg(long, value_name = "FILE")]
    python: Option<PathBuf>,
}

impl Speed {
    pub fn run(self) -> Result<()> {
        let shakey = programs::shakey(self.shakey.as_deref(), "release")?;
        let folder = root().join("target/speed");
        let timer = &Timer { shakey, folder, only: self.only, counts_cpu: self.cpu };
        let mut findings = small::measure(timer, self.library, self.python.as_deref())?;
        findings.extend(growth::measure(timer)?);
        findings.sort_by(|a, b| b.gap.total_cmp(&a.gap));

        let ranking = |findings: &[Finding]| {
            table(["Gap", "Task", "Job", "Measured"], findings.iter().map(Finding::row))
        };
        let file = timer.folder.join("speed.md");
        fs::write(&file, ranking(&findings))?;
        let (all, misses) = (findings.len(), findings.partition_point(|found| found.gap > 1.0));
        print!("{}", ranking(&findings[..all.min(SHOWN)]));
        println!("{misses} of {all} jobs miss their target. All are in {}.", file.display());
        Ok(())
    }
}

/// One command on one task.
struct Job {
    task: String,
    /// The command with its options. The domain and the problem go after its first word.
    mode: String,
    files: [PathBuf; 2],
    /// Where it runs. This has the files of [`write_plans`].
    folder: PathBuf,
}

/// Writes `plan`, and `broken`, which lacks the middle step.
fn write_plans(folder: &Path, plan: &str) -> Result<()> {
    let mut steps = plan.lines().filter(|line| line.starts_with('(')).collect_vec();
    fs::write(folder.join("plan"), steps.join("\n"))?;
    if !steps.is_empty() {
        steps.remove(steps.len() / 2);
    }
    Ok(fs::write(folder.join("broken"), steps.join("\n"))?)
}

struct Timer {
    shakey: PathBuf,
    folder: PathBuf,
    only: Option<Regex>,
    counts_cpu: bool,
}

impl Timer {
    fn wants(&self, job: &Job) -> bool {
        self.only.as_ref().is_none_or(|only| only.is_match(&format!("{}: {}", job.task, job.mode)))
    }

    fn time(&self, job: &Job) -> Result<Timing> {
        let mut best = self.once(job)?;
        if best.seconds < BRIEF && !best.is_refusal() {
            best.seconds = best.seconds.min(self.once(job)?.seconds).min(self.once(job)?.seconds);
        }
        Ok(best)
    }

    fn once(&self, job: &Job) -> Result<Timing> {
        let mut command = job.mode.split(' ').map(String::from).collect_vec();
        command.splice(1..1, job.files.iter().map(|file| file.display().to_string()));
        command.insert(0, self.shakey.display().to_string());
        let run = measure::Job { seconds: LIMIT, gib: 8, command }.measure(&job.folder)?;
        let seconds = if self.counts_cpu { run.cpu_s } else { run.wall_s };
        Ok(Timing { seconds, mib: run.peak_mib, exit_code: run.exit_code })
    }
}

#[derive(Clone, Copy)]
struct Timing {
    seconds: f64,
    mib: f64,
    exit_code: Option<i32>,
}

impl Timing {
    /// Whether the command has no meaning for the task.
    fn is_refusal(self) -> bool {
        matches!(self.exit_code, Some(34 | 36))
    }

    /// Whether it came to an end of its own, with or without a plan.
    fn is_answer(self) -> bool {
        matches!(self.exit_code, Some(0 | 11..=13))
    }
}

impl fmt::Display for Timing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} ms", 1e3 * self.seconds)?;
        match self.exit_code {
            _ if self.is_answer() => Ok(()),
            Some(130) | None => write!(f, " (stopped)"),
            Some(code) => write!(f, " (exit {code})"),
        }
    }
}

struct Finding {
    task: String,
    job: String,
    measured: String,
    /// What was measured divided by its target, or infinity for a failure.
    gap: f64,
}

impl Finding {
    fn new(job: &Job, measured: String, gap: f64) -> Self {
        Self { task: job.task.clone(), job: format!("`{}`", job.mode), measured, gap }
    }

    fn row(&self) -> Vec<String> {
        vec![format!("{:.2}", self.gap), self.task.clone(), self.job.clone(), self.measured.clone()]
    }
}
