//! `shakey simulate`.

use shakey::{Budget, SimulateOptions};

use crate::arguments::Simulate;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};

pub fn simulate(arguments: &Simulate, run: &Run, budget: &mut Budget) -> Failed {
    let &Simulate { ref task, ref policy, trials, seed, max_steps, replan } = arguments;
    let problem = load(task, run, budget)?;
    let policy = policy.as_ref().map(|path| shakey::read(path, budget)).transpose()?;
    run.enter(Phase::Searching);
    let options = SimulateOptions { trials, seed, max_steps, policy, replan };
    let simulation = problem.simulate(&options, budget)?;
    run.answer(simulation.status(), || simulation.fields(), |out| write!(out, "{simulation}"))
}
