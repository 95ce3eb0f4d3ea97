//! A problem in its current state.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use shakey_pddl::{Effect, Expression, FunctionId, Loaded, ObjectId, PredicateId, Quoted, Step};
use shakey_validate::{Cause, Failure, Names, Rehearsal, Walker};

use super::observation::{declare, find_type};
use super::{Fault, Observation};
use crate::validate::refusal;
use crate::{Budget, Diagnostic, Error, Model, Number, Problem, Report, Sources, Stop};

pub(super) type Atom = (PredicateId, Vec<ObjectId>);

/// A function with its arguments.
type Quantity = (FunctionId, Vec<ObjectId>);

/// A problem whose state, objects and goal can change. It is never grounded. It remembers what the
/// states that it has been in mean to the constraints and preferences.
///
/// A call that fails changes nothing. Calls that take no budget run to their end.
///
/// ```
/// use shakey::{Budget, Observation, Problem, World};
///
/// let budget = &mut Budget::default();
/// # std::env::set_current_dir("../..").unwrap();
/// let problem = Problem::load("pddl/delivery/domain.pddl", "pddl/delivery/problem.pddl", budget)?;
/// let mut world = World::new(problem, budget)?;
/// assert_eq!(world.applicable(budget)?, ["(drive bot dock hall)", "(pick-up bot red dock)"]);
///
/// world.apply("(pick-up bot red dock)")?;
/// assert!(world.holds("(carrying bot red)", budget)? && !world.is_goal(budget)?);
///
/// world.observe(&Observation::default().is_false("(door dock hall)"))?;
/// assert_eq!(world.applicable(budget)?, ["(put-down bot red dock)"]);
/// # Ok::<(), shakey::Error>(())
/// ```
pub struct World {
    cell: Cell,
    /// How many of the sources the problem was loaded from. A new goal's text follows them.
    files: usize,
    /// These are renewed when an object appears, when a value is seen to have changed, and when
    /// the goal is set.
    pub(super) objects: Version,
    pub(super) values: Version,
    pub(super) goal: Version,
}

/// Equal only to its own clones.
#[derive(Clone, Default)]
pub(super) struct Version(Arc<()>);

impl PartialEq for Version {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

self_cell::self_cell!(
    struct Cell {
        owner: Problem,
        #[covariant]
        dependent: Parts,
    }
);

struct Parts<'m> {
    walker: Walker<'m>,
    names: Names<'m>,
}

impl World {
    /// Starts in the problem's initial state.
    pub fn new(problem: Problem, budget: &mut Budget) -> Result<Self, Error> {
        let (files, (objects, values, goal)) = (problem.sources().len(), Default::default());
        Ok(Self { cell: build(problem, budget)?, files, objects, values, goal })
    }

    /// The problem that starts in the current state, to validate plans for, explain or solve. Its
    /// constraints are what the original ones still ask for.
    pub fn problem(&self) -> Problem {
        self.base().with(self.current_model())
    }

    /// The true facts, sorted. Static ones are among them, and derived ones are not.
    pub fn facts(&self) -> Vec<String> {
        let text = |(id, objects)| self.model().atom_text(id, objects);
        let mut facts: Vec<_> = self.walker().atoms().map(text).collect();
        facts.sort_unstable();
        facts
    }

    /// Whether a fact such as `(on a b)` is true. It may be static or derived.
    pub fn holds(&mut self, fact: &str, budget: &mut Budget) -> Result<bool, Error> {
        let (predicate, arguments) = self.names().atom(fact).map_err(|error| about(fact, error))?;
        Ok(self.walk(|walker| walker.holds(predicate, &arguments, budget))?)
    }

    /// The value of a function such as `(fuel truck)`, if it has one.
    pub fn value(&self, function: &str) -> Result<Option<Number>, Error> {
        let (id, arguments) = self.quantity(function)?;
        Ok(self.walker().value(id, &arguments).and_then(|value| value.to_number()))
    }

    /// The functions that have a value, sorted. Static ones are among them.
    pub fn values(&self) -> Vec<(String, Number)> {
        let (model, mut values) = (self.model(), Vec::new());
        for (id, function) in model.functions.iter_enumerated() {
            values.extend(self.walker().values(id).filter_map(|(arguments, value)| {
                Some((model.ground_text(&function.name, arguments), value.to_number()?))
            }));
        }
        values.sort_unstable();
        values
    }

    /// Whether a plan may end here: the goal holds, and every constraint is satisfied.
    pub fn is_goal(&mut self, budget: &mut Budget) -> Result<bool, Error> {
        Ok(self.walk(|walker| walker.is_done(budget))?)
    }

    /// The steps that apply, in the order in which their actions and objects are declared.
    pub fn applicable(&mut self, budget: &mut Budget) -> Result<Vec<String>, Error> {
        let steps = self.walk(|walker| walker.applicable(budget))?;
        Ok(self.texts(&steps))
    }

    /// Applies a step such as `(stack a b)`. One that does not apply, or would break a constraint,
    /// is an [`Error::Input`].
    pub fn apply(&mut self, step: &str) -> Result<(), Error> {
        let step = self.step(step)?;
        let result = self.walk(|walker| walker.apply(&step, &mut Budget::default()))?;
        result.map_err(|cause| self.rejection(&step, cause))
    }

    /// Takes in what has been seen.
    pub fn observe(&mut self, observation: &Observation) -> Result<(), Error> {
        self.absorb(observation).map(drop)
    }

    /// Replaces the goal by a PDDL condition, such as `(and (on a b) (clear a))`.
    pub fn set_goal(&mut self, goal: &str) -> Result<(), Error> {
        let (base, budget) = (self.base(), &mut Budget::default());
        let mut sources: Sources = base.sources().iter().take(self.files).cloned().collect();
        let Loaded { model, diagnostics } =
            shakey_pddl::load_goal(self.current_model(), goal, &mut sources, budget)?;
        let sources = Arc::new(sources);
        let Some(model) = model else { return Err(Report { sources, diagnostics }.into_error()) };
        (self.cell, self.goal) =
            (build(base.with_sources(model, sources), budget)?, Version::default());
        Ok(())
    }

    /// [`Self::observe`], which returns the atoms and the functions that changed.
    pub(super) fn absorb(
        &mut self,
        observation: &Observation,
    ) -> Result<(Vec<Atom>, Vec<FunctionId>), Error> {
        let larger = self.with_objects(&observation.objects)?;
        let read = |fact: &String| larger.as_ref().unwrap_or(self).basic_atom(fact);
        let trues: FxHashSet<_> =
            observation.true_facts.iter().map(read).collect::<Result<_, _>>()?;
        let mut news = Vec::new();
        for fact in &observation.false_facts {
            let atom = read(fact)?;
            if trues.contains(&atom) {
                return Err(about(
                    fact,
                    Diagnostic::error("contradiction", "it is listed as both true and false"),
                ));
            }
            news.push((atom, false));
        }
        news.extend(trues.into_iter().map(|atom| (atom, true)));
        let mut values = larger.as_ref().unwrap_or(self).readings(&observation.values)?;
        if let Some(larger) = larger {
            *self = larger;
        }
        self.walk(|walker| {
            news.retain(|((id, objects), value)| walker.set(*id, objects, *value));
            values.retain(|(id, objects), value| walker.set_value(*id, objects, *value));
            walker.record(&mut Budget::default())
        })?;
        if !values.is_empty() {
            self.values = Version::default();
        }
        let atoms = news.into_iter().map(|(atom, _)| atom).collect();
        Ok((atoms, values.into_keys().map(|(id, _)| id).collect()))
    }

    fn readings(&self, values: &[(String, Number)]) -> Result<BTreeMap<Quantity, Number>, Error> {
        let mut readings = BTreeMap::new();
        for (text, value) in values {
            let quantity = self.quantity(text)?;
            if *value < Number::ZERO && is_price(self.model(), quantity.0) {
                let error = Diagnostic::error("negative-cost", "a cost cannot be negative");
                return Err(about(text, error));
            }
            if readings.insert(quantity, *value).is_some_and(|other| other != *value) {
                return Err(about(text, Diagnostic::error("contradiction", "it has two values")));
            }
        }
        Ok(readings)
    }

    fn quantity(&self, text: &str) -> Result<Quantity, Error> {
        self.names().function(text).map_err(|error| about(text, error))
    }

    /// The world that also has `objects`, unless none of them is new.
    fn with_objects(&self, objects: &[(String, String)]) -> Result<Option<Self>, Error> {
        let (known, mut larger, mut added) = (self.model(), None, FxHashMap::default());
        for (name, type_name) in objects {
            let ty = find_type(known, type_name).map_err(|error| about(name, error))?;
            let agrees = match self.names().object(name) {
                Some(object) => known.types[ty].objects.binary_search(&object).is_ok(),
                None => match added.insert(name.to_ascii_lowercase(), ty) {
                    Some(earlier) => earlier == ty,
                    None => {
                        let model = larger.get_or_insert_with(|| self.current_model());
                        declare(model, name, ty).map(|()| true).map_err(refuse)?
                    }
                },
            };
            if !agrees {
                return Err(about(
                    name,
                    Diagnostic::error("duplicate-object", "it exists, with another type"),
                ));
            }
        }
        let Some(model) = larger else { return Ok(None) };
        Ok(Some(Self {
            cell: build(self.base().with(model), &mut Budget::default())?,
            files: self.files,
            objects: Version::default(),
            values: self.values.clone(),
            goal: self.goal.clone(),
        }))
    }

    pub(super) fn basic_atom(&self, fact: &str) -> Result<Atom, Error> {
        let atom = self.names().atom(fact).map_err(|error| about(fact, error))?;
        if self.model().predicates[atom.0].stratum.is_some() {
            let error =
                Diagnostic::error("derived-fact", "it is derived, and so cannot be observed");
            return Err(about(fact, error.help("report the facts that it follows from")));
        }
        Ok(atom)
    }

    pub(super) fn step(&self, text: &str) -> Result<Step, Error> {
        self.names().step(text).map_err(|error| about(text, error))
    }

    /// Applies a step that has happened, even if it breaks a constraint.
    pub(super) fn witness(&mut self, step: &Step) -> Result<(), Error> {
        let result = self.walk(|walker| walker.witness(step, &mut Budget::default()))?;
        result.map_err(|cause| self.rejection(step, cause))
    }

    pub(super) fn rejection(&self, step: &Step, cause: Cause) -> Error {
        if let Some(refusal) = refusal(&cause) {
            return self.base().refuse(refusal);
        }
        let (step, fault) = (self.text(step), Fault::new(None, cause));
        let message = format!("{step} does not apply: it {}", fault.cause());
        refuse(Diagnostic::error("not-applicable", message))
    }

    /// The constraint, if any, that the past has broken for good.
    pub(super) fn past_fault(&mut self, budget: &mut Budget) -> Result<Option<Fault>, Stop> {
        Ok(self.walk(|walker| walker.check_past(budget))?.err().map(|it| Fault::new(None, it)))
    }

    /// How `plan` would go from the current state.
    pub(super) fn rehearse(
        &mut self,
        plan: &[Step],
        budget: &mut Budget,
    ) -> Result<Result<Rehearsal, Fault>, Stop> {
        let result = self.walk(|walker| walker.rehearse(plan, budget))?;
        Ok(result.map_err(|Failure { step, cause }| {
            Fault::new(step.map(|index| (index, self.text(&plan[index]))), cause)
        }))
    }

    pub(super) fn text(&self, step: &Step) -> String {
        self.model().step_text(step)
    }

    pub(super) fn texts(&self, steps: &[Step]) -> Vec<String> {
        steps.iter().map(|step| self.text(step)).collect()
    }

    /// The current objects and goal, with an initial state that is out of date.
    pub(super) fn base(&self) -> &Problem {
        self.cell.borrow_owner()
    }

    pub(super) fn model(&self) -> &Model {
        self.base().model()
    }

    pub(super) fn current_model(&self) -> Model {
        self.walker().remainder()
    }

    pub(super) fn walker(&self) -> &Walker<'_> {
        &self.cell.borrow_dependent().walker
    }

    pub(super) fn names(&self) -> &Names<'_> {
        &self.cell.borrow_dependent().names
    }

    pub(super) fn walk<T>(&mut self, job: impl FnOnce(&mut Walker) -> T) -> T {
        self.cell.with_dependent_mut(|_, parts| job(&mut parts.walker))
    }
}

/// Takes time in proportion to the size of the problem.
impl Clone for World {
    fn clone(&self) -> Self {
        let cell = build(self.problem(), &mut Budget::default()).expect("the budget has no limits");
        let [objects, values, goal] = [&self.objects, &self.values, &self.goal].map(Version::clone);
        Self { cell, files: self.files, objects, values, goal }
    }
}

impl fmt::Debug for World {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("World").field(&self.facts()).finish()
    }
}

fn build(problem: Problem, budget: &mut Budget) -> Result<Cell, Stop> {
    Cell::try_new(problem, |problem| {
        Ok(Parts {
            walker: Walker::new(problem.model(), budget)?,
            names: Names::new(problem.model()),
        })
    })
}

/// Whether an action's cost reads `function`.
fn is_price(model: &Model, function: FunctionId) -> bool {
    let reads = |amount: &Expression| amount.functions().any(|id| id == function);
    model.effects().any(|effect| matches!(effect, Effect::Cost(amount, _) if reads(amount)))
}

fn about(text: &str, error: Diagnostic) -> Error {
    refuse(Diagnostic { message: format!("{}: {}", Quoted(text), error.message), ..error })
}

fn refuse(error: Diagnostic) -> Error {
    Error::Input(error.into())
}
