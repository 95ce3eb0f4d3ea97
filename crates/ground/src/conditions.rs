//! Grounds conditions, folding away whatever is known from the start.
//!
//! A small result stays in disjunctive normal form. A large one becomes a derived atom, shared
//! by all equal conditions, so that the output is an AND/OR graph no larger than the formula.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::ObjectId;

use crate::blocks::{Blocks, Literal, Role};
use crate::costs::FREE;
use crate::query::*;
use crate::{MAX_SIZE, Scope};

/// A conjunction.
pub type Term = Vec<Literal>;

/// A disjunction of conjunctions.
pub type Dnf = Vec<Term>;

/// A condition is multiplied out into at most this many terms.
const MAX_TERMS: usize = 16;

/// A quantified conjunction with more literals becomes a derived atom if it is needed again.
const MAX_COPIED: usize = 64;

/// A ground literal.
pub enum Truth {
    Known(bool),
    Open(Literal),
}

/// Grounds conditions under its binding, and adds the axioms that they need to its task.
pub struct Conditions<'a, 'p> {
    pub database: &'a mut Database<'p>,
    pub binding: IndexVec<Slot, ObjectId>,
    pub task: Blocks,
    /// Atoms with lower ids hold in every state.
    constants: usize,
    /// For each nested clause. A join is taken out while it runs.
    joins: Vec<Option<Box<Join<'p>>>>,
    /// For each quantified formula, by its first clause and polarity: from free variables to
    /// `results`.
    memos: FxHashMap<(usize, bool), TupleMap>,
    results: Vec<Dnf>,
    names: FxHashMap<Dnf, Literal>,
}

impl<'a, 'p> Conditions<'a, 'p> {
    pub fn new(database: &'a mut Database<'p>, scope: Scope) -> Self {
        let folded = if scope == Scope::Literal { Kind::Static } else { Kind::Growing };
        Self {
            binding: database.program.binding(),
            task: Blocks::new(database),
            constants: database.initial(folded).end,
            joins: database.program.clauses.iter().map(|_| None).collect(),
            memos: FxHashMap::default(),
            results: Vec::new(),
            names: FxHashMap::default(),
            database,
        }
    }

    /// A join over the instances of `clause` that differ in `wanted` or in what is left open.
    pub fn join(&self, clause: &'p Clause, wanted: impl Iterator<Item = Slot>) -> Join<'p> {
        let program = self.database.program;
        let open = clause.atoms().filter(|atom| !program.is_static(atom)).flat_map(|a| &a.slots);
        let wanted = open.copied().chain(clause.nested_slots()).chain(wanted).collect();
        Join::new(clause, clause.variables.clone(), wanted, Negation::Relaxed)
    }

    #[inline]
    pub fn truth(&self, atom: &Atom, positive: bool) -> Truth {
        match self.database.find(atom, &self.binding) {
            None => Truth::Known(!positive),
            Some(id) if id < self.constants => Truth::Known(positive),
            Some(id) => Truth::Open(Literal::new(id, positive)),
        }
    }

    /// Appends the open literals of a clause that a join has just solved. False if one fails.
    #[inline]
    pub fn literals(&self, clause: &Clause, term: &mut Term) -> bool {
        let mut fluent =
            clause.literals().filter(|(atom, _)| !self.database.program.is_static(atom));
        fluent.all(|(atom, positive)| match self.truth(atom, positive) {
            Truth::Known(holds) => holds,
            Truth::Open(literal) => {
                term.push(literal);
                true
            }
        })
    }

    /// Conjoins the inequalities and nested formulas of `clause` to `term`. The result is that term
    /// and the few alternatives returned; `None` if there is no choice left.
    #[inline]
    pub fn alternatives(
        &mut self,
        clause: &Clause,
        term: &mut Term,
        budget: &mut Budget,
    ) -> Result<Option<Dnf>, Stop> {
        if !clause.inequalities.is_empty() && !self.comparisons(clause, term, budget)? {
            return Ok(Some(Dnf::new()));
        }
        let mut choice: Option<Dnf> = None;
        for nested in &clause.nested {
            let factor = self.nested(nested, true, budget)?;
            let terms = factor.len() * choice.as_ref().map_or(1, Vec::len);
            if terms == 0 {
                return Ok(Some(Dnf::new()));
            } else if factor.len() == 1 || terms > MAX_TERMS {
                term.extend(self.collapse(factor));
            } else if let Some(choice) = &mut choice {
                let pairs = choice.iter().flat_map(|a| factor.iter().map(move |b| [&a[..], b]));
                *choice = minimal(pairs.map(|pair| pair.concat()).collect());
            } else {
                choice = Some(factor);
            }
        }
        Ok(choice)
    }

    /// Appends the open comparisons of `clause`. False if one fails.
    fn comparisons(
        &mut self,
        clause: &Clause,
        term: &mut Term,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        let Blocks { numbers, layers, .. } = &mut self.task;
        for inequality in &clause.inequalities {
            budget.tick(400)?;
            let fresh = || {
                layers.push(None);
                AtomId::new(layers.len() - 1)
            };
            match numbers.compare(inequality, self.database, &self.binding, fresh) {
                Truth::Known(true) => {}
                Truth::Known(false) => return Ok(false),
                Truth::Open(literal) => term.push(literal),
            }
        }
        Ok(true)
    }

    /// Any clause as a disjunction, over every binding of its variables.
    pub fn clause(&mut self, clause: &'p Clause, budget: &mut Budget) -> Result<Dnf, Stop> {
        let mut dnf = Dnf::new();
        let mut join = self.join(clause, std::iter::empty());
        self.examples(clause, &mut join, &mut dnf, budget)?;
        Ok(minimal(dnf))
    }

    /// One term that means the same as `dnf`.
    pub fn collapse(&mut self, mut dnf: Dnf) -> Term {
        if dnf.len() == 1 {
            return dnf.remove(0);
        }
        // What all terms share stays outside, where mutexes and heuristics can see it.
        let mut common = dnf.first().cloned().unwrap_or_default();
        for term in &dnf {
            common.retain(|literal| term.binary_search(literal).is_ok());
        }
        for term in &mut dnf {
            term.retain(|literal| common.binary_search(literal).is_err());
        }
        common.push(self.name(dnf));
        common
    }

    /// Fails once the task has outgrown [`MAX_SIZE`].
    #[inline]
    pub fn check_size(&self) -> Result<(), Stop> {
        if self.task.size() > MAX_SIZE { Err(Stop::Work) } else { Ok(()) }
    }

    /// A derived atom that holds exactly when `dnf` does.
    fn name(&mut self, dnf: Dnf) -> Literal {
        let task = &mut self.task;
        *self.names.entry(dnf).or_insert_with_key(|dnf| {
            let head = Literal::new(AtomId::new(task.layers.len()), true);
            let above =
                |l: &Literal| Some(task.layers[l.atom().index()]? + u32::from(!l.is_positive()));
            let layer = dnf.iter().flatten().filter_map(above).max().unwrap_or(0);
            task.layers.push(Some(layer));
            dnf.iter().for_each(|body| task.push((Role::Axiom, 0), body, &[head], FREE));
            head
        })
    }

    /// `nested` or its negation.
    fn nested(&mut self, nested: &Nested, holds: bool, budget: &mut Budget) -> Result<Dnf, Stop> {
        let program = self.database.program;
        let ground = |this: &mut Self, budget: &mut Budget| match holds != nested.negated {
            true => this.some(nested, budget),
            false => this.none(nested, budget),
        };
        if program.clauses[nested.clauses.clone()].iter().all(|c| c.variables.is_empty()) {
            return ground(self, budget);
        }
        if let Some(known) = Some(*self.memo(nested, holds)).filter(|&known| known != ABSENT) {
            return self.recall(known as usize, budget);
        }
        let dnf = ground(self, budget)?;
        *self.memo(nested, holds) = self.results.len() as u32;
        self.results.push(dnf.clone());
        Ok(dnf)
    }

    fn memo(&mut self, nested: &Nested, holds: bool) -> &mut u32 {
        let extents = nested.free.iter().map(|&slot| self.database.program.extent(slot));
        let memo = self
            .memos
            .entry((nested.clauses.start, holds))
            .or_insert_with(|| TupleMap::new(extents));
        memo.entry(nested.free.iter().map(|&slot| self.binding[slot]))
    }

    fn recall(&mut self, result: usize, budget: &mut Budget) -> Result<Dnf, Stop> {
        let size: usize = self.results[result].iter().map(Vec::len).sum();
        budget.tick(50 + 4 * size as Work)?;
        if size > MAX_COPIED {
            let dnf = std::mem::take(&mut self.results[result]);
            self.results[result] = vec![vec![self.name(dnf)]];
        }
        Ok(self.results[result].clone())
    }

    /// Some clause of `nested` holds.
    fn some(&mut self, nested: &Nested, budget: &mut Budget) -> Result<Dnf, Stop> {
        let mut dnf = Dnf::new();
        for id in nested.clauses.clone() {
            let (clause, mut join) = self.take_join(id);
            self.examples(clause, &mut join, &mut dnf, budget)?;
            self.joins[id] = Some(join);
        }
        Ok(minimal(dnf))
    }

    /// Adds a term to `dnf` for each way to satisfy `clause`, until one is certain.
    fn examples(
        &mut self,
        clause: &Clause,
        join: &mut Join<'p>,
        dnf: &mut Dnf,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        join.start(self.database);
        while !dnf.last().is_some_and(Vec::is_empty)
            && join.next(self.database, &mut self.binding, budget)?
        {
            let mut term = Term::new();
            if self.literals(clause, &mut term) {
                let choice = self.alternatives(clause, &mut term, budget)?;
                budget.tick(100 + 10 * term.len() as Work)?;
                match choice {
                    Some(choice) => dnf.extend(choice.iter().map(|c| [&term[..], c].concat())),
                    None => dnf.push(term),
                }
            }
        }
        self.check_size()
    }

    /// No clause of `nested` holds. This is never multiplied out, so it has at most one term.
    fn none(&mut self, nested: &Nested, budget: &mut Budget) -> Result<Dnf, Stop> {
        let mut term = Some(Term::new());
        for id in nested.clauses.clone() {
            let (clause, mut join) = self.take_join(id);
            join.start(self.database);
            while let Some(so_far) = &mut term
                && join.next(self.database, &mut self.binding, budget)?
            {
                match self.refutations(clause, budget)? {
                    dnf if dnf.is_empty() => term = None,
                    dnf => so_far.extend(self.collapse(dnf)),
                }
            }
            self.joins[id] = Some(join);
        }
        Ok(minimal(term.into_iter().collect()))
    }

    /// The ways in which the current instance of `clause` can be false.
    fn refutations(&mut self, clause: &Clause, budget: &mut Budget) -> Result<Dnf, Stop> {
        budget.tick(100)?;
        self.check_size()?;
        let mut literals = Term::new();
        if !self.literals(clause, &mut literals)
            || !self.comparisons(clause, &mut literals, budget)?
        {
            return Ok(vec![Term::new()]);
        }
        let mut dnf: Dnf = literals.into_iter().map(|literal| vec![!literal]).collect();
        for nested in &clause.nested {
            dnf.extend(self.nested(nested, false, budget)?);
        }
        Ok(minimal(dnf))
    }

    fn take_join(&mut self, id: usize) -> (&'p Clause, Box<Join<'p>>) {
        let clause = &self.database.program.clauses[id];
        let join = self.joins[id].take();
        (clause, join.unwrap_or_else(|| Box::new(self.join(clause, std::iter::empty()))))
    }
}

/// Sorts each term, and drops those that are contradictory or plainly imply another.
pub fn minimal(mut dnf: Dnf) -> Dnf {
    for term in &mut dnf {
        term.sort_unstable();
        term.dedup();
    }
    dnf.retain(|term| !term.windows(2).any(|pair| pair[0] == !pair[1]));
    dnf.sort_unstable_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
    dnf.dedup();
    let mut kept = 0;
    for at in 0..dnf.len() {
        let implies = |other: &Term| other.iter().all(|l| dnf[at].binary_search(l).is_ok());
        if !dnf[..kept.min(MAX_TERMS)].iter().any(implies) {
            dnf.swap(kept, at);
            kept += 1;
        }
    }
    dnf.truncate(kept);
    dnf
}
