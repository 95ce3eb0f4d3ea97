//! Rewrites a model as rules that derive what may hold, what may be deleted and what may move.

use index_vec::IndexVec;
use shakey_budget::{Budget, Stop};
use shakey_pddl::*;

use super::Names;
use crate::slopes::{Move, Slopes, scales};
use crate::survey::{self, Lookup, Site, Updates, Write, all};

pub(super) struct Rewriter<'m> {
    model: &'m Model,
    pub program: Model,
    pub names: Names,
    pub slopes: Slopes,
    pub zero_divisors: IndexVec<ActionId, Vec<Condition>>,
}

impl<'m> Rewriter<'m> {
    pub fn run(
        model: &'m Model,
        writes: &IndexVec<PredicateId, Vec<Write>>,
        updates: &Updates,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let mut this = Self::new(model, writes);
        this.declare_moves(updates.iter().flatten().map(|(_, update)| *update));
        this.add_rules(writes, budget)?;
        for (site, update) in updates.iter().flatten() {
            budget.tick(2000)?;
            this.add_update_rules(site, update);
        }
        Ok(this)
    }

    fn new(model: &'m Model, writes: &IndexVec<PredicateId, Vec<Write>>) -> Self {
        let goal = Goal {
            variables: Variables::new(),
            condition: all(Vec::new(), model.goal.condition.span),
        };
        let (actions, rules, constraints, names) = Default::default();
        let program = Model { actions, rules, constraints, goal, ..model.clone() };
        let zero_divisors = model.actions.iter().map(survey::zero_divisors).collect();
        let mut this = Self { model, program, names, slopes: Slopes::new(model), zero_divisors };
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
            this.names.given.push(id);
        }
        for action in &model.actions {
            let id = this.declare(&action.variables.raw[..action.arity], None, action.span);
            this.names.enabled.push(id);
        }
        this
    }

    fn declare_moves<'u>(&mut self, updates: impl Iterator<Item = &'u Update>) {
        for update in updates {
            let function = &self.model.functions[update.function];
            for how in self.slopes.moves(update) {
                if !self.names.moved.contains_key(&(update.function, how)) {
                    let id = self.declare(&function.parameters, None, function.span);
                    self.names.moved.insert((update.function, how), id);
                }
            }
        }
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
                let head = self.names.deleted[id].filter(|_| !write.adds).unwrap_or(head);
                let Atom { terms, span, .. } = write.atom;
                self.program.rules.push(self.effect_rule(head, terms, &write.site, *span));
            }
        }
        Ok(())
    }

    fn add_update_rules(&mut self, site: &Site, update: &Update) {
        let Update { function, terms, span, .. } = update;
        let is_nonzero = scales(update).then(|| {
            let value = Expression::Function(*function, terms.clone(), *span);
            Condition { formula: Formula::Not(survey::is_zero(value, *span).into()), span: *span }
        });
        let mut site = site.clone();
        site.conditions.extend(&is_nonzero);
        for how in self.slopes.moves(update) {
            let head = self.names.moved[&(*function, how)];
            self.program.rules.push(self.effect_rule(head, terms, &site, *span));
        }
    }

    /// A rule's head comes first among its variables, so the action's are shifted past it.
    fn effect_rule(&self, head: PredicateId, terms: &[Term], site: &Site, span: Span) -> Rule {
        let (action, by) = (&self.model.actions[site.action], terms.len());
        let mut variables = untyped(by, span);
        variables.extend(action.variables.iter().cloned());
        let parameters = action.variables.indices().take(action.arity);
        let hidden: Vec<_> = parameters.chain(site.quantified.clone()).map(|id| id + by).collect();

        let step = hidden[..action.arity].iter().copied().map(Term::Variable).collect();
        let mut parts = vec![atom(self.names.enabled[site.action], step, span)];
        parts.extend(site.conditions.iter().map(|condition| self.relax(condition, true, by)));
        parts.extend(survey::lookups(action).iter().map(|lookup| self.defined(lookup, by)));
        parts.extend(self.zero_divisors[site.action].iter().map(|it| self.relax(it, false, by)));
        parts.extend(variables.indices().zip(shifted(terms, by).iter()).map(|(id, &term)| {
            Condition { formula: Formula::Equal(Term::Variable(id), term), span }
        }));
        let body = Condition { formula: Formula::Exists(hidden, all(parts, span).into()), span };
        Rule { head, variables, body, span }
    }

    fn defined(&self, lookup: &Lookup, by: usize) -> Condition {
        let given = atom(self.names.given[lookup.function], shifted(lookup.terms, by), lookup.span);
        let cases = [given].into_iter().chain(self.moved(lookup, Move::Assign, by));
        Condition { formula: Formula::Or(cases.collect()), span: lookup.span }
    }

    fn moved(&self, lookup: &Lookup, how: Move, by: usize) -> Option<Condition> {
        let predicate = self.names.moved.get(&(lookup.function, how))?;
        Some(atom(*predicate, shifted(lookup.terms, by), lookup.span))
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
            Formula::Compare(comparator, sides) => {
                let helps = self.slopes.helps(*comparator, sides, wanted);
                let mut now = condition.clone();
                now.replace_variables(&|id| Term::Variable(id + by));
                let mut cases = vec![if wanted { now } else { at(Formula::Not(now.into())) }];
                for (lookup, way) in &helps {
                    let moves = way.moves().chain([Move::Assign]);
                    cases.extend(moves.filter_map(|how| self.moved(lookup, how, by)));
                }
                let values = helps.iter().filter(|_| wanted).map(|(it, _)| self.defined(it, by));
                all(values.chain([join(false, cases)]).collect(), span)
            }
        }
    }
}

fn atom(predicate: PredicateId, terms: Terms, span: Span) -> Condition {
    Condition { formula: Formula::Atom(Atom { predicate, terms, span }), span }
}

fn untyped(count: usize, span: Span) -> Variables {
    (0..count).map(|_| Variable { name: String::new(), types: vec![0.into()], span }).collect()
}

fn shifted(terms: &[Term], by: usize) -> Terms {
    let shift = |&term| if let Term::Variable(id) = term { Term::Variable(id + by) } else { term };
    terms.iter().map(shift).collect()
}
