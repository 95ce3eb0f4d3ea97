//! Conditions in the form that queries are planned from.
//!
//! Each quantifier has variables of its own, so "exists" is just a conjunction that hides some
//! variables, and "for all" is "there is no counterexample".

use shakey_pddl::{Atom, Comparator, Condition, Expression, Formula, Term, VariableId};

/// A formula with its free variables.
#[derive(Clone)]
pub struct Node<'m> {
    pub kind: Kind<'m>,
    pub free: Vec<VariableId>,
}

#[derive(Clone)]
pub enum Kind<'m> {
    Atom(&'m Atom),
    Equal(Term, Term),
    Compare(Comparator, &'m [Expression; 2]),
    /// The variable stands for an object of its type.
    Typed(VariableId),
    Not(Box<Node<'m>>),
    And(Vec<Node<'m>>),
    Or(Vec<Node<'m>>),
}

impl<'m> Node<'m> {
    /// `condition`, or its negation, with negations pushed inwards so that atoms can be looked up.
    pub fn new(condition: &'m Condition, positive: bool) -> Self {
        let signed = |node: Self, keep: bool| if keep { node } else { node.negated() };
        let join =
            |all: bool, parts| Self::of(if all { Kind::And(parts) } else { Kind::Or(parts) });
        let each = |parts: &'m [Condition]| parts.iter().map(|c| Self::new(c, positive)).collect();
        match &condition.formula {
            Formula::Atom(atom) => signed(Self::of(Kind::Atom(atom)), positive),
            Formula::Equal(a, b) => signed(Self::of(Kind::Equal(*a, *b)), positive),
            Formula::Not(inner) => Self::new(inner, !positive),
            Formula::And(parts) => join(positive, each(parts)),
            Formula::Or(parts) => join(!positive, each(parts)),
            Formula::Imply(premise, conclusion) => join(
                !positive,
                vec![Self::new(premise, !positive), Self::new(conclusion, positive)],
            ),
            Formula::Exists(variables, body) => {
                signed(Self::new(body, true).exists(variables), positive)
            }
            Formula::Forall(variables, body) => {
                signed(Self::new(body, false).exists(variables), !positive)
            }
            Formula::Compare(comparator, sides) => {
                signed(Self::of(Kind::Compare(*comparator, sides)), positive)
            }
        }
    }

    pub fn of(kind: Kind<'m>) -> Self {
        let mut free: Vec<_> = match &kind {
            Kind::Atom(atom) => variables(&atom.terms).collect(),
            Kind::Equal(a, b) => variables(&[*a, *b]).collect(),
            Kind::Compare(_, sides) => {
                let terms = sides.iter().flat_map(Expression::leaves).map(|leaf| match leaf {
                    Expression::Function(_, terms, _) => &terms[..],
                    _ => &[],
                });
                terms.flat_map(variables).collect()
            }
            Kind::Typed(variable) => vec![*variable],
            Kind::Not(inner) => inner.free.clone(),
            Kind::And(parts) | Kind::Or(parts) => {
                parts.iter().flat_map(|part| &part.free).copied().collect()
            }
        };
        free.sort_unstable();
        free.dedup();
        Self { kind, free }
    }

    /// A formula whose answers give a value to each of `variables`, even to those it ignores.
    pub fn over(self, variables: impl IntoIterator<Item = VariableId>) -> Self {
        let typed = variables.into_iter().map(|variable| Self::of(Kind::Typed(variable)));
        Self::of(Kind::And(std::iter::once(self).chain(typed).collect()))
    }

    /// Calls `visit` on every atom.
    pub fn atoms(&self, visit: &mut impl FnMut(&'m Atom)) {
        match &self.kind {
            Kind::Atom(atom) => visit(atom),
            Kind::Equal(..) | Kind::Compare(..) | Kind::Typed(_) => {}
            Kind::Not(inner) => inner.atoms(visit),
            Kind::And(parts) | Kind::Or(parts) => parts.iter().for_each(|part| part.atoms(visit)),
        }
    }

    /// Whether it reads any number.
    pub fn compares(&self) -> bool {
        match &self.kind {
            Kind::Compare(..) => true,
            Kind::Atom(_) | Kind::Equal(..) | Kind::Typed(_) => false,
            Kind::Not(inner) => inner.compares(),
            Kind::And(parts) | Kind::Or(parts) => parts.iter().any(Self::compares),
        }
    }

    fn negated(self) -> Self {
        Self::of(Kind::Not(Box::new(self)))
    }

    fn exists(self, variables: &[VariableId]) -> Self {
        let mut node = self.over(variables.iter().copied());
        node.free.retain(|variable| !variables.contains(variable));
        node
    }
}

fn variables(terms: &[Term]) -> impl Iterator<Item = VariableId> {
    terms.iter().filter_map(|term| term.variable())
}
