//! What a policy achieves, proved as far as its graph can be explored and estimated beyond that.

use fixedbitset::FixedBitSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::Model;

use super::chain::Chain;
use super::graph::{Edge, Graph, Kind};
use super::player::{ALMOST_SURE, Player, reward_function};
use super::trials::{Simulator, prize};
use super::{Ending, Rule, Run, Schedule, Situation, Trials};

/// The trials behind an estimate, if there is work enough for all.
const SAMPLING: Schedule = Schedule { trials: 10_000, seed: 0x5eed, max_steps: 100_000 };

/// What a policy is proved to do. Each implies those before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Guarantee {
    /// Nothing is promised beyond a chance.
    Partial,
    /// The goal stays reachable whatever happens, so every fair run ends there.
    StrongCyclic,
    /// Every run reaches the goal, and no state comes twice.
    Strong,
}

/// What [`check`] found.
#[derive(Clone, Debug)]
pub struct Checked {
    pub guarantee: Guarantee,
    /// Whether every reachable state was accounted for. If not, a better guarantee may hold.
    pub is_complete: bool,
    /// The chance of reaching the goal is proved to lie between these.
    pub bounds: [f64; 2],
    /// The mean over the runs that reach the goal, if it was worked out exactly.
    pub expected_cost: Option<f64>,
    /// The same over all runs, each up to where the goal is reached or lost.
    pub expected_reward: Option<f64>,
    /// Present if something could not be worked out exactly.
    pub trials: Option<Trials>,
    /// One with a step that does not apply, if any such was found.
    pub failing: Option<Run>,
    /// How many states were explored, lumped ones counting once.
    pub states: usize,
    /// The first of them.
    pub sketch: Vec<Situation>,
}

/// Judges a policy. It explores for at most `allowance`, and spends at most half as much on
/// arithmetic, and as much on trials.
pub fn check(
    model: &Model,
    rules: &[Rule],
    allowance: Work,
    budget: &mut Budget,
) -> Result<Checked, Stop> {
    let player = &mut Player::new(model, rules, budget)?;
    let graph = Graph::new(player, allowance, budget)?;
    let analysis = Analysis::new(&graph, budget)?;
    let bounds = budget.attempt(allowance / 4, |budget| analysis.bounds(budget))?;
    let chances = bounds.as_ref().map(|(lower, _)| &lower[..]).filter(|_| graph.is_complete());
    let payoffs =
        |budget: &mut _| chances.map(|it| analysis.payoffs(it, model, budget)).transpose();
    let payoffs = budget.attempt(allowance / 4, payoffs)?.flatten();
    let mut checked = Checked {
        guarantee: analysis.guarantee(),
        is_complete: graph.is_complete(),
        bounds: bounds.as_ref().map_or([0.0, 1.0], |(lower, upper)| [lower[0], *upper]),
        expected_cost: payoffs.and_then(|(cost, _)| cost),
        expected_reward: payoffs.and_then(|(_, reward)| reward),
        trials: None,
        failing: analysis.failing(player, budget)?,
        states: (0..graph.nodes.len()).filter(|&node| graph.resolve(node) == node).count(),
        sketch: graph.sketch(|node| Some(chances?[node]), player),
    };
    if checked.guarantee > Guarantee::Partial {
        checked.bounds = [1.0; 2];
    }
    if payoffs.is_none() {
        sample(&mut checked, player, allowance, budget)?;
    }
    Ok(checked)
}

fn sample(
    checked: &mut Checked,
    player: &mut Player,
    allowance: Work,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let mut simulator = Simulator::new(player, None, SAMPLING);
    let trials = budget.attempt(allowance, |budget| Ok(simulator.run(budget)))?;
    budget.check()?;
    checked.trials = trials.filter(|trials| trials.trials > 0);
    let Some(Trials { failing: Some(seed), inapplicable, .. }) = checked.trials else {
        return Ok(());
    };
    let known = checked.failing.as_ref().map(|run| matches!(run.ending, Ending::Inapplicable(..)));
    if known.is_none_or(|is_inapplicable| !is_inapplicable && inapplicable > 0) {
        let mut states = Vec::new();
        let (ending, _) = simulator.trial(seed, |player| states.push(player.state()), budget)?;
        let ending = ending.expect("a seed gives the same trial again");
        checked.failing = Some(player.retrace(&states, ending, budget)?);
    }
    Ok(())
}

struct Analysis<'a> {
    graph: &'a Graph,
    /// The nodes that have a way to the goal or to an open node.
    hopeful: FixedBitSet,
    /// A run ends at any other.
    chain: Chain,
}

impl<'a> Analysis<'a> {
    fn new(graph: &'a Graph, budget: &mut Budget) -> Result<Self, Stop> {
        budget.tick(300 * graph.nodes.len() as Work)?;
        let hopeful = graph.ancestors(|kind| matches!(kind, Kind::Goal | Kind::Open));
        let transitions = hopeful.ones().flat_map(|node| {
            graph.edges(node).iter().map(move |it| (node, graph.resolve(it.to), it.probability))
        });
        Ok(Self { graph, chain: Chain::new(graph.nodes.len(), transitions), hopeful })
    }

    fn guarantee(&self) -> Guarantee {
        match self.graph.is_complete() && self.hopeful.is_full() {
            false => Guarantee::Partial,
            true if self.chain.has_cycle() => Guarantee::StrongCyclic,
            true => Guarantee::Strong,
        }
    }

    /// A lower bound on each node's chance, and an upper bound on that of the start.
    fn bounds(&self, budget: &mut Budget) -> Result<(Vec<f64>, f64), Stop> {
        let Self { graph, chain, .. } = self;
        if self.guarantee() > Guarantee::Partial {
            return Ok((vec![1.0; graph.nodes.len()], 1.0));
        }
        let is_goal = |node: usize| f64::from(matches!(graph.nodes[node].kind, Kind::Goal));
        let is_open = |node: usize| f64::from(matches!(graph.nodes[node].kind, Kind::Open));
        let mut lower = chain.totals(is_goal, budget)?;
        // Rounding must not hide that a run can fail, or that one can succeed.
        let least = if self.hopeful[0] { f64::MIN_POSITIVE } else { 0.0 };
        let most = if self.hopeful.is_full() { 1.0 } else { ALMOST_SURE };
        lower.iter_mut().for_each(|chance| *chance = chance.min(1.0));
        lower[0] = lower[0].min(ALMOST_SURE);
        let unknown = if graph.is_complete() { 0.0 } else { chain.totals(is_open, budget)?[0] };
        let upper = (lower[0] + unknown).clamp(least, most);
        Ok((lower, upper))
    }

    /// The expected cost of success, and the expected reward.
    fn payoffs(
        &self,
        chances: &[f64],
        model: &Model,
        budget: &mut Budget,
    ) -> Result<(Option<f64>, Option<f64>), Stop> {
        let mut total = |gain: &dyn Fn(&Edge) -> f64| {
            let edges = |node| self.graph.edges(node).iter().filter(move |_| self.hopeful[node]);
            let mean =
                |node| edges(node).fold(0.0, |sum, edge| sum + edge.probability * gain(edge));
            self.chain.totals(mean, budget).map(|totals| totals[0])
        };
        let cost = total(&|edge| edge.payoff.cost * chances[self.graph.resolve(edge.to)])?;
        let reward =
            reward_function(model).map(|_| total(&|edge| edge.payoff.reward)).transpose()?;
        let cost = (chances[0] > 0.0).then(|| cost / chances[0]);
        Ok((cost, reward.map(|reward| reward + chances[0] * prize(model))))
    }

    /// A run with the plainest fault.
    fn failing(&self, player: &mut Player, budget: &mut Budget) -> Result<Option<Run>, Stop> {
        let fault = |node: usize| match self.graph.nodes[node].kind {
            Kind::Inapplicable => Some(0),
            Kind::NoRule => Some(1),
            _ => (!self.hopeful[node]).then_some(2),
        };
        let Some(plainest) = (0..self.graph.nodes.len()).filter_map(fault).min() else {
            return Ok(None);
        };
        self.graph.run_to(|node| fault(node) == Some(plainest), player, budget)
    }
}
