//! Writes the live blocks as a finite-domain task.

use shakey_budget::{Budget, Stop};
use shakey_task::{Axioms, Conditional, FactId, Lists, Operators, Query, Update, Variables};

use crate::Scope;
use crate::blocks::{Block, Blocks, Literal, Role};
use crate::costs::Scale;
use crate::mutexes::Groups;
use crate::numbers::{GroundUpdate, Kept};
use crate::query::{AtomId, Database};
use crate::variables::Variable;

/// The facts that stand for literals.
pub struct Encoding<'a> {
    task: &'a Blocks,
    pub variables: Variables,
    /// `None` for a condition that always holds, and for an effect that changes nothing.
    facts: Vec<Option<FactId>>,
    pub query: Query,
}

impl<'a> Encoding<'a> {
    /// If the goal is dead, the first variable is an extra one whose second value is the goal.
    pub fn new(task: &'a Blocks, chosen: &[Variable], database: &Database) -> Self {
        let mut variables = Variables::default();
        let mut facts = task.per_literal(None);
        let mut query = Query::default();
        let unnamed = Some(database.program.relations.len() as u32);
        if !task.goal().alive {
            let var = variables.push([None, unnamed], None);
            query.start.push(variables.fact(var, 0));
            query.goal.push(variables.fact(var, 1));
        }
        for &Variable { has_none, ref atoms, layer } in chosen {
            let family = |&atom: &AtomId| match atom < database.atom_count() {
                true => Some(database.relation(atom).raw()),
                false => unnamed,
            };
            let families = has_none.then_some(None).into_iter().chain(atoms.iter().map(family));
            let var = variables.push(families, layer);
            let mut start = variables.fact(var, 0);
            let none = has_none.then_some(start);
            for (&atom, fact) in atoms.iter().zip(variables.facts(var).skip(has_none.into())) {
                facts[Literal::new(atom, true).index()] = Some(fact);
                facts[Literal::new(atom, false).index()] = none;
                start = if task.is_initial(atom) { fact } else { start };
            }
            query.start.extend(layer.is_none().then_some(start));
        }
        let mut encoding = Self { task, variables, facts, query };
        if task.goal().alive {
            let mut goal = Vec::new();
            encoding.conjunction(task.goal(), &mut goal);
            encoding.query.goal = goal;
        }
        encoding
    }

    #[inline]
    pub fn fact(&self, literal: Literal) -> Option<FactId> {
        self.facts[literal.index()]
    }

    /// The operators, and the instance that each comes from. Their updates go to `kept`.
    pub fn operators(
        &self,
        kept: &mut Kept,
        scale: &Scale,
        scope: Scope,
        budget: &mut Budget,
    ) -> Result<(Operators, Vec<u32>), Stop> {
        let (mut operators, mut instances) = (Operators::default(), Vec::new());
        let mut draft = Draft::default();
        let (mut end, mut pending) = (0, &self.task.numbers.updates[..]);
        for unit in self.task.units() {
            end += unit.len();
            let own = pending.iter().take_while(|update| (update.block as usize) < end).count();
            let updates = pending.split_off(..own).expect("they were just counted");
            if !unit[0].alive || unit[0].role != Role::Operator {
                continue;
            }
            budget.tick(unit.iter().map(Block::work).sum::<u64>() * 2)?;
            draft.read(self, unit, scale, &mut operators.conditions);
            draft.settle(&self.variables);
            draft.read_updates(self, updates, kept, &mut operators.conditions);
            if scope == Scope::Literal || draft.changes_something() {
                if !kept.numeric.is_empty() {
                    kept.numeric.updates.push(draft.updates.iter().copied());
                }
                draft.write(&mut operators);
                instances.push(unit[0].owner);
            }
        }
        Ok((operators, instances))
    }

    pub fn axioms(&self, budget: &mut Budget) -> Result<Axioms, Stop> {
        let live = self.task.blocks.iter().filter(|block| block.alive && block.role == Role::Axiom);
        let with_head = |block| Some((self.fact(*self.task.effects(block).first()?)?, block));
        let mut rules: Vec<_> = live.filter_map(with_head).collect();
        // Derived variables are in order of their layers.
        rules.sort_by_key(|&(head, _)| head);
        let (mut axioms, mut body) = (Axioms::default(), Vec::new());
        for (head, block) in rules {
            budget.tick(2 * block.work())?;
            self.conjunction(block, &mut body);
            axioms.heads.push(head);
            axioms.bodies.push(body.iter().copied());
        }
        Ok(axioms)
    }

    /// The groups that say more than a single variable does.
    pub fn mutex_groups(&self, groups: &Groups) -> Lists<FactId> {
        let encode = |atoms: &[AtomId]| {
            let facts = atoms.iter().filter_map(|&atom| self.fact(Literal::new(atom, true)));
            let mut facts: Vec<_> = facts.collect();
            facts.sort_unstable();
            let ends = [facts.first()?, facts.last()?].map(|&fact| self.variables.var(fact));
            (ends[0] != ends[1]).then_some(facts)
        };
        groups.members.iter().filter_map(encode).collect()
    }

    #[inline]
    fn conjunction(&self, block: &Block, facts: &mut Vec<FactId>) {
        facts.clear();
        facts.extend(self.task.conditions(block).iter().filter_map(|&literal| self.fact(literal)));
        facts.sort_unstable();
    }
}

/// One operator under construction.
#[derive(Default)]
struct Draft {
    precondition: Vec<FactId>,
    effects: Vec<FactId>,
    conditional: Vec<Conditional<FactId>>,
    cost: u32,
    surcharges: Vec<Conditional<u32>>,
    updates: Vec<Update>,
    condition: Vec<FactId>,
}

impl Draft {
    fn read(
        &mut self,
        encoding: &Encoding,
        unit: &[Block],
        scale: &Scale,
        conditions: &mut Lists<FactId>,
    ) {
        let effects = |block| encoding.task.effects(block).iter().filter_map(|&l| encoding.fact(l));
        encoding.conjunction(&unit[0], &mut self.precondition);
        self.effects.clear();
        self.effects.extend(effects(&unit[0]));
        self.conditional.clear();
        self.cost = scale.per_step + scale.cost(unit[0].cost);
        self.surcharges.clear();
        for block in unit[1..].iter().filter(|block| block.alive) {
            let cost = scale.cost(block.cost);
            encoding.conjunction(block, &mut self.condition);
            if self.condition.is_empty() {
                self.effects.extend(effects(block));
                self.cost += cost;
            } else if cost > 0 || effects(block).next().is_some() {
                let condition = conditions.len() as u32;
                conditions.push(self.condition.iter().copied());
                self.conditional.extend(effects(block).map(|then| Conditional { condition, then }));
                self.surcharges.extend((cost > 0).then_some(Conditional { condition, then: cost }));
            }
        }
    }

    fn read_updates(
        &mut self,
        encoding: &Encoding,
        updates: &[GroundUpdate],
        kept: &Kept,
        conditions: &mut Lists<FactId>,
    ) {
        self.updates.clear();
        for &GroundUpdate { block, fluent, change, amount } in updates {
            let block = &encoding.task.blocks[block as usize];
            let (true, Some(fluent)) = (block.alive, kept.fluents[fluent]) else { continue };
            encoding.conjunction(block, &mut self.condition);
            let condition = (block.role == Role::Effect && !self.condition.is_empty()).then(|| {
                conditions.push(self.condition.iter().copied());
                conditions.len() as u32 - 1
            });
            let amount = kept.amounts[amount as usize].expect("it updates a fluent that stays");
            self.updates.push(Update { fluent, change, amount, condition });
        }
    }

    fn changes_something(&self) -> bool {
        !self.effects.is_empty() || !self.conditional.is_empty() || !self.updates.is_empty()
    }

    /// Lets adds beat deletes, and drops the effects that change nothing.
    fn settle(&mut self, variables: &Variables) {
        let is_add = |fact| variables.family(fact).is_some();
        let var = |fact: &FactId| variables.var(*fact);
        // A delete sets value 0, so the last effect on a variable is the one to keep.
        self.effects.sort_unstable();
        self.effects.dedup_by(|later, kept| {
            let same = var(later) == var(kept);
            *kept = if same { *later } else { *kept };
            same
        });
        if !self.conditional.is_empty() {
            self.conditional.retain(|&Conditional { then, .. }| {
                let always = self.effects.binary_search_by_key(&var(&then), var);
                !always.is_ok_and(|at| is_add(self.effects[at]) || !is_add(then))
            });
            self.conditional.sort_by_key(|effect| is_add(effect.then));
        }
        self.effects.retain(|fact| self.precondition.binary_search(fact).is_err());
    }

    fn write(&self, operators: &mut Operators) {
        operators.preconditions.push(self.precondition.iter().copied());
        operators.effects.push(self.effects.iter().copied());
        operators.conditional.push(self.conditional.iter().copied());
        operators.costs.push(self.cost);
        operators.surcharges.push(self.surcharges.iter().copied());
    }
}
