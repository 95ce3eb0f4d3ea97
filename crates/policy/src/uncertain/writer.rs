//! Numbers the variables and outcomes that are left.
//!
//! An outcome that still reads coins becomes a chain: one auxiliary action tosses each coin, and a
//! last one makes the change. Nothing else changes meanwhile, so conditions read the old state. The
//! chains share their variables: one for the stage, and as many coins as the longest needs.

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop, Work};
use shakey_ground::Grounding;
use shakey_task::{Conditional, FactId, OpId, Query, Task, VarId};

use super::outcomes::{Change, Outcome, Resolver};
use super::{ActId, Uncertain};
use crate::determinise::Origin;

/// `actions` has an operator of the old task for each action, and its outcomes.
pub(super) fn write(
    resolver: &Resolver,
    actions: &[(OpId, Vec<Outcome>)],
    grounding: Grounding,
    origins: Vec<Origin>,
    budget: &mut Budget,
) -> Result<Uncertain, Stop> {
    let changes = actions.iter().flat_map(|(_, outcomes)| outcomes).map(|(change, _)| change);
    let chains = changes.map(|change| (change, resolver.coins(change)));
    let chains: Vec<_> = chains.filter(|(_, coins)| !coins.is_empty()).collect();
    let new = Uncertain {
        task: Task::default(),
        query: Query::default(),
        probabilities: IndexVec::new(),
        owners: IndexVec::new(),
        firsts: vec![OpId::new(0)],
        sources: actions.iter().map(|&(op, _)| op).collect(),
        facts: IndexVec::new(),
        grounding,
        origins,
    };
    let renamed = vec![None; resolver.task.variables.fact_count()].into();
    let mut writer = Writer { resolver, new, renamed, idle: None, coins: Vec::new() };
    writer.variables(&chains);
    writer.axioms_and_query();

    let mut stage = writer.idle.map_or(FactId::new(0), |idle| idle + 1);
    let mut stages = Vec::new();
    for (op, outcomes) in actions {
        let precondition = writer.idle(&resolver.task.operators.preconditions[*op]);
        for (change, probability) in outcomes {
            budget.tick(200 * (1 + change.conditional.len()) as Work)?;
            match chains.get(stages.len()).filter(|(next, _)| std::ptr::eq(*next, change)) {
                None => writer.outcome(&precondition, &writer.change(change), *probability),
                Some((_, coins)) => {
                    let begin =
                        Change { effects: vec![stage], cost: change.cost, ..<_>::default() };
                    writer.outcome(&precondition, &begin, *probability);
                    stages.push(stage);
                    stage += coins.len() + 1;
                }
            }
        }
        writer.end_action();
    }
    for ((change, coins), stage) in chains.iter().zip(stages) {
        budget.tick(500 * coins.len() as Work)?;
        writer.chain(change, coins, stage);
    }
    Ok(writer.new)
}

struct Writer<'a> {
    resolver: &'a Resolver<'a>,
    new: Uncertain,
    /// The new number of each old fact.
    renamed: IndexVec<FactId, Option<FactId>>,
    /// The first value of the stage, if there are chains: none is under way.
    idle: Option<FactId>,
    /// The value 0 of each of the chains' coins.
    coins: Vec<FactId>,
}

impl Writer<'_> {
    fn variables(&mut self, chains: &[(&Change, Vec<VarId>)]) {
        if let Some(longest) = chains.iter().map(|(_, coins)| coins.len()).max() {
            let stages: usize = chains.iter().map(|(_, coins)| coins.len() + 1).sum();
            self.idle = Some(self.auxiliary(stages));
            self.coins = (0..longest).map(|_| self.auxiliary(1)).collect();
        }
        let old = &self.resolver.task.variables;
        for var in self.resolver.kept.ones().map(VarId::new) {
            let families = old.facts(var).map(|fact| old.family(fact));
            self.new.task.variables.push(families, old.layer(var));
            for fact in old.facts(var) {
                self.renamed[fact] = Some(self.new.facts.push(Some(fact)));
            }
        }
    }

    /// Adds a variable with `more` values than the initial one, which it returns.
    fn auxiliary(&mut self, more: usize) -> FactId {
        let Uncertain { task, query, facts, .. } = &mut self.new;
        let var = task.variables.push((0..=more).map(|value| (value > 0).then_some(0)), None);
        facts.resize(task.variables.fact_count(), None);
        query.start.push(task.variables.fact(var, 0));
        task.variables.fact(var, 0)
    }

    fn axioms_and_query(&mut self) {
        let old = self.resolver.task;
        for (&head, body) in old.axioms.heads.iter().zip(old.axioms.bodies.iter()) {
            if let (Some(head), body) = (self.renamed[head], self.rename(body)) {
                self.new.task.axioms.heads.push(head);
                self.new.task.axioms.bodies.push(body);
            }
        }
        let groups = old.mutex_groups.iter().map(|group| self.rename(group));
        self.new.task.mutex_groups = groups.filter(|group| group.len() > 1).collect();
        let Query { start, goal, .. } = &self.new.grounding.query;
        let (start, goal) = (self.rename(start), self.idle(goal));
        self.new.query.start.extend(start);
        self.new.query.goal = goal;
    }

    fn chain(&mut self, change: &Change, coins: &[VarId], first: FactId) {
        let old = &self.resolver.task.variables;
        for (place, &coin) in coins.iter().enumerate() {
            let heads = self.resolver.coins[coin].expect("a coin has a probability");
            let mut sides = [(1, heads), (0, 1.0 - heads)];
            sides.sort_by(|a, b| b.1.total_cmp(&a.1));
            for (value, probability) in sides {
                let side = self.coins[place] + value as usize;
                self.renamed[old.fact(coin, value)] = Some(side);
                let toss = Change { effects: vec![first + place + 1, side], ..Change::default() };
                self.outcome(&[first + place], &toss, probability);
            }
            self.end_action();
        }
        let mut last = Change { cost: 0, ..self.change(change) };
        last.effects.splice(0..0, self.idle.iter().chain(&self.coins[..coins.len()]).copied());
        self.outcome(&[first + coins.len()], &last, 1.0);
        self.end_action();
    }

    /// Leaves out what has no new number. Outside a chain, a coin is only ever read by a demand
    /// that some cost be defined, which the other demands imply.
    fn rename(&self, facts: &[FactId]) -> Vec<FactId> {
        let mut renamed: Vec<_> = facts.iter().filter_map(|&fact| self.renamed[fact]).collect();
        renamed.sort_unstable();
        renamed
    }

    /// `facts`, and that no chain is under way.
    fn idle(&self, facts: &[FactId]) -> Vec<FactId> {
        self.idle.into_iter().chain(self.rename(facts)).collect()
    }

    fn change(&self, Change { effects, conditional, cost, surcharges }: &Change) -> Change {
        let effect =
            |(when, then): &(Vec<_>, FactId)| Some((self.rename(when), self.renamed[*then]?));
        Change {
            effects: self.rename(effects),
            conditional: conditional.iter().filter_map(effect).collect(),
            cost: *cost,
            surcharges: surcharges.iter().map(|(when, cost)| (self.rename(when), *cost)).collect(),
        }
    }

    fn outcome(&mut self, precondition: &[FactId], change: &Change, probability: f64) {
        let operators = &mut self.new.task.operators;
        operators.preconditions.push(precondition.iter().copied());
        let is_news = |fact: &FactId| precondition.binary_search(fact).is_err();
        operators.effects.push(change.effects.iter().copied().filter(is_news));
        let mut number = |condition: &[FactId]| {
            operators.conditions.push(condition.iter().copied());
            operators.conditions.len() as u32 - 1
        };
        let conditional = change.conditional.iter();
        operators.conditional.push(
            conditional.map(|(when, then)| Conditional { condition: number(when), then: *then }),
        );
        let surcharges = change.surcharges.iter();
        operators.surcharges.push(
            surcharges.map(|(when, then)| Conditional { condition: number(when), then: *then }),
        );
        operators.costs.push(change.cost);
        self.new.probabilities.push(probability);
        self.new.owners.push(ActId::new(self.new.firsts.len() - 1));
    }

    fn end_action(&mut self) {
        self.new.firsts.push(self.new.owners.next_idx());
    }
}
