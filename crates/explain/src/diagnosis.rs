//! Puts the experiments in order, and their results into words.
//!
//! A goal that is out of reach even in the relaxation has a chain of needs. Otherwise the goal is
//! narrowed to a smallest conflict, and the conflict to a number that runs out or a fact that gets
//! used up. Constraints are to blame only if there is a plan without them.

use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_pddl::{Condition, Goal, Model, Step};
use shakey_validate::goal_text;

use crate::chain::{Chains, Remedy, granted};
use crate::constraints::{self, breach_reason, broken_at_start, essentials, with_constraints};
use crate::lab::{Lab, Sacrifice};
use crate::need::Need;
use crate::relaxation::Relaxation;
use crate::resource::{shortage, zero_divisor};
use crate::subset::minimal;
use crate::survey::{self, all};
use crate::trap::{follow, without_deletes};
use crate::{Answer, Explanation, Fix, Planner, Reason, listed, step_texts};

/// How many faults, one hidden behind another, are looked for.
const MOST_ROUNDS: usize = 4;
/// How many independent chains are shown.
const MOST_CHAINS: usize = 10;
/// How many sets of goals of one size are tried, to improve on a minimal conflict.
const MOST_SUBSETS: usize = 200;

/// Explains a task that has no plan, and no uncertain effects. `effort` is the work that it took to
/// prove that there is none.
///
/// Findings go into `explanation` as they are made, so those before a limit are kept.
pub fn explain(
    model: &Model,
    planner: Planner,
    effort: Work,
    explanation: &mut Explanation,
    budget: &mut Budget,
) -> Result<(), Stop> {
    // An experiment may be as hard as the proof, but only a few such are worth the wait.
    let lab = Lab::new(planner, 1000 * MILLISECOND + 2 * effort);
    let share = 4000 * MILLISECOND + 3 * effort;
    if let Some(reason) = lab.undefined_metric(model, budget)? {
        explanation.reasons.push(reason);
        return Ok(());
    }
    let (model, Explanation { reasons, fixes }) = (&essentials(model), explanation);
    budget.attempt(2 * share, |budget| {
        for remedy in lab.diagnose(model, reasons, budget)? {
            let fix = lab.init_fix(model, remedy, budget)?;
            fixes.extend(
                fix.filter(|fix| fixes.iter().all(|known| known.to_string() != fix.to_string())),
            );
        }
        Ok(())
    })?;
    fixes.extend(budget.attempt(share, |budget| constraints::fix(model, &lab, budget))?.flatten());
    // Giving up most of the goal is a last resort.
    let goals = model.goal.condition.conjuncts().count();
    let is_worthwhile = |fix: &Fix| fixes.is_empty() || 2 * fix.remove_from_goal.len() <= goals;
    let fix = budget.attempt(share, |budget| lab.goal_fix(model, budget))?.flatten();
    fixes.extend(fix.filter(is_worthwhile));
    Ok(())
}

/// The most particular reason that a little work finds for a task that has no plan.
pub fn reason(
    model: &Model,
    planner: Planner,
    budget: &mut Budget,
) -> Result<Option<Reason>, Stop> {
    let (lab, mut reasons) = (Lab::new(planner, 10 * MILLISECOND), Vec::new());
    if let Some(reason) = lab.undefined_metric(model, budget)? {
        return Ok(Some(reason));
    }
    let model = &essentials(model);
    budget.attempt(3 * lab.allowance, |budget| lab.diagnose(model, &mut reasons, budget))?;
    Ok(reasons.pop())
}

impl Lab<'_> {
    /// The reason, if the task would have a plan but for its metric.
    fn undefined_metric(&self, model: &Model, budget: &mut Budget) -> Result<Option<Reason>, Stop> {
        let Some(metric) = model.metric.as_ref().filter(|metric| !metric.is_total_cost()) else {
            return Ok(None);
        };
        let message = "the metric has no value at the end of any plan".into();
        let notes = vec![(metric.span, "it reads an undefined value or divides by zero".into())];
        let is_to_blame = matches!(self.solve(&essentials(model), budget)?, Answer::Plan(_));
        Ok(is_to_blame.then_some(Reason { message, facts: Vec::new(), notes }))
    }

    /// Gives reasons, and returns changes to the initial state that may remove them.
    fn diagnose(
        &self,
        model: &Model,
        reasons: &mut Vec<Reason>,
        budget: &mut Budget,
    ) -> Result<Vec<Remedy>, Stop> {
        if let Some(breach) = broken_at_start(model, budget)?.first() {
            reasons.push(breach_reason(breach));
            return Ok(Vec::new());
        }
        let found = budget.attempt(4 * self.allowance, |budget| {
            let Some(relaxation) = self.relax(model, budget)? else { return Ok(None) };
            unreachable_goal(&relaxation, reasons, budget)
        })?;
        if let Some(Some(remedies)) = found {
            return Ok(remedies);
        }
        let free = &with_constraints(model, [].into_iter());
        if !model.constraints.is_empty() {
            match self.solve(free, budget)? {
                Answer::NoPlan => {}
                Answer::Plan(plan) => {
                    reasons.push(constraints::conflict(model, &plan, self, budget)?);
                    return Ok(Vec::new());
                }
                Answer::Unknown => return Ok(Vec::new()),
            }
        }
        let conflict = self.conflict(free, budget)?;
        let is_minimal = !self.undecided.get() && model.constraints.is_empty();
        reasons.push(conflict_reason(free, &conflict, is_minimal));
        let narrowed = &with_goal(free, &conflict);
        let remedies = if let Some(remedies) = shortage(narrowed, self, reasons, budget)? {
            remedies
        } else if let Some(remedy) = zero_divisor(narrowed, self, reasons, budget)? {
            vec![remedy]
        } else {
            self.used_up(narrowed, reasons, budget)?
        };
        // That a single goal cannot be met is no news next to the cause.
        if conflict.len() == 1 && reasons.len() > 1 {
            reasons.remove(0);
        }
        Ok(remedies)
    }

    /// A smallest set of goals without a plan; for a long goal, one with none to spare.
    fn conflict<'m>(
        &self,
        model: &'m Model,
        budget: &mut Budget,
    ) -> Result<Vec<&'m Condition>, Stop> {
        let goals = model.goal.condition.conjuncts().collect_vec();
        let mut conflicts = |goals: &[&Condition]| {
            Ok(self.solve(&with_goal(model, goals), budget)? == Answer::NoPlan)
        };
        let found = minimal(&goals, &mut conflicts)?;
        for size in (1..found.len()).filter(|_| found.len() < goals.len()) {
            let sets: Vec<_> =
                goals.iter().copied().combinations(size).take(MOST_SUBSETS + 1).collect();
            if sets.len() > MOST_SUBSETS {
                break;
            }
            for set in sets {
                if conflicts(&set)? {
                    return Ok(set);
                }
            }
        }
        Ok(found)
    }

    /// Adds the loss that dooms a plan as a reason, or else notes on the last reason.
    fn used_up(
        &self,
        model: &Model,
        reasons: &mut Vec<Reason>,
        budget: &mut Budget,
    ) -> Result<Vec<Remedy>, Stop> {
        let mut notes = Vec::new();
        for (id, writes) in survey::writes(model).iter_enumerated() {
            let Some(delete) = writes.iter().find(|write| !write.adds) else { continue };
            let Answer::Plan(plan) = self.solve(&without_deletes(model, id), budget)? else {
                continue;
            };
            if let Some(trap) = follow(model, plan, self, budget)?
                && let Some(remedies) = trap.explain(model, self, reasons, budget)?
            {
                return Ok(remedies);
            }
            let name = &model.predicates[id].name;
            let note = format!("there would be a plan if no action deleted `{name}`");
            notes.push((delete.atom.span, note));
        }
        reasons.last_mut().into_iter().for_each(|reason| reason.notes.append(&mut notes));
        Ok(Vec::new())
    }

    /// Applies `changes`, and remedies for whatever they uncover, until there is a plan.
    fn init_fix(
        &self,
        model: &Model,
        mut changes: Remedy,
        budget: &mut Budget,
    ) -> Result<Option<Fix>, Stop> {
        for _ in 0..MOST_ROUNDS {
            let changed = granted(model, &changes);
            let further = match self.solve(&changed, budget)? {
                Answer::Plan(plan) => return Ok(Some(describe(model, &changed, &changes, &plan))),
                Answer::NoPlan => self.diagnose(&changed, &mut Vec::new(), budget)?,
                Answer::Unknown => break,
            };
            let Some(remedy) = further.into_iter().next() else { break };
            changes.extend(remedy);
        }
        Ok(None)
    }

    /// Gives up as few goals as will do, but not all.
    fn goal_fix(&self, model: &Model, budget: &mut Budget) -> Result<Option<Fix>, Stop> {
        let goals = model.goal.condition.conjuncts().collect_vec();
        let found = self.sacrifice(&goals, |kept| with_goal(model, kept), budget)?;
        Ok(found.filter(|it| it.dropped.len() < goals.len()).map(|Sacrifice { dropped, plan }| {
            let remove_from_goal = dropped.iter().map(|goal| goal_text(model, goal)).collect();
            Fix { remove_from_goal, plan, ..Fix::default() }
        }))
    }
}

/// If the relaxation rules the goal out, gives the reasons and returns the remedies.
pub fn unreachable_goal(
    relaxation: &Relaxation,
    reasons: &mut Vec<Reason>,
    budget: &mut Budget,
) -> Result<Option<Vec<Remedy>>, Stop> {
    let model = relaxation.model;
    let mut chains = Chains::new(relaxation, &model.goal, budget)?;
    let Some(first) = chains.first().next() else { return Ok(None) };
    // This stands if the search for the roots is cut short or finds none.
    reasons.push(chain_reason(model, &chains, first, &[]));
    let remedies = chains.remedies(|_| true, budget)?;
    if let Some(roots) = remedies.first() {
        chains.reroute(roots, budget)?;
        reasons.pop();
        for kind in roots.iter().map(Need::predicate).unique().take(MOST_CHAINS) {
            let alike = roots.iter().filter(|root| root.predicate() == kind).collect_vec();
            reasons.push(chain_reason(model, &chains, alike[0], &alike[1..]));
        }
    }
    // To put into :init a goal that the domain cannot achieve would only hide the fault.
    let hides = |need: &Need| chains.first().contains(need) && chains.cause(need) != need;
    Ok(Some(remedies.into_iter().filter(|remedy| !remedy.iter().any(hides)).collect()))
}

/// The chain from the goal to `root`, which stands for `others` of its kind as well.
fn chain_reason(model: &Model, chains: &Chains, root: &Need, others: &[&Need]) -> Reason {
    let ((goal, mut notes), cause) = (chains.argument(root), chains.cause(root));
    let wanted = goal.text(model);
    notes.insert(0, (chains.span(goal), format!("the goal needs {wanted}")));
    let message = match goal {
        _ if goal != cause => {
            format!("the goal {wanted} is out of reach, because {}", cause.fault(model))
        }
        Need::Object(_) => format!("the goal needs {wanted}, but there is none"),
        _ => format!("the goal needs {wanted}, which is never true"),
    };
    let texts = others.iter().map(|need| need.text(model)).collect_vec();
    if let Some(next) = others.first() {
        notes.push((chains.span(next), format!("the goal also depends on {}", listed(&texts))));
    }
    let facts = [wanted, root.text(model)].into_iter().chain(texts).unique().collect();
    Reason { message, facts, notes }
}

fn conflict_reason(model: &Model, goals: &[&Condition], is_minimal: bool) -> Reason {
    let facts: Vec<_> = goals.iter().map(|goal| goal_text(model, goal)).collect();
    let mut message = format!("the goals {} cannot hold together", listed(&facts));
    match goals.len() {
        1 => message = format!("no reachable state satisfies the goal {}", facts[0]),
        2 if is_minimal => message += ", though each can be reached",
        count if is_minimal => message += &format!(", though any {} of them can", count - 1),
        _ => {}
    }
    let notes = goals
        .iter()
        .zip(&facts)
        .take(12)
        .map(|(goal, fact)| (goal.span, format!("the goal needs {fact}")));
    Reason { message, notes: notes.collect(), facts }
}

fn describe(model: &Model, changed: &Model, changes: &[Need], plan: &[Step]) -> Fix {
    let mut fix = Fix { plan: step_texts(model, plan), ..Fix::default() };
    for need in changes {
        if let Need::Literal(id, arguments, positive) = need {
            let edits = if *positive { &mut fix.add_to_init } else { &mut fix.remove_from_init };
            edits.push(model.atom_text(*id, arguments));
        }
    }
    for (id, new) in changed.values.iter_enumerated() {
        for (row, (arguments, &number)) in new.arguments.iter().zip(&new.numbers).enumerate() {
            let text = |number| Need::Start(id, arguments.to_vec(), number).text(model);
            let old = model.values[id].numbers.get(row).copied();
            if old != Some(number) {
                fix.add_to_init.push(text(number));
                fix.remove_from_init.extend(old.map(text));
            }
        }
    }
    fix
}

fn with_goal(model: &Model, goals: &[&Condition]) -> Model {
    let condition = all(goals.iter().copied().cloned().collect(), model.goal.condition.span);
    Model { goal: Goal { variables: model.goal.variables.clone(), condition }, ..model.clone() }
}
