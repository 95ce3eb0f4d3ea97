//! The planners of `benchmarks/planners.toml`.

use std::collections::BTreeMap;
use std::fs;

use anyhow::{Context, Result, ensure};
use itertools::Itertools;
use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use crate::records::Status;

/// What a planner promises.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Kind {
    #[default]
    Satisficing,
    Optimal,
    /// Its best plan so far counts when time is up.
    Anytime,
    /// Its output is a policy, in shakey's JSON.
    Policy,
    /// It leaves nothing to validate, as with a translator or a checker.
    NoPlan,
}

/// A command template, ready to run.
pub struct Planner {
    pub kind: Kind,
    /// Runs in this planner's place on the tasks where this one refuses or crashes.
    pub fallback: Option<Box<Planner>>,
    words: Vec<String>,
    statistics: BTreeMap<Statistic, Regex>,
    verdicts: Vec<(Status, Regex)>,
    steps: Option<Regex>,
}

/// A number that a planner may print.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Statistic {
    Expanded,
    Evaluated,
    SearchS,
    Operators,
    Probability,
}

/// A planner with its share of the machine, written `NAME[:THREADS][@SECONDS]`.
pub struct Entrant {
    pub label: String,
    pub planner: Planner,
    pub threads: usize,
    pub seconds: f64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Catalogue {
    planners: BTreeMap<String, Entry>,
    statistics: BTreeMap<String, BTreeMap<Statistic, String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    command: String,
    #[serde(default)]
    kind: Kind,
    statistics: Option<String>,
    fallback: Option<String>,
    #[serde(default)]
    verdicts: Vec<(Status, String)>,
    steps: Option<String>,
}

impl Catalogue {
    pub fn load() -> Result<Self> {
        let path = crate::root().join("benchmarks/planners.toml");
        toml::from_str(&fs::read_to_string(&path)?).with_context(|| path.display().to_string())
    }

    /// The entrant that `label` describes, with a limit of `seconds` unless it names its own.
    pub fn entrant(&self, label: &str, seconds: f64) -> Result<Entrant> {
        let malformed =
            || format!("`{label}` is not NAME[:THREADS][@SECONDS] with positive numbers");
        let (rest, seconds) = match label.split_once('@') {
            Some((rest, seconds)) => (rest, seconds.parse().with_context(malformed)?),
            None => (label, seconds),
        };
        let (name, threads) = rest.split_once(':').unwrap_or((rest, "1"));
        let threads = threads.parse().with_context(malformed)?;
        ensure!(threads > 0 && seconds > 0.0, malformed());
        Ok(Entrant { label: label.into(), planner: self.planner(name)?, threads, seconds })
    }

    fn planner(&self, name: &str) -> Result<Planner> {
        let entry = self.planners.get(name).with_context(|| {
            format!("no planner `{name}`; there are {}", self.planners.keys().join(", "))
        })?;
        let mut statistics = BTreeMap::new();
        if let Some(set) = &entry.statistics {
            let patterns =
                self.statistics.get(set).with_context(|| format!("no statistics `{set}`"))?;
            for (&statistic, pattern) in patterns {
                statistics.insert(statistic, Regex::new(pattern)?);
            }
        }
        let substitute = entry.fallback.as_ref().map(|name| self.planner(name)).transpose()?;
        let verdict = |(status, pattern): &(_, String)| Regex::new(pattern).map(|it| (*status, it));
        Ok(Planner {
            verdicts: entry.verdicts.iter().map(verdict).try_collect()?,
            steps: entry.steps.as_deref().map(Regex::new).transpose()?,
            kind: entry.kind,
            fallback: substitute.map(Box::new),
            words: shlex::split(&entry.command)
                .with_context(|| format!("bad quotes in `{name}`"))?,
            statistics,
        })
    }
}

impl Planner {
    /// The command, with each placeholder replaced by its value.
    pub fn command(&self, values: &[(&str, String)]) -> Vec<String> {
        let fill = |word: &String| match values.iter().find(|(key, _)| word.contains(key)) {
            Some((key, value)) => word.replace(key, value),
            None => word.clone(),
        };
        self.words.iter().map(fill).collect()
    }

    /// How a run ended, by the planner's own account. Unless it has `verdicts`, that is an exit
    /// code of Fast Downward's, which shakey shares.
    pub fn verdict(&self, exit_code: Option<i32>, log: &[u8]) -> Status {
        if !self.verdicts.is_empty() {
            let found = self.verdicts.iter().find(|(_, pattern)| pattern.is_match(log));
            return found.map_or(Status::Error, |&(status, _)| status);
        }
        match exit_code {
            Some(0) => Status::Solved,
            Some(10 | 11) => Status::Unsolvable,
            Some(12) => Status::GaveUp,
            Some(20 | 22 | 24) => Status::MemoryLimit,
            Some(21 | 23) => Status::TimeLimit,
            Some(34) => Status::Unsupported,
            _ => Status::Error,
        }
    }

    /// The plan file of a planner that prints its steps instead of writing one.
    pub fn printed_plan(&self, log: &[u8]) -> Option<Vec<u8>> {
        let steps = self.steps.as_ref()?.captures_iter(log).filter_map(|step| step.get(1));
        Some(steps.flat_map(|step| [b"(", step.as_bytes(), b")\n"].concat()).collect())
    }

    /// How many runs it takes at most, with the fallbacks.
    pub fn attempts(&self) -> usize {
        1 + self.fallback.as_ref().map_or(0, |substitute| substitute.attempts())
    }

    /// The first value of `statistic` in `log`.
    pub fn read<T: std::str::FromStr>(&self, statistic: Statistic, log: &[u8]) -> Option<T> {
        let text = self.statistics.get(&statistic)?.captures(log)?.get(1)?.as_bytes();
        str::from_utf8(text).ok()?.parse().ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_planner_loads_and_has_only_known_placeholders() {
        let catalogue = Catalogue::load().unwrap();
        let keys = ["{shakey}", "{domain}", "{problem}", "{threads}", "{seconds}", "{gib}"];
        for name in catalogue.planners.keys() {
            let command =
                catalogue.planner(name).unwrap().command(&keys.map(|key| (key, "x".into())));
            assert!(!command.concat().contains('{'), "{command:?}");
        }
    }

    #[test]
    fn a_planner_with_no_exit_codes_is_read_from_its_output() {
        let planner = Catalogue::load().unwrap().planner("ferroplan").unwrap();
        let log =
            b"ff: found legal plan as follows\n\nstep    0: GO A B\n        1: STOP\n        \
            2: REACH-GOAL\n     \n\ntime spent:    0.00 seconds\n      3 initial groups\n";
        assert_eq!(planner.verdict(Some(0), log), Status::Solved);
        assert_eq!(planner.printed_plan(log).unwrap(), b"(GO A B)\n(STOP)\n");
        assert_eq!(planner.verdict(Some(0), b"problem proven unsolvable."), Status::Unsolvable);
        assert_eq!(planner.verdict(Some(0), b"ff: parse error"), Status::Error);
    }

    #[test]
    fn a_label_may_name_threads_and_seconds() {
        let catalogue = Catalogue::load().unwrap();
        let share = |label| catalogue.entrant(label, 10.0).ok().map(|it| (it.threads, it.seconds));
        assert_eq!(share("shakey"), Some((1, 10.0)));
        assert_eq!(share("shakey:2@0.5"), Some((2, 0.5)));
        for wrong in ["shaky", "shakey:0", "shakey@-1", "shakey@5:2"] {
            assert_eq!(share(wrong), None);
        }
    }
}
