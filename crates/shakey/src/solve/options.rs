//! What to ask of [`Problem::solve`](crate::Problem::solve).

use std::time::Duration;

use crate::named::named;
use crate::{Error, Number, OwnHeuristic};

/// The default asks for a good plan, as fast as possible.
#[derive(Clone, Debug, Default)]
pub struct SolveOptions {
    /// Find a cheapest plan, and prove it so.
    pub optimal: bool,
    /// Keep improving the plan until a limit, cancellation or a proof of optimality.
    pub anytime: bool,
    /// Find up to this many plans: the cheapest with `optimal`, and otherwise ones that differ in
    /// more than their order.
    pub plans: Option<usize>,
    /// Accept only plans whose metric is better than this: lower, or higher if it is maximised.
    pub bound: Option<Number>,
    /// Run exactly this algorithm, with no portfolio and no extra pruning.
    pub search: Option<Search>,
    /// Guide the search by this. Without `search`, it implies A* if `optimal` is set, and lazy
    /// greedy search otherwise.
    pub heuristic: Option<Heuristic>,
    /// Guide the search by a function of your own, in place of `heuristic`.
    pub own_heuristic: Option<OwnHeuristic>,
    /// Report [`Event::Progress`](crate::Event::Progress) this often, from another thread.
    pub progress: Option<Duration>,
    /// The weight of the estimate in [`Search::WeightedAStar`]; 3 by default.
    pub weight: Option<u32>,
    /// Report up to this many steps of the search as [`Event::Step`](crate::Event::Step). That
    /// never changes the result. See [`Self::can_trace`].
    pub trace: usize,
}

named! {
    /// A search algorithm.
    Search, "search", {
        /// Breadth-first search, which finds a shortest plan.
        BreadthFirst = "bfs",
        /// Depth-first search.
        DepthFirst = "dfs",
        /// Iterative deepening, which finds a shortest plan in little memory.
        Deepening = "ids",
        /// A*; with LM-cut by default.
        AStar = "astar",
        /// Iterative-deepening A*, for tight memory; with LM-cut by default.
        IdaStar = "idastar",
        /// Weighted A*.
        WeightedAStar = "wastar",
        /// Greedy best-first search.
        Greedy = "gbfs",
        /// Greedy search with deferred evaluation and preferred operators.
        LazyGreedy = "lazy-gbfs",
        /// Enforced hill-climbing, which may give up.
        HillClimbing = "ehc",
        /// Best-first width search.
        Width = "bfws",
        /// Lazy search that alternates between h^FF and landmarks.
        Lama = "lama",
        /// Search without grounding.
        Lifted = "lifted",
        /// Bidirectional search over sets of states, which finds a cheapest plan.
        Symbolic = "symbolic",
        /// Backward search from the goal, which finds a shortest plan.
        Regression = "regression",
        /// Means-ends analysis as STRIPS did it, which may give up.
        GoalStack = "goal-stack",
        /// Plan-space search, which also gives a partial order.
        PartialOrder = "partial-order",
    }
}

named! {
    /// An estimate of the cost to the goal.
    Heuristic, "heuristic", {
        /// The cheapest operator's cost, except in goal states. Admissible.
        Blind = "blind",
        /// The number of unmet goals.
        GoalCount = "goal-count",
        /// The dearest chain of actions when deletes are ignored. Admissible.
        Max = "hmax",
        /// The sum of the goals' costs when deletes are ignored.
        Add = "hadd",
        /// The cost of a plan that ignores deletes.
        Ff = "ff",
        /// The number of landmarks still to reach.
        Landmarks = "landmarks",
        /// The landmark-cut heuristic. Admissible.
        LmCut = "lmcut",
        /// Saturated cost partitioning over abstractions. Admissible.
        Scp = "scp",
    }
}

impl Heuristic {
    fn is_admissible(self) -> bool {
        matches!(self, Self::Blind | Self::Max | Self::LmCut | Self::Scp)
    }
}

/// One algorithm with all its choices made.
#[derive(Clone, Copy, Debug)]
pub(super) struct Method {
    pub(super) search: Search,
    pub(super) heuristic: Heuristic,
    pub(super) weight: u32,
}

impl Method {
    /// Whether its plans are cheapest ones, on a task whose actions all cost the same or not.
    pub(super) fn is_optimal(self, has_uniform_costs: bool) -> bool {
        match self.search {
            Search::AStar | Search::IdaStar => self.heuristic.is_admissible(),
            Search::WeightedAStar => self.heuristic.is_admissible() && self.weight == 1,
            Search::BreadthFirst | Search::Deepening | Search::Regression => has_uniform_costs,
            search => search == Search::Symbolic,
        }
    }
}

impl SolveOptions {
    /// Whether the options name one search that has steps to show.
    pub fn can_trace(&self) -> bool {
        !matches!(self.search, Some(Search::Lifted | Search::Symbolic))
            && (self.search.is_some() || self.heuristic.is_some() || self.own_heuristic.is_some())
    }

    /// Whether the task must keep what no goal needs. The second cheapest plan may well use it.
    pub(super) fn needs_every_atom(&self) -> bool {
        self.search.is_some_and(|search| search.needs_strips())
            || self.optimal && self.plans.is_some()
            || self.own_heuristic.is_some()
    }

    /// Whether they ask for one ground search that can be broken off and begun again unnoticed.
    pub(crate) fn suit_reuse(&self) -> bool {
        let is_single = !self.anytime && self.plans.is_none() && self.trace == 0;
        is_single && !self.needs_every_atom() && self.search != Some(Search::Lifted)
    }

    /// The method that the options name, or `None` for the portfolios.
    pub(super) fn method(&self) -> Result<Option<Method>, Error> {
        let refuse = |why: String| Err(Error::Options(why));
        if self.own_heuristic.is_some() {
            if self.heuristic.is_some() || self.optimal {
                return refuse(
                    "`own_heuristic` goes with neither `heuristic` nor `optimal`".into(),
                );
            }
            // It suits the same searches as any other that is not admissible.
            let heuristic = Some(Heuristic::GoalCount);
            return Self { own_heuristic: None, heuristic, ..self.clone() }.method();
        }
        let implied = if self.optimal { Search::AStar } else { Search::LazyGreedy };
        let search = self.search.or(self.heuristic.map(|_| implied));
        if self.anytime && (self.optimal || self.plans.is_some()) {
            return refuse("`anytime` goes with neither `optimal` nor `plans`: it ends by itself with a cheapest plan".into());
        }
        if self.plans.is_some_and(|count| count == 0 || search.is_some()) {
            return refuse(
                "`plans` must be at least 1, and chooses its own search and heuristic".into(),
            );
        }
        if self.weight.is_some_and(|weight| weight == 0 || search != Some(Search::WeightedAStar)) {
            return refuse(
                "`weight` must be at least 1, and goes only with the search `wastar`".into(),
            );
        }
        if self.trace > 0 && !self.can_trace() {
            return refuse(match search {
                Some(search) => format!("the search `{search}` has no trace"),
                None if self.plans.is_some() => "the search for `plans` has no trace".into(),
                None => "`trace` needs a `search`, such as `bfs`: the default runs several at once"
                    .into(),
            });
        }
        let Some(search) = search else { return Ok(None) };
        let heuristic = match (search, self.heuristic) {
            (
                Search::BreadthFirst
                | Search::DepthFirst
                | Search::Deepening
                | Search::Regression
                | Search::GoalStack
                | Search::PartialOrder
                | Search::Width
                | Search::Lama
                | Search::Lifted
                | Search::Symbolic,
                Some(_),
            ) => {
                return refuse(format!("the search `{search}` takes no heuristic"));
            }
            (Search::IdaStar | Search::HillClimbing, Some(Heuristic::Landmarks)) => {
                return refuse(format!(
                    "the search `{search}` cannot use `landmarks`, which depends on the path"
                ));
            }
            (_, Some(heuristic)) => heuristic,
            (Search::BreadthFirst, None) => Heuristic::Blind,
            (Search::AStar | Search::IdaStar, None) => Heuristic::LmCut,
            (_, None) => Heuristic::Ff,
        };
        let method = Method { search, heuristic, weight: self.weight.unwrap_or(3) };
        if self.optimal && search != Search::Lifted && !method.is_optimal(true) {
            let with =
                self.heuristic.map_or(String::new(), |heuristic| format!(" with `{heuristic}`"));
            return refuse(format!("the search `{search}`{with} cannot prove a plan optimal"));
        }
        Ok(Some(method))
    }
}
