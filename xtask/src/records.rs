//! The tab-separated files: task lists, known costs and results.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::planner::Kind;

/// The table of [`Run`]s in a results folder.
pub const RUNS: &str = "runs.tsv";

/// Two paths, relative to the folder of tasks.
#[derive(Deserialize)]
pub struct Task {
    pub domain: String,
    pub problem: String,
}

#[derive(Deserialize)]
pub struct KnownCost {
    pub problem: String,
    pub cost: f64,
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
    /// As the validator gives it.
    pub cost: Option<f64>,
    pub expanded: Option<u64>,
    pub evaluated: Option<u64>,
    pub search_s: Option<f64>,
    pub operators: Option<u64>,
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

    /// The name of the planning domain, which is that of the problem's folder.
    pub fn folder(&self) -> &str {
        self.problem.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// Where this run's `plan` or `log` is kept.
    pub fn kept(&self, results: &Path, extension: &str) -> PathBuf {
        let file = format!("{}.{extension}", self.problem.replace('/', "-"));
        results.join("kept").join(&self.planner).join(file)
    }
}

pub fn read<T: DeserializeOwned>(path: &Path) -> Result<Vec<T>> {
    let reader = csv::ReaderBuilder::new().delimiter(b'\t').from_path(path);
    let rows = reader.and_then(|reader| reader.into_deserialize().collect());
    rows.with_context(|| format!("cannot read {}", path.display()))
}

/// Replaces the table at `path` by `runs`, atomically, and stays open for more.
pub fn rewrite(path: &Path, runs: &[Run]) -> Result<csv::Writer<std::fs::File>> {
    let draft = path.with_extension("new");
    let mut writer = csv::WriterBuilder::new().delimiter(b'\t').from_path(&draft)?;
    runs.iter().try_for_each(|run| writer.serialize(run))?;
    writer.flush()?;
    std::fs::rename(draft, path)?;
    Ok(writer)
}
