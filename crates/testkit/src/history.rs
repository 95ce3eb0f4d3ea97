//! What trajectory constraints remember of the states so far.

use shakey_pddl::{Constraint, Modality, PreferenceId};

use crate::binding::Binding;
use crate::interpreter::{Interpreter, Situation, State, Valuation};

/// The progress of one trajectory operator under one binding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Progress {
    /// Whether it is satisfied if the plan ends now.
    is_met: bool,
    /// Whether the condition to be remembered has ever held, and whether it holds now.
    has_held: bool,
    holds: bool,
}

impl Interpreter<'_> {
    /// The indices of the hard constraints that are broken if the plan ends here.
    pub fn broken_constraints(&self, situation: &Situation) -> Vec<usize> {
        let is_hard = |&index: &usize| self.model.constraints[index].preference.is_none();
        let constraints = (0..self.model.constraints.len()).filter(is_hard);
        constraints.filter(|&index| failures(&situation.history[index]) > 0).collect()
    }

    /// The value of `(is-violated name)` if the plan ends here.
    pub fn violations(&self, situation: &Situation, name: PreferenceId) -> u64 {
        let constraints = self.model.constraints.iter().zip(&situation.history);
        let named = constraints.filter(|(constraint, _)| constraint.preference == Some(name));
        let by_steps = situation.tally.violations.get(&name).copied().unwrap_or(0);
        by_steps + named.map(|(_, bindings)| failures(bindings)).sum::<u64>()
    }

    /// The history on entering a state, which is the first if nothing comes `before`.
    pub(crate) fn history(
        &self,
        before: Option<&Situation>,
        atoms: &State,
        values: &Valuation,
    ) -> Vec<Vec<Vec<Progress>>> {
        let mut past =
            before.into_iter().flat_map(|before| before.history.iter().flatten().flatten());
        let of_constraint = |constraint: &Constraint| {
            let free = Binding::new(self.model, &constraint.variables, &[], atoms, values);
            let of_binding = |outer: Binding| {
                let mut parts = Vec::new();
                for part in &constraint.parts {
                    for inner in outer.extend(&part.forall) {
                        parts.push(advance(past.next().copied(), &part.modality, &inner));
                    }
                }
                parts
            };
            free.extend(&constraint.forall).map(of_binding).collect()
        };
        self.model.constraints.iter().map(of_constraint).collect()
    }
}

/// How many bindings of a constraint have a part that is not met.
fn failures(bindings: &[Vec<Progress>]) -> u64 {
    bindings.iter().filter(|parts| parts.iter().any(|part| !part.is_met)).count() as u64
}

fn advance(past: Option<Progress>, modality: &Modality, now: &Binding) -> Progress {
    let is_met = !matches!(modality, Modality::Sometime(_));
    let mut progress = past.unwrap_or(Progress { is_met, ..Progress::default() });
    let Progress { is_met, has_held, holds } = &mut progress;
    match modality {
        Modality::AtEnd(condition) => *is_met = now.holds(condition),
        Modality::Always(condition) => *is_met &= now.holds(condition),
        Modality::Sometime(condition) => *is_met |= now.holds(condition),
        Modality::AtMostOnce(condition) => {
            let has_ended = *has_held && !*holds;
            *holds = now.holds(condition);
            *is_met &= !(has_ended && *holds);
            *has_held |= *holds;
        }
        Modality::SometimeBefore(condition, earlier) => {
            *is_met &= *has_held || !now.holds(condition);
            *has_held |= now.holds(earlier);
        }
        Modality::SometimeAfter(condition, later) => {
            *is_met = now.holds(later) || (*is_met && !now.holds(condition));
        }
    }
    progress
}
