//! Follows the trajectory constraints and preferences of PDDL 3 from state to state.
//!
//! Each instance of an operator is a small automaton. Queries find the instances that move, so
//! those that nothing happens to cost nothing. No automaton moves when a state is repeated.

use std::collections::BTreeMap;
use std::ops::Bound;
use std::sync::Arc;

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Constraint, Modality, Model, ObjectId, Span, Trajectory, VariableId};

use crate::Cause;
use crate::alarms::Wake;
use crate::execution::{Execution, Prepared};
use crate::failure::Instance;
use crate::formula::Node;
use crate::query::{Binding, bind};

/// How many broken instances a failure lists.
const LISTED: usize = 100;

/// An instance of a constraint that a plan does not satisfy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Breach {
    /// The instance as PDDL.
    pub text: String,
    pub span: Span,
    pub moment: Moment,
    /// What went wrong, in words.
    pub reason: String,
}

/// A point along a plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Moment {
    Start,
    /// Just after the step with this index.
    After(usize),
    End,
}

/// One trajectory operator, ready to be followed.
pub(crate) struct Watch<'m> {
    pub constraint: &'m Constraint,
    pub part: &'m Trajectory,
    /// The constraint's quantified variables, then the part's.
    pub variables: Vec<VariableId>,
    /// For each operand, the instances in which it holds; for `always` and `at end`, fails.
    among_all: Vec<Prepared<'m>>,
    /// The same for one given instance. Empty if there are no variables.
    for_one: Vec<Prepared<'m>>,
}

/// Instances of one operator, for its first operand and for its second.
type Answers = [Vec<Vec<ObjectId>>; 2];

/// The instances of one operator that have left their first state.
pub(crate) type Marks = BTreeMap<Vec<ObjectId>, Mark>;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mark {
    /// Satisfied, whatever follows.
    Met,
    /// The one run that `at-most-once` allows is under way.
    Holding,
    /// That run has ended.
    Over,
    /// `sometime-after` has waited for its second operand since then.
    Owed(Moment),
    Broken(Moment),
}

impl<'m> Execution<'m> {
    pub(crate) fn start_watching(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let mut watches = Vec::new();
        for constraint in &self.model.constraints {
            for part in &constraint.parts {
                watches.push(self.watch(watches.len(), constraint, part, budget)?);
            }
        }
        self.marks = vec![Marks::new(); watches.len()];
        self.watches = Arc::new(watches);
        self.watch_state(budget).map(drop)
    }

    fn watch(
        &mut self,
        index: usize,
        constraint: &'m Constraint,
        part: &'m Trajectory,
        budget: &mut Budget,
    ) -> Result<Watch<'m>, Stop> {
        let variables = [&constraint.forall[..], &part.forall].concat();
        let fails = matches!(part.modality, Modality::Always(_) | Modality::AtEnd(_));
        let (mut among_all, mut for_one) = (Vec::new(), Vec::new());
        for operand in part.modality.operands() {
            let node = Node::new(operand, !fails).over(variables.iter().copied());
            self.alarms.set(self.model, index, &variables, &node);
            among_all.push(self.prepare(&node, &constraint.variables, |_| false, budget)?);
            if !variables.is_empty() {
                let given = |id| variables.contains(&id);
                for_one.push(self.prepare(&node, &constraint.variables, given, budget)?);
            }
        }
        Ok(Watch { constraint, part, variables, among_all, for_one })
    }

    /// Takes note of the state after a step, and says whether that breaks a hard constraint.
    pub(crate) fn watch_step(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        let wakes = self.alarms.ring(self.changes.adds.iter().chain(self.changes.deletes.iter()));
        self.wake(wakes, budget)
    }

    /// The same for any new state.
    pub(crate) fn watch_state(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        self.wake((0..self.watches.len()).map(|watch| (watch, None)).collect(), budget)
    }

    fn wake(&mut self, wakes: Vec<Wake>, budget: &mut Budget) -> Result<bool, Stop> {
        let now = self.ledger.steps.checked_sub(1);
        let now = now.map_or(Moment::Start, |index| Moment::After(index as usize));
        let (watches, mut is_broken) = (Arc::clone(&self.watches), false);
        for (index, only) in wakes {
            let (watch, only) = (&watches[index], only.as_deref());
            if !matches!(watch.part.modality, Modality::AtEnd(_)) {
                let answers = self.instances(watch, only, budget)?;
                is_broken |=
                    advance(&watch.part.modality, &mut self.marks[index], only, answers, now)
                        && watch.constraint.preference.is_none();
            }
        }
        Ok(is_broken)
    }

    /// Makes the current state the start, from which moments count.
    pub(crate) fn forget_moments(&mut self) {
        for mark in self.marks.iter_mut().flat_map(Marks::values_mut) {
            if let Mark::Owed(moment) | Mark::Broken(moment) = mark {
                *moment = Moment::Start;
            }
        }
    }

    /// The answers to the queries of `watch`, among all its instances or `only` one.
    fn instances(
        &mut self,
        watch: &Watch,
        only: Option<&[ObjectId]>,
        budget: &mut Budget,
    ) -> Result<Answers, Stop> {
        let (variables, mut binding) = (&watch.constraint.variables, Binding::new());
        bind(&mut binding, variables, &[]);
        let mut answers = Answers::default();
        for (&id, &object) in watch.variables.iter().zip(only.unwrap_or_default()) {
            if !self.model.fits(&variables[id], object) {
                return Ok(answers);
            }
            binding[id] = object;
        }
        let queries = if only.is_some() { &watch.for_one } else { &watch.among_all };
        for (query, found) in queries.iter().zip(&mut answers) {
            *found = self.answers(query, &watch.variables, &mut binding, budget)?;
        }
        Ok(answers)
    }

    /// The instances of a watch that have failed, and when. At the end, more of them have.
    pub(crate) fn failed(
        &mut self,
        index: usize,
        is_end: bool,
        budget: &mut Budget,
    ) -> Result<Vec<(Vec<ObjectId>, Moment)>, Stop> {
        let watch = &Arc::clone(&self.watches)[index];
        let mut failed = Vec::new();
        match watch.part.modality {
            Modality::AtEnd(_) if is_end => {
                let [instances, _] = self.instances(watch, None, budget)?;
                failed.extend(instances.into_iter().map(|instance| (instance, Moment::End)));
            }
            Modality::Sometime(_) if is_end => {
                for instance in bindings(self.model, watch.constraint, &watch.variables) {
                    budget.tick(100)?;
                    if !self.marks[index].contains_key(&instance) {
                        failed.push((instance, Moment::End));
                    }
                }
            }
            _ => {
                failed.extend(self.marks[index].iter().filter_map(|(instance, mark)| match mark {
                    Mark::Broken(moment) => Some((instance.clone(), *moment)),
                    Mark::Owed(_) if is_end => Some((instance.clone(), Moment::End)),
                    _ => None,
                }))
            }
        }
        Ok(failed)
    }

    /// Fails if a hard constraint is broken.
    pub(crate) fn check_constraints(
        &mut self,
        is_end: bool,
        budget: &mut Budget,
    ) -> Result<Result<(), Cause>, Stop> {
        let mut breaches = Vec::new();
        for index in 0..self.watches.len() {
            if self.watches[index].constraint.preference.is_none() {
                let room = LISTED - breaches.len();
                for (objects, moment) in self.failed(index, is_end, budget)?.into_iter().take(room)
                {
                    breaches.push(self.breach(index, &objects, moment, budget)?);
                }
            }
        }
        Ok(if breaches.is_empty() { Ok(()) } else { Err(Cause::Broken(breaches)) })
    }

    pub(crate) fn breach(
        &mut self,
        index: usize,
        objects: &[ObjectId],
        moment: Moment,
        budget: &mut Budget,
    ) -> Result<Breach, Stop> {
        let Watch { constraint, part, variables, .. } = &Arc::clone(&self.watches)[index];
        let (first, second) = part.modality.split();
        let instance = Instance::with(first, &constraint.variables, variables, objects);
        let text = instance.writer(self.model);
        let (first, second) = (text.condition(first), second.map(|it| text.condition(it)));
        let second = second.unwrap_or_default();
        let is_now = match moment {
            Moment::Start => self.ledger.steps == 0,
            Moment::After(step) => self.ledger.steps as usize == step + 1,
            Moment::End => true,
        };
        let reason = match part.modality {
            Modality::Always(_) | Modality::AtEnd(_) => {
                let unmet = if is_now { self.unmet(&instance, budget)? } else { Vec::new() };
                match unmet.first() {
                    Some(part) if part.text != first => part.to_string(),
                    Some(whole) => format!("its condition is false{}", whole.aside()),
                    None => "its condition was false".into(),
                }
            }
            Modality::Sometime(_) => format!("{first} never holds"),
            Modality::AtMostOnce(_) => format!("{first} becomes true for a second time"),
            Modality::SometimeBefore(..) => format!("{first} holds, and {second} did not before"),
            Modality::SometimeAfter(..) => match self.marks[index].get(objects) {
                Some(Mark::Owed(Moment::After(step))) => {
                    format!("{first} holds after step {}, and {second} never follows", step + 1)
                }
                _ => format!("{first} has held, and {second} never follows"),
            },
        };
        Ok(Breach { text: text.modality(&part.modality), span: part.span, moment, reason })
    }
}

/// Moves the automata of a watch, or `only` one of them. Says whether one has just broken.
fn advance(
    modality: &Modality,
    marks: &mut Marks,
    only: Option<&[ObjectId]>,
    [first, second]: Answers,
    now: Moment,
) -> bool {
    if let Modality::AtMostOnce(_) = modality {
        let end = only.map_or(Bound::Unbounded, Bound::Included);
        for (instance, mark) in marks.range_mut::<[ObjectId], _>((end, end)) {
            if *mark == Mark::Holding && first.binary_search(instance).is_err() {
                *mark = Mark::Over;
            }
        }
    }
    let mut is_broken = false;
    for instance in first {
        let mark = match (modality, marks.get(&instance)) {
            (Modality::Sometime(_), None) => Mark::Met,
            (Modality::AtMostOnce(_), None) => Mark::Holding,
            (Modality::SometimeAfter(..), None) => Mark::Owed(now),
            (_, None | Some(Mark::Over)) => Mark::Broken(now),
            _ => continue,
        };
        is_broken |= mark == Mark::Broken(now);
        marks.insert(instance, mark);
    }
    for instance in second {
        if let Modality::SometimeAfter(..) = modality {
            marks.remove(&instance);
        } else {
            marks.entry(instance).or_insert(Mark::Met);
        }
    }
    is_broken
}

/// All the values of some variables of `constraint`, in ascending order.
pub(crate) fn bindings(
    model: &Model,
    constraint: &Constraint,
    variables: &[VariableId],
) -> impl Iterator<Item = Vec<ObjectId>> + use<> {
    let ranges = variables.iter().map(|&id| model.range(&constraint.variables[id]).into_owned());
    ranges.collect_vec().into_iter().multi_cartesian_product()
}
