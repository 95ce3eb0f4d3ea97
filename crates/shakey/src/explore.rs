//! Mapping the whole state space.

use std::io::{self, BufWriter, Write};
use std::num::NonZeroUsize;

use shakey_compile::Aim;
use shakey_ground::Scope;
use shakey_textbook::explore::{Map, Rules};

use crate::grounded::Grounded;
use crate::record::{Census, MappedState, MappedTransition};
use crate::{Budget, Error, Problem};

/// The states that can be reached, with every atom and action, whether the goal needs it or not.
pub struct StateSpace<'p> {
    grounded: Grounded<'p>,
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
        self.require_certain("`explore`")?;
        let grounded = self.grounded(Aim::Faithful, Scope::Literal, budget)?;
        let Grounded { core, grounding } = &grounded;
        if !grounding.costs_are_exact() {
            let message = "the action costs span more than nine digits, too many for an exact comparison of plans";
            return Err(self.refuse_costs(message.into()));
        }
        let ops = grounding.task.operators.ids();
        let (endings, steps) = ops.partition(|&op| core.is_auxiliary(grounding, op));
        let forbidden = core.breach(grounding);
        let rules =
            Rules { steps, endings, forbidden, ranks_plans: self.metric_obstacle().is_none() };
        let map = Map::new(grounded.names(), rules, max_states.get(), budget)?;
        if grounding.task.numeric.has_overflowed() {
            return Err(self.misfit("`explore`", "states whose numbers grow this long", None));
        }
        Ok(StateSpace { grounded, map })
    }
}

impl StateSpace<'_> {
    /// The counts.
    pub fn census(&self) -> &Census {
        &self.map.census
    }

    /// The states in breadth-first order. Each is put into words only when it is asked for.
    pub fn states(&self) -> impl Iterator<Item = MappedState> {
        self.map.states(self.grounded.names())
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
