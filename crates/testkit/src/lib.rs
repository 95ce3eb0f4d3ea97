//! Random small tasks, and a slow, obvious interpreter to compare fast code with.
//!
//! ```
//! use shakey_testkit::{Features, Interpreter, random_task};
//!
//! for seed in 0..10 {
//!     let task = random_task(seed, Features::random(seed));
//!     let space = Interpreter::new(&task.model).explore();
//!     assert_eq!(space.optimal_cost().is_some(), space.shortest_length().is_some(), "{task}");
//! }
//! ```
//!
//! Beyond classical planning, a [`Situation`] takes the place of a [`State`]:
//!
//! ```
//! use shakey_testkit::{Features, Interpreter, random_task};
//!
//! let task = random_task(1, Features::preferences(1));
//! let space = Interpreter::new(&task.model).explore_situations();
//! assert_eq!(space.optimal_cost().is_some(), space.has_weak_solution());
//!
//! let task = random_task(1, Features::probabilistic(1));
//! let space = Interpreter::new(&task.model).explore_situations();
//! assert_eq!(space.goal_probability() == 1.0, space.has_strong_cyclic_solution());
//! ```

mod binding;
mod history;
mod interpreter;
mod metric;
mod operator;
mod policies;
mod random;
mod space;

pub use interpreter::{
    GroundAtom, GroundFluent, Interpreter, Outcome, Situation, State, Valuation,
};
pub use operator::{Operator, sorted};
pub use random::{Features, RandomTask, random_task};
pub use space::{StateSpace, Transition};

use shakey_budget::Budget;
use shakey_pddl::{Loaded, Model, Source, Sources};
use shakey_task::{OpId, PathCost, Query, Space};

/// The model of a task that is known to be well formed.
///
/// # Panics
/// With the diagnostics, if it is not.
pub fn model(domain: &str, problem: &str) -> Model {
    let loaded = load(domain, problem);
    loaded.model.unwrap_or_else(|| panic!("{domain}\n{problem}\n{:#?}", loaded.diagnostics))
}

fn load(domain: &str, problem: &str) -> Loaded {
    let mut sources = Sources::new();
    let mut add = |name: &str, text: &str| sources.push(Source::new(name, text));
    let files = (add("domain.pddl", domain), add("problem.pddl", problem));
    shakey_pddl::load(&sources, files.0, Some(files.1), &mut Budget::default())
        .expect("the budget has no limits")
}

/// The cost of `plan`, which must be valid.
pub fn replay(space: &Space, query: &Query, plan: &[OpId]) -> PathCost {
    let (mut state, mut cost) = (space.state(&query.start), 0);
    for &op in plan {
        assert!(space.ops.contains(&op) && space.is_applicable(&state, op));
        cost += PathCost::from(space.advance(&mut state, op));
    }
    assert!(space.layout.all_hold(&state, &query.goal));
    cost
}
