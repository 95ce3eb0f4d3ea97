//! Guesses mutex groups from the schemas, by monotonicity analysis (Helmert 2009).
//!
//! A candidate claims that, for each value of its parameters, at most one of its atoms holds. An
//! effect that adds such an atom must then delete one that was true; where it does not, the
//! candidate grows by something that it does delete. Terms are compared only by name, which can
//! be wrong either way: `mutexes` keeps just the groups that it can prove on the ground task.

use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use shakey_budget::{Budget, Stop, Work};
use shakey_task::Lists;

use crate::instances::Instances;
use crate::query::*;

/// The work for the search, and what each instance of a schema adds to it.
const BASE_WORK: Work = 2_000_000;
const WORK_PER_INSTANCE: Work = 50;

/// No relation is in more invariants, which bounds the cost of proving and using them.
const MAX_OVERLAP: usize = 12;

/// Of a relation with more columns, at most one is counted.
const MAX_FREE_ARITY: usize = 4;

/// A relation, and the column of each parameter. The other columns are counted.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Part {
    relation: RelationId,
    columns: Vec<usize>,
}

/// Parts in ascending order, one for each relation.
type Candidate = Vec<Part>;

/// An add effect with the other changes that are sure to come with it.
struct Addition<'p> {
    atom: &'p Atom,
    /// The other adds of the same effect.
    others: &'p [Atom],
    /// Deleted atoms that the conditions require, as an index into [`Synthesis::consumed`].
    consumed: usize,
    /// Whether the conditions require the atom itself.
    required: bool,
}

/// Returns sets of atoms, each with exactly one that is initially true.
pub fn guess_groups(
    database: &Database,
    instances: &[Instances],
    budget: &mut Budget,
) -> Result<Lists<AtomId>, Stop> {
    let program = database.program;
    let synthesis = Synthesis::new(program, instances);
    let total: usize = instances.iter().map(Instances::len).sum();
    let mut end = budget.work() + BASE_WORK + WORK_PER_INSTANCE * total as Work;
    let fluents = database.initial(Kind::Static).end..database.atom_count();
    let pairs = fluents.map(AtomId::new).map(|atom| (database.relation(atom).index(), atom));
    let atoms = Lists::grouped(program.relations.len(), pairs);

    let mut candidates: IndexSet<Candidate, FxBuildHasher> = seeds(program, &atoms).collect();
    let mut overlap = vec![0; program.relations.len()];
    let mut groups = IndexSet::<_, FxBuildHasher>::default();
    let mut next = 0;
    while let Some(candidate) = candidates.get_index(next).filter(|_| budget.work() < end) {
        next += 1;
        if let Some(refined) = synthesis.refinements(candidate, budget)? {
            candidates.extend(refined);
        } else if candidate.iter().all(|part| overlap[part.relation.index()] < MAX_OVERLAP) {
            // Grounding a candidate is no part of the search, and so does not shorten it.
            let work = candidate.iter().map(|part| 30 * atoms[part.relation].len() as Work).sum();
            budget.tick(work)?;
            end += work;
            let before = groups.len();
            groups.extend(ground(candidate, database, &atoms));
            let news = usize::from(groups.len() > before);
            candidate.iter().for_each(|part| overlap[part.relation.index()] += news);
        }
    }
    Ok(groups.into_iter().collect())
}

/// Each changing relation by itself, with each choice of counted columns.
fn seeds(program: &Program, atoms: &Lists<AtomId>) -> impl Iterator<Item = Candidate> {
    let changing = (program.relations.iter_enumerated())
        .filter(|&(id, relation)| relation.kind == Kind::Fluent && !atoms[id].is_empty());
    changing.flat_map(|(relation, Relation { columns, .. })| {
        let arity = columns.len();
        let choices = if arity <= MAX_FREE_ARITY { 1 << arity } else { arity + 1 };
        (0..choices).map(move |choice| {
            let counted =
                |c| if arity <= MAX_FREE_ARITY { choice >> c & 1 == 1 } else { choice == c };
            vec![Part { relation, columns: (0..arity).filter(|&c| !counted(c)).collect() }]
        })
    })
}

/// The instances of `candidate` that are worth proving.
fn ground(candidate: &Candidate, database: &Database, atoms: &Lists<AtomId>) -> Vec<Vec<AtomId>> {
    let extent = |part: &Part, parameter: usize| {
        database.program.relations[part.relation].columns[part.columns[parameter]]
    };
    let extents = (0..candidate[0].columns.len()).map(|i| {
        candidate.iter().map(|part| extent(part, i)).fold(Extent::default(), Extent::union)
    });
    let mut numbers = TupleMap::new(extents);
    let (mut count, mut members) = (0, Vec::new());
    for part in candidate {
        for &atom in &atoms[part.relation] {
            let number = numbers.entry(part.columns.iter().map(|&c| database.arguments(atom)[c]));
            if *number == ABSENT {
                (*number, count) = (count, count + 1);
            }
            members.push((*number as usize, atom));
        }
    }
    let initial = database.initial(Kind::Fluent).end;
    let groups = Lists::grouped(count as usize, members.into_iter());
    let useful = |g: &&[AtomId]| g.len() > 1 && g.iter().filter(|&&a| a < initial).count() == 1;
    groups.iter().filter(useful).map(<[AtomId]>::to_vec).collect()
}

struct Synthesis<'p> {
    /// By relation.
    additions: Vec<Vec<Addition<'p>>>,
    consumed: Lists<&'p Atom>,
}

impl<'p> Synthesis<'p> {
    fn new(program: &'p Program, instances: &[Instances]) -> Self {
        let mut additions: Vec<_> = program.relations.iter().map(|_| Vec::new()).collect();
        let mut consumed = Lists::default();
        for (schema, _) in program.schemas.iter().zip(instances).filter(|(_, i)| i.len() > 0) {
            let always = schema.cases.iter().flat_map(|case| &case.positive);
            let always: rustc_hash::FxHashSet<_> = always.map(|(atom, _)| atom).collect();
            for (number, effect) in schema.effects.iter().enumerate() {
                let required = |atom: &Atom| {
                    always.contains(atom) || effect.condition.positive.iter().any(|p| p.0 == *atom)
                };
                for atom in &effect.adds {
                    additions[atom.relation.index()].push(Addition {
                        atom,
                        others: &effect.adds,
                        consumed: consumed.len(),
                        required: required(atom),
                    });
                }
                let unconditional = schema.effects[0].deletes.iter().filter(|_| number > 0);
                consumed.push(effect.deletes.iter().chain(unconditional).filter(|a| required(a)));
            }
        }
        Self { additions, consumed }
    }

    /// `None` if `candidate` seems to hold; otherwise the larger candidates that might.
    fn refinements(
        &self,
        candidate: &Candidate,
        budget: &mut Budget,
    ) -> Result<Option<Vec<Candidate>>, Stop> {
        let part_of = |atom: &Atom| candidate.iter().find(|part| part.relation == atom.relation);
        let mut unbalanced = None;
        for part in candidate {
            for addition in self.additions[part.relation.index()].iter().filter(|a| !a.required) {
                let consumed = &self.consumed[addition.consumed];
                budget.tick(10 + 3 * (consumed.len() + addition.others.len()) as Work)?;
                let parameters = || part.parameters(addition.atom);
                let in_group = |atom: &Atom| {
                    part_of(atom).is_some_and(|part| part.parameters(atom).eq(parameters()))
                };
                if consumed.is_empty()
                    || addition.others.iter().any(|other| other != addition.atom && in_group(other))
                {
                    return Ok(Some(Vec::new()));
                }
                // Mending the addition with the fewest options keeps the search narrow.
                if unbalanced
                    .is_none_or(|(_, _, options): (_, _, &[_])| consumed.len() < options.len())
                    && !consumed.iter().any(|atom| in_group(atom))
                {
                    unbalanced = Some((part, addition.atom, consumed));
                }
            }
        }
        let Some((part, added, consumed)) = unbalanced else { return Ok(None) };
        let options = consumed.iter().filter(|atom| part_of(atom).is_none());
        let refined: Vec<_> =
            options.filter_map(|atom| extend(candidate, part, added, atom)).collect();
        budget.tick(100 * (refined.len() * candidate.len()) as Work)?;
        Ok(Some(refined))
    }
}

/// `candidate` with a part that puts `deleted` in the same group as `added`.
fn extend(candidate: &Candidate, part: &Part, added: &Atom, deleted: &Atom) -> Option<Candidate> {
    let mut columns = Vec::new();
    for parameter in part.parameters(added) {
        let fits =
            |column: &usize| deleted.slots[*column] == parameter && !columns.contains(column);
        columns.push((0..deleted.slots.len()).find(fits)?);
    }
    let mut larger = candidate.clone();
    larger.push(Part { relation: deleted.relation, columns });
    larger.sort_unstable();
    // Parameters have no names, so order them by the first part's columns.
    let mut order: Vec<_> = (0..part.columns.len()).collect();
    order.sort_unstable_by_key(|&parameter| larger[0].columns[parameter]);
    for part in &mut larger {
        part.columns = order.iter().map(|&parameter| part.columns[parameter]).collect();
    }
    Some(larger)
}

impl Part {
    fn parameters(&self, atom: &Atom) -> impl Iterator<Item = Slot> {
        self.columns.iter().map(|&column| atom.slots[column])
    }
}
