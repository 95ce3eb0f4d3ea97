//! A policy of last resort, which takes the applicable action of the kind that plans favour most.
//!
//! Where the world keeps interrupting, as in a queue, no number of plans covers the runs. Reacting
//! in the manner of the plans may still do well, and trials show whether it does.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use shakey_pddl::ActionId;
use shakey_task::{FactId, OpId, State};

use super::setting::Setting;
use crate::{ActId, Rule};

/// With more actions, a rule for each is too many.
const MOST_RULES: usize = 20_000;

/// For each schema, how often a plan took it, and how often one could have.
#[derive(Default)]
pub struct Habits(FxHashMap<Option<ActionId>, (u32, u32)>);

impl Habits {
    pub fn observe(&mut self, setting: &Setting, state: &State, taken: OpId) {
        let schema = |action| schema(setting, action);
        let mut ops = Vec::new();
        for offered in setting.task.applicable(setting.space, state, &mut ops).map(schema).unique()
        {
            self.0.entry(offered).or_default().1 += 1;
        }
        self.0.entry(schema(setting.task.action(taken))).or_default().0 += 1;
    }

    /// One for each action whose precondition can be written as literals.
    pub fn rules(&self, setting: &Setting) -> Vec<Rule> {
        let (task, variables) = (setting.task, &setting.task.task.variables);
        let is_basic = |fact: &FactId| !variables.is_derived(*fact);
        let is_plain = |&action: &ActId| task.precondition(action).iter().all(is_basic);
        let reluctance = |&action: &ActId| {
            let (taken, offered) =
                self.0.get(&schema(setting, action)).copied().unwrap_or_default();
            1000 * u64::from(offered - taken + 1) / u64::from(offered + 1)
        };
        let actions = task.actions().filter(is_plain).sorted_by_cached_key(reluctance);
        // Once a goal that nothing achieves is lost, there is no point in going on.
        let operators = &task.task.operators;
        let achieved: FxHashSet<_> =
            operators.ids().flat_map(|op| operators.possible_effects(op)).collect();
        let goals = task.query.goal.iter().copied();
        let vital = goals.filter(|fact| is_basic(fact) && !achieved.contains(fact)).collect_vec();
        let rule = |action| {
            let facts = task.precondition(action).iter().merge(&vital).dedup();
            Rule { when: facts.copied().collect(), action }
        };
        actions.take(MOST_RULES).map(rule).collect()
    }
}

fn schema(setting: &Setting, action: ActId) -> Option<ActionId> {
    setting.task.step(action).map(|step| step.action)
}
