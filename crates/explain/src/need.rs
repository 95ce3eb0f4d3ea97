//! What a condition needs and can never have, and how the initial state could supply it.

use itertools::Itertools;
use shakey_pddl::{
    Arithmetic, FunctionId, Model, Number, ObjectId, PredicateId, Span, Tuples, TypeId,
};

use crate::comparison::{Comparison, Quantity, initial};
use crate::relaxation::Relaxation;
use crate::slopes::Slopes;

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

impl Need {
    pub fn text(&self, model: &Model) -> String {
        match self {
            Self::Literal(id, arguments, positive) => {
                let atom = model.atom_text(*id, arguments);
                if *positive { atom } else { format!("(not {atom})") }
            }
            Self::Value(id, arguments) => model.function_text(*id, arguments),
            Self::Start(id, arguments, number) => {
                format!("(= {} {number})", model.function_text(*id, arguments))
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
                format!("{} is never false", model.atom_text(*id, arguments))
            }
            Self::Compare(comparison) => comparison.fault(model),
            Self::Object(types) => format!("no object has type {}", type_names(model, types)),
            _ => format!("{} is never true", self.text(model)),
        }
    }

    /// Whether the initial state could meet this need.
    pub fn is_grantable(&self, model: &Model) -> bool {
        let typed = |parameters: &[_], arguments: &[ObjectId]| {
            parameters.iter().zip(arguments).all(|(p, o)| model.fits(p, *o))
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
            Self::Literal(id, arguments, true) => model.init[*id].push(arguments, span),
            Self::Literal(id, arguments, false) => {
                let old = std::mem::replace(&mut model.init[*id], Tuples::new(arguments.len()));
                let others = old.iter().filter(|tuple| tuple != arguments);
                others.for_each(|tuple| model.init[*id].push(tuple, span));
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
                    values.arguments.push(arguments, span);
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

/// A need that nothing can meet weighs more than any number of those that something can.
pub fn weight(needs: &[(Need, Span)]) -> usize {
    needs.iter().map(|(need, _)| if need.is_impossible() { 1 << 20 } else { 1 }).sum()
}
