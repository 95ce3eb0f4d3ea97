//! A folder of results, to which many processes on many machines may add at once.
//!
//! A finished run becomes a file of its own, named for its planner and problem. Making it twice
//! therefore leaves one result, and a kill leaves all of it or none. Readers merge those files into
//! one table.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use itertools::Itertools;

use crate::records::{self, Run};

const TABLE: &str = "runs.tsv";
const UNMERGED: &str = "unmerged";

pub fn save(results: &Path, run: Run) -> Result<()> {
    fs::create_dir_all(results.join(UNMERGED))?;
    records::write(&unmerged(results, &run.planner, &run.problem), &[run])
}

/// Where a run is saved until it is merged.
pub fn unmerged(results: &Path, planner: &str, problem: &str) -> PathBuf {
    let name = format!("{planner}/{problem}.tsv").replace('%', "%25").replace('/', "%2F");
    results.join(UNMERGED).join(name)
}

/// The runs that have been merged.
pub fn table(results: &Path) -> Result<Vec<Run>> {
    let path = results.join(TABLE);
    if path.exists() { records::read(&path) } else { Ok(Vec::new()) }
}

/// Moves the saved runs into the table, drops those of the planners to `redo`, and returns it.
pub fn merge(results: &Path, redo: &[String]) -> Result<Vec<Run>> {
    let folder = results.join(UNMERGED);
    if !folder.exists() && redo.is_empty() {
        return table(results);
    }
    fs::create_dir_all(&folder)?;
    let lock = File::create(folder.join("lock"))?;
    lock.lock().context("cannot lock the results")?;

    let mut files: Vec<_> = fs::read_dir(&folder)?.map_ok(|entry| entry.path()).try_collect()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == "tsv"));
    let mut runs = table(results)?;
    for file in &files {
        runs.extend(records::read(file)?);
    }
    runs.retain(|run| !redo.contains(&run.planner));
    let key = |run: &Run| (run.problem.clone(), run.planner.clone());
    let runs = runs.into_iter().unique_by(key).sorted_by_cached_key(key).collect_vec();
    records::write(&results.join(TABLE), &runs)?;
    files.iter().try_for_each(fs::remove_file)?;
    Ok(runs)
}
