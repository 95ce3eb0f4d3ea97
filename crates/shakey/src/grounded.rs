//! The one way from a problem to a ground task.

use shakey_compile::{Aim, Core, Prices};
use shakey_ground::{GroundError, Grounding, Scope};
use shakey_textbook::Names;

use crate::{Budget, Diagnostic, Error, Problem, Severity};

const WITHOUT_GROUNDING: &str = "only `solve` can do without grounding, with its default searches, \
    and on a task without numeric fluents, constraints, preferences or uncertain outcomes";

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

    pub(crate) fn ground_error(&self, error: GroundError) -> Error {
        let actions = &self.model().actions;
        let too_large = |what: String, span| {
            let message = format!("{what} has too many instances to ground");
            let found = Diagnostic::new(Severity::Unsupported, "too-large", message);
            found.label(span, "too many instances").help(WITHOUT_GROUNDING)
        };
        let diagnostic = match error {
            GroundError::Stopped(stop) => return stop.into(),
            GroundError::Explodes { action } => {
                too_large(format!("the action `{}`", actions[action].name), actions[action].span)
            }
            GroundError::FormulaExplodes { span } => too_large("this formula".into(), span),
            GroundError::NumberOutOfRange { span } => {
                let message = "a number comes out with more than 38 digits";
                Diagnostic::new(Severity::Unsupported, "number-overflow", message)
                    .label(span, "here")
            }
            GroundError::CostOutOfRange { action } => {
                let message =
                    format!("a cost of `{}` is negative or too large", actions[action].name);
                Diagnostic::new(Severity::Unsupported, "unsupported-costs", message)
                    .label(actions[action].span, "this action")
            }
        };
        self.refuse(diagnostic)
    }

    /// Why the costs of a ground task cannot follow the metric, if they cannot.
    pub(crate) fn metric_obstacle(&self) -> Option<String> {
        Prices::new(self.model())?.obstacle
    }
}

impl Grounded<'_> {
    pub fn names(&self) -> Names<'_> {
        Names { model: self.core.model(), grounding: &self.grounding }
    }
}
