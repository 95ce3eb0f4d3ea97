//! Conditions as database queries: the engine under both grounding and lifted search.
//!
//! A [`Program`] is a model in normal form, a [`Database`] is a set of ground atoms, and a
//! [`Join`] lists the ways to satisfy one of the program's clauses in the database.

mod arithmetic;
mod database;
mod join;
mod normalize;
mod plan;
mod program;
mod tuple_map;

pub use arithmetic::{Amount, Inequality, Update};
pub use database::{AtomId, Database};
pub use join::{Join, Negation};
pub use program::*;
pub(crate) use tuple_map::{ABSENT, TupleMap};
