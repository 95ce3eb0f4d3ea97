//! How time and memory grow with the input.

use std::fs;

use anyhow::Result;

use super::shapes::{SHAPES, Shape};
use super::{Finding, Job, Timer, write_plans};

const FOR_PLANS: &[&str] = &["check", "ground", "solve", "validate plan", "repair broken"];
const FOR_POLICIES: &[&str] = &["check", "solve --plan-file policy", "validate policy"];

/// Ten times the input may take this many times the time and the memory.
const TARGET: f64 = 15.0;

pub fn measure(timer: &Timer) -> Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for shape in &SHAPES {
        let small = jobs(timer, shape, shape.size)?;
        if !small.iter().any(|job| timer.wants(job)) {
            continue;
        }
        let large = jobs(timer, shape, 10 * shape.size)?;
        for (small, large) in small.iter().zip(&large).filter(|(job, _)| timer.wants(job)) {
            let (before, after) = (timer.time(small)?, timer.time(large)?);
            let (time, memory) = (after.seconds / before.seconds, after.mib / before.mib);
            let measured = format!(
                "{before} to {after}, {time:.1}x; {:.0} to {:.0} MiB, {memory:.1}x",
                before.mib, after.mib
            );
            let is_solved = [before, after].iter().all(|run| run.exit_code == Some(0));
            let gap = if is_solved { time.max(memory) / TARGET } else { f64::INFINITY };
            findings.push(Finding::new(small, measured, gap));
        }
    }
    Ok(findings)
}

/// Writes the task at this size.
fn jobs(timer: &Timer, shape: &Shape, size: usize) -> Result<Vec<Job>> {
    let task = (shape.generate)(size);
    let folder = timer.folder.join(format!("{}-{size}", shape.name));
    fs::create_dir_all(&folder)?;
    let files = ["domain.pddl", "problem.pddl"].map(|name| folder.join(name));
    fs::write(&files[0], format!("(define (domain d) {})\n", task.domain))?;
    fs::write(&files[1], format!("(define (problem p) (:domain d)\n{})\n", task.problem))?;
    task.plan.iter().try_for_each(|plan| write_plans(&folder, plan))?;
    let job = |&mode: &&str| Job {
        task: format!("{} x {size}", shape.name),
        mode: mode.into(),
        files: files.clone(),
        folder: folder.clone(),
    };
    Ok(if task.plan.is_some() { FOR_PLANS } else { FOR_POLICIES }.iter().map(job).collect())
}
