//! Shrinks the relaxed task by the distributive law, which keeps h^max and h^add as they are.
//!
//! Rules for one head that differ in a single condition become one rule, whose condition is a
//! *disjunction*: "some truck is at the market". Many rules then share that node, so a parameter
//! that a head does not mention no longer multiplies the graph. This is the ground counterpart of
//! splitting Datalog rules (Corrêa, Francès, Pommerening and Helmert 2021).

use fastrand::Rng;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::{Cost, FactId, Lists, OpId, Space, Variables};

use super::rules::Rules;
use super::{NO_OP, Node, Relaxation, explore};
use crate::Costs;

/// Fewer rules than this are left as they are.
const MIN_GROUP: usize = 3;

/// Rules with both many conditions and many heads would make the work quadratic.
const MAX_UNFOLDING: usize = 16;

/// A relaxation of less than this size is evaluated in about a microsecond as it is.
const SMALL: usize = 2_000;

/// Which operator is behind a rule with disjunctions. Such a rule has a *choice* in place of its
/// operator, with a number that follows those of all operators.
pub(super) struct Choices {
    /// The nodes from here on are disjunctions.
    pub first_disjunction: Node,
    disjunctions: Vec<Node>,
    /// The operator, or further choice, that goes with each disjunct. The disjuncts ascend.
    options: Lists<(Node, OpId)>,
}

impl Choices {
    pub(super) fn after(nodes: Node) -> Self {
        Self { first_disjunction: nodes, disjunctions: Vec::new(), options: Lists::default() }
    }
}

impl Relaxation {
    /// As [`Self::new`], but factored where that pays.
    pub fn compact(
        space: &Space,
        goal: &[FactId],
        costs: Costs,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let plain = Self::new(space, goal, costs, budget)?;
        if plain.size() < SMALL {
            return Ok(plain);
        }
        Ok(plain.factored(&space.task.variables, budget)?.unwrap_or(plain))
    }

    /// The factored form, if that is much smaller. Trying takes about as long as 70 evaluations.
    /// Landmarks are found on the plain form.
    pub fn factored(
        &self,
        variables: &Variables,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Stop> {
        // Each head is factored by itself, which takes a copy of the body for each.
        let rules = self.bodies.iter().zip(self.heads.iter());
        let unfolded: usize = rules.map(|(body, heads)| body.len() * heads.len()).sum();
        if self.subgoals.is_some()
            || unfolded > MAX_UNFOLDING * self.size()
            || budget.reserve(32 * self.size()).is_err()
        {
            return Ok(None);
        }
        let (achievers, mut factorer) = (self.achievers(), Factorer::new(self, variables));
        for (achievers, head) in achievers.iter().zip(0..) {
            factorer.add(head, achievers, budget)?;
            if 3 * factorer.rules.size() >= 2 * self.size() {
                return Ok(None);
            }
        }
        let Factorer { rules, choices, .. } = factorer;
        let (op_costs, goal) = (self.op_costs.clone(), self.goal.clone());
        let factored = rules.finish(self.costs, op_costs, goal, self.facts.clone(), budget)?;
        Ok(Some(Self { choices, ..factored }))
    }

    /// The operator that `op` stands for, when each disjunction is reached through `disjunct`.
    #[inline]
    pub(super) fn chosen(&self, mut op: OpId, disjunct: impl Fn(Node) -> Node) -> OpId {
        while op != NO_OP
            && let Some(choice) = op.index().checked_sub(self.op_costs.len())
        {
            let (options, taken) =
                (&self.choices.options[choice], disjunct(self.choices.disjunctions[choice]));
            op = options[options.partition_point(|&(node, _)| node < taken)].1;
        }
        op
    }
}

/// A rule for one head.
#[derive(Clone, Copy)]
struct Clause {
    /// Its body, among those of the [`Factorer`].
    body: usize,
    cost: Cost,
    op: OpId,
    /// The sum of its cost and of its conditions' keys, so that one is easily left out.
    hash: u64,
}

struct Factorer<'a> {
    original: &'a Relaxation,
    variables: &'a Variables,
    rules: Rules,
    choices: Choices,
    /// The node of each set of disjuncts.
    known: FxHashMap<Vec<Node>, Node>,
    /// A random number for each node.
    keys: Vec<u64>,
    random: Rng,
    bodies: Lists<Node>,
    /// How many clauses of the current head have each hash, once a condition is left out.
    counts: FxHashMap<u64, u32>,
}

impl<'a> Factorer<'a> {
    fn new(original: &'a Relaxation, variables: &'a Variables) -> Self {
        let (mut rules, mut random) = (Rules::new(original.truth, Some(0)), Rng::with_seed(0));
        rules.node_count = original.node_count() as Node;
        Self {
            original,
            variables,
            choices: Choices::after(rules.node_count),
            rules,
            known: FxHashMap::default(),
            keys: (0..original.node_count()).map(|_| random.u64(..)).collect(),
            random,
            bodies: Lists::default(),
            counts: FxHashMap::default(),
        }
    }

    /// Adds the factored form of the rules that reach `head`.
    fn add(
        &mut self,
        head: Node,
        achievers: &[(u32, OpId)],
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let original = self.original;
        self.bodies = Lists::default();
        let clause = |&(rule, op): &(u32, OpId)| {
            let cost = explore::cost(original.counters[rule as usize]);
            self.clause(original.bodies[rule as usize].iter().copied(), cost, op)
        };
        let mut clauses: Vec<_> = achievers.iter().map(clause).collect();
        let mut before = usize::MAX;
        while (MIN_GROUP..before).contains(&clauses.len()) {
            before = clauses.len();
            clauses = self.factor(head, &clauses, budget)?;
        }
        for Clause { body, cost, op, .. } in &clauses {
            self.rules.add(self.bodies[*body].iter().copied(), [head], *cost, *op);
        }
        budget.tick((50 + 4 * self.bodies.items().len() + 60 * clauses.len()) as Work)
    }

    fn clause(&mut self, body: impl IntoIterator<Item = Node>, cost: Cost, op: OpId) -> Clause {
        self.bodies.push(body);
        let body = self.bodies.len() - 1;
        let keys = self.bodies[body].iter().map(|&node| self.keys[node as usize]);
        Clause { body, cost, op, hash: keys.fold(cost.into(), u64::wrapping_add) }
    }

    /// Each clause gives up the condition without which it is like the most others.
    fn factor(
        &mut self,
        head: Node,
        clauses: &[Clause],
        budget: &mut Budget,
    ) -> Result<Vec<Clause>, Stop> {
        let Self { bodies, keys, counts, .. } = self;
        let rests = |clause: &Clause| {
            let (hash, keys) = (clause.hash, &*keys);
            let rest = move |&node: &Node| (hash.wrapping_sub(keys[node as usize]), node);
            bodies[clause.body].iter().map(rest)
        };
        let conditions: usize = clauses.iter().map(|clause| bodies[clause.body].len()).sum();
        budget.tick((12 * conditions + 30 * clauses.len()) as Work)?;
        counts.clear();
        counts.shrink_to(4 * conditions);
        clauses.iter().flat_map(rests).for_each(|(rest, _)| *counts.entry(rest).or_default() += 1);
        let best = |clause: &Clause| {
            let best = rests(clause).max_by_key(|&(rest, node)| (counts[&rest], node));
            let (rest, node) = best.expect("no body is empty");
            (rest, node, *clause)
        };
        let mut members: Vec<_> = clauses.iter().map(best).collect();
        members.sort_unstable_by_key(|&(rest, node, clause)| (rest, node, clause.body));

        let mut factored = Vec::new();
        for group in members.chunk_by(|a, b| a.0 == b.0) {
            match self.merge(head, group) {
                Some(clause) => factored.push(clause),
                None => factored.extend(group.iter().map(|&(.., clause)| clause)),
            }
        }
        Ok(factored)
    }

    /// One clause for all of `group`, if each is the same but for its node.
    fn merge(&mut self, head: Node, group: &[(u64, Node, Clause)]) -> Option<Clause> {
        let rest = |&(_, node, clause): &(u64, Node, Clause)| {
            self.bodies[clause.body].iter().copied().filter(move |&other| other != node)
        };
        let (first, cost) = (&group[0], group[0].2.cost);
        if group.len() < MIN_GROUP
            || group.iter().any(|it| it.2.cost != cost || rest(it).ne(rest(first)))
        {
            return None;
        }
        let mut body: Vec<_> = rest(first).collect();
        let mut disjuncts: Vec<_> = group.iter().map(|&(_, node, _)| node).collect();
        if cost > 0 && self.completes(head, &disjuncts) {
            disjuncts.insert(disjuncts.partition_point(|&node| node < head), head);
        }
        let disjunction = self.disjunction(disjuncts);
        // A condition that stood twice would be counted once.
        if body.contains(&disjunction) {
            return None;
        }
        body.insert(body.partition_point(|&node| node < disjunction), disjunction);
        let choice = OpId::new(self.original.op_costs.len() + self.choices.disjunctions.len());
        self.choices.disjunctions.push(disjunction);
        self.choices.options.push(group.iter().map(|&(_, node, clause)| (node, clause.op)));
        Some(self.clause(body, cost, choice))
    }

    /// Whether `disjuncts` are about all other values of the variable of `head`. With the head
    /// among them, which never supports itself, they are the same for each of those heads.
    fn completes(&self, head: Node, disjuncts: &[Node]) -> bool {
        head < self.original.truth && {
            let values = self.variables.fact_range(self.variables.var(FactId::from_raw(head)));
            let is_other = |&node: &Node| node != head && values.contains(&(node as usize));
            disjuncts.len() + 2 >= values.len() && disjuncts.iter().all(is_other)
        }
    }

    fn disjunction(&mut self, disjuncts: Vec<Node>) -> Node {
        *self.known.entry(disjuncts).or_insert_with_key(|disjuncts| {
            let node = self.rules.new_node();
            self.keys.push(self.random.u64(..));
            disjuncts.iter().for_each(|&disjunct| _ = self.rules.add([disjunct], [node], 0, NO_OP));
            node
        })
    }
}
