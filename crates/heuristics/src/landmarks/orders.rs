//! Reasonable orders (Hoffmann, Porteous and Sebastia 2004): B had better wait for A if reaching
//! A undoes B, and B is needed afterwards.

use fixedbitset::FixedBitSet;
use shakey_budget::{Budget, MILLISECOND, Stop, Work};
use shakey_task::{FactId, Lists, OpId, Task};

use super::discover::Landmark;
use crate::relaxation::NO_OP;

/// After this much work, the orders found so far must do.
const MAX_WORK: Work = 200 * MILLISECOND;

/// For each landmark, those that it postpones.
pub(super) fn reasonable_orders(
    task: &Task,
    landmarks: &[Landmark],
    budget: &mut Budget,
) -> Result<Lists<u32>, Stop> {
    let (groups, group_count) = task.groups_by_fact();
    let simple = landmarks.iter().zip(0_u32..).filter(|(landmark, _)| landmark.facts.len() == 1);
    let members = simple
        .flat_map(|(landmark, id)| groups[landmark.facts[0]].iter().map(move |&group| (group, id)));
    let members = Lists::grouped(group_count, members);

    let (mut orders, deadline) = (Lists::default(), budget.work() + MAX_WORK);
    let mut wanted_later = FixedBitSet::with_capacity(landmarks.len());
    for (landmark, id) in landmarks.iter().zip(0..) {
        let mut undone = Vec::new();
        if landmark.facts.len() == 1 && !landmark.achievers.is_empty() && budget.work() < deadline {
            let effects = certain_effects(task, landmark, budget)?;
            let rivals =
                effects.iter().flat_map(|&fact| &groups[fact]).flat_map(|&group| &members[group]);
            undone.extend(rivals.filter(|&&other| {
                other != id && effects.binary_search(&landmarks[other as usize].facts[0]).is_err()
            }));
            budget.tick(10 * (undone.len() + landmark.precedes.len()) as Work)?;
            wanted_later.clear();
            let needs =
                landmark.precedes.iter().flat_map(|&later| &landmarks[later as usize].needs);
            wanted_later.extend(needs.map(|&need| need as usize));
            undone.retain(|&other: &u32| {
                landmarks[other as usize].is_goal || wanted_later[other as usize]
            });
            undone.sort_unstable();
            undone.dedup();
        }
        orders.push(undone);
    }
    Ok(orders)
}

/// The landmark's fact, and what every operator that achieves it also makes true, in ascending order.
fn certain_effects(
    task: &Task,
    landmark: &Landmark,
    budget: &mut Budget,
) -> Result<Vec<FactId>, Stop> {
    let effects = |&op: &OpId| if op == NO_OP { &[] } else { &task.operators.effects[op] };
    let mut certain = effects(&landmark.achievers[0]).to_vec();
    for op in &landmark.achievers {
        budget.tick(10 * (1 + certain.len() as Work))?;
        certain.retain(|fact| effects(op).binary_search(fact).is_ok());
    }
    certain.extend_from_slice(&landmark.facts);
    certain.sort();
    Ok(certain)
}
