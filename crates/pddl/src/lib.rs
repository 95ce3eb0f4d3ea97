//! Turns PDDL text into a checked lifted [`Model`], or into [`Diagnostic`]s.
//!
//! [`load`] works in two steps. `syntax` finds the sections of each file and parses them with the
//! grammar; `check` resolves the names in one section after another, declarations first.
//!
//! ```
//! use shakey_pddl::{Source, Sources, load};
//!
//! let mut sources = Sources::new();
//! let text = "(define (domain lamp) (:predicates (lit)) (:action press :effect (lid)))";
//! let domain = sources.push(Source::decode("lamp.pddl", text.into()));
//! let loaded = load(&sources, domain, None, &mut Default::default()).unwrap();
//! assert_eq!(loaded.diagnostics[0].help.as_deref(), Some("did you mean `lit`?"));
//! ```

mod check;
mod diagnostic;
mod limits;
mod load;
mod model;
mod number;
mod objects;
mod render;
mod report;
mod source;
mod spelling;
mod syntax;
mod terms;
mod walk;

pub use diagnostic::*;
pub use limits::*;
pub use load::{Loaded, load, load_goal};
pub use model::*;
pub use number::*;
pub use objects::Objects;
pub use render::printable;
pub use report::{Quoted, counted};
pub use source::*;
pub use spelling::did_you_mean;
pub use terms::{Term, Terms};
