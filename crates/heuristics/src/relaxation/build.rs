//! Compiles a task into rules. Effects with the same condition and cost share one rule.

use std::hash::BuildHasher;

use fixedbitset::FixedBitSet;
use hashbrown::HashTable;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakey_budget::{Budget, Stop};
use shakey_task::{Cost, FactId, Lists, OpId, Space, Task};

use super::numeric::Analysis;
use super::{NO_OP, Node, Relaxation, explore};
use crate::Costs;

impl Relaxation {
    pub fn new(
        space: &Space,
        goal: &[FactId],
        costs: Costs,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        Self::build(space, goal, costs, true, budget)
    }

    /// Without `merge`, each rule has one operator, and each operator's rules are consecutive.
    pub(super) fn build(
        space: &Space,
        goal: &[FactId],
        costs: Costs,
        merge: bool,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let Task { variables, operators, axioms, .. } = space.task;
        let needed = needed_facts(space.task, goal);
        let op_costs: Vec<_> = operators.costs.iter().map(|&cost| costs.of(cost)).collect();
        let mut rules =
            Rules::new(variables.fact_count() as Node, merge.then_some(space.ops.len()));
        budget.reserve(space.ops.len() * 64)?;
        let analyse = || Analysis::new(space, &needed, rules.node_count, budget);
        let analysis = (!space.task.numeric.is_empty()).then(analyse).transpose()?;
        let mut mover_rules = Vec::new();
        for &op in &space.ops {
            let (precondition, cost) = (&operators.preconditions[op], op_costs[op.index()]);
            let is_news = |fact: &FactId| needed[fact.index()] && !precondition.contains(fact);
            let effects = operators.effects[op].iter().copied().filter(is_news);
            rules.add(nodes(precondition), effects.map(FactId::raw), cost, op);
            for effect in operators.conditional[op].iter().filter(|effect| is_news(&effect.then)) {
                let body = nodes(precondition).chain(nodes(operators.condition(effect)));
                rules.add(body, [effect.then.raw()], cost, op);
            }
            if let Some(analysis) = &analysis {
                for push in analysis.pushes(op) {
                    let condition =
                        push.condition.map_or(&[][..], |id| &operators.conditions[id as usize]);
                    let body = nodes(precondition).chain(nodes(condition)).chain(push.guard);
                    mover_rules.extend(rules.add(body, [analysis.shortcut(push)], cost, op));
                    budget.tick(60)?;
                }
            }
            budget.tick(60 * (1 + operators.conditional[op].len() as u64))?;
        }
        for (head, body) in axioms.heads.iter().zip(axioms.bodies.iter()) {
            rules.add(nodes(body), [head.raw()], 0, NO_OP);
            budget.tick(60)?;
        }
        if let Some(analysis) = &analysis {
            rules.node_count = analysis.end();
            for (from, to) in analysis.edges(rules.truth) {
                rules.add([from], to, 0, NO_OP);
            }
        }
        rules.negate_axioms(space.task, &needed);
        budget.tick(10 * rules.heads.len() as u64)?;

        let Rules { bodies, costs: rule_costs, heads, node_count, truth, .. } = rules;
        let heads = Lists::grouped(
            bodies.len(),
            heads.iter().map(|&(rule, node, op)| (rule as usize, (node, op))),
        );
        let (mut nodes_by_rule, mut head_ops) = (Lists::default(), Vec::new());
        let mut last_rule = vec![usize::MAX; node_count as usize];
        for (rule, heads) in heads.iter().enumerate() {
            let distinct = heads.iter().filter(|(node, _)| {
                std::mem::replace(&mut last_rule[*node as usize], rule) != rule
            });
            nodes_by_rule.push(distinct.map(|&(node, op)| {
                head_ops.push(op);
                node
            }));
        }
        budget.tick(5 * bodies.items().len() as u64)?;
        let uses = bodies
            .iter()
            .zip(0..)
            .flat_map(|(body, rule)| body.iter().map(move |&node| (node as usize, rule)));
        Ok(Self {
            subgoals: analysis.map(|it| it.finish(&mover_rules, bodies.len(), &op_costs)),
            readers: Lists::grouped(node_count as usize, uses),
            counters: bodies
                .iter()
                .zip(rule_costs)
                .map(|(body, cost)| explore::counter(cost, body.len()))
                .collect(),
            bodies,
            heads: nodes_by_rule,
            head_ops,
            costs,
            op_costs,
            goal: nodes(goal).collect(),
            facts: space.layout.reader(variables, |fact| needed[fact.index()]),
            truth,
        })
    }
}

fn nodes(facts: &[FactId]) -> impl Iterator<Item = Node> {
    facts.iter().map(|fact| fact.raw())
}

/// The facts that the goal or some condition reads, and those that falsify a read axiom.
fn needed_facts(task: &Task, goal: &[FactId]) -> FixedBitSet {
    let Task { variables, operators, axioms, .. } = task;
    let mut needed = FixedBitSet::with_capacity(variables.fact_count());
    for facts in
        [goal, operators.preconditions.items(), operators.conditions.items(), axioms.bodies.items()]
    {
        needed.extend(facts.iter().map(|fact| fact.index()));
    }
    let rules = axioms_by_head(task);
    let is_negation = |&fact: &FactId| variables.is_derived(fact) && variables.value(fact) == 0;
    let mut agenda: Vec<_> = needed.ones().map(FactId::new).filter(is_negation).collect();
    let mut negated = FixedBitSet::with_capacity(variables.fact_count());
    while let Some(negation) = agenda.pop() {
        for &axiom in &rules[variables.var(negation)] {
            for &fact in axioms.bodies[axiom].iter().filter(|fact| !negated.put(fact.index())) {
                let others = variables.facts(variables.var(fact)).filter(|&other| other != fact);
                agenda
                    .extend(others.filter(|other| !needed.put(other.index())).filter(is_negation));
            }
        }
    }
    needed
}

fn axioms_by_head(task: &Task) -> Lists<usize> {
    let heads = task.axioms.heads.iter().map(|&head| task.variables.var(head).index());
    Lists::grouped(task.variables.len(), heads.zip(0..))
}

struct Rules {
    bodies: Lists<Node>,
    costs: Vec<Cost>,
    heads: Vec<(u32, Node, OpId)>,
    /// The rules by body and cost, if they are merged.
    known: Option<HashTable<u32>>,
    body: Vec<Node>,
    truth: Node,
    node_count: Node,
}

impl Rules {
    fn new(facts: Node, capacity: Option<usize>) -> Self {
        Self {
            bodies: Lists::default(),
            costs: Vec::new(),
            heads: Vec::new(),
            known: capacity.map(HashTable::with_capacity),
            body: Vec::new(),
            truth: facts,
            node_count: facts + 1,
        }
    }

    /// Returns the rule, unless it would have no head.
    fn add(
        &mut self,
        body: impl IntoIterator<Item = Node>,
        heads: impl IntoIterator<Item = Node>,
        cost: Cost,
        op: OpId,
    ) -> Option<u32> {
        let mut heads = heads.into_iter().peekable();
        heads.peek()?;
        self.body.clear();
        self.body.extend(body);
        self.body.sort_unstable();
        self.body.dedup();
        if self.body.is_empty() {
            self.body.push(self.truth);
        }
        let Self { bodies, costs, known, body, .. } = self;
        let key = |rule: u32| (&bodies[rule as usize], costs[rule as usize]);
        let rule = known.as_mut().map_or(costs.len() as u32, |known| {
            let (hash, rehash) = (FxBuildHasher.hash_one((&body[..], cost)), |&rule: &u32| {
                FxBuildHasher.hash_one(key(rule))
            });
            *known
                .entry(hash, |&rule| key(rule) == (body, cost), rehash)
                .or_insert(costs.len() as u32)
                .get()
        });
        if rule as usize == costs.len() {
            bodies.push(body.iter().copied());
            costs.push(cost);
        }
        self.heads.extend(heads.map(|head| (rule, head, op)));
        Some(rule)
    }

    fn new_node(&mut self) -> Node {
        self.node_count += 1;
        self.node_count - 1
    }

    /// A derived variable is false once each of its axioms has a false condition.
    ///
    /// On a cycle of axioms the variables can all be false with none of them first, so there an
    /// axiom counts as failed for free. That keeps the relaxation optimistic.
    fn negate_axioms(&mut self, task: &Task, needed: &FixedBitSet) {
        let Task { variables, axioms, .. } = task;
        let by_head = axioms_by_head(task);
        let components = components(task, &by_head);
        let mut falsities = FxHashMap::<FactId, Node>::default();
        let comparisons = task.comparisons();
        for var in variables.ids().filter(|&var| variables.layer(var).is_some()) {
            let negation = variables.fact(var, 0);
            if !needed[negation.index()] || comparisons.contains(&var.index()) {
                continue;
            }
            let mut failures = Vec::new();
            for body in by_head[var].iter().map(|&axiom| &axioms.bodies[axiom]) {
                if body
                    .iter()
                    .any(|&fact| components[variables.var(fact).index()] == components[var.index()])
                {
                    continue;
                }
                let failure = self.new_node();
                for &fact in body {
                    let falsity =
                        *falsities.entry(fact).or_insert_with(|| self.falsity(task, fact));
                    self.add([falsity], [failure], 0, NO_OP);
                }
                failures.push(failure);
            }
            self.add(failures, [negation.raw()], 0, NO_OP);
        }
    }

    /// A node that is reached when `fact` can be false.
    fn falsity(&mut self, task: &Task, fact: FactId) -> Node {
        let facts = task.variables.facts(task.variables.var(fact));
        let others: Vec<_> = facts.filter(|&other| other != fact).map(FactId::raw).collect();
        if let [only] = others[..] {
            return only;
        }
        let node = self.new_node();
        others.into_iter().for_each(|other| _ = self.add([other], [node], 0, NO_OP));
        node
    }
}

/// Labels the variables by strongly connected component of the axioms' dependencies.
fn components(task: &Task, by_head: &Lists<usize>) -> Vec<usize> {
    let mut graph = petgraph::graph::DiGraph::<(), ()>::new();
    for (head, rules) in by_head.iter().enumerate() {
        let reads = rules.iter().flat_map(|&axiom| &task.axioms.bodies[axiom]);
        graph.extend_with_edges(reads.map(|&fact| (head as u32, task.variables.var(fact).raw())));
    }
    let mut labels: Vec<_> = (0..task.variables.len()).collect();
    for component in petgraph::algo::kosaraju_scc(&graph) {
        component.iter().for_each(|var| labels[var.index()] = component[0].index());
    }
    labels
}
