//! `shakey ground`.

use std::io::{self, Write};
use std::path::Path;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use shakey::{Budget, Error, GroundAction, GroundSize, GroundTask, Status, json};

use crate::arguments::{Format, Ground};
use crate::commands::{Failed, load};
use crate::files;
use crate::run::{Phase, Run};

pub fn ground(arguments: &Ground, run: &Run, budget: &mut Budget) -> Failed {
    let problem = load(&arguments.task, run, budget)?;
    run.enter(Phase::Grounding);
    let how = arguments.determinise.unwrap_or_default();
    let classical = problem.is_uncertain().then(|| problem.determinised(how));
    let task = classical.as_ref().unwrap_or(problem).ground(budget)?;
    run.report(task.warnings());
    if let [domain, problem] = &arguments.pddl_files[..] {
        save(&task, domain, problem, budget)?;
    }
    let GroundSize { facts, actions, variables, axioms } = task.size();
    let stats =
        json!({"facts": facts, "actions": actions, "variables": variables, "axioms": axioms});
    if arguments.stats || !arguments.pddl_files.is_empty() {
        let text =
            format!("{facts} facts\n{actions} actions\n{variables} variables\n{axioms} axioms\n");
        run.answer(Status::Ok, || json!({"stats": stats}), |out| out.write_all(text.as_bytes()))
    }
    run.answer(
        Status::Ok,
        || whole(&task, stats),
        |out| print(&task, arguments.format, out, budget).unwrap_or_else(|error| run.fail(error)),
    )
}

fn print(
    task: &GroundTask,
    format: Format,
    out: &mut dyn Write,
    budget: &mut Budget,
) -> Result<io::Result<()>, Error> {
    match format {
        Format::Text | Format::Json => task.write_text(out, budget),
        Format::Sas => task.write_sas(out, budget),
        Format::Pddl => {
            let mut problem = Vec::new();
            let written = task.write_pddl(&mut *out, &mut problem, budget)?;
            Ok(written.and_then(|()| out.write_all(&problem)))
        }
    }
}

fn save(
    task: &GroundTask,
    domain: &Path,
    problem: &Path,
    budget: &mut Budget,
) -> Result<(), Error> {
    let (mut domain_text, mut problem_text) = (Vec::new(), Vec::new());
    task.write_pddl(&mut domain_text, &mut problem_text, budget)?.expect("a vector takes any text");
    for (path, text) in [(domain, domain_text), (problem, problem_text)] {
        let written = files::replace(path, text);
        written.map_err(|why| Error::Input(files::unwritable("the task", path, why)))?;
    }
    Ok(())
}

/// The task's long lists are made only as they are written.
fn whole<'a>(task: &'a GroundTask, stats: Value) -> impl Serialize + 'a {
    #[derive(Serialize)]
    struct Whole<V, A, R> {
        stats: Value,
        variables: V,
        init: Vec<String>,
        fluents: Value,
        goal: Vec<String>,
        actions: A,
        axioms: R,
    }
    Whole {
        stats,
        variables: List(task.variables()),
        init: task.init(),
        fluents: task
            .fluents()
            .map(|(name, value)| json!({"name": name, "init": json::number(value)}))
            .collect(),
        goal: task.goal(),
        actions: List(task.actions().map(action)),
        axioms: List(task.axioms().map(conditional)),
    }
}

fn action(action: GroundAction) -> Value {
    json!({
        "name": action.name,
        "preconditions": action.preconditions,
        "effects": action.effects,
        "conditional_effects": action.conditional_effects.into_iter().map(conditional).collect::<Value>(),
        "updates": action.updates.into_iter().map(conditional).collect::<Value>(),
        "cost": action.cost,
        "conditional_costs": action.conditional_costs.into_iter().map(conditional).collect::<Value>(),
    })
}

fn conditional((condition, then): (Vec<String>, impl Serialize)) -> Value {
    json!({"when": condition, "then": then})
}

struct List<I>(I);

impl<I: Iterator<Item: Serialize> + Clone> Serialize for List<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.clone())
    }
}
