//! Turns PDDL text into a checked lifted [`Model`], or into [`Diagnostic`]s.

mod diagnostic;
mod model;
mod number;
mod source;

pub use diagnostic::*;
pub use model::*;
pub use number::*;
pub use source::*;
