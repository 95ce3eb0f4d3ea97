//! The value of the metric, and its split into the costs of steps and the worth of the last state.
//!
//! Counters such as `total-time`, or a fluent that only adds up, would make every state space
//! infinite. The metric is linear in them, so a search may charge each step for its share and
//! then reset them.

use std::collections::BTreeSet;

use shakey_pddl::{
    Arithmetic, Condition, Effect, Expression, FunctionId, Model, Number, Variables,
};

use crate::binding::Binding;
use crate::interpreter::{Interpreter, Situation, compute, sum};

impl Interpreter<'_> {
    /// The value of the metric if the plan ends here; without a metric, the number of steps.
    pub fn metric(&self, situation: &Situation) -> Option<Number> {
        self.measure(expression(self.model), situation)
    }

    fn measure(&self, expression: &Expression, situation: &Situation) -> Option<Number> {
        let (model, Situation { atoms, values, tally, .. }) = (self.model, situation);
        match expression {
            Expression::TotalCost => Some(sum(model.metric.as_ref()?.initial, tally.cost)),
            Expression::TotalTime => Some(tally.steps.into()),
            Expression::IsViolated(name) => Some(self.violations(situation, *name).into()),
            Expression::Binary(operator, left, right) => {
                compute(self.measure(left, situation)?, *operator, self.measure(right, situation)?)
            }
            _ => {
                let value =
                    Binding::new(model, &Variables::new(), &[], atoms, values).value(expression)?;
                let is_reward = matches!(expression, Expression::Function(function, ..)
                    if model.functions[*function].name == "reward");
                Some(sum(value, model.goal_reward.filter(|_| is_reward).unwrap_or_default()))
            }
        }
    }
}

/// Takes the counters out of situations.
pub struct Accountant<'a> {
    interpreter: &'a Interpreter<'a>,
    start: Situation,
    /// The fluents that are only added to, and that nothing but the metric reads.
    counters: BTreeSet<FunctionId>,
}

/// What the value of an expression depends on.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Dependence {
    Nothing,
    LastState,
    /// A weighted sum of counters, plus anything about the last state.
    Counters,
    Nonlinear,
}

impl<'a> Accountant<'a> {
    pub fn new(interpreter: &'a Interpreter<'a>) -> Self {
        let mut this =
            Self { interpreter, start: interpreter.start(), counters: counters(interpreter.model) };
        let metric = expression(interpreter.model);
        if this.dependence(metric) == Dependence::Nonlinear {
            this.counters = &this.counters - &metric.functions().collect();
        }
        assert!(
            this.dependence(metric) != Dependence::Nonlinear,
            "the metric is no sum over steps"
        );
        this
    }

    /// Resets the counters, and returns by how much they had raised the metric.
    pub fn settle(&self, situation: &mut Situation) -> Number {
        let metric = expression(self.interpreter.model);
        let before = self.running(metric, situation);
        situation.tally = Default::default();
        for (fluent, value) in &mut situation.values {
            if self.counters.contains(&fluent.0) {
                *value = self.start.values[fluent];
            }
        }
        let both = before.zip(self.running(metric, situation));
        both.map_or(Number::ZERO, |(before, after)| Number(before.0 - after.0))
    }

    /// The value of `expression` without its terms on the last state, which may be undefined.
    fn running(&self, expression: &Expression, situation: &Situation) -> Option<Number> {
        match (self.dependence(expression), expression) {
            (Dependence::LastState, _) => Some(Number::ZERO),
            (_, Expression::Binary(operator, left, right)) => {
                compute(self.running(left, situation)?, *operator, self.running(right, situation)?)
            }
            _ => self.interpreter.measure(expression, situation),
        }
    }

    fn dependence(&self, expression: &Expression) -> Dependence {
        use Dependence::*;
        let Model { actions, functions, .. } = self.interpreter.model;
        match expression {
            Expression::Function(function, ..) if self.counters.contains(function) => Counters,
            Expression::Function(function, ..) if functions[*function].is_fluent => LastState,
            Expression::Function(..) | Expression::Number(_) => Nothing,
            Expression::TotalCost | Expression::TotalTime => Counters,
            Expression::IsViolated(name) => {
                let mut in_steps = actions.iter().flat_map(|action| &action.preferences);
                if in_steps.any(|preference| preference.name == *name) {
                    Counters
                } else {
                    LastState
                }
            }
            Expression::Binary(operator, left, right) => {
                let (left, right) = (self.dependence(left), self.dependence(right));
                let is_linear = match operator {
                    Arithmetic::Add | Arithmetic::Subtract => true,
                    Arithmetic::Multiply => left.min(right) == Nothing,
                    Arithmetic::Divide => right == Nothing,
                };
                if is_linear || left.max(right) < Counters { left.max(right) } else { Nonlinear }
            }
        }
    }
}

fn expression(model: &Model) -> &Expression {
    model.metric.as_ref().map_or(&Expression::TotalTime, |metric| &metric.expression)
}

fn counters(model: &Model) -> BTreeSet<FunctionId> {
    let mut counters: BTreeSet<_> =
        model.functions.indices().filter(|&id| model.functions[id].is_fluent).collect();
    let mut read: Vec<_> =
        model.conditions().flat_map(Condition::parts).flat_map(Condition::sides).collect();
    for effect in model.effects() {
        let Effect::Update(update) = effect else { continue };
        read.push(&update.amount);
        if !matches!(update.operator, Some(Arithmetic::Add | Arithmetic::Subtract)) {
            counters.remove(&update.function);
        }
    }
    &counters - &read.into_iter().flat_map(Expression::functions).collect()
}
