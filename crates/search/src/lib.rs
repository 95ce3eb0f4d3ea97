//! Searches explicit states.

pub mod forward;
