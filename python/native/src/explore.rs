//! A mapped state space.

use std::sync::Arc;

use pyo3::prelude::*;
use shakey::{StateSpace as Map, Status, json};
use shakey_report::{Subject, page};

use crate::answer::{Answer, encode};
use crate::job::run;
use crate::options::{Argument, Limits, count, read};
use crate::problem::Task;

self_cell::self_cell!(
    struct Mapped {
        owner: Arc<shakey::Problem>,
        #[covariant]
        dependent: Map,
    }
);

#[pyclass(frozen, module = "_shakey.native")]
pub struct StateSpace(Arc<Mapped>);

#[pymethods]
impl StateSpace {
    #[new]
    fn new(py: Python, task: Task, max_states: Argument, limits: &Limits) -> PyResult<Self> {
        let max_states = read("max_states", max_states, count)?;
        run(py, limits, |budget| {
            let mapped = Mapped::try_new(task.load(budget)?, |it| it.explore(max_states, budget))?;
            Ok(Self(mapped.into()))
        })
    }

    fn answer(&self) -> Answer {
        let (mapped, map) = (Arc::clone(&self.0), self.0.borrow_dependent());
        let warnings = [self.0.borrow_owner().warnings().clone()];
        Answer::new(Status::Ok, json::census(map.census()), &warnings, map).with_page(
            move |budget| {
                page(mapped.borrow_owner(), Subject::Exploration(mapped.borrow_dependent()), budget)
            },
        )
    }

    fn states(&self, py: Python) -> Vec<String> {
        py.detach(|| self.0.borrow_dependent().states().map(encode).collect())
    }

    fn dot(&self, py: Python) -> PyResult<String> {
        let mut text = Vec::new();
        py.detach(|| self.0.borrow_dependent().write_dot(&mut text))?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}
