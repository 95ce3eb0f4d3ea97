//! The sections of a problem other than its objects and initial state.

use super::costs::{Fluent, function_name};
use super::*;
use crate::report::Feature;
use crate::syntax::Section;

impl Checker<'_> {
    pub(super) fn problem(&mut self, problem: &Definition) -> Result<(), Stop> {
        self.model.problem_name = problem.name.clone();
        if let Some(section) = self.single(problem, Kind::Domain) {
            self.domain_reference(section)?;
        }
        self.init(problem)?;
        if let Some(section) = self.single(problem, Kind::Goal) {
            self.goal(section)?;
        }
        if let Some(section) = self.single(problem, Kind::Metric) {
            self.metric(section)?;
        }
        // Tasks and rewards can stand in for a goal.
        let lacks = |kind| problem.sections.iter().all(|section| section.kind != kind);
        if lacks(Kind::Goal) && !self.report.has_unsupported() {
            let error = Diagnostic::error("missing-goal", "the problem has no `:goal`");
            self.report.add(error.label(problem.header, "").help("add `(:goal (and ...))`"));
        }
        if lacks(Kind::Init) && !self.report.has_unsupported() {
            let error = Diagnostic::error("missing-init", "the problem has no `:init`");
            let help = "add `(:init ...)`, or just `(:init)` if nothing is true at first";
            self.report.add(error.label(problem.header, "").help(help));
        }
        Ok(())
    }

    /// The section of a kind that may appear only once.
    fn single<'d>(&mut self, problem: &'d Definition, kind: Kind) -> Option<&'d Section> {
        let mut sections = problem.sections(kind);
        let first = sections.next()?;
        if let Some(second) = sections.next() {
            let message =
                format!("the problem has a second {}", Quoted(second.keyword.text(self.sources)));
            let error = Diagnostic::error("duplicate-section", message);
            self.report.add(error.label(second.keyword, "").label(first.keyword, "the first"));
        }
        Some(first)
    }

    fn domain_reference(&mut self, section: &Section) -> Result<(), Stop> {
        let Some(tree) = self.parse(Rule::header, section.body)? else { return Ok(()) };
        let words: Vec<_> = tree.root().children().take(2).collect();
        let own = Quoted(&self.model.domain_name);
        self.report.add(match words[..] {
            [name] if name.text() == own.0 => return Ok(()),
            [name] if name.rule() == Rule::name => {
                let message =
                    format!("the problem is for the domain {name}, but the domain is {own}");
                Diagnostic::warning("domain-mismatch", message)
                    .label(name.span(), "")
                    .help("check that the two files belong together")
            }
            _ => Diagnostic::error("malformed-header", "`:domain` takes the name of the domain")
                .label(section.keyword, format!("expected `(:domain {})`", own.0)),
        });
        Ok(())
    }

    pub(super) fn goal(&mut self, section: &Section) -> Result<(), Stop> {
        let mut condition = conditions::truth(section.body);
        if let Some(windows) = section.conjunct_windows(self.sources) {
            self.budget.reserve(section.items[1] * size_of::<Condition>())?;
            let mut parts = Vec::with_capacity(section.items[1]);
            self.each_item(Rule::goal, windows, |this, part| parts.push(this.condition(part)))?;
            condition.formula = Formula::And(parts);
        } else {
            let Some(tree) = self.parse(Rule::goal, section.body)? else { return Ok(()) };
            if let Some(formula) = self.only_formula(section.keyword, tree.root().children()) {
                condition = self.condition(formula);
            }
        }
        self.model.goal = Goal { variables: self.take_variables(), condition };
        Ok(())
    }

    fn metric(&mut self, section: &Section) -> Result<(), Stop> {
        const DIRECTIONS: [&str; 2] = ["minimize", "maximize"];
        let Some(tree) = self.parse(Rule::metric, section.body)? else { return Ok(()) };
        let parts: Vec<_> = tree.root().children().take(3).collect();
        let [direction, quantity] = parts[..] else {
            let message = "`:metric` takes a direction and a quantity";
            let error = Diagnostic::error("malformed-metric", message);
            self.report
                .add(error.label(section.keyword, "expected `(:metric minimize (total-cost))`"));
            return Ok(());
        };
        let span = Span { end: quantity.span().end, ..section.keyword };
        if !DIRECTIONS.contains(&direction.text()) {
            let error =
                unexpected(direction.written(), direction.span(), "`minimize` or `maximize`");
            self.report.add(error.suggest(did_you_mean(direction.text(), DIRECTIONS)));
            return Ok(());
        }
        let name = function_name(quantity).map(Node::text);
        let is_function = name.is_some_and(|name| !matches!(name, "total-time" | "is-violated"));
        let fluent = if is_function || quantity.rule() == Rule::stray {
            Some(self.fluent(quantity))
        } else {
            None
        };
        match (direction.text(), fluent) {
            (_, Some(None)) => {}
            ("minimize", Some(Some(Fluent::TotalCost))) => {
                let initial = self.costs.initial.map_or(Number::ZERO, |(value, _)| value);
                self.model.metric = Some(Metric {
                    maximize: false,
                    expression: crate::Expression::TotalCost,
                    initial,
                    span,
                });
            }
            _ => self.report.unsupported(Feature::Metrics, span),
        }
        Ok(())
    }
}
