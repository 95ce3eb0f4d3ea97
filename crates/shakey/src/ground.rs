//! The ground task, by name.

use std::io::{self, Write};

use rustc_hash::FxHashSet;
use shakey_compile::{Aim, Core};
use shakey_ground::{Grounding, Scope, WriteError};
use shakey_task::{FactId, FluentId, OpId, Update};

use crate::grounded::Grounded;
use crate::{Budget, Diagnostic, Error, Number, Problem, Report, Severity};

/// What is left of a problem for search: variables with finite domains, and ground actions.
///
/// A fact is a variable with one of its values. Whatever is static, out of reach or of no use for
/// the goal is gone.
#[derive(Clone, Debug)]
pub struct GroundTask<'p> {
    problem: &'p Problem,
    core: Core<'p>,
    grounding: Grounding,
}

/// How large a [`GroundTask`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GroundSize {
    /// The values of all variables together.
    pub facts: usize,
    /// Ground actions.
    pub actions: usize,
    /// Variables, the derived ones included.
    pub variables: usize,
    /// Ground rules for derived variables.
    pub axioms: usize,
}

/// One action of a [`GroundTask`].
#[derive(Clone, Debug, PartialEq)]
pub struct GroundAction {
    /// As a step of a plan.
    pub name: String,
    /// The facts that must hold.
    pub preconditions: Vec<String>,
    /// The facts that it makes true. Each replaces the old value of its variable.
    pub effects: Vec<String>,
    /// Further effects, each after its condition. The last one for a variable wins.
    pub conditional_effects: Vec<(Vec<String>, String)>,
    /// Its numeric effects in the order in which they apply, each after its condition.
    pub updates: Vec<(Vec<String>, String)>,
    /// What it costs at least.
    pub cost: f64,
    /// Further costs, each after its condition.
    pub conditional_costs: Vec<(Vec<String>, f64)>,
}

impl Problem {
    /// Grounds the problem. A task too large for that is an [`Error::Unsupported`].
    pub fn ground(&self, budget: &mut Budget) -> Result<GroundTask<'_>, Error> {
        let Grounded { core, grounding } = self.grounded(Aim::Cheap, Scope::OneShot, budget)?;
        Ok(GroundTask { problem: self, core, grounding })
    }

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

impl GroundTask<'_> {
    /// Counts its parts.
    pub fn size(&self) -> GroundSize {
        let task = &self.grounding.task;
        GroundSize {
            facts: task.variables.fact_count(),
            actions: task.operators.len(),
            variables: task.variables.len(),
            axioms: task.axioms.heads.len(),
        }
    }

    /// The facts of each variable, of which exactly one holds in any state.
    pub fn variables(&self) -> impl Iterator<Item = Vec<String>> + Clone {
        let variables = &self.grounding.task.variables;
        variables.ids().map(|var| variables.facts(var).map(|fact| self.name(fact)).collect())
    }

    /// The initial value of each variable that is not derived.
    pub fn init(&self) -> Vec<String> {
        self.names(&self.grounding.query.start)
    }

    /// The facts that must hold at the end.
    pub fn goal(&self) -> Vec<String> {
        self.names(&self.grounding.query.goal)
    }

    /// The ground actions.
    pub fn actions(&self) -> impl Iterator<Item = GroundAction> + Clone {
        self.grounding.task.operators.ids().map(|op| self.action(op))
    }

    /// The body and the head of each rule, lower layers first.
    pub fn axioms(&self) -> impl Iterator<Item = (Vec<String>, String)> + Clone {
        let axioms = &self.grounding.task.axioms;
        axioms
            .bodies
            .iter()
            .zip(&axioms.heads)
            .map(|(body, &head)| (self.names(body), self.name(head)))
    }

    /// Each numeric fluent that a condition depends on, with its initial value.
    pub fn fluents(&self) -> impl Iterator<Item = (String, Number)> + Clone {
        let initial = self.grounding.task.numeric.initial.iter_enumerated();
        initial.map(|(fluent, &value)| (self.fluent_name(fluent), Number(value)))
    }

    /// Says so if the costs of the ground actions cannot stand for the problem's metric.
    pub fn warnings(&self) -> Report {
        let metric = self.problem.model().metric.as_ref();
        let warning = self.problem.metric_obstacle().zip(metric).map(|(obstacle, metric)| {
            let message = format!("the ground task's costs do not follow the metric: {obstacle}");
            Diagnostic::warning("metric-not-kept", message).label(metric.span, "this metric")
        });
        self.problem.report(warning.into_iter().collect())
    }

    /// Writes the task for people to read. As with the other formats, the inner error is `out`'s.
    pub fn write_text(
        &self,
        out: impl Write,
        budget: &mut Budget,
    ) -> Result<io::Result<()>, Error> {
        self.written(self.grounding.write_text(self.core.model(), out, budget))
    }

    /// Writes the task in Fast Downward's SAS format, version 3.
    ///
    /// Numeric fluents and conditional costs are an [`Error::Unsupported`]; nothing is written then.
    pub fn write_sas(&self, out: impl Write, budget: &mut Budget) -> Result<io::Result<()>, Error> {
        self.written(self.grounding.write_sas(self.core.model(), out, budget))
    }

    /// Writes the task as PDDL with no parameters: first the domain, then the problem.
    pub fn write_pddl(
        &self,
        domain: impl Write,
        problem: impl Write,
        budget: &mut Budget,
    ) -> Result<io::Result<()>, Error> {
        self.written(self.grounding.write_pddl(self.core.model(), domain, problem, budget))
    }

    fn written(&self, result: Result<(), WriteError>) -> Result<io::Result<()>, Error> {
        match result {
            Ok(()) => Ok(Ok(())),
            Err(WriteError::Io(error)) => Ok(Err(error)),
            Err(WriteError::Stopped(stop)) => Err(stop.into()),
            Err(WriteError::Inexpressible { code, reason, span }) => {
                let found = Diagnostic::new(Severity::Unsupported, code, reason);
                Err(self.problem.refuse(found.label(span, "needed here")))
            }
        }
    }

    fn action(&self, op: OpId) -> GroundAction {
        let (grounding, operators) = (&self.grounding, &self.grounding.task.operators);
        let effects = operators.conditional[op].iter();
        let costs = operators.surcharges[op].iter();
        GroundAction {
            name: grounding.origins.operator_name(self.core.model(), op),
            preconditions: self.names(&operators.preconditions[op]),
            effects: self.names(&operators.effects[op]),
            conditional_effects: effects
                .map(|e| (self.names(operators.condition(e)), self.name(e.then)))
                .collect(),
            updates: grounding.task.numeric.updates(op).iter().map(|it| self.update(it)).collect(),
            cost: grounding.amount(operators.costs[op]),
            conditional_costs: costs
                .map(|c| (self.names(operators.condition(c)), grounding.amount(c.then)))
                .collect(),
        }
    }

    fn update(&self, update: &Update) -> (Vec<String>, String) {
        let conditions = &self.grounding.task.operators.conditions;
        let condition = update.condition.map_or(&[][..], |it| &conditions[it as usize]);
        (self.names(condition), self.grounding.update_text(update, &|it| self.fluent_name(it)))
    }

    fn fluent_name(&self, fluent: FluentId) -> String {
        self.grounding.origins.fluent_name(self.core.model(), fluent)
    }

    fn name(&self, fact: FactId) -> String {
        self.grounding.origins.fact_name(self.core.model(), fact)
    }

    fn names(&self, facts: &[FactId]) -> Vec<String> {
        facts.iter().map(|&fact| self.name(fact)).collect()
    }
}
