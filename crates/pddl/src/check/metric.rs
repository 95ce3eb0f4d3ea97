//! `:metric` and `:goal-reward`.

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

    pub(super) fn goal_reward(&mut self, section: &Section) -> Result<(), Stop> {
        let Some(tree) = self.parse(Rule::metric, section.body)? else { return Ok(()) };
        let parts: Vec<_> = tree.root().children().take(2).collect();
        if let [amount] = parts[..] {
            match self.expression(amount) {
                Some(Expression::Number(reward)) => self.model.goal_reward = Some(reward),
                Some(_) => self.unexpected(amount, "a number"),
                None => {}
            }
        } else {
            let error = Diagnostic::error("operand-count", "`:goal-reward` takes one number");
            self.report.add(error.label(section.keyword, "expected `(:goal-reward NUMBER)`"));
        }
        self.built_in(costs::REWARD, section.keyword);
        Ok(())
    }
}
