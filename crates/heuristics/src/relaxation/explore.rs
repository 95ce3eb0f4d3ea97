//! Dijkstra's algorithm on the relaxed graph, and relaxed plans from its cheapest supporters.
//!
//! Each cost level takes two passes, counting down the rules and then firing those that are
//! ready, because the first pass then needs no branch.

use fixedbitset::FixedBitSet;
use shakey_budget::Work;
use shakey_task::{Cost, FactId, OpId, State};

use super::numeric::{Balance, Findings, Progress, Reach, Remedy};
use super::queue::Queue;
use super::{Measure, NO_OP, Node, Relaxation, UNREACHED};
use crate::{Estimate, Evaluator};

/// A rule's counter holds its unmet conditions in the low bits, and its cost so far above them.
const COUNT_BITS: u32 = 24;
const NO_RULE: u32 = u32::MAX;

pub(super) fn counter(cost: Cost, conditions: usize) -> u64 {
    assert!(conditions < 1 << COUNT_BITS, "size limits keep conditions short");
    u64::from(cost) << COUNT_BITS | conditions as u64
}

pub(super) fn cost(counter: u64) -> Cost {
    (counter >> COUNT_BITS) as Cost
}

/// An operator of a relaxed plan, with a fact that it is there for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RelaxedStep {
    pub op: OpId,
    pub fact: FactId,
    /// The h^add cost of the fact, which is no lower than that of anything the step needs.
    pub level: Cost,
    /// Whether the effect's conditions hold in the state itself.
    pub is_ready: bool,
    /// How many times it takes, if the step is there to move a quantity; otherwise 0.
    pub repeats: u32,
}

/// Evaluates states on a [`Relaxation`].
pub struct Explorer<'a> {
    graph: &'a Relaxation,
    goal: Vec<Node>,
    measure: Measure,
    /// For each level in turn, whether its rules fire in the order in which they became ready.
    ties: u64,
    counters: Vec<u64>,
    costs: Vec<Cost>,
    supporters: Vec<u32>,
    queue: Queue,
    level: Vec<Node>,
    ready: Vec<u32>,
    plan: Vec<RelaxedStep>,
    supported: FixedBitSet,
    /// For each operator, the most times that the plan repeats it.
    counts: Vec<u32>,
    progress: Option<Progress<'a>>,
    balance: Option<Balance<'a>>,
    /// For each node that a mover supports, its operator and repetitions.
    moves: Vec<(OpId, u32)>,
}

impl<'a> Explorer<'a> {
    pub fn new(graph: &'a Relaxation, measure: Measure) -> Self {
        let (nodes, rules) = (graph.node_count(), graph.counters.len());
        Self {
            graph,
            goal: graph.goal.clone(),
            measure,
            ties: 0,
            counters: vec![0; rules],
            costs: vec![0; nodes],
            supporters: vec![NO_RULE; nodes],
            queue: Queue::default(),
            level: Vec::new(),
            ready: vec![0; rules + 1],
            plan: Vec::new(),
            supported: FixedBitSet::with_capacity(nodes),
            counts: vec![0; graph.op_costs.len()],
            progress: graph.subgoals.as_ref().map(Progress::new),
            balance: graph
                .subgoals
                .as_ref()
                .filter(|_| measure == Measure::Balanced)
                .map(Balance::new),
            moves: vec![(NO_OP, 0); if graph.subgoals.is_some() { nodes } else { 0 }],
        }
    }

    /// Picks other supporters among equally cheap ones, unless `seed` is 0. A search is often
    /// fast with one choice and lost with another, and no choice is best everywhere.
    pub(super) fn seeded(self, seed: u64) -> Self {
        Self { ties: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15), ..self }
    }

    /// Aims at other facts, each of which some condition or the relaxation's own goal must read.
    pub fn towards(self, goal: &[FactId]) -> Self {
        Self { goal: goal.iter().map(|fact| fact.raw()).collect(), ..self }
    }

    /// What the last estimate found one of its goal facts to cost; `None` if it is out of reach.
    pub fn cost(&self, goal: FactId) -> Option<Cost> {
        Some(self.costs[goal.index()]).filter(|&cost| cost != UNREACHED)
    }

    /// Settles costs until the goal's are final. False if the goal is out of reach.
    fn explore<const ADD: bool, const NUMERIC: bool>(
        &mut self,
        state: &State,
        work: &mut Work,
    ) -> bool {
        let Self { graph, queue, level, moves, .. } = self;
        let mut numeric = graph.subgoals.as_ref().zip(self.progress.as_mut()).filter(|_| NUMERIC);
        let (counters, costs) = (&mut self.counters[..], &mut self.costs[..]);
        let (ready, supporters) = (&mut self.ready[..], &mut self.supporters[..]);
        counters.copy_from_slice(&graph.counters);
        costs.fill(UNREACHED);
        queue.clear();
        level.clear();
        level.push(graph.truth);
        graph.facts.for_each(state, |fact| level.push(fact.raw()));
        if let Some((subgoals, progress)) = &mut numeric {
            progress.start(state, level, work);
            // Nothing is cheaper, so these are never reached and never passed on.
            subgoals.shortcuts.clone().for_each(|node| costs[node as usize] = 0);
        }
        for &node in level.iter() {
            (costs[node as usize], supporters[node as usize]) = (0, NO_RULE);
        }

        let (mut cost, mut goals, mut ties) = (0, &self.goal[..], self.ties);
        let (mut settled, mut reads, mut fired) = (0, 0, 0);
        let is_solvable = loop {
            // Nothing will be reached below the current cost any more.
            while let [goal, rest @ ..] = goals
                && costs[*goal as usize] <= cost
            {
                goals = rest;
            }
            // Balancing may call for any mover.
            if goals.is_empty() && !(NUMERIC && self.balance.is_some()) {
                break true;
            }
            let step = if ADD { u64::from(cost) << COUNT_BITS } else { 0 }.wrapping_sub(1);
            let mut count = 0;
            for &node in level.iter().filter(|&&node| costs[node as usize] == cost) {
                let readers = &graph.readers[node as usize];
                for &rule in readers {
                    let counter = &mut counters[rule as usize];
                    *counter = counter.wrapping_add(step);
                    ready[count] = rule;
                    count += usize::from(*counter << (64 - COUNT_BITS) == 0);
                }
                reads += readers.len();
            }
            // Of equally cheap rules, the first to fire is the supporter.
            if ties & 1 == 0 {
                ready[..count].reverse();
            }
            ties = ties.rotate_right(1);
            for &rule in &ready[..count] {
                let total =
                    (counters[rule as usize] >> COUNT_BITS) + if ADD { 0 } else { u64::from(cost) };
                // The lower bound keeps the order if a sum of saturated costs has wrapped.
                let total = (total.min(u64::from(UNREACHED - 1)) as Cost).max(cost);
                for &head in &graph.heads[rule as usize] {
                    if total < costs[head as usize] {
                        costs[head as usize] = total;
                        if ADD {
                            supporters[head as usize] = rule;
                        }
                        queue.push(total, head);
                    }
                }
                let Some((subgoals, progress)) = &mut numeric else { continue };
                for mover in &subgoals.movers[rule as usize] {
                    reads += 5;
                    progress.follow::<ADD>(mover, total, |Reach { node, op, repeats, extra }| {
                        let (at, total) =
                            (node as usize, total.saturating_add(extra).min(UNREACHED - 1));
                        reads += 8;
                        if total < costs[at] {
                            (costs[at], supporters[at], moves[at]) = (total, rule, (op, repeats));
                            queue.push(total, node);
                        }
                    });
                }
            }
            (settled, fired) = (settled + level.len(), fired + count);
            match queue.take(level) {
                Some(next) => cost = next,
                None => break goals.is_empty(),
            }
        };
        *work += (50 + counters.len() / 6 + 6 * settled + reads + 3 * fired) as Work;
        is_solvable
    }

    /// Chains back from the goal through cheapest supporters, and returns the plan's cost.
    fn extract_plan(&mut self, work: &mut Work) -> Cost {
        let Self { graph, plan, level: agenda, supported, counts, costs, supporters, .. } = self;
        plan.drain(..).for_each(|step| counts[step.op.index()] = 0);
        supported.clear();
        agenda.clone_from(&self.goal);
        let mut balance = self.balance.as_mut().zip(self.progress.as_ref());
        balance.iter_mut().for_each(|(balance, progress)| balance.start(agenda, progress));
        let fired = &|rule: u32| {
            let counter = self.counters[rule as usize];
            (counter << (64 - COUNT_BITS) == 0).then_some(cost(counter))
        };
        let is_disjunction = |node: Node| node >= graph.choices.first_disjunction;
        let disjunct = |node: Node| graph.bodies[supporters[node as usize] as usize][0];
        let holds = |&(mut node): &Node| {
            while is_disjunction(node) {
                node = disjunct(node);
            }
            supporters[node as usize] == NO_RULE
        };
        let mut total: Cost = 0;
        loop {
            let (rule, op, fact, level, repeats) = if let Some(node) = agenda.pop() {
                let rule = supporters[node as usize];
                if rule == NO_RULE || supported.put(node as usize) {
                    continue;
                }
                let level = costs[node as usize];
                match (self.moves.get(node as usize), &self.progress) {
                    (Some(&(op, repeats @ 1..)), Some(progress)) => {
                        (rule, op, progress.fact(node), level, repeats)
                    }
                    _ if is_disjunction(node) => {
                        agenda.push(disjunct(node));
                        continue;
                    }
                    _ => (
                        rule,
                        graph.chosen(graph.op(rule, node), disjunct),
                        FactId::from_raw(node),
                        level,
                        0,
                    ),
                }
            } else {
                let Some((balance, progress)) = &mut balance else { return total };
                match balance.remedy(Findings { progress, total: fired, counts }, work) {
                    None => return total,
                    Some(Remedy::Lack(steps)) => {
                        total = total.saturating_add(steps);
                        continue;
                    }
                    Some(Remedy::Repeat { op, rule, times, fact }) => {
                        let repeats = counts[op.index()].saturating_add(times).min(1 << 20);
                        (rule, op, fact, fired(rule).unwrap_or(0), repeats)
                    }
                }
            };
            let body = &graph.bodies[rule as usize];
            agenda.extend_from_slice(body);
            if op != NO_OP {
                let is_ready = body.iter().all(holds);
                plan.push(RelaxedStep { op, fact, level, is_ready, repeats });
                let more = repeats.max(1).saturating_sub(counts[op.index()]);
                counts[op.index()] += more;
                total = total.saturating_add(more.saturating_mul(graph.op_costs[op.index()]));
                if let Some((balance, progress)) = balance.as_mut().filter(|_| more > 0) {
                    balance.book(op, more, body, Findings { progress, total: fired, counts }, work);
                }
            }
        }
    }
}

impl Evaluator for Explorer<'_> {
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate {
        let is_solvable = match (self.measure, self.progress.is_some()) {
            (Measure::Max, false) => self.explore::<false, false>(state, work),
            (Measure::Max, true) => self.explore::<false, true>(state, work),
            (_, false) => self.explore::<true, false>(state, work),
            (_, true) => self.explore::<true, true>(state, work),
        };
        if !is_solvable {
            return Estimate::DeadEnd;
        }
        let plan_cost = if self.measure == Measure::Max { 0 } else { self.extract_plan(work) };
        *work += 15 * self.plan.len() as Work;
        let goal_costs = self.goal.iter().map(|&goal| self.costs[goal as usize]);
        Estimate::Finite(match self.measure {
            Measure::Max => goal_costs.max().unwrap_or(0),
            Measure::Add => goal_costs.fold(0, Cost::saturating_add),
            Measure::Ff | Measure::Balanced => plan_cost,
        })
    }

    fn relaxed_plan(&self) -> &[RelaxedStep] {
        &self.plan
    }
}
