//! A variable order that keeps neighbours in the causal graph close, which keeps diagrams small.
//!
//! Random swaps lower the sum of the squared lengths of the edges (Kissmann and Edelkamp 2011).

use itertools::Itertools;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{FactId, Lists, Space, Task, VarId};

/// For each vertex its neighbours, in ascending order, with the weights of the edges.
type Graph = Lists<(usize, f64)>;

/// The variables that have `domains`, in a good order.
pub fn variables(
    space: &Space,
    domains: &Lists<FactId>,
    budget: &mut Budget,
) -> Result<Vec<VarId>, Stop> {
    const RESTARTS: usize = 20;
    let is_constant = |var: VarId| var.index() < domains.len() && domains[var].len() < 2;
    let (mut order, vertices): (Vec<_>, Vec<_>) =
        space.task.variables.ids().partition(|&var| is_constant(var));
    let graph = causal_graph(space, &vertices, budget)?;
    let mut rng = fastrand::Rng::with_seed(0);
    let mut places: Vec<f64> = (0..vertices.len()).map(|place| place as f64).collect();
    let (mut best, deadline) = ((f64::INFINITY, Vec::new()), budget.work() + 50 * MILLISECOND);
    for _ in 0..RESTARTS {
        improve(&graph, &mut places, &mut rng, budget)?;
        let length = total_length(&graph, &places);
        if length < best.0 {
            best = (length, places.clone());
        }
        if budget.work() > deadline {
            break;
        }
        rng.shuffle(&mut places);
    }
    let placed = best.1.into_iter().map(|place| place as usize).zip(vertices).sorted();
    order.extend(placed.map(|(_, var)| var).filter(|var| var.index() < domains.len()));
    Ok(order)
}

/// Links each of `vertices` with those that it reads, is read by or changes with.
fn causal_graph(space: &Space, vertices: &[VarId], budget: &mut Budget) -> Result<Graph, Stop> {
    let Task { variables, operators, axioms, .. } = space.task;
    let mut numbers = vec![None; variables.len()];
    vertices.iter().enumerate().for_each(|(number, var)| numbers[var.index()] = Some(number));
    let vertex = |fact| numbers[variables.var(fact).index()];
    let mut edges = FxHashMap::default();
    let mut link = |causes: &[FactId], effect: FactId| {
        let Some(effect) = vertex(effect) else { return Ok(()) };
        let others =
            causes.iter().filter_map(|&cause| vertex(cause)).filter(|&cause| cause != effect);
        // One of many causes says little about an effect, and must not drown the close ties.
        let weight = 1.0 / others.clone().count() as f64;
        for cause in others {
            let known = edges.entry((cause.min(effect), cause.max(effect))).or_insert(weight);
            *known = weight.max(*known);
        }
        budget.tick(5 + 10 * causes.len() as Work)
    };
    for &op in &space.ops {
        let (precondition, effects) = (&operators.preconditions[op], &operators.effects[op]);
        for effect in operators.possible_effects(op) {
            link(precondition, effect)?;
            link(effects, effect)?;
        }
        for effect in &operators.conditional[op] {
            link(operators.condition(effect), effect.then)?;
        }
    }
    for (&head, body) in axioms.heads.iter().zip(axioms.bodies.iter()) {
        link(body, head)?;
    }
    // Two counting sorts: by neighbour, then by vertex.
    let arcs = edges.iter().flat_map(|(&(a, b), &weight)| [(a, (b, weight)), (b, (a, weight))]);
    let unsorted = Lists::grouped(vertices.len(), arcs);
    budget.tick(20 * edges.len() as Work)?;
    let arcs = unsorted
        .iter()
        .enumerate()
        .flat_map(|(a, list)| list.iter().map(move |&(b, weight)| (b, (a, weight))));
    Ok(Lists::grouped(vertices.len(), arcs))
}

/// Swaps random pairs of vertices wherever that shortens the edges.
fn improve(
    graph: &Graph,
    places: &mut [f64],
    rng: &mut fastrand::Rng,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let count = places.len();
    // With each vertex's total weight and its neighbours' moment, a swap is judged at a glance.
    let masses: Vec<f64> =
        graph.iter().map(|edges| edges.iter().map(|(_, weight)| weight).sum()).collect();
    let moment =
        |edges: &[(usize, f64)]| edges.iter().map(|&(other, weight)| weight * places[other]).sum();
    let mut moments: Vec<f64> = graph.iter().map(moment).collect();
    budget.tick(4 * graph.items().len() as Work)?;
    for _ in 0..(4 * count * count).min(50_000 + 50 * count) {
        budget.tick(12)?;
        let (a, b) = (rng.u32(..count as u32) as usize, rng.u32(..count as u32) as usize);
        let shift = places[b] - places[a];
        let pull =
            (masses[a] - masses[b]) * (places[a] + places[b]) - 2.0 * (moments[a] - moments[b]);
        // An edge between the two keeps its length, but was counted twice as vanishing.
        let link =
            || graph[a].binary_search_by_key(&b, |edge| edge.0).map_or(0.0, |at| graph[a][at].1);
        if shift * pull >= 0.0 || shift * (pull + 2.0 * shift * link()) >= 0.0 {
            continue;
        }
        places.swap(a, b);
        graph[a].iter().for_each(|&(other, weight)| moments[other] += weight * shift);
        graph[b].iter().for_each(|&(other, weight)| moments[other] -= weight * shift);
        budget.tick((20 + graph[a].len() + graph[b].len()) as Work)?;
    }
    Ok(())
}

fn total_length(graph: &Graph, places: &[f64]) -> f64 {
    let lengths = graph.iter().zip(places).flat_map(|(edges, place)| {
        edges
            .iter()
            .map(move |&(other, weight)| weight * (place - places[other]) * (place - places[other]))
    });
    lengths.sum()
}
