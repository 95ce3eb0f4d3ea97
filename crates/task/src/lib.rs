//! Ground tasks over finite-domain variables, with their states and transitions.
//!
//! A [`Task`] is plain data. A [`Space`] compiles it for search: it packs states into words, finds
//! the applicable operators, applies them and evaluates comparisons and axioms.

mod axioms;
mod calculator;
mod layout;
mod lists;
mod long;
mod numeric;
mod registers;
mod soft;
mod space;
mod successors;
mod sum;
mod task;

pub use layout::{Conjunction, FactReader, Layout, set_bits};
pub use lists::Lists;
pub use long::LongNumbers;
pub use numeric::*;
pub use registers::{Gauge, Registers, approximate};
pub use soft::{SoftGoal, SoftGoals};
pub use space::{Space, State};
pub use sum::{Factor, FluentId, Rational, Sum};
pub use task::*;
