//! Reads a metric as a price for each step, each change to a fluent and each violation.
//!
//! That takes a linear metric which no step can improve. Search is then a shortest-path problem.

use index_vec::IndexVec;
use indexmap::IndexMap;
use itertools::Itertools;
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakey_pddl::Arithmetic::{Add, Divide, Multiply, Subtract};
use shakey_pddl::{
    Arithmetic, Effect, Expression, FunctionId, Model, Number, ObjectId, PreferenceId, Term,
    Update, VariableId,
};

/// The coefficients of a metric, negated if it is maximised.
#[derive(Clone, Debug, Default)]
pub struct Prices {
    /// The value before the first step, if every preference turns out for the best.
    pub(crate) initial: Number,
    pub(crate) step: Number,
    pub(crate) cost: Number,
    pub(crate) fluents: Map<FunctionId, Map<Vec<ObjectId>, Number>>,
    /// How much worse each violation makes a plan.
    pub(crate) violations: IndexVec<PreferenceId, Number>,
    /// Why costs cannot express all of the metric. The other fields then leave something out.
    pub obstacle: Option<String>,
    is_empty: bool,
}

type Map<K, V> = IndexMap<K, V, FxBuildHasher>;

/// The least and the greatest of some numbers.
type Range = [Number; 2];

impl Prices {
    /// `None` if there is no metric.
    pub fn new(model: &Model) -> Option<Self> {
        let metric = model.metric.as_ref()?;
        let violations = model.preferences.iter().map(|_| Number::ZERO).collect();
        let blank = Self { violations, ..Self::default() };
        if metric.is_total_cost() {
            return Some(Self { initial: metric.initial, cost: Number::ONE, ..blank });
        }
        let sign = if metric.maximize { Number(-Number::ONE.0) } else { Number::ONE };
        let (mut prices, start) = (blank.clone(), Start::new(model));
        let added = prices.add(&metric.expression, sign, &start);
        if added.and_then(|()| prices.drop_rewards(model).claim_rewards(model)).is_none() {
            let obstacle = Some("it is not linear".into());
            return Some(Self { obstacle, is_empty: true, ..blank });
        }
        Some(prices)
    }

    /// Whether they say anything about the metric.
    pub(crate) fn guides(&self) -> bool {
        !self.is_empty
    }

    /// Adds `factor` times `expression`. `None` if that is not linear.
    fn add(&mut self, expression: &Expression, factor: Number, start: &Start) -> Option<()> {
        let (slot, initial) = match expression {
            Expression::Binary(operator, left, right) => {
                return self.add_binary(*operator, left, right, factor, start);
            }
            Expression::TotalTime => (Some(&mut self.step), Number::ZERO),
            Expression::TotalCost => (Some(&mut self.cost), start.model.metric.as_ref()?.initial),
            &Expression::IsViolated(name) => (Some(&mut self.violations[name]), Number::ZERO),
            Expression::Function(function, terms, _)
                if start.model.functions[*function].is_fluent =>
            {
                let slot = self.fluents.entry(*function).or_default().entry(objects(terms));
                // Only `assign` can define it later, and that has no price.
                (Some(slot.or_default()), start.value(*function, terms).unwrap_or_default())
            }
            _ => (None, start.constant(expression)?),
        };
        if let Some(slot) = slot {
            *slot = slot.apply(Add, factor)?;
        }
        self.initial = self.initial.apply(Add, factor.apply(Multiply, initial)?)?;
        Some(())
    }

    fn add_binary(
        &mut self,
        operator: Arithmetic,
        left: &Expression,
        right: &Expression,
        factor: Number,
        start: &Start,
    ) -> Option<()> {
        if let Add | Subtract = operator {
            self.add(left, factor, start)?;
            return self.add(right, Number::ZERO.apply(operator, factor)?, start);
        }
        match (start.constant(right), operator) {
            (Some(scale), _) => self.add(left, factor.apply(operator, scale)?, start),
            (None, Divide) => None,
            (None, _) => self.add(right, factor.apply(Multiply, start.constant(left)?)?, start),
        }
    }

    /// Leaves out every term that a step can improve, or change by more in one state than another.
    fn drop_rewards(&mut self, model: &Model) -> &mut Self {
        let Self { step, cost, fluents, violations, obstacle, .. } = self;
        let mut refuse_reward = |price: &mut Number, why: &str| {
            if *price < Number::ZERO {
                (*price, *obstacle) = (Number::ZERO, Some(why.to_owned()));
            }
        };
        refuse_reward(step, "it rewards longer plans");
        refuse_reward(cost, "it rewards higher costs");
        for preference in model.actions.iter().flat_map(|action| &action.preferences) {
            refuse_reward(&mut violations[preference.name], "it rewards violated preconditions");
        }
        let tables = model.values.iter().map(|table| bounds(table.numbers.iter().copied()));
        let tables: IndexVec<FunctionId, _> = tables.collect();
        let mut weights: Map<_, _> = fluents
            .iter()
            .filter_map(|(&function, weights)| Some((function, bounds(weights.values().copied())?)))
            .filter(|(_, weights)| *weights != [Number::ZERO; 2])
            .collect();
        for action in &model.actions {
            for effect in action.all_effects() {
                if let Effect::Update(update) = effect
                    && let Some(&range) = weights.get(&update.function)
                    && let Err(why) = check(update, range, model, &tables)
                {
                    let function = &model.functions[update.function].name;
                    *obstacle = Some(format!("`{}` changes `{function}` {why}", action.name));
                    weights.swap_remove(&update.function);
                }
            }
        }
        fluents.retain(|function, _| weights.contains_key(function));
        let is_free = |price: &Number| *price == Number::ZERO;
        self.is_empty = obstacle.is_some()
            && fluents.is_empty()
            && [*step, *cost].iter().chain(violations.iter()).all(is_free);
        self
    }

    /// A reward for violating a preference is had from the start, and lost by keeping it.
    fn claim_rewards(&mut self, model: &Model) -> Option<()> {
        for constraint in &model.constraints {
            let price = constraint.preference.map_or(Number::ZERO, |name| self.violations[name]);
            let size = |&id: &VariableId| {
                Number::from(model.range(&constraint.variables[id]).len() as u64)
            };
            let mut sizes = constraint.forall.iter().map(size);
            let all =
                sizes.try_fold(price.min(Number::ZERO), |all, size| all.apply(Multiply, size));
            self.initial = self.initial.apply(Add, all?)?;
        }
        Some(())
    }
}

/// Says why `update` has no price, if the metric counts its fluent with one of these `weights`.
fn check(
    update: &Update,
    weights: Range,
    model: &Model,
    tables: &IndexVec<FunctionId, Option<Range>>,
) -> Result<(), &'static str> {
    let reads_state = update.amount.functions().any(|id| model.functions[id].is_fluent);
    let operator = update.operator.filter(|it| matches!(it, Add | Subtract) && !reads_state);
    let operator = operator.ok_or("by an amount that depends on the state")?;
    let price = range(&update.amount, tables)
        .and_then(|amount| combine([Number::ZERO; 2], operator, amount))
        .and_then(|change| combine(weights, Multiply, change));
    let is_loss = price.is_some_and(|[least, _]| least >= Number::ZERO);
    if is_loss { Ok(()) } else { Err("in a way that may improve it") }
}

/// Bounds on a static expression, if it has any.
fn range(expression: &Expression, tables: &IndexVec<FunctionId, Option<Range>>) -> Option<Range> {
    match expression {
        &Expression::Number(number) => Some([number; 2]),
        &Expression::Function(function, ..) => Some(tables[function].unwrap_or([Number::ONE; 2])),
        Expression::Binary(operator, left, right) => {
            combine(range(left, tables)?, *operator, range(right, tables)?)
        }
        _ => None,
    }
}

fn combine(left: Range, operator: Arithmetic, right: Range) -> Option<Range> {
    if operator == Divide && (right[0]..=right[1]).contains(&Number::ZERO) {
        return None;
    }
    let corners = left.into_iter().cartesian_product(right).map(|(a, b)| a.apply(operator, b));
    bounds(corners.collect::<Option<Vec<_>>>()?.into_iter())
}

fn bounds(numbers: impl Iterator<Item = Number>) -> Option<Range> {
    numbers.minmax().into_option().map(Range::from)
}

/// The initial values of the functions.
pub struct Start<'m> {
    model: &'m Model,
    values: FxHashMap<(FunctionId, &'m [ObjectId]), Number>,
}

impl<'m> Start<'m> {
    pub fn new(model: &'m Model) -> Self {
        let values = model.values.iter_enumerated().flat_map(|(function, table)| {
            table.arguments.iter().map(move |row| (function, row)).zip(table.numbers.clone())
        });
        Self { model, values: values.collect() }
    }

    pub fn value(&self, function: FunctionId, terms: &[Term]) -> Option<Number> {
        self.values.get(&(function, &objects(terms)[..])).copied()
    }

    /// The value of a part of the metric, if it is defined and never changes.
    pub fn constant(&self, expression: &Expression) -> Option<Number> {
        match expression {
            &Expression::Number(number) => Some(number),
            Expression::Function(function, terms, _) => {
                self.value(*function, terms).filter(|_| !self.model.functions[*function].is_fluent)
            }
            Expression::Binary(operator, left, right) => {
                self.constant(left)?.apply(*operator, self.constant(right)?)
            }
            _ => None,
        }
    }
}

fn objects(terms: &[Term]) -> Vec<ObjectId> {
    terms.iter().map(|term| term.object().expect("a metric has no variables")).collect()
}
