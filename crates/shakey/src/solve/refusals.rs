//! What the options cannot do for a problem, said before any search.

use shakey_compile::Core;
use shakey_ground::Grounding;

use super::Run;
use crate::{Diagnostic, Error, Problem, Search, Severity, Span};

pub(super) const OVERFLOW: &str =
    "some states were left out of the search, because a number in them grew too long";

impl Problem {
    /// Whether [`SolveOptions::trace`](crate::SolveOptions::trace) works here. A search pays for
    /// preferences about a whole plan in steps of its own, which are not the domain's.
    pub fn can_trace(&self) -> bool {
        self.plan_preference().is_none()
    }

    /// The place of a preference that is not in a precondition.
    fn plan_preference(&self) -> Option<Span> {
        let mut constraints = self.model().constraints.iter();
        constraints.find(|it| it.preference.is_some()).map(|it| it.span)
    }

    /// The error for a `method` that cannot handle `feature`.
    pub(crate) fn misfit(&self, method: &str, feature: &str, span: Option<Span>) -> Error {
        let message = format!("{method} cannot handle {feature}");
        let mut found = Diagnostic::new(Severity::Unsupported, "unsupported-by-search", message);
        found.labels.extend(span.map(|span| (span, "used here".into())));
        self.refuse(found)
    }

    /// The error for something about its costs.
    pub(crate) fn refuse_costs(&self, message: String) -> Error {
        let mut found = Diagnostic::new(Severity::Unsupported, "unsupported-costs", message);
        found.labels.extend(self.model().metric.iter().map(|it| (it.span, "the metric".into())));
        self.refuse(found)
    }
}

impl Run<'_> {
    pub(super) fn check_options(&self) -> Result<(), Error> {
        let Self { problem, options, .. } = self;
        if let (Some(why), true) = (&self.obstacle, options.optimal) {
            let message = format!("`optimal` cannot handle this metric: {why}; `anytime` can");
            return Err(problem.refuse_costs(message));
        }
        let reads_numbers = |search: &Search| {
            !matches!(search, Search::Lifted | Search::Symbolic) && !search.needs_strips()
        };
        if let Some(search) = options.search.filter(|search| !reads_numbers(search))
            && let Some(why) = &self.obstacle
            && (options.anytime || options.bound.is_some())
        {
            let message = format!("the search `{search}` cannot improve on this metric: {why}");
            return Err(problem.refuse_costs(message));
        }
        match problem.plan_preference().filter(|_| options.trace > 0) {
            None => Ok(()),
            span => Err(problem.misfit("a trace", "preferences in goals or constraints", span)),
        }
    }

    /// Refuses what the named search cannot do even before grounding.
    pub(super) fn check_search(&self, core: &Core) -> Result<(), Error> {
        let Some(search) = self.options.search else { return Ok(()) };
        if (search == Search::Lifted || search.needs_strips())
            && let Some((feature, span)) = core.beyond_classical()
        {
            return Err(self.problem.misfit(
                &format!("the search `{search}`"),
                feature,
                Some(span),
            ));
        }
        if search.needs_strips() {
            self.problem.schemas(core.model(), search)?;
        }
        Ok(())
    }

    /// Refuses to call a plan optimal if the search has left states out.
    pub(super) fn check_overflow(&self, grounding: &Grounding) -> Result<(), Error> {
        match grounding.task.numeric.has_overflowed() {
            true => {
                Err(self.problem.refuse_costs(format!("no plan is proved optimal: {OVERFLOW}")))
            }
            false => Ok(()),
        }
    }

    /// Refuses what only the ground task shows to be impossible.
    pub(super) fn check_grounding(&mut self, grounding: &Grounding) -> Result<(), Error> {
        if !grounding.costs_are_exact() {
            let message = "the action costs span more than nine digits";
            if self.options.optimal || self.cost_bound().is_some() {
                let message = format!("{message}, too many for an exact comparison of plans");
                return Err(self.problem.refuse_costs(message));
            }
            let message = format!("{message}, so the search rounds them");
            self.diagnostics.push(Diagnostic::warning("rounded-costs", message));
        }
        if self.options.search == Some(Search::Symbolic)
            && let Err(feature) = shakey_symbolic::supports(&grounding.task)
        {
            return Err(self.problem.misfit("symbolic search", feature, None));
        }
        Ok(())
    }
}
