//! Turns a table of states and actions into a short list of rules, as one learns a decision list
//! (Rivest 1987). The rules give each state of the table exactly its own action.

use fixedbitset::FixedBitSet;
use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{FactId, State, VarId};

use super::setting::Setting;
use crate::{ActId, Rule};

/// How many states of each kind are looked at to choose a fact.
const SAMPLE: usize = 48;

/// The states must differ. Earlier ones get earlier rules, and those without an action get none.
pub fn summarise(
    setting: &Setting,
    examples: &[(State, Option<ActId>)],
    budget: &mut Budget,
) -> Result<Vec<Rule>, Stop> {
    let table = Table::new(setting, examples, budget)?;
    let mut uncovered: FixedBitSet = (0..examples.len()).collect();
    let mut rules = Vec::new();
    for (example, (state, action)) in examples.iter().enumerate() {
        let Some(action) = action.filter(|_| uncovered[example]) else { continue };
        let mut when =
            setting.regression.support(setting.task.precondition(action).to_vec(), state);
        let mut matched = uncovered.clone();
        when.iter().for_each(|fact| matched.intersect_with(&table.columns[fact.index()]));
        budget.tick((1 + when.len() as Work) * table.column_work())?;
        while let Some(fact) = table.best_test(example, &matched, budget)? {
            when.push(fact);
            matched.intersect_with(&table.columns[fact.index()]);
        }
        uncovered.difference_with(&matched);
        when.sort_unstable();
        rules.push(Rule { when, action });
    }
    Ok(rules)
}

struct Table<'a> {
    setting: &'a Setting<'a>,
    examples: &'a [(State, Option<ActId>)],
    /// Those that are not derived.
    variables: Vec<VarId>,
    /// For each fact, the examples in which it holds.
    columns: Vec<FixedBitSet>,
}

impl<'a> Table<'a> {
    fn new(
        setting: &'a Setting,
        examples: &'a [(State, Option<ActId>)],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let all = &setting.task.task.variables;
        let variables = all.basic().collect_vec();
        budget.reserve(all.fact_count() * examples.len() / 8)?;
        let mut columns = vec![FixedBitSet::with_capacity(examples.len()); all.fact_count()];
        for (example, (state, _)) in examples.iter().enumerate() {
            budget.tick(5 * variables.len() as Work)?;
            for &var in &variables {
                columns[setting.space.layout.fact(state, var).index()].insert(example);
            }
        }
        Ok(Self { setting, examples, variables, columns })
    }

    /// The fact of `example` that best parts the `matched` states that share its action from those
    /// that do not; `None` if all do.
    fn best_test(
        &self,
        example: usize,
        matched: &FixedBitSet,
        budget: &mut Budget,
    ) -> Result<Option<FactId>, Stop> {
        let (state, action) = &self.examples[example];
        let sample = |agrees: bool| {
            let fits = |&other: &usize| (self.examples[other].1 == *action) == agrees;
            matched.ones().filter(fits).take(SAMPLE).collect_vec()
        };
        let (friends, foes) = (sample(true), sample(false));
        let looked_at = (friends.len() + foes.len()) * self.variables.len();
        budget.tick(4 * self.column_work() + 2 * looked_at as Work)?;
        let merit = |fact: &FactId| {
            let holding = |some: &[usize]| {
                some.iter().filter(|&&other| self.columns[fact.index()].contains(other)).count()
            };
            (foes.len() - holding(&foes)) * holding(&friends)
        };
        let facts = self.variables.iter().map(|&var| self.setting.space.layout.fact(state, var));
        Ok(facts.filter(|_| !foes.is_empty()).max_by_key(merit))
    }

    fn column_work(&self) -> Work {
        50 + self.examples.len() as Work / 64
    }
}
