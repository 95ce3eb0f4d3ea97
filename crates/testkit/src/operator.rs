//! Ground operators that need no PDDL.

use shakey_task::{Conditional, Cost, FactId, Task};

/// An operator of a ground task that is built by hand. Its lists may be in any order.
#[derive(Clone, Default)]
pub struct Operator {
    pub precondition: Vec<FactId>,
    pub effects: Vec<FactId>,
    pub conditional: Vec<(Vec<FactId>, FactId)>,
    pub cost: Cost,
    pub surcharges: Vec<(Vec<FactId>, Cost)>,
}

impl Operator {
    pub fn add_to(self, task: &mut Task) {
        let operators = &mut task.operators;
        operators.preconditions.push(sorted(self.precondition));
        operators.effects.push(sorted(self.effects));
        operators.costs.push(self.cost);
        let mut file = |condition| {
            operators.conditions.push(sorted(condition));
            operators.conditions.len() as u32 - 1
        };
        let effects = self.conditional.into_iter();
        operators
            .conditional
            .push(effects.map(|(c, then)| Conditional { condition: file(c), then }));
        let charges = self.surcharges.into_iter();
        operators
            .surcharges
            .push(charges.map(|(c, then)| Conditional { condition: file(c), then }));
    }
}

/// The order in which tasks and queries keep their facts.
pub fn sorted(mut facts: Vec<FactId>) -> Vec<FactId> {
    facts.sort();
    facts
}
