//! What may ever be true or false, if no effect is ever undone.
//!
//! The model is rewritten as rules for derived predicates, whose fixpoint the validator computes.
//! Whatever the relaxation rules out is out of reach in the real task too.

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    ActionId, Atom, Condition, Formula, FunctionId, Goal, Model, ObjectId, Predicate, PredicateId,
    Rule, Span, Term, Tuples, Variable, VariableId, Variables,
};
use shakey_validate::State;

use crate::survey::{self, Write};

/// The result for one model.
pub struct Relaxation<'m> {
    pub model: &'m Model,
    pub writes: IndexVec<PredicateId, Vec<Write<'m>>>,
    names: Names,
    closure: State,
}

/// The predicates of the rewritten model. Each basic predicate keeps its initial atoms.
#[derive(Default)]
struct Names {
    may_hold: IndexVec<PredicateId, PredicateId>,
    deleted: IndexVec<PredicateId, Option<PredicateId>>,
    defined: IndexVec<FunctionId, PredicateId>,
    /// The precondition may hold, whether or not the cost has a value.
    enabled: IndexVec<ActionId, PredicateId>,
}

impl<'m> Relaxation<'m> {
    pub fn new(model: &'m Model, budget: &mut Budget) -> Result<Self, Stop> {
        budget.tick(50 * size(model))?;
        let writes = survey::writes(model);
        let mut rewriter = Rewriter::new(model, &writes);
        rewriter.add_rules(&writes, budget)?;
        let closure = State::after(&rewriter.program, &[], budget)?;
        Ok(Self { model, writes, names: rewriter.names, closure })
    }

    pub fn may_hold(&self, predicate: PredicateId, arguments: &[ObjectId]) -> bool {
        self.closure.holds(self.names.may_hold[predicate], arguments)
    }

    /// A derived atom is always taken to be able to fail.
    pub fn may_fail(&self, predicate: PredicateId, arguments: &[ObjectId]) -> bool {
        self.model.predicates[predicate].stratum.is_some()
            || !self.closure.holds(predicate, arguments)
            || self.names.deleted[predicate].is_some_and(|id| self.closure.holds(id, arguments))
    }

    pub fn is_defined(&self, function: FunctionId, arguments: &[ObjectId]) -> bool {
        self.closure.holds(self.names.defined[function], arguments)
    }

    /// The arguments with which `predicate` may hold.
    pub fn atoms(&self, predicate: PredicateId) -> impl Iterator<Item = &[ObjectId]> {
        self.closure.tuples(self.names.may_hold[predicate])
    }

    /// The arguments with which the precondition of `action` may hold.
    pub fn steps(&self, action: ActionId) -> impl Iterator<Item = &[ObjectId]> {
        self.closure.tuples(self.names.enabled[action])
    }
}

/// A rough count of the parts of `model`, for the work of copying it.
pub fn size(model: &Model) -> u64 {
    let tables = model.init.iter().chain(model.values.iter().map(|values| &values.arguments));
    let atoms: usize = tables.map(|tuples| tuples.spans.len()).sum();
    let schemas = model.actions.len() + model.rules.len() + model.predicates.len();
    let mut goals = 0;
    survey::leaves(&model.goal.condition, true, &mut |_, _| goals += 1);
    (atoms + model.objects.len() + 5 * goals + 50 * schemas) as u64
}

struct Rewriter<'m> {
    model: &'m Model,
    program: Model,
    names: Names,
}

impl<'m> Rewriter<'m> {
    fn new(model: &'m Model, writes: &IndexVec<PredicateId, Vec<Write>>) -> Self {
        let goal = Goal {
            variables: Variables::new(),
            condition: all(Vec::new(), model.goal.condition.span),
        };
        let program = Model { actions: IndexVec::new(), rules: Vec::new(), goal, ..model.clone() };
        let mut this = Self { model, program, names: Names::default() };
        for (id, Predicate { parameters, stratum, span, .. }) in model.predicates.iter_enumerated()
        {
            this.program.predicates[id].stratum = stratum.map(|_| 0);
            let [added, deleted] = [true, false].map(|adds| {
                let written = writes[id].iter().any(|write| write.adds == adds);
                written.then(|| this.declare(parameters, None, *span))
            });
            this.names.may_hold.push(added.unwrap_or(id));
            this.names.deleted.push(deleted);
        }
        for (function, values) in model.functions.iter().zip(&model.values) {
            let id = this.declare(&function.parameters, Some(&values.arguments), function.span);
            this.names.defined.push(id);
        }
        for action in &model.actions {
            let id = this.declare(&action.variables.raw[..action.arity], None, action.span);
            this.names.enabled.push(id);
        }
        this
    }

    /// Adds a basic predicate with `atoms`, or else a derived one.
    fn declare(
        &mut self,
        parameters: &[Variable],
        atoms: Option<&Tuples>,
        span: Span,
    ) -> PredicateId {
        let (stratum, parameters) = (atoms.is_none().then_some(0), parameters.to_vec());
        self.program.init.push(atoms.cloned().unwrap_or_default());
        self.program.predicates.push(Predicate { name: String::new(), parameters, stratum, span })
    }

    fn add_rules(
        &mut self,
        writes: &IndexVec<PredicateId, Vec<Write>>,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let model = self.model;
        for rule in &model.rules {
            let body = self.relax(&rule.body, true, 0);
            self.program.rules.push(Rule { body, variables: rule.variables.clone(), ..*rule });
        }
        for (action, &head) in model.actions.iter().zip(&self.names.enabled) {
            let (body, variables) =
                (self.relax(&action.precondition, true, 0), action.variables.clone());
            self.program.rules.push(Rule { head, variables, body, span: action.span });
        }
        for (id, predicate) in model.predicates.iter_enumerated() {
            let (head, span) = (self.names.may_hold[id], predicate.span);
            if head != id {
                let variables = untyped(predicate.parameters.len(), span);
                let body = atom(id, variables.indices().map(Term::Variable).collect(), span);
                self.program.rules.push(Rule { head, variables, body, span });
            }
            for write in &writes[id] {
                budget.tick(2000)?;
                self.program.rules.push(self.effect_rule(write));
            }
        }
        Ok(())
    }

    /// A rule's head comes first among its variables, so the action's are shifted past it.
    fn effect_rule(&self, write: &Write) -> Rule {
        let (action, Atom { predicate, terms, span }) =
            (&self.model.actions[write.action], write.atom);
        let (by, span) = (terms.len(), *span);
        let mut variables = untyped(by, span);
        variables.extend(action.variables.iter().cloned());
        let parameters = action.variables.indices().take(action.arity);
        let hidden: Vec<_> = parameters.chain(write.quantified.clone()).map(|id| id + by).collect();

        let step = hidden[..action.arity].iter().copied().map(Term::Variable).collect();
        let mut parts = vec![atom(self.names.enabled[write.action], step, span)];
        parts.extend(write.conditions.iter().map(|condition| self.relax(condition, true, by)));
        parts.extend(survey::lookups(&action.effects).iter().map(|lookup| {
            atom(self.names.defined[lookup.function], shifted(lookup.terms, by), span)
        }));
        parts.extend(variables.indices().zip(shifted(terms, by)).map(|(id, term)| Condition {
            formula: Formula::Equal(Term::Variable(id), term),
            span,
        }));
        let body = Condition { formula: Formula::Exists(hidden, all(parts, span).into()), span };
        let deleted = self.names.deleted[*predicate].filter(|_| !write.adds);
        Rule { head: deleted.unwrap_or(self.names.may_hold[*predicate]), variables, body, span }
    }

    /// A condition that holds if `condition` may ever have the value `wanted`.
    fn relax(&self, condition: &Condition, wanted: bool, by: usize) -> Condition {
        let span = condition.span;
        let at = |formula| Condition { formula, span };
        let join =
            |every: bool, parts| at(if every { Formula::And(parts) } else { Formula::Or(parts) });
        let each = |parts: &[Condition]| parts.iter().map(|c| self.relax(c, wanted, by)).collect();
        let quantify = |every: bool, ids: &[VariableId], body| {
            let (ids, body) =
                (ids.iter().map(|&id| id + by).collect(), self.relax(body, wanted, by).into());
            at(if every { Formula::Forall(ids, body) } else { Formula::Exists(ids, body) })
        };
        match &condition.formula {
            Formula::Atom(Atom { predicate, terms, .. }) => {
                let of = |predicate| atom(predicate, shifted(terms, by), span);
                if wanted {
                    of(self.names.may_hold[*predicate])
                } else if self.model.predicates[*predicate].stratum.is_some() {
                    all(Vec::new(), span)
                } else {
                    let absent = at(Formula::Not(of(*predicate).into()));
                    join(
                        false,
                        [absent]
                            .into_iter()
                            .chain(self.names.deleted[*predicate].map(of))
                            .collect(),
                    )
                }
            }
            Formula::Equal(a, b) => {
                let terms = shifted(&[*a, *b], by);
                let equal = at(Formula::Equal(terms[0], terms[1]));
                if wanted { equal } else { at(Formula::Not(equal.into())) }
            }
            Formula::Not(inner) => self.relax(inner, !wanted, by),
            Formula::And(parts) => join(wanted, each(parts)),
            Formula::Or(parts) => join(!wanted, each(parts)),
            Formula::Imply(premise, conclusion) => join(
                !wanted,
                vec![self.relax(premise, !wanted, by), self.relax(conclusion, wanted, by)],
            ),
            Formula::Exists(ids, body) => quantify(!wanted, ids, body),
            Formula::Forall(ids, body) => quantify(wanted, ids, body),
            &Formula::Compare(_, _) => todo!(),
        }
    }
}

pub fn all(parts: Vec<Condition>, span: Span) -> Condition {
    Condition { formula: Formula::And(parts), span }
}

fn atom(predicate: PredicateId, terms: Vec<Term>, span: Span) -> Condition {
    Condition { formula: Formula::Atom(Atom { predicate, terms, span }), span }
}

fn untyped(count: usize, span: Span) -> Variables {
    (0..count).map(|_| Variable { name: String::new(), types: vec![0.into()], span }).collect()
}

fn shifted(terms: &[Term], by: usize) -> Vec<Term> {
    let shift = |&term| if let Term::Variable(id) = term { Term::Variable(id + by) } else { term };
    terms.iter().map(shift).collect()
}
