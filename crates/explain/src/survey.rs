//! What the actions of a model write, and which numbers they read.

use index_vec::{IndexVec, index_vec};
use shakey_pddl::{
    Action, ActionId, Arithmetic, Atom, Comparator, Condition, Effect, Expression, Formula,
    FunctionId, Model, Number, ObjectId, PredicateId, Span, Term, Update, VariableId,
};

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
pub type Updates<'m> = IndexVec<FunctionId, Vec<(Site<'m>, &'m Update)>>;

pub fn updates(model: &Model) -> Updates<'_> {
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
    expression.parts().filter_map(Lookup::of)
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
                found.push(is_zero(expression.clone(), span));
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

/// The atoms among the conjuncts of `condition`.
pub fn required(condition: &Condition) -> impl Iterator<Item = &Atom> {
    condition.conjuncts().filter_map(Condition::atom)
}

/// Every argument in `condition`.
pub fn terms(condition: &Condition) -> Vec<Term> {
    let mut terms = Vec::new();
    for part in condition.parts() {
        match &part.formula {
            Formula::Atom(atom) => terms.extend(atom.terms.iter()),
            Formula::Equal(a, b) => terms.extend([a, b]),
            _ => terms.extend(part.sides().iter().flat_map(lookups_in).flat_map(|it| it.terms)),
        }
    }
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

/// The conjunction of `parts`.
pub fn all(parts: Vec<Condition>, span: Span) -> Condition {
    Condition { formula: Formula::And(parts), span }
}

/// The condition that `value` is 0.
pub fn is_zero(value: Expression, span: Span) -> Condition {
    let sides = [value, Expression::Number(Number::ZERO)].into();
    Condition { formula: Formula::Compare(Comparator::Equal, sides), span }
}
