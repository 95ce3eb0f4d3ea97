//! The one way from a problem to a ground task.

use shakey_compile::{Aim, Core, Prices};
use shakey_ground::{Grounding, Scope};
use shakey_textbook::Names;

use crate::{Budget, Error, Problem};

/// A ground task, and the compiled model that names its parts.
#[derive(Clone, Debug)]
pub(crate) struct Grounded<'p> {
    pub core: Core<'p>,
    pub grounding: Grounding,
}

impl Problem {
    /// Compiles the metric, the constraints and the preferences away, and grounds what is left.
    pub(crate) fn grounded(
        &self,
        aim: Aim,
        scope: Scope,
        budget: &mut Budget,
    ) -> Result<Grounded<'_>, Error> {
        self.require_certain("a classical ground task")?;
        let core = Core::new(self.model(), aim, budget)?;
        let grounding = core.ground(scope, budget).map_err(|error| self.ground_error(error))?;
        Ok(Grounded { core, grounding })
    }

    /// Why the costs of a ground task cannot follow the metric, if they cannot.
    pub(crate) fn metric_obstacle(&self) -> Option<String> {
        Prices::new(self.model())?.obstacle
    }

    /// Whether a higher value of the metric is the better one.
    pub fn maximizes(&self) -> bool {
        self.model().metric.as_ref().is_some_and(|metric| metric.maximize)
    }
}

impl Grounded<'_> {
    pub fn names(&self) -> Names<'_> {
        Names { model: self.core.model(), grounding: &self.grounding }
    }
}
