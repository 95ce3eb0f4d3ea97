//! What each remainder of the old plan needs of the state: the goal, regressed through it.
//!
//! A remainder needs a value of a variable if it reads that value before it writes the variable.
//! This is exact without conditional effects, axioms and disjunctions, and a guide otherwise.

use shakey_budget::{Budget, Stop};
use shakey_task::{FactId, Layout, Lists, VarId};

use super::OldPlan;

/// Places count the steps, and the goal has the last.
pub(super) struct Needs<'a> {
    layout: &'a Layout,
    /// For each variable, its uses in order.
    uses: Lists<Use>,
    /// For each place, the variables that are used there.
    pub touched: Lists<VarId>,
    /// For each place, how often the remainder from there contradicts itself.
    pub conflicts: Vec<u32>,
}

#[derive(Clone, Copy)]
struct Use {
    place: u32,
    fact: FactId,
    is_read: bool,
}

impl<'a> Needs<'a> {
    pub fn new(old: &OldPlan<'a>, budget: &mut Budget) -> Result<Self, Stop> {
        let (space, variables) = (old.instance.space, &old.instance.space.task.variables);
        let mut all = uses(old, budget)?;
        all.retain(|used| !variables.is_derived(used.fact));
        let var = |used: &Use| variables.var(used.fact);
        let places = old.steps.len() + 1;
        let touched =
            Lists::grouped(places, all.iter().map(|used| (used.place as usize, var(used))));
        let uses =
            Lists::grouped(variables.len(), all.iter().map(|used| (var(used).index(), *used)));
        let mut conflicts = vec![0; places];
        for pair in uses.iter().flat_map(|uses| uses.windows(2)) {
            conflicts[pair[0].place as usize] +=
                u32::from(pair[1].is_read && pair[1].fact != pair[0].fact);
        }
        (1..places).rev().for_each(|place| conflicts[place - 1] += conflicts[place]);
        Ok(Self { layout: &space.layout, uses, touched, conflicts })
    }

    /// The value of `var` that the remainder from `place` needs.
    #[inline]
    pub fn of(&self, var: VarId, place: usize) -> Option<FactId> {
        let uses = &self.uses[var];
        let next = uses.get(uses.partition_point(|used| (used.place as usize) < place))?;
        next.is_read.then_some(next.fact)
    }

    /// The same, if `state` lacks it.
    #[inline]
    pub fn unmet(&self, var: VarId, place: usize, state: &[u64]) -> Option<FactId> {
        self.of(var, place).filter(|&fact| !self.layout.holds(state, fact))
    }

    /// Every fact that some remainder needs, with repeats.
    pub fn facts(&self) -> impl Iterator<Item = FactId> {
        self.uses.items().iter().filter(|used| used.is_read).map(|used| used.fact)
    }
}

/// Runs the plan as if each precondition held, to see which conditional effects it relies on.
fn uses(old: &OldPlan, budget: &mut Budget) -> Result<Vec<Use>, Stop> {
    let (space, operators) = (old.instance.space, &old.instance.space.task.operators);
    let (mut state, mut packed, mut uses) = (old.instance.start.clone(), Vec::new(), Vec::new());
    let is_basic = |&fact: &FactId| !space.task.variables.is_derived(fact);
    for (&step, place) in old.steps.iter().zip(0..) {
        budget.tick(225 + 3 * space.advance_work())?;
        let is_shared =
            |fact: &FactId| old.cases(step).all(|op| operators.preconditions[op].contains(fact));
        let shared =
            operators.preconditions[step].iter().copied().filter(is_shared).filter(is_basic);
        if !shared.clone().all(|fact| space.layout.holds(&state, fact)) {
            state.packed().clone_into(&mut packed);
            shared.clone().for_each(|fact| space.layout.set(&mut packed, fact));
            space.load(&mut state, &packed);
            budget.tick(space.load_work())?;
        }

        let op = old.applicable(step, &state).unwrap_or(step);
        let conditions = operators.conditional[op].iter().map(|effect| operators.condition(effect));
        let relied_on = conditions.filter(|facts| space.layout.all_hold(&state, facts)).flatten();
        uses.extend(shared.chain(relied_on.copied()).map(|fact| Use {
            place,
            fact,
            is_read: true,
        }));
        space.for_each_effect(&state, op, |fact| uses.push(Use { place, fact, is_read: false }));
        space.advance(&mut state, op);
    }
    let place = old.steps.len() as u32;
    uses.extend(old.instance.goal.iter().map(|&fact| Use { place, fact, is_read: true }));
    Ok(uses)
}
