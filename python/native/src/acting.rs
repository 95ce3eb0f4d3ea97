//! Worlds, replanners and monitors.
//!
//! A step or a query takes microseconds, far less than handing over the interpreter's lock would.
//! So only what may search runs as a job.

use pyo3::prelude::*;
use shakey::{Budget, Heuristic, Observation, Status, json};

use crate::answer::{Answer, encode, exception};
use crate::job::run;
use crate::options::{Limits, Options, number, read};
use crate::problem::{Problem, Task, Text, repaired};
use crate::solve;

/// Objects with their types, true facts, false facts, and functions with their values.
#[derive(FromPyObject)]
struct Seen<'py>(Vec<(String, String)>, Vec<String>, Vec<String>, Vec<(String, Bound<'py, PyAny>)>);

impl Seen<'_> {
    fn read(self) -> PyResult<Observation> {
        let (Self(objects, true_facts, false_facts, given), mut values) = (self, Vec::new());
        for (function, value) in given {
            values.extend(read(&function, Some(value), number)?.map(|value| (function, value)));
        }
        Ok(Observation { objects, true_facts, false_facts, values })
    }
}

#[pyclass(module = "_shakey.native")]
pub struct World {
    world: shakey::World,
    /// Has no limits, and is kept because making one would slow each step.
    budget: Budget,
}

impl From<shakey::World> for World {
    fn from(world: shakey::World) -> Self {
        Self { world, budget: Budget::default() }
    }
}

#[pymethods]
impl World {
    #[new]
    fn new(py: Python, task: Task) -> PyResult<Self> {
        run(py, &Limits::default(), |budget| {
            Ok(shakey::World::new(shakey::Problem::clone(&*task.load(budget)?), budget)?.into())
        })
    }

    fn copy(&self) -> Self {
        self.world.clone().into()
    }

    fn problem(&self) -> Problem {
        Problem(self.world.problem().into())
    }

    fn facts(&self) -> Vec<String> {
        self.world.facts()
    }

    fn holds(&mut self, fact: &str) -> PyResult<bool> {
        self.world.holds(fact, &mut self.budget).map_err(exception)
    }

    fn value(&self, function: &str) -> PyResult<Option<(i128, i128)>> {
        Ok(self.world.value(function).map_err(exception)?.map(|value| value.0.into()))
    }

    fn values(&self) -> Vec<(String, (i128, i128))> {
        self.world.values().into_iter().map(|(name, value)| (name, value.0.into())).collect()
    }

    fn is_goal(&mut self) -> PyResult<bool> {
        self.world.is_goal(&mut self.budget).map_err(exception)
    }

    fn applicable(&mut self) -> PyResult<Vec<String>> {
        self.world.applicable(&mut self.budget).map_err(exception)
    }

    fn apply(&mut self, step: &str) -> PyResult<()> {
        self.world.apply(step).map_err(exception)
    }

    fn observe(&mut self, seen: Seen) -> PyResult<()> {
        self.world.observe(&seen.read()?).map_err(exception)
    }

    fn set_goal(&mut self, goal: &str) -> PyResult<()> {
        self.world.set_goal(goal).map_err(exception)
    }
}

#[pyclass(module = "_shakey.native")]
#[derive(Default)]
pub struct Replanner(shakey::Replanner);

#[pymethods]
impl Replanner {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    fn solve(&mut self, py: Python, world: &World, options: &Options) -> PyResult<Answer> {
        let world = &world.world;
        let answer = run(py, &options.limits, |budget| {
            let problem = world.problem().into();
            solve::answer(
                problem,
                &options.solve,
                budget,
                |_| {},
                |options, budget, observe| self.0.solve(world, options, budget, observe),
            )
        });
        options.reraise(py).and(answer)
    }

    fn repair(
        &mut self,
        py: Python,
        world: &mut World,
        plan: Text,
        limits: &Limits,
    ) -> PyResult<Answer> {
        run(py, limits, |budget| {
            let (plan, read) = (plan.read("plan", budget)?, budget.elapsed());
            let repair = self.0.repair(&mut world.world, plan, budget)?;
            Ok(repaired(&repair, &world.world.problem(), read, budget))
        })
    }

    fn estimate(
        &mut self,
        py: Python,
        world: &World,
        heuristic: &str,
        limits: &Limits,
    ) -> PyResult<Option<f64>> {
        let heuristic: Heuristic = heuristic.parse().map_err(exception)?;
        run(py, limits, |budget| self.0.estimate(&world.world, heuristic, budget))
    }

    fn groundings(&self) -> usize {
        self.0.groundings()
    }
}

#[pyclass(module = "_shakey.native")]
pub struct Monitor(shakey::Monitor);

#[pymethods]
impl Monitor {
    #[new]
    fn new(world: &World) -> Self {
        Self(shakey::Monitor::new(world.world.clone()))
    }

    fn follow(&mut self, py: Python, plan: Text) -> PyResult<Answer> {
        run(py, &Limits::default(), |budget| {
            Ok(Answer::of_report(Status::Ok, self.0.follow(plan.read("plan", budget)?, budget)?))
        })
    }

    fn done(&mut self, step: &str) -> PyResult<()> {
        self.0.done(step).map_err(exception)
    }

    fn observe(&mut self, seen: Seen) -> PyResult<()> {
        self.0.observe(&seen.read()?).map_err(exception)
    }

    fn set_goal(&mut self, goal: &str) -> PyResult<()> {
        self.0.set_goal(goal).map_err(exception)
    }

    fn advise(&mut self, py: Python, limits: &Limits) -> PyResult<String> {
        run(py, limits, |budget| Ok(encode(json::advice(&self.0.advise(budget)?))))
    }

    fn world(&self) -> World {
        self.0.world().clone().into()
    }
}
