//! Where the steps of a search go.

use crate::record::TraceStep;

/// Hands on the first steps of a search, and builds no others.
pub struct Trace<'a> {
    pub steps_left: usize,
    pub show: &'a mut (dyn FnMut(&TraceStep) + Send),
}

impl Trace<'_> {
    pub fn is_on(&self) -> bool {
        self.steps_left > 0
    }

    pub(crate) fn step(&mut self, step: impl FnOnce() -> TraceStep) {
        if self.is_on() {
            self.steps_left -= 1;
            (self.show)(&step());
        }
    }
}
