//! Large neighbourhood search: plans a stretch of the plan anew, for another choice of soft goals.
//!
//! The search commits to a few goals that the plan misses, and to most of those that it meets. Its
//! goal is what the rest of the plan needs, so it stays small however long the plan is.

use std::ops::Range;

use fastrand::Rng;
use rustc_hash::FxHashSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::relaxation::{Explorer, Measure, Relaxation, Towards};
use shakey_heuristics::{Costs, Estimate, Evaluator};
use shakey_task::{FactId, Lists, OpId, Query, SoftGoals, Space, State, Task};

use super::guards::Guarded;
use super::trail::{Player, Trail};
use crate::Instance;
use crate::lazy::{Lazy, Style};

/// A relaxed plan of more steps is always followed by lookahead.
const LONG: usize = 100;

/// What a search commits to.
#[derive(Clone, Copy)]
pub struct Stance {
    wishes: Amount,
    /// How many of the soft goals that are met it may lose.
    doubts: Amount,
}

#[derive(Clone, Copy)]
enum Amount {
    None,
    One,
    /// Each order of magnitude is as likely.
    Some,
    All,
}

impl Stance {
    /// The first one wishes for everything, which is often not too much.
    pub const ALL: [Self; 9] = [
        Self { wishes: Amount::All, doubts: Amount::None },
        Self { wishes: Amount::One, doubts: Amount::None },
        Self { wishes: Amount::One, doubts: Amount::One },
        Self { wishes: Amount::One, doubts: Amount::Some },
        Self { wishes: Amount::One, doubts: Amount::All },
        Self { wishes: Amount::Some, doubts: Amount::None },
        Self { wishes: Amount::Some, doubts: Amount::Some },
        Self { wishes: Amount::Some, doubts: Amount::All },
        Self { wishes: Amount::None, doubts: Amount::One },
    ];
}

impl Amount {
    fn of(self, total: usize, random: &mut Rng) -> usize {
        total.min(match self {
            Self::None => 0,
            Self::One => 1,
            Self::Some => (1.0 + total as f64).powf(random.f64()) as usize,
            Self::All => total,
        })
    }
}

pub struct Replanner<'a> {
    space: &'a Space<'a>,
    guarded: &'a Guarded,
    relaxation: Relaxation,
    /// That of the relaxation before factoring.
    pub size: Work,
    claims: Claims,
    /// For each soft goal, how often it has been wished for since a plan last met it.
    tries: Vec<u32>,
}

impl<'a> Replanner<'a> {
    pub fn new(
        space: &'a Space,
        guarded: &'a Guarded,
        goals: &SoftGoals,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let soft = goals.soft.iter().flat_map(|goal| &goal.ways).flatten();
        let all: Vec<_> = goals.hard.iter().chain(soft).copied().collect();
        let relaxation = Relaxation::new(space, &all, Costs::PlusOne, budget)?;
        let size = relaxation.size() as Work;
        let relaxation = relaxation.factored(&space.task.variables, budget)?.unwrap_or(relaxation);
        let (claims, tries) = (Claims::new(space.task), vec![0; goals.soft.len()]);
        Ok(Self { space, guarded, relaxation, size, claims, tries })
    }

    /// How many steps of `trail` to keep, and what to go on with.
    pub fn propose(
        &mut self,
        stance: Stance,
        trail: &Trail,
        player: &Player,
        random: &mut Rng,
        budget: &mut Budget,
    ) -> Result<Option<(usize, Vec<OpId>)>, Stop> {
        let (wishes, kept) = self.commit(stance, trail, player, random);
        let window = self.window(trail, player, &wishes, random);
        let size = kept.len() + player.goals.soft.len() + self.claims.holders.len() / 8;
        budget.tick(500 + ((20 + trail.ops.len() - window.end) * 3 * size) as Work)?;
        let committed: FxHashSet<_> = wishes.iter().chain(&kept).collect();
        let mut packed = trail.state(window.start)[..self.space.layout.stored_width()].to_vec();
        for (_, &ruin) in self.guarded.ruins.iter().filter(|(fact, _)| !committed.contains(fact)) {
            self.space.layout.set(&mut packed, ruin);
        }
        let mut start = State::default();
        self.space.load(&mut start, &packed);

        let effort =
            (10 + window.len() + 4 * wishes.len()) << random.u32(..).trailing_zeros().min(8);
        let (needs, rest) = regress(trail, window.end, kept, player.space, random.bool());
        self.claims.clear();
        let mut goal = [wishes, needs].concat();
        goal.retain(|&fact| !self.guarded.ruins.contains_key(&fact) && self.claims.claim(&[fact]));
        let stretch = self.search(start, goal, &player.goals.hard, effort, random, budget)?;
        Ok(stretch.map(|stretch| (window.start, [stretch, rest].concat())))
    }

    /// Facts to have at the end: of soft goals that `trail` misses, and of goals that it meets.
    fn commit(
        &mut self,
        stance: Stance,
        trail: &Trail,
        player: &Player,
        random: &mut Rng,
    ) -> (Vec<FactId>, Vec<FactId>) {
        let SoftGoals { hard, soft, .. } = player.goals;
        let (mut met, mut missed) = (Vec::new(), Vec::new());
        for (index, (goal, tries)) in soft.iter().zip(&mut self.tries).enumerate() {
            if let Some(way) = player.way(goal, trail.last()) {
                *tries = 0;
                met.push(way);
            } else if !goal.ways.is_empty() {
                // Sorting by this draws goals in proportion to their promise. A dear one may be
                // out of reach although the relaxation reaches it.
                let promise = f64::from(goal.price).sqrt() / (1.0 + f64::from(*tries)).powi(2);
                missed.push((-random.f64().ln() / promise, index));
            }
        }
        missed.sort_by(|a, b| a.0.total_cmp(&b.0));
        let count = stance.wishes.of(missed.len(), random);
        self.claims.clear();
        self.claims.claim(hard);
        let (mut wishes, mut kept) = (Vec::new(), hard.clone());
        for &(_, index) in missed.iter().take(count) {
            self.tries[index] = self.tries[index].saturating_add(u32::from(count == 1));
            let ways = &soft[index].ways;
            let way = &ways[random.usize(..ways.len())];
            if self.claims.claim(way) {
                wishes.extend(way);
            }
        }
        random.shuffle(&mut met);
        for way in &met[stance.doubts.of(met.len(), random)..] {
            if self.claims.claim(way) {
                kept.extend(*way);
            }
        }
        (wishes, kept)
    }

    /// The steps to replace. They include the first that ruins a wish.
    fn window(
        &self,
        trail: &Trail,
        player: &Player,
        wishes: &[FactId],
        random: &mut Rng,
    ) -> Range<usize> {
        let length = trail.ops.len();
        let is_ruined = |fact: &FactId, steps| {
            self.guarded.ruins.contains_key(fact)
                && !player.space.layout.holds(trail.state(steps), *fact)
        };
        let ruin = (0..length).find(|&step| wishes.iter().any(|fact| is_ruined(fact, step + 1)));
        let centre = ruin.unwrap_or_else(|| match random.u32(..4) {
            0 => length,
            _ => random.usize(..=length),
        });
        let mut reach = |limit: usize| match random.u32(..4) {
            0 => limit,
            _ => (2.0 + limit as f64).powf(random.f64()) as usize - 1,
        };
        let after = (centre + usize::from(ruin.is_some())).min(length);
        centre.saturating_sub(reach(centre))..length.min(after + reach(length - after))
    }

    /// Plans for what is in reach of `goal`, with about `effort` evaluations.
    fn search(
        &self,
        start: State,
        mut goal: Vec<FactId>,
        hard: &[FactId],
        effort: usize,
        random: &mut Rng,
        budget: &mut Budget,
    ) -> Result<Option<Vec<OpId>>, Stop> {
        let mut explorer = Explorer::new(&self.relaxation, Measure::Add).towards(&goal);
        let mut work = 2_000 + self.relaxation.size() as Work / 2;
        let estimate = explorer.estimate(&start, &mut work);
        budget.tick(work)?;
        if estimate == Estimate::DeadEnd {
            let mut lost = goal.extract_if(.., |fact| explorer.cost(*fact).is_none());
            if lost.any(|fact| hard.contains(&fact)) {
                return Ok(None);
            }
        }
        goal.sort_unstable();
        goal.dedup();
        let query = Query { goal, ..Query::default() };
        let instance = Instance { start, ..Instance::new(self.space, &query) };
        let styles = [Some(Style::Deep), Some(Style::Broad), None, None];
        // Step by step, a long way would take too many evaluations.
        let choices = if explorer.relaxed_plan().len() > LONG { 2 } else { styles.len() };
        let search = Lazy {
            heuristic: Some(&Towards(&self.relaxation, &query.goal)),
            lookahead: styles[random.usize(..choices)],
            weight: [Some(1), Some(2), Some(5), None][random.usize(..4)],
            seed: random.u64(1..),
            ..Lazy::default()
        };
        let allowance = effort as Work * (1_000 + self.relaxation.size() as Work);
        Ok(budget.attempt(allowance, |budget| search.search(&instance, budget))?.flatten())
    }
}

/// What the steps from `first` on need in order to end with `needs`, and those steps: all of them,
/// or only the ones that supply something.
fn regress(
    trail: &Trail,
    first: usize,
    mut needs: Vec<FactId>,
    space: &Space,
    keep_all: bool,
) -> (Vec<FactId>, Vec<OpId>) {
    let (operators, mut steps) = (&space.task.operators, Vec::new());
    for (index, &op) in trail.ops.iter().enumerate().skip(first).rev() {
        let holds = |fact: &FactId| space.layout.holds(trail.state(index), *fact);
        let supplied: Vec<_> = needs.extract_if(.., |fact| !holds(fact)).collect();
        if keep_all || !supplied.is_empty() {
            steps.push(op);
            let useful = operators.conditional[op].iter().filter(|it| supplied.contains(&it.then));
            let conditions =
                useful.map(|it| operators.condition(it)).filter(|it| it.iter().all(holds));
            for fact in conditions.flatten().chain(&operators.preconditions[op]) {
                if !needs.contains(fact) {
                    needs.push(*fact);
                }
            }
        }
    }
    steps.reverse();
    (needs, steps)
}

/// A set of facts of which no two are mutex.
struct Claims {
    /// For each fact, its variable and its mutex groups.
    seats: Lists<usize>,
    holders: Vec<Option<FactId>>,
}

impl Claims {
    fn new(task: &Task) -> Self {
        let (seats, count) = task.groups_by_fact();
        Self { seats, holders: vec![None; count] }
    }

    fn clear(&mut self) {
        self.holders.fill(None);
    }

    /// Adds all of `facts`, or none.
    fn claim(&mut self, facts: &[FactId]) -> bool {
        let Self { seats, holders } = self;
        let wanted = facts.iter().flat_map(|&fact| seats[fact].iter().map(move |&it| (it, fact)));
        let fits = wanted.clone().all(|(seat, fact)| holders[seat].is_none_or(|it| it == fact));
        if fits {
            wanted.for_each(|(seat, fact)| holders[seat] = Some(fact));
        }
        fits
    }
}
