//! Benchmarks that pass or fail.

use anyhow::{Result, ensure};
use itertools::Itertools;

use crate::bench::{Bench, Setup};
use crate::measure::cores;
use crate::records::{Run, Status};

/// Fails unless shakey, on up to four threads, solves every task of the smoke suite.
pub fn smoke(setup: Setup) -> Result<()> {
    let planner = format!("shakey:{}", cores()?.len().min(4));
    let runs = Bench::afresh("smoke", &[&planner], setup, 60.0)?;
    let failed = runs.iter().filter(|run| !run.solved()).map(|run| &run.problem).join(", ");
    ensure!(failed.is_empty(), "not solved: {failed}");
    println!("Solved and validated {} tasks.", runs.len());
    Ok(())
}

#[derive(clap::Args)]
pub struct Formats {
    #[command(flatten)]
    setup: Setup,
    /// Wall-clock seconds for each run
    #[arg(long, value_name = "SECONDS", default_value_t = 60.0)]
    time_limit: f64,
}

impl Formats {
    /// Fails if Fast Downward's A* fails on shakey's SAS, or ends otherwise than on its own.
    pub fn run(self) -> Result<()> {
        let planners = ["own-translation", "shakey-sas"];
        let runs = Bench::afresh("formats", &planners, self.setup, self.time_limit)?;
        let is_cut_short =
            |run: &Run| matches!(run.status, Status::TimeLimit | Status::MemoryLimit);
        let (mut same, mut wrong) = (0, 0);
        for (own, ours) in runs.iter().tuples() {
            if own.solved() && own.cost == ours.cost {
                same += 1;
                continue;
            }
            let is_open = (is_cut_short(own) || is_cut_short(ours))
                && [own, ours].iter().all(|run| run.solved() || is_cut_short(run));
            wrong += usize::from(!is_open);
            let [own_end, our_end] = [own, ours].map(ending);
            println!("{}: {own_end} on its own SAS, {our_end} on shakey's", own.problem);
        }
        println!("The same optimal cost on {same} of {} tasks.", runs.len() / 2);
        ensure!(wrong == 0, "{wrong} tasks differ for another reason than a limit");
        Ok(())
    }
}

fn ending(run: &Run) -> String {
    run.cost.map_or(format!("{:?}", run.status), |cost| format!("cost {cost}"))
}
