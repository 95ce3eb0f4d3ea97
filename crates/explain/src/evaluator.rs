//! Finds the needs of a condition.

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Condition, Formula, ObjectId, Span, Term, VariableId, Variables};

use crate::comparison::Comparison;
use crate::need::{Need, Needs, weight};
use crate::relaxation::Relaxation;
use crate::survey::{ground, lookups_in};

/// Evaluates the conditions of one schema in a relaxation.
pub struct Evaluator<'a> {
    pub relaxation: &'a Relaxation<'a>,
    pub variables: &'a Variables,
    /// The value, if any, of each variable.
    pub values: Vec<Option<ObjectId>>,
    pub budget: &'a mut Budget,
}

impl<'a> Evaluator<'a> {
    pub fn new(
        relaxation: &'a Relaxation,
        variables: &'a Variables,
        budget: &'a mut Budget,
    ) -> Self {
        Self { relaxation, variables, values: vec![None; variables.len()], budget }
    }

    /// The fewest needs that keep `condition` from ever having the value `wanted`.
    pub fn needs(&mut self, condition: &Condition, wanted: bool) -> Result<Needs, Stop> {
        self.budget.tick(60)?;
        let span = condition.span;
        let unless = |met: bool, need| Ok(if met { Vec::new() } else { vec![(need, span)] });
        let mut each = |every, parts: &[Condition]| {
            combine(every, (Need::Nothing, span), parts.iter().map(|part| self.needs(part, wanted)))
        };
        match &condition.formula {
            Formula::Atom(atom) => {
                let need = Need::Literal(atom.predicate, ground(&atom.terms, &self.values), wanted);
                unless(need.may_be_met(self.relaxation), need)
            }
            Formula::Equal(a, b) => {
                let objects = ground(&[*a, *b], &self.values);
                unless(
                    (objects[0] == objects[1]) == wanted,
                    Need::Equal(objects[0], objects[1], wanted),
                )
            }
            Formula::Not(inner) => self.needs(inner, !wanted),
            Formula::And(parts) => each(wanted, parts),
            Formula::Or(parts) => each(!wanted, parts),
            Formula::Imply(premise, conclusion) => {
                let sides = [(conclusion, wanted), (premise, !wanted)].into_iter();
                combine(
                    !wanted,
                    (Need::Nothing, span),
                    sides.map(|(side, wanted)| self.needs(side, wanted)),
                )
            }
            Formula::Exists(ids, body) => self.quantified(!wanted, ids, body, wanted),
            Formula::Forall(ids, body) => self.quantified(wanted, ids, body, wanted),
            Formula::Compare(_, sides) => {
                let lookups = sides.iter().flat_map(lookups_in).filter(|_| wanted);
                let values = lookups
                    .map(|it| (Need::Value(it.function, ground(it.terms, &self.values)), it.span));
                let missing =
                    values.filter(|(need, _)| !need.may_be_met(self.relaxation)).collect_vec();
                Ok([missing, self.comparison(condition, wanted)?].concat())
            }
        }
    }

    fn comparison(&mut self, condition: &Condition, wanted: bool) -> Result<Needs, Stop> {
        self.budget.tick(1000)?;
        let mut instance = condition.clone();
        instance
            .replace_variables(&|id| Term::Object(self.values[id.index()].expect("it is bound")));
        let comparison = Comparison::new(self.relaxation.model, instance, wanted);
        let unmet = comparison.filter(|it| !it.may_be_met(self.relaxation));
        Ok(Vec::from_iter(unmet.map(|it| (Need::Compare(it), condition.span))))
    }

    fn quantified(
        &mut self,
        every: bool,
        ids: &[VariableId],
        body: &Condition,
        wanted: bool,
    ) -> Result<Needs, Stop> {
        let [id, rest @ ..] = ids else { return self.needs(body, wanted) };
        let range = self.relaxation.model.range(&self.variables[*id]);
        let variable = &self.variables[*id];
        let lacking = (Need::Object(variable.types.clone()), variable.span);
        let cases = range.iter().map(|&object| {
            self.values[id.index()] = Some(object);
            self.quantified(every, rest, body, wanted)
        });
        combine(every, lacking, cases)
    }
}

/// The needs of `every` part, or else those of the part that is closest to holding. A choice among
/// no parts has the need `lacking`.
fn combine(
    every: bool,
    lacking: (Need, Span),
    mut parts: impl Iterator<Item = Result<Needs, Stop>>,
) -> Result<Needs, Stop> {
    if every {
        return parts.flatten_ok().collect();
    }
    let mut closest = parts.next().unwrap_or_else(|| Ok(vec![lacking]))?;
    while !closest.is_empty()
        && let Some(part) = parts.next().transpose()?
    {
        closest = std::cmp::min_by_key(closest, part, |needs| weight(needs));
    }
    Ok(closest)
}
