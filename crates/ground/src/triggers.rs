//! Folds triggers into the operators that can set them off, by regression (Rintanen 2008).
//!
//! Only triggers change the atoms that they change, and they read the values that those had in the
//! state before. Firing twice in a row must do nothing new, so a trigger concerns an operator only if
//! that makes some part of its precondition true.

use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_pddl::{ActionId, Model};
use shakey_task::Lists;

use crate::blocks::{Block, Blocks, Literal, Role};
use crate::conditions::{Conditions, Term, minimal};
use crate::costs::FREE;
use crate::instances::Instances;
use crate::mutexes::Groups;

/// A conjunction, or `None` for false.
type Formula = Option<Term>;

struct Trigger<'a> {
    condition: &'a [Literal],
    /// `None` if it forbids.
    effects: Option<&'a [Literal]>,
}

/// Rewrites the task of `conditions`, in which the actions from `first` on are triggers. Their
/// preconditions read neither derived predicates nor comparisons.
pub fn fold(
    conditions: &mut Conditions,
    (model, first): (&Model, ActionId),
    instances: &[Instances],
    groups: &Groups,
    budget: &mut Budget,
) -> Result<(), Stop> {
    let old = &conditions.task.take();
    let own: usize = instances[..first.index()].iter().map(Instances::len).sum();
    let forbids: Vec<_> = (model.actions.iter().zip(instances).skip(first.index()))
        .flat_map(|(action, all)| std::iter::repeat_n(action.effects.is_empty(), all.len()))
        .collect();
    let is_trigger = |block: &Block| block.role == Role::Operator && block.owner as usize >= own;
    let trigger = |block: &Block| Trigger {
        condition: old.conditions(block),
        effects: Some(old.effects(block)).filter(|_| !forbids[block.owner as usize - own]),
    };
    let triggers: Vec<_> = old.blocks.iter().filter(|it| is_trigger(it)).map(trigger).collect();
    let mut regression = Regression::new(conditions, old, groups);
    let watchers = regression.watchers(&triggers, budget)?;
    let breaches = regression.start(&triggers, budget)?;
    let mut places = Vec::with_capacity(old.blocks.len());
    for unit in old.units() {
        let place = match unit[0].role {
            _ if is_trigger(&unit[0]) => None,
            Role::Operator => regression.operator(unit, &triggers, &watchers, budget)?,
            Role::Goal => Some(regression.copy(unit, &breaches, &[])),
            _ => Some(regression.copy(unit, &[], &[])),
        };
        places.extend((0..unit.len() as u32).map(|offset| Some(place? + offset)));
    }
    conditions.task.numbers.updates.retain_mut(|update| {
        places[update.block as usize].map(|place| update.block = place).is_some()
    });
    Ok(())
}

/// Says what must hold before an operator for something to hold after it.
struct Regression<'r, 'a, 'p> {
    conditions: &'r mut Conditions<'a, 'p>,
    old: &'r Blocks,
    groups: &'r Groups,
    /// The bodies of each derived atom's axioms.
    bodies: Lists<&'r [Literal]>,
    /// The operator's precondition, or `None` in the initial state.
    known: Option<&'r [Literal]>,
    /// Its effects in order, each with its condition.
    effects: Vec<(Literal, &'r [Literal])>,
    memo: FxHashMap<Literal, Formula>,
    work: Work,
}

impl<'r, 'a, 'p> Regression<'r, 'a, 'p> {
    fn new(conditions: &'r mut Conditions<'a, 'p>, old: &'r Blocks, groups: &'r Groups) -> Self {
        let axioms = old.blocks.iter().filter(|block| block.role == Role::Axiom);
        let bodies = axioms.flat_map(|axiom| {
            old.effects(axiom).iter().map(|head| (head.atom().index(), old.conditions(axiom)))
        });
        let bodies = Lists::grouped(old.layers.len(), bodies);
        let (effects, memo) = Default::default();
        Self { conditions, old, groups, bodies, known: None, effects, memo, work: 0 }
    }

    /// For each literal, the triggers that it helps to set off.
    fn watchers(&self, triggers: &[Trigger], budget: &mut Budget) -> Result<Lists<u32>, Stop> {
        let (mut pairs, mut last) = (Vec::new(), self.old.per_literal(None));
        for (trigger, id) in triggers.iter().zip(0..) {
            let mut agenda = trigger.condition.to_vec();
            while let Some(literal) = agenda.pop() {
                budget.tick(20)?;
                if last[literal.index()].replace(id) != Some(id) {
                    pairs.push((literal.index(), id));
                    let parts = self.bodies[literal.atom()].iter().copied().flatten();
                    agenda.extend(parts.map(|&it| if literal.is_positive() { it } else { !it }));
                }
            }
        }
        Ok(Lists::grouped(last.len(), pairs.iter().copied()))
    }

    /// Fires the triggers in the initial state, and returns what that adds to the goal.
    fn start(&mut self, triggers: &[Trigger], budget: &mut Budget) -> Result<Term, Stop> {
        let mut goal = Term::new();
        for Trigger { condition, effects } in triggers {
            match (self.all_after(condition), effects) {
                (None, _) => {}
                (Some(_), None) => goal = self.conditions.collapse(Vec::new()),
                (Some(_), Some(effects)) => {
                    let adds = effects.iter().filter(|effect| effect.is_positive());
                    adds.for_each(|add| self.conditions.task.make_initial(add.atom()));
                }
            }
            budget.tick(std::mem::take(&mut self.work))?;
        }
        Ok(goal)
    }

    /// Copies an operator with what it sets off, unless that is always forbidden.
    fn operator(
        &mut self,
        unit: &[Block],
        triggers: &[Trigger],
        watchers: &Lists<u32>,
        budget: &mut Budget,
    ) -> Result<Option<u32>, Stop> {
        budget.tick(unit.iter().map(Block::work).sum::<Work>() + std::mem::take(&mut self.work))?;
        self.conditions.check_size()?;
        self.enter(unit);
        let concerned = self.effects.iter().flat_map(|(effect, _)| &watchers[effect.index()]);
        let mut concerned: Vec<_> = concerned.copied().collect();
        concerned.sort_unstable();
        concerned.dedup();
        let (mut needs, mut fired) = (Term::new(), Vec::new());
        for Trigger { condition, effects } in concerned.iter().map(|&id| &triggers[id as usize]) {
            match (self.all_after(condition), effects) {
                (None, _) => {}
                (Some(condition), Some(effects)) => fired.push((condition, *effects)),
                (Some(breach), None) => match self.none(&[breach]) {
                    Some(escape) => needs.extend(escape),
                    None => return Ok(None),
                },
            }
        }
        Ok(Some(self.copy(unit, &needs, &fired)))
    }

    fn enter(&mut self, unit: &[Block]) {
        let old = self.old;
        self.known = Some(old.conditions(&unit[0]));
        self.memo.clear();
        self.effects.clear();
        for block in unit {
            let condition = if block.role == Role::Effect { old.conditions(block) } else { &[] };
            self.effects.extend(old.effects(block).iter().map(|&effect| (effect, condition)));
        }
        self.effects.sort_unstable();
    }

    /// Appends `unit` with further conditions and effects, and returns its new place.
    fn copy(&mut self, unit: &[Block], needs: &[Literal], fired: &[(Term, &[Literal])]) -> u32 {
        let (old, task, head) = (self.old, &mut self.conditions.task, &unit[0]);
        let place = task.blocks.len() as u32;
        let always = fired.iter().filter(|it| it.0.is_empty()).flat_map(|it| it.1);
        let effects: Vec<_> = old.effects(head).iter().chain(always).copied().collect();
        let conditions = [old.conditions(head), needs].concat();
        task.push((head.role, head.owner), &conditions, &effects, head.cost);
        for block in &unit[1..] {
            task.push((Role::Effect, place), old.conditions(block), old.effects(block), block.cost);
        }
        for (condition, effects) in fired.iter().filter(|it| !it.0.is_empty()) {
            task.push((Role::Effect, place), condition, effects, FREE);
        }
        place
    }

    fn all_after(&mut self, literals: &[Literal]) -> Formula {
        literals.iter().try_fold(Term::new(), |term, &it| both(Some(term), self.after(it)))
    }

    fn after(&mut self, literal: Literal) -> Formula {
        self.work += 100;
        if !self.old.is_derived(literal.atom()) {
            return self.after_effects(literal);
        } else if let Some(known) = self.memo.get(&literal) {
            return known.clone();
        }
        let bodies = self.bodies[literal.atom()].to_vec();
        let ways: Vec<_> = bodies.iter().filter_map(|body| self.all_after(body)).collect();
        let formula = if literal.is_positive() { self.any(ways) } else { self.none(&ways) };
        self.memo.insert(literal, formula.clone());
        formula
    }

    /// An atom holds afterwards if it is added, or if it held and is not deleted.
    fn after_effects(&mut self, literal: Literal) -> Formula {
        let atom = Literal::new(literal.atom(), true);
        let [mut adds, mut deletes] = [atom, !atom].map(|effect| self.causes(effect));
        let held = self.before(&[literal]);
        if adds.is_empty() && deletes.is_empty() {
            held
        } else if literal.is_positive() {
            adds.extend(both(held, self.none(&deletes)));
            self.any(adds)
        } else {
            deletes.extend(held);
            both(self.none(&adds), self.any(deletes))
        }
    }

    /// The conditions under which the operator has `effect`.
    fn causes(&self, effect: Literal) -> Vec<Term> {
        let from = self.effects.partition_point(|it| it.0 < effect);
        let causes = self.effects[from..].iter().take_while(|it| it.0 == effect);
        causes.filter_map(|it| self.before(it.1)).collect()
    }

    /// What is left of a conjunction about the state before.
    fn before(&self, literals: &[Literal]) -> Formula {
        let mut open = Term::new();
        for &literal in literals {
            match self.value(literal) {
                Some(true) => {}
                Some(false) => return None,
                None => open.push(literal),
            }
        }
        Some(open)
    }

    fn value(&self, literal: Literal) -> Option<bool> {
        let (atom, groups) = (literal.atom(), &self.groups.of_atom);
        let Some(known) = self.known else {
            return Some(self.old.is_initial(atom) == literal.is_positive());
        };
        let excludes = |it: &Literal| {
            it.is_positive() && groups[it.atom()].iter().any(|group| groups[atom].contains(group))
        };
        match known.iter().find(|it| it.atom() == atom) {
            Some(&same) => Some(same == literal),
            None => known.iter().any(excludes).then_some(!literal.is_positive()),
        }
    }

    fn any(&mut self, terms: Vec<Term>) -> Formula {
        let dnf = minimal(terms);
        (!dnf.is_empty()).then(|| self.conditions.collapse(dnf))
    }

    fn none(&mut self, terms: &[Term]) -> Formula {
        terms.iter().try_fold(Term::new(), |all, term| {
            both(Some(all), self.any(term.iter().map(|&literal| vec![!literal]).collect()))
        })
    }
}

fn both(first: Formula, second: Formula) -> Formula {
    let mut term = first?;
    term.extend(second?);
    Some(term)
}
