//! Visits the parts of formulas, effects and expressions, outer ones first.

use shakey_pddl::{Condition, Effect, Expression, Formula, Modality, Model, Term, VariableId};

pub fn conditions(condition: &Condition, visit: &mut impl FnMut(&Condition)) {
    visit(condition);
    match &condition.formula {
        Formula::Atom(_) | Formula::Equal(..) | Formula::Compare(..) => {}
        Formula::Not(inner) | Formula::Exists(_, inner) | Formula::Forall(_, inner) => {
            conditions(inner, visit)
        }
        Formula::And(parts) | Formula::Or(parts) => {
            parts.iter().for_each(|part| conditions(part, visit))
        }
        Formula::Imply(premise, conclusion) => {
            conditions(premise, visit);
            conditions(conclusion, visit);
        }
    }
}

/// Visits the conditions everywhere in `model`.
pub fn all_conditions(model: &Model, visit: &mut impl FnMut(&Condition)) {
    for action in &model.actions {
        conditions(&action.precondition, visit);
        action.preferences.iter().for_each(|it| conditions(&it.condition, visit));
        effects(&action.effects, &mut |effect| {
            if let Effect::When(condition, _) = effect {
                conditions(condition, visit);
            }
        });
    }
    model.rules.iter().for_each(|rule| conditions(&rule.body, visit));
    conditions(&model.goal.condition, visit);
    let parts = model.constraints.iter().flat_map(|constraint| &constraint.parts);
    parts.flat_map(|part| operands(&part.modality)).for_each(|it| conditions(it, visit));
}

pub fn operands(modality: &Modality) -> Vec<&Condition> {
    use Modality::*;
    match modality {
        AtEnd(only) | Always(only) | Sometime(only) | AtMostOnce(only) => vec![only],
        SometimeBefore(first, second) | SometimeAfter(first, second) => vec![first, second],
    }
}

pub fn expressions<'e>(expression: &'e Expression, visit: &mut impl FnMut(&'e Expression)) {
    visit(expression);
    if let Expression::Binary(_, left, right) = expression {
        expressions(left, visit);
        expressions(right, visit);
    }
}

pub fn effects<'e>(list: &'e [Effect], visit: &mut impl FnMut(&'e Effect)) {
    for effect in list {
        visit(effect);
        match effect {
            Effect::When(_, inner) | Effect::Forall(_, inner) => effects(inner, visit),
            Effect::Choice(all, _) => all.iter().for_each(|one| effects(&one.effects, visit)),
            _ => {}
        }
    }
}

/// Replaces each innermost effect by what `replace` appends for it.
pub fn rewrite(list: &mut Vec<Effect>, replace: &mut impl FnMut(Effect, &mut Vec<Effect>)) {
    for mut effect in std::mem::take(list) {
        match &mut effect {
            Effect::When(_, inner) | Effect::Forall(_, inner) => rewrite(inner, replace),
            Effect::Choice(all, _) => {
                all.iter_mut().for_each(|one| rewrite(&mut one.effects, replace))
            }
            _ => {
                replace(effect, list);
                continue;
            }
        }
        list.push(effect);
    }
}

/// Gives each variable in `condition` its new id.
pub fn rename(condition: &mut Condition, new: &impl Fn(VariableId) -> VariableId) {
    match &mut condition.formula {
        Formula::Atom(atom) => rename_terms(&mut atom.terms, new),
        Formula::Equal(a, b) => rename_terms([a, b], new),
        Formula::Compare(_, sides) => sides.iter_mut().for_each(|side| rename_within(side, new)),
        Formula::Not(inner) => rename(inner, new),
        Formula::And(parts) | Formula::Or(parts) => {
            parts.iter_mut().for_each(|part| rename(part, new))
        }
        Formula::Imply(premise, conclusion) => {
            rename(premise, new);
            rename(conclusion, new);
        }
        Formula::Exists(bound, body) | Formula::Forall(bound, body) => {
            bound.iter_mut().for_each(|variable| *variable = new(*variable));
            rename(body, new);
        }
    }
}

fn rename_within(expression: &mut Expression, new: &impl Fn(VariableId) -> VariableId) {
    match expression {
        Expression::Function(_, terms, _) => rename_terms(terms, new),
        Expression::Binary(_, left, right) => {
            rename_within(left, new);
            rename_within(right, new);
        }
        _ => {}
    }
}

pub fn rename_terms<'t>(
    terms: impl IntoIterator<Item = &'t mut Term>,
    new: &impl Fn(VariableId) -> VariableId,
) {
    for term in terms {
        if let Term::Variable(variable) = term {
            *variable = new(*variable);
        }
    }
}
