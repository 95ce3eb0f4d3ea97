//! Trajectory constraints as small automata, whose states are new atoms.
//!
//! Each operator of PDDL3 is a few *triggers*: conditions that set or clear such an atom, or that
//! break the constraint. The grounder regresses them through the operators that can make them true
//! (as TCORE does; Bonassi et al. 2021), so heuristics see a constraint as preconditions and effects.
//!
//! Derived predicates and comparisons do not regress well. A constraint that reads them is checked
//! one step late: by each action that may change what it reads, and at last by the goal. No
//! constraint can tell how long a state lasts, so that misses nothing.

use rustc_hash::FxHashSet;
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::*;

use crate::builder::*;
use crate::preferences::{Charges, Wish};

/// Compiles the hard constraints away, and turns the charged preferences into conditions on the
/// last state.
pub fn watch<'m>(
    builder: &mut Builder<'m>,
    charges: &Charges,
    budget: &mut Budget,
) -> Result<Vec<Wish<'m>>, Stop> {
    let (source, mut wishes) = (builder.source, Vec::new());
    for (constraint, number) in source.constraints.iter().zip(1..) {
        let charge = match constraint.preference.map(|name| (name, charges.get(&name))) {
            Some((_, None)) => continue,
            Some((name, Some(&charge))) => Some((name, charge)),
            None => None,
        };
        let name = match constraint.preference {
            Some(name) => source.preferences[name].clone(),
            None => format!("constraint-{number}"),
        };
        let mut kept = Vec::new();
        for part in &constraint.parts {
            let free = [&constraint.forall[..], &part.forall].concat();
            let monitor = Monitor { builder, constraint, free, name: &name, span: part.span };
            kept.push(forall(part.forall.clone(), monitor.build(&part.modality, budget)?));
        }
        let condition = Condition { formula: Formula::And(kept), span: constraint.span };
        let (variables, free) = (&constraint.variables, constraint.forall.clone());
        let kept = Open { variables, free, condition };
        match charge {
            Some((name, charge)) => wishes.push(Wish { name, kept, charge }),
            None => {
                let goal = &mut builder.model.goal;
                let (free, kept) = kept.import(&mut goal.variables);
                conjoin(&mut goal.condition, [forall(free, kept)]);
            }
        }
    }
    Ok(wishes)
}

/// Adds a derived predicate for the states that break a constraint, if any of them can be entered.
pub fn mark_breaches(builder: &mut Builder) -> Option<PredicateId> {
    let span = builder.breaches.first()?.condition.span;
    let head = builder.predicate("constraint-broken", Vec::new(), span);
    let Model { predicates, rules, .. } = &mut builder.model;
    let above = predicates.iter().filter_map(|it| Some(it.stratum? + 1)).max();
    predicates[head].stratum = above.or(Some(0));
    for breach in &builder.breaches {
        let mut variables = Variables::new();
        let (free, condition) = breach.import(&mut variables);
        rules.push(Rule { head, variables, body: not(forall(free, not(condition))), span });
    }
    Some(head)
}

/// What a trigger does.
#[derive(Clone, Copy)]
enum Response {
    Set(PredicateId),
    Clear(PredicateId),
    Forbid,
}

/// One trajectory operator, for each binding of `free`.
struct Monitor<'b, 'm> {
    builder: &'b mut Builder<'m>,
    constraint: &'m Constraint,
    free: Vec<VariableId>,
    name: &'b str,
    span: Span,
}

impl Monitor<'_, '_> {
    /// Installs the triggers, and returns what must hold at the end.
    fn build(mut self, modality: &Modality, budget: &mut Budget) -> Result<Condition, Stop> {
        let reads = Reads::of(modality, self.builder.source);
        // What must hold at the end, beside not being broken: as usual, and if checked late.
        let (mut triggers, breach, ends) = match modality.clone() {
            Modality::AtEnd(what) => return Ok(what),
            Modality::Always(what) => (Vec::new(), Some(not(what)), None),
            Modality::Sometime(what) => {
                let (id, seen) = self.memory("seen");
                (
                    vec![(what.clone(), Response::Set(id))],
                    None,
                    Some((seen.clone(), or(seen, what))),
                )
            }
            Modality::AtMostOnce(what) => {
                let ((seen_id, seen), (over_id, over)) = (self.memory("seen"), self.memory("over"));
                let begins = (what.clone(), Response::Set(seen_id));
                let ends = (and(not(what.clone()), seen), Response::Set(over_id));
                (vec![begins, ends], Some(and(what, over)), None)
            }
            Modality::SometimeBefore(later, earlier) => {
                let (id, seen) = self.memory("seen");
                (vec![(earlier, Response::Set(id))], Some(and(later, not(seen))), None)
            }
            Modality::SometimeAfter(request, answer) => {
                let (id, owed) = self.memory("owed");
                let asks = (and(request.clone(), not(answer.clone())), Response::Set(id));
                let late = or(answer.clone(), and(not(owed.clone()), not(request)));
                (vec![asks, (answer, Response::Clear(id))], None, Some((not(owed), late)))
            }
        };
        let mut kept =
            Vec::from_iter(ends.map(|(usual, late)| if reads.is_plain { usual } else { late }));
        if let Some(breach) = breach {
            kept.extend((!reads.is_plain).then(|| not(breach.clone())));
            let mut response = Response::Forbid;
            if self.constraint.preference.is_some() {
                let (id, broken) = self.memory("broken");
                response = Response::Set(id);
                kept.push(not(broken));
            }
            triggers.push((breach, response));
        }
        for (condition, response) in triggers {
            let (variables, free) = (&self.constraint.variables, self.free.clone());
            let trigger = Open { variables, free, condition };
            match reads.is_plain {
                true => self.fold(&trigger, response),
                false => self.check_late(&trigger, response, &reads, budget)?,
            }
            if !reads.is_plain && matches!(response, Response::Forbid) {
                self.builder.breaches.push(trigger);
            }
            budget.tick(2_000)?;
        }
        Ok(Condition { formula: Formula::And(kept), span: self.span })
    }

    /// A new predicate, and the condition that it holds of the free variables.
    fn memory(&mut self, what: &str) -> (PredicateId, Condition) {
        let parameters =
            self.free.iter().map(|&id| self.constraint.variables[id].clone()).collect();
        let id = self.builder.predicate(&format!("{}-{what}", self.name), parameters, self.span);
        (id, holds(apply(id, &self.free, self.span)))
    }

    fn fold(&mut self, trigger: &Open, response: Response) {
        let mut variables = Variables::new();
        let (free, condition) = trigger.import(&mut variables);
        let effects = Vec::from_iter(response.effect(&free, self.span));
        let name = format!("trigger-{}", self.builder.triggers.len());
        let action = self.builder.action(&name, (variables, free.len()), condition, effects);
        self.builder.triggers.push(action);
    }

    fn check_late(
        &mut self,
        trigger: &Open,
        response: Response,
        reads: &Reads,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        for action in &mut self.builder.model.actions {
            budget.tick(100 + 10 * action.effects.len() as Work)?;
            if reads.is_changed_by(action) {
                let (free, condition) = trigger.import(&mut action.variables);
                match response.effect(&free, self.span) {
                    Some(effect) => action.effects.push(whenever(free, condition, effect)),
                    None => conjoin(&mut action.precondition, [forall(free, not(condition))]),
                }
            }
        }
        Ok(())
    }
}

impl Response {
    fn effect(self, arguments: &[VariableId], span: Span) -> Option<Effect> {
        match self {
            Self::Set(id) => Some(Effect::Add(apply(id, arguments, span))),
            Self::Clear(id) => Some(Effect::Delete(apply(id, arguments, span))),
            Self::Forbid => None,
        }
    }
}

/// What some formulas depend on, through rules as well.
struct Reads {
    predicates: FxHashSet<PredicateId>,
    functions: FxHashSet<FunctionId>,
    /// Whether they have neither derived predicates nor comparisons.
    is_plain: bool,
}

impl Reads {
    fn of(modality: &Modality, model: &Model) -> Self {
        let (predicates, functions) = Default::default();
        let mut reads = Self { predicates, functions, is_plain: true };
        let mut agenda: Vec<_> = modality.operands().collect();
        while let Some(condition) = agenda.pop() {
            for part in condition.parts() {
                reads.is_plain &= part.sides().is_empty();
                reads.functions.extend(part.sides().iter().flat_map(Expression::functions));
                let Some(&Atom { predicate, .. }) = part.atom() else { continue };
                let is_derived = model.predicates[predicate].stratum.is_some();
                reads.is_plain &= !is_derived;
                if reads.predicates.insert(predicate) && is_derived {
                    let rules = model.rules.iter().filter(|rule| rule.head == predicate);
                    agenda.extend(rules.map(|rule| &rule.body));
                }
            }
        }
        reads
    }

    fn is_changed_by(&self, action: &Action) -> bool {
        action.all_effects().any(|effect| match effect {
            Effect::Add(atom) | Effect::Delete(atom) => self.predicates.contains(&atom.predicate),
            Effect::Update(update) => self.functions.contains(&update.function),
            _ => false,
        })
    }
}
