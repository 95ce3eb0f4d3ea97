//! Rewrites a model with uncertain effects as a classical one (Yoon, Fern and Givan 2007).
//!
//! An action with few outcomes becomes one action for each. Independent choices are not multiplied
//! out, and those under `forall` cannot be. They become effects that depend on *coins*: new atoms,
//! which actions of their own set and clear. A choice among n alternatives has n - 1 coins, and the
//! first of them that holds picks its alternative.

mod numbers;

use shakey_ground::GroundError;
use shakey_pddl::*;

pub use numbers::{Unsupported, heeds, without_fluents};

/// Independent choices are multiplied out into at most this many actions.
const MAX_PRODUCT: usize = 16;

/// The all-outcomes determinisation, in which the planner chooses how each action turns out.
pub struct Determinised {
    /// Its types, objects and predicates keep their ids.
    pub model: Model,
    /// What each of its actions stands for. The outcomes of one action are consecutive.
    pub origins: Vec<Origin>,
    /// For each predicate that was added, the probability that its atoms hold.
    pub coins: Vec<f64>,
}

/// What an action of the determinisation stands for.
#[derive(Clone, Copy, Debug)]
pub struct Origin {
    pub action: ActionId,
    /// That of the outcome, those of a `oneof` being equally likely. `None` if it turns a coin.
    pub probability: Option<f64>,
}

/// The place of the first `oneof` or `probabilistic` effect, if there is one.
pub fn first_choice(model: &Model) -> Option<Span> {
    choices(model).next().map(|(_, span)| span)
}

/// Whether some effect is `probabilistic`.
pub fn is_probabilistic(model: &Model) -> bool {
    choices(model).any(|(among, _)| among.iter().any(|one| one.probability.is_some()))
}

fn choices(model: &Model) -> impl Iterator<Item = (&[Alternative], Span)> {
    model.effects().filter_map(|effect| match effect {
        Effect::Choice(alternatives, span) => Some((&alternatives[..], *span)),
        _ => None,
    })
}

/// The determinisation in which each choice turns out in its likeliest way, or else in its first.
pub fn most_likely(mut model: Model) -> Model {
    fn settle(effects: Vec<Effect>) -> Vec<Effect> {
        let settle_one = |effect| match effect {
            Effect::When(condition, inner) => vec![Effect::When(condition, settle(inner))],
            Effect::Forall(variables, inner) => vec![Effect::Forall(variables, settle(inner))],
            Effect::Choice(among, _) => {
                let likeliest = among.into_iter().rev().max_by_key(|one| one.probability);
                settle(likeliest.map_or(Vec::new(), |one| one.effects))
            }
            certain => vec![certain],
        };
        effects.into_iter().flat_map(settle_one).collect()
    }
    for action in &mut model.actions {
        action.effects = settle(std::mem::take(&mut action.effects));
    }
    model
}

/// The determinisation that keeps every outcome.
pub fn all_outcomes(mut model: Model) -> Determinised {
    let actions = std::mem::take(&mut model.actions);
    let mut result = Determinised { model, origins: Vec::new(), coins: Vec::new() };
    for (id, action) in actions.iter_enumerated() {
        let alternatives =
            |effect: &Effect| if let Effect::Choice(among, _) = effect { among.len() } else { 0 };
        let written: usize = action.all_effects().map(alternatives).sum();
        let multiply = product(&action.effects) <= MAX_PRODUCT.max(written);
        let mut splitter = Splitter { result: &mut result, id, action, bound: Vec::new() };
        let outcomes = splitter.outcomes(&action.effects, multiply);
        let is_certain = outcomes.len() == 1;
        // An action applies only if the costs of all its outcomes are defined.
        let demands = if written == 0 { Vec::new() } else { numbers::demands(&action.effects) };
        for ((probability, mut effects), number) in outcomes.into_iter().zip(1..) {
            effects.extend(demands.iter().cloned());
            let name = match is_certain {
                true => action.name.clone(),
                false => format!("{}_outcome-{number}", action.name),
            };
            result.model.actions.push(Action { name, effects, ..action.clone() });
            result.origins.push(Origin { action: id, probability: Some(probability) });
        }
    }
    result
}

/// An error about the determinisation, as one about the action that the user wrote.
pub fn blame(mut error: GroundError, origins: &[Origin]) -> GroundError {
    if let GroundError::Explodes { action } | GroundError::CostOutOfRange { action } = &mut error {
        *action = origins[action.index()].action;
    }
    error
}

/// The number of outcomes, without the choices under `forall`.
fn product(effects: &[Effect]) -> usize {
    let factor = |effect: &Effect| match effect {
        Effect::When(_, inner) => product(inner),
        Effect::Choice(among, _) => {
            among.iter().map(|one| product(&one.effects)).fold(0, usize::saturating_add)
        }
        _ => 1,
    };
    effects.iter().map(factor).fold(1, usize::saturating_mul)
}

/// Effects without a choice, after their probability.
type Outcome = (f64, Vec<Effect>);

struct Splitter<'a> {
    result: &'a mut Determinised,
    id: ActionId,
    action: &'a Action,
    /// The variables of the quantifiers around the current effect.
    bound: Vec<VariableId>,
}

impl Splitter<'_> {
    /// Unless choices may `multiply`, there is one outcome, which reads coins.
    fn outcomes(&mut self, effects: &[Effect], multiply: bool) -> Vec<Outcome> {
        let mut joint = vec![(1.0, Vec::new())];
        for effect in effects {
            let own = self.split(effect, multiply);
            if let [(_, certain)] = &own[..] {
                joint.iter_mut().for_each(|(_, before)| before.extend_from_slice(certain));
                continue;
            }
            let pairs = joint.iter().flat_map(|a| own.iter().map(move |b| (a, b)));
            joint = pairs.map(|((p, a), (q, b))| (p * q, [&a[..], b].concat())).collect();
        }
        joint
    }

    fn split(&mut self, effect: &Effect, multiply: bool) -> Vec<Outcome> {
        match effect {
            Effect::When(condition, inner) => {
                let guard = |(p, inner)| (p, vec![Effect::When(condition.clone(), inner)]);
                self.outcomes(inner, multiply).into_iter().map(guard).collect()
            }
            Effect::Forall(variables, inner) => {
                self.bound.extend(variables);
                let (_, inner) = self.outcomes(inner, false).remove(0);
                self.bound.truncate(self.bound.len() - variables.len());
                vec![(1.0, vec![Effect::Forall(variables.clone(), inner)])]
            }
            Effect::Choice(among, _) if multiply => {
                let mut all = Vec::new();
                for (one, p) in among.iter().zip(probabilities(among)) {
                    let own = self.outcomes(&one.effects, true);
                    all.extend(own.into_iter().map(|(q, effects)| (p * q, effects)));
                }
                all
            }
            Effect::Choice(among, span) => vec![(1.0, self.toss(among, *span))],
            certain => vec![(1.0, vec![certain.clone()])],
        }
    }

    /// A choice as effects that depend on new coins.
    fn toss(&mut self, among: &[Alternative], span: Span) -> Vec<Effect> {
        let at = |formula| Condition { formula, span };
        let probabilities: Vec<_> = probabilities(among).collect();
        let (mut effects, mut passed) = (Vec::new(), Vec::new());
        for (number, one) in among.iter().enumerate() {
            let mut conditions = passed.clone();
            if number + 1 < among.len() {
                let left: f64 = probabilities[number..].iter().sum();
                let coin = at(Formula::Atom(self.coin(probabilities[number] / left, span)));
                passed.push(at(Formula::Not(Box::new(coin.clone()))));
                conditions.push(coin);
            }
            let (_, inner) = self.outcomes(&one.effects, false).remove(0);
            effects.push(Effect::When(at(Formula::And(conditions)), inner));
        }
        effects
    }

    /// A new coin for each binding of the quantifiers, with the actions that turn it.
    fn coin(&mut self, probability: f64, span: Span) -> Atom {
        let Determinised { model, origins, coins } = self.result;
        coins.push(probability);
        let name = format!("{}_coin-{}", self.action.name, coins.len());
        let parameters: Vec<_> =
            self.bound.iter().map(|&variable| self.action.variables[variable].clone()).collect();
        let predicate = model.add_predicate(name.clone(), parameters.clone(), span);
        let terms = (0..parameters.len()).map(VariableId::new).map(Term::Variable).collect();
        let atom = Atom { predicate, terms, span };
        for (verb, effect) in [("set", Effect::Add(atom.clone())), ("clear", Effect::Delete(atom))]
        {
            model.actions.push(Action {
                name: format!("{verb}_{name}"),
                arity: parameters.len(),
                variables: parameters.iter().cloned().collect(),
                precondition: Condition { formula: Formula::And(Vec::new()), span },
                preferences: Vec::new(),
                effects: vec![effect],
                span,
            });
            origins.push(Origin { action: self.id, probability: None });
        }
        Atom { predicate, terms: self.bound.iter().copied().map(Term::Variable).collect(), span }
    }
}

fn probabilities(among: &[Alternative]) -> impl Iterator<Item = f64> {
    among.iter().map(|one| one.probability.map_or(1.0 / among.len() as f64, Number::to_f64))
}
