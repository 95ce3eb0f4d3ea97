//! Seeded random tasks.
//!
//! Left to chance, nearly every task is trivial or stuck. So most actions move a token within a
//! group of predicates, tasks with too few or too many states are drawn again, and the goal is
//! chosen last, with the state space in view.

mod features;
mod goal;
mod vocabulary;
mod writer;

use std::fmt;

use fastrand::Rng;
use shakey_pddl::Model;

pub use features::Features;

use crate::{Interpreter, model};
use vocabulary::Vocabulary;
use writer::Writer;

const MAX_TRANSITIONS: usize = 6000;

/// A task as text and as a model. It displays as both files, for use in assertion messages.
pub struct RandomTask {
    pub domain: String,
    pub problem: String,
    pub model: Model,
}

/// A task of at most 6,000 reachable transitions that uses no more than `features`.
///
/// About three in four are solvable. Most others have a goal whose literals are each reachable.
pub fn random_task(seed: u64, features: Features) -> RandomTask {
    let mut rng = Rng::with_seed(seed);
    // A few tasks may be stuck from the start: that is an edge case worth meeting.
    let min_states = if rng.u8(..20) == 0 { 1 } else { 8 };
    loop {
        let vocabulary = Vocabulary::random(&mut rng, features);
        let mut writer = Writer::new(&mut rng, &vocabulary, features);
        let (domain, init) = (writer.domain(), writer.init());
        let goalless = model(&domain, &writer.problem(&init, "(and)"));
        let Some(space) = Interpreter::new(&goalless).explore_up_to(MAX_TRANSITIONS) else {
            continue;
        };
        if space.states.len() >= min_states {
            let literals = goal::literals(writer.rng, &goalless, &space, features);
            let goal = writer.goal(literals);
            let problem = writer.problem(&init, &goal);
            return RandomTask { model: model(&domain, &problem), domain, problem };
        }
    }
}

impl fmt::Display for RandomTask {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}\n{}", self.domain, self.problem)
    }
}

/// True with the given chance, in percent.
fn chance(rng: &mut Rng, percent: u8) -> bool {
    rng.u8(..100) < percent
}

fn pick<'a, T>(rng: &mut Rng, items: &'a [T]) -> &'a T {
    &items[rng.usize(..items.len())]
}

/// `(head item item ...)`.
fn list(head: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    items.into_iter().fold(format!("({head}"), |text, item| text + " " + item.as_ref()) + ")"
}
