//! Bidirectional uniform-cost search over sets of states, held as binary decision diagrams
//! (Torralba, Alcázar, Kissmann and Edelkamp 2017).
//!
//! One side grows from the start and one from the goal. Each has expanded all states below its
//! cost, so a plan cheaper than the sum of the two costs would have made them meet.

mod bdd;
mod cache;
mod closed;
mod conditions;
mod encoding;
mod image;
mod invariants;
mod order;
mod plan;
mod relation;
mod side;
mod table;
mod transitions;

use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::h2::Analysis;
use shakey_task::{OpId, PathCost, Query, Space, Task};

use crate::conditions::Conditions;
use crate::encoding::Encoding;
use crate::image::Direction;
use crate::invariants::Invariants;
use crate::side::{Best, Shared, Side};
use crate::transitions::Transitions;

/// Finds a cheapest plan among `space.ops`, or proves that there is none within `query.bound`.
///
/// `mutexes` must be about the same query; without them the task's mutex groups are used. Lower
/// bounds go to [`Budget::prove`]. A task that [`supports`] refuses gives [`Stop::Memory`].
pub fn search(
    space: &Space,
    query: &Query,
    mutexes: Option<&Analysis>,
    budget: &mut Budget,
) -> Result<Option<Vec<OpId>>, Stop> {
    let task = space.task;
    supports(task).map_err(|_| Stop::Memory)?;
    let groups = if mutexes.is_none() { Analysis::new(task, query, budget)? } else { None };
    let mutexes = mutexes.or(groups.as_ref());
    let encoding = Encoding::new(space, mutexes, budget)?;
    let conditions = Conditions::new(task, &encoding, budget)?;
    let mut invariants = Invariants::new(space, query, &encoding, mutexes, budget)?;
    let relations = relation::by_cost(space, &conditions, &mut invariants, budget)?;
    let transitions = Transitions::new(relations, &encoding, budget)?;

    let (start, goal) =
        (conditions.all(&query.start, budget)?, conditions.all(&query.goal, budget)?);
    let mut best = Best { cost: query.bound.unwrap_or(PathCost::MAX), meeting: None };
    let mut sides =
        [Side::new(Direction::Forward, start.clone()), Side::new(Direction::Backward, goal)];
    sides[1].meet(&start, 0, &mut best, budget)?;
    let mut shared = Shared { transitions, invariants, best };
    loop {
        let lower_bound = sides[0].cost().saturating_add(sides[1].cost());
        if lower_bound >= shared.best.cost {
            break;
        }
        budget.prove(lower_bound);
        let [forward, backward] = &mut sides;
        let is_forward = priority(forward) <= priority(backward);
        let (side, other) = if is_forward { (forward, backward) } else { (backward, forward) };
        // A step that takes far longer than the alternative is put off.
        let allowance = 1000 + 2 * other.estimate.max(side.estimate) + other.spent;
        side.try_step(other, &mut shared, allowance, budget)?;
    }
    let Shared { transitions, best, .. } = shared;
    let Some(meeting) = best.meeting else { return Ok(None) };
    budget.prove(best.cost);
    plan::trace(space, &encoding, &transitions, &sides, &meeting, budget).map(Some)
}

/// Names what keeps [`search`] from taking on `task`, if anything does.
pub fn supports(task: &Task) -> Result<(), &'static str> {
    // Images recurse once for each bit, and must fit the stack of an ordinary thread.
    const MAX_BITS: u32 = 4096;
    if !task.numeric.is_empty() {
        return Err("numeric fluents");
    }
    let variables = &task.variables;
    let bits: u32 = variables.basic().map(|var| encoding::width(variables.facts(var).len())).sum();
    if bits <= MAX_BITS { Ok(()) } else { Err("states of more than 4096 bits") }
}

/// The side with the cheaper step goes next. Past work counts a little, so that neither starves.
fn priority(side: &Side) -> Work {
    side.estimate + side.spent / 8
}
