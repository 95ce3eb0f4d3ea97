//! What a condition needs and can never have.

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    Arithmetic, Condition, Formula, FunctionId, Model, Number, ObjectId, PredicateId, Span, Term,
    Tuples, TypeId, VariableId, Variables,
};
use shakey_validate::replace_terms;

use crate::comparison::{Comparison, Quantity, initial};
use crate::relaxation::Relaxation;
use crate::slopes::Slopes;
use crate::survey::{ground, lookups_in};

/// Something that the relaxation rules out.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Need {
    /// An atom must have this truth value.
    Literal(PredicateId, Vec<ObjectId>, bool),
    /// A function must be defined here.
    Value(FunctionId, Vec<ObjectId>),
    /// A function must start at this value.
    Start(FunctionId, Vec<ObjectId>, Number),
    Compare(Comparison),
    /// Two objects must be the same, or differ.
    Equal(ObjectId, ObjectId, bool),
    /// There must be an object of one of these types.
    Object(Vec<TypeId>),
    /// One of no alternatives must hold.
    Nothing,
}

/// Needs, each with the place that asks for it.
pub type Needs = Vec<(Need, Span)>;

/// The value, if any, of each variable of a schema.
pub type Values = Vec<Option<ObjectId>>;

impl Need {
    pub fn text(&self, model: &Model) -> String {
        match self {
            Self::Literal(id, arguments, positive) => {
                let atom = model.ground_text(&model.predicates[*id].name, arguments);
                if *positive { atom } else { format!("(not {atom})") }
            }
            Self::Value(id, arguments) => model.ground_text(&model.functions[*id].name, arguments),
            Self::Start(id, arguments, number) => {
                format!("(= {} {number})", model.ground_text(&model.functions[*id].name, arguments))
            }
            Self::Compare(comparison) => comparison.text.clone(),
            &Self::Equal(a, b, same) => {
                let equality = model.ground_text("=", &[a, b]);
                if same { equality } else { format!("(not {equality})") }
            }
            Self::Object(types) => format!("an object of type {}", type_names(model, types)),
            Self::Nothing => "(or)".into(),
        }
    }

    /// Whether `relaxation` leaves room for this need to be met.
    pub fn may_be_met(&self, relaxation: &Relaxation) -> bool {
        match self {
            Self::Literal(id, arguments, true) => relaxation.may_hold(*id, arguments),
            Self::Literal(id, arguments, false) => relaxation.may_fail(*id, arguments),
            Self::Value(id, arguments) => relaxation.is_defined(*id, arguments),
            Self::Compare(comparison) => comparison.may_be_met(relaxation),
            _ => false,
        }
    }

    /// The predicate, if this is a literal.
    pub fn predicate(&self) -> Option<PredicateId> {
        if let Self::Literal(id, ..) = self { Some(*id) } else { None }
    }

    /// Whether no initial state could help.
    pub fn is_impossible(&self) -> bool {
        matches!(self, Self::Equal(..) | Self::Object(_) | Self::Nothing)
    }

    /// A clause which says that the need is not met.
    pub fn fault(&self, model: &Model) -> String {
        match self {
            Self::Value(..) => format!("{} has no value", self.text(model)),
            Self::Literal(id, arguments, false) => {
                format!(
                    "{} is never false",
                    model.ground_text(&model.predicates[*id].name, arguments)
                )
            }
            Self::Compare(comparison) => comparison.fault(model),
            Self::Object(types) => format!("no object has type {}", type_names(model, types)),
            _ => format!("{} is never true", self.text(model)),
        }
    }

    /// Whether the initial state could meet this need.
    pub fn is_grantable(&self, model: &Model) -> bool {
        let typed = |parameters: &[_], arguments: &[ObjectId]| {
            parameters.iter().zip(arguments).all(|(p, o)| model.range(p).binary_search(o).is_ok())
        };
        match self {
            Self::Literal(id, arguments, _) => {
                let predicate = &model.predicates[*id];
                predicate.stratum.is_none() && typed(&predicate.parameters, arguments)
            }
            Self::Value(id, arguments) => typed(&model.functions[*id].parameters, arguments),
            Self::Compare(comparison) => comparison.reads().next().is_some(),
            _ => false,
        }
    }

    /// Changes the initial state of `model` so that it meets this need.
    pub fn grant(&self, model: &mut Model) {
        let span = model.goal.condition.span;
        match self {
            Self::Literal(id, arguments, true) => push(&mut model.init[*id], arguments, span),
            Self::Literal(id, arguments, false) => {
                let others = model.init[*id].iter().filter(|tuple| tuple != arguments);
                model.init[*id] = tuples(others, span);
            }
            Self::Value(id, arguments) if initial(model, &(*id, arguments.clone())).is_none() => {
                Self::Start(*id, arguments.clone(), guess(model, *id, arguments)).grant(model);
            }
            Self::Start(id, arguments, number) => {
                let values = &mut model.values[*id];
                let row = values.arguments.iter().position(|tuple| tuple == arguments);
                if let Some(row) = row {
                    values.numbers[row] = *number;
                } else {
                    push(&mut values.arguments, arguments, span);
                    values.numbers.push(*number);
                }
            }
            Self::Compare(comparison) => {
                comparison.reads().for_each(|(id, objects)| Self::Value(id, objects).grant(model));
                start_for(model, comparison).into_iter().for_each(|start| start.grant(model));
            }
            _ => {}
        }
    }
}

/// The initial value that meets `comparison`, unless it is met already.
fn start_for(model: &Model, comparison: &Comparison) -> Option<Need> {
    let value = |quantity: &Quantity| initial(model, quantity).map(Into::into);
    if comparison.is_met(&value) {
        return None;
    }
    let (quantity, by) = comparison.shortfall(&Slopes::new(model), &value)?;
    let number = initial(model, &quantity)?.apply(Arithmetic::Add, by)?;
    Some(Need::Start(quantity.0, quantity.1, number))
}

fn type_names(model: &Model, types: &[TypeId]) -> String {
    types.iter().map(|&id| format!("`{}`", model.types[id].name)).join(" or ")
}

/// A value for a missing entry: that of the way back if there is one; otherwise 0 for a fluent,
/// and 1 for a constant.
fn guess(model: &Model, function: FunctionId, arguments: &[ObjectId]) -> Number {
    let values = &model.values[function];
    let back = values.arguments.iter().position(|tuple| tuple.iter().eq(arguments.iter().rev()));
    let usual = if model.functions[function].is_fluent { Number::ZERO } else { Number::ONE };
    back.map_or(usual, |row| values.numbers[row])
}

fn tuples<'a>(rows: impl Iterator<Item = &'a [ObjectId]>, span: Span) -> Tuples {
    let mut tuples = Tuples::default();
    rows.for_each(|row| push(&mut tuples, row, span));
    tuples
}

fn push(tuples: &mut Tuples, row: &[ObjectId], span: Span) {
    tuples.arity = row.len();
    tuples.objects.extend(row);
    tuples.spans.push(span);
}

/// A need that nothing can meet weighs more than any number of those that something can.
pub fn weight(needs: &[(Need, Span)]) -> usize {
    needs.iter().map(|(need, _)| if need.is_impossible() { 1 << 20 } else { 1 }).sum()
}

/// Evaluates the conditions of one schema in a relaxation.
pub struct Evaluator<'a> {
    pub relaxation: &'a Relaxation<'a>,
    pub variables: &'a Variables,
    pub values: Values,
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
        replace_terms(&mut instance, &|term| Term::Object(ground(&[term], &self.values)[0]));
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
