//! The model under construction, and shorthand for writing formulas.

use rustc_hash::FxHashSet;
use shakey_pddl::*;

pub struct Builder<'m> {
    pub source: &'m Model,
    /// Starts as the source without its metric, constraints and preferences.
    pub model: Model,
    /// See [`shakey_ground::ground_with_triggers`].
    pub triggers: Vec<Action>,
    /// What marks a state as breaking a hard constraint that is checked late.
    pub breaches: Vec<Open<'m>>,
    names: FxHashSet<String>,
}

impl<'m> Builder<'m> {
    pub fn new(source: &'m Model) -> Self {
        let mut model = Model { constraints: Vec::new(), metric: None, ..source.clone() };
        model.actions.iter_mut().for_each(|action| action.preferences.clear());
        let names = (source.predicates.iter().map(|it| it.name.clone()))
            .chain(source.functions.iter().map(|it| it.name.clone()))
            .chain(source.actions.iter().map(|it| it.name.clone()))
            .chain(source.objects.names().map(String::from));
        Self { source, model, triggers: Vec::new(), breaches: Vec::new(), names: names.collect() }
    }

    /// `wanted`, or something like it that nothing else is called.
    pub fn name(&mut self, wanted: &str) -> String {
        let numbered = (self.names.len()..).map(|number| format!("{wanted}-{number}"));
        let mut names = std::iter::once(wanted.to_owned()).chain(numbered);
        names.find(|name| self.names.insert(name.clone())).expect("the numbers never end")
    }

    /// A new predicate, false at the start.
    pub fn predicate(&mut self, name: &str, parameters: Vec<Variable>, span: Span) -> PredicateId {
        let name = self.name(name);
        self.model.add_predicate(name, parameters, span)
    }

    /// A new function, with its name made unique.
    pub fn function(&mut self, function: Function, values: Values) -> FunctionId {
        let name = self.name(&function.name);
        self.model.values.push(values);
        self.model.functions.push(Function { name, ..function })
    }

    /// An action whose parameters are all the `variables` up to `arity`.
    pub fn action(
        &mut self,
        name: &str,
        (variables, arity): (Variables, usize),
        precondition: Condition,
        effects: Vec<Effect>,
    ) -> Action {
        let (name, span) = (self.name(name), precondition.span);
        Action { name, arity, variables, precondition, preferences: Vec::new(), effects, span }
    }
}

/// A formula about each binding of some variables, apart from any action or goal.
#[derive(Clone)]
pub struct Open<'m> {
    pub variables: &'m Variables,
    pub free: Vec<VariableId>,
    pub condition: Condition,
}

impl Open<'_> {
    /// Appends its variables to `target`, the free ones first. Returns the new ids of those, and the
    /// formula over the new ids.
    pub fn import(&self, target: &mut Variables) -> (Vec<VariableId>, Condition) {
        let bound = self.variables.indices().filter(|id| !self.free.contains(id));
        let mut new = vec![VariableId::new(0); self.variables.len()];
        for old in self.free.iter().copied().chain(bound) {
            new[old.index()] = target.push(self.variables[old].clone());
        }
        let mut condition = self.condition.clone();
        condition.replace_variables(&|old| Term::Variable(new[old.index()]));
        (self.free.iter().map(|old| new[old.index()]).collect(), condition)
    }
}

pub fn apply(predicate: PredicateId, variables: &[VariableId], span: Span) -> Atom {
    Atom { predicate, terms: variables.iter().copied().map(Term::Variable).collect(), span }
}

pub fn holds(atom: Atom) -> Condition {
    Condition { span: atom.span, formula: Formula::Atom(atom) }
}

pub fn not(inner: Condition) -> Condition {
    Condition { span: inner.span, formula: Formula::Not(inner.into()) }
}

pub fn and(first: Condition, second: Condition) -> Condition {
    Condition { span: first.span, formula: Formula::And(vec![first, second]) }
}

pub fn or(first: Condition, second: Condition) -> Condition {
    Condition { span: first.span, formula: Formula::Or(vec![first, second]) }
}

pub fn forall(variables: Vec<VariableId>, body: Condition) -> Condition {
    match variables.is_empty() {
        true => body,
        false => Condition { span: body.span, formula: Formula::Forall(variables, body.into()) },
    }
}

/// `effect`, for each binding of `variables` under which `condition` holds.
pub fn whenever(variables: Vec<VariableId>, condition: Condition, effect: Effect) -> Effect {
    Effect::Forall(variables, vec![Effect::When(condition, vec![effect])])
}

/// Adds `more` to `condition`, without nesting it ever deeper.
pub fn conjoin(condition: &mut Condition, more: impl IntoIterator<Item = Condition>) {
    let mut parts = match std::mem::replace(&mut condition.formula, Formula::And(Vec::new())) {
        Formula::And(parts) => parts,
        formula => vec![Condition { formula, span: condition.span }],
    };
    parts.extend(more);
    condition.formula = Formula::And(parts);
}
