//! Compiles a task into rules. Effects with the same condition and cost share one rule.

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_task::{FactId, Lists, Space, Task};

use super::numeric::Analysis;
use super::rules::Rules;
use super::{NO_OP, Node, Relaxation};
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
        let subgoals = analysis.map(|it| it.finish(&mover_rules, rules.len(), &op_costs));
        let facts = space.layout.reader(variables, |fact| needed[fact.index()]);
        Ok(Self {
            subgoals,
            ..rules.finish(costs, op_costs, nodes(goal).collect(), facts, budget)?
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

impl Rules {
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
