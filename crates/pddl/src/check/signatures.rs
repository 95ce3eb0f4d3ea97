//! `:predicates`, `:functions`, and lists of typed variables.

use super::costs::TOTAL_COST;
use super::types::OBJECT;
use super::*;
use crate::report::Feature;

impl Checker<'_> {
    pub(super) fn predicates(&mut self, domain: &Definition) -> Result<(), Stop> {
        self.each_item(Rule::predicates, windows(domain, Kind::Predicates), |this, item| match item
            .rule()
        {
            Rule::signature => this.declare_predicate(item),
            _ if item.keyword().0 == ":private" => {
                this.report.unsupported(Feature::Agents, item.span());
            }
            _ => this.not_a_formula(item, "a declaration such as `(name ?x - type)`"),
        })
    }

    fn declare_predicate(&mut self, signature: Node) {
        let name = signature.head();
        if matches!(name.text(), "and" | "or" | "not") {
            let message = format!("{name} is a connective, so it cannot name a predicate");
            let error = Diagnostic::error("reserved-name", message).label(name.span(), "");
            return self.report.add(error.help("`:predicates` is a plain list of declarations"));
        }
        let parameters = self.parameters(signature);
        if let Some(&known) = self.predicate_ids.get(name.text()) {
            let first = &self.model.predicates[known];
            let finding = redeclared("predicate", name, &parameters, &first.parameters, first.span);
            return self.report.add(finding);
        }
        let id = self.model.add_predicate(name.text().into(), parameters, name.span());
        self.predicate_ids.insert(name.text().into(), id);
    }

    pub(super) fn functions(&mut self, domain: &Definition) -> Result<(), Stop> {
        self.each_item(Rule::functions, windows(domain, Kind::Functions), |this, item| {
            match item.rule() {
                Rule::signature => this.declare_function(item),
                Rule::of_type => this.function_type(item),
                _ => this.not_a_formula(item, "a declaration such as `(name ?x - type)`"),
            }
        })
    }

    fn declare_function(&mut self, signature: Node) {
        let name = signature.head();
        let parameters = self.parameters(signature);
        if name.text() == TOTAL_COST && parameters.is_empty() {
            return self.costs.declaration = Some(name.span());
        }
        if let Some(&known) = self.function_ids.get(name.text()) {
            let first = &self.model.functions[known];
            let finding = redeclared("function", name, &parameters, &first.parameters, first.span);
            return self.report.add(finding);
        }
        self.add_function(name.text(), parameters, name.span());
    }

    pub(super) fn add_function(
        &mut self,
        name: &str,
        parameters: Vec<Variable>,
        span: Span,
    ) -> FunctionId {
        let arguments = Tuples::new(parameters.len());
        self.model.values.push(Values { arguments, numbers: Vec::new() });
        let function = Function { name: name.into(), parameters, is_fluent: false, span };
        let id = self.model.functions.push(function);
        self.function_ids.insert(name.into(), id);
        id
    }

    fn parameters(&mut self, signature: Node) -> Vec<Variable> {
        let items = signature.children().skip(1);
        if items.clone().any(|item| matches!(item.rule(), Rule::name | Rule::stray)) {
            // The arity is anyone's guess, so uses are not held against it.
            self.report.silence("arity", signature.head().text());
        }
        self.typed_variables(items)
    }

    fn function_type(&mut self, of_type: Node) {
        match of_type.children().next() {
            Some(name) if name.text() == "number" => {}
            Some(name) if name.rule() == Rule::name && !self.type_ids.contains_key(name.text()) => {
                let error = Diagnostic::error("undeclared-type", format!("undeclared type {name}"));
                self.report.add(error.label(name.span(), "").suggest(Some("number")));
            }
            _ if self.resolve_types(of_type).is_empty() => {}
            _ => {
                self.costs.has_object_fluents = true;
                self.report.unsupported(Feature::ObjectFluents, of_type.span());
            }
        }
    }

    /// The variables of a list such as `?a ?b - place ?c`.
    pub(super) fn typed_variables<'t>(
        &mut self,
        items: impl Iterator<Item = Node<'t>>,
    ) -> Vec<Variable> {
        let mut variables: Vec<Variable> = Vec::new();
        let mut typed = 0;
        let errors = self.report.errors();
        for item in items {
            let variable =
                || Variable { name: item.text().into(), types: vec![], span: item.span() };
            match item.rule() {
                _ if variables.len() > MAX_VARIABLES => {
                    self.too_many_variables(item.span());
                    break;
                }
                Rule::variable => variables.push(variable()),
                Rule::of_type => {
                    if typed == variables.len() && self.report.errors() == errors {
                        let help = "each type follows its variables: `?x ?y - type`";
                        self.report.add(types::nothing_to_type(item).help(help));
                    }
                    let types = self.resolve_types(item);
                    variables[typed..].iter_mut().for_each(|next| next.types = types.clone());
                    typed = variables.len();
                }
                Rule::name
                    if self.type_ids.contains_key(item.text()) && typed < variables.len() =>
                {
                    let name = variables[variables.len() - 1].name.trim_end_matches('-');
                    let message = format!("missing ` - ` before the type {item}");
                    let error = Diagnostic::error("missing-dash", message).label(item.span(), "");
                    self.report.add(error.help(format!("write `{name} - {}`", item.text())));
                    typed = variables.len();
                }
                Rule::name => {
                    let error = unexpected(item.written(), item.span(), "a variable");
                    self.report
                        .add(error.help(format!("variables start with `?`: `?{}`", item.text())));
                    variables.push(variable());
                }
                _ => {
                    let mut error = unexpected(item.written(), item.span(), "a variable");
                    error
                        .help
                        .get_or_insert_with(|| "write one flat list: `?x - type ?y - type`".into());
                    self.reject(item, error);
                }
            }
        }
        variables
            .iter_mut()
            .filter(|next| next.types.is_empty())
            .for_each(|next| next.types.push(OBJECT));
        variables
    }

    /// Brings a list of variables into scope.
    pub(super) fn bind<'t>(
        &mut self,
        items: impl Iterator<Item = Node<'t>> + Clone,
    ) -> Vec<VariableId> {
        self.has_lost_variables |=
            items.clone().any(|item| matches!(item.rule(), Rule::name | Rule::stray));
        let outer = self.scope.len();
        for variable in self.typed_variables(items) {
            let mut siblings = self.scope[outer..].iter().map(|&id| &self.variables[id]);
            if let Some(first) = siblings.find(|sibling| sibling.name == variable.name) {
                let (name, span) = (&variable.name, variable.span);
                self.report.add(duplicate(
                    "duplicate-variable",
                    "variable",
                    name,
                    span,
                    first.span,
                ));
            }
            if self.scope.len() == MAX_VARIABLES {
                self.too_many_variables(variable.span);
                break;
            }
            self.scope.push(self.variables.push(variable));
        }
        self.scope[outer..].to_vec()
    }

    /// Ends an action, a rule or the goal, and hands over its variables.
    pub(super) fn take_variables(&mut self) -> Variables {
        self.scope.clear();
        self.has_lost_variables = false;
        std::mem::take(&mut self.variables)
    }

    fn too_many_variables(&mut self, span: Span) {
        self.has_lost_variables = true;
        self.report.limit(span, format!("more than {MAX_VARIABLES} variables are in scope"));
    }
}

/// Declaring a name twice is harmless only if both declarations agree.
fn redeclared(
    what: &str,
    name: Node,
    again: &[Variable],
    first: &[Variable],
    at: Span,
) -> Diagnostic {
    let finding = duplicate("duplicate-declaration", what, name.written(), name.span(), at);
    if again.iter().map(|v| &v.types).eq(first.iter().map(|v| &v.types)) {
        Diagnostic { severity: Severity::Warning, ..finding }
    } else {
        finding.help("rename one, or declare it once with a common type or `(either ...)`")
    }
}
