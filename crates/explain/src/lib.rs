//! Finds likely mistakes in a model, and says why a task has no plan.
//!
//! Everything here works by experiment: change the model a little, and see what becomes reachable
//! or solvable. The caller lends the [`Planner`] that answers.

mod achievers;
mod chain;
mod comparison;
mod constraints;
mod diagnosis;
mod evaluator;
mod lab;
mod lint;
mod need;
mod relaxation;
mod resource;
mod slopes;
mod subset;
mod survey;
mod trap;

pub use constraints::essentials;
pub use diagnosis::{explain, reason};
pub use lint::lint;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Model, Span, Step};

/// Solves a model.
pub type Planner<'a> = &'a dyn Fn(&Model, &mut Budget) -> Result<Answer, Stop>;

/// What a [`Planner`] found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Plan(Vec<Step>),
    /// Proved: there is no plan.
    NoPlan,
    Unknown,
}

/// Why a task has no plan, and what would give it one.
#[derive(Clone, Debug, Default)]
pub struct Explanation {
    /// From the general to the particular.
    pub reasons: Vec<Reason>,
    /// Alternatives, each of which is enough.
    pub fixes: Vec<Fix>,
}

/// One thing that stands in the way of a plan.
#[derive(Clone, Debug)]
pub struct Reason {
    /// One line that makes sense by itself.
    pub message: String,
    /// The facts concerned, as PDDL.
    pub facts: Vec<String>,
    /// The argument, one place in the model at a time.
    pub notes: Vec<(Span, String)>,
}

/// A change to the problem, with the plan that shows it to be enough.
#[derive(Clone, Debug, Default)]
pub struct Fix {
    /// Atoms and function values to add to the initial state, as PDDL.
    pub add_to_init: Vec<String>,
    /// Atoms and function values to take out of the initial state.
    pub remove_from_init: Vec<String>,
    /// Conjuncts to take out of the goal.
    pub remove_from_goal: Vec<String>,
    /// Constraints to give up.
    pub remove_from_constraints: Vec<String>,
    /// A plan for the changed problem.
    pub plan: Vec<String>,
}

impl std::fmt::Display for Fix {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let edits = [
            ("add", &self.add_to_init, "to :init"),
            ("remove", &self.remove_from_init, "from :init"),
            ("remove", &self.remove_from_goal, "from :goal"),
            ("remove", &self.remove_from_constraints, "from :constraints"),
        ];
        let edits = edits.iter().filter(|(_, items, _)| !items.is_empty());
        let edits = edits.map(|(verb, items, place)| format!("{verb} {} {place}", listed(items)));
        f.write_str(&edits.collect::<Vec<_>>().join(", and "))
    }
}

fn step_texts(model: &Model, steps: &[Step]) -> Vec<String> {
    steps.iter().map(|step| model.step_text(step)).collect()
}

/// `a, b and c`, cut short if there are many.
fn listed(items: &[String]) -> String {
    const SHOWN: usize = 12;
    match items {
        [] => String::new(),
        [only] => only.clone(),
        [most @ .., last] if items.len() <= SHOWN => format!("{} and {last}", most.join(", ")),
        _ => format!("{} and {} more", items[..SHOWN].join(", "), items.len() - SHOWN),
    }
}
