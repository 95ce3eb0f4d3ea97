//! Every command and mode on the textbook tasks and the examples.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use itertools::Itertools;

use super::{Finding, Job, Timer, write_plans};
use crate::programs::cargo;
use crate::root;

/// The seconds that any of these jobs may take.
const TARGET: f64 = 0.005;

/// The modes that the library and the package have a call for.
const CALLS: [&str; 7] =
    ["check", "solve", "solve --optimal", "validate plan", "repair broken", "explain", "explore"];

const OTHER_MODES: [&str; 24] = [
    "solve --json",
    "solve --anytime",
    "solve --plans 3",
    "solve --optimal --plans 3",
    "solve --bound 1000",
    "solve --strong",
    "solve --trace",
    "solve --partial-order",
    "solve --report page.html",
    "validate plan --trace",
    "validate plan --partial-order",
    "validate plan --report page.html",
    "ground",
    "ground --format sas",
    "ground --format pddl",
    "ground --json",
    "explain --report page.html",
    "explore --dot graph.dot",
    "explore --report page.html",
    "monitor",
    "monitor --plan plan",
    "monitor --plan broken",
    "simulate",
    "simulate --replan",
];

pub fn measure(timer: &Timer, library: bool, python: Option<&Path>) -> Result<Vec<Finding>> {
    let (modes, mut findings, mut calls) = (modes(timer)?, Vec::new(), Vec::new());
    for files in tasks()? {
        for job in jobs(timer, files, &modes)?.into_iter().filter(|job| timer.wants(job)) {
            let timing = timer.time(&job)?;
            if !timing.is_refusal() {
                let gap = if timing.is_answer() { timing.seconds / TARGET } else { f64::INFINITY };
                findings.push(Finding::new(&job, timing.to_string(), gap));
            }
            calls.extend((timing.is_answer() && CALLS.contains(&&*job.mode)).then_some(job));
        }
    }
    if library {
        let mut bench = cargo();
        bench.args(["bench", "--package", "shakey", "--bench", "calls", "--"]);
        findings.extend(call("Rust", bench, &calls, timer)?);
    }
    if let Some(python) = python {
        let mut bench = Command::new(python);
        // Without `-I`, the sources beside the script would hide the installed package.
        bench.arg("-I").arg(root().join("python/calls.py"));
        findings.extend(call("Python", bench, &calls, timer)?);
    }
    Ok(findings)
}

/// The binary names its own searches and heuristics.
fn modes(timer: &Timer) -> Result<Vec<String>> {
    let help = Command::new(&timer.shakey).args(["solve", "-h"]).output()?.stdout;
    let help = String::from_utf8(help)?;
    let mut modes = CALLS.into_iter().chain(OTHER_MODES).map(String::from).collect_vec();
    for option in ["--search", "--heuristic"] {
        let (_, rest) = help.split_once(&format!("{option} <")).context("the help has changed")?;
        let names = rest.split("possible values:").nth(1).and_then(|rest| rest.split(']').next());
        let names = names.context("the help has changed")?.split(',');
        modes.extend(names.map(|name| format!("solve {option} {}", name.trim())));
    }
    Ok(modes)
}

/// Each `problem.pddl` goes with its `domain.pddl`, and each `DOMAIN-NAME.pddl` with `DOMAIN.pddl`.
fn tasks() -> Result<Vec<[PathBuf; 2]>> {
    let mut tasks = Vec::new();
    for folder in fs::read_dir(root().join("pddl"))? {
        let folder = folder?.path();
        tasks.push(["domain.pddl", "problem.pddl"].map(|name| folder.join(name)));
    }
    for problem in fs::read_dir(root().join("pddl/textbook"))? {
        let problem = problem?;
        if let Some((domain, _)) = problem.file_name().to_string_lossy().split_once('-') {
            tasks.push([problem.path().with_file_name(format!("{domain}.pddl")), problem.path()]);
        }
    }
    Ok(tasks.into_iter().filter(|files| files[1].exists()).sorted().collect())
}

/// Solves the task, for the modes that need a plan or a policy.
fn jobs(timer: &Timer, files: [PathBuf; 2], modes: &[String]) -> Result<Vec<Job>> {
    let name = files[1].strip_prefix(root().join("pddl"))?.with_extension("");
    let task = name.to_string_lossy().trim_end_matches("/problem").to_owned();
    let folder = timer.folder.join(&task);
    fs::create_dir_all(&folder)?;
    let job = |mode: &str| Job {
        task: task.clone(),
        mode: mode.into(),
        files: files.clone(),
        folder: folder.clone(),
    };
    let is_solved = timer.once(&job("solve --plan-file plan"))?.exit_code == Some(0);
    let answer = if is_solved { fs::read_to_string(folder.join("plan"))? } else { String::new() };
    let has_plan = is_solved && !answer.starts_with('{');
    if has_plan {
        write_plans(&folder, &answer)?;
    }
    let has_input = |mode: &&String| {
        let reads = |file| mode.split(' ').contains(file);
        (is_solved || !reads(&"plan")) && (has_plan || !reads(&"broken"))
    };
    Ok(modes.iter().filter(has_input).map(|mode| job(mode)).collect())
}

/// Passes `bench` a list of the jobs. It prints the seconds that each takes, one to a line.
fn call(language: &str, mut bench: Command, jobs: &[Job], timer: &Timer) -> Result<Vec<Finding>> {
    let line = |Job { mode, files: [domain, problem], folder, .. }: &Job| {
        format!("{mode}\t{}\t{}\t{}\n", domain.display(), problem.display(), folder.display())
    };
    let list = timer.folder.join("calls.tsv");
    fs::write(&list, jobs.iter().map(line).join(""))?;
    let output = bench.arg(list).stderr(Stdio::inherit()).output();
    let output = output.with_context(|| format!("cannot run {bench:?}"))?;
    let times: Vec<f64> =
        String::from_utf8(output.stdout)?.lines().map(str::parse).try_collect()?;
    ensure!(output.status.success() && times.len() == jobs.len(), "{bench:?} failed");
    let finding = |(job, seconds): (&Job, f64)| Finding {
        job: format!("`{}` from {language}", job.mode),
        ..Finding::new(job, format!("{:.2} ms", 1e3 * seconds), seconds / TARGET)
    };
    Ok(jobs.iter().zip(times).map(finding).collect())
}
