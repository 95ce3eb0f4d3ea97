//! The tab-separated files: task lists, known answers and results.

use std::fmt;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::planner::Kind;

/// How far two goal probabilities may differ and still count as the same.
pub const TOLERANCE: f64 = 0.001;

/// Two paths, relative to the folder of tasks.
#[derive(Clone, Serialize, Deserialize)]
pub struct Task {
    pub domain: String,
    pub problem: String,
}

/// What is known of a problem from elsewhere.
#[derive(Default, Deserialize)]
pub struct Known {
    pub problem: String,
    /// The lowest cost.
    pub cost: Option<f64>,
    pub solvable: Option<bool>,
    /// The highest chance of reaching the goal.
    pub probability: Option<f64>,
}

/// One planner on one task.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Run {
    pub planner: String,
    pub kind: Kind,
    pub domain: String,
    pub problem: String,
    pub limit_s: f64,
    pub limit_gib: u64,
    pub status: Status,
    pub wall_s: f64,
    pub peak_mib: f64,
    /// The metric's value, as the validator gives it.
    pub cost: Option<f64>,
    pub expanded: Option<u64>,
    pub evaluated: Option<u64>,
    pub search_s: Option<f64>,
    pub operators: Option<u64>,
    /// Whether a higher `cost` is better.
    #[serde(default)]
    pub maximize: bool,
    /// A policy's chance of reaching the goal, as the planner gives it.
    pub probability: Option<f64>,
    /// Whether the policy was too large for the validator to finish.
    #[serde(default)]
    pub unchecked: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    #[default]
    Solved,
    Unsolvable,
    GaveUp,
    TimeLimit,
    MemoryLimit,
    Unsupported,
    InvalidPlan,
    Error,
}

impl Run {
    pub fn solved(&self) -> bool {
        self.status == Status::Solved
    }

    pub fn decided(&self) -> bool {
        matches!(self.status, Status::Solved | Status::Unsolvable)
    }

    /// A value of this task's metric, signed so that less is better.
    pub fn loss(&self, value: f64) -> f64 {
        if self.maximize { -value } else { value }
    }

    /// The name of the planning domain, which is that of the problem's folder.
    pub fn folder(&self) -> &str {
        self.problem.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// Where this run's `plan`, `policy` or `log` is kept.
    pub fn kept(&self, results: &Path, extension: &str) -> PathBuf {
        let file = format!("{}.{extension}", self.problem.replace('/', "-"));
        results.join("kept").join(&self.planner).join(file)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}: {:?}, {:.3} s", self.problem, self.planner, self.status, self.wall_s)
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path);
    let rows = reader.and_then(|reader| reader.into_deserialize().collect());
    rows.with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces the table at `path` in one step, so that a kill or a crash never leaves half of it.
pub fn write<T: Serialize>(path: &Path, rows: &[T]) -> Result<()> {
    let folder = path.parent().expect("a table lies in a folder");
    let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_writer(draft.as_file());
    rows.iter().try_for_each(|row| writer.serialize(row))?;
    writer.into_inner().map_err(|error| error.into_error())?.sync_all()?;
    draft.persist(path)?;
    Ok(())
}
