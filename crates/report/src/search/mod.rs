//! The graph of a search or of a state space, beside a stepper.

mod frames;
mod recording;
mod tree;

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use shakey::record::{MappedState, TraceStep};

use crate::chart::Chart;
use crate::facts::Vocabulary;
use crate::picture::{Painter, Scene};
use crate::text::{Listed, counted, grouped};
use frames::Frame;
pub use recording::Recording;
pub use tree::MOST_NODES;
use tree::Tree;

/// For the graphs and frames together.
const MOST_BYTES: usize = 2_000_000;

#[derive(Template, Default)]
#[template(path = "search.html")]
pub struct Stepper {
    pub is_space: bool,
    /// One for each round of the search, with the frame in which that begins.
    charts: Vec<(usize, Chart)>,
    /// From frame 1. Frame 0 shows the last graph whole.
    frames: Vec<Frame>,
    pub omissions: Vec<String>,
}

impl HtmlSafe for Stepper {}

impl Stepper {
    pub fn of_search(
        recording: &Recording,
        plan: &[String],
        vocabulary: &Vocabulary,
        painter: &Painter,
    ) -> Self {
        let scene = |facts: &[String]| painter.scene(&vocabulary.parse_all(facts), &[]);
        let (mut stepper, mut bytes, mut most_nodes) = (Self::default(), 0, 0);
        let steps = &recording.steps;
        for round in steps.chunk_by(|_, (next, _)| !matches!(next, TraceStep::Restart { .. })) {
            let first = stepper.frames.len() + 1;
            let visits = round.iter().zip(first..).filter_map(|((step, _), frame)| match step {
                TraceStep::Forward(visit) | TraceStep::Backward(visit) => Some((frame, visit)),
                _ => None,
            });
            let is_forward = round.iter().any(|(step, _)| matches!(step, TraceStep::Forward(_)));
            let is_whole_run = is_forward && round.len() == steps.len();
            let tree =
                Tree::of_search(&visits.collect_vec(), if is_whole_run { plan } else { &[] });
            if tree.len() > 0 && bytes < MOST_BYTES {
                let chart = tree.chart(|facts| is_forward.then(|| scene(facts).picture).flatten());
                bytes += chart.to_string().len();
                most_nodes = most_nodes.max(tree.len());
                stepper.charts.push((first, chart));
            }
            let names = tree.names();
            for (index, &(ref step, dropped)) in round.iter().enumerate() {
                if bytes >= MOST_BYTES {
                    break;
                }
                let frame = match step {
                    TraceStep::Forward(visit) => {
                        Frame::visit(visit, true, dropped, scene(&visit.facts), &names)
                    }
                    TraceStep::Backward(visit) => {
                        let scene = Scene { picture: None, rest: Listed::new(&visit.facts) };
                        Frame::visit(visit, false, dropped, scene, &names)
                    }
                    TraceStep::GoalStack(step) => Frame::stack(step, scene(&step.state)),
                    TraceStep::PlanSpace(step) => {
                        let next = match round.get(index + 1) {
                            Some((TraceStep::PlanSpace(next), _)) => Some(next.node),
                            _ => None,
                        };
                        Frame::partial_plan(step, dropped, next)
                    }
                    &TraceStep::Restart { limit } => Frame::Restart { limit },
                };
                bytes += frame.to_string().len();
                stepper.frames.push(frame);
            }
        }
        if recording.is_cut || stepper.frames.len() < steps.len() {
            let shown = counted(stepper.frames.len(), "step");
            stepper.omissions.push(format!("The stepper ends after {shown}; the search went on."));
        }
        if most_nodes > MOST_NODES {
            stepper
                .omissions
                .push(format!("The search graph has only the first {MOST_NODES} nodes."));
        }
        stepper
    }

    /// Shows the first `states` of a space that has `total`.
    pub fn of_space(
        states: &[MappedState],
        total: usize,
        vocabulary: &Vocabulary,
        painter: &Painter,
    ) -> Self {
        let scene = |facts: &[String]| painter.scene(&vocabulary.parse_all(facts), &[]);
        let (shown, all) = (states.len(), grouped(total));
        let omission = format!("The graph has the {shown} states nearest the start, of {all}.");
        Self {
            is_space: true,
            charts: vec![(1, Tree::of_space(states).chart(|facts| scene(facts).picture))],
            frames: states.iter().map(|state| Frame::mapped(state, scene(&state.facts))).collect(),
            omissions: (shown < total).then_some(omission).into_iter().collect(),
        }
    }
}
