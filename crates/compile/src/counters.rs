//! Puts conditions on the metric into the goal. Steps, costs and violations are then counted in
//! fluents, as far as those conditions read them.

use shakey_pddl::*;

use crate::Aim;
use crate::builder::{Builder, or};
use crate::preferences::{Charge, Charges};
use crate::prices::Start;

/// What the metric demands of the last state, and which violations must be counted for that.
pub fn metric_goal(builder: &mut Builder, aim: Aim) -> (Vec<Condition>, Charges) {
    let source = builder.source;
    let Some(metric) = &source.metric else { return Default::default() };
    let mut counters =
        Counters { builder, metric, steps: None, cost: None, violations: Charges::default() };
    let mut conditions = Vec::new();
    if let Aim::Better(bound) = aim {
        let better = if metric.maximize { Comparator::Greater } else { Comparator::Less };
        conditions.push(counters.compare(&metric.expression, better, &Expression::Number(bound)));
    } else {
        counters.keep_defined(&metric.expression, &Start::new(source), &mut conditions);
    }
    (conditions, counters.count())
}

/// The effect that adds `amount` to a counter.
pub fn increase(function: FunctionId, amount: Expression, span: Span) -> Effect {
    let operator = Some(Arithmetic::Add);
    Effect::Update(Update { operator, function, terms: Terms::default(), amount, span }.into())
}

struct Counters<'b, 'm> {
    builder: &'b mut Builder<'m>,
    metric: &'m Metric,
    steps: Option<FunctionId>,
    cost: Option<FunctionId>,
    violations: Charges,
}

impl Counters<'_, '_> {
    /// Adds conditions under which `expression` has a value. A fluent that has one keeps one.
    fn keep_defined(&mut self, expression: &Expression, start: &Start, all: &mut Vec<Condition>) {
        let zero = &Expression::Number(Number::ZERO);
        for part in expression.parts() {
            match part {
                Expression::Function(function, terms, _)
                    if start.value(*function, terms).is_none() =>
                {
                    all.push(self.compare(part, Comparator::Equal, part));
                }
                Expression::Binary(Arithmetic::Divide, _, divisor)
                    if start.constant(divisor).is_none_or(|value| value == Number::ZERO) =>
                {
                    let below = self.compare(divisor, Comparator::Less, zero);
                    all.push(or(below, self.compare(divisor, Comparator::Greater, zero)));
                }
                _ => {}
            }
        }
    }

    fn compare(&mut self, left: &Expression, by: Comparator, right: &Expression) -> Condition {
        let sides = Box::new([self.express(left), self.express(right)]);
        Condition { formula: Formula::Compare(by, sides), span: self.metric.span }
    }

    /// `expression` with a counter for each thing that only a metric may read.
    fn express(&mut self, expression: &Expression) -> Expression {
        let Self { builder, metric, steps, cost, violations } = self;
        let span = metric.span;
        let mut counter = |name: &str, initial| {
            let name = name.to_owned();
            let mut values = Values { numbers: vec![initial], ..Values::default() };
            values.arguments.push(&[], span);
            builder
                .function(Function { name, parameters: Vec::new(), is_fluent: true, span }, values)
        };
        let function = match expression {
            Expression::Number(_) | Expression::Function(..) => return expression.clone(),
            Expression::Binary(operator, left, right) => {
                let (left, right) = (self.express(left), self.express(right));
                return Expression::Binary(*operator, left.into(), right.into());
            }
            Expression::TotalTime => *steps.get_or_insert_with(|| counter("steps", Number::ZERO)),
            Expression::TotalCost => *cost.get_or_insert_with(|| counter("costs", metric.initial)),
            &Expression::IsViolated(name) => {
                let new = || Charge::Count(counter("violations", Number::ZERO));
                let Charge::Count(function) = *violations.entry(name).or_insert_with(new) else {
                    unreachable!("only counters are entered here")
                };
                function
            }
        };
        Expression::Function(function, Terms::default(), span)
    }

    /// Makes the actions count steps and costs. Violations are left to the caller.
    fn count(self) -> Charges {
        let one = Expression::Number(Number::ONE);
        for action in &mut self.builder.model.actions {
            action.rewrite_effects(|effect, list| {
                if let (Effect::Cost(amount, span), Some(cost)) = (&effect, self.cost) {
                    list.push(increase(cost, amount.clone(), *span));
                }
                list.push(effect);
            });
            action.effects.extend(self.steps.map(|it| increase(it, one.clone(), self.metric.span)));
        }
        self.violations
    }
}
