//! Warnings about what the relaxation rules out.

use shakey_budget::{Budget, Stop};
use shakey_pddl::{ActionId, Diagnostic};

use crate::diagnosis::unreachable_goal;
use crate::listed;
use crate::relaxation::Relaxation;
use crate::survey::{self, ground};

pub fn check(
    relaxation: &Relaxation,
    found: &mut Vec<Diagnostic>,
    budget: &mut Budget,
) -> Result<(), Stop> {
    for action in relaxation.model.actions.indices() {
        found.extend(missing_value(relaxation, action, budget)?);
    }
    found.extend(never_apply(relaxation, budget)?);
    let mut reasons = Vec::new();
    let finished = unreachable_goal(relaxation, &mut reasons, budget);
    found.extend(reasons.into_iter().take(1).map(|reason| {
        let warning = Diagnostic::warning("unreachable-goal", reason.message);
        warning.label(reason.notes[0].0, "never true").help("`shakey explain` says more")
    }));
    finished.map(drop)
}

fn missing_value(
    relaxation: &Relaxation,
    id: ActionId,
    budget: &mut Budget,
) -> Result<Option<Diagnostic>, Stop> {
    let (model, action) = (relaxation.model, &relaxation.model.actions[id]);
    for lookup in survey::lookups(&action.effects) {
        for step in relaxation.steps(id) {
            budget.tick(100)?;
            let values: Vec<_> = step.iter().copied().map(Some).collect();
            let arguments = ground(lookup.terms, &values);
            if !relaxation.is_defined(lookup.function, &arguments) {
                let value = model.ground_text(&model.functions[lookup.function].name, &arguments);
                let step = model.ground_text(&action.name, step);
                let message = format!("{value} has no value, so {step} can never apply");
                let warning =
                    Diagnostic::warning("missing-value", message).label(lookup.span, "read here");
                return Ok(Some(warning.help(format!("add `(= {value} NUMBER)` to :init"))));
            }
        }
    }
    Ok(None)
}

/// One warning for all such actions, since they usually have one cause.
fn never_apply(relaxation: &Relaxation, budget: &mut Budget) -> Result<Option<Diagnostic>, Stop> {
    const LABELLED: usize = 4;
    let (model, mut names, mut labels) = (relaxation.model, Vec::new(), Vec::new());
    for (id, action) in model.actions.iter_enumerated() {
        // With no objects for some parameter, the problem simply has no use for the action.
        let has_objects = |parameter| !model.range(parameter).is_empty();
        if relaxation.steps(id).next().is_some()
            || !action.variables.iter().take(action.arity).all(has_objects)
        {
            continue;
        }
        names.push(format!("`{}`", action.name));
        if labels.len() < LABELLED {
            let closest = relaxation.closest_steps(id, budget)?;
            labels.push(match closest.first().and_then(|step| step.needs.first()) {
                Some((need, span)) => {
                    (*span, format!("at best, `{}` lacks {}", action.name, need.text(model)))
                }
                None => (action.span, String::new()),
            });
        }
    }
    let message = format!("{} can never apply in this problem", listed(&names));
    Ok((!names.is_empty())
        .then(|| Diagnostic { labels, ..Diagnostic::warning("never-applies", message) }))
}
