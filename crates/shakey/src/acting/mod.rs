//! Planning while acting.
//!
//! A [`World`] holds the current state on the lifted model, so it needs no grounding and takes any
//! observation. Only when a plan has to be found does a [`Replanner`] map it onto a ground task.

mod diff;
mod fault;
mod following;
mod monitor;
mod observation;
mod repair;
mod replanner;
mod taste;
mod world;

pub use diff::Change;
pub use fault::Fault;
pub use monitor::{Advice, Monitor, Standing};
pub use observation::Observation;
pub use repair::Repair;
pub use replanner::Replanner;
pub use world::World;
