//! Draws a run of the planner as one web page that needs no network.
//!
//! Everything is rendered here, by templates that escape what they are given; the page's script
//! only chooses what is visible. Each part has a bounded size, and says what it leaves out.
//!
//! ```
//! use shakey::{Budget, Problem, Source};
//! use shakey_report::Subject;
//!
//! let domain = "(define (domain lamp) (:predicates (lit)) (:action switch :effect (lit)))";
//! let problem = "(define (problem dusk) (:domain lamp) (:init) (:goal (lit)))";
//! let budget = &mut Budget::default();
//! let problem = Problem::parse(domain, problem, budget)?;
//! let validation = problem.validate(Source::new("plan", "(switch)"), None, budget)?;
//! let page = shakey_report::page(&problem, Subject::Validation(&validation), budget)?;
//! assert!(page.contains("Valid plan"));
//! # Ok::<(), shakey::Error>(())
//! ```

#![warn(missing_docs)]

mod chart;
mod facts;
mod fates;
mod layers;
mod links;
mod page;
mod picture;
mod plan;
mod plots;
mod policy;
mod reasons;
mod search;
mod summary;
mod text;

pub use page::page;
pub use search::Recording;
use shakey::{
    Counts, Explained, PolicyOutcome, PolicyValidation, Search, Solved, StateSpace, Validation,
};

/// The run that a page is about.
#[derive(Clone, Copy)]
pub enum Subject<'a> {
    /// A search for a plan.
    Search {
        /// Its result.
        solved: &'a Solved,
        /// The algorithm, if one was named.
        method: Option<Search>,
        /// Its first steps, if it can show them.
        recording: &'a Recording,
        /// The states that it handled.
        counts: Counts,
    },
    /// The check of a plan.
    Validation(&'a Validation),
    /// A search for a policy.
    PolicySearch(&'a PolicyOutcome),
    /// The check of a policy.
    PolicyValidation(&'a PolicyValidation),
    /// The map of a state space.
    Exploration(&'a StateSpace<'a>),
    /// The reasons why there is no plan.
    Explanation(&'a Explained),
}
