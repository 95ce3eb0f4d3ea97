//! What the facts and fluents of a task are called in PDDL, and the declarations that they need.

use std::collections::{BTreeMap, BTreeSet};

use index_vec::{IndexVec, index_vec};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Model, ObjectId};
use shakey_task::{Axioms, FactId, FluentId, Task};

use crate::write::FACT;
use crate::write::names::Namer;
use crate::{Grounding, Meaning, number_text, sum_text};

#[derive(Default)]
pub struct Vocabulary {
    /// Each fact as a condition.
    pub facts: IndexVec<FactId, String>,
    pub fluents: IndexVec<FluentId, String>,
    /// The arity of each.
    pub predicates: BTreeMap<String, usize>,
    pub functions: BTreeMap<String, usize>,
    pub constants: Vec<String>,
    /// Whether the axioms are to be written as rules. If not, `facts` spells out what they derive.
    pub has_rules: bool,
}

impl Vocabulary {
    /// Atoms and fluents keep their heads and objects. A derived atom becomes a predicate of its
    /// own, since the head of a rule cannot hold constants.
    pub fn new(grounding: &Grounding, model: &Model, budget: &mut Budget) -> Result<Self, Stop> {
        let (task @ Task { variables, axioms, numeric, .. }, origins) =
            (&grounding.task, &grounding.origins);
        let (mut namer, mut object_namer) = (Namer::default(), Namer::default());
        let [total_cost, _] = ["total-cost", "total-time"].map(|name| namer.fresh(name));
        let predicates: Vec<_> = model.predicates.iter().map(|it| namer.fresh(&it.name)).collect();
        let functions: Vec<_> = model.functions.iter().map(|it| namer.fresh(&it.name)).collect();
        let objects: IndexVec<ObjectId, _> =
            model.objects.names().map(|name| object_namer.fresh(name)).collect();
        let mut used = BTreeSet::new();
        let mut declare = |table: &mut BTreeMap<_, _>, head: String, arguments: &[ObjectId]| {
            let words: String = arguments.iter().flat_map(|&it| [" ", &objects[it]]).collect();
            let text = format!("({head}{words})");
            table.insert(head, arguments.len());
            used.extend(arguments.iter().copied());
            text
        };

        // Classical planners multiply disjunctions out, and numeric planners read no rules.
        let is_users = |&head: &FactId| origins.atom(head).is_some();
        let has_rules = axioms.heads.iter().any(|head| numeric.is_empty() || is_users(head));
        let facts = index_vec![String::new(); variables.fact_count()];
        let mut words = Self { facts, has_rules, ..Self::default() };
        words.functions.extend(model.metric.is_some().then_some((total_cost, 0)));
        for (function, arguments) in numeric.initial.indices().map(|fluent| origins.fluent(fluent))
        {
            let head = functions[function.index()].clone();
            words.fluents.push(declare(&mut words.functions, head, arguments));
        }
        for fact in words.facts.indices() {
            budget.tick(5 * FACT)?;
            let is_derived = variables.is_derived(fact);
            let (head, arguments) = match (origins.meaning(fact), origins.atom(fact)) {
                (_, Some((predicate, arguments))) if is_derived && !arguments.is_empty() => {
                    (namer.joined(&predicates[predicate.index()], arguments, model), &[][..])
                }
                (_, Some((predicate, arguments))) => {
                    (predicates[predicate.index()].clone(), arguments)
                }
                (Meaning::NoneOf(_) | Meaning::Comparison(_), _) => continue,
                (Meaning::Condition(_), _) if !has_rules => continue,
                _ => (namer.fresh(&origins.fact_name(model, fact)), &[][..]),
            };
            words.facts[fact] = declare(&mut words.predicates, head, arguments);
        }
        // Some readers want at least one.
        if words.predicates.is_empty() {
            words.predicates.insert(namer.fresh("unused"), 0);
        }
        words.constants = used.into_iter().map(|object| objects[object].clone()).collect();
        words.compare(task, budget)?;
        words.facts.indices().try_for_each(|fact| words.spell_out(fact, grounding, budget))?;
        Ok(words)
    }

    /// The conjunction of `facts`.
    pub fn all(&self, facts: &[FactId]) -> String {
        let each = facts.iter().flat_map(|&fact| [" ", &self.facts[fact]]);
        ["(and"].into_iter().chain(each).chain([")"]).collect()
    }

    /// Names both values of each comparison.
    fn compare(&mut self, task: &Task, budget: &mut Budget) -> Result<(), Stop> {
        for (first, quantity) in task.quantities() {
            let sum = sum_text(&quantity.sum, &|fluent| self.fluents[fluent].clone());
            for (index, threshold) in quantity.thresholds.iter().enumerate() {
                budget.tick(10 * FACT + sum.len() as u64)?;
                let signs = if threshold.is_strict { ["<=", ">"] } else { ["<", ">="] };
                for (fact, sign) in task.variables.facts(first + index).zip(signs) {
                    self.facts[fact] = format!("({sign} {sum} {})", number_text(threshold.value));
                }
            }
        }
        Ok(())
    }

    /// Gives a fact that has no name the formula that defines it. Only rules can be recursive.
    fn spell_out(
        &mut self,
        fact: FactId,
        grounding: &Grounding,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        if !self.facts[fact].is_empty() {
            return Ok(());
        }
        let mut parts = Vec::new();
        if let Meaning::NoneOf(count) = grounding.origins.meaning(fact) {
            for other in (1..=count as usize).map(|next| fact + next) {
                self.spell_out(other, grounding, budget)?;
                parts.push(format!("(not {})", self.facts[other]));
            }
            self.facts[fact] = parts.join(" ");
        } else {
            let Axioms { heads, bodies } = &grounding.task.axioms;
            let rules =
                heads.partition_point(|&it| it < fact)..heads.partition_point(|&it| it <= fact);
            for body in rules.map(|rule| &bodies[rule]) {
                body.iter().try_for_each(|&part| self.spell_out(part, grounding, budget))?;
                parts.push(self.all(body));
            }
            self.facts[fact] = format!("(or {})", parts.join(" "));
        }
        budget.tick(self.facts[fact].len() as u64)
    }
}
