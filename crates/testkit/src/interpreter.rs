//! The meaning of a [`Model`], by plain enumeration. Nothing here is indexed, folded or pruned.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use shakey_pddl::{
    Arithmetic, FunctionId, Model, Number, ObjectId, PredicateId, PreferenceId, Step, Variables,
};

use crate::binding::{Binding, Change};
use crate::history::Progress;

/// A predicate applied to objects.
pub type GroundAtom = (PredicateId, Vec<ObjectId>);

/// A function applied to objects.
pub type GroundFluent = (FunctionId, Vec<ObjectId>);

/// Every true atom, the static and the derived ones included.
pub type State = BTreeSet<GroundAtom>;

/// The defined values of the functions that change.
pub type Valuation = BTreeMap<GroundFluent, Number>;

/// A state, with all that the constraints and the metric need to know about the way there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Situation {
    pub atoms: State,
    pub values: Valuation,
    /// For each constraint and each of its bindings, the progress of every part.
    pub(crate) history: Vec<Vec<Vec<Progress>>>,
    pub(crate) tally: Tally,
}

/// What the steps so far add up to.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Tally {
    pub steps: u64,
    pub cost: Number,
    /// The violations of preferences in preconditions.
    pub violations: BTreeMap<PreferenceId, u64>,
}

/// One way in which a step can turn out.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// The alternatives of a `oneof` count as equally likely.
    pub probability: Number,
    pub situation: Situation,
}

/// Executes a model.
///
/// The methods on a [`Situation`] suit every task. Those on a [`State`] suit classical ones.
pub struct Interpreter<'a> {
    pub model: &'a Model,
    /// Every action with every well-typed tuple of arguments, in ascending order.
    pub steps: Vec<Step>,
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

    /// The situation before the first step.
    pub fn start(&self) -> Situation {
        let Model { init, functions, values, .. } = self.model;
        let atoms = init.iter_enumerated().flat_map(|(predicate, tuples)| {
            tuples.iter().map(move |arguments| (predicate, arguments.to_vec()))
        });
        let tables = values.iter_enumerated().filter(|(id, _)| functions[*id].is_fluent);
        let values = tables.flat_map(|(function, table)| {
            let fluents = table.arguments.iter().map(move |row| (function, row.to_vec()));
            fluents.zip(table.numbers.iter().copied())
        });
        let values = values.collect();
        let atoms = self.derive(atoms.collect(), &values);
        let history = self.history(None, &atoms, &values);
        Situation { atoms, values, history, tally: Tally::default() }
    }

    /// What `step` can lead to, one outcome for each combination of alternatives.
    ///
    /// There is none if the precondition is false, or if any outcome has an undefined effect.
    pub fn outcomes(&self, situation: &Situation, step: &Step) -> Vec<Outcome> {
        let Situation { atoms, values, .. } = situation;
        let Some(changes) = self.changes(atoms, values, step) else { return Vec::new() };
        let action = &self.model.actions[step.action];
        let binding = Binding::new(self.model, &action.variables, &step.arguments, atoms, values);
        let mut tally = Tally { steps: situation.tally.steps + 1, ..situation.tally.clone() };
        for preference in &action.preferences {
            for each in binding.extend(&preference.forall) {
                if !each.holds(&preference.condition) {
                    *tally.violations.entry(preference.name).or_default() += 1;
                }
            }
        }
        let outcome = |change: Change| {
            let atoms = self.atoms_after(atoms, &change);
            let history = self.history(Some(situation), &atoms, &change.values);
            let tally = Tally { cost: sum(tally.cost, change.cost), ..tally.clone() };
            let situation = Situation { atoms, values: change.values, history, tally };
            Outcome { probability: change.probability, situation }
        };
        changes.into_iter().map(outcome).collect()
    }

    /// The situation after a sequence of deterministic steps, if each applies in its turn.
    pub fn run(&self, steps: &[Step]) -> Option<Situation> {
        steps.iter().try_fold(self.start(), |situation, step| {
            self.steps.binary_search(step).ok()?;
            let outcome = self.outcomes(&situation, step).into_iter().at_most_one();
            Some(outcome.expect("a deterministic step")?.situation)
        })
    }

    /// Whether a plan may end here: the goal and the constraints hold, and the metric has a value.
    pub fn accepts(&self, situation: &Situation) -> bool {
        self.goal_holds(&situation.atoms, &situation.values)
            && self.broken_constraints(situation).is_empty()
            && self.metric(situation).is_some()
    }

    /// The value of the metric after `plan`, if the plan is valid.
    pub fn plan_cost(&self, plan: &[Step]) -> Option<Number> {
        self.metric(&self.run(plan).filter(|end| self.accepts(end))?)
    }

    /// The atoms of the initial state.
    pub fn initial(&self) -> State {
        self.start().atoms
    }

    /// Whether the goal of a classical task holds in `state`.
    pub fn is_goal(&self, state: &State) -> bool {
        self.goal_holds(state, self.no_values())
    }

    /// The steps of a classical task that apply in `state`, in ascending order.
    pub fn applicable(&self, state: &State) -> Vec<&Step> {
        let applies = |step: &&Step| self.changes(state, self.no_values(), step).is_some();
        self.steps.iter().filter(applies).collect()
    }

    /// The state after a step of a classical task and the step's cost, if it applies.
    pub fn successor(&self, state: &State, step: &Step) -> Option<(State, Number)> {
        let changes = self.changes(state, self.no_values(), step)?;
        let [change] = &changes[..] else { panic!("use `outcomes` for an uncertain step") };
        let cost = if self.model.metric.is_some() { change.cost } else { Number::ONE };
        Some((self.atoms_after(state, change), cost))
    }

    fn no_values(&self) -> &'static Valuation {
        static EMPTY: Valuation = Valuation::new();
        let is_numeric = self.model.functions.iter().any(|function| function.is_fluent);
        assert!(!is_numeric, "a task with numeric fluents needs a `Situation`");
        &EMPTY
    }

    fn goal_holds(&self, atoms: &State, values: &Valuation) -> bool {
        let goal = &self.model.goal;
        Binding::new(self.model, &goal.variables, &[], atoms, values).holds(&goal.condition)
    }

    fn changes(&self, atoms: &State, values: &Valuation, step: &Step) -> Option<Vec<Change>> {
        let action = &self.model.actions[step.action];
        let binding = Binding::new(self.model, &action.variables, &step.arguments, atoms, values);
        if !binding.holds(&action.precondition) {
            return None;
        }
        binding.apply(&action.effects, vec![Change::none(values)])
    }

    fn atoms_after(&self, atoms: &State, change: &Change) -> State {
        let survives = |atom: &&GroundAtom| {
            self.model.predicates[atom.0].stratum.is_none() && !change.deletes.contains(atom)
        };
        let next = atoms.iter().filter(survives).chain(&change.adds).cloned().collect();
        self.derive(next, &change.values)
    }

    /// Adds the derived atoms: a least fixed point for each stratum, from the lowest up.
    fn derive(&self, mut state: State, values: &Valuation) -> State {
        let Model { predicates, rules, .. } = self.model;
        for stratum in rules.iter().map(|rule| predicates[rule.head].stratum).sorted().dedup() {
            loop {
                let before = state.len();
                for rule in rules.iter().filter(|rule| predicates[rule.head].stratum == stratum) {
                    let arity = predicates[rule.head].parameters.len();
                    for arguments in parameter_tuples(self.model, &rule.variables, arity) {
                        let binding =
                            Binding::new(self.model, &rule.variables, &arguments, &state, values);
                        if binding.holds(&rule.body) {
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

/// Every tuple of objects for the first `arity` of `variables`.
fn parameter_tuples(model: &Model, variables: &Variables, arity: usize) -> Vec<Vec<ObjectId>> {
    let ranges = variables.iter().take(arity).map(|variable| model.range(variable).to_vec());
    ranges.multi_cartesian_product().collect()
}

/// The result of `left operator right`; `None` for a division by zero.
pub(crate) fn compute(left: Number, operator: Arithmetic, right: Number) -> Option<Number> {
    let is_defined = (operator, right) != (Arithmetic::Divide, Number::ZERO);
    is_defined.then(|| left.apply(operator, right).expect("the numbers of a test task are small"))
}

pub(crate) fn sum(left: Number, right: Number) -> Number {
    Number(left.0 + right.0)
}
