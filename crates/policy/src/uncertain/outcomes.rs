//! Lists the outcomes of a ground action, by splitting on one coin after another.

use fixedbitset::FixedBitSet;
use index_vec::IndexVec;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Conditional, Cost, FactId, OpId, Task, VarId};

/// An operator is split into at most this many outcomes. Past that, it keeps its coins.
const MAX_OUTCOMES: usize = 256;

/// The same for its coins, as splitting takes time quadratic in their number.
const MAX_COINS: usize = 256;

/// What an outcome does, in the terms of [`shakey_task::Operators`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Change {
    pub effects: Vec<FactId>,
    pub conditional: Vec<(Vec<FactId>, FactId)>,
    pub cost: Cost,
    pub surcharges: Vec<(Vec<FactId>, Cost)>,
}

/// A change with its probability.
pub(super) type Outcome = (Change, f64);

pub(super) struct Resolver<'a> {
    pub task: &'a Task,
    /// For each variable that is a coin, the probability of its value 1.
    pub coins: &'a IndexVec<VarId, Option<f64>>,
    /// The variables whose values matter.
    pub kept: &'a FixedBitSet,
}

impl Resolver<'_> {
    /// The different outcomes of an action, likeliest first.
    pub(super) fn outcomes(
        &self,
        siblings: &[(OpId, f64)],
        budget: &mut Budget,
    ) -> Result<Vec<Outcome>, Stop> {
        let mut outcomes = Vec::new();
        for &(op, probability) in siblings {
            let whole = || (self.change(op), probability);
            outcomes.extend(self.split(whole(), budget)?.unwrap_or_else(|| vec![whole()]));
        }
        merge(&mut outcomes);
        outcomes.sort_by(|a, b| b.1.total_cmp(&a.1));
        Ok(outcomes)
    }

    /// The coins that `change` reads, in ascending order: those of outer choices come first.
    pub(super) fn coins(&self, change: &Change) -> Vec<VarId> {
        let conditions = change.conditional.iter().map(|(condition, _)| condition);
        let conditions = conditions.chain(change.surcharges.iter().map(|(condition, _)| condition));
        let read = conditions.flatten().map(|&fact| self.task.variables.var(fact));
        let mut coins: Vec<_> = read.filter(|&var| self.coins[var].is_some()).collect();
        coins.sort_unstable();
        coins.dedup();
        coins
    }

    fn change(&self, op: OpId) -> Change {
        let Task { variables, operators, .. } = self.task;
        let matters = |fact: &FactId| self.kept[variables.var(*fact).index()];
        let conditional = operators.conditional[op].iter().filter(|effect| matters(&effect.then));
        let mut written: Vec<_> = operators.possible_effects(op).collect();
        written.sort_unstable();
        // "Set it unless it is set" need not ask, and then regression need not tell the cases apart.
        let loosen = |effect: &Conditional<FactId>| {
            let mut condition = operators.condition(effect).to_vec();
            let values = variables.facts(variables.var(effect.then));
            if values.len() == 2 && condition.len() > 1 {
                let is_undone = |fact: &FactId| written.binary_search(fact).is_ok();
                let opposite = values.filter(|&it| it != effect.then).find(|it| !is_undone(it));
                condition.retain(|&fact| Some(fact) != opposite);
            }
            (condition, effect.then)
        };
        let surcharges = operators.surcharges[op].iter();
        Change {
            effects: operators.effects[op].iter().copied().filter(matters).collect(),
            conditional: conditional.map(loosen).collect(),
            cost: operators.costs[op],
            surcharges: surcharges.map(|c| (operators.condition(c).to_vec(), c.then)).collect(),
        }
    }

    /// The same as outcomes without coins, unless there are too many different ones.
    fn split(&self, whole: Outcome, budget: &mut Budget) -> Result<Option<Vec<Outcome>>, Stop> {
        let coins = self.coins(&whole.0);
        if coins.len() > MAX_COINS {
            return Ok(None);
        }
        let mut outcomes = vec![whole];
        for coin in coins {
            let heads = self.coins[coin].expect("a coin has a probability");
            for (change, probability) in std::mem::take(&mut outcomes) {
                budget
                    .tick(300 * (1 + change.conditional.len() + change.surcharges.len()) as Work)?;
                let [tails, head] =
                    [0, 1].map(|value| self.given(&change, self.task.variables.fact(coin, value)));
                match tails == head {
                    true => outcomes.push((head, probability)),
                    false => outcomes.extend([
                        (head, probability * heads),
                        (tails, probability * (1.0 - heads)),
                    ]),
                }
            }
            merge(&mut outcomes);
            if outcomes.len() > MAX_OUTCOMES {
                return Ok(None);
            }
        }
        Ok(Some(outcomes))
    }

    /// What `change` does where `fact` holds.
    fn given(&self, change: &Change, fact: FactId) -> Change {
        let var = |fact: FactId| self.task.variables.var(fact);
        let rest = |condition: &[FactId]| {
            let others = condition.iter().copied().filter(|&other| other != fact);
            others
                .map(|other| (var(other) != var(fact)).then_some(other))
                .collect::<Option<Vec<_>>>()
        };
        let mut given =
            Change { effects: change.effects.clone(), cost: change.cost, ..Change::default() };
        for (condition, then) in &change.conditional {
            match rest(condition) {
                // The last write to a variable wins.
                Some(condition) if condition.is_empty() => {
                    given.conditional.retain(|&(_, earlier)| var(earlier) != var(*then));
                    given.effects.retain(|&earlier| var(earlier) != var(*then));
                    given.effects.push(*then);
                }
                condition => given.conditional.extend(condition.map(|rest| (rest, *then))),
            }
        }
        given.effects.sort_unstable();
        for (condition, cost) in &change.surcharges {
            match rest(condition) {
                Some(condition) if condition.is_empty() => given.cost += cost,
                condition => given.surcharges.extend(condition.map(|rest| (rest, *cost))),
            }
        }
        given
    }
}

/// Adds up the probabilities of equal changes.
fn merge(outcomes: &mut Vec<Outcome>) {
    outcomes.sort_by(|a, b| a.0.cmp(&b.0));
    outcomes.dedup_by(|later, kept| {
        let is_same = later.0 == kept.0;
        kept.1 += if is_same { later.1 } else { 0.0 };
        is_same
    });
}
