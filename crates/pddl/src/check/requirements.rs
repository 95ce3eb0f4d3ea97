//! `:requirements`. What a file uses decides what it needs, so the flags are only proofread.

use super::*;

const KNOWN: [&str; 49] = [
    ":strips",
    ":typing",
    ":negative-preconditions",
    ":disjunctive-preconditions",
    ":equality",
    ":existential-preconditions",
    ":universal-preconditions",
    ":quantified-preconditions",
    ":conditional-effects",
    ":adl",
    ":derived-predicates",
    ":action-costs",
    ":fluents",
    ":numeric-fluents",
    ":object-fluents",
    ":durative-actions",
    ":duration-inequalities",
    ":continuous-effects",
    ":timed-initial-literals",
    ":timed-initial-fluents",
    ":time",
    ":preferences",
    ":constraints",
    ":goal-utilities",
    ":non-deterministic",
    ":probabilistic-effects",
    ":rewards",
    ":mdp",
    ":hierarchy",
    ":method-preconditions",
    ":htn",
    ":contingent",
    ":multi-agent",
    ":factored-privacy",
    ":unfactored-privacy",
    ":domain-axioms",
    ":action-expansions",
    ":foreach-expansions",
    ":dag-expansions",
    ":subgoals-through-axioms",
    ":safety-constraints",
    ":expression-evaluation",
    ":open-world",
    ":true-negation",
    ":ucpop",
    ":universal-effects",
    ":htn-method-prec",
    ":partial-observability",
    ":sensing",
];

impl Checker<'_> {
    pub(super) fn requirements(&mut self, definition: &Definition) -> Result<(), Stop> {
        self.each_item(Rule::requirements, windows(definition, Kind::Requirements), |this, flag| {
            if flag.rule() == Rule::stray {
                this.unexpected(flag, "a requirement such as `:typing`");
            } else if !KNOWN.contains(&flag.text()) && this.report.takes_warnings() {
                let message = format!("unknown requirement {flag}");
                let warning = Diagnostic::warning("unknown-requirement", message);
                let meant = did_you_mean(flag.text(), KNOWN);
                this.report.add(warning.label(flag.span(), "ignored").suggest(meant));
            }
        })
    }
}
