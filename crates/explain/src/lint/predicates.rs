//! Predicates that are never read, or never true.

use index_vec::{IndexVec, index_vec};
use shakey_pddl::{Condition, Diagnostic, Model, PredicateId};

use crate::listed;
use crate::survey::{self, required};

/// One warning for all such predicates.
pub fn never_read(model: &Model) -> Option<Diagnostic> {
    const LABELLED: usize = 4;
    let mut is_read = index_vec![false; model.predicates.len()];
    for atom in model.conditions().flat_map(Condition::parts).filter_map(Condition::atom) {
        is_read[atom.predicate] = true;
    }
    let is_added = added(model);
    let (mut names, mut labels) = (Vec::new(), Vec::new());
    for (id, predicate) in model.predicates.iter_enumerated() {
        // Untyped domains write types as predicates, and no action need mention every type.
        let is_a_type = model.types.len() == 1 && predicate.parameters.len() == 1 && !is_added[id];
        if !is_read[id] && !is_a_type {
            names.push(format!("`{}`", predicate.name));
            let label = match (is_added[id], model.init[id].spans.is_empty()) {
                (true, _) => "an action makes it true",
                (false, false) => "it is given in :init",
                (false, true) => "declared here",
            };
            labels.push((predicate.span, label.into()));
        }
    }
    labels.truncate(LABELLED);
    let message = format!("no condition or goal reads {}", listed(&names));
    (!names.is_empty()).then(|| Diagnostic { labels, ..Diagnostic::warning("never-read", message) })
}

/// Warns of each such predicate that the goal, a rule or a single action needs.
///
/// One that several actions need is the switch for a part of the domain that this problem does
/// without. If the goal suffers from that, the relaxation says so.
pub fn never_true(model: &Model, found: &mut Vec<Diagnostic>) {
    let is_empty = empty(model);
    let mut users = index_vec![Vec::new(); model.predicates.len()];
    let actions = model.actions.iter().map(|action| (Some(&action.name), &action.precondition));
    let others = model.rules.iter().map(|rule| &rule.body).chain([&model.goal.condition]);
    for (user, condition) in actions.chain(others.map(|condition| (None, condition))) {
        for atom in required(condition).filter(|atom| is_empty[atom.predicate]) {
            if users[atom.predicate].last().is_none_or(|&(last, _)| last != user) {
                users[atom.predicate].push((user, atom.span));
            }
        }
    }
    for (predicate, users) in model.predicates.iter().zip(users) {
        let (consequence, span) = match users[..] {
            [(Some(action), span)] => (format!(", so `{action}` can never apply"), span),
            [.., (None, span)] => (String::new(), span),
            _ => continue,
        };
        let message = format!("`{}` is never true{consequence}", predicate.name);
        let warning = Diagnostic::warning("never-true", message);
        found.push(warning.label(span, "not in :init, and no action adds it"));
    }
}

/// Whether nothing could make each predicate true: no initial fact, effect or rule.
pub fn empty(model: &Model) -> IndexVec<PredicateId, bool> {
    let is_added = added(model);
    let predicates = model.predicates.iter_enumerated();
    predicates
        .map(|(id, p)| !is_added[id] && p.stratum.is_none() && model.init[id].spans.is_empty())
        .collect()
}

fn added(model: &Model) -> IndexVec<PredicateId, bool> {
    survey::writes(model).iter().map(|writes| writes.iter().any(|write| write.adds)).collect()
}
