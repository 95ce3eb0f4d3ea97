//! `shakey explain`.

use std::io::{self, Write};

use serde_json::{Value, json};
use shakey::{Budget, Explained, Explanation, Fix, Reason, Sources, Span, printable};
use shakey_report::Subject;

use crate::answer::Status;
use crate::arguments::Task;
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};
use crate::{json, page};

pub fn explain(task: &Task, run: &Run, budget: &mut Budget) -> Failed {
    let problem = load(task, run, budget)?;
    run.enter(Phase::Searching);
    let explained = problem.explain(budget)?;
    page::write(problem, Subject::Explanation(&explained), run);
    match explained {
        Explained::Solvable(plan) => run.answer(
            Status::Solved,
            || json!({"plan": plan, "reasons": [], "fixes": []}),
            |out| writeln!(out, "There is nothing to explain: the problem has {}.", a_plan(&plan)),
        ),
        Explained::Unsolvable(found) => run.answer(
            Status::Unsolvable,
            || fields(&found, problem.sources()),
            |out| write(out, &found, problem.sources()),
        ),
    }
}

fn fields(explanation: &Explanation, sources: &Sources) -> Value {
    let reason = |Reason { message, facts, notes }: &Reason| json!({"message": message, "facts": facts, "notes": json::labels(notes, sources)});
    let fix = |fix: &Fix| {
        json!({
            "message": fix.to_string(),
            "add_to_init": fix.add_to_init,
            "remove_from_init": fix.remove_from_init,
            "remove_from_goal": fix.remove_from_goal,
            "plan": fix.plan,
        })
    };
    json!({
        "reasons": explanation.reasons.iter().map(reason).collect::<Value>(),
        "fixes": explanation.fixes.iter().map(fix).collect::<Value>(),
    })
}

fn write(out: &mut dyn Write, explanation: &Explanation, sources: &Sources) -> io::Result<()> {
    writeln!(out, "There is no plan.")?;
    for Reason { message, notes, .. } in &explanation.reasons {
        writeln!(out, "\nreason: {message}")?;
        for (span, note) in notes {
            writeln!(out, "  {note}\n      {}", place(*span, sources))?;
        }
    }
    for fix in &explanation.fixes {
        writeln!(out, "\nfix: {fix}\n  checked: the problem then has {}", a_plan(&fix.plan))?;
    }
    Ok(())
}

/// Where `span` starts, and the text of that line.
fn place(span: Span, sources: &Sources) -> String {
    const SHOWN: usize = 70;
    let (source, at) = (&sources[span.file], span.position(sources));
    let before = source.text[..span.start as usize].chars().rev().take(at.column - 1);
    let start = span.start as usize - before.take(SHOWN).map(char::len_utf8).sum::<usize>();
    let line = source.text[start..].chars().take_while(|c| !"\r\n".contains(*c)).take(2 * SHOWN);
    printable(&format!(
        "{}:{}:{}: {}",
        source.name,
        at.line,
        at.column,
        line.collect::<String>().trim()
    ))
}

fn a_plan(steps: &[String]) -> String {
    match steps.len() {
        0 => "a goal that holds from the start".into(),
        1 => "a plan of 1 step".into(),
        count => format!("a plan of {count} steps"),
    }
}
