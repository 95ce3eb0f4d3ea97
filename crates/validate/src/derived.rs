//! Derived predicates, computed only when something reads them and their inputs have changed.
//!
//! Each stratum is a semi-naive fixpoint: after one full pass over the rules, a new atom wakes only
//! the places that mention its predicate.

use index_vec::{IndexVec, index_vec};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Atom, Model, ObjectId, PredicateId, Rule, Term, VariableId};

use crate::formula::{Kind, Node};
use crate::query::{Binding, Planner, Query, Runner, Slot, bind};
use crate::relation::Database;

/// The rules, and which of their heads are out of date.
pub struct Derived<'m> {
    model: &'m Model,
    rules: IndexVec<PredicateId, Vec<Derivation<'m>>>,
    /// The derivations to try when an atom of a predicate is derived.
    triggers: IndexVec<PredicateId, Vec<Derivation<'m>>>,
    inputs: IndexVec<PredicateId, Vec<PredicateId>>,
    readers: IndexVec<PredicateId, Vec<PredicateId>>,
    /// The heads of the rules that compare numbers.
    comparing: Vec<PredicateId>,
    /// Whatever reads a stale predicate is stale too.
    status: IndexVec<PredicateId, Status>,
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Fresh,
    Stale,
    Refreshing,
}

/// A rule's body, to be run once `slots` have matched a new atom.
struct Derivation<'m> {
    rule: &'m Rule,
    slots: Vec<Slot<'m>>,
    query: Query<'m>,
}

/// A recursive atom, and what is left of a body when the derivation must use that atom.
struct Occurrence<'m> {
    atom: &'m Atom,
    /// Under a "for all", only these variables say anything about the rest of the body.
    visible: Option<Vec<VariableId>>,
    body: Node<'m>,
}

impl<'m> Derived<'m> {
    pub fn new(
        model: &'m Model,
        database: &mut Database,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let count = model.predicates.len();
        let mut derived = Self {
            model,
            rules: (0..count).map(|_| Vec::new()).collect(),
            triggers: (0..count).map(|_| Vec::new()).collect(),
            inputs: index_vec![Vec::new(); count],
            readers: index_vec![Vec::new(); count],
            comparing: Vec::new(),
            status: index_vec![Status::Fresh; count],
        };
        for rule in &model.rules {
            derived.add(rule, database, budget)?;
        }
        Ok(derived)
    }

    /// Notes that an atom of `predicate` has changed.
    pub fn invalidate(&mut self, predicate: PredicateId) {
        let mut pending = Vec::new();
        let mut next = Some(predicate);
        while let Some(changed) = next {
            for &reader in &self.readers[changed] {
                if std::mem::replace(&mut self.status[reader], Status::Stale) == Status::Fresh {
                    pending.push(reader);
                }
            }
            next = pending.pop();
        }
    }

    /// Notes that a number has changed.
    pub fn invalidate_comparisons(&mut self) {
        for index in 0..self.comparing.len() {
            let head = self.comparing[index];
            self.status[head] = Status::Stale;
            self.invalidate(head);
        }
    }

    /// Brings `wanted`, and all that they depend on, up to date.
    pub fn refresh(
        &mut self,
        wanted: &[PredicateId],
        database: &mut Database,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (mut pending, mut stale) = (wanted.to_vec(), Vec::new());
        while let Some(predicate) = pending.pop() {
            if self.status[predicate] == Status::Stale {
                self.status[predicate] = Status::Refreshing;
                database[predicate].clear();
                pending.extend(&self.inputs[predicate]);
                stale.push(predicate);
            }
        }
        let stratum = |&predicate: &PredicateId| self.model.predicates[predicate].stratum;
        stale.sort_by_key(stratum);
        let mut strata = stale.chunk_by(|a, b| stratum(a) == stratum(b));
        let result = strata.try_for_each(|heads| self.fixpoint(heads, database, budget));
        // A state may be used again after a limit has cut this short.
        let status = if result.is_ok() { Status::Fresh } else { Status::Stale };
        stale.iter().for_each(|&predicate| self.status[predicate] = status);
        result
    }

    fn fixpoint(
        &self,
        heads: &[PredicateId],
        database: &mut Database,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let model = self.model;
        let (mut binding, mut found) = (Binding::new(), Vec::<ObjectId>::new());
        let mut agenda: Vec<_> =
            heads.iter().flat_map(|&head| &self.rules[head]).map(|rule| (rule, None)).collect();
        while let Some((Derivation { rule, slots, query }, cause)) = agenda.pop() {
            let arity = model.predicates[rule.head].parameters.len();
            let tuple = cause.map_or(&[][..], |(predicate, row): (PredicateId, u32)| {
                database[predicate].tuple(row)
            });
            bind(&mut binding, &rule.variables, &[]);
            let mut runner = Runner { model, database, binding: &mut binding, budget };
            let mut answers = 0;
            found.clear();
            if runner.unify(slots, tuple) {
                // Most of the work is counted here, before the answers can fill the memory.
                runner.run(query, &mut |runner| {
                    found.extend(&runner.binding.raw[..arity]);
                    answers += 1;
                    runner.budget.tick(20 * arity.max(2) as u64).map(|()| false)
                })?;
            }
            for answer in 0..answers {
                budget.tick(10)?;
                if let Some(row) =
                    database[rule.head].set(&found[answer * arity..][..arity], true, 0)
                {
                    let woken = self.triggers[rule.head].iter();
                    let woken = woken.filter(|t| self.status[t.rule.head] == Status::Refreshing);
                    agenda.extend(woken.map(|trigger| (trigger, Some((rule.head, row)))));
                }
            }
        }
        Ok(())
    }

    fn add(
        &mut self,
        rule: &'m Rule,
        database: &mut Database,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (model, head) = (self.model, &self.model.predicates[rule.head]);
        let body =
            Node::new(&rule.body, true).over(rule.variables.indices().take(head.parameters.len()));
        self.status[rule.head] = Status::Stale;
        self.comparing.extend(body.compares().then_some(rule.head));
        body.atoms(&mut |atom| {
            self.inputs[rule.head].push(atom.predicate);
            self.readers[atom.predicate].push(rule.head);
        });
        let query =
            Planner::new(model, &rule.variables, |_| false, database, budget).plan(&body)?;
        self.rules[rule.head].push(Derivation { rule, slots: Vec::new(), query });

        let recursive = |atom: &Atom| model.predicates[atom.predicate].stratum == head.stratum;
        for Occurrence { atom, visible, body } in occurrences(&body, &recursive, budget)? {
            let mut planner = Planner::new(model, &rule.variables, |_| false, database, budget);
            let slot = |&term: &Term| match (term, &visible) {
                (Term::Variable(id), Some(visible)) if !visible.contains(&id) => Slot::Ignore,
                _ => planner.slot(term),
            };
            let slots = atom.terms.iter().map(slot).collect();
            let query = planner.plan(&body)?;
            self.triggers[atom.predicate].push(Derivation { rule, slots, query });
        }
        Ok(())
    }
}

fn occurrences<'m>(
    node: &Node<'m>,
    recursive: &impl Fn(&Atom) -> bool,
    budget: &mut Budget,
) -> Result<Vec<Occurrence<'m>>, Stop> {
    let mut found = Vec::new();
    match &node.kind {
        Kind::Or(branches) => {
            for branch in branches {
                found.extend(occurrences(branch, recursive, budget)?);
            }
        }
        Kind::And(parts) => {
            for (position, part) in parts.iter().enumerate() {
                for inner in occurrences(part, recursive, budget)? {
                    budget.tick(100 * parts.len() as u64)?;
                    let mut parts = parts.clone();
                    parts[position] = inner.body;
                    let mut body = Node::of(Kind::And(parts));
                    body.free.retain(|variable| node.free.contains(variable));
                    found.push(Occurrence { body, ..inner });
                }
            }
        }
        kind => node.atoms(&mut |atom| {
            if recursive(atom) {
                let visible = matches!(kind, Kind::Not(_)).then(|| node.free.clone());
                found.push(Occurrence { atom, visible, body: node.clone() });
            }
        }),
    }
    Ok(found)
}
