//! Follows the trajectory constraints and preferences of PDDL 3 from state to state.
//!
//! Each instance of an operator is a small automaton. Queries find the instances that move, so
//! those that nothing happens to cost nothing. No automaton moves when a state is repeated.

use std::collections::BTreeMap;
use std::sync::Arc;

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    Condition, Constraint, Modality, Model, ObjectId, PredicateId, Span, Trajectory, VariableId,
};

use crate::Cause;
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
    /// The instances whose first operand holds; for `always` and `at end`, fails.
    first: Prepared<'m>,
    second: Option<Prepared<'m>>,
    /// The predicates that it reads; `None` if it reads derived predicates or numbers.
    reads: Option<Vec<PredicateId>>,
}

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
                watches.push(self.watch(constraint, part, budget)?);
            }
        }
        self.marks = vec![Marks::new(); watches.len()];
        self.watches = Arc::new(watches);
        self.watch_state(|_| true, budget).map(drop)
    }

    fn watch(
        &mut self,
        constraint: &'m Constraint,
        part: &'m Trajectory,
        budget: &mut Budget,
    ) -> Result<Watch<'m>, Stop> {
        let (model, variables) = (self.model, [&constraint.forall[..], &part.forall].concat());
        let (mut reads, mut compares) = (Vec::new(), false);
        let mut prepare = |condition, positive| {
            let node = Node::new(condition, positive).over(variables.iter().copied());
            node.atoms(&mut |atom| reads.push(atom.predicate));
            compares |= node.compares();
            self.prepare(&node, &constraint.variables, |_| false, budget)
        };
        let (first, second) = operands(&part.modality);
        let fails = matches!(part.modality, Modality::Always(_) | Modality::AtEnd(_));
        let first = prepare(first, !fails)?;
        let second = second.map(|second| prepare(second, true)).transpose()?;
        let is_plain = !compares && reads.iter().all(|&id| model.predicates[id].stratum.is_none());
        Ok(Watch { constraint, part, variables, first, second, reads: is_plain.then_some(reads) })
    }

    /// Takes note of the state after a step, and says whether that breaks a hard constraint.
    pub(crate) fn watch_step(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        let changed = self.changes.adds.iter().chain(self.changes.deletes.iter());
        let changed = changed.map(|(predicate, _)| predicate).sorted_unstable().dedup();
        let changed = changed.collect_vec();
        self.watch_state(|predicate| changed.binary_search(predicate).is_ok(), budget)
    }

    /// The same for any new state.
    pub(crate) fn watch_state(
        &mut self,
        has_changed: impl Fn(&PredicateId) -> bool,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let now = self.ledger.steps.checked_sub(1);
        let now = now.map_or(Moment::Start, |index| Moment::After(index as usize));
        let mut is_broken = false;
        for (index, watch) in Arc::clone(&self.watches).iter().enumerate() {
            budget.tick(10)?;
            let may_move = now == Moment::Start
                || watch.reads.as_ref().is_none_or(|reads| reads.iter().any(&has_changed));
            if may_move && !matches!(watch.part.modality, Modality::AtEnd(_)) {
                let first = self.instances(watch, &watch.first, budget)?;
                let second = watch.second.as_ref().map(|it| self.instances(watch, it, budget));
                let second = second.transpose()?.unwrap_or_default();
                let marks = &mut self.marks[index];
                is_broken |= advance(&watch.part.modality, marks, first, second, now)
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

    fn instances(
        &mut self,
        watch: &Watch,
        operand: &Prepared,
        budget: &mut Budget,
    ) -> Result<Vec<Vec<ObjectId>>, Stop> {
        let mut binding = Binding::new();
        bind(&mut binding, &watch.constraint.variables, &[]);
        self.answers(operand, &watch.variables, &mut binding, budget)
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
                let instances = self.instances(watch, &watch.first, budget)?;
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
        let (first, second) = operands(&part.modality);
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

/// Moves the automata, given the answers to a watch's queries. Says whether one has just broken.
fn advance(
    modality: &Modality,
    marks: &mut Marks,
    first: Vec<Vec<ObjectId>>,
    second: Vec<Vec<ObjectId>>,
    now: Moment,
) -> bool {
    if let Modality::AtMostOnce(_) = modality {
        for (instance, mark) in marks.iter_mut() {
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

/// The one or two conditions of an operator.
pub fn operands(modality: &Modality) -> (&Condition, Option<&Condition>) {
    use Modality::*;
    match modality {
        AtEnd(only) | Always(only) | Sometime(only) | AtMostOnce(only) => (only, None),
        SometimeBefore(first, second) | SometimeAfter(first, second) => (first, Some(second)),
    }
}

pub(crate) fn operands_mut(modality: &mut Modality) -> impl Iterator<Item = &mut Condition> {
    use Modality::*;
    let (first, second) = match modality {
        AtEnd(only) | Always(only) | Sometime(only) | AtMostOnce(only) => (only, None),
        SometimeBefore(first, second) | SometimeAfter(first, second) => (first, Some(second)),
    };
    [first].into_iter().chain(second)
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
