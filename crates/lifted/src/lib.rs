//! Search without grounding, for tasks with too many action instances to list.
//!
//! A state is a database and each precondition a query on it (Corrêa et al. 2020), answered by the
//! grounder's join engine. The search is best-first by novelty and goal count, or by cost.

mod focus;
mod frontier;
mod goal;
mod novelty;
mod paths;
mod space;
mod states;
mod successors;
mod world;

use shakey_budget::Budget;
use shakey_ground::query::Program;
use shakey_ground::{GroundError, Scope};
use shakey_pddl::{Model, Number, Step};
use shakey_search::forward;

use frontier::{Cheapest, MostNovel};
use space::Space;

/// Finds a plan whose metric is below `bound`, and with `optimal` a cheapest one. `None` proves
/// that there is none. The error is `Stopped` or `CostOutOfRange`.
pub fn search(
    model: &Model,
    bound: Option<Number>,
    optimal: bool,
    budget: &mut Budget,
) -> Result<Option<Vec<Step>>, GroundError> {
    let initial = model.metric.as_ref().map_or(Number::ZERO, |metric| metric.initial);
    if bound.is_some_and(|bound| initial >= bound) {
        return Ok(None);
    }
    let program = Program::new(model, Scope::OneShot, budget)?;
    let mut space = Space::new(&program, model, initial, bound, optimal, budget)?;
    let found = match optimal {
        true => forward::search(&mut space, &mut Cheapest::default(), budget)?,
        false => forward::search(&mut space, &mut MostNovel::default(), budget)?,
    };
    if let Some(action) = space.out_of_range() {
        return Err(GroundError::CostOutOfRange { action });
    }
    Ok(found.map(|node| space.plan(node.state)))
}
