//! Checks, installs and times the Python package, in environments of its own under `target/python`.

use std::ffi::OsStr;
use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use clap::{Args, Subcommand};

use crate::programs::{absolute, run, shakey};
use crate::root;

#[derive(Args)]
pub struct Python {
    #[command(subcommand)]
    job: Option<Job>,
}

#[derive(Subcommand)]
enum Job {
    /// Install from an sdist and from a git URL of the last commit, and solve an example with each
    Install,
    /// Time the package beside the binary, up-fast-downward and unified-planning's simulator
    Bench {
        /// The IPC tasks, for the larger trials
        #[arg(long, value_name = "DIR")]
        tasks: Option<PathBuf>,
        /// The Cargo profile of both the package and the binary
        #[arg(long, default_value = "release")]
        profile: String,
    },
}

impl Python {
    pub fn run(self) -> Result<()> {
        match self.job {
            None => test(),
            Some(Job::Install) => install(),
            Some(Job::Bench { tasks, profile }) => bench(tasks, &profile),
        }
    }
}

/// The tests run on an installed wheel, so that they also show what it lacks.
fn test() -> Result<()> {
    let tools = Environment::with_tools("dev")?;
    run(tools.command("ruff").args(["format", "--check"]))?;
    run(tools.command("ruff").arg("check"))?;
    run(&mut tools.command("mypy"))?;
    let wheel = tools.build(["build", "--profile", "dev", "--compression-method=stored"])?;
    tools.install(&wheel)?;
    let stubtest = ["--mypy-config-file", "pyproject.toml", "_shakey"];
    run(tools.command("stubtest").args(stubtest))?;
    run(&mut tools.command("pytest"))?;
    solve_in_an_empty_folder(wheel)
}

fn install() -> Result<()> {
    solve_in_an_empty_folder(Environment::with_tools("dev")?.build(["sdist"])?)?;
    solve_in_an_empty_folder(format!("git+file://{}", root().display()))
}

fn bench(tasks: Option<PathBuf>, profile: &str) -> Result<()> {
    let tools = Environment::with_tools("bench")?;
    tools.install(tools.build([
        "build",
        "--profile",
        profile,
        "--compression-method=stored",
    ])?)?;

    let mut bench = tools.command("python");
    // Without `-I`, the sources beside the script would hide the installed package.
    bench.args(["-I", "python/bench.py"]).arg(shakey(None, profile)?);
    if let Some(tasks) = tasks {
        bench.arg("--tasks").arg(absolute(&tasks)?);
    }
    run(&mut bench)
}

/// Installs `package` with nothing else, and uses both the command and the module.
fn solve_in_an_empty_folder(package: impl AsRef<OsStr>) -> Result<()> {
    const SOLVE: &str = "import shakey; assert shakey.solve('domain', 'problem').cost == 6";
    let folder = tempfile::tempdir()?;
    let empty = Environment::new(folder.path().join("venv"))?;
    empty.install(package)?;
    for name in ["domain", "problem"] {
        fs::copy(root().join(format!("pddl/delivery/{name}.pddl")), folder.path().join(name))?;
    }
    run(empty.command("shakey").args(["solve", "domain", "problem"]).current_dir(&folder))?;
    run(empty.command("python").args(["-c", SOLVE]).current_dir(&folder))
}

/// A virtual environment.
struct Environment(PathBuf);

impl Environment {
    fn new(folder: PathBuf) -> Result<Self> {
        if !folder.join("bin/pip").exists() {
            run(Command::new("python3").args(["-m", "venv"]).arg(&folder))?;
        }
        Ok(Self(folder))
    }

    /// One that lasts, with a dependency group of `pyproject.toml`.
    fn with_tools(group: &str) -> Result<Self> {
        let tools = Self::new(root().join("target/python").join(group))?;
        // Older versions know no groups.
        run(tools.pip().arg("pip>=25.1"))?;
        run(tools.pip().args(["--group", group]))?;
        Ok(tools)
    }

    /// Runs maturin, and returns the one file that it makes.
    fn build<const N: usize>(&self, arguments: [&str; N]) -> Result<PathBuf> {
        let out = self.0.join("dist");
        if out.exists() {
            fs::remove_dir_all(&out)?;
        }
        run(self.command("maturin").args(arguments).arg("--out").arg(&out))?;
        Ok(fs::read_dir(out)?.next().context("maturin made nothing")??.path())
    }

    /// What has to be compiled is compiled without optimisation, which takes a tenth of the time.
    fn install(&self, package: impl AsRef<OsStr>) -> Result<()> {
        let options = ["--force-reinstall", "--config-settings=build-args=--profile dev"];
        run(self.pip().args(options).arg(package))
    }

    fn pip(&self) -> Command {
        let mut pip = self.command("pip");
        pip.args(["install", "--quiet", "--no-compile", "--disable-pip-version-check"]);
        pip
    }

    fn command(&self, program: &str) -> Command {
        let mut command = Command::new(self.0.join("bin").join(program));
        command.current_dir(root());
        command
    }
}
