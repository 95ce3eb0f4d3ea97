//! A ground comparison that a plan needs, and the initial value that would satisfy it.

use std::hash::{Hash, Hasher};

use itertools::Itertools;
use shakey_pddl::{
    Arithmetic, Comparator, Condition, Expression, Formula, FunctionId, Model, Number, ObjectId,
    Span, Variables,
};
use shakey_validate::{Exact, Text, evaluate};

use crate::need::Need;
use crate::relaxation::Relaxation;
use crate::slopes::{Move, Signs, Slopes};
use crate::survey::{Lookup, ground, lookups_in};

/// A function with its arguments.
pub type Quantity = (FunctionId, Vec<ObjectId>);

/// A comparison without variables, and the truth value that it must have.
#[derive(Clone, Debug)]
pub struct Comparison {
    comparator: Comparator,
    sides: Box<[Expression; 2]>,
    wanted: bool,
    /// As PDDL, with its negation. This identifies it.
    pub text: String,
    /// Whether it only says that the divisor on its left must not be zero.
    pub guards_division: bool,
}

impl Comparison {
    /// `None` if `condition`, which has no variables, is no comparison.
    pub fn new(model: &Model, condition: Condition, wanted: bool) -> Option<Self> {
        let text = Text::new(model, &Variables::new(), []).condition(&condition);
        let text = if wanted { text } else { format!("(not {text})") };
        let Formula::Compare(comparator, sides) = condition.formula else { return None };
        Some(Self { comparator, sides, wanted, text, guards_division: false })
    }

    pub fn reads(&self) -> impl Iterator<Item = Quantity> {
        self.sides.iter().flat_map(lookups_in).map(|it| (it.function, ground(it.terms, &[])))
    }

    /// The values that it reads, each with the changes that would help.
    pub fn helps(&self, slopes: &Slopes) -> Vec<(Quantity, Signs)> {
        let helps = slopes.helps(self.comparator, &self.sides, self.wanted).into_iter();
        helps.map(|(it, signs)| ((it.function, ground(it.terms, &[])), signs)).collect()
    }

    /// Whether it holds from the start, or some value may move the right way.
    pub fn may_be_met(&self, relaxation: &Relaxation) -> bool {
        let may_help = |((function, arguments), signs): &(Quantity, Signs)| {
            signs.moves().chain([Move::Assign]).any(|it| relaxation.may(it, *function, arguments))
        };
        self.is_met(&|quantity| relaxation.initial(quantity))
            || self.helps(&relaxation.slopes).iter().any(may_help)
    }

    /// A clause which says that it is not met.
    pub fn fault(&self, model: &Model) -> String {
        match self.reads().find(|quantity| initial(model, quantity).is_none()) {
            Some((id, arguments)) => Need::Value(id, arguments).fault(model),
            None if self.guards_division => {
                format!("the divisor {} is always zero", self.divisor(model))
            }
            None => format!("{} is never true", self.text),
        }
    }

    pub fn divisor(&self, model: &Model) -> String {
        Text::new(model, &Variables::new(), []).expression(&self.sides[0])
    }

    /// Why it is never met, for each value that it reads.
    pub fn verdicts(&self, relaxation: &Relaxation) -> Vec<(Span, String)> {
        let model = relaxation.model;
        let verdict = |(quantity, signs): (Quantity, Signs)| {
            let function = &model.functions[quantity.0];
            let text = model.ground_text(&function.name, &quantity.1);
            let value =
                relaxation.initial(&quantity).map_or("undefined".into(), |it| it.to_string());
            let note = match relaxation.movers(&quantity, signs).next() {
                Some(_) => format!("no action that {} it can apply first", signs.verb()),
                None if function.is_fluent => format!("no action {} it", signs.verb()),
                None => "no action changes it".into(),
            };
            (function.span, format!("{text} is {value} at the start, and {note}"))
        };
        let mut verdicts = self.helps(&relaxation.slopes).into_iter().map(verdict).collect_vec();
        if self.difference(&|quantity| relaxation.initial(quantity)).is_none() {
            verdicts.iter_mut().take(1).for_each(|it| it.1 += ", so the comparison has no value");
        }
        verdicts.into_iter().unique_by(|verdict| verdict.1.clone()).collect()
    }

    /// One value to change so that it is met, and by how much. More of something is likelier to be
    /// meant than less, so a capacity grows before a load shrinks.
    pub fn shortfall(
        &self,
        slopes: &Slopes,
        value: &impl Fn(&Quantity) -> Option<Exact>,
    ) -> Option<(Quantity, Number)> {
        let (gap, one) = (self.difference(value)?.to_number()?, Number::ONE);
        let helps = self.helps(slopes).into_iter().sorted_by_key(|(_, signs)| !signs.positive);
        helps.into_iter().find_map(|(quantity, _)| {
            let changed = |by: Number| {
                let quantity = &quantity;
                move |of: &Quantity| {
                    value(of).map(|it| if of == quantity { it.plus(&by.into()) } else { it })
                }
            };
            let next = self.difference(&changed(one))?.to_number()?;
            let root = gap.apply(Arithmetic::Divide, gap.apply(Arithmetic::Subtract, next)?)?;
            let above = Number(root.0.floor()).apply(Arithmetic::Add, one);
            let below = Number(root.0.ceil()).apply(Arithmetic::Subtract, one);
            let decimal = Number::parse(&root.to_string());
            let by =
                [decimal, above, below].into_iter().flatten().find(|&by| self.is_met(&changed(by)));
            Some((quantity, by?))
        })
    }

    pub fn is_met(&self, value: &impl Fn(&Quantity) -> Option<Exact>) -> bool {
        let holds = |gap: Exact| self.comparator.admits(gap.cmp(&Exact::ZERO));
        self.difference(value).is_some_and(holds) == self.wanted
    }

    /// The left side less the right.
    fn difference(&self, value: &impl Fn(&Quantity) -> Option<Exact>) -> Option<Exact> {
        let read = |leaf: &Expression| {
            let Lookup { function, terms, .. } = Lookup::of(leaf)?;
            value(&(function, ground(terms, &[])))
        };
        let [left, right] = self.sides.each_ref().map(|side| evaluate(side, &read).ok());
        Some(left?.minus(&right?))
    }
}

impl PartialEq for Comparison {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for Comparison {}

impl Hash for Comparison {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}

/// The value that `model` starts with.
pub fn initial(model: &Model, (function, arguments): &Quantity) -> Option<Number> {
    let values = &model.values[*function];
    values.arguments.iter().position(|tuple| tuple == arguments).map(|row| values.numbers[row])
}
