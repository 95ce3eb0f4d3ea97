//! The ground actions that a problem may ever use.

use rustc_hash::FxHashSet;
use shakey_compile::Aim;
use shakey_ground::Scope;

use crate::grounded::Grounded;
use crate::{Budget, Error, Problem};

impl Problem {
    /// Every step that may apply in some reachable state, whether the goal needs it or not.
    /// Reachability ignores deletes, so some of them may never apply.
    ///
    /// ```
    /// use shakey::{Budget, Problem};
    ///
    /// let domain = "(define (domain lamps) (:predicates (wired ?l) (lit ?l))
    ///                 (:action light :parameters (?l) :precondition (wired ?l) :effect (lit ?l)))";
    /// let problem = "(define (problem dusk) (:domain lamps) (:objects hall porch shed)
    ///                  (:init (wired hall) (wired porch)) (:goal (lit hall)))";
    /// let budget = &mut Budget::default();
    /// let steps = Problem::parse(domain, problem, budget)?.reachable_steps(budget)?;
    /// assert_eq!(steps, ["(light hall)", "(light porch)"]);
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn reachable_steps(&self, budget: &mut Budget) -> Result<Vec<String>, Error> {
        let Grounded { core, grounding } = self.grounded(Aim::AnyPlan, Scope::Literal, budget)?;
        // A step with a disjunctive precondition has several operators.
        let (mut seen, mut steps) = (FxHashSet::default(), Vec::new());
        for op in grounding.task.operators.ids() {
            budget.tick(300)?;
            if !core.is_auxiliary(&grounding, op) && seen.insert(grounding.origins.step(op)) {
                steps.push(grounding.origins.operator_name(core.model(), op));
            }
        }
        Ok(steps)
    }
}
