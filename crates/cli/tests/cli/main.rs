//! Tests of the `shakey` binary.

mod acting;
mod cases;
mod chance;
mod commands;
mod ecosystem;
mod fond;
#[cfg(unix)]
mod limits;
mod overwriting;
mod report;
mod textbook;
mod validating;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

const SHAKEY: &str = env!("CARGO_BIN_EXE_shakey");

/// What a run left behind.
#[derive(Debug)]
struct Ran {
    code: i32,
    out: String,
    err: String,
}

impl Ran {
    fn of(command: &mut Command) -> Self {
        command.output().unwrap().into()
    }

    fn json(&self) -> Value {
        assert_eq!((self.out.lines().count(), &*self.err), (1, ""), "{self:?}");
        serde_json::from_str(&self.out).unwrap()
    }

    /// The exit code and the JSON status.
    fn ending(&self) -> (i32, String) {
        (self.code, self.json()["status"].as_str().unwrap().into())
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [out, err] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().expect("no signal kills shakey"), out, err }
    }
}

fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn example(name: &str) -> PathBuf {
    root().join("pddl").join(name)
}

fn case(name: &str) -> PathBuf {
    example("cases").join(name)
}

/// `shakey` with `arguments`, in which `TASK` stands for the domain and problem in `folder`.
fn command(folder: &Path, arguments: &str) -> Command {
    let mut command = Command::new(SHAKEY);
    command
        .current_dir(folder)
        .args(arguments.replace("TASK", "domain.pddl problem.pddl").split_whitespace());
    command
}

fn run(folder: &Path, arguments: &str) -> Ran {
    Ran::of(&mut command(folder, arguments))
}

/// A scratch folder that holds `files`.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    files.iter().for_each(|(name, text)| std::fs::write(folder.path().join(name), text).unwrap());
    folder
}

/// A scratch copy of the task in `original`, and a file `plan`.
fn copy(original: &Path, plan: &str) -> tempfile::TempDir {
    let read = |name| std::fs::read_to_string(original.join(name)).unwrap();
    folder(&[
        ("domain.pddl", &read("domain.pddl")),
        ("problem.pddl", &read("problem.pddl")),
        ("plan", plan),
    ])
}

fn warehouse(plan: &str) -> tempfile::TempDir {
    copy(&case("lint-warehouse-clean"), plan)
}
