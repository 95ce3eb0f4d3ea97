//! Guesses at effects that forgot a delete.

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Action, Atom, Diagnostic, Effect, Model, PredicateId, Term};

use crate::survey::required;

/// What an action plainly needs and adds, and all that it may delete.
struct Outline<'m> {
    action: &'m Action,
    needs: Vec<&'m Atom>,
    adds: Vec<&'m Atom>,
    deletes: Vec<&'m Atom>,
}

pub fn forgotten(
    model: &Model,
    has_problem: bool,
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
            let is_lasting = !deleted.contains(&kept.predicate);
            for &(other, add) in adders.get(&kept.predicate).into_iter().flatten() {
                budget.tick(20)?;
                let (suspect, evidence) = if std::ptr::eq(outline, other) {
                    let is_static = |id| !deleted.contains(&id) && !adders.contains_key(&id);
                    let moves = match moved_place(outline, kept, add, is_static, budget)? {
                        Some(place) if has_problem => is_single(model, kept, place, budget)?,
                        Some(_) => is_lasting,
                        None => false,
                    };
                    (moves, "and then this holds as well")
                } else if is_inverse(other, outline, kept, budget)? {
                    (true, "the opposite action adds it back")
                } else {
                    (
                        is_lasting && is_traded(other, add, outline, kept, budget)?,
                        "made true here, but never deleted",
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
        && delete.terms.iter().zip(kept.terms.iter()).all(|(a, b)| a == b || quantified(a))
}

/// The argument of `kept` to which `add` gives a new value, if that looks like a move.
fn moved_place(
    outline: &Outline,
    kept: &Atom,
    add: &Atom,
    is_static: impl Fn(PredicateId) -> bool,
    budget: &mut Budget,
) -> Result<Option<usize>, Stop> {
    budget.tick(10 * (outline.needs.len() + outline.deletes.len() * outline.adds.len()) as u64)?;
    let differing: Vec<_> =
        (0..kept.terms.len()).filter(|&i| kept.terms[i] != add.terms[i]).collect();
    let types = |term| match term {
        Term::Variable(id) => Some(&outline.action.variables[id].types),
        Term::Object(_) => None,
    };
    let [place] = differing[..] else { return Ok(None) };
    // Untyped domains write types as static predicates.
    let kinds = |term| {
        let guards = outline.needs.iter().filter(|need| *need.terms == [term]);
        guards.map(|need| need.predicate).filter(|&id| is_static(id)).collect::<FxHashSet<_>>()
    };
    let (from, to) = (kept.terms[place], add.terms[place]);
    let alike = types(from).zip(types(to)).is_none_or(|(a, b)| a == b)
        && (kinds(from).is_empty() || kinds(to).is_empty() || !kinds(from).is_disjoint(&kinds(to)));
    // If another fact makes the same move, this one is the trail that it leaves.
    let is_trail = outline.deletes.iter().cartesian_product(&outline.adds).any(|(from, to)| {
        let mut changes = from.terms.iter().zip(to.terms.iter());
        from.predicate == to.predicate
            && changes.any(|change| change == (&kept.terms[place], &add.terms[place]))
    });
    let writes = outline.adds.iter().chain(&outline.deletes);
    let is_alone = writes.filter(|atom| atom.predicate == kept.predicate).count() == 1;
    Ok((alike && is_alone && !is_trail).then_some(place))
}

/// Whether the argument of `kept` at `place` has just one value at the start.
fn is_single(model: &Model, kept: &Atom, place: usize, budget: &mut Budget) -> Result<bool, Stop> {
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

/// Whether `other` gets the fact `kept`, by its `add`, in exchange for something that `outline` makes
/// without giving up anything in return.
fn is_traded(
    other: &Outline,
    add: &Atom,
    outline: &Outline,
    kept: &Atom,
    budget: &mut Budget,
) -> Result<bool, Stop> {
    budget.tick(5 * (other.adds.len() * outline.deletes.len()) as u64)?;
    let is_given_up = |gain: &&Atom| outline.deletes.iter().any(|d| d.predicate == gain.predicate);
    if other.adds.iter().any(is_given_up) {
        return Ok(false);
    }
    // A fact that merely moves, such as whose turn it is, is no price.
    let stays = |made: &&&Atom| {
        outline.deletes.iter().chain(&other.adds).all(|atom| atom.predicate != made.predicate)
    };
    budget.tick(5 * (outline.adds.len() * (outline.deletes.len() + other.adds.len())) as u64)?;
    for &made in outline.adds.iter().filter(stays) {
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
        Term::Object(id) => format!(" {}", &model.objects[id]),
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
        let needs = required(&action.precondition).collect();
        let mut outline = Self { action, needs, adds: Vec::new(), deletes: Vec::new() };
        for effect in &action.effects {
            if let Effect::Add(atom) = effect {
                outline.adds.push(atom);
            }
        }
        // An add beats a delete. For an atom that is needed as well, that is an idiom for "keep".
        let key = |atom: &&'m Atom| (atom.predicate, &atom.terms);
        let needed: FxHashSet<_> = outline.needs.iter().map(key).collect();
        let added: FxHashSet<_> = outline.adds.iter().map(key).collect();
        for effect in action.all_effects() {
            if let Effect::Delete(atom) = effect
                && (needed.contains(&key(&atom)) || !added.contains(&key(&atom)))
            {
                outline.deletes.push(atom);
            }
        }
        outline
    }
}
