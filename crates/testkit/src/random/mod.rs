//! Seeded random tasks.
//!
//! Left to chance, nearly every task is trivial or stuck. So most actions move a token within a
//! group of predicates, tasks with too few or too many states are drawn again, and the goal is
//! chosen last, with the state space in view.

mod choices;
mod constraints;
mod features;
mod goal;
mod metric;
mod numbers;
mod vocabulary;
mod writer;

use std::fmt;

use fastrand::Rng;
use shakey_pddl::{Effect, Model, Number, Variables};

pub use features::Features;

use crate::{Interpreter, Situation, StateSpace, load, model};
use vocabulary::Vocabulary;
use writer::Writer;

const MAX_TRANSITIONS: usize = 6000;

/// The interpreter lists every outcome of a step before the transitions can be counted.
const MAX_OUTCOMES: f64 = 2000.0;

/// How many goals, constraints and metrics are tried before their domain is given up.
const ATTEMPTS: usize = 6;

/// A task as text and as a model. It displays as both files, for use in assertion messages.
pub struct RandomTask {
    pub domain: String,
    pub problem: String,
    pub model: Model,
}

/// A task of at most 6,000 reachable transitions that uses no more than `features`.
///
/// About three in four are solvable. Most others have a goal whose literals are each reachable.
/// The metric of a solvable task has a best value.
pub fn random_task(seed: u64, features: Features) -> RandomTask {
    let mut rng = Rng::with_seed(seed);
    // A few tasks may be stuck from the start: that is an edge case worth meeting.
    let min_states = if rng.u8(..20) == 0 { 1 } else { 8 };
    loop {
        let vocabulary = Vocabulary::random(&mut rng, features);
        let mut writer = Writer::new(&mut rng, &vocabulary, features);
        let (domain, init) = (writer.domain(), writer.init());
        let goalless = model(&domain, &writer.problem(&[init.clone(), "(:goal (and))".into()]));
        let Some(space) = explore(&goalless).filter(|space| space.states.len() >= min_states)
        else {
            continue;
        };
        let in_domain = writer.preferences.len();
        for _ in 0..ATTEMPTS {
            writer.preferences.truncate(in_domain);
            let (literals, distance) = goal::literals(writer.rng, &goalless, &space, features);
            let changes = goal::changes(&goalless, &space);
            let mut sections = vec![init.clone(), list(":goal", [writer.goal(literals, &changes)])];
            sections.extend(writer.constraints(&changes));
            sections.extend(writer.metric());
            let problem = writer.problem(&sections);
            if features.arbitrary_metrics && has_undefined_metric(&domain, &problem) {
                continue;
            }
            let model = model(&domain, &problem);
            if is_worth_keeping(writer.rng, &model, features, distance) {
                return RandomTask { model, domain, problem };
            }
        }
    }
}

/// Whether the metric happens to read a function that never has a value, which is an error.
fn has_undefined_metric(domain: &str, problem: &str) -> bool {
    load(domain, problem).diagnostics.iter().any(|found| found.code == "undefined-metric")
}

/// The state space, unless it is large or its numbers keep growing.
fn explore(model: &Model) -> Option<StateSpace<Situation>> {
    if model.actions.iter().any(|it| outcomes(model, &it.variables, &it.effects) > MAX_OUTCOMES) {
        return None;
    }
    let is_small = |value: &Number| value.0.numer().abs() <= 1000 && *value.0.denom() <= 100;
    Interpreter::new(model).explore_while(|situation, transitions| {
        transitions <= MAX_TRANSITIONS && situation.values.values().all(is_small)
    })
}

/// In how many ways `effects` can turn out, at most.
fn outcomes(model: &Model, variables: &Variables, effects: &[Effect]) -> f64 {
    let ways = |inner: &[Effect]| outcomes(model, variables, inner);
    let factor = |effect: &Effect| match effect {
        Effect::Choice(among, _) => among.iter().map(|one| ways(&one.effects)).sum(),
        Effect::When(_, inner) => ways(inner),
        Effect::Forall(bound, inner) => {
            let ranges = bound.iter().map(|&variable| model.range(&variables[variable]).len());
            ways(inner).powf(ranges.product::<usize>() as f64)
        }
        _ => 1.0,
    };
    effects.iter().map(factor).product()
}

/// Whether a task is still small and has a best plan. Constraints are favoured if they make the
/// plan longer than the `distance` to its goal, since most are either idle or impossible.
fn is_worth_keeping(
    rng: &mut Rng,
    model: &Model,
    features: Features,
    distance: Option<usize>,
) -> bool {
    if model.constraints.is_empty() && !features.arbitrary_metrics {
        return true;
    }
    let Some(space) = explore(model).filter(|space| !space.is_unbounded()) else { return false };
    match space.shortest_length() {
        _ if !features.constraints => true,
        None => chance(rng, 12),
        length => length > distance || chance(rng, 40),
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
