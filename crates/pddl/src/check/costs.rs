//! `total-cost` and `reward`, the functions that need no declaration and start at 0.
//!
//! An increase of `total-cost` is first read as an action cost. Only when the whole task is known
//! does it turn out whether that was right, or whether `total-cost` is a fluent like any other.

use rustc_hash::FxHashSet;

use super::*;

pub const TOTAL_COST: &str = "total-cost";
pub const REWARD: &str = "reward";

/// What is known about the functions.
#[derive(Default)]
pub struct Costs {
    /// Where the domain declares `total-cost`.
    pub declaration: Option<Span>,
    pub has_object_fluents: bool,
    /// The initial value of `total-cost`, and where it is given.
    pub initial: Option<(Number, Span)>,
    /// The functions that an expression reads.
    pub read: FxHashSet<FunctionId>,
    /// How many undeclared functions have been given a value.
    pub undeclared: usize,
    /// The functions that were added without a declaration of their own.
    built_in: Vec<FunctionId>,
    /// The functions that are a whole amount, each with one such effect.
    charged: FxHashMap<FunctionId, Span>,
    negative: Vec<(Number, Span)>,
}

impl Costs {
    /// Notes an action cost, whose `amount` stands at `span` in `effect`.
    pub fn note(&mut self, amount: &Expression, span: Span, effect: Span) {
        match *amount {
            Expression::Number(cost) if cost < Number::ZERO => self.negative.push((cost, span)),
            Expression::Function(function, ..) => {
                self.charged.entry(function).or_insert(effect);
            }
            _ => {}
        }
    }
}

impl Checker<'_> {
    /// `total-cost` as an ordinary function, which its use at `span` shows it to be.
    pub(super) fn total_cost(&mut self, span: Span) -> FunctionId {
        self.built_in(TOTAL_COST, self.costs.declaration.unwrap_or(span))
    }

    /// The function called `name`, which is declared at `span` if it is new.
    pub(super) fn built_in(&mut self, name: &str, span: Span) -> FunctionId {
        let known = self.function_ids.get(name).copied();
        known.unwrap_or_else(|| {
            let function = self.add_function(name, Vec::new(), span);
            self.costs.built_in.push(function);
            function
        })
    }

    /// Marks the functions that change, and decides whether `total-cost` is one of them.
    pub(super) fn settle_functions(&mut self) {
        let Model { actions, functions, .. } = &mut self.model;
        for effect in actions.iter().flat_map(Action::all_effects) {
            if let Effect::Update(update) = effect {
                functions[update.function].is_fluent = true;
            }
        }
        if self.is_classical() {
            self.negative_costs();
        } else if let Some(span) = self.irregular_cost() {
            self.total_cost(span);
        }
        if let Some(&function) = self.function_ids.get(TOTAL_COST)
            && self.costs.built_in.contains(&function)
        {
            self.costs_to_updates(function);
            self.start_at(function, self.costs.initial.map_or(Number::ZERO, |initial| initial.0));
        }
        if let Some(&function) = self.function_ids.get(REWARD)
            && (self.costs.built_in.contains(&function) || self.choices.probabilistic.is_some())
        {
            self.start_at(function, Number::ZERO);
        }
    }

    /// Whether numbers serve only as action costs.
    fn is_classical(&self) -> bool {
        let Model { functions, preferences, metric, .. } = &self.model;
        functions.iter().all(|function| !function.is_fluent && function.name != TOTAL_COST)
            && preferences.is_empty()
            && metric.as_ref().is_none_or(Metric::is_total_cost)
    }

    /// An action cost that depends on the state or may be negative.
    fn irregular_cost(&self) -> Option<Span> {
        let Model { functions, values, .. } = &self.model;
        let is_price = |(function, values): (&Function, &Values)| {
            !function.is_fluent && values.numbers.iter().all(|&value| value >= Number::ZERO)
        };
        let prices: Vec<_> = functions.iter().zip(values).map(is_price).collect();
        self.model.effects().find_map(|effect| match effect {
            Effect::Cost(amount, span) if !is_regular(amount, &prices) => Some(*span),
            _ => None,
        })
    }

    fn costs_to_updates(&mut self, function: FunctionId) {
        let Model { actions, functions, metric, .. } = &mut self.model;
        for action in actions {
            action.rewrite_effects(|effect, list| {
                let Effect::Cost(amount, span) = effect else { return list.push(effect) };
                let (operator, terms) = (Some(Arithmetic::Add), Terms::default());
                list.push(Effect::Update(
                    Update { operator, function, terms, amount, span }.into(),
                ));
                functions[function].is_fluent = true;
            });
        }
        if let Some(Metric { expression, initial, span, .. }) = metric {
            replace_total_cost(
                expression,
                &Expression::Function(function, Terms::default(), *span),
            );
            *initial = Number::ZERO;
        }
    }

    /// Gives a function without parameters a value, unless `:init` does.
    fn start_at(&mut self, function: FunctionId, value: Number) {
        let Values { arguments, numbers } = &mut self.model.values[function];
        if arguments.arity == 0 && numbers.is_empty() {
            arguments.push(&[], self.model.functions[function].span);
            numbers.push(value);
        }
    }

    /// Reports costs below zero, which are a mistake only where the task is classical.
    fn negative_costs(&mut self) {
        if self.report.has_unsupported() {
            return;
        }
        let error = |cost: Number, span| {
            let message =
                format!("the cost {cost} is negative, but action costs must be at least 0");
            Diagnostic::error("negative-cost", message).label(span, "")
        };
        for &(cost, span) in self.costs.negative.iter().take(MAX_ERRORS + 1) {
            self.report.add(error(cost, span));
        }
        for (function, values) in self.model.values.iter_enumerated() {
            let Some(&effect) = self.costs.charged.get(&function) else { continue };
            let rows = values.numbers.iter().zip(&values.arguments.spans);
            for (&cost, &span) in rows.filter(|(cost, _)| *cost.0.numer() < 0).take(MAX_ERRORS + 1)
            {
                self.report.add(error(cost, span).label(effect, "it is used as a cost here"));
            }
        }
    }
}

/// Whether `amount` is surely static and not negative, given the functions that are both.
fn is_regular(amount: &Expression, prices: &[bool]) -> bool {
    match amount {
        Expression::Number(number) => *number >= Number::ZERO,
        Expression::Function(function, ..) => prices[function.index()],
        Expression::Binary(Arithmetic::Subtract, ..) => false,
        Expression::Binary(_, left, right) => is_regular(left, prices) && is_regular(right, prices),
        Expression::TotalCost | Expression::TotalTime | Expression::IsViolated(_) => false,
    }
}

fn replace_total_cost(expression: &mut Expression, fluent: &Expression) {
    match expression {
        Expression::TotalCost => *expression = fluent.clone(),
        Expression::Binary(_, left, right) => {
            replace_total_cost(left, fluent);
            replace_total_cost(right, fluent);
        }
        _ => {}
    }
}
