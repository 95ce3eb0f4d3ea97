//! The first planner's figures divided by a peer's, task by task.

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

/// Rates need only a search that reported its counts. The rest need a solved task.
const METRICS: [Metric; 7] = [
    higher("Speed", |run| run.solved().then_some(1.0 / run.wall_s)),
    higher("Expansions per second", |run| rate(run.expanded?, run.search_s?)),
    higher("Evaluations per second", |run| rate(run.evaluated?, run.search_s?)),
    lower("Peak memory", |run| run.solved().then_some(run.peak_mib)),
    lower("Cost", |run| run.cost),
    lower("Expansions", |run| run.solved().then_some(run.expanded? as f64)),
    lower("Operators", |run| run.solved().then_some(run.operators? as f64)),
];

fn rate(count: u64, seconds: f64) -> Option<f64> {
    (count > 0 && seconds > 0.0).then_some(count as f64 / seconds)
}

impl Metric {
    /// `None` if a side lacks the figure, or if just one side has 0, which no mean could absorb.
    fn ratio(&self, (first, peer): Pair) -> Option<f64> {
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

/// Each metric's geometric mean and worst cases, then the difference in time.
pub fn means(pairs: &[Pair]) -> String {
    let header = ["Ratio", "Better", "Tasks", "Geometric mean", "Worst task", "Worst domain"];
    let means = table(header, METRICS.iter().filter_map(|metric| metric.line(pairs)));
    let solved = pairs.iter().filter(|(first, peer)| first.solved() && peer.solved());
    let extra_ms = solved.map(|(first, peer)| (1e3 * (first.wall_s - peer.wall_s), &first.problem));
    let extra_ms = extra_ms.sorted_by(|a, b| a.0.total_cmp(&b.0)).collect_vec();
    let Some((most, problem)) = extra_ms.last() else { return means };
    let median = extra_ms[extra_ms.len() / 2].0;
    format!(
        "{means}Time minus the peer's: {median:+.2} ms at the median, {most:+.2} ms at most ({problem}).\n\n"
    )
}

/// Both sides' times and every ratio, for each task.
pub fn each_task(pairs: &[Pair]) -> String {
    let time = |run: &Run| {
        if run.solved() { format!("{:.4} s", run.wall_s) } else { format!("{:?}", run.status) }
    };
    let line = |&(first, peer): &Pair| {
        let ratios =
            METRICS.iter().map(|metric| metric.ratio((first, peer)).map(times).unwrap_or_default());
        [first.problem.clone(), time(first), time(peer)].into_iter().chain(ratios).collect()
    };
    let header =
        ["Task", "Time", "Peer's time"].into_iter().chain(METRICS.map(|metric| metric.name));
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
        assert!(!text.contains("Operators"), "{text}");
    }
}
