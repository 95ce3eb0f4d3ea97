//! Ground tasks over finite-domain variables, with their states and transitions.
//!
//! A [`Task`] is plain data. A [`Space`] compiles it for search: it packs states into words, finds
//! the applicable operators, applies them and evaluates axioms.

mod axioms;
mod layout;
mod lists;
mod soft;
mod space;
mod successors;
mod task;

pub use layout::{Conjunction, FactReader, Layout, set_bits};
pub use lists::Lists;
pub use soft::{SoftGoal, SoftGoals};
pub use space::{Space, State};
pub use task::*;
