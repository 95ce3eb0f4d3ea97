//! A STRIPS task as tables: one for each action, with a row for each instance and a column for
//! each literal as written.
//!
//! A partially instantiated action is a set of rows, and binding an argument strikes some out.
//! Types, equalities and facts that never change have already decided which rows exist.

use std::ops::Range;

use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop, Work};
use shakey_heuristics::h2::Analysis;
use shakey_pddl::{Atom, Condition, Effect, Formula, Model, ObjectId, Span, Step, Term};
use shakey_task::{FactId, Lists, OpId, PathCost};

use crate::Names;

/// A feature that lies beyond STRIPS with negation, and where it is used.
#[derive(Clone, Copy, Debug)]
pub struct Misfit {
    pub feature: &'static str,
    pub span: Span,
}

/// The literals of each action, and last those of the goal.
pub struct Schemas<'a>(Vec<Schema<'a>>);

/// Preconditions, then effects, each with its sign.
#[derive(Default)]
struct Schema<'a> {
    literals: Vec<(&'a Atom, bool)>,
    preconditions: usize,
}

impl<'a> Schemas<'a> {
    pub fn read(model: &'a Model) -> Result<Self, Misfit> {
        let actions =
            model.actions.iter().map(|action| (&action.precondition, &action.effects[..]));
        let read = |(precondition, effects): (_, &'a [Effect])| {
            let mut schema = Schema::default();
            schema.require(model, precondition, true)?;
            schema.preconditions = schema.literals.len();
            effects.iter().try_for_each(|effect| schema.cause(effect))?;
            Ok(schema)
        };
        actions
            .chain([(&model.goal.condition, &[][..])])
            .map(read)
            .collect::<Result<_, _>>()
            .map(Self)
    }
}

impl<'a> Schema<'a> {
    fn require(
        &mut self,
        model: &Model,
        condition: &'a Condition,
        sign: bool,
    ) -> Result<(), Misfit> {
        let refuse = |feature| Err(Misfit { feature, span: condition.span });
        match (&condition.formula, sign) {
            (Formula::Atom(atom), _) if model.predicates[atom.predicate].stratum.is_some() => {
                refuse("derived predicates")
            }
            (Formula::Atom(atom), _) => {
                self.literals.push((atom, sign));
                Ok(())
            }
            (Formula::Equal(..), _) => Ok(()),
            (Formula::Not(inner), _) => self.require(model, inner, !sign),
            (Formula::And(parts), true) | (Formula::Or(parts), false) => {
                parts.iter().try_for_each(|part| self.require(model, part, sign))
            }
            (Formula::And(_) | Formula::Or(_) | Formula::Imply(..), _) => refuse("disjunctions"),
            (Formula::Exists(..) | Formula::Forall(..), _) => refuse("quantified conditions"),
            (Formula::Compare(..), _) => refuse("comparisons"),
        }
    }

    fn cause(&mut self, effect: &'a Effect) -> Result<(), Misfit> {
        match effect {
            Effect::Add(atom) => self.literals.push((atom, true)),
            Effect::Delete(atom) => self.literals.push((atom, false)),
            Effect::Cost(..) => {}
            Effect::When(condition, _) => {
                return Err(Misfit { feature: "conditional effects", span: condition.span });
            }
            Effect::Forall(_, effects) => {
                let before = self.literals.len();
                effects.iter().try_for_each(|effect| self.cause(effect))?;
                if let Some((atom, _)) = self.literals.get(before) {
                    return Err(Misfit { feature: "universal effects", span: atom.span });
                }
            }
            Effect::Update(update) => {
                return Err(Misfit { feature: "numeric fluents", span: update.span });
            }
            &Effect::Choice(_, span) => return Err(Misfit { feature: "uncertain effects", span }),
        }
        Ok(())
    }
}

/// The tables. The goal is one more operator, which has no effects.
pub struct Strips<'a> {
    pub(crate) names: Names<'a>,
    schemas: Schemas<'a>,
    schema_of: Vec<usize>,
    rows: Lists<FactId>,
    /// The operators that make each fact true, in their natural order.
    pub(crate) achievers: Lists<OpId>,
    pub(crate) start: FixedBitSet,
    pub(crate) goal: OpId,
    /// Stands for a precondition that always holds, and for an effect that changes nothing.
    pub(crate) always: FactId,
    bound: Option<PathCost>,
}

/// In a literal grounding, each atom is a variable whose two facts are neighbours.
pub(crate) fn negation(fact: FactId) -> FactId {
    FactId::from_raw(fact.raw() ^ 1)
}

impl<'a> Strips<'a> {
    /// The grounding must be a literal one, whose goal is reachable.
    pub fn new(
        names: Names<'a>,
        schemas: Schemas<'a>,
        bound: Option<PathCost>,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let (task, origins) = (&names.grounding.task, &names.grounding.origins);
        let always = FactId::new(task.variables.fact_count() + 1);
        let facts = (0..task.variables.fact_count()).map(FactId::new);
        let atoms: FxHashMap<_, _> =
            facts.filter_map(|fact| Some((origins.atom(fact)?, fact))).collect();
        let lookup = |&(atom, sign): &(&Atom, bool), arguments: &[ObjectId]| {
            let object = |term: &Term| match *term {
                Term::Object(object) => object,
                Term::Variable(variable) => arguments[variable.index()],
            };
            let objects: Vec<_> = atom.terms.iter().map(object).collect();
            let fact = atoms.get(&(atom.predicate, &objects[..]));
            fact.map_or(always, |&fact| if sign { fact } else { negation(fact) })
        };

        let steps = task.operators.ids().map(|op| origins.step(op));
        let goal = Step { action: names.model.actions.next_idx(), arguments: Vec::new() };
        let (mut rows, mut schema_of, mut achievers) = (Lists::default(), Vec::new(), Vec::new());
        for (op, Step { action, arguments }) in steps.chain([goal]).enumerate() {
            let Schema { literals, preconditions } = &schemas.0[action.index()];
            let mut row: Vec<_> = literals.iter().map(|it| lookup(it, &arguments)).collect();
            let (needs, gives) = row.split_at_mut(*preconditions);
            let written = gives.to_vec();
            for (fact, &(_, is_add)) in gives.iter_mut().zip(&literals[*preconditions..]) {
                if needs.contains(fact) || (!is_add && written.contains(&negation(*fact))) {
                    *fact = always;
                } else if *fact != always {
                    achievers.push((fact.index(), OpId::new(op)));
                }
            }
            budget.tick(100 + (row.len() * (50 + row.len())) as Work)?;
            rows.push(row);
            schema_of.push(action.index());
        }
        achievers.sort_unstable();
        achievers.dedup();
        let start = names.grounding.query.start.iter().chain([&always]);
        Ok(Self {
            names,
            schemas,
            schema_of,
            rows,
            achievers: Lists::grouped(always.index() + 1, achievers.iter().copied()),
            start: start.map(|fact| fact.index()).collect(),
            goal: OpId::new(task.operators.len()),
            always,
            bound,
        })
    }

    /// Finds the pairs of facts that cannot hold together on the way to the goal, unless there
    /// are too many facts for that.
    pub(crate) fn analyse(&self, budget: &mut Budget) -> Result<Option<Analysis<'a>>, Stop> {
        let grounding = self.names.grounding;
        let mut analysis = Analysis::new(&grounding.task, &grounding.query, budget)?;
        analysis.iter_mut().try_for_each(|analysis| analysis.refine(budget))?;
        Ok(analysis)
    }

    pub(crate) fn schema(&self, op: OpId) -> usize {
        self.schema_of[op.index()]
    }

    pub(crate) fn row(&self, op: OpId) -> &[FactId] {
        &self.rows[op]
    }

    pub(crate) fn effect_columns(&self, op: OpId) -> Range<usize> {
        let schema = &self.schemas.0[self.schema(op)];
        schema.preconditions..schema.literals.len()
    }

    pub(crate) fn preconditions(&self, op: OpId) -> &[FactId] {
        &self.row(op)[..self.effect_columns(op).start]
    }

    pub(crate) fn effects(&self, op: OpId) -> &[FactId] {
        &self.row(op)[self.effect_columns(op)]
    }

    /// The precondition of which this effect is, as written, the negation.
    pub(crate) fn consumed_column(&self, op: OpId, effect: usize) -> Option<usize> {
        let Schema { literals, preconditions } = &self.schemas.0[self.schema(op)];
        let (undone, sign) = literals[effect];
        literals[..*preconditions].iter().position(|&(atom, wanted)| {
            wanted != sign && atom.predicate == undone.predicate && atom.terms == undone.terms
        })
    }

    pub(crate) fn cost(&self, op: OpId) -> PathCost {
        self.names.grounding.task.operators.costs.get(op).map_or(0, |&cost| cost.into())
    }

    pub(crate) fn has_bound(&self) -> bool {
        self.bound.is_some()
    }

    pub(crate) fn is_within_bound(&self, cost: PathCost) -> bool {
        self.bound.is_none_or(|bound| cost < bound)
    }
}
