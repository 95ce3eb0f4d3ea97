//! A variable order that keeps neighbours in the causal graph close, which keeps diagrams small.
//!
//! Random swaps lower the sum of the squared lengths of the edges (Kissmann and Edelkamp 2011).

use rustc_hash::FxHashSet;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{FactId, Lists, Space, Task, VarId};

/// The variables that are not derived, in a good order.
pub fn variables(space: &Space, budget: &mut Budget) -> Result<Vec<VarId>, Stop> {
    const RESTARTS: usize = 20;
    let variables = &space.task.variables;
    let graph = causal_graph(space, budget)?;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut places: Vec<i64> = (0..).take(variables.len()).collect();
    let (mut best, deadline) = ((i64::MAX, Vec::new()), budget.work() + 50 * MILLISECOND);
    for _ in 0..RESTARTS {
        improve(&graph, &mut places, &mut rng, budget)?;
        best = best.min((total_length(&graph, &places), places.clone()));
        if budget.work() > deadline {
            break;
        }
        rng.shuffle(&mut places);
    }
    let mut order: Vec<_> = variables.ids().filter(|&var| variables.layer(var).is_none()).collect();
    order.sort_by_key(|var| best.1[var.index()]);
    Ok(order)
}

/// The sorted neighbours of each variable: those that it reads, is read by or changes with.
fn causal_graph(space: &Space, budget: &mut Budget) -> Result<Lists<u32>, Stop> {
    let Task { variables, operators, axioms, .. } = space.task;
    let mut edges = FxHashSet::default();
    let mut link = |causes: &[FactId], effect: FactId| {
        let effect = variables.var(effect).raw();
        let causes = causes.iter().map(|&cause| variables.var(cause).raw());
        let causes = causes.filter(|&cause| cause != effect);
        let work =
            10 * causes.map(|cause| edges.insert((cause.min(effect), cause.max(effect)))).count();
        budget.tick(5 + work as Work)
    };
    for &op in &space.ops {
        let (precondition, effects) = (&operators.preconditions[op], &operators.effects[op]);
        let conditional = &operators.conditional[op];
        for effect in effects.iter().copied().chain(conditional.iter().map(|effect| effect.then)) {
            link(precondition, effect)?;
            link(effects, effect)?;
        }
        for effect in conditional {
            link(operators.condition(effect), effect.then)?;
        }
    }
    for (&head, body) in axioms.heads.iter().zip(axioms.bodies.iter()) {
        link(body, head)?;
    }
    // Two counting sorts: by neighbour, then by variable.
    let arcs = edges.iter().flat_map(|&(a, b)| [(a as usize, b), (b as usize, a)]);
    let unsorted = Lists::grouped(variables.len(), arcs);
    budget.tick(20 * edges.len() as Work)?;
    let arcs =
        unsorted.iter().zip(0..).flat_map(|(list, a)| list.iter().map(move |&b| (b as usize, a)));
    Ok(Lists::grouped(variables.len(), arcs))
}

/// Swaps random pairs of variables wherever that shortens the edges.
fn improve(
    graph: &Lists<u32>,
    places: &mut [i64],
    rng: &mut fastrand::Rng,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let count = places.len();
    // With the sum of each variable's neighbours' places, a swap is judged in constant time.
    let sum = |neighbours: &[u32]| neighbours.iter().map(|&var| places[var as usize]).sum();
    let mut sums: Vec<i64> = graph.iter().map(sum).collect();
    for _ in 0..(4 * count * count).min(50_000 + 50 * count) {
        budget.tick(12)?;
        let (a, b) = (rng.u32(..count as u32) as usize, rng.u32(..count as u32) as usize);
        let shift = places[b] - places[a];
        let degrees = graph[a].len() as i64 - graph[b].len() as i64;
        let growth = shift * (degrees * (places[a] + places[b]) - 2 * (sums[a] - sums[b]));
        // An edge between the two keeps its length, but was counted twice as vanishing.
        let is_linked = || graph[a].binary_search(&(b as u32)).is_ok();
        if growth >= 0 || (growth + 2 * shift * shift >= 0 && is_linked()) {
            continue;
        }
        places.swap(a, b);
        graph[a].iter().for_each(|&var| sums[var as usize] += shift);
        graph[b].iter().for_each(|&var| sums[var as usize] -= shift);
        budget.tick((20 + graph[a].len() + graph[b].len()) as Work)?;
    }
    Ok(())
}

fn total_length(graph: &Lists<u32>, places: &[i64]) -> i64 {
    let lengths = graph.iter().zip(places).flat_map(|(neighbours, place)| {
        neighbours.iter().map(move |&var| (place - places[var as usize]).pow(2))
    });
    lengths.fold(0, i64::saturating_add).min(i64::MAX - 1)
}
