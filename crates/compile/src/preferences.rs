//! Makes plans pay for the preferences that they violate.
//!
//! One in a precondition is a conditional cost. The others are settled after a step that ends the
//! plan: all at once by that step, or in turn, where each is collected free if it holds and can
//! always be forgone at its price (Keyder and Geffner 2009).

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use shakey_budget::{Budget, Stop};
use shakey_ground::Grounding;
use shakey_pddl::*;
use shakey_task::{FactId, SoftGoal, SoftGoals};

use crate::builder::*;
use crate::counters::increase;

/// What one violation does.
#[derive(Clone, Copy)]
pub enum Charge {
    /// It makes the plan worse by this much.
    Price(Number),
    /// It adds 1 to this fluent.
    Count(FunctionId),
}

/// The preferences that matter.
pub type Charges = FxHashMap<PreferenceId, Charge>;

/// A preference about the last state.
pub struct Wish<'m> {
    pub name: PreferenceId,
    pub kept: Open<'m>,
    pub charge: Charge,
}

impl Charge {
    fn effect(self, span: Span) -> Effect {
        match self {
            Self::Price(price) => Effect::Cost(Expression::Number(price), span),
            Self::Count(counter) => increase(counter, Expression::Number(Number::ONE), span),
        }
    }
}

pub fn charge_preconditions(builder: &mut Builder, charges: &Charges) {
    for (action, source) in builder.model.actions.iter_mut().zip(&builder.source.actions) {
        for Preference { name, forall, condition } in source.preferences.iter().cloned() {
            let charge = charges.get(&name).map(|charge| charge.effect(condition.span));
            action.effects.extend(charge.map(|charge| whenever(forall, not(condition), charge)));
        }
    }
}

/// Adds the steps that end a plan and pay for `wishes`, if there are any.
pub fn settle(
    builder: &mut Builder,
    mut wishes: Vec<Wish>,
    in_turn: bool,
    budget: &mut Budget,
) -> Result<Option<Turns>, Stop> {
    let Some(span) = wishes.first().map(|wish| wish.kept.condition.span) else { return Ok(None) };
    for Wish { kept, charge, .. } in &mut wishes {
        if let Charge::Price(price) = charge
            && *price < Number::ZERO
        {
            (*price, kept.condition) = (Number(-price.0), not(kept.condition.clone()));
        }
    }
    if in_turn && wishes.iter().all(|wish| matches!(wish.charge, Charge::Price(_))) {
        return settle_in_turn(builder, &wishes, span, budget).map(Some);
    }
    let ended = apply(builder.predicate("ended", Vec::new(), span), &[], span);
    let end = end_plan(builder, not(holds(ended.clone())), vec![Effect::Add(ended.clone())]);
    let Action { variables, effects, .. } = &mut builder.model.actions[end];
    for wish in wishes {
        let (free, kept) = wish.kept.import(variables);
        effects.push(whenever(free, not(kept), wish.charge.effect(span)));
    }
    conjoin(&mut builder.model.goal.condition, [holds(ended)]);
    Ok(None)
}

fn settle_in_turn(
    builder: &mut Builder,
    wishes: &[Wish],
    span: Span,
    budget: &mut Budget,
) -> Result<Turns, Stop> {
    let mut clock = Clock::new(builder, span);
    let [acting, ended] = [(); 2].map(|()| clock.tick(builder));
    builder.model.init[clock.turn].push(&[acting; 2], span);
    let effects = vec![Effect::Delete(clock.at(acting)), Effect::Add(clock.at(ended))];
    let end = end_plan(builder, holds(clock.at(acting)), effects);
    wishes.iter().try_for_each(|wish| clock.take_turns(wish, builder, budget))?;
    conjoin(&mut builder.model.goal.condition, [holds(clock.at(clock.now))]);
    Ok(Turns { turn: clock.turn, end })
}

/// Adds an action that needs the goal, and whose `effects` make `is_acting` false for good.
fn end_plan(builder: &mut Builder, is_acting: Condition, effects: Vec<Effect>) -> ActionId {
    let Goal { variables, condition } = builder.model.goal.clone();
    let end = builder.action("end-plan", (variables, 0), condition, effects);
    let end = builder.model.actions.push(end);
    for action in &mut builder.model.actions {
        conjoin(&mut action.precondition, [is_acting.clone()]);
    }
    end
}

/// Says whose turn it is. Turns are objects of a type of their own, which no other includes.
///
/// The atom for a turn also names the first turn of the same wish. Each action has that as a
/// constant, so the grounder does not try every action in every turn.
struct Clock {
    kind: Variable,
    turn: PredicateId,
    /// The latest turn.
    now: ObjectId,
    span: Span,
}

impl Clock {
    fn new(builder: &mut Builder, span: Span) -> Self {
        let (parents, objects) = Default::default();
        let kind =
            builder.model.types.push(Type { name: "turn".into(), parents, objects, span: None });
        let kind = Variable { name: "?turn".into(), types: vec![kind], span };
        let turn = builder.predicate("turn", vec![kind.clone(); 2], span);
        Self { kind, turn, now: ObjectId::new(0), span }
    }

    /// Adds a turn.
    fn tick(&mut self, builder: &mut Builder) -> ObjectId {
        let number = builder.model.types[self.kind.types[0]].objects.len();
        let name = builder.name(&format!("turn-{number}"));
        self.now = builder.model.objects.push(&name);
        builder.model.types[self.kind.types[0]].objects.push(self.now);
        self.now
    }

    /// The atom for a turn that is the first of its wish.
    fn at(&self, turn: ObjectId) -> Atom {
        Atom {
            predicate: self.turn,
            terms: Terms::from_iter([Term::Object(turn); 2]),
            span: self.span,
        }
    }

    /// Gives each binding of `wish` a turn, with an action to collect it and one to forgo it.
    fn take_turns(
        &mut self,
        wish: &Wish,
        builder: &mut Builder,
        budget: &mut Budget,
    ) -> Result<(), Stop> {
        let (source, span) = (builder.source, wish.kept.condition.span);
        let mut variables = Variables::from(vec![self.kind.clone(); 3]);
        let (free, kept) = wish.kept.import(&mut variables);
        let parameters = variables.indices().take(3 + free.len()).collect_vec();
        let name = &source.preferences[wish.name];
        let signature = variables.raw[..parameters.len()].to_vec();
        let order = builder.predicate(&format!("{name}-order"), signature, span);
        let ranges = free.iter().map(|&id| source.range(&variables[id]).into_owned());
        let (first, mut bindings) = (self.now, ranges.multi_cartesian_product().peekable());
        while let Some(binding) = bindings.next() {
            budget.tick(500)?;
            let [now, next] = [self.now, self.tick(builder)];
            let turns = [now, if bindings.peek().is_some() { first } else { next }, next];
            builder.model.init[order].push(&[&turns[..], &binding].concat(), span);
        }
        let (mut now, next) = (self.at(first), apply(self.turn, &parameters[1..3], span));
        now.terms[1] = Term::Variable(parameters[0]);
        let is_due = and(holds(apply(order, &parameters, span)), holds(now.clone()));
        let passes = vec![Effect::Delete(now), Effect::Add(next)];
        let pays = [&passes[..], &[wish.charge.effect(span)]].concat();
        for (verb, precondition, effects) in
            [("collect", and(is_due.clone(), kept), passes), ("forgo", is_due, pays)]
        {
            let variables = (variables.clone(), parameters.len());
            let action =
                builder.action(&format!("{verb}-{name}"), variables, precondition, effects);
            builder.model.actions.push(action);
        }
        Ok(())
    }
}

/// Where a model settles its preferences in turn.
#[derive(Clone, Debug)]
pub struct Turns {
    turn: PredicateId,
    /// After it come the actions that collect and forgo, in pairs.
    end: ActionId,
}

impl Turns {
    /// Reads the preferences back from the operators that settle them.
    pub fn soft_goals(&self, grounding: &Grounding) -> SoftGoals {
        let (origins, operators) = (&grounding.origins, &grounding.task.operators);
        let is_turn = |&fact: &FactId| origins.atom(fact).is_some_and(|atom| atom.0 == self.turn);
        let without_turns =
            |facts: &[FactId]| facts.iter().copied().filter(|it| !is_turn(it)).collect();
        let (mut ops, mut soft) = (Vec::new(), BTreeMap::<_, SoftGoal>::new());
        for op in operators.ids() {
            let (action, mut arguments) = origins.call(op);
            if action < self.end {
                ops.push(op);
            } else if action > self.end {
                let goal = soft.entry(arguments.next()).or_default();
                match (action.index() - self.end.index()) % 2 {
                    1 => goal.ways.push(without_turns(&operators.preconditions[op])),
                    _ => goal.price = operators.costs[op],
                }
            }
        }
        SoftGoals {
            ops,
            hard: without_turns(&grounding.query.goal),
            soft: soft.into_values().collect(),
        }
    }
}
