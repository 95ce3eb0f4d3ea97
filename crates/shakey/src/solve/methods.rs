//! Puts engines and heuristics together.

use shakey_budget::{Entrant, MILLISECOND, Work};
use shakey_heuristics::landmarks::Landmarks;
use shakey_heuristics::relaxation::{LmCut, Measure, Relaxation, Relaxed};
use shakey_heuristics::{Blind, Costs, GoalCount, h2};
use shakey_search::eager::{self, Guide, Order, Pruning};
use shakey_search::forward::Stack;
use shakey_search::lazy::Lazy;
use shakey_search::pruning::{Stubborn, Symmetries};
use shakey_search::{Answer, Instance, bfws, ehc, idastar, optimal};
use shakey_task::Space;
use shakey_textbook::{deepening, forward};

use super::options::Method;
use crate::{Budget, Heuristic, Search, Stop};

impl Method {
    pub(super) fn run(self, instance: &Instance, budget: &mut Budget) -> Answer {
        let space = instance.space;
        match (self.search, self.heuristic) {
            (Search::DepthFirst, _) => forward::search(instance, Stack::default(), false, budget),
            (Search::Deepening, _) => deepening::search(instance, budget),
            (Search::Symbolic, _) => {
                shakey_symbolic::search(space, &instance.query(), None, budget)
            }
            (Search::Width, _) => {
                let (landmarks, relaxation) = landmarks(instance, budget)?;
                bfws::search(instance, &relaxation, &landmarks, budget)
            }
            (Search::Lama, _) => {
                let (landmarks, relaxation) = landmarks(instance, budget)?;
                let ff = Relaxed(&relaxation, Measure::Ff);
                Lazy { heuristic: Some(&ff), landmarks: Some(&landmarks), ..Lazy::default() }
                    .search(instance, budget)
            }
            (Search::AStar, Heuristic::Scp) => {
                optimal::search(instance, Order::Weighted(1), Pruning::default(), budget)
            }
            (_, heuristic) => heuristic
                .build(instance, budget, |guide, budget| self.guided(instance, guide, budget)),
        }
    }

    pub(super) fn guided(self, instance: &Instance, guide: Guide, budget: &mut Budget) -> Answer {
        let mut eager = |order| eager::search(instance, order, guide, Pruning::default(), budget);
        match (self.search, guide) {
            (Search::BreadthFirst, _) => eager(Order::BreadthFirst),
            (Search::AStar, _) => eager(Order::Weighted(1)),
            (Search::WeightedAStar, _) => eager(Order::Weighted(self.weight)),
            (Search::Greedy, _) => eager(Order::Greedy),
            (Search::IdaStar, Guide::Heuristic(heuristic)) => {
                idastar::search(instance, heuristic, budget)
            }
            (Search::HillClimbing, Guide::Heuristic(heuristic)) => {
                ehc::search(instance, heuristic, budget)
            }
            (_, Guide::Heuristic(heuristic)) => {
                Lazy { heuristic: Some(heuristic), ..Lazy::default() }.search(instance, budget)
            }
            (_, Guide::Landmarks(landmarks)) => {
                Lazy { landmarks: Some(landmarks), ..Lazy::default() }.search(instance, budget)
            }
        }
    }
}

impl Heuristic {
    /// Builds the heuristic for `instance`, and lends it to `job`.
    pub(crate) fn build<T>(
        self,
        instance: &Instance,
        budget: &mut Budget,
        job: impl FnOnce(Guide, &mut Budget) -> Result<T, Stop>,
    ) -> Result<T, Stop> {
        let Instance { space, goal, .. } = instance;
        let relaxation =
            |budget: &mut Budget| Relaxation::compact(space, goal, Costs::Real, budget);
        match self {
            Self::Blind => job(Guide::Heuristic(&Blind::new(space, goal)), budget),
            Self::GoalCount => {
                job(Guide::Heuristic(&GoalCount { layout: &space.layout, goal }), budget)
            }
            Self::Max => {
                job(Guide::Heuristic(&Relaxed(&relaxation(budget)?, Measure::Max)), budget)
            }
            Self::Add => {
                job(Guide::Heuristic(&Relaxed(&relaxation(budget)?, Measure::Add)), budget)
            }
            Self::Ff => job(Guide::Heuristic(&Relaxed(&relaxation(budget)?, Measure::Ff)), budget),
            Self::Landmarks => job(Guide::Landmarks(&landmarks(instance, budget)?.0), budget),
            Self::LmCut => job(Guide::Heuristic(&LmCut::new(space, goal, budget)?), budget),
            Self::Scp => job(
                Guide::Heuristic(optimal::scp_from_walks(instance, budget)?.heuristic()),
                budget,
            ),
        }
    }
}

fn landmarks(instance: &Instance, budget: &mut Budget) -> Result<(Landmarks, Relaxation), Stop> {
    Landmarks::with_relaxation(instance.space, &instance.start, instance.goal, Costs::Unit, budget)
}

/// The default search for a cheapest plan.
pub(super) fn cheapest(instance: &Instance, budget: &mut Budget) -> Answer {
    let Instance { space, goal, .. } = instance;
    let explicit = |instance: &Instance, pruning: Pruning, budget: &mut Budget| {
        optimal::search(instance, Order::Weighted(1), pruning, budget)
    };
    // An easy task is solved in less time than its analysis would take.
    let size = space.ops.len() as Work;
    if let Some(answer) = budget.attempt(2 * MILLISECOND + 200 * size, |budget| {
        explicit(instance, Pruning::default(), budget)
    })? {
        return Ok(answer);
    }

    let query = instance.query();
    let analysis = h2::analyse(space, &query, 700 * MILLISECOND, budget)?;
    let ops = analysis.as_ref().map(|it| &it.ops).filter(|ops| ops.len() < space.ops.len());
    let pruned = ops.map(|ops| Space::restricted(space.task, ops.clone(), budget)).transpose()?;
    let space = pruned.as_ref().unwrap_or(space);
    let instance = &instance.within(space);
    let symmetries = Symmetries::find(space, goal, 200 * MILLISECOND, budget)?;
    let stubborn = Stubborn::new(space, goal, budget)?;
    let pruning = Pruning { symmetries: symmetries.as_ref(), stubborn: stubborn.as_ref() };
    let astar = |guide: Guide, budget: &mut Budget| {
        eager::search(instance, Order::Weighted(1), guide, pruning, budget).map(Some)
    };
    let cuts =
        |budget: &mut Budget| astar(Guide::Heuristic(&LmCut::new(space, goal, budget)?), budget);
    let symbolic = |budget: &mut Budget| {
        shakey_symbolic::search(space, &query, analysis.as_ref(), budget).map(Some)
    };
    let mut entrants = vec![Entrant::new(|budget| explicit(instance, pruning, budget).map(Some))];
    if shakey_symbolic::supports(space.task).is_ok() {
        entrants.push(Entrant::new(symbolic).expendable());
    } else if !space.task.numeric.is_empty() {
        // Of the admissible heuristics, only h^max counts how often a step must be repeated.
        entrants.push(
            Entrant::new(|budget| Heuristic::Max.build(instance, budget, astar)).expendable(),
        );
    }
    entrants.push(Entrant::new(cuts).handicap(3).expendable());
    Ok(budget.race(entrants)?.expect("one member never retires"))
}
