//! A policy, as the graph of the states that it reaches and as a table of rules.

use askama::Template;
use askama::filters::HtmlSafe;
use itertools::Itertools;
use shakey::{
    Budget, Error, Policy, PolicyEdge, PolicyNode, PolicyOutcome, PolicyValidation, Problem,
    Status, Stop,
};

use crate::Subject;
use crate::chart::{Chart, Direction, Edge, Node};
use crate::summary::Summary;
use crate::text::{Listed, clip, counted, grouped, sentence, term};

const MOST_NODES: usize = 30;
/// From one node.
const MOST_EDGES: usize = 5;
const MOST_RULES: usize = 200;
/// The last of a failing run.
const MOST_TURNS: usize = 60;
/// In a line of the drawing.
const LONGEST_LABEL: usize = 40;

#[derive(Template)]
#[template(path = "policy.html")]
pub struct PolicyView {
    chart: Chart,
    /// The condition and the step of each.
    rules: Vec<(Listed, String)>,
    more_rules: usize,
    failure: Option<Failure>,
}

impl HtmlSafe for PolicyView {}

struct Failure {
    /// How many turns come before those that are shown.
    skipped: usize,
    turns: Vec<String>,
    ending: String,
}

impl PolicyView {
    /// `None` if the subject has no policy.
    pub fn of(
        subject: Subject,
        problem: &Problem,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Stop> {
        let (policy, run) = match subject {
            Subject::PolicySearch(outcome) => (outcome.policy(), None),
            Subject::PolicyValidation(it) => (Some(&it.policy), it.failing_run.as_ref()),
            _ => (None, None),
        };
        let Some(policy) = policy else { return Ok(None) };
        let graph = match problem.policy_graph(policy, budget) {
            Ok(graph) => graph,
            Err(Error::Stopped(stop)) => return Err(stop),
            Err(error) => unreachable!("the subject is a run on this problem: {error}"),
        };
        let failure = run.map(|run| {
            let skipped = run.turns.len().saturating_sub(MOST_TURNS);
            let turns = run.turns[skipped..].iter().map(|turn| sentence(&turn.to_string()));
            Failure { skipped, turns: turns.collect(), ending: sentence(&run.ending) }
        });
        let rules = policy.rules.iter().map(|rule| (Listed::new(&rule.when), term(&rule.step)));
        Ok(Some(Self {
            chart: chart(&graph, policy),
            rules: rules.take(MOST_RULES).collect(),
            more_rules: policy.rules.len().saturating_sub(MOST_RULES),
            failure,
        }))
    }
}

/// What is drawn as one node.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Place {
    Acting(usize),
    Goal,
    Stuck,
    /// All that is not drawn.
    Beyond,
}

fn chart(graph: &[PolicyNode], policy: &Policy) -> Chart {
    let acting = graph.iter().positions(|node| node.rule.is_some()).take(MOST_NODES).collect_vec();
    let place = |index: usize| match graph.get(index) {
        Some(PolicyNode { is_goal: true, .. }) => Place::Goal,
        Some(PolicyNode { rule: None, .. }) => Place::Stuck,
        _ if acting.contains(&index) => Place::Acting(index),
        _ => Place::Beyond,
    };
    let (mut places, mut edges) = (vec![place(0)], Vec::new());
    places.extend(acting.iter().skip(1).map(|&index| Place::Acting(index)));
    for (from, &index) in acting.iter().enumerate() {
        let outcomes = &graph[index].edges;
        let targets = outcomes.iter().map(|it| place(it.to)).unique();
        for target in
            targets.filter(|&target| target != places[from]).take(MOST_EDGES).collect_vec()
        {
            places.extend((!places.contains(&target)).then_some(target));
            let to = places.iter().position(|&it| it == target).expect("it is listed");
            let merged = outcomes.iter().filter(|it| place(it.to) == target).collect_vec();
            edges.push(Edge { from, to, ..edge(&merged, outcomes) });
        }
    }
    let node = |&place: &Place| {
        let (line, class) = match place {
            Place::Acting(index) => return acting_node(index, &graph[index], policy),
            Place::Goal => ("goal", "goal"),
            Place::Stuck => ("stuck", "dead"),
            Place::Beyond => ("not drawn", "untaken"),
        };
        Node { lines: vec![line.into()], classes: vec![class], ..Node::default() }
    };
    let mut nodes = places.iter().map(node).collect_vec();
    nodes[0].classes.push("path");
    Chart::new(nodes, edges, Direction::DownOrAcross)
}

fn acting_node(index: usize, node: &PolicyNode, policy: &Policy) -> Node {
    let rule = node.rule.expect("it acts");
    let again: f64 = node.edges.iter().filter(|it| it.to == index).map(|it| it.probability).sum();
    let mut lines = vec![clip(&policy.rules[rule].step, LONGEST_LABEL)];
    lines.extend((again > 0.0).then(|| format!("again: {}", percent(again))));
    lines.extend(node.chance.filter(|&it| it < 1.0).map(|it| format!("chance: {}", percent(it))));
    Node {
        name: (rule + 1).to_string(),
        lines,
        tooltip: Listed::new(&policy.rules[rule].when).lines().join("\n"),
        classes: if node.chance == Some(0.0) { vec!["dead"] } else { Vec::new() },
        ..Node::default()
    }
}

/// The outcomes that lead to one node, labelled with what sets them apart from `all`.
fn edge(merged: &[&PolicyEdge], all: &[PolicyEdge]) -> Edge {
    let changes = &merged[0].changes;
    let mut lines = Vec::new();
    if merged.len() < all.len() {
        let is_telling = |change: &&String| {
            merged.iter().all(|it| it.changes.contains(change))
                && !all.iter().all(|it| it.changes.contains(change))
        };
        lines.push(percent(merged.iter().map(|it| it.probability).sum()));
        lines.extend(changes.iter().filter(is_telling).take(2).map(|it| clip(it, LONGEST_LABEL)));
    }
    Edge { lines, tooltip: Listed::new(changes).lines().join("\n"), ..Edge::default() }
}

/// Only certainty reads as 0% or 100%.
fn percent(probability: f64) -> String {
    match (probability * 1000.0).round() / 10.0 {
        0.0 if probability > 0.0 => "under 0.1%".into(),
        100.0 if probability < 1.0 - 1e-12 => "over 99.9%".into(),
        percent => format!("{percent}%"),
    }
}

impl Summary {
    pub fn policy_search(outcome: &PolicyOutcome) -> Self {
        let (verdict, tone) = match outcome {
            PolicyOutcome::Solved(policy) => (format!("A {}", title(policy)), "good"),
            PolicyOutcome::Unsolvable { is_goal_reachable: false, .. } => {
                ("No run reaches the goal".into(), "bad")
            }
            PolicyOutcome::Unsolvable { wanted, .. } => {
                (format!("There is no {} policy", wanted.name()), "bad")
            }
            PolicyOutcome::Stopped(stop, _) => (format!("Unfinished: {stop}"), ""),
        };
        Self { verdict, tone, statistics: outcome.policy().map_or(Vec::new(), Policy::summary) }
    }

    pub fn policy_validation(validation: &PolicyValidation) -> Self {
        let PolicyValidation { status, message, policy, states, .. } = validation;
        let (verdict, tone) = match status {
            Status::Valid => (format!("A valid {}", title(policy)), "good"),
            Status::Invalid => (format!("Invalid: {}", term(message)), "bad"),
            _ => (format!("Undecided: {message}"), ""),
        };
        let mut statistics = policy.summary();
        statistics.push(("states explored", grouped(states)));
        Self { verdict, tone, statistics }
    }
}

fn title(policy: &Policy) -> String {
    format!("{} policy of {}", policy.guarantee.name(), counted(policy.rules.len(), "rule"))
}
