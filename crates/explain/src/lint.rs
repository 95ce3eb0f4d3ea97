//! Warnings about models that are valid but probably not what was meant.

mod deletes;
mod predicates;
mod reachability;

use shakey_budget::{Budget, MILLISECOND, Stop};
use shakey_pddl::{Diagnostic, Effect, Formula, MAX_ERRORS, Model, Term};
use shakey_validate::Breach;

use crate::comparison::initial;
use crate::constraints::broken_at_start;
use crate::relaxation::Relaxation;
use crate::survey;

/// Checks `model`. Without a problem, only what the domain shows by itself is reported.
///
/// The checks that go beyond reading the model get a fixed amount of work, and on a task too large
/// for that they find less.
pub fn lint(
    model: &Model,
    has_problem: bool,
    budget: &mut Budget,
) -> Result<Vec<Diagnostic>, Stop> {
    let mut found = Vec::new();
    contradictions(model, &mut found);
    unused_parameters(model, &mut found);
    budget.attempt(20 * MILLISECOND, |budget| {
        deletes::forgotten(model, has_problem, &mut found, budget)
    })?;
    if has_problem {
        found.extend(metric(model));
        found.extend(undefined_metric(model));
        let breaches = budget.attempt(20 * MILLISECOND, |budget| broken_at_start(model, budget))?;
        found.extend(breaches.iter().flatten().take(1).map(
            |Breach { text, span, reason, .. }| {
                let message = format!("the initial state breaks the constraint {text}");
                Diagnostic::warning("broken-constraint", message).label(*span, reason)
            },
        ));
        found.extend(predicates::never_read(model));
        predicates::never_true(model, &mut found);
        budget.attempt(40 * MILLISECOND, |budget| {
            reachability::check(&Relaxation::new(model, budget)?, &mut found, budget)
        })?;
    }
    if found.len() > MAX_ERRORS {
        let message = format!("{} more warnings are not shown", found.len() - MAX_ERRORS);
        found.splice(MAX_ERRORS.., [Diagnostic::warning("too-many-warnings", message)]);
    }
    Ok(found)
}

fn metric(model: &Model) -> Option<Diagnostic> {
    let cost = model
        .effects()
        .find_map(|effect| if let Effect::Cost(_, span) = effect { Some(*span) } else { None });
    match (cost, &model.metric) {
        (Some(span), None) => {
            let message =
                "actions have costs, but the problem has no metric, so every step costs 1";
            let warning = Diagnostic::warning("no-metric", message).label(span, "this is ignored");
            Some(warning.help("add `(:metric minimize (total-cost))` to the problem"))
        }
        (None, Some(metric)) if metric.is_total_cost() => {
            let message = "no action increases `total-cost`, so all plans cost the same";
            let warning = Diagnostic::warning("no-costs", message).label(metric.span, "the metric");
            Some(warning.help("remove the metric to count steps instead"))
        }
        _ => None,
    }
}

fn undefined_metric(model: &Model) -> Option<Diagnostic> {
    let updates = survey::updates(model);
    survey::lookups_in(&model.metric.as_ref()?.expression).find_map(|lookup| {
        let quantity = (lookup.function, survey::ground(lookup.terms, &[]));
        let is_assigned = updates[lookup.function].iter().any(|(_, it)| it.operator.is_none());
        (!is_assigned && initial(model, &quantity).is_none()).then(|| {
            let value = model.function_text(quantity.0, &quantity.1);
            let message = format!("{value} has no value, so no plan has a metric");
            let warning =
                Diagnostic::warning("missing-value", message).label(lookup.span, "read here");
            warning.help(format!("add `(= {value} NUMBER)` to :init"))
        })
    })
}

fn contradictions(model: &Model, found: &mut Vec<Diagnostic>) {
    for action in &model.actions {
        let mut seen = rustc_hash::FxHashMap::default();
        let clash = action.precondition.conjuncts().find_map(|part| {
            let (inner, positive) = match &part.formula {
                Formula::Not(inner) => (&**inner, false),
                _ => (part, true),
            };
            let Formula::Atom(atom) = &inner.formula else { return None };
            let (sign, span) =
                *seen.entry((atom.predicate, &atom.terms)).or_insert((positive, part.span));
            (sign != positive).then_some((part.span, span))
        });
        if let Some((second, first)) = clash {
            let message =
                format!("`{}` can never apply: it needs a fact and its negation", action.name);
            let warning = Diagnostic::warning("contradiction", message);
            found.push(warning.label(second, "this contradicts").label(first, "this"));
        }
    }
}

fn unused_parameters(model: &Model, found: &mut Vec<Diagnostic>) {
    for action in &model.actions {
        let mut used: Vec<_> = action.conditions().flat_map(survey::terms).collect();
        for effect in action.all_effects() {
            let lookups =
                survey::amount(effect).into_iter().flat_map(|it| survey::lookups_in(it.0));
            used.extend(lookups.flat_map(|lookup| lookup.terms));
            match effect {
                Effect::Add(atom) | Effect::Delete(atom) => used.extend(atom.terms.iter()),
                Effect::Update(update) => used.extend(update.terms.iter()),
                _ => {}
            }
        }
        for (id, parameter) in action.variables.iter_enumerated().take(action.arity) {
            if !used.contains(&Term::Variable(id)) {
                let message =
                    format!("`{}` never uses its parameter `{}`", action.name, parameter.name);
                found.push(
                    Diagnostic::warning("unused-parameter", message)
                        .label(parameter.span, "not used"),
                );
            }
        }
    }
}
