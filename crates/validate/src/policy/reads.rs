//! Which atoms a condition or a step can depend on. Naming too many is always safe.

use fixedbitset::FixedBitSet;
use shakey_pddl::{Condition, Effect, Formula, ObjectId, Step, Term};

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
        self.read_condition(&action.precondition, &step.arguments, &mut reads);
        let mut pending: Vec<_> = action.effects.iter().collect();
        while let Some(effect) = pending.pop() {
            match effect {
                Effect::When(condition, inner) => {
                    self.read_condition(condition, &step.arguments, &mut reads);
                    pending.extend(inner);
                }
                Effect::Forall(_, inner) => pending.extend(inner),
                Effect::Choice(among, _) => pending.extend(among.iter().flat_map(|it| &it.effects)),
                Effect::Add(_) | Effect::Delete(_) | Effect::Cost(..) | Effect::Update(_) => {}
            }
        }
        reads
    }

    fn read_condition(
        &mut self,
        condition: &Condition,
        given: &[ObjectId],
        reads: &mut FixedBitSet,
    ) {
        let mut pending = vec![condition];
        while let Some(condition) = pending.pop() {
            match &condition.formula {
                Formula::Atom(atom) if self.is_changed[atom.predicate] => {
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
                Formula::Atom(_) | Formula::Equal(..) | Formula::Compare(..) => {}
                Formula::Not(inner) | Formula::Exists(_, inner) | Formula::Forall(_, inner) => {
                    pending.push(inner);
                }
                Formula::And(parts) | Formula::Or(parts) => pending.extend(parts),
                Formula::Imply(premise, conclusion) => pending.extend([&**premise, conclusion]),
            }
        }
    }
}
