//! Policies for actions with uncertain outcomes.
//!
//! [`determinise`] makes each outcome an action of its own. An [`Uncertain`] task is the grounding
//! of that, with a table of the operators that are outcomes of one action. The classical engines
//! find plans in it, and a [`Regression`] turns their steps into [`Rule`]s.

pub mod determinise;
pub mod fond;
pub mod probabilistic;
mod regression;
mod rules;
mod uncertain;

pub use regression::Regression;
pub use rules::{Matcher, Rule};
pub use uncertain::{ActId, Literal, Refusal, Uncertain};
