//! `shakey ground`.

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use shakey::{Budget, GroundAction, GroundSize, GroundTask};

use crate::answer::Status;
use crate::arguments::{Format, Task};
use crate::commands::{Failed, load};
use crate::run::{Phase, Run};

pub fn ground(
    task: &Task,
    format: Format,
    only_counts: bool,
    run: &Run,
    budget: &mut Budget,
) -> Failed {
    let problem = load(task, run, budget)?;
    run.enter(Phase::Grounding);
    let task = problem.ground(budget)?;
    let GroundSize { facts, actions, variables, axioms } = task.size();
    let stats =
        json!({"facts": facts, "actions": actions, "variables": variables, "axioms": axioms});
    if only_counts {
        let text =
            format!("{facts} facts\n{actions} actions\n{variables} variables\n{axioms} axioms\n");
        run.answer(Status::Ok, || json!({"stats": stats}), |out| out.write_all(text.as_bytes()))
    }
    run.answer(
        Status::Ok,
        || whole(&task, stats),
        |out| match format {
            Format::Sas => task.write_sas(out).unwrap_or_else(|error| run.fail(error)),
            Format::Text | Format::Json => task.write_text(out),
        },
    )
}

/// The task's long lists are made only as they are written.
fn whole<'a>(task: &'a GroundTask, stats: Value) -> impl Serialize + 'a {
    #[derive(Serialize)]
    struct Whole<V, A, R> {
        stats: Value,
        variables: V,
        init: Vec<String>,
        goal: Vec<String>,
        actions: A,
        axioms: R,
    }
    Whole {
        stats,
        variables: List(task.variables()),
        init: task.init(),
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
