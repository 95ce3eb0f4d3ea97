//! Finds landmarks by exploring the relaxation without them, 64 candidates in each pass.
//!
//! A fact is a landmark if the goal is out of reach without it, and only the facts of a relaxed
//! plan can be. The rules that can first achieve a landmark then show what must hold before it.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{FactId, OpId, Space, State, set_bits};

use crate::relaxation::{Explorer, Measure, Node, Relaxation};
use crate::{Estimate, Evaluator};

/// The most facts in a disjunctive landmark.
const MAX_DISJUNCTION: usize = 4;

/// After this much work, the landmarks found so far must do.
const MAX_WORK: Work = 400 * MILLISECOND;

#[derive(Default)]
pub(super) struct Landmark {
    pub(super) facts: Vec<FactId>,
    pub(super) is_goal: bool,
    /// The landmarks that hold just before this one first does.
    pub(super) needs: Vec<u32>,
    /// The landmarks of one fact that are reached only after this one.
    pub(super) precedes: Vec<u32>,
    /// The operators of the rules that can reach it.
    pub(super) achievers: Vec<OpId>,
}

pub(super) fn discover(
    space: &Space,
    graph: &Relaxation,
    fastest: &Relaxation,
    start: &State,
    budget: &mut Budget,
) -> Result<Vec<Landmark>, Stop> {
    let deadline = budget.work() + MAX_WORK;
    let mut found = Found::default();
    for &goal in &graph.goal {
        let id = found.intern(vec![FactId::from_raw(goal)]);
        found.landmarks[id as usize].is_goal = true;
    }
    let (mut explorer, mut work) = (Explorer::new(fastest, Measure::Ff), 0);
    if explorer.estimate(start, &mut work) == Estimate::DeadEnd {
        return Ok(found.landmarks);
    }
    let mut probe = Probe::new(fastest, start, budget)?;
    let mut candidates: Vec<_> = explorer.relaxed_plan().iter().map(|step| step.fact).collect();
    candidates.retain(|fact| !found.ids.contains_key(&[*fact][..]));
    for batch in candidates.chunks(64) {
        if budget.work() > deadline - MAX_WORK / 2 {
            break;
        }
        probe.run(batch.iter().map(std::slice::from_ref), budget)?;
        for lane in set_bits(!probe.all_of(&graph.goal)) {
            found.intern(vec![batch[lane]]);
        }
    }

    let achievers = graph.achievers();
    let mut done = 0;
    while done < found.landmarks.len() && budget.work() < deadline {
        let batch = done..found.landmarks.len().min(done + 64);
        done = batch.end;
        probe.run(
            found.landmarks[batch.clone()].iter().map(|landmark| &landmark.facts[..]),
            budget,
        )?;
        for (lane, id) in batch.enumerate() {
            let facts = &found.landmarks[id].facts;
            if facts.iter().any(|&fact| space.layout.holds(start, fact)) {
                continue;
            }
            let rules: Vec<_> = facts.iter().flat_map(|&fact| &achievers[fact]).collect();
            let bodies = rules.iter().map(|(rule, _)| &graph.bodies[*rule as usize]);
            let first: Vec<_> = bodies.filter(|body| probe.all_of(body) >> lane & 1 == 1).collect();
            let conditions: usize = first.iter().map(|body| 10 + body.len()).sum();
            budget.tick((10 * (rules.len() + conditions) + 2 * found.landmarks.len()) as Work)?;
            let needs = found.prerequisites(space, start, &first);
            let is_later = |&other: &usize| matches!(found.landmarks[other].facts[..], [fact] if probe.reached[fact.index()] >> lane & 1 == 0);
            let precedes = (0..found.landmarks.len())
                .filter(|&other| other != id)
                .filter(is_later)
                .map(|other| other as u32)
                .collect();
            let landmark = &mut found.landmarks[id];
            (landmark.needs, landmark.precedes) = (needs, precedes);
            landmark.achievers = rules.iter().map(|(_, op)| *op).collect();
        }
    }
    Ok(found.landmarks)
}

#[derive(Default)]
struct Found {
    landmarks: Vec<Landmark>,
    ids: FxHashMap<Vec<FactId>, u32>,
    /// The landmark that each fact belongs to.
    owners: FxHashMap<FactId, u32>,
}

impl Found {
    fn intern(&mut self, facts: Vec<FactId>) -> u32 {
        *self.ids.entry(facts).or_insert_with_key(|facts| {
            let id = self.landmarks.len() as u32;
            self.owners.extend(facts.iter().map(|&fact| (fact, id)));
            self.landmarks.push(Landmark { facts: facts.clone(), ..Landmark::default() });
            id
        })
    }

    /// The landmarks that hold whenever one of `bodies` does: the facts that all share, and small
    /// sets of one family with a member in each.
    fn prerequisites(&mut self, space: &Space, start: &State, bodies: &[&[Node]]) -> Vec<u32> {
        let variables = &space.task.variables;
        let facts = |body: &[Node]| {
            let facts = body.iter().filter(|&&node| (node as usize) < variables.fact_count());
            facts.map(|&node| FactId::from_raw(node)).collect::<Vec<_>>()
        };
        let Some(first) = bodies.first().map(|body| facts(body)) else { return Vec::new() };
        let (shared, rest): (Vec<_>, Vec<_>) = first
            .into_iter()
            .partition(|fact| bodies.iter().all(|body| body.binary_search(&fact.raw()).is_ok()));
        let mut needs: Vec<_> = shared.iter().map(|&fact| self.intern(vec![fact])).collect();

        let mut families: Vec<_> = rest.iter().filter_map(|&fact| variables.family(fact)).collect();
        families.sort_unstable();
        families.dedup();
        for family in families {
            let mut members = Vec::new();
            let is_small_cover = bodies.iter().all(|body| {
                let mut own = facts(body);
                own.retain(|fact| {
                    variables.family(*fact) == Some(family) && shared.binary_search(fact).is_err()
                });
                members.extend_from_slice(&own);
                members.sort_unstable();
                members.dedup();
                !own.is_empty() && members.len() <= MAX_DISJUNCTION
            });
            // Overlapping landmarks would count one achievement several times.
            let is_fresh = |&fact: &FactId| {
                !self.owners.contains_key(&fact) && !space.layout.holds(start, fact)
            };
            if is_small_cover && (self.ids.contains_key(&members) || members.iter().all(is_fresh)) {
                needs.push(self.intern(members));
            }
        }
        needs
    }
}

/// Relaxed reachability in 64 lanes, each with its own forbidden facts.
struct Probe<'a> {
    graph: &'a Relaxation,
    start: Vec<Node>,
    /// The reachable rules, in the order in which they first fire.
    order: Vec<u32>,
    allowed: Vec<u64>,
    reached: Vec<u64>,
}

impl<'a> Probe<'a> {
    fn new(graph: &'a Relaxation, state: &State, budget: &mut Budget) -> Result<Self, Stop> {
        let mut start = vec![graph.truth];
        graph.facts.for_each(state, |fact| start.push(fact.raw()));
        let mut reached = vec![0; graph.node_count()];
        start.iter().for_each(|&node| reached[node as usize] = 1);
        let mut unmet: Vec<_> = graph.bodies.iter().map(|body| body.len() as u32).collect();
        let (mut agenda, mut order) = (std::collections::VecDeque::from(start.clone()), Vec::new());
        while let Some(node) = agenda.pop_front() {
            for &rule in &graph.readers[node as usize] {
                unmet[rule as usize] -= 1;
                if unmet[rule as usize] == 0 {
                    order.push(rule);
                    let heads = graph.heads[rule as usize].iter();
                    agenda.extend(
                        heads.filter(|&&head| {
                            std::mem::replace(&mut reached[head as usize], 1) == 0
                        }),
                    );
                }
            }
            budget.tick(5 + 3 * graph.readers[node as usize].len() as Work)?;
        }
        Ok(Self { graph, start, order, allowed: reached.clone(), reached })
    }

    fn run<'f>(
        &mut self,
        forbidden: impl Iterator<Item = &'f [FactId]>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        self.allowed.fill(!0);
        for (lane, facts) in forbidden.enumerate() {
            facts.iter().for_each(|fact| self.allowed[fact.index()] &= !(1 << lane));
        }
        self.reached.fill(0);
        self.start.iter().for_each(|&node| self.reached[node as usize] = !0);
        // A rule that has fired in every lane that it ever can is not visited again.
        let mut rules = self.order.clone();
        loop {
            let mut gained = 0;
            budget.tick(8 * rules.len() as Work)?;
            rules.retain(|&rule| {
                let lanes = self.all_of(&self.graph.bodies[rule as usize]);
                let mut missing = 0;
                for &head in &self.graph.heads[rule as usize] {
                    let open = self.allowed[head as usize] & !self.reached[head as usize];
                    self.reached[head as usize] |= open & lanes;
                    (gained, missing) = (gained | open & lanes, missing | open & !lanes);
                }
                missing != 0
            });
            if gained == 0 {
                return Ok(());
            }
        }
    }

    /// The lanes in which all of `nodes` are reached.
    #[inline]
    fn all_of(&self, nodes: &[Node]) -> u64 {
        nodes.iter().fold(!0, |lanes, &node| lanes & self.reached[node as usize])
    }
}
