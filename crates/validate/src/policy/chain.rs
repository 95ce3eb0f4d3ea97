//! Expected totals in a Markov chain.
//!
//! The equations `value = gain + P · value` are solved one strongly connected component at a time.
//! A small residual would prove nothing, since a rare outcome moves a value only slowly. So a small
//! component is solved by elimination, and a large one is iterated until hardly any run is still
//! inside it, which does bound the error.

use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use petgraph::visit::EdgeRef;
use shakey_budget::{Budget, Stop};

/// The largest component that is solved by elimination.
const SMALL: usize = 128;
/// The error of iteration, as a share of the largest value.
const NEGLIGIBLE: f64 = 1e-12;

/// States and the probabilities of their transitions. A run ends in a state that has none, and
/// from every state it must be able to end.
pub struct Chain {
    graph: DiGraph<(), f64>,
    /// Successors come first.
    components: Vec<Vec<NodeIndex>>,
}

/// What one state of a component is worth, in terms of the others.
#[derive(Default)]
struct Equation {
    constant: f64,
    /// The probability of leaving the component.
    exit: f64,
    /// The probability of moving to each other member. Staying put is left out.
    terms: Vec<(usize, f64)>,
}

impl Chain {
    /// Each transition has its source, its target and its probability.
    pub fn new(states: usize, transitions: impl Iterator<Item = (usize, usize, f64)>) -> Self {
        let mut graph = DiGraph::with_capacity(states, states);
        for _ in 0..states {
            graph.add_node(());
        }
        graph.extend_with_edges(transitions.map(|(from, to, p)| (from as u32, to as u32, p)));
        Self { components: kosaraju_scc(&graph), graph }
    }

    /// Whether a state can recur.
    pub fn has_cycle(&self) -> bool {
        self.components.len() < self.graph.node_count()
            || self.graph.edge_references().any(|edge| edge.source() == edge.target())
    }

    /// For each state, the expected sum of `gain` over a run from it, with both ends included.
    pub fn totals(
        &self,
        gain: impl Fn(usize) -> f64,
        budget: &mut Budget,
    ) -> Result<Vec<f64>, Stop> {
        let mut values = vec![0.0; self.graph.node_count()];
        let mut places = vec![None; values.len()];
        for members in &self.components {
            budget.tick(100 * members.len() as u64)?;
            members.iter().enumerate().for_each(|(at, state)| places[state.index()] = Some(at));
            let equation = |&state: &NodeIndex| {
                let mut equation =
                    Equation { constant: gain(state.index()), ..Equation::default() };
                let mut edges = self.graph.edges(state).peekable();
                equation.exit = f64::from(edges.peek().is_none());
                for edge in edges.filter(|edge| edge.target() != state) {
                    let (to, &probability) = (edge.target().index(), edge.weight());
                    if let Some(at) = places[to] {
                        equation.terms.push((at, probability));
                    } else {
                        equation.exit += probability;
                        equation.constant += probability * values[to];
                    }
                }
                equation
            };
            let equations = members.iter().map(equation).collect();
            let solve = if members.len() <= SMALL { eliminate } else { iterate };
            for (state, value) in members.iter().zip(solve(equations, budget)?) {
                (values[state.index()], places[state.index()]) = (value, None);
            }
        }
        Ok(values)
    }
}

/// Gaussian elimination in which no probability is subtracted (Grassmann, Taksar and Heyman 1985).
fn eliminate(equations: Vec<Equation>, budget: &mut Budget) -> Result<Vec<f64>, Stop> {
    let size = equations.len();
    // The columns are the members, then the exit, then the constant.
    let dense = |equation: Equation| {
        let mut row = vec![0.0; size];
        equation.terms.iter().for_each(|&(at, probability)| row[at] += probability);
        row.extend([equation.exit, equation.constant]);
        row
    };
    let mut rows: Vec<_> = equations.into_iter().map(dense).collect();
    for pivot in 0..size {
        budget.tick((size * size / 2) as u64)?;
        let mut row = std::mem::take(&mut rows[pivot]);
        row[pivot] = 0.0;
        let moving: f64 = row[..=size].iter().sum();
        row.iter_mut().for_each(|entry| *entry /= moving);
        for other in rows.iter_mut().filter(|other| !other.is_empty() && other[pivot] > 0.0) {
            let share = std::mem::take(&mut other[pivot]);
            other.iter_mut().zip(&row).for_each(|(entry, added)| *entry += share * added);
        }
        rows[pivot] = row;
    }
    Ok(rows.iter().map(|row| row[size + 1]).collect())
}

/// Gauss-Seidel sweeps that also track what share of each value is still undecided.
fn iterate(equations: Vec<Equation>, budget: &mut Budget) -> Result<Vec<f64>, Stop> {
    let (mut values, mut undecided) = (vec![0.0; equations.len()], vec![1.0; equations.len()]);
    while undecided.iter().any(|&share| share > NEGLIGIBLE) {
        for (at, Equation { constant, exit, terms }) in equations.iter().enumerate().rev() {
            budget.tick(5 + 2 * terms.len() as u64)?;
            let (mut value, mut share, mut moving) = (*constant, 0.0, *exit);
            for &(to, probability) in terms {
                value += probability * values[to];
                share += probability * undecided[to];
                moving += probability;
            }
            (values[at], undecided[at]) = (value / moving, share / moving);
        }
    }
    Ok(values)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The gambler's ruin, with one size for each method.
    #[test]
    fn a_fair_walk_has_its_textbook_values() {
        for end in [10, SMALL + 10] {
            let moves = (1..end).flat_map(|at| [(at, at - 1, 0.5), (at, at + 1, 0.5)]);
            let (chain, budget) = (Chain::new(end + 1, moves), &mut Budget::default());
            let wins = chain.totals(|at| f64::from(at == end), budget).unwrap();
            let steps = chain.totals(|at| f64::from(at % end != 0), budget).unwrap();
            for at in 0..=end {
                assert!((wins[at] - at as f64 / end as f64).abs() < 1e-9);
                assert!((steps[at] - (at * (end - at)) as f64).abs() < 1e-6);
            }
        }
    }

    #[test]
    fn rare_outcomes_lose_no_precision() {
        let moves = [(0, 1, 1.0), (1, 0, 1.0 - 4e-15), (1, 2, 1e-15), (1, 3, 3e-15)];
        let chain = Chain::new(4, moves.into_iter());
        let wins = chain.totals(|at| f64::from(at == 2), &mut Budget::default()).unwrap();
        assert!((wins[0] - 0.25).abs() < 1e-12);
    }
}
