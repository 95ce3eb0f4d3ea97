//! Action costs: `(increase (total-cost) AMOUNT)`, and the expressions that amounts are made of.

use rustc_hash::FxHashSet;

use super::atoms::Symbol;
use super::*;
use crate::report::Feature;

/// The one function that may change.
pub const TOTAL_COST: &str = "total-cost";

/// What is known about the functions.
#[derive(Default)]
pub struct Costs {
    /// Whether the domain declares `total-cost`.
    pub is_declared: bool,
    pub has_object_fluents: bool,
    /// The initial value of `total-cost`, and where it is given.
    pub initial: Option<(Number, Span)>,
    /// The functions that an expression reads.
    pub read: FxHashSet<FunctionId>,
    /// How many undeclared functions have been given a value.
    pub undeclared: usize,
    /// The functions that are a whole amount, each with one such effect.
    charged: FxHashMap<FunctionId, Span>,
    negative: Vec<(Number, Span)>,
}

/// What a function term refers to.
pub enum Fluent {
    TotalCost,
    Static(FunctionId, Vec<Term>),
}

impl Checker<'_> {
    pub(super) fn assignment(&mut self, node: Node) -> Option<Effect> {
        if self.costs.has_object_fluents {
            return None;
        }
        let parts: Vec<_> = node.children().take(4).collect();
        if let Some(&stray) = parts.iter().find(|part| part.rule() == Rule::stray) {
            self.unexpected(stray, "a number or a function");
            return None;
        }
        let [assigner, target, amount] = parts[..] else {
            let message = format!("{} takes a function and an amount", node.head());
            let error = Diagnostic::error("operand-count", message);
            let label = "expected something like `(increase (total-cost) 1)`";
            self.report.add(error.label(node.span(), label));
            return None;
        };
        let (target, expression) = (self.fluent(target), self.expression(amount));
        if !matches!((assigner.text(), target?), ("increase", Fluent::TotalCost)) {
            self.report.unsupported(Feature::NumericFluents, node.span());
            return None;
        }
        match *expression.as_ref()? {
            Expression::Number(cost) if cost < Number::ZERO => {
                self.costs.negative.push((cost, amount.span()));
            }
            Expression::Function(function, ..) => {
                self.costs.charged.entry(function).or_insert(node.span());
            }
            _ => {}
        }
        Some(Effect::Cost(expression?, node.span()))
    }

    /// Lowers an amount, folding constants.
    pub(super) fn expression(&mut self, node: Node) -> Option<Expression> {
        match node.rule() {
            Rule::number => self.number(node).map(Expression::Number),
            Rule::name if Number::parse(node.text()).is_some() => {
                self.number(node).map(Expression::Number)
            }
            Rule::arithmetic => self.arithmetic(node),
            _ => match self.fluent(node)? {
                Fluent::Static(function, terms) => {
                    self.costs.read.insert(function);
                    Some(Expression::Function(function, terms, node.span()))
                }
                Fluent::TotalCost => {
                    self.report.unsupported(Feature::NumericFluents, node.span());
                    None
                }
            },
        }
    }

    pub(super) fn number(&mut self, node: Node) -> Option<Number> {
        let number = Number::parse(node.text());
        if number.is_none() {
            self.report.limit(node.span(), format!("the number {node} needs more than 38 digits"));
        }
        number
    }

    fn arithmetic(&mut self, node: Node) -> Option<Expression> {
        let operands: Vec<_> =
            node.children().skip(1).map(|child| self.expression(child)).collect();
        let mut operands: Vec<_> = operands.into_iter().collect::<Option<_>>()?;
        let operator = match (node.head().text(), operands.len()) {
            ("+", 1..) => Arithmetic::Add,
            ("*", 1..) => Arithmetic::Multiply,
            ("/", 2) => Arithmetic::Divide,
            ("-", 2) => Arithmetic::Subtract,
            ("-", 1) => {
                operands.insert(0, Expression::Number(Number::ZERO));
                Arithmetic::Subtract
            }
            (_, count) => {
                let message = format!("{} takes 2 operands, but has {count}", node.head());
                self.report.add(Diagnostic::error("operand-count", message).label(node.span(), ""));
                return None;
            }
        };
        let result = combine(operator, operands);
        if result.is_none() {
            let message = format!("{node} divides by zero or overflows");
            self.report.add(Diagnostic::error("undefined-number", message).label(node.span(), ""));
        }
        result
    }

    /// Resolves a function term, with or without parentheses.
    pub(super) fn fluent(&mut self, node: Node) -> Option<Fluent> {
        let Some(head) = function_name(node) else {
            let mut error = unexpected(node.written(), node.span(), "a number or a function");
            if node.rule() == Rule::variable {
                error = error.help("a variable stands for an object; a function gives it a number");
            }
            self.reject(node, error);
            return None;
        };
        if let Some(&function) = self.function_ids.get(head.text()) {
            let terms = self.arguments(node, Symbol::Function(function))?;
            return Some(Fluent::Static(function, terms));
        }
        match head.text() {
            TOTAL_COST if node.children().count() > 1 => {
                let error = Diagnostic::error("wrong-arity", "`total-cost` takes no arguments");
                self.report.add(error.label(node.span(), "expected `(total-cost)`"));
            }
            TOTAL_COST => {
                if !self.costs.is_declared && self.report.is_new("function", TOTAL_COST) {
                    let warning = Diagnostic::warning(
                        "undeclared-total-cost",
                        "`total-cost` is not declared",
                    );
                    let help = "add `(:functions (total-cost) - number)` to the domain";
                    self.report.add(warning.label(head.span(), "").help(help));
                }
                return Some(Fluent::TotalCost);
            }
            "reward" | "goal-achieved" | "goal-probability" => {
                self.report.unsupported(Feature::Rewards, node.span());
            }
            name if self.report.is_new("function", name) => {
                let error = self.undeclared_function(head);
                self.report.add(error);
            }
            _ => {}
        }
        None
    }

    pub(super) fn undeclared_function(&self, name: Node) -> Diagnostic {
        let error = Diagnostic::error("undeclared-function", format!("undeclared function {name}"))
            .label(name.span(), "");
        if let Some(&predicate) = self.predicate_ids.get(name.text()) {
            return error
                .label(self.model.predicates[predicate].span, "it is declared as a predicate")
                .help("a predicate is true or false; numbers come from `(:functions ...)`");
        }
        let names = self.model.functions.iter().map(|function| &*function.name);
        let meant = did_you_mean(name.text(), names.chain([TOTAL_COST]));
        error.help("declare it in the domain's `(:functions ...)`").suggest(meant)
    }

    /// Reports costs below zero, which are a mistake only where the task is classical.
    pub(super) fn negative_costs(&mut self) {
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

/// The name in a function term.
pub fn function_name(node: Node) -> Option<Node> {
    match node.rule() {
        Rule::name => Some(node),
        Rule::atom | Rule::compound => Some(node.head()),
        _ => None,
    }
}

/// Joins `operands` in a balanced tree, so that a long sum is not a deep one.
fn combine(operator: Arithmetic, mut operands: Vec<Expression>) -> Option<Expression> {
    if operands.len() == 1 {
        return operands.pop();
    }
    let right = combine(operator, operands.split_off(operands.len() / 2))?;
    Some(match (combine(operator, operands)?, right) {
        (Expression::Number(a), Expression::Number(b)) => Expression::Number(a.apply(operator, b)?),
        (_, Expression::Number(b)) if (operator, b) == (Arithmetic::Divide, Number::ZERO) => {
            return None;
        }
        (left, right) => Expression::Binary(operator, left.into(), right.into()),
    })
}
