//! Facts, and the way between them and their texts.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};
use shakey_pddl::{Action, Atom, Effect, Model, ObjectId, PredicateId};

use crate::text::Listed;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fact {
    pub predicate: PredicateId,
    pub arguments: Vec<ObjectId>,
}

/// The true facts of the predicates that can change.
pub type State = BTreeSet<Fact>;

pub struct Vocabulary<'m> {
    pub model: &'m Model,
    predicates: FxHashMap<&'m str, PredicateId>,
    objects: FxHashMap<&'m str, ObjectId>,
    changing: FxHashSet<PredicateId>,
}

impl Fact {
    pub fn new(predicate: PredicateId, arguments: &[ObjectId]) -> Self {
        Self { predicate, arguments: arguments.to_vec() }
    }
}

impl<'m> Vocabulary<'m> {
    pub fn new(model: &'m Model) -> Self {
        let effects = model.actions.iter().map(deletes_and_adds);
        let effects = effects.flat_map(|(deletes, adds)| deletes.into_iter().chain(adds));
        Self {
            model,
            predicates: model.predicates.iter_enumerated().map(|(id, p)| (&*p.name, id)).collect(),
            objects: model.objects.names().zip(model.objects.ids()).collect(),
            changing: effects.map(|atom| atom.predicate).collect(),
        }
    }

    /// Whether some action adds or deletes facts of `predicate`.
    pub fn changes(&self, predicate: PredicateId) -> bool {
        self.changing.contains(&predicate)
    }

    /// The facts that can change, out of all those that hold.
    pub fn state(&self, all: &shakey_validate::State) -> State {
        let facts = |&id| all.tuples(id).map(move |arguments| Fact::new(id, arguments));
        self.changing.iter().flat_map(facts).collect()
    }

    /// Reads `(on a b)`, but nothing that is not a ground atom.
    pub fn parse(&self, text: &str) -> Option<Fact> {
        let mut words = text.strip_prefix('(')?.strip_suffix(')')?.split(' ');
        let predicate = *self.predicates.get(words.next()?)?;
        let arguments: Vec<_> =
            words.map(|word| self.objects.get(word).copied()).collect::<Option<_>>()?;
        let arity = self.model.predicates[predicate].parameters.len();
        (arguments.len() == arity).then_some(Fact { predicate, arguments })
    }

    /// The facts among `texts`.
    pub fn parse_all(&self, texts: &[String]) -> State {
        texts.iter().filter_map(|text| self.parse(text)).collect()
    }

    pub fn text(&self, fact: &Fact) -> String {
        self.model.atom_text(fact.predicate, &fact.arguments)
    }

    pub fn list(&self, facts: Vec<&Fact>) -> Listed {
        Listed::new(facts.into_iter().map(|fact| self.text(fact)))
    }
}

/// The atoms in the effects of `action`, whatever their conditions.
pub fn deletes_and_adds(action: &Action) -> (Vec<&Atom>, Vec<&Atom>) {
    let (mut deletes, mut adds) = (Vec::new(), Vec::new());
    for effect in action.all_effects() {
        match effect {
            Effect::Delete(atom) => deletes.push(atom),
            Effect::Add(atom) => adds.push(atom),
            _ => {}
        }
    }
    (deletes, adds)
}
