//! Relaxed reachability on the ground task, where a negative literal must be reached too.

use shakey_budget::{Budget, Stop};

use crate::blocks::{Block, Blocks, Literal, Role};

const END: u32 = u32::MAX;

/// Kills the blocks that can never fire, and returns for each literal whether it can hold.
pub fn reach(task: &mut Blocks, budget: &mut Budget) -> Result<Vec<bool>, Stop> {
    let certain = certain(task, budget)?;
    let mut reached = task.per_literal(false);
    for atom in task.atoms() {
        let start = Literal::new(atom, task.is_initial(atom));
        reached[start.index()] = !certain[(!start).index()];
    }
    set_comparisons(task, &mut reached, true);
    let fired = saturate(task, &mut reached, |block| block.role != Role::Effect, budget)?;
    task.blocks.iter_mut().zip(fired).for_each(|(block, fired)| block.alive = fired);
    Ok(reached)
}

/// A comparison counts as able to go either way at any time.
fn set_comparisons(task: &Blocks, literals: &mut [bool], value: bool) {
    for (atom, _) in task.numbers.comparisons() {
        [false, true]
            .into_iter()
            .for_each(|sign| literals[Literal::new(atom, sign).index()] = value);
    }
}

/// Marks the derived atoms that follow from what no effect changes.
fn certain(task: &Blocks, budget: &mut Budget) -> Result<Vec<bool>, Stop> {
    let mut certain = task.per_literal(false);
    if task.atoms().any(|atom| task.is_derived(atom)) {
        for atom in task.atoms() {
            certain[Literal::new(atom, task.is_initial(atom)).index()] = true;
        }
        for block in task.blocks.iter().filter(|block| block.alive) {
            task.effects(block).iter().for_each(|&effect| certain[(!effect).index()] = false);
        }
        set_comparisons(task, &mut certain, false);
        saturate(task, &mut certain, |block| block.role == Role::Axiom, budget)?;
    }
    Ok(certain)
}

/// Fires the `chosen` blocks and their conditional effects until nothing new is `reached`.
///
/// A block that cannot fire yet waits for just one missing condition, so no index is needed.
fn saturate(
    task: &Blocks,
    reached: &mut [bool],
    chosen: impl Fn(&Block) -> bool,
    budget: &mut Budget,
) -> Result<Vec<bool>, Stop> {
    budget.reserve(9 * task.blocks.len())?;
    let mut fired = vec![false; task.blocks.len()];
    let mut waiting = task.per_literal(END);
    // For each block: the next that waits for the same literal, and the conditions met so far.
    let mut links = vec![(END, 0); task.blocks.len()];
    let mut woken = Vec::new();
    for root in (0..task.blocks.len()).filter(|&index| chosen(&task.blocks[index])) {
        woken.push(root);
        while let Some(index) = woken.pop() {
            let block = &task.blocks[index];
            if !block.alive {
                continue;
            }
            budget.tick(20)?;
            let met = links[index].1;
            let rest = &task.conditions(block)[met as usize..];
            if let Some(missing) = rest.iter().position(|literal| !reached[literal.index()]) {
                let next = std::mem::replace(&mut waiting[rest[missing].index()], index as u32);
                links[index] = (next, met + missing as u32);
                continue;
            }
            fired[index] = true;
            if block.role == Role::Operator {
                woken.extend(task.children(index));
            }
            for effect in task.effects(block) {
                if !std::mem::replace(&mut reached[effect.index()], true) {
                    let mut next = waiting[effect.index()];
                    while next != END {
                        woken.push(next as usize);
                        next = links[next as usize].0;
                    }
                }
            }
        }
    }
    Ok(fired)
}
