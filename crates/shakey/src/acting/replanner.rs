//! Ground once, solve often.

use shakey_budget::{MILLISECOND, Work};
use shakey_compile::{Aim, Core};
use shakey_ground::{GroundError, Grounding, NeedsRegrounding, Scope};
use shakey_heuristics::landmarks::Tracker;
use shakey_heuristics::relaxation::Relaxation;
use shakey_heuristics::{Costs, Estimate};
use shakey_search::Instance;
use shakey_search::eager::Guide;
use shakey_task::{FactId, Query, Space};

use super::World;
use super::taste::is_classical;
use super::world::Version;
use crate::solve::{Reused, progress};
use crate::{Budget, Error, Event, Heuristic, Outcome, Report, SolveOptions, Solved, Stop};

/// A task that takes longer to ground is solved afresh each time, where lifted search can help.
const MAX_GROUNDING: Work = 3000 * MILLISECOND;

/// Solves a changing [`World`] again and again.
///
/// It keeps the ground task, its successor index and its relaxation. Each call checks that the
/// world still meets what they assumed, and grounds again if not. A task with numeric fluents,
/// constraints or preferences is always grounded again.
///
/// ```
/// use shakey::{Budget, Outcome, Problem, Replanner, SolveOptions, World};
///
/// let budget = &mut Budget::default();
/// # std::env::set_current_dir("../..").unwrap();
/// let problem = Problem::load("pddl/delivery/domain.pddl", "pddl/delivery/problem.pddl", budget)?;
/// let (mut world, mut replanner) = (World::new(problem, budget)?, Replanner::default());
/// for goal in ["(stored red lab)", "(and (at bot dock) (carrying bot blue))"] {
///     world.set_goal(goal)?;
///     let solved = replanner.solve(&world, &SolveOptions::default(), budget, &mut |_| {})?;
///     let Outcome::Solved(plan) = solved.outcome else { panic!("every room is in reach") };
///     plan.steps.iter().try_for_each(|step| world.apply(step))?;
///     assert!(world.is_goal(budget)?);
/// }
/// assert_eq!(replanner.groundings(), 1);
/// # Ok::<(), shakey::Error>(())
/// ```
#[derive(Default)]
pub struct Replanner {
    kept: Option<Kept>,
    /// The objects with which the task proved too large.
    too_large: Option<Version>,
    groundings: usize,
}

pub(super) struct Kept {
    compiled: Compiled,
    objects: Version,
    values: Version,
    goal: Version,
    /// Otherwise it serves only the state that it was grounded in.
    is_classical: bool,
    /// What grounding took, which is the yardstick for every ration.
    pub work: Work,
    relaxation: Option<(Vec<FactId>, Relaxation)>,
}

self_cell::self_cell!(
    struct Compiled {
        owner: Grounding,
        #[covariant]
        dependent: Space,
    }
);

impl Replanner {
    /// As [`Problem::solve`](crate::Problem::solve), from the world's state and for its goal.
    ///
    /// A task that is pruned for one goal can be far easier to search. So a search that takes much
    /// longer than grounding is begun again on such a task, as is any that reports several results.
    pub fn solve(
        &mut self,
        world: &World,
        options: &SolveOptions,
        budget: &mut Budget,
        observe: &mut (dyn FnMut(Event) + Send),
    ) -> Result<Solved, Error> {
        progress::watch(options.progress, budget, observe, |budget, observe| {
            let problem = world.problem();
            if options.suit_reuse()
                && is_classical(world.model())
                && let Ok(Some((kept, query))) = self.prepare(world, budget, observe)
            {
                let ration = 8 * kept.work + 50 * MILLISECOND;
                let attempt = budget.attempt(ration, |budget| {
                    let reused = kept.reused(&query, budget)?;
                    Ok(problem.solve_with(Some(&reused), options, budget, observe))
                });
                match attempt {
                    Ok(Some(Ok(solved))) if !matches!(solved.outcome, Outcome::Stopped(_)) => {
                        return Ok(solved);
                    }
                    Ok(Some(Err(bug @ Error::Internal(_)))) => return Err(bug),
                    _ => {}
                }
            }
            // Whatever limit or refusal ended the attempt, this meets it again if it is real.
            problem.solve_with(None, options, budget, observe)
        })
    }

    /// What `heuristic` makes of the world's state; `None` if it proves the goal out of reach.
    ///
    /// The value is in the metric's units, except that goals and landmarks are counted. With
    /// preferences, it counts the steps to what is required.
    ///
    /// ```
    /// use shakey::{Budget, Heuristic, Problem, Replanner, World};
    ///
    /// let budget = &mut Budget::default();
    /// # std::env::set_current_dir("../..").unwrap();
    /// let problem = Problem::load("pddl/delivery/domain.pddl", "pddl/delivery/problem.pddl", budget)?;
    /// let world = World::new(problem, budget)?;
    /// assert_eq!(Replanner::default().estimate(&world, Heuristic::Max, budget)?, Some(3.0));
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn estimate(
        &mut self,
        world: &World,
        heuristic: Heuristic,
        budget: &mut Budget,
    ) -> Result<Option<f64>, Error> {
        let Some((kept, query)) = self.prepare(world, budget, &mut |_| {})? else {
            let report = Report::error(
                "too-large",
                "the task is too large to ground, which a heuristic needs",
            );
            return Err(Error::Unsupported(report));
        };
        let (instance, work) = (&Instance::new(kept.space(), &query), &mut 0);
        let estimate = heuristic.build(instance, budget, |guide, _| {
            Ok(match guide {
                Guide::Heuristic(heuristic) => {
                    heuristic.evaluator().estimate(&instance.start, work)
                }
                Guide::Landmarks(landmarks) => {
                    let mut tracker = Tracker::new(landmarks);
                    let mut status = tracker.blank();
                    Estimate::Finite(tracker.enter(&instance.start, &mut status, work))
                }
            })
        })?;
        Ok(match (estimate, heuristic) {
            (Estimate::DeadEnd, _) => None,
            (Estimate::Finite(count), Heuristic::GoalCount | Heuristic::Landmarks) => {
                Some(count.into())
            }
            (Estimate::Finite(cost), _) => Some(kept.grounding().amount(cost)),
        })
    }

    /// How often it has grounded a task to keep.
    pub fn groundings(&self) -> usize {
        self.groundings
    }

    /// Does ahead of time what the first solve or repair would have to.
    pub(super) fn warm_up(&mut self, world: &World, budget: &mut Budget) -> Result<(), Error> {
        if is_classical(world.model())
            && let Some((kept, query)) = self.prepare(world, budget, &mut |_| {})?
        {
            kept.reused(&query, budget)?;
        }
        Ok(())
    }

    /// The world as a query on a ground task, unless that would be too large.
    pub(super) fn prepare(
        &mut self,
        world: &World,
        budget: &mut Budget,
        observe: &mut dyn FnMut(Event),
    ) -> Result<Option<(&mut Kept, Query)>, Error> {
        if let Some(Ok(query)) = self.kept.as_ref().map(|kept| kept.query(world)) {
            return Ok(self.kept.as_mut().map(|kept| (kept, query)));
        } else if self.too_large.as_ref() == Some(&world.objects) {
            return Ok(None);
        }
        self.kept = None;
        world.base().require_certain("replanning")?;
        observe(Event::Grounding);
        let (model, start) = (world.current_model(), budget.work());
        let grounded = budget.attempt(MAX_GROUNDING, |budget| {
            // The steps that settle preferences would be no steps of a plan.
            let aim = if model.preferences.is_empty() { Aim::Cheap } else { Aim::AnyPlan };
            match Core::new(&model, aim, budget)?.ground(Scope::Reusable, budget) {
                Err(
                    GroundError::Explodes { .. }
                    | GroundError::FormulaExplodes { .. }
                    | GroundError::Stopped(Stop::Memory),
                ) => Err(Stop::Work),
                Err(GroundError::Stopped(stop)) => Err(stop),
                result => Ok(result),
            }
        })?;
        let Some(grounding) = grounded else {
            self.too_large = Some(world.objects.clone());
            return Ok(None);
        };
        let grounding = grounding.map_err(|error| world.base().ground_error(error))?;
        let query = grounding.query.clone();
        let compiled =
            Compiled::try_new(grounding, |grounding| Space::new(&grounding.task, budget))?;
        let [objects, values, goal] =
            [&world.objects, &world.values, &world.goal].map(Version::clone);
        let (work, is_classical) = (budget.work() - start, is_classical(world.model()));
        self.groundings += 1;
        let kept = Kept { compiled, objects, values, goal, is_classical, work, relaxation: None };
        Ok(Some((self.kept.insert(kept), query)))
    }
}

impl Kept {
    pub fn grounding(&self) -> &Grounding {
        self.compiled.borrow_owner()
    }

    pub fn space(&self) -> &Space<'_> {
        self.compiled.borrow_dependent()
    }

    /// The task with its relaxation, which is built once for each goal in turn.
    pub fn reused<'a>(
        &'a mut self,
        query: &'a Query,
        budget: &mut Budget,
    ) -> Result<Reused<'a>, Stop> {
        let (grounding, space) = (self.compiled.borrow_owner(), self.compiled.borrow_dependent());
        let built = match self.relaxation.take().filter(|(goal, _)| *goal == query.goal) {
            Some(built) => built,
            None => (query.goal.clone(), Relaxation::new(space, &query.goal, Costs::Unit, budget)?),
        };
        Ok(Reused { grounding, space, query, relaxation: &self.relaxation.insert(built).1 })
    }

    fn query(&self, world: &World) -> Result<Query, NeedsRegrounding> {
        if self.objects != world.objects
            || self.values != world.values
            || !(self.is_classical && is_classical(world.model()))
        {
            return Err(NeedsRegrounding);
        }
        let goal = (self.goal != world.goal).then_some(&world.model().goal.condition);
        self.grounding().query(world.walker().atoms(), goal)
    }
}
