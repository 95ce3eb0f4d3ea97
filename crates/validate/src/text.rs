//! Writes parts of a model as PDDL.

use itertools::Itertools;
use shakey_pddl::{
    Arithmetic, Comparator, Condition, Constraint, Expression, Formula, Modality, Model, ObjectId,
    Term, Trajectory, VariableId, Variables,
};

/// Writes the formulas of one action, rule, constraint or goal.
pub struct Text<'a> {
    model: &'a Model,
    variables: &'a Variables,
    given: Vec<(VariableId, ObjectId)>,
}

/// A part of the goal, as PDDL.
pub fn goal_text(model: &Model, part: &Condition) -> String {
    Text::new(model, &model.goal.variables, []).condition(part)
}

/// A whole constraint or preference, as PDDL.
pub fn constraint_text(model: &Model, constraint: &Constraint) -> String {
    let text = Text::new(model, &constraint.variables, []);
    let part = |part: &Trajectory| text.for_all(&part.forall, text.modality(&part.modality));
    let mut body = match &constraint.parts[..] {
        [only] => part(only),
        parts => list("and", parts.iter().map(part)),
    };
    if let Some(id) = constraint.preference {
        let name = Some(model.preferences[id].clone()).filter(|name| !name.is_empty());
        body = list("preference", name.into_iter().chain([body]));
    }
    text.for_all(&constraint.forall, body)
}

impl<'a> Text<'a> {
    /// The variables that are `given` are written as their objects.
    pub fn new(
        model: &'a Model,
        variables: &'a Variables,
        given: impl IntoIterator<Item = (VariableId, ObjectId)>,
    ) -> Self {
        Self { model, variables, given: given.into_iter().collect() }
    }

    pub fn condition(&self, condition: &Condition) -> String {
        let write = |condition| self.condition(condition);
        match &condition.formula {
            Formula::Atom(atom) => {
                self.call(&self.model.predicates[atom.predicate].name, &atom.terms)
            }
            Formula::Equal(a, b) => self.call("=", &[*a, *b]),
            Formula::Compare(comparator, sides) => {
                let symbol = match comparator {
                    Comparator::Less => "<",
                    Comparator::AtMost => "<=",
                    Comparator::Equal => "=",
                    Comparator::AtLeast => ">=",
                    Comparator::Greater => ">",
                };
                list(symbol, sides.iter().map(|side| self.expression(side)))
            }
            Formula::Not(inner) => list("not", [write(inner)]),
            Formula::And(parts) => list("and", parts.iter().map(write)),
            Formula::Or(parts) => list("or", parts.iter().map(write)),
            Formula::Imply(a, b) => list("imply", [write(a), write(b)]),
            Formula::Exists(ids, body) => list("exists", [self.declare(ids), write(body)]),
            Formula::Forall(ids, body) => list("forall", [self.declare(ids), write(body)]),
        }
    }

    pub fn expression(&self, expression: &Expression) -> String {
        match expression {
            Expression::Number(number) => number.to_string(),
            Expression::Function(id, terms, _) => self.call(&self.model.functions[*id].name, terms),
            Expression::Binary(operator, left, right) => {
                let symbol = match operator {
                    Arithmetic::Add => "+",
                    Arithmetic::Subtract => "-",
                    Arithmetic::Multiply => "*",
                    Arithmetic::Divide => "/",
                };
                list(symbol, [self.expression(left), self.expression(right)])
            }
            Expression::TotalCost => "(total-cost)".into(),
            Expression::TotalTime => "(total-time)".into(),
            Expression::IsViolated(id) => {
                list("is-violated", [self.model.preferences[*id].clone()])
            }
        }
    }

    pub fn modality(&self, modality: &Modality) -> String {
        let head = match modality {
            Modality::AtEnd(_) => "at end",
            Modality::Always(_) => "always",
            Modality::Sometime(_) => "sometime",
            Modality::AtMostOnce(_) => "at-most-once",
            Modality::SometimeBefore(..) => "sometime-before",
            Modality::SometimeAfter(..) => "sometime-after",
        };
        list(head, modality.operands().map(|operand| self.condition(operand)))
    }

    /// A predicate or a function with its arguments.
    pub fn call(&self, name: &str, terms: &[Term]) -> String {
        let object = |object: ObjectId| self.model.objects[object].to_string();
        let term = |term: &Term| match *term {
            Term::Object(id) => object(id),
            Term::Variable(id) => match self.given.iter().find(|given| given.0 == id) {
                Some(given) => object(given.1),
                None => self.variables[id].name.clone(),
            },
        };
        list(name, terms.iter().map(term))
    }

    fn for_all(&self, ids: &[VariableId], body: String) -> String {
        if ids.is_empty() { body } else { list("forall", [self.declare(ids), body]) }
    }

    fn declare(&self, ids: &[VariableId]) -> String {
        let typed = |&id: &VariableId| {
            let variable = &self.variables[id];
            format!("{} - {}", variable.name, self.model.type_text(&variable.types))
        };
        format!("({})", ids.iter().map(typed).join(" "))
    }
}

fn list(head: &str, items: impl IntoIterator<Item = String>) -> String {
    items.into_iter().fold(format!("({head}"), |text, item| text + " " + &item) + ")"
}
