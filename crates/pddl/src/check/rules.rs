//! `:derived`: the rules, and the strata in which they are evaluated.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;

use super::atoms::Symbol;
use super::*;

/// An edge leads from a head to a derived predicate in its body, with the atom's place if negated.
type Dependencies = DiGraph<(), Option<Span>>;

impl Checker<'_> {
    pub(super) fn rules(&mut self, domain: &Definition) -> Result<(), Stop> {
        for section in domain.sections(Kind::Derived) {
            let Some(tree) = self.parse(Rule::derived, section.body)? else { continue };
            let rule = self.rule(tree.root(), section.keyword);
            self.model.rules.extend(rule);
        }
        if self.model.rules.is_empty() { Ok(()) } else { self.stratify() }
    }

    fn rule(&mut self, root: Node, keyword: Span) -> Option<crate::Rule> {
        let Some(signature) = root.children().next().filter(|s| s.rule() == Rule::signature) else {
            let error = Diagnostic::error("missing-name", "the rule has no head");
            self.report
                .add(error.label(keyword, "expected `(:derived (NAME ?x - TYPE) CONDITION)`"));
            return None;
        };
        let name = signature.head();
        let head = self.predicate_ids.get(name.text()).copied();
        let parameters = self.bind(signature.children().skip(1));
        if let Some(head) = head {
            self.model.predicates[head].stratum = Some(0);
            if signature
                .children()
                .skip(1)
                .all(|item| matches!(item.rule(), Rule::variable | Rule::of_type))
            {
                let terms: Vec<_> = parameters.into_iter().map(Term::Variable).collect();
                self.check_arguments(signature, Symbol::Predicate(head), &terms);
            }
        } else if self.report.is_new("predicate", name.text()) {
            let error = self.undeclared_predicate(name, false);
            self.report.add(error);
        }
        let body =
            self.only_formula(keyword, root.children().skip(1)).map(|body| self.condition(body));
        let variables = self.take_variables();
        Some(crate::Rule { head: head?, variables, body: body?, span: name.span() })
    }

    /// Gives each derived predicate the lowest stratum above all that it negates.
    fn stratify(&mut self) -> Result<(), Stop> {
        let mut graph = Dependencies::new();
        self.model.predicates.iter().for_each(|_| _ = graph.add_node(()));
        for rule in &self.model.rules {
            self.add_dependencies(&mut graph, rule.head.raw().into(), &rule.body, false);
        }
        let mut strata: Vec<Option<u32>> = vec![None; graph.node_count()];
        // A component comes after those that it reads, so an edge without a stratum stays inside.
        for component in kosaraju_scc(&graph) {
            let mut stratum = 0;
            let mut cycle = None;
            for edge in component.iter().flat_map(|&member| graph.edges(member)) {
                self.budget.tick(10)?;
                match (strata[edge.target().index()], edge.weight()) {
                    (Some(below), negated) => {
                        stratum = stratum.max(below + u32::from(negated.is_some()))
                    }
                    (None, Some(span)) => cycle = Some((edge.source(), edge.target(), *span)),
                    (None, None) => {}
                }
            }
            component.iter().for_each(|member| strata[member.index()] = Some(stratum));
            if let Some((head, negated, span)) = cycle {
                self.unstratifiable(head, negated, span);
            }
        }
        for (predicate, stratum) in self.model.predicates.iter_mut().zip(strata) {
            predicate.stratum = predicate.stratum.and(stratum);
        }
        Ok(())
    }

    fn add_dependencies(
        &self,
        graph: &mut Dependencies,
        head: NodeIndex,
        body: &Condition,
        is_negated: bool,
    ) {
        let mut visit =
            |part, flips: bool| self.add_dependencies(graph, head, part, is_negated != flips);
        match &body.formula {
            Formula::Atom(atom) if self.model.predicates[atom.predicate].stratum.is_some() => {
                graph.add_edge(head, atom.predicate.raw().into(), is_negated.then_some(atom.span));
            }
            Formula::Atom(_) | Formula::Equal(..) | Formula::Compare(..) => {}
            Formula::Not(operand) => visit(operand, true),
            Formula::And(parts) | Formula::Or(parts) => {
                parts.iter().for_each(|part| visit(part, false))
            }
            Formula::Imply(premise, consequence) => {
                visit(premise, true);
                visit(consequence, false);
            }
            Formula::Exists(_, inner) | Formula::Forall(_, inner) => visit(inner, false),
        }
    }

    fn unstratifiable(&mut self, head: NodeIndex, negated: NodeIndex, span: Span) {
        let [own, other] =
            [head, negated].map(|id| Quoted(&self.model.predicates[id.index()].name));
        let message = if head == negated {
            format!("the derived predicate {own} depends on its own negation")
        } else {
            format!(
                "the derived predicate {own} depends on the negation of {other}, which depends on {own}"
            )
        };
        let error = Diagnostic::error("unstratifiable-rules", message).label(span, "negated here");
        self.report.add(error.help("rules may be recursive, but not through a negation"));
    }
}
