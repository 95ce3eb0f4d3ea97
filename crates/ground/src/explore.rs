//! Relaxed reachability: which instances of each schema can apply if nothing is ever deleted.
//!
//! This evaluates a Datalog program semi-naively (Helmert 2009). Atoms are inserted in the order
//! of their ids, and each is joined with those before it. Negated atoms, comparisons, universal
//! conditions and large disjunctions count as true here; `reach` takes them into account later.

use shakey_budget::{Budget, Stop, Work};
use shakey_task::Lists;

use crate::instances::Instances;
use crate::query::*;
use crate::{GroundError, MAX_ATOMS, MAX_INSTANCES, MAX_JOIN_WORK};

/// The Datalog rules that a program needs beyond its preconditions.
///
/// A conditional effect is a rule of its own, whose body has an auxiliary atom that says that
/// the action applies. That atom has only the parameters that the effect reads.
pub struct EffectRules {
    /// For each schema, what follows from its precondition.
    heads: Vec<Vec<Atom>>,
    /// A schema, what follows from one of its effects, and a case of that effect's condition.
    bodies: Vec<(usize, Vec<Atom>, Clause)>,
}

impl EffectRules {
    pub fn new(program: &mut Program) -> Self {
        let schemas = std::mem::take(&mut program.schemas);
        let mut rules = Self { heads: Vec::new(), bodies: Vec::new() };
        for (id, schema) in schemas.iter().enumerate() {
            let mut applies: Vec<Atom> = Vec::new();
            let heads = |effect: &Effect| [&effect.adds[..], &effect.targets].concat();
            for effect in schema.effects[1..].iter().filter(|effect| !heads(effect).is_empty()) {
                let slots = effect.condition.slots().chain(effect.slots());
                let read = program.variables_among(slots.filter(|s| schema.parameters.contains(s)));
                let known = applies.iter().position(|atom| *atom.slots == read);
                let at = known.unwrap_or_else(|| {
                    applies.push(program.auxiliary(&read));
                    applies.len() - 1
                });
                let mut body = effect.condition.clone();
                body.variables.extend(read);
                body.positive.push(program.positive(applies[at].clone()));
                let cases = program.split(body, true);
                rules.bodies.extend(cases.into_iter().map(|case| (id, heads(effect), case)));
            }
            applies.extend(heads(&schema.effects[0]));
            rules.heads.push(applies);
        }
        program.schemas = schemas;
        rules
    }
}

/// Inserts every reachable atom into `database`, and returns the instances of each schema.
pub fn explore<'p>(
    database: &mut Database<'p>,
    effects: &'p EffectRules,
    budget: &mut Budget,
) -> Result<Vec<Instances>, GroundError> {
    let program = database.program;
    let rules = rules(program, effects, database);
    let empty = |s: &Schema| Instances::new(s.parameters.iter().map(|&p| program.extent(p)));
    let mut explorer = Explorer {
        database,
        rules,
        binding: program.binding(),
        instances: program.schemas.iter().map(empty).collect(),
        total: 0,
        work: vec![0; program.schemas.len()],
    };
    if budget.attempt(MAX_JOIN_WORK, |budget| explorer.run(budget))?.is_none() {
        let costliest = program.schemas.iter().zip(explorer.work).max_by_key(|&(_, work)| work);
        return Err(GroundError::explodes(costliest.expect("only schemas make work").0));
    }
    for instances in &mut explorer.instances {
        budget.tick(30 * instances.len() as Work)?;
        instances.sort();
    }
    Ok(explorer.instances)
}

struct Rule<'p> {
    schema: usize,
    /// The schema's parameters, if the body is its precondition.
    parameters: Option<&'p [Slot]>,
    body: &'p Clause,
    heads: &'p [Atom],
    /// How many of the body's atoms match nothing yet.
    unmatched: usize,
}

fn rules<'p>(program: &'p Program, effects: &'p EffectRules, database: &Database) -> Vec<Rule<'p>> {
    let rule = |schema, parameters, body: &'p Clause, heads| {
        let unmatched = body.positive.iter().filter(|(_, p)| database.count(*p) == 0).count();
        Rule { schema, parameters, body, heads, unmatched }
    };
    let mut rules = Vec::new();
    for (id, (schema, heads)) in program.schemas.iter().zip(&effects.heads).enumerate() {
        let parameters = Some(&schema.parameters[..]);
        rules.extend(schema.cases.iter().map(|case| rule(id, parameters, case, &heads[..])));
    }
    for (schema, heads, body) in &effects.bodies {
        rules.push(rule(*schema, None, body, heads));
    }
    rules
}

impl<'p> Rule<'p> {
    /// The join that completes the body once the `given` slots are bound.
    fn join(&self, given: &[Slot]) -> Join<'p> {
        let variables = self.parameters.into_iter().flatten().chain(&self.body.variables);
        let variables = variables.copied().filter(|slot| !given.contains(slot)).collect();
        let heads = || self.heads.iter().flat_map(|head| &head.slots).copied().collect();
        let wanted = self.parameters.map_or_else(heads, <[Slot]>::to_vec);
        Join::new(self.body, variables, wanted, Negation::Relaxed)
    }
}

/// A place in a rule's body where a new atom can go.
struct Trigger<'p> {
    rule: usize,
    atom: &'p Atom,
    pattern: PatternId,
    join: Option<Box<Join<'p>>>,
}

struct Explorer<'a, 'p> {
    database: &'a mut Database<'p>,
    rules: Vec<Rule<'p>>,
    binding: index_vec::IndexVec<Slot, shakey_pddl::ObjectId>,
    instances: Vec<Instances>,
    total: usize,
    /// The work done for each schema.
    work: Vec<Work>,
}

impl<'p> Explorer<'_, 'p> {
    fn run(&mut self, budget: &mut Budget) -> Result<(), Stop> {
        for rule in 0..self.rules.len() {
            if self.rules[rule].unmatched == 0 {
                self.fire(rule, &mut self.rules[rule].join(&[]), budget)?;
            }
        }
        let mut triggers = self.triggers();
        let pairs = triggers.iter().enumerate().map(|(id, trigger)| (trigger.pattern.index(), id));
        let by_pattern = Lists::grouped(self.database.program.pattern_count(), pairs);
        let mut patterns = Vec::new();
        let mut atom = AtomId::new(self.database.initial(Kind::Static).end);
        while atom < self.database.atom_count() {
            budget.tick(15)?;
            self.database.insert(atom);
            self.database.patterns(atom).clone_into(&mut patterns);
            for &pattern in patterns.iter().filter(|&&p| self.database.count(p) == 1) {
                by_pattern[pattern]
                    .iter()
                    .for_each(|&t| self.rules[triggers[t].rule].unmatched -= 1);
            }
            for &trigger in patterns.iter().flat_map(|&pattern| &by_pattern[pattern]) {
                self.pull(&mut triggers[trigger], atom, budget)?;
            }
            atom += 1;
        }
        Ok(())
    }

    fn triggers(&self) -> Vec<Trigger<'p>> {
        let mut triggers = Vec::new();
        for (rule, Rule { body, .. }) in self.rules.iter().enumerate() {
            for &(ref atom, pattern) in &body.positive {
                if !self.database.program.is_static(atom) {
                    triggers.push(Trigger { rule, atom, pattern, join: None });
                }
            }
        }
        triggers
    }

    fn pull(
        &mut self,
        trigger: &mut Trigger<'p>,
        atom: AtomId,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let rule = &self.rules[trigger.rule];
        if rule.unmatched > 0 {
            return budget.tick(2);
        }
        for (&slot, &object) in trigger.atom.slots.iter().zip(self.database.arguments(atom)) {
            self.binding[slot] = object;
        }
        let join = trigger.join.get_or_insert_with(|| Box::new(rule.join(&trigger.atom.slots)));
        self.fire(trigger.rule, join, budget)
    }

    fn fire(&mut self, rule: usize, join: &mut Join<'p>, budget: &mut Budget) -> Result<(), Stop> {
        let before = budget.work();
        let result = self.derive(rule, join, budget);
        self.work[self.rules[rule].schema] += budget.work() - before;
        result
    }

    fn derive(
        &mut self,
        rule: usize,
        join: &mut Join<'p>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let Rule { schema, parameters, heads, .. } = self.rules[rule];
        join.start(self.database);
        while join.next(self.database, &mut self.binding, budget)? {
            let known = self.database.atom_count();
            for head in heads {
                self.database.intern(head, &self.binding);
            }
            // A new atom is paid for at once, since one join can make millions before any is inserted.
            budget
                .tick((10 + 5 * heads.len() + 35 * (self.database.atom_count() - known)) as Work)?;
            if let Some(parameters) = parameters {
                self.instances[schema].push(parameters.iter().map(|&slot| self.binding[slot]));
                self.total += 1;
            }
            if self.total > MAX_INSTANCES || self.database.atom_count() > MAX_ATOMS {
                return Err(Stop::Work);
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use shakey_budget::MILLISECOND;

    use super::*;
    use crate::Scope;

    #[test]
    fn one_join_makes_no_more_atoms_than_it_pays_for() {
        let objects: String = (0..50).map(|n| format!("o{n} ")).collect();
        let model = shakey_testkit::model(
            "(define (domain d) (:predicates (mark ?a ?b ?c ?d))
               (:action stamp :parameters (?a ?b ?c ?d) :effect (mark ?a ?b ?c ?d)))",
            &format!(
                "(define (problem p) (:objects {objects}) (:init) (:goal (mark o0 o1 o2 o3)))"
            ),
        );
        let mut budget = Budget::default();
        let mut program = Program::new(&model, Scope::OneShot, &mut budget).unwrap();
        let effects = EffectRules::new(&mut program);
        let mut database = Database::new(&program, &model, &mut budget).unwrap();
        let result = explore(&mut database, &effects, &mut budget.rationed(MILLISECOND));
        assert_eq!(result.err(), Some(GroundError::Stopped(Stop::Work)));
        let work_per_atom = MILLISECOND / database.atom_count() as Work;
        assert!((50..100).contains(&work_per_atom), "{work_per_atom}");
    }
}
