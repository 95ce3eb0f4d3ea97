//! Worlds, replanners, monitors and repairs against fresh solves and the slow interpreter.

mod beyond;
mod delivery;
mod library;
mod random;
mod reference;
mod wide;

use shakey::{Advice, Budget, Monitor, Problem, World};

fn monitor(problem: Problem) -> Monitor {
    Monitor::new(World::new(problem, &mut Budget::default()).unwrap())
}

fn advise(monitor: &mut Monitor) -> Advice {
    monitor.advise(&mut Budget::default()).unwrap()
}
