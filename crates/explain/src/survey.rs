//! Walks over conditions and effects.

use index_vec::{IndexVec, index_vec};
use shakey_pddl::{
    Action, ActionId, Atom, Condition, Effect, Expression, Formula, FunctionId, Model, ObjectId,
    PredicateId, Span, Term, VariableId,
};

/// An add or a delete, with the quantifiers and conditions around it.
#[derive(Clone)]
pub struct Write<'m> {
    pub action: ActionId,
    pub atom: &'m Atom,
    pub adds: bool,
    pub quantified: Vec<VariableId>,
    pub conditions: Vec<&'m Condition>,
}

/// A function value that an action's cost always reads.
#[derive(Clone, Copy)]
pub struct Lookup<'m> {
    pub function: FunctionId,
    pub terms: &'m [Term],
    pub span: Span,
}

/// The effects on each predicate.
pub fn writes(model: &Model) -> IndexVec<PredicateId, Vec<Write<'_>>> {
    let mut writes = index_vec![Vec::new(); model.predicates.len()];
    for (action, schema) in model.actions.iter_enumerated() {
        let mut pending = vec![(&schema.effects, Vec::new(), Vec::new())];
        while let Some((effects, quantified, conditions)) = pending.pop() {
            for effect in effects {
                let (mut quantified, mut conditions) = (quantified.clone(), conditions.clone());
                match effect {
                    Effect::Add(atom) | Effect::Delete(atom) => {
                        let adds = matches!(effect, Effect::Add(_));
                        writes[atom.predicate].push(Write {
                            action,
                            atom,
                            adds,
                            quantified,
                            conditions,
                        });
                    }
                    Effect::When(condition, inner) => {
                        conditions.push(condition);
                        pending.push((inner, quantified, conditions));
                    }
                    Effect::Forall(variables, inner) => {
                        quantified.extend(variables);
                        pending.push((inner, quantified, conditions));
                    }
                    Effect::Cost(..) => {}
                    &Effect::Update(_) | &Effect::Choice(_, _) => todo!(),
                }
            }
        }
    }
    writes
}

/// Every effect of `action`, at any depth.
pub fn effects(action: &Action) -> Vec<&Effect> {
    let mut all: Vec<_> = action.effects.iter().collect();
    let mut next = 0;
    while let Some(&effect) = all.get(next) {
        if let Effect::When(_, inner) | Effect::Forall(_, inner) = effect {
            all.extend(inner);
        }
        next += 1;
    }
    all
}

/// The function values that the costs among `effects` read.
pub fn lookups<'m>(effects: impl IntoIterator<Item = &'m Effect>) -> Vec<Lookup<'m>> {
    let amount =
        |effect: &'m Effect| if let Effect::Cost(amount, _) = effect { Some(amount) } else { None };
    let (mut pending, mut found): (Vec<_>, _) =
        (effects.into_iter().filter_map(amount).collect(), Vec::new());
    while let Some(expression) = pending.pop() {
        match expression {
            Expression::Number(_) => {}
            &Expression::Function(function, ref terms, span) => {
                found.push(Lookup { function, terms, span })
            }
            Expression::Binary(_, left, right) => pending.extend([&**left, &**right]),
            &Expression::TotalCost | &Expression::TotalTime | &Expression::IsViolated(_) => todo!(),
        }
    }
    found
}

/// The parts of a conjunction, however it is nested.
pub fn conjuncts(condition: &Condition) -> Vec<&Condition> {
    each_conjunct(condition).collect()
}

fn each_conjunct(condition: &Condition) -> impl Iterator<Item = &Condition> {
    let mut pending = vec![std::slice::from_ref(condition).iter()];
    std::iter::from_fn(move || {
        loop {
            match pending.last_mut()?.next() {
                Some(Condition { formula: Formula::And(inner), .. }) => pending.push(inner.iter()),
                Some(part) => return Some(part),
                None => drop(pending.pop()),
            }
        }
    })
}

/// The atoms among the conjuncts of `condition`.
pub fn required(condition: &Condition) -> impl Iterator<Item = &Atom> {
    each_conjunct(condition).filter_map(|part| match &part.formula {
        Formula::Atom(atom) => Some(atom),
        _ => None,
    })
}

/// Visits each atom and equality, saying whether it occurs positively.
pub fn leaves<'m>(
    condition: &'m Condition,
    positive: bool,
    visit: &mut impl FnMut(&'m Formula, bool),
) {
    match &condition.formula {
        leaf @ (Formula::Atom(_) | Formula::Equal(..)) => visit(leaf, positive),
        Formula::Not(inner) => leaves(inner, !positive, visit),
        Formula::And(parts) | Formula::Or(parts) => {
            parts.iter().for_each(|part| leaves(part, positive, visit));
        }
        Formula::Imply(premise, conclusion) => {
            leaves(premise, !positive, visit);
            leaves(conclusion, positive, visit);
        }
        Formula::Exists(_, body) | Formula::Forall(_, body) => leaves(body, positive, visit),
        &Formula::Compare(_, _) => todo!(),
    }
}

/// Every argument in `condition`.
pub fn terms(condition: &Condition) -> Vec<Term> {
    let mut terms = Vec::new();
    leaves(condition, true, &mut |leaf, _| match leaf {
        Formula::Atom(atom) => terms.extend(&atom.terms),
        Formula::Equal(a, b) => terms.extend([a, b]),
        _ => {}
    });
    terms
}

/// `terms` with `values` for the variables, which must all have one.
pub fn ground(terms: &[Term], values: &[Option<ObjectId>]) -> Vec<ObjectId> {
    let object = |term: &Term| match *term {
        Term::Variable(id) => values[id.index()].expect("the variable is bound"),
        Term::Object(object) => object,
    };
    terms.iter().map(object).collect()
}
