//! Tables and plots from a folder of results.

mod plots;
mod ratios;
mod summary;

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use crate::records::{self, Known, Run};
use crate::{results, root};

const ANY: Range<f64> = 0.0..f64::INFINITY;

#[derive(clap::Args)]
pub struct Report {
    /// The results folder of `bench`
    results: PathBuf,
    /// The planners to show. The first is compared with the others
    #[arg(required = true)]
    planners: Vec<String>,
    /// Take ratios only where the peer's whole run takes this long, such as 0.5.. or ..0.1
    #[arg(long, value_name = "RANGE", value_parser = seconds, default_value = "..")]
    peer_time: Range<f64>,
    /// Take ratios only where the peer's search alone takes this long
    #[arg(long, value_name = "RANGE", value_parser = seconds, default_value = "..")]
    peer_search_time: Range<f64>,
}

/// The runs on one task, one for each planner.
type Row<'a> = Vec<&'a Run>;

/// The first planner's run and a peer's, on one task.
type Pair<'a> = (&'a Run, &'a Run);

impl Report {
    pub fn new(results: PathBuf, planners: Vec<String>) -> Self {
        Self { results, planners, peer_time: ANY, peer_search_time: ANY }
    }

    pub fn run(self) -> Result<()> {
        let runs = results::merge(&self.results, &[])?;
        let mut known: Vec<Known> = records::read(&root().join("benchmarks/optimal-costs.tsv"))?;
        known.extend(records::read(&root().join("benchmarks/known-policies.tsv"))?);
        let known = known.iter().map(|known| (known.problem.as_str(), known)).collect();
        let rows = self.rows(&runs);
        ensure!(!rows.is_empty(), "no task has results for all of {}", self.planners.join(", "));

        let mut report = summary::summary(&rows, &known);
        let mut each_task = String::new();
        plots::cactus(&self.results.join("cactus.svg"), &rows)?;
        for (peer, mut pairs) in self.comparisons(&rows) {
            let first = &self.planners[0];
            let file = format!("{first}-against-{peer}.svg").replace([':', '@', ' '], "-");
            plots::scatter(&self.results.join(file), peer, &pairs)?;
            pairs.retain(|(_, peer)| {
                self.peer_time.contains(&peer.wall_s)
                    && self.peer_search_time.contains(&peer.search_s.unwrap_or(0.0))
            });
            let heading = format!("## {first} against {peer}\n\n{}", self.thresholds());
            report += &(heading.clone() + &ratios::means(&pairs));
            each_task += &(heading + &ratios::each_task(&pairs));
        }
        print!("{report}");
        fs::write(self.results.join("report.md"), report)?;
        Ok(fs::write(self.results.join("ratios.md"), each_task)?)
    }

    /// The tasks that every chosen planner has run.
    fn rows<'a>(&self, runs: &'a [Run]) -> Vec<Row<'a>> {
        let mut tasks: BTreeMap<_, HashMap<_, _>> = BTreeMap::new();
        for run in runs {
            tasks.entry(&run.problem).or_default().insert(&run.planner, run);
        }
        let row = |runs: HashMap<_, _>| {
            self.planners.iter().map(|name| runs.get(name).copied()).collect()
        };
        tasks.into_values().filter_map(row).collect()
    }

    /// The first planner beside each peer and, if there are several, the fastest on each task.
    fn comparisons<'a>(&self, rows: &[Row<'a>]) -> Vec<(&str, Vec<Pair<'a>>)> {
        let beside = |peer: usize| rows.iter().map(|row| (row[0], row[peer])).collect();
        let peers = self.planners.iter().enumerate().skip(1);
        let mut comparisons = peers.map(|(peer, name)| (name.as_str(), beside(peer))).collect_vec();
        if comparisons.len() > 1 {
            let order = |a: &&&Run, b: &&&Run| {
                b.decided().cmp(&a.decided()).then(a.wall_s.total_cmp(&b.wall_s))
            };
            let fastest =
                rows.iter().filter_map(|row| Some((row[0], *row[1..].iter().min_by(order)?)));
            comparisons.push(("the fastest peer", fastest.collect()));
        }
        comparisons
    }

    fn thresholds(&self) -> String {
        let limited = [("run", &self.peer_time), ("search", &self.peer_search_time)];
        let sentence = |(what, &Range { start, end }): (_, &Range<f64>)| {
            let span =
                if end.is_finite() { format!("{start} to {end}") } else { format!("over {start}") };
            format!("Where the peer's {what} takes {span} s.\n\n")
        };
        limited.into_iter().filter(|(_, range)| **range != ANY).map(sentence).collect()
    }
}

fn seconds(text: &str) -> Result<Range<f64>> {
    let (start, end) = text.split_once("..").context("expected a range such as 0.5.. or ..0.1")?;
    let bound = |text: &str, default| if text.is_empty() { Ok(default) } else { text.parse() };
    Ok(bound(start, ANY.start)?..bound(end, ANY.end)?)
}

/// A Markdown table.
pub fn table<'a>(
    header: impl IntoIterator<Item = &'a str>,
    rows: impl IntoIterator<Item = Vec<String>>,
) -> String {
    let header = header.into_iter().collect_vec();
    let line = |cells: Vec<String>| {
        format!("| {} |\n", cells.iter().map(|cell| cell.replace('|', "\\|")).join(" | "))
    };
    let body: String = rows.into_iter().map(line).collect();
    format!("| {} |\n|{}\n{body}\n", header.join(" | "), "---|".repeat(header.len()))
}
