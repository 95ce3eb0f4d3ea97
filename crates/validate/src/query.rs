//! Finds the values of variables that satisfy a formula.
//!
//! A [`Planner`] orders the formula into a nested-loop join: test whatever can be tested, then
//! take new values from the most selective atom. A type's objects are enumerated as a last resort.

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    Atom, Comparator, Expression, Model, ObjectId, Term, Variable, VariableId, Variables,
};

use crate::formula::{Kind, Node};
use crate::relation::Database;

/// The current value of each variable.
pub type Binding = IndexVec<VariableId, ObjectId>;

/// Operations that each filter or extend the answers of those before.
pub type Query<'m> = Vec<Op<'m>>;

pub enum Op<'m> {
    Holds(&'m Atom),
    Equal(Term, Term),
    Compare(Comparator, &'m [Expression; 2]),
    /// Whether the inner query has an answer must equal the flag.
    Any(Query<'m>, bool),
    /// Matches each true atom found through an index.
    Scan(&'m Atom, usize, Vec<Slot<'m>>),
    /// Matches the value of a term.
    Copy(Term, Slot<'m>),
    Enumerate(VariableId, &'m Variable),
    Union(Vec<Query<'m>>),
}

/// What to do with one object of a tuple.
pub enum Slot<'m> {
    Compare(Term),
    Bind(VariableId, &'m Variable),
    Ignore,
}

/// Turns formulas into queries, and builds the indexes that they need.
pub struct Planner<'a, 'm> {
    model: &'m Model,
    variables: &'m Variables,
    database: &'a mut Database,
    budget: &'a mut Budget,
    bound: IndexVec<VariableId, bool>,
}

impl<'a, 'm> Planner<'a, 'm> {
    /// The variables that are `given` will have values before the query runs.
    pub fn new(
        model: &'m Model,
        variables: &'m Variables,
        given: impl Fn(VariableId) -> bool,
        database: &'a mut Database,
        budget: &'a mut Budget,
    ) -> Self {
        let bound = variables.indices().map(given).collect();
        Self { model, variables, database, budget, bound }
    }

    /// A query whose answers bind every free variable of `node`. It may repeat an answer.
    pub fn plan(mut self, node: &Node<'m>) -> Result<Query<'m>, Stop> {
        self.conjunction(vec![node])
    }

    /// Binds `term` if it has no value yet, and otherwise compares with it.
    pub fn slot(&mut self, term: Term) -> Slot<'m> {
        match term {
            Term::Variable(id) if !std::mem::replace(&mut self.bound[id], true) => {
                Slot::Bind(id, &self.variables[id])
            }
            _ => Slot::Compare(term),
        }
    }

    fn conjunction(&mut self, mut parts: Vec<&Node<'m>>) -> Result<Query<'m>, Stop> {
        let mut query = Vec::new();
        loop {
            self.budget.tick(50 * parts.len() as u64)?;
            let (closed, open): (Vec<_>, _) = parts.into_iter().partition(|p| self.is_closed(p));
            parts = open;
            for part in closed {
                query.extend(self.test(part)?);
            }
            let estimates = parts.iter().map(|part| self.answers(part)).enumerate();
            let Some((best, _)) = estimates.min_by(|a, b| a.1.total_cmp(&b.1)) else {
                return Ok(query);
            };
            let part = parts.remove(best);
            match &part.kind {
                Kind::And(inner) => parts.extend(inner),
                Kind::Atom(atom) => query.push(self.scan(atom)?),
                Kind::Or(branches) => query.push(self.union(branches, &part.free)?),
                &Kind::Equal(a, b) if self.is_known(a) => query.push(Op::Copy(a, self.slot(b))),
                &Kind::Equal(a, b) if self.is_known(b) => query.push(Op::Copy(b, self.slot(a))),
                Kind::Equal(..) | Kind::Compare(..) | Kind::Not(_) | Kind::Typed(_) => {
                    query.extend(part.free.iter().find_map(|&id| self.enumerate(id)));
                    parts.push(part);
                }
            }
        }
    }

    /// Tests a formula whose free variables all have values.
    fn test(&mut self, node: &Node<'m>) -> Result<Option<Op<'m>>, Stop> {
        Ok(Some(match &node.kind {
            Kind::Atom(atom) => Op::Holds(atom),
            Kind::Equal(a, b) => Op::Equal(*a, *b),
            Kind::Compare(comparator, sides) => Op::Compare(*comparator, sides),
            // Binding a variable has already checked its type.
            Kind::Typed(_) => return Ok(None),
            Kind::Not(inner) => Op::Any(self.conjunction(vec![inner])?, false),
            Kind::And(parts) => Op::Any(self.conjunction(parts.iter().collect())?, true),
            Kind::Or(branches) => Op::Any(vec![self.union(branches, &[])?], true),
        }))
    }

    fn scan(&mut self, atom: &'m Atom) -> Result<Op<'m>, Stop> {
        let known = (0..atom.terms.len()).filter(|&i| self.is_known(atom.terms[i])).collect();
        let index = self.database[atom.predicate].index(known, self.budget)?;
        Ok(Op::Scan(atom, index, atom.terms.iter().map(|&term| self.slot(term)).collect()))
    }

    /// Every branch must leave the same variables bound: all of `free`.
    fn union(&mut self, branches: &[Node<'m>], free: &[VariableId]) -> Result<Op<'m>, Stop> {
        let before = self.bound.clone();
        let mut queries = Vec::new();
        for branch in branches {
            self.bound.clone_from(&before);
            let mut query = self.conjunction(vec![branch])?;
            query.extend(free.iter().filter_map(|&id| self.enumerate(id)));
            queries.push(query);
        }
        Ok(Op::Union(queries))
    }

    fn enumerate(&mut self, id: VariableId) -> Option<Op<'m>> {
        let was_bound = std::mem::replace(&mut self.bound[id], true);
        (!was_bound).then(|| Op::Enumerate(id, &self.variables[id]))
    }

    /// A guess at the number of answers for each binding so far.
    fn answers(&self, node: &Node) -> f64 {
        let objects = self.model.objects.len().max(2) as f64;
        let open = |node: &Node| node.free.iter().filter(|&&id| !self.bound[id]).count() as f64;
        match &node.kind {
            _ if self.is_closed(node) => 1.0,
            Kind::Atom(atom) => {
                let derived = self.model.predicates[atom.predicate].stratum.is_some();
                let rows = f64::from(self.database[atom.predicate].rows().max(2));
                let rows = if derived { objects } else { rows };
                rows.powf(open(node) / atom.terms.len() as f64)
            }
            &Kind::Equal(a, b) if self.is_known(a) || self.is_known(b) => 1.0,
            Kind::And(parts) => {
                let open = parts.iter().filter(|part| !self.is_closed(part));
                open.map(|part| self.answers(part)).fold(f64::INFINITY, f64::min)
            }
            Kind::Or(parts) => {
                let with_the_rest =
                    |part| self.answers(part) * objects.powf(open(node) - open(part));
                parts.iter().map(with_the_rest).sum()
            }
            Kind::Equal(..) | Kind::Compare(..) | Kind::Not(_) => objects.powf(open(node) + 1.0),
            Kind::Typed(_) => f64::INFINITY,
        }
    }

    fn is_closed(&self, node: &Node) -> bool {
        node.free.iter().all(|&id| self.bound[id])
    }

    fn is_known(&self, term: Term) -> bool {
        !matches!(term, Term::Variable(id) if !self.bound[id])
    }
}

/// Runs queries on one state.
pub struct Runner<'a> {
    pub model: &'a Model,
    pub database: &'a Database,
    pub binding: &'a mut Binding,
    pub budget: &'a mut Budget,
}

/// Receives an answer, and returns `true` to end the search.
type Sink<'s, 'a> = dyn FnMut(&mut Runner<'a>) -> Result<bool, Stop> + 's;

impl<'a> Runner<'a> {
    pub fn any(&mut self, query: &[Op]) -> Result<bool, Stop> {
        self.run(query, &mut |_| Ok(true))
    }

    pub fn for_each(&mut self, query: &[Op], mut visit: impl FnMut(&Binding)) -> Result<(), Stop> {
        let mut sink = |runner: &mut Self| {
            visit(runner.binding);
            Ok(false)
        };
        self.run(query, &mut sink).map(drop)
    }

    /// Returns whether `sink` ended the search.
    pub fn run(&mut self, query: &[Op], sink: &mut Sink<'_, 'a>) -> Result<bool, Stop> {
        self.budget.tick(10 + 10 * query.len() as u64)?;
        for (position, op) in query.iter().enumerate() {
            let passes = match op {
                Op::Holds(atom) => {
                    self.database[atom.predicate].holds(values(&atom.terms, self.binding))
                }
                Op::Equal(a, b) => value(*a, self.binding) == value(*b, self.binding),
                Op::Compare(comparator, sides) => self.compare(*comparator, sides)?,
                Op::Any(inner, wanted) => self.any(inner)? == *wanted,
                Op::Copy(term, slot) => self.matches(slot, value(*term, self.binding)),
                Op::Scan(atom, index, slots) => {
                    return self.scan(atom, *index, slots, &query[position + 1..], sink);
                }
                Op::Enumerate(id, variable) => {
                    return any_of(self.model.range(variable).iter(), |&object| {
                        self.binding[*id] = object;
                        self.run(&query[position + 1..], sink)
                    });
                }
                Op::Union(branches) => {
                    let mut rest = |runner: &mut Self| runner.run(&query[position + 1..], sink);
                    return any_of(branches, |branch| self.run(branch, &mut rest));
                }
            };
            if !passes {
                return Ok(false);
            }
        }
        sink(self)
    }

    /// Binds the variables of `slots` to `tuple`, if it fits.
    pub fn unify(&mut self, slots: &[Slot], tuple: &[ObjectId]) -> bool {
        slots.iter().zip(tuple).all(|(slot, &object)| self.matches(slot, object))
    }

    fn compare(&mut self, comparator: Comparator, sides: &[Expression; 2]) -> Result<bool, Stop> {
        let sides = sides.each_ref().map(|side| self.database.tables.evaluate(side, self.binding));
        let [Ok(left), Ok(right)] = sides else { return Ok(false) };
        self.budget.tick(left.work() + right.work())?;
        Ok(comparator.admits(left.cmp(&right)))
    }

    fn scan(
        &mut self,
        atom: &Atom,
        index: usize,
        slots: &[Slot],
        rest: &[Op],
        sink: &mut Sink<'_, 'a>,
    ) -> Result<bool, Stop> {
        let relation = &self.database[atom.predicate];
        let rows = relation.candidates(index, |column| value(atom.terms[column], self.binding));
        self.budget.tick(5 * rows.len() as u64)?;
        any_of(rows, |&row| Ok(self.unify(slots, relation.tuple(row)) && self.run(rest, sink)?))
    }

    fn matches(&mut self, slot: &Slot, object: ObjectId) -> bool {
        match *slot {
            Slot::Compare(term) => value(term, self.binding) == object,
            Slot::Bind(id, variable) => {
                self.binding[id] = object;
                self.model.fits(variable, object)
            }
            Slot::Ignore => true,
        }
    }
}

fn any_of<T>(
    items: impl IntoIterator<Item = T>,
    mut test: impl FnMut(T) -> Result<bool, Stop>,
) -> Result<bool, Stop> {
    for item in items {
        if test(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

/// Gives the first of `variables` the values `arguments`, and makes room for the others.
pub fn bind(binding: &mut Binding, variables: &Variables, arguments: &[ObjectId]) {
    binding.clear();
    binding.extend(arguments.iter().copied());
    binding.resize(variables.len(), ObjectId::new(0));
}

#[inline]
pub fn value(term: Term, binding: &Binding) -> ObjectId {
    match term {
        Term::Variable(id) => binding[id],
        Term::Object(object) => object,
    }
}

#[inline]
pub fn values(terms: &[Term], binding: &Binding) -> impl Iterator<Item = ObjectId> + Clone {
    terms.iter().map(|&term| value(term, binding))
}
