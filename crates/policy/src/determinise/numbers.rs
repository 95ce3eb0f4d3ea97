//! Turns rewards, and other fluents that only keep count, into action costs.
//!
//! A policy's rules read atoms alone, so nothing else may decide what can happen next.

use shakey_pddl::*;

/// Something that cannot be combined with uncertain outcomes, in the plural, and its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsupported(pub &'static str, pub Span);

/// The same task without [`Effect::Update`], and with no metric but the total cost.
///
/// If the metric is a single fluent, the changes that make it worse are the costs, and gains are
/// left out. With no such change, or with any other metric but the total cost, each step costs 1.
pub fn without_fluents(model: &Model) -> Result<Model, Unsupported> {
    check(model)?;
    let mut plain = model.clone();
    let objective = model.metric.as_ref().and_then(|metric| match &metric.expression {
        Expression::Function(function, terms, _) if terms.is_empty() => {
            Some((*function, if metric.maximize { Arithmetic::Subtract } else { Arithmetic::Add }))
        }
        _ => None,
    });
    let is_total_cost = model.metric.as_ref().is_some_and(Metric::is_total_cost);
    let mut has_costs = is_total_cost;
    for action in &mut plain.actions {
        action.effects = rewrite(&action.effects, &mut |effect| match effect {
            Effect::Cost(amount, span) if !is_total_cost => demand(amount, *span),
            Effect::Update(update) => {
                let Update { function, terms, amount, span, .. } = &**update;
                let loss = objective.and_then(|objective| loss(model, update, objective));
                has_costs |= loss.is_some();
                let old = Expression::Function(*function, terms.clone(), *span);
                [demand(&old, *span), demand(amount, *span), Vec::from_iter(loss)].concat()
            }
            other => vec![other.clone()],
        });
    }
    plain.functions.iter_mut().for_each(|function| function.is_fluent = false);
    plain.goal_reward = None;
    plain.metric = plain.metric.filter(|_| has_costs).map(|metric| Metric {
        maximize: false,
        expression: Expression::TotalCost,
        initial: Number::ZERO,
        ..metric
    });
    Ok(plain)
}

/// Whether the costs of [`without_fluents`] follow `metric`.
pub fn heeds(metric: &Metric) -> bool {
    match &metric.expression {
        Expression::Function(_, terms, _) => terms.is_empty(),
        Expression::TotalCost | Expression::TotalTime => !metric.maximize,
        _ => false,
    }
}

/// The cost by which `update` makes the objective worse, if it ever does.
fn loss(
    model: &Model,
    update: &Update,
    (objective, worse): (FunctionId, Arithmetic),
) -> Option<Effect> {
    let (zero, span) = (Expression::Number(Number::ZERO), update.span);
    let is_worse = update.operator == Some(worse);
    let hurts =
        |value: &Number| if is_worse { *value > Number::ZERO } else { *value < Number::ZERO };
    let can_hurt = match &update.amount {
        Expression::Number(value) => hurts(value),
        Expression::Function(function, ..) => model.values[*function].numbers.iter().any(hurts),
        _ => true,
    };
    let amount = match update.amount.clone() {
        _ if update.function != objective || !can_hurt => return None,
        Expression::Number(value) if is_worse => {
            return Some(Effect::Cost(Expression::Number(value), span));
        }
        Expression::Number(value) => {
            return Some(Effect::Cost(Expression::Number(Number(-value.0)), span));
        }
        amount if is_worse => amount,
        amount => Expression::Binary(Arithmetic::Subtract, zero.clone().into(), amount.into()),
    };
    let formula = Formula::Compare(Comparator::Greater, Box::new([amount.clone(), zero]));
    Some(Effect::When(Condition { formula, span }, vec![Effect::Cost(amount, span)]))
}

/// Costs of 0 that are defined just where those of `effects` are, however the choices turn out.
pub(super) fn demands(effects: &[Effect]) -> Vec<Effect> {
    let own = |effect: &Effect| match effect {
        Effect::Cost(amount, span) => demand(amount, *span),
        Effect::Choice(among, _) => among.iter().flat_map(|one| demands(&one.effects)).collect(),
        Effect::When(_, inner) | Effect::Forall(_, inner) => around(effect, demands(inner)),
        _ => Vec::new(),
    };
    effects.iter().flat_map(own).collect()
}

/// A cost of 0 that is defined just where `amount` is.
fn demand(amount: &Expression, span: Span) -> Vec<Effect> {
    if let Expression::Number(_) = amount {
        return Vec::new();
    }
    let zero = Box::new(Expression::Number(Number::ZERO));
    vec![Effect::Cost(Expression::Binary(Arithmetic::Multiply, zero, amount.clone().into()), span)]
}

/// Replaces each effect that contains no other.
fn rewrite(effects: &[Effect], leaf: &mut impl FnMut(&Effect) -> Vec<Effect>) -> Vec<Effect> {
    let own = |effect: &Effect| match effect {
        Effect::When(_, inner) | Effect::Forall(_, inner) => around(effect, rewrite(inner, leaf)),
        Effect::Choice(among, span) => {
            let one = |one: &Alternative| Alternative {
                probability: one.probability,
                effects: rewrite(&one.effects, leaf),
            };
            vec![Effect::Choice(among.iter().map(one).collect(), *span)]
        }
        _ => leaf(effect),
    };
    effects.iter().flat_map(own).collect()
}

/// `inner` under the condition or the quantifier of `outer`.
fn around(outer: &Effect, inner: Vec<Effect>) -> Vec<Effect> {
    match outer {
        _ if inner.is_empty() => inner,
        Effect::When(condition, _) => vec![Effect::When(condition.clone(), inner)],
        Effect::Forall(variables, _) => vec![Effect::Forall(variables.clone(), inner)],
        _ => inner,
    }
}

fn check(model: &Model) -> Result<(), Unsupported> {
    if let Some(Constraint { preference, span, .. }) = model.constraints.first() {
        let what = if preference.is_some() { "preferences" } else { "trajectory constraints" };
        return Err(Unsupported(what, *span));
    }
    if let Some(preference) = model.actions.iter().flat_map(|action| &action.preferences).next() {
        return Err(Unsupported("preferences", preference.condition.span));
    }
    for part in model.conditions().flat_map(Condition::parts) {
        if part.sides().iter().any(|side| reads_fluent(model, side)) {
            return Err(Unsupported("conditions on numeric fluents", part.span));
        }
    }
    for effect in model.effects() {
        let Effect::Update(update) = effect else { continue };
        if !matches!(update.operator, Some(Arithmetic::Add | Arithmetic::Subtract)) {
            return Err(Unsupported("effects that assign or scale a fluent", update.span));
        } else if reads_fluent(model, &update.amount) {
            return Err(Unsupported("amounts that depend on numeric fluents", update.span));
        }
    }
    Ok(())
}

fn reads_fluent(model: &Model, expression: &Expression) -> bool {
    expression.functions().any(|function| model.functions[function].is_fluent)
}
