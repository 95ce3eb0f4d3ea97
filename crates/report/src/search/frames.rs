//! What the stepper shows of one step.

use std::collections::BTreeMap;

use askama::Template;
use askama::filters::HtmlSafe;
use shakey::record::{Excerpt, Fate, MappedState, Refinement, StackStep, Successor, Visit};

use crate::chart::Chart;
use crate::links;
use crate::picture::Scene;
use crate::text::{Listed, MOST_LISTED, sentence, term};

/// What the page calls each node.
pub type Names = BTreeMap<usize, String>;

#[derive(Template)]
#[template(path = "frame.html")]
pub enum Frame {
    Node {
        title: String,
        /// How it was reached, and at what cost.
        detail: String,
        scene: Scene,
        is_goal: bool,
        test: &'static str,
        /// The heading of `rows`.
        actions: &'static str,
        rows: Vec<Row>,
        dropped: usize,
        sets: Vec<(&'static str, Listed)>,
    },
    Stack {
        scene: Scene,
        /// From the top, each with whether it is an action.
        stack: Vec<(String, bool)>,
        deeper: usize,
        decision: String,
        plan: Listed,
    },
    PartialPlan {
        node: usize,
        parent: Option<usize>,
        chart: Option<Chart>,
        steps: Listed,
        open: Listed,
        flaw: Option<String>,
        rows: Vec<Row>,
        dropped: usize,
    },
    Restart {
        limit: Option<f64>,
    },
}

impl HtmlSafe for Frame {}

/// An action or a resolver, where it leads, and what becomes of that.
pub struct Row {
    text: String,
    target: String,
    note: String,
    class: &'static str,
}

impl Frame {
    pub fn visit(
        visit: &Visit,
        is_forward: bool,
        dropped: usize,
        scene: Scene,
        names: &Names,
    ) -> Self {
        let name = |node: usize| names.get(&node).cloned().unwrap_or_else(|| "…".into());
        let row = |next: &Successor| {
            let (note, class) = fate(next.fate);
            let estimate = next.estimate.map(|h| format!(", h = {h}")).unwrap_or_default();
            let target = next.node.map(name).unwrap_or_default();
            Row { text: term(&next.action), target, note: format!("{note}{estimate}"), class }
        };
        let set = |excerpt: &Excerpt| Listed {
            items: excerpt.nodes.iter().map(|&node| name(node)).collect(),
            more: excerpt.total.saturating_sub(excerpt.nodes.len()),
        };
        let frontier = visit.frontier.iter().map(|nodes| ("Frontier, next first", set(nodes)));
        let arrival = visit.parent.zip(visit.action.as_ref());
        let arrival =
            arrival.map(|(at, action)| format!("from {} by {}, ", name(at), term(action)));
        let estimate = visit.estimate.map(|h| format!(", h = {h}")).unwrap_or_default();
        let (noun, actions, tests) = if is_forward {
            ("State", "Applicable actions", ["not a goal", "a goal"])
        } else {
            ("Subgoal", "Relevant actions", ["not true at the start", "true at the start"])
        };
        Self::Node {
            title: format!("{noun} {}", name(visit.node)),
            detail: format!("{}g = {}{estimate}", arrival.unwrap_or_default(), visit.cost),
            scene,
            is_goal: visit.is_goal,
            test: tests[usize::from(visit.is_goal)],
            actions,
            rows: visit.successors.iter().map(row).collect(),
            dropped,
            sets: frontier.chain([("Explored", set(&visit.explored))]).collect(),
        }
    }

    pub fn mapped(state: &MappedState, scene: Scene) -> Self {
        let rows = state.transitions.iter().take(MOST_LISTED).map(|transition| Row {
            text: term(&transition.action),
            target: (transition.to + 1).to_string(),
            note: if transition.is_optimal { "optimal" } else { "" }.into(),
            class: "good",
        });
        Self::Node {
            title: format!("State {}", state.node + 1),
            detail: if state.is_optimal { "on a cheapest plan" } else { "" }.into(),
            scene,
            is_goal: state.is_goal,
            test: match (state.is_goal, state.is_dead_end) {
                (true, _) => "a goal",
                (_, true) => "a dead end",
                _ => "not a goal",
            },
            actions: "Applicable actions",
            rows: rows.collect(),
            dropped: state.transitions.len().saturating_sub(MOST_LISTED),
            sets: Vec::new(),
        }
    }

    pub fn stack(step: &StackStep, scene: Scene) -> Self {
        let entries = step.stack.iter().take(MOST_LISTED);
        Self::Stack {
            scene,
            stack: entries.map(|entry| (sentence(&entry.text), entry.is_action)).collect(),
            deeper: step.stack.len().saturating_sub(MOST_LISTED),
            decision: sentence(&step.decision),
            plan: Listed::new(&step.plan),
        }
    }

    /// `next` is the partial plan that the search takes after this one.
    pub fn partial_plan(step: &Refinement, dropped: usize, next: Option<usize>) -> Self {
        let rows = step.resolvers.iter().map(|resolver| {
            let (then, class) =
                if next == Some(resolver.node) { (", next", "good") } else { ("", "") };
            let (target, note) =
                (resolver.node.to_string(), format!("rank {}{then}", resolver.rank));
            Row { text: sentence(&resolver.text), target, note, class }
        });
        let open = step.open.iter().map(|(fact, step)| match step {
            Some(index) => format!("{fact} for step {}", index + 1),
            None => format!("{fact} for the goal"),
        });
        Self::PartialPlan {
            node: step.node,
            parent: step.parent,
            chart: links::chart(&step.plan, &step.open),
            steps: Listed::new(&step.plan.steps),
            open: Listed::new(open),
            flaw: step.flaw.as_deref().map(sentence),
            rows: rows.collect(),
            dropped,
        }
    }
}

fn fate(fate: Fate) -> (&'static str, &'static str) {
    match fate {
        Fate::New => ("new", "good"),
        Fate::Better => ("better path", "good"),
        Fate::Known => ("known", ""),
        Fate::Subsumed => ("subsumed", ""),
        Fate::CutOff => ("cut off", ""),
        Fate::DeadEnd => ("dead end", "bad"),
        Fate::Inconsistent => ("inconsistent", "bad"),
    }
}
