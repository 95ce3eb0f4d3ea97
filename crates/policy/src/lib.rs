//! Policies for actions with uncertain outcomes.
//!
//! [`determinise`] makes each outcome an action of its own. An [`Uncertain`] task is the grounding
//! of that, with a table of the operators that are outcomes of one action. The classical engines
//! find plans in it, and regression turns their steps into [`Rule`]s.

pub mod determinise;
pub mod fond;
pub mod probabilistic;
mod regression;
mod rules;
mod uncertain;

use regression::Regression;
use rules::Matcher;
pub use rules::Rule;
pub use uncertain::{ActId, Literal, Refusal, Uncertain};
