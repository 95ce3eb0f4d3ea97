//! The meaning of a [`Model`], by plain enumeration. Nothing here is indexed, folded or pruned.

use std::collections::BTreeSet;

use itertools::Itertools;
use shakey_pddl::{
    Arithmetic, Atom, Condition, Effect, Expression, Formula, Model, Number, ObjectId, PredicateId,
    Step, Term, VariableId, Variables,
};

/// A predicate applied to objects.
pub type GroundAtom = (PredicateId, Vec<ObjectId>);

/// Every true atom, the static and the derived ones included.
pub type State = BTreeSet<GroundAtom>;

/// Executes a model.
pub struct Interpreter<'a> {
    pub model: &'a Model,
    /// Every action with every well-typed tuple of arguments, in ascending order.
    pub steps: Vec<Step>,
}

/// What the effects of one step add up to.
#[derive(Default)]
struct Change {
    adds: Vec<GroundAtom>,
    deletes: Vec<GroundAtom>,
    cost: Number,
}

impl<'a> Interpreter<'a> {
    /// Enumerates the steps.
    pub fn new(model: &'a Model) -> Self {
        let mut steps = Vec::new();
        for (action, schema) in model.actions.iter_enumerated() {
            let tuples = parameter_tuples(model, &schema.variables, schema.arity);
            steps.extend(tuples.into_iter().map(|arguments| Step { action, arguments }));
        }
        Self { model, steps }
    }

    /// The initial state.
    pub fn initial(&self) -> State {
        let atoms = self.model.init.iter_enumerated().flat_map(|(predicate, tuples)| {
            tuples.iter().map(move |arguments| (predicate, arguments.to_vec()))
        });
        self.derive(atoms.collect())
    }

    /// Whether the goal holds in `state`.
    pub fn is_goal(&self, state: &State) -> bool {
        let goal = &self.model.goal;
        Binding::new(self.model, &goal.variables, &[]).holds(&goal.condition, state)
    }

    /// The steps that apply in `state`, in ascending order.
    pub fn applicable(&self, state: &State) -> Vec<&Step> {
        self.steps.iter().filter(|step| self.successor(state, step).is_some()).collect()
    }

    /// The state after `step` and the step's cost, if it applies.
    pub fn successor(&self, state: &State, step: &Step) -> Option<(State, Number)> {
        let action = &self.model.actions[step.action];
        let binding = Binding::new(self.model, &action.variables, &step.arguments);
        if !binding.holds(&action.precondition, state) {
            return None;
        }
        let mut change = Change::default();
        binding.collect(&action.effects, state, &mut change)?;
        let survives = |atom: &&GroundAtom| {
            self.model.predicates[atom.0].stratum.is_none() && !change.deletes.contains(atom)
        };
        let next = state.iter().filter(survives).chain(&change.adds).cloned().collect();
        let cost = if self.model.metric.is_some() { change.cost } else { Number::ONE };
        Some((self.derive(next), cost))
    }

    /// The value of the metric after `plan`, if the plan is valid.
    pub fn plan_cost(&self, plan: &[Step]) -> Option<Number> {
        let (mut state, mut total) = (self.initial(), self.initial_cost());
        for step in plan {
            self.steps.binary_search(step).ok()?;
            let (next, cost) = self.successor(&state, step)?;
            (state, total) = (next, sum(total, cost));
        }
        self.is_goal(&state).then_some(total)
    }

    pub(crate) fn initial_cost(&self) -> Number {
        self.model.metric.as_ref().map_or(Number::ZERO, |metric| metric.initial)
    }

    /// Adds the derived atoms: a least fixed point for each stratum, from the lowest up.
    fn derive(&self, mut state: State) -> State {
        let Model { predicates, rules, .. } = self.model;
        for stratum in rules.iter().map(|rule| predicates[rule.head].stratum).sorted().dedup() {
            loop {
                let before = state.len();
                for rule in rules.iter().filter(|rule| predicates[rule.head].stratum == stratum) {
                    let arity = predicates[rule.head].parameters.len();
                    for arguments in parameter_tuples(self.model, &rule.variables, arity) {
                        let binding = Binding::new(self.model, &rule.variables, &arguments);
                        if binding.holds(&rule.body, &state) {
                            state.insert((rule.head, arguments));
                        }
                    }
                }
                if state.len() == before {
                    break;
                }
            }
        }
        state
    }
}

/// Values for some variables of one schema.
#[derive(Clone)]
struct Binding<'a> {
    model: &'a Model,
    variables: &'a Variables,
    values: Vec<Option<ObjectId>>,
}

impl<'a> Binding<'a> {
    fn new(model: &'a Model, variables: &'a Variables, arguments: &[ObjectId]) -> Self {
        let values = (0..variables.len()).map(|index| arguments.get(index).copied()).collect();
        Self { model, variables, values }
    }

    fn holds(&self, condition: &Condition, state: &State) -> bool {
        match &condition.formula {
            Formula::Atom(atom) => state.contains(&self.atom(atom)),
            Formula::Equal(left, right) => self.object(left) == self.object(right),
            Formula::Not(inner) => !self.holds(inner, state),
            Formula::And(parts) => parts.iter().all(|part| self.holds(part, state)),
            Formula::Or(parts) => parts.iter().any(|part| self.holds(part, state)),
            Formula::Imply(premise, then) => !self.holds(premise, state) || self.holds(then, state),
            Formula::Exists(bound, body) => self.extend(bound).any(|each| each.holds(body, state)),
            Formula::Forall(bound, body) => self.extend(bound).all(|each| each.holds(body, state)),
            &Formula::Compare(_, _) => todo!(),
        }
    }

    /// Gathers what `effects` do in `state`; `None` if that includes an undefined cost.
    fn collect(&self, effects: &[Effect], state: &State, change: &mut Change) -> Option<()> {
        effects.iter().try_for_each(|effect| {
            match effect {
                Effect::Add(atom) => change.adds.push(self.atom(atom)),
                Effect::Delete(atom) => change.deletes.push(self.atom(atom)),
                Effect::Cost(amount, _) => change.cost = sum(change.cost, self.value(amount)?),
                Effect::When(condition, inner) => {
                    if self.holds(condition, state) {
                        self.collect(inner, state, change)?;
                    }
                }
                Effect::Forall(bound, inner) => {
                    self.extend(bound).try_for_each(|each| each.collect(inner, state, change))?;
                }
                &Effect::Update(_) | &Effect::Choice(_, _) => todo!(),
            }
            Some(())
        })
    }

    fn value(&self, expression: &Expression) -> Option<Number> {
        match expression {
            Expression::Number(number) => Some(*number),
            Expression::Function(function, terms, _) => {
                let (table, arguments) = (&self.model.values[*function], self.objects(terms));
                let row = table.arguments.iter().position(|row| row == arguments)?;
                Some(table.numbers[row])
            }
            Expression::Binary(operator, left, right) => {
                self.value(left)?.apply(*operator, self.value(right)?)
            }
            &Expression::TotalCost | &Expression::TotalTime | &Expression::IsViolated(_) => todo!(),
        }
    }

    /// This binding with each choice of values for `bound`.
    fn extend(&self, bound: &[VariableId]) -> impl Iterator<Item = Self> {
        let range = |&variable: &VariableId| self.model.range(&self.variables[variable]).to_vec();
        bound.iter().map(range).multi_cartesian_product().map(move |objects| {
            let mut extended = self.clone();
            for (variable, object) in bound.iter().zip(objects) {
                extended.values[variable.index()] = Some(object);
            }
            extended
        })
    }

    fn atom(&self, atom: &Atom) -> GroundAtom {
        (atom.predicate, self.objects(&atom.terms))
    }

    fn objects(&self, terms: &[Term]) -> Vec<ObjectId> {
        terms.iter().map(|term| self.object(term)).collect()
    }

    fn object(&self, term: &Term) -> ObjectId {
        match *term {
            Term::Object(object) => object,
            Term::Variable(variable) => self.values[variable.index()].expect("a bound variable"),
        }
    }
}

/// Every tuple of objects for the first `arity` of `variables`.
fn parameter_tuples(model: &Model, variables: &Variables, arity: usize) -> Vec<Vec<ObjectId>> {
    let ranges = variables.iter().take(arity).map(|variable| model.range(variable).to_vec());
    ranges.multi_cartesian_product().collect()
}

pub(crate) fn sum(left: Number, right: Number) -> Number {
    left.apply(Arithmetic::Add, right).expect("the costs of a test task are small")
}
