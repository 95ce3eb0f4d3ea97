//! Walks over conditions and effects.

use index_vec::{IndexVec, index_vec};
use shakey_pddl::{
    Action, ActionId, Arithmetic, Atom, Comparator, Condition, Effect, Expression, Formula,
    FunctionId, Model, Number, ObjectId, PredicateId, Span, Term, Update, VariableId,
};
pub use shakey_validate::effects;

/// The action of an effect, and the quantifiers and conditions around it. Any alternative of a
/// choice may happen, so choices leave no trace here.
#[derive(Clone)]
pub struct Site<'m> {
    pub action: ActionId,
    pub quantified: Vec<VariableId>,
    pub conditions: Vec<&'m Condition>,
}

/// An add or a delete.
#[derive(Clone)]
pub struct Write<'m> {
    pub site: Site<'m>,
    pub atom: &'m Atom,
    pub adds: bool,
}

/// A function value that something reads.
#[derive(Clone, Copy)]
pub struct Lookup<'m> {
    pub function: FunctionId,
    pub terms: &'m [Term],
    pub span: Span,
}

impl<'m> Lookup<'m> {
    pub fn of(leaf: &'m Expression) -> Option<Self> {
        let &Expression::Function(function, ref terms, span) = leaf else { return None };
        Some(Self { function, terms, span })
    }
}

/// The effects on each predicate.
pub fn writes(model: &Model) -> IndexVec<PredicateId, Vec<Write<'_>>> {
    let mut writes = index_vec![Vec::new(); model.predicates.len()];
    each_site(model, |site, effect| {
        if let Effect::Add(atom) | Effect::Delete(atom) = effect {
            let adds = matches!(effect, Effect::Add(_));
            writes[atom.predicate].push(Write { site, atom, adds });
        }
    });
    writes
}

/// The effects on each function.
pub fn updates(model: &Model) -> IndexVec<FunctionId, Vec<(Site<'_>, &Update)>> {
    let mut updates = index_vec![Vec::new(); model.functions.len()];
    each_site(model, |site, effect| {
        if let Effect::Update(update) = effect {
            updates[update.function].push((site, &**update));
        }
    });
    updates
}

fn each_site<'m>(model: &'m Model, mut visit: impl FnMut(Site<'m>, &'m Effect)) {
    for (action, schema) in model.actions.iter_enumerated() {
        let site = Site { action, quantified: Vec::new(), conditions: Vec::new() };
        let mut pending = vec![(&schema.effects, site)];
        while let Some((effects, site)) = pending.pop() {
            for effect in effects {
                let mut site = site.clone();
                match effect {
                    Effect::When(condition, inner) => {
                        site.conditions.push(condition);
                        pending.push((inner, site));
                    }
                    Effect::Forall(variables, inner) => {
                        site.quantified.extend(variables);
                        pending.push((inner, site));
                    }
                    Effect::Choice(alternatives, _) => {
                        pending.extend(alternatives.iter().map(|it| (&it.effects, site.clone())));
                    }
                    _ => visit(site, effect),
                }
            }
        }
    }
}

/// The function values that every step of `action` reads in its effects.
pub fn lookups(action: &Action) -> Vec<Lookup<'_>> {
    let mut found = Vec::new();
    for effect in &action.effects {
        found.extend(amount(effect).into_iter().flat_map(|(amount, _)| lookups_in(amount)));
        if let Effect::Update(update) = effect
            && update.operator.is_some()
        {
            found.push(Lookup {
                function: update.function,
                terms: &update.terms,
                span: update.span,
            });
        }
    }
    found
}

pub fn lookups_in(expression: &Expression) -> impl Iterator<Item = Lookup<'_>> {
    shakey_validate::leaves(expression).filter_map(Lookup::of)
}

/// For each division that every step of `action` makes, the comparison of its divisor with zero.
pub fn zero_divisors(action: &Action) -> Vec<Condition> {
    let mut found = Vec::new();
    for effect in &action.effects {
        let Some((amount, span)) = amount(effect) else { continue };
        let scales =
            matches!(effect, Effect::Update(it) if it.operator == Some(Arithmetic::Divide));
        let mut pending = vec![(amount, scales)];
        while let Some((expression, is_divisor)) = pending.pop() {
            if is_divisor {
                let sides = [expression.clone(), Expression::Number(Number::ZERO)].into();
                found.push(Condition { formula: Formula::Compare(Comparator::Equal, sides), span });
            }
            if let Expression::Binary(operator, left, right) = expression {
                pending.extend([(&**left, false), (right, *operator == Arithmetic::Divide)]);
            }
        }
    }
    found
}

/// What a cost or an update computes, and its place.
pub fn amount(effect: &Effect) -> Option<(&Expression, Span)> {
    match effect {
        Effect::Cost(amount, span) => Some((amount, *span)),
        Effect::Update(update) => Some((&update.amount, update.span)),
        _ => None,
    }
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

/// Visits each atom, equality and comparison, saying whether it occurs positively.
pub fn leaves<'m>(
    condition: &'m Condition,
    positive: bool,
    visit: &mut impl FnMut(&'m Formula, bool),
) {
    match &condition.formula {
        leaf @ (Formula::Atom(_) | Formula::Equal(..) | Formula::Compare(..)) => {
            visit(leaf, positive)
        }
        Formula::Not(inner) => leaves(inner, !positive, visit),
        Formula::And(parts) | Formula::Or(parts) => {
            parts.iter().for_each(|part| leaves(part, positive, visit));
        }
        Formula::Imply(premise, conclusion) => {
            leaves(premise, !positive, visit);
            leaves(conclusion, positive, visit);
        }
        Formula::Exists(_, body) | Formula::Forall(_, body) => leaves(body, positive, visit),
    }
}

/// Every argument in `condition`.
pub fn terms(condition: &Condition) -> Vec<Term> {
    let mut terms = Vec::new();
    leaves(condition, true, &mut |leaf, _| match leaf {
        Formula::Atom(atom) => terms.extend(&atom.terms),
        Formula::Equal(a, b) => terms.extend([a, b]),
        Formula::Compare(_, sides) => {
            terms.extend(sides.iter().flat_map(lookups_in).flat_map(|it| it.terms))
        }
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
