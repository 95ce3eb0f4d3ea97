//! Removes from each block what its conditions and the mutex groups make redundant, and kills
//! the blocks whose conditions cannot hold.

use shakey_budget::{Budget, Stop};

use crate::blocks::{Blocks, Literal, Role};
use crate::mutexes::Groups;

/// Returns, for each atom, whether some effect deletes it without knowing that it holds.
pub fn simplify(
    task: &mut Blocks,
    groups: &Groups,
    budget: &mut Budget,
) -> Result<Vec<bool>, Stop> {
    let mut simplifier = Simplifier {
        groups,
        assumed: task.per_literal(false),
        trail: Vec::new(),
        occupied: vec![false; groups.members.len()],
        written: task.per_literal(u32::MAX),
        blindly_deleted: vec![false; task.layers.len()],
        conditions: Vec::new(),
        effects: Vec::new(),
    };
    for index in 0..task.blocks.len() {
        let block = task.blocks[index];
        budget.tick(block.work())?;
        if block.role != Role::Effect {
            simplifier.retract(0);
            task.blocks[index].alive = simplifier.block(task, index, index as u32);
        } else {
            let outer = simplifier.trail.len();
            task.blocks[index].alive = task.blocks[block.owner as usize].alive
                && simplifier.block(task, index, block.owner);
            simplifier.retract(outer);
        }
    }
    Ok(simplifier.blindly_deleted)
}

struct Simplifier<'a> {
    groups: &'a Groups,
    /// The literals that the conditions so far require, as flags and in order.
    assumed: Vec<bool>,
    trail: Vec<Literal>,
    /// For each group, whether a member is assumed.
    occupied: Vec<bool>,
    /// For each literal, the last operator that had it as an unconditional effect.
    written: Vec<u32>,
    blindly_deleted: Vec<bool>,
    conditions: Vec<Literal>,
    effects: Vec<Literal>,
}

impl Simplifier<'_> {
    /// Rewrites one block, and says whether it can still fire.
    fn block(&mut self, task: &mut Blocks, index: usize, operator: u32) -> bool {
        let block = task.blocks[index];
        if !self.assume_all(task.conditions(&block)) {
            return false;
        }
        self.effects.clear();
        // Adds go first, because they beat deletes.
        for positive in [true, false] {
            for &effect in task.effects(&block).iter().filter(|l| l.is_positive() == positive) {
                if self.matters(effect, block.role != Role::Effect, operator) {
                    self.effects.push(effect);
                }
            }
        }
        task.rewrite(index, &self.conditions, &self.effects);
        true
    }

    /// Leaves the conditions that say something new in `self.conditions`.
    fn assume_all(&mut self, conditions: &[Literal]) -> bool {
        self.conditions.clear();
        // Positive literals go first, because they imply negative ones.
        for positive in [true, false] {
            for &literal in conditions {
                let literal = self.positive_twin(literal).unwrap_or(literal);
                if literal.is_positive() == positive {
                    match self.value(literal) {
                        Some(true) => {}
                        Some(false) => return false,
                        None => self.assume(literal),
                    }
                }
            }
        }
        true
    }

    fn matters(&mut self, effect: Literal, unconditional: bool, operator: u32) -> bool {
        let add = Literal::new(effect.atom(), true);
        if self.written[effect.index()] == operator || self.written[add.index()] == operator {
            return false;
        }
        if unconditional {
            self.written[effect.index()] = operator;
        }
        if effect.is_positive() {
            // A conditional add of a true atom may still have a delete to beat.
            return !unconditional || !self.assumed[add.index()];
        }
        let holds = self.value(add);
        self.blindly_deleted[effect.atom().index()] |= holds.is_none();
        holds != Some(false)
    }

    /// If exactly one of two atoms holds, each is the other's negation.
    #[inline]
    fn positive_twin(&self, literal: Literal) -> Option<Literal> {
        if literal.is_positive() {
            return None;
        }
        self.groups.of_atom[literal.atom()].iter().find_map(|&group| {
            let &[a, b] = &self.groups.members[group as usize] else { return None };
            let twin = Literal::new(if a == literal.atom() { b } else { a }, true);
            self.groups.exactly_one[group as usize].then_some(twin)
        })
    }

    #[inline]
    fn value(&self, literal: Literal) -> Option<bool> {
        if self.assumed[literal.index()] || self.assumed[(!literal).index()] {
            return Some(self.assumed[literal.index()]);
        }
        let mut groups = self.groups.of_atom[literal.atom()].iter();
        groups.any(|&g| self.occupied[g as usize]).then_some(!literal.is_positive())
    }

    #[inline]
    fn assume(&mut self, literal: Literal) {
        self.conditions.push(literal);
        self.trail.push(literal);
        self.set(literal, true);
    }

    #[inline]
    fn retract(&mut self, keep: usize) {
        while self.trail.len() > keep {
            let literal = self.trail.pop().expect("the trail is longer");
            self.set(literal, false);
        }
    }

    #[inline]
    fn set(&mut self, literal: Literal, assumed: bool) {
        self.assumed[literal.index()] = assumed;
        if literal.is_positive() {
            for &group in &self.groups.of_atom[literal.atom()] {
                self.occupied[group as usize] = assumed;
            }
        }
    }
}
