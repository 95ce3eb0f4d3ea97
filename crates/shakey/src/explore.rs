//! Mapping the whole state space.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;

use shakey_ground::{Grounding, Scope};
use shakey_textbook::Names;
use shakey_textbook::explore::Map;

use crate::record::{Census, MappedState, MappedTransition};
use crate::{Budget, Diagnostic, Error, Problem, Severity};

/// The states that can be reached, with every atom and action, whether the goal needs it or not.
pub struct StateSpace<'p> {
    problem: &'p Problem,
    grounding: Grounding,
    map: Map,
}

impl Problem {
    /// Maps the reachable states, or the `max_states` that are nearest to the initial one.
    ///
    /// ```
    /// use shakey::{Budget, Problem};
    ///
    /// let domain = "(define (domain lamp) (:predicates (lit)) (:action switch :effect (lit)))";
    /// let problem = "(define (problem dusk) (:domain lamp) (:init) (:goal (lit)))";
    /// let budget = &mut Budget::default();
    /// let problem = Problem::parse(domain, problem, budget)?;
    /// assert_eq!(problem.explore(None, budget)?.census().states, 2);
    /// # Ok::<(), shakey::Error>(())
    /// ```
    pub fn explore(
        &self,
        max_states: Option<usize>,
        budget: &mut Budget,
    ) -> Result<StateSpace<'_>, Error> {
        let max_states = NonZeroUsize::new(max_states.unwrap_or(usize::MAX))
            .ok_or_else(|| Error::Options("`max-states` must be at least 1".into()))?;
        let model = self.model();
        let grounding = shakey_ground::ground(model, Scope::Literal, budget);
        let grounding = grounding.map_err(|error| self.ground_error(error))?;
        if !grounding.costs_are_exact() {
            let message = "the action costs span more than nine digits, too many for an exact comparison of plans";
            let mut found = Diagnostic::new(Severity::Unsupported, "unsupported-costs", message);
            found.labels.extend(model.metric.iter().map(|it| (it.span, "the metric".into())));
            return Err(Error::Unsupported(self.report(vec![found])));
        }
        let map = Map::new(Names { model, grounding: &grounding }, max_states.get(), budget)?;
        Ok(StateSpace { problem: self, grounding, map })
    }
}

impl StateSpace<'_> {
    /// The counts.
    pub fn census(&self) -> &Census {
        &self.map.census
    }

    /// The states in breadth-first order. Each is put into words only when it is asked for.
    pub fn states(&self) -> impl Iterator<Item = MappedState> {
        self.map.states(Names { model: self.problem.model(), grounding: &self.grounding })
    }

    /// Writes the graph for Graphviz. Goal states have a double border, dead ends are grey, and
    /// the cheapest plans are bold.
    pub fn write_dot(&self, out: impl Write) -> io::Result<()> {
        let escape =
            |text: &str| text.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
        let when = |condition, attribute| if condition { attribute } else { "" };
        let mut out = BufWriter::new(out);
        writeln!(out, "digraph states {{\n  node [shape=box]")?;
        for MappedState { node, facts, is_goal, is_dead_end, is_optimal, transitions } in
            self.states()
        {
            let label: String = facts.iter().map(|fact| escape(fact) + r"\l").collect();
            let (goal, dead) =
                (when(is_goal, " peripheries=2"), when(is_dead_end, " color=grey fontcolor=grey"));
            let bold = when(is_optimal, " penwidth=2");
            writeln!(out, r#"  {node} [label="{node}\n{label}"{goal}{dead}{bold}]"#)?;
            for MappedTransition { action, to, is_optimal } in transitions {
                let bold = when(is_optimal, " penwidth=2");
                writeln!(out, r#"  {node} -> {to} [label="{}"{bold}]"#, escape(&action))?;
            }
        }
        writeln!(out, "}}")?;
        out.flush()
    }
}
