//! The sections of a problem as a whole, and its goal.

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
        self.constraints(problem)?;
        if let Some(section) = self.single(problem, Kind::GoalReward) {
            self.goal_reward(section)?;
        }
        if let Some(section) = self.single(problem, Kind::Metric) {
            self.metric(section)?;
        }
        // Tasks, constraints and rewards can stand in for a goal.
        let lacks = |kind| problem.sections.iter().all(|section| section.kind != kind);
        let reward = self.function_ids.get(costs::REWARD);
        if lacks(Kind::Goal) && reward.is_some() && self.choices.probabilistic.is_some() {
            self.report.unsupported(Feature::RewardsAlone, problem.header);
        }
        if lacks(Kind::Goal) && lacks(Kind::Constraints) && !self.report.has_unsupported() {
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
            let mut objects = Vec::new();
            self.each_item(Rule::long_goal, windows, |this, part| {
                parts.extend(this.conjunct(part, &mut objects))
            })?;
            condition.formula = Formula::And(parts);
        } else {
            let Some(tree) = self.parse(Rule::goal, section.body)? else { return Ok(()) };
            if let Some(formula) = self.only_formula(section.keyword, tree.root().children()) {
                condition = self.hard_goal(formula).unwrap_or(conditions::truth(formula.span()));
            }
        }
        self.model.goal = Goal { variables: self.take_variables(), condition };
        Ok(())
    }

    /// One conjunct of a long goal. Most are flat literals, which take the shortcut of `:init`.
    fn conjunct(&mut self, node: Node, objects: &mut Vec<ObjectId>) -> Option<Condition> {
        let literal = match node.rule() {
            Rule::flat_fact => self.flat_condition(node, objects),
            Rule::flat_not => self
                .flat_condition(node.head(), objects)
                .map(|atom| Condition { formula: Formula::Not(atom.into()), span: node.span() }),
            _ => return self.hard_goal(node),
        };
        literal.or_else(|| self.hard_goal(node.reparse(Rule::goal).root().head()))
    }

    fn flat_condition(&self, node: Node, objects: &mut Vec<ObjectId>) -> Option<Condition> {
        let predicate = self.flat_atom(node, objects)?;
        let (terms, span) = (objects.iter().copied().map(Term::Object).collect(), node.span());
        Some(Condition { formula: Formula::Atom(Atom { predicate, terms, span }), span })
    }
}
