//! Finds what can help to reach the goal, by walking backwards from it with polarity.
//!
//! An operator that achieves no needed literal can be left out of any plan. An effect that
//! destroys a needed literal, or costs something, is avoided by making its condition false. Any
//! update of a fluent that a needed comparison depends on may help or harm.

use shakey_budget::{Budget, Stop};
use shakey_task::{Lists, Sum};

use crate::blocks::{Blocks, Literal, Role};
use crate::costs::FREE;

/// Kills the blocks that do not matter, and returns for each literal whether it is needed.
/// Literals that always hold are not.
pub fn keep_relevant(
    task: &mut Blocks,
    reached: &[bool],
    budget: &mut Budget,
) -> Result<Vec<bool>, Stop> {
    budget.reserve(2 * task.size())?;
    let writers = writers(task);
    budget.tick(10 * writers.items().len() as u64)?;
    let mut walk = Walk {
        task,
        reached,
        needed: task.per_literal(false),
        stack: Vec::new(),
        visited: vec![[false; 2]; task.blocks.len()],
    };
    if task.goal().alive {
        walk.visit(task.blocks.len() - 1, true);
        for (index, block) in task.blocks.iter().enumerate() {
            if block.alive && block.role == Role::Effect && block.cost != FREE {
                walk.visit(index, false);
            }
        }
    }
    let (updates, mut fluents) = (task.numbers.writers(task), Vec::new());
    let mut is_needed = vec![false; updates.len()];
    while let Some(literal) = walk.stack.pop() {
        fluents.extend(task.numbers.quantity(literal.atom()).into_iter().flat_map(Sum::fluents));
        while let Some(fluent) = fluents.pop() {
            let is_new = !std::mem::replace(&mut is_needed[fluent.index()], true);
            for update in if is_new { &updates[fluent] } else { &[] } {
                budget.tick(50)?;
                fluents.extend(task.numbers.amount(update).fluents());
                let block = update.block as usize;
                walk.visit(block, true);
                if task.blocks[block].role == Role::Effect {
                    walk.visit(block, false);
                }
            }
        }
        for &writer in &writers[literal.index()] {
            budget.tick(20)?;
            walk.visit(writer as usize >> 1, writer & 1 == 1);
        }
    }
    let Walk { needed, visited, .. } = walk;
    for (index, block) in task.blocks.iter_mut().enumerate() {
        let [harms, helps] = visited[index];
        block.alive = (harms || helps)
            && (block.role != Role::Effect || visited[block.owner as usize][usize::from(true)]);
    }
    Ok(needed)
}

/// For each literal, twice the index of each block that bears on it, plus one if it helps.
fn writers(task: &Blocks) -> Lists<u32> {
    let live = task.blocks.iter().zip(0_u32..).filter(|(block, _)| block.alive);
    let effects = live.flat_map(|(block, index)| {
        task.effects(block).iter().map(move |&effect| (block.role, index << 1, effect))
    });
    let helpers = effects.clone().map(|(_, index, effect)| (effect.index(), index | 1));
    let involuntary = effects.filter(|&(role, ..)| role != Role::Operator);
    let harmers = involuntary.map(|(_, index, effect)| ((!effect).index(), index));
    Lists::grouped(2 * task.layers.len(), helpers.chain(harmers))
}

struct Walk<'a> {
    task: &'a Blocks,
    reached: &'a [bool],
    needed: Vec<bool>,
    stack: Vec<Literal>,
    /// For each block, whether it may have to be prevented, and whether it may have to fire.
    visited: Vec<[bool; 2]>,
}

impl Walk<'_> {
    fn visit(&mut self, index: usize, helps: bool) {
        if std::mem::replace(&mut self.visited[index][usize::from(helps)], true) {
            return;
        }
        let block = &self.task.blocks[index];
        for &condition in self.task.conditions(block) {
            let literal = if helps { condition } else { !condition };
            if !self.needed[literal.index()] && self.reached[(!condition).index()] {
                self.needed[literal.index()] = true;
                self.stack.push(literal);
            }
        }
        if helps && block.role == Role::Effect {
            self.visit(block.owner as usize, true);
        }
    }
}
