//! Online replanning in the determinisation, as in FF-Replan (Yoon, Fern and Givan 2007).
//!
//! It follows a plan for as long as that can work, and plans again when it cannot. It knows nothing
//! of probabilities, and so walks into any dead end that lies beside the shortest way.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::{ObjectId, PredicateId, Step};
use shakey_task::FactId;

use super::library::Library;
use super::planner::Planner;
use super::setting::Setting;

pub struct Replanner<'a> {
    setting: &'a Setting<'a>,
    library: Library<'a>,
    planner: Planner<'a>,
    facts: FxHashMap<(PredicateId, &'a [ObjectId]), FactId>,
    /// For one plan. Not every dead end can be proved one in a reasonable time.
    effort: Work,
}

impl<'a> Replanner<'a> {
    /// Makes the first plan, however long that takes.
    pub fn new(setting: &'a Setting, budget: &mut Budget) -> Result<Self, Stop> {
        let (variables, mut facts) = (&setting.task.task.variables, FxHashMap::default());
        for fact in variables.basic().flat_map(|var| variables.facts(var)) {
            let atoms = setting.task.literals(&[fact]).into_iter().filter(|it| it.positive);
            facts.extend(atoms.map(|atom| ((atom.predicate, atom.arguments), fact)));
        }
        let (mut library, mut planner) = (Library::new(setting), Planner::new(setting));
        let effort = library.begin(&mut planner, budget)?.unwrap_or_default();
        Ok(Self { setting, library, planner, facts, effort })
    }

    /// The next step in the reachable state where just `atoms` hold, which must be no goal.
    pub fn step<'s>(
        &mut self,
        atoms: impl Iterator<Item = (PredicateId, &'s [ObjectId])>,
        budget: &mut Budget,
    ) -> Result<Option<Step>, Stop> {
        let Setting { task, space, .. } = self.setting;
        let facts = atoms.filter_map(|atom| self.facts.get(&atom).copied());
        let state = space.state(&facts.collect::<Vec<_>>());
        let advice = self.library.advise(&state, &mut self.planner, self.effort, budget)?;
        Ok(advice.and_then(|it| task.step(task.action(it.lucky))))
    }
}
