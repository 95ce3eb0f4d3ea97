//! Keyword arguments, read by the command line's own parsers.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use pyo3::prelude::*;
use pyo3::types::PyFrozenSet;
use shakey::{Budget, Error, Number, OwnHeuristic, PolicyOptions, SolveOptions, StateView};

use crate::answer::exception;

pub type Argument<'py> = Option<Bound<'py, PyAny>>;

/// The limits of one job, with its cancel flag.
#[pyclass(frozen, module = "_shakey.native")]
#[derive(Clone, Default)]
pub struct Limits(pub shakey::Limits);

#[pymethods]
impl Limits {
    #[new]
    #[pyo3(signature = (*, time_limit=None, memory_limit=None, threads=None))]
    fn new(time_limit: Argument, memory_limit: Argument, threads: Argument) -> PyResult<Self> {
        let positive = |text: &str| text.parse().ok().filter(|&count| count > 0);
        Ok(Self(shakey::Limits {
            time: read("time_limit", time_limit, shakey::parse_duration)?,
            memory: read("memory_limit", memory_limit, shakey::parse_size)?,
            threads: read("threads", threads, |text| positive(text).ok_or("expected 1 or more"))?,
            ..shakey::Limits::default()
        }))
    }
}

impl Limits {
    /// Starts the clock.
    pub fn start(&self) -> Budget {
        let memory = self.0.memory.or_else(|| shakey::default_limits().memory);
        Budget::new(shakey::Limits { memory, ..self.0.clone() })
    }
}

/// The options and limits of one search.
#[pyclass(frozen, module = "_shakey.native")]
#[derive(Clone)]
pub struct Options {
    pub solve: SolveOptions,
    pub policy: PolicyOptions,
    pub limits: Limits,
    /// The first exception from the caller's heuristic.
    raised: Arc<OnceLock<PyErr>>,
}

#[pymethods]
impl Options {
    #[new]
    #[pyo3(signature = (
        *, optimal=false, anytime=false, plans=None, bound=None, search=None, heuristic=None,
        weight=None, trace=None, strong=false, time_limit=None, memory_limit=None, threads=None
    ))]
    #[expect(clippy::too_many_arguments, reason = "they are keywords")]
    fn new(
        optimal: bool,
        anytime: bool,
        plans: Argument,
        bound: Argument,
        search: Option<&str>,
        heuristic: Argument,
        weight: Argument,
        trace: Argument,
        strong: bool,
        time_limit: Argument,
        memory_limit: Argument,
        threads: Argument,
    ) -> PyResult<Self> {
        let solve = SolveOptions {
            optimal,
            anytime,
            plans: read("plans", plans, count)?,
            bound: read("bound", bound, number)?,
            search: search.map(str::parse).transpose().map_err(exception)?,
            weight: read("weight", weight, count)?,
            trace: read("trace", trace, count)?.unwrap_or(0),
            ..SolveOptions::default()
        };
        let limits = Limits::new(time_limit, memory_limit, threads)?;
        let policy = PolicyOptions { strong, ..PolicyOptions::default() };
        let mut options = Self { solve, policy, limits, raised: Arc::default() };
        match heuristic {
            Some(own) if own.is_callable() => {
                options.solve.own_heuristic = Some(options.own_heuristic(own.unbind()));
            }
            Some(name) => {
                options.solve.heuristic = Some(name.extract::<&str>()?.parse().map_err(exception)?);
            }
            None => {}
        }
        Ok(options)
    }
}

impl Options {
    /// Whether any of them means something only to a search for plans.
    pub fn are_for_plans(&self) -> bool {
        let SolveOptions { optimal, anytime, plans, bound, search, weight, trace, .. } = self.solve;
        let is_guided = self.solve.heuristic.is_some() || self.solve.own_heuristic.is_some();
        let has_method = is_guided || search.is_some() || weight.is_some() || trace > 0;
        has_method || optimal || anytime || plans.is_some() || bound.is_some()
    }

    /// Passes on what the caller's heuristic has raised, if anything.
    pub fn reraise(&self, py: Python) -> PyResult<()> {
        self.raised.get().map_or(Ok(()), |error| Err(error.clone_ref(py)))
    }

    fn own_heuristic(&self, function: Py<PyAny>) -> OwnHeuristic {
        let (raised, cancel) = (Arc::clone(&self.raised), Arc::clone(&self.limits.0.cancel));
        OwnHeuristic::new(move |state: &StateView| {
            let call = |py: Python| -> PyResult<f64> {
                function.call1(py, (PyFrozenSet::new(py, state.facts())?,))?.extract(py)
            };
            // Once the search is cancelled, no estimate matters.
            let estimate = if cancel.load(Relaxed) { None } else { Python::try_attach(call) };
            estimate.unwrap_or(Ok(0.0)).unwrap_or_else(|error| {
                raised.set(error).ok();
                cancel.store(true, Relaxed);
                0.0
            })
        })
    }
}

/// Parses the text of `argument`, so that `30`, `0.5` and `"5m"` all mean what they do in a shell.
pub fn read<T>(
    name: &str,
    argument: Argument,
    parse: impl Fn(&str) -> Result<T, &'static str>,
) -> PyResult<Option<T>> {
    let Some(argument) = argument else { return Ok(None) };
    let text: String = argument.str()?.extract()?;
    let refuse = |why| exception(Error::Options(format!("`{name}` cannot be {text}: {why}")));
    parse(&text).map(Some).map_err(refuse)
}

pub fn count<T: std::str::FromStr>(text: &str) -> Result<T, &'static str> {
    text.parse().map_err(|_| "expected a count")
}

/// A `Fraction` prints as a quotient.
pub fn number(text: &str) -> Result<Number, &'static str> {
    let quotient = || text.parse().ok().map(Number);
    Number::parse(text).or_else(quotient).ok_or("expected a number such as 12 or 7.5")
}
