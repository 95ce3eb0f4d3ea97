//! Simulated annealing on plans, with two kinds of moves that share the work: a stretch is planned
//! anew, or a few steps are moved, swapped, dropped or put in.
//!
//! Each run starts from the best plan at another temperature, cools to zero, and is longer than
//! the one before. The first is cold from the start.

use fastrand::Rng;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{OpId, State};

use super::replan::{Replanner, Stance};
use super::trail::{Misfit, Player, Trail};

pub struct Annealer<'a> {
    pub best: Trail,
    /// Enough work for a fair plan.
    pub brief: Work,
    player: Player<'a>,
    replanner: Replanner<'a>,
    random: Rng,
    current: Trail,
    candidate: Trail,
    spare: Trail,
    /// The work spent on replanning, and on edits.
    spent: [Work; 2],
    /// For each stance, the work that it has spent on anything but a new best plan.
    wasted: [Work; Stance::ALL.len()],
    run: Run,
}

struct Run {
    heat: f64,
    length: Work,
    end: Work,
}

impl<'a> Annealer<'a> {
    pub fn new(
        mut player: Player<'a>,
        replanner: Replanner<'a>,
        start: &State,
        plan: &[OpId],
    ) -> Self {
        let mut best = Trail::default();
        let works = player.play((&Trail::new(start), 0), plan, Misfit::Dropped, &mut best);
        assert!(works, "the first plan reaches the hard goal");
        let size = replanner.size;
        let brief = (MILLISECOND + 50_000 * size).min(100 * MILLISECOND + 300 * size);
        Self {
            current: best.clone(),
            best,
            brief,
            player,
            replanner,
            random: Rng::with_seed(0),
            candidate: Trail::default(),
            spare: Trail::default(),
            spent: [0; 2],
            wasted: Default::default(),
            run: Run { heat: 0.0, length: brief, end: brief },
        }
    }

    pub fn work(&self) -> Work {
        self.spent.iter().sum()
    }

    /// Goes on until it is stopped, or the plan costs nothing.
    pub fn run(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        while self.best.value > 0 {
            self.step(budget)?;
        }
        Ok(())
    }

    pub fn step(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        if self.work() >= self.run.end {
            self.restart();
        }
        let (before, is_edit) = (budget.work(), self.spent[1] < self.spent[0]);
        let is_plan = if is_edit { self.edit() } else { self.replan(budget)? };
        if is_plan {
            let is_worth_tidying = !is_edit || self.candidate.value < self.best.value;
            let tidied = if is_worth_tidying { self.tidy(budget) } else { Ok(()) };
            if self.candidate.value < self.best.value {
                self.best.clone_from(&self.candidate);
            }
            tidied?;
            if self.accepts(is_edit) {
                std::mem::swap(&mut self.current, &mut self.candidate);
            }
        }
        budget.tick(50 + std::mem::take(&mut self.player.work))?;
        self.spent[usize::from(is_edit)] += budget.work() - before;
        Ok(())
    }

    /// A plan near the current one, if one turns up.
    pub fn neighbour(&mut self, budget: &mut Budget) -> Result<Option<&Trail>, Stop> {
        if !self.replan(budget)? {
            return Ok(None);
        }
        self.tidy(budget)?;
        Ok(Some(&self.candidate))
    }

    /// Makes the candidate the current plan with a stretch planned anew, if that works out.
    fn replan(&mut self, budget: &mut Budget) -> Result<bool, Stop> {
        let Self { player, current, candidate, random, wasted, .. } = self;
        let (waste, stance) = (wasted.iter_mut().zip(Stance::ALL))
            .min_by_key(|(waste, _)| **waste)
            .expect("there are stances");
        let before = budget.work();
        let proposal = self.replanner.propose(stance, current, player, random, budget)?;
        let is_plan = proposal.is_some_and(|(kept, steps)| {
            player.play((current, kept), &steps, Misfit::Replaced, candidate)
                && candidate.ops != current.ops
        });
        if !is_plan || candidate.value >= self.best.value {
            *waste += budget.work() - before;
        }
        Ok(is_plan)
    }

    fn restart(&mut self) {
        let soft = &self.player.goals.soft;
        let price = self.random.choice(soft).map_or(0, |goal| goal.price);
        let length = self.run.length + self.run.length / 4;
        let heat = f64::from(price) * (-4.0 * self.random.f64()).exp2();
        self.run = Run { heat, length, end: self.work() + length };
        self.current.clone_from(&self.best);
    }

    fn accepts(&mut self, is_edit: bool) -> bool {
        let (old, new) = (&self.current, &self.candidate);
        if new.value <= old.value {
            return new.value < old.value || !is_edit || new.ops.len() <= old.ops.len();
        }
        let left = self.run.end.saturating_sub(self.work()) as f64 / self.run.length as f64;
        // Edits drop steps far faster than anything can bring them back.
        (!is_edit || new.ops.len() == old.ops.len())
            && ((new.value - old.value) as f64) < -self.run.heat * left * self.random.f64().ln()
    }

    /// Makes the candidate a small change to the current plan, and says whether it is a plan.
    fn edit(&mut self) -> bool {
        let Self { player, current, random, .. } = self;
        let (mut ops, at) = (current.ops.clone(), random.usize(..=current.ops.len()));
        let distance = (1.0 + ops.len() as f64).powf(random.f64()) as usize;
        let other = if random.bool() { at.saturating_sub(distance) } else { at + distance };
        let (first, last) = (at.min(other), at.max(other).min(ops.len().saturating_sub(1)));
        let block = 1 + random.u32(..).trailing_zeros() as usize;
        let (kept, misfit) = match random.u32(..8) {
            choice @ 0..6 if first < last => {
                let stretch = &mut ops[first..=last];
                match choice {
                    0 | 1 => stretch.rotate_left(block.min(last - first)),
                    2 | 3 => stretch.rotate_right(block.min(last - first)),
                    _ => stretch.swap(0, last - first),
                }
                (first, Misfit::Deferred)
            }
            choice => {
                let new = random.choice(player.options(current, at)).filter(|_| choice != 7);
                let gone = usize::from(new.is_none() || random.bool());
                ops.splice(at..(at + gone).min(ops.len()), new.copied());
                (at, Misfit::Replaced)
            }
        };
        player.play((current, kept), &ops[kept..], misfit, &mut self.candidate)
    }

    /// Drops each step of the candidate that it is no worse without, with those that depend on it.
    fn tidy(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        // The work is quadratic in the plan's length, and must leave some for the other moves.
        let end = budget.work() + (self.brief + self.work()) / 8 + 5 * MILLISECOND;
        let Self { player, candidate, spare, .. } = self;
        for step in (0..candidate.ops.len()).rev() {
            if budget.work() > end {
                break;
            }
            let rest = &candidate.ops[step + 1..];
            if player.play((candidate, step), rest, Misfit::Dropped, spare)
                && spare.value <= candidate.value
            {
                std::mem::swap(candidate, spare);
            }
            budget.tick(std::mem::take(&mut player.work))?;
        }
        Ok(())
    }
}
