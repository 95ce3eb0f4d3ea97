//! How a job ended, in one word.

use serde::{Serialize, Serializer};

use crate::{Error, Explained, Outcome, Stop, Verdict};

/// How a job ended: the `status` of a JSON answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// There is a plan.
    Solved,
    /// The plan works.
    Valid,
    /// A job that neither finds nor checks a plan is done.
    Ok,
    /// The plan is wrong.
    Invalid,
    /// Proved: there is no plan.
    Unsolvable,
    /// An incomplete method ended without a plan.
    GaveUp,
    /// Proved: no plan is better than the bound.
    NoPlanWithinBound,
    /// The memory limit was reached.
    MemoryLimit,
    /// The time limit passed.
    TimeLimit,
    /// A file is missing, unreadable or wrong.
    Error,
    /// A bug in shakey.
    InternalError,
    /// The input is valid, but shakey or the chosen method cannot handle it.
    Unsupported,
    /// The options are wrong.
    Usage,
    /// The job was cancelled.
    Interrupted,
}

impl Status {
    /// The word, such as `gave-up`.
    pub fn name(self) -> &'static str {
        self.spelling().0
    }

    /// The command's exit code, which follows Fast Downward's.
    pub fn code(self) -> i32 {
        self.spelling().1
    }

    fn spelling(self) -> (&'static str, i32) {
        match self {
            Self::Solved => ("solved", 0),
            Self::Valid => ("valid", 0),
            Self::Ok => ("ok", 0),
            Self::Invalid => ("invalid", 1),
            Self::Unsolvable => ("unsolvable", 11),
            Self::GaveUp => ("gave-up", 12),
            Self::NoPlanWithinBound => ("no-plan-within-bound", 13),
            Self::MemoryLimit => ("memory-limit", 22),
            Self::TimeLimit => ("time-limit", 23),
            Self::Error => ("error", 31),
            Self::InternalError => ("internal-error", 32),
            Self::Unsupported => ("unsupported", 34),
            Self::Usage => ("usage-error", 36),
            Self::Interrupted => ("interrupted", 130),
        }
    }
}

impl Serialize for Status {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl From<Stop> for Status {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Time => Self::TimeLimit,
            Stop::Memory => Self::MemoryLimit,
            Stop::Interrupted => Self::Interrupted,
            Stop::Work => Self::InternalError,
        }
    }
}

impl Outcome {
    /// In one word.
    pub fn status(&self) -> Status {
        match self {
            Self::Solved(_) => Status::Solved,
            Self::Unsolvable => Status::Unsolvable,
            Self::NoPlanWithinBound => Status::NoPlanWithinBound,
            Self::GaveUp => Status::GaveUp,
            Self::Stopped(stop) => (*stop).into(),
        }
    }
}

impl Verdict {
    /// In one word.
    pub fn status(&self) -> Status {
        if matches!(self, Self::Valid { .. }) { Status::Valid } else { Status::Invalid }
    }
}

impl Explained {
    /// In one word.
    pub fn status(&self) -> Status {
        if matches!(self, Self::Solvable(_)) { Status::Solved } else { Status::Unsolvable }
    }
}

impl Error {
    /// In one word.
    pub fn status(&self) -> Status {
        match self {
            Self::Input(_) => Status::Error,
            Self::Unsupported(_) => Status::Unsupported,
            Self::Stopped(stop) => (*stop).into(),
            Self::Options(_) => Status::Usage,
            Self::Internal(_) => Status::InternalError,
        }
    }
}
