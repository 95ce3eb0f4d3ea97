//! The task that is left in a walker's state.
//!
//! Constraints are progressed (Bacchus and Kabanza 2000): the past turns each into what it still
//! asks of the future. So planning again needs no history, only a changed model.

use shakey_pddl::{
    Condition, Constraint, Expression, Formula, Modality, Model, ObjectId, Term, Trajectory,
    Tuples, VariableId,
};

use crate::Walker;
use crate::constraints::{Mark, Marks, bindings, operands, operands_mut};

impl Walker<'_> {
    /// The model that starts in the current state. Its plans are the ways to go on from here.
    pub fn remainder(&self) -> Model {
        let mut model = self.execution.model.clone();
        let empty = |tuples: &Tuples| Tuples { arity: tuples.arity, ..Tuples::default() };
        model.init.iter_mut().for_each(|tuples| *tuples = empty(tuples));
        for (predicate, arguments) in self.atoms() {
            model.init[predicate].push(arguments, model.predicates[predicate].span);
        }
        for (id, table) in model.values.iter_mut_enumerated() {
            (table.arguments, table.numbers) = (empty(&table.arguments), Vec::new());
            for (arguments, value) in self.values(id) {
                table.arguments.push(arguments, model.functions[id].span);
                table.numbers.push(value.to_number().expect("a walker keeps no big number"));
            }
        }
        let mut marks = &self.execution.marks[..];
        for constraint in std::mem::take(&mut model.constraints) {
            let own = marks.split_off(..constraint.parts.len()).expect("each part has its marks");
            model.constraints.extend(owed(self.execution.model, constraint, own));
        }
        model
    }
}

/// What is left of `constraint`. Its instances are listed only if their pasts matter.
fn owed(model: &Model, constraint: Constraint, marks: &[Marks]) -> Vec<Constraint> {
    if marks.iter().flat_map(Marks::values).all(|&mark| mark == Mark::Holding) {
        return vec![constraint];
    }
    let mut left = Vec::new();
    for outer in bindings(model, &constraint, &constraint.forall) {
        let mut parts = Vec::new();
        for (part, marks) in constraint.parts.iter().zip(marks) {
            let variables = [&constraint.forall[..], &part.forall].concat();
            for inner in bindings(model, &constraint, &part.forall) {
                let objects = [&outer[..], &inner].concat();
                for mut modality in progress(&part.modality, marks.get(&objects)) {
                    operands_mut(&mut modality).for_each(|it| substitute(it, &variables, &objects));
                    parts.push(Trajectory { forall: Vec::new(), modality, span: part.span });
                }
            }
        }
        let Constraint { ref variables, preference, span, .. } = constraint;
        let size = if preference.is_some() { usize::MAX } else { 1 };
        left.extend(parts.chunks(size).map(|parts| Constraint {
            variables: variables.clone(),
            preference,
            forall: Vec::new(),
            parts: parts.to_vec(),
            span,
        }));
    }
    left
}

fn progress(modality: &Modality, mark: Option<&Mark>) -> Vec<Modality> {
    let (first, second) = operands(modality);
    let always = |formula| Modality::Always(Condition { formula, span: first.span });
    match mark {
        None | Some(Mark::Holding) => vec![modality.clone()],
        Some(Mark::Met) => Vec::new(),
        Some(Mark::Over) => vec![always(Formula::Not(first.clone().into()))],
        Some(Mark::Owed(_)) => {
            second.cloned().map(Modality::Sometime).into_iter().chain([modality.clone()]).collect()
        }
        Some(Mark::Broken(_)) => vec![always(Formula::Or(Vec::new()))],
    }
}

/// Puts `objects` in place of `variables`.
pub fn substitute(condition: &mut Condition, variables: &[VariableId], objects: &[ObjectId]) {
    replace_terms(condition, &|term| {
        let place = variables.iter().position(|&id| term == Term::Variable(id));
        place.map_or(term, |place| Term::Object(objects[place]))
    });
}

/// Replaces every argument in `condition`.
pub fn replace_terms(condition: &mut Condition, new: &impl Fn(Term) -> Term) {
    let replace = |term: &mut Term| *term = new(*term);
    let within = |part: &mut Condition| replace_terms(part, new);
    match &mut condition.formula {
        Formula::Atom(atom) => atom.terms.iter_mut().for_each(replace),
        Formula::Equal(a, b) => [a, b].into_iter().for_each(replace),
        Formula::And(parts) | Formula::Or(parts) => parts.iter_mut().for_each(within),
        Formula::Imply(a, b) => [&mut **a, b].into_iter().for_each(within),
        Formula::Not(inner) | Formula::Exists(_, inner) | Formula::Forall(_, inner) => {
            within(inner)
        }
        Formula::Compare(_, sides) => {
            let mut pending: Vec<_> = sides.iter_mut().collect();
            while let Some(expression) = pending.pop() {
                match expression {
                    Expression::Function(_, terms, _) => terms.iter_mut().for_each(replace),
                    Expression::Binary(_, left, right) => pending.extend([&mut **left, right]),
                    _ => {}
                }
            }
        }
    }
}
