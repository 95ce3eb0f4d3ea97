//! Partial-order planning with causal links (McAllester and Rosenblitt 1991).
//!
//! A node is a partial plan. Expanding it picks one flaw, and yields a child for each repair. The
//! plan with the fewest steps, counting the estimate of those to come, is taken next.
//!
//! There is no end of partial plans, so this alone need not stop where there is no plan. Now and
//! then a small share of the work therefore goes into running through the states.

mod flaws;
mod plan;
mod words;

use std::cmp::Reverse;

use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_search::Instance;
use shakey_search::forward::{self, Graph, Priority};
use shakey_task::OpId;

use crate::forward::has_plan;
use crate::record::{PartialOrder, Refinement, Resolver, TraceStep};
use crate::{Strips, Trace};
use flaws::{Flaw, Refiner};
use plan::{FINISH, Plan};
use words::Words;

/// Returns one linearisation and the partial order, whose steps are listed in the same sequence.
pub fn search(
    strips: &Strips,
    instance: &Instance,
    trace: Trace,
    budget: &mut Budget,
) -> Result<Option<(Vec<OpId>, PartialOrder)>, Stop> {
    let ops = strips.analyse(budget)?.map_or(instance.space.ops.clone(), |analysis| analysis.ops);
    let mut graph = Plans {
        refiner: Refiner::new(strips, &ops, budget)?,
        instance,
        flaw: None,
        count: 0,
        existence: Existence::Unknown { check_at: budget.work() + 20 * MILLISECOND },
        trace,
    };
    let rank =
        |node: &Node| (node.rank(), node.estimate, node.plan.open.len(), Reverse(node.number));
    let Some(Node { plan, .. }) = forward::search(&mut graph, &mut Priority::new(rank), budget)?
    else {
        return Ok(None);
    };
    let sequence = plan.sequence();
    let ops = sequence.iter().map(|&step| plan.steps[step].ops[0]).collect();
    Ok(Some((ops, Words(strips, &plan).partial_order(&sequence, budget)?)))
}

struct Node {
    number: usize,
    parent: Option<usize>,
    plan: Plan,
    estimate: u64,
}

impl Node {
    fn rank(&self) -> u64 {
        self.plan.steps.len() as u64 - 1 + self.estimate
    }
}

/// What is known about whether the task has a plan.
#[derive(PartialEq)]
enum Existence {
    Unknown { check_at: Work },
    Known(bool),
}

struct Plans<'a, 't> {
    refiner: Refiner<'a>,
    instance: &'a Instance<'a>,
    /// The flaw of the plan last taken.
    flaw: Option<Flaw>,
    count: usize,
    existence: Existence,
    trace: Trace<'t>,
}

impl Graph for Plans<'_, '_> {
    type Node = Node;

    fn root(&mut self, budget: &mut Budget) -> Result<Node, Stop> {
        if !self.refiner.strips.is_within_bound(0) {
            self.existence = Existence::Known(false);
        }
        Ok(self.node(Plan::new(self.refiner.strips), None, budget))
    }

    fn is_goal(&mut self, node: &Node, budget: &mut Budget) -> Result<bool, Stop> {
        if let Existence::Unknown { check_at } = self.existence
            && budget.work() > check_at
        {
            let answer = budget.attempt(check_at / 8, |budget| has_plan(self.instance, budget))?;
            let later = Existence::Unknown { check_at: 2 * budget.work() };
            self.existence = answer.map_or(later, Existence::Known);
        }
        if self.is_leaf(node) {
            return Ok(false);
        }
        let Plan { steps, links, open, .. } = &node.plan;
        budget.tick(500 + 10 * (steps.len() * (links.len() + open.len())) as Work)?;
        self.flaw = self.refiner.choose(&node.plan);
        if self.flaw.is_none() {
            self.tell(node, Vec::new());
        }
        Ok(self.flaw.is_none())
    }

    fn is_leaf(&mut self, _: &Node) -> bool {
        self.existence == Existence::Known(false)
    }

    fn expand(
        &mut self,
        node: &Node,
        children: &mut Vec<Node>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let flaw = self.flaw.expect("a plan without flaws ends the search");
        let mut resolvers = Vec::new();
        for repair in self.refiner.repairs(&node.plan, flaw) {
            let mut work = 500 + 10 * (node.plan.steps.len() * node.plan.open.len()) as Work;
            if let Some(plan) = self.refiner.apply(&node.plan, repair, &mut work) {
                let child = self.node(plan, Some(node.number), budget);
                if self.trace.is_on() {
                    let text = Words(self.refiner.strips, &node.plan).repair(repair, &child.plan);
                    resolvers.push(Resolver { text, node: child.number, rank: child.rank() });
                }
                budget.counts.generated += 1;
                children.push(child);
            }
            budget.tick(work)?;
        }
        self.tell(node, resolvers);
        Ok(())
    }
}

impl Plans<'_, '_> {
    fn node(&mut self, plan: Plan, parent: Option<usize>, budget: &mut Budget) -> Node {
        budget.counts.evaluated += 1;
        self.count += 1;
        Node { number: self.count - 1, parent, estimate: self.refiner.estimate(&plan), plan }
    }

    fn tell(&mut self, node: &Node, resolvers: Vec<Resolver>) {
        let (words, flaw) = (Words(self.refiner.strips, &node.plan), self.flaw);
        self.trace.step(|| {
            let listing = (FINISH + 1..node.plan.steps.len()).collect_vec();
            // The search's own budget must count the same with and without a trace.
            let plan = words.partial_order(&listing, &mut Budget::default());
            TraceStep::PlanSpace(Refinement {
                node: node.number,
                parent: node.parent,
                plan: plan.expect("the budget has no limits"),
                open: words.open(),
                flaw: flaw.map(|flaw| words.flaw(flaw)),
                resolvers,
            })
        });
    }
}
