//! Finds the fact that gets used up, when the relaxation sees nothing wrong.
//!
//! If the task has a plan once some predicate is never deleted, that predicate is the trouble.
//! Following that plan in the real task, with detours where it needs them, leads to the place
//! where the loss is felt.

use shakey_budget::{Budget, Stop};
use shakey_pddl::{Condition, Effect, Formula, Goal, Model, PredicateId, Step, Term};
use shakey_validate::{State, Verdict, validate};

use crate::Answer;
use crate::diagnosis::Lab;
use crate::need::tuples;

/// How many detours are tried before a plan is given up.
const MOST_DETOURS: usize = 30;

/// A state on the way to the goal, from which the next thing to do is out of reach.
pub struct Trap {
    /// The steps that lead there.
    pub steps: Vec<Step>,
    /// The task that starts there. Its goal is the next thing to do.
    pub model: Model,
}

/// `model` without any effect that deletes an atom of `predicate`.
pub fn without_deletes(model: &Model, predicate: PredicateId) -> Model {
    fn strip(effects: &mut Vec<Effect>, predicate: PredicateId) {
        effects.retain(
            |effect| !matches!(effect, Effect::Delete(atom) if atom.predicate == predicate),
        );
        for effect in effects {
            if let Effect::When(_, inner) | Effect::Forall(_, inner) = effect {
                strip(inner, predicate);
            }
        }
    }
    let mut lenient = model.clone();
    lenient.actions.iter_mut().for_each(|action| strip(&mut action.effects, predicate));
    lenient
}

/// Follows `plan`, which does not work in `model`, as far as detours allow.
pub fn follow(
    model: &Model,
    mut plan: Vec<Step>,
    lab: &Lab,
    budget: &mut Budget,
) -> Result<Option<Trap>, Stop> {
    for _ in 0..MOST_DETOURS {
        let Verdict::Invalid(failure) = validate(model, &plan, budget)? else { break };
        let done = failure.step.unwrap_or(plan.len());
        let mut there = starting_after(model, &plan[..done], budget)?;
        if let Some(step) = plan.get(done) {
            there.goal = precondition(model, step);
        }
        match lab.solve(&there, budget)? {
            Answer::Plan(detour) if !detour.is_empty() => drop(plan.splice(done..done, detour)),
            Answer::NoPlan => return Ok(Some(Trap { steps: plan[..done].to_vec(), model: there })),
            _ => break,
        }
    }
    Ok(None)
}

fn starting_after(model: &Model, steps: &[Step], budget: &mut Budget) -> Result<Model, Stop> {
    let (state, mut there) = (State::after(model, steps, budget)?, model.clone());
    for (id, predicate) in model.predicates.iter_enumerated().filter(|(_, p)| p.stratum.is_none()) {
        there.init[id] = tuples(state.tuples(id), predicate.span);
        there.init[id].arity = predicate.parameters.len();
    }
    Ok(there)
}

/// The precondition of `step`, as a goal.
fn precondition(model: &Model, step: &Step) -> Goal {
    let action = &model.actions[step.action];
    let mut condition = action.precondition.clone();
    substitute(&mut condition, step);
    Goal { variables: action.variables.clone(), condition }
}

fn substitute(condition: &mut Condition, step: &Step) {
    let replace = |term: &mut Term| {
        if let Term::Variable(id) = *term
            && let Some(&object) = step.arguments.get(id.index())
        {
            *term = Term::Object(object);
        }
    };
    match &mut condition.formula {
        Formula::Atom(atom) => atom.terms.iter_mut().for_each(replace),
        Formula::Equal(a, b) => [a, b].into_iter().for_each(replace),
        Formula::And(parts) | Formula::Or(parts) => {
            parts.iter_mut().for_each(|c| substitute(c, step))
        }
        Formula::Imply(a, b) => [a, b].into_iter().for_each(|c| substitute(c, step)),
        Formula::Not(inner) | Formula::Exists(_, inner) | Formula::Forall(_, inner) => {
            substitute(inner, step);
        }
    }
}
