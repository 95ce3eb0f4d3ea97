//! The ground actions and rules that come closest to meeting a need.

use shakey_budget::{Budget, MILLISECOND, Stop};
use shakey_pddl::{ActionId, Condition, Model, ObjectId, Span, Term, VariableId, Variables};

use crate::evaluator::Evaluator;
use crate::need::{Need, Needs, weight};
use crate::relaxation::Relaxation;
use crate::slopes::Signs;
use crate::survey::{self, Lookup, Site};

/// How many equally close instances of one schema are kept.
const MOST_INSTANCES: usize = 1000;

/// A ground action or rule, and what keeps it from applying.
pub struct Achiever {
    /// The action, with its arguments if there are objects for them; `None` for a rule.
    pub step: Option<(ActionId, Vec<ObjectId>)>,
    pub needs: Needs,
}

impl Achiever {
    /// Says that this would meet `wanted`, but has the need `lacking`.
    pub fn complaint(&self, model: &Model, wanted: &Need, lacking: &Need) -> String {
        let gives = match wanted {
            Need::Compare(_) => "would help towards",
            Need::Value(..) => "would give a value to",
            _ => "would give",
        };
        let (wanted, needed) = (wanted.text(model), lacking.text(model));
        let needs = match lacking {
            Need::Value(..) => format!("needs a value for {needed}"),
            Need::Compare(it) if it.guards_division => format!("divides by {}", it.divisor(model)),
            _ => format!("needs {needed}"),
        };
        let Some((id, arguments)) = &self.step else {
            return format!("the rule for {wanted} {needs}");
        };
        let action = &model.actions[*id];
        let step = if arguments.len() == action.arity {
            model.ground_text(&action.name, arguments)
        } else {
            format!("`{}`", action.name)
        };
        format!("{step} {gives} {wanted}, but {needs}")
    }
}

/// An action, perhaps with one of its effects in view, or a rule.
struct Schema<'m> {
    action: Option<ActionId>,
    variables: &'m Variables,
    /// The variables that need values.
    open: Vec<VariableId>,
    parts: Vec<Part<'m>>,
}

#[derive(Clone, Copy)]
enum Part<'m> {
    Condition(&'m Condition),
    /// A value that an effect reads.
    Value(Lookup<'m>),
    /// A divisor's comparison with zero, which must be false.
    Zero(&'m Condition),
}

impl<'m> Relaxation<'m> {
    /// The closest instances of each effect or rule that could meet `need`.
    pub fn achievers(&self, need: &Need, budget: &mut Budget) -> Result<Vec<Achiever>, Stop> {
        let mut found = Vec::new();
        let quantities = match need {
            Need::Value(id, arguments) => vec![((*id, arguments.clone()), Signs::default())],
            Need::Compare(comparison) => comparison.helps(&self.slopes),
            _ => Vec::new(),
        };
        for (quantity, way) in quantities {
            for (site, update) in self.movers(&quantity, way) {
                let schema = self.effect_schema(site);
                found.extend(self.closest(schema, &update.terms, &quantity.1, budget)?);
            }
        }
        let Need::Literal(predicate, arguments, positive) = need else { return Ok(found) };
        for write in self.writes[*predicate].iter().filter(|write| write.adds == *positive) {
            let schema = self.effect_schema(&write.site);
            found.extend(self.closest(schema, &write.atom.terms, arguments, budget)?);
        }
        for rule in self.model.rules.iter().filter(|rule| rule.head == *predicate) {
            let open: Vec<_> = rule.variables.indices().take(arguments.len()).collect();
            let head: Vec<_> = open.iter().copied().map(Term::Variable).collect();
            let parts = rule.body.conjuncts().map(Part::Condition).collect();
            let schema = Schema { action: None, variables: &rule.variables, open, parts };
            found.extend(self.closest(schema, &head, arguments, budget)?);
        }
        Ok(found)
    }

    /// The instances of `action` that come closest to applying.
    pub fn closest_steps(
        &self,
        action: ActionId,
        budget: &mut Budget,
    ) -> Result<Vec<Achiever>, Stop> {
        self.closest(self.action_schema(action), &[], &[], budget)
    }

    /// The place of an effect that could meet `need`, were its action to apply.
    pub fn writer(&self, need: &Need) -> Option<Span> {
        let Need::Literal(predicate, arguments, positive) = need else { return None };
        let fits = |variables: &Variables, term: &Term, object: &ObjectId| match *term {
            Term::Variable(id) => self.model.fits(&variables[id], *object),
            Term::Object(constant) => constant == *object,
        };
        let mut writes = self.writes[*predicate].iter().filter(|write| write.adds == *positive);
        let found = writes.find(|write| {
            let variables = &self.model.actions[write.site.action].variables;
            write
                .atom
                .terms
                .iter()
                .zip(arguments)
                .all(|(term, object)| fits(variables, term, object))
        });
        found.map(|write| write.atom.span)
    }

    fn effect_schema(&self, site: &Site<'m>) -> Schema<'_> {
        let mut schema = self.action_schema(site.action);
        schema.open.extend(&site.quantified);
        let conditions = site.conditions.iter().copied().flat_map(Condition::conjuncts);
        schema.parts.extend(conditions.map(Part::Condition));
        schema
    }

    fn action_schema(&self, id: ActionId) -> Schema<'_> {
        let action = &self.model.actions[id];
        let conditions = action.precondition.conjuncts().map(Part::Condition);
        let values = survey::lookups(action).into_iter().map(Part::Value);
        let divisors = self.zero_divisors[id].iter().map(Part::Zero);
        let open = action.variables.indices().take(action.arity).collect();
        Schema {
            action: Some(id),
            variables: &action.variables,
            open,
            parts: conditions.chain(values).chain(divisors).collect(),
        }
    }

    /// The instances in which `terms` are `arguments` and that have the fewest needs.
    fn closest(
        &self,
        schema: Schema,
        terms: &[Term],
        arguments: &[ObjectId],
        budget: &mut Budget,
    ) -> Result<Vec<Achiever>, Stop> {
        budget.tick(500 * schema.parts.len() as u64)?;
        let mut found = Vec::new();
        budget.attempt(20 * MILLISECOND, |budget| {
            let mut evaluator = Evaluator::new(self, schema.variables, budget);
            if !terms.iter().zip(arguments).all(|(&term, &object)| evaluator.unify(term, object)) {
                return Ok(());
            }
            let mut open = schema.open.iter().map(|&id| &schema.variables[id]);
            if let Some(variable) = open.find(|variable| self.model.range(variable).is_empty()) {
                let needs = vec![(Need::Object(variable.types.clone()), variable.span)];
                found.push(Achiever { step: schema.action.map(|id| (id, Vec::new())), needs });
                return Ok(());
            }
            let order = order(&schema, &evaluator.values);
            let mut search = Search {
                evaluator,
                schema: &schema,
                needs: Vec::new(),
                allowed: 0,
                next: 0,
                found: &mut found,
            };
            while search.found.is_empty() && search.next < usize::MAX {
                search.allowed = std::mem::replace(&mut search.next, usize::MAX);
                search.extend(&order)?;
            }
            Ok(())
        })?;
        Ok(found)
    }
}

/// One move of the search for an instance.
enum Move<'m> {
    Bind(VariableId),
    Test(Part<'m>),
}

/// Binds variables so that each part is tested as early as it can be.
fn order<'m>(schema: &Schema<'m>, values: &[Option<ObjectId>]) -> Vec<Move<'m>> {
    let mut open: Vec<_> =
        schema.open.iter().copied().filter(|id| values[id.index()].is_none()).collect();
    let with_terms = |&part: &Part<'m>| match part {
        Part::Condition(condition) | Part::Zero(condition) => (part, survey::terms(condition)),
        Part::Value(lookup) => (part, lookup.terms.to_vec()),
    };
    let (mut parts, mut moves): (Vec<_>, Vec<_>) =
        (schema.parts.iter().map(with_terms).collect(), Vec::new());
    loop {
        let unbound = |terms: &[Term]| -> Vec<_> {
            open.iter().copied().filter(|&id| terms.contains(&Term::Variable(id))).collect()
        };
        let ready = parts.extract_if(.., |(_, terms)| unbound(terms).is_empty());
        moves.extend(ready.map(|(part, _)| Move::Test(part)));
        let nearest = parts.iter().map(|(_, terms)| unbound(terms)).min_by_key(Vec::len);
        let Some(&next) = nearest.as_ref().unwrap_or(&open).first() else { return moves };
        open.retain(|&id| id != next);
        moves.push(Move::Bind(next));
    }
}

/// Iterative deepening on the weight of the needs.
struct Search<'a, 's> {
    evaluator: Evaluator<'a>,
    schema: &'s Schema<'s>,
    needs: Needs,
    allowed: usize,
    /// The least weight that was too much.
    next: usize,
    found: &'s mut Vec<Achiever>,
}

impl Search<'_, '_> {
    fn extend(&mut self, mut moves: &[Move]) -> Result<(), Stop> {
        let (model, mark) = (self.evaluator.relaxation.model, self.needs.len());
        while let [Move::Test(part), rest @ ..] = moves {
            self.needs.extend(self.evaluator.part(*part)?);
            moves = rest;
        }
        let weight = weight(&self.needs);
        if weight > self.allowed {
            self.next = self.next.min(weight);
        } else if let [Move::Bind(id), rest @ ..] = moves {
            for &object in model.range(&self.schema.variables[*id]).iter() {
                self.evaluator.budget.tick(20)?;
                self.evaluator.values[id.index()] = Some(object);
                if self.found.len() < MOST_INSTANCES {
                    self.extend(rest)?;
                }
            }
        } else {
            let values = self.evaluator.values.iter().flatten().copied();
            let step =
                self.schema.action.map(|id| (id, values.take(model.actions[id].arity).collect()));
            self.found.push(Achiever { step, needs: self.needs.clone() });
        }
        self.needs.truncate(mark);
        Ok(())
    }
}

impl Evaluator<'_> {
    fn unify(&mut self, term: Term, object: ObjectId) -> bool {
        match term {
            Term::Object(constant) => constant == object,
            Term::Variable(id) => {
                *self.values[id.index()].get_or_insert(object) == object
                    && self.relaxation.model.fits(&self.variables[id], object)
            }
        }
    }

    fn part(&mut self, part: Part) -> Result<Needs, Stop> {
        match part {
            Part::Condition(condition) => self.needs(condition, true),
            Part::Zero(comparison) => {
                let mut needs = self.needs(comparison, false)?;
                if let [(Need::Compare(comparison), _)] = &mut needs[..] {
                    comparison.guards_division = true;
                }
                Ok(needs)
            }
            Part::Value(Lookup { function, terms, span }) => {
                let arguments = survey::ground(terms, &self.values);
                let missing = !self.relaxation.is_defined(function, &arguments);
                Ok(missing
                    .then_some((Need::Value(function, arguments), span))
                    .into_iter()
                    .collect())
            }
        }
    }
}
