//! Uncertain effects: `oneof` and `probabilistic`.

use super::*;
use crate::report::Feature;

const FORM: &str = "expected `(probabilistic 0.4 (EFFECT) 1/2 (EFFECT) ...)`";

/// Where each kind of choice is first used.
#[derive(Default)]
pub struct Choices {
    oneof: Option<Span>,
    pub probabilistic: Option<Span>,
}

impl Checker<'_> {
    pub(super) fn oneof(&mut self, node: Node) -> Option<Effect> {
        self.choices.oneof.get_or_insert(node.keyword().1);
        self.forbid_mixing(node);
        let alternative = |child| Alternative { probability: None, effects: self.effects(child) };
        Some(Effect::Choice(node.children().map(alternative).collect(), node.span()))
    }

    pub(super) fn probabilistic(&mut self, node: Node) -> Option<Effect> {
        self.choices.probabilistic.get_or_insert(node.keyword().1);
        self.forbid_mixing(node);
        let mut alternatives = Vec::new();
        let mut total = Number::ZERO;
        let mut children = node.children();
        while let Some(weight) = children.next() {
            let probability = self.probability(weight)?;
            let Some(outcome) = children.next().filter(|&next| !is_numeral(next)) else {
                let message = format!("the probability {weight} is not followed by an effect");
                let error = Diagnostic::error("operand-count", message).label(weight.span(), FORM);
                self.report.add(error.help("write `(and)` for an outcome that changes nothing"));
                return None;
            };
            total = self.exact(total.apply(Arithmetic::Add, probability), weight)?;
            let effects = self.effects(outcome);
            alternatives.push(Alternative { probability: Some(probability), effects });
        }
        if total > Number::ONE {
            let message = format!("the probabilities add up to {total}, which is more than 1");
            let mut error =
                Diagnostic::error("probability-sum", message).label(node.keyword().1, "");
            let weights = node.children().step_by(2).take(8);
            error.labels.extend(weights.map(|weight| (weight.span(), String::new())));
            let help = "one outcome happens: give independent ones a `probabilistic` each";
            self.report.add(error.help(help));
            return None;
        }
        let rest = self.exact(Number::ONE.apply(Arithmetic::Subtract, total), node)?;
        alternatives.push(Alternative { probability: Some(rest), effects: Vec::new() });
        alternatives.retain(|alternative| alternative.probability != Some(Number::ZERO));
        Some(Effect::Choice(alternatives, node.span()))
    }

    /// A number between 0 and 1.
    fn probability(&mut self, node: Node) -> Option<Number> {
        let value = match node.rule() {
            Rule::fraction => self.fraction(node)?,
            Rule::number | Rule::arithmetic => match self.expression(node)? {
                Expression::Number(value) => value,
                _ => return self.varying_probability(node),
            },
            _ if self.is_function(node.keyword().0) => return self.varying_probability(node),
            _ => {
                let mut error = unexpected(node.written(), node.span(), "a probability");
                error.labels[0].1 = FORM.into();
                let help = if node.text().starts_with('(') {
                    "each probability comes before one effect; join several with `(and ...)`"
                } else {
                    "write a decimal such as `0.25`, or a fraction without spaces such as `1/4`"
                };
                self.reject(node, error.help(help));
                return None;
            }
        };
        if (Number::ZERO..=Number::ONE).contains(&value) {
            return Some(value);
        }
        let fault = if value < Number::ZERO { "is negative" } else { "is more than 1" };
        let error =
            Diagnostic::error("probability-range", format!("the probability {node} {fault}"));
        self.report.add(error.label(node.span(), "expected a number from 0 to 1"));
        None
    }

    fn fraction(&mut self, node: Node) -> Option<Number> {
        let (above, below) = node.text().split_once('/').expect("the rule has a slash");
        let (above, below) = self.exact(Number::parse(above).zip(Number::parse(below)), node)?;
        if below == Number::ZERO {
            let error = Diagnostic::error("division-by-zero", format!("{node} divides by zero"));
            self.report.add(error.label(node.span(), ""));
            return None;
        }
        self.exact(above.apply(Arithmetic::Divide, below), node)
    }

    /// Passes on the result of a computation for `node`, and reports an overflow.
    fn exact<T>(&mut self, result: Option<T>, node: Node) -> Option<T> {
        if result.is_none() {
            self.report.limit(node.span(), "the probabilities need more than 38 digits".into());
        }
        result
    }

    fn varying_probability(&mut self, node: Node) -> Option<Number> {
        self.report.unsupported(Feature::VaryingProbabilities, node.span());
        None
    }

    /// A task whose outcomes have probabilities only in part has no agreed meaning.
    fn forbid_mixing(&mut self, node: Node) {
        if let Choices { oneof: Some(oneof), probabilistic: Some(probabilistic) } = self.choices
            && self.report.is_new("mixed choices", "")
        {
            let other = if node.rule() == Rule::oneof { probabilistic } else { oneof };
            let message = "a domain cannot use both `oneof` and `probabilistic`";
            let error = Diagnostic::error("mixed-uncertainty", message)
                .label(node.keyword().1, "")
                .label(other, "the other is first used here");
            self.report.add(error.help("give probabilities to all outcomes, or to none"));
        }
    }
}

fn is_numeral(node: Node) -> bool {
    matches!(node.rule(), Rule::number | Rule::fraction | Rule::arithmetic)
}
