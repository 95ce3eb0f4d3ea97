//! The landmark-cut heuristic (Helmert and Domshlak 2009). Admissible, but not consistent.
//!
//! Each rule hangs on its dearest condition, its *supporter*. The rules that lead into the zone
//! from which the goal is free form a landmark; its cheapest cost is counted and taken off all its
//! operators. An operator's conditional effects share that cost (Keyder, Hoffmann and Haslum 2012).

use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{Cost, FactId, Lists, Space, State};

use super::queue::Queue;
use super::{NO_OP, Node, Relaxation, UNREACHED};
use crate::{Costs, Estimate, Evaluator, Heuristic};

/// An estimate is quadratic at worst and cannot be interrupted, so after this much work h^max
/// stands in for the remaining cuts.
const MAX_WORK: Work = 100 * MILLISECOND;

pub struct LmCut {
    graph: Relaxation,
    achievers: Lists<u32>,
    /// How good a supporter each node is: the fewer achievers, the better.
    merits: Vec<u8>,
    rules: Vec<Rule>,
    /// For each rule, the range of all rules of its operator.
    siblings: Vec<(u32, u32)>,
}

#[derive(Clone, Copy)]
struct Rule {
    unmet: u32,
    supporter: Node,
    cost: Cost,
}

impl LmCut {
    pub fn new(space: &Space, goal: &[FactId], budget: &mut Budget) -> Result<Self, Stop> {
        let graph = Relaxation::build(space, goal, Costs::Real, false, budget)?;
        let ops: Vec<_> = (0..graph.heads.len())
            .map(|rule| graph.head_ops[graph.heads.range(rule).start])
            .collect();
        let rules = ops.iter().zip(graph.bodies.iter()).map(|(&op, body)| Rule {
            unmet: body.len() as u32,
            supporter: graph.truth,
            cost: if op == NO_OP { 0 } else { graph.op_costs[op.index()] },
        });
        let mut siblings = Vec::new();
        for run in ops.chunk_by(|a, b| a == b) {
            let (start, end) = (siblings.len(), siblings.len() + run.len());
            siblings.resize(end, (start as u32, end as u32));
        }
        let heads = graph
            .heads
            .iter()
            .zip(0..)
            .flat_map(|(heads, rule)| heads.iter().map(move |&head| (head as usize, rule)));
        let achievers = Lists::grouped(graph.node_count(), heads);
        let merits =
            achievers.iter().map(|rules| u8::MAX - (rules.len() + 1).ilog2() as u8 / 2).collect();
        Ok(Self { achievers, merits, rules: rules.collect(), siblings, graph })
    }
}

impl Heuristic for LmCut {
    fn is_admissible(&self) -> bool {
        true
    }

    fn evaluator(&self) -> Box<dyn Evaluator + '_> {
        let nodes = self.graph.node_count();
        Box::new(Cutter {
            shared: self,
            rules: self.rules.clone(),
            costs: vec![0; nodes],
            zones: vec![Zone::Unknown; nodes],
            merits: self.merits.clone(),
            marked: Vec::new(),
            queue: Queue::default(),
            level: Vec::new(),
            ready: vec![0; self.rules.len() + 1],
            cut: Vec::new(),
            work: 0,
        })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Zone {
    Unknown,
    /// The goal is free from here.
    Goal,
    /// Reached from the state without entering the goal zone.
    Before,
    /// Reached only through the goal zone.
    Beyond,
}

struct Cutter<'a> {
    shared: &'a LmCut,
    rules: Vec<Rule>,
    /// h^max under the remaining costs.
    costs: Vec<Cost>,
    zones: Vec<Zone>,
    /// As in [`LmCut`], but lower once a cut has left the node with a free achiever.
    merits: Vec<u8>,
    /// The nodes whose zone is known.
    marked: Vec<Node>,
    queue: Queue,
    level: Vec<Node>,
    ready: Vec<u32>,
    cut: Vec<u32>,
    work: usize,
}

impl Evaluator for Cutter<'_> {
    fn estimate(&mut self, state: &State, work: &mut Work) -> Estimate {
        self.explore(state);
        let mut total: Cost = 0;
        let estimate = loop {
            self.marked.drain(..).for_each(|node| self.zones[node as usize] = Zone::Unknown);
            let goals = &self.shared.graph.goal;
            self.work += goals.len();
            match self.dearest(goals, None).map(|goal| (self.costs[goal as usize], goal)) {
                None | Some((0, _)) => break Estimate::Finite(total),
                Some((UNREACHED, _)) => break Estimate::DeadEnd,
                Some((rest, _)) if self.work as Work > MAX_WORK => {
                    break Estimate::Finite(total.saturating_add(rest));
                }
                Some((_, goal)) => self.find_cut(goal),
            }
            total = total.saturating_add(self.charge_cut());
        };
        *work += std::mem::take(&mut self.work) as Work;
        estimate
    }
}

impl Cutter<'_> {
    /// Computes h^max for every node.
    fn explore(&mut self, state: &State) {
        let graph = &self.shared.graph;
        self.rules.copy_from_slice(&self.shared.rules);
        self.costs.fill(UNREACHED);
        self.merits.copy_from_slice(&self.shared.merits);
        self.queue.clear();
        self.level.clear();
        self.level.push(graph.truth);
        graph.facts.for_each(state, |fact| self.level.push(fact.raw()));
        self.level.iter().for_each(|&node| self.costs[node as usize] = 0);
        let mut next = Some(0);
        while let Some(cost) = next {
            let mut count = 0;
            for &node in self.level.iter().filter(|&&node| self.costs[node as usize] == cost) {
                for &id in &graph.readers[node as usize] {
                    let rule = &mut self.rules[id as usize];
                    (rule.unmet, rule.supporter) = (rule.unmet - 1, node);
                    self.ready[count] = id;
                    count += usize::from(rule.unmet == 0);
                }
            }
            (0..count).for_each(|index| self.fire(self.ready[index], cost));
            next = self.queue.take(&mut self.level);
        }
        self.work += 2 * graph.size();
    }

    /// Lowers the heads of a rule whose supporter costs `cost`.
    #[inline]
    fn fire(&mut self, rule: u32, cost: Cost) {
        let total = cost.saturating_add(self.rules[rule as usize].cost).min(UNREACHED - 1);
        for &head in &self.shared.graph.heads[rule as usize] {
            if total < self.costs[head as usize] {
                self.costs[head as usize] = total;
                self.queue.push(total, head);
            }
        }
    }

    /// Collects the rules that enter the goal zone from before it.
    fn find_cut(&mut self, goal: Node) {
        self.mark(goal, Zone::Goal);
        self.cut.clear();
        let mut next = 0;
        while let Some(&node) = self.marked.get(next) {
            next += 1;
            let achievers = &self.shared.achievers[node as usize];
            self.work += 5 + 4 * achievers.len();
            for &id in achievers {
                match self.rules[id as usize] {
                    Rule { unmet: 0, cost: 0, .. } => {
                        let supporter = self.choose_supporter(id);
                        if self.zones[supporter as usize] == Zone::Unknown {
                            self.mark(supporter, Zone::Goal);
                        }
                    }
                    Rule { unmet: 0, .. } => self.cut.push(id),
                    _ => {}
                }
            }
        }
        let (mut cut, goal_cost) = (std::mem::take(&mut self.cut), self.costs[goal as usize]);
        // No node of the goal zone is cheaper than the goal, so any cheaper node is before it.
        cut.retain(|&rule| {
            self.costs[self.rules[rule as usize].supporter as usize] < goal_cost
                || self.starts_before(rule, goal_cost)
        });
        self.cut = cut;
    }

    /// Among equally dear nodes, picks the one that keeps the goal zone, and so the cut, smallest
    /// (Lauer and Fickert 2020), and failing that `current`.
    #[inline]
    fn dearest(&self, nodes: &[Node], current: Option<Node>) -> Option<Node> {
        nodes.iter().copied().max_by_key(|&node| {
            let (cost, is_inside) =
                (self.costs[node as usize], self.zones[node as usize] == Zone::Goal);
            u64::from(cost) << 16
                | u64::from(is_inside) << 9
                | u64::from(self.merits[node as usize]) << 1
                | u64::from(Some(node) == current)
        })
    }

    #[inline]
    fn choose_supporter(&mut self, rule: u32) -> Node {
        let current = Some(self.rules[rule as usize].supporter);
        let supporter = self
            .dearest(&self.shared.graph.bodies[rule as usize], current)
            .expect("no body is empty");
        self.rules[rule as usize].supporter = supporter;
        self.work += 10;
        supporter
    }

    /// Traces a supporter back to a node cheaper than the goal, which saves a sweep of the graph.
    fn starts_before(&mut self, rule: u32, goal_cost: Cost) -> bool {
        let node = self.choose_supporter(rule);
        if self.zones[node as usize] == Zone::Unknown {
            self.trace_back(node, goal_cost);
        }
        self.zones[node as usize] == Zone::Before
    }

    fn trace_back(&mut self, origin: Node, goal_cost: Cost) {
        let first = self.marked.len();
        self.mark(origin, Zone::Beyond);
        let mut next = first;
        while let Some(&node) = self.marked.get(next) {
            next += 1;
            for &id in &self.shared.achievers[node as usize] {
                self.work += 3;
                let Rule { unmet: 0, supporter, .. } = self.rules[id as usize] else { continue };
                if matches!(self.zones[supporter as usize], Zone::Goal | Zone::Beyond)
                    || self.shared.graph.heads[id as usize]
                        .iter()
                        .any(|&head| self.zones[head as usize] == Zone::Goal)
                {
                    continue;
                }
                if self.costs[supporter as usize] < goal_cost
                    || self.zones[supporter as usize] == Zone::Before
                {
                    self.marked
                        .drain(first..)
                        .for_each(|node| self.zones[node as usize] = Zone::Unknown);
                    return self.mark(origin, Zone::Before);
                }
                self.mark(supporter, Zone::Beyond);
            }
        }
    }

    fn mark(&mut self, node: Node, zone: Zone) {
        self.zones[node as usize] = zone;
        self.marked.push(node);
    }

    /// Takes the cut's cheapest cost off its operators, repairs h^max, and returns that cost.
    fn charge_cut(&mut self) -> Cost {
        let LmCut { graph, siblings, .. } = self.shared;
        self.cut.sort_unstable();
        self.cut.dedup_by_key(|rule| siblings[*rule as usize]);
        let Some(charge) = self.cut.iter().map(|&rule| self.rules[rule as usize].cost).min() else {
            unreachable!("a goal that is reached but not free has a cut")
        };
        // Supporters are current only until the first head is lowered.
        let mut count = 0;
        for &member in &self.cut {
            let (start, end) = siblings[member as usize];
            for id in start..end {
                self.rules[id as usize].cost -= charge;
                if self.rules[id as usize].cost == 0 {
                    graph.heads[id as usize]
                        .iter()
                        .for_each(|&head| self.merits[head as usize] &= 0x7f);
                }
                self.ready[count] = id;
                count += usize::from(self.rules[id as usize].unmet == 0);
            }
        }
        self.queue.clear();
        (0..count).for_each(|index| self.refire(self.ready[index]));
        let mut work = 30 + 20 * count;
        while let Some(cost) = self.queue.take(&mut self.level) {
            let mut count = 0;
            for &node in self.level.iter().filter(|&&node| self.costs[node as usize] == cost) {
                let readers = &graph.readers[node as usize];
                for &id in readers {
                    let rule = self.rules[id as usize];
                    self.ready[count] = id;
                    count += usize::from((rule.supporter == node) & (rule.unmet == 0));
                }
                work += 8 + readers.len();
            }
            (0..count).for_each(|index| self.refire(self.ready[index]));
            work += 10 * count;
        }
        self.work += work;
        charge
    }

    /// Fires a rule again, from whichever condition is now the dearest.
    #[inline]
    fn refire(&mut self, rule: u32) {
        let supporter = &mut self.rules[rule as usize].supporter;
        let mut dearest = (self.costs[*supporter as usize], *supporter);
        for &node in &self.shared.graph.bodies[rule as usize] {
            let cost = self.costs[node as usize];
            dearest = std::hint::select_unpredictable(cost > dearest.0, (cost, node), dearest);
        }
        *supporter = dearest.1;
        self.fire(rule, dearest.0);
    }
}
