//! Following a plan's execution.

use std::collections::VecDeque;

use shakey_pddl::Step;
use shakey_validate::Kernels;

use super::following::Follower;
use super::taste::{has_wishes, is_better, is_thrifty};
use super::{Fault, Observation, Replanner, World};
use crate::{Budget, Error, Report, Source, Stop};

/// Keeps a valid plan for a [`World`] that changes.
///
/// Tell it what has happened, in as many calls as you like, then ask it to [`advise`](Self::advise).
/// A call that is refused changes nothing. If outcomes are uncertain it keeps a policy instead, and
/// each advice has only the next step.
///
/// ```
/// use shakey::{Budget, Monitor, Observation, Problem, Standing, World};
///
/// let budget = &mut Budget::default();
/// # std::env::set_current_dir("../..").unwrap();
/// let problem = Problem::load("pddl/delivery/domain.pddl", "pddl/delivery/problem.pddl", budget)?;
/// let mut monitor = Monitor::new(World::new(problem, budget)?);
/// assert_eq!(monitor.advise(budget)?.plan[0], "(pick-up bot red dock)");
///
/// // The gripper slips.
/// monitor.done("(pick-up bot red dock)")?;
/// let seen = Observation::default().is_true("(stored red dock)").is_true("(empty bot)");
/// monitor.observe(&seen.is_false("(carrying bot red)"))?;
///
/// let advice = monitor.advise(budget)?;
/// assert_eq!(advice.standing, Standing::Repaired);
/// assert_eq!(advice.reason, "step 2, (put-down bot red hall), needs (carrying bot red)");
/// assert_eq!(advice.plan[0], "(pick-up bot red dock)");
/// # Ok::<(), shakey::Error>(())
/// ```
pub struct Monitor {
    world: World,
    replanner: Replanner,
    /// The steps still to do, which may have stopped working.
    steps: VecDeque<Step>,
    texts: VecDeque<String>,
    kernels: Kernels,
    news: News,
    last: Last,
    /// Whether any advice has had a plan.
    has_begun: bool,
    /// Takes over if outcomes are uncertain.
    follower: Option<Follower>,
}

/// What has happened since the plan was last known to work, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum News {
    None,
    /// Something has changed that no remaining step changes.
    Elsewhere,
    /// The world may have done some of the plan's work.
    Progress,
    Goal,
}

/// What the caller has to go on.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Last {
    /// No answer so far, and no plan.
    Nothing,
    /// The plan as the monitor has it.
    Plan,
    /// A plan that has lost steps with unknown names.
    LongerPlan,
    /// An answer without a plan.
    NoPlan,
}

/// The answer of a [`Monitor`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Advice {
    /// How things stand.
    pub standing: Standing,
    /// The steps still to do, which lead to the goal from the current state.
    pub plan: Vec<String>,
    /// Why, in one line.
    pub reason: String,
    /// Where the previous plan would have failed.
    pub fault: Option<Fault>,
}

/// How things stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// The plan is the first, or what is left of the previous one, whose next steps may be skipped.
    OnTrack,
    /// The plan is a revision of the previous one.
    Repaired,
    /// The plan is new.
    Replanned,
    /// The goal holds, the constraints are satisfied, and the plan has nothing more to gain.
    GoalReached,
    /// Proved: as things are, there is no plan.
    Unsolvable,
}

impl Monitor {
    /// Starts without a plan. The first advice has the one that [`crate::Problem::solve`] finds.
    pub fn new(world: World) -> Self {
        let (steps, texts, kernels, replanner) = Default::default();
        Self {
            follower: world.base().is_uncertain().then(Follower::default),
            world,
            replanner,
            steps,
            texts,
            kernels,
            news: News::Goal,
            last: Last::Nothing,
            has_begun: false,
        }
    }

    /// Follows `plan` from now on, and returns the warnings about it. It need not be valid.
    pub fn follow(&mut self, plan: Source, budget: &mut Budget) -> Result<Report, Error> {
        if let Some(follower) = &mut self.follower {
            return follower.follow(plan, &self.world, budget);
        }
        let (lines, report) = self.world.read_plan(plan, budget)?;
        self.last = if lines.iter().all(Result::is_ok) { Last::Plan } else { Last::LongerPlan };
        self.adopt(lines.into_iter().flatten().collect());
        self.news = News::Elsewhere;
        Ok(report)
    }

    /// Records that a step has been done, with its usual effects. It must apply, but need not be
    /// the plan's next. If it breaks a constraint, there is no plan from then on.
    pub fn done(&mut self, step: &str) -> Result<(), Error> {
        let step = self.world.step(step)?;
        if let Some(follower) = &mut self.follower {
            return follower.done(&step, &mut self.world);
        }
        self.world.witness(&step)?;
        let place = self.steps.iter().position(|planned| *planned == step);
        if place == Some(0) {
            self.skip(1);
            return Ok(());
        }
        self.news = self.news.max(News::Progress);
        if let Some(place) = place {
            let mut others = Vec::from(self.steps.clone());
            others.remove(place);
            if self.world.rehearse(&others, &mut Budget::default())?.is_ok() {
                self.adopt(others);
            }
        }
        Ok(())
    }

    /// As [`World::observe`].
    pub fn observe(&mut self, observation: &Observation) -> Result<(), Error> {
        if let Some(follower) = &mut self.follower {
            return follower.observe(observation, &mut self.world);
        }
        let (atoms, functions) = self.world.absorb(observation)?;
        if atoms.iter().any(|atom| self.kernels.may_set(atom, self.steps.len()))
            || functions.iter().any(|&id| self.world.model().functions[id].is_fluent)
        {
            self.news = self.news.max(News::Progress);
        } else if atoms.len() + functions.len() + observation.objects.len() > 0 {
            self.news = self.news.max(News::Elsewhere);
        }
        Ok(())
    }

    /// As [`World::set_goal`].
    pub fn set_goal(&mut self, goal: &str) -> Result<(), Error> {
        self.world.set_goal(goal)?;
        self.follower.iter_mut().for_each(|it| it.surprised("the goal has changed"));
        self.adopt(self.steps.iter().cloned().collect());
        self.news = News::Goal;
        Ok(())
    }

    /// The world as the monitor believes it to be.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Checks the plan against what has happened, and mends or replaces it if need be.
    ///
    /// After an [`Error::Stopped`] the monitor is still sound, and may be asked again.
    pub fn advise(&mut self, budget: &mut Budget) -> Result<Advice, Error> {
        if let Some(follower) = &mut self.follower {
            return follower.advise(&mut self.world, budget);
        }
        let last = std::mem::replace(&mut self.last, Last::NoPlan);
        if let Some(fault) = self.world.past_fault(budget)? {
            let reason = format!("there is no plan: what has happened {}", fault.cause());
            let (standing, fault) = (Standing::Unsolvable, Some(fault));
            return Ok(Advice { standing, plan: Vec::new(), reason, fault });
        }
        if self.world.is_goal(budget)? && is_thrifty(self.world.model()) {
            return Ok(self.finish());
        }
        let mut advice = self.review(budget)?;
        if advice.standing != Standing::Unsolvable && self.is_spent(budget)? {
            return Ok(self.finish());
        }
        if advice.standing == Standing::Unsolvable {
            return Ok(advice);
        }
        (self.news, self.last) = (News::None, Last::Plan);
        if !std::mem::replace(&mut self.has_begun, true) {
            // Before the plan is under way there is time for this. If not, it happens when needed.
            _ = self.replanner.warm_up(&self.world, budget);
        }
        let (standing, reason) = match (last, advice.standing) {
            (Last::Nothing, _) => (Standing::OnTrack, "this is the first plan"),
            (Last::NoPlan, _) => (Standing::Replanned, "there is a plan now"),
            (Last::LongerPlan, Standing::OnTrack) => {
                (Standing::Repaired, "steps with unknown names are dropped")
            }
            _ => return Ok(advice),
        };
        (advice.standing, advice.reason, advice.fault) = (standing, reason.into(), None);
        Ok(advice)
    }

    /// Whether to stop here is as good as to go on with the plan, which works.
    fn is_spent(&mut self, budget: &mut Budget) -> Result<bool, Error> {
        if is_thrifty(self.world.model()) || !self.world.is_goal(budget)? {
            return Ok(false);
        }
        let now = self.world.rehearse(&[], budget)?;
        let later = self.world.rehearse(self.steps.make_contiguous(), budget)?;
        Ok(matches!((now, later), (Ok(now), Ok(later))
            if !is_better(self.world.model(), &later.score, &now.score)))
    }

    fn finish(&mut self) -> Advice {
        self.skip(self.steps.len());
        (self.news, self.last) = (News::None, Last::Plan);
        self.advice(Standing::GoalReached, "the goal holds".into(), None)
    }

    fn review(&mut self, budget: &mut Budget) -> Result<Advice, Error> {
        let (length, holds) = (self.steps.len(), "the plan still holds".to_owned());
        if self.news == News::None
            || self.news == News::Elsewhere
                && self.world.rehearse(self.steps.make_contiguous(), budget)?.is_ok()
        {
            return Ok(self.advice(Standing::OnTrack, holds, None));
        }
        let idle = if self.news == News::Goal { None } else { self.skip_ahead(budget)? };
        let Some(idle) = idle else { return self.revise(budget) };
        let standing = self.tidy(&idle, budget)?;
        let reason = match length - self.steps.len() {
            0 => holds,
            1 => "1 step is no longer needed".into(),
            count => format!("{count} steps are no longer needed"),
        };
        Ok(self.advice(standing, reason, None))
    }

    /// Goes on with the shortest remainder of the plan that works and is no worse than the whole.
    /// Returns those of its steps that change nothing.
    fn skip_ahead(&mut self, budget: &mut Budget) -> Result<Option<Vec<usize>>, Error> {
        let (steps, world) = (&*self.steps.make_contiguous(), &mut self.world);
        let whole =
            if is_thrifty(world.model()) { None } else { world.rehearse(steps, budget)?.ok() };
        // To do nothing often works then, but is no sign that the plan's work is done.
        if whole.is_none() && has_wishes(world.model()) {
            return Ok(None);
        }
        for left in self.kernels.satisfied(world.walker(), steps.len()) {
            let done = steps.len() - left;
            if let Ok(rest) = world.rehearse(&steps[done..], budget)?
                && whole.as_ref().is_none_or(|it| !is_better(world.model(), &it.score, &rest.score))
            {
                self.skip(done);
                return Ok(Some(rest.idle));
            }
        }
        Ok(None)
    }

    /// Removes the `idle` steps, and those that only served them.
    fn tidy(&mut self, idle: &[usize], budget: &mut Budget) -> Result<Standing, Error> {
        if idle.is_empty() || has_wishes(self.world.model()) {
            return Ok(Standing::OnTrack);
        }
        let busy =
            self.steps.iter().enumerate().filter(|(place, _)| idle.binary_search(place).is_err());
        self.adopt(busy.map(|(_, step)| step.clone()).collect());
        if let Ok(Some((steps, _))) =
            self.replanner.mend(&self.world, self.steps.make_contiguous(), true, budget)
            && steps.len() < self.steps.len()
            && self.world.rehearse(&steps, &mut Budget::default())?.is_ok()
        {
            self.adopt(steps);
        }
        Ok(Standing::Repaired)
    }

    fn revise(&mut self, budget: &mut Budget) -> Result<Advice, Error> {
        let old = &*self.steps.make_contiguous();
        let fault = self.world.rehearse(old, budget)?.err();
        let reason =
            fault.as_ref().map_or("the new goal needs another plan".into(), Fault::to_string);
        let answer = match old.is_empty() && !self.has_begun {
            true => self.world.first_plan(budget),
            false => self.replanner.revise(&mut self.world, old, true, budget),
        };
        // If the old plan works, only its tidying was cut short.
        if fault.is_none() && matches!(answer, Err(Error::Stopped(Stop::Time | Stop::Memory))) {
            return Ok(self.advice(Standing::OnTrack, "the plan still holds".into(), None));
        }
        match answer? {
            Ok(found) if found.steps == old => {
                Ok(self.advice(Standing::OnTrack, "the plan still holds".into(), None))
            }
            Ok(found) if has_wishes(self.world.model()) && old.ends_with(&found.steps) => {
                let (count, reason) = (old.len() - found.steps.len(), "the rest of the plan holds");
                self.skip(count);
                Ok(self.advice(Standing::OnTrack, reason.into(), None))
            }
            Ok(found) => {
                let standing =
                    if found.is_replanned { Standing::Replanned } else { Standing::Repaired };
                self.adopt(found.steps);
                Ok(self.advice(standing, reason, fault))
            }
            Err(diagnostics) => {
                let why = diagnostics.into_iter().find(|diagnostic| diagnostic.code == "no-plan");
                let why = why.map_or(String::new(), |why| format!(": {}", why.message));
                let fault = fault.filter(|_| !old.is_empty());
                let broken = fault.as_ref().map_or(String::new(), |fault| format!("{fault}; "));
                let reason = format!("{broken}there is no plan{why}");
                Ok(Advice { standing: Standing::Unsolvable, plan: Vec::new(), reason, fault })
            }
        }
    }

    fn adopt(&mut self, steps: Vec<Step>) {
        self.kernels = Kernels::new(self.world.model(), &steps);
        self.texts = self.world.texts(&steps).into();
        self.steps = steps.into();
    }

    fn skip(&mut self, count: usize) {
        self.steps.drain(..count);
        self.texts.drain(..count);
    }

    fn advice(&self, standing: Standing, reason: String, fault: Option<Fault>) -> Advice {
        Advice { standing, plan: self.texts.iter().cloned().collect(), reason, fault }
    }
}
