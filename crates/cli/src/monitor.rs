//! `shakey monitor`: one line of JSON in, one out.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use itertools::Itertools;
use serde::Deserialize;
use serde_json::{Value, json};
use shakey::{
    Budget, Diagnostic, Error, Limits, Monitor, Number, Observation, Report, Status, Stop, World,
    json,
};

use crate::answer::{exit, unwritable};
use crate::arguments;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};

const USAGE: &str = r#"a line is {"done": STEP}, {"observe": {"true": [FACT], "false": [FACT], "values": {FUNCTION: NUMBER}}} or {"goal": CONDITION}"#;

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Message {
    Done(String),
    Observe(Seen),
    Goal(String),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Seen {
    objects: BTreeMap<String, String>,
    r#true: Vec<String>,
    r#false: Vec<String>,
    values: BTreeMap<String, serde_json::Number>,
}

pub fn monitor(
    arguments: &arguments::Monitor,
    limits: &Limits,
    run: &Run,
    budget: &mut Budget,
) -> Failed {
    let first = Budget::new(limits.clone());
    let problem = load(&arguments.task, run, budget)?;
    let mut monitor = Monitor::new(World::new(problem.clone(), budget)?);
    if let Some(path) = &arguments.plan {
        run.report(monitor.follow(shakey::read(path, budget)?, budget)?);
    }
    run.enter(Phase::Listening);
    run.show_progress(None);

    let mut plan = Vec::new();
    let mut answer = advise(&mut monitor, first, &mut plan)?;
    if run.json {
        answer["diagnostics"] = json::diagnostics(&std::mem::take(&mut run.state().reports)).into();
    }
    send(&answer);
    for line in io::stdin().lock().split(b'\n') {
        let unreadable =
            |error| Report::error("unreadable", format!("cannot read standard input: {error}"));
        let (line, budget) =
            (line.map_err(unreadable).map_err(Error::Input)?, Budget::new(limits.clone()));
        send(&match tell(&mut monitor, &line) {
            Ok(()) => advise(&mut monitor, budget, &mut plan)?,
            Err(reason) => json!({"status": "error", "plan": plan, "reason": reason}),
        });
    }
    exit(Status::Ok)
}

/// Passes a message on, or says what is wrong with it.
fn tell(monitor: &mut Monitor, line: &[u8]) -> Result<(), String> {
    if line.trim_ascii().is_empty() {
        return Err(format!("the line is empty; {USAGE}"));
    }
    let told = match serde_json::from_slice(line).map_err(|error| format!("{error}; {USAGE}"))? {
        Message::Done(step) => monitor.done(&step),
        Message::Goal(goal) => monitor.set_goal(&goal),
        Message::Observe(seen) => monitor.observe(&Observation {
            objects: seen.objects.into_iter().collect(),
            true_facts: seen.r#true,
            false_facts: seen.r#false,
            values: seen.values.into_iter().map(exact).collect::<Result<_, _>>()?,
        }),
    };
    told.map_err(|error| one_line(&error))
}

/// A float prints as the shortest decimal that reads back as it, so 0.1 is a tenth.
fn exact((function, value): (String, serde_json::Number)) -> Result<(String, Number), String> {
    let number = Number::parse(&value.to_string());
    Ok((function, number.ok_or_else(|| format!("{value} is too large or too small"))?))
}

/// The next answer, whose steps also replace `plan`. Only a signal or a bug ends the run.
fn advise(
    monitor: &mut Monitor,
    mut budget: Budget,
    plan: &mut Vec<String>,
) -> Result<Value, Error> {
    let advice = match monitor.advise(&mut budget) {
        Ok(advice) => advice,
        Err(error) => {
            let status = match error {
                Error::Stopped(Stop::Time) => "time-limit",
                Error::Stopped(Stop::Memory) => "memory-limit",
                Error::Input(_) | Error::Unsupported(_) => "error",
                _ => return Err(error),
            };
            plan.clear();
            return Ok(json!({"status": status, "plan": plan, "reason": one_line(&error)}));
        }
    };
    let answer = json::advice(&advice);
    *plan = advice.plan;
    Ok(answer)
}

fn one_line(error: &Error) -> String {
    let (Error::Input(report) | Error::Unsupported(report)) = error else {
        return error.to_string();
    };
    let text = |found: &Diagnostic| [&found.message].into_iter().chain(&found.help).join("; ");
    report.diagnostics.iter().map(text).join("; ")
}

fn send(answer: &Value) {
    let (line, mut out) = (answer.to_string() + "\n", io::stdout().lock());
    let written = out.write_all(line.as_bytes()).and_then(|()| out.flush());
    written.unwrap_or_else(|error| unwritable(&error, Status::Ok));
}
