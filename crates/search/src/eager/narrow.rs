//! Transitions by table, for a small task whose states are one word.
//!
//! A precondition holds if each nibble of the state agrees with it, so the applicable operators
//! are the intersection of 16 bit sets. Unlike a walk down the successor index, that takes no
//! branches, and it gives the operators in their natural order.

use shakey_task::{Cost, FactId, OpId, Space, set_bits};

/// The time for each state grows with the operators, which that of the successor index does not.
const MOST_OPERATORS: usize = 512;

pub(super) struct Narrow {
    /// For 64 operators at a time: by nibble and by its value, those that agree with it.
    agreeing: Vec<[[u64; 16]; 16]>,
    /// By operator.
    effects: Vec<(Assignment, Cost)>,
}

/// Facts as the bits that they fix.
#[derive(Clone, Copy)]
struct Assignment {
    mask: u64,
    value: u64,
}

impl Assignment {
    fn new(space: &Space, facts: &[FactId]) -> Self {
        let [zeros, ones] = [[0], [u64::MAX]].map(|mut word| {
            facts.iter().for_each(|&fact| space.layout.set(&mut word, fact));
            word[0]
        });
        Self { mask: !(zeros ^ ones), value: zeros }
    }
}

impl Narrow {
    pub(super) fn new(space: &Space) -> Option<Self> {
        let operators = &space.task.operators;
        let is_plain = space.task.numeric.is_empty()
            && operators.conditional.items().is_empty()
            && operators.surcharges.items().is_empty();
        if !is_plain || space.layout.width() > 1 || operators.len() > MOST_OPERATORS {
            return None;
        }
        let mut agreeing = vec![[[0; 16]; 16]; operators.len().div_ceil(64)];
        for &op in &space.ops {
            let Assignment { mask, value } = Assignment::new(space, &operators.preconditions[op]);
            for (nibble, sets) in agreeing[op.index() / 64].iter_mut().enumerate() {
                let (mask, value) = (mask >> (4 * nibble) & 15, value >> (4 * nibble) & 15);
                for (bits, set) in (0..).zip(sets) {
                    *set |= u64::from(bits & mask == value) << (op.index() % 64);
                }
            }
        }
        let effect = |op| (Assignment::new(space, &operators.effects[op]), operators.costs[op]);
        Some(Self { agreeing, effects: operators.ids().map(effect).collect() })
    }

    /// Visits each applicable operator in ascending order, with its cost and its successor.
    #[inline]
    pub(super) fn for_each_successor(&self, state: u64, mut visit: impl FnMut(OpId, Cost, u64)) {
        for (block, nibbles) in self.agreeing.iter().enumerate() {
            let sets = (0..16).map(|at| nibbles[at][(state >> (4 * at) & 15) as usize]);
            for op in set_bits(sets.fold(u64::MAX, |all, set| all & set)) {
                let op = 64 * block + op;
                let (Assignment { mask, value }, cost) = self.effects[op];
                visit(OpId::new(op), cost, state & !mask | value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use shakey_budget::Budget;
    use shakey_ground::{Scope, ground};
    use shakey_testkit::{Features, random_task};

    use super::*;

    #[test]
    fn the_tables_agree_with_the_space_along_random_walks() {
        let mut compared = 0;
        for seed in 0..300 {
            let (task, budget) =
                (random_task(seed, Features::random(seed)), &mut Budget::default());
            let scope = [Scope::OneShot, Scope::Literal][seed as usize % 2];
            let grounding = ground(&task.model, scope, budget).unwrap();
            let mut rng = fastrand::Rng::with_seed(seed);
            let ops = grounding.task.operators.ids().filter(|_| rng.u8(..8) > 0).collect();
            let space = Space::restricted(&grounding.task, ops, budget).unwrap();
            let Some(narrow) = Narrow::new(&space) else { continue };
            let mut state = space.state(&grounding.query.start);
            for _ in 0..20 {
                let ops = space.ops.iter().copied().filter(|&op| space.is_applicable(&state, op));
                let expected: Vec<_> = ops
                    .map(|op| (op, space.cost(&state, op), space.after(&state, op)[0]))
                    .collect();
                let mut found = Vec::new();
                narrow.for_each_successor(state[0], |op, cost, to| found.push((op, cost, to)));
                assert_eq!(found, expected, "{task}");
                compared += found.len();
                let Some(&(op, ..)) = rng.choice(&found) else { break };
                space.advance(&mut state, op);
            }
        }
        assert!(compared > 1000, "{compared}");
    }
}
