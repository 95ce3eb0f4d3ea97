//! Finds the fact that gets used up, when the relaxation sees nothing wrong.
//!
//! If the task has a plan once some predicate is never deleted, that predicate is the trouble.
//! Following that plan in the real task, with detours where it needs them, leads to the place
//! where the loss is felt.

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Condition, Effect, Formula, Goal, Model, PredicateId, Span, Step, Term};
use shakey_validate::{State, Verdict, validate};

use crate::chain::{Chains, Remedy};
use crate::diagnosis::Lab;
use crate::need::{Need, tuples};
use crate::relaxation::Relaxation;
use crate::{Answer, Reason, step_texts};

/// How many detours are tried before a plan is given up.
const MOST_DETOURS: usize = 30;

/// A state on the way to the goal, from which the next thing to do is out of reach.
pub struct Trap {
    /// The steps that lead there.
    steps: Vec<Step>,
    /// The task that starts there. Its goal is the next thing to do.
    model: Model,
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

impl Trap {
    /// If something that is needed next can never come back, says so, and returns needs that would
    /// let a plan for `real` go on.
    pub fn explain(
        &self,
        real: &Model,
        reasons: &mut Vec<Reason>,
        budget: &mut Budget,
    ) -> Result<Option<Vec<Remedy>>, Stop> {
        let relaxation = Relaxation::new(&self.model, budget)?;
        let chains = Chains::new(&relaxation, &self.model.goal, budget)?;
        let Some(first) = chains.first().next().filter(|_| !self.steps.is_empty()) else {
            return Ok(None);
        };
        let remedies = chains.remedies(|_| true, budget)?;
        reasons.push(self.reason(
            &relaxation,
            &chains,
            remedies.first().map_or(first, |roots| &roots[0]),
        ));

        // Only what the real start can never reach is worth adding to it.
        let start = Relaxation::new(real, budget)?;
        let is_new = |need: &Need| match need {
            Need::Literal(id, arguments, true) => !start.may_hold(*id, arguments),
            Need::Literal(id, arguments, false) => !start.may_fail(*id, arguments),
            _ => true,
        };
        let onward = Chains::new(&relaxation, &real.goal, budget)?;
        let chains = if onward.first().next().is_some() { &onward } else { &chains };
        chains.remedies(is_new, budget).map(Some)
    }

    fn reason(&self, relaxation: &Relaxation, chains: &Chains, root: &Need) -> Reason {
        let (model, (lost, argument)) = (&self.model, chains.argument(root));
        let (text, steps) = (lost.text(model), step_texts(model, &self.steps));
        let way = match &steps[..] {
            [first, .., last] if steps.len() > 6 => format!("{first} ... {last}"),
            _ => steps.join(" "),
        };
        let undone = self
            .undoing(relaxation, lost)
            .map(|(index, span)| (span, format!("{} makes {text} false", steps[index])));
        let needed = (chains.span(lost), format!("after {way}, a plan would need {text}"));
        let is_fluent = matches!(root, Need::Literal(id, ..) if !relaxation.writes[*id].is_empty());
        let message = if is_fluent && undone.is_some() {
            format!("{text} gets used up: a plan needs it again, and nothing can bring it back")
        } else if root == lost {
            format!("{text} is out of reach after {}", steps[steps.len() - 1])
        } else {
            let last = &steps[steps.len() - 1];
            format!("there is no way back to {text} after {last}, because {}", root.fault(model))
        };
        let facts = [text, root.text(model)].into_iter().dedup().collect();
        Reason {
            message,
            facts,
            notes: undone.into_iter().chain([needed]).chain(argument).collect(),
        }
    }

    /// The index of the last step with an effect against `lost`, and the place of that effect.
    fn undoing(&self, relaxation: &Relaxation, lost: &Need) -> Option<(usize, Span)> {
        let Need::Literal(id, arguments, positive) = lost else { return None };
        self.steps.iter().enumerate().rev().find_map(|(index, step)| {
            let agrees = |(term, object): (&Term, _)| match term {
                Term::Variable(id) => step.arguments.get(id.index()).is_none_or(|o| o == object),
                Term::Object(constant) => constant == object,
            };
            let mut against = relaxation.writes[*id]
                .iter()
                .filter(|w| w.action == step.action && w.adds != *positive);
            let write = against.find(|write| write.atom.terms.iter().zip(arguments).all(agrees))?;
            Some((index, write.atom.span))
        })
    }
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
