//! Rewrites a model as a [`Program`]. Disjunctions stay nested, so nothing grows exponentially.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{self as pddl, Condition, Formula, Model, Term, TypeId, VariableId};

use super::program::Domain;
use super::*;
use crate::Scope;

impl Program {
    /// Brings `model` into normal form. Its constraints, preferences and uncertain effects must
    /// have been compiled away.
    pub fn new(model: &Model, scope: Scope, budget: &mut Budget) -> Result<Self, Stop> {
        let relations = relations(model).collect();
        let (objects, functions) = (model.objects.len(), model.functions.len());
        let program = Self { relations, objects, functions, ..Self::default() };
        let mut normalizer = Normalizer { model, program, domains: FxHashMap::default(), base: 0 };
        for (id, action) in model.actions.iter_enumerated() {
            budget.tick(10_000)?;
            normalizer.action(id, action, scope);
        }
        for rule in &model.rules {
            budget.tick(10_000)?;
            normalizer.rule(rule);
        }
        normalizer.enter(&model.goal.variables);
        normalizer.program.goal = normalizer.clause(&model.goal.condition, true);
        Ok(normalizer.program)
    }
}

/// The relations as the initial state has them. A function's first holds where it is defined.
fn relations(model: &Model) -> impl Iterator<Item = Relation> {
    let predicates = model.predicates.iter().zip(&model.init);
    let predicates = predicates.map(|(p, tuples)| (p.parameters.len(), p.stratum, tuples));
    let functions = model.functions.iter().zip(&model.values);
    let functions = functions.map(|(f, values)| (f.parameters.len(), None, &values.arguments));
    let unchanged = |function: &pddl::Function| Relation {
        kind: Kind::Static,
        columns: vec![Extent::default(); function.parameters.len()],
    };
    let given = predicates.chain(functions).map(|(arity, stratum, tuples)| {
        let mut columns = vec![Extent::default(); arity];
        for tuple in tuples.iter() {
            widen(&mut columns, tuple.iter().map(|&object| Extent::of(object)));
        }
        Relation { kind: stratum.map_or(Kind::Static, Kind::Derived), columns }
    });
    given.chain(model.functions.iter().map(unchanged))
}

fn widen(columns: &mut [Extent], by: impl IntoIterator<Item = Extent>) {
    columns.iter_mut().zip(by).for_each(|(column, extent)| *column = column.union(extent));
}

pub(super) struct Normalizer<'m> {
    pub(super) model: &'m Model,
    pub(super) program: Program,
    domains: FxHashMap<&'m [TypeId], usize>,
    /// The slot of the current schema's first variable.
    base: usize,
}

impl<'m> Normalizer<'m> {
    fn action(&mut self, id: pddl::ActionId, action: &'m pddl::Action, scope: Scope) {
        self.enter(&action.variables);
        let mut precondition = self.clause(&action.precondition, true);
        let mut effects = Vec::new();
        let mut always = self.effects(&action.effects, Clause::default(), &mut effects);
        // An action whose only changes have one plain condition is useless without it.
        if let ([Effect { condition, .. }], Scope::OneShot | Scope::Reusable) =
            (&effects[..], scope)
            && (always.adds.is_empty() && always.deletes.is_empty() && always.updates.is_empty())
            && (condition.variables.is_empty() && condition.nested.is_empty())
        {
            let costs = std::mem::replace(&mut always, effects.remove(0)).costs;
            precondition.absorb(std::mem::take(&mut always.condition));
            always.costs.extend(costs);
        }
        // An undefined cost makes an action inapplicable, so a table of costs can guide the join.
        for function in always.costs.iter().flat_map(Amount::functions) {
            precondition.positive.push(self.program.positive(function.clone()));
        }
        effects.insert(0, always);
        for effect in &effects {
            self.require_updates_defined(effect, &effects, &mut precondition);
        }
        self.schema(Some(id), action.arity, precondition, effects, action.span);
    }

    fn rule(&mut self, rule: &'m pddl::Rule) {
        self.enter(&rule.variables);
        let arity = self.model.predicates[rule.head].parameters.len();
        let body = self.clause(&rule.body, true);
        let slots = (self.base..self.base + arity).map(Slot::new).collect();
        let head = self.added(Atom { relation: RelationId::new(rule.head.index()), slots });
        let effect = Effect { adds: vec![head], ..Effect::default() };
        self.schema(None, arity, body, vec![effect], rule.span);
    }

    fn schema(
        &mut self,
        action: Option<pddl::ActionId>,
        arity: usize,
        precondition: Clause,
        effects: Vec<Effect>,
        span: pddl::Span,
    ) {
        let parameters = (self.base..self.base + arity).map(Slot::new).collect();
        let cases = self.program.split(precondition.clone(), true);
        let schema = Schema { action, parameters, precondition, cases, effects, span };
        self.program.schemas.push(schema);
    }

    /// Gives slots to the variables of the next schema.
    fn enter(&mut self, variables: &'m pddl::Variables) {
        let Program { objects, domains, variables: slots, .. } = &mut self.program;
        self.base = *objects + slots.len();
        for variable in variables {
            slots.push(*self.domains.entry(&variable.types).or_insert_with(|| {
                let objects = self.model.range(variable).into_owned();
                let members = objects.iter().map(|object| object.index()).collect();
                domains.push(Domain { objects, members });
                domains.len() - 1
            }));
        }
    }

    /// Returns what `effects` do under `condition` alone, and adds the rest to `deeper`.
    fn effects(
        &mut self,
        effects: &[pddl::Effect],
        condition: Clause,
        deeper: &mut Vec<Effect>,
    ) -> Effect {
        let mut here = Effect { condition, ..Effect::default() };
        for effect in effects {
            match effect {
                pddl::Effect::Add(atom) => here.adds.push(self.added(self.atom(atom))),
                pddl::Effect::Delete(atom) => {
                    let atom = self.atom(atom);
                    self.program.relations[atom.relation].kind = Kind::Fluent;
                    here.deletes.push(atom);
                }
                pddl::Effect::Cost(expression, _) => here.costs.push(self.amount(expression)),
                pddl::Effect::When(condition, inner) => {
                    let condition = here.condition.clone().and(self.clause(condition, true));
                    self.conditional(inner, condition, deeper);
                }
                pddl::Effect::Forall(variables, inner) => {
                    let mut condition = here.condition.clone();
                    condition.variables.extend(variables.iter().map(|&v| self.variable(v)));
                    self.conditional(inner, condition, deeper);
                }
                pddl::Effect::Update(update) => self.update(update, &mut here),
                pddl::Effect::Choice(..) => unreachable!("determinisation comes first"),
            }
        }
        here
    }

    fn conditional(&mut self, inner: &[pddl::Effect], condition: Clause, all: &mut Vec<Effect>) {
        let effect = self.effects(inner, condition, all);
        if effect.accumulates() {
            // Cases can overlap, and a cost or an update must count only once.
            all.push(effect);
        } else if !effect.adds.is_empty() || !effect.deletes.is_empty() {
            let cases = self.guarded(effect.condition.clone());
            all.extend(cases.into_iter().map(|condition| Effect { condition, ..effect.clone() }));
        }
    }

    pub(super) fn added(&mut self, atom: Atom) -> Atom {
        let extents: Vec<_> = atom.slots.iter().map(|&slot| self.program.extent(slot)).collect();
        let relation = &mut self.program.relations[atom.relation];
        relation.kind = relation.kind.max(Kind::Growing);
        widen(&mut relation.columns, extents);
        atom
    }

    /// `condition` or its negation, as one clause without variables of its own.
    fn clause(&mut self, condition: &Condition, positive: bool) -> Clause {
        let mut clause = Clause::default();
        self.conjoin(condition, positive, &mut clause);
        clause
    }

    fn conjoin(&mut self, condition: &Condition, positive: bool, clause: &mut Clause) {
        match (&condition.formula, positive) {
            (Formula::Atom(atom), true) => {
                clause.positive.push(self.program.positive(self.atom(atom)));
            }
            (Formula::Atom(atom), false) => clause.negative.push(self.atom(atom)),
            (&Formula::Equal(a, b), true) => clause.equal.push([self.slot(a), self.slot(b)]),
            (&Formula::Equal(a, b), false) => clause.distinct.push([self.slot(a), self.slot(b)]),
            (Formula::Compare(comparator, sides), _) => {
                let comparison = self.comparison(*comparator, sides);
                match positive {
                    true => clause.absorb(comparison),
                    false => self.nest(vec![comparison], true, clause),
                }
            }
            (Formula::Not(inner), _) => self.conjoin(inner, !positive, clause),
            (Formula::And(parts), true) | (Formula::Or(parts), false) => {
                parts.iter().for_each(|part| self.conjoin(part, positive, clause));
            }
            (Formula::Imply(premise, conclusion), false) => {
                self.conjoin(premise, true, clause);
                self.conjoin(conclusion, false, clause);
            }
            (Formula::Forall(..), true) | (Formula::Exists(..), false) => {
                let counterexamples = self.alternatives(condition, !positive);
                self.nest(counterexamples, true, clause);
            }
            _ => match &mut self.alternatives(condition, positive)[..] {
                [only] if only.variables.is_empty() => clause.absorb(std::mem::take(only)),
                // The negation of an empty clause is false.
                [] => self.nest(vec![Clause::default()], true, clause),
                many => self.nest(many.iter_mut().map(std::mem::take).collect(), false, clause),
            },
        }
    }

    /// `condition` or its negation, as a disjunction.
    fn alternatives(&mut self, condition: &Condition, positive: bool) -> Vec<Clause> {
        match (&condition.formula, positive) {
            (Formula::Not(inner), _) => self.alternatives(inner, !positive),
            (Formula::Or(parts), true) | (Formula::And(parts), false) => {
                parts.iter().flat_map(|part| self.alternatives(part, positive)).collect()
            }
            (Formula::Imply(premise, conclusion), true) => {
                let mut alternatives = self.alternatives(premise, false);
                alternatives.extend(self.alternatives(conclusion, true));
                alternatives
            }
            (Formula::Exists(variables, body), true)
            | (Formula::Forall(variables, body), false) => {
                let bodies = self.alternatives(body, positive).into_iter();
                let quantify = |mut body: Clause| {
                    body.variables.extend(variables.iter().map(|&v| self.variable(v)));
                    self.guarded(body)
                };
                bodies.flat_map(quantify).collect()
            }
            _ => vec![self.clause(condition, positive)],
        }
    }

    /// Splits a quantified clause, so that atoms rather than types give its variables values.
    fn guarded(&self, clause: Clause) -> Vec<Clause> {
        if clause.variables.is_empty() {
            return vec![clause];
        }
        self.program.split(clause, false)
    }

    pub(super) fn nest(&mut self, clauses: Vec<Clause>, negated: bool, into: &mut Clause) {
        if clauses.is_empty() {
            return;
        }
        let free = clauses.iter().flat_map(|c| c.slots().filter(|s| !c.variables.contains(s)));
        let free = self.program.variables_among(free);
        let first = self.program.clauses.len();
        self.program.clauses.extend(clauses);
        into.nested.push(Nested { negated, clauses: first..self.program.clauses.len(), free });
    }

    fn atom(&self, atom: &pddl::Atom) -> Atom {
        self.apply(atom.predicate.index(), &atom.terms)
    }

    pub(super) fn apply(&self, relation: usize, terms: &[Term]) -> Atom {
        let slots = terms.iter().map(|&term| self.slot(term)).collect();
        Atom { relation: RelationId::new(relation), slots }
    }

    fn slot(&self, term: Term) -> Slot {
        match term {
            Term::Object(object) => Slot::new(object.index()),
            Term::Variable(variable) => self.variable(variable),
        }
    }

    fn variable(&self, variable: VariableId) -> Slot {
        Slot::new(self.base + variable.index())
    }
}
