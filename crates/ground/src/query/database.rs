//! Ground atoms: their ids, which of them hold, and indexes over those that do.
//!
//! Each pattern in the program has a view of the true atoms that match it. A join reads only
//! views, so it never checks a type or a constant, and its estimates are about the right atoms.

use std::ops::Range;

use index_vec::{IndexVec, define_index_type};
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Arithmetic, Model, Number, ObjectId};
use shakey_task::Lists;

use super::program::{Column, Pattern};
use super::*;

define_index_type! {
    /// A ground atom. Those of the initial state come first, in the order of their [`Kind`].
    pub struct AtomId = u32;
    DISABLE_MAX_INDEX_CHECK = true;
}

/// The atoms met so far. Static ones always hold; any other, once it is inserted.
#[derive(Debug)]
pub struct Database<'p> {
    pub program: &'p Program,
    ids: IndexVec<RelationId, TupleMap>,
    relations: IndexVec<AtomId, RelationId>,
    arguments: Lists<ObjectId>,
    patterns: Lists<PatternId>,
    holds: IndexVec<AtomId, bool>,
    inserted: Vec<AtomId>,
    selectors: IndexVec<RelationId, Vec<Selector>>,
    views: IndexVec<PatternId, View>,
    pub(super) indexes: Vec<Index>,
    /// The initial values of the functions that nothing assigns, whose atoms have the lowest ids.
    numbers: IndexVec<AtomId, Number>,
    /// Those of the other functions.
    assignable: FxHashMap<AtomId, Number>,
    /// Where the initial atoms of static, growing and fluent relations end.
    ends: [usize; 3],
}

/// Finds the patterns that have their constants in the same `columns`.
#[derive(Debug)]
struct Selector {
    columns: Vec<usize>,
    constants: TupleMap,
    patterns: Vec<Vec<PatternId>>,
}

#[derive(Debug, Default)]
struct View {
    atoms: Vec<AtomId>,
    indexes: Vec<usize>,
    /// The number of different objects in each column, when there were `counted` atoms.
    distinct: Vec<usize>,
    counted: usize,
}

/// The atoms of a view, in one linked list for each tuple of objects in the `key` columns.
#[derive(Debug)]
pub(super) struct Index {
    key: Vec<usize>,
    rest: Vec<usize>,
    pub heads: TupleMap,
    /// Each entry is the place of the next, then the objects in the `rest` columns.
    pub entries: Vec<u32>,
}

impl<'p> Database<'p> {
    /// Gives an id to every atom of the initial state. Only the static ones hold.
    pub fn new(program: &'p Program, model: &Model, budget: &mut Budget) -> Result<Self, Stop> {
        let mut database = Self {
            program,
            ids: program.relations.iter().map(|r| TupleMap::new(r.columns.clone())).collect(),
            relations: IndexVec::new(),
            arguments: Lists::default(),
            patterns: Lists::default(),
            holds: IndexVec::new(),
            inserted: Vec::new(),
            selectors: selectors(program),
            views: program.patterns.iter().map(|_| View::default()).collect(),
            indexes: Vec::new(),
            numbers: IndexVec::new(),
            assignable: FxHashMap::default(),
            ends: [0; 3],
        };
        let functions = model.values.iter().map(|values| &values.arguments);
        let tables = (model.init.len()..).zip(functions).chain(model.init.iter().enumerate());
        for (end, kind) in [Kind::Static, Kind::Growing, Kind::Fluent].into_iter().enumerate() {
            for (relation, tuples) in tables.clone() {
                if program.relations[relation].kind == kind {
                    for tuple in tuples.iter() {
                        budget.tick(50)?;
                        database.intern_tuple(RelationId::new(relation), tuple.iter().copied());
                    }
                }
            }
            database.ends[end] = database.atom_count();
        }
        for (relation, values) in (model.init.len()..).zip(&model.values) {
            if program.relations[relation].kind == Kind::Static {
                database.numbers.extend(values.numbers.iter().copied());
                continue;
            }
            for (tuple, &number) in values.arguments.iter().zip(&values.numbers) {
                let atom = database.intern_tuple(RelationId::new(relation), tuple.iter().copied());
                database.assignable.insert(atom, number);
            }
        }
        for atom in database.initial(Kind::Static) {
            database.insert(AtomId::new(atom));
        }
        database.inserted = Vec::new();
        Ok(database)
    }

    /// The ids of the initially true atoms of one kind.
    pub fn initial(&self, kind: Kind) -> Range<usize> {
        let [statics, growing, fluents] = self.ends;
        match kind {
            Kind::Static => 0..statics,
            Kind::Growing => statics..growing,
            Kind::Fluent => growing..fluents,
            Kind::Derived(_) => fluents..fluents,
        }
    }

    /// For each relation, the ids of its atoms.
    pub(crate) fn into_ids(self) -> IndexVec<RelationId, TupleMap> {
        self.ids
    }

    /// The number of atoms with ids.
    pub fn atom_count(&self) -> usize {
        self.relations.len()
    }

    pub fn relation(&self, atom: AtomId) -> RelationId {
        self.relations[atom]
    }

    pub fn arguments(&self, atom: AtomId) -> &[ObjectId] {
        &self.arguments[atom]
    }

    pub(crate) fn patterns(&self, atom: AtomId) -> &[PatternId] {
        &self.patterns[atom]
    }

    /// The id of `atom` under `binding`, if it has one.
    #[inline]
    pub fn find(&self, atom: &Atom, binding: &Binding) -> Option<AtomId> {
        self.ids[atom.relation].get(atom.tuple(binding)).map(AtomId::from_raw)
    }

    #[inline]
    pub fn contains(&self, atom: AtomId) -> bool {
        self.holds[atom]
    }

    #[inline]
    pub fn holds(&self, atom: &Atom, binding: &Binding) -> bool {
        self.find(atom, binding).is_some_and(|id| self.holds[id])
    }

    /// The id of an atom that an effect adds. A new atom gets the next id.
    #[inline]
    pub fn intern(&mut self, atom: &Atom, binding: &Binding) -> AtomId {
        self.intern_tuple(atom.relation, atom.tuple(binding))
    }

    /// The id of any atom, unless it plainly can never hold.
    pub fn try_intern(&mut self, atom: &Atom, binding: &Binding) -> Option<AtomId> {
        let mut columns = self.program.relations[atom.relation].columns.iter();
        let inside = |object| columns.next().is_some_and(|column| column.offset(object).is_some());
        let possible = atom.tuple(binding).map(ObjectId::raw).all(inside);
        possible.then(|| self.intern(atom, binding))
    }

    #[inline]
    fn intern_tuple(
        &mut self,
        relation: RelationId,
        tuple: impl Iterator<Item = ObjectId> + Clone,
    ) -> AtomId {
        let id = self.ids[relation].entry(tuple.clone());
        if *id != ABSENT {
            return AtomId::from_raw(*id);
        }
        *id = self.relations.len() as u32;
        self.arguments.push(tuple);
        self.register(relation)
    }

    fn register(&mut self, relation: RelationId) -> AtomId {
        let atom = self.relations.push(relation);
        self.holds.push(false);
        let (program, tuple) = (self.program, &self.arguments[atom]);
        let selected = self.selectors[relation].iter().filter_map(|selector| {
            let constants = selector.columns.iter().map(|&column| tuple[column]);
            Some(&selector.patterns[selector.constants.get(constants)? as usize])
        });
        let fits = |id: &PatternId| matches(program, &program.patterns[id.index()], tuple);
        self.patterns.push(selected.flatten().copied().filter(fits));
        atom
    }

    /// Makes `atom` hold, and says whether that is news. Running joins stay valid.
    pub fn insert(&mut self, atom: AtomId) -> bool {
        if std::mem::replace(&mut self.holds[atom], true) {
            return false;
        }
        self.inserted.push(atom);
        for &pattern in &self.patterns[atom] {
            let view = &mut self.views[pattern];
            view.atoms.push(atom);
            view.indexes.iter().for_each(|&index| self.indexes[index].add(&self.arguments[atom]));
        }
        true
    }

    /// The atoms that hold and are not static, oldest first.
    pub fn inserted(&self) -> &[AtomId] {
        &self.inserted
    }

    /// Takes back all but the `keep` oldest insertions.
    pub fn truncate(&mut self, keep: usize) {
        for atom in self.inserted.drain(keep..).rev() {
            self.holds[atom] = false;
            for &pattern in &self.patterns[atom] {
                let view = &mut self.views[pattern];
                view.atoms.pop();
                view.indexes.iter().for_each(|&i| self.indexes[i].pop(&self.arguments[atom]));
            }
        }
    }

    /// The atom that says that some effect updates `function`, if exploration has reached one.
    pub(crate) fn find_updated(&self, function: &Atom, binding: &Binding) -> Option<AtomId> {
        let ids = &self.ids[self.program.updated(function.relation)];
        ids.get(function.tuple(binding)).map(AtomId::from_raw)
    }

    /// The initial value of `function`, if it has one.
    #[inline]
    pub(crate) fn value(&self, function: &Atom, binding: &Binding) -> Option<Number> {
        let atom = self.find(function, binding)?;
        self.numbers.get(atom).or_else(|| self.assignable.get(&atom)).copied()
    }

    /// The initial value of `amount`: `None` if it is undefined, and `Some(None)` if it is too
    /// large to represent.
    pub fn evaluate(&self, amount: &Amount, binding: &Binding) -> Option<Option<Number>> {
        match amount {
            &Amount::Number(number) => Some(Some(number)),
            Amount::Function(atom) => self.value(atom, binding).map(Some),
            Amount::Binary(operator, operands) => {
                let [left, right] = operands.each_ref().map(|it| self.evaluate(it, binding));
                let is_defined = (*operator, right?) != (Arithmetic::Divide, Some(Number::ZERO));
                is_defined.then_some(left?.zip(right?).and_then(|(a, b)| a.apply(*operator, b)))
            }
        }
    }

    /// The number of true atoms that match `pattern`.
    #[inline]
    pub fn count(&self, pattern: PatternId) -> usize {
        self.views[pattern].atoms.len()
    }

    /// About how many different objects the matching atoms have in each column.
    pub(super) fn distinct(&mut self, pattern: PatternId) -> &[usize] {
        let view = &mut self.views[pattern];
        if view.distinct.is_empty() || view.atoms.len() > 2 * view.counted {
            let count = |column: usize| {
                let objects = view.atoms.iter().map(|&atom| self.arguments[atom][column]);
                objects.collect::<rustc_hash::FxHashSet<_>>().len().max(1)
            };
            let arity = self.program.patterns[pattern.index()].columns.len();
            (view.distinct, view.counted) = ((0..arity).map(count).collect(), view.atoms.len());
        }
        &view.distinct
    }

    /// Finds or builds the index that leads from the `key` columns to the `rest`.
    pub(super) fn index(&mut self, pattern: PatternId, key: Vec<usize>, rest: Vec<usize>) -> usize {
        let view = &mut self.views[pattern];
        if let Some(&index) = view.indexes.iter().find(|&&index| self.indexes[index].key == key) {
            return index;
        }
        let relation = &self.program.relations[self.program.patterns[pattern.index()].relation];
        let heads = TupleMap::new(key.iter().map(|&column| relation.columns[column]));
        let mut index = Index { key, rest, heads, entries: Vec::new() };
        view.atoms.iter().for_each(|&atom| index.add(&self.arguments[atom]));
        view.indexes.push(self.indexes.len());
        self.indexes.push(index);
        self.indexes.len() - 1
    }
}

impl Index {
    fn add(&mut self, tuple: &[ObjectId]) {
        let head = self.heads.entry(self.key.iter().map(|&column| tuple[column]));
        self.entries.push(std::mem::replace(head, self.entries.len() as u32));
        self.entries.extend(self.rest.iter().map(|&column| tuple[column].raw()));
    }

    /// Removes `tuple`, which was the last to be added.
    fn pop(&mut self, tuple: &[ObjectId]) {
        let entry = self.entries.len() - self.rest.len() - 1;
        *self.heads.entry(self.key.iter().map(|&column| tuple[column])) = self.entries[entry];
        self.entries.truncate(entry);
    }
}

/// A domain can have thousands of patterns that differ only in their constants.
fn selectors(program: &Program) -> IndexVec<RelationId, Vec<Selector>> {
    let mut all: IndexVec<_, Vec<Selector>> = program.relations.iter().map(|_| vec![]).collect();
    for (id, pattern) in program.patterns.iter().enumerate() {
        let constant = |(column, kind): (usize, &Column)| match *kind {
            Column::Object(object) => Some((column, object)),
            _ => None,
        };
        let (columns, constants): (Vec<_>, Vec<_>) =
            pattern.columns.iter().enumerate().filter_map(constant).unzip();
        let selectors = &mut all[pattern.relation];
        let at = selectors.iter().position(|other| other.columns == columns).unwrap_or_else(|| {
            let any = Extent { first: 0, len: program.objects as u32 };
            let constants = TupleMap::new(columns.iter().map(|_| any));
            selectors.push(Selector { columns, constants, patterns: Vec::new() });
            selectors.len() - 1
        });
        let selector = &mut selectors[at];
        let list = selector.constants.entry(constants.iter().copied());
        if *list == ABSENT {
            *list = selector.patterns.len() as u32;
            selector.patterns.push(Vec::new());
        }
        selector.patterns[*list as usize].push(PatternId::new(id));
    }
    all
}

fn matches(program: &Program, pattern: &Pattern, tuple: &[ObjectId]) -> bool {
    pattern.columns.iter().zip(tuple).all(|(&column, &object)| match column {
        Column::Object(constant) => object == constant,
        Column::Variable(domain) => program.domains[domain].members.contains(object.index()),
        Column::Repeat(earlier) => object == tuple[earlier],
    })
}
