//! Warnings about what the relaxation rules out.

use std::collections::BTreeSet;

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Action, ActionId, Diagnostic, Effect, PredicateId};

use super::predicates;
use crate::diagnosis::unreachable_goal;
use crate::evaluator::Evaluator;
use crate::listed;
use crate::need::Need;
use crate::relaxation::Relaxation;
use crate::survey::{self, ground, required};

pub fn check(
    relaxation: &Relaxation,
    found: &mut Vec<Diagnostic>,
    budget: &mut Budget,
) -> Result<(), Stop> {
    for action in relaxation.model.actions.indices() {
        found.extend(missing_value(relaxation, action, budget)?);
        found.extend(zero_divisor(relaxation, action, budget)?);
    }
    let is_stuck = !relaxation.unmet(&relaxation.model.goal, budget)?.is_empty();
    let idle = if is_stuck { idle(relaxation).collect() } else { oddly_idle(relaxation) };
    found.extend(never_apply(relaxation, &idle, budget)?);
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
    for lookup in survey::lookups(action) {
        for step in relaxation.steps(id) {
            budget.tick(100)?;
            let values: Vec<_> = step.iter().copied().map(Some).collect();
            let arguments = ground(lookup.terms, &values);
            // Nobody gives the distance from a place to itself.
            if !relaxation.is_defined(lookup.function, &arguments) && arguments.iter().all_unique()
            {
                let value = model.function_text(lookup.function, &arguments);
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

fn zero_divisor(
    relaxation: &Relaxation,
    id: ActionId,
    budget: &mut Budget,
) -> Result<Option<Diagnostic>, Stop> {
    let (model, action) = (relaxation.model, &relaxation.model.actions[id]);
    let mut evaluator = Evaluator::new(relaxation, &action.variables, budget);
    for is_zero in &relaxation.zero_divisors[id] {
        for step in relaxation.steps(id) {
            evaluator
                .values
                .iter_mut()
                .zip(step)
                .for_each(|(value, &object)| *value = Some(object));
            if let [(Need::Compare(comparison), span)] = &evaluator.needs(is_zero, false)?[..]
 // The parser has warned of a division by the number 0.
 && comparison.reads().next().is_some()
            {
                let (divisor, step) =
                    (comparison.divisor(model), model.ground_text(&action.name, step));
                let message = format!("{divisor} is always zero, so {step} can never apply");
                let warning = Diagnostic::warning("division-by-zero", message);
                return Ok(Some(warning.label(*span, "divides by it")));
            }
        }
    }
    Ok(None)
}

/// The actions that never apply. With no objects for a parameter, the problem has no use for one.
fn idle(relaxation: &Relaxation) -> impl Iterator<Item = ActionId> {
    let model = relaxation.model;
    model.actions.indices().filter(move |&id| {
        let mut parameters = model.actions[id].variables.iter().take(model.actions[id].arity);
        relaxation.steps(id).next().is_none()
            && parameters.all(|parameter| !model.range(parameter).is_empty())
    })
}

/// A problem need not use every action. So where the goal can do without them, those are left out
/// that are one of several ways to the same effect, or that :init has switched off.
fn oddly_idle(relaxation: &Relaxation) -> Vec<ActionId> {
    let model = relaxation.model;
    let is_empty = predicates::empty(model);
    let needs = |id: ActionId| required(&model.actions[id].precondition).map(|atom| atom.predicate);
    let has_switch = model.actions.indices().flat_map(needs).any(|id| is_empty[id]);
    let ways = model.actions.iter().map(footprint).counts();
    let is_odd = |&id: &ActionId| {
        let is_off = has_switch && needs(id).any(|id| relaxation.atoms(id).next().is_none());
        !is_off && ways[&footprint(&model.actions[id])] == 1
    };
    idle(relaxation).filter(is_odd).collect()
}

/// The predicates that `action` adds and deletes.
fn footprint(action: &Action) -> BTreeSet<(PredicateId, bool)> {
    let written = |effect: &Effect| match effect {
        Effect::Add(atom) => Some((atom.predicate, true)),
        Effect::Delete(atom) => Some((atom.predicate, false)),
        _ => None,
    };
    action.all_effects().filter_map(written).collect()
}

/// One warning for all `idle` actions, since they usually have one cause.
fn never_apply(
    relaxation: &Relaxation,
    idle: &[ActionId],
    budget: &mut Budget,
) -> Result<Option<Diagnostic>, Stop> {
    const LABELLED: usize = 4;
    let (model, mut names, mut labels) = (relaxation.model, Vec::new(), Vec::new());
    for &id in idle {
        let action = &model.actions[id];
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
