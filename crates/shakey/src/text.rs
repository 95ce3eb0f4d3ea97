//! Results as the command line prints them.

use std::fmt::{self, Display, Formatter};

use shakey_pddl::counted;

use crate::{
    Change, Explained, Plan, Reason, Repair, Sources, Span, StateSpace, Status, Validation,
    Verdict, printable,
};

/// A plan file in the format of the planning competitions.
impl Display for Plan {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.steps.iter().try_for_each(|step| writeln!(f, "{step}"))?;
        for violation in &self.violations {
            writeln!(f, "; {}", printable(&violation.to_string()))?;
        }
        let kind = if self.unit_cost { "unit" } else { "general" };
        writeln!(f, "; cost = {} ({kind} cost)", self.cost)
    }
}

/// The `plans` of a search that ended with `status`, or a comment on why there are none.
pub fn plans_text(plans: &[Plan], status: Status) -> String {
    let remark = match status {
        Status::Unsolvable => "; unsolvable: there is no plan\n",
        Status::NoPlanWithinBound => "; no plan is better than the bound\n",
        Status::GaveUp => "; gave up: this search found no plan, but one may exist\n",
        _ => "",
    };
    plans.iter().map(Plan::to_string).collect::<Vec<_>>().join("\n") + remark
}

impl Display for Verdict {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Valid { cost } => write!(f, "valid: cost {cost}"),
            Self::Invalid { message, .. } => {
                let lines: Vec<_> = message.lines().map(printable).collect();
                write!(f, "invalid: {}", lines.join("\n"))
            }
        }
    }
}

/// The verdict, and a line for each violated preference.
impl Display for Validation {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.verdict.fmt(f)?;
        self.violations.iter().try_for_each(|it| write!(f, "\n  {}", printable(&it.to_string())))
    }
}

/// The steps of both plans, each with its sign.
impl Display for Repair {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some(plan) = &self.plan else { return plans_text(&[], Status::Unsolvable).fmt(f) };
        self.fault.iter().try_for_each(|fault| writeln!(f, "; {fault}"))?;
        for (change, step) in &self.diff {
            let (sign, remark) = match change {
                Change::Kept => (' ', ""),
                Change::Added => ('+', ""),
                Change::Removed => ('-', ""),
                Change::MovedAway => ('-', " ; moved"),
                Change::MovedHere => ('+', " ; moved"),
            };
            writeln!(f, "{sign} {}{remark}", printable(step))?;
        }
        let (kept, added, removed) = (self.kept(), self.added(), self.removed());
        let how = if self.is_replanned { "replanned: " } else { "" };
        writeln!(f, "; {how}{kept} kept, {added} added, {removed} removed; cost = {}", plan.cost)
    }
}

/// The counts, as a table.
impl Display for StateSpace<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let census = self.census();
        writeln!(f, "states         {}", census.states)?;
        writeln!(f, "transitions    {}", census.transitions)?;
        writeln!(f, "goal states    {}", census.goal_states)?;
        writeln!(f, "dead ends      {}", census.dead_ends)?;
        let Some(plans) = census.optimal_plans else {
            return match census.complete {
                true => writeln!(f, "no optimal cost: the metric is not a sum of action costs"),
                false => writeln!(f, "incomplete: there are more states than --max-states allows"),
            };
        };
        let cost = census.optimal_cost.map_or("none".into(), |cost| cost.to_string());
        writeln!(f, "optimal cost   {cost}\noptimal plans  {plans}")
    }
}

impl Explained {
    /// The reasons, with their places in `sources`, and the fixes.
    pub fn text(&self, sources: &Sources) -> impl Display {
        fmt::from_fn(move |f| {
            let explanation = match self {
                Self::Solvable(plan) => {
                    let plan = a_plan(plan);
                    return writeln!(f, "There is nothing to explain: the problem has {plan}.");
                }
                Self::Unsolvable(explanation) => explanation,
            };
            writeln!(f, "There is no plan.")?;
            if explanation.reasons.is_empty() {
                writeln!(f, "That is proved, but no reason was found within the limits.")?;
            }
            for Reason { message, notes, .. } in &explanation.reasons {
                writeln!(f, "\nreason: {message}")?;
                for (span, note) in notes {
                    writeln!(f, "  {note}\n      {}", place(*span, sources))?;
                }
            }
            for fix in &explanation.fixes {
                let plan = a_plan(&fix.plan);
                writeln!(f, "\nfix: {fix}\n  checked: the problem then has {plan}")?;
            }
            Ok(())
        })
    }
}

/// Where `span` starts, and the text of that line.
fn place(span: Span, sources: &Sources) -> String {
    const SHOWN: usize = 70;
    let (source, at) = (&sources[span.file], span.position(sources));
    let before = source.text[..span.start as usize].chars().rev().take(at.column - 1);
    let start = span.start as usize - before.take(SHOWN).map(char::len_utf8).sum::<usize>();
    let line = source.text[start..].chars().take_while(|c| !"\r\n".contains(*c)).take(2 * SHOWN);
    printable(&format!(
        "{}:{}:{}: {}",
        source.name,
        at.line,
        at.column,
        line.collect::<String>().trim()
    ))
}

fn a_plan(steps: &[String]) -> String {
    match steps.len() {
        0 => "a goal that holds from the start".into(),
        count => format!("a plan of {}", counted(count, "step")),
    }
}
