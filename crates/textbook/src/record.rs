//! What the methods show of their work, in the model's own names.
//!
//! Facts and actions are PDDL text. A state lists the atoms that hold, apart from those that never
//! change. An argument that is still open looks like `?x`.

use serde::{Serialize, Serializer};

/// How many nodes an [`Excerpt`] lists at most.
pub const LISTED: usize = 20;

/// One step of a search.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum TraceStep {
    /// A forward search takes a state.
    Forward(Visit),
    /// Regression takes a subgoal.
    Backward(Visit),
    /// The search forgets its nodes, and numbers them from 0 again.
    Restart {
        /// The new limit on depth or cost, if the search has one.
        limit: Option<f64>,
    },
    /// The goal stack deals with its top entry.
    GoalStack(StackStep),
    /// Plan-space search takes a partial plan.
    PlanSpace(Refinement),
}

/// A node is taken from the frontier. Nodes are numbered from 0 as they are first met.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Visit {
    pub node: usize,
    pub parent: Option<usize>,
    /// The action between the parent and this node.
    pub action: Option<String>,
    /// The cost of the path to this node.
    pub cost: f64,
    pub estimate: Option<f64>,
    /// The state, or the subgoal.
    pub facts: Vec<String>,
    /// Whether the state meets the goal, or the initial state the subgoal.
    pub is_goal: bool,
    /// One for each applicable or relevant action. Empty where there is no `frontier`.
    pub successors: Vec<Successor>,
    /// The nodes that wait after this step, next first. `None` for the searches that show only
    /// the states that they take.
    pub frontier: Option<Excerpt>,
    /// The nodes taken so far, in order; the excerpt is of the latest.
    pub explored: Excerpt,
}

/// Where one action leads.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Successor {
    pub action: String,
    /// `None` if it was never a node.
    pub node: Option<usize>,
    pub fate: Fate,
    /// The state or subgoal, where it gets its number. Otherwise empty.
    pub facts: Vec<String>,
    pub estimate: Option<f64>,
}

/// What becomes of a successor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Fate {
    /// It joins the frontier.
    New,
    /// It is known, but joins the frontier again, by a better path.
    Better,
    /// It is known.
    Known,
    /// The heuristic proves that it leads to no goal.
    DeadEnd,
    /// It lies beyond the bound or the depth limit, or the search ended first.
    CutOff,
    /// No reachable state meets the subgoal.
    Inconsistent,
    /// An earlier subgoal asks for no more.
    Subsumed,
}

/// Up to [`LISTED`] nodes of a set.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Excerpt {
    pub nodes: Vec<usize>,
    pub total: usize,
}

/// The state and the goal stack, and what is done about the top entry.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StackStep {
    pub state: Vec<String>,
    /// Top first.
    pub stack: Vec<StackEntry>,
    /// What is done, as a sentence.
    pub decision: String,
    /// The actions executed before this step.
    pub plan: Vec<String>,
}

/// A goal, a conjunction of goals, or an action that waits for its preconditions.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct StackEntry {
    pub text: String,
    pub is_action: bool,
}

/// A partial plan, its chosen flaw, and the ways to resolve that.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Refinement {
    pub node: usize,
    pub parent: Option<usize>,
    pub plan: PartialOrder,
    /// The conditions without a causal link, each with its step; `None` is the goal.
    pub open: Vec<(String, Option<usize>)>,
    /// The flaw as a sentence, or `None` if the plan is a solution.
    pub flaw: Option<String>,
    pub resolvers: Vec<Resolver>,
}

/// One way to resolve a flaw, and the partial plan that results.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Resolver {
    pub text: String,
    pub node: usize,
    /// Its number of steps plus the estimate of those to come. The lowest is taken next.
    pub rank: u64,
}

/// Steps that may run in any order that respects `orderings`. Other fields index into `steps`,
/// from 0; sentences and text count the steps from 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PartialOrder {
    pub steps: Vec<String>,
    /// The first of each pair comes before the second. No pair follows from the others.
    pub orderings: Vec<(usize, usize)>,
    pub links: Vec<CausalLink>,
    /// The steps, each as early as it can be. Those of one stage may run in parallel.
    pub stages: Vec<Vec<usize>>,
}

/// One step achieves a fact for another, and nothing between them may undo it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct CausalLink {
    /// `None` is the initial state.
    pub from: Option<usize>,
    pub fact: String,
    /// `None` is the goal.
    pub to: Option<usize>,
}

/// The figures of a state space, or of the part that was mapped.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Census {
    pub states: usize,
    /// Pairs of a state and an applicable action.
    pub transitions: usize,
    pub goal_states: usize,
    /// States from which no goal state can be reached. In a part, those proved so.
    pub dead_ends: usize,
    /// `None` if there is no plan, or the map is not complete.
    #[serde(skip)]
    pub optimal_cost: Option<shakey_pddl::Number>,
    /// `None` if the map is not complete.
    pub optimal_plans: Option<PlanCount>,
    pub complete: bool,
}

/// A number of plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlanCount {
    Exactly(u128),
    /// Finite, but too large to count.
    Vast,
    /// A cycle of free actions lies on a cheapest plan.
    Infinite,
}

impl std::fmt::Display for PlanCount {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Exactly(count) => count.fmt(f),
            Self::Vast => f.write_str("more than 10^38"),
            Self::Infinite => f.write_str("infinitely many"),
        }
    }
}

impl Serialize for PlanCount {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Exactly(count) => count.serialize(serializer),
            words => serializer.collect_str(words),
        }
    }
}

/// One state of a mapped space. States are numbered breadth first, from 0 for the initial one.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MappedState {
    pub node: usize,
    pub facts: Vec<String>,
    pub is_goal: bool,
    pub is_dead_end: bool,
    /// Whether some cheapest plan passes through it.
    pub is_optimal: bool,
    pub transitions: Vec<MappedTransition>,
}

/// An action that applies in a [`MappedState`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct MappedTransition {
    pub action: String,
    pub to: usize,
    /// Whether some cheapest plan takes it.
    pub is_optimal: bool,
}
