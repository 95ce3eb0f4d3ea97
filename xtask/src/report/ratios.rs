//! The first planner's figures divided by a peer's, task by task.

use std::cmp::Ordering::{Equal, Greater, Less};

use itertools::Itertools;

use super::{Pair, table};
use crate::records::Run;

struct Metric {
    name: &'static str,
    more_is_better: bool,
    value: fn(&Run) -> Option<f64>,
}

const fn higher(name: &'static str, value: fn(&Run) -> Option<f64>) -> Metric {
    Metric { name, more_is_better: true, value }
}

const fn lower(name: &'static str, value: fn(&Run) -> Option<f64>) -> Metric {
    Metric { name, more_is_better: false, value }
}

/// Rates need only a search that reported its counts. The rest need a decided task.
const METRICS: [Metric; 8] = [
    higher("Speed", |run| run.decided().then_some(1.0 / run.wall_s)),
    higher("Expansions per second", |run| rate(run.expanded?, run.search_s?)),
    higher("Evaluations per second", |run| rate(run.evaluated?, run.search_s?)),
    lower("Peak memory", |run| run.decided().then_some(run.peak_mib)),
    lower("Cost", |run| run.cost.filter(|&cost| !run.maximize && cost >= 0.0)),
    higher("Maximised metric", |run| run.cost.filter(|&value| run.maximize && value >= 0.0)),
    lower("Expansions", |run| run.solved().then_some(run.expanded? as f64)),
    lower("Operators", |run| run.solved().then_some(run.operators? as f64)),
];

fn rate(count: u64, seconds: f64) -> Option<f64> {
    (count > 0 && seconds > 0.0).then_some(count as f64 / seconds)
}

impl Metric {
    /// `None` if the sides contradict each other, if one lacks the figure, or if just one has 0,
    /// which no mean could absorb.
    fn ratio(&self, (first, peer): Pair) -> Option<f64> {
        if first.decided() && peer.decided() && first.status != peer.status {
            return None;
        }
        let (first, peer) = ((self.value)(first)?, (self.value)(peer)?);
        Some(if first == peer { 1.0 } else { first / peer }).filter(|ratio| ratio.is_normal())
    }

    fn line(&self, pairs: &[Pair]) -> Option<Vec<String>> {
        let ratios =
            pairs.iter().filter_map(|&pair| Some((pair.0, self.ratio(pair)?))).collect_vec();
        let tasks = ratios.iter().map(|(run, ratio)| (run.problem.as_str(), *ratio));
        let domains = ratios.chunk_by(|a, b| a.0.folder() == b.0.folder());
        let domains = domains.map(|ratios| (ratios[0].0.folder(), geometric_mean(ratios)));
        Some(vec![
            self.name.into(),
            if self.more_is_better { "higher" } else { "lower" }.into(),
            ratios.len().to_string(),
            times(geometric_mean(&ratios)),
            self.worst(tasks)?,
            self.worst(domains)?,
        ])
    }

    fn worst<'a>(&self, ratios: impl Iterator<Item = (&'a str, f64)>) -> Option<String> {
        let (least, most) = ratios.minmax_by(|a, b| a.1.total_cmp(&b.1)).into_option()?;
        let (name, ratio) = if self.more_is_better { least } else { most };
        Some(format!("{} ({name})", times(ratio)))
    }
}

/// Each metric's geometric mean and worst cases, then the differences in quality and in time.
pub fn means(pairs: &[Pair]) -> String {
    let header = ["Ratio", "Better", "Tasks", "Geometric mean", "Worst task", "Worst domain"];
    let means =
        table(header, METRICS.iter().filter_map(|metric| metric.line(pairs))) + &quality(pairs);
    let solved = pairs.iter().filter(|(first, peer)| first.solved() && peer.solved());
    let extra_ms = solved.map(|(first, peer)| (1e3 * (first.wall_s - peer.wall_s), &first.problem));
    let extra_ms = extra_ms.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let Some((most, problem)) = extra_ms.last() else { return means };
    let median = extra_ms[extra_ms.len() / 2].0;
    format!(
        "{means}Time minus the peer's: {median:+.2} ms at the median, {most:+.2} ms at most ({problem}).\n\n"
    )
}

/// Counts tasks, since a metric that can be zero or negative has no meaningful ratios.
fn quality(pairs: &[Pair]) -> String {
    let rank = |run: &Run| run.cost.map_or(f64::INFINITY, |cost| run.loss(cost));
    let planned = pairs.iter().filter(|(_, peer)| peer.cost.is_some());
    let orders = planned.map(|(first, peer)| rank(first).total_cmp(&rank(peer))).collect_vec();
    let [better, equal, worse] =
        [Less, Equal, Greater].map(|order| orders.iter().filter(|&&it| it == order).count());
    match orders.len() {
        0 => String::new(),
        all => format!(
            "Against the peer's {all} plans: {better} better, {equal} equal, {worse} worse or missing.\n\n"
        ),
    }
}

/// Both sides' times and metric values, and every ratio, for each task.
pub fn each_task(pairs: &[Pair]) -> String {
    let time = |run: &Run| {
        if run.decided() { format!("{:.4} s", run.wall_s) } else { format!("{:?}", run.status) }
    };
    let value = |run: &Run| run.cost.map(|cost| cost.to_string()).unwrap_or_default();
    let line = |&(first, peer): &Pair| {
        let ratios =
            METRICS.iter().map(|metric| metric.ratio((first, peer)).map(times).unwrap_or_default());
        let figures = [first.problem.clone(), time(first), time(peer), value(first), value(peer)];
        figures.into_iter().chain(ratios).collect()
    };
    let header = ["Task", "Time", "Peer's time", "Metric", "Peer's metric"]
        .into_iter()
        .chain(METRICS.map(|metric| metric.name));
    table(header, pairs.iter().map(line))
}

fn geometric_mean(ratios: &[(&Run, f64)]) -> f64 {
    (ratios.iter().map(|(_, ratio)| ratio.ln()).sum::<f64>() / ratios.len() as f64).exp()
}

fn times(ratio: f64) -> String {
    let decimals = if ratio >= 10.0 {
        1
    } else if ratio >= 0.1 {
        2
    } else {
        3
    };
    format!("{ratio:.decimals$}x")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::records::Status;

    #[test]
    fn means_cover_the_tasks_that_both_sides_solve() {
        let run = |problem: &str, wall_s, cost| Run {
            problem: problem.into(),
            wall_s,
            cost,
            ..Run::default()
        };
        let lost = Run { status: Status::TimeLimit, ..run("b/2", 10.0, None) };
        let first = [
            run("a/1", 1.0, Some(0.0)),
            run("a/2", 1.0, Some(8.0)),
            run("b/1", 1.0, Some(1.0)),
            lost,
        ];
        let peer = [
            run("a/1", 2.0, Some(0.0)),
            run("a/2", 32.0, Some(1.0)),
            run("b/1", 1.0, Some(1.0)),
            run("b/2", 1.0, Some(1.0)),
        ];
        let text = means(&first.iter().zip(&peer).collect_vec());
        assert!(
            text.contains("| Speed | higher | 3 | 4.00x | 1.00x (b/1) | 1.00x (b) |"),
            "{text}"
        );
        assert!(text.contains("| Cost | lower | 3 | 2.00x | 8.00x (a/2) | 2.83x (a) |"), "{text}");
        assert!(text.contains("4 plans: 0 better, 2 equal, 2 worse or missing"), "{text}");
        assert!(!text.contains("Operators"), "{text}");
    }

    #[test]
    fn more_of_a_maximised_metric_is_better() {
        let run = |value| Run { cost: Some(value), maximize: true, ..Run::default() };
        let text = means(&[(&run(6.0), &run(3.0)), (&run(-1.0), &run(-2.0))]);
        assert!(text.contains("| Maximised metric | higher | 1 | 2.00x |"), "{text}");
        assert!(text.contains("2 plans: 2 better, 0 equal, 0 worse"), "{text}");
    }
}
