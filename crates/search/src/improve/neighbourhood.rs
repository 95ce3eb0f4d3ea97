//! Plan neighbourhood graph search (Nakhost and Müller 2010): collect the states near a plan, and
//! take the cheapest path through them.

use shakey_budget::{Budget, Stop, Work};
use shakey_task::{OpId, PathCost, State};

use crate::open::Open;
use crate::registry::{ROOT, Registry, StateId, hash};
use crate::{Answer, Instance};

/// Doubles the neighbourhood from `size` states until it holds a plan within the bound. `None` if
/// it cannot grow any more.
pub(super) fn improve(
    instance: &Instance,
    plan: &[OpId],
    size: &mut usize,
    budget: &mut Budget,
) -> Answer {
    let mut region = Region::new(instance, plan, budget)?;
    *size = (*size / 2).max(region.registry.len());
    loop {
        region.grow(*size, budget)?;
        let better = region.cheapest_plan(budget)?;
        if better.is_some() || region.registry.len() < *size {
            return Ok(better);
        }
        *size *= 2;
    }
}

struct Region<'a> {
    instance: &'a Instance<'a>,
    registry: Registry,
    /// The states before this one have had their successors added.
    expanded: StateId,
    state: State,
    ops: Vec<OpId>,
    child: Vec<u64>,
}

impl<'a> Region<'a> {
    fn new(instance: &'a Instance<'a>, plan: &[OpId], budget: &mut Budget) -> Result<Self, Stop> {
        let (mut registry, mut state) = (Registry::new(instance.space, 0), instance.start.clone());
        registry.admit(&state, ROOT, 0, false, budget)?;
        for &op in plan {
            instance.space.advance(&mut state, op);
            registry.admit(&state, ROOT, 0, false, budget)?;
            budget.tick(50 + instance.space.load_work())?;
        }
        Ok(Self { instance, registry, expanded: ROOT, state, ops: Vec::new(), child: Vec::new() })
    }

    /// Adds states breadth first, from all of the plan at once.
    fn grow(&mut self, size: usize, budget: &mut Budget) -> Result<(), Stop> {
        while self.registry.len() < size && (self.expanded as usize) < self.registry.len() {
            self.open_up(self.expanded, budget)?;
            for index in 0..self.ops.len() {
                let hash = self.generate(self.ops[index]);
                self.registry.insert(&self.child, hash, budget)?;
            }
            self.expanded += 1;
        }
        Ok(())
    }

    /// Dijkstra's algorithm inside the region.
    fn cheapest_plan(&mut self, budget: &mut Budget) -> Answer {
        let (instance, space) = (self.instance, self.instance.space);
        let mut costs = vec![instance.bound.unwrap_or(PathCost::MAX); self.registry.len()];
        let mut open = Open::default();
        if instance.is_within_bound(0) {
            costs[ROOT as usize] = 0;
            open.push((0, 0), ROOT);
        }
        while let Some(((g, _), id)) = open.pop() {
            if g > costs[id as usize] {
                continue;
            }
            self.open_up(id, budget)?;
            if instance.is_goal(&self.state) {
                return Ok(Some(self.registry.path(space, id)));
            }
            for index in 0..self.ops.len() {
                let (hash, g) = (
                    self.generate(self.ops[index]),
                    g + PathCost::from(space.cost(&self.state, self.ops[index])),
                );
                if let Some(child) = self.registry.find(&self.child, hash)
                    && g < costs[child as usize]
                {
                    costs[child as usize] = g;
                    self.registry.link(child, id, 0);
                    open.push((g, 0), child);
                }
            }
        }
        Ok(None)
    }

    fn open_up(&mut self, id: StateId, budget: &mut Budget) -> Result<(), Stop> {
        let space = self.instance.space;
        space.load(&mut self.state, self.registry.packed(id));
        let work = space.applicable(&self.state, &mut self.ops);
        budget.tick(
            100 + work + space.load_work() + self.ops.len() as Work * (30 + space.apply_work()),
        )
    }

    fn generate(&mut self, op: OpId) -> u64 {
        self.state.packed().clone_into(&mut self.child);
        self.instance.space.apply(&self.state, op, &mut self.child);
        hash(&self.child)
    }
}
