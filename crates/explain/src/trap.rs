//! Finds the fact that gets used up, when the relaxation sees nothing wrong.
//!
//! If the task has a plan once some predicate is never deleted, that predicate is the trouble.
//! Following that plan in the real task, with detours where it needs them, leads to the place
//! where the loss is felt.

use index_vec::index_vec;
use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Effect, Goal, Model, ObjectId, PredicateId, Span, Step, Term};
use shakey_validate::{Verdict, Walker, validate};

use crate::chain::{Chains, Remedy};
use crate::lab::Lab;
use crate::need::Need;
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
    let mut lenient = model.clone();
    for action in &mut lenient.actions {
        action.rewrite_effects(|effect, list| match effect {
            Effect::Delete(atom) if atom.predicate == predicate => {}
            effect => list.push(effect),
        });
    }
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
        let Some(mut there) = starting_after(model, &plan[..done], budget)? else { break };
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
        lab: &Lab,
        reasons: &mut Vec<Reason>,
        budget: &mut Budget,
    ) -> Result<Option<Vec<Remedy>>, Stop> {
        let Some(relaxation) = lab.relax(&self.model, budget)? else { return Ok(None) };
        let mut chains = Chains::new(&relaxation, &self.model.goal, budget)?;
        let Some(first) = chains.first().next().filter(|_| !self.steps.is_empty()).cloned() else {
            return Ok(None);
        };
        let counters = counters(&relaxation, budget)?;
        let is_sensible = |need: &Need| need.predicate().is_none_or(|id| !counters.contains(&id));
        // Another value of the same predicate is no deeper cause.
        let roots = chains.remedies(is_sensible, budget)?.into_iter().next();
        let roots = roots.filter(|roots| roots[0].predicate() != first.predicate());
        let roots = roots.unwrap_or(vec![first]);
        chains.reroute(&roots, budget)?;
        reasons.push(self.reason(&relaxation, &chains, &roots[0]));

        // Only what the real start can never reach is worth adding to it.
        let Some(start) = lab.relax(real, budget)? else { return Ok(Some(Vec::new())) };
        let is_new = |need: &Need| is_sensible(need) && !need.may_be_met(&start);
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
        let undone = |need: &Need| {
            let (index, span) = self.undoing(relaxation, need)?;
            Some((span, format!("{} makes {} false", steps[index], need.text(model))))
        };
        let needed = (chains.span(lost), format!("after {way}, a plan would need {text}"));
        let (last, fault) = (&steps[steps.len() - 1], root.fault(model));
        let is_fluent = root.predicate().is_some_and(|id| !relaxation.writes[id].is_empty());
        let spent = [root, lost].into_iter().find(|need| is_fluent && undone(need).is_some());
        let message = if let Some(spent) = spent {
            let spent = spent.text(model);
            format!("{spent} gets used up: a plan needs it again, and nothing can bring it back")
        } else if undone(lost).is_some() {
            format!("there is no way back to {text} after {last}, because {fault}")
        } else if root == lost {
            format!("{text} is out of reach after {last}")
        } else {
            format!("{text} is out of reach after {last}, because {fault} from then on")
        };
        let undone = undone(root).or_else(|| undone(lost));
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
                .filter(|w| w.site.action == step.action && w.adds != *positive);
            let write = against.find(|write| write.atom.terms.iter().zip(arguments).all(agrees))?;
            Some((index, write.atom.span))
        })
    }
}

/// The static predicates that order the values of a counter, such as levels of fuel. A missing way
/// back is no oversight there.
///
/// Such an order never goes both ways, and only it and the counter speak of its objects.
fn counters(relaxation: &Relaxation, budget: &mut Budget) -> Result<Vec<PredicateId>, Stop> {
    let model = relaxation.model;
    let mut mentions = index_vec![0; model.objects.len()];
    for id in model.predicates.indices() {
        for &object in relaxation.atoms(id).flatten().unique() {
            budget.tick(50)?;
            mentions[object] += 1;
        }
    }
    let is_counter = |&id: &PredicateId| {
        let is_step = |tuple: &[ObjectId]| {
            matches!(*tuple, [a, b] if mentions[a].max(mentions[b]) <= 2
                && !relaxation.may_hold(id, &[b, a]))
        };
        let mut tuples = model.init[id].iter();
        relaxation.writes[id].is_empty() && tuples.len() > 1 && tuples.all(is_step)
    };
    Ok(model.predicates.indices().filter(is_counter).collect())
}

/// `None` if the numbers grow too long on the way.
fn starting_after(
    model: &Model,
    steps: &[Step],
    budget: &mut Budget,
) -> Result<Option<Model>, Stop> {
    let mut walker = Walker::new(model, budget)?;
    for step in steps {
        if walker.apply(step, budget)?.is_err() {
            return Ok(None);
        }
    }
    Ok(Some(walker.remainder()))
}

/// The precondition of `step`, as a goal.
pub fn precondition(model: &Model, step: &Step) -> Goal {
    let action = &model.actions[step.action];
    let mut condition = action.precondition.clone();
    let parameters = action.variables.indices().take(action.arity).collect_vec();
    condition.substitute(&parameters, &step.arguments);
    Goal { variables: action.variables.clone(), condition }
}
