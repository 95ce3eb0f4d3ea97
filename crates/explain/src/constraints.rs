//! Finds the trajectory constraints that rule every plan out.

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Condition, Constraint, Formula, Goal, Modality, Model, Step};
use shakey_validate::{Breach, Cause, Failure, Verdict, Walker, constraint_text, validate};

use crate::chain::Chains;
use crate::lab::{Lab, Sacrifice};

use crate::subset::minimal;
use crate::{Answer, Fix, Reason, listed};

/// The constraint instances that the initial state has already broken.
pub fn broken_at_start(model: &Model, budget: &mut Budget) -> Result<Vec<Breach>, Stop> {
    if model.constraints.iter().all(|constraint| constraint.preference.is_some()) {
        return Ok(Vec::new());
    }
    match Walker::new(model, budget)?.check_past(budget)? {
        Err(Cause::Broken(breaches)) => Ok(breaches),
        _ => Ok(Vec::new()),
    }
}

pub fn breach_reason(Breach { text, span, reason, .. }: &Breach) -> Reason {
    Reason {
        message: format!("the initial state breaks the constraint {text}"),
        facts: vec![text.clone()],
        notes: vec![(*span, reason.clone())],
    }
}

/// Blames a set of constraints with none to spare, given a `plan` that works without any.
pub fn conflict(
    model: &Model,
    plan: &[Step],
    lab: &Lab,
    budget: &mut Budget,
) -> Result<Reason, Stop> {
    let mut conflicts = |kept: &[&Constraint]| {
        Ok(lab.solve(&with_constraints(model, kept.iter().copied()), budget)? == Answer::NoPlan)
    };
    let culprits = minimal(&model.constraints.iter().collect_vec(), &mut conflicts)?;
    let facts = culprits.iter().map(|culprit| constraint_text(model, culprit)).collect_vec();
    let message = match &facts[..] {
        [only] => format!("no plan satisfies the constraint {only}"),
        _ => format!("no plan satisfies the constraints {} together", listed(&facts)),
    };
    let narrowed = with_constraints(model, culprits.iter().copied());
    let mut notes = Vec::new();
    if let Verdict::Invalid(Failure { step, cause: Cause::Broken(breaches) }) =
        validate(&narrowed, plan, budget)?
    {
        let Breach { text, span, reason, .. } = &breaches[0];
        let place = step.map_or("at its end".into(), |index| {
            format!("at step {}, {}", index + 1, model.step_text(&plan[index]))
        });
        notes.push((
            *span,
            format!("a plan that ignores constraints breaks {text} {place}: {reason}"),
        ));
    }
    if let [only] = culprits[..]
        && let Some(goal) = &demand(only)
        && let Some(relaxation) = lab.relax(model, budget)?
    {
        let chains = Chains::new(&relaxation, goal, budget)?;
        let roots = chains.remedies(|need| !chains.first().contains(need), budget)?;
        let root = roots.iter().flatten().chain(chains.first()).next();
        notes.extend(root.into_iter().flat_map(|root| chains.argument(root).1));
    }
    Ok(Reason { message, facts, notes })
}

/// What `constraint` wants to come about, if that is all it wants.
fn demand(constraint: &Constraint) -> Option<Goal> {
    let [part] = &constraint.parts[..] else { return None };
    let (Modality::Sometime(body) | Modality::AtEnd(body)) = &part.modality else { return None };
    let formula =
        Formula::Forall([&constraint.forall[..], &part.forall].concat(), body.clone().into());
    let condition = Condition { formula, span: part.span };
    Some(Goal { variables: constraint.variables.clone(), condition })
}

/// Gives up as few constraints as will do.
pub fn fix(model: &Model, lab: &Lab, budget: &mut Budget) -> Result<Option<Fix>, Stop> {
    let keeping = |kept: &[&Constraint]| with_constraints(model, kept.iter().copied());
    if model.constraints.is_empty() || !matches!(lab.solve(&keeping(&[]), budget)?, Answer::Plan(_))
    {
        return Ok(None);
    }
    let found = lab.sacrifice(&model.constraints.iter().collect_vec(), keeping, budget)?;
    Ok(found.map(|Sacrifice { dropped, plan }| {
        let remove_from_constraints = dropped.iter().map(|it| constraint_text(model, it)).collect();
        Fix { remove_from_constraints, plan, ..Fix::default() }
    }))
}

pub fn with_constraints<'a>(model: &Model, kept: impl Iterator<Item = &'a Constraint>) -> Model {
    Model { constraints: kept.cloned().collect(), ..model.clone() }
}

/// `model` without all that only ranks plans.
pub fn essentials(model: &Model) -> Model {
    let hard = model.constraints.iter().filter(|constraint| constraint.preference.is_none());
    let mut model = Model { metric: None, ..with_constraints(model, hard) };
    model.actions.iter_mut().for_each(|action| action.preferences.clear());
    model
}
