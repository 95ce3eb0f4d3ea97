//! Heuristics that the caller writes.

use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use shakey_budget::Work;
use shakey_ground::Grounding;
use shakey_heuristics::{Estimate, Evaluator, Heuristic};
use shakey_search::eager::Guide;
use shakey_search::{Answer, Instance};
use shakey_task::{Cost, FactId, Layout, State};

use super::options::Method;
use crate::{Budget, Model};

/// The work charged for one call of the caller's function.
const CALL: Work = 10_000;

/// A function from a state to the cost of reaching the goal from it.
///
/// It only orders the search. However wrong it is, every plan is valid, and none is lost or called
/// optimal. It may be called from several threads at once.
///
/// ```
/// use shakey::{Budget, Outcome, OwnHeuristic, Problem, SolveOptions};
///
/// let budget = &mut Budget::default();
/// # std::env::set_current_dir("../..").unwrap();
/// let problem = Problem::load("pddl/delivery/domain.pddl", "pddl/delivery/problem.pddl", budget)?;
/// let undelivered = OwnHeuristic::new(|state| {
///     let goals = ["(stored red hall)", "(stored blue lab)"];
///     goals.iter().filter(|goal| !state.holds(goal)).count() as f64
/// });
/// let options = SolveOptions { own_heuristic: Some(undelivered), ..SolveOptions::default() };
/// assert!(matches!(problem.solve(&options, budget, &mut |_| {})?.outcome, Outcome::Solved(_)));
/// # Ok::<(), shakey::Error>(())
/// ```
#[derive(Clone)]
pub struct OwnHeuristic(Arc<dyn Fn(&StateView) -> f64 + Send + Sync>);

/// A state, as an [`OwnHeuristic`] sees it. Facts are in lower case, with single spaces.
pub struct StateView<'a> {
    table: &'a Table<'a>,
    state: &'a State,
}

struct Table<'a> {
    own: &'a OwnHeuristic,
    layout: &'a Layout,
    changeable: Vec<(String, FactId)>,
    /// Static atoms have no fact.
    facts: FxHashMap<String, Option<FactId>>,
    /// The metric's amount for a scaled cost of 1.
    unit: f64,
}

impl OwnHeuristic {
    /// `estimate` counts in the metric's units, and is rounded to the precision of the action costs.
    pub fn new(estimate: impl Fn(&StateView) -> f64 + Send + Sync + 'static) -> Self {
        Self(Arc::new(estimate))
    }

    pub(super) fn search(
        &self,
        method: Method,
        model: &Model,
        grounding: &Grounding,
        instance: &Instance,
        budget: &mut Budget,
    ) -> Answer {
        let (mut changeable, mut facts) = (Vec::new(), FxHashMap::default());
        for (predicate, tuples) in model.predicates.iter().zip(&model.init) {
            for arguments in tuples.iter() {
                budget.tick(200)?;
                facts.insert(model.ground_text(&predicate.name, arguments), None);
            }
        }
        let all = (0..grounding.task.variables.fact_count()).map(FactId::new);
        for fact in all.filter(|&fact| grounding.origins.atom(fact).is_some()) {
            budget.tick(300)?;
            let name = grounding.origins.fact_name(model, fact);
            facts.insert(name.clone(), Some(fact));
            changeable.push((name, fact));
        }
        let (layout, unit) = (&instance.space.layout, grounding.amount(1));
        let table = Table { own: self, layout, changeable, facts, unit };
        method.guided(instance, Guide::Heuristic(&table), budget)
    }
}

impl fmt::Debug for OwnHeuristic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("OwnHeuristic")
    }
}

impl StateView<'_> {
    /// Whether a fact such as `(on a b)` is true. It may be static or derived.
    pub fn holds(&self, fact: &str) -> bool {
        let holds = |fact| self.table.layout.holds(self.state, fact);
        self.table.facts.get(fact).is_some_and(|fact| fact.is_none_or(holds))
    }

    /// The true facts, except the static ones.
    pub fn facts(&self) -> impl Iterator<Item = &str> {
        let changeable = self.table.changeable.iter();
        changeable
            .filter(|(_, fact)| self.table.layout.holds(self.state, *fact))
            .map(|(name, _)| &**name)
    }
}

impl Heuristic for Table<'_> {
    fn is_admissible(&self) -> bool {
        false
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        Box::new(self)
    }
}

impl Evaluator for &Table<'_> {
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate {
        *work += CALL;
        let amount = (self.own.0)(&StateView { table: self, state });
        // The cast saturates, so infinity puts a state last without ruling it out.
        Estimate::Finite((amount / self.unit).round() as Cost)
    }
}
