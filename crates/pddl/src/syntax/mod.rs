//! From text to syntax trees.
//!
//! pest stops at its first error and keeps 80 bytes for each pair, so it never sees a whole file.
//! A scan of the [`tokens`] makes an [`outline`] of the sections and blames unbalanced parentheses.
//! The grammar then turns each section, or each window of a long one, into a [`Tree`].

mod balance;
mod outline;
mod section;
mod stray;
mod tokens;
mod tree;

pub use outline::outline;
pub use section::{ACTION_KEYS, Definition, Kind, Role, Section};
pub use stray::{is_infix, unexpected};
pub use tokens::{Token, tokens};
pub use tree::{Node, Rule, Tree};
