//! The textbook methods, traces of any named search, and partial orders.

use std::sync::{Mutex, PoisonError};

use shakey_budget::{MILLISECOND, Work};
use shakey_compile::{Aim, Core};
use shakey_ground::Scope;
use shakey_search::{Answer, Instance, Note};
use shakey_task::OpId;
use shakey_textbook::{
    Misfit, Names, Narrator, Schemas, Strips, Trace, Waiting, deorder, goal_stack, plan_space,
    regression,
};

use crate::record::PartialOrder;
use crate::restricted::restricted;
use crate::{Budget, Diagnostic, Error, Model, Problem, Search, Severity, Source, Verdict};

/// For finding a partial order on the whole ground task.
const GLANCE: Work = 5 * MILLISECOND;

impl Search {
    /// Whether it reasons about literals, and so needs a STRIPS task with all its atoms.
    pub(crate) fn needs_strips(self) -> bool {
        matches!(self, Self::Regression | Self::GoalStack | Self::PartialOrder)
    }

    /// Whether its plans are shown as found, detours included.
    pub(crate) fn is_faithful(self) -> bool {
        self.needs_strips() || matches!(self, Self::DepthFirst | Self::Deepening)
    }

    /// Whether finding no plan proves that there is none.
    pub(crate) fn is_complete(self) -> bool {
        !matches!(self, Self::HillClimbing | Self::GoalStack)
    }

    fn waiting(self) -> Waiting {
        match self {
            Self::BreadthFirst | Self::AStar | Self::WeightedAStar | Self::Greedy => {
                Waiting::Ranked
            }
            Self::DepthFirst | Self::Deepening => Waiting::Stacked,
            _ => Waiting::Unseen,
        }
    }
}

impl Problem {
    /// Relaxes a valid plan into a partial order with causal links. Every sequence of the steps
    /// that respects it is a valid plan of the same cost.
    ///
    /// On a large task it grounds only the plan's own steps.
    pub fn partial_order(&self, plan: Source, budget: &mut Budget) -> Result<PartialOrder, Error> {
        self.check_partial_order(budget)?;
        let validation = self.validate(plan.clone(), None, budget)?;
        if let Verdict::Invalid { .. } = validation.verdict {
            return Err(Error::Input(validation.report));
        }
        let names = shakey_validate::Names::new(self.model());
        let steps = self.read_plan(plan, &names, budget)?.0.steps;
        // Only the whole task has the atoms that stay false throughout the plan.
        let ground = |budget: &mut Budget| Ok(self.grounded(Aim::Faithful, Scope::Literal, budget));
        let part;
        let grounded = match budget.attempt(GLANCE, ground)? {
            Some(Ok(whole)) => whole,
            _ => {
                part = self.with(restricted(self.model(), &steps));
                part.grounded(Aim::Faithful, Scope::Literal, budget)?
            }
        };
        Ok(deorder::deorder(grounded.names(), &steps, budget)?)
    }

    /// The error that [`Self::partial_order`] has for any plan: causal links do not account for
    /// numbers, or for what happens between the steps that they join.
    pub fn check_partial_order(&self, budget: &mut Budget) -> Result<(), Error> {
        let beyond = Core::new(self.model(), Aim::Faithful, budget)?.beyond_classical();
        beyond.map_or(Ok(()), |(feature, span)| {
            Err(self.misfit("a partial order", feature, Some(span)))
        })
    }

    /// The actions as lists of literals, or the reason why `search` cannot work on this task.
    pub(crate) fn schemas<'m>(
        &self,
        model: &'m Model,
        search: Search,
    ) -> Result<Schemas<'m>, Error> {
        Schemas::read(model).map_err(|Misfit { feature, span }| {
            let message = format!("the search `{search}` cannot handle {feature}");
            let found = Diagnostic::new(Severity::Unsupported, "unsupported-by-search", message)
                .label(span, "used here")
                .help("forward searches, such as `bfs` and `astar`, can");
            self.refuse(found)
        })
    }

    /// Runs one of the searches that need a STRIPS task.
    pub(crate) fn reason_backwards(
        &self,
        search: Search,
        names: Names,
        instance: &Instance,
        trace: Trace,
        partial_order: &mut Option<PartialOrder>,
        budget: &mut Budget,
    ) -> Result<Option<Vec<OpId>>, Error> {
        let strips =
            &Strips::new(names, self.schemas(names.model, search)?, instance.bound, budget)?;
        Ok(match search {
            Search::Regression => regression::search(strips, trace, budget)?,
            Search::GoalStack => goal_stack::search(strips, trace, budget)?,
            _ => {
                let (plan, order) = plan_space::search(strips, instance, trace, budget)?.unzip();
                *partial_order = order;
                plan
            }
        })
    }
}

/// Runs a forward search, with a narrator listening if the trace is on.
pub(crate) fn narrate(
    search: Search,
    names: Names,
    instance: &Instance,
    trace: Trace,
    run: impl FnOnce(&Instance) -> Answer,
) -> Answer {
    if !trace.is_on() {
        return run(instance);
    }
    let narrator = Mutex::new(Narrator::new(names, instance, search.waiting(), trace));
    let narrator = || narrator.lock().unwrap_or_else(PoisonError::into_inner);
    let answer = run(&instance.watched(&|note: Note| narrator().hear(note)));
    narrator().catch_up();
    answer
}
