//! One state at a time, as a database in which conditions are evaluated.

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop, Work};
use shakey_ground::query::*;
use shakey_pddl::{Model, ObjectId};

/// The current state, with its derived atoms.
pub struct World<'p> {
    pub database: Database<'p>,
    pub binding: IndexVec<Slot, ObjectId>,
    /// The atoms in which the state differs from the initial one, in ascending order.
    pub difference: Vec<AtomId>,
    /// For each nested clause. A join is taken out while it runs.
    joins: Vec<Option<Box<Join<'p>>>>,
    /// The rules of each stratum, from the lowest up.
    strata: Vec<Vec<Case<'p>>>,
}

/// One case of a schema's precondition.
pub struct Case<'p> {
    pub schema: &'p Schema,
    pub clause: &'p Clause,
    pub join: Join<'p>,
}

impl<'p> Case<'p> {
    /// The cases of `schema`. A parameter that no effect reads gets just one witness.
    pub fn all(schema: &'p Schema) -> impl Iterator<Item = Self> {
        let effects = schema.effects.iter();
        let read: Vec<_> = effects.flat_map(|e| e.slots().chain(e.condition.slots())).collect();
        schema.cases.iter().map(move |clause| {
            let variables = [&schema.parameters[..], &clause.variables].concat();
            let wanted = read.iter().copied().chain(clause.nested_slots()).collect();
            Self { schema, clause, join: Join::new(clause, variables, wanted, Negation::Exact) }
        })
    }

    /// Begins its join, unless some atom of the clause matches nothing.
    pub fn start(&mut self, database: &mut Database<'p>) -> bool {
        let possible = self.clause.positive.iter().all(|&(_, atom)| database.count(atom) > 0);
        if possible {
            self.join.start(database);
        }
        possible
    }
}

impl<'p> World<'p> {
    /// The initial state.
    pub fn new(program: &'p Program, model: &Model, budget: &mut Budget) -> Result<Self, Stop> {
        let mut database = Database::new(program, model, budget)?;
        for atom in database.initial(Kind::Growing).chain(database.initial(Kind::Fluent)) {
            database.insert(AtomId::new(atom));
        }
        let stratum = |rule: &&Schema| program.relations[rule.effects[0].adds[0].relation].kind;
        let mut rules: Vec<_> = program.schemas.iter().filter(|s| s.action.is_none()).collect();
        rules.sort_by_key(stratum);
        let strata = rules.chunk_by(|a, b| stratum(a) == stratum(b));
        let mut world = Self {
            database,
            binding: program.binding(),
            difference: Vec::new(),
            joins: program.clauses.iter().map(|_| None).collect(),
            strata: strata.map(|rules| rules.iter().flat_map(|r| Case::all(r)).collect()).collect(),
        };
        world.derive(budget)?;
        Ok(world)
    }

    /// Moves to the state that is reached by flipping `atoms`, which are in ascending order.
    pub fn flip(&mut self, atoms: &[AtomId], budget: &mut Budget) -> Result<(), Stop> {
        if atoms.is_empty() {
            return Ok(());
        }
        let database = &mut self.database;
        let stays = |&atom: &AtomId| {
            let kind = database.program.relations[database.relation(atom)].kind;
            !matches!(kind, Kind::Derived(_)) && atoms.binary_search(&atom).is_err()
        };
        // The database is a stack. What is put back goes in first, so stable atoms sink.
        let old = database.inserted();
        let keep = old.iter().position(|atom| !stays(atom)).unwrap_or(old.len());
        let added = atoms.iter().copied().filter(|&atom| !database.contains(atom));
        let new: Vec<_> = old[keep..].iter().copied().filter(stays).chain(added).collect();
        budget.tick(5 * old.len() as Work + 60 * new.len() as Work)?;
        database.truncate(keep);
        for atom in new {
            database.insert(atom);
        }
        self.difference = crate::states::flipped(&self.difference, atoms).collect();
        self.derive(budget)
    }

    /// Moves `join` to the next binding that satisfies the whole of its `clause`.
    #[inline]
    pub fn next(
        &mut self,
        join: &mut Join<'p>,
        clause: &Clause,
        budget: &mut Budget,
    ) -> Result<bool, Stop> {
        'solutions: while join.next(&self.database, &mut self.binding, budget)? {
            for nested in &clause.nested {
                if !self.holds(nested, budget)? {
                    continue 'solutions;
                }
            }
            return Ok(true);
        }
        Ok(false)
    }

    pub fn holds(&mut self, nested: &Nested, budget: &mut Budget) -> Result<bool, Stop> {
        for id in nested.clauses.clone() {
            let clause = &self.database.program.clauses[id];
            let mut join = self.joins[id].take().unwrap_or_else(|| {
                let (variables, wanted) =
                    (clause.variables.clone(), clause.nested_slots().collect());
                Box::new(Join::new(clause, variables, wanted, Negation::Exact))
            });
            join.start(&mut self.database);
            let found = self.next(&mut join, clause, budget)?;
            self.joins[id] = Some(join);
            if found {
                return Ok(!nested.negated);
            }
        }
        Ok(nested.negated)
    }

    /// Applies each stratum's rules until they give nothing new.
    fn derive(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        let mut strata = std::mem::take(&mut self.strata);
        for rules in &mut strata {
            let mut news = true;
            while std::mem::take(&mut news) {
                for rule in rules.iter_mut() {
                    let possible = rule.start(&mut self.database);
                    while possible && self.next(&mut rule.join, rule.clause, budget)? {
                        let head = &rule.schema.effects[0].adds[0];
                        let atom = self.database.intern(head, &self.binding);
                        news |= self.database.insert(atom);
                    }
                }
            }
        }
        self.strata = strata;
        Ok(())
    }
}
