//! Ground tasks with symmetries, and with flaws that nearly leave them.

use fastrand::Rng;
use shakey_task::{FactId, Query, Task, VarId};
use shakey_testkit::{Operator, sorted};

/// Adds a variable and returns its facts.
pub fn variable(task: &mut Task, size: usize, layer: Option<u32>) -> Vec<FactId> {
    let var = task.variables.push(vec![Some(0); size], layer);
    task.variables.facts(var).collect()
}

/// The facts that one copy of the part uses, by variable. Equal seeds draw matching facts.
pub struct Part {
    pub stored: Vec<Vec<FactId>>,
    pub derived: Vec<Vec<FactId>>,
}

impl Part {
    pub fn draw<'a>(
        vars: impl IntoIterator<Item = &'a Vec<FactId>>,
        count: usize,
        rng: &mut Rng,
    ) -> Vec<FactId> {
        let vars = rng.choose_multiple(vars, count);
        vars.into_iter().map(|facts| facts[rng.usize(..facts.len())]).collect()
    }

    fn condition(&self, rng: &mut Rng) -> Vec<FactId> {
        Self::draw(self.stored.iter().chain(&self.derived), rng.usize(1..=2), rng)
    }

    pub fn operator(&self, is_conditional: bool, rng: &mut Rng) -> Operator {
        let mut op = Operator {
            precondition: if rng.u8(..4) == 0 { Vec::new() } else { self.condition(rng) },
            effects: Self::draw(&self.stored, rng.usize(1..=2), rng),
            cost: rng.u32(..4),
            ..Operator::default()
        };
        if is_conditional {
            for _ in 0..rng.usize(..4) {
                op.conditional.push((self.condition(rng), Self::draw(&self.stored, 1, rng)[0]));
            }
            for _ in 0..rng.usize(..3) {
                op.surcharges.push((self.condition(rng), rng.u32(1..4)));
            }
        }
        op
    }
}

/// Copies of a part, with variables and values in any order. They may share a variable that has a
/// value for each of them, and each may use a variable of the next, which leaves only rotations.
fn random_parts(task: &mut Task, has_axioms: bool, rng: &mut Rng) -> Vec<Part> {
    let copies = rng.usize(2..=3);
    let mut parts: Vec<_> = (0..copies).map(|_| Part { stored: vec![], derived: vec![] }).collect();
    for size in [rng.usize(2..=3), 2] {
        let mut vars: Vec<_> = (0..copies).map(|_| variable(task, size, None)).collect();
        rng.shuffle(&mut vars);
        for (part, mut facts) in parts.iter_mut().zip(vars) {
            rng.shuffle(&mut facts);
            part.stored.push(facts);
        }
    }
    if rng.u8(..3) == 0 {
        let facts = variable(task, copies + 1, None);
        (0..copies).for_each(|copy| parts[copy].stored.push(vec![facts[copies], facts[copy]]));
    }
    if rng.u8(..4) == 0 {
        for copy in 0..copies {
            let borrowed = parts[(copy + 1) % copies].stored[1].clone();
            parts[copy].stored.push(borrowed);
        }
    }
    for layer in (0..2).filter(|_| has_axioms) {
        let seed = rng.u64(..);
        for part in &mut parts {
            let (facts, rng) = (variable(task, 2, Some(layer)), &mut Rng::with_seed(seed));
            for _ in 0..2 {
                task.axioms.heads.push(facts[1]);
                task.axioms.bodies.push(sorted(part.condition(rng)));
            }
            part.derived.push(facts);
        }
    }
    parts
}

/// Changes one detail, of a kind that a symmetry must not overlook.
fn damage(op: &mut Operator, rng: &mut Rng) {
    match rng.u8(..6) {
        0 => op.cost += 1,
        1 => op.conditional.reverse(),
        2 => op.surcharges.extend(op.surcharges.clone()),
        3 => op.conditional.iter_mut().for_each(|(condition, _)| condition.truncate(1)),
        4 => op.surcharges.iter_mut().for_each(|(_, cost)| *cost += 1),
        _ => std::mem::swap(&mut op.precondition, &mut op.effects),
    }
}

pub fn random_task(is_conditional: bool, has_axioms: bool, rng: &mut Rng) -> (Task, Query) {
    let mut task = Task::default();
    let parts = random_parts(&mut task, has_axioms, rng);
    let is_stored = |task: &Task, var: VarId| task.variables.layer(var).is_none();
    let mut ops = Vec::new();
    for _ in 0..rng.usize(4..8) {
        let seed = rng.u64(..);
        let mut copies: Vec<_> =
            parts.iter().map(|p| p.operator(is_conditional, &mut Rng::with_seed(seed))).collect();
        if is_conditional && rng.u8(..6) == 0 {
            // One operator for all copies, in which the order of their effects may matter.
            let conditional = copies.iter().flat_map(|op| op.conditional.clone()).collect();
            copies = vec![Operator { conditional, cost: 1, ..Operator::default() }];
        }
        ops.extend(copies);
    }
    rng.shuffle(&mut ops);
    if rng.u8(..3) == 0 {
        damage(&mut ops[0], rng);
        ops[0].effects.retain(|&fact| is_stored(&task, task.variables.var(fact)));
    }
    ops.into_iter().for_each(|op| op.add_to(&mut task));

    let seed = rng.u64(..);
    let goals = parts.iter().take(rng.usize(2..=4)).flat_map(|part| {
        let rng = &mut Rng::with_seed(seed);
        Part::draw(part.stored[..2].iter().chain(&part.derived), rng.usize(1..=2), rng)
    });
    let goal = sorted(goals.collect());
    let vars = task.variables.ids().filter(|&var| is_stored(&task, var));
    let start = vars.map(|var| rng.choice(task.variables.facts(var)).unwrap()).collect();
    (task, Query { start, goal, bound: None })
}

/// Counters that each go from 0 to 2.
pub fn counters(count: usize) -> (Task, Query) {
    let (mut task, mut query) = (Task::default(), Query::default());
    for _ in 0..count {
        let facts = variable(&mut task, 3, None);
        for step in facts.windows(2) {
            let (precondition, effects) = (vec![step[0]], vec![step[1]]);
            Operator { precondition, effects, cost: 1, ..Operator::default() }.add_to(&mut task);
        }
        query.start.push(facts[0]);
        query.goal.push(facts[2]);
    }
    (task, query)
}
