//! Which of two valid plans is better, and when doing less can be worse.

use shakey_pddl::Metric;
use shakey_validate::Score;

use crate::Model;

/// A large repair is given up for a new plan if it is worse by more than this share of that plan's
/// cost.
const TOLERANCE: f64 = 0.2;

/// Whether every step costs something or nothing, so that leaving one out never does harm.
pub(super) fn is_thrifty(model: &Model) -> bool {
    model.metric.as_ref().is_none_or(Metric::is_total_cost)
}

/// Whether a state is no more than its atoms, and a plan's merit no more than its steps' costs.
pub(super) fn is_classical(model: &Model) -> bool {
    is_thrifty(model)
        && model.constraints.is_empty()
        && model.preferences.is_empty()
        && model.functions.iter().all(|function| !function.is_fluent)
}

/// Whether plans are meant to achieve more than the goal demands.
pub(super) fn has_wishes(model: &Model) -> bool {
    model.metric.as_ref().is_some_and(|metric| metric.maximize || !model.preferences.is_empty())
}

pub(super) fn is_better(model: &Model, score: &Score, than: &Score) -> bool {
    let maximize = model.metric.as_ref().is_some_and(|metric| metric.maximize);
    if maximize { score.cost > than.cost } else { score.cost < than.cost }
}

/// Whether `score` is better by a margin that is worth a change of plan, or by keeping preferences
/// that the other gives up.
pub(super) fn is_far_better(model: &Model, score: &Score, than: &Score) -> bool {
    let penalty = |it: &Score| it.violations.iter().map(|it| it.cost.to_f64()).sum::<f64>();
    let (new, old) = (score.cost.to_f64(), than.cost.to_f64());
    is_better(model, score, than)
        && ((new - old).abs() > TOLERANCE * new.abs() || penalty(score) < penalty(than))
}
