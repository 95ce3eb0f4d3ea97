//! Heuristic search for the best chance of reaching the goal, in the manner of FRET (Kolobov et al.
//! 2011; Steinmetz, Hoffmann and Buffet 2016).
//!
//! Each round grows the envelope along the choices that look best, collapses its traps and tightens
//! its values. The envelope grows by half each time, so all rounds cost a few times the last one.
//! A frontier that is worth 1 would have every safe state explored before any risk is taken. So it
//! is doubted at first, the more the farther from the goal, and the doubt fades as policies close.

use itertools::Itertools;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};

use super::bounds::Quotient;
use super::cheapest::Strategy;
use super::envelope::Envelope;
use super::mdp::Node;
use super::setting::Setting;
use super::summary::summarise;
use crate::{Matcher, Rule};

const FIRST_DOUBT: f64 = 0.05;
const LEAST_DOUBT: f64 = 0.001;
/// For the expected costs in one envelope.
const COST_WORK: Work = 200 * MILLISECOND;

pub struct Search<'a> {
    envelope: Envelope<'a>,
    sweeps: usize,
}

impl<'a> Search<'a> {
    pub fn new(setting: &'a Setting, budget: &mut Budget) -> Result<Self, Stop> {
        Ok(Self { envelope: Envelope::new(setting, FIRST_DOUBT, budget)?, sweeps: 50 })
    }

    /// What [`Self::rules`] achieve at least, and what no policy can beat.
    pub fn bounds(&self) -> [f64; 2] {
        let start = self.envelope.values[0];
        [start.lower, if self.envelope.doubt() == 0.0 { start.upper } else { 1.0 }]
    }

    /// Whether the goal is certain.
    pub fn is_sure(&self) -> bool {
        self.envelope.values[0].is_sure
    }

    /// Whether the bounds have met.
    pub fn is_finished(&self) -> bool {
        self.is_sure() || self.envelope.doubt() == 0.0 && self.envelope.values[0].is_tight()
    }

    /// Goes on for about `allowance`, or until it is finished.
    pub fn run(&mut self, allowance: Work, budget: &mut Budget) -> Result<(), Stop> {
        let end = budget.work() + allowance;
        while !self.is_finished() && budget.work() < end {
            let has_grown = self.envelope.grow(end, regrets, budget)?;
            self.evaluate(allowance / 2, budget)?;
            let (start, doubt) = (self.envelope.values[0], self.envelope.doubt());
            if doubt > 0.0 && (!has_grown || start.lower >= 0.95 * start.upper) {
                self.envelope.set_doubt(if doubt < 4.0 * LEAST_DOUBT { 0.0 } else { doubt / 4.0 });
            } else if !has_grown {
                self.sweeps = self.sweeps.saturating_mul(4);
            }
        }
        Ok(())
    }

    /// Takes in the states that `rules` reach, which must all keep the goal in reach, and returns
    /// their expected cost. `None` if that takes more than `allowance`.
    pub fn follow(
        &mut self,
        rules: &[Rule],
        allowance: Work,
        budget: &mut Budget,
    ) -> Result<Option<f64>, Stop> {
        let (envelope, end) = (&mut self.envelope, budget.work() + allowance);
        let matcher = Matcher::of(envelope.setting.space, rules);
        let (mut pending, mut taken) = (vec![0], rustc_hash::FxHashMap::default());
        while let Some(node) = pending.pop() {
            if budget.work() > end {
                return Ok(None);
            } else if taken.contains_key(&node) {
                continue;
            } else if let Node::Frontier(_) = envelope.mdp.nodes[node] {
                envelope.expand(node, budget)?;
            }
            let action = matcher.first(rules, &envelope.state(node)).map(|rule| rules[rule].action);
            let choice = envelope.mdp.choices(node).find(|&c| Some(envelope.actions[c]) == action);
            taken.insert(node, choice);
            pending.extend(choice.into_iter().flat_map(|choice| envelope.mdp.successors(choice)));
        }
        self.evaluate(0, budget)?;
        let Envelope { mdp, values, .. } = &self.envelope;
        let is_taken = |choice| taken.get(&mdp.owners[choice]) == Some(&Some(choice));
        Ok(Strategy::new(mdp, values, is_taken, COST_WORK, budget)?.cost)
    }

    /// Looks around the best strategy for a cheaper one that is as likely to succeed.
    pub fn economise(&mut self, allowance: Work, budget: &mut Budget) -> Result<Strategy, Stop> {
        let end = budget.work() + allowance;
        self.envelope.set_doubt(0.0);
        loop {
            let strategy = self.strategy(budget)?;
            let detours = |envelope: &Envelope, node| departures(envelope, &strategy, node);
            if budget.work() >= end || !self.envelope.grow(end, detours, budget)? {
                return Ok(strategy);
            }
            self.evaluate(allowance, budget)?;
        }
    }

    pub fn strategy(&self, budget: &mut Budget) -> Result<Strategy, Stop> {
        Strategy::new(&self.envelope.mdp, &self.envelope.values, |_| true, COST_WORK, budget)
    }

    /// No rule matches a state that `strategy` reaches and has no choice for.
    pub fn rules(&self, strategy: &Strategy, budget: &mut Budget) -> Result<Vec<Rule>, Stop> {
        let Envelope { setting, mdp, actions, .. } = &self.envelope;
        let is_reached = strategy.reachable(mdp);
        let is_left =
            |&node: &usize| strategy.choices[node].is_none() && mdp.nodes[node] != Node::Goal;
        let nodes = strategy.order.iter().copied().chain((0..mdp.nodes.len()).filter(is_left));
        let example =
            |node| (self.envelope.state(node), strategy.choices[node].map(|c| actions[c]));
        summarise(
            setting,
            &nodes.filter(|&node| is_reached[node]).map(example).collect_vec(),
            budget,
        )
    }

    /// Spends at most `allowance` on iteration.
    fn evaluate(&mut self, allowance: Work, budget: &mut Budget) -> Result<(), Stop> {
        let Envelope { mdp, values, .. } = &mut self.envelope;
        Quotient::new(mdp, budget)?.tighten(values, self.sweeps, allowance, budget)
    }
}

/// How much worse each choice of `node` looks than the best, in steps.
fn regrets(envelope: &Envelope, node: usize) -> Vec<Option<f64>> {
    let Envelope { mdp, values, .. } = envelope;
    let promises = mdp.choices(node).map(|c| mdp.mean(c, |to| values[to].upper)).collect_vec();
    let best = promises.iter().copied().fold(0.0, f64::max);
    let regret = |promise: f64| {
        let is_open = !values[node].is_tight() && promise > values[node].lower;
        is_open.then(|| (best / promise).ln() / envelope.doubt().max(LEAST_DOUBT))
    };
    promises.into_iter().map(regret).collect()
}

/// Each choice that could be as good as that of `strategy` counts as one step away from it. Where
/// the strategy has none, the choice that seems to get nearest to the goal stands in.
fn departures(envelope: &Envelope, strategy: &Strategy, node: usize) -> Vec<Option<f64>> {
    let Envelope { mdp, values, .. } = envelope;
    let steps = |to: usize| match mdp.nodes[to] {
        Node::Goal => 0.0,
        Node::Frontier(steps) => steps.into(),
        Node::Dead | Node::Expanded(_) => f64::from(u32::MAX),
    };
    let nearest =
        || mdp.choices(node).min_by(|&a, &b| mdp.mean(a, steps).total_cmp(&mdp.mean(b, steps)));
    let taken = strategy.choices.get(node).copied().flatten().or_else(nearest);
    let detour = |choice| {
        let promise = mdp.mean(choice, |to| values[to].upper);
        (promise > 0.999_999 * values[node].lower).then_some(f64::from(Some(choice) != taken))
    };
    mdp.choices(node).map(detour).collect()
}
