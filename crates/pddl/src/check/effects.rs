//! The effects of actions.

use super::expressions::Fluent;
use super::misplaced::{ASSIGNERS, Place};
use super::*;

impl Checker<'_> {
    /// The effects in `node`, with conjunctions flattened.
    pub(super) fn effects(&mut self, node: Node) -> Vec<Effect> {
        let mut effects = Vec::new();
        self.collect_effects(node, &mut effects);
        effects
    }

    fn collect_effects(&mut self, node: Node, effects: &mut Vec<Effect>) {
        match node.rule() {
            Rule::all_effects | Rule::empty => {
                node.children().for_each(|child| self.collect_effects(child, effects));
            }
            _ => effects.extend(self.effect(node)),
        }
    }

    fn effect(&mut self, node: Node) -> Option<Effect> {
        match node.rule() {
            Rule::atom if self.is_bare_assignment(node) => {
                self.assignment(node.reparse(Rule::assignment).root().head())
            }
            Rule::atom | Rule::compound => self.basic_atom(node, Place::Effect).map(Effect::Add),
            Rule::deletion => self.negated_atom(node, Place::Effect).map(Effect::Delete),
            Rule::assignment => self.assignment(node),
            Rule::oneof => self.oneof(node),
            Rule::probabilistic => self.probabilistic(node),
            Rule::conditional => {
                let [condition, effect] = self.operands(node, "(when (CONDITION) (EFFECT))")?;
                Some(Effect::When(self.condition(condition), self.effects(effect)))
            }
            Rule::universal_effect => {
                let (variables, effects) = self.quantified(node, Self::effects)?;
                Some(Effect::Forall(variables, effects))
            }
            _ => {
                self.not_a_list(node, "an effect");
                None
            }
        }
    }

    /// Whether `node` only has the shape of an atom, as `(increase total-cost 1)` does.
    fn is_bare_assignment(&self, node: Node) -> bool {
        let head = node.head().text();
        ASSIGNERS.contains(&head)
            && (!self.predicate_ids.contains_key(head)
                || node.children().nth(1).is_some_and(|target| self.is_bare_function(target)))
    }

    fn assignment(&mut self, node: Node) -> Option<Effect> {
        if self.costs.has_object_fluents {
            return None;
        }
        let parts: Vec<_> = node.children().take(4).collect();
        if let Some(&stray) = parts.iter().find(|part| part.rule() == Rule::stray) {
            self.not_a_number(stray);
            return None;
        }
        let [assigner, target, amount] = parts[..] else {
            let message = format!("{} takes a function and an amount", node.head());
            let error = Diagnostic::error("operand-count", message);
            let label = format!("expected `({} (FUNCTION ...) AMOUNT)`", node.head().text());
            self.report.add(error.label(node.span(), label));
            return None;
        };
        if matches!(target.rule(), Rule::number | Rule::arithmetic) {
            let error = unexpected(target.written(), target.span(), "the function to change");
            let help =
                format!("the function comes first: `({} (FUNCTION ...) AMOUNT)`", assigner.text());
            self.report.add(error.help(help));
            return None;
        }
        let operator = match assigner.text() {
            "increase" => Some(Arithmetic::Add),
            "decrease" => Some(Arithmetic::Subtract),
            "scale-up" => Some(Arithmetic::Multiply),
            "scale-down" => Some(Arithmetic::Divide),
            _ => None,
        };
        let (fluent, expression) = (self.fluent(target), self.expression(amount));
        let (fluent, expression, span) = (fluent?, expression?, node.span());
        let (function, terms) = match fluent {
            Fluent::TotalCost if operator == Some(Arithmetic::Add) => {
                self.costs.note(&expression, amount.span(), span);
                return Some(Effect::Cost(expression, span));
            }
            Fluent::TotalCost => (self.total_cost(target.span()), Terms::default()),
            Fluent::Function(function, terms) => (function, terms),
        };
        Some(Effect::Update(Update { operator, function, terms, amount: expression, span }.into()))
    }

    /// The atom under a `not` that makes it false.
    pub(super) fn negated_atom(&mut self, node: Node, place: Place) -> Option<Atom> {
        let [operand] = self.operands(node, "(not (ATOM))")?;
        match operand.rule() {
            Rule::atom | Rule::compound => return self.basic_atom(operand, place),
            Rule::stray => self.not_a_list(operand, "an atom"),
            _ => {
                let error = unexpected(operand.written(), operand.span(), "an atom");
                self.report.add(error.help("here `not` makes one atom false: give each its own"));
            }
        }
        None
    }

    /// An atom that may be made true or false, which a derived one may not.
    pub(super) fn basic_atom(&mut self, node: Node, place: Place) -> Option<Atom> {
        let atom = self.atom(node, place)?;
        if self.model.predicates[atom.predicate].stratum.is_none() {
            return Some(atom);
        }
        if !self.report.is_full() {
            let (code, what) = match place {
                Place::Init => ("derived-in-init", "listed in `:init`"),
                _ => ("derived-in-effect", "changed by an effect"),
            };
            let message = format!("{} is a derived predicate, so it cannot be {what}", node.head());
            let mut error = Diagnostic::error(code, message).label(atom.span, "");
            let rule = self.model.rules.iter().find(|rule| rule.head == atom.predicate);
            error
                .labels
                .extend(rule.map(|rule| (rule.span, "this rule decides when it holds".into())));
            self.report.add(error);
        }
        None
    }
}
