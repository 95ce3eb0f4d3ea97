//! Preconditions, goals and the bodies of rules.

use super::misplaced::Place;
use super::*;

/// A symbol comes before those that it starts with.
const COMPARATORS: [(&str, Comparator); 5] = [
    ("<=", Comparator::AtMost),
    (">=", Comparator::AtLeast),
    ("<", Comparator::Less),
    (">", Comparator::Greater),
    ("=", Comparator::Equal),
];

/// The condition that always holds.
pub fn truth(span: Span) -> Condition {
    Condition { formula: Formula::And(Vec::new()), span }
}

impl Checker<'_> {
    pub(super) fn condition(&mut self, node: Node) -> Condition {
        let span = node.span();
        self.formula(node).map_or_else(|| truth(span), |formula| Condition { formula, span })
    }

    fn formula(&mut self, node: Node) -> Option<Formula> {
        Some(match node.rule() {
            Rule::atom | Rule::compound => Formula::Atom(self.atom(node, Place::Condition)?),
            Rule::conjunction | Rule::empty => Formula::And(self.conditions(node)),
            Rule::disjunction => Formula::Or(self.conditions(node)),
            Rule::negation => {
                let [operand] = self.operands(node, "(not (CONDITION))")?;
                Formula::Not(self.condition(operand).into())
            }
            Rule::implication => {
                let [premise, consequence] =
                    self.operands(node, "(imply (CONDITION) (CONSEQUENCE))")?;
                Formula::Imply(self.condition(premise).into(), self.condition(consequence).into())
            }
            Rule::existential => {
                let (variables, body) = self.quantified(node, Self::condition)?;
                Formula::Exists(variables, body.into())
            }
            Rule::universal => {
                let (variables, body) = self.quantified(node, Self::condition)?;
                Formula::Forall(variables, body.into())
            }
            Rule::equality if !self.equates_numbers(node) => {
                let [left, right] = self.operands(node, "(= ?x ?y)")?.map(|side| self.term(side));
                Formula::Equal(left?, right?)
            }
            Rule::equality | Rule::comparison => self.comparison(node)?,
            Rule::preference | Rule::trajectory => {
                self.misplaced_operator(node);
                return None;
            }
            _ => {
                self.not_a_list(node, "a condition");
                return None;
            }
        })
    }

    fn conditions(&mut self, node: Node) -> Vec<Condition> {
        node.children().map(|child| self.condition(child)).collect()
    }

    /// Lowers the body of a `forall` or `exists` with its variables in scope.
    pub(super) fn quantified<T>(
        &mut self,
        node: Node,
        lower: impl FnOnce(&mut Self, Node) -> T,
    ) -> Option<(Vec<VariableId>, T)> {
        let form = "(forall (?x - TYPE) (...))";
        let form =
            if node.rule() == Rule::existential { "(exists (?x - TYPE) (...))" } else { form };
        if node.children().next().is_some_and(|first| first.rule() != Rule::variables) {
            let message = "the variables of a quantifier go in parentheses";
            let error = Diagnostic::error("unexpected-text", message);
            self.report.add(error.label(node.head().span(), format!("expected `{form}`")));
            return None;
        }
        let [list, body] = self.operands(node, form)?;
        let outer = self.scope.len();
        let variables = self.bind(list.children());
        let body = lower(self, body);
        self.scope.truncate(outer);
        Some((variables, body))
    }

    /// Whether an equality between two words is about numbers rather than objects.
    fn equates_numbers(&self, node: Node) -> bool {
        let is_number =
            |side: Node| Number::parse(side.text()).is_some() && self.object(side.text()).is_none();
        node.children().any(|side| self.is_bare_function(side))
            || (node.children().next().is_some() && node.children().all(is_number))
    }

    fn comparison(&mut self, node: Node) -> Option<Formula> {
        if self.costs.has_object_fluents {
            return None;
        }
        let word = node.keyword().0;
        let entry = COMPARATORS.into_iter().find(|(symbol, _)| word.starts_with(symbol));
        let (symbol, comparator) = entry.expect("the rule starts with a comparator");
        let [left, right] = self.operands(node, &format!("({symbol} NUMBER NUMBER)"))?;
        let sides = [self.expression(left)?, self.expression(right)?];
        Some(Formula::Compare(comparator, sides.into()))
    }

    /// The only formula among `nodes`, which follow the keyword at `owner`. Stray text is passed on
    /// instead, since the caller knows what should stand there.
    pub(super) fn only_formula<'t>(
        &mut self,
        owner: Span,
        mut nodes: impl Iterator<Item = Node<'t>> + Clone,
    ) -> Option<Node<'t>> {
        if let stray @ Some(_) = nodes.clone().find(|node| node.rule() == Rule::stray) {
            return stray;
        }
        let keyword = Quoted(owner.text(self.sources));
        self.report.add(match (nodes.next(), nodes.next()) {
            (Some(only), None) => return Some(only),
            (None, _) => Diagnostic::error(
                "missing-formula",
                format!("{keyword} is not followed by a formula"),
            )
            .label(owner, "")
            .help("write `(and)` for an empty one"),
            (Some(first), Some(second)) => {
                let message = format!("{keyword} takes one formula, but is followed by several");
                let help = match first.keyword().0 {
                    "and" => "the `(and ...)` before it is closed too early",
                    _ => "join them with `(and ...)`",
                };
                Diagnostic::error("missing-and", message)
                    .label(second.span(), "this is a second formula")
                    .label(first.span(), "the first")
                    .help(help)
            }
        });
        None
    }
}
