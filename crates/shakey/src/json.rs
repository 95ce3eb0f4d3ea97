//! Results as the fields of the command line's JSON answers.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::record::Census;
use crate::{
    Advice, Budget, Change, Diagnostic, Exact, Explained, Explanation, Fix, History, NewValue,
    Number, Plan, Position, Reading, Reason, Repair, Report, Severity, Sources, Span, Standing,
    Status, Transition, Unmet, Validation, Verdict, Violation,
};

/// A whole answer: the status, then `fields`, then the findings of `reports`.
pub fn answer(status: Status, fields: impl Serialize, reports: &[Report]) -> impl Serialize {
    #[derive(Serialize)]
    struct Answer<T> {
        status: Status,
        #[serde(flatten)]
        fields: T,
        diagnostics: Vec<Value>,
    }
    Answer { status, fields, diagnostics: diagnostics(reports) }
}

/// One plan.
pub fn plan(plan: &Plan) -> Value {
    let mut fields =
        json!({"plan": plan.steps, "cost": number(plan.cost), "optimal": plan.optimal});
    if !plan.violations.is_empty() {
        fields["violations"] = violations(&plan.violations);
    }
    fields
}

/// The best of `plans` and, if `several` were asked for, the list of all.
pub fn plans(plans: &[Plan], several: bool) -> Value {
    let mut fields = Plan::best(plans).map_or(json!({}), plan);
    if several {
        fields["plans"] = plans.iter().map(plan).collect();
    }
    fields
}

/// What `budget` has counted, and the `times` taken to read, to ground and to search.
pub fn stats(budget: &Budget, times: [Duration; 3]) -> Value {
    let counts = budget.totals();
    let [parse, ground, search] = times.map(|time| time.as_micros() as f64 / 1e6);
    json!({
        "expanded": counts.expanded,
        "evaluated": counts.evaluated,
        "generated": counts.generated,
        "parse_s": parse,
        "ground_s": ground,
        "search_s": search,
        "peak_mib": budget.peak_memory().div_ceil(1 << 20),
    })
}

/// The [`verdict`], and the violated preferences if there are any.
pub fn validation(validation: &Validation) -> Value {
    let mut fields = verdict(&validation.verdict);
    if !validation.violations.is_empty() {
        fields["violations"] = violations(&validation.violations);
    }
    fields
}

/// The preferences that a plan does not satisfy.
pub fn violations(violations: &[Violation]) -> Value {
    let each = |Violation { name, count, cost }: &Violation| json!({"name": name, "count": count, "cost": number(*cost)});
    violations.iter().map(each).collect()
}

/// A plan's cost, or where it fails. Steps count from 1.
pub fn verdict(verdict: &Verdict) -> Value {
    let undone_by = |unmet: &Unmet| match unmet.history {
        History::UndoneBy(index) => Some(index + 1),
        History::NeverHeld | History::Unknown => None,
    };
    let reading = |reading: &Reading| match reading {
        Reading::Value(text, value) => (text.clone(), exact(value)),
        Reading::Undefined(text) | Reading::DivisionByZero(text) => (text.clone(), Value::Null),
    };
    match verdict {
        Verdict::Valid { cost } => json!({"cost": number(*cost)}),
        Verdict::Invalid { step, unmet, message } => json!({
            "step": step.map(|index| index + 1),
            "unmet": unmet.iter().map(|unmet| &*unmet.text).collect::<Value>(),
            "undone_by": unmet.iter().map(undone_by).collect::<Value>(),
            "values": unmet.iter().flat_map(|unmet| &unmet.readings).map(reading).collect::<Value>(),
            "message": message,
        }),
    }
}

/// One step of a validator's trace.
pub fn transition(step: &Transition) -> Value {
    let value = |NewValue { fluent, after, .. }: &NewValue| (fluent.clone(), exact(after));
    json!({
        "action": step.action,
        "preconditions": step.preconditions,
        "deletes": step.deletes,
        "adds": step.adds,
        "values": step.values.iter().map(value).collect::<Value>(),
        "state": step.state,
        "cost": number(step.cost),
    })
}

/// Reasons and fixes, whose places lie in `sources`; or else a plan.
pub fn explained(explained: &Explained, sources: &Sources) -> Value {
    let reason = |Reason { message, facts, notes }: &Reason| {
        let notes = labels(notes, sources);
        json!({"message": message, "facts": facts, "notes": notes})
    };
    let fix = |fix: &Fix| {
        json!({
            "message": fix.to_string(),
            "add_to_init": fix.add_to_init,
            "remove_from_init": fix.remove_from_init,
            "remove_from_goal": fix.remove_from_goal,
            "remove_from_constraints": fix.remove_from_constraints,
            "plan": fix.plan,
        })
    };
    match explained {
        Explained::Solvable(plan) => json!({"plan": plan, "reasons": [], "fixes": []}),
        Explained::Unsolvable(Explanation { reasons, fixes }) => json!({
            "reasons": reasons.iter().map(reason).collect::<Value>(),
            "fixes": fixes.iter().map(fix).collect::<Value>(),
        }),
    }
}

/// How the new plan differs from the old one.
pub fn repair(repair: &Repair) -> Value {
    let line = |(change, step): &(Change, String)| {
        let change = match change {
            Change::Kept => "kept",
            Change::Added => "added",
            Change::Removed => "removed",
            Change::MovedAway => "moved-away",
            Change::MovedHere => "moved-here",
        };
        json!({"change": change, "step": step})
    };
    json!({
        "kept": repair.kept(),
        "added": repair.added(),
        "removed": repair.removed(),
        "replanned": repair.is_replanned,
        "reason": repair.fault.as_ref().map(ToString::to_string),
        "diff": repair.diff.iter().map(line).collect::<Value>(),
    })
}

/// A monitor's answer, with its status.
pub fn advice(Advice { standing, plan, reason, fault }: &Advice) -> Value {
    let status = match standing {
        Standing::OnTrack => "on-track",
        Standing::Repaired => "repaired",
        Standing::Replanned => "replanned",
        Standing::GoalReached => "goal-reached",
        Standing::Unsolvable => "unsolvable",
    };
    let mut answer = json!({"status": status, "plan": plan, "reason": reason});
    if let Some(fault) = fault {
        answer["step"] = fault.step.as_ref().map(|(index, _)| index + 1).into();
        answer["unmet"] = json!(fault.unmet);
    }
    answer
}

/// The counts of a state space. The number of plans may be too large for a [`Value`].
pub fn census(census: &Census) -> impl Serialize {
    #[derive(Serialize)]
    struct Fields<'a> {
        #[serde(flatten)]
        census: &'a Census,
        optimal_cost: Option<Value>,
    }
    Fields { census, optimal_cost: census.optimal_cost.map(number) }
}

/// The findings of all `reports`, each with its place.
pub fn diagnostics(reports: &[Report]) -> Vec<Value> {
    let each = |report: &Report| -> Vec<_> {
        report.diagnostics.iter().map(|found| diagnostic(found, &report.sources)).collect()
    };
    reports.iter().flat_map(each).collect()
}

fn diagnostic(diagnostic: &Diagnostic, sources: &Sources) -> Value {
    let severity = if diagnostic.severity == Severity::Warning { "warning" } else { "error" };
    let mut labels = labels(&diagnostic.labels, sources).into_iter();
    let place = labels.next().unwrap_or_default();
    json!({
        "severity": severity,
        "code": diagnostic.code,
        "file": place["file"],
        "line": place["line"],
        "column": place["column"],
        "message": diagnostic.message,
        "label": place["message"],
        "help": diagnostic.help,
        "related": labels.collect::<Value>(),
    })
}

fn labels(labels: &[(Span, String)], sources: &Sources) -> Vec<Value> {
    let label = |(span, message): &(Span, String)| {
        let source = &sources[span.file];
        let Position { line, column } = source.position(span.start);
        json!({"file": source.name, "line": line, "column": column, "message": message})
    };
    labels.iter().map(label).collect()
}

/// Whole numbers stay whole.
pub fn number(number: Number) -> Value {
    number.to_string().parse().expect("a number prints as JSON")
}

/// A value beyond the range of floats is written as a string.
fn exact(value: &Exact) -> Value {
    let text = value.to_string();
    text.parse().unwrap_or(Value::String(text))
}

/// The fields of one object, and then those of another.
pub fn merge(mut first: Value, second: Value) -> Value {
    if let (Value::Object(first), Value::Object(second)) = (&mut first, second) {
        first.extend(second);
    }
    first
}
