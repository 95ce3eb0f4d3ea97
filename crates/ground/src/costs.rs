//! Exact costs, and their scaling to the whole numbers that search needs.

use indexmap::IndexSet;
use num_rational::{BigRational, Ratio};
use num_traits::{One, Signed, ToPrimitive, Zero};
use rustc_hash::{FxBuildHasher, FxHashMap};
use shakey_budget::{Budget, Stop};
use shakey_pddl::{Arithmetic, Model, Number};
use shakey_task::{Cost, PathCost};

use crate::Grounding;
use crate::blocks::{Blocks, Role};
use crate::query::{ABSENT, Amount, Binding, Database, Program, Slot, TupleMap};

/// An index into [`Amounts`].
pub type AmountId = u32;

/// The amount 0.
pub const FREE: AmountId = 0;

/// The different costs in a task. Rational arithmetic is slow, so each sum is worked out once.
pub struct Amounts {
    numbers: IndexSet<Number, FxBuildHasher>,
    sums: FxHashMap<[AmountId; 2], AmountId>,
    /// Without a metric, it matters only whether an amount is defined.
    counted: bool,
    out_of_range: bool,
}

impl Amounts {
    pub fn new(model: &Model) -> Self {
        let (numbers, sums) = ([Number::ZERO].into_iter().collect(), FxHashMap::default());
        Self { numbers, sums, counted: model.metric.is_some(), out_of_range: false }
    }

    /// Whether an amount was negative, or a sum too large to represent.
    pub fn is_out_of_range(&self) -> bool {
        self.out_of_range
    }

    pub fn sum(&mut self, a: AmountId, b: AmountId) -> AmountId {
        if a == FREE || b == FREE {
            return a.max(b);
        }
        self.sums.get(&[a, b]).copied().unwrap_or_else(|| {
            let sum = self.numbers[a as usize].apply(Arithmetic::Add, self.numbers[b as usize]);
            let sum = self.intern(sum);
            self.sums.insert([a, b], sum);
            sum
        })
    }

    /// `None` stands for a number that is too large.
    fn intern(&mut self, number: Option<Number>) -> AmountId {
        if !self.counted {
            return FREE;
        }
        self.out_of_range |= number.is_none_or(|number| number.0.is_negative());
        self.numbers.insert_full(number.unwrap_or_default()).0 as AmountId
    }
}

/// The total of one effect's costs, for each binding of the variables that they read.
pub struct CostTable<'p> {
    costs: &'p [Amount],
    variables: Vec<Slot>,
    totals: TupleMap,
}

impl<'p> CostTable<'p> {
    pub fn new(program: &Program, costs: &'p [Amount]) -> Self {
        let slots = costs.iter().flat_map(Amount::functions).flat_map(|atom| &atom.slots);
        let variables = program.variables_among(slots.copied());
        let totals = TupleMap::new(variables.iter().map(|&slot| program.extent(slot)));
        Self { costs, variables, totals }
    }

    /// `None` if it is undefined.
    #[inline]
    pub fn get(
        &mut self,
        database: &Database,
        binding: &Binding,
        amounts: &mut Amounts,
    ) -> Option<AmountId> {
        if self.costs.is_empty() {
            return Some(FREE);
        }
        let total = self.totals.entry(self.variables.iter().map(|&slot| binding[slot]));
        if *total == ABSENT {
            *total = self.costs.iter().try_fold(FREE, |total, cost| {
                let amount = amounts.intern(database.evaluate(cost, binding)?);
                Some(amounts.sum(total, amount))
            })?;
        }
        Some(*total)
    }
}

/// The relation between the metric and operator costs.
#[derive(Clone, Debug)]
pub struct Scale {
    /// An amount times this, rounded down, is a [`Cost`].
    factor: BigRational,
    initial: BigRational,
    /// -1 if costs lower a metric that is maximised.
    sign: BigRational,
    pub exact: bool,
    /// What every operator costs beside its amounts: 1 if there is no metric.
    pub per_step: Cost,
    costs: Vec<Cost>,
}

impl Scale {
    /// Takes the smallest whole factor that makes the live amounts whole. If an operator's total
    /// would then not fit, takes the smallest of any kind, and failing that, rounds.
    pub fn new(
        model: &Model,
        amounts: &Amounts,
        task: &Blocks,
        budget: &mut Budget,
    ) -> Result<Self, Stop> {
        let mut live = vec![BigRational::zero(); amounts.numbers.len()];
        let mut dearest = BigRational::zero();
        for unit in task.units().filter(|unit| amounts.counted && unit[0].alive) {
            budget.tick(10)?;
            let paid = || unit.iter().filter(|block| block.alive && block.cost != FREE);
            let mut news = paid().any(|block| block.role == Role::Effect);
            for block in paid() {
                if live[block.cost as usize].is_zero() {
                    live[block.cost as usize] = big(amounts.numbers[block.cost as usize]);
                    news = true;
                }
            }
            if news {
                budget.tick(1_000 * unit.len() as u64)?;
                dearest = dearest.max(paid().map(|block| &live[block.cost as usize]).sum());
            }
        }
        let smallest_unit = dearest / BigRational::from_integer(Cost::MAX.into());
        let unit = [BigRational::one(), BigRational::zero()]
            .into_iter()
            .find_map(|start| common_unit(start, &live, &smallest_unit));
        let (exact, factor) = (unit.is_some(), unit.unwrap_or(smallest_unit).recip());
        let scaled = |amount: &BigRational| (amount * &factor).to_integer().to_u32();
        let costs = live.iter().map(|amount| scaled(amount).expect("the dearest fits")).collect();
        let initial = big(model.metric.as_ref().map_or(Number::ZERO, |metric| metric.initial));
        let sign = BigRational::one();
        Ok(Self { factor, initial, sign, exact, per_step: Cost::from(!amounts.counted), costs })
    }

    #[inline]
    pub fn cost(&self, amount: AmountId) -> Cost {
        self.costs[amount as usize]
    }

    /// Whether costs are the amounts times a whole number.
    pub fn is_whole(&self) -> bool {
        self.exact && self.factor.is_integer()
    }

    /// The amount that `cost` stands for.
    pub fn amount(&self, cost: Cost) -> f64 {
        (BigRational::from_integer(cost.into()) / &self.factor).to_f64().unwrap_or(f64::NAN)
    }

    /// Whether costs lower the metric, which is then one to maximise.
    pub fn is_negated(&self) -> bool {
        self.sign.is_negative()
    }

    pub fn exact_amount(&self, cost: Cost) -> Option<Number> {
        small(BigRational::from_integer(cost.into()) / &self.factor)
    }

    pub fn value(&self, cost: PathCost) -> Option<Number> {
        small((BigRational::from_integer(cost.into()) / &self.factor + &self.initial) * &self.sign)
    }

    pub fn bound(&self, bound: Number) -> PathCost {
        let scaled = ((big(bound) * &self.sign - &self.initial) * &self.factor).ceil().to_integer();
        if scaled.is_negative() { 0 } else { scaled.to_u64().unwrap_or(PathCost::MAX) }
    }
}

impl Grounding {
    /// Makes [`Self::value`] and [`Self::bound`] speak of a metric that is `total-cost` negated.
    pub fn negated(mut self) -> Self {
        self.scale.sign = -self.scale.sign;
        self
    }
}

/// The greatest common divisor of `start` and `amounts`, unless it is below `smallest`.
fn common_unit(
    start: BigRational,
    amounts: &[BigRational],
    smallest: &BigRational,
) -> Option<BigRational> {
    amounts.iter().filter(|amount| !amount.is_zero()).try_fold(start, |mut unit, amount| {
        let mut rest = amount.clone();
        while !rest.is_zero() {
            (unit, rest) = (rest.clone(), unit % rest);
        }
        Some(unit).filter(|unit| unit >= smallest)
    })
}

fn small(number: BigRational) -> Option<Number> {
    Some(Number(Ratio::new_raw(number.numer().to_i128()?, number.denom().to_i128()?)))
}

fn big(number: Number) -> BigRational {
    BigRational::new_raw((*number.0.numer()).into(), (*number.0.denom()).into())
}
