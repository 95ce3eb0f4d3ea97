//! Skips a state that differs from an earlier one only in having less of what is always good to
//! have, such as fuel or money. Any plan from it also works from the earlier one.

use rustc_hash::FxHashMap;
use shakey_budget::Work;
use shakey_task::{Change, FactId, FluentId, Rational, Space, State};

use crate::registry::hash;

/// So many states are remembered for each way in which all else can be.
const MAX_RIVALS: usize = 64;

/// With this many words remembered, all are forgotten.
const MAX_WORDS: usize = 1 << 24;

pub struct Dominance {
    /// The word of each resource, and whether less of it is better.
    resources: Vec<(usize, bool)>,
    /// By the hash of the rest of a state: that rest, then the resources of each rival.
    rivals: FxHashMap<u64, Vec<i64>>,
    words: usize,
    rest: Vec<u64>,
    stock: Vec<i64>,
}

impl Dominance {
    /// `None` if no fluent is such a resource.
    pub fn new(space: &Space, goal: &[FactId]) -> Option<Self> {
        let resource = |(fluent, [less, more]): (usize, [bool; 2])| {
            Some((space.layout.registers().word(FluentId::new(fluent))?, less))
                .filter(|_| !less || !more)
        };
        let resources: Vec<_> = (!space.task.numeric.is_empty())
            .then(|| benefits(space, goal))?
            .into_iter()
            .enumerate()
            .filter_map(resource)
            .collect();
        (!resources.is_empty()).then(|| Self {
            resources,
            rivals: FxHashMap::default(),
            words: 0,
            rest: Vec::new(),
            stock: Vec::new(),
        })
    }

    /// Says whether an earlier state is at least as good, and otherwise remembers this one.
    pub fn is_dominated(&mut self, state: &State, work: &mut Work) -> bool {
        let Self { resources, rest, stock, .. } = self;
        state.packed().clone_into(rest);
        stock.clear();
        for &(word, less_is_better) in resources.iter() {
            let amount = std::mem::take(&mut rest[word]) as i64;
            stock.push(if less_is_better { !amount } else { amount });
        }
        if self.words > MAX_WORDS {
            (self.rivals, self.words) = Default::default();
        }
        let own = rest.iter().map(|&word| word as i64);
        let known = self.rivals.entry(hash(rest)).or_insert_with(|| own.clone().collect());
        let (key, rivals) = known.split_at_mut(rest.len());
        *work += (100 + rest.len() + rivals.len() / 2) as Work;
        let covers = |a: &[i64], b: &[i64]| a.iter().zip(b).all(|(a, b)| a >= b);
        if !own.eq(key.iter().copied()) {
            return false;
        } else if rivals.chunks(stock.len()).any(|rival| covers(rival, stock)) {
            return true;
        }
        let count = rivals.len() / stock.len();
        let beaten = rivals.chunks(stock.len()).position(|rival| covers(stock, rival));
        match beaten.or((count == MAX_RIVALS).then_some(self.words % MAX_RIVALS)) {
            Some(place) => rivals[place * stock.len()..][..stock.len()].copy_from_slice(stock),
            None => known.extend_from_slice(stock),
        }
        self.words += 1 + if count == 0 { rest.len() + 8 } else { 0 } + stock.len() / 2 * 2;
        false
    }
}

/// For each fluent, whether it can be good to have less of it, and to have more.
fn benefits(space: &Space, goal: &[FactId]) -> Vec<[bool; 2]> {
    let task = space.task;
    let mut is_wanted = vec![false; task.variables.fact_count()];
    for &fact in goal.iter().chain(task.operators.preconditions.items()) {
        is_wanted[fact.index()] = true;
    }
    for &fact in task.operators.conditions.items().iter().chain(task.axioms.bodies.items()) {
        is_wanted[task.variables.fact_range(task.variables.var(fact))].fill(true);
    }
    let mut benefits = vec![[false; 2]; task.numeric.initial.len()];
    let mut opaque = Vec::new();
    for (first, quantity) in task.quantities() {
        let vars = (0..quantity.thresholds.len()).map(|at| first + at);
        let wanted = [0, 1].map(|value| {
            vars.clone().any(|var| is_wanted[task.variables.fact(var, value).index()])
        });
        let Some(weights) = quantity.sum.linear() else {
            opaque.extend(quantity.sum.fluents());
            continue;
        };
        for (fluent, weight) in weights {
            for (up, is_wanted) in wanted.into_iter().enumerate() {
                benefits[fluent.index()][up ^ usize::from(weight < Rational::ZERO)] |= is_wanted;
            }
        }
    }
    opaque.extend(task.numeric.amounts.iter().flat_map(|amount| amount.fluents()));
    let scaled =
        task.numeric.updates.items().iter().filter(|update| update.change == Change::Scale);
    opaque
        .into_iter()
        .chain(scaled.map(|update| update.fluent))
        .for_each(|fluent| benefits[fluent.index()] = [true; 2]);
    benefits
}
