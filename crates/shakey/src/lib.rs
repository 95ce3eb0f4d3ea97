//! A PDDL planner.
//!
//! Load a [`Problem`], then solve it, validate a plan for it, or ask why it has none. Every call
//! takes a [`Budget`], which holds the limits on time, memory and threads. Nothing here prints,
//! exits or installs a signal handler.
//!
//! To plan while acting, step through states with a [`World`], solve again and again with a
//! [`Replanner`], mend a plan with [`Problem::repair`], or let a [`Monitor`] do all three.
//!
//! ```
//! use shakey::{Budget, Outcome, Problem, SolveOptions, Source, Verdict};
//!
//! let domain = "(define (domain lamp) (:predicates (lit)) (:action switch :effect (lit)))";
//! let problem = "(define (problem dusk) (:domain lamp) (:init) (:goal (lit)))";
//! let budget = &mut Budget::new(shakey::default_limits());
//! let problem = Problem::parse(domain, problem, budget)?;
//!
//! let solved = problem.solve(&SolveOptions::default(), budget, &mut |_event| {})?;
//! let Outcome::Solved(plan) = solved.outcome else { panic!("the lamp can be lit") };
//! assert_eq!(plan.steps, ["(switch)"]);
//!
//! let file = Source::new("plan", plan.steps.join("\n"));
//! assert_eq!(problem.validate(file, None, budget)?.verdict, Verdict::Valid { cost: plan.cost });
//! # Ok::<(), shakey::Error>(())
//! ```

#![warn(missing_docs)]

mod acting;
mod check;
mod error;
mod explain;
mod explore;
mod ground;
mod grounded;
pub mod json;
mod limits;
mod named;
mod policy;
mod problem;
mod restricted;
mod solve;
mod status;
mod text;
mod textbook;
mod validate;

pub use acting::{Advice, Change, Fault, Monitor, Observation, Repair, Replanner, Standing, World};
pub use check::check;
pub use error::{Error, Report};
pub use explain::Explained;
pub use explore::StateSpace;
pub use ground::{GroundAction, GroundSize, GroundTask};
pub use limits::{default_limits, parse_duration, parse_size};
pub use policy::*;
pub use problem::{Problem, read};
pub use shakey_budget::{Budget, Counts, Limits, Stop};
pub use shakey_explain::{Explanation, Fix, Reason};
pub use shakey_pddl::{
    Diagnostic, Model, Number, Position, Severity, Source, Sources, Span, printable,
};
pub use shakey_textbook::record;
pub use shakey_validate::{Exact, History, NewValue, Reading, Transition, Unmet, Violation};
pub use solve::{
    Event, Heuristic, LowerBound, Outcome, OwnHeuristic, Plan, Search, SolveOptions, Solved,
    StateView,
};
pub use status::Status;
pub use text::plans_text;
pub use validate::{Validation, Verdict};

/// Runs the manual's example with the doctests.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/library.md")]
struct Manual;
