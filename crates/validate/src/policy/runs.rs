//! Parts of a policy's behaviour, to show: a run that fails, and the first states of its graph.

use std::collections::VecDeque;

use indexmap::IndexSet;
use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_pddl::{Model, Step};

use super::Literal;
use super::graph::{Graph, Kind, differences};
use super::player::{AtomId, Flips, Outcome, Player};
use crate::Cause;

/// How many states are drawn from.
const SKETCHED: usize = 200;
/// For the outcomes of one step.
const LISTING: Work = 50 * MILLISECOND;

/// A run from the initial state that does not reach the goal.
#[derive(Clone, Debug)]
pub struct Run {
    pub moves: Vec<Move>,
    pub ending: Ending,
}

/// A rule that was followed, and how its step turned out.
#[derive(Clone, Debug)]
pub struct Move {
    pub rule: usize,
    pub branch: Branch,
}

/// One way in which a step can turn out.
#[derive(Clone, Debug)]
pub struct Branch {
    /// `None` if the step has too many outcomes to list.
    pub probability: Option<f64>,
    /// The literals that become true.
    pub changes: Vec<Literal>,
}

/// Why a run fails.
#[derive(Clone, Debug)]
pub enum Ending {
    NoRule,
    /// The step of this rule, or of the fallback, does not apply.
    Inapplicable(Option<usize>, Cause),
    /// The policy goes on, but does not reach the goal.
    Circles,
}

/// A state of a policy's graph, or several that have the same future.
#[derive(Clone, Debug)]
pub struct Situation {
    pub is_goal: bool,
    /// The rule that is followed, if there is one and it works.
    pub rule: Option<usize>,
    /// The chance of reaching the goal from here, if that is known.
    pub chance: Option<f64>,
    /// Each with the number of the situation that it leads to, which may be beyond the list.
    pub branches: Vec<(Branch, usize)>,
}

/// All that `step` can do in the initial state of `model`, likeliest first. If that is too much to
/// list, the branches have no probability: in the first each choice turns out in its likeliest way,
/// and the rest show between them what else can change.
pub fn branches(
    model: &Model,
    step: &Step,
    budget: &mut Budget,
) -> Result<Result<Vec<Branch>, Cause>, Stop> {
    let mut player = Player::new(model, &[], budget)?;
    let Some(outcomes) = budget.attempt(LISTING, |budget| player.outcomes(step, budget))? else {
        let extremes = player.extremes(step, budget)?;
        return Ok(extremes.map(|all| all.iter().map(|to| player.branch(&[], to, None)).collect()));
    };
    let branch = |it: &Outcome| player.branch(&[], &it.flips, Some(it.probability));
    Ok(outcomes.map(|outcomes| outcomes.iter().map(branch).collect()))
}

impl Player<'_> {
    fn branch(&self, from: &[AtomId], to: &[AtomId], probability: Option<f64>) -> Branch {
        let changes = differences(from, to).map(|atom| self.literal(atom, to));
        Branch { probability, changes: changes.sorted_by_key(|it| !it.positive).collect() }
    }

    /// The run through `states`, which follow the initial one.
    pub(super) fn retrace(
        &mut self,
        states: &[Flips],
        ending: Ending,
        budget: &mut Budget,
    ) -> Result<Run, Stop> {
        let (mut moves, mut from) = (Vec::new(), &[][..]);
        for to in states {
            self.enter(from, budget)?;
            let rule = self.rule(|_| {}, budget)?.expect("the run went on");
            moves.push(Move { rule, branch: self.branch(from, to, None) });
            from = to;
        }
        Ok(Run { moves, ending })
    }
}

impl Graph {
    /// A shortest run to a node that is `wanted`. A lumped node stands for states other than its
    /// own, so the run is played again to find the real ones.
    pub fn run_to(
        &self,
        wanted: impl Fn(usize) -> bool,
        player: &mut Player,
        budget: &mut Budget,
    ) -> Result<Option<Run>, Stop> {
        let Some(path) = self.path_to(wanted) else { return Ok(None) };
        let (rules, mut state, mut moves) = (player.rules, Flips::default(), Vec::new());
        let mut path = path.into_iter();
        let ending = loop {
            player.enter(&state, budget)?;
            let Some(rule) = player.rule(|_| {}, budget)? else { break Ending::NoRule };
            let outcomes = match player.outcomes(&rules[rule].step, budget)? {
                Ok(outcomes) => outcomes,
                Err(cause) => break Ending::Inapplicable(Some(rule), cause),
            };
            let Some(node) = path.next() else { break Ending::Circles };
            let after = |it: Outcome| (differences(&state, &it.flips).collect(), it.probability);
            let (next, probability): (Flips, _) = (outcomes.into_iter().map(after))
                .find(|(next, _): &(Flips, _)| self.is_like(next, node, player))
                .expect("lumped states have the same future");
            moves.push(Move { rule, branch: player.branch(&state, &next, Some(probability)) });
            state = next;
        };
        Ok(Some(Run { moves, ending }))
    }

    /// The situations nearest to the start.
    pub fn sketch(&self, chance: impl Fn(usize) -> Option<f64>, player: &Player) -> Vec<Situation> {
        let (mut met, mut situations) = (IndexSet::from([0]), Vec::new());
        while let Some(&node) = met.get_index(situations.len())
            && situations.len() < SKETCHED
            && !matches!(self.nodes[node].kind, Kind::Open)
        {
            let branches = self.edges(node).iter().map(|edge| {
                let (from, to) = (&self.states[node], &self.states[edge.to]);
                let (number, _) = met.insert_full(self.resolve(edge.to));
                (player.branch(from, to, Some(edge.probability)), number)
            });
            let kind = &self.nodes[node].kind;
            situations.push(Situation {
                is_goal: matches!(kind, Kind::Goal),
                rule: if let Kind::Acts(rule, _) = kind { Some(*rule) } else { None },
                chance: chance(node),
                branches: branches.collect(),
            });
        }
        situations
    }

    /// The nodes after the start.
    fn path_to(&self, wanted: impl Fn(usize) -> bool) -> Option<Vec<usize>> {
        let (mut parents, mut queue) = (vec![None; self.nodes.len()], VecDeque::from([0]));
        while let Some(node) = queue.pop_front() {
            if wanted(node) {
                let mut path = std::iter::successors(Some(node), |&it| parents[it]).collect_vec();
                path.pop();
                path.reverse();
                return Some(path);
            }
            for to in self.edges(node).iter().map(|edge| self.resolve(edge.to)) {
                if to != 0 && parents[to].is_none() {
                    parents[to] = Some(node);
                    queue.push_back(to);
                }
            }
        }
        None
    }
}
