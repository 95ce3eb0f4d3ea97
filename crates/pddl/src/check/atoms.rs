//! Atoms and their arguments.

use super::*;
use crate::report::Feature;

/// A predicate or a function.
#[derive(Clone, Copy)]
pub enum Symbol {
    Predicate(PredicateId),
    Function(FunctionId),
}

impl Checker<'_> {
    /// Lowers an `atom` or a `compound` that stands at `place`.
    pub(super) fn atom(&mut self, node: Node, place: misplaced::Place) -> Option<Atom> {
        let Some(&predicate) = self.predicate_ids.get(node.head().text()) else {
            self.not_a_predicate(node, place);
            return None;
        };
        if self.is_timed(node, place) {
            return None;
        }
        let terms = self.arguments(node, Symbol::Predicate(predicate))?;
        Some(Atom { predicate, terms, span: node.span() })
    }

    /// The arguments in `node`, if they suit `symbol`.
    pub(super) fn arguments(&mut self, node: Node, symbol: Symbol) -> Option<Terms> {
        let arguments = node.children().skip(1);
        if let Some(stray) = arguments.clone().find(|argument| argument.rule() == Rule::stray) {
            if syntax::is_infix(node.text()) {
                self.unexpected(node, "a name and its arguments");
            } else {
                self.not_a_term(stray);
            }
            return None;
        }
        let count = arguments.clone().count();
        let terms: Terms = arguments.filter_map(|argument| self.term(argument)).collect();
        if terms.len() < count {
            return None;
        }
        self.check_arguments(node, symbol, &terms).then_some(terms)
    }

    /// Reports a wrong number of `terms` in `node`, or the first that has a wrong type.
    pub(super) fn check_arguments(&mut self, node: Node, symbol: Symbol, terms: &[Term]) -> bool {
        let (name, parameters, span) = self.declaration(symbol);
        let error = if terms.len() != parameters.len() {
            if self.report.is_old("arity", name) {
                return false;
            }
            let wanted = counted(parameters.len(), "argument");
            let message = format!("{} takes {wanted}, but is given {}", Quoted(name), terms.len());
            Diagnostic::error("wrong-arity", message)
                .label(node.span(), format!("expected `{}`", self.signature_text(symbol)))
                .label(span, "declared here")
        } else if let Some(index) = self.misfit(terms, parameters) {
            // A name that is declared with the wrong type is wrong wherever it is used.
            let owner = self.variables.first().map(|first| first.span);
            let mistake = format!("{:?} {:?} {owner:?}", terms[index], parameters[index].types);
            if !self.report.is_new("wrong type", &mistake) {
                return false;
            }
            self.wrong_type(node, symbol, terms, index)
        } else {
            return true;
        };
        self.report.add(error);
        false
    }

    /// The first term that cannot have the type of its parameter.
    fn misfit(&self, terms: &[Term], parameters: &[Variable]) -> Option<usize> {
        terms.iter().zip(parameters).position(|(&term, parameter)| match term {
            Term::Object(object) => !self.sorts.has(object, &parameter.types),
            Term::Variable(id) => !self.sorts.overlap(&self.variables[id].types, &parameter.types),
        })
    }

    #[cold]
    fn wrong_type(&self, node: Node, symbol: Symbol, terms: &[Term], index: usize) -> Diagnostic {
        let (name, parameters, _) = self.declaration(symbol);
        let words: Vec<_> = node.children().skip(1).filter(|w| w.rule() != Rule::of_type).collect();
        let (types, declared) = match terms[index] {
            Term::Object(id) => (self.sorts.declared(id), self.model.objects.span(id)),
            Term::Variable(id) => (self.variables[id].types.clone(), self.variables[id].span),
        };
        let (found, wanted) =
            (self.model.type_text(&types), self.model.type_text(&parameters[index].types));
        let (word, position) = (words[index], index + 1);
        let message = format!(
            "{word} has type `{found}`, but argument {position} of {} must have type `{wanted}`",
            Quoted(name)
        );
        let error = Diagnostic::error("wrong-type", message)
            .label(word.span(), format!("expected type `{wanted}`"))
            .label(declared, format!("declared with type `{found}`"))
            .label(parameters[index].span, format!("argument {position} is declared here"));
        let swap = (0..terms.len()).find(|&other| {
            let mut swapped = terms.to_vec();
            swapped.swap(index, other);
            self.misfit(&swapped, parameters).is_none()
        });
        if let Some(other) = swap {
            let mut words: Vec<_> = words.iter().map(|word| word.written()).collect();
            words.swap(index, other);
            error.help(format!("the arguments look swapped: write `({name} {})`", words.join(" ")))
        } else if types == [types::OBJECT] {
            error.help(format!("give it a type where it is declared: `{} - {wanted}`", word.text()))
        } else {
            error
        }
    }

    pub(super) fn declaration(&self, symbol: Symbol) -> (&str, &[Variable], Span) {
        match symbol {
            Symbol::Predicate(id) => {
                let Predicate { name, parameters, span, .. } = &self.model.predicates[id];
                (name, parameters, *span)
            }
            Symbol::Function(id) => {
                let Function { name, parameters, span, .. } = &self.model.functions[id];
                (name, parameters, *span)
            }
        }
    }

    fn signature_text(&self, symbol: Symbol) -> String {
        let (name, parameters, _) = self.declaration(symbol);
        let text = |parameter: &Variable| match parameter.types[..] {
            [types::OBJECT] => format!(" {}", parameter.name),
            _ => format!(" {} - {}", parameter.name, self.model.type_text(&parameter.types)),
        };
        format!("({name}{})", parameters.iter().map(text).collect::<String>())
    }

    /// Resolves a variable or the name of an object.
    pub(super) fn term(&mut self, node: Node) -> Option<Term> {
        let name = node.text();
        if node.rule() == Rule::name
            && let Some(object) = self.object(name)
        {
            if self.role == Role::Domain && object.index() >= self.constants {
                self.borrowed_object(node, object);
            }
            return Some(Term::Object(object));
        }
        if let Some(&id) = self.scope.iter().rev().find(|&&id| self.variables[id].name == name) {
            return Some(Term::Variable(id));
        }
        match node.rule() {
            Rule::variable => self.undeclared_variable(node),
            _ => self.undeclared_object(node),
        }
        None
    }

    fn in_scope(&self) -> impl Iterator<Item = &Variable> + Clone {
        self.scope.iter().map(|&id| &self.variables[id])
    }

    /// An action may name an object of the problem, unless that looks like a forgotten `?`.
    #[cold]
    fn borrowed_object(&mut self, node: Node, object: ObjectId) {
        if self.in_scope().any(|variable| variable.name.strip_prefix('?') == Some(node.text())) {
            self.undeclared_object(node);
        } else if self.report.is_new("borrowed", node.text()) {
            let message = format!("the domain uses {node}, which only the problem declares");
            let warning = Diagnostic::warning("object-in-domain", message)
                .label(node.span(), "")
                .label(self.model.objects.span(object), "declared here");
            self.report.add(warning.help("move it to the domain's `(:constants ...)`"));
        }
    }

    #[cold]
    fn undeclared_variable(&mut self, node: Node) {
        let name = node.text();
        let owner = self.variables.first().map(|first| first.span.start);
        if self.has_lost_variables || !self.report.is_new("variable", &format!("{name} {owner:?}"))
        {
            return;
        }
        let error = Diagnostic::error("undeclared-variable", format!("undeclared variable {node}"));
        let error = error.label(node.span(), "");
        let glued = self.in_scope().find_map(|variable| {
            let ty = variable.name.strip_prefix(name)?.strip_prefix('-')?;
            (ty.is_empty() || self.type_ids.contains_key(ty)).then_some((variable.span, ty))
        });
        let error = if let Some((span, ty)) = glued {
            let ty = if ty.is_empty() { "TYPE" } else { ty };
            error
                .label(span, "this is one name")
                .help(format!("write `{name} - {ty}`, with spaces"))
        } else if let Some(earlier) = self.variables.iter().rfind(|variable| variable.name == name)
        {
            error.label(earlier.span, "this one exists only inside its quantifier")
        } else if self.role == Role::Problem {
            error
                .help(
                    "name an object here; a condition can bind variables with `exists` or `forall`",
                )
                .suggest(self.object(&name[1..]).map(|_| &name[1..]))
        } else {
            let names = self.in_scope().map(|variable| &*variable.name);
            let constant = self.object(&name[1..]).filter(|id| id.index() < self.constants);
            let meant = did_you_mean(name, names.clone()).filter(|_| name.len() > 2);
            let help = match names.collect::<Vec<_>>().join("`, `") {
                names if names.is_empty() => "add it to the parameters".into(),
                names => format!("add it to the parameters, or use one of `{names}`"),
            };
            error.help(help).suggest(meant.or(constant.map(|_| &name[1..])))
        };
        self.report.add(error);
    }

    #[cold]
    fn undeclared_object(&mut self, node: Node) {
        let name = node.text();
        if self.function_ids.contains_key(name) && self.costs.has_object_fluents {
            return;
        }
        if !self.report.is_new("object", name) {
            return;
        }
        let (what, help) = match self.role {
            Role::Domain => ("constant", "declare it in `(:constants ...)`, or use a parameter"),
            Role::Problem => ("object", "declare it in `(:objects ...)`"),
        };
        let mut error = Diagnostic::error("undeclared-object", format!("undeclared {what} {node}"))
            .label(node.span(), "")
            .help(help);
        let variable =
            self.in_scope().find(|variable| variable.name.strip_prefix('?') == Some(name));
        let names = self.model.objects.names();
        if let Some(variable) = variable {
            error = error.suggest(Some(&variable.name));
        } else if self.type_ids.contains_key(name) {
            error = error.help(format!("{node} is a type; name an object of that type"));
        } else if matches!(name, "true" | "false") {
            error = error.help("an atom is true by being listed, and false under `(not ...)`");
        } else if let Some(meant) = did_you_mean(name, names) {
            let span = self.object(meant).map(|id| self.model.objects.span(id));
            error.labels.extend(span.map(|span| (span, "a similar name is declared here".into())));
            error = error.suggest(Some(meant));
        }
        self.report.add(error);
    }

    #[cold]
    fn not_a_term(&mut self, node: Node) {
        let (head, is_list) = (node.keyword().0, node.text().starts_with('('));
        if is_list && self.function_ids.contains_key(head) && self.costs.has_object_fluents {
            return self.report.unsupported(Feature::ObjectFluents, node.span());
        }
        let mut error = unexpected(node.written(), node.span(), "an object or a variable");
        if node.text().starts_with('-') {
            error = error.help("types are written where a name is declared, not where it is used");
        } else if is_list && self.predicate_ids.contains_key(head) {
            error = error.help("an atom cannot hold another: a `)` may be missing before this");
        } else if is_list {
            error = error.help("arguments take no parentheses of their own: `(name a b)`");
        }
        self.reject(node, error);
    }
}
