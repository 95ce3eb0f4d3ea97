//! Builds shakey, and finds and runs programs.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::root;

/// The absolute path of the binary that was `given`, or else of one built with `profile`.
pub fn shakey(given: Option<&Path>, profile: &str) -> Result<PathBuf> {
    if let Some(path) = given {
        return absolute(path);
    }
    let build = ["build", "--package", "shakey-cli", "--target-dir", "target", "--profile"];
    run(cargo().args(build).arg(profile))?;
    let folder = match profile {
        "dev" | "test" => "debug",
        "bench" => "release",
        other => other,
    };
    Ok(root().join("target").join(folder).join("shakey"))
}

pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(root());
    cargo
}

pub fn run(command: &mut Command) -> Result<()> {
    let status = command.status().with_context(|| format!("cannot run {command:?}"))?;
    ensure!(status.success(), "{command:?} failed");
    Ok(())
}

pub fn absolute(path: &Path) -> Result<PathBuf> {
    path.canonicalize().with_context(|| format!("cannot find {}", path.display()))
}
