//! Backward search from the goal, breadth first, over partially instantiated actions.
//!
//! An action is relevant to a subgoal if it achieves some part and undoes none. The subgoal before
//! it is its preconditions with the parts that it does not achieve. An argument that the subgoal
//! does not decide stays a variable, so the search does not branch on it.
//!
//! A subgoal carries the table of the bindings that are still possible. One is struck out if it is
//! inconsistent (two of its facts are mutex) or subsumed (an earlier subgoal asked for no more).
//! Each binding is thus kept at most once, so the search ends even where there is no plan.

use std::collections::VecDeque;

use indexmap::IndexMap;
use itertools::Itertools;
use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::h2::Analysis;
use shakey_search::Answer;
use shakey_search::forward::{self, Graph};
use shakey_task::{FactId, OpId, PathCost};

use crate::names::Variables;
use crate::record::{Excerpt, Fate, LISTED, Successor, TraceStep, Visit};
use crate::strips::negation;
use crate::subsets::Subsets;
use crate::{Strips, Trace};

/// Finds a shortest plan.
pub fn search(strips: &Strips, trace: Trace, budget: &mut Budget) -> Answer {
    let mut graph = Subgoals {
        strips,
        mutexes: strips.analyse(budget)?,
        earlier: Subsets::new(strips.always.index()),
        suffixes: Vec::new(),
        count: 1,
        trace,
    };
    let Some(subgoal) = forward::search(&mut graph, &mut VecDeque::new(), budget)? else {
        return Ok(None);
    };
    let first = graph.met_at_start(&subgoal).and_then(|binding| binding.rest);
    let suffixes = std::iter::successors(first, |&suffix| graph.suffixes[suffix].1);
    Ok(Some(suffixes.map(|suffix| graph.suffixes[suffix].0).collect()))
}

/// Literals with variables, as the table of their instances.
struct Subgoal {
    number: usize,
    parent: Option<usize>,
    bindings: Vec<Binding>,
}

/// One instance of a subgoal.
struct Binding {
    facts: Vec<FactId>,
    /// The action to take once the facts hold.
    op: OpId,
    /// The plan from here to the goal, as an index into the suffixes, and its cost.
    rest: Option<usize>,
    g: PathCost,
}

struct Subgoals<'a, 't> {
    strips: &'a Strips<'a>,
    mutexes: Option<Analysis<'a>>,
    earlier: Subsets,
    /// Each is an action and the suffix after it.
    suffixes: Vec<(OpId, Option<usize>)>,
    count: usize,
    trace: Trace<'t>,
}

impl Graph for Subgoals<'_, '_> {
    type Node = Subgoal;

    fn root(&mut self, _: &mut Budget) -> Result<Subgoal, Stop> {
        let Strips { goal, always, .. } = *self.strips;
        let wanted = self.strips.preconditions(goal).iter().copied();
        let facts = wanted.filter(|&fact| fact != always).unique().collect_vec();
        self.earlier.admit(&facts, 0, &mut 0);
        let bindings = vec![Binding { facts, op: goal, rest: None, g: 0 }];
        Ok(Subgoal { number: 0, parent: None, bindings })
    }

    fn is_goal(&mut self, subgoal: &Subgoal, _: &mut Budget) -> Result<bool, Stop> {
        let is_met = self.met_at_start(subgoal).is_some();
        if is_met {
            self.tell(subgoal, true, Vec::new());
        }
        Ok(is_met)
    }

    fn expand(
        &mut self,
        subgoal: &Subgoal,
        children: &mut Vec<Subgoal>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let mut successors = Vec::new();
        for bindings in self.regress(subgoal, budget)? {
            let (fate, bindings) = self.prune(bindings, budget)?;
            let node = (fate == Fate::New).then_some(self.count);
            if self.trace.is_on() {
                let (facts, action) = self.describe(&bindings);
                let (action, facts) = (action.unwrap_or_default(), node.map_or(vec![], |_| facts));
                successors.push(Successor { action, node, fate, facts, estimate: None });
            }
            if let Some(number) = node {
                children.push(Subgoal { number, parent: Some(subgoal.number), bindings });
                self.count += 1;
            }
            budget.counts.generated += 1;
        }
        self.tell(subgoal, false, successors);
        Ok(())
    }
}

impl Subgoals<'_, '_> {
    fn met_at_start<'s>(&self, subgoal: &'s Subgoal) -> Option<&'s Binding> {
        subgoal.bindings.iter().find(|binding| {
            binding.facts.iter().all(|fact| self.strips.start[fact.index()])
                && self.strips.is_within_bound(binding.g)
        })
    }

    /// One table for each action and each choice of the literals that it achieves.
    fn regress(&self, subgoal: &Subgoal, budget: &mut Budget) -> Result<Vec<Vec<Binding>>, Stop> {
        let strips = self.strips;
        let mut tables: IndexMap<_, Vec<_>> = IndexMap::new();
        for Binding { facts: wanted, rest, g, .. } in &subgoal.bindings {
            let achievers = wanted.iter().flat_map(|&fact| &strips.achievers[fact]);
            for &op in achievers.sorted_unstable().dedup() {
                let (needs, gives) = (strips.preconditions(op), strips.effects(op));
                budget.tick(100 + (wanted.len() * strips.row(op).len()) as Work)?;
                if gives.iter().any(|&fact| wanted.contains(&negation(fact))) {
                    continue;
                }
                let (mut facts, mut kept) = (Vec::new(), Vec::new());
                for (column, &fact) in needs.iter().chain(wanted).enumerate() {
                    let is_achieved = column >= needs.len() && gives.contains(&fact);
                    if !is_achieved && fact != strips.always && !facts.contains(&fact) {
                        facts.push(fact);
                        kept.push(column);
                    }
                }
                let binding = Binding { facts, op, rest: *rest, g: g + strips.cost(op) };
                tables.entry((strips.schema(op), kept)).or_default().push(binding);
            }
        }
        tables.sort_by_key(|&(schema, _), _| schema);
        Ok(tables.into_values().collect())
    }

    /// Keeps the bindings that are new, with their actions put in front of their plans. If there
    /// are none, it returns those that came nearest, and says why they failed.
    fn prune(
        &mut self,
        bindings: Vec<Binding>,
        budget: &mut Budget,
    ) -> Result<(Fate, Vec<Binding>), Stop> {
        let mut judged = Vec::with_capacity(bindings.len());
        for mut binding in bindings {
            let Binding { facts, op, rest, g } = &mut binding;
            let mut work = (facts.len() * facts.len()) as Work;
            // Only under a bound can a later subgoal be worth more than an earlier one.
            let cost = if self.strips.has_bound() { *g } else { 0 };
            let fate = if !self.is_consistent(facts) {
                Fate::Inconsistent
            } else if !self.strips.is_within_bound(*g) {
                Fate::CutOff
            } else if self.earlier.admit(facts, cost, &mut work) {
                self.suffixes.push((*op, rest.replace(self.suffixes.len())));
                Fate::New
            } else {
                Fate::Subsumed
            };
            judged.push((fate, binding));
            budget.tick(work)?;
        }
        let occurs = |fate: &Fate| judged.iter().any(|(found, _)| found == fate);
        let best = [Fate::New, Fate::Subsumed, Fate::CutOff].into_iter().find(occurs);
        let best = best.unwrap_or(Fate::Inconsistent);
        Ok((best, judged.into_iter().filter(|it| it.0 == best).map(|it| it.1).collect()))
    }

    fn is_consistent(&self, facts: &[FactId]) -> bool {
        match &self.mutexes {
            Some(mutexes) => mutexes.allows(facts),
            None => facts.iter().all(|&fact| !facts.contains(&negation(fact))),
        }
    }

    /// The literals, and the action that they are the subgoal for.
    fn describe(&self, bindings: &[Binding]) -> (Vec<String>, Option<String>) {
        let (names, variables) = (self.strips.names, &mut Variables::default());
        let ops = bindings.iter().map(|binding| binding.op).collect_vec();
        let action = (ops[0] != self.strips.goal).then(|| names.open_action(&ops, variables));
        let literal = |column| {
            let facts = bindings.iter().map(|binding| binding.facts[column]).collect_vec();
            names.open_literal(&facts, variables)
        };
        ((0..bindings[0].facts.len()).map(literal).collect(), action)
    }

    fn tell(&mut self, subgoal: &Subgoal, is_goal: bool, successors: Vec<Successor>) {
        if !self.trace.is_on() {
            return;
        }
        let (facts, action) = self.describe(&subgoal.bindings);
        let cheapest = subgoal.bindings.iter().map(|binding| binding.g).min().unwrap_or_default();
        // A queue takes the subgoals in the order of their numbers.
        let taken = subgoal.number + 1;
        let waiting = taken..self.count;
        let visit = Visit {
            node: subgoal.number,
            parent: subgoal.parent,
            action,
            cost: self.strips.names.cost(cheapest),
            estimate: None,
            facts,
            is_goal,
            successors,
            frontier: Some(Excerpt { total: waiting.len(), nodes: waiting.take(LISTED).collect() }),
            explored: Excerpt {
                total: taken,
                nodes: (taken.saturating_sub(LISTED)..taken).collect(),
            },
        };
        self.trace.step(|| TraceStep::Backward(visit));
    }
}
