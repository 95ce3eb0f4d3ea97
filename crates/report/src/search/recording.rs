//! Keeps the beginning of a trace.

use shakey::record::TraceStep;

use crate::text::MOST_LISTED;

const MOST_STEPS: usize = 200;
/// Each round has a graph of its own.
const MOST_RESTARTS: usize = 16;
/// Facts, actions and links, in all steps together.
const MOST_TEXTS: usize = 30_000;

/// The first steps of a search, in bounded memory.
#[derive(Default)]
pub struct Recording {
    /// Each with the number of its successors or resolvers that were dropped.
    pub(crate) steps: Vec<(TraceStep, usize)>,
    /// Whether the search went on.
    pub(crate) is_cut: bool,
    restarts: usize,
    texts: usize,
}

impl Recording {
    /// How many steps are worth asking the search for.
    pub const STEPS: usize = MOST_STEPS + 1;

    /// Keeps `step` if there is room.
    pub fn push(&mut self, step: &TraceStep) {
        self.restarts += usize::from(matches!(step, TraceStep::Restart { .. }));
        self.is_cut |= self.steps.len() == MOST_STEPS
            || self.restarts > MOST_RESTARTS
            || self.texts > MOST_TEXTS;
        if self.is_cut {
            return;
        }
        let mut step = step.clone();
        let (dropped, texts) = match &mut step {
            TraceStep::Forward(visit) | TraceStep::Backward(visit) => {
                let dropped = shorten(&mut visit.successors);
                let facts = visit.successors.iter().map(|next| 1 + next.facts.len());
                (dropped, visit.facts.len() + facts.sum::<usize>())
            }
            TraceStep::GoalStack(step) => {
                (0, step.state.len() + step.stack.len() + step.plan.len())
            }
            TraceStep::PlanSpace(step) => {
                (shorten(&mut step.resolvers), step.plan.links.len() + step.open.len())
            }
            TraceStep::Restart { .. } => (0, 0),
        };
        self.texts += texts;
        self.steps.push((step, dropped));
    }

    /// The facts of each whole state that was met.
    pub(crate) fn states(&self) -> impl Iterator<Item = &[String]> {
        self.steps.iter().flat_map(|(step, _)| match step {
            TraceStep::Forward(visit) => {
                let new = visit.successors.iter().filter(|next| !next.facts.is_empty());
                new.map(|next| &next.facts[..]).chain([&visit.facts[..]]).collect()
            }
            TraceStep::GoalStack(step) => vec![&step.state[..]],
            _ => Vec::new(),
        })
    }
}

fn shorten<T>(items: &mut Vec<T>) -> usize {
    let dropped = items.len().saturating_sub(MOST_LISTED);
    items.truncate(MOST_LISTED);
    items.shrink_to_fit();
    dropped
}
