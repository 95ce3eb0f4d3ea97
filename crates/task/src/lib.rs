//! Ground tasks over finite-domain variables, with their states and transitions.

mod lists;
mod task;

pub use lists::Lists;
pub use task::*;
