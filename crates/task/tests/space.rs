//! The packed states and the successor index against plain scans, on random tasks.

use fastrand::Rng;
use shakey_budget::Budget;
use shakey_task::{FactId, Space, Task};

fn random_task(rng: &mut Rng) -> Task {
    let mut task = Task::default();
    let largest = *rng.choice(&[2, 3, 9, 70]).unwrap();
    let most = *rng.choice(&[3, 8, 200]).unwrap();
    for _ in 0..rng.usize(1..=most) {
        let first = rng.bool().then_some(0);
        task.variables
            .push(std::iter::once(first).chain(vec![Some(0); rng.usize(1..largest)]), None);
    }
    for _ in 0..rng.usize(..2000) {
        let sizes = [rng.usize(..5), rng.usize(1..4)];
        let [precondition, effects] = sizes.map(|size| random_facts(&task, size, rng));
        task.operators.preconditions.push(precondition);
        task.operators.effects.push(effects);
        task.operators.conditional.push([]);
        task.operators.surcharges.push([]);
        task.operators.costs.push(1);
    }
    task
}

/// Facts of up to `count` different variables, mostly with low values so that they often hold.
fn random_facts(task: &Task, count: usize, rng: &mut Rng) -> Vec<FactId> {
    let mut vars = rng.choose_multiple(task.variables.ids(), count);
    vars.sort();
    let mut fact = |var| {
        let size = if rng.bool() { 2 } else { task.variables.facts(var).len() as u32 };
        task.variables.fact(var, rng.u32(..size))
    };
    vars.into_iter().map(&mut fact).collect()
}

#[test]
fn packed_states_behave_like_lists_of_facts() {
    for seed in 0..150 {
        let rng = &mut Rng::with_seed(seed);
        let task = random_task(rng);
        let space = Space::new(&task, &mut Budget::default()).unwrap();
        let reader = space.layout.reader(&task.variables, |_| true);
        let mut facts = random_facts(&task, task.variables.len(), rng);
        let (mut state, mut ops) = (space.state(&facts), Vec::new());
        for _ in 0..20 {
            let mut read = Vec::new();
            reader.for_each(&state, |fact| read.push(fact));
            read.sort();
            assert_eq!(read, facts, "seed {seed}");

            let holds = |fact: &FactId| facts[task.variables.var(*fact).index()] == *fact;
            let scanned = task
                .operators
                .ids()
                .filter(|&op| task.operators.preconditions[op].iter().all(holds));
            space.applicable(&state, &mut ops);
            ops.sort();
            assert_eq!(ops, scanned.collect::<Vec<_>>(), "seed {seed}");

            let Some(&op) = rng.choice(&ops) else { break };
            space.advance(&mut state, op);
            for &fact in &task.operators.effects[op] {
                facts[task.variables.var(fact).index()] = fact;
            }
        }
    }
}
