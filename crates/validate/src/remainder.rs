//! The task that is left in a walker's state.
//!
//! Constraints are progressed (Bacchus and Kabanza 2000): the past turns each into what it still
//! asks of the future. So planning again needs no history, only a changed model.

use shakey_pddl::{Condition, Constraint, Formula, Modality, Model, Trajectory, Tuples};

use crate::Walker;
use crate::constraints::{Mark, Marks, bindings};

impl Walker<'_> {
    /// The model that starts in the current state. Its plans are the ways to go on from here.
    pub fn remainder(&self) -> Model {
        let mut model = self.execution.model.clone();

        model.init.iter_mut().for_each(|tuples| *tuples = Tuples::new(tuples.arity));
        for (predicate, arguments) in self.atoms() {
            model.init[predicate].push(arguments, model.predicates[predicate].span);
        }
        for (id, table) in model.values.iter_mut_enumerated() {
            (table.arguments, table.numbers) = (Tuples::new(table.arguments.arity), Vec::new());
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
                    modality.operands_mut().for_each(|it| it.substitute(&variables, &objects));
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
    let (first, second) = modality.split();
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
