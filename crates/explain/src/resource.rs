//! Finds the number that stands in the way, when the relaxation sees nothing wrong.
//!
//! If the task has a plan once no precondition looks at some fluent, that fluent is the trouble.
//! The same plan shows where it falls short, and by how much.

use itertools::Itertools;
use shakey_budget::{Budget, Stop};
use shakey_pddl::{
    Arithmetic, Atom, Condition, Expression, Formula, FunctionId, Model, Number, Step, Term,
};
use shakey_validate::{Cause, Failure, State, Unmet, Verdict, validate};

use crate::chain::{Remedy, granted};
use crate::comparison::{Comparison, Quantity, initial};
use crate::lab::Lab;
use crate::need::Need;
use crate::slopes::Slopes;
use crate::subset::minimal;
use crate::survey::{self, required};
use crate::trap::precondition;
use crate::{Answer, Reason};

/// How many times the initial values are adjusted to one plan.
const MOST_ADJUSTMENTS: usize = 200;

/// If a fluent is all that stands in the way, says so, and returns initial values that may do.
pub fn shortage(
    model: &Model,
    lab: &Lab,
    reasons: &mut Vec<Reason>,
    budget: &mut Budget,
) -> Result<Option<Vec<Remedy>>, Stop> {
    for id in model.functions.indices().filter(|&id| model.functions[id].is_fluent) {
        let (mut lenient, mut is_changed) = (model.clone(), false);
        for action in &mut lenient.actions {
            is_changed |= waive(&mut action.precondition, true, id);
        }
        if is_changed
            && let Answer::Plan(plan) = lab.solve(&lenient, budget)?
            && let Some(block) = Block::first(model, &plan, budget)?
        {
            let mut reason = block.reason(model, id, &plan);
            // What is found before the work runs out stands.
            let finished = budget.attempt(lab.allowance, |budget| {
                let (mut plan, mut block) = (plan.clone(), block);
                while let Some(next) = block.bypass(model, &mut plan, lab, budget)?
                    && next.comparison.iter().flat_map(Comparison::reads).any(|read| read.0 == id)
                {
                    (reason, block) = (next.reason(model, id, &plan), next);
                }
                Ok(())
            });
            reasons.push(reason);
            finished?;
            return Ok(Some(Vec::from_iter(enough(model, &plan, budget)?)));
        }
    }
    Ok(None)
}

/// If a divisor that starts at 0 is all that stands in the way, says so, and returns better values.
pub fn zero_divisor(
    model: &Model,
    lab: &Lab,
    reasons: &mut Vec<Reason>,
    budget: &mut Budget,
) -> Result<Option<Remedy>, Stop> {
    let tests = model.actions.iter().flat_map(survey::zero_divisors).collect_vec();
    for id in tests.iter().flat_map(Condition::sides).flat_map(Expression::functions).unique() {
        let rows = model.values[id].arguments.iter().zip(&model.values[id].numbers);
        let zeros = rows.filter(|(_, value)| **value == Number::ZERO);
        let ones = zeros.map(|(row, _)| Need::Start(id, row.to_vec(), Number::ONE)).collect_vec();
        if !ones.is_empty()
            && let Answer::Plan(plan) = lab.solve(&granted(model, &ones), budget)?
            && let Verdict::Invalid(Failure { step: Some(step), cause }) =
                validate(model, &plan, budget)?
            && let Cause::DivisionByZero(divisor, span) = cause
        {
            let name = &model.functions[id].name;
            let message = format!(
                "the divisor {divisor} is zero: there would be a plan if `{name}` did not start at 0"
            );
            let note = format!(
                "step {} of such a plan, {}, divides by it",
                step + 1,
                model.step_text(&plan[step])
            );
            reasons.push(Reason { message, facts: vec![divisor], notes: vec![(span, note)] });
            let mut works = |ones: &[Need]| {
                Ok(matches!(validate(&granted(model, ones), &plan, budget)?, Verdict::Valid(_)))
            };
            return minimal(&ones, &mut works).map(Some);
        }
    }
    Ok(None)
}

/// Gives the comparisons that read `function` the value `wanted`. Says whether there were any.
fn waive(condition: &mut Condition, wanted: bool, function: FunctionId) -> bool {
    match &mut condition.formula {
        Formula::Compare(_, sides) => {
            let reads = sides.iter().flat_map(Expression::functions).contains(&function);
            if reads {
                condition.formula = if wanted { Formula::And(vec![]) } else { Formula::Or(vec![]) };
            }
            reads
        }
        Formula::Atom(_) | Formula::Equal(..) => false,
        Formula::Not(inner) => waive(inner, !wanted, function),
        Formula::And(parts) | Formula::Or(parts) => {
            parts.iter_mut().map(|part| waive(part, wanted, function)).filter(|&it| it).count() > 0
        }
        Formula::Imply(a, b) => waive(a, !wanted, function) | waive(b, wanted, function),
        Formula::Exists(_, body) | Formula::Forall(_, body) => waive(body, wanted, function),
    }
}

/// The first false precondition along a plan.
struct Block {
    step: usize,
    unmet: Unmet,
    /// The same, if it is a plain comparison.
    comparison: Option<Comparison>,
    state: State,
}

impl Block {
    fn first(model: &Model, plan: &[Step], budget: &mut Budget) -> Result<Option<Self>, Stop> {
        let Verdict::Invalid(Failure { step: Some(step), cause: Cause::Unmet(mut unmet) }) =
            validate(model, plan, budget)?
        else {
            return Ok(None);
        };
        let (unmet, action) = (unmet.swap_remove(0), &model.actions[plan[step].action]);
        let mut parts = action.precondition.conjuncts();
        let comparison = parts.find(|part| part.span == unmet.span).and_then(|part| {
            let (mut inner, wanted) = match &part.formula {
                Formula::Not(inner) => ((**inner).clone(), false),
                _ => (part.clone(), true),
            };
            let parameters: Vec<_> = action.variables.indices().take(action.arity).collect();
            inner.substitute(&parameters, &plan[step].arguments);
            let is_comparison = matches!(inner.formula, Formula::Compare(..));
            is_comparison.then(|| Comparison::new(model, inner, wanted)).flatten()
        });
        let state = State::after(model, &plan[..step], budget)?;
        Ok(Some(Self { step, unmet, comparison, state }))
    }

    /// Looks for another way to the blocked step, such as one with a refill, that keeps what the
    /// rest of `plan` relies on. If there is one, `plan` takes it, and the next block is returned.
    fn bypass(
        &self,
        model: &Model,
        plan: &mut Vec<Step>,
        lab: &Lab,
        budget: &mut Budget,
    ) -> Result<Option<Self>, Stop> {
        budget.tick(1000 * plan.len() as u64)?;
        let later = plan[self.step + 1..]
            .iter()
            .map(|step| precondition(model, step).condition)
            .collect_vec();
        let holds = |atom: &&Atom| {
            let objects = atom.terms.iter().copied().filter_map(Term::object).collect_vec();
            self.state.holds(atom.predicate, &objects)
        };
        let kept = later.iter().chain([&model.goal.condition]).flat_map(required).filter(holds);
        let kept =
            kept.map(|atom| Condition { formula: Formula::Atom(atom.clone()), span: atom.span });
        let mut goal = precondition(model, &plan[self.step]);
        let span = goal.condition.span;
        goal.condition = survey::all(kept.chain([goal.condition]).collect(), span);
        let Answer::Plan(way) = lab.solve(&Model { goal, ..model.clone() }, budget)? else {
            return Ok(None);
        };
        plan.splice(..self.step, way);
        Self::first(model, plan, budget)
    }

    fn reason(&self, model: &Model, id: FunctionId, plan: &[Step]) -> Reason {
        let (function, slopes) = (&model.functions[id], Slopes::new(model));
        let mut helps = self.comparison.iter().flat_map(|it| it.helps(&slopes));
        let (subject, trouble) = match helps.find(|(quantity, _)| quantity.0 == id) {
            Some((quantity, signs)) => {
                let start = initial(model, &quantity).map(Into::into);
                let now = self.state.value(id, &quantity.1);
                let trouble = match (signs.negative, signs.positive) {
                    (false, true) if now < start.as_ref() => "runs out",
                    (false, true) => "is too small",
                    (true, false) => "is too large",
                    _ => "has the wrong value",
                };
                (model.ground_text(&function.name, &quantity.1), trouble)
            }
            None => (format!("`{}`", function.name), "has the wrong value"),
        };
        let step = model.step_text(&plan[self.step]);
        let note = format!("at step {} of such a plan, {step}, {}", self.step + 1, self.unmet);
        Reason {
            message: format!(
                "{subject} {trouble}: there would be a plan if no precondition read `{}`",
                function.name
            ),
            facts: vec![self.unmet.text.clone()],
            notes: vec![(self.unmet.span, note)],
        }
    }
}

/// Initial values with which `plan` gets further, until it is not a number that stops it.
fn enough(model: &Model, plan: &[Step], budget: &mut Budget) -> Result<Option<Remedy>, Stop> {
    let (slopes, mut remedy) = (Slopes::new(model), Remedy::new());
    for _ in 0..MOST_ADJUSTMENTS {
        let changed = granted(model, &remedy);
        let Some(Block { comparison, state, .. }) = Block::first(&changed, plan, budget)? else {
            return Ok(Some(remedy));
        };
        let value = |(function, arguments): &Quantity| state.value(*function, arguments).cloned();
        let start = comparison
            .and_then(|it| it.shortfall(&slopes, &value))
            .and_then(|(it, by)| Some((initial(&changed, &it)?.apply(Arithmetic::Add, by)?, it)));
        let Some((number, (function, arguments))) = start else { break };
        remedy.push(Need::Start(function, arguments, number));
    }
    Ok(None)
}
