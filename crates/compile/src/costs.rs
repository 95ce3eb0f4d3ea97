//! Writes a metric's [`Prices`] into the actions as costs.

use rustc_hash::{FxHashMap, FxHashSet};
use shakey_pddl::*;

use crate::Prices;
use crate::builder::{Builder, holds};
use crate::preferences::{Charge, Charges};

/// Makes `total-cost` follow the metric, and returns what each violation adds to it.
pub fn charge(builder: &mut Builder, prices: &Prices) -> Charges {
    let span = builder.source.metric.as_ref().expect("prices come from a metric").span;
    let weights: FxHashMap<_, _> =
        prices.fluents.keys().map(|&id| (id, Weights::new(builder, id, prices, span))).collect();
    let spent = accumulators(builder, prices);
    let model = &mut builder.model;
    for action in &mut model.actions {
        action.rewrite_effects(|effect, list| match effect {
            // Even at no price, an undefined amount rules the action out.
            Effect::Cost(amount, span) => {
                list.push(Effect::Cost(times(Expression::Number(prices.cost), amount), span))
            }
            Effect::Update(update) => {
                list.extend(weights.get(&update.function).map(|weights| weights.cost(&update)));
                list.extend((!spent.contains(&update.function)).then_some(Effect::Update(update)));
            }
            effect => list.push(effect),
        });
        action.effects.push(Effect::Cost(Expression::Number(prices.step), span));
    }
    spent.iter().for_each(|&function| model.functions[function].is_fluent = false);
    let expression = Expression::TotalCost;
    model.metric = Some(Metric { maximize: false, expression, initial: prices.initial, span });
    let priced = prices.violations.iter_enumerated().filter(|(_, price)| **price != Number::ZERO);
    priced.map(|(name, &price)| (name, Charge::Price(price))).collect()
}

/// The priced fluents that can go altogether: they are always defined, and only the metric reads them.
fn accumulators(builder: &Builder, prices: &Prices) -> FxHashSet<FunctionId> {
    let model = builder.source;
    let is_defined = |&id: &FunctionId| {
        model.functions[id].parameters.is_empty() && !model.values[id].numbers.is_empty()
    };
    let mut unread: FxHashSet<_> = prices.fluents.keys().copied().filter(is_defined).collect();
    let compared = model.conditions().flat_map(Condition::parts).flat_map(Condition::sides);
    let amounts = model.effects().filter_map(|effect| match effect {
        Effect::Update(update) => Some(&update.amount),
        _ => None,
    });
    for function in compared.chain(amounts).flat_map(Expression::functions) {
        unread.remove(&function);
    }
    unread
}

/// What one unit of each of a function's fluents adds to the metric.
struct Weights {
    table: FunctionId,
    /// Holds where the table has an entry.
    listed: PredicateId,
}

impl Weights {
    fn new(builder: &mut Builder, id: FunctionId, prices: &Prices, span: Span) -> Self {
        let Function { name, parameters, .. } = builder.source.functions[id].clone();
        let mut arguments = Tuples::new(parameters.len());
        prices.fluents[&id].keys().for_each(|row| arguments.push(row, span));
        let listed = builder.predicate(&format!("{name}-counts"), parameters.clone(), span);
        builder.model.init[listed] = arguments.clone();
        let table = Function { name: format!("{name}-weight"), parameters, is_fluent: false, span };
        let numbers = prices.fluents[&id].values().copied().collect();
        Self { table: builder.function(table, Values { arguments, numbers }), listed }
    }

    fn cost(&self, update: &Update) -> Effect {
        let Update { operator, terms, amount, span, .. } = update.clone();
        let operator = operator.expect("`assign` has no price");
        let zero = Expression::Number(Number::ZERO);
        let change = Expression::Binary(operator, zero.into(), amount.into());
        let cost = Effect::Cost(
            times(Expression::Function(self.table, terms.clone(), span), change),
            span,
        );
        match terms.is_empty() {
            true => cost,
            false => Effect::When(holds(Atom { predicate: self.listed, terms, span }), vec![cost]),
        }
    }
}

fn times(left: Expression, right: Expression) -> Expression {
    Expression::Binary(Arithmetic::Multiply, left.into(), right.into())
}
