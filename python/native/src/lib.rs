//! The module `_shakey.native`: the library's calls, made interruptible, with answers as JSON.
//!
//! The package in `python/shakey` gives them their Python form, and `python/_shakey/native.pyi`
//! their types.

mod acting;
mod answer;
mod explore;
mod job;
mod options;
mod policy;
mod problem;
mod solve;

use pyo3::prelude::*;

#[global_allocator]
static ALLOCATOR: shakey_cli::Allocator = shakey_cli::Allocator;

#[pymodule]
mod native {
    use super::*;

    #[pymodule_export]
    use crate::acting::{Monitor, Replanner, World};
    #[pymodule_export]
    use crate::answer::Answer;
    #[pymodule_export]
    use crate::explore::StateSpace;
    #[pymodule_export]
    use crate::options::{Limits, Options};
    #[pymodule_export]
    use crate::policy::{simulate, validate_policy};
    #[pymodule_export]
    use crate::problem::{
        Problem, check, check_files, explain, ground, partial_order, reachable_steps, repair,
        validate,
    };
    #[pymodule_export]
    use crate::solve::{Search, solve};

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");

    /// Runs the `shakey` command on `sys.argv`, and ends the process.
    #[pyfunction]
    fn main(py: Python) -> PyResult<()> {
        let mut words: Vec<std::ffi::OsString> = py.import("sys")?.getattr("argv")?.extract()?;
        // Usage messages would otherwise name `__main__.py`.
        words.splice(..words.len().min(1), ["shakey".into()]);
        shakey_cli::main(words)
    }
}
