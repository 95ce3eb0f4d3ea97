//! Leaves out states and operators while keeping a cheapest plan.
//!
//! The two methods combine: expand canonical states, and only with their stubborn operators.

mod dominance;
mod orbits;
mod stubborn;
mod symmetries;

pub use dominance::Dominance;
pub(crate) use orbits::Orbits;
pub use stubborn::Stubborn;
pub use symmetries::Symmetries;

/// One thread's buffers. No result depends on what they hold.
#[derive(Debug, Default)]
pub struct Scratch {
    closure: stubborn::Closure,
    descent: symmetries::Descent,
}
