//! `:metric` and `:goal-reward`.

use rustc_hash::FxHashSet;

use super::expressions::function_name;
use super::*;
use crate::syntax::Section;

const DIRECTIONS: [&str; 2] = ["minimize", "maximize"];

/// Whether `node` measures a whole plan, as only a metric may.
pub fn is_plan_measure(node: Node) -> bool {
    match function_name(node).map(Node::text) {
        Some("total-time") => node.children().count() <= 1,
        name => name == Some("is-violated"),
    }
}

impl Checker<'_> {
    pub(super) fn metric(&mut self, section: &Section) -> Result<(), Stop> {
        let Some(tree) = self.parse(Rule::metric, section.body)? else { return Ok(()) };
        let parts: Vec<_> = tree.root().children().take(3).collect();
        let [direction, quantity] = parts[..] else {
            let message = "`:metric` takes a direction and a quantity";
            let error = Diagnostic::error("malformed-metric", message);
            self.report
                .add(error.label(section.keyword, "expected `(:metric minimize (total-cost))`"));
            return Ok(());
        };
        if !DIRECTIONS.contains(&direction.text()) {
            let error =
                unexpected(direction.written(), direction.span(), "`minimize` or `maximize`");
            self.report.add(error.suggest(did_you_mean(direction.text(), DIRECTIONS)));
            return Ok(());
        }
        let maximize = direction.text() == "maximize";
        if maximize && self.is_chance_of_goal(quantity) {
            return Ok(());
        }
        self.has_lost_formulas = self.report.errors() > 0 || self.report.has_unsupported();
        self.is_in_metric = true;
        let expression = self.expression(quantity);
        self.is_in_metric = false;
        let initial = self.costs.initial.map_or(Number::ZERO, |(value, _)| value);
        let span = Span { end: quantity.span().end, ..section.keyword };
        self.model.metric =
            expression.map(|expression| Metric { maximize, expression, initial, span });
        Ok(())
    }

    /// Whether this is PPDDL's name for what is maximised first in any case.
    fn is_chance_of_goal(&self, quantity: Node) -> bool {
        function_name(quantity).map(Node::text).is_some_and(|name| {
            matches!(name, "goal-achieved" | "goal-probability") && !self.is_function(name)
        })
    }

    /// Lowers `total-time` or `(is-violated NAME)`.
    pub(super) fn plan_measure(&mut self, node: Node) -> Option<Expression> {
        if node.keyword().0 != "total-time" {
            return self.violations(node).map(Expression::IsViolated);
        }
        if let Some(&function) = self.function_ids.get("total-time") {
            let message = "in a metric, `total-time` is the number of steps";
            let warning = Diagnostic::warning("hidden-function", message)
                .label(node.span(), "")
                .label(self.model.functions[function].span, "this function is not meant");
            self.report.add(warning.help("rename the function"));
        }
        Some(Expression::TotalTime)
    }

    fn violations(&mut self, node: Node) -> Option<PreferenceId> {
        let words: Vec<_> = node.children().take(3).collect();
        let name = match words[..] {
            [_, name] if name.rule() == Rule::name => name,
            _ => {
                let message = "`is-violated` takes the name of one preference";
                let error = Diagnostic::error("operand-count", message);
                self.report.add(error.label(node.span(), "expected `(is-violated NAME)`"));
                return None;
            }
        };
        let preference = self.preference_ids.get(name.text()).copied();
        if preference.is_none()
            && !self.has_lost_formulas
            && self.report.is_new("preference", name.text())
        {
            let names = self.model.preferences.iter().map(String::as_str);
            let error = Diagnostic::error(
                "undeclared-preference",
                format!("no preference is called {name}"),
            )
            .label(name.span(), "")
            .help(format!("name one so: `(preference {} (CONDITION))`", name.text()));
            self.report.add(error.suggest(did_you_mean(name.text(), names)));
        }
        preference
    }

    /// Reports a metric that cannot have a value, and preferences that nothing weighs.
    pub(super) fn proofread_metric(&mut self, problem: Option<&Definition>) {
        let Some(problem) =
            problem.filter(|_| self.report.errors() == 0 && !self.report.has_unsupported())
        else {
            return;
        };
        let assigned = |effect: &Effect| match effect {
            Effect::Update(update) if update.operator.is_none() => Some(update.function),
            _ => None,
        };
        let assigned: FxHashSet<_> = self.model.effects().filter_map(assigned).collect();
        let Model { actions, constraints, functions, metric, values, .. } = &self.model;
        let mut weighs_preferences = false;
        for expression in metric.iter().flat_map(|metric| metric.expression.leaves()) {
            match *expression {
                Expression::IsViolated(_) => weighs_preferences = true,
                Expression::Function(id, _, span)
                    if values[id].numbers.is_empty()
                        && !assigned.contains(&id)
                        && self.report.is_new("no value", &functions[id].name) =>
                {
                    self.report.add(never_defined(&functions[id], span));
                }
                _ => {}
            }
        }
        let in_actions =
            actions.iter().flat_map(|action| &action.preferences).map(|p| p.condition.span);
        let mut preferences =
            constraints.iter().filter(|c| c.preference.is_some()).map(|c| c.span).chain(in_actions);
        if let Some(first) = preferences.next().filter(|_| !weighs_preferences) {
            let message = "no metric weighs the preferences, so they change nothing";
            let place = metric.as_ref().map_or(problem.header, |metric| metric.span);
            let warning = Diagnostic::warning("idle-preferences", message)
                .label(place, "")
                .label(first, "a preference");
            self.report.add(
                warning.help("give them a price: `(:metric minimize (* 5 (is-violated NAME)))`"),
            );
        }
    }

    pub(super) fn goal_reward(&mut self, section: &Section) -> Result<(), Stop> {
        let Some(tree) = self.parse(Rule::metric, section.body)? else { return Ok(()) };
        let parts: Vec<_> = tree.root().children().take(2).collect();
        if let [amount] = parts[..] {
            self.model.goal_reward = self.constant(amount);
        } else {
            let error = Diagnostic::error("operand-count", "`:goal-reward` takes one number");
            self.report.add(error.label(section.keyword, "expected `(:goal-reward NUMBER)`"));
        }
        self.built_in(costs::REWARD, section.keyword);
        Ok(())
    }
}

fn never_defined(function: &Function, span: Span) -> Diagnostic {
    let message = format!("the metric reads {}, which never has a value", Quoted(&function.name));
    let arguments = if function.parameters.is_empty() { "" } else { " ..." };
    let help = format!("give it one in `:init`: `(= ({}{arguments}) 0)`", function.name);
    Diagnostic::error("undefined-metric", message).label(span, "").help(help)
}
