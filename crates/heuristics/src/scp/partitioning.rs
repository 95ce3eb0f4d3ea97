//! Computes one saturated cost partitioning, ordered to suit one state (Seipp, Keller and Helmert
//! 2020; Seipp and Helmert 2019).

use shakey_budget::{Budget, Stop, Work};
use shakey_task::Cost;

use super::abstraction::{Abstraction, Amount, INFINITE, is_informative};

/// The table entry of a dead end.
pub(super) const DEAD: Cost = Cost::MAX;

/// An abstraction with what it would do if it had all the costs to itself.
pub(super) struct Member {
    pub(super) abstraction: Abstraction,
    pub(super) distances: Vec<Amount>,
    needed: Vec<Amount>,
    /// How much of what it needs the others want too.
    stolen: Amount,
}

impl Member {
    pub(super) fn new(
        abstraction: Abstraction,
        costs: &[Amount],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let distances = abstraction.distances(costs, budget)?;
        let needed = abstraction.saturated_costs(&distances, budget)?;
        Ok(Self { abstraction, distances, needed, stolen: 0 })
    }

    fn claims(&self) -> impl Iterator<Item = (usize, Amount)> {
        let labels =
            self.abstraction.labels.iter().zip(&self.needed).filter(|(_, needed)| **needed > 0);
        labels.flat_map(|(ops, &needed)| ops.iter().map(move |op| (op.index(), needed)))
    }
}

/// Works out how much each member competes with the others for costs.
pub(super) fn weigh(
    members: &mut [Member],
    costs: &[Amount],
    budget: &mut Budget,
) -> Result<(), Stop> {
    let mut surplus = costs.to_vec();
    members.iter().flat_map(Member::claims).for_each(|(op, needed)| surplus[op] -= needed);
    for member in members {
        member.stolen = member.claims().map(|(op, needed)| (-surplus[op]).clamp(0, needed)).sum();
        budget.tick(3 * member.abstraction.labels.items().len() as Work)?;
    }
    Ok(())
}

/// Tables whose sum is admissible, each with the number of its member.
pub(super) struct Partitioning(pub(super) Vec<(usize, Vec<Cost>)>);

impl Partitioning {
    /// `sample` has the abstract state in each member of the state to suit.
    pub(super) fn new(
        members: &[Member],
        sample: &[u32],
        costs: &[Amount],
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let merit = |&index: &usize| {
            members[index].distances[sample[index] as usize] as f64
                / members[index].stolen.max(1) as f64
        };
        let mut order: Vec<_> = (0..members.len()).collect();
        order.sort_by(|a, b| merit(b).total_cmp(&merit(a)));

        let (mut remaining, mut tables) = (costs.to_vec(), vec![Vec::new(); members.len()]);
        // The first pass takes only what the sample needs, and the second shares out the rest.
        for is_thrifty in [true, false] {
            for &index in &order {
                let (Member { abstraction, distances, .. }, own) =
                    (&members[index], sample[index] as usize);
                if is_thrifty && distances[own] == 0 {
                    continue;
                }
                let mut distances = abstraction.distances(&remaining, budget)?;
                let cap = if is_thrifty { distances[own] } else { INFINITE };
                distances
                    .iter_mut()
                    .filter(|distance| **distance < INFINITE)
                    .for_each(|distance| *distance = cap.min(*distance));
                if is_informative(&distances) {
                    abstraction.saturate(&distances, &mut remaining, budget)?;
                    tables[index].resize(distances.len(), 0);
                    for (entry, distance) in tables[index].iter_mut().zip(distances) {
                        let sum = (Amount::from(*entry) + distance).min((DEAD - 1).into()) as Cost;
                        *entry = if distance == INFINITE { DEAD } else { sum };
                    }
                }
            }
        }
        Ok(Self(tables.into_iter().enumerate().filter(|(_, table)| !table.is_empty()).collect()))
    }

    pub(super) fn estimate(&self, sample: &[u32]) -> Cost {
        self.0
            .iter()
            .map(|(member, table)| table[sample[*member] as usize])
            .fold(0, Cost::saturating_add)
    }
}
