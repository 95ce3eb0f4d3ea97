//! Walks over conditions, effects and expressions: in the order written, and outer parts first.

use std::slice::from_ref;

use crate::*;

impl Model {
    /// Every precondition, preference, effect condition, rule body, goal and constraint operand.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let parts = self.constraints.iter().flat_map(|constraint| &constraint.parts);
        (self.actions.iter().flat_map(Action::conditions))
            .chain(self.rules.iter().map(|rule| &rule.body))
            .chain([&self.goal.condition])
            .chain(parts.flat_map(|part| part.modality.operands()))
    }

    /// The effects of every action, at any depth.
    pub fn effects(&self) -> impl Iterator<Item = &Effect> {
        self.actions.iter().flat_map(Action::all_effects)
    }
}

impl Action {
    /// Its precondition, its preferences and the conditions of its effects.
    pub fn conditions(&self) -> impl Iterator<Item = &Condition> {
        let guards = self.all_effects().filter_map(|effect| match effect {
            Effect::When(condition, _) => Some(condition),
            _ => None,
        });
        let preferences = self.preferences.iter().map(|preference| &preference.condition);
        [&self.precondition].into_iter().chain(preferences).chain(guards)
    }

    /// Its effects at any depth.
    pub fn all_effects(&self) -> impl Iterator<Item = &Effect> {
        preorder(&self.effects, |effect| {
            let (inner, alternatives): (&[_], &[_]) = match effect {
                Effect::When(_, inner) | Effect::Forall(_, inner) => (inner, &[]),
                Effect::Choice(alternatives, _) => (&[], alternatives),
                _ => (&[], &[]),
            };
            alternatives.iter().map(|one| &one.effects[..]).chain([inner])
        })
    }

    /// Replaces each effect that holds no others by what `replace` appends for it.
    pub fn rewrite_effects(&mut self, mut replace: impl FnMut(Effect, &mut Vec<Effect>)) {
        rewrite(&mut self.effects, &mut replace);
    }
}

impl Condition {
    /// Itself and every condition within it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        preorder(from_ref(self), |part| match &part.formula {
            Formula::Atom(_) | Formula::Equal(..) | Formula::Compare(..) => [&[][..], &[]],
            Formula::Not(inner) | Formula::Exists(_, inner) | Formula::Forall(_, inner) => {
                [from_ref(&**inner), &[]]
            }
            Formula::And(parts) | Formula::Or(parts) => [&parts[..], &[]],
            Formula::Imply(premise, conclusion) => [from_ref(&**premise), from_ref(&**conclusion)],
        })
    }

    /// The parts of a conjunction, however it is nested. Any other condition is its only conjunct.
    pub fn conjuncts(&self) -> impl Iterator<Item = &Self> {
        fn inner(part: &Condition) -> Option<&[Condition]> {
            if let Formula::And(parts) = &part.formula { Some(parts) } else { None }
        }
        preorder(from_ref(self), inner).filter(|part| inner(part).is_none())
    }

    /// The atom that it is, if it is one.
    pub fn atom(&self) -> Option<&Atom> {
        if let Formula::Atom(atom) = &self.formula { Some(atom) } else { None }
    }

    /// The two sides if it is a comparison, and otherwise none.
    pub fn sides(&self) -> &[Expression] {
        if let Formula::Compare(_, sides) = &self.formula { &sides[..] } else { &[] }
    }

    /// Puts `objects` in place of `variables`, which must be free.
    pub fn substitute(&mut self, variables: &[VariableId], objects: &[ObjectId]) {
        self.replace_variables(&|id| {
            let place = variables.iter().position(|&other| other == id);
            place.map_or(Term::Variable(id), |place| Term::Object(objects[place]))
        });
    }

    /// Replaces every variable. A quantified one must remain a variable.
    pub fn replace_variables(&mut self, new: &impl Fn(VariableId) -> Term) {
        let replace = |term: &mut Term| *term = term.variable().map_or(*term, new);
        let within = |part: &mut Self| part.replace_variables(new);
        match &mut self.formula {
            Formula::Atom(atom) => atom.terms.iter_mut().for_each(replace),
            Formula::Equal(a, b) => [a, b].into_iter().for_each(replace),
            Formula::Not(inner) => within(inner),
            Formula::And(parts) | Formula::Or(parts) => parts.iter_mut().for_each(within),
            Formula::Imply(a, b) => [&mut **a, b].into_iter().for_each(within),
            Formula::Exists(bound, body) | Formula::Forall(bound, body) => {
                bound.iter_mut().for_each(|id| *id = new(*id).variable().expect("it is bound"));
                within(body);
            }
            Formula::Compare(_, sides) => {
                let mut pending: Vec<_> = sides.iter_mut().collect();
                while let Some(expression) = pending.pop() {
                    match expression {
                        Expression::Function(_, terms, _) => terms.iter_mut().for_each(replace),
                        Expression::Binary(_, left, right) => pending.extend([&mut **left, right]),
                        _ => {}
                    }
                }
            }
        }
    }
}

impl Expression {
    /// Itself and every expression within it.
    pub fn parts(&self) -> impl Iterator<Item = &Self> {
        preorder(from_ref(self), |part| match part {
            Self::Binary(_, left, right) => [from_ref(&**left), from_ref(&**right)],
            _ => [&[][..], &[]],
        })
    }

    /// The parts that hold no others.
    pub fn leaves(&self) -> impl Iterator<Item = &Self> {
        self.parts().filter(|part| !matches!(part, Self::Binary(..)))
    }

    /// The functions that it reads, with repeats.
    pub fn functions(&self) -> impl Iterator<Item = FunctionId> {
        self.parts().filter_map(|part| match *part {
            Self::Function(function, ..) => Some(function),
            _ => None,
        })
    }
}

impl Modality {
    /// Its condition, and the second one if it has two.
    pub fn split(&self) -> (&Condition, Option<&Condition>) {
        use Modality::*;
        match self {
            AtEnd(only) | Always(only) | Sometime(only) | AtMostOnce(only) => (only, None),
            SometimeBefore(first, second) | SometimeAfter(first, second) => (first, Some(second)),
        }
    }

    pub fn operands(&self) -> impl Iterator<Item = &Condition> {
        let (first, second) = self.split();
        [first].into_iter().chain(second)
    }

    pub fn operands_mut(&mut self) -> impl Iterator<Item = &mut Condition> {
        use Modality::*;
        let (first, second) = match self {
            AtEnd(only) | Always(only) | Sometime(only) | AtMostOnce(only) => (only, None),
            SometimeBefore(first, second) | SometimeAfter(first, second) => (first, Some(second)),
        };
        [first].into_iter().chain(second)
    }
}

/// The nodes of a forest, where `below` gives the lists of a node's children. The memory taken
/// does not grow with the length of a list.
fn preorder<'a, T, L>(mut rest: &'a [T], below: impl Fn(&'a T) -> L) -> impl Iterator<Item = &'a T>
where
    L: IntoIterator<Item = &'a [T], IntoIter: DoubleEndedIterator>,
{
    let mut later = Vec::new();
    std::iter::from_fn(move || {
        let node = rest.split_off_first().or_else(|| {
            rest = later.pop()?;
            rest.split_off_first()
        })?;
        for list in below(node).into_iter().rev().filter(|list| !list.is_empty()) {
            later.extend(Some(std::mem::replace(&mut rest, list)).filter(|old| !old.is_empty()));
        }
        Some(node)
    })
}

fn rewrite(list: &mut Vec<Effect>, replace: &mut impl FnMut(Effect, &mut Vec<Effect>)) {
    for mut effect in std::mem::take(list) {
        match &mut effect {
            Effect::When(_, inner) | Effect::Forall(_, inner) => rewrite(inner, replace),
            Effect::Choice(alternatives, _) => {
                alternatives.iter_mut().for_each(|one| rewrite(&mut one.effects, replace));
            }
            _ => {
                replace(effect, list);
                continue;
            }
        }
        list.push(effect);
    }
}
