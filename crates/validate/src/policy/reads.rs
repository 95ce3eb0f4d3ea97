//! Which atoms a condition or a step can depend on. Naming too many is always safe.

use fixedbitset::FixedBitSet;
use shakey_pddl::{Condition, ObjectId, Step, Term};

use super::player::Player;

impl Player<'_> {
    /// What is read in every state: the goal's atoms, whatever a derived one follows from, and
    /// the predicates that rules are looked up by.
    pub fn constant_reads(&mut self) -> FixedBitSet {
        let (model, mut reads) = (self.model, self.indexed.clone());
        let bodies = model.rules.iter().map(|rule| &rule.body);
        for condition in bodies.chain([&model.goal.condition]) {
            self.read_condition(condition, &[], &mut reads);
        }
        reads
    }

    /// What decides whether `step` applies, what it does and what it costs.
    pub fn step_reads(&mut self, step: &Step) -> FixedBitSet {
        let (action, mut reads) = (&self.model.actions[step.action], FixedBitSet::new());
        for condition in action.conditions() {
            self.read_condition(condition, &step.arguments, &mut reads);
        }
        reads
    }

    fn read_condition(
        &mut self,
        condition: &Condition,
        given: &[ObjectId],
        reads: &mut FixedBitSet,
    ) {
        for atom in condition.parts().filter_map(Condition::atom) {
            if !self.is_changed[atom.predicate] {
                continue;
            }
            let value = |term: &Term| match *term {
                Term::Object(object) => Some(object),
                Term::Variable(variable) => given.get(variable.index()).copied(),
            };
            let read = match atom.terms.iter().map(value).collect::<Option<Vec<_>>>() {
                Some(arguments) => {
                    let atom = self.atom(atom.predicate, &arguments);
                    self.read_as(atom)
                }
                None => atom.predicate.index(),
            };
            reads.grow_and_insert(read);
        }
    }
}
