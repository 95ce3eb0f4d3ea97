//! `:constraints`: what the states along a plan must, or should, satisfy.

use std::mem::replace;

use super::misplaced::{MODALITIES, Place, feature};
use super::*;

impl Checker<'_> {
    pub(super) fn constraints(&mut self, definition: &Definition) -> Result<(), Stop> {
        for section in definition.sections(Kind::Constraints) {
            let windows =
                section.conjunct_windows(self.sources).unwrap_or_else(|| section.windows());
            self.each_item(Rule::goal, windows, |this, item| {
                this.each_conjunct(item, &mut Self::constraint);
                this.take_variables();
            })?;
        }
        Ok(())
    }

    /// Visits what stands under the outer `and`s and `forall`s, with their variables in scope.
    fn each_conjunct(&mut self, node: Node, visit: &mut impl FnMut(&mut Self, Node)) {
        match node.rule() {
            Rule::conjunction | Rule::empty => {
                node.children().for_each(|part| self.each_conjunct(part, visit));
            }
            Rule::universal => {
                _ = self.quantified(node, |this, body| this.each_conjunct(body, visit))
            }
            _ => visit(self, node),
        }
    }

    fn constraint(&mut self, node: Node) {
        if node.rule() != Rule::preference {
            self.add_constraint(None, node.span(), |this| this.trajectories(node));
        } else if let Some((name, body)) = self.preference(node) {
            self.add_constraint(Some(name), node.span(), |this| this.trajectories(body));
        }
    }

    /// Adds a constraint with a table of variables of its own, which starts with those in scope.
    pub(super) fn add_constraint(
        &mut self,
        preference: Option<PreferenceId>,
        span: Span,
        lower: impl FnOnce(&mut Self) -> Vec<Trajectory>,
    ) {
        let own: Variables =
            self.enclosing(0, span).iter().map(|&id| self.variables[id].clone()).collect();
        let scope = replace(&mut self.scope, own.indices().collect());
        let variables = replace(&mut self.variables, own);
        let parts = lower(self);
        let forall = replace(&mut self.scope, scope);
        let variables = replace(&mut self.variables, variables);
        self.model.constraints.push(Constraint { variables, preference, forall, parts, span });
    }

    /// The variables in scope at `span`, without the `outer` ones. Since each constraint keeps a
    /// copy of them, a short text could otherwise fill the memory.
    pub(super) fn enclosing(&mut self, outer: usize, span: Span) -> Vec<VariableId> {
        self.enclosing_variables += self.scope.len() - outer;
        if self.enclosing_variables <= MAX_ENCLOSING_VARIABLES {
            return self.scope[outer..].to_vec();
        }
        self.has_lost_variables = true;
        let message = format!(
            "more than {MAX_ENCLOSING_VARIABLES} variables enclose constraints and preferences in all"
        );
        self.report.limit(span, message);
        Vec::new()
    }

    fn trajectories(&mut self, node: Node) -> Vec<Trajectory> {
        let outer = self.scope.len();
        let mut parts = Vec::new();
        self.each_conjunct(node, &mut |this, part| {
            if let Some(modality) = this.modality(part) {
                let forall = this.enclosing(outer, part.span());
                parts.push(Trajectory { forall, modality, span: part.span() });
            }
        });
        parts
    }

    fn modality(&mut self, node: Node) -> Option<Modality> {
        if node.rule() != Rule::trajectory {
            self.not_a_constraint(node);
            return None;
        }
        let (operator, operands) = (node.head(), node.children().skip(1));
        let unary = match operator.text() {
            "sometime-before" => {
                return self.pair(node).map(|[a, b]| Modality::SometimeBefore(a, b));
            }
            "sometime-after" => return self.pair(node).map(|[a, b]| Modality::SometimeAfter(a, b)),
            "always" => Modality::Always,
            "sometime" => Modality::Sometime,
            "at-most-once" => Modality::AtMostOnce,
            _ => Modality::AtEnd,
        };
        let operand = self.only_formula(operator.span(), operands)?;
        Some(unary(self.condition(operand)))
    }

    fn pair(&mut self, node: Node) -> Option<[Condition; 2]> {
        let (operator, operands) = (node.head(), node.children().skip(1).collect::<Vec<_>>());
        if let [first, second] = operands[..] {
            return Some([self.condition(first), self.condition(second)]);
        }
        let message = format!("{operator} takes 2 operands, but has {}", operands.len());
        let order = if operator.text() == "sometime-before" { "EARLIER" } else { "LATER" };
        let form = format!("expected `({} (CONDITION) ({order} CONDITION))`", operator.text());
        self.report.add(Diagnostic::error("operand-count", message).label(operator.span(), form));
        None
    }

    #[cold]
    fn not_a_constraint(&mut self, node: Node) {
        let (keyword, span) = node.keyword();
        match (node.rule(), feature(keyword, Place::Condition)) {
            _ if self.report.is_full() => {}
            (Rule::stray, _) => self.not_a_list(node, "a constraint"),
            (Rule::atom, _) if MODALITIES.contains(&keyword) => {
                self.not_a_predicate(node, Place::Condition)
            }
            (Rule::preference, _) => self.misplaced_operator(node),
            (Rule::compound, Some(feature)) => self.report.unsupported(feature, span),
            (rule, _) => {
                let help = if node.children().any(|child| child.rule() == Rule::trajectory) {
                    "only `and`, `forall` and `preference` may enclose a trajectory operator"
                } else {
                    "say when it must hold: `(always ...)`, `(sometime ...)` or `(at end ...)`"
                };
                let meant = match keyword {
                    "at-end" => Some("at end"),
                    "eventually" => Some("sometime"),
                    _ => did_you_mean(keyword, MODALITIES.into_iter().chain(["preference"])),
                };
                let error = unexpected(node.written(), node.span(), "a constraint").help(help);
                self.report.add(error.suggest(meant.filter(|_| rule == Rule::compound)));
            }
        }
    }
}
