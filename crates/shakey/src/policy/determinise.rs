//! Classical problems that stand in for uncertain ones.

use shakey_policy::determinise;

use crate::named::named;
use crate::{Diagnostic, Error, Problem, Severity};

named! {
    /// A way to take the uncertainty out of a task.
    #[derive(Default)]
    Determinisation, "determinisation", {
        /// The planner chooses how each action turns out. There is a plan if any run reaches the goal.
        #[default]
        AllOutcomes = "all-outcomes",
        /// Each choice turns out in its likeliest way, and among equals in the first.
        MostLikely = "most-likely",
    }
}

impl Problem {
    /// Whether some action has a `oneof` or `probabilistic` effect. Such a task needs a policy.
    pub fn is_uncertain(&self) -> bool {
        determinise::first_choice(self.model()).is_some()
    }

    /// The same problem without uncertain effects. Where it can, it has action costs for rewards.
    pub fn determinised(&self, how: Determinisation) -> Self {
        let model = self.model();
        let has_plain_costs = self.is_uncertain() && model.metric.iter().all(determinise::heeds);
        let plain = has_plain_costs.then(|| determinise::without_fluents(model).ok()).flatten();
        let model = plain.unwrap_or_else(|| model.clone());
        let model = match how {
            Determinisation::AllOutcomes => determinise::all_outcomes(model).model,
            Determinisation::MostLikely => determinise::most_likely(model),
        };
        self.with(model)
    }

    /// An [`Error::Unsupported`] if the task is uncertain, which `what` cannot handle.
    pub fn require_certain(&self, what: &str) -> Result<(), Error> {
        let Some(span) = determinise::first_choice(self.model()) else { return Ok(()) };
        let message = format!("{what} cannot handle uncertain outcomes");
        let found = Diagnostic::new(Severity::Unsupported, "uncertain-effect", message)
            .label(span, "this effect has several outcomes")
            .help(
                "solve for a policy, or use a determinisation: `ground --format pddl` writes one",
            );
        Err(self.refuse(found))
    }
}
