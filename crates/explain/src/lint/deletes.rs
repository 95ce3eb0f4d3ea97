//! Guesses at effects that forgot a delete.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Action, Atom, Diagnostic, Effect, Formula, Model, Term};

use crate::survey::{self, conjuncts};

/// What an action plainly needs and adds, and all that it may delete.
struct Outline<'m> {
    action: &'m Action,
    needs: Vec<&'m Atom>,
    adds: Vec<&'m Atom>,
    deletes: Vec<&'m Atom>,
}

pub fn forgotten(
    model: &Model,
    found: &mut Vec<Diagnostic>,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let outlines: Vec<_> = model.actions.iter().map(Outline::new).collect();
    let deleted: FxHashSet<_> =
        outlines.iter().flat_map(|o| &o.deletes).map(|atom| atom.predicate).collect();
    let adds =
        outlines.iter().flat_map(|outline| outline.adds.iter().map(move |&add| (outline, add)));
    let adders = adds.into_group_map_by(|(_, add)| add.predicate);
    for outline in &outlines {
        for &kept in &outline.needs {
            budget.tick(20 * (outline.deletes.len() + outline.adds.len()) as u64)?;
            if outline.deletes.iter().any(|delete| may_match(outline.action, delete, kept)) {
                continue;
            }
            let is_lasting =
                !deleted.contains(&kept.predicate) && !model.init[kept.predicate].spans.is_empty();
            for &(other, add) in adders.get(&kept.predicate).into_iter().flatten() {
                budget.tick(20)?;
                let (suspect, evidence) = if std::ptr::eq(outline, other) {
                    (moves(model, outline, kept, add, budget)?, "and then this holds as well")
                } else if is_inverse(other, outline, kept, budget)? {
                    (true, "the opposite action adds it back")
                } else {
                    (
                        is_lasting && gives_back(other, add, outline, kept, budget)?,
                        "added back, but never deleted",
                    )
                };
                if suspect {
                    found.push(warning(model, outline.action, kept).label(add.span, evidence));
                    break;
                }
            }
        }
    }
    Ok(())
}

fn may_match(action: &Action, delete: &Atom, kept: &Atom) -> bool {
    let quantified = |term: &Term| matches!(term, Term::Variable(id) if *id >= action.arity);
    delete.predicate == kept.predicate
        && delete.terms.iter().zip(&kept.terms).all(|(a, b)| a == b || quantified(a))
}

/// Whether `add` gives a new value to an argument of `kept` that has only one at the start.
fn moves(
    model: &Model,
    outline: &Outline,
    kept: &Atom,
    add: &Atom,
    budget: &mut Budget,
) -> Result<bool, Stop> {
    let differing: Vec<_> =
        (0..kept.terms.len()).filter(|&i| kept.terms[i] != add.terms[i]).collect();
    let types = |term| match term {
        Term::Variable(id) => Some(&outline.action.variables[id].types),
        Term::Object(_) => None,
    };
    let [place] = differing[..] else { return Ok(false) };
    let alike = types(kept.terms[place]).zip(types(add.terms[place])).is_none_or(|(a, b)| a == b);
    // If another fact makes the same move, this one is the trail that it leaves.
    let is_trail = outline.deletes.iter().cartesian_product(&outline.adds).any(|(from, to)| {
        let mut changes = from.terms.iter().zip(&to.terms);
        from.predicate == to.predicate
            && changes.any(|change| change == (&kept.terms[place], &add.terms[place]))
    });
    if !alike || is_trail || outline.deletes.iter().any(|delete| delete.predicate == kept.predicate)
    {
        return Ok(false);
    }
    let mut values = FxHashMap::default();
    for tuple in model.init[kept.predicate].iter() {
        budget.tick(100)?;
        let key = (&tuple[..place], &tuple[place + 1..]);
        if *values.entry(key).or_insert(tuple[place]) != tuple[place] {
            return Ok(false);
        }
    }
    Ok(!values.is_empty())
}

/// Whether `other` would undo exactly what `outline` does, if only that deleted `kept`.
fn is_inverse(
    other: &Outline,
    outline: &Outline,
    kept: &Atom,
    budget: &mut Budget,
) -> Result<bool, Stop> {
    if outline.adds.iter().all(|made| made.predicate == kept.predicate)
        || (other.deletes.len(), other.adds.len())
            != (outline.adds.len(), outline.deletes.len() + 1)
    {
        return Ok(false);
    }
    let made = outline.adds.iter().map(|&atom| (atom, &other.deletes[..]));
    let unmade = outline.deletes.iter().chain([&kept]).map(|&atom| (atom, &other.adds[..]));
    correspond(&made.chain(unmade).collect_vec(), &[], budget)
}

/// Whether `other` consumes something that `outline` adds, and its `add` is the fact `kept`.
fn gives_back(
    other: &Outline,
    add: &Atom,
    outline: &Outline,
    kept: &Atom,
    budget: &mut Budget,
) -> Result<bool, Stop> {
    for &made in &outline.adds {
        if correspond(&[(kept, &[add]), (made, &other.deletes), (made, &other.needs)], &[], budget)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Whether one renaming of variables, which extends `renaming`, turns each atom into one of its
/// candidates.
fn correspond(
    atoms: &[(&Atom, &[&Atom])],
    renaming: &[(Term, Term)],
    budget: &mut Budget,
) -> Result<bool, Stop> {
    let [(atom, candidates), rest @ ..] = atoms else { return Ok(true) };
    for candidate in candidates.iter().filter(|candidate| candidate.predicate == atom.predicate) {
        budget.tick(200 + 50 * renaming.len().pow(2) as u64)?;
        let pairs = atom.terms.iter().copied().zip(candidate.terms.iter().copied());
        let renaming = renaming.iter().copied().chain(pairs).unique().collect_vec();
        if renaming.iter().all(|pair| !matches!(pair, (Term::Object(a), Term::Object(b)) if a != b))
            && renaming.iter().tuple_combinations().all(|(a, b)| a.0 != b.0 && a.1 != b.1)
            && correspond(rest, &renaming, budget)?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

fn warning(model: &Model, action: &Action, kept: &Atom) -> Diagnostic {
    let name = |&term: &Term| match term {
        Term::Variable(id) => format!(" {}", action.variables[id].name),
        Term::Object(id) => format!(" {}", model.objects[id].name),
    };
    let arguments: String = kept.terms.iter().map(name).collect();
    let atom = format!("({}{arguments})", model.predicates[kept.predicate].name);
    Diagnostic::warning(
        "forgotten-delete",
        format!("`{}` probably forgets to delete {atom}", action.name),
    )
    .label(kept.span, "still true afterwards")
    .help(format!("add `(not {atom})` to the effect"))
}

impl<'m> Outline<'m> {
    fn new(action: &'m Action) -> Self {
        let mut outline = Self { action, needs: Vec::new(), adds: Vec::new(), deletes: Vec::new() };
        for part in conjuncts(&action.precondition) {
            if let Formula::Atom(atom) = &part.formula {
                outline.needs.push(atom);
            }
        }
        for effect in &action.effects {
            if let Effect::Add(atom) = effect {
                outline.adds.push(atom);
            }
        }
        for effect in survey::effects(action) {
            if let Effect::Delete(atom) = effect {
                outline.deletes.push(atom);
            }
        }
        outline
    }
}
