//! Makes a relaxed plan produce what it consumes.
//!
//! The relaxation spends the same fuel any number of times, and lets one goal undo another. Here
//! the plan's effects on each quantity are added up. Where the total leaves a goal or the last
//! consumer short, the best mover is repeated more often, which may leave others short in turn.

use shakey_budget::Work;
use shakey_task::{Cost, FactId, OpId};

use super::progress::repeats;
use super::{Direction, Mover, Node, Progress, Subgoals};

/// Shortfalls can chase each other for ever, so each direction is topped up only so often.
const MAX_TOP_UPS: u32 = 64;

pub struct Balance<'a> {
    subgoals: &'a Subgoals,
    accounts: Vec<Account>,
    /// The directions whose accounts are in use.
    open: Vec<Direction>,
    /// Where the search for a shortfall goes on.
    next: usize,
}

/// Distances are from the state, along the direction.
#[derive(Clone, Copy, Default)]
struct Account {
    is_open: bool,
    /// How far the plan goes.
    travel: f64,
    /// How far it must go for the goal, and for the least demanding consumer.
    goal: Option<Demand>,
    consumer: Option<Demand>,
    /// The most that one step of the plan takes away.
    loss: f64,
    top_ups: u32,
}

/// A distance, and whether it must be exceeded.
type Demand = (f64, bool);

/// What to do about a shortfall.
pub enum Remedy {
    Repeat {
        op: OpId,
        rule: u32,
        times: u32,
        fact: FactId,
    },
    /// Nothing makes up for it. It is worth this many steps.
    Lack(Cost),
}

/// What the exploration has found.
#[derive(Clone, Copy)]
pub struct Findings<'a> {
    pub progress: &'a Progress<'a>,
    /// The cost of a rule's conditions and of one application, if it has fired.
    pub total: &'a dyn Fn(u32) -> Option<Cost>,
    pub counts: &'a [u32],
}

impl<'a> Balance<'a> {
    pub fn new(subgoals: &'a Subgoals) -> Self {
        let accounts = vec![Account::default(); 2 * subgoals.quantities.len()];
        Self { subgoals, accounts, open: Vec::new(), next: 0 }
    }

    pub fn start(&mut self, goal: &[Node], progress: &Progress) {
        self.open
            .drain(..)
            .for_each(|direction| self.accounts[direction as usize] = Account::default());
        self.next = 0;
        for (direction, demand) in goal.iter().filter_map(|&node| progress.distance(node)) {
            let goal = &mut self.account(direction).goal;
            *goal = Some(goal.filter(|&known| known > demand).unwrap_or(demand));
        }
    }

    fn account(&mut self, direction: Direction) -> &mut Account {
        let account = &mut self.accounts[direction as usize];
        if !std::mem::replace(&mut account.is_open, true) {
            self.open.push(direction);
        }
        account
    }

    /// Adds `times` applications of `op`, whose conditions are `body`.
    pub fn book(
        &mut self,
        op: OpId,
        times: u32,
        body: &[Node],
        findings: Findings,
        work: &mut Work,
    ) {
        for shift in &self.subgoals.shifts[op] {
            let gain = signed_gain(shift, findings);
            let account = self.account(shift.direction);
            account.travel += gain * f64::from(times);
            *work += 8;
            if gain >= 0.0 {
                continue;
            }
            account.loss = account.loss.max(-gain);
            let demands = body.iter().filter_map(|&node| findings.progress.distance(node));
            for (_, (distance, is_strict)) in demands.filter(|it| it.0 == shift.direction) {
                let demand = (distance + gain, is_strict);
                account.consumer =
                    Some(account.consumer.filter(|&known| known < demand).unwrap_or(demand));
            }
        }
    }

    /// Deals with the next shortfall, if there is one.
    pub fn remedy(&mut self, findings: Findings, work: &mut Work) -> Option<Remedy> {
        let count = self.open.len();
        let mut turns = (self.next..count).chain(0..self.next).inspect(|_| *work += 3);
        let (at, (gap, is_strict)) =
            turns.find_map(|at| Some((at, self.accounts[self.open[at] as usize].shortfall()?)))?;
        let direction = self.open[at];
        self.next = at + 1;
        let offers = self.subgoals.suppliers[direction as usize].iter().filter_map(|mover| {
            *work += 5;
            let total = (findings.total)(mover.rule)?;
            let gain = Some(signed_gain(mover, findings)).filter(|&gain| gain > 0.0)?;
            *work += 10 + 5 * self.subgoals.shifts[mover.op].len() as Work;
            let times = repeats(gap, gain, is_strict);
            let setup = if findings.counts[mover.op.index()] > 0 {
                0
            } else {
                total.saturating_sub(mover.cost)
            };
            let each = f64::from(mover.cost) * (1.0 + self.toll(mover.op, findings));
            Some((f64::from(setup) + f64::from(times) * each, mover, times))
        });
        let best = offers.min_by(|a, b| a.0.total_cmp(&b.0));
        let account = &mut self.accounts[direction as usize];
        account.top_ups = if best.is_some() { account.top_ups + 1 } else { MAX_TOP_UPS };
        Some(match best {
            Some((_, mover, times)) => Remedy::Repeat {
                op: mover.op,
                rule: mover.rule,
                times,
                fact: self.subgoals.rates[direction as usize].purpose,
            },
            None => Remedy::Lack(repeats(4.0 * gap, account.loss, true)),
        })
    }

    /// How many steps it takes to make up for one application of `op`. Taking from what has been
    /// topped up counts for more each time, which breaks cycles.
    fn toll(&self, op: OpId, findings: Findings) -> f64 {
        let toll = |shift: &Mover| {
            let direction = shift.direction as usize;
            let steps =
                (-signed_gain(shift, findings)).max(0.0) / self.subgoals.rates[direction].step;
            steps * (0.5 + f64::from(self.accounts[direction].top_ups))
        };
        self.subgoals.shifts[op].iter().map(toll).sum()
    }
}

impl Account {
    fn shortfall(&self) -> Option<Demand> {
        let (distance, is_strict) = [self.goal, self.consumer]
            .into_iter()
            .flatten()
            .reduce(|a, b| if a > b { a } else { b })?;
        let (gap, noise) = (distance - self.travel, 1e-6 * distance.abs());
        let is_short = if is_strict { gap >= -noise } else { gap > noise };
        (is_short && self.top_ups < MAX_TOP_UPS).then_some((gap.max(0.0), is_strict))
    }
}

/// Where the gain is 0 for now, it will have the sign that can be reached.
fn signed_gain(mover: &Mover, findings: Findings) -> f64 {
    match findings.progress.gain_now(mover) {
        0.0 if (findings.total)(mover.rule).is_some() => mover.gain.into(),
        0.0 => (-mover.gain).into(),
        gain => gain,
    }
}
