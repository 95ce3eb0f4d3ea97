//! Prints traces as they happen, and partial orders. As text, both are comments of a plan file.

use std::io::{self, Write};

use itertools::Itertools;
use shakey::record::{
    CausalLink, Excerpt, Fate, PartialOrder, Refinement, StackEntry, StackStep, Successor,
    TraceStep, Visit,
};
use shakey::{Search, Status};

use crate::answer::unwritable;
use crate::run::Run;

/// Prints one step. In JSON the steps open the answer's object, and the answer closes their list.
/// The text opens by naming the `stand_in`, a search that the user did not choose.
pub fn print(step: &TraceStep, stand_in: Option<Search>, run: &Run) {
    run.show_progress(None);
    // The lock keeps an answer from the watchdog out of the middle of a step.
    let mut out = io::stdout().lock();
    let number = {
        let mut state = run.state();
        state.steps_printed += 1;
        state.steps_printed
    };
    let text = if run.json {
        let opening = if number == 1 { "{\"trace\":[" } else { "," };
        format!("{opening}{}", serde_json::to_string(step).expect("a step is plain data"))
    } else {
        let heading = stand_in.filter(|_| number == 1).into_iter().flat_map(|search| {
            [format!("this is a trace of `{search}`; --search chooses another"), String::new()]
        });
        comment(heading.chain(lines(step, number)).chain([String::new()]))
    };
    out.write_all(text.as_bytes()).unwrap_or_else(|error| unwritable(&error, Status::Interrupted));
}

pub fn partial_order_text(order: &PartialOrder) -> String {
    let stages = order.stages.iter().map(|stage| stage.iter().map(|step| step + 1).join(" "));
    let parts = [
        field("steps", steps(order)),
        field("order", [orderings(order)]),
        field("stages", [stages.map(|stage| format!("[{stage}]")).join(" ")]),
        field("links", order.links.iter().map(link)),
    ];
    comment(["partial order".to_owned()].into_iter().chain(parts.concat()))
}

fn lines(step: &TraceStep, number: usize) -> Vec<String> {
    let (title, body) = match step {
        TraceStep::Forward(it) => visit(it, ["state", "goal?", "applicable"]),
        TraceStep::Backward(it) => visit(it, ["subgoal", "at start?", "relevant"]),
        TraceStep::Restart { limit: Some(limit) } => (format!("start with limit {limit}"), vec![]),
        TraceStep::Restart { limit: None } => ("start afresh".into(), vec![]),
        TraceStep::GoalStack(it) => (it.decision.clone(), side_by_side(it)),
        TraceStep::PlanSpace(it) => refinement(it),
    };
    [vec![format!("step {number}: {title}")], body].concat()
}

fn visit(visit: &Visit, [noun, test, actions]: [&str; 3]) -> (String, Vec<String>) {
    let mut title = format!("take {noun} #{}", visit.node);
    if let (Some(parent), Some(action)) = (visit.parent, &visit.action) {
        title += &format!(", from #{parent} by {action}");
    }
    title += &format!(", g = {}{}", visit.cost, estimate(visit.estimate));
    let mut lines = field(noun, [visit.facts.join(" ")]);
    lines.extend(field(test, [if visit.is_goal { "yes" } else { "no" }.into()]));
    if let Some(frontier) = &visit.frontier {
        if !visit.is_goal {
            let width = visit.successors.iter().map(|it| it.action.chars().count()).max();
            let each = visit.successors.iter().map(|it| successor(it, width.unwrap_or(0)));
            lines.extend(field(actions, each));
        }
        lines.extend(field("frontier", [excerpt(frontier) + &more(frontier, " and ", " more")]));
        let explored = more(&visit.explored, "", " earlier, then ") + &excerpt(&visit.explored);
        lines.extend(field("explored", [explored]));
    }
    (title, lines)
}

fn successor(successor: &Successor, width: usize) -> String {
    let fate = match successor.fate {
        Fate::New => "new",
        Fate::Better => "better path",
        Fate::Known => "known",
        Fate::DeadEnd => "dead end",
        Fate::CutOff => "cut off",
        Fate::Inconsistent => "inconsistent",
        Fate::Subsumed => "subsumed",
    };
    let node = successor.node.map_or(String::new(), |node| format!("#{node} "));
    format!("{:width$}  {node}{fate}{}", successor.action, estimate(successor.estimate))
}

fn estimate(estimate: Option<f64>) -> String {
    estimate.map_or(String::new(), |h| format!(", h = {h}"))
}

fn excerpt(excerpt: &Excerpt) -> String {
    excerpt.nodes.iter().map(|node| format!("#{node}")).join(" ")
}

fn more(excerpt: &Excerpt, before: &str, after: &str) -> String {
    match excerpt.total - excerpt.nodes.len() {
        0 => String::new(),
        count => format!("{before}{count}{after}"),
    }
}

fn side_by_side(step: &StackStep) -> Vec<String> {
    let entry =
        |entry: &StackEntry| format!("{}{}", if entry.is_action { "do " } else { "" }, entry.text);
    let left = ["state"].into_iter().chain(step.state.iter().map(String::as_str));
    let right = ["stack, top first".to_owned()].into_iter().chain(step.stack.iter().map(entry));
    let width = left.clone().map(|text| text.chars().count()).max().unwrap_or(0);
    let rows = left.zip_longest(right).map(|row| row.or_default());
    rows.map(|(fact, entry)| format!("  {fact:width$} | {entry}")).collect()
}

fn refinement(step: &Refinement) -> (String, Vec<String>) {
    let parent = step.parent.map_or(String::new(), |parent| format!(", from #{parent}"));
    let open = step.open.iter().map(|(fact, to)| format!("{fact} for {}", end(*to, "goal")));
    let resolvers = step.resolvers.iter();
    let resolvers = resolvers.map(|it| format!("#{} {}, rank {}", it.node, it.text, it.rank));
    let mut parts = vec![
        field("steps", steps(&step.plan)),
        field("order", [orderings(&step.plan)]),
        field("open", [open.collect_vec().join(", ")]),
        field("flaw", [step.flaw.clone().unwrap_or("none: this is a solution".into())]),
    ];
    parts.extend(step.flaw.is_some().then(|| field("resolvers", resolvers)));
    (format!("take plan #{}{parent}", step.node), parts.concat())
}

fn steps(order: &PartialOrder) -> impl Iterator<Item = String> {
    order.steps.iter().zip(1..).map(|(step, number)| format!("{number} {step}"))
}

fn orderings(order: &PartialOrder) -> String {
    order.orderings.iter().map(|(first, second)| format!("{}<{}", first + 1, second + 1)).join(" ")
}

fn link(link: &CausalLink) -> String {
    format!("{} -> {}: {}", end(link.from, "start"), end(link.to, "goal"), link.fact)
}

fn end(step: Option<usize>, otherwise: &str) -> String {
    step.map_or(otherwise.into(), |step| (step + 1).to_string())
}

/// A label with its items, one on each line.
fn field(label: &str, items: impl IntoIterator<Item = String>) -> Vec<String> {
    let items = items.into_iter().filter(|item| !item.is_empty()).pad_using(1, |_| "-".into());
    let labels = [label].into_iter().chain(std::iter::repeat(""));
    labels.zip(items).map(|(label, item)| format!("  {label:12}{item}")).collect()
}

fn comment(lines: impl Iterator<Item = String>) -> String {
    lines.map(|line| format!("; {line}").trim_end().to_owned() + "\n").collect()
}
