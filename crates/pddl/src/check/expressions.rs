//! Numeric expressions, and the function terms in them.

use super::atoms::Symbol;
use super::costs::{REWARD, TOTAL_COST};
use super::*;

const OTHER_OPERATIONS: [&str; 10] =
    ["min", "max", "abs", "mod", "sqrt", "pow", "exp", "log", "sum", "count"];

/// What a function term refers to.
pub enum Fluent {
    /// `total-cost`, as long as it is only a sum of action costs.
    TotalCost,
    Function(FunctionId, Terms),
}

impl Checker<'_> {
    /// Lowers an expression, folding constants.
    pub(super) fn expression(&mut self, node: Node) -> Option<Expression> {
        match node.rule() {
            Rule::number => self.number(node).map(Expression::Number),
            Rule::name if Number::parse(node.text()).is_some() => {
                self.number(node).map(Expression::Number)
            }
            Rule::arithmetic => self.arithmetic(node),
            _ if self.is_in_metric && metric::is_plan_measure(node) => self.plan_measure(node),
            _ => {
                let (function, terms) = match self.fluent(node)? {
                    Fluent::TotalCost if self.is_in_metric => return Some(Expression::TotalCost),
                    Fluent::TotalCost => (self.total_cost(node.span()), Terms::default()),
                    Fluent::Function(function, terms) => (function, terms),
                };
                self.costs.read.insert(function);
                Some(Expression::Function(function, terms, node.span()))
            }
        }
    }

    /// A number, which may be written as arithmetic on numbers, such as `(/ 1 3)`.
    pub(super) fn constant(&mut self, node: Node) -> Option<Number> {
        if matches!(node.rule(), Rule::number | Rule::arithmetic)
            && let Expression::Number(number) = self.expression(node)?
        {
            return Some(number);
        }
        self.unexpected(node, "a number");
        None
    }

    fn number(&mut self, node: Node) -> Option<Number> {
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
        if operator == Arithmetic::Divide
            && matches!(operands[1], Expression::Number(divisor) if divisor == Number::ZERO)
        {
            let warning =
                Diagnostic::warning("division-by-zero", format!("{node} divides by zero"));
            self.report.add(warning.label(node.span(), "its value is undefined"));
        }
        let result = combine(operator, operands);
        if result.is_none() {
            self.report
                .limit(node.span(), format!("the value of {node} needs more than 38 digits"));
        }
        result
    }

    /// Whether `node` names a function without parentheses, as PDDL 2.1 allows.
    pub(super) fn is_bare_function(&self, node: Node) -> bool {
        self.is_function(node.text()) && self.object(node.text()).is_none()
    }

    /// Whether `name` is a function that is declared, or one that need not be.
    pub(super) fn is_function(&self, name: &str) -> bool {
        self.function_ids.contains_key(name)
            || name == TOTAL_COST
            || (name == REWARD && !self.predicate_ids.contains_key(name))
    }

    /// Resolves a function term, with or without parentheses.
    pub(super) fn fluent(&mut self, node: Node) -> Option<Fluent> {
        let Some(head) = function_name(node) else {
            self.not_a_number(node);
            return None;
        };
        if head.text() == REWARD && self.is_function(REWARD) && node.children().count() <= 1 {
            self.built_in(REWARD, head.span());
        }
        if let Some(&function) = self.function_ids.get(head.text()) {
            let terms = self.arguments(node, Symbol::Function(function))?;
            return Some(Fluent::Function(function, terms));
        }
        match head.text() {
            TOTAL_COST if node.children().count() > 1 => {
                let error = Diagnostic::error("wrong-arity", "`total-cost` takes no arguments");
                self.report.add(error.label(node.span(), "expected `(total-cost)`"));
            }
            TOTAL_COST => {
                if self.costs.declaration.is_none() && self.report.is_new("function", TOTAL_COST) {
                    let warning = Diagnostic::warning(
                        "undeclared-total-cost",
                        "`total-cost` is not declared",
                    );
                    let help = "add `(:functions (total-cost) - number)` to the domain";
                    self.report.add(warning.label(head.span(), "").help(help));
                }
                return Some(Fluent::TotalCost);
            }
            _ if syntax::is_infix(node.text())
                || head.text().starts_with(|c: char| c.is_ascii_digit()) =>
            {
                self.not_a_number(node);
            }
            name if self.report.is_new("function", name) => {
                let error = self.undeclared_function(head);
                self.report.add(error);
            }
            _ => {}
        }
        None
    }

    /// Reports something that stands where a number or a function belongs.
    #[cold]
    pub(super) fn not_a_number(&mut self, node: Node) {
        let mut error = unexpected(node.written(), node.span(), "a number or a function");
        if node.rule() == Rule::variable {
            error = error.help("a variable stands for an object; a function gives it a number");
        } else if node.text().starts_with('(') && Number::parse(node.keyword().0).is_some() {
            error.help.get_or_insert_with(|| "a number takes no parentheses".into());
        }
        self.reject(node, error);
    }

    pub(super) fn undeclared_function(&self, name: Node) -> Diagnostic {
        if matches!(name.text(), "total-time" | "is-violated") {
            let message = format!("{name} can be used only in the `:metric`");
            return Diagnostic::error("misplaced-measure", message)
                .label(name.span(), "it measures a whole plan, not a state");
        }
        let error = Diagnostic::error("undeclared-function", format!("undeclared function {name}"))
            .label(name.span(), "");
        if let Some(&predicate) = self.predicate_ids.get(name.text()) {
            return error
                .label(self.model.predicates[predicate].span, "it is declared as a predicate")
                .help("a predicate is true or false; numbers come from `(:functions ...)`");
        }
        if self.preference_ids.contains_key(name.text()) {
            return error
                .help(format!("it is a preference: write `(is-violated {})`", name.text()));
        }
        if OTHER_OPERATIONS.contains(&name.text()) {
            return error.help("PDDL computes only with `+`, `-`, `*` and `/`");
        }
        let names = self.model.functions.iter().map(|function| &*function.name);
        let meant = did_you_mean(
            name.text(),
            names.chain([TOTAL_COST, REWARD, "total-time", "is-violated"]),
        );
        error.help("declare it in the domain's `(:functions ...)`").suggest(meant)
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

/// Joins `operands` in a balanced tree, so that a long sum is not a deep one. `None` on overflow.
fn combine(operator: Arithmetic, mut operands: Vec<Expression>) -> Option<Expression> {
    if operands.len() == 1 {
        return operands.pop();
    }
    let right = combine(operator, operands.split_off(operands.len() / 2))?;
    Some(match (combine(operator, operands)?, right) {
        (Expression::Number(a), Expression::Number(b))
            if (operator, b) != (Arithmetic::Divide, Number::ZERO) =>
        {
            Expression::Number(a.apply(operator, b)?)
        }
        (left, right) => Expression::Binary(operator, left.into(), right.into()),
    })
}
