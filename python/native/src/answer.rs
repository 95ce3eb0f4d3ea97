//! Results and errors on their way to Python.

use pyo3::prelude::*;
use serde::Serialize;
use shakey::{Budget, Error, Report, Status, Stop, json};

use crate::job;
use crate::options::Limits;

type Draw = dyn Fn(&mut Budget) -> Result<String, Stop> + Send + Sync;

/// A result in the three forms that the command gives it: JSON, text and a page.
#[pyclass(frozen, module = "_shakey.native")]
pub struct Answer {
    #[pyo3(get)]
    json: String,
    #[pyo3(get)]
    text: String,
    draw: Option<Box<Draw>>,
}

impl Answer {
    pub fn new(
        status: Status,
        fields: impl Serialize,
        reports: &[Report],
        text: impl ToString,
    ) -> Self {
        let json = encode(json::answer(status, fields, reports));
        Self { json, text: text.to_string(), draw: None }
    }

    /// An answer that consists of its diagnostics.
    pub fn of_report(status: Status, report: Report) -> Self {
        let text = report.to_string();
        Self::new(status, (), &[report], text)
    }

    /// Adds a page, which is drawn only when it is asked for.
    pub fn with_page(
        self,
        draw: impl Fn(&mut Budget) -> Result<String, Stop> + Send + Sync + 'static,
    ) -> Self {
        Self { draw: Some(Box::new(draw)), ..self }
    }
}

#[pymethods]
impl Answer {
    fn html(&self, py: Python) -> PyResult<Option<String>> {
        let draw = |budget: &mut Budget| self.draw.as_ref().map(|draw| draw(budget)).transpose();
        job::run(py, &Limits::default(), |budget| Ok(draw(budget)?))
    }
}

pub fn encode(data: impl Serialize) -> String {
    serde_json::to_string(&data).expect("a result is plain data")
}

/// The exception of `shakey.errors` that stands for `error`.
pub fn exception(error: Error) -> PyErr {
    let (status, message) = (error.status(), error.to_string());
    let answer = Answer::new(status, (), &[error.into_report()], message);
    Python::attach(|py| {
        let made = py.import("shakey.errors").and_then(|it| it.call_method1("_from", (answer,)));
        made.map_or_else(|failure| failure, PyErr::from_value)
    })
}
