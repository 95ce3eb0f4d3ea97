//! Turns a lifted [`Model`] into a finite-domain [`Task`].
//!
//! | Stage | Module | Result |
//! |---|---|---|
//! | Normalise | [`query`] | conditions as database queries |
//! | Explore | `explore` | the atoms and action instances that the relaxed task reaches |
//! | Instantiate | `instantiate`, `conditions`, `numbers` | a propositional task, with no static atoms |
//! | Find mutexes | `invariants`, `mutexes` | groups guessed on the schemas, proved on that task |
//! | Fold | `triggers` | operators that keep watch over trajectory constraints |
//! | Prune | `simplify`, `reach`, `relevance` | only what can happen and can matter |
//! | Encode | `variables`, `costs`, `encode` | finite-domain variables and whole costs |

mod assumptions;
mod blocks;
mod conditions;
mod costs;
mod encode;
mod explore;
mod instances;
mod instantiate;
mod invariants;
mod mutexes;
mod numbers;
mod origins;
pub mod query;
mod reach;
mod relevance;
mod simplify;
mod triggers;
mod variables;
mod write;

use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_pddl::{ActionId, Model, Number, Span};
use shakey_task::{Cost, Lists, PathCost, Query, Task};

use assumptions::Assumptions;
pub use assumptions::NeedsRegrounding;
use blocks::{Blocks, Literal};
use conditions::Conditions;
use costs::{Amounts, Scale};
use encode::Encoding;
use explore::EffectRules;
use mutexes::Groups;
pub use origins::{Meaning, Origins, number_text, sum_text};
use query::{Database, Kind, Program, Schema};
use variables::{Usage, Variable};
pub use write::WriteError;

/// The most instances of actions and rules that grounding accepts.
pub const MAX_INSTANCES: usize = 10_000_000;

/// The most ground atoms that grounding accepts.
pub const MAX_ATOMS: usize = 20_000_000;

/// The most counted work that finding the instances may take.
pub const MAX_JOIN_WORK: Work = 1_000 * MILLISECOND;

/// The most that the ground conditions and effects may take up, in words of four bytes.
pub const MAX_SIZE: usize = 250_000_000;

/// How much of the model a grounding keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// Only what can matter for this goal, in as few variables as possible.
    OneShot,
    /// All that can happen from this state, whatever the goal: see [`Grounding::query`].
    Reusable,
    /// Every action and every changeable atom that the relaxed task reaches, useful or not. Each
    /// atom has a variable of its own.
    Literal,
}

/// Why there is no ground task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum GroundError {
    #[error(transparent)]
    Stopped(#[from] Stop),
    /// One of the `MAX_` limits was passed, mostly through this action.
    #[error("the action has too many instances to ground")]
    Explodes { action: ActionId },
    /// The same, through the rule or the goal at this place.
    #[error("the formula has too many instances to ground")]
    FormulaExplodes { span: Span },
    /// A cost of this action comes out negative, or too large to add up.
    #[error("the action has a cost that is negative or too large")]
    CostOutOfRange { action: ActionId },
    /// A constant in the action, rule or goal at this place is too large to represent.
    #[error("a number comes out too large")]
    NumberOutOfRange { span: Span },
}

/// A ground task with its way back to the model.
#[derive(Clone, Debug)]
pub struct Grounding {
    /// Its operators are in the order of their actions, then of their arguments' ids.
    pub task: Task,
    /// The problem's start and goal, with no bound.
    pub query: Query,
    pub origins: Origins,
    scale: Scale,
    goal_is_reachable: bool,
    assumptions: Option<Assumptions>,
}

/// Grounds `model`. The result depends on nothing but the model and the scope.
pub fn ground(model: &Model, scope: Scope, budget: &mut Budget) -> Result<Grounding, GroundError> {
    ground_with_triggers(model, model.actions.next_idx(), scope, budget)
}

/// As [`ground`], but the actions from `first` on are *triggers*. One of those fires by itself in
/// every state that meets its precondition or, if it has no effect, forbids such states.
pub fn ground_with_triggers(
    model: &Model,
    first: ActionId,
    scope: Scope,
    budget: &mut Budget,
) -> Result<Grounding, GroundError> {
    let mut program = Program::new(model, scope, budget)?;
    let effect_rules = EffectRules::new(&mut program);
    let mut database = Database::new(&program, model, budget)?;
    let instances = explore::explore(&mut database, &effect_rules, budget)?;

    let mut amounts = Amounts::new(model);
    let mut blocks =
        instantiate::instantiate(model, &mut database, &instances, &mut amounts, scope, budget)?;
    let guesses = invariants::guess_groups(&database, &instances, budget)?;
    let mut groups = Groups::prove(guesses, &blocks, budget)?;
    if let Some(trigger) = model.actions.get(first) {
        let mut conditions = Conditions::new(&mut database, scope);
        conditions.task = blocks;
        let fold = |budget: &mut Budget| {
            triggers::fold(&mut conditions, (model, first), &instances, &groups, budget)
        };
        let explodes = GroundError::FormulaExplodes { span: trigger.span };
        budget.attempt(Work::MAX, fold)?.ok_or(explodes)?;
        blocks = conditions.task;
        groups = Groups::new(groups.members, groups.exactly_one, &blocks);
    }
    let mut reached = None;
    let mut variables = match scope {
        Scope::OneShot => keep_least(&mut blocks, &groups, &database, budget)?,
        Scope::Reusable => {
            keep_changing(&mut blocks, &groups, &database, reached.insert(Vec::new()), budget)?
        }
        Scope::Literal => keep_all(&mut blocks, &database, budget)?,
    };

    let mut kept = blocks.numbers.keep(&blocks, budget)?;
    variables::insert_comparisons(&mut variables, &kept.comparisons);

    let scale = Scale::new(model, &amounts, &blocks, budget)?;
    let encoding = Encoding::new(&blocks, &variables, &database);
    let (operators, numbers) = encoding.operators(&mut kept, &scale, scope, budget)?;
    let (axioms, mutex_groups) = (encoding.axioms(budget)?, encoding.mutex_groups(&groups));
    let goal_is_reachable = blocks.goal().alive;
    let actions = instances.into_iter().take(model.actions.len());
    let origins = Origins::new(model, &database, &blocks, &variables, &kept, actions, numbers);
    // The fluents' initial values are part of the task.
    let reached = reached.filter(|_| !model.functions.iter().any(|function| function.is_fluent));
    let assumptions =
        reached.map(|reached| Assumptions::new(model, database, &encoding, &reached, groups));
    let task = Task {
        variables: encoding.variables,
        operators,
        axioms,
        mutex_groups,
        numeric: kept.numeric,
    };
    Ok(Grounding { task, query: encoding.query, origins, scale, goal_is_reachable, assumptions })
}

fn keep_least(
    blocks: &mut Blocks,
    groups: &Groups,
    database: &Database,
    budget: &mut Budget,
) -> Result<Vec<Variable>, Stop> {
    let blindly_deleted = &simplify::simplify(blocks, groups, budget)?;
    let reached = &reach::reach(blocks, budget)?;
    let needed = relevance::keep_relevant(blocks, reached, budget)?;
    let is_read = |atom| [false, true].iter().any(|&sign| needed[Literal::new(atom, sign).index()]);
    let kept = &blocks.atoms().map(is_read).collect::<Vec<_>>();
    Ok(variables::choose(blocks, groups, &Usage { kept, reached, blindly_deleted }, database))
}

fn keep_changing(
    blocks: &mut Blocks,
    groups: &Groups,
    database: &Database,
    reached: &mut Vec<bool>,
    budget: &mut Budget,
) -> Result<Vec<Variable>, Stop> {
    let blindly_deleted = &simplify::simplify(blocks, groups, budget)?;
    *reached = reach::reach(blocks, budget)?;
    let changes =
        |atom| [false, true].iter().all(|&sign| reached[Literal::new(atom, sign).index()]);
    let kept = &blocks.atoms().map(changes).collect::<Vec<_>>();
    Ok(variables::choose(blocks, groups, &Usage { kept, reached, blindly_deleted }, database))
}

fn keep_all(
    blocks: &mut Blocks,
    database: &Database,
    budget: &mut Budget,
) -> Result<Vec<Variable>, Stop> {
    let groups = &Groups::new(Lists::default(), Vec::new(), blocks);
    let blindly_deleted = &simplify::simplify(blocks, groups, budget)?;
    let reached = &reach::reach(blocks, budget)?;
    let statics = database.initial(Kind::Static).end;
    let can_hold = |atom| atom >= statics && reached[Literal::new(atom, true).index()];
    let kept = &blocks.atoms().map(can_hold).collect::<Vec<_>>();
    Ok(variables::choose(blocks, groups, &Usage { kept, reached, blindly_deleted }, database))
}

impl Grounding {
    /// False if grounding alone has proved that there is no plan: the relaxed task does not reach
    /// the goal or, except with [`Scope::Literal`], two of its atoms are mutex.
    pub fn goal_is_reachable(&self) -> bool {
        self.goal_is_reachable
    }

    /// False if the costs did not fit a [`Cost`] at any scale, and were rounded down.
    pub fn costs_are_exact(&self) -> bool {
        self.scale.exact
    }

    /// The bound for [`Query::bound`] that admits the plans whose metric is below `bound`. With
    /// rounded costs, it may admit others too.
    pub fn bound(&self, bound: Number) -> PathCost {
        self.scale.bound(bound)
    }

    /// The metric's value after a plan of this scaled cost, unless it is too large to represent.
    /// With rounded costs, the true value may be higher.
    pub fn value(&self, cost: PathCost) -> Option<Number> {
        self.scale.value(cost)
    }

    /// A scaled cost in the metric's own units, for display.
    pub fn amount(&self, cost: Cost) -> f64 {
        self.scale.amount(cost)
    }
}

impl GroundError {
    fn explodes(schema: &Schema) -> Self {
        let formula = Self::FormulaExplodes { span: schema.span };
        schema.action.map_or(formula, |action| Self::Explodes { action })
    }
}
