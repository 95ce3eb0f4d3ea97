//! Turns any [`Model`] into one that the grounder takes: no constraints, no preferences, and no
//! metric but `total-cost`.
//!
//! | Feature | Module | Becomes |
//! |---|---|---|
//! | A metric that only gets worse, step by step | `prices`, `costs` | action costs |
//! | Any other metric | `counters` | a goal that compares it with a bound |
//! | Trajectory constraints | `monitors` | atoms that remember the past |
//! | Preferences | `preferences` | steps at the end that pay for each violation |

mod builder;
mod costs;
mod counters;
mod monitors;
mod preferences;
mod prices;

use std::borrow::Cow;

use shakey_budget::{Budget, Stop};
use shakey_ground::{GroundError, Grounding, Scope};
use shakey_pddl::{ActionId, Condition, Effect, Metric, Model, Number, PredicateId, Span, Step};
use shakey_task::{FactId, OpId, SoftGoals};

use builder::Builder;
use preferences::Turns;
pub use prices::Prices;

/// What a compilation has to preserve.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aim {
    /// Only which plans are valid.
    AnyPlan,
    /// Also the metric, as far as costs can express it. Heuristics see the preferences, but a plan
    /// may pay for one that it satisfies.
    Cheap,
    /// The same, but each plan has one counterpart, of the same cost. Heuristics see no preferences.
    Faithful,
    /// Only which plans are valid and have a better metric than this.
    Better(Number),
}

/// A model that the grounder takes, with the way back to the one that it stands for.
#[derive(Clone, Debug)]
pub struct Core<'m> {
    source: &'m Model,
    model: Cow<'m, Model>,
    /// The first of the actions that the grounder folds into the others.
    triggers: ActionId,
    turns: Option<Turns>,
    breach: Option<PredicateId>,
    is_plain: bool,
}

impl<'m> Core<'m> {
    /// Compiles `source`. A classical model is only borrowed.
    pub fn new(source: &'m Model, aim: Aim, budget: &mut Budget) -> Result<Self, Stop> {
        let is_core = source.constraints.is_empty()
            && source.actions.iter().all(|action| action.preferences.is_empty())
            && source.metric.as_ref().is_none_or(Metric::is_total_cost)
            && !matches!(aim, Aim::Better(_));
        if is_core {
            let (model, triggers) = (Cow::Borrowed(source), source.actions.next_idx());
            return Ok(Self { source, model, triggers, turns: None, breach: None, is_plain: true });
        }
        let mut builder = Builder::new(source);
        let (condition, mut charges) = counters::metric_goal(&mut builder, aim);
        if let Aim::Cheap | Aim::Faithful = aim
            && charges.is_empty()
            && let Some(prices) = Prices::new(source).filter(Prices::guides)
        {
            charges = costs::charge(&mut builder, &prices);
        }
        let predicates = builder.model.predicates.len();
        preferences::charge_preconditions(&mut builder, &charges);
        let wishes = monitors::watch(&mut builder, &charges, budget)?;
        let turns = preferences::settle(&mut builder, wishes, aim == Aim::Cheap, budget)?;
        let breach =
            (aim == Aim::Faithful).then(|| monitors::mark_breaches(&mut builder)).flatten();
        let Builder { mut model, triggers, .. } = builder;
        builder::conjoin(&mut model.goal.condition, condition);
        let is_plain = model.predicates.len() == predicates && triggers.is_empty();
        let first = model.actions.next_idx();
        model.actions.extend(triggers);
        Ok(Self { source, model: Cow::Owned(model), triggers: first, turns, breach, is_plain })
    }

    /// The model that a grounding's origins refer to. It keeps all the ids of the source.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Whether it has just the atoms and the steps of the source. Only then does [`Self::model`]
    /// mean the same without [`Self::ground`], or from another initial state.
    pub fn is_plain(&self) -> bool {
        self.is_plain
    }

    /// Something in it that only grounding and forward search can handle, and its place.
    pub fn beyond_classical(&self) -> Option<(&'static str, Span)> {
        let update = self.model.effects().find_map(|effect| match effect {
            Effect::Update(update) => Some(("numeric fluents", update.span)),
            _ => None,
        });
        let mut parts = self.model.conditions().flat_map(Condition::parts);
        let comparison = parts.find(|part| !part.sides().is_empty());
        let found = update.or(comparison.map(|it| ("numeric conditions", it.span)));
        let constraints = self.source.constraints.iter().filter(|_| !self.is_plain);
        let first = constraints.min_by_key(|constraint| constraint.preference.is_some());
        let kind = |is_soft| if is_soft { "preferences" } else { "trajectory constraints" };
        first.map(|first| (kind(first.preference.is_some()), first.span)).or(found)
    }

    /// Grounds it. The values and bounds of the result are the metric's, and an error names no
    /// action but the source's.
    pub fn ground(&self, scope: Scope, budget: &mut Budget) -> Result<Grounding, GroundError> {
        let grounding =
            shakey_ground::ground_with_triggers(&self.model, self.triggers, scope, budget);
        let grounding = grounding.map(|it| if self.is_negated() { it.negated() } else { it });
        grounding.map_err(|error| match error {
            GroundError::Explodes { action } | GroundError::CostOutOfRange { action }
                if action >= self.source.actions.len() =>
            {
                GroundError::FormulaExplodes { span: self.model.actions[action].span }
            }
            error => error,
        })
    }

    /// Whether `op` only does the accounts at the end of a plan.
    pub fn is_auxiliary(&self, grounding: &Grounding, op: OpId) -> bool {
        grounding.origins.call(op).0 >= self.source.actions.len()
    }

    /// Some constraints are checked a step late. In a literal grounding of an [`Aim::Faithful`]
    /// compilation, this fact marks the states that have just broken one.
    pub fn breach(&self, grounding: &Grounding) -> Option<FactId> {
        let (breach, facts) = (self.breach?, 0..grounding.task.variables.fact_count());
        facts.map(FactId::new).find(|&it| grounding.origins.atom(it) == Some((breach, &[])))
    }

    /// The steps of the source that `ops` stand for.
    pub fn steps(&self, grounding: &Grounding, ops: &[OpId]) -> Vec<Step> {
        let own = ops.iter().filter(|&&op| !self.is_auxiliary(grounding, op));
        own.map(|&op| grounding.origins.step(op)).collect()
    }

    /// The preferences that an [`Aim::Cheap`] compilation settles at the end, if there are any.
    pub fn soft_goals(&self, grounding: &Grounding) -> Option<SoftGoals> {
        self.turns.as_ref().map(|turns| turns.soft_goals(grounding))
    }

    /// Converts between the metric's values and those of [`Self::model`], which is minimised.
    pub fn signed(&self, value: Number) -> Number {
        if self.is_negated() { Number(-value.0) } else { value }
    }

    fn is_negated(&self) -> bool {
        self.model.metric.is_some() && self.source.metric.as_ref().is_some_and(|it| it.maximize)
    }
}
