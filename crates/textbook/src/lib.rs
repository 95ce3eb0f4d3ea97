//! The planning methods of the textbooks, each able to show its work.
//!
//! | Module | A node is | Frontier |
//! |---|---|---|
//! | [`forward`] | a state | any |
//! | [`deepening`] | a path of limited length | a stack |
//! | [`regression`] | a subgoal | a queue |
//! | [`plan_space`] | a partial plan | a priority queue |
//!
//! These four run the one loop in [`shakey_search::forward`]. [`goal_stack`] keeps no frontier.

pub mod deepening;
pub mod deorder;
pub mod explore;
pub mod forward;
pub mod goal_stack;
mod names;
mod narrator;
pub mod plan_space;
pub mod record;
pub mod regression;
mod strips;
mod subsets;
mod trace;

pub use names::Names;
pub use narrator::{Narrator, Waiting};
pub use strips::{Misfit, Schemas, Strips};
pub use trace::Trace;
