//! Mending a plan, and planning afresh where that is better or all that is left.

use shakey_budget::{MILLISECOND, Work};
use shakey_pddl::Step;
use shakey_search::repair::{OldPlan, changes};
use shakey_search::{Instance, improve};
use shakey_validate::Score;

use super::diff::diff;
use super::taste::{has_wishes, is_far_better};
use super::{Change, Fault, Replanner, World};
use crate::{
    Budget, Diagnostic, Error, Outcome, Plan, Problem, Report, Severity, SolveOptions, Solved,
    Source, Stop,
};

/// The extra work for a new plan where there is a metric to improve on, which `solve` then does.
const WISHING: Work = 2000 * MILLISECOND;

/// The result of [`Problem::repair`].
#[derive(Clone, Debug)]
pub struct Repair {
    /// A valid plan; `None` if it is proved that there is none.
    pub plan: Option<Plan>,
    /// Whether that plan was made without regard to the old one.
    pub is_replanned: bool,
    /// Where the old plan fails, even without its steps with unknown names.
    pub fault: Option<Fault>,
    /// The steps of both plans, in order.
    pub diff: Vec<(Change, String)>,
    /// Warnings about the old plan, and why there is no plan where that is cheap to find.
    pub report: Report,
}

impl Repair {
    /// How many steps both plans have, in whatever order.
    pub fn kept(&self) -> usize {
        self.count(Change::Kept) + self.count(Change::MovedHere)
    }

    /// How many steps only the new plan has.
    pub fn added(&self) -> usize {
        self.count(Change::Added)
    }

    /// How many steps only the old plan has.
    pub fn removed(&self) -> usize {
        self.count(Change::Removed)
    }

    fn count(&self, change: Change) -> usize {
        self.diff.iter().filter(|line| line.0 == change).count()
    }
}

/// A plan that has passed the validator.
pub(super) struct Found {
    pub steps: Vec<Step>,
    pub score: Score,
    pub is_replanned: bool,
}

/// A plan, or what is known about why there is none.
pub(super) type Answer = Result<Found, Vec<Diagnostic>>;

impl Problem {
    /// Makes `plan` solve this problem, with as few steps added and removed as it can find.
    ///
    /// A valid plan comes back as it is. Steps that name unknown objects or actions are dropped.
    ///
    /// ```
    /// use shakey::{Budget, Problem, Source};
    ///
    /// let budget = &mut Budget::default();
    /// # std::env::set_current_dir("../..").unwrap();
    /// let problem = Problem::load("pddl/delivery/domain.pddl", "pddl/delivery/problem.pddl", budget)?;
    /// let old = "(drive bot dock hall) (put-down bot red hall)
    ///            (pick-up bot blue hall) (drive bot hall lab) (put-down bot blue lab)";
    /// let repair = problem.repair(Source::new("old plan", old), budget)?;
    /// assert_eq!((repair.kept(), repair.added(), repair.removed()), (5, 1, 0));
    /// assert_eq!(repair.plan.unwrap().steps[0], "(pick-up bot red dock)");
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn repair(&self, plan: Source, budget: &mut Budget) -> Result<Repair, Error> {
        Replanner::default().repair(&mut World::new(self.clone(), budget)?, plan, budget)
    }
}

impl World {
    /// The plan that [`Problem::solve`] finds.
    pub(super) fn first_plan(&self, budget: &mut Budget) -> Result<Answer, Error> {
        self.answer(self.problem().solve(&SolveOptions::default(), budget, &mut |_| {})?)
    }

    fn answer(&self, solved: Solved) -> Result<Answer, Error> {
        match solved.outcome {
            Outcome::Solved(plan) => {
                let steps =
                    plan.steps.iter().map(|step| self.step(step)).collect::<Result<_, _>>()?;
                let score = Score { cost: plan.cost, violations: plan.violations };
                Ok(Ok(Found { steps, score, is_replanned: true }))
            }
            Outcome::Stopped(stop) => Err(stop.into()),
            Outcome::Unsolvable => Ok(Err(solved.diagnostics)),
            // Without a bound or a named search, only numbers that overflow leave the matter open.
            Outcome::GaveUp | Outcome::NoPlanWithinBound => Err(Error::undecided()),
        }
    }

    /// Each step of `plan`, as text if it is wrong, and warnings about those.
    pub(super) fn read_plan(
        &self,
        plan: Source,
        budget: &mut Budget,
    ) -> Result<(Vec<Result<Step, String>>, Report), Error> {
        let (file, mut report) = self.base().read_plan(plan, self.names(), budget)?;
        report.diagnostics.extend(file.wrong_steps.into_iter().map(|wrong| Diagnostic {
            severity: Severity::Warning,
            message: format!("{}, so the step is dropped", wrong.message),
            ..wrong
        }));
        Ok((file.steps.into_iter().map(Ok).chain(file.rest).collect(), report))
    }
}

impl Replanner {
    /// As [`Problem::repair`], from the world's state and for its goal. The world stays as it is.
    pub fn repair(
        &mut self,
        world: &mut World,
        plan: Source,
        budget: &mut Budget,
    ) -> Result<Repair, Error> {
        let (lines, mut report) = world.read_plan(plan, budget)?;
        let steps: Vec<_> = lines.iter().flatten().cloned().collect();
        let (answer, mut fault) = match world.rehearse(&steps, budget)? {
            Ok(rehearsal) => {
                (Ok(Found { steps, score: rehearsal.score, is_replanned: false }), None)
            }
            Err(fault) => (self.revise(world, &steps, false, budget)?, Some(fault)),
        };
        if let Some(Fault { step: Some((index, _)), .. }) = &mut fault {
            let mut known = (0..lines.len()).filter(|&line| lines[line].is_ok());
            *index = known.nth(*index).expect("the step was read from a line");
        }
        let found = answer.map_err(|reasons| report.diagnostics.extend(reasons)).ok();
        let is_replanned = found.as_ref().is_some_and(|found| found.is_replanned);
        let plan = found.map(|found| world.base().plan(&found.steps, found.score));
        let old: Vec<_> = lines
            .into_iter()
            .map(|line| line.map_or_else(|text| text, |step| world.text(&step)))
            .collect();
        let diff = plan.as_ref().map_or(Vec::new(), |plan| diff(&old, &plan.steps));
        Ok(Repair { plan, is_replanned, fault, diff, report })
    }

    /// A plan to take the place of `old`. If it `tidies`, it keeps no step that has become needless.
    pub(super) fn revise(
        &mut self,
        world: &mut World,
        old: &[Step],
        tidies: bool,
        budget: &mut Budget,
    ) -> Result<Answer, Error> {
        world.base().require_certain("repair")?;
        let has_wishes = has_wishes(world.model());
        let Some((steps, ration)) = self.mend(world, old, tidies && !has_wishes, budget)? else {
            return self.replan(world, budget);
        };
        // No limit applies here, so that a plan that was found is never lost.
        let rehearsal = world.rehearse(&steps, &mut Budget::default())?;
        let wrong = |fault| Error::Internal(format!("a repair is wrong: {fault}"));
        let (score, changed) = (rehearsal.map_err(wrong)?.score, changes(old, &steps));
        let mended = Found { is_replanned: changed == old.len() + steps.len(), steps, score };
        // Mending sees only what is required, so even a small repair may give up what is wished.
        if changed <= 3 + old.len() / 5 && !has_wishes {
            return Ok(Ok(mended));
        }
        let world = &*world;
        let is_better = |new: &Found| {
            changes(old, &new.steps) < changed
                || is_far_better(world.model(), &new.score, &mended.score)
        };
        let ration = 4 * ration + if has_wishes { WISHING } else { 0 };
        match budget.attempt(ration, |budget| Ok(self.replan(world, budget))) {
            Ok(Some(Ok(Ok(new)))) if is_better(&new) => Ok(Ok(new)),
            Ok(Some(Err(error @ Error::Internal(_)))) => Err(error),
            _ => Ok(Ok(mended)),
        }
    }

    fn replan(&mut self, world: &World, budget: &mut Budget) -> Result<Answer, Error> {
        world.answer(self.solve(world, &SolveOptions::default(), budget, &mut |_| {})?)
    }

    /// A repair, if one is found in a few times the work of grounding, and that ration.
    pub(super) fn mend(
        &mut self,
        world: &World,
        old: &[Step],
        tidies: bool,
        budget: &mut Budget,
    ) -> Result<Option<(Vec<Step>, Work)>, Error> {
        if old.is_empty() {
            return Ok(None);
        }
        let Some((kept, query)) = self.prepare(world, budget, &mut |_| {})? else {
            return Ok(None);
        };
        let glance = kept.work / 4 + 2 * MILLISECOND + 20_000 * old.len() as Work;
        let ration = 4 * kept.work + 10 * glance;
        let reused = kept.reused(&query, budget)?;
        let (origins, instance) = (&reused.grounding.origins, &Instance::new(reused.space, &query));
        let steps: Vec<_> = old.iter().filter_map(|step| origins.operator(step)).collect();
        let old = OldPlan { instance, steps: &steps, numbers: origins.step_numbers() };
        let found = match old.edit(glance, budget) {
            Ok(None) => old.rebuild(reused.relaxation, ration, budget),
            found => found,
        };
        let mut plan = match found {
            Ok(Some(plan)) => plan,
            Ok(None) | Err(Stop::Memory) => return Ok(None),
            Err(stop) => return Err(stop.into()),
        };
        if tidies {
            // A limit only cuts this short: the plan is in hand.
            _ = improve::eliminate(instance, &mut plan, budget);
        }
        Ok(Some((plan.into_iter().map(|op| origins.step(op)).collect(), ration)))
    }
}
