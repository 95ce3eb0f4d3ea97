//! Benchmarks the `shakey` binary beside other planners, as whole processes, and tests its pages in
//! a browser. Linux only.

mod bench;
mod browser;
mod checks;
mod cross_check;
mod measure;
mod planner;
mod programs;
mod python;
mod records;
mod report;
mod results;
mod run;
mod slurm;
mod speed;

use std::path::{Path, PathBuf};

use clap::Parser;

/// Benchmarks shakey beside other planners. See docs/benchmarking.md.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Command {
    /// Run planners over a suite, resuming from earlier results, and report
    Bench(bench::Bench),
    /// Write tables and plots from the results of `bench`
    Report(report::Report),
    /// Pass the plans that `bench` kept to another validator
    CrossCheck(cross_check::CrossCheck),
    /// Solve and validate one small task of each domain
    Smoke(bench::Setup),
    /// Check that Fast Downward finds the same optimal costs on shakey's SAS as on its own
    Formats(checks::Formats),
    /// Time every command on small and on growing tasks, and rank the gaps to the targets
    Speed(speed::Speed),
    /// Test the pages of `--report` in headless Chromium
    Browser {
        /// The shakey binary [default: build target/debug/shakey]
        #[arg(long, value_name = "FILE")]
        shakey: Option<PathBuf>,
    },
    /// Check and test the Python package
    Python(python::Python),
    #[command(hide = true)]
    Supervise(measure::Job),
    #[command(hide = true)]
    Work(slurm::Work),
}

fn main() -> anyhow::Result<()> {
    match Command::parse() {
        Command::Bench(bench) => bench.run(),
        Command::Report(report) => report.run(),
        Command::CrossCheck(check) => check.run(),
        Command::Smoke(setup) => checks::smoke(setup),
        Command::Formats(formats) => formats.run(),
        Command::Speed(speed) => speed.run(),
        Command::Browser { shakey } => browser::test(&programs::shakey(shakey.as_deref(), "test")?),
        Command::Python(python) => python.run(),
        Command::Supervise(job) => job.supervise(),
        Command::Work(work) => work.run(),
    }
}

/// The root of the workspace.
fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().expect("xtask lies in the workspace")
}
